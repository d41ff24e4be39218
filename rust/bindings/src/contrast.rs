//! Bindings of `baitprey_core::contrast`.

use baitprey_core::contrast::{self, Data, Design};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type PyContrast<'py> = (Floats<'py>, Floats<'py>, Floats<'py>, f64, f64);

/// A `baitprey.scores.contrasts.fitting.Problem`.
#[derive(FromPyObject)]
struct Problem<'py> {
    values: PyReadonlyArray2<'py, f64>,
    sets: PyReadonlyArray1<'py, u32>,
    batches: PyReadonlyArray1<'py, u32>,
    follows: PyReadonlyArray1<'py, bool>,
    bait: PyReadonlyArray1<'py, f64>,
    counts: bool,
    classic: bool,
}

#[pyfunction]
fn fit_contrasts<'py>(py: Python<'py>, problem: Problem<'py>) -> PyResult<Vec<PyContrast<'py>>> {
    let data = Data {
        values: problem.values.as_slice()?,
        design: Design::new(problem.sets.as_slice()?, problem.batches.as_slice()?),
        counts: problem.counts,
        follows: problem.follows.as_slice()?,
        bait: problem.bait.as_slice()?,
    };
    let fit = if problem.classic { contrast::classic } else { contrast::moderated };
    let convert = |found: contrast::Contrast| {
        let columns = [found.effects, found.errors, found.evidence];
        let [effects, errors, evidence] = columns.map(|column| column.into_pyarray(py));
        (effects, errors, evidence, found.bait_change, found.added_error)
    };
    Ok(py.detach(|| fit(&data)).into_iter().flatten().map(convert).collect())
}

/// The two-sided p-values of normal scores.
#[pyfunction]
fn normal_tails<'py>(py: Python<'py>, scores: PyReadonlyArray1<'py, f64>) -> Floats<'py> {
    scores.as_array().mapv(contrast::normal_tails).into_pyarray(py)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_contrasts, module)?)?;
    module.add_function(wrap_pyfunction!(normal_tails, module)?)
}
