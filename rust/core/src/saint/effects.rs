//! Effects with a Dirichlet-process prior, truncated at 15 atoms: each unit has one atom's value.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::draw::{Normal, accepts, beta, standard_normal};
use super::terms::{Counts, LANES, Lanes, Term};
use crate::random::SplitMix;
use crate::vector::exp;

const ATOMS: usize = 15;
const INTERCEPT_STEP: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
pub struct Prior {
    pub concentration: f64,
    pub base: Normal,
    /// The standard deviation of an atom's proposals.
    pub step: f64,
}

#[derive(Debug)]
pub struct Effects {
    prior: Prior,
    counts: Counts,
    atoms: [f64; ATOMS],
    labels: Vec<u8>,
    fits: Vec<Lanes>,
}

impl Effects {
    /// Starts from uniform labels, and from centred atoms with the standard deviation `spread`.
    pub fn new(
        prior: Prior,
        counts: Counts,
        units: usize,
        spread: f64,
        random: &mut SplitMix,
    ) -> Self {
        let atoms: [_; ATOMS] = std::array::from_fn(|_| spread * standard_normal(random));
        let mean = atoms.iter().sum::<f64>() / ATOMS as f64;
        let labels = (0..units).map(|_| (random.uniform() * ATOMS as f64) as u8).collect();
        let fits = vec![[0.0; LANES]; units];
        Self { prior, counts, atoms: atoms.map(|atom| atom - mean), labels, fits }
    }

    /// For each unit, its effect plus the intercept.
    pub fn values(&self, intercept: f64) -> impl Iterator<Item = f32> {
        let values = self.lanes(intercept);
        self.labels.iter().map(move |&label| values[usize::from(label)])
    }

    fn lanes(&self, intercept: f64) -> Lanes {
        std::array::from_fn(|h| self.atoms.get(h).map_or(0.0, |atom| (atom + intercept) as f32))
    }

    fn gains(&self, sets: &[&[Term]], intercept: f64, steps: &Lanes) -> [f64; LANES] {
        let effects = self.lanes(intercept);
        sets.iter().fold([0.0; LANES], |sums, terms| {
            let gains = self.counts.gains(terms, &self.labels, &effects, steps);
            std::array::from_fn(|h| sums[h] + gains[h])
        })
    }

    /// One Metropolis step of the intercept.
    pub fn walk_intercept(
        &self,
        intercept: &mut f64,
        prior: Normal,
        sets: &[&[Term]],
        random: &mut SplitMix,
    ) {
        let step = INTERCEPT_STEP * standard_normal(random);
        let gain: f64 = self.gains(sets, *intercept, &[step as f32; LANES]).iter().sum();
        if accepts(random, gain + prior.gain(*intercept, step)) {
            *intercept += step;
        }
    }

    /// Draws the weights and labels, walks the atoms, and moves their mean into the intercept.
    pub fn update(
        &mut self,
        intercept: &mut f64,
        label_sets: &[&[Term]],
        atom_sets: &[&[Term]],
        random: &mut SplitMix,
    ) {
        let weights = self.draw_weights(random);
        let ln_weight = |h| weights.get(h).map_or(f32::NEG_INFINITY, |&q| libm::log(q) as f32);
        self.fits.fill(std::array::from_fn(ln_weight));
        let effects = self.lanes(*intercept);
        for terms in label_sets {
            self.counts.add_fits(terms, &effects, &mut self.fits);
        }
        dispatch!(self.counts.level, simd => {
            for (label, fit) in self.labels.iter_mut().zip(&self.fits) {
                *label = pick(f32x16::load_array_ref(simd, fit), random.uniform() as f32);
            }
        });
        self.walk_atoms(*intercept, atom_sets, random);
        let mean: f64 = weights.iter().zip(&self.atoms).map(|(q, atom)| q * atom).sum();
        self.atoms = self.atoms.map(|atom| atom - mean);
        *intercept += mean;
    }

    fn sizes(&self) -> [usize; ATOMS] {
        let mut sizes = [0; ATOMS];
        for &label in &self.labels {
            sizes[usize::from(label)] += 1;
        }
        sizes
    }

    /// Stick-breaking weights, given the labels.
    fn draw_weights(&self, random: &mut SplitMix) -> [f64; ATOMS] {
        let sizes = self.sizes();
        let (mut stick, mut later) = (1.0, self.labels.len());
        let mut weights = [0.0; ATOMS];
        for h in 0..ATOMS - 1 {
            later -= sizes[h];
            let share =
                beta(random, 1.0 + sizes[h] as f64, self.prior.concentration + later as f64);
            weights[h] = stick * share;
            stick *= 1.0 - share;
        }
        weights[ATOMS - 1] = stick;
        weights
    }

    fn walk_atoms(&mut self, intercept: f64, sets: &[&[Term]], random: &mut SplitMix) {
        let Prior { base, step, .. } = self.prior;
        let steps: Lanes = std::array::from_fn(|_| (step * standard_normal(random)) as f32);
        let (gains, sizes) = (self.gains(sets, intercept, &steps), self.sizes());
        for (h, atom) in self.atoms.iter_mut().enumerate() {
            let step = f64::from(steps[h]);
            if sizes[h] == 0 {
                *atom = base.draw(random);
            } else if accepts(random, gains[h] + base.gain(*atom, step)) {
                *atom += step;
            }
        }
    }
}

/// The lane at the quantile `uniform` of the distribution with these log weights.
#[inline(always)]
fn pick<S: Simd>(log_weights: f32x16<S>, uniform: f32) -> u8 {
    let mut below = exp(log_weights - log_weights.reduce_max());
    below += below.shift_elements_right::<1>(0.0);
    below += below.shift_elements_right::<2>(0.0);
    below += below.shift_elements_right::<4>(0.0);
    below += below.shift_elements_right::<8>(0.0);
    // Rounding may not carry the threshold past the last lane that has weight.
    let threshold = uniform.clamp(1e-6, 1.0 - 1e-6) * below[LANES - 1];
    below.simd_lt(threshold).to_bitmask().count_ones().min(ATOMS as u32 - 1) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_lanes_in_proportion_to_their_weights() {
        let mut log_weights = [f32::NEG_INFINITY; LANES];
        (log_weights[2], log_weights[9]) = (500.0, 500.0 + 3f32.ln());
        for (_, level) in crate::vector::levels() {
            let at = |u| dispatch!(level, simd => pick(f32x16::load_array(simd, log_weights), u));
            assert_eq!([0.0, 0.24, 0.26, 1.0].map(at), [2, 2, 9, 9]);
        }
    }

    #[test]
    fn learns_the_means_of_two_kinds_of_unit() {
        let count = |unit: u32| if unit < 10 { 5.0 } else { 200.0 };
        let terms: Vec<_> =
            (0..400).map(|i| Term { unit: i % 20, count: count(i % 20), offset: 0.0 }).collect();
        let prior = Prior { concentration: 1.0, base: Normal::centred(100.0), step: 1.0 };
        let (mut random, mut intercept) = (SplitMix::new(0), 0.0);
        let mut effects = Effects::new(prior, Counts::new(1.1), 20, 2.0, &mut random);
        for _ in 0..500 {
            effects.update(&mut intercept, &[&terms], &[&terms], &mut random);
        }
        for (unit, mean) in (0..).zip(effects.values(intercept).map(f32::exp)) {
            assert!((mean / count(unit) - 1.0).abs() < 0.3, "unit {unit} has the mean {mean}");
        }
    }
}
