//! One protein's weighted least squares on sets of replicates and batches.

/// Replicates of one set in one batch.
#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub set: usize,
    pub weight: f64,
    pub level: f64,
    /// The scatter about the level.
    pub squares: f64,
}

/// Below this share of what it was, a sum of squares is rounding.
const NOTHING: f64 = 1e-11;

/// The products of the sets' indicators and of the levels, each centred within its batch.
pub struct Solver<'a> {
    sets: usize,
    equations: &'a mut [f64],
    pub squares: f64,
    pub df: f64,
}

impl<'a> Solver<'a> {
    /// `equations` is room for (sets + 1)² numbers.
    pub fn new(sets: usize, equations: &'a mut [f64]) -> Self {
        equations.fill(0.0);
        Self { sets, equations, squares: 0.0, df: 0.0 }
    }

    /// Takes each set at most once, with a weight above 0.
    #[inline(always)]
    pub fn add_batch(&mut self, means: &[Mean]) {
        let (last, width, a) = (self.sets, self.sets + 1, &mut *self.equations);
        let weight: f64 = means.iter().map(|mean| mean.weight).sum();
        for (place, one) in means.iter().enumerate() {
            self.squares += one.squares;
            self.df += (one.weight - 1.0).max(0.0) + f64::from(place > 0);
            for other in &means[..place] {
                let (w, step) = (one.weight * other.weight / weight, one.level - other.level);
                let (i, j) = (one.set, other.set);
                a[last * width + last] += w * step * step;
                for (i, j, step) in [(i, j, step), (j, i, -step)] {
                    a[i * width + i] += w;
                    a[i * width + j] -= w;
                    a[i * width + last] += w * step;
                    a[last * width + i] += w * step;
                }
            }
        }
    }

    /// Sweeps out every set but the first, which the others are compared with.
    #[inline(always)]
    pub fn solve(&mut self) {
        let (last, width, a) = (self.sets, self.sets + 1, &mut *self.equations);
        let total = a[last * width + last];
        for k in 1..last {
            let pivot = a[k * width + k];
            if pivot <= 1e-9 {
                // The last of some sets that no batch links with the first. Column 0 is spare.
                for j in 1..=k {
                    a[j * width] = if j == k || a[j * width + k].abs() > 0.5 {
                        f64::NAN
                    } else {
                        a[j * width]
                    };
                }
                continue;
            }
            self.df -= 1.0;
            a[k * width + k] = 1.0;
            a[k * width + 1..][..last].iter_mut().for_each(|x| *x /= pivot);
            for i in (1..width).filter(|&i| i != k) {
                let factor = std::mem::take(&mut a[i * width + k]);
                if factor != 0.0 {
                    (1..width).for_each(|j| a[i * width + j] -= factor * a[k * width + j]);
                }
            }
        }
        let between = a[last * width + last];
        self.squares += if between > NOTHING * total { between } else { 0.0 };
    }

    /// A set's difference from the first, and its variance if that of one run is 1.
    #[inline(always)]
    pub fn effect(&self, set: usize) -> Option<(f64, f64)> {
        let row = &self.equations[set * (self.sets + 1)..];
        (!row[0].is_nan()).then(|| (row[self.sets], row[set]))
    }
}
