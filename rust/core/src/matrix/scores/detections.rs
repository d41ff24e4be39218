//! The margins that every score of presence and absence starts from.

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::matrix::layout::Layout;
use crate::matrix::trials::{Trials, per_trial, present};

/// For each run, how many of its cells are present.
#[inline(always)]
pub fn in_runs<T: Trials, S: Simd>(simd: S, layout: &Layout, cells: &[T::Cell]) -> Vec<T::Margin> {
    let size = |run| {
        simd.vectorize(
            #[inline(always)]
            || present::<T, S, _>(simd, &cells[layout.runs.span(run)], |cell| cell),
        )
    };
    (0..layout.runs.count()).into_par_iter().map(size).collect()
}

/// For each protein, how many of its cells are present.
#[inline(always)]
pub fn of_proteins<T: Trials, S: Simd>(
    simd: S,
    layout: &Layout,
    cells: &[T::Cell],
) -> Vec<T::Margin> {
    let count = |protein| {
        simd.vectorize(
            #[inline(always)]
            || present::<T, S, _>(simd, &layout.proteins[protein], |at| &cells[at.cell as usize]),
        )
    };
    (0..layout.proteins.count()).into_par_iter().map(count).collect()
}

/// The detections in runs of these sizes, Σ s, and their co-occurrences, Σ s(s − 1)/2.
#[inline(always)]
pub fn totals<T: Trials, S: Simd>(simd: S, sizes: &[T::Margin]) -> (T::Margin, T::Margin) {
    let [mut detections, mut pairs] = [T::Margin::default(); 2];
    for size in sizes {
        detections = per_trial!(simd, detections, size => detections + size);
        pairs = per_trial!(simd, pairs, size => pairs + size * (size - 1.0) * 0.5);
    }
    (detections, pairs)
}
