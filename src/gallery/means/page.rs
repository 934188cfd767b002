//! A few people's codes, laid out for searching.
//!
//! Each person has a *sketch*: the signs of their mean, in as many whole lines as they fill. For a
//! person with one face those are bits of its code, which are then not stored again.

use uuid::Uuid;

use crate::gallery::Owner;
use crate::model::code::{PackedCode, doubt_of};
use crate::simd::prefetch;
use crate::simd::signs::{self, LINE_WORDS, Line, PER_LINE};
use crate::simd::two_bit::{self, PER_WORD};

/// A page takes no new person once it has this many faces. A change copies the pages that it touches.
const PAGE_FACES: usize = 2_048;

#[derive(Debug, Default)]
pub struct Page {
    /// Ascending by id.
    pub people: Vec<Person>,
    /// Each person's in turn, ascending by id.
    faces: Vec<FaceEntry>,
    /// The packed code of each of `faces`, less what a sketch has of it.
    words: Vec<u16>,
    /// The first line of everyone's sketch, then the second, and so on.
    sketches: Vec<Line>,
}

#[derive(Debug, Clone, Copy)]
pub struct Person {
    pub id: Uuid,
    pub faces: u32,
    /// 1 over the length of the sum of the faces' odd levels: −3, −1, 1 and 3.
    pub scale: f32,
    pub agreement: f32,
    pub doubt: f32,
    first_face: u32,
    /// Where the person's words begin, in lines.
    first_line: u32,
}

#[derive(Debug, Clone, Copy)]
struct FaceEntry {
    id: Uuid,
    doubt: u8,
}

/// One person's part of a page.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub page: &'a Page,
    pub index: usize,
}

impl<'a> Part<'a> {
    pub fn person(self) -> &'a Person {
        &self.page.people[self.index]
    }

    fn faces(self) -> &'a [FaceEntry] {
        &self.page.faces[self.person().first_face as usize..][..self.person().faces as usize]
    }

    fn words(self) -> &'a [u16] {
        let start = |person: &Person| person.first_line as usize * LINE_WORDS;
        let end = self.page.people.get(self.index + 1).map_or(self.page.words.len(), start);
        &self.page.words[start(self.person())..end]
    }

    fn sketch(self) -> impl Iterator<Item = &'a Line> {
        let Page { sketches, people, .. } = self.page;
        (0..).map_while(move |line| sketches.get(line * people.len() + self.index))
    }

    pub fn sketch_line(self, line: usize) -> &'a Line {
        &self.page.sketches(line)[self.index]
    }

    pub fn owners(self) -> impl Iterator<Item = Owner> {
        self.faces().iter().map(move |face| Owner { face: face.id, person: self.person().id })
    }

    /// Asks for the memory that [`Self::write_codes`] will read.
    pub fn prefetch(self) {
        self.words().chunks(LINE_WORDS).for_each(|line| prefetch(&line[0]));
        self.sketch().for_each(prefetch);
    }

    /// Appends the whole packed code of each face.
    pub fn write_codes(self, codes: &mut Vec<u16>) {
        let mut words = self.words();
        if self.person().faces == 1 {
            for (signs, low_bits) in self.sketch().zip(self.words().as_chunks().0) {
                codes.extend_from_slice(signs::exchange(&signs.0, low_bits).as_flattened());
                words = &words[LINE_WORDS..];
            }
        }
        codes.extend_from_slice(words);
    }

    /// The faces as they were enrolled.
    pub fn entries(self) -> Vec<(Owner, PackedCode)> {
        let mut codes = Vec::new();
        self.write_codes(&mut codes);
        let codes = codes.chunks_exact(codes.len() / self.faces().len()).zip(self.faces());
        let codes =
            codes.map(|(words, face)| PackedCode { words: words.into(), doubt: face.doubt });
        self.owners().zip(codes).collect()
    }
}

