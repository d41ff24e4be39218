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
use crate::matrix::ensemble::{Block, Formula};
use crate::matrix::layout::{Layout, Pair};
use crate::matrix::real::Real;
use crate::matrix::shortlist::{Events, LeastMargins};
use crate::matrix::trials::Trials;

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
        Margins { frequency, cooccurrences, chances, misses_of_bait, misses }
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

    fn least_margins<T: Trials>(&self, _: &Layout, margins: &Margins<T>) -> LeastMargins {
        let root = T::least_above(&margins.cooccurrences, 0.0).min(f32::MAX.into()).sqrt();
        let scaled = |margins: &[T::Margin], factor: f64| {
            margins.iter().map(|margin| (T::least_above(margin, 0.0) * factor) as f32).collect()
        };
        let of_run = scaled(&margins.chances, root.recip());
        // A prey can be missed only in a trial that has it, and so has some run of some size.
        let mut has_cells = vec![false; T::COUNT];
        let seen = margins.frequency.iter().map(|frequency| {
            let trials = T::values(frequency).zip(&mut has_cells).map(|(f, has_cells)| {
                *has_cells |= f > 0.0;
                u32::from(f > 0.0)
            });
            trials.sum::<u32>() as f32
        });
        let seen: Vec<f32> = seen.collect();
        let least_loss = |misses| {
            let losses = T::values(misses).zip(&has_cells).filter(|trial| *trial.1);
            losses.map(|(missed, _)| -missed * LOG10_E).reduce(f64::min).unwrap_or(0.0) as f32
        };
        let least_losses: Vec<f32> = margins.misses.iter().map(least_loss).collect();
        let of_bait = margins.misses_of_bait.iter().map(|&kind| least_losses[kind as usize]);
        let (of_protein, losses) = (scaled(&margins.frequency, root), of_bait.zip(seen).collect());
        LeastMargins { of_protein, of_run, losses, ..Default::default() }
    }

    /// h falls with λ. A bait that finds its prey also makes up for a miss.
    #[inline(always)]
    fn most_of_event<R: Real>(&self, Events { are_spokes, factors, .. }: Events<R>) -> R {
        let made_up = if are_spokes { -self.miss } else { 0.0 };
        (self.gain(-(factors[0] * factors[1])) + made_up) * LOG10_E
    }
}
