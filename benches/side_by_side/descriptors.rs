//! The thesis's largest descriptor and its slower metrics, on a gallery the size of FERET's.

use std::sync::Arc;

use lineament::dataset::Manifest;
use lineament::eval::photos;
use lineament::model::{Method, builtin};
use lineament::progress::Progress;
use lineament::train;

use crate::harness::data;
use crate::search::against_lbph;

const FERET_GALLERY: usize = 1_196;

pub fn run() {
    let manifest = Manifest::read(&data("lfw.csv")).unwrap();
    let faces = photos::face_set(manifest.training_photos());
    let dlbp = builtin::load("dlbp").unwrap().model;
    for (name, method) in
        [("DTLBP, depth 13", "dtlbp:max_faces=762"), ("DLBP under χ²", "dlbp:metric=chi_square")]
    {
        let recipe = method.parse::<Method>().unwrap().recipe().unwrap();
        let model = train::fit_with(&recipe, dlbp.descriptors(), &faces, &Progress::default());
        against_lbph(name, &Arc::new(model.unwrap()), FERET_GALLERY);
    }
}
