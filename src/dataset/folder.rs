//! A folder that holds a folder of photos for each person.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::name::Spellings;
use super::{Manifest, Photo};
use crate::{Error, Result};

/// What file managers, archivers and network drives leave behind, besides hidden files.
const LITTER: [&str; 5] = ["thumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"];

pub(super) fn read(root: &Path) -> Result<Manifest> {
    let (mut photos, mut names, mut left_out) = (Vec::new(), Spellings::default(), Vec::new());
    for entry in entries(root)? {
        if entry.is_file() && is_picture(&entry)? {
            left_out.push(entry);
        } else if entry.is_dir() {
            let person = names.of(file_name(&entry).trim());
            for path in files_under(&entry)? {
                if is_picture(&path)? {
                    photos.push(Photo {
                        path,
                        person: person.clone(),
                        role: None,
                        set: None,
                        eyes: None,
                    });
                } else {
                    left_out.push(path);
                }
            }
        }
    }
    if photos.is_empty() {
        return Err(Error::in_file(root)(Error::Invalid(
            "no pictures were found; put each person's in a folder named after them".into(),
        )));
    }
    Ok(Manifest { photos, left_out, repeats: 0 })
}

/// The pictures in `folder` and the folders inside it.
pub fn pictures_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let keep = |path: PathBuf| is_picture(&path).map(|yes| yes.then_some(path)).transpose();
    files_under(folder)?.into_iter().filter_map(keep).collect()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Sorted, so that seeded draws do not depend on the file system.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = std::fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(Error::io(folder))?;
    paths.retain(|path| {
        let name = file_name(path).to_lowercase();
        !name.starts_with('.') && !LITTER.contains(&name.as_str())
    });
    paths.sort();
    Ok(paths)
}

/// The files at any depth, sorted and without litter. Links to folders are not followed, as they can
/// form a loop.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        if path.is_file() {
            files.push(path);
        } else if path.is_dir() && !path.is_symlink() {
            files.extend(files_under(&path)?);
        }
    }
    Ok(files)
}

/// Told by content: some face sets name their files without an extension.
fn is_picture(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(32).read_to_end(&mut start))
        .map_err(Error::io(path))?;
    Ok(image::guess_format(&start).is_ok_and(|format| format.reading_enabled()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_are_found_by_content_and_litter_is_ignored() {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in [
            ("Ada/2.pgm", "P5"),
            ("Ada/old/1", "P5"),
            ("Ada/._2.pgm", "P5"),
            ("Ada/Thumbs.db", "x"),
            ("Ada/notes.txt", "x"),
            ("Bo/1.jpg", "P5"),
            ("__MACOSX/Bo/1.jpg", "P5"),
            (".DS_Store", "x"),
            ("README", "x"),
            ("nobody.pgm", "P5"),
        ] {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let Manifest { photos, left_out, .. } = Manifest::read(root.path()).unwrap();
        let found = photos.iter().map(|photo| (&*photo.person, file_name(&photo.path)));
        assert_eq!(
            Vec::from_iter(found),
            [("Ada", "2.pgm".into()), ("Ada", "1".into()), ("Bo", "1.jpg".into())]
        );
        assert_eq!(left_out, ["Ada/notes.txt", "nobody.pgm"].map(|name| root.path().join(name)));
        let flat = Manifest::read(&root.path().join("Bo")).unwrap_err();
        assert!(flat.to_string().contains("a folder named after them"));
    }
}
