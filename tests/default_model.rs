//! The default model, the decision and adapting, on the sample faces and on made-up codes.

use std::path::Path;

use image::imageops;
use lineament::gallery::{Gallery, Owner, Policy, Reason, compare};
use lineament::model::{Code, Method, Probe, Recognizer, Score, Space, Template, builtin};
use lineament::progress::Progress;
use lineament::train::FaceSet;
use lineament::train::adapt::{adapt, require_enough, worth_training};
use lineament::vision::{Face, Locate, Quality, decode};
use lineament::{Error, seeded};
use rand::RngExt;
use rand::seq::SliceRandom;
use uuid::Uuid;

/// Photo `photo`, from 0 to 3, of sample person `person`, from 0 to 4.
fn face(person: u32, photo: usize) -> Face {
    let name = format!("samples/{}/{}.jpg", char::from(b'a' + person as u8), photo + 1);
    let bytes = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
    let picture = decode::grey(&bytes).unwrap();
    Face::cut(&picture, &Locate::default().one(&picture).unwrap().place)
}

fn id(person: u32) -> Uuid {
    Owner::numbered(0, person).person
}

fn default() -> Recognizer {
    builtin::named("default").unwrap()
}

/// The first three photos of each of `people`.
fn enrolled(recognizer: &Recognizer, people: &[u32]) -> Gallery {
    let mut gallery = Gallery::new(recognizer.model.clone());
    let entry = |index: usize| {
        let person = people[index / 3];
        (Owner::numbered(index, person), recognizer.model.template(&face(person, index % 3)))
    };
    gallery.extend((0..3 * people.len()).map(entry));
    gallery
}

fn names(
    recognizer: &Recognizer,
    gallery: &Gallery,
    probes: &[Probe],
) -> Vec<Result<Uuid, Reason>> {
    let verdicts = gallery.identify(&recognizer.calibration, probes, &Policy::default());
    verdicts.into_iter().map(|verdict| verdict.person).collect()
}

/// A clear face whose code is the weighted sum of the random vectors with these seeds.
fn made_up(parts: &[(u64, f32)]) -> Probe {
    let &Space::Codes { len } = default().model.space() else { panic!("the default makes codes") };
    let mut vector = vec![0.0; len];
    let total = parts.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
    for &(seed, weight) in parts {
        let mut rng = seeded::rng(seed, 0);
        vector
            .iter_mut()
            .for_each(|value| *value += weight / total * rng.random_range(-1.73..1.73));
    }
    let quality = Quality { score: 1.0, flaws: Vec::new() };
    Probe { template: Template::Code(Code::new(&vector, 0.0)), quality }
}

fn gallery_of(probes: impl IntoIterator<Item = Probe>) -> Gallery {
    let mut gallery = Gallery::new(default().model);
    let owners = (0..).map(|index| Owner::numbered(index, index as u32));
    gallery.extend(owners.zip(probes.into_iter().map(|probe| probe.template)));
    gallery
}

#[test]
fn the_built_in_models_name_the_enrolled_and_not_a_stranger() {
    for name in builtin::NAMES {
        let recognizer = builtin::named(name).unwrap();
        let probes = [0, 1, 2, 3, 4].map(|person| recognizer.model.probe(&face(person, 3)));
        let got = names(&recognizer, &enrolled(&recognizer, &[0, 1, 2]), &probes);
        let want = [Ok(id(0)), Ok(id(1)), Ok(id(2)), Err(Reason::Stranger), Err(Reason::Stranger)];
        assert_eq!(got, want, "{name}");
        let nobody = Gallery::new(recognizer.model.clone());
        assert_eq!(names(&recognizer, &nobody, &probes[..1]), [Err(Reason::EmptyCollection)]);
    }
}

#[test]
fn the_default_is_small_and_is_its_methods_recipe() {
    let recognizer = default();
    assert!(recognizer.to_bytes().len() < 5_000_000 && !recognizer.model.holds_training_faces());
    assert_eq!(recognizer.model.template(&face(0, 0)).to_bytes().len(), 513);
    assert_eq!(*recognizer.model.recipe(), "default".parse::<Method>().unwrap().recipe().unwrap());
}

