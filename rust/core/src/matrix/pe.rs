//! Purification enrichment, PE (Collins et al., Mol Cell Proteomics 6:439, 2007).
//!
//! Each bait is first removed from its own runs. With h(λ) = log₁₀(1 − r + r / (1 − e^−λ)), a pair
//! scores k·h(fᵢ fⱼ G) for the k runs in which both are preys. Each run t with bait i adds
//! h(fⱼ sₜ nᵢ) if it holds j, and else log₁₀(1 − r), unless it is empty or j is never seen.
//!
//! sₜ: preys in run t. nᵢ: runs with bait i. G = Σ sₜ(sₜ − 1)/2. fⱼ = (cⱼ + q) / (Σc + Vq), where cⱼ
//! runs hold prey j, V preys are seen at all, and q is the pseudocounts.

use std::f64::consts::LOG10_E;

use fearless_simd::Simd;

use super::detections::{Detections, cooccurrences};
use super::ensemble::{Block, Formula};
use super::layout::{Layout, Pair};
use super::real::Real;
use super::trials::Trials;

pub struct Pe {
    r: f64,
    pseudocounts: f64,
    /// ln(1 − r)
    miss: f64,
}

pub struct Margins<T: Trials> {
    /// fⱼ, or 0 for a protein that is not seen.
    frequency: Vec<T::Margin>,
    cooccurrences: T::Margin,
    /// For each protein, −ln(fⱼ√G) in the worst case that the trials could combine.
    rarity: Vec<f64>,
    /// sₜ nᵢ
    chances: Vec<T::Margin>,
    /// For each protein, which of `misses` it scores as the bait of a prey that it never finds.
    misses_of_bait: Vec<u32>,
    misses: Vec<T::Margin>,
}

impl Pe {
    pub fn new(r: f64, pseudocounts: f64) -> Self {
        Self { r, pseudocounts, miss: (-r).ln_1p() }
    }

    /// h(λ) in natural logarithms, given −λ.
    #[inline(always)]
    fn gain<R: Real>(&self, minus_expected: R) -> R {
        (minus_expected.constant(-self.r) / minus_expected.exp_m1() + (1.0 - self.r)).ln()
    }

    #[inline(always)]
    fn frequencies<T: Trials, S: Simd>(
        &self,
        simd: S,
        counts: &mut [T::Margin],
        total: &T::Margin,
    ) {
        let mut total = *total;
        for count in &*counts {
            for step in 0..T::steps(simd) {
                let count = T::load(simd, count, step);
                let pseudocounts = count.constant(self.pseudocounts).or_zero(count.above(0.0));
                T::add(simd, pseudocounts, &mut total, step);
            }
        }
        for margin in counts {
            for step in 0..T::steps(simd) {
                let count = T::load(simd, margin, step);
                let frequency = (count + self.pseudocounts) / T::load(simd, &total, step);
                T::store(frequency.or_zero(count.above(0.0)), margin, step);
            }
        }
    }
}

impl Formula for Pe {
    type Margins<T: Trials> = Margins<T>;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> Margins<T> {
        const COMMON: usize = 16;
        for cell in (0..layout.runs.count()).filter_map(|run| layout.own_cell(run)) {
            cells[cell] = T::Cell::default();
        }
        let Detections { in_run: mut chances, of_protein: mut frequency, total } =
            Detections::<T>::count(simd, layout, cells);
        let cooccurrences = cooccurrences::<T, S>(simd, &chances);
        self.frequencies::<T, S>(simd, &mut frequency, &total);

        let least = |margin| T::values(margin).filter(|&x| x > 0.0).fold(f64::INFINITY, f64::min);
        let root = least(&cooccurrences).sqrt();
        let rarity = frequency.iter().map(|frequency| -(least(frequency) * root).ln()).collect();

        let (mut misses_of_bait, mut misses) = (Vec::new(), Vec::new());
        for runs in layout.runs_of_bait.rows() {
            let mut all_missed = T::Margin::default();
            for &run in runs {
                for step in 0..T::steps(simd) {
                    let size = T::load(simd, &chances[run as usize], step);
                    let miss = size.constant(self.miss).or_zero(size.above(0.0));
                    T::add(simd, miss, &mut all_missed, step);
                    T::store(size * runs.len() as f64, &mut chances[run as usize], step);
                }
            }
            // Runs are rarely empty, so most baits share a few margins that stay in the cache.
            let known = misses.iter().rev().take(COMMON).position(|known| *known == all_missed);
            if known.is_none() {
                misses.push(all_missed);
            }
            misses_of_bait.push((misses.len() - 1 - known.unwrap_or(0)) as u32);
        }
        Margins { frequency, cooccurrences, rarity, chances, misses_of_bait, misses }
    }

    #[inline(always)]
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        block: &Block<T, Self>,
        pair: &Pair,
        step: usize,
        k: T::Real<S>,
    ) -> T::Real<S> {
        let (margins, i, j) = (&block.margins, pair.protein, pair.partner);
        let f_i = T::load(simd, &margins.frequency[i], step);
        let f_j = T::load(simd, &margins.frequency[j], step);
        let misses_i = T::load(simd, &margins.misses[margins.misses_of_bait[i] as usize], step);
        let misses_j = T::load(simd, &margins.misses[margins.misses_of_bait[j] as usize], step);
        let expected = f_i * T::load(simd, &margins.cooccurrences, step) * f_j;
        let mut score = (k * self.gain(-expected)).or_zero(k.above(0.0))
            + (misses_i.or_zero(f_j.above(0.0)) + misses_j.or_zero(f_i.above(0.0)));
        for spoke in pair.spokes {
            let f_prey = if spoke.prey as usize == i { f_i } else { f_j };
            let expected = f_prey * T::load(simd, &margins.chances[spoke.run as usize], step);
            let found = T::presence(simd, block.cells[spoke.cell as usize], step).above(0.0);
            score = score + (self.gain(-expected) - self.miss).or_zero(found);
        }
        score * LOG10_E
    }

    /// h(λ) ≤ log(1 + r/λ) ≤ log(1/λ) + r log e for λ ≤ 1, and h falls from there.
    #[inline(always)]
    fn most_per_meeting<T: Trials>(&self, margins: &Margins<T>, pair: &Pair) -> f64 {
        const ROUNDING: f64 = 1e-4;
        let rarity = margins.rarity[pair.protein] + margins.rarity[pair.partner];
        (rarity.max(0.0) + self.r + ROUNDING) * LOG10_E
    }
}
