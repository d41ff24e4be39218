//! What a set is compared with: its controls, or else the baits that look unrelated to it.

use rayon::prelude::*;

use super::levels::{Pool, Runs};
use super::{Comparison, Data, Set, Sides, sets_of_protein};
use crate::sparse::Rows;
use crate::{Job, Result};

/// Two baits are related if either enriches the other's protein by more than this.
const RELATED: f64 = 0.5;
/// If a smaller share of the other baits' runs is unrelated, all of them are the background.
const FEWEST_UNRELATED: f64 = 0.25;
/// Fewer full controls than this cannot stand in for a bait.
const FEWEST_DECOYS: usize = 3;

/// The runs that the sets of one comparison draw their background from.
pub struct Background<'a> {
    data: &'a Data<'a>,
    runs: &'a Runs<'a>,
    sets: Vec<&'a Set<'a>>,
    controls: &'a [usize],
    pool: Pool,
    seen: usize,
    /// One for both sides: what the background could not have seen is no enrichment.
    stand_in: f64,
}

impl<'a> Background<'a> {
    pub fn new(data: &'a Data<'a>, runs: &'a Runs<'a>, comparison: &'a Comparison) -> Self {
        let sets: Vec<_> = comparison.sets.iter().map(|&set| &data.sets[set]).collect();
        let mut pooled = comparison.controls.clone();
        if pooled.is_empty() {
            pooled.extend(sets.iter().flat_map(|set| &set.runs));
        }
        let mut pool = Pool::new(data.proteins);
        pool.add(runs, &pooled, 1.0);
        let seen = (0..data.proteins).filter(|&protein| pool.has_seen(protein)).count();
        let stand_ins: f64 =
            pooled.iter().map(|&run| data.weights[run] * data.stand_ins[run]).sum();
        let stand_in = stand_ins / pool.weight / data.pseudocount;
        Self { data, runs, sets, controls: &comparison.controls, pool, seen, stand_in }
    }

    /// Each set against the controls, or against the unrelated sets.
    pub fn sides(&self, job: &Job) -> Result<Vec<Sides>> {
        let sets = &self.sets;
        let without = |left_out: &[Vec<usize>]| {
            self.each(sets.len(), job, |scratch, place| {
                let left_out = left_out[place].iter().flat_map(|&other| &sets[other].runs);
                let left_out: Vec<_> = left_out.copied().collect();
                self.compare(scratch, sets[place].preys, &sets[place].runs, &left_out)
            })
        };
        if !self.controls.is_empty() {
            return without(&vec![Vec::new(); sets.len()]);
        }
        let of_bait = Rows::group(self.data.sets.len(), sets.iter().map(|set| set.bait).zip(0..));
        let same_bait: Vec<_> = sets.iter().map(|set| of_bait[set.bait].to_vec()).collect();
        let against_all = without(&same_bait)?;
        let related = related(self.data.proteins, sets, &against_all);
        without(&left_out(same_bait, related, &against_all))
    }

    /// Each control against the others, as if it were the one run of a bait.
    pub fn decoys(&self, job: &Job) -> Result<Vec<Sides>> {
        let is_full = |&run: &usize| self.data.weights[run] == 1.0;
        let full: Vec<_> = self.controls.iter().copied().filter(is_full).collect();
        self.each(if full.len() < FEWEST_DECOYS { 0 } else { full.len() }, job, |scratch, place| {
            let run = &full[place..=place];

            self.compare(scratch, self.runs.proteins(run[0]), run, run)
        })
    }

    fn compare(
        &self,
        scratch: &mut Pool,
        preys: &[u32],
        own: &[usize],
        left_out: &[usize],
    ) -> Sides {
        scratch.reset(None, preys);
        scratch.add(self.runs, own, 1.0);
        let bait = scratch.side(preys, self.stand_in);
        scratch.reset(Some(&self.pool), preys);
        scratch.add(self.runs, left_out, -1.0);
        let more = preys.iter().filter(|&&prey| !self.pool.has_seen(prey as usize)).count();
        Sides { bait, background: scratch.side(preys, self.stand_in), tests: self.seen + more }
    }

    fn each(
        &self,
        count: usize,
        job: &Job,
        sides: impl Fn(&mut Pool, usize) -> Sides + Sync,
    ) -> Result<Vec<Sides>> {
        let checked = |scratch: &mut Pool, place| job.check().map(|()| sides(scratch, place));
        (0..count).into_par_iter().map_init(|| Pool::new(self.data.proteins), checked).collect()
    }
}

/// For each set, those that share its protein, enrich it, or have one that it enriches.
fn related(proteins: usize, sets: &[&Set<'_>], sides: &[Sides]) -> Vec<Vec<usize>> {
    let sets_of = sets_of_protein(proteins, sets.iter().copied());
    let mut related: Vec<_> =
        sets.iter().map(|set| set.own.map_or_else(Vec::new, |own| sets_of[own].to_vec())).collect();
    for (place, set) in sets.iter().enumerate() {
        for (&prey, (bait, background)) in set.preys.iter().zip(sides[place].levels()) {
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
    sides: &[Sides],
) -> Vec<Vec<usize>> {
    let total: f64 = sides.iter().map(|sides| sides.bait.runs).sum();
    let rest = |sets: &[usize]| total - sets.iter().map(|&set| sides[set].bait.runs).sum::<f64>();
    let choose = |(same_bait, mut related): (Vec<usize>, Vec<usize>)| {
        related.extend(&same_bait);
        related.sort_unstable();
        related.dedup();
        if rest(&related) >= FEWEST_UNRELATED * rest(&same_bait) { related } else { same_bait }
    };
    same_bait.into_iter().zip(related).map(choose).collect()
}
