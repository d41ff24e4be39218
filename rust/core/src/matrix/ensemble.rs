//! The mean of a formula over trials, with all trials of a pair scored at once.
//!
//! A row's cells meet their partners' cells in a tally for each partner. The tallies are scored and
//! cleared, so nothing of size pairs × trials is ever stored.

use std::sync::OnceLock;

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::engine::{RowScore, Walk};
use super::layout::{Layout, Pair, Row};
use super::ranking::{Estimate, Precision};
use super::real::Real;
use super::shortlist::{Events, Hurdle, LeastMargins, Shortlist};
use super::trials::Trials;
use crate::{Job, Result, vector};

/// A score of presence and absence. It must give 0 in a trial that has no cell at all.
pub trait Formula: Send + Sync + 'static {
    /// Whatever can be known of one block of trials without going through the pairs.
    type Margins<T: Trials>: Send + Sync;

    /// May remove cells that should not count as co-occurrences.
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> Self::Margins<T>;

    /// The score in one step's trials, in which the pair occurs together `k` times.
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        block: &Block<T, Self>,
        pair: &Pair,
        step: usize,
        k: T::Real<S>,
    ) -> T::Real<S>;

    fn least_margins<T: Trials>(&self, layout: &Layout, margins: &Self::Margins<T>)
    -> LeastMargins;

    /// A trial's score is at most the sum of this over the pair's events.
    fn most_of_event<R: Real>(&self, events: Events<R>) -> R;

    /// For a costly formula, a closer bound on the sum over trials with these co-occurrences.
    #[inline(always)]
    fn ceiling<T: Trials, S: Simd>(
        _: S,
        _: &Self::Margins<T>,
        _: &Pair,
        _counts: &T::Margin,
    ) -> Option<f64> {
        None
    }
}

pub struct Block<T: Trials, F: Formula + ?Sized> {
    pub cells: Vec<T::Cell>,
    pub margins: F::Margins<T>,
}

pub struct Ensemble<T: Trials, F: Formula> {
    pub formula: F,
    pub blocks: Vec<Block<T, F>>,
    pub trials: usize,
    pub with_errors: bool,
    /// Of the first block.
    pub least_margins: OnceLock<LeastMargins>,
}

impl<T: Trials, F: Formula> Ensemble<T, F> {
    /// `blocks` has the cells of each block, in the caller's order.
    pub fn new(
        layout: &Layout,
        formula: F,
        trials: usize,
        blocks: Vec<Vec<T::Cell>>,
        job: &Job,
    ) -> Result<Self> {
        let level = vector::level();
        let block = |given: Vec<T::Cell>| {
            job.check()?;
            let mut cells = layout.arrange(&given);
            let margins = dispatch!(level, simd => formula.margins(simd, layout, &mut cells));
            Ok(Block { cells, margins })
        };
        let blocks = blocks.into_par_iter().map(block).collect::<Result<_>>()?;
        Ok(Self { formula, blocks, trials, with_errors: false, least_margins: OnceLock::new() })
    }

    /// One tally can rule a pair out only if it holds all the trials.
    #[inline(always)]
    fn hurdle(&self, layout: &Layout, floor: Option<f64>) -> Option<Hurdle<'_, F>> {
        let (floor, [block]) = (floor.filter(|&floor| floor > 0.0)?, &self.blocks[..]) else {
            return None;
        };
        let least =
            self.least_margins.get_or_init(|| self.formula.least_margins(layout, &block.margins));
        Some(Hurdle::new(&self.formula, least, floor * self.trials as f64))
    }
}

/// For each partner. All are 0 between rows.
pub struct Tallies<T: Trials> {
    fresh: Vec<T::Tally>,
    /// What has been emptied out of `fresh`, for a protein in more runs than a tally can take.
    carried: Vec<T::Margin>,
}

impl<T: Trials> Default for Tallies<T> {
    fn default() -> Self {
        Self { fresh: Vec::new(), carried: Vec::new() }
    }
}

impl<T: Trials> Tallies<T> {
    #[inline(always)]
    fn carry<S: Simd>(&mut self, simd: S, partners: &[u32]) {
        for &partner in partners {
            let fresh = &mut self.fresh[partner as usize];
            let carried = &mut self.carried[partner as usize];
            for step in 0..T::steps(simd) {
                T::add(simd, T::count(simd, fresh, step), carried, step);
            }
            *fresh = T::Tally::default();
        }
    }

