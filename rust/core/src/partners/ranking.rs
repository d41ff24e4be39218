//! The score: a pair's enrichment, and what the study's other pull-downs say of the pair.
//!
//! ```text
//! S     = E + AMOUNT·a − SCATTER·s
//! Score = S + LENT·(S* − S) − FOLLOWS·ln(1 − cos) + ELSEWHERE·r + RECIPROCAL·R/(1 + R)
//! ```
//!
//! E is the enrichment, a the level with the bait, and s the controls' scatter. S* is the best S in
//! the family: the sets with the same bait protein. The levels of the prey and of that protein have
//! the cosine cos over all runs, and the correlation r over those outside the family. R is the
//! enrichment of the bait's protein where the prey is the bait.

use rayon::prelude::*;

use super::levels::Runs;
use super::{Data, Pair, Set, sets_of_protein};
use crate::sparse::Rows;
use crate::{Job, Result};

const AMOUNT: f64 = 0.2;
const SCATTER: f64 = 1.25;
const LENT: f64 = 0.75;
const FOLLOWS: f64 = 0.6;
const ELSEWHERE: f64 = 0.8;
const RECIPROCAL: f64 = 6.0;
/// A bait whose protein was not seen is taken to have this level in its runs, and 0 elsewhere.
const UNSEEN_BAIT: f64 = 3.0;
/// Added to sums of squares, so that a protein that was barely seen follows no other closely.
const DAMPING: f64 = 1.0;

/// Weighted sums of a protein's levels over some runs.
#[derive(Clone, Copy, Default)]
struct Moments {
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, weight: f64, level: f64) {
        self.sum += weight * level;
        self.squares += weight * level * level;
    }

    fn without(self, part: Self) -> Self {
        Self { sum: self.sum - part.sum, squares: self.squares - part.squares }
    }
}

/// What a family's own runs say of a prey.
#[derive(Clone, Copy, Default)]
struct Within {
    moments: Moments,
    /// The sum of its levels times those of the bait's protein.
    product: f64,
    best: Option<f64>,
    reciprocal: f64,
}

/// For each protein. Only the entries of the family's preys are reset and read.
struct Scratch {
    within: Vec<Within>,
    products: Vec<f64>,
}

struct Evidence<'a> {
    data: &'a Data<'a>,
    runs: &'a Runs<'a>,
    pairs: &'a [Vec<Pair>],
    /// For each protein, the runs that saw it, in order, with its level.
    profiles: Rows<(usize, f64)>,
    moments: Vec<Moments>,
    weight: f64,
    /// For each bait's protein, the baits' proteins that enrich it, and by how much.
    pulled_by: Rows<(usize, f64)>,
}

pub fn scores(
    data: &Data<'_>,
    runs: &Runs<'_>,
    pairs: &[Vec<Pair>],
    job: &Job,
) -> Result<Vec<f64>> {
    let evidence = Evidence::new(data, runs, pairs);
    let family = |set: &Set<'_>| set.own.unwrap_or(data.proteins + set.bait);
    let families =
        Rows::group(data.proteins + data.sets.len(), data.sets.iter().map(family).zip(0..));
    let families: Vec<_> = families.rows().filter(|sets| !sets.is_empty()).collect();
    let scratch = || Scratch {
        within: vec![Within::default(); data.proteins],
        products: vec![0.0; data.proteins],
    };
    let each = |scratch: &mut Scratch, sets: &[usize]| {
        job.advance(sets.len() as u64).map(|()| evidence.score_family(sets, scratch))
    };
    let scored: Vec<_> = families.into_par_iter().map_init(scratch, each).collect::<Result<_>>()?;
    let mut scored: Vec<_> = scored.into_iter().flatten().collect();
    scored.sort_unstable_by_key(|&(set, _)| set);
    Ok(scored.into_iter().flat_map(|(_, scores)| scores).collect())
}

impl<'a> Evidence<'a> {
    fn new(data: &'a Data<'a>, runs: &'a Runs<'a>, pairs: &'a [Vec<Pair>]) -> Self {
        let seen = |run| runs.seen(run).map(move |(protein, level)| (protein, (run, level)));
        let profiles = Rows::group(data.proteins, (0..data.depths.len()).flat_map(seen));
        let moments = profiles.rows().map(|profile| moments(data, profile.iter())).collect();
        let (weight, pulled_by) = (data.weights.iter().sum(), pulled_by(data, pairs));
        Self { data, runs, pairs, profiles, moments, weight, pulled_by }
    }

