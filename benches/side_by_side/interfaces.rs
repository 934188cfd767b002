//! Each feature through each interface, beside the library doing the same work.

use std::hint::black_box;

use image::imageops::{FilterType, replace, resize};
use image::{ImageFormat, RgbImage};
use lineament::gallery::{Policy, compare};
use lineament::model::Recognizer;
use lineament::vision::{Choice, Face, Locate, Quality, decode};
use rayon::prelude::*;
use uuid::Uuid;

use crate::enrolled::{Enrolled, Interface, portrait};
use crate::harness::{best_seconds, on_all_cores, page_seconds, row};
use crate::support::pictures::encode;

const LIBRARY: &str = "the library";
const ROUNDS: usize = 30;

pub fn run() {
    let enrolled = Enrolled::new();
    photos_of_every_size(&enrolled);
    other_calls(&enrolled);
    enrolling(&enrolled);
    folders(&enrolled);
}

/// Probes side by side, each `side` pixels square, as one JPEG.
fn collage(enrolled: &Enrolled, (across, down): (u32, u32), side: u32) -> Vec<u8> {
    let mut canvas = RgbImage::new(across * side, down * side);
    for (index, (_, probe)) in (0..across * down).zip(enrolled.probes.iter().step_by(5)) {
        let tile = resize(&decode::colour(probe).unwrap(), side, side, FilterType::Triangle);
        replace(&mut canvas, &tile, (index % across * side).into(), (index / across * side).into());
    }
    encode(canvas, ImageFormat::Jpeg)
}

/// The probes that show one face, which every call takes.
fn lone_faces(enrolled: &Enrolled) -> impl Iterator<Item = &[u8]> {
    let files = enrolled.probes.iter().map(|(_, file)| &file[..]);
    files.filter(|file| enrolled.identify(file) == 1)
}

fn photos_of_every_size(enrolled: &Enrolled) {
    for (name, tiles, side) in [
        ("96×96", (1, 1), 96),
        ("250×250", (1, 1), 250),
        ("2000×1000", (10, 5), 200),
        ("48 megapixels", (4, 3), 2_000),
    ] {
        let (photo, rounds) =
            (collage(enrolled, tiles, side), if side > 1_000 { 5 } else { ROUNDS });
        let task = format!("Identify {name}, faces: {}", enrolled.identify(&photo));
        let library = best_seconds(rounds, || enrolled.identify(&photo));
        row(&task, library, "decoding it", best_seconds(rounds, || decode::grey(&photo)));
        enrolled.each_interface(&photo, |(interface, identify)| {
            row(&format!("{task}: {interface}"), best_seconds(rounds, identify), LIBRARY, library);
        });
        let page = page_seconds(&enrolled.server, "identify", enrolled.save("photo.jpg", &photo));
        row(&format!("{task}: web page"), page, LIBRARY, library);
    }
}

fn other_calls(enrolled: &Enrolled) {
    let (client, mut photos) = (&enrolled.client, lone_faces(enrolled));
    let (one, other) = (photos.next().unwrap(), photos.next().unwrap());
    let time = |task: &str, library: &dyn Fn(), interfaces: [Interface; 2]| {
        for (interface, call) in interfaces {
            let [ours, limit] = [call, library].map(|work| best_seconds(ROUNDS, work));
            row(&format!("{task}: {interface}"), ours, LIBRARY, limit);
        }
    };
    let send = |path, parts: &[_]| assert_eq!(client.multipart(path, parts).status, 200);

    let detect = || {
        let photo = decode::grey(one).unwrap();
        black_box(Quality::of(&Face::cut(&photo, &Locate::default().one(&photo).unwrap().place)));
    };
    let native = || send("/detect", &[("image", one)]);
    let compreface = || send("/api/v1/detection/detect", &[("file", one)]);
    time("Detect", &detect, [("HTTP", &native), ("CompreFace HTTP", &compreface)]);

    let (model, calibration) = (enrolled.gallery.model().clone(), enrolled.calibration.clone());
    let recognizer = Recognizer { model, calibration };
    let verify = || {
        let [one, other] = [one, other].map(|photo| enrolled.describe(photo).remove(0));
        black_box(compare(&recognizer, &one, &other, &Policy::default()));
    };
    let native = || send("/verify", &[("image", one), ("image", other)]);
    let pair = [("source_image", one), ("target_image", other)];
    let compreface = || send("/api/v1/verification/verify", &pair);
    time("Verify two photos", &verify, [("HTTP", &native), ("CompreFace HTTP", &compreface)]);
}

/// What `/enroll` does before it writes to the disk.
fn prepare(enrolled: &Enrolled, file: &[u8], choice: Choice) {
    let Ok(portrait) = portrait(file, choice) else { return };
    let probe = enrolled.gallery.model().probe(&portrait.face().unwrap());
    black_box(enrolled.gallery.review(&enrolled.calibration, &probe, Uuid::nil()));
}

/// Each round enrols a new person, and then deletes them.
fn enrolling(enrolled: &Enrolled) {
    let (client, photo) = (&enrolled.client, lone_faces(enrolled).next().unwrap());
    enrolled.save("photo.jpg", photo);
    let library = best_seconds(ROUNDS, || prepare(enrolled, photo, Choice::Auto));
    let add = "/api/v1/recognition/faces?subject=new";
    let interfaces: [Interface; 3] = [
        ("HTTP", &|| _ = client.enrol("new", photo)),
        ("CompreFace HTTP", &|| _ = client.multipart(add, &[("file", photo)]).expect(201)),
        ("Command line", &|| _ = enrolled.server.cli(&["enroll", "new", "photo.jpg"])),
    ];
    for (interface, enrol) in interfaces {
        let round = |_| {
            let seconds = best_seconds(1, enrol);
            client.delete("/people/new").expect(204);
            seconds
        };
        let best = (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min);
        row(&format!("Enrol: {interface}"), best, "the library, storing nothing", library);
    }
}

/// All the probes, in a folder for each person, on all cores.
fn folders(enrolled: &Enrolled) {
    let (server, probes) = (&enrolled.server, &enrolled.probes);
    for (index, (person, file)) in probes.iter().enumerate() {
        enrolled.save(&format!("folder/{person}/{index}.jpg"), file);
    }
    let by_library = |work: &(dyn Fn(&[u8]) + Sync)| {
        on_all_cores(|| best_seconds(3, || probes.par_iter().for_each(|(_, file)| work(file))))
    };
    let task = |what: &str| format!("{what}, {} photos", probes.len());

    let library = by_library(&|file| _ = enrolled.identify(file));
    let seconds = best_seconds(3, || server.cli(&["identify", "--csv", "folder"]));
    row(&task("Identify a folder: Command line"), seconds, LIBRARY, library);

    let library = by_library(&|file| prepare(enrolled, file, Choice::Auto));
    let mut collections = (0..).map(|number: u32| number.to_string());
    let import = || server.cli(&["import", "folder", "--collection", &collections.next().unwrap()]);
    let limit = "the library, storing nothing";
    row(&task("Import: Command line"), best_seconds(3, import), limit, library);
    let page = page_seconds(server, "import", server.folder.path().join("folder"));
    row(&task("Import: web page"), page, limit, library);
}
