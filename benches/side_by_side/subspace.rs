//! Training kernel Fisher analysis: its time against scikit-learn's, and its memory on a large set.

use image::GrayImage;
use image::imageops::{crop_imm, flip_horizontal};
use lineament::dataset::Manifest;
use lineament::eval::photos;
use lineament::model::{Method, Recipe, builtin};
use lineament::progress::Progress;
use lineament::train::{self, FaceSet};
use lineament::vision::{Face, Place};

use crate::harness::{best_seconds, data, peer, row, scratch_file};

fn recipe(method: &str) -> Recipe {
    method.parse::<Method>().unwrap().recipe().unwrap()
}

/// At most `limit` of LFW's training faces, aligned, and their people.
fn lfw(recipe: &Recipe, limit: usize) -> (Vec<GrayImage>, Vec<u32>) {
    let manifest = Manifest::read(&data("lfw.csv")).unwrap();
    let faces = photos::face_set(manifest.training_photos()).at_most(limit, 0);
    let crops = faces.map("", &Progress::default(), |face| recipe.align(face)).unwrap();
    (crops, faces.people().to_vec())
}

fn whole(pixels: GrayImage) -> lineament::Result<Face> {
    Ok(Face { pixels, place: Place::Whole })
}

pub fn kfda_training() {
    let kfda = recipe("kfda");
    let (crops, people) = lfw(&kfda, 2_000);
    let faces = FaceSet::new(people.clone(), |index| whole(crops[index].clone()));
    let ours = best_seconds(5, || train::fit(&kfda, &faces, &Progress::default()).unwrap());

    let pixels = scratch_file(crops.iter().map(|crop| &**crop));
    let people = scratch_file([bytemuck::cast_slice(&people)]);
    let theirs = peer("kfda.py", &[&pixels.path(), &people.path()]);
    let task = format!("kfda training: {} faces, all components", crops.len());
    row(&task, ours, "scikit-learn KernelPCA + LDA", theirs["all"]);
    row(&task, ours, "the same, cut to 300 components", theirs["leading"]);
}

/// LFW has too few faces, so each is also mirrored and cropped closer. Reads Linux's count of memory.
pub fn mdkfda_memory() {
    const FACES: usize = 20_000;
    let dlbp = builtin::load("dlbp").unwrap().model;
    let (crops, people) = lfw(dlbp.recipe(), FACES);
    let faces = FaceSet::new(people.into_iter().cycle().take(FACES).collect(), |index| {
        let (crop, round) = (&crops[index % crops.len()], (index / crops.len()) as u32);
        let side = crop.width() - 2 * round;
        let closer = crop_imm(crop, round, round, side, side).to_image();
        whole(if round % 2 == 1 { flip_horizontal(&closer) } else { closer })
    });
    for method in ["mdkfda", "mdkfda:input=dlbp"] {
        // This resets the peak to what is in use now.
        std::fs::write("/proc/self/clear_refs", "5").unwrap();
        let seconds = best_seconds(1, || {
            train::fit_with(&recipe(method), dlbp.descriptors(), &faces, &Progress::default())
                .unwrap()
        });
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        let megabytes = peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6;
        println!("| {method} training: {FACES} faces | {seconds:.1} s, {megabytes:.0} MB | | | |");
    }
}
