//! The Markov random field, fitted by iterated conditional modes.
//!
//! One round sets every state to (log odds > 0), recomputes the support, and refits β and γ.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use rayon::prelude::*;

use super::logistic::{Bin, Weights, logistic};
use super::support::{Credits, Difference, Ledger, Lending};
use super::{Bait, Data, Neighbours, Options, PreyModel, largest, mean};
use crate::lists::Texts;
use crate::{Job, Result};

const MOST_ROUNDS: usize = 15;
const CONVERGED_RATIO: f64 = 1.001;

/// For each pair.
#[derive(Default)]
pub struct Scores {
    pub mean_probability: Vec<f64>,
    pub best_probability: Vec<f64>,
    pub lowest_log_odds: Vec<f64>,
}

pub struct PlainFit {
    weights: Weights,
    pub scores: Scores,
}

pub struct Field<'a> {
    data: Data<'a>,
    baits: &'a [Bait],
    options: Options,
    job: &'a Job,
    /// For each cell, its log likelihood ratio and whether it is zeroed.
    llr: Vec<f64>,
    zeroed: Vec<bool>,
    /// For each prey, the ratio of an absent value.
    absent_llr: Vec<f64>,
}

/// The states and the support of a bait that pulled nothing down.
struct Blank {
    on: Vec<bool>,
    support: Vec<i32>,
}

#[derive(Default)]
struct BaitState {
    /// For each pair, summed over the replicates.
    support: Vec<i32>,
    /// The support of the preys that are no pair of this bait.
    other_support: Vec<Difference>,
    /// The preys that lend support.
    on: Vec<Difference>,
}

/// What one bait adds to the fit of the weights.
struct Evidence {
    bins: Vec<Bin>,
    llr_of_cells_on: f64,
}

impl<'a> Field<'a> {
    pub(super) fn new(
        data: Data<'a>,
        baits: &'a [Bait],
        models: &[impl PreyModel],
        options: Options,
        job: &'a Job,
    ) -> Self {
        let absent_llr: Vec<f64> = models.iter().map(|m| m.log_likelihood_ratio(0.0)).collect();
        let judge = |pair: usize, value: f64| {
            let prey = data.prey[pair] as usize;
            if value == 0.0 || data.is_bait[pair] {
                return (absent_llr[prey], true);
            }
            (models[prey].log_likelihood_ratio(value), models[prey].is_zeroed(value))
        };
        let pairs = baits.par_iter().flat_map_iter(Bait::cells);
        let cells = pairs.flat_map_iter(|(pair, cells)| {
            data.values[cells].iter().map(move |&value| judge(pair, value))
        });
        let (llr, zeroed) = cells.unzip();
        Self { data, baits, options, job, llr, zeroed, absent_llr }
    }

    pub fn fit_plain(&self) -> Result<PlainFit> {
        let mut states = self.unsupported();
        let weights = self.iterate(&mut states, None, &mut self.blank())?;
        Ok(PlainFit { weights, scores: self.scores(&states, weights) })
    }

    pub fn fit_with_prior(
        &self,
        neighbours: &Neighbours,
        plain: &PlainFit,
        ids: &[String],
    ) -> Result<(Scores, Texts)> {
        let lending = Lending { neighbours, only_to_earlier: self.options.classic };
        let (mut states, mut blank) = (self.unsupported(), self.blank());
        if !self.options.classic {
            // Support is fixed once, so that boosted preys cannot boost each other in turn.
            self.for_baits(&mut states, |bait, state, ledger| {
                let is_on = |&cell: &usize| self.probability(cell, plain.weights.beta) > 0.5;
                let counts = bait.cells().map(|(_, cells)| cells.filter(is_on).count() as i32);
                state.on = self.differences(bait, counts, &blank).collect();
                self.receive_support(bait, state, lending, &blank, ledger);
                state.other_support = Vec::new();
                Ok(())
            })?;
        }
        let moving = self.options.classic.then_some(lending);
        let weights = self.iterate(&mut states, moving, &mut blank)?;

        let (bytes, job) = (AtomicUsize::new(0), self.job);
        let credits = Credits { lending, ids, blank_on: &blank.on, bytes, job };
        let texts = self.for_baits(&mut states, |bait, state, ledger| {
            let pairs = self.preys(bait).zip(state.support.iter().copied());
            credits.of_bait(pairs, &state.on, bait.replicates as i32, ledger)
        })?;
        Ok((self.scores(&states, weights), Texts::concatenate(texts)))
    }

