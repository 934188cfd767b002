//! Faces are found, nothing else is, and their landmarks are near the labelled ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use image::{GrayImage, Luma, imageops};
use lineament::dataset::landmarks::{self, MarkedPhoto};
use lineament::dataset::{Manifest, Role, Table, manifest};
use lineament::geometry::{Eyes, FaceBox, Landmarks, Point, Similarity};
use lineament::seeded;
use lineament::vision::resample::{Sampler, resize, resized_point};
use lineament::vision::{Choice, Found, Locate, Place, decode};
use rand::RngExt;

use crate::data;

fn picture(path: &Path) -> GrayImage {
    decode::grey(&std::fs::read(path).unwrap()).unwrap()
}

fn find(path: &Path) -> Vec<Found> {
    Locate::default().all(&picture(path)).unwrap()
}

fn is_hit(bounds: FaceBox, eyes: Eyes) -> bool {
    bounds.contains(eyes.left)
        && bounds.contains(eyes.right)
        && bounds.width as f32 <= 5.0 * eyes.distance()
}

#[test]
fn nine_in_ten_faces_of_the_scenes_are_found_with_few_false_boxes() {
    let mut scenes = BTreeMap::<PathBuf, Vec<Eyes>>::new();
    for row in Table::read(&data("scenes.csv"), &["path"]).unwrap().rows() {
        scenes.entry(row.path("path").unwrap()).or_default().extend(manifest::eyes(row).unwrap());
    }
    let (mut hits, mut faces, mut false_boxes) = (0, 0, 0);
    for (path, labels) in scenes {
        let mut found = find(&path);
        for eyes in labels {
            let hit =
                found.iter().position(|face| is_hit(face.bounds, eyes)).map(|at| found.remove(at));
            if eyes.distance() >= 16.0 {
                (hits, faces) = (hits + usize::from(hit.is_some()), faces + 1);
            }
        }
        false_boxes += found.len();
    }
    println!("scenes: {hits} of {faces} faces, {false_boxes} false boxes");
    assert_eq!(faces, 159);
    assert!(10 * hits >= 9 * faces && false_boxes <= 5);
}

#[test]
fn the_subject_of_a_portrait_is_found() {
    for name in ["lfw", "orl", "yale", "caltech"] {
        let mut photos = Manifest::read(&data(&format!("{name}.csv"))).unwrap().photos;
        photos.retain(|photo| name != "lfw" || photo.role == Some(Role::Probe));
        let found = photos.iter().filter(|photo| {
            let face = Locate::from(Choice::Center).one(&picture(&photo.path));
            face.is_ok_and(|face| photo.eyes.is_none_or(|eyes| is_hit(face.bounds, eyes)))
        });
        let found = found.count();
        println!("{name}: the subject in {found} of {}", photos.len());
        assert!(found > 0 && 1_000 * found >= 995 * photos.len(), "{name}");
    }
}

#[test]
fn test_backgrounds_show_almost_no_faces() {
    let boxes =
        (900..1_100).map(|number| find(&data(&format!("backgrounds/{number:04}.jpg"))).len());
    let false_boxes: usize = boxes.sum();
    println!("backgrounds: {false_boxes} false boxes in 200");
    assert!(false_boxes <= 2);
}

#[test]
fn group_photos_give_a_box_to_each_face() {
    let (mut hits, mut faces) = (0, 0);
    for row in Table::read(&data("groups.csv"), &["path"]).unwrap().rows() {
        let [corner, size] =
            [("x", "y"), ("width", "height")].map(|(x, y)| row.point(x, y).unwrap().unwrap());
        let found = find(&row.path("path").unwrap());
        hits += usize::from(found.iter().any(|face| face.bounds.contains(corner + size * 0.5)));
        faces += 1;
    }
    println!("groups: {hits} of {faces} faces");
    assert!(10 * hits >= 9 * faces);
}

type Change = fn(usize, GrayImage, Landmarks) -> (GrayImage, Landmarks);

/// How many of the 500 test faces are found after `change`, and their mean landmark error.
fn measure(name: &str, change: Change) -> (usize, f32) {
    let photos = landmarks::read(&data("landmarks.csv")).unwrap();
    let error = |(index, photo): (usize, MarkedPhoto)| {
        let (photo, truth) = change(index, picture(&photo.path), photo.landmarks);
        let found = Locate::default().all(&photo).unwrap();
        match found.into_iter().find(|face| is_hit(face.bounds, truth.eyes()))?.place {
            Place::Landmarks { landmarks, .. } => Some(landmarks.error(&truth)),
            place => panic!("{place:?}"),
        }
    };
    let tests = photos.into_iter().filter(|photo| photo.is_test);
    let errors: Vec<f32> = tests.enumerate().filter_map(error).collect();
    let mean = errors.iter().sum::<f32>() / errors.len() as f32;
    println!("{name}: {} of 500 found, landmark error {:.2}%", errors.len(), 100.0 * mean);
    (errors.len(), mean)
}

