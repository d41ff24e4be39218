//! One protein's weighted least squares on sets of replicates and batches.

/// Set 0 is the reference, which every other set is compared with.
pub struct Design {
    pub set_of: Vec<usize>,
    pub sets: Vec<Vec<usize>>,
    pub batches: Vec<Vec<usize>>,
}

impl Design {
    /// Sets and batches are numbered from 0 without gaps.
    pub fn new(set_of: &[u32], batch_of: &[u32]) -> Self {
        let members = |numbers: &[u32]| {
            let mut lists = vec![Vec::new(); numbers.iter().max().map_or(0, |&n| n as usize + 1)];
            numbers.iter().enumerate().for_each(|(run, &n)| lists[n as usize].push(run));
            lists
        };
        let (sets, batches) = (members(set_of), members(batch_of));
        Self { set_of: set_of.iter().map(|&set| set as usize).collect(), sets, batches }
    }

    pub fn runs(&self) -> usize {
        self.set_of.len()
    }
}

/// The scatter of a protein's replicates.
#[derive(Clone, Copy, Default)]
pub struct Residual {
    pub squares: f64,
    pub df: usize,
}

/// Below this share of what it was, a sum of squares is rounding.
const NOTHING: f64 = 1e-11;

pub struct Solver<'a> {
    design: &'a Design,
    /// Each set's difference from the reference; NaN if the values do not tell it.
    pub effects: Vec<f64>,
    /// The variance of that difference, if a value of weight 1 has variance 1.
    pub variances: Vec<f64>,
    equations: Vec<f64>,
    in_batch: Vec<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(design: &'a Design) -> Self {
        let sets = design.sets.len();
        let (effects, variances) = (vec![0.0; sets], vec![0.0; sets]);
        let equations = vec![0.0; (sets + 1) * (sets + 1)];
        Self { design, effects, variances, equations, in_batch: vec![0.0; sets + 1] }
    }

    /// `y` is NaN where there is no value. The runs of a set have the same weight.
    pub fn solve(&mut self, y: &[f64], means: &[Mean], weights: &[f64]) -> Residual {
        if self.design.batches.len() > 1 {
            return self.solve_within_batches(y, weights);
        }
        let mut residual = Residual::default();
        for (set, runs) in self.design.sets.iter().enumerate() {
            let (mean, seen) = means[set];
            // `max` turns the NaN of a missing value into 0.
            let squares: f64 = runs.iter().map(|&run| (y[run] - mean).powi(2).max(0.0)).sum();
            residual.squares += weights[set] * squares;
            residual.df += seen.saturating_sub(1);
            (self.effects[set], self.variances[set]) = (mean, 1.0 / (weights[set] * seen as f64));
        }
        for set in 1..self.effects.len() {
            self.effects[set] -= self.effects[0];
            self.variances[set] += self.variances[0];
        }
        residual
    }

    /// Sweeps the products of the sets' indicators and of `y`, each centred within its batch.
    fn solve_within_batches(&mut self, y: &[f64], weights: &[f64]) -> Residual {
        let last = self.design.sets.len();
        let width = last + 1;
        let mut df = self.fill_equations(y, weights);
        let a = &mut self.equations;
        let total = a[last * width + last];
        let mut unlinked = Vec::new();
        for k in 1..last {
            let pivot = a[k * width + k];
            if pivot <= NOTHING * weights[k] * y.len() as f64 {
                // The last of some sets that no batch links with the reference.
                unlinked.extend((1..=k).filter(|&j| j == k || a[j * width + k].abs() > 0.5));
                continue;
            }
            df -= 1;
            a[k * width + k] = 1.0;
            (1..width).for_each(|j| a[k * width + j] /= pivot);
            for i in (1..width).filter(|&i| i != k) {
                let factor = std::mem::take(&mut a[i * width + k]);
                (1..width).for_each(|j| a[i * width + j] -= factor * a[k * width + j]);
            }
        }
        for set in 1..last {
            self.effects[set] = a[set * width + last];
            self.variances[set] = a[set * width + set];
        }
        for set in unlinked {
            self.effects[set] = f64::NAN;
        }
        let squares = a[last * width + last];
        Residual { squares: if squares > NOTHING * total { squares } else { 0.0 }, df }
    }

    /// Returns the degrees of freedom that the batches leave.
    fn fill_equations(&mut self, y: &[f64], weights: &[f64]) -> usize {
        let last = self.design.sets.len();
        let width = last + 1;
        let (a, sums) = (&mut self.equations, &mut self.in_batch);
        a.fill(0.0);
        let mut df = 0;
        for batch in &self.design.batches {
            let seen = batch.iter().filter(|&&run| !y[run].is_nan());
            let cells = seen.map(|&run| (self.design.set_of[run], y[run]));
            sums.fill(0.0);
            for (set, y) in cells.clone() {
                sums[set] += weights[set];
                sums[last] += weights[set] * y;
            }
            let weight: f64 = sums[..last].iter().sum();
            let mean = sums[last] / weight;
            df += cells.clone().count().saturating_sub(1);
            for (set, y) in cells {
                let (w, y) = (weights[set], y - mean);
                a[set * width + set] += w;
                (1..last).for_each(|other| a[set * width + other] -= w * sums[other] / weight);
                a[set * width + last] += w * y;
                a[last * width + set] += w * y;
                a[last * width + last] += w * y * y;
            }
        }
        df
    }
}

/// The mean of the values that some runs have, and their number.
pub type Mean = (f64, usize);

pub fn mean_of(y: &[f64], runs: &[usize]) -> Mean {
    let (mut sum, mut seen) = (0.0, 0_u32);
    for &run in runs {
        sum += if y[run].is_nan() { 0.0 } else { y[run] };
        seen += u32::from(!y[run].is_nan());
    }
    (sum / f64::from(seen), seen as usize)
}
