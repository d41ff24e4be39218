//! A study in which proteins are independent of each other, with the margins of a real one.
//!
//! 1. Curveball trades (Strona et al. 2014) shuffle who is in which run. Every run keeps its number
//!    of proteins, and every protein its number of runs.
//! 2. Each protein's values are dealt to its new runs at random.
//! 3. Proportional fitting scales the values until runs and proteins have their totals again.
//!
//! A bait stays in its own runs, with its own values.

use super::Purifications;
use crate::random::SplitMix;
use crate::sparse::Rows;
use crate::{Job, Result};

const ROUNDS_OF_TRADES: usize = 30;
const MOST_FITTING_STEPS: usize = 200;
const FITTED_WITHIN: f64 = 1e-3;

/// The new protein and value of each cell. Its run stays.
pub fn shuffle(
    study: Purifications,
    mut random: SplitMix,
    job: &Job,
) -> Result<(Vec<u32>, Vec<f64>)> {
    let cells = study.cells;
    let is_free =
        |&cell: &usize| cells.protein[cell] != study.bait_of_run[cells.run[cell] as usize];
    let free = (0..cells.value.len()).filter(is_free);
    let in_runs = free.clone().map(|cell| (cells.run[cell] as usize, cell));
    let in_runs = Rows::group(study.bait_of_run.len(), in_runs);

    let mut protein = cells.protein.to_vec();
    let mut market =
        Market { holders: vec![0; study.proteins], cells: Vec::new(), offers: Vec::new() };
    let mut runs: Vec<usize> = (0..in_runs.count()).collect();
    for _ in 0..ROUNDS_OF_TRADES {
        job.check()?;
        random.shuffle(&mut runs);
        for &[one, other] in runs.as_chunks().0 {
            let baits = [study.bait_of_run[one], study.bait_of_run[other]];
            market.trade(
                in_runs[one].iter().chain(&in_runs[other]),
                baits,
                &mut protein,
                &mut random,
            );
        }
    }

    let by_protein = |protein: &[u32]| {
        Rows::group(study.proteins, free.clone().map(|cell| (protein[cell] as usize, cell)))
    };
    let (before, after) = (by_protein(cells.protein), by_protein(&protein));
    let mut value = cells.value.to_vec();
    for (before, after) in before.rows().zip(after.rows()) {
        let mut after = after.to_vec();
        random.shuffle(&mut after);
        before.iter().zip(after).for_each(|(&from, to)| value[to] = cells.value[from]);
    }

    let (of_runs, of_proteins) = (totals(&in_runs, cells.value), totals(&before, cells.value));
    for _ in 0..MOST_FITTING_STEPS {
        job.check()?;
        let worst = rescale(&in_runs, &of_runs, &mut value);
        rescale(&after, &of_proteins, &mut value);
        if worst < FITTED_WITHIN {
            break;
        }
    }
    Ok((protein, value))
}

struct Market {
    /// For each protein, how many of the two runs hold it; all 0 between trades.
    holders: Vec<u8>,
    cells: Vec<usize>,
    offers: Vec<u32>,
}

impl Market {
    /// Deals out anew the proteins that only one of two runs holds, but for their baits.
    fn trade<'a>(
        &mut self,
        cells: impl Iterator<Item = &'a usize> + Clone,
        baits: [u32; 2],
        protein: &mut [u32],
        random: &mut SplitMix,
    ) {
        cells.clone().for_each(|&cell| self.holders[protein[cell] as usize] += 1);
        self.cells.clear();
        for &cell in cells {
            let holders = std::mem::take(&mut self.holders[protein[cell] as usize]);
            if holders == 1 && !baits.contains(&protein[cell]) {
                self.cells.push(cell);
            }
        }
        self.offers.clear();
        self.offers.extend(self.cells.iter().map(|&cell| protein[cell]));
        random.shuffle(&mut self.offers);
        self.cells.iter().zip(&self.offers).for_each(|(&cell, &offer)| protein[cell] = offer);
    }
}

fn totals(lines: &Rows<usize>, value: &[f64]) -> Vec<f64> {
    lines.rows().map(|cells| cells.iter().map(|&cell| value[cell]).sum()).collect()
}

/// Gives each line its total, and returns the largest relative change.
fn rescale(lines: &Rows<usize>, wanted: &[f64], value: &mut [f64]) -> f64 {
    let mut worst = 0.0;
    for ((cells, wanted), total) in lines.rows().zip(wanted).zip(totals(lines, value)) {
        let factor = wanted / total;
        for &cell in cells {
            value[cell] *= factor;
        }
        worst = (factor - 1.0).abs().max(worst);
    }
    worst
}
