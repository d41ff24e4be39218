//! The socio-affinity index, SAI (Gavin et al., Nature 440:631, 2006).
//!
//! ln(oᵢⱼ / (nᵢ fⱼ mᵢ)) + ln(oⱼᵢ / (nⱼ fᵢ mⱼ)) + ln(k / (fᵢ fⱼ G)), where a term whose count is 0 is 0.
//!
//! oᵢⱼ: runs of bait i that hold j. nᵢ: runs of bait i. mᵢ: detections in those runs. fⱼ: protein j's
//! share of all detections. k: runs in which both are preys. G: all such co-occurrences. A bait's
//! detections in its own runs count in f and m, but not in k and G.
//!
//! The ratios are multiplied first, over terms and trials, so a pair nearly always needs one ln.

use std::f64::consts::E;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::detections::{in_runs, of_proteins, totals};
use crate::matrix::formula::{Block, Events, Formula, LeastMargins, Wanted};
use crate::matrix::layout::Layout;
use crate::matrix::real::Real;
use crate::matrix::row::Pair;
use crate::matrix::trials::{Trials, per_trial, presence, present, sum_of_logs};
use crate::vector::prefetch;

pub struct Sai {
    /// The ensemble floors each trial at 0, so that no single one can dominate the mean.
    pub floored: bool,
}

/// Each is 0 in a trial that lacks what it counts.
pub struct Margins<T: Trials> {
    /// 1 / (fⱼ √G)
    of_prey: Vec<T::Margin>,
    /// √G / (nᵢ mᵢ)
    of_bait: Vec<T::Margin>,
}

#[inline(always)]
fn ratio<R: Real>(count: R, one: R, other: R) -> R {
    R::choose(count.above(0.0), count * (one * other), count.constant(1.0))
}

/// A protein's factor in the bounds, given its inverse in each trial.
#[inline(always)]
fn usual_and_excess<T: Trials, S: Simd>(simd: S, c: &T::Margin) -> (f32, f32) {
    let seen = T::total(simd, &per_trial!(simd, c => c.indicator()));
    let usual = T::total(simd, c) / seen.max(1.0);
    let excess = per_trial!(simd, c => (c * usual.recip()).ln().or_zero(c.above(usual)));
    // A protein's share is in two of a pair's three terms.
    (usual.recip() as f32, 2.0 * T::total(simd, &excess) as f32)
}

impl Formula for Sai {
    type Margins<T: Trials> = Margins<T>;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> (Margins<T>, LeastMargins) {
        let mut of_prey = of_proteins::<T, S>(simd, layout, cells);
        let mut of_bait = vec![T::Margin::default(); of_prey.len()];
        let mut sizes = in_runs::<T, S>(simd, layout, cells);
        let (detections, _) = totals::<T, S>(simd, &sizes);
        for (run, size) in sizes.iter_mut().enumerate() {
            let bait = layout.bait_of_run[run] as usize;
            let (pulled, runs) = (&mut of_bait[bait], layout.runs_of_bait[bait].len() as f64);
            *pulled = per_trial!(simd, pulled, size => pulled + size * runs);
            let own = layout.own_cell(run).map(|own| std::mem::take(&mut cells[own]));
            let own = presence::<T, S>(simd, &own.unwrap_or_default());
            *size = per_trial!(simd, size, own => size - own);
        }
        let (_, meetings) = totals::<T, S>(simd, &sizes);
        let root = per_trial!(simd, meetings => meetings.at_least(1.0).sqrt());
        let scale = per_trial!(simd, detections, root => detections / root);
        let invert = |(c, m): (&mut T::Margin, &mut T::Margin)| {
            simd.vectorize(
                #[inline(always)]
                || {
                    *c = per_trial!(simd, c, scale => (scale / c).or_zero(c.above(0.0)));
                    *m = per_trial!(simd, m, root => (root / m).or_zero(m.above(0.0)));
                    usual_and_excess::<T, S>(simd, c)
                },
            )
        };
        let mut least = LeastMargins::default();
        (least.of_protein, least.excess) =
            of_prey.par_iter_mut().zip(&mut of_bait).map(invert).unzip();
        for &bait in &layout.bait_of_run {
            least.of_run.push(T::greatest(simd, &of_bait[bait as usize]).recip() as f32);
        }
        (Margins { of_prey, of_bait }, least)
    }

    #[inline(always)]
    fn prefetch<T: Trials>(margins: &Margins<T>, pair: &Pair) {
        prefetch(&raw const margins.of_prey[pair.partner], size_of::<T::Margin>());
        if let Some(spoke) = pair.spokes.first() {
            prefetch(&raw const margins.of_bait[spoke.bait as usize], size_of::<T::Margin>());
        }
    }

    #[inline(always)]
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        block: &Block<T, Self>,
        pair: &Pair,
        k: &mut T::Margin,
        wanted: Wanted,
    ) -> f64 {
        let Margins { of_prey, of_bait } = &block.margins;
        let (own, other) = (&of_prey[pair.protein], &of_prey[pair.partner]);
        let mut product = per_trial!(simd, k, own, other => ratio(k, own, other));
        for spokes in pair.spokes.chunk_by(|one, other| one.bait == other.bait) {
            let found = present::<T, S, _>(simd, spokes, |at| &block.cells[at.cell as usize]);
            let (bait, prey) =
                (&of_bait[spokes[0].bait as usize], &of_prey[spokes[0].prey as usize]);
            product =
                per_trial!(simd, product, found, bait, prey => product * ratio(found, bait, prey));
        }
        *k = per_trial!(simd, product => product.at_least(if self.floored { 1.0 } else { 0.0 }));
        sum_of_logs::<T, S>(simd, k, wanted == Wanted::Each)
    }

    /// The least concave function above ln(k/λ) at whole k is a line up to k = max(1, eλ).
    #[inline(always)]
    fn most_of_event<R: Real>(&self, Events { factors: [one, other], mean, .. }: Events<R>) -> R {
        let k = (one * other * E).max(mean).at_least(1.0);
        (k / (one * other)).ln() / k + 1e-5
    }
}