impl Page {
    /// A page of the one person whose faces these are. There is at least one.
    pub fn of_person(mut entries: Vec<(Owner, PackedCode)>) -> Self {
        entries.sort_by_key(|(owner, _)| owner.face);
        let (count, (owner, first)) = (entries.len(), &entries[0]);
        let (mut sum, mut own_squares) = (vec![0i32; first.words.len() * PER_WORD], 0i64);
        let mut page = Self::default();
        for (owner, code) in &entries {
            let mut squares = 0;
            for (total, level) in sum.iter_mut().zip(two_bit::unpack(&code.words)) {
                let odd = 2 * i16::from(level) - 3;
                *total += i32::from(odd);
                squares += i32::from(odd * odd);
            }
            own_squares += i64::from(squares);
            page.faces.push(FaceEntry { id: owner.face, doubt: code.doubt });
            page.words.extend(&code.words);
        }
        let squares = match count {
            1 => own_squares,
            _ => sum.iter().map(|&total| i64::from(total).pow(2)).sum(),
        };
        let doubts: usize = entries.iter().map(|(_, code)| usize::from(code.doubt)).sum();
        page.people.push(Person {
            id: owner.person,
            faces: count as u32,
            scale: (squares.max(1) as f32).sqrt().recip(),
            // The square of a sum is the sum of the squares, and of the products of every pair.
            agreement: (squares as f32 / own_squares as f32 - 1.0) / (count - 1).max(1) as f32,
            doubt: doubt_of(doubts as f32 / count as f32),
            first_face: 0,
            first_line: 0,
        });
        match count {
            1 => page.move_signs_to_sketch(),
            _ => page.sketches = sketch(&sum, &first.words),
        }
        page
    }

    /// For a page of one face.
    fn move_signs_to_sketch(&mut self) {
        let code = std::mem::take(&mut self.words);
        let (pairs, odd_group) = code.as_chunks().0.as_chunks();
        for [a, b] in pairs {
            let [signs, low_bits] = signs::exchange(a, b);
            self.sketches.push(Line(signs));
            self.words.extend(low_bits);
        }
        self.words.extend(odd_group.as_flattened());
    }

    /// Even pages of about [`PAGE_FACES`] at most, so that the next face added splits none.
    pub fn bind(mut parts: &[Part]) -> Vec<Self> {
        let faces: usize = parts.iter().map(|part| part.faces().len()).sum();
        let (share, mut pages) = (faces.div_ceil(faces.div_ceil(PAGE_FACES).max(1)), Vec::new());
        while !parts.is_empty() {
            let mut taken = 0;
            let fills = |part: &Part| {
                taken += part.faces().len();
                taken >= share
            };
            let piece;
            (piece, parts) =
                parts.split_at(parts.iter().position(fills).map_or(parts.len(), |last| last + 1));
            pages.push(Self::copy(piece));
        }
        pages
    }

    /// Takes no more memory than it needs.
    fn copy(parts: &[Part]) -> Self {
        let lines = parts[0].sketch().count();
        let mut page = Self {
            people: Vec::with_capacity(parts.len()),
            faces: Vec::with_capacity(parts.iter().map(|part| part.faces().len()).sum()),
            words: Vec::with_capacity(parts.iter().map(|part| part.words().len()).sum()),
            sketches: Vec::with_capacity(lines * parts.len()),
        };
        for part in parts {
            let (first_face, first_line) =
                (page.faces.len() as u32, (page.words.len() / LINE_WORDS) as u32);
            page.people.push(Person { first_face, first_line, ..*part.person() });
            page.faces.extend_from_slice(part.faces());
            page.words.extend_from_slice(part.words());
        }
        for line in 0..lines {
            page.sketches.extend(parts.iter().map(|part| part.sketch_line(line)));
        }
        page
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        (0..self.people.len()).map(|index| Part { page: self, index })
    }

    pub fn part_of(&self, person: Uuid) -> Option<Part<'_>> {
        let index = self.people.binary_search_by_key(&person, |one| one.id).ok()?;
        Some(Part { page: self, index })
    }

    /// One line of everyone's sketch.
    pub fn sketches(&self, line: usize) -> &[Line] {
        &self.sketches[line * self.people.len()..][..self.people.len()]
    }

    pub fn faces(&self) -> usize {
        self.faces.len()
    }

    /// What the codes and sketches take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + self.faces.len() + size_of_val(&self.sketches[..])
    }
}

/// The signs of `sum`. The `first` face decides a 0, which would otherwise tilt every sketch one way.
fn sketch(sum: &[i32], first: &[u16]) -> Vec<Line> {
    let first = two_bit::unpack(first);
    let lines = sum.as_chunks::<PER_LINE>().0.iter().zip(first.as_chunks::<PER_LINE>().0);
    lines.map(|(sum, first)| Line::of(|at| 2 * sum[at] + i32::from(first[at] / 2) > 0)).collect()
}
