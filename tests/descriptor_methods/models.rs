//! Every descriptor as a trained model.

use lineament::Error;
use lineament::model::descriptor_params::NAMES;
use lineament::model::{Method, Recognizer, Template};
use lineament::progress::Progress;
use lineament::sections::Sections;
use lineament::train::{self, FaceSet};
use lineament::vision::{Face, Place};

use crate::{faces, photo, recipe};

#[test]
fn every_method_is_trained_saved_loaded_and_searched() {
    let (faces, progress) = (faces(), &Progress::default());
    for name in NAMES {
        for changes in ["", "metric=chi2,weights=false", "metric=hellinger,tan_triggs=false,grid=3"]
        {
            let trained = train::train(&recipe(name, changes), &faces, progress).unwrap();
            let model = Recognizer::from_bytes(&trained.to_bytes()).unwrap().model;
            assert_eq!(model.id(), trained.model.id());
            assert_eq!(model.descriptors(), trained.model.descriptors());
            let weights = &model.descriptors()[0].weights;
            assert_eq!(weights.iter().all(|&w| w == 1.0), changes.contains("weights"), "{name}");
            let gallery = faces.gallery(&model, "", progress).unwrap();
            for person in 0..6 {
                let template = model.template(&photo(person, 99));
                let stored = Template::from_bytes(&template.to_bytes(), model.space());
                assert_eq!(stored.unwrap(), template);
                let nearest = gallery.nearest_people(&template, 1)[0].0;
                assert_eq!(nearest.as_u128(), person.into(), "{name}:{changes}");
            }
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_model() {
    for name in NAMES {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let train = || train::train(&recipe(name, ""), &faces(), &Progress::default());
            pool.install(train).unwrap().to_bytes()
        });
        assert!(one == three, "{name}");
    }
}

#[test]
fn cancelling_after_the_faces_are_read_stops_the_learning() {
    for name in NAMES {
        let (progress, all) = (&Progress::default(), faces());
        let faces = FaceSet::new(all.people().to_vec(), |index| {
            if progress.stage().done == all.len() as u64 {
                progress.cancel();
            }
            all.face(index)
        });
        let outcome = train::fit(&recipe(name, ""), &faces, progress);
        assert!(matches!(outcome, Err(Error::Cancelled)), "{name}");
        assert_ne!(progress.stage().name, "aligning faces");
    }
}

#[test]
fn flat_pictures_give_a_model_that_loads() {
    let flat = Face { pixels: image::GrayImage::new(32, 32), place: Place::Whole };
    let faces = FaceSet::new(vec![0, 0, 1, 1], |_| Ok(flat.clone()));
    for name in NAMES {
        let trained = train::train(&recipe(name, ""), &faces, &Progress::default()).unwrap();
        assert!(Recognizer::from_bytes(&trained.to_bytes()).is_ok(), "{name}");
    }
}

#[test]
fn one_photo_a_person_is_enough_only_where_nothing_is_learned() {
    let faces = faces().subset(&[0, 1, 2]);
    let train = |name, changes| train::train(&recipe(name, changes), &faces, &Progress::default());
    assert!(train("lbp", "weights=false").is_ok());
    for (name, changes) in [("lbp", ""), ("dlbp", "weights=false"), ("dtlbp", "")] {
        assert!(matches!(train(name, changes), Err(Error::NotEnoughData(_))), "{name}");
    }
}

#[test]
fn training_that_would_exhaust_memory_is_refused_before_a_face_is_read() {
    let faces = FaceSet::new((0..2_000).map(|index| index / 2).collect(), |_| unreachable!());
    for method in ["dlbp:size=256,grid=2,radius=15", "dtlbp:size=256,grid=2"] {
        let recipe = method.parse::<Method>().unwrap().recipe().unwrap();
        let message = train::fit(&recipe, &faces, &Progress::default()).unwrap_err().to_string();
        assert!(message.contains("max_faces="), "{message}");
    }
}

#[test]
fn a_tree_that_reads_outside_the_border_is_refused() {
    let trained = train::train(&recipe("dtlbp", "depth=2"), &faces(), &Progress::default());
    let file = trained.unwrap().to_bytes();
    for tests in [vec![[0i8, -4]; 4 * 3], vec![[0, 1]; 4 * 3 - 1]] {
        let mut sections = Sections::parse(&file).unwrap();
        sections.put_array("descriptor.0.tests", &tests);
        assert!(matches!(Recognizer::from_bytes(&sections.to_bytes()), Err(Error::BadModel(_))));
    }
}