    /// With `moving`, the support follows the states; without, it stays as it is.
    fn iterate(
        &self,
        states: &mut [BaitState],
        moving: Option<Lending>,
        blank: &mut Blank,
    ) -> Result<Weights> {
        let (mut weights, mut previous) = (Weights::default(), f64::NEG_INFINITY);
        for _ in 0..MOST_ROUNDS {
            let earlier = moving.map(|lending| self.update_blank(blank, weights, lending));
            let evidence = self.for_baits(states, |bait, state, ledger| {
                let (counts, llr_of_cells_on) = self.switch(bait, state, weights);
                if let (Some(lending), Some(earlier)) = (moving, &earlier) {
                    let others = self.switch_others(bait, state, weights, earlier, blank);
                    let pairs = self.differences(bait, counts.iter().copied(), blank);
                    state.on = pairs.chain(others).collect();
                    self.receive_support(bait, state, lending, blank, ledger);
                }
                Ok(Evidence { bins: self.bins(bait, state, &counts), llr_of_cells_on })
            })?;
            let bins = merge(evidence.iter().flat_map(|bait| &bait.bins));
            weights = Weights::fit(&bins);
            let of_values: f64 = evidence.iter().map(|bait| bait.llr_of_cells_on).sum();
            let likelihood = weights.log_likelihood(&bins) + of_values;
            if (0.0..=CONVERGED_RATIO.ln()).contains(&(likelihood - previous)) {
                break;
            }
            previous = likelihood;
        }
        self.job.advance(1)?;
        Ok(weights)
    }

    /// Sets the blank bait's states, and returns the support from which they followed.
    fn update_blank(&self, blank: &mut Blank, weights: Weights, lending: Lending) -> Vec<i32> {
        let log_odds = |(&support, llr)| weights.prior_log_odds(f64::from(support)) + llr;
        let preys = blank.support.iter().zip(&self.absent_llr);
        blank.on = preys.map(|prey| log_odds(prey) > 0.0).collect();
        let preys = 0..self.data.preys as u32;
        let on: Vec<_> = preys.clone().filter(|&p| blank.on[p as usize]).map(|p| (p, 1)).collect();
        let mut ledger = Ledger::new(self.data.preys);
        lending.lend(&on, &mut ledger);
        std::mem::replace(&mut blank.support, preys.map(|prey| ledger.take(prey)).collect())
    }

    /// For each pair the replicates that are on, and the evidence of the observed ones among them.
    fn switch(&self, bait: &Bait, state: &BaitState, weights: Weights) -> (Vec<i32>, f64) {
        let mut llr_of_cells_on = 0.0;
        let count = |((pair, cells), &support): ((usize, Range<usize>), &i32)| {
            let prior = weights.prior_log_odds(share(support, bait));
            let on = self.llr[cells.clone()].iter().filter(|&llr| prior + llr > 0.0);
            if self.is_observed(pair, cells) {
                llr_of_cells_on += on.clone().sum::<f64>();
            }
            on.count() as i32
        };
        (bait.cells().zip(&state.support).map(count).collect(), llr_of_cells_on)
    }

    /// The states of the preys that the bait did not pull down, where the blank bait's differ.
    fn switch_others(
        &self,
        bait: &Bait,
        state: &BaitState,
        weights: Weights,
        blank_support: &[i32],
        blank: &Blank,
    ) -> Vec<Difference> {
        let replicates = bait.replicates as i32;
        let switch = |&(prey, difference): &Difference| {
            let at = prey as usize;
            let support = share(replicates * blank_support[at] + difference, bait);
            let on = weights.prior_log_odds(support) + self.absent_llr[at] > 0.0;
            (on != blank.on[at]).then_some((prey, if on { replicates } else { -replicates }))
        };
        state.other_support.iter().filter_map(switch).collect()
    }

    fn differences(
        &self,
        bait: &Bait,
        counts: impl Iterator<Item = i32>,
        blank: &Blank,
    ) -> impl Iterator<Item = Difference> {
        let in_blank = |prey: u32| bait.replicates as i32 * i32::from(blank.on[prey as usize]);
        let all = self.preys(bait).zip(counts).map(move |(prey, on)| (prey, on - in_blank(prey)));
        all.filter(|&(_, difference)| difference != 0)
    }

