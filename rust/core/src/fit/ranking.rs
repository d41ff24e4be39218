//! The score: a pair's enrichment, and what the study's other pull-downs say of the pair.
//!
//! ```text
//! Score = S + LENT·(S* − S) − FOLLOWS·ln(1 − cos) + ELSEWHERE·r + RECIPROCAL·R/(1 + R)
//! ```
//!
//! S is the pair's own strength, and S* the best S in the family: the sets with the same bait
//! protein. The levels of the prey and of that protein have
//! the cosine cos over all runs, and the correlation r over those outside the family. R is the
//! enrichment of the bait's protein where the prey is the bait.

use rayon::prelude::*;

use super::Runs;
use super::partners::Set;
use crate::sparse::Rows;
use crate::{Job, Result};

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
    runs: &'a Runs<'a>,
    sets: &'a [Set<'a>],
    /// For each set, the S of its preys.
    strengths: Vec<&'a [f64]>,
    /// For each run, the proteins that it saw, with their levels.
    levels: Vec<Vec<(usize, f64)>>,
    /// For each protein, the runs that saw it, in order, with its level.
    profiles: Rows<(usize, f64)>,
    moments: Vec<Moments>,
    weight: f64,
    /// For each bait's protein, the baits' proteins that enrich it, and by how much.
    pulled_by: Rows<(usize, f64)>,
}

/// `pairs` has S and the enrichment of each pair, set after set.
pub fn scores(
    runs: &Runs<'_>,
    sets: &[Set<'_>],
    proteins: usize,
    pairs: [&[f64]; 2],
    job: &Job,
) -> Result<Vec<f64>> {
    job.expect(sets.len() as u64);
    let evidence = Evidence::new(runs, sets, proteins, pairs);
    let family = |set: &Set<'_>| set.own.unwrap_or(proteins + set.bait);
    let families = Rows::group(proteins + sets.len(), sets.iter().map(family).zip(0..));
    let families: Vec<_> = families.rows().filter(|sets| !sets.is_empty()).collect();
    let scratch =
        || Scratch { within: vec![Within::default(); proteins], products: vec![0.0; proteins] };
    let each = |scratch: &mut Scratch, sets: &[usize]| {
        job.advance(sets.len() as u64).map(|()| evidence.score_family(sets, scratch))
    };
    let scored: Vec<_> = families.into_par_iter().map_init(scratch, each).collect::<Result<_>>()?;
    drop(evidence);
    let mut scored: Vec<_> = scored.into_iter().flatten().collect();
    scored.sort_unstable_by_key(|&(set, _)| set);
    Ok(scored.into_iter().map(|(_, scores)| scores).collect::<Vec<_>>().concat())
}

impl<'a> Evidence<'a> {
    fn new(
        runs: &'a Runs<'a>,
        sets: &'a [Set<'a>],
        proteins: usize,
        pairs: [&'a [f64]; 2],
    ) -> Self {
        let [strengths, enrichments] = pairs.map(|mut rest| {
            sets.iter().filter_map(|set| rest.split_off(..set.preys.len())).collect::<Vec<_>>()
        });
        let seen =
            |run| runs.levels(run, 1.0).map(|(protein, level)| (protein as usize, level)).collect();
        let levels: Vec<Vec<_>> = (0..runs.weights.len()).into_par_iter().map(seen).collect();
        let cells = levels.iter().enumerate();
        let cells = cells.flat_map(|(run, seen)| {
            seen.iter().map(move |&(protein, level)| (protein, (run, level)))
        });
        let profiles = Rows::group(proteins, cells);
        let moments =
            profiles.rows().map(|profile| moments(runs.weights, profile.iter())).collect();
        let (weight, pulled_by) =
            (runs.weights.iter().sum(), pulled_by(sets, proteins, &enrichments));
        Self { runs, sets, strengths, levels, profiles, moments, weight, pulled_by }
    }

    fn preys(&self, set: usize) -> impl Iterator<Item = (usize, f64)> {
        let preys = self.sets[set].preys.iter().map(|&prey| prey as usize);
        preys.zip(self.strengths[set].iter().copied())
    }

    fn score_family(&self, sets: &[usize], scratch: &mut Scratch) -> Vec<(usize, Vec<f64>)> {
        let (weights, Scratch { within, products }) = (self.runs.weights, scratch);
        let preys = || sets.iter().flat_map(|&set| self.preys(set));
        preys().for_each(|(prey, _)| (within[prey], products[prey]) = Default::default());
        for (prey, strength) in preys() {
            within[prey].best = Some(within[prey].best.map_or(strength, |best| best.max(strength)));
        }
        let own = self.sets[sets[0]].own;
        for &(prey, enrichment) in own.map_or(&[][..], |own| &self.pulled_by[own]) {
            within[prey].reciprocal = within[prey].reciprocal.max(enrichment);
        }

        let mut own_runs: Vec<_> =
            sets.iter().flat_map(|&set| self.sets[set].runs.clone()).collect();
        own_runs.sort_unstable();
        let profile = match own.map(|own| &self.profiles[own]) {
            Some(seen) if !seen.is_empty() => seen.to_vec(),
            _ => own_runs.iter().map(|&run| (run, UNSEEN_BAIT)).collect(),
        };
        for &(run, level) in &profile {
            let level = level * weights[run];
            self.levels[run].iter().for_each(|&(prey, its)| products[prey] += level * its);
        }
        let mut outside = self.weight;
        for &run in &own_runs {
            let weight = weights[run];
            let level =
                profile.binary_search_by_key(&run, |seen| seen.0).map_or(0.0, |at| profile[at].1);
            outside -= weight;
            for &(prey, its) in &self.levels[run] {
                within[prey].moments.add(weight, its);
                within[prey].product += weight * level * its;
            }
        }
        let bait = moments(weights, profile.iter());
        let bait_outside = moments(
            weights,
            profile.iter().filter(|seen| own_runs.binary_search(&seen.0).is_err()),
        );

        let score = |(prey, strength): (usize, f64)| {
            let (within, all) = (within[prey], self.moments[prey]);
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

fn moments<'a>(weights: &[f64], profile: impl Iterator<Item = &'a (usize, f64)>) -> Moments {
    let mut moments = Moments::default();
    profile.for_each(|&(run, level)| moments.add(weights[run], level));
    moments
}

fn correlation(x: Moments, y: Moments, product: f64, weight: f64) -> f64 {
    // Baits of one protein without controls have no run outside.
    let weight = weight.max(1.0);
    let spread = |of: Moments| of.squares - of.sum * of.sum / weight + DAMPING;
    (product - x.sum * y.sum / weight) / (spread(x) * spread(y)).sqrt()
}

fn pulled_by(sets: &[Set<'_>], proteins: usize, enrichments: &[&[f64]]) -> Rows<(usize, f64)> {
    let mut is_bait = vec![false; proteins];
    sets.iter().filter_map(|set| set.own).for_each(|own| is_bait[own] = true);
    let mut found = Vec::new();
    for (set, &enrichments) in sets.iter().zip(enrichments) {
        let Some(own) = set.own else { continue };
        let enriched = set
            .preys
            .iter()
            .zip(enrichments)
            .filter(|prey| is_bait[*prey.0 as usize] && *prey.1 > 0.0);
        found.extend(enriched.map(|(&prey, &enrichment)| (prey as usize, (own, enrichment))));
    }
    Rows::group(proteins, found.iter().copied())
}
