//! An endless supply of pictures with no upright face, in which to look for mistakes.

use std::path::PathBuf;

use image::GrayImage;
use rand::RngExt;
use rayon::prelude::*;

use super::augment::{centred, direction, photograph, ratio};
use super::marked::read_grey;
use super::{MarkedFace, stream};
use crate::Result;
use crate::geometry::{FaceBox, Point};
use crate::progress::Progress;
use crate::seeded::Rng;
use crate::simd::lattice::Lattice;
use crate::vision::octaves::Octaves;
use crate::vision::resample::resize;

/// Larger backgrounds are shrunk to this side.
const MAX_SIDE: f32 = 640.0;
/// The smallest eye distance to look for in a scene.
pub const EYE_DISTANCE: f32 = 11.0;
const SCENES_PER_BATCH: usize = 16;

/// Reads pictures that show no face, for [`super::detector::train`].
pub fn load_backgrounds(paths: &[PathBuf], progress: &Progress) -> Result<Vec<GrayImage>> {
    progress.begin("reading backgrounds", paths.len());
    let load = |path: &PathBuf| {
        let picture = progress.step().and_then(|()| read_grey(path))?;
        let scale = (MAX_SIDE / picture.width().max(picture.height()) as f32).min(1.0);
        let shrink = |len: u32| (len as f32 * scale).ceil() as u32;
        let size = (shrink(picture.width()), shrink(picture.height()));
        Ok(resize(&picture, FaceBox::whole(picture.dimensions()), size))
    };
    paths.par_iter().map(load).collect()
}

#[derive(Clone, Copy)]
pub struct Faceless<'a> {
    pub backgrounds: &'a [GrayImage],
    /// Upside down, these supply the skin, hair and clothes that backgrounds lack.
    pub faces: &'a [MarkedFace],
    pub seed: u64,
}

impl Faceless<'_> {
    /// Gathers what `find` returns from one scene after another, until there are `wanted` or it has
    /// looked at `max_scenes`.
    pub fn mine<T: Send>(
        self,
        phase: usize,
        (wanted, max_scenes): (usize, usize),
        progress: &Progress,
        find: impl Fn(&Octaves, &mut Rng) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for start in (0..max_scenes).step_by(SCENES_PER_BATCH) {
            progress.check()?;
            let look = |item| {
                let rng = &mut stream(self.seed, phase, item);
                find(&Octaves::new(&self.scene(rng)), rng)
            };
            found.par_extend((start..start + SCENES_PER_BATCH).into_par_iter().flat_map_iter(look));
            if found.len() >= wanted {
                break;
            }
        }
        found.truncate(wanted);
        Ok(found)
    }

    fn scene(self, rng: &mut Rng) -> GrayImage {
        let (source, degrees) = if rng.random_bool(0.3) {
            (&self.faces[rng.random_range(0..self.faces.len())].pixels, 180.0 + 70.0 * centred(rng))
        } else {
            let quarter_turns = [0.0, 0.0, 0.0, 1.0, 2.0, 3.0][rng.random_range(0..6)];
            let tilt = if rng.random() { 45.0 * centred(rng) } else { 0.0 };
            let source = &self.backgrounds[rng.random_range(0..self.backgrounds.len())];
            (source, 90.0 * quarter_turns + tilt)
        };
        let (size, zoom) =
            (Point::new(source.width() as f32, source.height() as f32), ratio(rng, 0.8..1.7));
        let axis = direction(degrees) * (1.0 / zoom);
        let down = Point::new(-axis.y, axis.x) * (0.3 * centred(rng)).exp();
        let across = if rng.random() { axis } else { axis * -1.0 };
        let (wide, high) =
            if axis.x.abs() > axis.y.abs() { (size.x, size.y) } else { (size.y, size.x) };
        let [columns, rows] = [wide, high].map(|len| (len * zoom).ceil());
        let origin = (size - across * columns - down * rows) * 0.5;
        let (columns, rows) = (columns as usize, rows as usize);
        let mut values = Octaves::new(source).read(Lattice { origin, across, down, columns, rows });
        if rng.random_bool(0.1) {
            values.iter_mut().for_each(|value| *value = 255.0 - *value);
        }
        photograph(values, columns, 1.5, rng)
    }
}
