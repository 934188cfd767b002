//! A list of photos with the person in each.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::folder;
use super::name::Spellings;
use super::table::{Row, Table};
use crate::geometry::Eyes;
use crate::{Error, Result};

/// What an evaluation does with a photo.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Train,
    /// Enrolled.
    Gallery,
    /// Sought; its person is enrolled.
    Probe,
    /// Sought; its person is not enrolled.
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

/// Equal for rows about the same face. One file can show several, each at its own eyes.
pub type FaceKey = (PathBuf, Option<[u32; 4]>);

impl Photo {
    pub fn key(&self) -> FaceKey {
        let bits = |Eyes { left, right }| [left.x, left.y, right.x, right.y].map(f32::to_bits);
        (self.path.clone(), self.eyes.map(bits))
    }
}

/// Either every photo has a role or none has. A face is listed again only for another role or
/// probe set, and each person's name is spelt one way.
#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub photos: Vec<Photo>,
    /// Of a folder: files that are no pictures, and pictures outside any person's folder.
    pub left_out: Vec<PathBuf>,
    /// Of a CSV file: how many rows were dropped as repeats of an earlier one.
    pub repeats: usize,
}

impl Manifest {
    /// Reads a CSV file, or a folder that holds a folder for each person.
    ///
    /// # Errors
    /// If it cannot be read, lists no photos, or has a row that cannot be used, whose line is named.
    /// The files that a CSV file lists are not opened.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return folder::read(path);
        }
        let table = Table::read(path, &["path", "person"])?;
        let has_roles = table.rows().any(|row| row.text("role").is_some());
        let (mut names, mut sets) = (Spellings::default(), Spellings::default());
        let (mut owners, mut seen) = (HashMap::new(), HashSet::new());
        let (mut photos, mut repeats) = (Vec::new(), 0);
        for row in table.rows() {
            let photo = Photo {
                path: row.path("path")?,
                person: names.of(row.required("person")?),
                role: has_roles.then(|| role(row)).transpose()?,
                set: row.text("set").map(|set| sets.of(set)),
                eyes: eyes(row)?,
            };
            let owner = owners.entry(photo.key()).or_insert_with(|| photo.person.clone());
            if *owner != photo.person {
                return Err(row.error(&format!(
                    "this photo is listed as {owner:?} above and as {:?} here; remove one row, or \
                     give each face's eyes",
                    photo.person
                )));
            }
            if seen.insert((photo.key(), photo.role, photo.set.clone())) {
                photos.push(photo);
            } else {
                repeats += 1;
            }
        }
        if photos.is_empty() {
            return Err(Error::in_file(path)(Error::Invalid("it lists no photos".into())));
        }
        Ok(Self { photos, left_out: Vec::new(), repeats })
    }

    /// What was left out, in sentences for the user.
    pub fn notes(&self) -> Vec<String> {
        let repeats =
            (self.repeats > 0).then(|| format!("Rows left out as repeats: {}.", self.repeats));
        let files = self.left_out.first().map(|first| {
            format!(
                "Files left out as not being readable pictures in a person's folder: {}, such as {}.",
                self.left_out.len(),
                first.display()
            )
        });
        repeats.into_iter().chain(files).collect()
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Photo> {
        self.photos.iter().filter(move |photo| photo.role == Some(role))
    }

    /// The `train` rows; without any, the gallery; and without roles, every row.
    pub fn training_photos(&self) -> Vec<&Photo> {
        let role = [Role::Train, Role::Gallery]
            .into_iter()
            .find(|&role| self.with_role(role).next().is_some());
        let mut seen = HashSet::new();
        self.photos.iter().filter(|photo| photo.role == role && seen.insert(photo.key())).collect()
    }
}

fn role(row: Row) -> Result<Role> {
    let role = row.text("role").unwrap_or_default();
    match role.to_lowercase().as_str() {
        "train" => Ok(Role::Train),
        "gallery" => Ok(Role::Gallery),
        "probe" => Ok(Role::Probe),
        "stranger" => Ok(Role::Stranger),
        _ => Err(row.error(&format!("role is {role:?}; use train, gallery, probe or stranger"))),
    }
}

/// The eyes in the four columns `left_eye_x` to `right_eye_y`, unless they are empty.
pub fn eyes(row: Row) -> Result<Option<Eyes>> {
    match (row.point("left_eye_x", "left_eye_y")?, row.point("right_eye_x", "right_eye_y")?) {
        (Some(left), Some(right)) => Ok(Some(Eyes::either_order(left, right))),
        (None, None) => Ok(None),
        _ => Err(row.error("give both eyes, or neither")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Manifest> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Manifest::read(file.path())
    }

    #[test]
    fn spellings_of_a_name_are_one_person_and_a_repeated_row_counts_once() {
        let text = "path,person\na,Zoe\u{308}\nb,ZO\u{cb}\n./a,zo\u{eb}\nc,Zoe\n";
        let Manifest { photos, repeats, .. } = read(text).unwrap();
        let people = Vec::from_iter(photos.iter().map(|photo| &photo.person));
        assert_eq!(people, ["Zo\u{eb}", "Zo\u{eb}", "Zoe"]);
        assert_eq!(repeats, 1);
    }

    #[test]
    fn pasted_spaces_and_apostrophes_do_not_split_a_person() {
        let text = "path,person\na,Bo O'Neil\nb,Bo\u{a0}O\u{2019}Neil\nc,Bo  O'Neil\u{200b}\n";
        assert!(read(text).unwrap().photos.iter().all(|photo| photo.person == "Bo O'Neil"));
    }

    #[test]
    fn a_probe_may_be_in_several_sets() {
        let text = "path,person,role,set\na,A,probe,dup1\na,A,probe,dup2\nb,A,Probe,DUP1\n";
        let sets = read(text).unwrap().photos.into_iter().map(|photo| photo.set.unwrap());
        assert_eq!(Vec::from_iter(sets), ["dup1", "dup2", "dup1"]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, cause) in [
            ("path,person\na,A\na,B\n", "line 3: this photo is listed as \"A\""),
            ("path,person,role\na,A,probe\nb,A,\n", "line 3: role is \"\""),
            ("path,person\na,\n", "line 2: person is empty"),
            ("path,person,left_eye_x,left_eye_y\na,A,1,2\n", "line 2: give both eyes"),
            ("path,person\n", "no photos"),
            ("file,name\na,A\n", "no header row names the columns path, person"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text:?}: {message}");
        }
    }
}
