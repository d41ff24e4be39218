//! What a missing intensity says.
//!
//! The odds of missing a protein fall with its level, from a height that each run has for itself.
//! They are learnt from replicates: one run saw a protein at some level, and did the others? Misses
//! of one protein go together, as draws from Pólya's urn do.

use super::logs::Logs;
use super::order::{sorted, spread_over};
use super::special::normal_score;

/// Levels are tallied in steps of a quarter, up to 2²⁰ times above or below the middle one.
const STEPS: f64 = 4.0;
const REACH: f64 = 20.0;
const ALL_STEPS: usize = (2.0 * REACH * STEPS) as usize + 1;
const GRID: usize = 64;
/// Detection limits differ by so much in log2 by chance.
const SAME_LIMIT: f64 = 0.25;
/// Where few values are missing, misses are taken to be this much alike.
const USUAL_CORRELATION: f64 = 0.3;
/// The p-value of an absence is the share of all unchanged proteins that would be so clearly
/// absent, over this. Absences so add at most 0.4 α to the α of the proteins that have values.
const ALLOWANCE: f64 = 0.4;

pub struct Detection<'a> {
    logs: &'a Logs<'a>,
    levels: Vec<f64>,
    middle: f64,
    /// Each run's odds of missing a protein of the middle level.
    odds: Vec<f64>,
    slope: f64,
    /// What a miss adds to the urn, which starts with 1.
    added: f64,
    /// The share of misses among the most abundant fifth, which no level explains.
    sporadic: f64,
}

/// What happened to a protein in the runs of one set.
#[derive(Clone, Copy)]
struct Tally {
    seen: f64,
    missed: f64,
    /// The misses that its level leads one to expect.
    expected: f64,
}

/// What the gaps of a protein say, where both a set and the reference saw it.
#[derive(Default)]
pub struct Gaps {
    /// The normal score of its being seen more often in the set.
    pub score: f64,
    /// Beside 1 for the values: that of the information that was lost with the missing ones.
    pub weight: f64,
    /// A shallow side sees only its high values. This times their variance is in the effect.
    pub bias: f64,
}

impl<'a> Detection<'a> {
    pub fn fit(logs: &'a Logs<'a>, levels: &[f64]) -> Self {
        let in_order = sorted(levels.iter().copied());
        let middle = in_order[levels.len() / 2];
        let (odds, slope) = fit_odds(logs, middle);
        let high = in_order[levels.len() * 4 / 5];
        let (mut missed, mut cells) = (0.0, 0.0);
        for i in (0..levels.len()).filter(|&i| levels[i] >= high) {
            for run in (0..odds.len()).filter(|&run| logs.tells(i, run)) {
                missed += f64::from(logs.row(i)[run].is_nan());
                cells += 1.0;
            }
        }
        let sporadic = missed / cells;
        let mut found = Self { logs, levels: in_order, middle, odds, slope, added: 0.0, sporadic };
        let correlation = found.correlation().clamp(0.02, 0.9);
        found.added = correlation / (1.0 - correlation);
        found
    }

    /// The chance of a miss at this level, for any run.
    fn chances(&self, level: f64) -> impl Fn(usize) -> f64 {
        let factor = libm::exp((self.slope * (self.middle - level)).clamp(-30.0, 30.0));
        move |run| self.odds[run] * factor / (1.0 + self.odds[run] * factor)
    }

    /// Of the misses of two runs, where a third saw the protein.
    fn correlation(&self) -> f64 {
        let (mut together, mut possible) = (5.0 * USUAL_CORRELATION, 5.0);
        let runs = self.odds.len();
        let with_spread = |q: f64| [q, (q * (1.0 - q)).sqrt()];
        let at_step = |step| (0..runs).map(self.chances(self.middle + level_of(step)));
        let chances: Vec<_> = (0..ALL_STEPS).flat_map(at_step).map(with_spread).collect();
        for (i, y) in self.logs.rows().enumerate() {
            for (members, &(mean, seen)) in self.logs.design.sets.iter().zip(self.logs.means(i)) {
                if seen == 0 || members.len() < 3 {
                    continue;
                }
                let chances = &chances[step_of(mean - self.middle) * runs..][..runs];
                // Sums over all pairs, less those that hold the third run, for each third run.
                let (mut all, mut of_seen) = ([[0.0; 2]; 2], [[0.0; 2]; 2]);
                for &run in members.iter().filter(|&&run| self.logs.tells(i, run)) {
                    let ([q, spread], is_missing) = (chances[run], f64::from(y[run].is_nan()));
                    for (k, x) in [is_missing - q, spread].into_iter().enumerate() {
                        all[k] = [all[k][0] + x, all[k][1] + x * x];
                        let x = x * (1.0 - is_missing);
                        of_seen[k] = [of_seen[k][0] + x, of_seen[k][1] + x * x];
                    }
                }
                let pairs = |k: usize| {
                    let ([sum, squares], [seen_sum, seen_squares]) = (all[k], of_seen[k]);
                    seen as f64 * (sum * sum - squares) - 2.0 * (sum * seen_sum - seen_squares)
                };
                together += pairs(0);
                possible += pairs(1);
            }
        }
        together / possible
    }

