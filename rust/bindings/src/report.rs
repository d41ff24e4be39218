//! Bindings of what the checks and the pictures of a report need.

use baitprey_core::{product, ward};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::PyCells;

#[pyfunction]
fn cells_of_product<'py>(
    left: PyCells,
    right: PyCells,
    rows: PyReadonlyArray1<'py, u32>,
    columns: PyReadonlyArray1<u32>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, left, right) = (rows.py(), left.view()?, right.view()?);
    let (rows, columns) = (rows.as_slice()?, columns.as_slice()?);
    Ok(py.detach(|| product::cells_of_product(left, right, rows, columns)).into_pyarray(py))
}

#[pyfunction]
fn ward_tree(py: Python, rows: Vec<Vec<f64>>, by_canberra: bool) -> (Vec<usize>, Vec<ward::Fork>) {
    let rows: Vec<&[f64]> = rows.iter().map(Vec::as_slice).collect();
    py.detach(|| ward::tree(&rows, if by_canberra { ward::canberra } else { ward::euclidean }))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(cells_of_product, module)?)?;
    module.add_function(wrap_pyfunction!(ward_tree, module)?)
}
