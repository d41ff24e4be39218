//! Compares chosen proteins over the runs, without a walk over all pairs.

use rayon::prelude::*;

use crate::sparse::{Cells, Rows};
use crate::{Job, Result};

/// Runs and proteins.
pub type Shape = (usize, usize);

fn by_protein(cells: Cells, proteins: usize) -> Rows<(u32, f64)> {
    Rows::group(proteins, cells.iter().map(|(run, protein, value)| (protein, (run as u32, value))))
}

/// For each pair, the sum over the runs of the product of its values. Sorted pairs are quicker.
///
/// ```
/// use baitprey_core::{Job, matrix::profiles::products, sparse::Cells};
/// let cells = Cells { run: &[0, 0, 1, 1], protein: &[0, 1, 0, 2], value: &[2.0, 3.0, 4.0, 5.0] };
/// let sums = products(cells, (2, 3), [&[0, 0, 1], &[1, 2, 2]], &Job::default());
/// assert_eq!(sums.unwrap(), [6.0, 20.0, 0.0]);
/// ```
pub fn products(cells: Cells, shape: Shape, [a, b]: [&[u32]; 2], job: &Job) -> Result<Vec<f64>> {
    const PAIRS_AT_ONCE: usize = 1 << 12;
    let (profiles, mut sums) = (by_protein(cells, shape.1), vec![0.0; a.len()]);
    let pairs = a.par_chunks(PAIRS_AT_ONCE).zip(b.par_chunks(PAIRS_AT_ONCE));
    sums.par_chunks_mut(PAIRS_AT_ONCE).zip(pairs).try_for_each(|(sums, (a, b))| {
        let (mut in_run, mut others) = (vec![0.0; shape.0], b.iter().zip(sums));
        for same in a.chunk_by(u32::eq) {
            let own = &profiles[same[0] as usize];
            for &(run, value) in own {
                in_run[run as usize] = value;
            }
            for (&other, sum) in others.by_ref().take(same.len()) {
                let cells = profiles[other as usize].iter();
                *sum = cells.map(|&(run, value)| in_run[run as usize] * value).sum();
            }
            for &(run, _) in own {
                in_run[run as usize] = 0.0;
            }
        }
        job.check()
    })?;
    Ok(sums)
}

/// In order, the pairs whose products sum to at least `least`, each with the higher of its two
/// `costs` in the run where that is lowest. Values must be above 0.
pub fn overlapping(
    cells: Cells,
    costs: &[f32],
    shape: Shape,
    least: f64,
    job: &Job,
) -> Result<Vec<(u32, u32, f32)>> {
    const UNMET: (f64, f32) = (0.0, f32::INFINITY);
    let entries = cells.iter().zip(costs);
    let entries = entries.map(|((run, protein, value), &cost)| (protein, (run, value, cost)));
    let profiles = Rows::group(shape.1, entries);
    let entries = profiles.entries();
    let runs =
        Rows::group(shape.0, entries.map(|(id, &(run, x, cost))| (run, (x, id as u32, cost))));
    let row = |(sums, met): &mut (Vec<(f64, f32)>, Vec<u32>), protein: usize| {
        for &(run, own, own_cost) in &profiles[protein] {
            let later = runs[run].iter().rev().take_while(|cell| cell.1 as usize > protein);
            for &(value, other, cost) in later {
                let (sum, lowest) = sums[other as usize];
                if lowest.is_infinite() {
                    met.push(other);
                }
                sums[other as usize] = (sum + own * value, lowest.min(own_cost.max(cost)));
            }
        }
        let enough = |other: u32| {
            let (sum, lowest) = std::mem::replace(&mut sums[other as usize], UNMET);
            (sum >= least).then_some((protein as u32, other, lowest))
        };
        let mut pairs: Vec<_> = met.drain(..).filter_map(enough).collect();
        pairs.sort_unstable_by_key(|pair| pair.1);
        job.check().map(|()| pairs)
    };
    let rows = (0..shape.1).into_par_iter().map_init(|| (vec![UNMET; shape.1], Vec::new()), row);
    Ok(rows.collect::<Result<Vec<_>>>()?.concat())
}
