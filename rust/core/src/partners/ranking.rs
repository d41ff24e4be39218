//! The score: a pair's enrichment, and what the study's other pull-downs say of the pair.
//!
//! ```text
//! Score = asinh(E + LENT·(E* − E) + AMOUNT·a − SCATTER·s) + FOLLOWS·cos + RECIPROCAL·R/(1 + R)
//! ```
//!
//! E is the enrichment, and E* the best in any set with the same bait protein. a is the level with
//! the bait, s the background's scatter, cos the cosine between the levels of the prey and of the
//! bait's protein over all runs, and R the enrichment of the bait's protein with the prey as bait.

use rayon::prelude::*;

use super::levels::Runs;
use super::{Data, Pair, sets_of_protein};
use crate::sparse::Rows;
use crate::{Job, Result};

const LENT: f64 = 0.75;
const AMOUNT: f64 = 0.2;
const SCATTER: f64 = 1.25;
const FOLLOWS: f64 = 1.0;
const RECIPROCAL: f64 = 4.0;
/// A bait whose protein was not seen is taken to have this level in its runs, and 0 elsewhere.
const UNSEEN_BAIT: f64 = 3.0;

/// What the sets with one bait protein have in common about a prey.
#[derive(Clone, Copy, Default)]
struct Support {
    best: f64,
    product: f64,
    reciprocal: f64,
}

pub fn scores(
    data: &Data<'_>,
    runs: &Runs<'_>,
    pairs: &[Vec<Pair>],
    job: &Job,
) -> Result<Vec<f64>> {
    let preys =
        |set: usize| data.sets[set].preys.iter().map(|&prey| prey as usize).zip(&pairs[set]);
    let cells = runs.cells.entries().map(|(run, cell)| (cell.protein, (run, cell.level)));
    let profiles = Rows::group(data.proteins, cells);
    let length = |profile: &[(usize, f64)]| {
        // The 1 keeps a protein that was barely seen from following any other closely.
        (1.0 + profile.iter().map(|&(run, y)| data.weights[run] * y * y).sum::<f64>()).sqrt()
    };
    let lengths: Vec<_> = profiles.rows().map(length).collect();
    let pulled_by = pulled_by(data, pairs);

    let score_family = |support: &mut Vec<Support>, sets: &[usize]| {
        let all_preys = || sets.iter().flat_map(|&set| preys(set));
        all_preys()
            .for_each(|(prey, _)| support[prey] = Support { best: f64::MIN, ..<_>::default() });
        for (prey, pair) in all_preys() {
            support[prey].best = support[prey].best.max(pair.enrichment());
        }
        let own = data.sets[sets[0]].own;
        for &(prey, enrichment) in own.map_or(&[][..], |own| &pulled_by[own]) {
            support[prey].reciprocal = support[prey].reciprocal.max(enrichment);
        }
        let own_runs = sets.iter().flat_map(|&set| &data.sets[set].runs);
        let profile = match own.map(|own| &profiles[own]) {
            Some(seen) if !seen.is_empty() => seen.to_vec(),
            _ => own_runs.map(|&run| (run, UNSEEN_BAIT)).collect(),
        };
        for &(run, level) in &profile {
            let level = level * data.weights[run];
            runs.cells[run]
                .iter()
                .for_each(|cell| support[cell.protein].product += level * cell.level);
        }
        let own_length = length(&profile);
        let scored =
            |(prey, pair): (usize, &Pair)| score(pair, support[prey], own_length * lengths[prey]);
        let scores = sets.iter().map(|&set| (set, preys(set).map(scored).collect::<Vec<_>>()));
        job.advance(sets.len() as u64).map(|()| scores.collect::<Vec<_>>())
    };

    let family = |set: &super::Set<'_>| set.own.unwrap_or(data.proteins + set.bait);
    let families =
        Rows::group(data.proteins + data.sets.len(), data.sets.iter().map(family).zip(0..));
    let families: Vec<_> = families.rows().filter(|sets| !sets.is_empty()).collect();
    let scratch = || vec![Support::default(); data.proteins];
    let scored: Vec<_> =
        families.into_par_iter().map_init(scratch, score_family).collect::<Result<_>>()?;
    let mut scored: Vec<_> = scored.into_iter().flatten().collect();
    scored.sort_unstable_by_key(|&(set, _)| set);
    Ok(scored.into_iter().flat_map(|(_, scores)| scores).collect())
}

fn score(pair: &Pair, support: Support, lengths: f64) -> f64 {
    let enrichment = pair.enrichment() + LENT * (support.best - pair.enrichment());
    (enrichment + AMOUNT * pair.amount - SCATTER * pair.scatter).asinh()
        + FOLLOWS * support.product / lengths
        + RECIPROCAL * support.reciprocal / (1.0 + support.reciprocal)
}

/// For each protein that is a bait, the baits' proteins that enrich it, and by how much.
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
