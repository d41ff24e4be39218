//! Whether an enrichment is more than the replicates' scatter, and more than preparations differ.
//!
//! The test is a one-sided moderated t with a variance trend (Smyth, Stat Appl Genet Mol Biol 3:3,
//! 2004). Counts must also pass the likelihood-ratio test of two Poisson rates. The FDR is
//! Benjamini and Hochberg's, within one set. A single run cannot show that a prey is
//! sporadic, so there the FDR is at least what the controls give in the place of a bait.

use super::levels::Level;
use super::{Comparison, Data, Pair, Side, Sides};
use crate::contrast::{normal_tails, student_score};

/// The trend counts for as much as this many degrees of freedom of a prey's own.
const PRIOR_FREEDOM: f64 = 8.0;
/// Replicates that agree closely still share the errors of their depths.
const LEAST_ERROR: f64 = 0.17;

/// With this many replicates, the background's variance counts for no more than the bait's:
/// carry-over into one control has raised its mean, and is not to count against a prey twice.
const WELL_REPLICATED: f64 = 2.5;
/// A smaller enrichment is an error of rounding.
const ROUNDING: f64 = 1e-6;

const HIT_FDR: f64 = 0.05;
/// A hit has this fold change among 1,000 preys, and a larger one among more.
const HIT_FOLD: f64 = 4.0;
const HIT_GROWTH: f64 = 0.4;
const LEAST_HIT_FOLD: f64 = 2.0;

const STEPS: usize = 120;
const STEP: f64 = 0.1;
/// Over this distance in level, a prey's say in the trend falls by a factor of e.
const REACH: f64 = 0.15;
/// The say of every prey at any distance, for levels that have none near them.
const FAR: f64 = 1e-4;

/// The usual variance of a prey among replicates, at levels `STEP` apart.
struct Trend([f64; STEPS]);

impl Trend {
    fn fit(sets: &[Sides]) -> Self {
        let has_replicates =
            sets.iter().any(|sides| sides.bait.runs > 0.0 && sides.freedom() >= 0.5);
        let mut bins = [(0.0, 0.0); STEPS];
        for sides in sets {
            let (n, m) = (sides.bait.runs, sides.background.runs);
            for (a, b) in sides.levels() {
                let level = (n * a.mean + m * b.mean) / (n + m);
                let bin = &mut bins[((level / STEP + 0.5) as usize).min(STEPS - 1)];
                // One run against one: most preys are background, and the cap keeps out the rest.
                let (squares, freedom) = if has_replicates {
                    (a.squares + b.squares, sides.freedom())
                } else {
                    (((a.mean - b.mean).powi(2) / 2.0).min(1.0), 1.0)
                };
                *bin = (bin.0 + squares, bin.1 + freedom);
            }
        }
        let says: [f64; STEPS] = std::array::from_fn(|i| (-(i as f64) * STEP / REACH).exp() + FAR);
        Self(std::array::from_fn(|step| {
            let (mut squares, mut freedom) = (0.0, f64::MIN_POSITIVE);
            for (other, bin) in bins.iter().enumerate() {
                squares += says[step.abs_diff(other)] * bin.0;
                freedom += says[step.abs_diff(other)] * bin.1;
            }
            squares / freedom
        }))
    }

    fn at(&self, level: f64) -> f64 {
        let place = (level / STEP).min((STEPS - 1) as f64);
        let step = (place as usize).min(STEPS - 2);
        self.0[step] + (place - step as f64) * (self.0[step + 1] - self.0[step])
    }
}

/// The tests of one comparison.
pub struct Tests {
    trend: Trend,
    counts_per_unit: Option<f64>,
    has_controls: bool,
    /// The p-values that controls get in the place of a bait, in rising order.
    decoys: Vec<f64>,
    decoy_runs: usize,
}

impl Tests {
    pub fn new(data: &Data<'_>, comparison: &Comparison, sets: &[Sides], decoys: &[Sides]) -> Self {
        let mut tests = Self {
            trend: Trend::fit(sets),
            counts_per_unit: data.counts.then_some(data.pseudocount),
            has_controls: !comparison.controls.is_empty(),
            decoys: Vec::new(),
            decoy_runs: decoys.len(),
        };
        tests.decoys = decoys.iter().flat_map(|sides| tests.p_values(sides)).collect();
        tests.decoys.sort_unstable_by(f64::total_cmp);
        tests
    }

