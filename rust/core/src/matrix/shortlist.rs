//! Rules out the pairs of a row that cannot reach the top, before any trial of theirs is scored.
//!
//! A pair's score is at most a sum over its events: its co-occurrences, and the runs in which one
//! is prey to the other. Counting those in all trials takes a few instructions, and what one is
//! worth at most follows from the least margins of any trial.

use std::ops::Range;

use fearless_simd::Simd;

use super::ensemble::Formula;
use super::layout::{Layout, Row};
use super::trials::Trials;
use super::wide::Wide;

/// Room for the rounding of single precision, in the bound and in the score.
const RELATIVE_SLACK: f64 = 1e-3;
const SLACK_OF_EVENT: f64 = 1e-5;

/// So many proteins are checked at once for having been met.
const GROUP: usize = 8;

/// Factors of an event's expected count, none larger than in any trial in which the event occurs.
#[derive(Default)]
pub struct LeastMargins {
    /// A co-occurrence has the factors of its two proteins.
    pub of_protein: Vec<f32>,
    /// A prey in a bait's run has its own and the run's. Empty if the formula ignores baits.
    pub of_run: Vec<f32>,
    /// How much a protein's factor changes with one count.
    pub unit: f64,
    /// For each protein, the least that it loses as a bait in a trial that has its partner, and in
    /// how many trials it is itself. Empty if the formula has no losses.
    pub losses: Vec<(f32, f32)>,
}

/// Events of one kind, for several pairs at once.
#[derive(Clone, Copy)]
pub struct Events<R> {
    pub are_spokes: bool,
    pub factors: [R; 2],
    /// No trial has more of them.
    pub most: R,
    pub unit: f64,
}

/// What the scores of a pair must add up to over the trials, and the means to tell if they can.
pub struct Hurdle<'a, F> {
    formula: &'a F,
    least: &'a LeastMargins,
    needed: f64,
}

impl<'a, F: Formula> Hurdle<'a, F> {
    pub fn new(formula: &'a F, least: &'a LeastMargins, needed: f64) -> Self {
        Self { formula, least, needed: needed * (1.0 - RELATIVE_SLACK) }
    }

    /// Whether a pair fails, given a bound on what it gains in all trials.
    #[inline(always)]
    pub fn stops(&self, bound: f64, one: usize, other: usize) -> bool {
        let losses = &self.least.losses;
        let lost = |bait: usize, prey: usize| f64::from(losses[bait].0 * losses[prey].1);
        let with_slack = |loss: f64| loss * (1.0 - RELATIVE_SLACK);
        bound < self.needed
            || !losses.is_empty()
                && bound < self.needed + with_slack(lost(one, other) + lost(other, one))
    }
}

/// Working space of one thread.
#[derive(Default)]
pub struct Shortlist {
    /// For each protein; all are 0 between rows.
    overlaps: Vec<u64>,
    bounds: Vec<f32>,
    /// For each kind of event: the partner, the two factors, the most in a trial, and the total.
    partners: Vec<u32>,
    columns: [Vec<f32>; 4],
}

impl Shortlist {
    /// Gives the row those partners that may clear the hurdle.
    #[inline(always)]
    pub fn find<T: Trials, F: Formula, S: Simd>(
        &mut self,
        simd: S,
        layout: &Layout,
        cells: &[T::Cell],
        hurdle: &Hurdle<F>,
        row: &mut Row,
    ) {
        let (least, protein) = (hurdle.least, row.protein);
        let spokes = if least.of_run.is_empty() { &[] } else { row.spokes() };
        let room = protein + spokes.len() + Wide::<S>::LEN;
        if self.partners.len() < room {
            self.overlaps.resize(room, 0);
            self.bounds.resize(room, 0.0);
            self.partners.resize(room, 0);
            self.columns.iter_mut().for_each(|column| column.resize(room, 1.0));
        }

        let met = self.count_meetings::<T>(layout, cells, protein);
        let [one, other, most, total] = &mut self.columns;
        one[..met].fill(least.of_protein[protein]);
        let columns = other.iter_mut().zip(most.iter_mut().zip(total.iter_mut()));
        for (&partner, (other, (most, total))) in self.partners[..met].iter().zip(columns) {
            *other = least.of_protein[partner as usize];
            let overlaps = std::mem::take(&mut self.overlaps[partner as usize]);
            (*most, *total) = T::most_and_total(overlaps);
        }
        self.add_bounds(simd, hurdle, 0..met, false);

        let [one, other, most, total] = &mut self.columns;
        for (at, spoke) in (met..).zip(spokes) {
            let cell = cells[spoke.cell as usize];
            self.partners[at] = spoke.partner;
            one[at] = least.of_protein[spoke.prey as usize];
            other[at] = least.of_run[spoke.run as usize];
            (most[at], total[at]) = T::most_and_total(T::overlap(cell, cell));
        }
        let count = met + spokes.len();
        self.add_bounds(simd, hurdle, met..count, true);

        for &partner in &self.partners[..count] {
            let bound = std::mem::take(&mut self.bounds[partner as usize]);
            if !hurdle.stops(bound.into(), protein, partner as usize) {
                row.partners.push(partner);
            }
        }
        row.shorten();
    }

    /// Sums each partner's overlaps, and returns how many partners there are.
    #[inline(always)]
    fn count_meetings<T: Trials>(
        &mut self,
        layout: &Layout,
        cells: &[T::Cell],
        protein: usize,
    ) -> usize {
        let (overlaps, places) = (&mut self.overlaps[..], &layout.proteins[protein]);
        for (at, &place) in places.iter().enumerate() {
            layout.prefetch(places, at, cells);
            let own = cells[place.cell as usize];
            layout.meet(
                place,
                cells,
                #[inline(always)]
                |partner, cell| {
                    overlaps[partner] += T::overlap(own, cell);
                },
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
        hurdle: &Hurdle<F>,
        events: Range<usize>,
        are_spokes: bool,
    ) {
        let [one, other, most, total] = &mut self.columns;
        for at in events.clone().step_by(Wide::<S>::LEN) {
            let factors = [Wide::load(simd, &one[at..]), Wide::load(simd, &other[at..])];
            let (most, unit) = (Wide::load(simd, &most[at..]), hurdle.least.unit);
            let worth = hurdle.formula.most_of_event(Events { are_spokes, factors, most, unit });
            ((worth + SLACK_OF_EVENT) * Wide::load(simd, &total[at..])).store(&mut total[at..]);
        }
        for (&partner, &bound) in self.partners[events.clone()].iter().zip(&total[events]) {
            self.bounds[partner as usize] += bound;
        }
    }
}
