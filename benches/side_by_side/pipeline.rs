//! From the bytes of a photo to a name, against dlib's deep network.

use std::ffi::OsStr;

use lineament::dataset::{Manifest, Role};
use lineament::eval::photos;
use lineament::gallery::Policy;
use lineament::model::builtin;
use lineament::progress::Progress;
use lineament::vision::{Face, Locate, decode};

use crate::harness::{best_seconds, data, peer, row};

pub fn run() {
    let recognizer = builtin::named("default").unwrap();
    let manifest = Manifest::read(&data("lfw.csv")).unwrap();
    let with_role = |role| manifest.photos.iter().filter(move |photo| photo.role == Some(role));
    let enrolled = photos::face_set(with_role(Role::Gallery).collect());
    let gallery = enrolled.gallery(&recognizer.model, "enrolling", &Progress::default()).unwrap();
    let paths = Vec::from_iter(with_role(Role::Probe).step_by(20).map(|photo| &photo.path));

    let identify = |bytes: &[u8]| {
        let picture = decode::grey(bytes).unwrap();
        let found = Locate::default().all(&picture).unwrap();
        let probe = |place| recognizer.model.probe(&Face::cut(&picture, place));
        let probes = Vec::from_iter(found.iter().map(|found| probe(&found.place)));
        gallery.identify(&recognizer.calibration, &probes, &Policy::default())
    };
    let time = |path| {
        let bytes = std::fs::read(path).unwrap();
        best_seconds(10, || identify(&bytes))
    };
    let ours = paths.iter().map(time).sum::<f64>() / paths.len() as f64;
    let paths = Vec::from_iter(paths.iter().map(|path| path as &dyn AsRef<OsStr>));
    let theirs = peer("dlib_pipeline.py", &paths);
    row(
        "250×250 JPEG to a name, 100 people",
        ours,
        "dlib HOG, 5 points, ResNet",
        theirs["seconds"],
    );
}
