//! A list of photos with the 40 points of one face in each.

use std::path::{Path, PathBuf};

use super::table::{Row, Table};
use crate::Result;
use crate::geometry::{Landmarks, Point};

/// Closer eyes teach nothing, and usually mean that the points are fractions of the picture.
const MIN_EYE_DISTANCE: f32 = 8.0;

#[derive(Debug, Clone, PartialEq)]
pub struct MarkedPhoto {
    pub path: PathBuf,
    /// Kept out of training, to measure with.
    pub is_test: bool,
    pub landmarks: Landmarks,
}

/// Reads the columns `path`, `x0`, `y0` … `x39`, `y39` and, if it is there, `role`.
pub fn read(path: &Path) -> Result<Vec<MarkedPhoto>> {
    Table::read(path, &["path", "x0", "y0", "x39", "y39"])?.rows().map(photo).collect()
}

fn photo(row: Row) -> Result<MarkedPhoto> {
    let is_test = match row.text("role").map(str::to_lowercase).as_deref() {
        None | Some("train") => false,
        Some("test") => true,
        Some(role) => return Err(row.error(&format!("role is {role:?}; use train or test"))),
    };
    let mut landmarks = Landmarks([Point::default(); Landmarks::COUNT]);
    for (index, point) in landmarks.0.iter_mut().enumerate() {
        let (x, y) = (format!("x{index}"), format!("y{index}"));
        let missing = || row.error(&format!("{x} and {y} are empty; give all 40 points"));
        *point = row.point(&x, &y)?.ok_or_else(missing)?;
    }
    let eyes = landmarks.eyes();
    if eyes.distance() < MIN_EYE_DISTANCE {
        return Err(row.error(&format!(
            "the eyes are {:.1} pixels apart and must be at least {MIN_EYE_DISTANCE}; give the \
             points in pixels",
            eyes.distance()
        )));
    }
    if eyes.left.x > eyes.right.x {
        return Err(row.error("points 0 to 3 must be the eye on the picture's left"));
    }
    Ok(MarkedPhoto { path: row.path("path")?, is_test, landmarks })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_row(role: &str, point: impl Fn(usize) -> String) -> Result<Vec<MarkedPhoto>> {
        let header: String = (0..40).map(|index| format!(",x{index},y{index}")).collect();
        let points: String = (0..40).map(point).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("path,role{header}\na.jpg,{role}{points}\n")).unwrap();
        read(file.path())
    }

    #[test]
    fn points_and_roles_are_read() {
        for (role, is_test) in [("", false), ("train", false), ("Test", true)] {
            let photos = read_row(role, |index| format!(",{},7.5", 10 * index)).unwrap();
            assert_eq!(photos[0].is_test, is_test);
            assert_eq!(photos[0].landmarks.0[39], Point::new(390.0, 7.5));
        }
    }

    #[test]
    fn common_mistakes_are_named() {
        let problem = |photos: Result<_>| photos.unwrap_err().to_string();
        assert!(problem(read_row("dev", |i| format!(",{i}0,1"))).contains("use train or test"));
        assert!(problem(read_row("", |i| format!(",0.{i},0.5"))).contains("in pixels"));
        assert!(problem(read_row("", |i| format!(",-{i}0,1"))).contains("picture's left"));
        assert!(problem(read_row("", |_| ",,".into())).contains("line 2: x0 and y0 are empty"));
    }
}
