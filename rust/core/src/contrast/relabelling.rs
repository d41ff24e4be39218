//! A check of the far tail by the data themselves.
//!
//! Some proteins jump between two levels, as a peptide comes and goes, and a few of those line up
//! with any split of the runs. Swapping half of the runs between two sets hides real changes and
//! shows how often that happens. No p-value is let fall below that share.

use super::linear::Design;
use super::order::sorted;
use super::special::normal_score;

/// Nearer to 0, the t distribution holds.
pub const FAR: f64 = 3.0;
const MOST_STARTS: usize = 4;

/// Pairs of run lists that stand in for the reference and the set. None if there are batches.
pub fn relabellings(design: &Design, set: usize) -> Vec<[Vec<usize>; 2]> {
    let (first, second) = (&design.sets[0], &design.sets[set]);
    let swapped = if design.batches.len() > 1 { 0 } else { first.len().min(second.len()) / 2 };
    let starts = |runs: &[usize]| 0..runs.len().min(MOST_STARTS) * swapped.min(1);
    let swap = |(i, j): (usize, usize)| {
        let [mut a, mut b] = [first.clone(), second.clone()];
        for k in 0..swapped {
            std::mem::swap(&mut a[(i + k) % first.len()], &mut b[(j + k) % second.len()]);
        }
        [a, b]
    };
    starts(first).flat_map(|i| starts(second).map(move |j| (i, j))).map(swap).collect()
}

/// Lowers the scores to what `tests` of relabelled runs allow, which gave the `far` scores.
pub fn limit_scores(scores: &mut [f64], far: Vec<f64>, tests: usize) {
    let far = sorted(far.into_iter());
    let allowed = |rank| normal_score((far.len() - rank) as f64 / tests as f64);
    let mut limits: Vec<_> = (0..far.len()).map(allowed).collect();
    limits.push(f64::INFINITY);
    for score in scores.iter_mut().filter(|score| !score.is_nan()) {
        let is_lower = |&other: &f64| other < score.abs() - 1e-9;
        let limit = limits[if score.abs() < FAR { 0 } else { far.partition_point(is_lower) }];
        *score = score.clamp(-limit.max(0.0), limit.max(0.0));
    }
}
