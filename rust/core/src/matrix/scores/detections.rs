//! The margins that every score of presence and absence starts from.

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::matrix::layout::Layout;
use crate::matrix::trials::Trials;

/// How many cells are present in each run and of each protein, and in all.
pub struct Detections<T: Trials> {
    pub in_run: Vec<T::Margin>,
    pub of_protein: Vec<T::Margin>,
    pub total: T::Margin,
}

impl<T: Trials> Detections<T> {
    #[inline(always)]
    pub fn count<S: Simd>(simd: S, layout: &Layout, cells: &[T::Cell]) -> Self {
        let in_run = in_runs::<T, S>(simd, layout, cells);
        let of_protein = for_each::<T, S>(
            simd,
            layout.proteins.count(),
            #[inline(always)]
            |protein| {
                let places = &layout.proteins[protein];
                present::<T, S, _>(simd, places, |place| cells[place.cell as usize])
            },
        );
        let mut total = T::Margin::default();
        for in_run in &in_run {
            for step in 0..T::steps(simd) {
                T::add(simd, T::load(simd, in_run, step), &mut total, step);
            }
        }
        Self { in_run, of_protein, total }
    }
}

/// For each run, how many of its cells are present.
#[inline(always)]
pub fn in_runs<T: Trials, S: Simd>(simd: S, layout: &Layout, cells: &[T::Cell]) -> Vec<T::Margin> {
    for_each::<T, S>(
        simd,
        layout.runs.count(),
        #[inline(always)]
        |run| present::<T, S, _>(simd, &cells[layout.runs.span(run)], |&cell| cell),
    )
}

/// A margin for each of so many runs or proteins, made on all threads.
#[inline(always)]
pub fn for_each<T: Trials, S: Simd>(
    simd: S,
    count: usize,
    margin: impl Fn(usize) -> T::Margin + Sync,
) -> Vec<T::Margin> {
    let on_vectors = |number| {
        simd.vectorize(
            #[inline(always)]
            || margin(number),
        )
    };
    (0..count).into_par_iter().with_min_len(64).map(on_vectors).collect()
}

#[inline(always)]
fn present<T: Trials, S: Simd, Item>(
    simd: S,
    items: &[Item],
    cell: impl Fn(&Item) -> T::Cell,
) -> T::Margin {
    let mut margin = T::Margin::default();
    for items in items.chunks(T::TALLY_CAPACITY) {
        let mut tally = T::Tally::default();
        for item in items {
            T::meet(simd, &mut tally, cell(item), cell(item));
        }
        for step in 0..T::steps(simd) {
            T::add(simd, T::count(simd, &tally, step), &mut margin, step);
        }
    }
    margin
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
