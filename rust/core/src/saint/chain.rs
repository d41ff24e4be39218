//! The state of one chain, and the steps that both variants take.

use super::Means;
use super::data::{Data, Subset};
use super::draw::{accepts, standard_normal};
use super::effects::{Effects, Prior};
use super::odds::{Odds, Rule, mixture_gain};
use super::terms::{Counts, LANES, Selection, Term};
use crate::random::SplitMix;

const FIRST_PI: f64 = 0.1;
const PI_STEP: f64 = 0.1;
const FIRST_SPREAD: f64 = 2.0;

/// What sets a variant's chains apart at the start.
pub struct Start {
    pub dispersion: f32,
    pub alpha: Prior,
    pub mu: Prior,
    /// A pair with such a count starts as true.
    pub true_count: f32,
}

pub struct Chain<'a> {
    data: &'a Data,
    /// The observations of the pairs that can be true.
    candidates: &'a Subset,
    pub(super) counts: Counts,
    pub(super) random: SplitMix,
    pub(super) true_intercept: f64,
    pub(super) false_intercept: f64,
    pub(super) logit_pi: f64,
    pub(super) alpha: Effects,
    pub(super) mu: Effects,
    /// Z, for each pair.
    pub(super) is_true: Vec<bool>,
    /// ln T and ln F for each prey at offset 0, as of `refresh_means`.
    pub(super) true_effect: Vec<f32>,
    pub(super) false_effect: Vec<f32>,
    /// For each candidate, the probability in this sweep.
    pub(super) probability: Vec<f32>,
    // Scratch space.
    pub(super) terms: [Selection<Term>; 2],
    pub(super) per_pair: Vec<f32>,
    per_observation: Vec<f32>,
    sums: Sums,
}

struct Sums {
    probability: Vec<f64>,
    state: Vec<u32>,
    background: Vec<f64>,
}

impl Sums {
    fn new(data: &Data, candidates: &Subset) -> Self {
        Self {
            probability: vec![0.0; candidates.places.len()],
            state: vec![0; data.pairs.len()],
            background: vec![0.0; data.preys()],
        }
    }
}

impl<'a> Chain<'a> {
    pub(super) fn new(
        data: &'a Data,
        candidates: &'a Subset,
        start: &Start,
        mut random: SplitMix,
    ) -> Self {
        let counts = Counts::new(start.dispersion);
        let vectors = |len: usize| vec![0.0; len.next_multiple_of(LANES)];
        Self {
            data,
            candidates,
            counts,
            true_intercept: 0.0,
            false_intercept: 0.0,
            logit_pi: libm::log(FIRST_PI / (1.0 - FIRST_PI)),
            alpha: Effects::new(start.alpha, counts, data.preys(), FIRST_SPREAD, &mut random),
            mu: Effects::new(start.mu, counts, data.preys(), FIRST_SPREAD, &mut random),
            random,
            is_true: data.pairs.iter().map(|pair| pair.largest >= start.true_count).collect(),
            true_effect: Vec::new(),
            false_effect: Vec::new(),
            probability: vectors(candidates.places.len()),
            terms: Default::default(),
            per_pair: vectors(data.pairs.len()),
            per_observation: vectors(data.observations.len()),
            sums: Sums::new(data, candidates),
        }
    }

    pub(super) fn refresh_means(&mut self) {
        self.true_effect.clear();
        self.true_effect.extend(self.alpha.values(self.true_intercept));
        self.false_effect.clear();
        self.false_effect.extend(self.mu.values(self.false_intercept));
    }

    /// One Metropolis step of π, on `all` observations and on further pairs with these log ratios.
    pub(super) fn walk_pi(
        &mut self,
        all: &Subset,
        cap: f32,
        run_effect: Option<&[f32]>,
        further: &[f32],
    ) {
        let (counts, true_effect, false_effect) =
            (self.counts, &self.true_effect, &self.false_effect);
        let odds = Odds { counts, true_effect, false_effect, run_effect, cap, rule: Rule::Plain };
        odds.log_ratios(all, &mut self.per_observation);
        all.sum_by_pair(&self.per_observation, &mut self.per_pair);
        let step = PI_STEP * standard_normal(&mut self.random);
        let gain = |ratios| mixture_gain(counts.level, self.logit_pi, step, ratios);
        if accepts(&mut self.random, gain(&self.per_pair) + gain(further)) {
            self.logit_pi += step;
        }
    }

    /// Adds the present state to the sums.
    pub(super) fn record(&mut self) {
        let Sums { probability, state, background } = &mut self.sums;
        probability.iter_mut().zip(&self.probability).for_each(|(sum, &p)| *sum += f64::from(p));
        state.iter_mut().zip(&self.is_true).for_each(|(sum, &z)| *sum += u32::from(z));
        background.iter_mut().zip(self.mu.values(0.0)).for_each(|(sum, mu)| *sum += f64::from(mu));
    }

    /// The means over the `sweeps` that were recorded since the last call.
    pub(super) fn take_means(&mut self, sweeps: u64) -> Means {
        let sums = std::mem::replace(&mut self.sums, Sums::new(self.data, self.candidates));
        let mean = |sum: f64| sum / sweeps as f64;
        let mut probability = vec![0.0; self.data.observations.len()];
        for (&place, sum) in self.candidates.places.iter().zip(sums.probability) {
            probability[place] = mean(sum);
        }
        Means {
            probability,
            state: sums.state.into_iter().map(f64::from).map(mean).collect(),
            background: sums.background.into_iter().map(mean).collect(),
        }
    }
}
