//! The proteins' values as logarithms, evened out between the runs.

use super::linear::{Design, Residual, Solver, mean_of};
use super::order::quantile;
use super::unchanged::Ratios;
use super::variance::Trend;

/// A protein with fewer counts a run in either set says nothing of the unchanged crowd.
const LEAST_COUNT: f64 = 2.0;
/// So many proteins are enough to place a run, or a crowd.
const ENOUGH: usize = 20;

/// Proteins × runs, and how to read them.
pub struct Logs<'a> {
    pub design: &'a Design,
    /// As measured, with 0 for what was not seen.
    values: &'a [f64],
    pub counts: bool,
    /// NaN where there is no value.
    y: Vec<f64>,
    /// Whether each cell is of a batch that tells of its protein. Empty if all are.
    told: Vec<bool>,
    /// What was taken off each run, in log2.
    pub depths: Vec<f64>,
}

impl<'a> Logs<'a> {
    pub fn new(values: &'a [f64], design: &'a Design, counts: bool) -> Self {
        let log = |&value: &f64| match value {
            _ if counts => libm::log2(value + 0.5),
            0.0 => f64::NAN,
            _ => libm::log2(value),
        };
        let (y, depths) = (values.iter().map(log).collect(), vec![0.0; design.runs()]);
        let mut told = Vec::new();
        if design.batches.len() > 1 {
            // A TMT plex has a protein in all of its channels or in none.
            told = vec![true; values.len()];
            let rows = values.chunks(design.runs()).zip(told.chunks_mut(design.runs()));
            for (values, told) in rows {
                for batch in design.batches.iter().filter(|batch| batch.len() > 2) {
                    let is_seen = batch.iter().any(|&run| values[run] > 0.0);
                    batch.iter().for_each(|&run| told[run] = is_seen);
                }
            }
        }
        Self { design, values, counts, y, told, depths }
    }

    pub fn len(&self) -> usize {
        self.y.len() / self.design.runs()
    }

    pub fn row(&self, i: usize) -> &[f64] {
        &self.y[i * self.design.runs()..][..self.design.runs()]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.y.chunks_exact(self.design.runs())
    }

    pub fn tells(&self, i: usize, run: usize) -> bool {
        self.told.is_empty() || self.told[i * self.design.runs() + run]
    }

    /// The sum of protein i's values in a set, as measured.
    pub fn total(&self, i: usize, set: usize) -> f64 {
        self.design.sets[set].iter().map(|run| self.values[i * self.design.runs() + run]).sum()
    }

    /// Takes more off each run of protein i, beyond `depths` as they stand for its counts.
    pub fn lower(&mut self, i: usize, by: &[f64]) {
        let runs = self.design.runs();
        for (run, by) in by.iter().enumerate() {
            let cell = i * runs + run;
            self.y[cell] = match self.counts {
                false => self.y[cell] - by,
                true if !self.tells(i, run) => f64::NAN,
                true if self.values[cell] == 0.0 => 0.0,
                true => libm::log2(self.values[cell] * libm::exp2(-self.depths[run] - by) + 1.0),
            };
        }
    }

    /// Adds to the runs' depths, whose mean stays 0.
    fn deepen(&mut self, by: impl Fn(usize) -> f64) {
        let mut by: Vec<_> = (0..self.design.runs()).map(by).collect();
        let mean = by.iter().sum::<f64>() / by.len() as f64;
        for (depth, by) in self.depths.iter_mut().zip(&mut by) {
            *depth += *by - mean;
            *by = if self.counts { 0.0 } else { *by - mean };
        }
        (0..self.len()).for_each(|i| self.lower(i, &by));
    }

    /// Brings the unchanged proteins to one level in all runs, and returns the trend of the
    /// variances. None if no protein has replicates that differ.
    pub fn normalise(&mut self) -> Option<Trend> {
        let design = self.design;
        let mut within = vec![0.0; design.runs()];
        for (set, runs) in design.sets.iter().enumerate() {
            runs.iter().zip(self.within(set)).for_each(|(&run, depth)| within[run] = depth);
        }
        self.deepen(|run| within[run]);
        let rough = self.median_ratios();
        self.deepen(|run| rough[design.set_of[run]]);
        let mut trend = None;
        // The added count hides a part of any shift, which further rounds find.
        for _ in 0..if self.counts { 3 } else { 1 } {
            let (fits, levels) = (self.fit(|_| 1.0), self.levels());
            let found = Trend::fit(&levels, &fits.residuals, |_| true, 1)?;
            let variances: Vec<_> = levels.iter().map(|&x| found.at(x).variance).collect();
            let centre = |set| self.ratios(&fits, set, &variances).centre();
            let centres: Vec<_> =
                [0.0].into_iter().chain((1..design.sets.len()).map(centre)).collect();
            self.deepen(|run| centres[design.set_of[run]]);
            trend = Some(found);
        }
        trend
    }

