//! Codes kept person by person, each person scoring by the mean of their faces.
//!
//! No mean is stored. A probe's dot product with a sum is the sum of its dot products, so the sum's
//! length is all that a person adds. Both are whole numbers, which no order of enrolment can change.

mod page;
mod shortlist;

use std::sync::Arc;

use uuid::Uuid;

use super::Owner;
use super::nearest::{Near, Wanted};
use crate::model::Distance;
use crate::model::code::{Code, PackedCode};
use crate::simd::{Level, two_bit};
use page::{Page, Part, Person};
use shortlist::Cuts;

/// People whose codes are gathered and scored at a time, so as to stay in the nearest cache.
const BATCH: usize = 16;
/// Probes that share one pass over a large gallery. Each holds its own entrants meanwhile.
const PROBES_AT_ONCE: usize = 16;

/// People ascend by id through the pages, none of which is empty.
#[derive(Debug, Clone, Default)]
pub(super) struct Means {
    pages: Vec<Arc<Page>>,
    faces: usize,
    people: usize,
}

impl Means {
    pub fn len(&self) -> usize {
        self.faces
    }

    pub fn people(&self) -> usize {
        self.people
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.pages.iter().flat_map(|page| page.parts())
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.parts().flat_map(Part::owners)
    }

    pub fn bytes(&self) -> usize {
        self.pages.iter().map(|page| page.bytes()).sum()
    }

    /// The index of the page that has `person`, or would.
    fn page_of(&self, person: Uuid) -> usize {
        self.pages.partition_point(|page| page.people[0].id <= person).saturating_sub(1)
    }

    fn part_of(&self, person: Uuid) -> Option<Part<'_>> {
        self.pages.get(self.page_of(person))?.part_of(person)
    }

    /// Gives some people of page `index`, who ascend, these faces in place of any that they had.
    fn rewrite(&mut self, index: usize, changes: Vec<(Uuid, Vec<(Owner, PackedCode)>)>) {
        let (changed, faces): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
        let fresh = faces.into_iter().filter(|faces| !faces.is_empty()).map(Page::of_person);
        let (fresh, old) = (Vec::from_iter(fresh), self.pages.get(index));
        let kept = old.into_iter().flat_map(|page| page.parts());
        let kept = kept.filter(|part| changed.binary_search(&part.person().id).is_err());
        let mut parts = Vec::from_iter(kept.chain(fresh.iter().flat_map(Page::parts)));
        parts.sort_by_key(|part| part.person().id.as_u128());

        let pages = Page::bind(&parts);
        self.faces += pages.iter().map(Page::faces).sum::<usize>();
        self.people += parts.len();
        let place = index..self.pages.len().min(index + 1);
        for old in self.pages.splice(place, pages.into_iter().map(Arc::new)) {
            self.faces -= old.faces();
            self.people -= old.people.len();
        }
    }

    pub fn extend(&mut self, mut added: Vec<(Owner, PackedCode)>) {
        added.sort_by_key(|(owner, _)| owner.person);
        // From the back, so that a page that splits moves none that is still to come.
        while let Some((last, _)) = added.last() {
            let index = self.page_of(last.person);
            let first_id = if index == 0 { Uuid::nil() } else { self.pages[index].people[0].id };
            let first = added.partition_point(|(new, _)| new.person < first_id);
            let mut changes: Vec<(Uuid, Vec<_>)> = Vec::new();
            for entry @ (Owner { person, .. }, _) in added.drain(first..) {
                match changes.last_mut() {
                    Some((id, faces)) if *id == person => faces.push(entry),
                    _ => {
                        let old = self.pages.get(index).and_then(|page| page.part_of(person));
                        let old = old.into_iter().flat_map(Part::entries);
                        changes.push((person, old.chain([entry]).collect()));
                    }
                }
            }
            self.rewrite(index, changes);
        }
    }

    /// Looks at everyone, or only at the page where `person` is.
    pub fn remove(&mut self, person: Option<Uuid>, gone: impl Fn(Owner) -> bool) {
        let only = person.map(|person| self.page_of(person));
        let pages = only.map_or(0..self.pages.len(), |only| only..self.pages.len().min(only + 1));
        for index in pages.rev() {
            let rest = |part: Part| {
                let mut faces = part.entries();
                faces.retain(|&(owner, _)| !gone(owner));
                (part.person().id, faces)
            };
            let touched = self.pages[index].parts().filter(|part| part.owners().any(&gone));
            let changes = Vec::from_iter(touched.map(rest));
            if !changes.is_empty() {
                self.rewrite(index, changes);
            }
        }
    }

    /// How near `person` is, if they have a face.
    pub fn near(&self, probe: &Code, person: Uuid) -> Option<Near> {
        let mut own = None;
        score(probe, self.part_of(person).into_iter(), |near| own = Some(near));
        own
    }

    /// Gives `visit` each probe's place and distance to everyone, or only to a shortlist for
    /// those `wanted` if the gallery is large.
    pub fn scan(
        &self,
        probes: &[&Code],
        wanted: Option<Wanted>,
        mut visit: impl FnMut(usize, Near),
    ) {
        let len = probes.first().map_or(0, |probe| probe.values().len());
        let Some(cuts) = wanted.and_then(|wanted| Cuts::new(self, wanted, len)) else {
            for (place, probe) in probes.iter().enumerate() {
                score(probe, self.parts(), |near| visit(place, near));
            }
            return;
        };
        let shortlists = probes.chunks(PROBES_AT_ONCE).flat_map(|some| cuts.shortlists(self, some));
        for (place, parts) in shortlists.enumerate() {
            score(probes[place], parts.into_iter(), |near| visit(place, near));
        }
    }
}

/// Gives `visit` each person's distance: 1 less the cosine of `probe` and their mean.
fn score<'a>(probe: &Code, mut parts: impl Iterator<Item = Part<'a>>, mut visit: impl FnMut(Near)) {
    let (values, prepared) = (probe.values(), two_bit::Probe::new(probe.values()));
    let total: i64 = values.iter().map(|&value| i64::from(value)).sum();
    let (scale, level) = (probe.squares().sqrt().recip(), Level::new());
    let (mut batch, mut next, mut codes) = (Vec::<Part>::new(), Vec::new(), Vec::new());
    loop {
        next.extend(parts.by_ref().take(BATCH));
        if batch.is_empty() && next.is_empty() {
            return;
        }
        codes.clear();
        for index in 0..BATCH {
            next.get(index).into_iter().for_each(|part| part.prefetch());
            batch.get(index).into_iter().for_each(|part| part.write_codes(&mut codes));
        }
        let mut dots = two_bit::dots(level, &codes, &prepared).into_iter();
        for part in batch.drain(..) {
            let Person { id, faces, scale: own_scale, agreement, doubt, .. } = *part.person();
            let averaged = faces as usize;
            let dot: i64 = dots.by_ref().take(averaged).map(|dot| 2 * dot as i64 - 3 * total).sum();
            let distance = Distance((1.0 - dot as f32 * scale * own_scale).max(0.0));
            visit(Near { person: id, distance, averaged, agreement, doubt });
        }
        std::mem::swap(&mut batch, &mut next);
    }
}
