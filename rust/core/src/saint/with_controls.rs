//! The sweep for a study with controls, from which alone the background effects are learnt.

use super::Model;
use super::chain::{Chain, Start};
use super::data::{Data, Observation, Subset};
use super::draw::Normal;
use super::effects::Prior;
use super::odds::{Odds, Rule, to_probabilities};
use super::terms::Term;
use crate::random::SplitMix;
use crate::sparse::Cells;

const CAP: f32 = 500.0;
const LOW_MODE_CAP: f32 = 100.0;
/// How often a sweep walks each intercept, and π.
const WALK_CHANCE: f64 = 0.33;
const VAGUE: Normal = Normal::centred(100.0);
const EFFECTS: Prior = Prior { concentration: 1.0, base: VAGUE, step: 1.0 };
const START: Start = Start { dispersion: 1.1, alpha: EFFECTS, mu: EFFECTS, true_count: 100.0 };

pub struct WithControls {
    data: Data,
    all: Subset,
    candidates: Subset,
    /// The counts of the controls, with each prey's zeros merged into one.
    controls: Vec<Term>,
    control_mean: Vec<f32>,
    /// Counts far above their prey's controls, which inform its label of α whatever their state.
    enriched: Vec<Term>,
    /// What informs α when its pair is true: the enriched candidates, and the others.
    if_true: [Vec<(Term, u32)>; 2],
    low_mode: bool,
    min_fold: bool,
}

impl WithControls {
    /// `controls` holds the counts above zero; its runs are numbered as in `control_offset`.
    pub fn new(
        data: Data,
        controls: Cells,
        control_offset: &[f64],
        low_mode: bool,
        min_fold: bool,
    ) -> Self {
        let (mut totals, mut cut_off) = (vec![0.0; data.preys()], vec![0.0; data.preys()]);
        for (_, prey, count) in controls.iter() {
            totals[prey] += (count as f32).min(CAP);
            cut_off[prey] += (count as f32 - CAP).max(0.0);
        }
        let mut candidates = data.subset(|o, pair| o.count > 0.0 && pair.largest > 1.0);
        // Against capped controls, a count of thousands would pass for true even if every control
        // had it too. So it shrinks as much as the cap shrank its controls.
        for batch in &mut candidates.batches {
            for (count, prey) in batch.count.iter_mut().zip(batch.prey.map(|prey| prey as usize)) {
                *count /= 1.0 + cut_off[prey] / totals[prey].max(1.0);
            }
        }

        let control_mean: Vec<_> =
            totals.iter().map(|sum| sum / control_offset.len() as f32).collect();
        let is_enriched = |term: &Term| {
            let mean = control_mean[term.unit as usize];
            term.count >= 2.0 && mean > 0.0 && term.count > 2.0 * mean
        };
        let cap = if low_mode { LOW_MODE_CAP } else { CAP };
        let controls = control_terms(&data, controls, control_offset);
        let tests = data.observations.iter().map(|o| o.term(CAP));
        let enriched = (tests.chain(controls.iter().copied()).filter(is_enriched))
            .map(|term| Term { count: term.count.min(cap), ..term })
            .collect();
        let if_true = [true, false].map(|enriched| {
            (candidates.places.iter().map(|&place| data.observations[place]))
                .filter(|o| is_enriched(&o.term(CAP)) == enriched)
                .map(|o| (o.term(cap), o.pair))
                .collect()
        });
        let all = data.subset(|_, _| true);
        Self {
            data,
            all,
            candidates,
            controls,
            control_mean,
            enriched,
            if_true,
            low_mode,
            min_fold,
        }
    }

    fn walk_intercepts(&self, chain: &mut Chain) {
        let Chain { random, terms: [terms, _], .. } = chain;
        let in_state = |state| {
            let is_true = &chain.is_true[..];
            let judge = move |o: &Observation| (o.term(CAP), is_true[o.pair as usize] == state);
            self.data.observations.iter().map(judge)
        };
        if random.uniform() < WALK_CHANCE {
            let sets = [terms.select(in_state(true))];
            chain.alpha.walk_intercept(&mut chain.true_intercept, VAGUE, &sets, random);
        }
        if random.uniform() < WALK_CHANCE {
            let sets = [terms.select(in_state(false)), &self.controls];
            chain.mu.walk_intercept(&mut chain.false_intercept, VAGUE, &sets, random);
        }
    }

    fn update_effects(&self, chain: &mut Chain) {
        let Chain { random, terms: [enriched, others], .. } = chain;
        let is_true = &chain.is_true[..];
        let judge = |&(term, pair): &(Term, u32)| (term, is_true[pair as usize]);
        let enriched = enriched.select(self.if_true[0].iter().map(judge));
        let others = others.select(self.if_true[1].iter().map(judge));
        chain.alpha.update(
            &mut chain.true_intercept,
            &[&self.enriched, others],
            &[enriched, others],
            random,
        );
        chain.mu.update(&mut chain.false_intercept, &[&self.controls], &[&self.controls], random);
    }

    /// A pair is true with the mean probability of its replicates.
    fn draw_states(&self, chain: &mut Chain) {
        let odds = Odds {
            counts: chain.counts,
            true_effect: &chain.true_effect,
            false_effect: &chain.false_effect,
            run_effect: None,
            cap: if self.low_mode { LOW_MODE_CAP } else { f32::INFINITY },
            rule: Rule::Controls { mean: &self.control_mean, min_fold: self.min_fold },
        };
        odds.log_ratios(&self.candidates, &mut chain.probability);
        to_probabilities(chain.counts.level, chain.logit_pi, &mut chain.probability);
        self.candidates.sum_by_pair(&chain.probability, &mut chain.per_pair);
        let pairs = self.data.pairs.iter().zip(&chain.per_pair);
        for (is_true, (pair, &sum)) in chain.is_true.iter_mut().zip(pairs) {
            *is_true = chain.random.uniform() * f64::from(pair.replicates) < f64::from(sum);
        }
    }
}

fn control_terms(data: &Data, controls: Cells, control_offset: &[f64]) -> Vec<Term> {
    let term = |prey: usize, count: f64, run_offset: f64| Term {
        unit: prey as u32,
        count: (count as f32).min(CAP),
        offset: (data.prey_offset[prey] + run_offset) as f32,
    };
    let mut unseen = vec![control_offset.iter().copied().map(libm::exp).sum::<f64>(); data.preys()];
    let mut terms = Vec::new();
    for (run, prey, count) in controls.iter() {
        terms.push(term(prey, count, control_offset[run]));
        unseen[prey] -= libm::exp(control_offset[run]);
    }
    let zeros = unseen.iter().enumerate().filter(|(_, sum)| **sum > 0.0);
    terms.extend(zeros.map(|(prey, &sum)| term(prey, 0.0, libm::log(sum))));
    terms
}

impl Model for WithControls {
    type Extra = ();

    fn start(&self, random: SplitMix) -> (Chain<'_>, ()) {
        (Chain::new(&self.data, &self.candidates, &START, random), ())
    }

    fn sweep(&self, chain: &mut Chain, (): &mut ()) {
        self.walk_intercepts(chain);
        self.update_effects(chain);
        chain.refresh_means();
        self.draw_states(chain);
        if chain.random.uniform() < WALK_CHANCE {
            chain.walk_pi(&self.all, CAP, None, &[]);
        }
    }
}
