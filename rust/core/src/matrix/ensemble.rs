//! The mean of a formula over trials, with all trials of a pair scored at once.
//!
//! A row's cells meet their partners' cells in a tally for each partner. The tallies are scored and
//! cleared, so nothing of size pairs × trials is ever stored.

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::engine::{RowScore, Walk};
use super::layout::{Layout, Pair, Place};
use super::ranking::{Estimate, Precision};
use super::real::Real;
use super::trials::Trials;
use crate::{Result, vector};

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

    /// A cheap bound on what one co-occurrence adds to a pair that has no spokes, which otherwise
    /// scores no more than 0. It spares scoring the pairs that cannot reach the top.
    #[inline(always)]
    fn most_per_meeting<T: Trials>(&self, _: &Self::Margins<T>, _: &Pair) -> f64 {
        f64::INFINITY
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
}

impl<T: Trials, F: Formula> Ensemble<T, F> {
    /// `draw` gives the cells of each block, in the layout's order.
    pub fn new(
        layout: &Layout,
        formula: F,
        trials: usize,
        draw: impl Fn(usize) -> Result<Vec<T::Cell>> + Sync,
    ) -> Result<Self> {
        let level = vector::level();
        let block = |number| {
            let mut cells = draw(number)?;
            let margins = dispatch!(level, simd => formula.margins(simd, layout, &mut cells));
            Ok(Block { cells, margins })
        };
        let blocks = (0..trials.div_ceil(T::COUNT)).into_par_iter().map(block);
        Ok(Self { blocks: blocks.collect::<Result<_>>()?, formula, trials, with_errors: false })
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
    fn meet<S: Simd>(&mut self, simd: S, layout: &Layout, cells: &[T::Cell], places: &[Place]) {
        let fresh = &mut self.fresh[..];
        for (at, &place) in places.iter().enumerate() {
            if let Some(&ahead) = places.get(at + 2) {
                layout.prefetch(ahead, cells);
            }
            let own = cells[place.cell as usize];
            for (partner, cell) in layout.met(place, cells) {
                T::meet(simd, &mut fresh[partner], own, cell);
            }
        }
    }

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

    /// Tallies a row, and tells whether anything had to be carried.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, walk: Walk, cells: &[T::Cell]) -> bool {
        let Walk { layout, row, .. } = walk;
        let places = &layout.proteins[row.protein];
        let carries = places.len() > T::TALLY_CAPACITY;
        // A thread's rows come in ascending order, and partners are below their row.
        self.fresh.resize(row.protein, T::Tally::default());
        if carries {
            self.carried.resize(row.protein, T::Margin::default());
        }
        for (batch, places) in places.chunks(T::TALLY_CAPACITY).enumerate() {
            if batch > 0 {
                self.carry(simd, &row.partners);
            }
            self.meet(simd, layout, cells, places);
        }
        carries
    }
}

impl<T: Trials, F: Formula> RowScore for Ensemble<T, F> {
    type Scratch = Tallies<T>;
    const PRECISION: Precision = T::PRECISION;

    #[inline(always)]
    fn score_row<S: Simd>(
        &self,
        simd: S,
        walk: Walk,
        tallies: &mut Tallies<T>,
        estimates: &mut [Estimate],
    ) -> Result<()> {
        let mut scores = T::Margin::default();
        let mut moments =
            vec![Moments::default(); if self.with_errors { estimates.len() } else { 0 }];
        let trials = self.trials as f64;
        for block in &self.blocks {
            walk.job.check()?;
            let carries = tallies.fill(simd, walk, &block.cells);
            // One tally can rule a pair out only if it holds all the pair's co-occurrences.
            let floor = walk.floor.filter(|_| self.blocks.len() == 1 && !carries);
            for (place, pair) in walk.row.pairs().enumerate() {
                let fresh = &mut tallies.fresh[pair.partner];
                if let Some(floor) = floor
                    && pair.spokes.is_empty()
                    && let most = self.formula.most_per_meeting(&block.margins, &pair)
                    && most.is_finite()
                    && T::total(fresh) * most < floor * trials
                {
                    estimates[place].score = f64::NEG_INFINITY;
                    *fresh = T::Tally::default();
                    continue;
                }
                let mut sum = T::load(simd, &scores, 0).constant(0.0);
                for step in 0..T::steps(simd) {
                    let mut k = T::count(simd, fresh, step);
                    if carries {
                        let carried = &mut tallies.carried[pair.partner];
                        k = k + T::load(simd, carried, step);
                        T::store(k.constant(0.0), carried, step);
                    }
                    let score = self.formula.score(simd, block, &pair, step, k);
                    T::store(score, &mut scores, step);
                    sum = sum + score;
                }
                *fresh = T::Tally::default();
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
