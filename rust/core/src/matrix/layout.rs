//! The cells arranged for the walk over co-occurrences.
//!
//! Proteins are renumbered from the most to the least frequent, and a protein's row holds only its
//! more frequent partners. Nearly all the work then falls on a few hundred tallies that stay in
//! the cache, and the partners that a cell meets are simply the cells before it in its run.

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};
use rayon::prelude::*;

use super::Purifications;
use crate::sparse::Rows;
use crate::vector;

pub struct Layout {
    /// For each run, its proteins in ascending order. A cell is an index into these items.
    pub runs: Rows<u32>,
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
        let mut next: Vec<usize> = (0..runs.count()).map(|run| runs.span(run).start).collect();
        let mut given_cell = vec![0; runs.items().len()];
        for place in proteins.items_mut() {
            let cell = &mut next[place.run as usize];
            given_cell[*cell] = std::mem::replace(&mut place.cell, *cell as u32);
            *cell += 1;
        }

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
    fn cells_before(&self, place: Place) -> Range<usize> {
        self.runs.span(place.run as usize).start..place.cell as usize
    }

    /// The part of a span that belongs to this protein and rarer ones.
    #[inline]
    pub fn starting_at(&self, first: usize, span: &Range<usize>) -> Range<usize> {
        let proteins = if first == 0 { &[] } else { &self.runs.items()[span.clone()] };
        span.start + proteins.partition_point(|&protein| (protein as usize) < first)..span.end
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
            if let Some(ahead) = spans.get(at + 2) {
                prefetch::<_, 24>(&cells[ahead.start..=ahead.end]);
                prefetch::<_, 6>(&self.runs.items()[ahead.start..=ahead.end]);
            }
            let own = cells[span.end];
            let (partners, last_partners) = self.runs.items()[span.clone()].as_chunks::<4>();
            let (cells, last_cells) = cells[span.clone()].as_chunks::<4>();
            // Reading a few partners at once keeps each read from waiting for the last write.
            for (&[a, b, c, d], cells) in partners.iter().zip(cells) {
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

    /// The cell in which a run detected its own bait.
    pub fn own_cell(&self, run: usize) -> Option<usize> {
        let found = self.runs[run].binary_search(&self.bait_of_run[run]).ok()?;
        Some(self.runs.span(run).start + found)
    }
}

/// Always as many lines, since a loop of varying length would be mispredicted.
#[inline(always)]
fn prefetch<T, const LINES: usize>(items: &[T]) {
    for line in 0..LINES {
        vector::prefetch(&items[(line * 64 / size_of::<T>()).min(items.len() - 1)]);
    }
}

/// The partners of one protein: whoever shares a run with it, or is its bait or its prey.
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
    is_met: Vec<u8>,
}

impl Row {
    pub fn new(layout: &Layout) -> Self {
        Self { is_met: vec![0; layout.proteins.count().next_multiple_of(64)], ..Self::default() }
    }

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
    pub fn shorten(&mut self) {
        self.is_short = true;
        self.partners.sort_unstable();
        self.partners.iter().for_each(|&partner| self.is_met[partner as usize] = 1);
        self.spokes.retain(|spoke| self.is_met[spoke.partner as usize] == 1);
        self.partners.iter().for_each(|&partner| self.is_met[partner as usize] = 0);
        self.spokes.sort_unstable();
    }

    #[inline(always)]
    pub fn find_all<S: Simd>(&mut self, simd: S, layout: &Layout) {
        let protein = self.protein;
        self.spokes.sort_unstable();
        let is_met = &mut self.is_met[..protein.next_multiple_of(64)];
        for spoke in &self.spokes {
            is_met[spoke.partner as usize] = 1;
        }
        for spans in self.spans.chunks(16) {
            // In a dense study, a few runs are enough to meet everyone.
            if 2 * spans[0].len() > protein && memchr::memchr(0, &is_met[..protein]).is_none() {
                break;
            }
            layout.meet(spans, layout.runs.items(), |partner, _, _| is_met[partner] = 1);
        }
        for (flags, first) in is_met.chunks_exact_mut(64).zip((0..).step_by(64)) {
            let mut met = u8x64::from_slice(simd, flags).simd_eq(1).to_bitmask();
            flags.fill(0);
            while met != 0 {
                self.partners.push(first + met.trailing_zeros());
                met &= met - 1;
            }
        }
    }

    fn find_spokes(&mut self, layout: &Layout) {
        let protein = self.protein as u32;
        self.spokes.clear();
        for &run in &layout.runs_of_bait[self.protein] {
            let cells = layout.runs.span(run as usize).zip(&layout.runs[run as usize]);
            for (cell, &prey) in cells.take_while(|&(_, &prey)| prey < protein) {
                self.spokes.push(Spoke {
                    partner: prey,
                    bait: protein,
                    prey,
                    run,
                    cell: cell as u32,
                });
            }
        }
        for &Place { run, cell } in &layout.proteins[self.protein] {
            let bait = layout.bait_of_run[run as usize];
            if bait < protein {
                self.spokes.push(Spoke { partner: bait, bait, prey: protein, run, cell });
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
}
