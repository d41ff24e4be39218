//! What changes between sets of replicates: a linear model for each protein on log2 values, with
//! variances moderated across proteins (Smyth, SAGMB 3:3, 2004).
//!
//! `classic` is that test as published. `moderated` also normalises on the unchanged proteins, lets
//! the variance follow the level, adds the error between samples that replicates do not show, and
//! takes a missing intensity as evidence. docs/methods/contrast.md has the formulas.

mod detection;
mod linear;
mod logs;
mod order;
mod special;
mod unchanged;
mod variance;

use std::f64::consts::LN_2;
use std::hash::BuildHasher;

use detection::Detection;
pub use linear::Design;
use linear::mean_of;
use logs::{Fits, Logs};
use order::quantile;
pub use special::normal_tails;
use variance::{Prior, Trend};

/// The error between samples has a long tail. Twice its estimate is added for that, up to this.
const MOST_TAIL: f64 = 0.2;
/// Proteins with gaps scatter more, and have a prior of their own if they are so many.
const LEAST_OF_A_KIND: usize = 30;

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
/// depends on the order of the input.
fn in_own_order(data: &Data) -> (Vec<usize>, Vec<f64>) {
    let row = |i: usize| &data.values[i * data.design.runs()..][..data.design.runs()];
    let hasher = foldhash::quality::FixedState::default();
    let key = |i: usize| {
        let start = u64::from(data.follows[i]);
        (row(i).iter().fold(start, |key, value| hasher.hash_one((key, value.to_bits()))), i)
    };
    let mut keys: Vec<_> = (0..data.follows.len()).map(key).collect();
    keys.sort_unstable_by_key(|key| key.0);
    let mut values = Vec::with_capacity(data.values.len());
    keys.iter().for_each(|key| values.extend_from_slice(row(key.1)));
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
    (0..logs.len()).filter(|&i| follows[i]).for_each(|i| logs.lower(i, &bait));

    let (fits, levels) = (logs.fit(|level| trend.at(level).variance), logs.levels());
    let (scales, dfs) = posteriors(&logs, &levels, &fits)?;
    let detection = (!data.counts).then(|| Detection::fit(&logs, &levels));
    let model = Model { logs: &logs, fits, trend, levels, scales, dfs, follows, detection };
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

/// Each protein's moderated variance as a multiple of the trend's, and its degrees of freedom.
fn posteriors(logs: &Logs, levels: &[f64], fits: &Fits) -> Option<(Vec<f64>, Vec<f64>)> {
    let has_gap = |y: &[f64]| {
        logs.design.sets.iter().any(|runs| (1..runs.len()).contains(&mean_of(y, runs).1))
    };
    let gappy: Vec<_> = logs.rows().map(has_gap).collect();
    let of_kind = |kind| {
        Trend::fit(levels, &fits.residuals, |i| gappy[i] == kind, LEAST_OF_A_KIND)
            .or_else(|| Trend::fit(levels, &fits.residuals, |_| true, 1))
    };
    let priors = [of_kind(false)?, of_kind(true)?];
    let posterior = |i: usize| {
        let (prior, residual) = (priors[usize::from(gappy[i])].at(levels[i]), fits.residuals[i]);
        (prior.posterior(residual), prior.df + residual.df as f64)
    };
    Some((0..logs.len()).map(posterior).unzip())
}

struct Model<'a> {
    logs: &'a Logs<'a>,
    fits: Fits,
    trend: Trend,
    levels: Vec<f64>,
    scales: Vec<f64>,
    dfs: Vec<f64>,
    follows: Vec<bool>,
    detection: Option<Detection<'a>>,
}

