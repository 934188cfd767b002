//! From an aligned crop to a name, against OpenCV's LBPH.

use std::hint::black_box;
use std::sync::Arc;

use image::GrayImage;
use image::imageops::flip_horizontal;
use lineament::dataset::{Manifest, Role};
use lineament::eval::photos;
use lineament::gallery::{Gallery, Owner};
use lineament::model::{Model, Recipe, builtin};

use crate::harness::{best_seconds, data, peer, row, scratch_file};

pub fn run() {
    let model = builtin::load("dlbp").unwrap().model;
    for templates in [500, 10_000] {
        against_lbph("DLBP", &model, templates);
    }
}

/// Times `model` and LBPH on the same gallery of LFW crops, filled up with their mirror images.
pub fn against_lbph(name: &str, model: &Arc<Model>, templates: usize) {
    let recipe = model.recipe();
    let mut crops = lfw_crops(recipe, |role| role != Role::Probe, templates);
    crops.extend(Vec::from_iter(crops.iter().take(templates - crops.len()).map(flip_horizontal)));
    let probes = lfw_crops(recipe, |role| role == Role::Probe, 20);

    let mut gallery = Gallery::new(model.clone());
    let entry =
        |(index, crop)| (Owner::numbered(index, index as u32 / 5), model.template_of_crop(crop));
    gallery.extend(crops.iter().enumerate().map(entry));
    let identify = |probe| _ = black_box(gallery.nearest_people(&model.template_of_crop(probe), 3));
    // One query is seldom interrupted, where a whole round is. Taking turns keeps the cache honest.
    let mut best = vec![f64::INFINITY; probes.len()];
    for (index, probe) in probes.iter().enumerate().cycle().take(10 * probes.len()) {
        best[index] = best[index].min(best_seconds(1, || identify(probe)));
    }
    let ours = best.iter().sum::<f64>() / probes.len() as f64;

    let [crops, probes] = [&crops, &probes].map(|set| scratch_file(set.iter().map(|crop| &**crop)));
    let theirs = peer("lbph.py", &[&crops.path(), &probes.path(), &recipe.size.to_string()]);
    let kilobytes = gallery.template_bytes() as f64 / 1e3 / templates as f64;
    let task = format!("{name}: aligned crop to name, {templates} templates of {kilobytes:.1} KB");
    row(&task, ours, "OpenCV LBPH", theirs["seconds"]);
}

fn lfw_crops(recipe: &Recipe, wanted: impl Fn(Role) -> bool, limit: usize) -> Vec<GrayImage> {
    let manifest = Manifest::read(&data("lfw.csv")).unwrap();
    let chosen = manifest.photos.iter().filter(|photo| photo.role.is_some_and(&wanted));
    chosen.take(limit).map(|photo| recipe.align(&photos::face(photo).unwrap())).collect()
}
