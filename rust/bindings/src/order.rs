//! Bindings of `baitprey_core::order`.

use baitprey_core::order;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

#[pyfunction]
fn best_first<'py>(
    group: PyReadonlyArray1<'py, u32>,
    scores: Vec<PyReadonlyArray1<'py, f64>>,
    tie: PyReadonlyArray1<'py, u32>,
    job: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let (group, tie) = (group.as_slice()?, tie.as_slice()?);
    let scores = scores.iter().map(PyReadonlyArray1::as_slice).collect::<Result<Vec<_>, _>>()?;
    let order = crate::job::run(job, |job| order::best_first(group, &scores, tie, job))?;
    Ok(order.into_pyarray(job.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(best_first, module)?)
}
