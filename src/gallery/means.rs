//! Codes kept person by person, each person scoring by the mean of their faces.
//!
//! No mean is stored. A probe's dot product with a sum is the sum of its dot products, so the sum's
//! length is all that a person adds. Both are whole numbers, which no order of enrolment can change.

use std::sync::Arc;

use uuid::Uuid;

use super::{Near, Owner};
use crate::model::Distance;
use crate::model::code::{Code, PackedCode, doubt_of};
use crate::simd::{Level, two_bit};

/// A page takes no new person once it has this many faces. A change copies the pages that it touches.
const PAGE_FACES: usize = 128;

/// People ascend by id through the pages, none of which is empty.
#[derive(Debug, Clone, Default)]
pub(super) struct Means {
    pages: Vec<Arc<Page>>,
}

#[derive(Debug, Default)]
struct Page {
    people: Vec<Person>,
    /// Each person's in turn, ascending by id.
    faces: Vec<FaceEntry>,
    /// The packed code of each of `faces`.
    words: Vec<u16>,
}

#[derive(Debug, Clone, Copy)]
struct Person {
    id: Uuid,
    faces: u32,
    /// 1 over the length of the sum of the faces' odd levels: −3, −1, 1 and 3.
    scale: f32,
    agreement: f32,
    doubt: f32,
}

#[derive(Debug, Clone, Copy)]
struct FaceEntry {
    id: Uuid,
    doubt: u8,
}

/// One person's part of a page.
#[derive(Clone, Copy)]
struct Part<'a> {
    person: Person,
    faces: &'a [FaceEntry],
    words: &'a [u16],
}

type Row<'a> = (FaceEntry, &'a [u16]);

impl<'a> Part<'a> {
    fn rows(self) -> impl Iterator<Item = Row<'a>> {
        self.faces.iter().copied().zip(self.words.chunks_exact(self.words.len() / self.faces.len()))
    }

    fn owner(self, face: FaceEntry) -> Owner {
        Owner { face: face.id, person: self.person.id }
    }
}

impl Page {
    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let (width, mut end) = (self.words.len() / self.faces.len().max(1), 0);
        self.people.iter().map(move |&person| {
            let start = end;
            end += person.faces as usize;
            let words = &self.words[start * width..end * width];
            Part { person, faces: &self.faces[start..end], words }
        })
    }

    fn owners(&self) -> impl Iterator<Item = Owner> {
        self.parts().flat_map(|part| part.faces.iter().map(move |&face| part.owner(face)))
    }

    fn copy(&mut self, part: Part) {
        self.people.push(part.person);
        self.faces.extend(part.faces);
        self.words.extend(part.words);
    }

    fn push(&mut self, id: Uuid, mut rows: Vec<Row>) {
        let Some((_, first)) = rows.first() else { return };
        let (mut sum, mut own_squares) = (vec![0i32; first.len() * two_bit::PER_WORD], 0i64);
        rows.sort_by_key(|(face, _)| face.id);
        for &(face, words) in &rows {
            for (total, level) in sum.iter_mut().zip(two_bit::unpack(words)) {
                let odd = 2 * i32::from(level) - 3;
                *total += odd;
                own_squares += i64::from(odd * odd);
            }
            self.faces.push(face);
            self.words.extend(words);
        }
        let squares: i64 = sum.iter().map(|&total| i64::from(total).pow(2)).sum();
        let doubts: usize = rows.iter().map(|(face, _)| usize::from(face.doubt)).sum();
        self.people.push(Person {
            id,
            faces: rows.len() as u32,
            scale: (squares.max(1) as f32).sqrt().recip(),
            // The square of a sum is the sum of the squares, and of the products of every pair.
            agreement: (squares as f32 / own_squares as f32 - 1.0) / (rows.len() - 1).max(1) as f32,
            doubt: doubt_of(doubts as f32 / rows.len() as f32),
        });
    }

    /// This page with the `added` faces, which ascend by person.
    fn with(&self, added: &[(Owner, PackedCode)]) -> Self {
        let (mut page, mut parts) = (Self::default(), self.parts().peekable());
        for faces in added.chunk_by(|a, b| a.0.person == b.0.person) {
            let id = faces[0].0.person;
            while let Some(part) = parts.next_if(|part| part.person.id < id) {
                page.copy(part);
            }
            let old = parts.next_if(|part| part.person.id == id).into_iter().flat_map(Part::rows);
            let new = faces.iter().map(|(owner, code)| {
                (FaceEntry { id: owner.face, doubt: code.doubt }, &code.words[..])
            });
            page.push(id, old.chain(new).collect());
        }
        parts.for_each(|part| page.copy(part));
        page
    }

    /// Even pieces of about [`PAGE_FACES`] at most, so that the next face added splits none.
    fn split(&self) -> Vec<Arc<Self>> {
        let share = self.faces.len().div_ceil(self.faces.len().div_ceil(PAGE_FACES).max(1));
        let (mut pieces, mut parts) = (Vec::new(), self.parts().peekable());
        while parts.peek().is_some() {
            let mut piece = Self::default();
            while let Some(part) = parts.next_if(|_| piece.faces.len() < share) {
                piece.copy(part);
            }
            piece.words.shrink_to_fit();
            pieces.push(Arc::new(piece));
        }
        pieces
    }
}

