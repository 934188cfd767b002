//! Strangers named, beside enrolled people named.

use lineament::dataset::Role;
use lineament::model::{Recognizer, builtin};
use lineament::progress::Progress;
use lineament::train::adapt::adapt;

use super::shots::{Finding, Shot, describe, face_set, gallery, shots};
use super::spoil::Spoil;
use super::tally::{Tally, by_person, with_role};
use super::{CAMERAS, LFW, Misses, default};

const HEADER: &str = "| Pictures | All enrolled | 3 people | 1 person | 1 photo each | After training | \
                      Named in any photo | Worst stranger |";

/// Trains on the first five photos of half the people. The other half are strangers; then they swap.
fn after_training(serving: &Recognizer, set: &[Shot]) -> Tally {
    let mut tally = Tally::default();
    for half in 0..2 {
        let is_enrolled = |person: u32| person % 2 == half;
        let people =
            set.chunk_by(|a, b| a.person == b.person).filter(|own| is_enrolled(own[0].person));
        let faces = face_set(people.flat_map(|own| own.iter().take(5)));
        let adapted = adapt(None, serving, &faces, &Progress::default());
        let recognizer = adapted.map_or_else(|_| serving.clone(), |adapted| adapted.recognizer);
        let photos = describe(&recognizer, set);
        let people = by_person(&photos);
        let (enrolled, strangers): (Vec<_>, Vec<_>) =
            people.iter().partition(|own| is_enrolled(own[0].person));
        let gallery = tally.enrol(&recognizer, &enrolled, 5);
        strangers.iter().for_each(|own| tally.stranger(&recognizer, &gallery, own));
    }
    tally
}

/// Prints one row, and returns its tallies in the order of the columns.
fn row(
    name: &str,
    recognizer: &Recognizer,
    set: &[Shot],
    trains: bool,
    misses: &mut Misses,
) -> Vec<Tally> {
    let photos = describe(recognizer, set);
    let mut tallies =
        Vec::from([None, Some(3), Some(1)].map(|few| match name.starts_with("lfw") {
            true => Tally::by_roles(recognizer, &photos, few),
            false => Tally::left_out(recognizer, &photos, few, 5),
        }));
    if !name.starts_with("lfw") {
        tallies.push(Tally::left_out(recognizer, &photos, None, 1));
        tallies.extend(trains.then(|| after_training(recognizer, set)));
    }
    let cells = (0..5).map(|column| tallies.get(column).map_or(String::new(), Tally::to_string));
    let (any, worst) = (tallies[0].named_in_any_photo(), tallies[0].worst_stranger());
    println!("| {name} | {} | {any:.1} | {worst:.0} |", Vec::from_iter(cells).join(" | "));
    tallies.iter().for_each(|tally| misses.at_most(name, tally.strangers_named(), 1.0));
    tallies
}

#[test]
fn clear_pictures_name_the_enrolled_and_not_strangers() {
    let (recognizer, mut misses) = (default(), Misses::default());
    println!("{HEADER}");
    let lfw = row("lfw", &recognizer, &LFW, false, &mut misses);
    // Training keeps the model unless it finds a better one, so the floor for after it applies here.
    misses.at_least("lfw", lfw[0].outcomes()[0], 65.0);
    for set in CAMERAS {
        let tallies =
            row(set, &recognizer, &shots(set, Spoil::None, Finding::Detected), true, &mut misses);
        for (tally, floor) in tallies.iter().zip([95.0, 95.0, 95.0, 80.0, 95.0]) {
            misses.at_least(set, tally.outcomes()[0], floor);
        }
    }
    for set in ["yaleb", "pie"] {
        row(set, &recognizer, &shots(set, Spoil::None, Finding::Whole), true, &mut misses);
    }
    misses.assert_none();
}

fn spoilt(finding: Finding) {
    let (recognizer, mut misses) = (default(), Misses::default());
    println!("{finding:?}\n{HEADER}");
    for spoil in Spoil::ALL {
        for set in ["lfw"].into_iter().chain(CAMERAS) {
            let (name, trains) = (format!("{set}, {spoil:?}"), finding == Finding::EyesGiven);
            row(&name, &recognizer, &shots(set, spoil, finding), trains, &mut misses);
        }
    }
    misses.assert_none();
}

#[test]
fn spoilt_pictures_do_not_name_strangers() {
    spoilt(Finding::Detected);
}

#[test]
fn spoilt_pictures_with_eyes_given_do_not_name_strangers() {
    spoilt(Finding::EyesGiven);
}

#[test]
fn mixed_galleries_and_unforeseen_covers_do_not_name_strangers() {
    let (recognizer, mut misses) = (default(), Misses::default());
    let web = describe(&recognizer, &*LFW);
    let padding = Vec::from_iter(with_role(&web, Role::Stranger).take(760));
    println!("{HEADER}");
    for set in CAMERAS {
        let given = |spoil| shots(set, spoil, Finding::EyesGiven);
        row(&format!("{set}, Scarf"), &recognizer, &given(Spoil::Scarf), false, &mut misses);
        for spoil in [Spoil::Masked, Spoil::Shrunk(8)] {
            let mut mixed = given(spoil);
            let mut clear = given(Spoil::None);
            let pairs = mixed
                .chunk_by_mut(|a, b| a.person == b.person)
                .flat_map(|own| own.iter_mut().enumerate());
            for ((place, shot), clear) in pairs.zip(&mut clear) {
                if place < 3 {
                    shot.enrolled = clear.enrolled.take();
                }
            }
            row(&format!("{set}, 2 of 5 {spoil:?}"), &recognizer, &mixed, false, &mut misses);
        }
        for spoil in [Spoil::None, Spoil::Masked, Spoil::Shrunk(8)] {
            let mut photos = describe(&recognizer, &given(spoil));
            photos.iter_mut().for_each(|photo| photo.person += 1_000_000);
            let (people, mut tally) = (by_person(&photos), Tally::default());
            for stranger in &people {
                let others = people.iter().filter(|own| own[0].person != stranger[0].person);
                let enrolled = others.flat_map(|own| &own[..5]).chain(&padding).copied();
                tally.stranger(&recognizer, &gallery(&recognizer, enrolled), stranger);
            }
            println!(
                "{set}, {spoil:?}, among 760 of LFW: {:.1}% of strangers named",
                tally.strangers_named()
            );
            misses.at_most(set, tally.strangers_named(), 1.0);
        }
    }
    misses.assert_none();
}

#[test]
fn dlbp_names_clear_matches_and_not_strangers() {
    let (recognizer, mut misses) = (builtin::named("dlbp").unwrap(), Misses::default());
    println!("dlbp\n{HEADER}");
    row("lfw", &recognizer, &LFW, false, &mut misses);
    for set in CAMERAS {
        let tallies =
            row(set, &recognizer, &shots(set, Spoil::None, Finding::Detected), false, &mut misses);
        misses.at_least(set, tallies[0].outcomes()[0], 60.0);
    }
    misses.assert_none();
}
