//! A backup is one file: a SQLite database, then its SHA-256, the format version (u32,
//! little-endian) and `LINEAMNTBACKUP`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::data_folder::private_file;
use super::{Caller, Conflict, Result, Scope, Service, ServiceError, allocator};
use crate::Error;
use crate::store::{Store, StoreError};

const MAGIC: &[u8; 14] = b"LINEAMNTBACKUP";
const VERSION: u32 = 1;
const FORGETTING_PATIENCE: Duration = Duration::from_secs(45);
const TRAILER_LEN: usize = 32 + 4 + MAGIC.len();

impl Service {
    /// Everything but the admin key, as it is at one moment. Returns a file that has no name, and its length.
    pub async fn back_up(self: &Arc<Self>, caller: &Caller) -> Result<(File, u64)> {
        caller.require_everywhere(Scope::Admin)?;
        // Each backup takes as much disk as the database does.
        let _only_one = self.backing_up.lock().await;
        self.wait_for_forgetting().await?;
        let folder = self.scratch_folder()?;
        let path = folder.path().join("backup");
        private_file(&path).map_err(Error::io(&path))?;
        self.store.back_up(&path, caller.key).await?;
        spawn_blocking(move || {
            let _folder = folder;
            Ok(private_file(&path).and_then(add_trailer).map_err(Error::io(&path))?)
        })
        .await?
    }

    /// Replaces everything by a backup's content. Unless `overwrite`, the service has to be empty.
    pub async fn restore(
        self: &Arc<Self>,
        caller: &Caller,
        upload: impl Stream<Item = Result<Bytes>>,
        overwrite: bool,
    ) -> Result<()> {
        caller.require_everywhere(Scope::Admin)?;
        if !overwrite && !self.collections.all().is_empty() {
            return Err(not_empty());
        }
        let folder = self.scratch_folder()?;
        let path = folder.path().join("restore");
        let mut file = tokio::fs::File::from_std(private_file(&path).map_err(Error::io(&path))?);
        let mut upload = std::pin::pin!(upload);
        while let Some(chunk) = upload.try_next().await? {
            file.write_all(&chunk).await.map_err(Error::io(&path))?;
        }
        file.flush().await.map_err(Error::io(&path))?;
        let (file, key) = (file.into_std().await, caller.key);
        spawn_blocking(move || remove_trailer(file)).await?.map_err(Error::io(&path))??;
        self.detached(move |service| async move {
            let _folder = folder;
            let restored = service.restore_from(&path, overwrite, key).await.map_err(|error| match error {
                ServiceError::Store(
                    StoreError::DiskFull | StoreError::NewerRelease | StoreError::Unavailable(_),
                ) => error,
                _ => ServiceError::invalid(
                    "the backup's database is damaged, and nothing was changed; use another backup",
                ),
            })?;
            if !restored {
 return Err(not_empty());
}
            let replaced = service.collections.snapshots();
            service.catch_up_all().await?;
            allocator::release(replaced).await;
            service.scrub().await;
            service.work_queued.notify_one();
            Ok(())
        })
        .await
    }

    /// Loads each of the backup's collections before it replaces anything, to be sure that they load.
    async fn restore_from(&self, database: &Path, overwrite: bool, key: Uuid) -> Result<bool> {
        let backup = Store::open(database).await?;
        let restore = async {
            backup.check_whole().await?;
            for version in backup.versions().await? {
                self.advance(&backup, version.collection, None)
                    .await?
                    .map_or(Ok(()), |loaded| loaded.policy().check())?;
            }
            let restored = self.store.restore(&backup, overwrite, key).await;
            self.known_keys.forget();
            Ok(restored?)
        };
        let restored = restore.await;
        backup.close().await;
        restored
    }

    /// A backup made after an erasure must not hold the person inside a model, so it waits a while
    /// for such a model to be replaced.
    async fn wait_for_forgetting(&self) -> Result<()> {
        let check = || {
            self.collections
                .snapshots()
                .iter()
                .try_for_each(|snapshot| snapshot.require_nobody_erased_in_model())
        };
        let started = Instant::now();
        while check().is_err() && started.elapsed() < FORGETTING_PATIENCE {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        check()
    }

    fn scratch_folder(&self) -> Result<TempDir> {
        let scratch = self.folder.scratch();
        Ok(TempDir::new_in(&scratch).map_err(Error::io(&scratch))?)
    }
}

fn not_empty() -> ServiceError {
    let message = "this service holds data, which restoring would replace; back it up, then restore with --overwrite (or ?overwrite=true)";
    ServiceError::Conflict(Conflict::NotEmpty, message.into())
}

fn checksum(file: &mut File, len: u64) -> io::Result<[u8; 32]> {
    file.rewind()?;
    let (mut content, mut buffer, mut sum) = (file.take(len), vec![0; 1 << 16], Sha256::new());
    while let read @ 1.. = content.read(&mut buffer)? {
        sum.update(&buffer[..read]);
    }
    Ok(sum.finalize().into())
}

fn add_trailer(mut file: File) -> io::Result<(File, u64)> {
    let sum = checksum(&mut file, u64::MAX)?;
    file.write_all(&[&sum[..], &VERSION.to_le_bytes(), MAGIC].concat())?;
    let len = file.stream_position()?;
    file.rewind()?;
    Ok((file, len))
}

/// Checks the file, and cuts it down to its database.
fn remove_trailer(mut file: File) -> io::Result<Result<()>> {
    let not_a_backup = || {
        Ok(Err(ServiceError::invalid(
            "this is not a whole Lineament backup; it may be cut short, and has to be the raw body",
        )))
    };
    let Some(len) = file.metadata()?.len().checked_sub(TRAILER_LEN as u64) else {
        return not_a_backup();
    };
    let mut trailer = [0; TRAILER_LEN];
    file.seek(SeekFrom::Start(len))?;
    file.read_exact(&mut trailer)?;
    if !trailer.ends_with(MAGIC) {
        return not_a_backup();
    }
    if trailer[32..36] != VERSION.to_le_bytes() {
        return Ok(Err(StoreError::NewerRelease.into()));
    }
    if trailer[..32] != checksum(&mut file, len)? {
        return Ok(Err(ServiceError::invalid(
            "the backup fails its checksum; use another copy of it",
        )));
    }
    file.set_len(len).map(Ok)
}