    pub fn pairs(&self, sides: &Sides) -> Vec<Pair> {
        let pair = |((a, b), (&p_value, fdr)): ((&Level, &Level), (&f64, f64))| {
            let variance = if self.has_controls { b.squares / sides.background.runs } else { 0.0 };
            Pair {
                amount: a.mean,
                background: b.value.ln_1p(),
                scatter: variance.sqrt(),
                p_value,
                fdr,
            }
        };
        let p_values = self.p_values(sides);
        sides.levels().zip(p_values.iter().zip(self.rates(sides, &p_values))).map(pair).collect()
    }

    fn rates(&self, sides: &Sides, p_values: &[f64]) -> Vec<f64> {
        let by_chance = |p: f64| {
            let decoys = if sides.is_single() {
                self.decoys.partition_point(|&decoy| decoy <= p)
            } else {
                0
            };
            (p * sides.tests as f64).max(decoys as f64 / self.decoy_runs.max(1) as f64)
        };
        let mut rates = p_values.to_vec();
        let mut ranked: Vec<_> = rates.iter_mut().filter(|p| **p < 1.0).collect();
        ranked.sort_unstable_by(|a, b| a.total_cmp(b));
        let mut lowest = 1.0f64;
        for (better, p) in ranked.into_iter().enumerate().rev() {
            let calls = (better + 1) as f64;
            // Most preys are past saving, and need no search among the decoys.
            if *p * (sides.tests as f64) < lowest * calls {
                lowest = lowest.min(by_chance(*p) / calls);
            }
            *p = lowest;
        }
        rates
    }

    fn p_values(&self, sides: &Sides) -> Vec<f64> {
        let (n, m) = (sides.bait.runs, sides.background.runs);
        let freedom = sides.freedom() + PRIOR_FREEDOM;
        let p_value = |(a, b): (&Level, &Level)| {
            let enrichment = a.mean - b.value.ln_1p();
            if enrichment <= ROUNDING {
                return 1.0;
            }
            // Halfway, since a prey that many controls lack would else seem to have no scatter.
            let squares = a.squares + PRIOR_FREEDOM * self.trend.at(f64::midpoint(a.mean, b.mean));
            let mut theirs = b.squares;
            if n >= WELL_REPLICATED {
                let ours = squares / (n - 1.0 + PRIOR_FREEDOM);
                theirs = theirs.min(ours * (m - 1.0).max(0.0));
            }
            let variance = (squares + theirs) / freedom;
            let error = (variance / n + variance / m).sqrt().max(LEAST_ERROR);
            let mut z = student_score(enrichment / error, freedom);
            if let Some(unit) = self.counts_per_unit {
                z = z.min(counting_deviate([(&sides.bait, a), (&sides.background, b)], unit));
            }
            normal_tails(z) / 2.0
        };
        sides.levels().map(p_value).collect()
    }
}

/// The root of the Poisson deviance between two rates; 0 unless the first is the higher.
fn counting_deviate(sides: [(&Side, &Level); 2], pseudocount: f64) -> f64 {
    let [(n, a), (m, b)] = sides.map(|(side, level)| (side.depth, level.value));
    let pooled = (n * a + m * b) / (n + m);
    let term =
        |depth: f64, rate: f64| if rate > 0.0 { depth * rate * (rate / pooled).ln() } else { 0.0 };
    if a > b { (2.0 * pseudocount * (term(n, a) + term(m, b))).max(0.0).sqrt() } else { 0.0 }
}

/// The more proteins a pull-down sees, the further the most extreme of its background stray.
pub fn hits(pairs: &[Pair]) -> impl Iterator<Item = bool> {
    let fold = (HIT_FOLD * (pairs.len() as f64 / 1000.0).powf(HIT_GROWTH)).max(LEAST_HIT_FOLD);
    let least = fold.ln();
    pairs.iter().map(move |pair| pair.fdr <= HIT_FDR && pair.enrichment() >= least)
}
