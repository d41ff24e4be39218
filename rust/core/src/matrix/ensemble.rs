//! The mean of a formula over trials, with all trials of a pair scored at once.
//!
//! A row's co-occurrences are counted, scored and forgotten, so nothing of size pairs × trials is
//! ever stored.

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::engine::{RowScore, Walk};
use super::formula::{Block, Formula, LeastMargins, Wanted};
use super::layout::Layout;
use super::ranking::{Estimate, Precision};
use super::row::Row;
use super::shortlist::{Bounds, SLACK, Shortlist};
use super::tallies::Tallies;
use super::trials::{Trials, per_trial, presence};
use crate::{Job, Result, vector};

/// Where bounds have ruled out too little of a row, so many go without them.
const ROWS_OF_PAUSE: u32 = 15;

/// How many more rows go without each kind of bound.
#[derive(Default)]
pub struct Pauses {
    shortlist: u32,
    ceiling: u32,
}

pub struct Ensemble<T: Trials, F: Formula> {
    pub blocks: Vec<Block<T, F>>,
    pub bounds: Bounds<F>,
    pub wanted: Wanted,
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
            drop(given);
            let (margins, least) =
                dispatch!(level, simd => formula.margins(simd, layout, &mut cells));
            Ok((Block { cells, margins }, least))
        };
        let (blocks, least): (_, Vec<_>) =
            blocks.into_par_iter().map(block).collect::<Result<_>>()?;
        let least = least.into_iter().reduce(LeastMargins::join).unwrap_or_default();
        Ok(Self { blocks, bounds: Bounds::new(formula, least, trials), wanted: Wanted::Sum })
    }

    /// Each pair's mean score. With `Wanted::Each`, its mean square stands for the standard error.
    #[inline(always)]
    fn means<S: Simd>(
        &self,
        simd: S,
        Walk { layout, job, .. }: Walk,
        row: &mut Row,
        tallies: &mut Tallies<T>,
        wanted: Wanted,
    ) -> Result<Vec<Estimate>> {
        let mut estimates = vec![Estimate::default(); row.partners.len()];
        let (formula, trials) = (&self.bounds.formula, self.bounds.trials);
        let share = (trials as f64).recip();
        tallies.start(layout, row);
        for (block, done) in self.blocks.iter().zip((0..).step_by(T::COUNT)) {
            job.check()?;
            let in_block = (trials - done).min(T::COUNT);
            let is_trial = presence::<T, S>(simd, &T::in_first(in_block));
            tallies.fill(simd, layout, row, &block.cells);
            let mut ahead = row.pairs().skip(2);
            for (pair, estimate) in row.pairs().zip(&mut estimates) {
                if let Some(pair) = ahead.next().filter(|_| T::COUNT > 1) {
                    F::prefetch(&block.margins, &pair);
                }
                let mut values = tallies.take(simd, pair.partner);
                let sum = formula.score(simd, block, &pair, &mut values, wanted);
                estimate.score += sum * share;
                if wanted == Wanted::Each {
                    // About the mean, as singles would lose a small variance of a large score.
                    let mean = sum / in_block as f64;
                    let off = per_trial!(simd, values, is_trial => (values - mean) * is_trial);
                    let squares = T::total(simd, &per_trial!(simd, off => off * off));
                    estimate.standard_error += (squares + sum * mean) * share;
                }
            }
        }
        Ok(estimates)
    }
}

impl<T: Trials, F: Formula> RowScore for Ensemble<T, F> {
    type Scratch = (Tallies<T>, Shortlist, Pauses);
    const PRECISION: Precision = T::PRECISION;

    #[inline(always)]
    fn score_row<S: Simd>(
        &self,
        simd: S,
        walk: Walk,
        row: &mut Row,
        (tallies, shortlist, pauses): &mut Self::Scratch,
    ) -> Result<Vec<Estimate>> {
        let needed = walk.floor.filter(|&floor| floor > 0.0).map(|floor| floor * (1.0 - SLACK));
        pauses.shortlist = match needed {
            Some(needed) if pauses.shortlist == 0 => {
                shortlist.find(simd, walk.layout, &self.blocks, &self.bounds, needed, row);
                // Listing the meetings with so many would take longer than walking them all.
                if 2 * row.partners.len() > row.protein {
                    ROWS_OF_PAUSE
                } else {
                    row.shorten();
                    0
                }
            }
            _ => pauses.shortlist.saturating_sub(1),
        };
        if !row.is_short {
            row.find_all(walk.layout);
        }
        pauses.ceiling = match needed {
            Some(needed) if F::HAS_CEILING && pauses.ceiling == 0 => {
                let ceilings = self.means(simd, walk, row, tallies, Wanted::Ceiling(needed))?;
                let mut ceilings = ceilings.into_iter();
                row.partners.retain(|_| ceilings.next().is_some_and(|most| most.score >= needed));
                row.shorten();
                if 2 * row.partners.len() > row.protein { ROWS_OF_PAUSE } else { 0 }
            }
            _ => pauses.ceiling.saturating_sub(1),
        };
        let mut estimates = self.means(simd, walk, row, tallies, self.wanted)?;
        if self.wanted == Wanted::Each {
            for Estimate { score, standard_error } in &mut estimates {
                let spread = (*standard_error - *score * *score).max(0.0);
                *standard_error = (spread / (self.bounds.trials - 1) as f64).sqrt();
            }
        }
        Ok(estimates)
    }
}
