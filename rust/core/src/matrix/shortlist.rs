//! Rules out the pairs of a row that cannot reach the top, before any trial of theirs is scored.
//!
//! A pair's score is at most a sum over its events: its co-occurrences, and the runs in which one
//! is prey to the other. Counting those in all trials takes a few instructions, and what one is
//! worth at most follows from the least margins of any trial. The most frequent partners are not
//! even counted, where meeting them in every run would not be enough. Those without a spoke are
//! ruled out a group at a time.

use std::ops::Range;

use fearless_simd::Simd;

use super::formula::{Block, Events, Formula, LeastMargins};
use super::layout::Layout;
use super::real::Real;
use super::row::Row;
use super::trials::Trials;
use super::wide::Wide;

/// Room for the rounding of single precision, in the bound and in the score.
pub const SLACK: f64 = 1e-3;

/// So many consecutive proteins share one bound.
const GROUP: usize = 16;

/// A formula, with what it takes to bound its mean over the trials.
pub struct Bounds<F> {
    pub formula: F,
    pub trials: usize,
    least: LeastMargins,
    /// For each protein, the least factor of itself and all that are more frequent.
    least_so_far: Vec<f32>,
    /// For each protein, the greatest excess of a pair in its row, in the mean.
    excess: Vec<f64>,
}

impl<F: Formula> Bounds<F> {
    pub fn new(formula: F, least: LeastMargins, trials: usize) -> Self {
        let mut least_so_far = least.of_protein.clone();
        for next in 1..least_so_far.len() {
            least_so_far[next] = least_so_far[next].min(least_so_far[next - 1]);
        }
        let excess = least.excess.iter().scan(0f32, |greatest, &own| {
            *greatest = greatest.max(own);
            Some(f64::from(own + *greatest) / trials as f64)
        });
        let excess = excess.collect();
        Self { formula, trials, least, least_so_far, excess }
    }

    /// The most that events of one kind add to the mean, given their count in all trials.
    #[inline(always)]
    fn of_events<R: Real>(&self, are_spokes: bool, factors: [R; 2], most: R, count: R) -> R {
        let (mean, total) = (count * (self.trials as f64).recip(), self.least.total);
        self.formula.most_of_event(Events { are_spokes, factors, most, mean, total }) * mean
    }

    /// The least that a pair's losses take from the mean.
    #[inline(always)]
    fn lost(&self, one: usize, other: usize) -> f64 {
        let losses = &self.least.losses;
        let lost =
            |bait, prey: usize| losses.get(bait).map_or(0.0, |of: &(f32, _)| of.0 * losses[prey].1);
        f64::from(lost(one, other) + lost(other, one)) * (1.0 - SLACK) / self.trials as f64
    }
}

/// Events of one kind, in columns so that their bounds can be taken in vectors.
#[derive(Default)]
struct Listed {
    len: usize,
    partners: Vec<u32>,
    /// The two factors, the most in a trial, and the total.
    columns: [Vec<f32>; 4],
}

impl Listed {
    #[inline(always)]
    fn start(&mut self, room: usize) {
        self.len = 0;
        if self.partners.len() < room {
            self.partners.resize(room, 0);
            self.columns.iter_mut().for_each(|column| column.resize(room, 1.0));
        }
    }

    /// Leaves out what never happens.
    #[inline(always)]
    fn push(&mut self, partner: usize, [one, other]: [f32; 2], (most, total): (f32, f32)) {
        self.partners[self.len] = partner as u32;
        for (column, value) in self.columns.iter_mut().zip([one, other, most, total]) {
            column[self.len] = value;
        }
        self.len += usize::from(total > 0.0);
    }

    /// Each partner with the most that its events add to the mean.
    #[inline(always)]
    fn bounded<F: Formula, S: Simd>(
        &mut self,
        simd: S,
        bounds: &Bounds<F>,
        are_spokes: bool,
    ) -> impl Iterator<Item = (usize, f32)> + Clone {
        let [one, other, most, total] = &mut self.columns;
        for at in (0..self.len).step_by(Wide::<S>::LEN) {
            let factors = [Wide::load(simd, &one[at..]), Wide::load(simd, &other[at..])];
            let (most, count) = (Wide::load(simd, &most[at..]), Wide::load(simd, &total[at..]));
            bounds.of_events(are_spokes, factors, most, count).store(&mut total[at..]);
        }
        self.partners[..self.len].iter().map(|&at| at as usize).zip(total.iter().copied())
    }
}

