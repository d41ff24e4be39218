//! Bindings of `baitprey_core::matrix`. Ranked pairs cross as flat arrays, two words a key.

use baitprey_core::matrix::ranking::{Key, Precision, Ranking};
use baitprey_core::matrix::{self, Engine, Purifications, Sampling, Score, Vectors};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::{Array, Given, PyCells, job};

/// Fewer are unpacked in less time than it takes to start threads.
const KEYS_AT_ONCE: usize = 1 << 16;

/// A `baitprey.scores.pairs.engine.purifications.Purifications`.
#[derive(FromPyObject)]
pub struct PyPurifications<'py> {
    cells: PyCells<'py>,
    bait_of_run: Given<'py, u32>,
    runs: Vec<String>,
    ids: Vec<String>,
}

impl PyPurifications<'_> {
    fn view(&self) -> PyResult<Purifications<'_>> {
        let (cells, bait_of_run) = (self.cells.view()?, self.bait_of_run.as_slice()?);
        Ok(Purifications { cells, bait_of_run, proteins: self.ids.len() })
    }
}

/// The name of a formula that has no parameters, HGSCore's weights, or a dict of parameters.
#[derive(FromPyObject)]
pub enum Formula<'py> {
    Named(String),
    HgScore(Given<'py>),
    #[pyo3(from_item_all)]
    Pe {
        r: f64,
        pseudocounts: f64,
    },
    #[pyo3(from_item_all)]
    InnerProduct {
        weights: Given<'py>,
        bonuses: Given<'py>,
        left: Given<'py>,
        right: Given<'py>,
        neighbours: PyCells<'py>,
        knee: f64,
        shares: Given<'py>,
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
            Self::HgScore(weights) => Score::HgScore { weights: weights.as_slice()? },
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

/// A `baitprey.scores.pairs.engine.ranking.Sampling`.
#[derive(FromPyObject)]
pub struct PySampling {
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
pub struct PairEngine(Engine);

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
    ) -> PyResult<(Array<'py, u32>, Array<'py>)> {
        let best = job::run(job, |job| self.0.best_partners(count, job))?;
        let (partners, scores): (Vec<_>, Vec<_>) = best.into_iter().unzip();
        Ok((partners.into_pyarray(job.py()), scores.into_pyarray(job.py())))
    }

    fn rank(
        &self,
        rows: (usize, usize, usize),
        top: usize,
        floor: Option<f64>,
        mut keys: PyReadwriteArray1<u64>,
        job: &Bound<'_, PyAny>,
    ) -> PyResult<usize> {
        let (rows, keys) =
            ((rows.0..rows.1).step_by(rows.2), keys.as_slice_mut()?.as_chunks_mut().0);
        job::run(job, |job| self.0.rank(rows, top, floor, keys, job))
    }

    /// The two proteins, the score and, if wanted, the standard error of each key.
    fn unpack<'py>(
        &self,
        keys: Given<u64>,
        with_errors: bool,
        job: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (keys, precision) = (keys.as_slice()?.as_chunks().0, self.0.precision);
        macro_rules! column {
            ($kind:ty, $cell:expr) => {{
                // NumPy's huge pages are quicker to fill than those of a `Vec`.
                let column = PyArray1::<$kind>::zeros(job.py(), keys.len(), false);
                let mut cells = column.readwrite();
                let cells = cells.as_slice_mut()?;
                let fill = |(cells, keys): (&mut [$kind], &[Key])| {
                    let values = keys.iter().map(|&key| precision.unpack(key)).map($cell);
                    cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = value);
                };
                if keys.len() <= KEYS_AT_ONCE {
                    fill((cells, keys));
                } else {
                    let parts =
                        cells.par_chunks_mut(KEYS_AT_ONCE).zip(keys.par_chunks(KEYS_AT_ONCE));
                    job::run(job, |_| Ok(parts.for_each(fill)))?;
                }
                column.into_any()
            }};
        }
        let mut columns = vec![column!(u32, |pair| pair.0), column!(u32, |pair| pair.1)];
        columns.push(match precision {
            Precision::Double => column!(f64, |pair| pair.2.score),
            Precision::Single => column!(f32, |pair| pair.2.score as f32),
        });
        if with_errors {
            columns.push(column!(f32, |pair| pair.2.standard_error as f32));
        }
        Ok(columns)
    }
}

/// Puts the best `top` of several arrays of keys into `keys`, and tells how many they are.
#[pyfunction]
pub fn merge_ranked(
    parts: Vec<Given<u64>>,
    top: usize,
    mut keys: PyReadwriteArray1<u64>,
    job: &Bound<'_, PyAny>,
) -> PyResult<usize> {
    let parts: Vec<&[u64]> = parts.iter().map(|part| part.as_slice()).collect::<Result<_, _>>()?;
    let mut ranking = Ranking::new(keys.as_slice_mut()?.as_chunks_mut().0, top);
    job::run(job, |job| {
        for part in parts {
            job.check()?;
            ranking.extend(part.as_chunks().0);
        }
        ranking.finish(job)
    })
}

/// For each cell, whether it is present in this trial.
#[pyfunction]
pub fn draw_trial<'py>(
    cells: PyCells,
    runs: Vec<String>,
    proteins: Vec<String>,
    sampling: PySampling,
    trial: usize,
    job: &Bound<'py, PyAny>,
) -> PyResult<Array<'py, bool>> {
    let (cells, sampling) = (cells.view()?, sampling.of(&runs, &proteins));
    let masks = job::run(job, |job| sampling.draw(cells, trial..trial + 1, job))?;
    Ok(PyArray1::from_iter(job.py(), masks.iter().map(|&mask| mask != [0; 2])))
}

/// The chance of at least each overlap between two random parts of `total` things.
#[pyfunction]
pub fn hypergeometric_tail<'py>(
    overlap: Given<'py>,
    drawn: Given,
    marked: Given,
    total: f64,
) -> PyResult<Array<'py>> {
    let cases = overlap.as_slice()?.iter().zip(drawn.as_slice()?).zip(marked.as_slice()?);
    let tails = cases.map(|((&k, &a), &b)| matrix::hypergeometric_tail(k, a, b, total));
    Ok(PyArray1::from_iter(overlap.py(), tails))
}
