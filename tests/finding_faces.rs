//! Finding faces in the made-up pictures under `samples/`, and training what finds them.

use std::path::{Path, PathBuf};
use std::process::Command;

use image::{GrayImage, Luma, imageops};
use lineament::dataset::landmarks;
use lineament::geometry::{Eyes, FaceBox, Landmarks, Point, Similarity};
use lineament::progress::Progress;
use lineament::sections::Sections;
use lineament::train::finder::{self, MarkedFace, Settings};
use lineament::vision::detect::Detector;
use lineament::vision::landmarks::Landmarker;
use lineament::vision::octaves::Octaves;
use lineament::vision::resample::Sampler;
use lineament::vision::{Choice, Finder, Found, Locate, MAX_FACES, Place, decode};
use lineament::{Error, seeded};
use rand::RngExt;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name)
}

fn picture(path: &Path) -> GrayImage {
    decode::grey(&std::fs::read(path).unwrap()).unwrap()
}

fn faces() -> Vec<MarkedFace> {
    let photos = landmarks::read(&sample("faces.csv")).unwrap().into_iter();
    photos
        .map(|photo| MarkedFace { pixels: picture(&photo.path), landmarks: photo.landmarks })
        .collect()
}

/// `face` in a picture of `size`, level but for `degrees`, with its middle at `middle`.
fn posed(
    face: &MarkedFace,
    size: (u32, u32),
    middle: [f32; 2],
    eye_distance: f32,
    degrees: f32,
) -> MarkedFace {
    let eyes = face.landmarks.eyes();
    let (sin, cos) = degrees.to_radians().sin_cos();
    let turn = Similarity { axis: Point::new(cos, sin), shift: middle.into() };
    let level = Eyes::level(Point::default(), eye_distance);
    let to_picture = Similarity::between(eyes, level.map(|eye| turn.apply(eye)));
    let to_face = to_picture.inverse();
    let sampler = Sampler::new(&face.pixels, to_face.scale());
    let tone = |x, y| Luma([sampler.at(to_face.apply(Point::new(x as f32, y as f32)))]);
    let landmarks = face.landmarks.map(|point| to_picture.apply(point));
    MarkedFace { pixels: GrayImage::from_fn(size.0, size.1, tone), landmarks }
}

fn points(found: &Found) -> Landmarks {
    let Place::Landmarks { landmarks, .. } = &found.place else { panic!("no landmarks") };
    **landmarks
}

#[track_caller]
fn assert_found(face: &MarkedFace, max_error: f32) {
    let all = Locate::default().all(&face.pixels).unwrap();
    let [found] = &all[..] else { panic!("{} faces", all.len()) };
    let (error, eyes) = (points(found).error(&face.landmarks), face.landmarks.eyes());
    assert!(error < max_error, "the landmarks are off by {error}");
    let FaceBox { x, y, width, height } = found.bounds;
    assert!(found.bounds.contains(eyes.left) && found.bounds.contains(eyes.right));
    assert!(x + width <= face.pixels.width() && y + height <= face.pixels.height());
    assert!((0.5..=1.0).contains(&found.confidence));
}

#[test]
fn every_sample_is_found() {
    let faces = faces();
    assert_eq!(faces.len(), 20);
    faces.iter().for_each(|face| assert_found(face, 0.06));
}

#[test]
fn tilted_small_large_and_cut_faces_are_found() {
    for face in faces().iter().step_by(4) {
        assert_found(&posed(face, (200, 200), [100.0, 100.0], 40.0, 30.0), 0.07);
        assert_found(&posed(face, (200, 200), [100.0, 100.0], 40.0, -30.0), 0.07);
        assert_found(&posed(face, (640, 480), [500.0, 90.0], 14.4, 0.0), 0.09);
        assert_found(&posed(face, (700, 900), [350.0, 450.0], 300.0, 0.0), 0.07);
        assert_found(&posed(face, (72, 76), [36.0, 36.0], 40.0, 0.0), 0.1);
        assert_found(&posed(face, (32, 32), [16.0, 15.0], 14.0, 0.0), 0.12);
        assert_found(&posed(face, (320, 240), [28.0, 120.0], 40.0, 0.0), 0.1);
        assert_found(&posed(face, (320, 240), [160.0, 208.0], 40.0, 0.0), 0.1);
    }
}

