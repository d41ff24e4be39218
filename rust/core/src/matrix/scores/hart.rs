//! The score of Hart, Lee and Marcotte (BMC Bioinformatics 8:236, 2007).
//!
//! −ln P(K ≥ k), where K is hypergeometric with aⱼ draws from N, of which aᵢ are marked.
//! k: runs that hold both proteins. aᵢ: all co-occurrences of protein i. N: all co-occurrences.

use std::f64::consts::LN_2;

use fearless_simd::Simd;

use super::detections::{in_runs, totals};
use super::hypergeometric::{log_weight, odds_from_below, surprise};
use crate::matrix::formula::{Block, Events, Formula, LeastMargins, Wanted};
use crate::matrix::layout::Layout;
use crate::matrix::real::Real;
use crate::matrix::row::Pair;
use crate::matrix::trials::{Trials, least_positive, per_trial, presence, sum_of_logs};

pub struct Hart;

/// How many rounding errors the quick way may put into a mean score.
const MOST_ERRORS: f64 = 24.0;

pub struct Margins<T: Trials> {
    of_protein: Vec<T::Margin>,
    log_weights: Vec<T::Margin>,
    total: T::Margin,
    /// Over the trials.
    greatest: Vec<f64>,
    least_total: f64,
    /// Those with any co-occurrence.
    trials: f64,
}

impl<T: Trials> Margins<T> {
    /// From aᵢ and N. The tail only shrinks with a smaller aᵢ or a larger N.
    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        of_protein: Vec<T::Margin>,
        total: T::Margin,
    ) -> (Self, LeastMargins) {
        let mut least = LeastMargins { total: T::greatest(simd, &total), ..Default::default() };
        let (mut log_weights, mut greatest) = (Vec::with_capacity(of_protein.len()), Vec::new());
        for a in &of_protein {
            least.of_protein.push(least_positive::<T, S>(simd, a) as f32);
            greatest.push(T::greatest(simd, a));
            log_weights.push(per_trial!(simd, a, total => log_weight(a, total)));
        }
        let least_total = least_positive::<T, S>(simd, &total);
        let trials = T::total(simd, &per_trial!(simd, total => total.indicator()));
        (Self { of_protein, log_weights, total, greatest, least_total, trials }, least)
    }
}

/// A bound on one trial's score. Up to the mean, P(K ≥ k) ≥ ½. Beyond it, P(K = k) is at least
/// ((a − k + 1)(b − k + 1)/N)ᵏ / k! × exp(−ab / (N − a − b)), and two lines lie below ln(kᵏ/k!).
#[inline(always)]
fn ceiling<R: Real>(k: R, a: R, b: R, total: R) -> R {
    let (neither, only_a, only_b) = (total - a - b, a - k + 1.0, b - k + 1.0);
    let spared = ((k - 1.0) * LN_2).max(k * (15.0 / 16.0) - 1.54);
    let beyond = k.times_plus((k * total / (only_a * only_b)).ln(), a * b / neither - spared);
    let holds = neither.above(0.0) & only_a.above(0.0) & only_b.above(0.0);
    let beyond = R::choose(holds, beyond, k.constant(f64::INFINITY));
    R::choose((a * b).exceeds(k * total * 1.001), k.constant(LN_2), beyond).or_zero(k.above(0.0))
}

/// `ceiling`, lowered far below the mean μ, where all pairs of a deep study lie. By Chernoff's bound,
/// P(K ≤ x) is at most exp(x − μ) (μ/x)ˣ, and a small chance is more than half of its score.
#[inline(always)]
fn close_ceiling<R: Real>(k: R, a: R, b: R, total: R) -> R {
    const ROUNDING: f64 = 2e-5;
    let (usual, mean, x) = (ceiling(k, a, b, total), a * b / total, k - 1.0);
    let is_far = k.above(1.0) & mean.exceeds(k);
    let chance = x.times_plus((mean / x).ln(), x - mean).at_least(-60.0).exp();
    let close = chance * 2.0 + ROUNDING;
    R::choose(is_far & close.constant(LN_2).exceeds(close), close, usual)
}

impl Formula for Hart {
    type Margins<T: Trials> = Margins<T>;
    const HAS_CEILING: bool = true;
    const NEEDS_MOST: bool = true;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> (Margins<T>, LeastMargins) {
        let in_run = in_runs::<T, S>(simd, layout, cells);
        let mut of_protein = vec![T::Margin::default(); layout.proteins.count()];
        for (run, size) in in_run.iter().enumerate() {
            for (cell, &protein) in cells[layout.runs.span(run)].iter().zip(&layout.runs[run]) {
                let (a, is_in) = (&mut of_protein[protein as usize], presence::<T, S>(simd, cell));
                *a = per_trial!(simd, a, is_in, size => is_in.times_plus(size - 1.0, a));
            }
        }
        Margins::new(simd, of_protein, totals::<T, S>(simd, &in_run).1)
    }

    #[inline(always)]
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        Block { margins, .. }: &Block<T, Self>,
        &Pair { protein: i, partner: j, .. }: &Pair,
        k: &mut T::Margin,
        wanted: Wanted,
    ) -> f64 {
        let (a, b, total) = (&margins.of_protein[i], &margins.of_protein[j], &margins.total);
        if let Wanted::Ceiling(needed) = wanted {
            let most = if needed < LN_2 {
                per_trial!(simd, k, a, b, total => close_ceiling(k, a, b, total))
            } else {
                per_trial!(simd, k, a, b, total => ceiling(k, a, b, total))
            };
            return T::total(simd, &most);
        }
        let (most_a, most_b) = (margins.greatest[i], margins.greatest[j]);
        let (most_k, expected) = (T::greatest(simd, k), most_a * most_b / margins.least_total);
        let are_small = most_a + most_b < T::Real::<S>::SMALL * margins.least_total;
        if are_small && most_k.max(expected) < 75.0 {
            let most = most_k as usize;
            let odds = per_trial!(simd, k, a, b, total => odds_from_below(k, most, a, b, total));
            // The error of a chance grows with the expectation, and that of its ln with the odds.
            let magnified = per_trial!(simd, k, odds => (odds - 1.0).or_zero(k.above(1.0)));
            if T::total(simd, &magnified) * expected < MOST_ERRORS * margins.trials {
                *k = odds;
                return sum_of_logs::<T, S>(simd, k, wanted == Wanted::Each);
            }
        }
        let (w_a, w_b) = (&margins.log_weights[i], &margins.log_weights[j]);
        *k = per_trial!(simd, k, a, b, w_a, w_b, total => surprise(k, a, b, w_a + w_b, total));
        T::total(simd, k)
    }

    /// The score is convex in k, so each co-occurrence is worth at most 1/m of the score of m.
    #[inline(always)]
    fn most_of_event<R: Real>(&self, Events { factors: [a, b], most, total, .. }: Events<R>) -> R {
        ceiling(most, a, b, most.constant(total)) / most
    }
}

#[cfg(test)]
mod tests {
    use super::super::hypergeometric::tail;
    use super::*;

    #[test]
    fn the_ceiling_holds_and_is_close_far_below_the_mean() {
        for (a, b, total) in [(300.0, 400.0, 2e3), (3e4, 9e4, 4e7), (50.0, 50.0, 100.0)] {
            for k in (1..=50).map(f64::from) {
                assert!(-tail(k, a, b, total).ln() <= close_ceiling(k, a, b, total), "{k} of {a}");
            }
        }
        assert!(close_ceiling(30.0, 3e4, 9e4, 4e7) < 1e-4);
    }
}
