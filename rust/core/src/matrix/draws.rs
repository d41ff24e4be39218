//! The ensemble's random draws (Tucker, Loh and Berger, BMC Bioinformatics 14:299, 2013).
//!
//! A cell with count n is present with probability 1 − (1 − p)ⁿ. Its draws depend only on the seed
//! and on the names of its run and protein, and asking for more trials keeps the earlier ones.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::trials::{Mask, Sampled, Trials};
use crate::random::{SplitMix, name_key};
use crate::sparse::Cells;
use crate::{Job, Result, vector};

/// So many cells are drawn side by side, which lets the compiler use vectors.
const GROUP: usize = 8;

pub struct Sampling {
    log_miss: f64,
    chances_of_small_counts: [f64; 256],
    pub trials: usize,
    pub with_errors: bool,
    run_streams: Vec<SplitMix>,
    protein_keys: Vec<u64>,
}

impl Sampling {
    pub fn new(p: f64, trials: usize, seed: u64, runs: &[String], proteins: &[String]) -> Self {
        let stream = |run: &String| SplitMix::new(seed).keyed(name_key(run));
        let log_miss = libm::log1p(-p);
        Self {
            log_miss,
            chances_of_small_counts: std::array::from_fn(|n| -libm::expm1(n as f64 * log_miss)),
            trials,
            with_errors: false,
            run_streams: runs.iter().map(stream).collect(),
            protein_keys: proteins.iter().map(|protein| name_key(protein)).collect(),
        }
    }

    /// That a cell with this count is present.
    pub fn chance(&self, count: f64) -> f64 {
        if f64::from(count as u8) == count {
            return self.chances_of_small_counts[count as usize];
        }
        -libm::expm1(count * self.log_miss)
    }

    /// For each cell, those of some trials, all of one block, in which it is present.
    pub fn draw(&self, cells: Cells, trials: Range<usize>, job: &Job) -> Result<Vec<Mask>> {
        const CELLS_AT_ONCE: usize = 1 << 14;
        let block = trials.start / Sampled::COUNT;
        let all = trials.fold(0u128, |all, trial| all | 1 << (trial % Sampled::COUNT));
        let all = [all as u64, (all >> 64) as u64];
        let of_cell = |cell: usize| {
            let protein = self.protein_keys[cells.protein[cell] as usize];
            let stream = self.run_streams[cells.run[cell] as usize].keyed(protein);
            (self.chance(cells.value[cell]), stream.keyed(block as u64))
        };
        let (level, mut masks) = (vector::level(), vec![Mask::default(); cells.value.len()]);
        masks.par_chunks_mut(CELLS_AT_ONCE).enumerate().try_for_each(|(chunk, masks)| {
            let firsts = (chunk * CELLS_AT_ONCE..).step_by(GROUP);
            for (masks, first) in masks.chunks_mut(GROUP).zip(firsts) {
                let group = std::array::from_fn(|at| of_cell(first + at.min(masks.len() - 1)));
                let present = dispatch!(level, _simd => bernoulli(&group, all));
                masks.copy_from_slice(&present[..masks.len()]);
            }
            job.check()
        })?;
        Ok(masks)
    }
}

/// Compares each cell's 128 uniform numbers with its probability, a binary digit at a time. Each
/// digit settles half of the open trials, so about a dozen do for all of them.
#[inline(always)]
fn bernoulli(cells: &[(f64, SplitMix); GROUP], trials: Mask) -> [Mask; GROUP] {
    let mut streams = cells.map(|cell| cell.1);
    let mut digits = cells.map(|cell| (cell.0 * 2f64.powi(64)) as u64);
    let (mut present, mut open) = ([[0; GROUP]; 2], trials.map(|word| [word; GROUP]));
    while (0..GROUP).fold(0, |any, at| any | open[0][at] | open[1][at]) != 0 {
        for at in 0..GROUP {
            let digit_is_one = (digits[at] as i64 >> 63) as u64;
            for word in [1, 0] {
                let differs = streams[at].bits();
                present[word][at] |= open[word][at] & differs & digit_is_one;
                open[word][at] &= !differs;
            }
            digits[at] <<= 1;
        }
    }
    std::array::from_fn(|at| [present[0][at], present[1][at]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_trial_is_present_at_the_stated_rate() {
        for probability in [0.01, 0.3, 0.5, 0.993] {
            let cell = |cell| (probability, SplitMix::new(1).keyed(cell as u64));
            let group = |first| std::array::from_fn(|at| cell(first + at));
            let masks = (0..20_000).step_by(GROUP).flat_map(|at| bernoulli(&group(at), [!0; 2]));
            let masks: Vec<u128> =
                masks.map(|m| u128::from(m[1]) << 64 | u128::from(m[0])).collect();
            let sd = (probability * (1.0 - probability) / 20_000.0).sqrt();
            for trial in 0..128 {
                let rate = masks.iter().filter(|&&m| m >> trial & 1 == 1).count() as f64 / 20_000.0;
                assert!((rate - probability).abs() < 5.0 * sd, "{probability} gave {rate}");
            }
        }
    }
}
