//! The test runs' counts, in the form that sweeps read.

use super::terms::{LANES, Term};
use crate::sparse::Cells;

/// One count of a bait–prey pair in one replicate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Observation {
    pub prey: u32,
    pub run: u32,
    pub pair: u32,
    pub count: f32,
    pub offset: f32,
}

impl Observation {
    /// As evidence on its prey's effect, with the count capped.
    #[inline]
    pub fn term(&self, cap: f32) -> Term {
        Term { unit: self.prey, count: self.count.min(cap), offset: self.offset }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    pub prey: u32,
    pub replicates: u32,
    pub detections: u32,
    pub largest: f32,
}

#[derive(Debug)]
pub struct Data {
    pub(super) observations: Vec<Observation>,
    pub(super) pairs: Vec<Pair>,
    pub(super) prey_offset: Vec<f64>,
    pub(super) runs: usize,
}

impl Data {
    /// `cells` holds each pair's zeros too. A cell's offset is that of its prey plus its run's.
    pub fn new(
        cells: Cells,
        pair_of_cell: &[u32],
        prey_offset: &[f64],
        run_offset: &[f64],
    ) -> Self {
        let observe = |((run, prey, count), &pair): ((usize, usize, f64), _)| Observation {
            prey: prey as u32,
            run: run as u32,
            pair,
            count: count as f32,
            offset: (prey_offset[prey] + run_offset[run]) as f32,
        };
        let observations: Vec<_> = cells.iter().zip(pair_of_cell).map(observe).collect();
        let count = pair_of_cell.iter().max().map_or(0, |&last| last as usize + 1);
        let mut pairs = vec![Pair::default(); count];
        for observation in &observations {
            let pair = &mut pairs[observation.pair as usize];
            pair.prey = observation.prey;
            pair.replicates += 1;
            pair.detections += u32::from(observation.count > 0.0);
            pair.largest = pair.largest.max(observation.count);
        }
        Self { observations, pairs, prey_offset: prey_offset.to_vec(), runs: run_offset.len() }
    }

    pub(super) fn preys(&self) -> usize {
        self.prey_offset.len()
    }

    pub(super) fn subset(&self, keep: impl Fn(&Observation, &Pair) -> bool) -> Subset {
        let kept = |&place: &usize| {
            let observation = &self.observations[place];
            keep(observation, &self.pairs[observation.pair as usize])
        };
        let places: Vec<_> = (0..self.observations.len()).filter(kept).collect();
        let batch = |places: &[usize]| {
            let lane = |i: usize| places.get(i).map(|&place| self.observations[place]);
            let lanes: [_; LANES] = std::array::from_fn(|i| lane(i).unwrap_or_default());
            Batch {
                prey: lanes.map(|o| o.prey),
                run: lanes.map(|o| o.run),
                count: lanes.map(|o| o.count),
                offset: lanes.map(|o| o.offset),
            }
        };
        let pairs = places.iter().map(|&place| self.observations[place].pair).collect();
        Subset { batches: places.chunks(LANES).map(batch).collect(), places, pairs }
    }
}

/// One vector's worth of observations.
#[derive(Debug)]
pub struct Batch {
    pub prey: [u32; LANES],
    pub run: [u32; LANES],
    pub count: [f32; LANES],
    pub offset: [f32; LANES],
}

/// A fixed subset of the observations. The last batch is padded, but `places` and `pairs` are not.
#[derive(Debug)]
pub struct Subset {
    pub batches: Vec<Batch>,
    /// Where each stands among all observations.
    pub places: Vec<usize>,
    pub pairs: Vec<u32>,
}

impl Subset {
    /// Replaces `sums` by the sum of each pair's values.
    pub fn sum_by_pair(&self, values: &[f32], sums: &mut [f32]) {
        sums.fill(0.0);
        for (&pair, value) in self.pairs.iter().zip(values) {
            sums[pair as usize] += value;
        }
    }
}
