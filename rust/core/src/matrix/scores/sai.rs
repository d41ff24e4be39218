//! The socio-affinity index, SAI (Gavin et al., Nature 440:631, 2006).
//!
//! ln(oᵢⱼ / (nᵢ fⱼ mᵢ)) + ln(oⱼᵢ / (nⱼ fᵢ mⱼ)) + ln(k / (fᵢ fⱼ G)), where a term whose count is 0 is 0.
//!
//! oᵢⱼ: runs of bait i that hold j. nᵢ: runs of bait i. mᵢ: detections in those runs. fⱼ: protein j's
//! share of all detections. k: runs in which both are preys. G: all such co-occurrences. A bait's
//! detections in its own runs count in f and m, but not in k and G.

use std::f64::consts::E;

use fearless_simd::Simd;

use super::detections::{Detections, cooccurrences};
use crate::matrix::ensemble::{Block, Formula};
use crate::matrix::layout::{Layout, Pair};
use crate::matrix::real::Real;
use crate::matrix::shortlist::{Events, LeastMargins};
use crate::matrix::trials::Trials;

pub struct Sai {
    /// The ensemble floors each trial at 0, so that no single one can dominate the mean.
    pub floored: bool,
}

pub struct LogMargins<T: Trials> {
    /// ln fⱼ
    frequency: Vec<T::Margin>,
    /// ln(nᵢ mᵢ)
    chances: Vec<T::Margin>,
    /// ln G
    meetings: T::Margin,
}

impl Formula for Sai {
    type Margins<T: Trials> = LogMargins<T>;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> LogMargins<T> {
        let Detections { mut in_run, of_protein: mut frequency, total } =
            Detections::<T>::count(simd, layout, cells);
        let mut chances = vec![T::Margin::default(); frequency.len()];
        for (protein, runs) in layout.runs_of_bait.rows().enumerate() {
            let (frequency, chances) = (&mut frequency[protein], &mut chances[protein]);
            for step in 0..T::steps(simd) {
                let share = T::load(simd, frequency, step) / T::load(simd, &total, step);
                T::store(share.ln(), frequency, step);
                let mut pulled = share.constant(0.0);
                for &run in runs {
                    pulled = pulled + T::load(simd, &in_run[run as usize], step);
                }
                T::store((pulled * runs.len() as f64).ln(), chances, step);
            }
        }
        for (run, size) in in_run.iter_mut().enumerate() {
            let Some(own) = layout.own_cell(run) else { continue };
            let own = std::mem::take(&mut cells[own]);
            for step in 0..T::steps(simd) {
                T::add(simd, -T::presence(simd, own, step), size, step);
            }
        }
        let mut meetings = cooccurrences::<T, S>(simd, &in_run);
        for step in 0..T::steps(simd) {
            T::store(T::load(simd, &meetings, step).ln(), &mut meetings, step);
        }
        LogMargins { frequency, chances, meetings }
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
        let LogMargins { frequency, chances, meetings } = &block.margins;
        let log_expected = T::load(simd, &frequency[pair.protein], step)
            + T::load(simd, &frequency[pair.partner], step)
            + T::load(simd, meetings, step);
        let mut score = (k.ln() - log_expected).or_zero(k.above(0.0));
        for spokes in pair.spokes.chunk_by(|one, other| one.bait == other.bait) {
            let mut found = k.constant(0.0);
            for spoke in spokes {
                found = found + T::presence(simd, block.cells[spoke.cell as usize], step);
            }
            let log_expected = T::load(simd, &chances[spokes[0].bait as usize], step)
                + T::load(simd, &frequency[spokes[0].prey as usize], step);
            score = score + (found.ln() - log_expected).or_zero(found.above(0.0));
        }
        if self.floored { score.at_least(0.0) } else { score }
    }

    fn least_margins<T: Trials>(&self, layout: &Layout, margins: &LogMargins<T>) -> LeastMargins {
        // What stands for the logarithm of 0 is below that of any share or count.
        const OF_NOTHING: f32 = -50.0;
        let least = |logs| T::least_above(logs, OF_NOTHING).min((-OF_NOTHING).into());
        let root = least(&margins.meetings) / 2.0;
        let of_protein = margins.frequency.iter().map(|logs| (least(logs) + root).exp() as f32);
        let chances = layout.bait_of_run.iter().map(|&bait| &margins.chances[bait as usize]);
        let of_run = chances.map(|logs| (least(logs) - root).exp() as f32).collect();
        LeastMargins { of_protein: of_protein.collect(), of_run, ..Default::default() }
    }

    /// The most of ln(k/λ) / k, which is at k = 1 or k = eλ.
    #[inline(always)]
    fn most_of_event<R: Real>(&self, Events { factors: [one, other], .. }: Events<R>) -> R {
        let (expected, turn) = (one * other, one.constant(1.0 / E));
        R::choose(expected.exceeds(turn), turn / expected, -expected.ln())
    }
}