#[test]
fn two_faces_never_get_one_name_and_a_tie_gets_none() {
    let gallery = gallery_of([made_up(&[(1, 1.0)]), made_up(&[(2, 1.0)])]);
    let [like, more_like] = [1.0, 0.5].map(|noise| made_up(&[(1, 1.0), (9, noise)]));
    let both = made_up(&[(1, 1.0), (2, 1.0)]);
    assert_eq!(names(&default(), &gallery, std::slice::from_ref(&like)), [Ok(id(0))]);
    assert_eq!(
        names(&default(), &gallery, &[like, more_like]),
        [Err(Reason::Ambiguous), Ok(id(0))]
    );
    assert_eq!(names(&default(), &gallery, &[both]), [Err(Reason::Ambiguous)]);
}

#[test]
fn what_everyone_enrolled_shares_with_a_stranger_does_not_name_them() {
    let masked = |person, photo| made_up(&[(0, 0.6), (person, 0.7), (photo, 0.4)]);
    let gallery = gallery_of((1..=40).map(|person| masked(person, 100 + person)));
    let got = names(&default(), &gallery, &[masked(77, 200), masked(5, 201)]);
    assert_eq!(got, [Err(Reason::Stranger), Ok(id(4))]);
}

#[test]
fn poor_quality_and_a_stricter_rate_lower_scores_and_keep_their_order() {
    let (recognizer, policy) = (default(), Policy::default());
    let (gallery, clear) = (enrolled(&recognizer, &[0, 1, 2]), recognizer.model.probe(&face(0, 3)));
    let verdict = |probe: &Probe, policy| {
        gallery.identify(&recognizer.calibration, std::slice::from_ref(probe), &policy).remove(0)
    };
    let mut dark = face(0, 3);
    dark.pixels.iter_mut().for_each(|tone| *tone /= 32);
    let hopeless = Probe { quality: Quality::of(&dark), ..clear.clone() };
    assert_eq!(verdict(&hopeless, policy).person, Err(Reason::PoorQuality));
    let strict = Policy { stranger_rate: 0.000_1, ..policy };
    for lower in [verdict(&hopeless, policy), verdict(&clear, strict)] {
        for (low, usual) in lower.candidates.iter().zip(verdict(&clear, policy).candidates) {
            assert!(low.person == usual.person && low.score < usual.score);
        }
    }
    let never = Policy { threshold: Score(1.0), ..policy };
    assert_eq!(verdict(&clear, never).person, Err(Reason::Stranger));
}

#[test]
fn blurred_strangers_do_not_match() {
    let recognizer = default();
    let blurred = |person| {
        let clear = face(person, 0);
        recognizer.model.probe(&Face { pixels: imageops::blur(&clear.pixels, 7.0), ..clear })
    };
    let score = compare(&recognizer, &blurred(0), &blurred(1), &Policy::default());
    assert!(score < Score::LINE, "{score:?}");
}

#[test]
fn verifying_and_reviewing_tell_own_from_other() {
    for recognizer in builtin::NAMES.map(|name| builtin::named(name).unwrap()) {
        let (calibration, policy) = (&recognizer.calibration, &Policy::default());
        let gallery = enrolled(&recognizer, &[0, 1]);
        let [a, also_a, b] =
            [(0, 3), (0, 2), (1, 3)].map(|(who, photo)| recognizer.model.probe(&face(who, photo)));
        let verified =
            |person| Some(gallery.verify(calibration, &a, id(person), policy)? >= Score::LINE);
        assert_eq!([0, 1, 2].map(verified), [Some(true), Some(false), None]);
        let score = |one, other| compare(&recognizer, one, other, policy);
        assert!(score(&a, &also_a) >= Score::LINE && score(&a, &b) < Score::LINE);
        assert_eq!(score(&a, &b), score(&b, &a));

        let review = |person| gallery.review(calibration, &a, id(person));
        let resembled = [0, 1, 2].map(|person| review(person).resembles.map(|other| other.person));
        assert_eq!(resembled, [None, Some(id(0)), Some(id(0))]);
        assert_eq!([0, 1, 2].map(|person| review(person).unlike_own), [false, true, false]);
    }
}

