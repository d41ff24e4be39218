//! The score of Hart, Lee and Marcotte (BMC Bioinformatics 8:236, 2007).
//!
//! −ln P(K ≥ k), where K is hypergeometric with aⱼ draws from N, of which aᵢ are marked.
//! k: runs that hold both proteins. aᵢ: all co-occurrences of protein i. N: all co-occurrences.

use fearless_simd::Simd;

use super::detections::{Detections, cooccurrences};
use super::ensemble::{Block, Formula};
use super::hypergeometric::{Side, surprise};
use super::layout::{Layout, Pair};
use super::trials::Trials;

pub struct Hart;

pub struct Margins<T: Trials> {
    of_protein: Vec<T::Margin>,
    log_weights: Vec<T::Margin>,
    total: T::Margin,
}

impl<T: Trials> Margins<T> {
    /// From aᵢ and N.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, of_protein: Vec<T::Margin>, total: T::Margin) -> Self {
        let mut log_weights = of_protein.clone();
        for margin in &mut log_weights {
            for step in 0..T::steps(simd) {
                let side = Side::new(T::load(simd, margin, step), T::load(simd, &total, step));
                T::store(side.log_weight, margin, step);
            }
        }
        Self { of_protein, log_weights, total }
    }

    #[inline(always)]
    fn side<S: Simd>(&self, simd: S, protein: usize, step: usize) -> Side<T::Real<S>> {
        Side {
            count: T::load(simd, &self.of_protein[protein], step),
            log_weight: T::load(simd, &self.log_weights[protein], step),
        }
    }
}

impl Formula for Hart {
    type Margins<T: Trials> = Margins<T>;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> Margins<T> {
        let Detections { in_run, mut of_protein, .. } = Detections::<T>::count(simd, layout, cells);
        of_protein.fill(T::Margin::default());
        for (run, size) in in_run.iter().enumerate() {
            for (&protein, &cell) in layout.runs[run].iter().zip(&cells[layout.runs.span(run)]) {
                let of_protein = &mut of_protein[protein as usize];
                for step in 0..T::steps(simd) {
                    let others = T::presence(simd, cell, step) * (T::load(simd, size, step) - 1.0);
                    T::add(simd, others, of_protein, step);
                }
            }
        }
        Margins::new(simd, of_protein, cooccurrences::<T, S>(simd, &in_run))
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
        let margins = &block.margins;
        let (a, b) =
            (margins.side(simd, pair.protein, step), margins.side(simd, pair.partner, step));
        surprise(k, a, b, T::load(simd, &margins.total, step))
    }
}
