//! The margins that every score of presence and absence starts from.

use fearless_simd::Simd;

use crate::matrix::layout::Layout;
use crate::matrix::trials::{Trials, per_trial, together};

/// For each run, how many of its cells are present.
#[inline(always)]
pub fn in_runs<T: Trials, S: Simd>(simd: S, layout: &Layout, cells: &[T::Cell]) -> Vec<T::Margin> {
    let mut sizes = vec![T::Margin::default(); layout.runs.count()];
    for (run, size) in sizes.iter_mut().enumerate() {
        *size = together::<T, S, _>(simd, &cells[layout.runs.span(run)], |cell| [cell; 2]);
    }
    sizes
}

/// For each protein, how many of its cells are present.
#[inline(always)]
pub fn of_proteins<T: Trials, S: Simd>(
    simd: S,
    layout: &Layout,
    cells: &[T::Cell],
) -> Vec<T::Margin> {
    let mut counts = vec![T::Margin::default(); layout.proteins.count()];
    for (places, count) in layout.proteins.rows().zip(&mut counts) {
        *count = together::<T, S, _>(simd, places, |place| [&cells[place.cell as usize]; 2]);
    }
    counts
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
