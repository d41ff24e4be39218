//! How much likelier each count is as a true interaction than as background.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::data::{Batch, Subset};
use super::terms::{Counts, LANES, bounded};
use crate::vector::{exp, ln, ln_1p};

/// The factor by which a true mean must exceed the background, where a rule asks for it.
const LEAST_FOLD: f32 = 5.0;
const LEAST_BACKGROUND: f32 = 0.1;

/// The current log means at offset 0, and the rule that turns them into odds.
pub struct Odds<'a> {
    pub counts: Counts,
    pub true_effect: &'a [f32],
    pub false_effect: &'a [f32],
    /// For each run, a further term of the true log mean.
    pub run_effect: Option<&'a [f32]>,
    /// Counts are cut off here.
    pub cap: f32,
    pub rule: Rule<'a>,
}

#[derive(Clone, Copy)]
pub enum Rule<'a> {
    /// The means as they are.
    Plain,
    /// Each prey's mean in the controls is a floor of its background.
    Controls { mean: &'a [f32], min_fold: bool },
    /// A prey with a 1 here is frequent, and needs the least fold.
    Frequency { frequent: &'a [f32] },
}

impl Odds<'_> {
    /// Writes g(y; T) − g(y; F) for each observation.
    pub fn log_ratios(&self, observations: &Subset, ratios: &mut [f32]) {
        dispatch!(self.counts.level, simd => {
            for (batch, out) in observations.batches.iter().zip(ratios.as_chunks_mut().0) {
                self.log_ratio(simd, batch).store_array(out);
            }
        });
    }

    #[inline(always)]
    fn log_ratio<S: Simd>(&self, simd: S, batch: &Batch) -> f32x16<S> {
        let offset = f32x16::load_array_ref(simd, &batch.offset);
        let mut log_t = offset + gather(simd, self.true_effect, &batch.prey);
        if let Some(effects) = self.run_effect {
            log_t += gather(simd, effects, &batch.run);
        }
        let log_f = offset + gather(simd, self.false_effect, &batch.prey);
        let (mut t, mut f) = (exp(bounded(log_t)), exp(bounded(log_f)));
        let mut x = f32x16::load_array_ref(simd, &batch.count);
        let mut possible = x.simd_ge(0.0);
        match self.rule {
            Rule::Plain => {}
            Rule::Controls { mean, min_fold } => {
                let background = f.max(gather(simd, mean, &batch.prey));
                t = if min_fold { t.max(background * LEAST_FOLD) } else { t };
                possible = t.simd_ge(background);
                f = f.max(LEAST_BACKGROUND);
                x = t.simd_gt(f).select(x.min(t), x);
            }
            Rule::Frequency { frequent } => {
                let raised = t.simd_lt(f) | gather(simd, frequent, &batch.prey).simd_gt(0.0);
                f = f.max(LEAST_BACKGROUND);
                t = raised.select(t.max(f * LEAST_FOLD), t);
            }
        }
        let ratio = self.counts.log_ratio(x.min(self.cap), ln(t / f), [t, f]);
        possible.select(ratio, f32x16::splat(simd, f32::NEG_INFINITY))
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, values: &[f32], places: &[u32; LANES]) -> f32x16<S> {
    let mut lanes = [0.0; LANES];
    for (lane, &place) in lanes.iter_mut().zip(places) {
        *lane = values[place as usize];
    }
    f32x16::load_array(simd, lanes)
}

/// Beyond this a probability is 0 or 1, which also keeps slow subnormal numbers away.
const SURE_LOGIT: f32 = 40.0;

#[inline(always)]
fn logistic<S: Simd>(logit: f32x16<S>) -> f32x16<S> {
    let probability = (exp(-logit.clamp(-SURE_LOGIT, SURE_LOGIT)) + 1.0).recip();
    logit.simd_gt(-SURE_LOGIT).select(probability, f32x16::splat(logit.token(), 0.0))
}

/// Turns whole vectors of log ratios into probabilities, given the prior logit.
pub fn to_probabilities(level: Level, logit: f64, ratios: &mut [f32]) {
    dispatch!(level, simd => {
        for lanes in ratios.as_chunks_mut().0 {
            logistic(f32x16::load_array_ref(simd, lanes) + logit as f32).store_array(lanes);
        }
    });
}

/// The change in Σ ln(π·e^ratio + 1 − π) when logit π takes a step.
pub fn mixture_gain(level: Level, logit: f64, step: f64, ratios: &[f32]) -> f64 {
    let (whole, rest) = ratios.as_chunks::<LANES>();
    // A ratio of 0 favours no value of π.
    let last = std::array::from_fn(|i| rest.get(i).copied().unwrap_or_default());
    let growth = libm::expm1(step);
    let prior_gain = libm::log1p(growth / (1.0 + libm::exp(-logit))) as f32;
    let mut gain = 0.0;
    dispatch!(level, simd => {
        for lanes in whole.iter().chain([&last]) {
            let posterior = logistic(f32x16::load_array_ref(simd, lanes) + logit as f32);
            gain += f64::from((ln_1p(posterior * growth as f32) - prior_gain).reduce_sum());
        }
    });
    gain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mixture_gain_is_that_of_the_formula() {
        let ratios: Vec<_> = (0..21).map(|i| (i * i) as f32 - 90.0).collect();
        let exact = |logit: f64| -> f64 {
            let pi = 1.0 / (1.0 + (-logit).exp());
            ratios.iter().map(|&ratio| (pi * f64::from(ratio).exp() + 1.0 - pi).ln()).sum()
        };
        for (_, level) in crate::vector::levels() {
            let gain = mixture_gain(level, -2.0, 0.3, &ratios);
            assert!((gain - (exact(-1.7) - exact(-2.0))).abs() < 1e-4);
        }
    }
}
