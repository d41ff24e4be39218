//! Intensities as normal on the scale x = (ln value − mean) / sd of the whole study.
//!
//! Where the controls cannot tell the spread of replicates or the level at which values go missing
//! (there is one control, or none has a gap), the same estimate is made from the test replicates.

use super::{Bait, Data, Options, PreyModel, largest, mean, sample_variance, squared_deviations};
use crate::sparse::Rows;
use crate::{Error, Result};

/// A value further than this many standard deviations from a mean counts as this far.
const FARTHEST: f64 = 5.0;

#[derive(Clone, Copy)]
pub struct Scale {
    pub mean: f64,
    pub sd: f64,
    /// t: the standardised value that stands in for a missing one.
    pub missing: f64,
}

impl Scale {
    fn standardise(self, value: f64) -> f64 {
        if value > 0.0 { (value.ln() - self.mean) / self.sd } else { self.missing }
    }
}

struct Normal {
    mean: f64,
    sd: f64,
}

impl Normal {
    fn squared_distance(&self, x: f64) -> f64 {
        ((x - self.mean).abs() / self.sd).min(FARTHEST).powi(2)
    }
}

pub struct IntensityModel {
    when_false: Normal,
    when_true: Normal,
    log_sd_ratio: f64,
    scale: Scale,
}

impl PreyModel for IntensityModel {
    fn background(&self) -> f64 {
        self.when_false.mean
    }

    fn log_likelihood_ratio(&self, value: f64) -> f64 {
        let x = self.scale.standardise(value);
        let from_true = self.when_true.squared_distance(x.min(self.when_true.mean));
        let from_false = self.when_false.squared_distance(x.max(self.when_false.mean));
        self.log_sd_ratio + (from_false - from_true) / 2.0
    }

    fn is_zeroed(&self, value: f64) -> bool {
        value == 0.0
    }
}

/// Repeated measurements of one protein: the standardised values present, and whether all are.
struct Sample {
    present: Vec<f64>,
    is_complete: bool,
}

impl Sample {
    fn of(values: &[f64], scale: Scale) -> Self {
        let seen = values.iter().filter(|&&value| value > 0.0);
        let present: Vec<f64> = seen.map(|&value| scale.standardise(value)).collect();
        Self { is_complete: present.len() == values.len(), present }
    }

    fn sd(&self) -> f64 {
        (squared_deviations(&self.present) / self.present.len() as f64).sqrt()
    }

    fn varies(&self) -> bool {
        self.present.iter().any(|&x| x != self.present[0])
    }
}

/// The mean of the values whose protein is sometimes missing.
fn missing_level(samples: &[Sample]) -> Option<f64> {
    let patchy = samples.iter().filter(|sample| !sample.is_complete);
    let values: Vec<f64> = patchy.flat_map(|sample| sample.present.iter().copied()).collect();
    (!values.is_empty()).then(|| mean(&values))
}

/// The median standard deviation s₀, and the line ln s = a + b·η.
struct Spread {
    median: f64,
    intercept: f64,
    slope: f64,
}

impl Spread {
    /// Fitted to the samples with the most values.
    fn of(samples: &[Sample]) -> Option<Self> {
        let varying = samples.iter().filter(|sample| sample.varies());
        let most = varying.clone().map(|sample| sample.present.len()).max()?;
        let fullest = varying.filter(|sample| sample.present.len() == most);
        let (means, mut sds): (Vec<f64>, Vec<f64>) =
            fullest.map(|sample| (mean(&sample.present), sample.sd())).unzip();
        let logs: Vec<f64> = sds.iter().map(|sd| sd.ln()).collect();
        let (centre, centre_of_logs) = (mean(&means), mean(&logs));
        let products = means.iter().zip(&logs).map(|(m, l)| (m - centre) * (l - centre_of_logs));
        let varies = means.iter().any(|&m| m != means[0]);
        let slope = if varies { products.sum::<f64>() / squared_deviations(&means) } else { 0.0 };
        sds.sort_unstable_by(f64::total_cmp);
        Some(Self { median: sds[sds.len() / 2], intercept: centre_of_logs - slope * centre, slope })
    }

    fn when_false(&self, controls: &Sample) -> f64 {
        // A line through very few points can be steep enough to overflow.
        let predicted = || (self.intercept + self.slope * mean(&controls.present)).min(100.0).exp();
        match controls.present.len() {
            0 => self.median,
            1 | 2 => predicted().max(self.median),
            _ => controls.sd().max(self.median),
        }
    }
}

pub fn models(
    data: Data,
    baits: &[Bait],
    options: Options,
) -> Result<(Vec<IntensityModel>, Scale)> {
    let seen = data.values.iter().chain(data.controls).filter(|&&value| value > 0.0);
    let logs: Vec<f64> = seen.map(|value| value.ln()).collect();
    let mut scale = Scale { mean: mean(&logs), sd: sample_variance(&logs).sqrt(), missing: 0.0 };
    let top = |sorted: Vec<f64>| Sample::of(largest(&sorted, options.top_controls), scale);
    let controls: Vec<Sample> = data.sorted_controls().map(top).collect();
    let pairs = baits.iter().flat_map(Bait::cells).filter(|(pair, _)| !data.is_bait[*pair]);
    let replicates = || -> Vec<Sample> {
        pairs.clone().map(|(_, cells)| Sample::of(&data.values[cells], scale)).collect()
    };

    let spread = Spread::of(&controls).or_else(|| Spread::of(&replicates()));
    let spread = spread.filter(|_| scale.sd > 0.0).ok_or_else(|| {
        Error::Input(
            "SAINTexpress cannot tell how much intensities vary: no protein has two different \
             values among the controls, or among the replicates of a bait. Add a second control."
                .into(),
        )
    })?;
    let lowest = || (logs.iter().copied().fold(f64::INFINITY, f64::min) - scale.mean) / scale.sd;
    let missing = missing_level(&controls).or_else(|| missing_level(&replicates()));
    scale.missing = missing.unwrap_or_else(lowest);

    let tests = pairs.flat_map(|(pair, cells)| {
        let seen = data.values[cells].iter().filter(|&&value| value > 0.0);
        seen.map(move |&value| (data.prey[pair] as usize, value))
    });
    let tests = Rows::group(data.preys, tests);
    let model = |(controls, tests)| model(controls, tests, &spread, scale, options.fold);
    Ok((controls.iter().zip(tests.rows()).map(model).collect(), scale))
}

fn model(
    controls: &Sample,
    tests: &[f64],
    spread: &Spread,
    scale: Scale,
    fold: f64,
) -> IntensityModel {
    let eta = if controls.present.is_empty() { scale.missing } else { mean(&controls.present) };
    let when_false = Normal { mean: eta, sd: spread.when_false(controls) };

    let mut above = Sample::of(tests, scale).present;
    above.retain(|&x| x > eta);
    // ln 4 at the usual fold of 5.
    let least_gap = fold.ln() * 4f64.log(5.0);
    let gap = if above.is_empty() { -eta } else { mean(&above) - eta };
    above.retain(|&x| x > eta + fold.ln());
    let sd = if above.len() >= 2 { sample_variance(&above).sqrt() } else { when_false.sd };
    let when_true = Normal { mean: eta + gap.max(least_gap), sd: sd.max(spread.median) };

    let log_sd_ratio = (when_false.sd / when_true.sd).ln();
    IntensityModel { when_false, when_true, log_sd_ratio, scale }
}