#[test]
fn dark_and_washed_out_faces_are_found() {
    for face in faces().iter().step_by(4) {
        for tone in [|tone: u8| tone / 10, |tone: u8| 140 + tone / 3] {
            let mut face = face.clone();
            face.pixels.iter_mut().for_each(|pixel| *pixel = tone(*pixel));
            assert_found(&face, 0.07);
        }
    }
}

#[test]
fn given_eyes_are_kept_and_seed_the_landmarks() {
    let face = posed(&faces()[0], (200, 200), [100.0, 100.0], 40.0, 70.0);
    let eyes = face.landmarks.eyes().map(|eye| eye + Point::new(3.0, -2.0));
    let found = Locate::from(Choice::Eyes(eyes)).one(&face.pixels).unwrap();
    assert_eq!((found.eyes, found.place.eyes()), (eyes, Some(eyes)));
    assert!(points(&found).error(&face.landmarks) < 0.06);
}

#[test]
fn each_choice_takes_its_faces() {
    let (faces, mut photo) = (faces(), GrayImage::new(600, 200));
    for (index, eye_distance) in [30.0, 20.0, 50.0].into_iter().enumerate() {
        let face = posed(&faces[4 * index], (200, 200), [100.0, 100.0], eye_distance, 0.0);
        imageops::replace(&mut photo, &face.pixels, 200 * index as i64, 0);
    }
    let thirds = |choice, min_face| {
        let found = Locate { choice, min_face }.all(&photo).unwrap();
        Vec::from_iter(found.iter().map(|face| face.bounds.x / 200))
    };
    assert_eq!(thirds(Choice::Auto, None), [2, 0, 1]);
    assert_eq!(thirds(Choice::Largest, None), [2]);
    assert_eq!(thirds(Choice::Center, None), [1]);
    assert_eq!(thirds(Choice::Auto, Some(60)), [2, 0]);
    assert_eq!(thirds(Choice::Auto, Some(0)), [2, 0, 1]);
    assert!(thirds(Choice::Auto, Some(u32::MAX)).is_empty());
    assert_eq!(Locate::default().one(&photo).unwrap().bounds.x / 200, 2);

    let alike = Locate::default().one(&picture(&sample("group.jpg")));
    assert!(matches!(alike, Err(Error::MultipleFaces(boxes)) if boxes.len() == 3));
}

#[test]
fn noise_of_any_shape_has_no_face() {
    let mut rng = seeded::rng(1, 0);
    for (width, height) in [(1, 1), (1, 900), (9_000, 1), (2, 2), (19, 20), (25, 4_000), (333, 217)]
    {
        let noise = GrayImage::from_fn(width, height, |_, _| Luma([rng.random()]));
        for min_face in [None, Some(1)] {
            let found = Locate { choice: Choice::Center, min_face }.one(&noise);
            assert!(matches!(found, Err(Error::NoFace)), "{width}x{height}: {found:?}");
        }
    }
    let seeded = Locate::from(Choice::Eyes("1,0,800,0".parse().unwrap()));
    let found = seeded.one(&GrayImage::new(900, 1)).unwrap();
    assert!(points(&found).0.iter().all(|point| point.length().is_finite()));
}

#[test]
fn a_crowd_is_found_up_to_the_limit() {
    let face = posed(&faces()[4], (56, 64), [28.0, 32.0], 18.0, 0.0).pixels;
    let crowd = |rows: u32| {
        let photo = GrayImage::from_fn(56 * 25, 64 * rows, |x, y| face[(x % 56, y % 64)]);
        Locate { choice: Choice::Auto, min_face: Some(36) }.all(&photo)
    };
    assert_eq!(crowd(40).unwrap().len(), MAX_FACES);
    assert!(matches!(crowd(41), Err(Error::TooLarge(_))));
}

