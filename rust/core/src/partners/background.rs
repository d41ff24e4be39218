//! What a set is compared with: its controls, or else the baits that look unrelated to it.

use rayon::prelude::*;

use super::levels::{Pool, Runs};
use super::{Comparison, Data, Set, Side, Sides, sets_of_protein};
use crate::sparse::Rows;
use crate::{Job, Result};

/// Two baits are related if either enriches the other's protein by more than this.
const RELATED: f64 = 0.5;
/// If a smaller share of the other baits' runs is unrelated, all of them are the background.
const FEWEST_UNRELATED: f64 = 0.25;

pub fn sides(
    data: &Data<'_>,
    runs: &Runs<'_>,
    comparison: &Comparison,
    job: &Job,
) -> Result<Vec<Sides>> {
    let sets: Vec<_> = comparison.sets.iter().map(|&set| &data.sets[set]).collect();
    let mut pooled = comparison.controls.clone();
    if pooled.is_empty() {
        pooled.extend(sets.iter().flat_map(|set| &set.runs));
    }
    let mut pool = Pool::new(data.proteins);
    pool.add(runs, &pooled, 1.0);
    // One stand-in for both sides: what the background could not have seen is no enrichment.
    let stand_ins: f64 = pooled.iter().map(|&run| data.weights[run] * data.stand_ins[run]).sum();
    let stand_in = stand_ins / pool.weight / data.pseudocount;

    let baits = for_each_set(data, &sets, job, |scratch, _, set| {
        scratch.reset(None, set.preys);
        scratch.add(runs, &set.runs, 1.0);
        scratch.side(set.preys, stand_in)
    })?;
    let backgrounds = if comparison.controls.is_empty() {
        let without = |left_out: &[Vec<usize>]| {
            for_each_set(data, &sets, job, |scratch, place, set| {
                scratch.reset(Some(&pool), set.preys);
                left_out[place]
                    .iter()
                    .for_each(|&other| scratch.add(runs, &sets[other].runs, -1.0));
                scratch.side(set.preys, stand_in)
            })
        };
        let of_bait = Rows::group(data.sets.len(), sets.iter().map(|set| set.bait).zip(0..));
        let same_bait: Vec<_> = sets.iter().map(|set| of_bait[set.bait].to_vec()).collect();
        let related = related(data.proteins, &sets, &baits, &without(&same_bait)?);
        without(&left_out(same_bait, related, &baits))?
    } else {
        sets.par_iter().map(|set| pool.side(set.preys, stand_in)).collect()
    };
    job.advance(sets.len() as u64)?;
    let seen = (0..data.proteins).filter(|&protein| pool.has_seen(protein)).count();
    let sides = |((bait, background), set): ((Side, Side), &Set<'_>)| {
        let more = set.preys.iter().filter(|&&prey| !pool.has_seen(prey as usize)).count();
        Sides { bait, background, tests: seen + more }
    };
    Ok(baits.into_iter().zip(backgrounds).zip(sets).map(sides).collect())
}

fn for_each_set(
    data: &Data<'_>,
    sets: &[&Set<'_>],
    job: &Job,
    side: impl Fn(&mut Pool, usize, &Set<'_>) -> Side + Sync,
) -> Result<Vec<Side>> {
    let each = |scratch: &mut Pool, (place, set): (usize, &&Set<'_>)| {
        job.check().map(|()| side(scratch, place, set))
    };
    sets.par_iter().enumerate().map_init(|| Pool::new(data.proteins), each).collect()
}

/// For each set, those that share its protein, enrich it, or have one that it enriches.
fn related(proteins: usize, sets: &[&Set<'_>], baits: &[Side], others: &[Side]) -> Vec<Vec<usize>> {
    let sets_of = sets_of_protein(proteins, sets.iter().copied());
    let mut related: Vec<_> =
        sets.iter().map(|set| set.own.map_or_else(Vec::new, |own| sets_of[own].to_vec())).collect();
    for (place, set) in sets.iter().enumerate() {
        let levels = baits[place].levels.iter().zip(&others[place].levels);
        for (&prey, (bait, background)) in set.preys.iter().zip(levels) {
            if bait.mean - background.value.ln_1p() > RELATED {
                for &other in &sets_of[prey as usize] {
                    related[place].push(other);
                    related[other].push(place);
                }
            }
        }
    }
    related
}

/// For each set, those that are not its background.
fn left_out(
    same_bait: Vec<Vec<usize>>,
    related: Vec<Vec<usize>>,
    baits: &[Side],
) -> Vec<Vec<usize>> {
    let total: f64 = baits.iter().map(|side| side.runs).sum();
    let rest = |sets: &[usize]| total - sets.iter().map(|&set| baits[set].runs).sum::<f64>();
    let choose = |(same_bait, mut related): (Vec<usize>, Vec<usize>)| {
        related.extend(&same_bait);
        related.sort_unstable();
        related.dedup();
        if rest(&related) >= FEWEST_UNRELATED * rest(&same_bait) { related } else { same_bait }
    };
    same_bait.into_iter().zip(related).map(choose).collect()
}
