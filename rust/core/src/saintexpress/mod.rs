//! SAINTexpress (Teo et al., J Proteomics 100:37, 2014).
//!
//! Each test cell has a hidden state, true or false interaction. A model of the values (`counts` or
//! `intensities`) gives the cell a log likelihood ratio, and a Markov random field over the states
//! (`field`) gives the prior. The cell's log odds are β + γ·g + llr, where the support g sums, over
//! the prey's known neighbours, the share of the bait's replicates in which that neighbour is on.

mod counts;
mod field;
mod intensities;
mod logistic;
mod neighbours;
mod support;

use std::ops::Range;

pub use field::Scores;
pub use intensities::Scale;
pub use neighbours::Neighbours;

use crate::lists::Texts;
use crate::{Job, Result};

/// A study as bait–prey pairs, sorted by bait. A value of 0 is an absent one.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// For each bait, its number of runs.
    pub replicates: &'a [u32],
    pub bait: &'a [u32],
    pub prey: &'a [u32],
    /// Pairs whose prey is the bait itself. They are scored as absent.
    pub is_bait: &'a [bool],
    /// The replicates' values, pair after pair.
    pub values: &'a [f64],
    /// The controls' values, prey after prey.
    pub controls: &'a [f64],
    pub preys: usize,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub intensities: bool,
    /// L: how many of a prey's largest control values describe its background.
    pub top_controls: usize,
    /// R: how many of a pair's best replicates are averaged.
    pub best_replicates: usize,
    /// The factor between the true and the false mean.
    pub fold: f64,
    /// Whether support comes, as in release 3.6, only from later preys in their current state.
    pub classic: bool,
}

pub struct Fit {
    /// For each prey, the false mean η: a count, or a standardised log intensity.
    pub background: Vec<f64>,
    pub scale: Option<Scale>,
    pub plain: Scores,
    /// For each prior, the scores and the supporting neighbours.
    pub with_priors: Vec<(Scores, Texts)>,
}

/// One bait's share of `Data`.
struct Bait {
    replicates: usize,
    pairs: Range<usize>,
    first_cell: usize,
}

impl Bait {
    /// Each pair's index, and where its cells lie.
    fn cells(&self) -> impl Iterator<Item = (usize, Range<usize>)> + Clone + '_ {
        self.pairs.clone().map(|pair| {
            let start = self.first_cell + (pair - self.pairs.start) * self.replicates;
            (pair, start..start + self.replicates)
        })
    }
}

impl Data<'_> {
    fn baits(&self) -> Vec<Bait> {
        let (mut first_pair, mut first_cell) = (0, 0);
        let locate = |(number, &replicates): (usize, &u32)| {
            let end = self.bait.partition_point(|&bait| bait as usize <= number);
            let bait = Bait { replicates: replicates as usize, pairs: first_pair..end, first_cell };
            first_cell += bait.pairs.len() * bait.replicates;
            first_pair = end;
            bait
        };
        self.replicates.iter().enumerate().map(locate).collect()
    }

    /// For each prey, its control values in ascending order.
    fn sorted_controls(&self) -> impl Iterator<Item = Vec<f64>> {
        self.controls.chunks_exact(self.controls.len() / self.preys).map(|controls| {
            let mut sorted = controls.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            sorted
        })
    }
}

/// How one prey's values are distributed in true and in false interactions.
trait PreyModel: Sync {
    fn background(&self) -> f64;
    fn log_likelihood_ratio(&self, value: f64) -> f64;
    /// Whether the value is too weak to have any probability, whatever its log odds.
    fn is_zeroed(&self, value: f64) -> bool;
}

/// Fits the field without a prior, and then with each prior on its own.
pub fn fit(
    data: Data,
    priors: &[Neighbours],
    prey_ids: &[String],
    options: Options,
    job: &Job,
) -> Result<Fit> {
    let baits = data.baits();
    job.expect(1 + priors.len() as u64);
    let (field, background, scale) = if options.intensities {
        let (models, scale) = intensities::models(data, &baits, options)?;
        (field::Field::new(data, &baits, &models, options, job), backgrounds(&models), Some(scale))
    } else {
        let models = counts::models(data, options);
        (field::Field::new(data, &baits, &models, options, job), backgrounds(&models), None)
    };
    let plain = field.fit_plain()?;
    let with_prior = |prior| field.fit_with_prior(prior, &plain, prey_ids);
    let with_priors = priors.iter().map(with_prior).collect::<Result<_>>()?;
    Ok(Fit { background, scale, plain: plain.scores, with_priors })
}

fn backgrounds(models: &[impl PreyModel]) -> Vec<f64> {
    models.iter().map(PreyModel::background).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn squared_deviations(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean) * (value - mean)).sum()
}

fn sample_variance(values: &[f64]) -> f64 {
    squared_deviations(values) / (values.len().max(2) - 1) as f64
}

/// The `count` last values of a sorted list.
fn largest(ascending: &[f64], count: usize) -> &[f64] {
    &ascending[ascending.len().saturating_sub(count)..]
}
