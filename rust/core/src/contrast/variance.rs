//! What the proteins together say about the variance of each (Smyth, SAGMB 3:3, 2004).
//!
//! Variances follow a scaled inverse χ², which is fitted by the moments of their logarithms.

use super::linear::Residual;
use super::order::{quantile, sorted};
use super::special::{log_bias, trigamma, trigamma_inverse};

/// Even where proteins seem to share one variance, a few do not. The prior's degrees of freedom
/// are at most a tenth of the proteins in their bin, taken within these bounds.
const MOST_PRIOR_DF: [f64; 2] = [10.0, 20.0];
const MOST_BINS: usize = 20;
/// A smaller sum of squares comes from equal values, and says nothing about the others.
const LEAST_SQUARES: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Prior {
    pub variance: f64,
    pub df: f64,
}

impl Prior {
    /// A protein's variance, moderated.
    pub fn posterior(self, residual: Residual) -> f64 {
        if self.df.is_infinite() {
            return self.variance;
        }
        (self.df * self.variance + residual.squares) / (self.df + residual.df as f64)
    }

    /// The prior of all proteins, as limma's `eBayes` reports it.
    pub fn classic(residuals: &[Residual]) -> Self {
        let used = residuals.iter().filter(|residual| residual.df > 0);
        let median = quantile(used.clone().map(|r| r.squares / r.df as f64), 0.5);
        let least = 1e-5 * if median > 0.0 { median } else { 1.0 };
        let (chi, mut moments) = (LogChi::new(residuals), Moments::default());
        let mut sum = 0.0;
        for residual in used {
            let variance = (residual.squares / residual.df as f64).max(least);
            moments.add(variance, &chi.0[residual.df]);
            sum += variance;
        }
        match moments.excess() {
            _ if moments.count < 2.0 => Self { variance: sum / moments.count, df: 0.0 },
            excess if excess > 0.0 => moments.prior(excess),
            _ => Self { variance: sum / moments.count, df: f64::INFINITY },
        }
    }
}

/// For each ν, the mean and the variance of ln(χ²/ν).
struct LogChi(Vec<[f64; 2]>);

impl LogChi {
    fn new(residuals: &[Residual]) -> Self {
        let most = residuals.iter().map(|residual| residual.df).max().unwrap_or(0);
        let halves = (0..=most).map(|df| df.max(1) as f64 / 2.0);
        Self(halves.map(|half| [log_bias(half), trigamma(half)]).collect())
    }
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
    by_chance: f64,
}

impl Moments {
    fn add(&mut self, variance: f64, &[bias, spread]: &[f64; 2]) {
        let log = libm::log(variance) - bias;
        self.count += 1.0;
        self.sum += log;
        self.squares += log * log;
        self.by_chance += spread;
    }

    /// How much more the log variances differ than chance would have it.
    fn excess(&self) -> f64 {
        let spread = (self.squares - self.sum * self.sum / self.count) / (self.count - 1.0);
        spread - self.by_chance / self.count
    }

    fn prior(&self, excess: f64) -> Prior {
        let half = trigamma_inverse(excess);
        Prior { variance: libm::exp(self.sum / self.count + log_bias(half)), df: 2.0 * half }
    }
}

/// The prior as it changes with a protein's level: fitted in bins, and straight between them.
pub struct Trend {
    levels: Vec<f64>,
    priors: Vec<Prior>,
}

impl Trend {
    /// None if fewer than `least` of the chosen proteins have replicates that differ.
    pub fn fit(
        levels: &[f64],
        residuals: &[Residual],
        chosen: impl Fn(usize) -> bool,
        least: usize,
    ) -> Option<Self> {
        let differ = |i: usize| residuals[i].df > 0 && residuals[i].squares > LEAST_SQUARES;
        let used: Vec<_> = (0..levels.len()).filter(|&i| differ(i) && chosen(i)).collect();
        if used.len() < least {
            return None;
        }
        let in_order = sorted(used.iter().map(|&i| levels[i]));
        let count = (used.len().isqrt() / 4).clamp(1, MOST_BINS);
        // Levels that only rounding sets apart stay in one bin.
        let edges: Vec<_> = (1..count).map(|k| in_order[k * used.len() / count] + 1e-9).collect();
        let (chi, mut bins) = (LogChi::new(residuals), vec![(0.0, Moments::default()); count]);
        for i in used {
            let (level, moments) = &mut bins[below(&edges, levels[i])];
            let Residual { squares, df } = residuals[i];
            *level += levels[i];
            moments.add(squares / df as f64, &chi.0[df]);
        }
        let knot = |(level, moments): (f64, Moments)| {
            let most_df = (moments.count / 10.0).clamp(MOST_PRIOR_DF[0], MOST_PRIOR_DF[1]);
            let excess = if moments.count > 1.0 { moments.excess() } else { 0.0 };
            (level / moments.count, moments.prior(excess.max(trigamma(most_df / 2.0))))
        };
        let (levels, priors) = bins.into_iter().filter(|bin| bin.1.count > 0.0).map(knot).unzip();
        Some(Self { levels, priors })
    }

    pub fn at(&self, level: f64) -> Prior {
        let next = below(&self.levels, level);
        if next == 0 || next == self.levels.len() {
            return self.priors[next.saturating_sub(1)];
        }
        let way = (level - self.levels[next - 1]) / (self.levels[next] - self.levels[next - 1]);
        let (low, high) = (self.priors[next - 1], self.priors[next]);
        Prior {
            variance: low.variance + way * (high.variance - low.variance),
            df: low.df + way * (high.df - low.df),
        }
    }
}

/// With so few edges, counting beats a search.
fn below(edges: &[f64], level: f64) -> usize {
    edges.iter().filter(|&&edge| edge < level).count()
}