#[test]
fn landmarks_from_the_detectors_own_boxes_are_accurate() {
    let (found, error) = measure("unchanged", |_, photo, truth| (photo, truth));
    assert!(found >= 498 && error <= 0.045);
}

#[test]
fn hard_pictures_of_the_test_faces_still_work() {
    let changes: [(&str, Change); 5] = [
        ("tilted 30°", tilted),
        ("36 pixels wide", small),
        ("cut to the face", tight),
        ("dark and noisy", |index, photo, truth| (toned(index, photo, |tone| 0.12 * tone), truth)),
        ("washed out and soft", |index, photo, truth| {
            (toned(index, imageops::blur(&photo, 1.5), |tone| 110.0 + 9.0 * tone.sqrt()), truth)
        }),
    ];
    for (name, (found, error)) in changes.map(|(name, change)| (name, measure(name, change))) {
        assert!(found >= 475 && error <= 0.06, "{name}");
    }
}

fn tilted(index: usize, photo: GrayImage, truth: Landmarks) -> (GrayImage, Landmarks) {
    let (eyes, (sin, cos)) = (truth.eyes(), [30f32, -30.0][index % 2].to_radians().sin_cos());
    let (middle, half) =
        (eyes.left.midpoint(eyes.right), Point::new(cos, sin) * (eyes.distance() / 2.0));
    let turn = Similarity::between(eyes, Eyes { left: middle - half, right: middle + half });
    let (sampler, back) = (Sampler::new(&photo, 1.0), turn.inverse());
    let tone = |x, y| Luma([sampler.at(back.apply(Point::new(x as f32, y as f32)))]);
    (GrayImage::from_fn(photo.width(), photo.height(), tone), truth.map(|point| turn.apply(point)))
}

fn small(_: usize, photo: GrayImage, truth: Landmarks) -> (GrayImage, Landmarks) {
    let side = (photo.width() as f32 * 14.4 / truth.eyes().distance()).round() as u32;
    part(&photo, &truth, FaceBox::whole(photo.dimensions()), (side, side))
}

fn tight(_: usize, photo: GrayImage, truth: Landmarks) -> (GrayImage, Landmarks) {
    let eyes = truth.eyes();
    let region = FaceBox::around(eyes.face_centre(), 1.9 * eyes.distance(), photo.dimensions());
    part(&photo, &truth, region, (region.width, region.height))
}

fn part(
    photo: &GrayImage,
    truth: &Landmarks,
    region: FaceBox,
    size: (u32, u32),
) -> (GrayImage, Landmarks) {
    (resize(photo, region, size), truth.map(|point| resized_point(point, region, size)))
}

fn toned(index: usize, mut photo: GrayImage, curve: fn(f32) -> f32) -> GrayImage {
    let mut rng = seeded::rng(0, index as u64);
    for pixel in photo.iter_mut() {
        *pixel = (curve(f32::from(*pixel)) + rng.random_range(-2.5..2.5)).round() as u8;
    }
    photo
}

#[test]
fn a_48_megapixel_photo_gives_its_largest_and_its_smallest_faces() {
    let face = landmarks::read(&data("landmarks.csv"))
        .unwrap()
        .into_iter()
        .find(|photo| photo.is_test)
        .unwrap();
    let (photo, truth) = (picture(&face.path), face.landmarks);
    let region = FaceBox { x: 45, y: 70, width: 160, height: 120 };
    let (mut huge, large) = part(&photo, &truth, region, (8_000, 6_000));
    let found = Locate::default().one(&huge).unwrap();
    assert!(is_hit(found.bounds, large.eyes()));

    let (tiny, tiny_truth) = small(0, photo, truth);
    imageops::replace(&mut huge, &tiny, 0, 0);
    let found = Locate { choice: Choice::Auto, min_face: Some(36) }.all(&huge).unwrap();
    assert_eq!(found.len(), 2);
    assert!(is_hit(found[0].bounds, large.eyes()) && is_hit(found[1].bounds, tiny_truth.eyes()));
}