    fn receive_support(
        &self,
        bait: &Bait,
        state: &mut BaitState,
        lending: Lending,
        blank: &Blank,
        ledger: &mut Ledger,
    ) {
        lending.lend(&state.on, ledger);
        for (support, prey) in state.support.iter_mut().zip(self.preys(bait)) {
            *support = bait.replicates as i32 * blank.support[prey as usize] + ledger.take(prey);
        }
        state.other_support = ledger.take_rest();
    }

    fn bins(&self, bait: &Bait, state: &BaitState, counts: &[i32]) -> Vec<Bin> {
        let most = state.support.iter().max().map_or(0, |&most| most as usize);
        let mut tallies = vec![(0, 0); most + 1];
        for (((pair, cells), &support), on) in bait.cells().zip(&state.support).zip(counts) {
            if self.is_observed(pair, cells) {
                let (pairs, cells_on) = &mut tallies[support as usize];
                *pairs += 1;
                *cells_on += on;
            }
        }
        let bin = |(support, (pairs, cells_on))| Bin {
            support: share(support, bait),
            pairs: f64::from(pairs),
            pairs_on: share(cells_on, bait),
            cells: f64::from(pairs) * bait.replicates as f64,
            cells_on: f64::from(cells_on),
        };
        (0..).zip(tallies).filter(|(_, (pairs, _))| *pairs > 0).map(bin).collect()
    }

    fn scores(&self, states: &[BaitState], weights: Weights) -> Scores {
        let score_bait = |(bait, state): (&'a Bait, &BaitState)| {
            let mut probabilities = Vec::new();
            let score = |((_, cells), &support): ((usize, Range<usize>), &i32)| {
                let prior = weights.prior_log_odds(share(support, bait));
                probabilities.clear();
                probabilities.extend(cells.clone().map(|cell| self.probability(cell, prior)));
                probabilities.sort_unstable_by(f64::total_cmp);
                let best = largest(&probabilities, self.options.best_replicates);
                let lowest = self.llr[cells].iter().copied().fold(f64::INFINITY, f64::min);
                (mean(best), (best[best.len() - 1], prior + lowest))
            };
            bait.cells().zip(&state.support).map(score).collect::<Vec<_>>()
        };
        let pairs = self.baits.par_iter().zip(states).flat_map_iter(score_bait);
        let (mean_probability, (best_probability, lowest_log_odds)) = pairs.unzip();
        Scores { mean_probability, best_probability, lowest_log_odds }
    }

    fn probability(&self, cell: usize, prior_log_odds: f64) -> f64 {
        if self.zeroed[cell] { 0.0 } else { logistic(prior_log_odds + self.llr[cell]) }
    }

    fn is_observed(&self, pair: usize, cells: Range<usize>) -> bool {
        !self.data.is_bait[pair] && self.data.values[cells].iter().any(|&value| value > 0.0)
    }

    fn preys(&self, bait: &Bait) -> impl Iterator<Item = u32> {
        self.data.prey[bait.pairs.clone()].iter().copied()
    }

    fn blank(&self) -> Blank {
        Blank { on: vec![false; self.data.preys], support: vec![0; self.data.preys] }
    }

    fn unsupported(&self) -> Vec<BaitState> {
        let state =
            |bait: &Bait| BaitState { support: vec![0; bait.pairs.len()], ..BaitState::default() };
        self.baits.iter().map(state).collect()
    }

    fn for_baits<T: Send>(
        &self,
        states: &mut [BaitState],
        work: impl Fn(&Bait, &mut BaitState, &mut Ledger) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let work = |ledger: &mut Ledger, (bait, state)| {
            self.job.check()?;
            work(bait, state, ledger)
        };
        self.baits.par_iter().zip(states).map_init(|| Ledger::new(self.data.preys), work).collect()
    }
}

fn share(replicates: i32, bait: &Bait) -> f64 {
    f64::from(replicates) / bait.replicates as f64
}

fn merge<'a>(bins: impl Iterator<Item = &'a Bin>) -> Vec<Bin> {
    let mut merged = BTreeMap::<u64, Bin>::new();
    for bin in bins {
        let sum = merged.entry(bin.support.to_bits()).or_default();
        sum.support = bin.support;
        sum.pairs += bin.pairs;
        sum.pairs_on += bin.pairs_on;
        sum.cells += bin.cells;
        sum.cells_on += bin.cells_on;
    }
    merged.into_values().collect()
}
