//! The crowd of proteins that do not change: where it lies, and how much wider it is than
//! replicates explain. Each protein counts within a few of its own errors, by Tukey's biweight.

use fearless_simd::dispatch;

use super::order::{sorted, spread_over};
use crate::vector;

const STARTS: usize = 40;
const ROUNDS: usize = 15;
/// A lower peak than this share of the highest is no candidate.
const RIVAL: f64 = 0.4;
const CENTRE_REACH: f64 = 2.0;
const WIDTH_REACH: f64 = 2.5;
/// The mean z² of a standard normal under the biweight of `WIDTH_REACH`.
const EXPECTED_SQUARE: f64 = 0.528_827_749_234_405;

/// Log ratios with their variances.
pub struct Ratios {
    values: Vec<f64>,
    variances: Vec<f64>,
}

impl FromIterator<(f64, f64)> for Ratios {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter();
        let room = || Vec::with_capacity(pairs.size_hint().1.unwrap_or(0));
        let (mut values, mut variances) = (room(), room());
        for (value, variance) in pairs.filter(|pair| pair.0.is_finite()) {
            values.push(value);
            variances.push(variance);
        }
        Self { values, variances }
    }
}

#[inline(always)]
fn biweight(square: f64, reach: f64) -> f64 {
    let rest = 1.0 - square * (1.0 / (reach * reach));
    if rest > 0.0 { rest * rest } else { 0.0 }
}

/// Two sums over pairs, in lanes so that they run on vectors.
fn sums(xs: &[f64], ys: &[f64], terms: impl Fn(f64, f64) -> [f64; 2]) -> [f64; 2] {
    dispatch!(vector::level(), _simd => sums_in_lanes(xs, ys, terms))
}

#[inline(always)]
fn sums_in_lanes(xs: &[f64], ys: &[f64], terms: impl Fn(f64, f64) -> [f64; 2]) -> [f64; 2] {
    let mut lanes = [[0.0; 8]; 2];
    let ((x_chunks, x_rest), (y_chunks, y_rest)) = (xs.as_chunks::<8>(), ys.as_chunks::<8>());
    for (xs, ys) in x_chunks.iter().zip(y_chunks) {
        for lane in 0..8 {
            let [first, second] = terms(xs[lane], ys[lane]);
            lanes[0][lane] += first;
            lanes[1][lane] += second;
        }
    }
    for (&x, &y) in x_rest.iter().zip(y_rest) {
        let [first, second] = terms(x, y);
        lanes[0][0] += first;
        lanes[1][0] += second;
    }
    lanes.map(|lane| lane.iter().sum())
}

impl Ratios {
    /// The high peak that is nearest to 0, or 0 if there are no ratios.
    pub fn centre(&self) -> f64 {
        if self.values.is_empty() {
            return 0.0;
        }
        let precisions: Vec<_> = self.variances.iter().map(|variance| 1.0 / variance).collect();
        let near = |d: f64, precision: f64| biweight(d * d * precision, CENTRE_REACH);
        let starts: Vec<_> = spread_over(&sorted(self.values.iter().copied()), STARTS).collect();
        let height = |&c: &f64| sums(&self.values, &precisions, |d, p| [near(d - c, p), 0.0])[0];
        let heights: Vec<_> = starts.iter().map(height).collect();
        let least = RIVAL * heights.iter().copied().fold(0.0, f64::max);
        let is_peak = |&k: &usize| {
            let around = &heights[k.saturating_sub(1)..STARTS.min(k + 2)];
            around.iter().all(|other| heights[k] + 1e-6 >= other.max(least))
        };
        let peaks = (0..STARTS).filter(is_peak).map(|k| starts[k]);
        let mut centre = peaks.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        for _ in 0..ROUNDS {
            let [weight, pull] = sums(&self.values, &precisions, |d, p| {
                let weight = near(d - centre, p) * p;
                [weight, weight * (d - centre)]
            });
            centre += pull / weight;
        }
        centre
    }

    /// The variance that centred ratios have beyond their own. Changes widen the side that they
    /// are on, so the narrower side tells.
    pub fn excess_variance(&self) -> f64 {
        let of_side = |sign: f64| {
            let pairs = self.values.iter().zip(&self.variances);
            let side: Self =
                pairs.filter(|(d, _)| sign * **d > 0.0).map(|(d, v)| (d * d, *v)).collect();
            let mut excess = 0.0;
            for _ in 0..ROUNDS {
                let [weight, pull] = sums(&side.values, &side.variances, |square, variance| {
                    let precision = 1.0 / (variance + excess);
                    let weight = biweight(square * precision, WIDTH_REACH) * precision;
                    [
                        weight * precision,
                        weight * (square * precision * (1.0 / EXPECTED_SQUARE) - 1.0),
                    ]
                });
                // `max` also turns the NaN of an empty side into 0.
                excess = (excess + pull / weight).max(0.0);
                if excess == 0.0 {
                    break;
                }
            }
            excess
        };
        of_side(1.0).min(of_side(-1.0))
    }
}
