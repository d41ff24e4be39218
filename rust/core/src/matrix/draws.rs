//! The ensemble's random draws (Tucker, Loh and Berger, BMC Bioinformatics 14:299, 2013).
//!
//! A cell with count n is present with probability 1 − (1 − p)ⁿ. Its draws depend only on the seed
//! and on the names of its run and protein, and asking for more trials keeps the earlier ones.

use rayon::prelude::*;

use super::trials::{Mask, Sampled, Trials};
use crate::random::{SplitMix, name_key};
use crate::sparse::Cells;
use crate::{Job, Result};

pub struct Sampling {
    p: f64,
    pub trials: usize,
    pub with_errors: bool,
    run_streams: Vec<SplitMix>,
    protein_keys: Vec<u64>,
}

impl Sampling {
    pub fn new(p: f64, trials: usize, seed: u64, runs: &[String], proteins: &[String]) -> Self {
        let stream = |run: &String| SplitMix::new(seed).keyed(name_key(run));
        Self {
            p,
            trials,
            with_errors: false,
            run_streams: runs.iter().map(stream).collect(),
            protein_keys: proteins.iter().map(|protein| name_key(protein)).collect(),
        }
    }

    /// For each cell, the trials of one block in which it is present.
    pub fn draw(&self, cells: Cells, block: usize, job: &Job) -> Result<Vec<Mask>> {
        const CELLS_AT_ONCE: usize = 1 << 14;
        let trials = (self.trials - block * Sampled::COUNT).min(Sampled::COUNT);
        let all = u128::MAX >> (Sampled::COUNT - trials);
        let log_miss = libm::log1p(-self.p);
        let chance = |count: f64| -libm::expm1(count * log_miss);
        let of_small_counts: [f64; 256] = std::array::from_fn(|count| chance(count as f64));
        let mut masks = vec![Mask::default(); cells.value.len()];
        masks.par_chunks_mut(CELLS_AT_ONCE).enumerate().try_for_each(|(chunk, masks)| {
            for (mask, cell) in masks.iter_mut().zip(chunk * CELLS_AT_ONCE..) {
                let protein = self.protein_keys[cells.protein[cell] as usize];
                let stream = self.run_streams[cells.run[cell] as usize].keyed(protein);
                let (count, small) = (cells.value[cell], cells.value[cell] as u8);
                let is_small = f64::from(small) == count;
                let probability =
                    if is_small { of_small_counts[small as usize] } else { chance(count) };
                let present = bernoulli(probability, all, stream.keyed(block as u64));
                *mask = [present as u64, (present >> 64) as u64];
            }
            job.check()
        })?;
        Ok(masks)
    }
}

/// Compares 128 uniform numbers with the probability, a binary digit at a time. Each digit settles
/// half of the open trials, so about nine random words do for all of them.
fn bernoulli(probability: f64, trials: u128, mut stream: SplitMix) -> u128 {
    if probability >= 1.0 {
        return trials;
    }
    let mut digits = (probability * 2f64.powi(64)) as u64;
    let (mut present, mut open) = (0, trials);
    while open != 0 && digits != 0 {
        let differs = u128::from(stream.bits()) << 64 | u128::from(stream.bits());
        let digit_is_one = (i128::from(digits as i64) >> 127) as u128;
        present |= open & differs & digit_is_one;
        open &= !differs;
        digits <<= 1;
    }
    present
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_trial_is_present_at_the_stated_rate() {
        for probability in [0.01, 0.3, 0.5, 0.993] {
            let draw = |cell| bernoulli(probability, u128::MAX, SplitMix::new(1).keyed(cell));
            let masks: Vec<u128> = (0..20_000).map(draw).collect();
            let sd = (probability * (1.0 - probability) / 20_000.0).sqrt();
            for trial in 0..128 {
                let rate = masks.iter().filter(|&&m| m >> trial & 1 == 1).count() as f64 / 20_000.0;
                assert!((rate - probability).abs() < 5.0 * sd, "{probability} gave {rate}");
            }
        }
    }
}