#[test]
fn scores_depend_on_neither_order_nor_history_nor_storage() {
    let (model, mut rng) = (default().model, seeded::rng(1, 0));
    let entry = |face: usize| {
        let person = if face < 200 { 7 } else { face as u32 % 150 };
        (
            Owner::numbered(face, person),
            made_up(&[(person.into(), 1.0), (999 + face as u64, 1.0)]).template,
        )
    };
    let mut entries: Vec<_> = (0..700).map(entry).collect();
    let gone = |owner: Owner| owner.face.as_u128().is_multiple_of(7) || owner.person < id(5);
    let mut at_once = Gallery::new(model.clone());
    at_once.extend(entries.iter().filter(|(owner, _)| !gone(*owner)).cloned());

    entries.shuffle(&mut rng);
    let mut piecemeal = Gallery::new(model.clone());
    for batch in entries.chunks(3) {
        let stored = |new: &Template| Template::from_bytes(&new.to_bytes(), model.space()).unwrap();
        piecemeal.extend(batch.iter().map(|(owner, template)| (*owner, stored(template))));
    }
    let before = piecemeal.clone();
    piecemeal.remove(gone);
    assert_eq!((before.len(), piecemeal.len()), (700, at_once.len()));

    let probe = [made_up(&[(7, 1.0)])];
    let ranked = at_once.nearest_people(&probe[0].template, 1_000);
    assert_eq!((ranked.len(), ranked[0].0), (145, id(7)));
    assert!(ranked[0].1.0 < 0.05, "the mean of 170 noisy faces is {:?} away", ranked[0].1);
    assert_eq!(piecemeal.nearest_people(&probe[0].template, 1_000), ranked);
    assert_eq!(piecemeal.nearest_people(&probe[0].template, 4), ranked[..4]);
    let verdicts = |one: &Gallery| one.identify(&default().calibration, &probe, &Policy::default());
    assert_eq!(verdicts(&piecemeal), verdicts(&at_once));
}

#[test]
fn adapting_tries_each_way_finds_a_wrong_label_and_keeps_later_people() {
    let faces = Vec::from_iter((0..16).map(|index| face(index as u32 / 4, index % 4)));
    let mut people = Vec::from_iter((0..16).map(|index| index / 4));
    people[5] = 3;
    let set = FaceSet::new(people, |index| Ok(faces[index].clone()));
    let adapted =
        adapt(None, &builtin::named("dlbp").unwrap(), &set, &Progress::default()).unwrap();
    let report = adapted.report;
    let tried = Vec::from_iter(report.tried.iter().map(|attempt| attempt.name.as_str()));
    assert_eq!(tried, [default().model.id(), "linear refit", "mdkfda"]);
    assert_eq!(report.tried[2].learned.as_ref().unwrap().kernels.len(), 3);
    assert!(report.better && report.before.is_some() && report.after.is_some(), "{report:?}");
    assert_eq!(report.mislabelled, [5]);

    let recognizer = Recognizer::from_bytes(&adapted.recognizer.to_bytes()).unwrap();
    assert_eq!(recognizer.model.id(), adapted.recognizer.model.id());
    let probes = [4, 2].map(|person| recognizer.model.probe(&face(person, 3)));
    let got = names(&recognizer, &enrolled(&recognizer, &[0, 4]), &probes);
    assert_eq!(got, [Ok(id(4)), Err(Reason::Stranger)]);
    let again = adapt(None, &recognizer, &set, &Progress::default()).unwrap();
    assert!(!again.report.better, "{:?}", again.report);
}

#[test]
fn one_photo_a_person_is_enough_to_move_to_the_default_and_none_is_not() {
    let set = FaceSet::new(vec![0, 1], |index| Ok(face(index as u32, 0)));
    let adapted =
        adapt(None, &builtin::named("dlbp").unwrap(), &set, &Progress::default()).unwrap();
    assert!(adapted.report.better && adapted.recognizer.model.id() == default().model.id());
    assert!(!adapt(None, &default(), &set, &Progress::default()).unwrap().report.better);
    assert!(matches!(require_enough(None, &[]), Err(Error::NotEnoughData(_))));
    let offers =
        [(800, 800, 0), (100, 500, 0), (100, 520, 500)].map(|(a, b, c)| worth_training(a, b, c));
    assert_eq!(offers, [false, true, false]);
}

#[test]
fn the_default_method_trains_on_a_few_faces_alike_on_any_number_of_threads() {
    let method = "default:filter_dimension=2,descriptor_dimension=1,iterations=1";
    let recipe = method.parse::<Method>().unwrap().recipe().unwrap();
    let faces = Vec::from_iter((0..6).map(|index| face(index as u32 / 2, index % 2)));
    let set = FaceSet::new(vec![0, 0, 1, 1, 2, 2], |index| Ok(faces[index].clone()));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| lineament::train::fit(&recipe, &set, &Progress::default())).unwrap()
    });
    assert_eq!(one.id(), three.id());
    let gallery = set.gallery(&one.into(), "enrolling", &Progress::default()).unwrap();
    assert_eq!(gallery.nearest_people(&three.template(&faces[3]), 1)[0].0, id(1));
}
