//! The tests of normalised values.

use std::f64::consts::LN_2;

use super::Contrast;
use super::detection::{Absences, Detection};
use super::linear::{Mean, Residual, mean_of};
use super::logs::{Fits, Logs};
use super::order::quantile;
use super::relabelling::{FAR, limit_scores, relabellings};
use super::special::student_score;
use super::variance::{Prior, Trend};

/// The error between samples has a long tail. Twice its estimate is added for that, up to this.
const MOST_TAIL: f64 = 0.2;
/// Proteins with gaps scatter more, and have a prior of their own if they are so many.
const LEAST_OF_A_KIND: usize = 30;

const WORTH_A_THREAD: usize = 3000;

/// An effect, its standard error, and its normal score.
type Test = [f64; 3];

pub struct Model<'a> {
    logs: &'a Logs<'a>,
    /// Of the variance of one value. All other variances here are multiples of it.
    trend: Trend,
    fits: Fits,
    levels: Vec<f64>,
    priors: Vec<Prior>,
    follows: Vec<bool>,
    detection: Option<Detection<'a>>,
}

impl<'a> Model<'a> {
    pub fn fit(logs: &'a Logs<'a>, trend: Trend, follows: Vec<bool>) -> Option<Self> {
        let levels = logs.levels();
        let (detection, moderated) = side_by_side(
            logs,
            || (!logs.counts).then(|| Detection::fit(logs, &levels)),
            || Self::moderate(logs, &trend, &levels),
        );
        let (fits, priors) = moderated?;
        Some(Self { logs, trend, fits, levels, priors, follows, detection })
    }

    fn moderate(logs: &Logs, trend: &Trend, levels: &[f64]) -> Option<(Fits, Vec<Prior>)> {
        let fits = logs.fit(|level| trend.at(level).variance);
        let has_gap = |(mean, runs): (&Mean, &Vec<usize>)| (1..runs.len()).contains(&mean.1);
        let has_gaps = |i| logs.means(i).iter().zip(&logs.design.sets).any(has_gap);
        let gappy: Vec<_> = (0..logs.len()).map(has_gaps).collect();
        let of_kind = |kind| {
            Trend::fit(levels, &fits.residuals, |i| gappy[i] == kind, LEAST_OF_A_KIND)
                .or_else(|| Trend::fit(levels, &fits.residuals, |_| true, 1))
        };
        let kinds = [of_kind(false)?, of_kind(true)?];
        let priors = (0..logs.len()).map(|i| kinds[usize::from(gappy[i])].at(levels[i])).collect();
        Some((fits, priors))
    }

    fn scale(&self, i: usize) -> f64 {
        self.priors[i].posterior(self.fits.residuals[i])
    }

    fn df(&self, i: usize) -> f64 {
        self.priors[i].df + self.fits.residuals[i].df as f64
    }

    pub fn contrast(&self, set: usize, bait_change: f64, order: &[usize]) -> Contrast {
        let (logs, proteins) = (self.logs, 0..self.logs.len());
        // An estimated variance makes the crowd this much wider without any further error.
        let widened: Vec<_> = proteins.map(|i| self.scale(i) * (1.0 + 1.0 / self.df(i))).collect();
        let excess = logs.ratios(&self.fits, set, &widened).excess_variance();
        let added = excess + (4.0 * excess).min(MOST_TAIL * MOST_TAIL);
        let pair = Pair { model: self, sets: [0, set], bait_change, added };
        let found = match &self.detection {
            Some(detection) => pair.of_intensities(detection, order),
            None => Contrast::of(order, |i| pair.test_counts(i)),
        };
        Contrast { bait_change, added_error: added.sqrt(), ..found }
    }
}

/// On two threads, if the proteins are enough to pay for starting one and it can be started.
fn side_by_side<A: Send, B>(
    logs: &Logs,
    a: impl Fn() -> A + Sync,
    b: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let start = || std::thread::Builder::new().spawn_scoped(scope, &a).ok();
        let (other, b) = ((logs.len() >= WORTH_A_THREAD).then(start).flatten(), b());
        (other.map_or_else(&a, |other| other.join().expect("a bug in the contrast")), b)
    })
}

/// The reference and one other set.
struct Pair<'a> {
    model: &'a Model<'a>,
    sets: [usize; 2],
    bait_change: f64,
    /// The variance between samples that replicates do not show.
    added: f64,
}

