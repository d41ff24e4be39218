//! The default bait–prey score. `docs/methods/partners.md` gives the model and its reasons.
//!
//! A value x of a run of depth d has the level y = ln(1 + x / (d·c)), for the pseudocount c. A
//! pair's enrichment is its mean level with the bait, less the level of the background's mean.
//!
//! - `levels` sums up runs, and fills in what they did not see.
//! - `background` finds what each set of replicates is compared with.
//! - `significance` gives the FDR among replicates, and the hits.
//! - `ranking` adds what the other pull-downs say of a pair, for the score.

mod background;
mod levels;
mod ranking;
mod significance;

use rayon::prelude::*;

use crate::sparse::{Cells, Rows};
use crate::{Job, Result};
use background::Background;
use levels::{Level, Runs};
use significance::Tests;

/// Runs are numbered as in the cells. A set is the replicates of one bait in one condition.
pub struct Data<'a> {
    /// Sorted by run.
    pub cells: Cells<'a>,
    pub proteins: usize,
    pub counts: bool,
    pub pseudocount: f64,
    pub depths: &'a [f64],
    /// For each run, how much it counts: 1, or less if it is nearly empty.
    pub weights: &'a [f64],
    /// For each run, what it may hold of a protein that it did not see, after evening out depth.
    pub stand_ins: &'a [f64],
    pub sets: Vec<Set<'a>>,
    pub comparisons: Vec<Comparison>,
}

impl Data<'_> {
    /// The value in a run that stands for one pseudocount at even depth.
    fn unit(&self, run: usize) -> f64 {
        self.depths[run] * self.pseudocount
    }
}

pub struct Set<'a> {
    pub runs: Vec<usize>,
    /// The proteins seen in any of its runs, in rising order: its pairs.
    pub preys: &'a [u32],
    /// The same number for all the sets of one bait.
    pub bait: usize,
    /// The bait's own protein.
    pub own: Option<usize>,
}

/// Sets that have the same controls. Without any, they are each other's background.
pub struct Comparison {
    pub sets: Vec<usize>,
    pub controls: Vec<usize>,
}

/// One entry for each pair, set after set.
#[derive(Default)]
pub struct Partners {
    pub score: Vec<f64>,
    pub p_value: Vec<f64>,
    pub fdr: Vec<f64>,
    pub amount: Vec<f64>,
    pub background: Vec<f64>,
    pub is_hit: Vec<bool>,
}

/// What is known of a pair from its own comparison.
#[derive(Clone, Copy)]
struct Pair {
    amount: f64,
    background: f64,
    /// The standard deviation of the controls' levels; 0 without controls, since among other baits
    /// it tells of their partners.
    scatter: f64,
    p_value: f64,
    fdr: f64,
}

impl Pair {
    fn enrichment(&self) -> f64 {
        self.amount - self.background
    }
}

/// Without `ranks` the scores stay empty, for those who need only the verdicts.
pub fn partners(data: &Data<'_>, ranks: bool, job: &Job) -> Result<Partners> {
    job.expect((1 + u64::from(ranks)) * data.sets.len() as u64);
    let runs = Runs::new(data);
    let mut pairs = vec![Vec::new(); data.sets.len()];
    for comparison in &data.comparisons {
        let background = Background::new(data, &runs, comparison);
        let sides = background.sides(job)?;
        let has_singles = sides.iter().any(Sides::is_single);
        let decoys = if has_singles { background.decoys(job)? } else { Vec::new() };
        let tests = Tests::new(data, comparison, &sides, &decoys);
        let tested = sides.par_iter().map(|sides| job.advance(1).map(|()| tests.pairs(sides)));
        let tested: Vec<_> = tested.collect::<Result<_>>()?;
        comparison.sets.iter().zip(tested).for_each(|(&set, tested)| pairs[set] = tested);
    }

    let score = if ranks { ranking::scores(data, &runs, &pairs, job)? } else { Vec::new() };
    let mut found = Partners { score, ..<_>::default() };
    for pairs in &pairs {
        found.p_value.extend(pairs.iter().map(|pair| pair.p_value));
        found.fdr.extend(pairs.iter().map(|pair| pair.fdr));
        found.amount.extend(pairs.iter().map(|pair| data.pseudocount * pair.amount.exp()));
        found.background.extend(pairs.iter().map(|pair| data.pseudocount * pair.background.exp()));
        found.is_hit.extend(significance::hits(pairs));
    }
    Ok(found)
}

/// A set's replicates and its background, each with a level for every prey of the set.
struct Sides {
    bait: Side,
    background: Side,
    /// The proteins that either side saw. The preys are only the luckier ones among them.
    tests: usize,
}

impl Sides {
    fn levels(&self) -> impl Iterator<Item = (&Level, &Level)> {
        self.bait.levels.iter().zip(&self.background.levels)
    }

    fn freedom(&self) -> f64 {
        (self.bait.runs - 1.0).max(0.0) + (self.background.runs - 1.0).max(0.0)
    }

    fn is_single(&self) -> bool {
        self.bait.runs < 1.5
    }
}

struct Side {
    /// The runs' summed weight, which is their number unless some are nearly empty.
    runs: f64,
    depth: f64,
    levels: Vec<Level>,
}

/// For each protein, the positions in `sets` of those that have it as their bait.
fn sets_of_protein<'a>(
    proteins: usize,
    sets: impl Iterator<Item = &'a Set<'a>> + Clone,
) -> Rows<usize> {
    Rows::group(proteins, sets.enumerate().filter_map(|(place, set)| Some((set.own?, place))))
}
