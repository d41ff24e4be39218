//! Bindings of `baitprey_core::saint`.

use baitprey_core::saint::{Data, Means, Schedule, WithControls, WithoutControls, sample};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::{PyCells, job};

/// From `baitprey.scores.preys.saint.observations`.
#[derive(FromPyObject)]
struct Observations<'py> {
    tests: PyCells<'py>,
    pair: PyReadonlyArray1<'py, u32>,
    controls: PyCells<'py>,
    prey_offset: PyReadonlyArray1<'py, f64>,
    test_offset: PyReadonlyArray1<'py, f64>,
    control_offset: PyReadonlyArray1<'py, f64>,
}

/// The options of `baitprey.saint`.
#[derive(FromPyObject)]
struct Settings {
    low_mode: bool,
    min_fold: bool,
    max_frequency: f64,
    rare_frequency: f64,
    burn_in: u64,
    iterations: u64,
    chains: u64,
    seed: u64,
}

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// For each half of each chain: the means of the observations, of the pairs and of the preys.
#[pyfunction]
fn saint<'py>(
    observations: Observations<'py>,
    settings: Settings,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<Vec<(Array<'py>, Array<'py>, Array<'py>)>> {
    let Settings { burn_in, iterations, chains, seed, .. } = settings;
    let schedule = Schedule { burn_in, iterations, chains, seed };
    let data = Data::new(
        observations.tests.view()?,
        observations.pair.as_slice()?,
        observations.prey_offset.as_slice()?,
        observations.test_offset.as_slice()?,
    );
    let (controls, offsets) =
        (observations.controls.view()?, observations.control_offset.as_slice()?);
    let halves = job::run(watcher, |job| {
        if offsets.is_empty() {
            let model = WithoutControls::new(data, settings.max_frequency, settings.rare_frequency);
            return sample(&model, schedule, job);
        }
        let model =
            WithControls::new(data, controls, offsets, settings.low_mode, settings.min_fold);
        sample(&model, schedule, job)
    })?;
    let array = |values: Vec<f64>| values.into_pyarray(watcher.py());
    let arrays = |half: Means| (array(half.probability), array(half.state), array(half.background));
    Ok(halves.into_iter().map(arrays).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(saint, module)?)
}