impl Pair<'_> {
    /// How much higher protein i lies on each side, if it only follows the bait.
    fn lifts(&self, i: usize) -> [f64; 2] {
        [0.0, if self.model.follows[i] { self.bait_change } else { 0.0 }]
    }

    fn means(&self, i: usize) -> [Mean; 2] {
        self.sets.map(|set| self.model.logs.means(i)[set])
    }

    /// The added variance is known well, and so adds degrees of freedom in proportion.
    fn test(&self, effect: f64, variance: f64, df: f64) -> Test {
        let error = (variance + self.added).sqrt();
        [effect, error, student_score(effect / error, df * (1.0 + self.added / variance))]
    }

    fn test_values(&self, i: usize, bias: f64) -> Test {
        let (effect, unit) = self.model.fits.of(i, self.sets[1]);
        self.test(effect - bias, unit * self.model.scale(i), self.model.df(i))
    }

    /// Few counts may agree by luck, but are never surer than Poisson's law allows.
    fn test_counts(&self, i: usize) -> Option<Test> {
        let logs = self.model.logs;
        let total =
            Some(logs.total(i, 0) + logs.total(i, self.sets[1])).filter(|&sum| sum > 0.0)?;
        let (mut depth, mut unit) = (0.0, 0.0);
        for (set, lift) in self.sets.into_iter().zip(self.lifts(i)) {
            let runs = logs.design.sets[set].iter().filter(|&&run| logs.tells(i, run));
            let n = runs.clone().count() as f64;
            for size in runs.map(|&run| libm::exp2(logs.depths[run] + lift)) {
                depth += size;
                unit += 1.0 / (size * n * n);
            }
        }
        let mean = total / depth;
        let least = (unit * mean / ((mean + 1.0) * LN_2).powi(2) + self.added).sqrt();
        let [effect, error, score] = self.test_values(i, 0.0);
        Some([effect, error.max(least), score.abs().min(effect.abs() / least).copysign(effect)])
    }

    fn of_intensities(&self, detection: &Detection, order: &[usize]) -> Contrast {
        let (model, set) = (self.model, self.sets[1]);
        let measured = (0..order.len()).filter(|&i| !model.fits.of(i, set).0.is_nan());
        let variances = measured.clone().map(|i| model.fits.of(i, set).1 * model.scale(i));
        let swaps = relabellings(model.logs.design, set);
        let (far, mut found) = side_by_side(
            model.logs,
            || measured.clone().flat_map(|i| self.far_scores(i, &swaps)).collect(),
            || {
                // As far as samples differ beyond their replicates, so does what they detect.
                let usual = quantile(variances, 0.5);
                let absences = detection.absences(set, (usual / (usual + self.added)).min(1.0));
                Contrast::of(order, |i| match self.means(i).map(|mean| mean.1 > 0) {
                    [true, true] => Some(self.test_with_gaps(i, detection)),
                    [false, false] => None,
                    [_, in_set] => Some(self.test_absence(i, usize::from(in_set), &absences)),
                })
            },
        );
        let tests = found.evidence.iter().filter(|score| !score.is_nan()).count();
        limit_scores(&mut found.evidence, far, tests * swaps.len());
        found
    }

    fn test_with_gaps(&self, i: usize, detection: &Detection) -> Test {
        let model = self.model;
        if self.means(i).map(|mean| mean.1)
            == self.sets.map(|set| model.logs.design.sets[set].len())
        {
            return self.test_values(i, 0.0);
        }
        let gaps =
            detection.gaps(i, self.sets[1], self.lifts(i).map(|lift| model.levels[i] + lift));
        let variance = model.scale(i) * model.trend.at(model.levels[i]).variance;
        let [effect, error, of_values] = self.test_values(i, gaps.bias * variance);
        let (shift, norm) = (gaps.score * gaps.weight, (1.0 + gaps.weight * gaps.weight).sqrt());
        let (effect, score) = (effect + shift * error, (of_values + shift) / norm);
        [effect, error * norm, if effect * score > 0.0 { score } else { 0.0 }]
    }

    fn test_absence(&self, i: usize, present: usize, test: &Absences) -> Test {
        let ((mean, seen), absent, lifts) = (self.means(i)[present], 1 - present, self.lifts(i));
        let doubt = (self.model.scale(i) * self.model.trend.at(mean).variance / seen as f64).sqrt();
        let expected = |side: usize| (self.sets[side], mean - doubt + lifts[side]);
        let score = test.score(i, expected(present), expected(absent));
        let size = libm::log2(
            1.0 + libm::exp2(mean + lifts[absent] - self.model.logs.limits[self.sets[absent]]),
        );
        let sign = if present == 1 { 1.0 } else { -1.0 };
        [sign * size, size / score, sign * score]
    }

    /// The scores beyond `FAR` that protein i has in relabelled runs.
    fn far_scores(&self, i: usize, swaps: &[[Vec<usize>; 2]]) -> impl Iterator<Item = f64> {
        let (model, y) = (self.model, self.model.logs.row(i));
        let (prior, residual) = (model.priors[i], model.fits.residuals[i]);
        let of_value = model.trend.at(model.levels[i]).variance;
        let between = move |[(b, in_b), (a, in_a)]: [Mean; 2]| {
            (a - b, of_value * (1.0 / in_a as f64 + 1.0 / in_b as f64))
        };
        let (effect, unit) = between(self.means(i));
        let all_squares = residual.squares + effect * effect / unit;
        // Most proteins vary too little to reach so far, and a clear change has no other split.
        let least = FAR * FAR * prior.posterior(Residual { squares: 0.0, ..residual });
        let can_reach = all_squares > least && residual.squares > all_squares / 5.0;
        swaps.iter().take(swaps.len() * usize::from(can_reach)).filter_map(move |[b, a]| {
            let (effect, unit) = between([mean_of(y, b), mean_of(y, a)]);
            let squares = (all_squares - effect * effect / unit).max(0.0);
            let variance = unit * prior.posterior(Residual { squares, ..residual });
            let is_near = effect.is_nan() || effect * effect <= FAR * FAR * variance;
            let score =
                if is_near { 0.0 } else { self.test(effect, variance, model.df(i))[2].abs() };
            (score > FAR).then_some(score)
        })
    }
}
