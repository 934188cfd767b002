//! 100,000 damaged files. Each may be refused or read, but none may panic, hang or exhaust memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use image::ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
use image::imageops::{FilterType, resize};
use lineament::dataset::Manifest;
use lineament::gallery::{Gallery, Owner, Policy};
use lineament::model::Recognizer;
use lineament::sections::Sections;
use lineament::seeded::{self, Rng};
use lineament::vision::decode::{self, Channels};
use lineament::vision::{Face, Locate};
use rand::RngExt;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::support::pictures::{encode, pixels, project_file, project_path, sample};
use crate::support::server::Server;

/// One to three edits, half of them in the first bytes, where the sizes and offsets are.
fn mutate(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut file = file.to_vec();
    for _ in 0..rng.random_range(1..=3) {
        let reach = if rng.random() { file.len().min(300) } else { file.len() };
        let at = rng.random_range(0..=reach);
        let end = file.len().min(at + rng.random_range(1..=4));
        match rng.random_range(0..12) {
            0 => file.truncate(at),
            1 => _ = file.drain(at..end),
            2 => _ = file.splice(at..at, file[at..end].to_vec()),
            3 | 4 => file[at..end]
                .fill(*[0, 0x7F, 0xFF, b'9', b'"'].get(rng.random_range(0..5)).unwrap()),
            5..8 => file[at..end]
                .iter_mut()
                .take(1)
                .for_each(|byte| *byte ^= 1 << rng.random_range(0..8)),
            _ => file[at..end].iter_mut().for_each(|byte| *byte = rng.random()),
        }
    }
    file
}

/// Runs `count` seeded cases, each of which says whether its file was accepted.
fn run(kind: &str, count: u64, case: impl Fn(usize, &mut Rng) -> bool + Sync) {
    let accepted = AtomicUsize::new(0);
    let panicked = |&index: &u64| {
        let outcome =
            catch_unwind(AssertUnwindSafe(|| case(index as usize, &mut seeded::rng(0, index))));
        outcome.map(|read| accepted.fetch_add(read.into(), Relaxed)).is_err()
    };
    let panics: Vec<u64> = (0..count).into_par_iter().filter(panicked).collect();
    println!("{count} mutated {kind}: {accepted:?} still read, {} panics", panics.len());
    assert!(panics.is_empty(), "cases {panics:?}");
    assert!((1..count as usize).contains(&accepted.into_inner()), "the mutations test too little");
}

#[test]
fn pictures() {
    let small = resize(&pixels(&sample('a', 1)), 48, 48, FilterType::Triangle);
    let colour = image::DynamicImage::from(small.clone()).into_rgba8();
    let mut files =
        Vec::from([Jpeg, Png, Bmp, Tiff, Pnm].map(|format| encode(small.clone(), format)));
    files.extend([Png, Gif, WebP, Bmp].map(|format| encode(colour.clone(), format)));
    files.extend(
        ["progressive.jpg", "cmyk.jpg", "lossy.webp", "sideways.tiff"]
            .map(|name| project_file(&format!("tests/fixtures/formats/{name}"))),
    );
    run("pictures", 70_000, |index, rng| {
        let file = mutate(&files[index % files.len()], rng);
        // The service asks this first, and the few that pass with a huge size would only be slow here.
        if !decode::memory_needed(&file, Channels::Colour).is_ok_and(|bytes| bytes < 50 << 20) {
            return false;
        }
        match index % 40 {
            0 => decode::grey(&file).and_then(|photo| Locate::default().all(&photo)).is_ok(),
            odd if odd % 2 == 1 => decode::grey(&file).is_ok(),
            _ => decode::colour(&file).is_ok(),
        }
    });
}

#[test]
fn model_files() {
    let paths =
        lineament::dataset::folder::files_under(&project_path("tests/fixtures/released/1/models"))
            .unwrap();
    let (files, built_in) = (
        Vec::from_iter(paths.iter().map(|path| std::fs::read(path).unwrap())),
        project_file("models/default.lmt"),
    );
    let photo = pixels(&sample('a', 1));
    let face = Face::cut(&photo, &Locate::default().one(&photo).unwrap().place);
    run("model files", 15_000, |index, rng| {
        let whole = if index % 50 == 0 { &built_in } else { &files[index % files.len()] };
        // Most get a valid checksum, or they would test nothing else.
        let file = if index % 10 == 1 { mutate(whole, rng) } else { mutate_a_section(whole, rng) };
        let Ok(Recognizer { model, calibration }) = Recognizer::from_bytes(&file) else {
            return false;
        };
        let (probe, mut gallery) = (model.probe(&face), Gallery::new(model.clone()));
        gallery.extend([(Owner::numbered(0, 0), probe.template.clone())]);
        let score =
            gallery.identify(&calibration, &[probe], &Policy::default())[0].candidates[0].score;
        assert!((0.0..=1.0).contains(&score.0), "{score:?}");
        true
    });
}

fn mutate_a_section(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut sections = Sections::parse(file).unwrap();
    let sizes = Vec::from_iter(sections.sizes().map(|(name, size)| (name.to_owned(), size)));
    let (name, size) = &sizes[rng.random_range(0..sizes.len())];
    sections.put_array(name, &mutate(&sections.array::<u8>(name, *size).unwrap(), rng));
    sections.to_bytes()
}

#[test]
fn manifests() {
    let files = [
        &project_file("samples/faces.csv")[..2_000],
        b"title\r\n\r\nPath;Person;Role\r\n\"a;1\";b;probe\r\nc;d;gallery\r\n",
    ];
    run("manifests", 14_000, |index, rng| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, mutate(files[index % 2], rng)).unwrap();
        Manifest::read(file.path()).is_ok()
    });
}

#[test]
fn backups() {
    const TRAILER: usize = 50;
    let (server, backup) = (Server::start(), project_file("tests/fixtures/released/1/backup"));
    let (database, trailer) = backup.split_at(backup.len() - TRAILER);
    let one_at_a_time = std::sync::Mutex::new(());
    run("backups", 1_000, |index, rng| {
        // Half get a valid checksum, as a backup of a damaged database would have.
        let page = rng.random_range(0..database.len() / 4_096) * 4_096;
        let database = [&database[..page], &mutate(&database[page..], rng)].concat();
        let checksum = if index % 2 == 0 {
            Sha256::digest(&database).to_vec()
        } else {
            trailer[..32].to_vec()
        };
        let _turn = one_at_a_time.lock();
        let reply = server
            .post("/restore?overwrite=true", &[&database, &checksum, &trailer[32..]].concat());
        assert!(
            [204, 400, 409].contains(&reply.status),
            "{}",
            String::from_utf8_lossy(&reply.body)
        );
        server.post("/identify?face=whole", &sample('a', 1)).expect(200);
        reply.status == 204
    });
    assert!(!server.log().contains("panicked") && server.memory("VmHWM") < 256.0);
}