    fn tally(&self, i: usize, set: usize, level: f64) -> Tally {
        let chance = self.chances(level);
        let mut tally = Tally { seen: 0.0, missed: 0.0, expected: 0.0 };
        for &run in self.logs.design.sets[set].iter().filter(|&&run| self.logs.tells(i, run)) {
            let is_missing = f64::from(self.logs.row(i)[run].is_nan());
            tally.seen += 1.0 - is_missing;
            tally.missed += is_missing;
            tally.expected += chance(run);
        }
        tally
    }

    /// For a protein that both sets saw, at these levels if it is unchanged.
    pub fn gaps(&self, i: usize, set: usize, levels: [f64; 2]) -> Gaps {
        let (b, a) = (self.tally(i, 0, levels[0]), self.tally(i, set, levels[1]));
        let (n_a, n_b) = (a.seen + a.missed, b.seen + b.missed);
        let (n, missed) = (n_a + n_b, a.missed + b.missed);
        if missed == 0.0 {
            return Gaps::default();
        }
        let unit = 1.0 / n_a + 1.0 / n_b;
        let difference = (b.missed - b.expected) / n_b - (a.missed - a.expected) / n_a;
        let score = difference / (unit * missed * (n - missed) / (n * (n - 1.0))).sqrt();
        let by_level = (1.0 - self.sporadic * n / (a.expected + b.expected)).max(0.0);
        let weight = (by_level * ((1.0 / a.seen + 1.0 / b.seen) / unit - 1.0)).sqrt();
        Gaps { score, weight, bias: self.slope * (a.expected / n_a - b.expected / n_b) }
    }

    fn mean_chance(&self, set: usize, level: f64) -> f64 {
        let runs = &self.logs.design.sets[set];
        let sum: f64 = runs.iter().copied().map(self.chances(level)).sum();
        (sum / runs.len() as f64).min(1.0 - 1e-9)
    }

    /// The chance that a protein falls below a limit of its own in the shallower set. It is then
    /// gone from all runs at once, which replicates cannot show.
    fn lost_to_depth(&self, present: (usize, f64), absent: (usize, f64)) -> f64 {
        let room = |(set, level): (usize, f64)| level - self.logs.limits[set];
        match room(present) - room(absent) - SAME_LIMIT {
            ..=0.0 => 0.0,
            lost => {
                (self.mean_chance(present.0, present.1) * (self.slope * lost).exp_m1()).min(1.0)
            }
        }
    }

    /// The chance that an unchanged protein is missed in none, in one, … of `others` runs of the
    /// set that saw it in one more.
    fn misses(&self, set: usize, level: f64, others: usize) -> impl Iterator<Item = f64> {
        let (q, added) = (self.mean_chance(set, level), self.added);
        let none = (0..others).map(|k| k as f64 * added).map(|x| (1.0 - q + x) / (1.0 + x));
        (0..=others).scan(none.product(), move |chance: &mut f64, j| {
            let (this, j, left) = (*chance, j as f64, (others - j) as f64);
            *chance *= left / (j + 1.0) * (q + j * added) / (1.0 - q + (left - 1.0) * added);
            Some(this)
        })
    }

    /// The chance that all `runs` miss it, after the other set's misses and further sightings.
    fn all_miss(&self, runs: impl Iterator<Item = usize>, level: f64, before: [f64; 2]) -> f64 {
        let chance = self.chances(level);
        let [missed, seen] = before.map(|draws| draws * self.added);
        let each = runs.enumerate().map(|(k, run)| (missed + k as f64 * self.added, chance(run)));
        each.map(|(missed, q)| (q + missed) / (1.0 + missed + seen)).product()
    }

    /// The test of proteins that only one of `set` and the reference saw.
    ///
    /// `alike` is how far a sighting in one set speaks for the other, between 0 and 1.
    pub fn absences(&self, set: usize, alike: f64) -> Absences<'_> {
        let sets = &self.logs.design.sets;
        let mut patterns = Vec::new();
        for level in spread_over(&self.levels, GRID) {
            let chances = (0..self.odds.len()).map(self.chances(level));
            let share = (1.0 - chances.sum::<f64>() / self.odds.len() as f64) / GRID as f64;
            for (present, absent) in [(0, set), (set, 0)] {
                let lost = self.lost_to_depth((present, level), (absent, level));
                let (n, mut at_most) = (sets[present].len(), 0.0);
                for (j, exactly) in self.misses(present, level, n - 1).enumerate() {
                    at_most += exactly;
                    let before = [j as f64, alike * (n - 1 - j) as f64];
                    let none = self.all_miss(sets[absent].iter().copied(), level, before).max(lost);
                    let ways = n as f64 / (n - j) as f64;
                    patterns.push((none * at_most, none * exactly * ways * share));
                }
            }
        }
        patterns.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut curve = vec![(0.0, 0.0)];
        for (chance, share) in patterns {
            curve.push((chance, curve[curve.len() - 1].1 + share));
        }
        Absences { detection: self, alike, curve }
    }
}

