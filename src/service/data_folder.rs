//! The folder that holds the database and the admin key, private to its owner and to one process.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use crate::{Error, Result};

pub const KEY_FILE: &str = "admin.key";
/// Holds the address that the service listens on, for the command line to find it by.
pub const ADDRESS_FILE: &str = "address";
const DATABASE_FILE: &str = "lineament.db";

pub struct DataFolder {
    path: PathBuf,
    /// The system releases this when the process ends, however it ends.
    _lock: File,
}

impl DataFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let unwritable = |cause: io::Error| {
            Error::Invalid(format!(
                "cannot write to the data folder {}: {cause}; give it to user {} (with chown, or run the \
                 container with --user), or choose another with --data",
                path.display(),
                rustix::process::geteuid().as_raw()
            ))
        };
        private_folder(path).map_err(unwritable)?;
        let lock = private_file(&path.join("lock")).map_err(unwritable)?;
        lock.try_lock().map_err(|failure| match failure {
            TryLockError::Error(cause) => unwritable(cause),
            TryLockError::WouldBlock => Error::Invalid(format!(
                "another Lineament is using the data folder {}; stop it, or choose another folder with --data",
                path.display()
            )),
        })?;
        let folder = Self { path: std::path::absolute(path).map_err(unwritable)?, _lock: lock };
        // A backup that a crash left behind would outlive the erasure of the people in it.
        private_folder(&folder.scratch())
            .and_then(|()| fs::remove_dir_all(folder.scratch()))
            .map_err(unwritable)?;
        private_folder(&folder.scratch()).map_err(unwritable)?;
        Ok(folder)
    }

    /// The file is made here, because SQLite gives its logs the permissions of the database.
    pub fn database(&self) -> Result<PathBuf> {
        let path = self.path.join(DATABASE_FILE);
        private_file(&path).map_err(Error::io(&path))?;
        Ok(path)
    }

    /// For files that live no longer than a request. It is emptied, so no user may have the name.
    pub fn scratch(&self) -> PathBuf {
        self.path.join("lineament.scratch")
    }

    pub fn key_file(&self) -> PathBuf {
        self.path.join(KEY_FILE)
    }

    pub fn save_address(&self, address: SocketAddr) -> Result<()> {
        let path = self.path.join(ADDRESS_FILE);
        private_file(&path)
            .and_then(|_| fs::write(&path, address.to_string()))
            .map_err(Error::io(&path))
    }

    /// The saved admin key, and whether it was made just now.
    pub fn admin_key(&self) -> Result<(String, bool)> {
        let path = self.key_file();
        let read_or_make = || {
            let mut file = private_file(&path)?;
            let saved = io::read_to_string(&file)?;
            if !saved.trim().is_empty() {
                return Ok((saved.trim().to_owned(), false));
            }
            let key = Uuid::new_v4().to_string();
            file.write_all(format!("{key}\n").as_bytes())?;
            file.sync_all()?;
            Ok((key, true))
        };
        read_or_make().map_err(Error::io(&path))
    }
}

fn private_folder(path: &Path) -> io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(DirBuilder::new().recursive(true), 0o700).create(path)
}

/// Opens a file, creating it readable by its owner only.
pub(super) fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    std::os::unix::fs::OpenOptionsExt::mode(options.read(true).write(true).create(true), 0o600)
        .open(path)
}
