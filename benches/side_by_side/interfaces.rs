//! One photo at a time through each interface, beside the library doing the same work.

use std::hint::black_box;

use image::imageops::{FilterType, replace, resize};
use image::{ImageFormat, RgbImage};
use lineament::dataset::{Manifest, Role};
use lineament::gallery::{Gallery, Owner, Policy};
use lineament::model::{Calibration, builtin};
use lineament::vision::{Choice, Face, Locate, decode};

use crate::harness::{best_seconds, data, row};
use crate::support::api::encoded;
use crate::support::pictures::encode;
use crate::support::server::Server;

/// LFW's gallery, enrolled both in a service and in the library.
pub struct Enrolled {
    pub server: Server,
    gallery: Gallery,
    calibration: Calibration,
    pub probes: Vec<Vec<u8>>,
}

impl Enrolled {
    pub fn new() -> Self {
        let (manifest, recognizer) =
            (Manifest::read(&data("lfw.csv")).unwrap(), builtin::named("default").unwrap());
        let (server, mut gallery) = (Server::start(), Gallery::new(recognizer.model.clone()));
        for (index, photo) in manifest.with_role(Role::Gallery).enumerate() {
            let file = std::fs::read(&photo.path).unwrap();
            if server
                .post(&format!("/enroll?face=center&person={}", encoded(&photo.person)), &file)
                .status
                == 201
            {
                let grey = decode::grey(&file).unwrap();
                let face =
                    Face::cut(&grey, &Locate::from(Choice::Center).one(&grey).unwrap().place);
                gallery.extend([(
                    Owner::numbered(index, index as u32 / 5),
                    recognizer.model.template(&face),
                )]);
            }
        }
        let probes = manifest
            .with_role(Role::Probe)
            .map(|photo| std::fs::read(&photo.path).unwrap())
            .collect();
        Self { server, gallery, calibration: recognizer.calibration, probes }
    }

    /// What `/identify` does, by the library. Returns how many faces there are.
    pub fn identify(&self, file: &[u8]) -> usize {
        let photo = decode::grey(file).unwrap();
        let faces = Locate::default().all(&photo).unwrap();
        let probes = Vec::from_iter(
            faces.iter().map(|face| self.gallery.model().probe(&Face::cut(&photo, &face.place))),
        );
        black_box(self.gallery.identify(&self.calibration, &probes, &Policy::default())).len()
    }
}

/// Probes side by side, each `side` pixels square, as one JPEG.
fn collage(probes: &[Vec<u8>], (across, down): (u32, u32), side: u32) -> Vec<u8> {
    let mut canvas = RgbImage::new(across * side, down * side);
    for (index, probe) in (0..across * down).zip(probes.iter().step_by(5)) {
        let tile = resize(&decode::colour(probe).unwrap(), side, side, FilterType::Triangle);
        replace(&mut canvas, &tile, (index % across * side).into(), (index / across * side).into());
    }
    encode(canvas, ImageFormat::Jpeg)
}

pub fn run() {
    let enrolled = Enrolled::new();
    let (server, path) = (&enrolled.server, enrolled.server.folder.path().join("photo.jpg"));
    for (name, tiles, side) in [
        ("96×96", (1, 1), 96),
        ("250×250", (1, 1), 250),
        ("2000×1000", (10, 5), 200),
        ("48 megapixels", (4, 3), 2_000),
    ] {
        let photo = collage(&enrolled.probes, tiles, side);
        std::fs::write(&path, &photo).unwrap();
        let rounds = if side > 1_000 { 5 } else { 30 };
        let library = best_seconds(rounds, || enrolled.identify(&photo));
        let interfaces: [(&str, &dyn Fn()); 3] = [
            ("HTTP", &|| assert_eq!(server.post("/identify", &photo).status, 200)),
            ("CompreFace HTTP", &|| {
                assert_eq!(
                    server.multipart("/api/v1/recognition/recognize", &[("file", &photo)]).status,
                    200
                )
            }),
            ("Command line", &|| _ = server.cli(&["identify", "photo.jpg"])),
        ];
        for (interface, identify) in interfaces {
            let task = format!("{interface}: {name}, faces: {}", enrolled.identify(&photo));
            row(&task, best_seconds(rounds, identify), "the library", library);
        }
    }
}
