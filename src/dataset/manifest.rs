//! A list of photos with the person in each.

use std::path::{Path, PathBuf};

use super::table::{Row, Table};
use crate::Result;
use crate::geometry::Eyes;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Train,
    Gallery,
    Probe,
    Stranger,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Photo {
    pub path: PathBuf,
    pub person: String,
    pub role: Option<Role>,
    /// The name of the probe set, if the probes are divided.
    pub set: Option<String>,
    pub eyes: Option<Eyes>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub photos: Vec<Photo>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let table = Table::read(path, &["path", "person"])?;
        Ok(Self { photos: table.rows().map(photo).collect::<Result<_>>()? })
    }

    /// The `train` rows, or every row if none has a role.
    pub fn training_photos(&self) -> Vec<&Photo> {
        let has_roles = self.photos.iter().any(|photo| photo.role.is_some());
        self.photos.iter().filter(|photo| !has_roles || photo.role == Some(Role::Train)).collect()
    }
}

fn photo(row: Row) -> Result<Photo> {
    let role = row.text("role").map(|role| match role.to_lowercase().as_str() {
        "train" => Ok(Role::Train),
        "gallery" => Ok(Role::Gallery),
        "probe" => Ok(Role::Probe),
        "stranger" => Ok(Role::Stranger),
        _ => Err(row.error(&format!("role is {role:?}; use train, gallery, probe or stranger"))),
    });
    Ok(Photo {
        path: row.path("path")?,
        person: row.required("person")?.to_owned(),
        role: role.transpose()?,
        set: row.text("set").map(str::to_owned),
        eyes: eyes(row)?,
    })
}

/// The eyes in the four columns `left_eye_x` to `right_eye_y`, unless they are empty.
pub fn eyes(row: Row) -> Result<Option<Eyes>> {
    match (row.point("left_eye_x", "left_eye_y")?, row.point("right_eye_x", "right_eye_y")?) {
        (Some(left), Some(right)) => Ok(Some(Eyes::either_order(left, right))),
        (None, None) => Ok(None),
        _ => Err(row.error("give both eyes, or neither")),
    }
}
