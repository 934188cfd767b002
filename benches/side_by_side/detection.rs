//! Finding faces in camera frames against dlib, and a large photo against decoding it in OpenCV.

use std::hint::black_box;

use image::codecs::jpeg::JpegEncoder;
use image::{GrayImage, RgbImage, imageops};
use lineament::dataset::{Manifest, Table};
use lineament::geometry::FaceBox;
use lineament::model::builtin;
use lineament::vision::resample::resize;
use lineament::vision::{Face, Locate, decode};

use crate::harness::{best_seconds, data, peer, row, scratch_file};

pub fn run() {
    frames("Caltech, one face", "caltech.csv", 20);
    frames("CMU+MIT scenes", "scenes.csv", 5);
    frames("group photos, six faces", "groups.csv", 1);
    large_photo();
}

/// Times every `step`th picture of a manifest, stretched to 640×480.
fn frames(name: &str, manifest: &str, step: usize) {
    let table = Table::read(&data(manifest), &["path"]).unwrap();
    let mut paths = Vec::from_iter(table.rows().map(|row| row.path("path").unwrap()));
    paths.dedup();
    let frame = |path| {
        let picture = decode::grey(&std::fs::read(path).unwrap()).unwrap();
        resize(&picture, FaceBox::whole(picture.dimensions()), (640, 480))
    };
    let frames: Vec<GrayImage> = paths.iter().step_by(step).map(frame).collect();
    let time = |frame| best_seconds(30, || Locate::default().all(frame).unwrap());
    let ours = frames.iter().map(time).sum::<f64>() / frames.len() as f64;
    let file = scratch_file(frames.iter().map(|frame| &**frame));
    let theirs = peer("hog.py", &[&file.path(), &"640", &"480"]);
    let task = format!("Faces and landmarks in 640×480, from 36 px: {name}");
    row(&task, ours, "dlib HOG upsampled once, boxes only", theirs["seconds"]);
}

/// One enlarged face among unenlarged backgrounds, which give the file a real photo's detail.
fn large_photo() {
    let colour = |path| decode::colour(&std::fs::read(path).unwrap()).unwrap();
    let mut photo = RgbImage::new(4_000, 3_000);
    for tile in 0..100 {
        let background = colour(data(&format!("backgrounds/{:04}.jpg", 900 + tile)));
        let background = resize(&background, FaceBox::whole(background.dimensions()), (400, 300));
        imageops::replace(&mut photo, &background, tile % 10 * 400, tile / 10 * 300);
    }
    let face = colour(Manifest::read(&data("caltech.csv")).unwrap().photos.remove(0).path);
    let face = resize(&face, FaceBox::whole(face.dimensions()), (3_000, 2_000));
    imageops::replace(&mut photo, &face, 500, 500);
    let mut jpeg = Vec::new();
    photo.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, 90)).unwrap();
    // The peer rewrites the file as a camera would, which this encoder cannot.
    let file = scratch_file([&jpeg[..]]);
    let theirs = peer("imdecode.py", &[&file.path()]);
    let jpeg = std::fs::read(file.path()).unwrap();

    let model = builtin::load("default").unwrap().model;
    let ours = best_seconds(20, || {
        let photo = decode::grey(&jpeg).unwrap();
        let faces = Locate::default().all(&photo).unwrap();
        assert!(!faces.is_empty());
        for face in faces {
            black_box(model.template(&Face::cut(&photo, &face.place)));
        }
    });
    let task = format!("12-megapixel JPEG of {:.1} MB to template", jpeg.len() as f64 / 1e6);
    row(&task, ours, "OpenCV colour imdecode alone", theirs["seconds"]);
}
