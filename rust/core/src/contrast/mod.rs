//! What changes between sets of replicates: a linear model for each protein on log2 values, with
//! variances moderated across proteins (Smyth, SAGMB 3:3, 2004).
//!
//! `classic` is that test as published. `moderated` also normalises on the unchanged proteins, lets
//! the variance follow the level, adds the error between samples that replicates do not show, and
//! takes a missing intensity as evidence. docs/methods/contrast.md has the formulas.

mod detection;
mod linear;
mod logs;
mod model;
mod order;
mod relabelling;
mod special;
mod unchanged;
mod variance;

use std::hash::BuildHasher;

pub use linear::Design;
use linear::mean_of;
use logs::Logs;
use model::Model;
pub use special::{normal_tails, student_score};
use variance::Prior;

pub struct Data<'a> {
    /// Proteins × runs, with 0 for what was not seen. Each protein was seen in some run.
    pub values: &'a [f64],
    pub design: Design,
    pub counts: bool,
    /// Whether each protein is judged for each amount of bait.
    pub follows: &'a [bool],
    /// The bait's own value in each run, or 0 where that is not to be used.
    pub bait: &'a [f64],
}

/// One set against the reference. NaN where a protein's values allow no test.
#[derive(Clone)]
pub struct Contrast {
    pub effects: Vec<f64>,
    pub errors: Vec<f64>,
    /// Normal scores from `moderated`, and p-values from `classic`.
    pub evidence: Vec<f64>,
    pub bait_change: f64,
    /// The error between samples that was added, in log2.
    pub added_error: f64,
}

impl Contrast {
    /// From each protein's effect, error and evidence, in the given order of the proteins.
    fn of(order: &[usize], test: impl Fn(usize) -> Option<[f64; 3]>) -> Self {
        let [mut effects, mut errors, mut evidence] = [(); 3].map(|()| vec![f64::NAN; order.len()]);
        for (i, &at) in order.iter().enumerate() {
            if let Some(result) = test(i).filter(|result| !result[0].is_nan()) {
                [effects[at], errors[at], evidence[at]] = result;
            }
        }
        Self { effects, errors, evidence, bait_change: 0.0, added_error: 0.0 }
    }
}

/// An order of the proteins that their values alone decide, and the values in it, so that no sum
/// depends on the order of the input. Equal gaps stand together, which makes branches predictable.
fn in_own_order(data: &Data) -> (Vec<usize>, Vec<f64>) {
    let row = |i: usize| &data.values[i * data.design.runs()..][..data.design.runs()];
    let hasher = foldhash::quality::FixedState::default();
    let key = |i: usize| {
        let (mut gaps, mut hash) = (0_u64, u64::from(data.follows[i]));
        for &value in row(i) {
            gaps = gaps << 1 | u64::from(value == 0.0);
            hash = hasher.hash_one((hash, value.to_bits()));
        }
        (gaps << 52 | hash >> 12, i)
    };
    let mut keys: Vec<_> = (0..data.follows.len()).map(key).collect();
    keys.sort_unstable_by_key(|key| key.0);
    let mut values = Vec::with_capacity(data.values.len());
    for key in &keys {
        values.extend_from_slice(row(key.1));
    }
    (keys.into_iter().map(|key| key.1).collect(), values)
}

/// Each further set against the first, by the moderated t on the intensities' logs as they are.
/// None if no protein has replicates.
pub fn classic(data: &Data) -> Option<Vec<Contrast>> {
    let (order, values) = in_own_order(data);
    let fits = Logs::new(&values, &data.design, false).fit(|_| 1.0);
    let prior = Prior::classic(&fits.residuals);
    let all_df = fits.residuals.iter().map(|residual| residual.df).sum::<usize>() as f64;
    let test = |i, set| {
        let ((effect, unit), residual) = (fits.of(i, set), fits.residuals[i]);
        let error = (unit * prior.posterior(residual)).sqrt();
        let df = all_df.min(prior.df + residual.df as f64);
        Some([effect, error, special::student_tails(effect / error, df)])
    };
    let against_first = |set| Contrast::of(&order, |i| test(i, set));
    (all_df > 0.0).then(|| (1..data.design.sets.len()).map(against_first).collect())
}

/// Each further set against the first. None if no protein has replicates that differ.
pub fn moderated(data: &Data) -> Option<Vec<Contrast>> {
    let (order, values) = in_own_order(data);
    let mut logs = Logs::new(&values, &data.design, data.counts);
    let trend = logs.normalise()?;
    let (bait, bait_changes) = bait_amounts(data, &logs.depths);
    let follows: Vec<_> = order.iter().map(|&i| data.follows[i]).collect();
    logs.lower((0..follows.len()).filter(|&i| follows[i]), &bait);

    let model = Model::fit(&logs, trend, follows)?;
    let against_first = |set| model.contrast(set, bait_changes[set], &order);
    Some((1..data.design.sets.len()).map(against_first).collect())
}

/// The bait's log2 amount over that of the reference set, for each run and for each set.
fn bait_amounts(data: &Data, depths: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let log = |(&value, depth)| if value > 0.0 { libm::log2(value) - depth } else { f64::NAN };
    let logs: Vec<f64> = data.bait.iter().zip(depths).map(log).collect();
    let means: Vec<_> = data.design.sets.iter().map(|runs| mean_of(&logs, runs).0).collect();
    let over_first = |log: f64, or: f64| Some(log - means[0]).filter(|x| !x.is_nan()).unwrap_or(or);
    let of_sets: Vec<_> = means.iter().map(|&mean| over_first(mean, 0.0)).collect();
    let of_runs = logs.iter().zip(&data.design.set_of);
    (of_runs.map(|(&log, &set)| over_first(log, of_sets[set])).collect(), of_sets)
}
