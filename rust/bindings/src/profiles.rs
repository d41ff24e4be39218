//! Bindings of what the FDR of pairs and the complexes need beside the pair engine.

use baitprey_core::linkage;
use baitprey_core::matrix::profiles::{self, Shape};
use baitprey_core::random::SplitMix;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::{Array, Given, PyCells, job};

#[pyfunction]
pub fn pair_products<'py>(
    cells: PyCells,
    shape: Shape,
    a: Given<u32>,
    b: Given<u32>,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let (cells, pairs) = (cells.view()?, [a.as_slice()?, b.as_slice()?]);
    Ok(job::run(job, |job| profiles::products(cells, shape, pairs, job))?.into_pyarray(job.py()))
}

#[pyfunction]
pub fn overlapping_pairs<'py>(
    cells: PyCells,
    costs: Given<f32>,
    shape: Shape,
    least: f64,
    job: &Bound<'py, PyAny>,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>, Array<'py, f32>)> {
    let (cells, costs, py) = (cells.view()?, costs.as_slice()?, job.py());
    let pairs = job::run(job, |job| profiles::overlapping(cells, costs, shape, least, job))?;
    let (a, b, costs): (Vec<_>, Vec<_>, Vec<_>) = pairs.into_iter().collect();
    Ok((a.into_pyarray(py), b.into_pyarray(py), costs.into_pyarray(py)))
}

/// The new run of each cell, in one of the shuffles of a seed.
#[pyfunction]
pub fn shuffle_runs<'py>(
    cells: PyCells,
    bait_of_run: Given<u32>,
    proteins: usize,
    seed: u64,
    number: u64,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py, u32>> {
    let (cells, baits) = (cells.view()?, bait_of_run.as_slice()?);
    let random = SplitMix::new(seed).keyed(number);
    let runs =
        job::run(job, |job| baitprey_core::matrix::shuffle(cells, baits, proteins, random, job))?;
    Ok(runs.into_pyarray(job.py()))
}

#[pyfunction]
pub fn average_linkage<'py>(
    nodes: usize,
    a: Given<'py, u32>,
    b: Given<u32>,
    weights: Given,
    least: f64,
) -> PyResult<Array<'py, u32>> {
    let edges = a.as_slice()?.iter().zip(b.as_slice()?).zip(weights.as_slice()?);
    let edges = edges.map(|((&one, &other), &weight)| (one as usize, other as usize, weight));
    Ok(a.py().detach(|| linkage::average_linkage(nodes, edges, least)).into_pyarray(a.py()))
}
