//! The field's two weights: a logistic regression of the states on their support, within bounds.

use std::ops::RangeInclusive;

const BETA: RangeInclusive<f64> = -15.0..=15.0;
const GAMMA: RangeInclusive<f64> = 0.0..=10.0;

pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The observed pairs that have one value of the support.
#[derive(Clone, Copy, Default)]
pub struct Bin {
    pub support: f64,
    pub pairs: f64,
    /// The sum of the pairs' shares of replicates that are on.
    pub pairs_on: f64,
    pub cells: f64,
    pub cells_on: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Weights {
    pub beta: f64,
    pub gamma: f64,
}

impl Weights {
    pub fn prior_log_odds(self, support: f64) -> f64 {
        self.beta + self.gamma * support
    }

    /// The log probability of the cells' states.
    pub fn log_likelihood(self, bins: &[Bin]) -> f64 {
        let term = |bin: &Bin| {
            let odds = self.prior_log_odds(bin.support);
            bin.cells_on * odds - bin.cells * (odds.max(0.0) + (-odds.abs()).exp().ln_1p())
        };
        bins.iter().map(term).sum()
    }

    /// Maximises the likelihood of the pairs' states: over γ, with the best β for each γ.
    pub fn fit(bins: &[Bin]) -> Self {
        let best_beta = |gamma| {
            maximise(BETA, |beta| {
                let (slope, curvature) = Self { beta, gamma }.derivatives(bins);
                (slope[0], curvature[0])
            })
        };
        let gamma = maximise(GAMMA, |gamma| {
            let beta = best_beta(gamma);
            let (slope, [bb, bg, gg]) = Self { beta, gamma }.derivatives(bins);
            let beta_is_free = beta > *BETA.start() && beta < *BETA.end();
            (slope[1], if beta_is_free { gg - bg * bg / bb } else { gg })
        });
        Self { beta: best_beta(gamma), gamma }
    }

    /// The gradient, and the three entries of the negated Hessian.
    fn derivatives(self, bins: &[Bin]) -> ([f64; 2], [f64; 3]) {
        bins.iter().fold(Default::default(), |([b, g], [bb, bg, gg]), bin| {
            let odds = self.prior_log_odds(bin.support);
            let (on, off, s) = (logistic(odds), logistic(-odds), bin.support);
            // Written with both tails, so that it does not round to 0 where `on` rounds to 1.
            let residual = bin.pairs_on * off - (bin.pairs - bin.pairs_on) * on;
            let weight = bin.pairs * on * off;
            ([b + residual, g + residual * s], [bb + weight, bg + weight * s, gg + weight * s * s])
        })
    }
}

/// Where a concave function peaks, given its slope and negated curvature. Newton steps that would
/// leave the bracket, or that shrink too slowly, give way to bisection.
fn maximise(range: RangeInclusive<f64>, derivatives: impl Fn(f64) -> (f64, f64)) -> f64 {
    const PRECISION: f64 = 1e-11;
    let (mut low, mut high) = range.into_inner();
    // A slope that is only rounding error, as when all pairs have one support, is no reason to move.
    if derivatives(low).0 <= PRECISION {
        return low;
    }
    if derivatives(high).0 >= 0.0 {
        return high;
    }
    let (mut x, mut step) = (low + (high - low) / 2.0, high - low);
    while step > PRECISION {
        let (slope, curvature) = derivatives(x);
        *(if slope > 0.0 { &mut low } else { &mut high }) = x;
        let newton = x + slope / curvature;
        let is_good = (low..=high).contains(&newton) && (newton - x).abs() <= step / 2.0;
        let next = if is_good { newton } else { low + (high - low) / 2.0 };
        (x, step) = (next, (next - x).abs());
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bin(support: f64, pairs_on: f64) -> Bin {
        Bin { support, pairs: 100.0, pairs_on, ..Bin::default() }
    }

    #[test]
    fn two_bins_are_fitted_exactly() {
        let weights = Weights::fit(&[bin(0.0, 20.0), bin(2.0, 90.0)]);
        assert!((logistic(weights.prior_log_odds(0.0)) - 0.2).abs() < 1e-10);
        assert!((logistic(weights.prior_log_odds(2.0)) - 0.9).abs() < 1e-10);
    }

    #[test]
    fn the_weights_stay_in_their_bounds() {
        assert_eq!(Weights::fit(&[bin(0.0, 60.0), bin(1.0, 10.0)]).gamma, 0.0);
        assert_eq!(Weights::fit(&[bin(0.0, 60.0), bin(0.5, 100.0)]).gamma, 10.0);
        assert_eq!(Weights::fit(&[bin(0.0, 0.0)]).beta, -15.0);
    }
}
