//! One model on one split: enrol the gallery, then seek every probe and stranger.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::protocol::Split;
use super::shelf::{Form, Shelf};
use crate::Result;
use crate::gallery::Gallery;
use crate::model::Model;
use crate::progress::Progress;

/// Past this many comparisons of different people, an even sample is kept.
const MAX_IMPOSTORS: usize = 4_000_000;

/// What became of one photo. A distance is infinite where there was nothing to compare.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    pub photo: usize,
    pub person: u32,
    /// The place of the right person, from 1.
    pub rank: Option<usize>,
    pub own_distance: f32,
    /// The nearest of the wrong people.
    pub rival: Option<u32>,
    pub rival_distance: f32,
    /// Whom the service names, in a trial that asks it.
    pub named: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Trial {
    pub probes: Vec<Outcome>,
    pub strangers: Vec<Outcome>,
    /// For each of [`super::measures::false_accept_rates`], the distance that gives it.
    pub verification_lines: Vec<f32>,
    /// How many probes are ranked first with 1, 2 and more directions of a projection.
    pub hits_by_dimension: Vec<usize>,
    /// Medians, which other work on the machine disturbs least.
    pub template_time: Duration,
    pub search_time: Duration,
    pub bytes_per_face: usize,
}

struct Sought {
    outcome: Outcome,
    impostors: Vec<f32>,
    /// To make the template, and to search.
    times: Option<[Duration; 2]>,
}

impl Trial {
    pub fn run(
        model: &Arc<Model>,
        shelf: &Shelf,
        split: &Split,
        strangers: &[usize],
        progress: &Progress,
    ) -> Result<Self> {
        let enrolled = shelf.face_set(split.gallery.iter().copied(), Form::Enrolled);
        let gallery = enrolled.gallery(model, "enrolling", progress)?;
        let photos = [&split.probes, strangers].concat();
        let stride = (photos.len() * gallery.len()).div_ceil(MAX_IMPOSTORS).max(1);
        progress.begin("searching", photos.len());
        let one = |&photo| progress.step().and_then(|()| seek(&gallery, shelf, photo, stride));
        let sought: Vec<Sought> = photos.par_iter().map(one).collect::<Result<_>>()?;

        let median = |stage: usize| {
            let mut times = Vec::from_iter(sought.iter().filter_map(|one| Some(one.times?[stage])));
            times.sort_unstable();
            times.get(times.len() / 2).copied().unwrap_or_default()
        };
        let impostors = sought.iter().flat_map(|one| &one.impostors).copied().collect();
        let found = shelf.face_set(split.probes.iter().copied(), Form::Probe);
        let mut probes = Vec::from_iter(sought.iter().map(|one| one.outcome));
        Ok(Self {
            strangers: probes.split_off(split.probes.len()),
            probes,
            verification_lines: super::measures::verification_lines(impostors),
            hits_by_dimension: super::dimension::hits(model, &enrolled, &found, progress)?,
            template_time: median(0),
            search_time: median(1),
            bytes_per_face: gallery.template_bytes() / gallery.len().max(1),
        })
    }
}

/// Ranks everyone for `photo`, keeping every `stride`th distance to a wrong person.
fn seek(gallery: &Gallery, shelf: &Shelf, photo: usize, stride: usize) -> Result<Sought> {
    let (mut people, mut times) = (Vec::new(), None);
    if let Some(face) = shelf.face(photo, Form::Probe)? {
        let start = Instant::now();
        let template = gallery.model().template(&face);
        let described = Instant::now();
        let nearest = gallery.nearest_people(&template, gallery.len());
        times = Some([described - start, described.elapsed()]);
        people.extend(nearest.iter().map(|(id, distance)| (id.as_u128() as u32, distance.0)));
    }
    let person = shelf.people()[photo];
    let place = people.iter().position(|&(other, _)| other == person);
    let own_distance = place.map_or(f32::INFINITY, |place| people.remove(place).1);
    let outcome = Outcome {
        photo,
        person,
        rank: place.map(|place| place + 1),
        own_distance,
        rival: people.first().map(|rival| rival.0),
        rival_distance: people.first().map_or(f32::INFINITY, |rival| rival.1),
        named: None,
    };
    let impostors = people.iter().skip(photo % stride).step_by(stride).map(|other| other.1);
    Ok(Sought { outcome, impostors: impostors.collect(), times })
}
