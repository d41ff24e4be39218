//! Bindings of what results and reports need: orders, products and trees.

use baitprey_core::{order, product, ward};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::{Array, Given, PyCells};

#[pyfunction]
pub fn best_first<'py>(
    group: Given<'py, u32>,
    scores: Vec<Given<'py>>,
    tie: Given<'py, u32>,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py, usize>> {
    let (group, tie) = (group.as_slice()?, tie.as_slice()?);
    let scores = scores.iter().map(Given::as_slice).collect::<Result<Vec<_>, _>>()?;
    let order = crate::job::run(job, |job| order::best_first(group, &scores, tie, job))?;
    Ok(order.into_pyarray(job.py()))
}

#[pyfunction]
pub fn cells_of_product<'py>(
    left: PyCells,
    right: PyCells,
    rows: Given<'py, u32>,
    columns: Given<u32>,
) -> PyResult<Array<'py>> {
    let (py, left, right) = (rows.py(), left.view()?, right.view()?);
    let (rows, columns) = (rows.as_slice()?, columns.as_slice()?);
    Ok(py.detach(|| product::cells_of_product(left, right, rows, columns)).into_pyarray(py))
}

#[pyfunction]
pub fn ward_tree(
    py: Python,
    rows: Vec<Vec<f64>>,
    by_canberra: bool,
) -> (Vec<usize>, Vec<ward::Fork>) {
    let rows: Vec<&[f64]> = rows.iter().map(Vec::as_slice).collect();
    py.detach(|| ward::tree(&rows, if by_canberra { ward::canberra } else { ward::euclidean }))
}
