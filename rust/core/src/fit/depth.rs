//! Each run's depth, by median ratios over the commonest proteins (Anders and Huber, Genome Biol
//! 11:R106, 2010), taken over the values that were seen.
//!
//! Logarithms are held in fixed point, so that their sums do not depend on the order of the cells.

use crate::sparse::{Cells, Rows};

/// A fifth of the proteins count as common, within these bounds.
const FEWEST_COMMON: usize = 30;
const MOST_COMMON: usize = 500;
const ROUNDS: usize = 3;
/// A logarithm of 1. The sum over four million runs of the largest still fits.
const ONE: f64 = (1u64 << 31) as f64;

/// The depths, of which the middle one is 1. The values must be above 0.
///
/// ```
/// use baitprey_core::{fit::depth::run_depths, sparse::Cells};
/// let (run, protein) = (&[0, 0, 1, 1, 2, 2], &[0, 1, 0, 1, 0, 1]);
/// let cells = Cells { run, protein, value: &[4., 8., 4., 8., 1., 2.] };
/// assert!((run_depths(cells, 3, 2, false)[2] - 0.25).abs() < 1e-6);
/// ```
pub fn run_depths(cells: Cells<'_>, runs: usize, proteins: usize, counts: bool) -> Vec<f64> {
    let mut seen = vec![0i64; proteins];
    cells.protein.iter().for_each(|&protein| seen[protein as usize] += 1);
    let is_common = common_proteins(cells, &seen);
    let common = cells.iter().filter(|&(_, protein, _)| is_common[protein]);
    let logs =
        Rows::group(runs, common.map(|(run, protein, value)| (run, (protein, fixed_log(value)))));

    let mut depths = vec![0; runs];
    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        let mut usual = vec![0; proteins];
        logs.entries().for_each(|(run, &(protein, log))| usual[protein] += log - depths[run]);
        usual.iter_mut().zip(&seen).for_each(|(sum, &seen)| *sum = sum.div_euclid(seen.max(1)));
        for (depth, row) in depths.iter_mut().zip(logs.rows()) {
            ratios.clear();
            ratios.extend(row.iter().map(|&(protein, log)| log - usual[protein]));
            *depth = median(&mut ratios);
        }
    }
    if counts {
        // A count cannot fall below 1: a shallow run shows it by seeing fewer proteins instead.
        for (depth, row) in depths.iter_mut().zip(logs.rows()) {
            *depth += fixed_log((row.len() as f64).max(0.5));
        }
    }
    let middle = median(&mut depths.clone());
    depths.iter().map(|depth| ((depth - middle) as f64 / ONE).exp()).collect()
}

/// The proteins that most runs have; among equals, the more abundant. Ties are all taken.
fn common_proteins(cells: Cells<'_>, seen: &[i64]) -> Vec<bool> {
    let wanted = (seen.iter().filter(|&&runs| runs > 0).count() / 5)
        .clamp(FEWEST_COMMON, MOST_COMMON)
        .min(seen.len());
    let fewest = *seen.to_vec().select_nth_unstable(seen.len() - wanted).1;
    let mut ranks: Vec<_> = seen.iter().map(|&runs| (runs, 0)).collect();
    for (_, protein, value) in cells.iter().filter(|cell| seen[cell.1] == fewest) {
        ranks[protein].1 += fixed_log(value);
    }
    let last = *ranks.clone().select_nth_unstable(seen.len() - wanted).1;
    ranks.iter().map(|&rank| rank >= last).collect()
}

fn fixed_log(value: f64) -> i64 {
    (value.ln() * ONE) as i64
}

/// 0 if there are no values.
fn median(values: &mut [i64]) -> i64 {
    let count = values.len();
    if count == 0 {
        return 0;
    }
    let (below, &mut upper, _) = values.select_nth_unstable(count / 2);
    let lower = below.iter().max().filter(|_| count.is_multiple_of(2)).unwrap_or(&upper);
    (lower + upper) >> 1
}