/// Working space of one thread.
#[derive(Default)]
pub struct Shortlist {
    /// For each protein; all are 0 between rows.
    overlaps: Vec<u64>,
    sums: Vec<f32>,
    spans: Vec<Range<usize>>,
    groups: Listed,
    meetings: Listed,
    spokes: Listed,
}

impl Shortlist {
    /// Puts into the row's list those partners that may have the needed score.
    #[inline(always)]
    pub fn find<T: Trials, F: Formula, S: Simd>(
        &mut self,
        simd: S,
        layout: &Layout,
        blocks: &[Block<T, F>],
        bounds: &Bounds<F>,
        needed: f64,
        row: &mut Row,
    ) {
        let (least, protein) = (&bounds.least, row.protein);
        let needed = needed - bounds.excess.get(protein).unwrap_or(&0.0);
        let spokes = if least.of_run.is_empty() { &[] } else { row.spokes() };
        let room = protein + spokes.len() + Wide::<S>::LEN;
        for listed in [&mut self.groups, &mut self.meetings, &mut self.spokes] {
            listed.start(room);
        }
        self.overlaps.resize(layout.proteins.count().next_multiple_of(GROUP), 0);
        self.sums.resize(layout.proteins.count(), 0.0);
        let (overlaps, factor) = (&mut self.overlaps[..], least.of_protein[protein]);

        let own: u64 = row.spans.iter().map(|span| self_overlap(blocks, span.end)).sum();
        let (most, total) = T::most_and_total(own, blocks.len());
        // Those that are skipped must leave most of what is needed to their spokes.
        let first = bounds.least_so_far[..protein].partition_point(|&other| {
            let factors = [factor.into(), other.into()];
            bounds.of_events(false, factors, f64::from(most), total.into()) < needed / 4.0
        });
        let first = first - first % 64;
        for spoke in spokes.iter().filter(|spoke| (spoke.partner as usize) < first) {
            overlaps[spoke.partner as usize] = own;
        }
        let spans = if first == 0 {
            &row.spans
        } else {
            self.spans.clear();
            self.spans.extend(layout.cells_from(first, protein));
            &self.spans
        };
        for block in blocks {
            layout.meet(
                spans,
                &block.cells,
                #[inline(always)]
                |partner, own, other| overlaps[partner] += T::overlap(own, other, F::NEEDS_MOST),
            );
        }

        let counts = |overlaps| T::most_and_total(overlaps, blocks.len());
        for spoke in spokes {
            let partner = spoke.partner as usize;
            let met = counts(std::mem::take(&mut overlaps[partner]));
            self.meetings.push(partner, [factor, least.of_protein[partner]], met);
            let factors = [least.of_protein[spoke.prey as usize], least.of_run[spoke.run as usize]];
            self.spokes.push(partner, factors, counts(self_overlap(blocks, spoke.cell as usize)));
        }
        let groups = overlaps[..protein.next_multiple_of(GROUP)].as_chunks_mut::<GROUP>().0;
        for (at, group) in groups.iter().enumerate() {
            // The bits of all together make numbers that are no smaller than those of any one.
            let any = group.iter().fold(0, |any, overlaps| any | overlaps);
            if any != 0 {
                let rarest = bounds.least_so_far[protein.min(GROUP * (at + 1)) - 1];
                let (most, total) = counts(any);
                // A group that meets in no trial must be listed too, in order to be cleared.
                self.groups.push(at, [factor, rarest], (most, total.max(1.0)));
            }
        }
        for (at, bound) in self.groups.bounded(simd, bounds, false) {
            if f64::from(bound) >= needed {
                for (partner, &met) in (GROUP * at..protein).zip(&groups[at]) {
                    self.meetings.push(partner, [factor, least.of_protein[partner]], counts(met));
                }
            }
            groups[at] = [0; GROUP];
        }

        let meetings = self.meetings.bounded(simd, bounds, false);
        let events = meetings.chain(self.spokes.bounded(simd, bounds, true));
        events.clone().for_each(|(partner, bound)| self.sums[partner] += bound);
        events.for_each(|(partner, _)| {
            let sum = f64::from(std::mem::take(&mut self.sums[partner]));
            if sum >= needed && sum >= needed + bounds.lost(protein, partner) {
                row.partners.push(partner as u32);
            }
        });
    }
}

/// No other cell meets this one more than it meets itself.
#[inline(always)]
fn self_overlap<T: Trials, F: Formula>(blocks: &[Block<T, F>], cell: usize) -> u64 {
    blocks.iter().map(|block| &block.cells[cell]).map(|at| T::overlap(at, at, F::NEEDS_MOST)).sum()
}