#[test]
fn a_search_too_fine_for_its_picture_is_refused() {
    let search = Locate { choice: Choice::Auto, min_face: Some(1) };
    let refusal = search.all(&GrayImage::new(8_000, 6_000)).unwrap_err();
    assert!(refusal.to_string().contains("min_face to 31 or more"), "{refusal}");
}

#[test]
fn model_files_with_wrong_contents_are_refused_or_harmless() {
    let finder = Finder::default();
    let (detector, landmarker) = (finder.detector().to_bytes(), finder.landmarker().to_bytes());
    assert_eq!(&Detector::from_bytes(&detector).unwrap(), finder.detector());
    assert_eq!(&Landmarker::from_bytes(&landmarker).unwrap(), finder.landmarker());
    assert!(Detector::from_bytes(&landmarker).unwrap_err().to_string().contains("not a detector"));
    assert!(Landmarker::from_bytes(&detector).unwrap_err().to_string().contains("not a landmark"));

    let mut wrong = finder.detector().clone();
    wrong.cascade.stages[0].ferns[0].questions[0].places[1] = 1 << 20;
    assert!(Detector::from_bytes(&wrong.to_bytes()).is_err());
    let mut wrong = finder.landmarker().clone();
    wrong.fine[0].view.side = 1;
    assert!(Landmarker::from_bytes(&wrong.to_bytes()).is_err());

    let mut huge = Sections::parse(&landmarker).unwrap();
    huge.put_array("landmarks.0.scales", &[f32::MAX; 80]);
    let huge = Landmarker::from_bytes(&huge.to_bytes()).unwrap();
    let face = &faces()[0];
    let shape = huge.locate(&Octaves::new(&face.pixels), face.landmarks.eyes());
    assert!(shape.0.iter().all(|point| point.length().is_finite()));
}

/// Pictures of overlapping rectangles.
fn backgrounds() -> Vec<GrayImage> {
    let mut rng = seeded::rng(2, 0);
    let background = |_| {
        let mut picture = GrayImage::new(200, 150);
        for _ in 0..300 {
            let [width, height] = [(); 2].map(|()| rng.random_range(2..30));
            let patch = GrayImage::from_pixel(width, height, Luma([rng.random()]));
            imageops::replace(
                &mut picture,
                &patch,
                rng.random_range(-9..200),
                rng.random_range(-9..150),
            );
        }
        picture
    };
    (0..8).map(background).collect()
}

#[test]
fn the_commands_train_models_that_find_the_samples() {
    let folder = tempfile::tempdir().unwrap();
    for (index, picture) in backgrounds().iter().enumerate() {
        picture.save(folder.path().join(format!("{index}.png"))).unwrap();
    }
    let train = |command: &str, more: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_lineament"))
            .current_dir(folder.path())
            .args(["model", command, "--samples", "400"])
            .arg(sample("faces.csv"))
            .args(more)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    train("train-landmarks", &["--out", "new/l.lmt"]);
    train("train-detector", &["--out", "d.lmt", "--landmarks", "new/l.lmt", "--backgrounds", "."]);

    let [detector, landmarks] = ["d.lmt", "new/l.lmt"].map(|name| folder.path().join(name));
    let finder = Finder::read(Some(&detector), Some(&landmarks)).unwrap();
    assert_ne!(finder.detector(), Finder::default().detector());
    assert_ne!(finder.landmarker(), Finder::default().landmarker());
    for face in faces() {
        let found = Locate::from(Choice::Center).one_with(&finder, &face.pixels).unwrap();
        assert!(points(&found).error(&face.landmarks) < 0.06);
    }
}

#[test]
fn training_ignores_the_number_of_threads_and_can_be_cancelled() {
    let (faces, backgrounds, models) = (faces(), backgrounds(), Finder::default());
    let settings = Settings { samples: 100, seed: 3 };
    let train = |progress: &Progress| {
        finder::detector::train(&faces, &backgrounds, models.landmarker(), settings, progress)
    };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train(&Progress::default()).unwrap())
    });
    assert!(one == three);

    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(matches!(train(&cancelled), Err(Error::Cancelled)));
    assert!(matches!(
        finder::landmarks::train(&faces, settings, &cancelled),
        Err(Error::Cancelled)
    ));
}
