//! Whether an enrichment is more than the replicates' scatter, and more than preparations differ.
//!
//! The test is a one-sided moderated t with a variance trend (Smyth, Stat Appl Genet Mol Biol 3:3,
//! 2004). Counts must also pass the likelihood-ratio test of two Poisson rates. The FDR is
//! Benjamini and Hochberg's, within one set.

use super::levels::Level;
use super::{Comparison, Data, Pair, Side, Sides};

/// The trend counts for as much as this many degrees of freedom of a prey's own.
const PRIOR_FREEDOM: f64 = 8.0;
/// Replicates that agree closely still share the errors of their depths.
const LEAST_ERROR: f64 = 0.15;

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
pub struct Trend([f64; STEPS]);

impl Trend {
    pub fn fit(sets: &[Sides]) -> Self {
        let has_replicates = sets.iter().any(|sides| sides.freedom() >= 0.5);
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

impl Sides {
    fn levels(&self) -> impl Iterator<Item = (&Level, &Level)> {
        self.bait.levels.iter().zip(&self.background.levels)
    }

    fn freedom(&self) -> f64 {
        (self.bait.runs - 1.0).max(0.0) + (self.background.runs - 1.0).max(0.0)
    }
}

pub fn test(data: &Data<'_>, comparison: &Comparison, sides: &Sides, trend: &Trend) -> Vec<Pair> {
    let Sides { bait, background, tests } = sides;
    let has_controls = !comparison.controls.is_empty();
    let freedom = sides.freedom() + PRIOR_FREEDOM;
    let tested = |(a, b): (&Level, &Level)| {
        let scatter = if has_controls { (b.squares / background.runs).sqrt() } else { 0.0 };
        let pair = Pair { amount: a.mean, background: b.value.ln_1p(), scatter, fdr: 1.0 };
        if pair.enrichment() <= ROUNDING {
            return pair;
        }
        // Halfway, since a prey that many controls lack would otherwise seem to have no scatter.
        let usual = trend.at(f64::midpoint(a.mean, b.mean));
        let variance = (a.squares + b.squares + PRIOR_FREEDOM * usual) / freedom;
        let error = (variance / bait.runs + variance / background.runs).sqrt().max(LEAST_ERROR);
        let mut z = normal_deviate(pair.enrichment() / error, freedom);
        if data.counts {
            z = z.min(counting_deviate([(bait, a), (background, b)], data.pseudocount));
        }
        Pair { fdr: libm::erfc(z / std::f64::consts::SQRT_2) / 2.0, ..pair }
    };
    let mut pairs: Vec<_> = sides.levels().map(tested).collect();
    adjust(&mut pairs, *tests as f64);
    pairs
}

/// The normal deviate with the tail of Student's t (Wallace, Ann Math Stat 30:1121, 1959).
fn normal_deviate(t: f64, freedom: f64) -> f64 {
    (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0) * (freedom * (t * t / freedom).ln_1p()).sqrt()
}

/// The root of the Poisson deviance between two rates; 0 unless the first is the higher.
fn counting_deviate(sides: [(&Side, &Level); 2], pseudocount: f64) -> f64 {
    let [(n, a), (m, b)] = sides.map(|(side, level)| (side.depth, level.value));
    let pooled = (n * a + m * b) / (n + m);
    let term =
        |depth: f64, rate: f64| if rate > 0.0 { depth * rate * (rate / pooled).ln() } else { 0.0 };
    if a > b { (2.0 * pseudocount * (term(n, a) + term(m, b))).max(0.0).sqrt() } else { 0.0 }
}

/// Turns the p-values that `fdr` holds into false discovery rates.
fn adjust(pairs: &mut [Pair], tests: f64) {
    let mut ranked: Vec<_> =
        pairs.iter_mut().map(|pair| &mut pair.fdr).filter(|p| **p < 1.0).collect();
    ranked.sort_unstable_by(|a, b| a.total_cmp(b));
    let mut lowest = 1.0f64;
    for (better, p) in ranked.into_iter().enumerate().rev() {
        lowest = lowest.min(*p * tests / (better + 1) as f64);
        *p = lowest;
    }
}

/// The more proteins a pull-down sees, the further the most extreme of its background stray.
pub fn hits(pairs: &[Pair]) -> impl Iterator<Item = bool> {
    let fold = (HIT_FOLD * (pairs.len() as f64 / 1000.0).powf(HIT_GROWTH)).max(LEAST_HIT_FOLD);
    let least = fold.ln();
    pairs.iter().map(move |pair| pair.fdr <= HIT_FDR && pair.enrichment() >= least)
}
