//! Rules out the pairs of a row that cannot reach the top, before any trial of theirs is scored.
//!
//! A pair's score is at most a sum over its events: its co-occurrences, and the runs in which one
//! is prey to the other. Counting those in all trials takes a few instructions, and what one is
//! worth at most follows from the least margins of any trial. The most frequent partners are not
//! even counted, where meeting them in every run would not be enough.

use std::ops::Range;

use fearless_simd::Simd;

use super::formula::{Block, Events, Formula, LeastMargins};
use super::layout::{Layout, Row};
use super::real::Real;
use super::trials::Trials;
use super::wide::Wide;

/// Room for the rounding of single precision, in the bound and in the score.
pub const SLACK: f64 = 1e-3;

/// So many proteins are checked at once for having been met.
const GROUP: usize = 8;

/// A formula, with what it takes to bound its mean over the trials.
pub struct Bounds<F> {
    pub formula: F,
    pub trials: usize,
    least: LeastMargins,
    /// For each protein, the least factor of itself and all that are more frequent.
    least_so_far: Vec<f32>,
}

impl<F: Formula> Bounds<F> {
    pub fn new(formula: F, least: LeastMargins, trials: usize) -> Self {
        let mut least_so_far = least.of_protein.clone();
        for next in 1..least_so_far.len() {
            least_so_far[next] = least_so_far[next].min(least_so_far[next - 1]);
        }
        Self { formula, trials, least, least_so_far }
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

/// Working space of one thread.
#[derive(Default)]
pub struct Shortlist {
    /// For each protein; all are 0 between rows.
    overlaps: Vec<u64>,
    sums: Vec<f32>,
    spans: Vec<Range<usize>>,
    /// For each kind of event: the partner, the two factors, the most in a trial, and the total.
    partners: Vec<u32>,
    columns: [Vec<f32>; 4],
}

impl Shortlist {
    /// Gives the row those partners that may have the needed score.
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
        let spokes = if least.of_run.is_empty() { &[] } else { row.spokes() };
        let room = protein + spokes.len() + Wide::<S>::LEN;
        if self.partners.len() < room {
            self.overlaps.resize(room, 0);
            self.sums.resize(room, 0.0);
            self.partners.resize(room, 0);
            self.columns.iter_mut().for_each(|column| column.resize(room, 1.0));
        }

        let own: u64 = row.spans.iter().map(|span| self_overlap(blocks, span.end)).sum();
        let (most, total) = T::most_and_total(own, blocks.len());
        // Those that are skipped must leave most of what is needed to their spokes.
        let first = bounds.least_so_far[..protein].partition_point(|&factor| {
            let factors = [least.of_protein[protein].into(), factor.into()];
            bounds.of_events(false, factors, f64::from(most), total.into()) < needed / 4.0
        });
        for spoke in spokes.iter().filter(|spoke| (spoke.partner as usize) < first) {
            self.overlaps[spoke.partner as usize] = own;
        }
        self.spans.clear();
        self.spans.extend(row.spans.iter().map(|span| layout.starting_at(first, span)));
        let met = self.count_meetings(layout, blocks, protein);

        let [one, other, most, total] = &mut self.columns;
        one[..met].fill(least.of_protein[protein]);
        let columns = other.iter_mut().zip(most.iter_mut().zip(total.iter_mut()));
        for (&partner, (other, (most, total))) in self.partners[..met].iter().zip(columns) {
            *other = least.of_protein[partner as usize];
            let overlaps = std::mem::take(&mut self.overlaps[partner as usize]);
            (*most, *total) = T::most_and_total(overlaps, blocks.len());
        }
        self.add_bounds(simd, bounds, 0..met, false);

        let [one, other, most, total] = &mut self.columns;
        for (at, spoke) in (met..).zip(spokes) {
            self.partners[at] = spoke.partner;
            one[at] = least.of_protein[spoke.prey as usize];
            other[at] = least.of_run[spoke.run as usize];
            let overlaps = self_overlap(blocks, spoke.cell as usize);
            (most[at], total[at]) = T::most_and_total(overlaps, blocks.len());
        }
        let count = met + spokes.len();
        self.add_bounds(simd, bounds, met..count, true);

        for &partner in &self.partners[..count] {
            let sum = f64::from(std::mem::take(&mut self.sums[partner as usize]));
            if sum >= needed && sum >= needed + bounds.lost(protein, partner as usize) {
                row.partners.push(partner);
            }
        }
        row.shorten();
    }

    /// Sums each partner's overlaps, and returns how many partners there are.
    #[inline(always)]
    fn count_meetings<T: Trials, F: Formula>(
        &mut self,
        layout: &Layout,
        blocks: &[Block<T, F>],
        protein: usize,
    ) -> usize {
        let overlaps = &mut self.overlaps[..];
        for block in blocks {
            layout.meet(
                &self.spans,
                &block.cells,
                #[inline(always)]
                |partner, own, other| overlaps[partner] += T::overlap(own, other),
            );
        }
        let mut met = 0;
        let groups = overlaps[..protein.next_multiple_of(GROUP)].as_chunks::<GROUP>().0;
        for (&group, first) in groups.iter().zip((0..).step_by(GROUP)) {
            if group.iter().fold(0, |any, overlaps| any | overlaps) != 0 {
                for (overlaps, partner) in group.into_iter().zip(first..) {
                    self.partners[met] = partner;
                    met += usize::from(overlaps != 0);
                }
            }
        }
        met
    }

    #[inline(always)]
    fn add_bounds<F: Formula, S: Simd>(
        &mut self,
        simd: S,
        bounds: &Bounds<F>,
        events: Range<usize>,
        are_spokes: bool,
    ) {
        let [one, other, most, total] = &mut self.columns;
        for at in events.clone().step_by(Wide::<S>::LEN) {
            let factors = [Wide::load(simd, &one[at..]), Wide::load(simd, &other[at..])];
            let (most, count) = (Wide::load(simd, &most[at..]), Wide::load(simd, &total[at..]));
            let bound = bounds.of_events(are_spokes, factors, most, count);
            bound.or_zero(count.above(0.0)).store(&mut total[at..]);
        }
        for (&partner, &bound) in self.partners[events.clone()].iter().zip(&total[events]) {
            self.sums[partner as usize] += bound;
        }
    }
}

/// No other cell meets this one more than it meets itself.
#[inline(always)]
fn self_overlap<T: Trials, F: Formula>(blocks: &[Block<T, F>], cell: usize) -> u64 {
    blocks.iter().map(|block| T::overlap(&block.cells[cell], &block.cells[cell])).sum()
}
