//! The proteins' values as logarithms, evened out between the runs.

use super::linear::{Design, Mean, Residual, Solver, mean_of};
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
    /// Proteins × sets.
    means: Vec<Mean>,
    /// Whether each cell is of a batch that tells of its protein. Empty if all are.
    told: Vec<bool>,
    /// What was taken off each run, in log2.
    pub depths: Vec<f64>,
    /// For each set the lowest intensity that its runs report, but for strays.
    pub limits: Vec<f64>,
}

impl<'a> Logs<'a> {
    pub fn new(values: &'a [f64], design: &'a Design, counts: bool) -> Self {
        let log = |&value: &f64| match value {
            _ if counts => (value + 0.5).log2(),
            0.0 => f64::NAN,
            _ => value.log2(),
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
                    for &run in batch {
                        told[run] = is_seen;
                    }
                }
            }
        }
        let means = vec![(0.0, 0); values.len() / design.runs() * design.sets.len()];
        let mut logs = Self { design, values, counts, y, means, told, depths, limits: Vec::new() };
        (0..logs.len()).for_each(|i| logs.average(i));
        logs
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

    /// Protein i's mean in each set.
    pub fn means(&self, i: usize) -> &[Mean] {
        &self.means[i * self.design.sets.len()..][..self.design.sets.len()]
    }

    fn average(&mut self, i: usize) {
        let sets = &self.design.sets;
        for (set, runs) in sets.iter().enumerate() {
            self.means[i * sets.len() + set] = mean_of(self.row(i), runs);
        }
    }

    pub fn tells(&self, i: usize, run: usize) -> bool {
        self.told.is_empty() || self.told[i * self.design.runs() + run]
    }

    /// The sum of protein i's values in a set, as measured.
    pub fn total(&self, i: usize, set: usize) -> f64 {
        self.design.sets[set].iter().map(|run| self.values[i * self.design.runs() + run]).sum()
    }

    /// Takes more off each run of the chosen proteins, in log2. Counts start anew from `depths`.
    pub fn lower(&mut self, chosen: impl Iterator<Item = usize>, by: &[f64]) {
        let scales: Vec<_> =
            self.depths.iter().zip(by).map(|(d, by)| libm::exp2(-d - by)).collect();
        for i in chosen {
            for (run, cell) in (i * by.len()..(i + 1) * by.len()).enumerate() {
                self.y[cell] = match self.values[cell] {
                    _ if !self.counts => self.y[cell] - by[run],
                    _ if !self.tells(i, run) => f64::NAN,
                    0.0 => 0.0,
                    count => (count * scales[run] + 1.0).log2(),
                };
            }
            self.average(i);
        }
    }

    /// Adds to the runs' depths. The means of intensities are left for the caller to mend.
    fn deepen(&mut self, by: &[f64]) {
        self.depths.iter_mut().zip(by).for_each(|(depth, by)| *depth += by);
        if self.counts {
            self.lower(0..self.len(), &vec![0.0; by.len()]);
        } else {
            for y in self.y.chunks_exact_mut(by.len()) {
                y.iter_mut().zip(by).for_each(|(y, by)| *y -= by);
            }
        }
    }

    /// Moves the sets by their ratios to the reference, so that the mean depth is 0.
    fn align(&mut self, ratio: impl Fn(&Self, usize) -> f64) {
        let set_of = &self.design.set_of;
        let mut shifts = vec![0.0];
        shifts.extend((1..self.design.sets.len()).map(|set| ratio(self, set)));
        let sum: f64 = set_of.iter().zip(&self.depths).map(|(&set, d)| d + shifts[set]).sum();
        for shift in &mut shifts {
            *shift -= sum / set_of.len() as f64;
        }
        self.limits.iter_mut().zip(&shifts).for_each(|(limit, shift)| *limit -= shift);
        self.means.iter_mut().zip(shifts.iter().cycle()).for_each(|(mean, shift)| mean.0 -= shift);
        self.deepen(&set_of.iter().map(|&set| shifts[set]).collect::<Vec<_>>());
    }

    /// Brings the unchanged proteins to one level in all runs, and returns the trend of the
    /// variances. None if no protein has replicates that differ.
    pub fn normalise(&mut self) -> Option<Trend> {
        let design = self.design;
        let mut within = vec![0.0; design.runs()];
        for (set, runs) in design.sets.iter().enumerate() {
            runs.iter().zip(self.within(set)).for_each(|(&run, depth)| within[run] = depth);
        }
        self.deepen(&within);
        if !self.counts {
            (0..self.len()).for_each(|i| self.average(i));
            self.limits = design.sets.iter().map(|runs| self.limit(runs)).collect();
        }
        self.align(Self::median_ratio);
        let mut trend = None;
        // The added count hides a part of any shift, which further rounds find.
        for _ in 0..if self.counts { 3 } else { 1 } {
            let (fits, levels) = (self.fit(|_| 1.0), self.levels());
            let found = Trend::fit(&levels, &fits.residuals, |_| true, 1)?;
            let variances: Vec<_> = levels.iter().map(|&x| found.at(x).variance).collect();
            self.align(|logs, set| logs.ratios(&fits, set, &variances).centre());
            trend = Some(found);
        }
        trend
    }

    /// The depths of a set's runs beside each other: median ratios of its best measured proteins.
    fn within(&self, set: usize) -> Vec<f64> {
        let runs = &self.design.sets[set];
        let merit = |i| if self.counts { self.total(i, set) } else { self.means(i)[set].1 as f64 };
        let merits: Vec<_> = (0..self.len()).map(merit).collect();
        let mut of_seen: Vec<_> = merits.iter().copied().filter(|&merit| merit > 0.0).collect();
        let wanted = ENOUGH.max(of_seen.len() / 5).min(of_seen.len().saturating_sub(1));
        if of_seen.is_empty() {
            return vec![0.0; runs.len()];
        }
        let least = *of_seen.select_nth_unstable_by(wanted, |a, b| b.total_cmp(a)).1;
        let best = (0..self.len()).filter(|&i| merits[i] >= least);
        let best: Vec<_> = best.map(|i| (self.row(i), self.means(i)[set].0)).collect();
        let median = |&run: &usize| quantile(best.iter().map(|(y, mean)| y[run] - mean), 0.5);
        runs.iter().map(median).map(|depth| if depth.is_nan() { 0.0 } else { depth }).collect()
    }

    /// A set's median ratio to the reference. Every protein of either has a vote, so that the
    /// median lies with the unchanged if they are the majority.
    fn median_ratio(&self, set: usize) -> f64 {
        let sets = [0, set];
        let size = |&run: &usize| libm::exp2(self.depths[run]);
        let sizes = sets.map(|set| self.design.sets[set].iter().map(size).sum::<f64>());
        let level = |i, side: usize| match self.means(i)[sets[side]] {
            _ if self.counts => libm::log2((self.total(i, sets[side]) + 0.5) / sizes[side]),
            (_, 0) => self.limits[sets[side]],
            (mean, _) => mean,
        };
        let seen = (0..self.len()).filter(|&i| self.is_seen(i, set));
        quantile(seen.map(|i| level(i, 1) - level(i, 0)), 0.5)
    }

    /// In the set or in the reference.
    pub fn is_seen(&self, i: usize, set: usize) -> bool {
        self.design.sets.len() == 2 || self.total(i, 0) + self.total(i, set) > 0.0
    }

    fn limit(&self, runs: &[usize]) -> f64 {
        let mut cells = Vec::with_capacity(self.len() * runs.len());
        for &run in runs {
            cells.extend(self.rows().map(|y| y[run]));
        }
        quantile(cells.into_iter(), 0.005)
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
            for (weight, mean) in weights.iter_mut().zip(self.means(i)) {
                *weight = 1.0 / variance(mean.0);
            }
            let mut residual = solver.solve(y, self.means(i), &weights);
            // Counts that are all 0 agree without telling of the variance.
            for set in (0..sets.len()).filter(|&set| self.counts && self.total(i, set) == 0.0) {
                let told = self.means(i)[set].1;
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
        let chosen = (0..self.len())
            .filter(|&i| if is_choosy { is_counted(i) } else { self.is_seen(i, set) });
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
