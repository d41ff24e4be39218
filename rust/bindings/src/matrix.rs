//! Bindings of `baitprey_core::matrix`. Ranked pairs cross as flat arrays, two words a key.

use baitprey_core::matrix::ranking::{Precision, Ranking};
use baitprey_core::matrix::{self, Engine, Purifications, Sampling, Score, Vectors};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::{PyCells, job};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// A `baitprey.scores.pairs.engine.purifications.Purifications`.
#[derive(FromPyObject)]
struct PyPurifications<'py> {
    cells: PyCells<'py>,
    bait_of_run: PyReadonlyArray1<'py, u32>,
    runs: Vec<String>,
    ids: Vec<String>,
}

impl PyPurifications<'_> {
    fn view(&self) -> PyResult<Purifications<'_>> {
        let (cells, bait_of_run) = (self.cells.view()?, self.bait_of_run.as_slice()?);
        Ok(Purifications { cells, bait_of_run, proteins: self.ids.len() })
    }
}

/// The name of a formula that has no parameters, or a dict of a formula's parameters.
#[derive(FromPyObject)]
enum Formula<'py> {
    Named(String),
    #[pyo3(from_item_all)]
    Pe {
        r: f64,
        pseudocounts: f64,
    },
    #[pyo3(from_item_all)]
    HgScore {
        lengths: PyReadonlyArray1<'py, f64>,
    },
    #[pyo3(from_item_all)]
    InnerProduct {
        weights: PyReadonlyArray1<'py, f64>,
        bonuses: PyReadonlyArray1<'py, f64>,
        left: PyReadonlyArray1<'py, f64>,
        right: PyReadonlyArray1<'py, f64>,
        neighbours: PyCells<'py>,
        knee: f64,
        shares: PyReadonlyArray1<'py, f64>,
    },
}

impl Formula<'_> {
    fn view(&self) -> PyResult<Score<'_>> {
        Ok(match self {
            Self::Named(name) => match name.as_str() {
                "hart" => Score::Hart,
                "sai" => Score::Sai,
                _ => return Err(PyValueError::new_err(format!("no formula is called {name}"))),
            },
            &Self::Pe { r, pseudocounts } => Score::Pe { r, pseudocounts },
            Self::HgScore { lengths } => Score::HgScore { lengths: lengths.as_slice()? },
            Self::InnerProduct { weights, bonuses, left, right, neighbours, knee, shares } => {
                Score::InnerProduct(Vectors {
                    weights: weights.as_slice()?,
                    bonuses: bonuses.as_slice()?,
                    left: left.as_slice()?,
                    right: right.as_slice()?,
                    neighbours: neighbours.view()?,
                    knee: *knee,
                    shares: shares.as_slice()?,
                })
            }
        })
    }
}

/// A `baitprey.scores.pairs.engine.sampling.Sampling`.
#[derive(FromPyObject)]
struct PySampling {
    p: f64,
    trials: usize,
    seed: u64,
    standard_error: bool,
}

impl PySampling {
    fn of(&self, runs: &[String], proteins: &[String]) -> Sampling {
        let mut sampling = Sampling::new(self.p, self.trials, self.seed, runs, proteins);
        sampling.with_errors = self.standard_error;
        sampling
    }
}

#[pyclass(frozen, module = "baitprey._core")]
struct PairEngine(Engine);

#[pymethods]
impl PairEngine {
    #[new]
    fn new(
        study: PyPurifications,
        formula: Formula,
        sampling: Option<PySampling>,
        job: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let sampling = sampling.map(|sampling| sampling.of(&study.runs, &study.ids));
        let (study, score) = (study.view()?, formula.view()?);
        job::run(job, |job| matrix::prepare(study, score, sampling.as_ref(), job)).map(Self)
    }

    fn work<'py>(&self, py: Python<'py>) -> Array<'py, u64> {
        self.0.work().into_pyarray(py)
    }

    fn most_pairs<'py>(&self, py: Python<'py>) -> Array<'py, u64> {
        self.0.most_pairs().into_pyarray(py)
    }

    fn count_pairs<'py>(&self, job: &Bound<'py, PyAny>) -> PyResult<Array<'py, u64>> {
        Ok(job::run(job, |job| self.0.count_pairs(job))?.into_pyarray(job.py()))
    }

    fn best_partners<'py>(
        &self,
        count: usize,
        job: &Bound<'py, PyAny>,
    ) -> PyResult<(Array<'py, u32>, Array<'py, f64>)> {
        let best = job::run(job, |job| self.0.best_partners(count, job))?;
        let (partners, scores): (Vec<_>, Vec<_>) = best.into_iter().unzip();
        Ok((partners.into_pyarray(job.py()), scores.into_pyarray(job.py())))
    }

    fn rank<'py>(
        &self,
        start: usize,
        stop: usize,
        top: usize,
        job: &Bound<'py, PyAny>,
    ) -> PyResult<Array<'py, u64>> {
        let keys = job::run(job, |job| self.0.rank(start..stop, top, job))?;
        Ok(keys.into_flattened().into_pyarray(job.py()))
    }

    /// The two proteins, the score and, if wanted, the standard error of each key.
    fn unpack<'py>(
        &self,
        keys: PyReadonlyArray1<u64>,
        with_errors: bool,
        job: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (keys, precision) = (keys.as_slice()?.as_chunks().0, self.0.precision());
        let pairs = || keys.par_iter().map(|&key| precision.unpack(key));
        macro_rules! column {
            ($cell:expr) => {{
                let cells: Vec<_> = job::run(job, |_| Ok(pairs().map($cell).collect()))?;
                cells.into_pyarray(job.py()).into_any()
            }};
        }
        let mut columns = vec![column!(|pair| pair.0), column!(|pair| pair.1)];
        columns.push(match precision {
            Precision::Double => column!(|pair| pair.2.score),
            Precision::Single => column!(|pair| pair.2.score as f32),
        });
        if with_errors {
            columns.push(column!(|pair| pair.2.standard_error as f32));
        }
        Ok(columns)
    }
}

/// The best `top` of several arrays of keys, best first.
#[pyfunction]
fn merge_ranked<'py>(
    parts: Vec<PyReadonlyArray1<u64>>,
    top: usize,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py, u64>> {
    let parts: Vec<&[u64]> = parts.iter().map(|part| part.as_slice()).collect::<Result<_, _>>()?;
    let keys = job::run(job, |job| {
        let mut ranking = Ranking::new(top);
        for part in parts {
            job.check()?;
            ranking.extend(part.as_chunks().0.iter().copied());
        }
        ranking.finish(job)
    })?;
    Ok(keys.into_flattened().into_pyarray(job.py()))
}

/// For each cell, two words with a bit for each trial of the block in which it is present.
#[pyfunction]
fn draw_trials<'py>(
    cells: PyCells,
    runs: Vec<String>,
    proteins: Vec<String>,
    sampling: PySampling,
    block: usize,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py, u64>> {
    let (cells, sampling) = (cells.view()?, sampling.of(&runs, &proteins));
    let masks = job::run(job, |job| sampling.draw(cells, block, job))?;
    Ok(masks.into_flattened().into_pyarray(job.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PairEngine>()?;
    module.add_function(wrap_pyfunction!(merge_ranked, module)?)?;
    module.add_function(wrap_pyfunction!(draw_trials, module)?)
}