    fn preys(&self, set: usize) -> impl Iterator<Item = (usize, &Pair)> {
        self.data.sets[set].preys.iter().map(|&prey| prey as usize).zip(&self.pairs[set])
    }

    fn score_family(&self, sets: &[usize], scratch: &mut Scratch) -> Vec<(usize, Vec<f64>)> {
        let (data, Scratch { within, products }) = (self.data, scratch);
        let preys = || sets.iter().flat_map(|&set| self.preys(set));
        preys().for_each(|(prey, _)| (within[prey], products[prey]) = Default::default());
        for (prey, pair) in preys() {
            let strength = strength(pair);
            within[prey].best = Some(within[prey].best.map_or(strength, |best| best.max(strength)));
        }
        let own = data.sets[sets[0]].own;
        for &(prey, enrichment) in own.map_or(&[][..], |own| &self.pulled_by[own]) {
            within[prey].reciprocal = within[prey].reciprocal.max(enrichment);
        }

        let mut own_runs: Vec<_> =
            sets.iter().flat_map(|&set| data.sets[set].runs.clone()).collect();
        own_runs.sort_unstable();
        let profile = match own.map(|own| &self.profiles[own]) {
            Some(seen) if !seen.is_empty() => seen.to_vec(),
            _ => own_runs.iter().map(|&run| (run, UNSEEN_BAIT)).collect(),
        };
        for &(run, level) in &profile {
            let level = level * data.weights[run];
            self.runs.seen(run).for_each(|(prey, its)| products[prey] += level * its);
        }
        let mut outside = self.weight;
        for &run in &own_runs {
            let weight = data.weights[run];
            let level =
                profile.binary_search_by_key(&run, |seen| seen.0).map_or(0.0, |at| profile[at].1);
            outside -= weight;
            for (prey, its) in self.runs.seen(run) {
                within[prey].moments.add(weight, its);
                within[prey].product += weight * level * its;
            }
        }
        let bait = moments(data, profile.iter());
        let bait_outside =
            moments(data, profile.iter().filter(|seen| own_runs.binary_search(&seen.0).is_err()));

        let score = |(prey, pair): (usize, &Pair)| {
            let (within, all, strength) = (within[prey], self.moments[prey], strength(pair));
            let cosine =
                products[prey] / ((bait.squares + DAMPING) * (all.squares + DAMPING)).sqrt();
            let product = products[prey] - within.product;
            strength + LENT * within.best.map_or(0.0, |best| best - strength)
                - FOLLOWS * (1.0 - cosine).ln()
                + ELSEWHERE
                    * correlation(bait_outside, all.without(within.moments), product, outside)
                + RECIPROCAL * within.reciprocal / (1.0 + within.reciprocal)
        };
        sets.iter().map(|&set| (set, self.preys(set).map(score).collect())).collect()
    }
}

fn strength(pair: &Pair) -> f64 {
    pair.enrichment() + AMOUNT * pair.amount - SCATTER * pair.scatter
}

fn moments<'a>(data: &Data<'_>, profile: impl Iterator<Item = &'a (usize, f64)>) -> Moments {
    let mut moments = Moments::default();
    profile.for_each(|&(run, level)| moments.add(data.weights[run], level));
    moments
}

fn correlation(x: Moments, y: Moments, product: f64, weight: f64) -> f64 {
    // Baits of one protein without controls have no run outside.
    let weight = weight.max(1.0);
    let spread = |of: Moments| of.squares - of.sum * of.sum / weight + DAMPING;
    (product - x.sum * y.sum / weight) / (spread(x) * spread(y)).sqrt()
}

fn pulled_by(data: &Data<'_>, pairs: &[Vec<Pair>]) -> Rows<(usize, f64)> {
    let sets_of = sets_of_protein(data.proteins, data.sets.iter());
    let mut found = Vec::new();
    for (set, pairs) in data.sets.iter().zip(pairs) {
        let Some(own) = set.own else { continue };
        for (prey, pair) in set.preys.iter().map(|&prey| prey as usize).zip(pairs) {
            if pair.enrichment() > 0.0 && !sets_of[prey].is_empty() {
                found.push((prey, (own, pair.enrichment())));
            }
        }
    }
    Rows::group(data.proteins, found.iter().copied())
}
