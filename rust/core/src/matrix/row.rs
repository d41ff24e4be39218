//! The partners of one protein: whoever shares a run with it, or is its bait or its prey.

use std::ops::Range;

use super::layout::{Layout, Place, Word};

/// A cell in which one protein of a pair is prey to the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spoke {
    pub partner: u32,
    pub bait: u32,
    pub prey: u32,
    pub run: u32,
    pub cell: u32,
}

pub struct Pair<'a> {
    pub protein: usize,
    pub partner: usize,
    /// Sorted by bait.
    pub spokes: &'a [Spoke],
}

/// A run that holds the row's protein and a partner, as the cell of each.
#[derive(Clone, Copy)]
pub struct Meeting {
    pub partner: u32,
    pub own: u32,
    pub other: u32,
}

#[derive(Default)]
pub struct Row {
    pub protein: usize,
    /// In ascending order.
    pub partners: Vec<u32>,
    /// In each of its runs, the cells of more frequent proteins. Its own comes next.
    pub spans: Vec<Range<usize>>,
    /// Whether some partners are left out.
    pub is_short: bool,
    spokes: Vec<Spoke>,
    /// A bit for each more frequent protein.
    is_partner: Vec<u64>,
    /// Working space: words cut down to the partners, each with its uncut bits and our own cell.
    shared: Vec<(Word, u64, u32)>,
}

impl Row {
    /// Turns to a protein, whose partners are then listed by `find_all` or before `shorten`.
    pub fn start(&mut self, layout: &Layout, protein: usize) {
        (self.protein, self.is_short) = (protein, false);
        self.spans.clear();
        self.spans.extend(layout.proteins[protein].iter().map(|&place| layout.cells_before(place)));
        self.partners.clear();
        self.find_spokes(layout);
    }

    pub fn spokes(&self) -> &[Spoke] {
        &self.spokes
    }

    /// Makes do with the partners that were put into the list.
    #[inline(always)]
    pub fn shorten(&mut self) {
        self.is_short = true;
        self.mark_partners();
        self.list_marked();
        let is_partner = &self.is_partner;
        self.spokes.retain(|at| is_partner[at.partner as usize / 64] >> (at.partner % 64) & 1 == 1);
        self.spokes.sort_unstable();
    }

    #[inline(always)]
    pub fn find_all(&mut self, layout: &Layout) {
        self.spokes.sort_unstable();
        self.partners.extend(self.spokes.iter().map(|spoke| spoke.partner));
        self.mark_partners();
        let is_partner = &mut self.is_partner[..];
        for (_, words) in layout.words_in(&layout.proteins[self.protein]) {
            for word in words {
                let Some(marks) = is_partner.get_mut(word.index as usize) else { break };
                *marks |= word.bits;
            }
        }
        is_partner[self.protein / 64] &= (1 << (self.protein % 64)) - 1;
        self.list_marked();
    }

    /// Adds the meetings with the listed partners in some of the protein's places, in any order.
    #[inline(always)]
    pub fn list_meetings(&mut self, layout: &Layout, places: &[Place], list: &mut Vec<Meeting>) {
        let (is_partner, mut left) = (&self.is_partner[..], 0);
        let room = places.len() * is_partner.len() + 1;
        self.shared.resize(room.max(self.shared.len()), Default::default());
        let shared = &mut self.shared[..];
        for (place, words) in layout.words_in(places) {
            for word in words {
                let Some(marks) = is_partner.get(word.index as usize) else { break };
                shared[left] = (Word { bits: word.bits & marks, ..*word }, word.bits, place.cell);
                left += usize::from(word.bits & marks != 0);
            }
        }
        // One bit of each word at a time, since a loop over a word's bits would be mispredicted.
        while left > 0 {
            list.extend(shared[..left].iter().map(|&(word, uncut, own)| {
                let before = uncut & (word.bits - 1) & !word.bits;
                let partner = 64 * word.index + word.bits.trailing_zeros();
                Meeting { partner, own, other: word.first_cell + before.count_ones() }
            }));
            for at in 0..std::mem::take(&mut left) {
                let mut rest = shared[at];
                rest.0.bits &= rest.0.bits - 1;
                shared[left] = rest;
                left += usize::from(rest.0.bits != 0);
            }
        }
    }

    #[inline(always)]
    pub fn pairs(&self) -> impl Iterator<Item = Pair<'_>> {
        let mut rest = &self.spokes[..];
        self.partners.iter().map(move |&partner| {
            let count = rest.iter().take_while(|spoke| spoke.partner == partner).count();
            let spokes;
            (spokes, rest) = rest.split_at(count);
            Pair { protein: self.protein, partner: partner as usize, spokes }
        })
    }

    #[inline(always)]
    fn mark_partners(&mut self) {
        self.is_partner.clear();
        self.is_partner.resize(self.protein / 64 + 1, 0);
        for partner in self.partners.drain(..) {
            self.is_partner[partner as usize / 64] |= 1 << (partner % 64);
        }
    }

    #[inline(always)]
    fn list_marked(&mut self) {
        for (&(mut marks), first) in self.is_partner.iter().zip((0..).step_by(64)) {
            self.partners.extend((0..marks.count_ones()).map(|_| {
                let partner = first + marks.trailing_zeros();
                marks &= marks - 1;
                partner
            }));
        }
    }

    fn find_spokes(&mut self, layout: &Layout) {
        let protein = self.protein as u32;
        self.spokes.clear();
        for &run in &layout.runs_of_bait[self.protein] {
            let cells = layout.runs.span(run as usize).zip(&layout.runs[run as usize]);
            for (cell, &prey) in cells.take_while(|&(_, &prey)| prey < protein) {
                let cell = cell as u32;
                self.spokes.push(Spoke { partner: prey, bait: protein, prey, run, cell });
            }
        }
        for &Place { run, cell } in &layout.proteins[self.protein] {
            let bait = layout.bait_of_run[run as usize];
            if bait < protein {
                self.spokes.push(Spoke { partner: bait, bait, prey: protein, run, cell });
            }
        }
    }
}