impl Means {
    pub fn len(&self) -> usize {
        self.pages.iter().map(|page| page.faces.len()).sum()
    }

    pub fn people(&self) -> usize {
        self.pages.iter().map(|page| page.people.len()).sum()
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.pages.iter().flat_map(|page| page.owners())
    }

    pub fn bytes(&self) -> usize {
        self.pages.iter().map(|page| size_of_val(&page.words[..]) + page.faces.len()).sum()
    }

    /// The index of the page that has `person`, or would.
    fn page_of(&self, person: Uuid) -> usize {
        self.pages.partition_point(|page| page.people[0].id <= person).saturating_sub(1)
    }

    pub fn extend(&mut self, mut added: Vec<(Owner, PackedCode)>) {
        added.sort_by_key(|(owner, _)| owner.person);
        // From the back, so that a page that splits moves none that is still to come.
        while let Some((last, _)) = added.last() {
            let index = self.page_of(last.person);
            let first_id = if index == 0 { Uuid::nil() } else { self.pages[index].people[0].id };
            let faces = added.split_off(added.partition_point(|(new, _)| new.person < first_id));
            let grown = self.pages.get(index).map_or(&Page::default(), Arc::as_ref).with(&faces);
            drop(faces);
            self.pages.splice(index..self.pages.len().min(index + 1), grown.split());
        }
    }

    pub fn remove(&mut self, gone: impl Fn(Owner) -> bool) {
        for page in self.pages.iter_mut().filter(|page| page.owners().any(&gone)) {
            let mut rest = Page::default();
            for part in page.parts() {
                let kept = Vec::from_iter(part.rows().filter(|&(face, _)| !gone(part.owner(face))));
                if kept.len() == part.faces.len() {
                    rest.copy(part);
                } else {
                    rest.push(part.person.id, kept);
                }
            }
            rest.words.shrink_to_fit();
            *page = Arc::new(rest);
        }
        self.pages.retain(|page| !page.people.is_empty());
    }

    /// The page that has `person`, if any does, among others.
    pub fn holding(&self, person: Uuid) -> Self {
        Self { pages: Vec::from_iter(self.pages.get(self.page_of(person)).cloned()) }
    }

    /// Gives `visit` each person's distance: 1 less the cosine of `probe` and their mean.
    pub fn scan(&self, probe: &Code, mut visit: impl FnMut(Near)) {
        let (values, prepared) = (probe.values(), two_bit::Probe::new(probe.values()));
        let total: i64 = values.iter().map(|&value| i64::from(value)).sum();
        let squares: i32 = values.iter().map(|&value| i32::from(value).pow(2)).sum();
        let scale = (squares.max(1) as f32).sqrt().recip();
        for page in &self.pages {
            let mut dots = two_bit::dots(Level::new(), &page.words, &prepared).into_iter();
            for person in &page.people {
                let faces = person.faces as usize;
                let dot: i64 =
                    dots.by_ref().take(faces).map(|dot| 2 * dot as i64 - 3 * total).sum();
                let distance = Distance((1.0 - dot as f32 * scale * person.scale).max(0.0));
                let Person { id, agreement, doubt, .. } = *person;
                visit(Near { person: id, distance, averaged: faces, agreement, doubt });
            }
        }
    }
}
