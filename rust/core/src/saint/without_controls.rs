//! The sweep for a study without controls, where background is what many baits pull down.

use super::Model;
use super::chain::{Chain, Start};
use super::data::{Data, Observation, Pair, Subset};
use super::draw::Normal;
use super::effects::{Effects, Prior};
use super::odds::{Odds, Rule, to_probabilities};
use super::terms::{Selection, Term};
use crate::random::SplitMix;

const CAP: f32 = 1000.0;
const ALPHA_CAP: f32 = 50.0;
/// How often a sweep walks each intercept, and π.
const WALK_CHANCE: f64 = 0.2;
const INTERCEPT: Normal = Normal::centred(1000.0);

pub struct WithoutControls {
    data: Data,
    all: Subset,
    candidates: Subset,
    /// For each prey, its number of observations.
    observed: Vec<f32>,
    /// For each prey, 1 if it is frequent and 0 if not.
    frequent: Vec<f32>,
    /// For each prey, the zeros of the runs in which it has no observation.
    absences: Vec<Term>,
    /// Those of the rare preys.
    implied_zeros: Vec<Term>,
    /// A prey that is true in more observations than this is a contaminant.
    most_true: f64,
}

/// The run effects γ of one chain.
pub struct RunEffects {
    gamma: Effects,
    /// γ for each run, as of its last update.
    effects: Vec<f32>,
    /// Scratch space for the observations of the true pairs.
    chosen: Selection<Observation>,
}

impl WithoutControls {
    /// The frequencies are shares of the runs: SAINT's `fthres` and `fgroup`.
    pub fn new(data: Data, max_frequency: f64, rare_frequency: f64) -> Self {
        let runs = data.runs as f32;
        let boundary = (rare_frequency * data.runs as f64).floor() as f32;
        let observed = sum_by_prey(&data, |_| 1.0);
        let offsets = sum_by_prey(&data, |o| o.offset);
        let absent = |prey: usize| {
            let offset = libm::logf(runs - observed[prey]) + offsets[prey] / observed[prey];
            Term { unit: prey as u32, count: 0.0, offset }
        };
        let absences: Vec<_> = (0..data.preys()).map(absent).collect();
        let is_rare = |term: &Term| observed[term.unit as usize] < boundary;
        Self {
            all: data.subset(|_, _| true),
            candidates: data.subset(|_, pair| can_be_true(pair)),
            frequent: observed.iter().map(|&m| f32::from(m > boundary)).collect(),
            implied_zeros: absences.iter().copied().filter(is_rare).collect(),
            absences,
            observed,
            most_true: max_frequency * data.runs as f64,
            data,
        }
    }

    fn update_true_effects(&self, chain: &mut Chain, runs: &mut RunEffects) {
        let Chain { random, true_intercept, terms: [all, seen], .. } = chain;
        let (observations, is_true) = (self.data.observations.iter(), &chain.is_true[..]);
        let chosen =
            runs.chosen.select(observations.map(|&o| (o, is_true[o.pair as usize]))).iter();
        let term = |o: &Observation, cap| Term {
            offset: o.offset + runs.effects[o.run as usize],
            ..o.term(cap)
        };
        if random.uniform() < WALK_CHANCE {
            let all = all.select(chosen.clone().map(|o| (term(o, CAP), true)));
            chain.alpha.walk_intercept(true_intercept, INTERCEPT, &[all], random);
        }
        let for_atoms = all.select(chosen.clone().map(|o| (term(o, ALPHA_CAP), true)));
        let for_labels = seen.select(for_atoms.iter().map(|&term| (term, term.count > 0.0)));
        chain.alpha.update(true_intercept, &[for_labels], &[for_atoms], random);

        let alpha: Vec<_> = chain.alpha.values(0.0).collect();
        let by_run = seen.select(chosen.map(|o| {
            let offset = o.offset + alpha[o.prey as usize];
            (Term { unit: o.run, offset, ..o.term(CAP) }, o.count > 0.0)
        }));
        runs.gamma.update(true_intercept, &[by_run], &[by_run], random);
        runs.effects = runs.gamma.values(0.0).collect();
    }

    fn update_background(&self, chain: &mut Chain) {
        let Chain { random, false_intercept, terms: [all, infrequent], .. } = chain;
        let (observations, is_true) = (self.data.observations.iter(), &chain.is_true[..]);
        let all = all.select(observations.map(|o| (o.term(CAP), !is_true[o.pair as usize])));
        let zeros = &self.implied_zeros[..];
        if random.uniform() < WALK_CHANCE {
            chain.mu.walk_intercept(false_intercept, INTERCEPT, &[all, zeros], random);
        }
        let infrequent = infrequent
            .select(all.iter().map(|&term| (term, self.frequent[term.unit as usize] == 0.0)));
        chain.mu.update(false_intercept, &[all, zeros], &[infrequent, zeros], random);
    }

