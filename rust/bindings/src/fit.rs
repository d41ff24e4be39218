//! Bindings of `baitprey_core::fit`.

use baitprey_core::fit::partners::Set;
use baitprey_core::fit::{self, Runs, changes, classic, depth, partners, ranking};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::{Array, Given, PyCells};

/// A `baitprey.scores.measure.Measure`.
#[derive(FromPyObject)]
pub struct Measure<'py> {
    cells: PyCells<'py>,
    starts: Given<'py, usize>,
    counts: bool,
    units: Given<'py>,
    limits: Given<'py>,
    weights: Given<'py>,
    batches: Given<'py, u32>,
    miss: f64,
    spares: bool,
}

impl Measure<'_> {
    fn view(&self) -> PyResult<Runs<'_>> {
        Ok(Runs {
            cells: self.cells.view()?,
            starts: self.starts.as_slice()?,
            counts: self.counts,
            units: self.units.as_slice()?,
            limits: self.limits.as_slice()?,
            weights: self.weights.as_slice()?,
            batches: self.batches.as_slice()?,
            miss: self.miss,
            spares: self.spares,
        })
    }
}

/// A `baitprey.scores.fit.Pairs`.
#[derive(FromPyObject)]
pub struct Pairs<'py> {
    set_of_run: Vec<isize>,
    bait_of_set: Vec<usize>,
    own_of_set: Vec<isize>,
    starts: Given<'py, usize>,
    preys: Given<'py, u32>,
}

impl Pairs<'_> {
    fn sets(&self) -> PyResult<Vec<Set<'_>>> {
        let (starts, preys) = (self.starts.as_slice()?, self.preys.as_slice()?);
        let set = |(at, (&bait, &own)): (usize, (&usize, &isize))| {
            let preys = &preys[starts[at]..starts[at + 1]];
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

fn columns<const N: usize>(
    py: Python<'_>,
    rows: impl Iterator<Item = [f64; N]> + Clone,
) -> [Array<'_>; N] {
    let count = rows.clone().count();
    std::array::from_fn(|at| {
        let mut column = Vec::with_capacity(count);
        rows.clone().for_each(|row| column.push(row[at]));
        column.into_pyarray(py)
    })
}

/// The columns of the pairs, and those of the sets.
#[pyfunction]
pub fn enrich<'py>(
    measure: Measure<'py>,
    pairs: Pairs<'py>,
    comparisons: Vec<(Vec<usize>, Vec<usize>)>,
    job: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyArray2<f64>>, [Array<'py>; 2])> {
    let (runs, sets) = (measure.view()?, pairs.sets()?);
    let (pairs, sets) =
        crate::job::run(job, |job| partners::enrich(&runs, &sets, &comparisons, job))?;
    let of_sets = sets.iter().map(|set| [set.scale, set.unrelated as f64]);
    // The pairs are too many to copy, so their columns are views.
    Ok((Array2::from(pairs).reversed_axes().into_pyarray(job.py()), columns(job.py(), of_sets)))
}

#[pyfunction]
pub fn rank_pairs<'py>(
    measure: Measure<'py>,
    pairs: Pairs<'py>,
    proteins: usize,
    strengths: Given<'py>,
    enrichments: Given<'py>,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let (runs, sets) = (measure.view()?, pairs.sets()?);
    let pairs = [strengths.as_slice()?, enrichments.as_slice()?];
    let scores = crate::job::run(job, |job| ranking::scores(&runs, &sets, proteins, pairs, job))?;
    Ok(scores.into_pyarray(job.py()))
}

/// Each row's two levels, error, normal score, and ratio with its variance.
#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    measure: Measure<'py>,
    sets: Vec<Vec<usize>>,
    rows: Given<'py, u32>,
    teach: Given<'py, bool>,
    shuffles: bool,
) -> PyResult<[Array<'py>; 6]> {
    let (runs, rows, teach) = (measure.view()?, rows.as_slice()?, teach.as_slice()?);
    let found = py.detach(|| changes::compare(&runs, &sets, rows, teach, shuffles));
    let row = |found: &changes::Change| {
        let ([b, a], ratio) =
            (found.test.levels, found.test.ratio().unwrap_or((f64::NAN, f64::NAN)));
        [a, b, found.error, found.score, ratio.0, ratio.1]
    };
    Ok(columns(py, found.iter().map(row).collect::<Vec<_>>().iter().copied()))
}

#[pyfunction]
pub fn moderated_t<'py>(
    py: Python<'py>,
    values: Given<'py>,
    design: Vec<(usize, usize)>,
) -> PyResult<Vec<[Array<'py>; 3]>> {
    let values = values.as_slice()?;
    let found = py.detach(|| classic::moderated_t(values, &design));
    Ok(found.iter().map(|set| columns(py, set.iter().copied())).collect())
}

#[pyfunction]
pub fn run_depths<'py>(
    py: Python<'py>,
    cells: PyCells<'py>,
    shape: (usize, usize),
    counts: bool,
) -> PyResult<Array<'py>> {
    let cells = cells.view()?;
    Ok(py.detach(|| depth::run_depths(cells, shape.0, shape.1, counts)).into_pyarray(py))
}

/// The two-sided p-values of normal scores.
#[pyfunction]
pub fn normal_tails<'py>(py: Python<'py>, scores: Given<'py>) -> Array<'py> {
    scores.as_array().mapv(fit::normal_tails).into_pyarray(py)
}

/// The rates of each of the lists, which `bounds` delimits.
#[pyfunction]
pub fn step_up<'py>(
    py: Python<'py>,
    false_calls: Given<'py>,
    bounds: Vec<usize>,
) -> PyResult<Array<'py>> {
    let calls = false_calls.as_slice()?;
    let mut rates = Vec::with_capacity(calls.len());
    bounds.windows(2).for_each(|list| rates.extend(fit::step_up(&calls[list[0]..list[1]])));
    Ok(rates.into_pyarray(py))
}
