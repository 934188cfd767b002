//! Search of a large gallery under the default model, against an exact scan and against FAISS.
//!
//! The gallery is LFW's 100 enrolled people among a [`Crowd`]. The probes are their other photos, as
//! they are and then weakened with a stranger's, which brings many to the threshold. FAISS is given
//! each person's mean in 8 bits, so that it looks for the same answer.

use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::slice;

use lineament::dataset::{Manifest, Role};
use lineament::eval::photos;
use lineament::gallery::{Gallery, Owner, Policy, Verdict};
use lineament::model::{Code, Model, Probe, Recognizer, Template, builtin};
use lineament::seeded;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tempfile::NamedTempFile;

use crate::crowd::{Crowd, blend, code};
use crate::harness::{best_seconds, data, peer, row, scratch_file};

const PROBES: usize = 1_500;
/// The nearest person, and the runners-up that the decision reads.
const NEAREST: usize = 10;
/// A probe with a lower cosine to its own person is too far below the line to be worth trying.
const HOPEFUL: f32 = 0.2;
/// A named probe with a lower score counts as near the threshold, which is 0.5.
const NEAR_THRESHOLD: f32 = 0.6;
const TIMED_PROBES: usize = 50;

/// LFW's people who are not in the crowd.
struct Real {
    /// Each person's photos: those to enrol, then the others.
    people: Vec<Vec<Probe>>,
    strangers: Vec<Code>,
}

impl Real {
    fn new(model: &Model) -> Self {
        let manifest = Manifest::read(&data("lfw.csv")).unwrap();
        let with_role = |role| manifest.photos.iter().filter(move |photo| photo.role == Some(role));
        let probe = |photo| Some(model.probe(&photos::face(photo).ok()?));
        let mut known = Vec::from_iter(with_role(Role::Gallery).chain(with_role(Role::Probe)));
        known.sort_by_key(|photo| &photo.person);
        let people = known.chunk_by(|a, b| a.person == b.person);
        Self {
            people: people.map(|own| own.iter().copied().filter_map(probe).collect()).collect(),
            strangers: with_role(Role::Stranger)
                .filter_map(probe)
                .map(|one| code_of(&one))
                .collect(),
        }
    }

    fn enrolled(&self, person: usize, each: usize) -> Option<Vec<Code>> {
        Some(self.people.get(person)?[..each].iter().map(code_of).collect())
    }

    fn probes(&self, each: usize) -> Vec<Probe> {
        let mut hopeful = Vec::new();
        for (person, photos) in self.people.iter().enumerate() {
            let own = stored_mean(&self.enrolled(person, each).unwrap());
            hopeful
                .extend(photos[each..].iter().filter(|one| cosine(&code_of(one), &own) > HOPEFUL));
        }
        let mut rng = seeded::rng(1, 0);
        let weakened = hopeful.iter().cycle().map(|&probe| {
            let stranger = (self.strangers.choose(&mut rng).unwrap(), rng.random_range(0.2..0.8));
            let template = Template::Code(blend(&[(&code_of(probe), 1.0), stranger]));
            Probe { template, ..probe.clone() }
        });
        hopeful.iter().copied().cloned().chain(weakened).take(PROBES).collect()
    }
}

fn code_of(probe: &Probe) -> Code {
    code(probe.template.clone())
}

