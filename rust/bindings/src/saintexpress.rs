//! Bindings of `baitprey_core::saintexpress`, and of the list columns of its table.

use baitprey_core::lists::{self, Texts};
use baitprey_core::saintexpress::{self, Data, Neighbours, Options, Scores};
use numpy::{IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::{Array, Given};

type PyScores<'py> = (Array<'py>, Array<'py>, Array<'py>);
type PyTexts<'py> = (Array<'py, u32>, Vec<String>);
type PyFit<'py> =
    (Array<'py>, Option<(f64, f64, f64)>, PyScores<'py>, Vec<(PyScores<'py>, PyTexts<'py>)>);

/// The attributes of any object, as `baitprey.scores.preys.saintexpress` makes one.
#[derive(FromPyObject)]
pub struct Problem<'py> {
    replicates: Given<'py, u32>,
    bait: Given<'py, u32>,
    prey: Given<'py, u32>,
    is_bait: Given<'py, bool>,
    values: Given<'py>,
    controls: PyReadonlyArray2<'py, f64>,
    priors: Bound<'py, PyDict>,
    prey_ids: Vec<String>,
    intensities: bool,
    top_controls: usize,
    best_replicates: usize,
    fold: f64,
    classic: bool,
}

fn scores(py: Python<'_>, scores: Scores) -> PyScores<'_> {
    let Scores { mean_probability: mean, best_probability: best, lowest_log_odds: lowest } = scores;
    (mean.into_pyarray(py), best.into_pyarray(py), lowest.into_pyarray(py))
}

fn texts(py: Python<'_>, texts: Texts) -> PyTexts<'_> {
    (texts.codes.into_pyarray(py), texts.names)
}

#[pyfunction]
pub fn fit_saintexpress<'py>(
    problem: Problem<'py>,
    job: &Bound<'py, PyAny>,
) -> PyResult<PyFit<'py>> {
    let Problem { intensities, top_controls, best_replicates, fold, classic, .. } = problem;
    let options = Options { intensities, top_controls, best_replicates, fold, classic };
    let data = Data {
        replicates: problem.replicates.as_slice()?,
        bait: problem.bait.as_slice()?,
        prey: problem.prey.as_slice()?,
        is_bait: problem.is_bait.as_slice()?,
        values: problem.values.as_slice()?,
        controls: problem.controls.as_slice()?,
        preys: problem.controls.shape()[0],
    };
    let mut priors = Vec::new();
    for memberships in problem.priors.values() {
        let (group, prey): (Given<u32>, Given<u32>) = memberships.extract()?;
        priors.push(Neighbours::new(group.as_slice()?, prey.as_slice()?, data.preys));
    }
    let ids = &problem.prey_ids;
    let fit = crate::job::run(job, |job| saintexpress::fit(data, &priors, ids, options, job))?;
    let py = job.py();
    Ok((
        fit.background.into_pyarray(py),
        fit.scale.map(|scale| (scale.mean, scale.sd, scale.missing)),
        scores(py, fit.plain),
        fit.with_priors.into_iter().map(|fit| (scores(py, fit.0), texts(py, fit.1))).collect(),
    ))
}

#[pyfunction]
pub fn join_values<'py>(
    values: Given<'py>,
    ends: Given<'py, u64>,
    decimals: Option<u8>,
    job: &Bound<'py, PyAny>,
) -> PyResult<PyTexts<'py>> {
    let (values, ends) = (values.as_slice()?, ends.as_slice()?);
    let joined = crate::job::run(job, |job| lists::join_values(values, ends, decimals, job))?;
    Ok(texts(job.py(), joined))
}