    /// Moves a partner's co-occurrences into `counts`.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, partner: usize, carries: bool, counts: &mut T::Margin) {
        let fresh = &mut self.fresh[partner];
        for step in 0..T::steps(simd) {
            let mut k = T::count(simd, fresh, step);
            if carries {
                k = k + T::load(simd, &self.carried[partner], step);
                T::store(k.constant(0.0), &mut self.carried[partner], step);
            }
            T::store(k, counts, step);
        }
        *fresh = T::Tally::default();
    }

    /// Tallies a row, and tells whether anything had to be carried.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, walk: Walk, cells: &[T::Cell]) -> bool {
        let Walk { layout, row, .. } = walk;
        let places = &layout.proteins[row.protein];
        let carries = places.len() > T::TALLY_CAPACITY;
        let room = row.partners.last().map_or(0, |&last| last as usize + 1);
        self.fresh.resize(room.max(self.fresh.len()), T::Tally::default());
        if carries {
            self.carried.resize(room.max(self.carried.len()), T::Margin::default());
        }
        for (at, &place) in places.iter().enumerate() {
            if at > 0 && at % T::TALLY_CAPACITY == 0 {
                self.carry(simd, &row.partners);
            }
            let (fresh, own) = (&mut self.fresh[..], cells[place.cell as usize]);
            if row.is_short {
                layout.meet_listed(
                    place,
                    cells,
                    row,
                    #[inline(always)]
                    |partner, cell| {
                        T::meet(simd, &mut fresh[partner], own, cell);
                    },
                );
            } else {
                layout.prefetch(places, at, cells);
                layout.meet(
                    place,
                    cells,
                    #[inline(always)]
                    |partner, cell| {
                        T::meet(simd, &mut fresh[partner], own, cell);
                    },
                );
            }
        }
        carries
    }
}

impl<T: Trials, F: Formula> RowScore for Ensemble<T, F> {
    type Scratch = (Tallies<T>, Shortlist);
    const PRECISION: Precision = T::PRECISION;

    #[inline(always)]
    fn find_partners<S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        floor: Option<f64>,
        (_, shortlist): &mut Self::Scratch,
        row: &mut Row,
    ) {
        match self.hurdle(layout, floor) {
            Some(hurdle) => {
                shortlist.find::<T, F, S>(simd, layout, &self.blocks[0].cells, &hurdle, row);
            }
            None => row.find_all(simd, layout),
        }
    }

    #[inline(always)]
    fn score_row<S: Simd>(
        &self,
        simd: S,
        walk: Walk,
        (tallies, _): &mut Self::Scratch,
        estimates: &mut [Estimate],
    ) -> Result<()> {
        if estimates.is_empty() {
            return Ok(());
        }
        let mut scores = T::Margin::default();
        let mut moments =
            vec![Moments::default(); if self.with_errors { estimates.len() } else { 0 }];
        let trials = self.trials as f64;
        let hurdle = self.hurdle(walk.layout, walk.floor);
        for block in &self.blocks {
            walk.job.check()?;
            let carries = tallies.fill(simd, walk, &block.cells);
            for (place, pair) in walk.row.pairs().enumerate() {
                tallies.take(simd, pair.partner, carries, &mut scores);
                if let Some(hurdle) = &hurdle
                    && let Some(ceiling) = F::ceiling::<T, S>(simd, &block.margins, &pair, &scores)
                    && hurdle.stops(ceiling, pair.protein, pair.partner)
                {
                    estimates[place].score = f64::NEG_INFINITY;
                    continue;
                }
                let mut sum = T::load(simd, &scores, 0).constant(0.0);
                for step in 0..T::steps(simd) {
                    let k = T::load(simd, &scores, step);
                    let score = self.formula.score(simd, block, &pair, step, k);
                    T::store(score, &mut scores, step);
                    sum = sum + score;
                }
                estimates[place].score += sum.total() * trials.recip();
                if let Some(moments) = moments.get_mut(place) {
                    moments.add(T::values(&scores));
                }
            }
        }
        for (estimate, moments) in estimates.iter_mut().zip(moments) {
            estimate.standard_error = moments.standard_error(trials);
        }
        Ok(())
    }
}

/// In double precision, as single would lose a small variance of a large score.
#[derive(Clone, Copy, Default)]
struct Moments {
    sum: f64,
    of_squares: f64,
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, scores: impl Iterator<Item = f64>) {
        // Separate partial sums let the compiler use vectors.
        let (mut sums, mut of_squares) = ([0.0; 8], [0.0; 8]);
        for (lane, score) in scores.enumerate() {
            sums[lane % 8] += score;
            of_squares[lane % 8] += score * score;
        }
        self.sum += sums.iter().sum::<f64>();
        self.of_squares += of_squares.iter().sum::<f64>();
    }

    fn standard_error(self, trials: f64) -> f64 {
        let variance = (self.of_squares - self.sum * self.sum / trials).max(0.0) / (trials - 1.0);
        (variance / trials).sqrt()
    }
}
