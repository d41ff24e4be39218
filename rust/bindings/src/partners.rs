//! Bindings of `baitprey_core::partners` and `baitprey_core::depth`.

use baitprey_core::partners::{Comparison, Data, Set};
use baitprey_core::{depth, partners};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::PyCells;

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Found<'py> = ([Floats<'py>; 5], Bound<'py, PyArray1<bool>>);

/// A `baitprey.scores.preys.partners_fit.PartnersProblem`.
#[derive(FromPyObject)]
struct Problem<'py> {
    cells: PyCells<'py>,
    proteins: usize,
    counts: bool,
    ranks: bool,
    pseudocount: f64,
    depths: PyReadonlyArray1<'py, f64>,
    weights: PyReadonlyArray1<'py, f64>,
    stand_ins: PyReadonlyArray1<'py, f64>,
    set_of_run: Vec<isize>,
    bait_of_set: Vec<usize>,
    own_of_set: Vec<isize>,
    comparisons: Vec<(Vec<usize>, Vec<usize>)>,
    set_of_pair: PyReadonlyArray1<'py, u32>,
    prey_of_pair: PyReadonlyArray1<'py, u32>,
}

impl Problem<'_> {
    fn sets(&self) -> PyResult<Vec<Set<'_>>> {
        let (of_pair, preys) = (self.set_of_pair.as_slice()?, self.prey_of_pair.as_slice()?);
        let start = |number: usize| of_pair.partition_point(|&set| (set as usize) < number);
        let set = |(number, (&bait, &own)): (usize, (&usize, &isize))| {
            let preys = &preys[start(number)..start(number + 1)];
            Set { runs: Vec::new(), preys, bait, own: own.try_into().ok() }
        };
        let mut sets: Vec<_> =
            self.bait_of_set.iter().zip(&self.own_of_set).enumerate().map(set).collect();
        for (run, &set) in self.set_of_run.iter().enumerate().filter(|&(_, &set)| set >= 0) {
            sets[set as usize].runs.push(run);
        }
        Ok(sets)
    }
}

#[pyfunction]
fn fit_partners<'py>(problem: Problem<'py>, job: &Bound<'py, PyAny>) -> PyResult<Found<'py>> {
    let comparisons = problem.comparisons.iter().cloned();
    let data = Data {
        cells: problem.cells.view()?,
        proteins: problem.proteins,
        counts: problem.counts,
        pseudocount: problem.pseudocount,
        depths: problem.depths.as_slice()?,
        weights: problem.weights.as_slice()?,
        stand_ins: problem.stand_ins.as_slice()?,
        sets: problem.sets()?,
        comparisons: comparisons.map(|(sets, controls)| Comparison { sets, controls }).collect(),
    };
    let ranks = problem.ranks;
    let found = crate::job::run(job, |job| partners::partners(&data, ranks, job))?;
    let py = job.py();
    let numbers = [found.score, found.p_value, found.fdr, found.amount, found.background];
    Ok((numbers.map(|column| column.into_pyarray(py)), found.is_hit.into_pyarray(py)))
}

#[pyfunction]
fn run_depths<'py>(
    py: Python<'py>,
    cells: PyCells<'py>,
    shape: (usize, usize),
    counts: bool,
) -> PyResult<Floats<'py>> {
    let cells = cells.view()?;
    Ok(py.detach(|| depth::run_depths(cells, shape.0, shape.1, counts)).into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_partners, module)?)?;
    module.add_function(wrap_pyfunction!(run_depths, module)?)
}
