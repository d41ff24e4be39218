//! The likelihood of counts as a function of one effect.
//!
//! With s = η^(−1/2) for the dispersion η, and h = sλ + (1 − s)y, a count y of mean λ has the log
//! density g = ln(sλ) + (y − 1) ln h − h, less ln y!. As g(0) = −sλ is linear in the mean, any
//! number of zeros can be merged into one.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use crate::vector::{exp, ln};

pub const LANES: usize = 16;
pub type Lanes = [f32; LANES];

/// Log means are held within this of zero. Only their sum may be bounded: without controls, the
/// effects of preys and runs drift far apart and cancel.
const LARGEST_LOG: f32 = 40.0;

#[inline(always)]
pub fn bounded<S: Simd>(log_mean: f32x16<S>) -> f32x16<S> {
    log_mean.clamp(-LARGEST_LOG, LARGEST_LOG)
}

/// A count whose log mean is `offset` plus its unit's effect and the intercept.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub unit: u32,
    pub count: f32,
    pub offset: f32,
}

impl Default for Term {
    /// No evidence at all.
    fn default() -> Self {
        Self { unit: 0, count: 0.0, offset: f32::NEG_INFINITY }
    }
}

/// A list that is refilled in every sweep.
#[derive(Debug, Default)]
pub struct Selection<T> {
    buffer: Vec<T>,
}

impl<T: Copy + Default> Selection<T> {
    /// Keeps the items that come with `true`, without a branch: the states are random.
    #[inline]
    pub fn select(&mut self, candidates: impl ExactSizeIterator<Item = (T, bool)>) -> &[T] {
        if self.buffer.len() < candidates.len() {
            self.buffer.resize(candidates.len(), T::default());
        }
        let (buffer, mut len) = (&mut self.buffer[..], 0);
        for (item, keep) in candidates {
            buffer[len] = item;
            len += usize::from(keep);
        }
        &buffer[..len]
    }
}

/// The generalised Poisson distribution of one dispersion, on one instruction set.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub level: Level,
    pub s: f32,
}

impl Counts {
    pub fn new(dispersion: f32) -> Self {
        Self { level: crate::vector::level(), s: dispersion.sqrt().recip() }
    }

    /// g(y; a) − g(y; b), from ln(a/b) and the two means.
    #[inline(always)]
    pub fn log_ratio<S: Simd>(
        self,
        y: f32x16<S>,
        log_fold: f32x16<S>,
        means: [f32x16<S>; 2],
    ) -> f32x16<S> {
        let [a, b] = means;
        let spread = y * (1.0 - self.s);
        let folds = ln(a.mul_add(self.s, spread) / b.mul_add(self.s, spread));
        let zero = f32x16::splat(y.token(), 0.0);
        (b - a).mul_add(self.s, y.simd_gt(0.0).select(folds.mul_add(y - 1.0, log_fold), zero))
    }

    /// Adds to each unit's lanes the log likelihood of its terms at each of the `effects`.
    pub fn add_fits(self, terms: &[Term], effects: &Lanes, fits: &mut [Lanes]) {
        dispatch!(self.level, simd => self.add_fits_on(simd, terms, effects, fits));
    }

    /// Terms are measured from a perfect fit, so that long sums stay exact in single precision.
    #[inline(always)]
    fn add_fits_on<S: Simd>(self, simd: S, terms: &[Term], effects: &Lanes, fits: &mut [Lanes]) {
        let effects = f32x16::load_array_ref(simd, effects);
        for term in terms {
            let (y, log_mean) = (term.count.max(1.0), bounded(effects + term.offset));
            let relative = exp(log_mean) * (self.s / y);
            let folds = ln(relative + (1.0 - self.s));
            let linear = (relative - self.s).mul_add(-y, log_mean * term.count.min(1.0));
            let fit = &mut fits[term.unit as usize];
            (f32x16::load_array_ref(simd, fit) + folds.mul_add(y - 1.0, linear)).store_array(fit);
        }
    }

    /// For each label, the change in its terms' log likelihood if its effect took its step.
    pub fn gains(
        self,
        terms: &[Term],
        labels: &[u8],
        effects: &Lanes,
        steps: &Lanes,
    ) -> [f64; LANES] {
        // One sum for each label and lane, so that no addition waits for the one before.
        let mut sums = [[0.0; LANES]; LANES];
        let (whole, rest) = terms.as_chunks::<LANES>();
        let last = std::array::from_fn(|i| rest.get(i).copied().unwrap_or_default());
        dispatch!(self.level, simd => {
            for terms in whole.iter().chain([&last]) {
                let (mut label, mut columns) = ([0; LANES], [[0.0; LANES]; 3]);
                for (i, term) in terms.iter().enumerate() {
                    label[i] = usize::from(labels[term.unit as usize]) % LANES;
                    columns[0][i] = term.count;
                    columns[1][i] = term.offset + effects[label[i]];
                    columns[2][i] = steps[label[i]];
                }
                let y = f32x16::load_array(simd, columns[0]);
                let mean = exp(bounded(f32x16::load_array(simd, columns[1])));
                let step = f32x16::load_array(simd, columns[2]);
                let gain = self.log_ratio(y, step, [mean * exp(step), mean]).to_array();
                for i in 0..LANES {
                    sums[label[i]][i] += f64::from(gain[i]);
                }
            }
        });
        sums.map(|lanes| lanes.iter().sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log_likelihood(s: f32, terms: &[Term], unit: u32, effect: f32) -> f64 {
        let density = |term: &Term| {
            let (s, y) = (f64::from(s), f64::from(term.count));
            let mean = f64::from(term.offset + effect).exp();
            let h = s * mean + (1.0 - s) * y;
            (s * mean).ln() + (y - 1.0) * h.ln() - h
        };
        terms.iter().filter(|term| term.unit == unit).map(density).sum()
    }

    #[test]
    fn vector_likelihoods_are_those_of_the_formula() {
        let term =
            |i: u32| Term { unit: i % 2, count: (i * i % 23) as f32, offset: i as f32 / 9.0 };
        let terms: Vec<_> = (0..37).map(term).collect();
        let effects: Lanes = std::array::from_fn(|h| h as f32 - 12.0);
        let steps: Lanes = std::array::from_fn(|h| 0.1 * h as f32 - 0.8);
        let close = |ours: f64, exact: f64| (ours - exact).abs() < 1e-3 + 1e-5 * exact.abs();
        for (_, level) in crate::vector::levels() {
            for s in [1.0, 0.9] {
                let mut fits = [[0.0; LANES]; 2];
                Counts { level, s }.add_fits(&terms, &effects, &mut fits);
                let gains = Counts { level, s }.gains(&terms, &[3, 11], &effects, &steps);
                for (unit, label) in [(0, 3), (1, 11)] {
                    let exact = |effect| log_likelihood(s, &terms, unit, effect);
                    let (fit, now) = (fits[unit as usize], exact(effects[label]));
                    assert!(close(gains[label], exact(effects[label] + steps[label]) - now));
                    for h in 0..LANES {
                        assert!(close(f64::from(fit[h] - fit[label]), exact(effects[h]) - now));
                    }
                }
            }
        }
    }
}