    /// A pair's replicates are judged together.
    fn draw_states(&self, chain: &mut Chain, runs: &RunEffects) {
        let odds = Odds {
            counts: chain.counts,
            true_effect: &chain.true_effect,
            false_effect: &chain.false_effect,
            run_effect: Some(&runs.effects),
            cap: CAP,
            rule: Rule::Frequency { frequent: &self.frequent },
        };
        odds.log_ratios(&self.candidates, &mut chain.probability);
        self.candidates.sum_by_pair(&chain.probability, &mut chain.per_pair);
        to_probabilities(chain.counts.level, chain.logit_pi, &mut chain.probability);
        to_probabilities(chain.counts.level, chain.logit_pi, &mut chain.per_pair);
        let pairs = self.data.pairs.iter().zip(&chain.per_pair);
        for (is_true, (pair, &probability)) in chain.is_true.iter_mut().zip(pairs) {
            *is_true = (chain.random.uniform() < f64::from(probability)) & can_be_true(pair);
        }
    }

    fn clear_contaminants(&self, chain: &mut Chain) {
        let mut true_observations = vec![0; self.data.preys()];
        for (pair, &is_true) in self.data.pairs.iter().zip(&chain.is_true) {
            true_observations[pair.prey as usize] += pair.replicates * u32::from(is_true);
        }
        let allowed = |prey: u32| f64::from(true_observations[prey as usize]) <= self.most_true;
        for (pair, is_true) in self.data.pairs.iter().zip(&mut chain.is_true) {
            *is_true &= allowed(pair.prey);
        }
        let batches = self.candidates.batches.iter();
        let lanes = batches.flat_map(|batch| batch.prey.iter().zip(&batch.count));
        for (probability, (&prey, &count)) in chain.probability.iter_mut().zip(lanes) {
            *probability *= f32::from(allowed(prey) & (count > 0.0));
        }
    }

    /// Each prey that is not frequent adds one pair, of its zeros in the other runs.
    fn walk_pi(&self, chain: &mut Chain, runs: &RunEffects) {
        let gamma_sums = sum_by_prey(&self.data, |o| runs.effects[o.run as usize]);
        let log_ratio = |prey: usize| {
            let mean = |effect: f32| libm::expf(self.absences[prey].offset + effect);
            let gamma = gamma_sums[prey] / self.observed[prey];
            mean(chain.false_effect[prey]) - mean(chain.true_effect[prey] + gamma)
        };
        let infrequent = (0..self.data.preys()).filter(|&prey| self.frequent[prey] == 0.0);
        let further: Vec<_> = infrequent.map(log_ratio).collect();
        chain.walk_pi(&self.all, CAP, Some(&runs.effects), &further);
    }
}

fn can_be_true(pair: &Pair) -> bool {
    pair.largest > 1.0 || pair.detections >= 3
}

fn sum_by_prey(data: &Data, value: impl Fn(&Observation) -> f32) -> Vec<f32> {
    let mut sums = vec![0.0; data.preys()];
    for observation in &data.observations {
        sums[observation.prey as usize] += value(observation);
    }
    sums
}

impl Model for WithoutControls {
    type Extra = RunEffects;

    fn start(&self, random: SplitMix) -> (Chain<'_>, RunEffects) {
        let (preys, runs) = (self.data.preys(), self.data.runs);
        let prior = |units: usize, mean, variance, step| Prior {
            concentration: units as f64 / 10.0,
            base: Normal { mean, variance },
            step,
        };
        let (alpha, mu) = (prior(preys, 0.0, 100.0, 1.0), prior(preys, -1.0, 10.0, 0.1));
        let start = Start { dispersion: 1.0, alpha, mu, true_count: 5.0 };
        let mut chain = Chain::new(&self.data, &self.candidates, &start, random);
        let gamma =
            Effects::new(prior(runs, 0.0, 10.0, 0.25), chain.counts, runs, 0.0, &mut chain.random);
        (chain, RunEffects { gamma, effects: vec![0.0; runs], chosen: Selection::default() })
    }

    fn sweep(&self, chain: &mut Chain, runs: &mut RunEffects) {
        self.update_true_effects(chain, runs);
        self.update_background(chain);
        chain.refresh_means();
        self.draw_states(chain, runs);
        self.clear_contaminants(chain);
        if chain.random.uniform() < WALK_CHANCE {
            self.walk_pi(chain, runs);
        }
    }
}