impl Model<'_> {
    fn contrast(&self, set: usize, bait_change: f64, order: &[usize]) -> Contrast {
        let logs = self.logs;
        // An estimated variance makes the crowd this much wider without any further error.
        let widened = self.scales.iter().zip(&self.dfs).map(|(scale, df)| scale * (1.0 + 1.0 / df));
        let excess = logs.ratios(&self.fits, set, &widened.collect::<Vec<_>>()).excess_variance();
        let added = excess + (4.0 * excess).min(MOST_TAIL * MOST_TAIL);
        let lifts = |i: usize| [0.0, if self.follows[i] { bait_change } else { 0.0 }];
        let result = match &self.detection {
            None => Contrast::of(order, |i| self.test_counts(i, set, added, lifts(i))),
            Some(detection) => {
                let variances = (0..logs.len()).map(|i| self.variance(i, set));
                let usual =
                    quantile(&mut variances.filter(|v| !v.is_nan()).collect::<Vec<_>>(), 0.5);
                // As far as samples differ beyond their replicates, so does what they detect.
                let absences = detection.absences(set, (usual / (usual + added)).min(1.0));
                let (sets, limits) = ([0, set], [logs.limit(0), logs.limit(set)]);
                Contrast::of(order, |i| {
                    let found = sets.map(|set| mean_of(logs.row(i), &logs.design.sets[set]));
                    let present = match found.map(|found| found.1 > 0) {
                        [true, true] => {
                            return Some(self.test_intensities(i, set, added, lifts(i)));
                        }
                        [false, false] => return None,
                        [_, in_set] => usize::from(in_set),
                    };
                    let ((mean, seen), absent) = (found[present], 1 - present);
                    let doubt = self.scales[i] * self.trend.at(mean).variance / seen as f64;
                    let expected = |side: usize| (sets[side], mean - doubt.sqrt() + lifts(i)[side]);
                    let score = absences.score(i, expected(present), expected(absent));
                    let above_limit = mean + lifts(i)[absent] - limits[absent];
                    let size = libm::log2(1.0 + libm::exp2(above_limit));
                    let sign = if present == 1 { 1.0 } else { -1.0 };
                    Some([sign * size, size / score, sign * score])
                })
            }
        };
        Contrast { bait_change, added_error: added.sqrt(), ..result }
    }

    /// Of protein i's effect, going by its replicates. NaN if it has no effect.
    fn variance(&self, i: usize, set: usize) -> f64 {
        let (effect, unit) = self.fits.of(i, set);
        if effect.is_nan() { effect } else { unit * self.scales[i] }
    }

    fn test_intensities(&self, i: usize, set: usize, added: f64, lifts: [f64; 2]) -> [f64; 3] {
        let (effect, error) = (self.fits.of(i, set).0, (self.variance(i, set) + added).sqrt());
        let of_values = special::student_score(effect / error, self.dfs[i]);
        let levels = lifts.map(|lift| self.levels[i] + lift);
        let (of_gaps, weight) =
            self.detection.as_ref().map_or((0.0, 0.0), |d| d.gaps(i, set, levels));
        let (shift, norm) = (of_gaps * weight, (1.0 + weight * weight).sqrt());
        let (effect, score) = (effect + shift * error, (of_values + shift) / norm);
        [effect, error * norm, if effect * score > 0.0 { score } else { 0.0 }]
    }

    fn test_counts(&self, i: usize, set: usize, added: f64, lifts: [f64; 2]) -> Option<[f64; 3]> {
        let logs = self.logs;
        let total = Some(logs.total(i, 0) + logs.total(i, set)).filter(|&total| total > 0.0)?;
        // Few counts may agree by luck, but are never surer than Poisson's law allows.
        let (mut depth, mut unit) = (0.0, 0.0);
        for (set, lift) in [0, set].into_iter().zip(lifts) {
            let runs = logs.design.sets[set].iter().filter(|&&run| logs.tells(i, run));
            let n = runs.clone().count() as f64;
            for size in runs.map(|&run| libm::exp2(logs.depths[run] + lift)) {
                depth += size;
                unit += 1.0 / (size * n * n);
            }
        }
        let mean = total / depth;
        let poisson = unit * mean / ((mean + 1.0) * LN_2).powi(2);
        let (effect, variance) = (self.fits.of(i, set).0, self.variance(i, set));
        let error = (variance.max(poisson) + added).sqrt();
        Some([effect, error, special::student_score(effect / error, self.dfs[i])])
    }
}
