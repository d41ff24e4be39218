//! Counts how often a row's protein meets each of its partners in each trial of a block.
//!
//! Its cells meet all the others of their runs, in a tally for each protein. Where only a few
//! partners are left on a shortlist, their meetings are listed first.

use fearless_simd::Simd;

use super::layout::Layout;
use super::row::{Meeting, Row};
use super::trials::{Trials, per_trial};

/// Working space of one thread. Tallies are 0 between rows.
#[derive(Default)]
pub struct Tallies<T: Trials> {
    fresh: Vec<T::Tally>,
    /// What has been emptied out of `fresh`, for a protein in more runs than a tally can take.
    carried: Vec<T::Margin>,
    carries: bool,
    /// Those of a short row, and where each tally's worth of its runs starts.
    meetings: Vec<Meeting>,
    starts: Vec<usize>,
}

impl<T: Trials> Tallies<T> {
    #[inline(always)]
    pub fn start(&mut self, layout: &Layout, row: &mut Row) {
        self.carries = row.spans.len() > T::TALLY_CAPACITY;
        self.fresh.resize(row.protein.max(self.fresh.len()), T::Tally::default());
        if self.carries {
            self.carried.resize(row.protein.max(self.carried.len()), T::Margin::default());
        }
        if row.is_short {
            self.meetings.clear();
            self.starts = vec![0];
            for places in layout.proteins[row.protein].chunks(T::TALLY_CAPACITY) {
                row.list_meetings(layout, places, &mut self.meetings);
                self.starts.push(self.meetings.len());
            }
        }
    }

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, layout: &Layout, row: &Row, cells: &[T::Cell]) {
        let fresh = &mut self.fresh[..];
        for (at, spans) in row.spans.chunks(T::TALLY_CAPACITY).enumerate() {
            for &partner in if at > 0 { &row.partners[..] } else { &[] } {
                let counts = T::counts(simd, &std::mem::take(&mut fresh[partner as usize]));
                let carried = &mut self.carried[partner as usize];
                *carried = per_trial!(simd, carried, counts => carried + counts);
            }
            if row.is_short {
                for meeting in &self.meetings[self.starts[at]..self.starts[at + 1]] {
                    let [own, other] = [meeting.own, meeting.other].map(|at| &cells[at as usize]);
                    T::meet(simd, &mut fresh[meeting.partner as usize], own, other);
                }
            } else {
                layout.meet(
                    spans,
                    cells,
                    #[inline(always)]
                    |partner, own, other| T::meet(simd, &mut fresh[partner], own, other),
                );
            }
        }
    }

    /// A partner's co-occurrences.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, partner: usize) -> T::Margin {
        let mut counts = T::counts(simd, &self.fresh[partner]);
        self.fresh[partner] = T::Tally::default();
        if self.carries {
            let carried = std::mem::take(&mut self.carried[partner]);
            counts = per_trial!(simd, carried, counts => carried + counts);
        }
        counts
    }
}
