//! Galleries of codes that are large enough to be searched through a shortlist.

use lineament::gallery::{Gallery, Owner, Policy};
use lineament::model::{Code, Probe, Template, builtin};
use lineament::seeded;
use lineament::vision::Quality;
use rand::RngExt;
use rand::seq::SliceRandom;
use uuid::Uuid;

const FACES: usize = 16_000;

/// Made-up codes that share traits, as real ones do, so that strangers have look-alikes.
struct Traits(Vec<Vec<f32>>);

impl Traits {
    /// As in a real code, the first numbers vary most.
    fn new(len: usize) -> Self {
        let mut rng = seeded::rng(1, 0);
        let mut value = |at| rng.random_range(-1.0..1.0) * (1.25 - 0.5 * at as f32 / len as f32);
        Self((0..4_000).map(|_| (0..len).map(&mut value).collect()).collect())
    }

    /// A code in which `person` has this `share` of the energy, and the `photo` the rest.
    fn code(&self, person: u32, photo: usize, share: f32) -> Template {
        let mut vector = vec![0.0; self.0[0].len()];
        for (seed, stream, share) in [(2, person.into(), share), (3, photo as u64, 1.0 - share)] {
            let (mut rng, weight) = (seeded::rng(seed, stream), (share * 3.0 / 8.0).sqrt());
            for _ in 0..8 {
                let part = &self.0[rng.random_range(0..self.0.len())];
                vector.iter_mut().zip(part).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        Template::Code(Code::new(&vector, 0.0))
    }

    /// The first `people` have one face, and then the rest go round them in fours.
    fn entries(&self, people: usize) -> Vec<(Owner, Template)> {
        let person = |face: usize| if face < people { face } else { (face - people) / 4 } as u32;
        let entry =
            |face| (Owner::numbered(face, person(face)), self.code(person(face), face, 0.5));
        (0..FACES).map(entry).collect()
    }
}

fn gallery_of(entries: impl IntoIterator<Item = (Owner, Template)>) -> Gallery {
    let mut gallery = Gallery::new(builtin::named("default").unwrap().model);
    gallery.extend(entries);
    gallery
}

fn clear(template: Template) -> Probe {
    Probe { template, quality: Quality { score: 1.0, flaws: Vec::new() } }
}

fn id(person: u32) -> Uuid {
    Owner::numbered(0, person).person
}

#[test]
fn a_shortlist_names_whom_an_exact_scan_names_even_near_the_threshold() {
    let (calibration, traits) =
        (builtin::named("default").unwrap().calibration, Traits::new(2_048));
    let gallery = gallery_of(traits.entries(12_000));
    let (exact, policy) = (gallery.exact(), Policy::default());
    let (mut named, mut near_threshold, mut same, mut shift) = (0, 0, 0, 0.0);
    let (mut warned, mut best) = (0, 0);
    for index in 0..2_000 {
        let share = 0.1 + 0.05 * (index % 7) as f32;
        let template = traits.code(6 * index as u32, FACES + index, share);
        let probe = [clear(template)];
        let [want, got] =
            [&exact, &gallery].map(|one| one.identify(&calibration, &probe, &policy).remove(0));
        if let Ok(person) = want.person {
            named += 1;
            near_threshold += usize::from(want.candidates[0].score.0 < 0.6);
            same += usize::from(got.candidates[0].person == person);
            let resembles = gallery.review(&calibration, &probe[0], Uuid::max()).resembles;
            warned += usize::from(resembles.is_some_and(|other| other.person == person));
            best += usize::from(gallery.best_match(&probe[0].template).unwrap().0 == person);
            shift += (got.candidates[0].score.0 - want.candidates[0].score.0).abs();
        }
    }
    assert!(named >= 1_000 && near_threshold >= 50, "{named} named, {near_threshold} barely");
    assert!(1_000 * same.min(best) >= 999 * named, "{same} and {best} of {named}");
    assert!(100 * warned >= 99 * named, "enrolling warns of {warned} of {named}");
    assert!(shift / (named as f32) < 0.005, "scores move by {shift} in all");
}

#[test]
fn a_shortlist_depends_on_neither_order_nor_history() {
    let (traits, mut rng) = (Traits::new(2_048), seeded::rng(4, 0));
    let mut entries = traits.entries(12_000);
    let gone = |owner: Owner| owner.face.as_u128().is_multiple_of(9) || owner.person < id(300);
    let at_once = gallery_of(entries.iter().filter(|(owner, _)| !gone(*owner)).cloned());

    entries.shuffle(&mut rng);
    let mut piecemeal = gallery_of([]);
    entries.chunks(128).for_each(|batch| piecemeal.extend(batch.iter().cloned()));
    let before = piecemeal.clone();
    (0..300).for_each(|person| piecemeal.remove_from(id(person), |_| true));
    piecemeal.remove_from(id(306), |face| face.as_u128() == 306 || face.as_u128() == 307);
    assert_eq!(piecemeal.len(), FACES - 5 * 300 - 1);
    piecemeal.remove(gone);
    assert_eq!(before.len(), FACES);
    assert!(piecemeal.owners().eq(at_once.owners()) && piecemeal.len() == at_once.owners().count());

    let mut shortlisted = 0;
    for stranger in 20_000..20_050 {
        let probe = traits.code(stranger, stranger as usize, 0.5);
        let nearest = at_once.nearest_people(&probe, 20);
        assert_eq!(piecemeal.nearest_people(&probe, 20), nearest);
        assert_eq!(piecemeal.nearest_people(&probe, 3), nearest[..3]);
        let everyone = at_once.nearest_people(&probe, usize::MAX);
        assert!(nearest.iter().all(|one| everyone.contains(one)), "distances are exact");
        shortlisted += usize::from(nearest != everyone[..20]);
    }
    assert!(shortlisted > 0, "the gallery is large enough for a shortlist");
}

#[test]
fn codes_of_any_length_keep_their_cosines_and_give_as_many_people_as_asked() {
    for len in [256, 512, 768, 2_560] {
        let traits = Traits::new(len);
        let entries = traits.entries(12_000);
        let gallery = gallery_of(entries.iter().cloned());
        for person in [7, 7_000] {
            let probe = traits.code(person, FACES, 0.9);
            let values = |template: &Template, stored: bool| -> Vec<f32> {
                let Template::Code(code) = template else { unreachable!() };
                let code = if stored { &Code::unpack(&code.pack().words, 0) } else { code };
                code.values().iter().map(|&value| value.into()).collect()
            };
            let mut sum = vec![0.0; len];
            for (_, face) in entries.iter().filter(|(owner, _)| owner.person == id(person)) {
                sum.iter_mut().zip(values(face, true)).for_each(|(sum, value)| *sum += value);
            }
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let fresh = values(&probe, false);
            let cosine = dot(&fresh, &sum) / (dot(&fresh, &fresh) * dot(&sum, &sum)).sqrt();
            let (nearest, distance) = gallery.nearest_people(&probe, 1)[0];
            assert!(nearest == id(person) && (1.0 - distance.0 - cosine).abs() < 1e-4, "{len}");
            assert_eq!(gallery.nearest_people(&probe, 500).len(), 500);
        }
        let blank = Template::Code(Code::new(&vec![0.0; len], 0.0));
        assert_eq!(gallery.nearest_people(&blank, 2), gallery.exact().nearest_people(&blank, 2));
    }
}

#[test]
fn the_faces_of_a_picture_get_the_candidates_that_each_gets_alone() {
    let (calibration, traits) =
        (builtin::named("default").unwrap().calibration, Traits::new(2_048));
    let (gallery, policy) = (gallery_of(traits.entries(12_000)), Policy::default());
    let probes = Vec::from_iter((0..40).map(|index| clear(traits.code(400 * index, FACES, 0.4))));
    let together = gallery.identify(&calibration, &probes, &policy);
    assert_eq!(together.len(), probes.len());
    for (probe, verdict) in probes.into_iter().zip(together) {
        assert_eq!(gallery.identify(&calibration, &[probe], &policy), [verdict]);
    }
}
