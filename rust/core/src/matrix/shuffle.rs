//! A study in which proteins are independent of each other, with the margins of a real one.
//!
//! Curveball trades (Strona et al. 2014) shuffle who is in which run: every run keeps its number of
//! proteins, and every protein its number of runs. A protein's cells are then dealt to its new runs
//! at random. A bait stays in its own runs.

use crate::random::SplitMix;
use crate::sparse::{Cells, Rows};
use crate::{Job, Result};

/// Each moves half of the cells that can move.
const ROUNDS_OF_TRADES: usize = 12;

/// The new run of each cell.
pub fn shuffle(
    cells: Cells,
    bait_of_run: &[u32],
    proteins: usize,
    mut random: SplitMix,
    job: &Job,
) -> Result<Vec<u32>> {
    let free = cells.iter().zip(0..).filter(|&((run, id, _), _)| id != bait_of_run[run] as usize);
    let members = free.clone().map(|((run, protein, _), _)| (run, protein as u32));
    let mut members = Rows::group(bait_of_run.len(), members);
    let mut market = Market { holders: vec![0; proteins], places: Vec::new(), offers: Vec::new() };
    let mut runs: Vec<usize> = (0..members.count()).collect();
    for _ in 0..ROUNDS_OF_TRADES {
        job.check()?;
        random.shuffle(&mut runs);
        for &[one, other] in runs.as_chunks().0 {
            let baits = [bait_of_run[one], bait_of_run[other]];
            let places = members.span(one).chain(members.span(other));
            market.trade(places, baits, members.items_mut(), &mut random);
        }
    }

    let mut homes = Rows::group(proteins, members.entries().map(|(run, &id)| (id as usize, run)));
    for protein in 0..proteins {
        let span = homes.span(protein);
        random.shuffle(&mut homes.items_mut()[span]);
    }
    let moved = Rows::<usize>::group(proteins, free.map(|((_, protein, _), cell)| (protein, cell)));
    let mut run_of_cell = cells.run.to_vec();
    moved
        .items()
        .iter()
        .zip(homes.items())
        .for_each(|(&cell, &run)| run_of_cell[cell] = run as u32);
    Ok(run_of_cell)
}

struct Market {
    /// For each protein, how many of the two runs hold it; all 0 between trades.
    holders: Vec<u8>,
    places: Vec<usize>,
    offers: Vec<u32>,
}

impl Market {
    /// Deals out anew the proteins that only one of two runs holds, but for their baits.
    fn trade(
        &mut self,
        places: impl Iterator<Item = usize> + Clone,
        baits: [u32; 2],
        proteins: &mut [u32],
        random: &mut SplitMix,
    ) {
        places.clone().for_each(|place| self.holders[proteins[place] as usize] += 1);
        self.places.clear();
        self.offers.clear();
        places.for_each(|place| {
            let protein = proteins[place];
            let holders = std::mem::take(&mut self.holders[protein as usize]);
            if holders == 1 && !baits.contains(&protein) {
                self.places.push(place);
                self.offers.push(protein);
            }
        });
        random.shuffle(&mut self.offers);
        self.places.iter().zip(&self.offers).for_each(|(&place, &offer)| proteins[place] = offer);
    }
}