    /// The depths of a set's runs beside each other: median ratios of its best measured proteins.
    fn within(&self, set: usize) -> Vec<f64> {
        let runs = &self.design.sets[set];
        let merit =
            |i| if self.counts { self.total(i, set) } else { mean_of(self.row(i), runs).1 as f64 };
        let merits: Vec<_> = (0..self.len()).map(merit).collect();
        let mut of_seen: Vec<_> = merits.iter().copied().filter(|&merit| merit > 0.0).collect();
        let wanted = ENOUGH.max(of_seen.len() / 5).min(of_seen.len().saturating_sub(1));
        if of_seen.is_empty() {
            return vec![0.0; runs.len()];
        }
        let least = *of_seen.select_nth_unstable_by(wanted, |a, b| b.total_cmp(a)).1;
        let best = self.rows().zip(merits).filter(|row| row.1 >= least);
        let best: Vec<_> = best.map(|(y, _)| (y, mean_of(y, runs).0)).collect();
        let median = |&run: &usize| {
            let ratios = best.iter().map(|(y, mean)| y[run] - mean);
            quantile(&mut ratios.filter(|ratio| !ratio.is_nan()).collect::<Vec<_>>(), 0.5)
        };
        runs.iter().map(median).map(|depth| if depth.is_nan() { 0.0 } else { depth }).collect()
    }

    /// Each set's median ratio to the reference. Every protein of either has a vote, so that the
    /// median lies with the unchanged if they are the majority.
    fn median_ratios(&self) -> Vec<f64> {
        let levels = |set: usize| {
            let runs = &self.design.sets[set];
            let depth: f64 = runs.iter().map(|&run| libm::exp2(self.depths[run])).sum();
            let limit = if self.counts { f64::NAN } else { self.limit(set) };
            let level = |i| match self.total(i, set) {
                total if self.counts => (libm::log2((total + 0.5) / depth), total > 0.0),
                0.0 => (limit, false),
                _ => (mean_of(self.row(i), runs).0, true),
            };
            (0..self.len()).map(level).collect::<Vec<_>>()
        };
        let reference = levels(0);
        let median = |set| {
            let pairs = levels(set).into_iter().zip(&reference).filter(|(a, b)| a.1 || b.1);
            quantile(&mut pairs.map(|(a, b)| a.0 - b.0).collect::<Vec<_>>(), 0.5)
        };
        [0.0].into_iter().chain((1..self.design.sets.len()).map(median)).collect()
    }

    /// The lowest level that a set's runs report, but for strays.
    pub fn limit(&self, set: usize) -> f64 {
        let mut cells = Vec::with_capacity(self.len() * self.design.sets[set].len());
        for y in self.rows() {
            cells.extend(self.design.sets[set].iter().map(|&run| y[run]).filter(|y| !y.is_nan()));
        }
        quantile(&mut cells, 0.005)
    }

    /// Each protein's mean.
    pub fn levels(&self) -> Vec<f64> {
        let runs: Vec<_> = (0..self.design.runs()).collect();
        self.rows().map(|y| mean_of(y, &runs).0).collect()
    }

    /// Every protein's linear model, given the variance of a value by the mean of its set.
    pub fn fit(&self, variance: impl Fn(f64) -> f64) -> Fits {
        let sets = &self.design.sets;
        let (mut solver, mut weights) = (Solver::new(self.design), vec![0.0; sets.len()]);
        let effects = Vec::with_capacity(self.len() * sets.len());
        let mut fits =
            Fits { sets: sets.len(), effects, residuals: Vec::with_capacity(self.len()) };
        for (i, y) in self.rows().enumerate() {
            for (weight, runs) in weights.iter_mut().zip(sets) {
                *weight = 1.0 / variance(mean_of(y, runs).0);
            }
            let mut residual = solver.solve(y, &weights);
            // Counts that are all 0 agree without telling of the variance.
            for set in (0..sets.len()).filter(|&set| self.counts && self.total(i, set) == 0.0) {
                let told = mean_of(y, &sets[set]).1;
                residual.df = residual.df.saturating_sub(told.saturating_sub(1));
            }
            residual.squares *= f64::from(residual.df > 0);
            fits.residuals.push(residual);
            fits.effects
                .extend(solver.effects.iter().copied().zip(solver.variances.iter().copied()));
        }
        fits
    }

    /// The ratios of a set to the reference that can show the unchanged crowd.
    pub fn ratios(&self, fits: &Fits, set: usize, variances: &[f64]) -> Ratios {
        let least = [0, set].map(|set| LEAST_COUNT * self.design.sets[set].len() as f64);
        let is_counted = |i| self.total(i, 0) >= least[0] && self.total(i, set) >= least[1];
        let is_choosy = self.counts && (0..self.len()).filter(|&i| is_counted(i)).count() >= ENOUGH;
        let is_seen = |i| !self.counts || self.total(i, 0) + self.total(i, set) > 0.0;
        let chosen =
            (0..self.len()).filter(|&i| if is_choosy { is_counted(i) } else { is_seen(i) });
        chosen.map(|i| (fits.of(i, set).0, fits.of(i, set).1 * variances[i])).collect()
    }
}

pub struct Fits {
    sets: usize,
    effects: Vec<(f64, f64)>,
    pub residuals: Vec<Residual>,
}

impl Fits {
    /// Protein i's difference of a set from the reference, and its variance in the protein's unit.
    pub fn of(&self, i: usize, set: usize) -> (f64, f64) {
        self.effects[i * self.sets + set]
    }
}
