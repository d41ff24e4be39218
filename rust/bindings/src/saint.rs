//! Bindings of `baitprey_core::saint`.

use baitprey_core::saint::{Data, Means, Schedule, WithControls, WithoutControls, sample};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::{Array, Given, PyCells, job};

/// From `baitprey.scores.preys.saint.observations`.
#[derive(FromPyObject)]
pub struct Observations<'py> {
    tests: PyCells<'py>,
    pair: Given<'py, u32>,
    controls: PyCells<'py>,
    prey_offset: Given<'py>,
    test_offset: Given<'py>,
    control_offset: Given<'py>,
}

/// The options of `baitprey.saint`.
#[derive(FromPyObject)]
pub struct Settings {
    low_mode: bool,
    min_fold: bool,
    max_frequency: f64,
    rare_frequency: f64,
    burn_in: u64,
    iterations: u64,
    chains: u64,
    seed: u64,
}

/// For each half of each chain: the means of the observations, of the pairs and of the preys.
#[pyfunction]
pub fn saint<'py>(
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
