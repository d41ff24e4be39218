//! The cells arranged for the walk over co-occurrences.
//!
//! Proteins are renumbered from the most to the least frequent, and a protein's row holds only its
//! more frequent partners. Nearly all the work then falls on a few hundred tallies that stay in
//! the cache, and the partners that a cell meets are simply the cells before it in its run.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::Purifications;
use crate::sparse::Rows;
use crate::vector::prefetch;

/// So many bytes of a run are asked for ahead of time, and the rest bit by bit. More would stall.
const AT_ONCE: usize = 256;

pub struct Layout {
    /// For each run, its proteins in ascending order. A cell is an index into these items.
    pub runs: Rows<u32>,
    /// For each run, the same as bits. Words without any are left out.
    pub words: Rows<Word>,
    /// For each protein, its cells.
    pub proteins: Rows<Place>,
    pub bait_of_run: Vec<u32>,
    /// For each protein, the runs of which it is the bait.
    pub runs_of_bait: Rows<u32>,
    /// The caller's number of each protein, and of each cell.
    pub given_protein: Vec<u32>,
    given_cell: Vec<u32>,
    /// Our number of each of the caller's proteins.
    pub number_of_given: Vec<usize>,
    /// For each protein, the co-occurrences and spokes in its row, or a little more.
    pub meetings: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub run: u32,
    pub cell: u32,
}

/// Which of 64 consecutive proteins a run holds.
#[derive(Clone, Copy, Default)]
pub struct Word {
    /// The first of these proteins is 64 times this.
    pub index: u32,
    pub first_cell: u32,
    pub bits: u64,
}

impl Layout {
    /// `chance` tells how often a cell with some value counts.
    pub fn new(study: Purifications, chance: impl Fn(f64) -> f64) -> Self {
        let mut frequency = vec![0f64; study.proteins];
        study.cells.iter().for_each(|(_, protein, value)| frequency[protein] += chance(value));
        let mut given_protein: Vec<u32> = (0..study.proteins as u32).collect();
        given_protein.sort_by_key(|&protein| Reverse(frequency[protein as usize].to_bits()));
        let mut number = vec![0; study.proteins];
        for (new, &given) in given_protein.iter().enumerate() {
            number[given as usize] = new;
        }

        let given =
            study.cells.iter().zip(0..).map(|((run, protein, _), cell)| {
                (number[protein], Place { run: run as u32, cell })
            });
        let mut proteins = Rows::group(study.proteins, given);
        let by_run =
            proteins.entries().map(|(protein, place)| (place.run as usize, protein as u32));
        let runs = Rows::group(study.bait_of_run.len(), by_run);
        let renumber = || {
            let mut next: Vec<usize> = (0..runs.count()).map(|run| runs.span(run).start).collect();
            let mut given_cell = vec![0; runs.items().len()];
            for place in proteins.items_mut() {
                let cell = &mut next[place.run as usize];
                given_cell[*cell] = std::mem::replace(&mut place.cell, *cell as u32);
                *cell += 1;
            }
            given_cell
        };
        let (given_cell, words) = rayon::join(renumber, || words_of(&runs));

        let baits = study.bait_of_run.iter().map(|&bait| number[bait as usize]);
        let runs_of_bait = Rows::group(study.proteins, baits.clone().zip(0..));
        let mut meetings = vec![0; study.proteins];
        for (in_run, bait) in runs.rows().zip(baits.clone()) {
            meetings[bait] += in_run.len();
            in_run.iter().zip(1..).for_each(|(&protein, met)| meetings[protein as usize] += met);
        }
        let bait_of_run = baits.map(|bait| bait as u32).collect();
        Self {
            runs,
            words,
            proteins,
            bait_of_run,
            runs_of_bait,
            given_protein,
            given_cell,
            number_of_given: number,
            meetings,
        }
    }

    /// Puts values for the caller's cells into the order of ours.
    pub fn arrange<T: Copy + Send + Sync>(&self, given: &[T]) -> Vec<T> {
        self.given_cell.par_iter().with_min_len(1 << 14).map(|&cell| given[cell as usize]).collect()
    }

    /// The cells of a place's run that belong to more frequent proteins.
    #[inline]
    pub fn cells_before(&self, place: Place) -> Range<usize> {
        self.runs.span(place.run as usize).start..place.cell as usize
    }

    /// In each of a protein's runs, the cells of those from `first`, a multiple of 64, up to it.
    #[inline(always)]
    pub fn cells_from(&self, first: usize, protein: usize) -> impl Iterator<Item = Range<usize>> {
        self.words_in(&self.proteins[protein]).map(move |(place, words)| {
            let word = words.iter().find(|word| 64 * word.index as usize >= first);
            word.map_or(place.cell, |word| word.first_cell) as usize..place.cell as usize
        })
    }

    /// Visits the protein of each cell in some of a row's spans, with what `cells` holds for the
    /// row's own protein in that run, and for it.
    #[inline(always)]
    pub fn meet<T: Copy>(
        &self,
        spans: &[Range<usize>],
        cells: &[T],
        mut visit: impl FnMut(usize, &T, &T),
    ) {
        for (at, span) in spans.iter().enumerate() {
            // Runs are short and scattered, so the processor would notice the pattern too late.
            let ahead = spans.get(at + 2).unwrap_or(span);
            prefetch(self.runs.items().as_ptr().wrapping_add(ahead.start), AT_ONCE);
            prefetch(cells.as_ptr().wrapping_add(ahead.start), AT_ONCE);
            prefetch(cells.as_ptr().wrapping_add(ahead.end), 1);
            let mut later = cells.as_ptr().wrapping_add(ahead.start).wrapping_byte_add(AT_ONCE);
            let own = cells[span.end];
            let (partners, last_partners) = self.runs.items()[span.clone()].as_chunks::<4>();
            let (cells, last_cells) = cells[span.clone()].as_chunks::<4>();
            // Reading a few partners at once keeps each read from waiting for the last write.
            for (&[a, b, c, d], cells) in partners.iter().zip(cells) {
                prefetch(later, 1);
                later = later.wrapping_add(4);
                visit(a as usize, &own, &cells[0]);
                visit(b as usize, &own, &cells[1]);
                visit(c as usize, &own, &cells[2]);
                visit(d as usize, &own, &cells[3]);
            }
            for (&partner, cell) in last_partners.iter().zip(last_cells) {
                visit(partner as usize, &own, cell);
            }
        }
    }

    /// Each place with the words of its run.
    #[inline(always)]
    pub fn words_in(&self, places: &[Place]) -> impl Iterator<Item = (Place, &[Word])> {
        places.iter().enumerate().map(move |(at, &place)| {
            if let Some(ahead) = places.get(at + 4) {
                prefetch(self.words[ahead.run as usize].as_ptr(), AT_ONCE);
            }
            (place, &self.words[place.run as usize])
        })
    }

    /// The cell in which a run detected its own bait.
    pub fn own_cell(&self, run: usize) -> Option<usize> {
        let found = self.runs[run].binary_search(&self.bait_of_run[run]).ok()?;
        Some(self.runs.span(run).start + found)
    }
}

fn words_of(runs: &Rows<u32>) -> Rows<Word> {
    Rows::of((0..runs.count()).map(|run| {
        let mut next = runs.span(run).start as u32;
        runs[run].chunk_by(|one, other| one / 64 == other / 64).map(move |proteins| {
            let bits = proteins.iter().fold(0, |bits, protein| bits | 1 << (protein % 64));
            let first_cell = next;
            next += proteins.len() as u32;
            Word { index: proteins[0] / 64, first_cell, bits }
        })
    }))
}