fn cosine(a: &Code, b: &Code) -> f32 {
    let dot = |a: &Code, b: &Code| -> f32 {
        a.values().iter().zip(b.values()).map(|(&a, &b)| f32::from(a) * f32::from(b)).sum()
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// The mean of `faces` as a gallery keeps them.
fn stored_mean(faces: &[Code]) -> Code {
    let stored = Vec::from_iter(faces.iter().map(|face| Code::unpack(&face.pack().words, 0)));
    blend(&Vec::from_iter(stored.iter().map(|face| (face, 1.0))))
}

pub fn run(templates: usize) {
    let recognizer = builtin::named("default").unwrap();
    let (crowd, real) = (Crowd::new(&recognizer.model), Real::new(&recognizer.model));
    for each in [1, 5] {
        let (mut gallery, mut batch) = (Gallery::new(recognizer.model.clone()), Vec::new());
        let (means, mut loading) = (NamedTempFile::new().unwrap(), 0.0);
        let mut writer = BufWriter::with_capacity(1 << 20, means.as_file());
        for person in 0..templates / each {
            let faces =
                real.enrolled(person, each).unwrap_or_else(|| crowd.faces(person as u32, each));
            writer.write_all(bytemuck::cast_slice(stored_mean(&faces).values())).unwrap();
            let owners = (person * each..).map(|face| Owner::numbered(face, person as u32));
            batch.extend(owners.zip(faces.into_iter().map(Template::Code)));
            if batch.len() >= 128 || person + 1 == templates / each {
                loading += best_seconds(1, || gallery.extend(batch.drain(..)));
            }
        }
        writer.flush().unwrap();
        let task = format!("{templates} templates, {each} a person");
        compare(&task, &recognizer, &gallery, &real.probes(each), &means);
        let [enrolling, deleting] = changes(&gallery, &crowd).map(|seconds| seconds * 1e3);
        eprintln!(
            "{task}: loaded in {loading:.1} s; a new snapshot with a face enrolled takes \
             {enrolling:.3} ms, and with a person deleted {deleting:.3} ms"
        );
    }
}

fn changes(gallery: &Gallery, crowd: &Crowd) -> [f64; 2] {
    let owner = Owner::numbered(gallery.len(), 777);
    let face = Template::Code(crowd.faces(777, 6).remove(5));
    [
        best_seconds(20, || gallery.clone().extend([(owner, face.clone())])),
        best_seconds(20, || gallery.clone().remove_from(owner.person, |_| true)),
    ]
}

fn compare(
    task: &str,
    recognizer: &Recognizer,
    gallery: &Gallery,
    probes: &[Probe],
    means: &NamedTempFile,
) {
    let (exact, policy) = (gallery.exact(), Policy { top: NEAREST, ..Policy::default() });
    let verdict = |gallery: &Gallery, probe: &Probe| {
        gallery.identify(&recognizer.calibration, slice::from_ref(probe), &policy).remove(0)
    };
    let all =
        Vec::from_iter(probes.iter().map(|one| (one, verdict(&exact, one), verdict(gallery, one))));
    let named = Vec::from_iter(all.iter().filter(|(_, want, _)| want.person.is_ok()));
    let total = |figure: fn(&Verdict, &Verdict) -> usize| -> usize {
        named.iter().map(|(_, want, got)| figure(want, got)).sum()
    };
    let near = total(|want, _| usize::from(want.candidates[0].score.0 < NEAR_THRESHOLD));
    let same =
        total(|want, got| usize::from(want.candidates[0].person == got.candidates[0].person));
    let found = total(|want, got| {
        let people = got.candidates.iter().map(|one| one.person);
        people.filter(|&person| want.candidates.iter().any(|one| one.person == person)).count()
    });
    let shifts = all
        .iter()
        .map(|(_, want, got)| (got.candidates[0].score.0 - want.candidates[0].score.0).abs());
    eprintln!(
        "{task}: an exact scan names {} of {PROBES} probes, {near} of them under {NEAR_THRESHOLD}; \
         the same top person for {same}, and {:.1}% of the {NEAREST} nearest; of all probes, {} \
         verdicts differ, and the top score by {:.4} on average and {:.4} at most",
        named.len(),
        100.0 * found as f64 / (NEAREST * named.len()) as f64,
        all.iter().filter(|(_, want, got)| want.person != got.person).count(),
        shifts.clone().sum::<f32>() / all.len() as f32,
        shifts.fold(0.0, f32::max),
    );

    let best = |probe: &Probe| gallery.best_match(&probe.template).unwrap().0;
    let same_alone =
        named.iter().filter(|(probe, want, _)| best(probe) == want.candidates[0].person).count();
    eprintln!("{task}: a search for the top person alone finds the same for {same_alone}");

    let timed = Vec::from_iter(named.iter().take(TIMED_PROBES).map(|(probe, ..)| (*probe).clone()));
    let ours = mean_seconds(&timed, |probe| _ = black_box(verdict(gallery, probe)));
    let ours_alone = mean_seconds(&timed, |probe| _ = black_box(best(probe)));
    let together = best_seconds(5, || gallery.identify(&recognizer.calibration, &timed, &policy));
    let together = together / TIMED_PROBES as f64;
    row(
        &format!("{task}, each of {TIMED_PROBES} faces of a picture"),
        together,
        "one by one",
        ours,
    );
    row(task, ours, "its own exact scan", best_seconds(5, || verdict(&exact, &probes[0])));

    let codes = Vec::from_iter(named.iter().map(|(probe, ..)| code_of(probe)));
    let nearest = named.iter().flat_map(|(_, want, _)| &want.candidates);
    let nearest = Vec::from_iter(nearest.map(|one| one.person.as_u128() as u32));
    let probes = scratch_file(codes.iter().map(|code| bytemuck::cast_slice(code.values())));
    let nearest = scratch_file([bytemuck::cast_slice(&nearest)]);
    let [len, same, found] =
        [codes[0].values().len(), same.min(same_alone), found].map(|n| n.to_string());
    let theirs = peer(
        "faiss_search.py",
        &[&means.path(), &probes.path(), &nearest.path(), &len, &same, &found],
    );
    row(task, ours, "FAISS 8-bit scan", theirs["scan"]);
    let searches =
        [("all", format!("{NEAREST} nearest"), ours), ("top", "top person".into(), ours_alone)];
    for (key, sought, ours) in searches {
        let [parts, refined] = ["parts", "refined"].map(|name| theirs[&format!("{key}_{name}")]);
        let name = format!("FAISS FastScan PQ{parts}x4, {refined} refined, at equal recall");
        row(&format!("{task}: the {sought}"), ours, &name, theirs[key]);
    }
}

/// Round by round, so that no probe finds its own shortlist in the cache.
fn mean_seconds(probes: &[Probe], search: impl Fn(&Probe)) -> f64 {
    let mut times = vec![f64::INFINITY; probes.len()];
    for _ in 0..10 {
        for (time, probe) in times.iter_mut().zip(probes) {
            *time = time.min(best_seconds(1, || search(probe)));
        }
    }
    times.iter().sum::<f64>() / probes.len() as f64
}
