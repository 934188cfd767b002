//! MDKFDA and its baselines, from a method's name to a saved model that finds people.

use image::{GrayImage, Luma};
use lineament::model::{Method, Model, Recipe, Recognizer, Space, Template, builtin};
use lineament::progress::Progress;
use lineament::train::{self, FaceSet};
use lineament::vision::{Face, Place};
use lineament::{Error, Result, seeded};
use rand::RngExt;

const METHODS: [&str; 8] = ["pca", "lpp", "fda", "kpca", "klpp", "kfda", "dkfda", "mdkfda"];

fn recipe(method: &str) -> Result<Recipe> {
    method.parse::<Method>()?.recipe()
}

/// A pattern that belongs to `person`, under noise that belongs to `photo`.
fn photo(person: u32, photo: usize) -> Face {
    let (mut own, mut noise) = (seeded::rng(1, person.into()), seeded::rng(2, photo as u64));
    let grey = |_, _| Luma([own.random_range(0..200) + noise.random_range(0..50)]);
    Face { pixels: GrayImage::from_fn(32, 32, grey), place: Place::Whole }
}

fn faces(people: u32, each: u32, face: fn(u32, usize) -> Face) -> FaceSet<'static> {
    let owners = (0..people * each).map(|index| index % people).collect();
    FaceSet::new(owners, move |index| Ok(face(index as u32 % people, index)))
}

fn trained(method: &str, faces: &FaceSet) -> Result<Recognizer> {
    train::train(&recipe(method)?, faces, &Progress::default())
}

fn assert_finds_everyone(model: impl Into<std::sync::Arc<Model>>, faces: &FaceSet) {
    let model = model.into();
    let gallery = faces.gallery(&model, "", &Progress::default()).unwrap();
    for &person in faces.people() {
        let nearest = gallery.nearest_people(&model.template(&photo(person, 1_000)), 1);
        assert_eq!(nearest[0].0.as_u128(), u128::from(person), "{}", model.id());
    }
}

#[test]
fn every_method_is_trained_saved_loaded_and_searched() {
    let faces = faces(8, 5, photo);
    for method in METHODS {
        let recognizer = trained(method, &faces).unwrap();
        let model = Recognizer::from_bytes(&recognizer.to_bytes()).unwrap().model;
        assert_eq!(model.id(), recognizer.model.id());
        assert_eq!(model.holds_training_faces(), method.contains('k'), "{method}");
        let template = model.template(&photo(0, 99));
        assert_eq!(template, recognizer.model.template(&photo(0, 99)));
        let stored = template.to_bytes();
        assert_eq!(Template::from_bytes(&stored, model.space()).unwrap(), template);
        for damaged in [&stored[1..], &vec![0xff; stored.len()]] {
            assert!(Template::from_bytes(damaged, model.space()).is_err());
        }
        assert_finds_everyone(model, &faces);
    }
}

#[test]
fn each_kernel_can_see_another_input_and_trained_descriptors_are_reused() {
    let (dlbp, faces) = (builtin::load("dlbp").unwrap().model, faces(6, 3, photo));
    let recipe = recipe("mdkfda:input=dlbp+pixels+dlbp").unwrap();
    let model = train::fit_with(&recipe, dlbp.descriptors(), &faces, &Progress::default()).unwrap();
    assert_eq!(model.descriptors(), dlbp.descriptors());
    let kernels = &model.findings().unwrap().kernels;
    assert_eq!(Vec::from_iter(kernels.iter().map(|kernel| kernel.input)), [0, 1, 0]);
    assert_finds_everyone(model, &faces);
}

#[test]
fn histograms_that_are_folded_still_tell_people_apart() {
    let faces = faces(6, 3, photo);
    let method = "kfda:input=dlbp,bits=10,size=32,radius=2,restarts=1,iterations=0";
    let recognizer = trained(method, &faces).unwrap();
    assert_finds_everyone(Recognizer::from_bytes(&recognizer.to_bytes()).unwrap().model, &faces);
}

#[test]
fn a_cut_template_is_what_the_cut_model_makes() {
    let model = trained("mdkfda", &faces(8, 3, photo)).unwrap().model;
    for (dimension, len) in [(2, 2), (5, 5), (500, 7)] {
        let cut = model.leading(dimension).unwrap();
        assert_eq!(cut.space(), &Space::Vectors { len, unit: true });
        let face = photo(3, 99);
        let (Template::Vector(got), Template::Vector(want)) =
            (model.template(&face).leading(cut.space()), cut.template(&face))
        else {
            panic!("a projection makes vectors");
        };
        assert!(got.iter().zip(&want).all(|(a, b)| (a - b).abs() < 1e-5), "{got:?} {want:?}");
    }
}

#[test]
fn poor_training_sets_give_a_sound_model_or_a_clear_refusal() {
    let flat = |person, index| Face {
        pixels: GrayImage::from_pixel(32, 32, Luma([(7 * person as usize * index) as u8])),
        place: Place::Whole,
    };
    for method in METHODS {
        let supervised = method.ends_with("fda");
        for (faces, refusal) in [
            (faces(0, 0, photo), Some("2 people")),
            (faces(1, 6, photo), Some("2 people")),
            (faces(6, 1, photo), supervised.then_some("2 photos each")),
            (faces(2, 2, photo), None),
            (faces(6, 3, |person, _| photo(person, 0)), None),
            (faces(3, 3, |_, _| photo(0, 0)), Some("tells the people apart")),
            (faces(3, 3, flat), Some("flat")),
        ] {
            match (trained(method, &faces), refusal) {
                (Ok(recognizer), None) => {
                    let model = Recognizer::from_bytes(&recognizer.to_bytes()).unwrap().model;
                    let black = model.template(&flat(0, 0)).to_bytes();
                    Template::from_bytes(&black, model.space()).unwrap();
                    assert_finds_everyone(model, &faces);
                }
                (Err(Error::NotEnoughData(message)), Some(cause)) => {
                    assert!(message.contains(cause), "{method}: {message}");
                }
                (outcome, _) => panic!("{method}, {:?}: {:?}", faces.people(), outcome.err()),
            }
        }
    }
}

#[test]
fn mistaken_and_ruinous_parameters_are_named() {
    for (method, cause) in [
        ("kfda:kernel=rbf", "no kernel \"rbf\""),
        ("kfda:kernel=linear+gaussian", "use mdkfda"),
        ("mdkfda:input=pixels+dlbp", "2 inputs for 3 kernels"),
        ("mdkfda:input=", "0 inputs"),
        ("mdkfda:input=sift", "\"sift\""),
        ("pca:ridge=1", "no parameter \"ridge\""),
        ("fda:ridge=0", "ridge is 0"),
        ("fda:dimension=0", "dimension is 0"),
        ("kpca:basis=50000", "basis is 50000"),
        ("kpca:basis=4000,fit_faces=100000", "fit_faces is 100000"),
        ("kpca:size=256", "from 8 to 128"),
        ("kpca:size=128,basis=4000", "basis is 4000"),
        ("dkfda:factor_steps=1000000", "factor_steps is"),
    ] {
        let message = recipe(method).unwrap_err().to_string();
        assert!(message.contains(cause), "{method}: {message}");
    }
}
