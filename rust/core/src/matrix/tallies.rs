//! Counts how often a row's protein meets each of its partners in each trial of a block.
//!
//! Its cells meet all the others of their runs, in a tally for each protein. Where only a few
//! partners are left on a shortlist, it is quicker to list the runs that these share with it.

use fearless_simd::Simd;

use super::layout::{Layout, Row};
use super::trials::{Trials, per_trial, together};

/// Working space of one thread. Tallies and cells are 0 between rows.
#[derive(Default)]
pub struct Tallies<T: Trials> {
    fresh: Vec<T::Tally>,
    /// What has been emptied out of `fresh`, for a protein in more runs than a tally can take.
    carried: Vec<T::Margin>,
    carries: bool,
    /// The row's own cell in each run. Cell 0 has no other before it, so it meets no partner.
    cell_in_run: Vec<u32>,
    /// The two cells of each meeting, and where each partner's start; none if they are not listed.
    meetings: Vec<[u32; 2]>,
    starts: Vec<usize>,
}

impl<T: Trials> Tallies<T> {
    /// Lists a short row's meetings, unless making or using the list takes longer than tallies.
    pub fn start(&mut self, layout: &Layout, row: &Row, blocks: usize) {
        self.starts.clear();
        self.carries = row.spans.len() > T::TALLY_CAPACITY;
        self.fresh.resize(row.protein.max(self.fresh.len()), T::Tally::default());
        if self.carries {
            self.carried.resize(row.protein.max(self.carried.len()), T::Margin::default());
        }
        let runs_of = |&partner: &u32| &layout.proteins[partner as usize];
        let looked_at: usize = row.partners.iter().map(|partner| runs_of(partner).len()).sum();
        if !row.is_short || looked_at > 2 * blocks * layout.meetings[row.protein] {
            return;
        }
        let own = layout.proteins[row.protein].iter().map(|at| (at.run as usize, at.cell));
        self.cell_in_run.resize(layout.runs.count(), 0);
        self.meetings.resize(looked_at.max(self.meetings.len()), [0; 2]);
        let (cell_in_run, meetings) = (&mut self.cell_in_run[..], &mut self.meetings[..]);
        own.clone().for_each(|(run, cell)| cell_in_run[run] = cell);
        let mut listed = 0;
        self.starts.push(0);
        for places in row.partners.iter().map(runs_of) {
            for place in places {
                let own = cell_in_run[place.run as usize];
                meetings[listed] = [own, place.cell];
                listed += usize::from(own != 0);
            }
            self.starts.push(listed);
        }
        own.for_each(|(run, _)| cell_in_run[run] = 0);
        if 6 * listed > layout.meetings[row.protein] + row.protein {
            self.starts.clear();
        }
    }

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, layout: &Layout, row: &Row, cells: &[T::Cell]) {
        if !self.starts.is_empty() {
            return;
        }
        let fresh = &mut self.fresh[..];
        for (at, spans) in row.spans.chunks(T::TALLY_CAPACITY).enumerate() {
            for &partner in if at > 0 { &row.partners[..] } else { &[] } {
                let counts = T::counts(simd, &std::mem::take(&mut fresh[partner as usize]));
                let carried = &mut self.carried[partner as usize];
                *carried = per_trial!(simd, carried, counts => carried + counts);
            }
            layout.meet(
                spans,
                cells,
                #[inline(always)]
                |partner, own, other| T::meet(simd, &mut fresh[partner], own, other),
            );
        }
    }

    /// The co-occurrences of the partner at this place of the row.
    #[inline(always)]
    pub fn take<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        partner: usize,
        cells: &[T::Cell],
    ) -> T::Margin {
        if !self.starts.is_empty() {
            let meetings = &self.meetings[self.starts[place]..self.starts[place + 1]];
            return together::<T, S, _>(simd, meetings, |both| both.map(|at| &cells[at as usize]));
        }
        let mut counts = T::counts(simd, &self.fresh[partner]);
        self.fresh[partner] = T::Tally::default();
        if self.carries {
            let carried = std::mem::take(&mut self.carried[partner]);
            counts = per_trial!(simd, carried, counts => carried + counts);
        }
        counts
    }

    /// Clears the tallies of those that are not on a shortlist, and so were not taken.
    #[inline(always)]
    pub fn clear(&mut self, row: &Row) {
        if row.is_short && self.starts.is_empty() {
            self.fresh[..row.protein].fill(T::Tally::default());
        }
    }
}