pub struct Absences<'a> {
    detection: &'a Detection<'a>,
    alike: f64,
    /// The chance of a pattern, and the share of unchanged proteins that have one as unlikely.
    curve: Vec<(f64, f64)>,
}

impl Absences<'_> {
    /// The normal score of protein i, given the set that saw it and the set that did not, each
    /// with the level that it would have there if unchanged.
    pub fn score(&self, i: usize, present: (usize, f64), absent: (usize, f64)) -> f64 {
        let (detection, logs) = (self.detection, self.detection.logs);
        let Tally { seen, missed, .. } = detection.tally(i, present.0, present.1);
        let misses = detection.misses(present.0, present.1, (seen + missed) as usize - 1);
        let runs = logs.design.sets[absent.0].iter().copied().filter(|&run| logs.tells(i, run));
        let none = detection.all_miss(runs, absent.1, [missed, self.alike * (seen - 1.0)]);
        let none = none.max(detection.lost_to_depth(present, absent));
        // Patterns that are just as likely count as well, whatever the rounding.
        let chance = none * misses.take(missed as usize + 1).sum::<f64>() * (1.0 + 1e-9);
        let next = self.curve.partition_point(|point| point.0 < chance).max(1);
        let low = self.curve[next - 1];
        // Beyond the curve lies what is likelier than any absence, such as one from no run at all.
        let high = self.curve.get(next).copied().unwrap_or((2.0, 2.0));
        let share = low.1 + (chance - low.0) / (high.0 - low.0) * (high.1 - low.1);
        normal_score((share / ALLOWANCE).min(0.99))
    }
}

fn step_of(over_middle: f64) -> usize {
    ((over_middle.clamp(-REACH, REACH) + REACH) * STEPS + 0.5) as u32 as usize
}

fn level_of(step: usize) -> f64 {
    step as f64 / STEPS - REACH
}

/// Logistic regression of a miss on the mean of the other replicates, with weak priors.
fn fit_odds(logs: &Logs, middle: f64) -> (Vec<f64>, f64) {
    let mut tallies = vec![[0.0; 2]; logs.design.runs() * ALL_STEPS];
    for (i, y) in logs.rows().enumerate() {
        for (runs, &(mean, seen)) in logs.design.sets.iter().zip(logs.means(i)) {
            for &run in runs.iter().filter(|&&run| logs.tells(i, run)) {
                let is_missing = y[run].is_nan();
                if seen > usize::from(!is_missing) {
                    let pull = if is_missing { 0.0 } else { (y[run] - mean) / (seen - 1) as f64 };
                    let tally = &mut tallies[run * ALL_STEPS + step_of(mean - pull - middle)];
                    *tally = [tally[0] + 1.0, tally[1] + f64::from(is_missing)];
                }
            }
        }
    }
    let (mut heights, mut slope) = (vec![0.0; logs.design.runs()], 0.0);
    let logistic = |x: f64| 1.0 / (1.0 + libm::exp(-x));
    for _ in 0..50 {
        // Newton's step: the heights are eliminated, which leaves one equation for the slope.
        let (mut gradient, mut curvature) = ((1.0 - slope) / 4.0, 0.25);
        let mut of_runs = Vec::new();
        for (&height, tallies) in heights.iter().zip(tallies.chunks(ALL_STEPS)) {
            let q = logistic(height);
            let (mut pull, mut weight, mut cross) = (0.5 - q, q * (1.0 - q), 0.0);
            for (step, &[cells, missed]) in tallies.iter().enumerate().filter(|t| t.1[0] > 0.0) {
                let x = -level_of(step);
                let q = logistic(height + slope * x);
                let (surplus, spread) = (missed - cells * q, cells * q * (1.0 - q));
                (pull, weight, cross) = (pull + surplus, weight + spread, cross + spread * x);
                (gradient, curvature) = (gradient + surplus * x, curvature + spread * x * x);
            }
            gradient -= cross * pull / weight;
            curvature -= cross * cross / weight;
            of_runs.push((pull / weight, cross / weight));
        }
        let tilt = gradient / curvature;
        let moves: Vec<_> = of_runs.iter().map(|(alone, cross)| alone - cross * tilt).collect();
        let largest = moves.iter().fold(tilt.abs(), |largest, step| largest.max(step.abs()));
        heights.iter_mut().zip(moves).for_each(|(height, step)| *height += step / largest.max(1.0));
        slope += tilt / largest.max(1.0);
        if largest < 1e-6 {
            break;
        }
    }
    (heights.into_iter().map(libm::exp).collect(), slope.max(0.0))
}
