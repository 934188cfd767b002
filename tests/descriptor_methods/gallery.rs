//! A gallery under random changes, against a plain list.

use std::sync::Arc;

use lineament::gallery::{Gallery, Owner};
use lineament::model::{Space, Template};
use lineament::progress::Progress;
use lineament::{seeded, train};
use rand::RngExt;

use crate::{faces, photo, recipe};

/// Half the weighted L1 distance, over every bin.
fn distance(space: &Space, a: &Template, b: &Template) -> f32 {
    let (Space::Histograms { cells, .. }, Template::Histograms(a), Template::Histograms(b)) =
        (space, a, b)
    else {
        panic!("descriptors make histograms");
    };
    let bins = cells[0].bins as usize;
    let mut gaps = vec![0; cells.len() * bins];
    a.iter().for_each(|(bin, count)| gaps[bin as usize] += i32::from(count));
    b.iter().for_each(|(bin, count)| gaps[bin as usize] -= i32::from(count));
    let cells = cells.iter().zip(gaps.chunks(bins));
    cells
        .map(|(cell, gaps)| {
            cell.weight * gaps.iter().map(|gap| gap.abs()).sum::<i32>() as f32 / 2.0
        })
        .sum()
}

#[test]
fn random_adds_and_removes_leave_the_same_answers_as_brute_force() {
    // The first is searched by columns, the second by an inverted index.
    for recipe in [recipe("dlbp", "bits=5"), recipe("dtlbp", "depth=11")] {
        let model = Arc::new(train::fit(&recipe, &faces(), &Progress::default()).unwrap());
        let (mut gallery, mut list) = (Gallery::new(model.clone()), Vec::new());
        let (mut rng, mut next_face) = (seeded::rng(3, 0), 0);
        for _ in 0..40 {
            let (earlier, len) = (gallery.clone(), list.len());
            let person = Owner::numbered(0, rng.random_range(0..12)).person;
            if rng.random_bool(0.35) {
                let gone = |owner: Owner| owner.person == person || owner.face.as_u128() % 50 == 7;
                gallery.remove(gone);
                list.retain(|&(owner, _)| !gone(owner));
            } else {
                for face in (next_face..).take([1, 1, 2, 9, 150][rng.random_range(0..5)]) {
                    let person = rng.random_range(0..12);
                    list.push((
                        Owner::numbered(face, person),
                        model.template(&photo(person, face)),
                    ));
                    next_face += 1;
                }
                gallery.extend(list[len..].iter().cloned());
            }
            assert_eq!((earlier.len(), gallery.len()), (len, list.len()));

            let probe = model.template(&photo(rng.random_range(0..14), usize::MAX));
            let measured = list
                .iter()
                .map(|(owner, one)| (owner.person, distance(model.space(), &probe, one)));
            let mut want = Vec::from_iter(measured);
            want.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            want.dedup_by_key(|(person, _)| *person);
            want.sort_by(|a, b| a.1.total_cmp(&b.1));
            for top in [1, 3, 100] {
                let got = gallery.nearest_people(&probe, top);
                assert_eq!(got.len(), top.min(want.len()));
                // Rounding may swap two people who are as near, so distances are what is compared.
                for ((person, got), at_place) in got.iter().zip(&want) {
                    let of_person = want.iter().find(|(other, _)| other == person).unwrap();
                    assert!((got.0 - at_place.1).abs() + (got.0 - of_person.1).abs() < 1e-4);
                }
            }
        }
    }
}
