//! `baitprey._core`: converts arrays and errors, and leaves all logic to `baitprey_core`.

mod fit;
mod job;
mod matrix;
mod profiles;
mod report;
mod saint;
mod saintexpress;
mod text;

use baitprey_core::{Error, sparse::Cells, vector};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

pyo3::import_exception!(baitprey.runtime.errors, BaitpreyError);

type Array<'py, T = f64> = Bound<'py, PyArray1<T>>;
type Given<'py, T = f64> = PyReadonlyArray1<'py, T>;

fn to_python(error: Error) -> PyErr {
    BaitpreyError::new_err(error.to_string())
}

/// A `baitprey.model.cells.Cells`.
#[derive(FromPyObject)]
struct PyCells<'py> {
    run: Given<'py, u32>,
    protein: Given<'py, u32>,
    value: Given<'py>,
}

impl PyCells<'_> {
    fn view(&self) -> PyResult<Cells<'_>> {
        Ok(Cells {
            run: self.run.as_slice()?,
            protein: self.protein.as_slice()?,
            value: self.value.as_slice()?,
        })
    }
}

/// The vector instruction sets of this processor, best first.
#[pyfunction]
fn vector_levels() -> Vec<&'static str> {
    vector::levels().into_iter().map(|(name, _)| name).collect()
}

/// Makes later calls use one of `vector_levels()`, for tests and benchmarks.
#[pyfunction]
fn use_vector_level(name: &str) -> PyResult<()> {
    vector::use_level(name).map_err(to_python)
}

/// The bytes of memory that this process could still take, within its container's limit.
#[pyfunction]
fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let contained =
        system.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    system.available_memory().min(contained.unwrap_or(u64::MAX))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        available_memory,
        fit::{compare, enrich, moderated_t, normal_tails, rank_pairs, run_depths, step_up},
        matrix::{PairEngine, draw_trial, hypergeometric_tail, merge_ranked},
        profiles::{average_linkage, overlapping_pairs, pair_products, shuffle_runs},
        report::{best_first, cells_of_product, ward_tree},
        saint::saint,
        saintexpress::{fit_saintexpress, join_values},
        text::{EscapedNames, first_rows, print_rows, print_worksheet_rows, split_columns},
        use_vector_level, vector_levels,
    };

    #[pymodule_export]
    const ENOUGH_UNRELATED: usize = baitprey_core::fit::partners::ENOUGH;
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
