//! Sums over runs, from which a protein's level and scatter follow with its gaps filled in.

use super::{Data, Side};
use crate::sparse::Rows;

/// A protein that this share of the runs saw is not taken to be absent from the others...
const MOSTLY_SEEN: f64 = 0.66;
/// ...but to lie this far below its mean level in those that saw it.
const GAP: f64 = 1.5;

/// A protein in some runs.
#[derive(Clone, Copy)]
pub struct Level {
    pub mean: f64,
    /// The sum of squared deviations from the mean.
    pub squares: f64,
    /// The mean value at even depth, in pseudocounts, in which a deep run counts for more.
    pub value: f64,
}

/// Weighted sums over the runs that saw a protein.
#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f64,
    depth: f64,
    levels: f64,
    squares: f64,
    values: f64,
}

pub struct Runs<'a> {
    data: &'a Data<'a>,
    /// In the order of the cells.
    levels: Rows<f64>,
}

impl<'a> Runs<'a> {
    pub fn new(data: &'a Data<'a>) -> Self {
        let values = data.cells.iter().map(|(run, _, value)| (run, value / data.unit(run)));
        let mut levels = Rows::group(data.depths.len(), values);
        levels.items_mut().iter_mut().for_each(|value| *value = value.ln_1p());
        Self { data, levels }
    }

    pub fn proteins(&self, run: usize) -> &[u32] {
        &self.data.cells.protein[self.levels.span(run)]
    }

    /// The proteins that a run saw, with their levels.
    pub fn seen(&self, run: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let proteins = self.proteins(run).iter().map(|&protein| protein as usize);
        proteins.zip(self.levels[run].iter().copied())
    }
}

/// The sums of every protein over the runs that were added.
pub struct Pool {
    sums: Vec<Sums>,
    pub weight: f64,
    depth: f64,
}

impl Pool {
    pub fn new(proteins: usize) -> Self {
        Self { sums: vec![Sums::default(); proteins], weight: 0.0, depth: 0.0 }
    }

    /// Starts again from `other`, or from nothing. Only `proteins` may be asked for afterwards.
    pub fn reset(&mut self, other: Option<&Self>, proteins: &[u32]) {
        (self.weight, self.depth) = other.map_or((0.0, 0.0), |other| (other.weight, other.depth));
        for protein in proteins.iter().map(|&protein| protein as usize) {
            self.sums[protein] = other.map_or_else(Sums::default, |other| other.sums[protein]);
        }
    }

    /// Adds runs, or with a `sign` of −1 takes them out.
    pub fn add(&mut self, runs: &Runs<'_>, which: &[usize], sign: f64) {
        for &run in which {
            let weight = sign * runs.data.weights[run];
            let depth = weight * runs.data.depths[run];
            self.weight += weight;
            self.depth += depth;
            let (values, unit) =
                (&runs.data.cells.value[runs.levels.span(run)], runs.data.unit(run));
            for ((protein, level), value) in runs.seen(run).zip(values) {
                let sums = &mut self.sums[protein];
                sums.weight += weight;
                sums.depth += depth;
                sums.levels += weight * level;
                sums.squares += weight * level * level;
                sums.values += depth / unit * value;
            }
        }
    }

    pub fn has_seen(&self, protein: usize) -> bool {
        self.sums[protein].weight > 0.0
    }

    /// The levels of some proteins. What a run did not see has at least the value `stand_in`.
    pub fn side(&self, proteins: &[u32], stand_in: f64) -> Side {
        let lowest = stand_in.ln_1p();
        let level = |&protein: &u32| {
            let seen = self.sums[protein as usize];
            let (mut gap, mut gap_value) = (lowest, stand_in);
            if seen.weight >= MOSTLY_SEEN * self.weight
                && seen.levels > (lowest + GAP) * seen.weight
            {
                gap = seen.levels / seen.weight - GAP;
                gap_value = gap.exp_m1();
            }
            let gaps = self.weight - seen.weight;
            let mean = (seen.levels + gaps * gap) / self.weight;
            let squares = seen.squares + gaps * gap * gap - self.weight * mean * mean;
            let value = (seen.values + (self.depth - seen.depth) * gap_value) / self.depth;
            Level { mean, squares: squares.max(0.0), value: value.max(0.0) }
        };
        Side { runs: self.weight, depth: self.depth, levels: proteins.iter().map(level).collect() }
    }
}
