//! `baitprey._core`: converts arrays and errors, and leaves all logic to `baitprey_core`.

mod fit;
mod job;
mod matrix;
mod order;
mod profiles;
mod report;
mod saint;
mod saintexpress;
mod text;

use baitprey_core::{Error, sparse::Cells, vector};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

pyo3::import_exception!(baitprey.runtime.errors, BaitpreyError);

fn to_python(error: Error) -> PyErr {
    BaitpreyError::new_err(error.to_string())
}

/// A `baitprey.model.cells.Cells`.
#[derive(FromPyObject)]
struct PyCells<'py> {
    run: PyReadonlyArray1<'py, u32>,
    protein: PyReadonlyArray1<'py, u32>,
    value: PyReadonlyArray1<'py, f64>,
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
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(vector_levels, module)?)?;
    module.add_function(wrap_pyfunction!(use_vector_level, module)?)?;
    module.add_function(wrap_pyfunction!(available_memory, module)?)?;
    fit::register(module)?;
    matrix::register(module)?;
    order::register(module)?;
    profiles::register(module)?;
    report::register(module)?;
    saint::register(module)?;
    saintexpress::register(module)?;
    text::register(module)
}
