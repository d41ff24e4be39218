//! The margins that every score of presence and absence starts from.

use fearless_simd::Simd;

use super::layout::Layout;
use super::trials::Trials;

/// How many cells are present in each run and of each protein, and in all.
pub struct Detections<T: Trials> {
    pub in_run: Vec<T::Margin>,
    pub of_protein: Vec<T::Margin>,
    pub total: T::Margin,
}

impl<T: Trials> Detections<T> {
    #[inline(always)]
    pub fn count<S: Simd>(simd: S, layout: &Layout, cells: &[T::Cell]) -> Self {
        let mut in_run = vec![T::Margin::default(); layout.runs.count()];
        let mut of_protein = vec![T::Margin::default(); layout.proteins.count()];
        let mut total = T::Margin::default();
        for (run, in_run) in in_run.iter_mut().enumerate() {
            for (&protein, &cell) in layout.runs[run].iter().zip(&cells[layout.runs.span(run)]) {
                let of_protein = &mut of_protein[protein as usize];
                for step in 0..T::steps(simd) {
                    let present = T::presence(simd, cell, step);
                    T::add(simd, present, in_run, step);
                    T::add(simd, present, of_protein, step);
                }
            }
            for step in 0..T::steps(simd) {
                T::add(simd, T::load(simd, in_run, step), &mut total, step);
            }
        }
        Self { in_run, of_protein, total }
    }
}

/// The co-occurrences in runs of these sizes: Σ s(s − 1)/2.
#[inline(always)]
pub fn cooccurrences<T: Trials, S: Simd>(simd: S, sizes: &[T::Margin]) -> T::Margin {
    let mut total = T::Margin::default();
    for size in sizes {
        for step in 0..T::steps(simd) {
            let size = T::load(simd, size, step);
            T::add(simd, size * (size - 1.0) * 0.5, &mut total, step);
        }
    }
    total
}
