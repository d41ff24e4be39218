//! Spectral counts as generalised Poisson: false with the controls' mean η, true with `fold`·η.

use super::{Data, Options, PreyModel, largest, mean, sample_variance};

const LEAST_MEAN: f64 = 0.1;
const LEAST_DISPERSION: f64 = 0.1;

struct GeneralisedPoisson {
    mean: f64,
    dispersion: f64,
}

impl GeneralisedPoisson {
    fn log_probability(&self, count: f64) -> f64 {
        let k = count.floor();
        let a = self.mean * (1.0 - self.dispersion);
        if k == 0.0 {
            return -a;
        }
        let h = a + k * self.dispersion;
        a.ln() + (k - 1.0) * h.ln() - h - libm::lgamma(k + 1.0)
    }
}

pub struct CountModel {
    when_false: GeneralisedPoisson,
    when_true: GeneralisedPoisson,
    zeroed_up_to: f64,
}

pub fn models(data: Data, options: Options) -> Vec<CountModel> {
    let model = |controls: Vec<f64>| {
        let top = largest(&controls, options.top_controls);
        let eta = mean(top).max(LEAST_MEAN);
        // The variance often equals η, and then rounding picks the branch. Summing in ascending
        // order picks the same one as the original program.
        let variance = sample_variance(top);
        let dispersion =
            if variance > eta { 1.0 - (eta / variance).sqrt() } else { LEAST_DISPERSION };
        CountModel {
            when_false: GeneralisedPoisson { mean: eta, dispersion },
            when_true: GeneralisedPoisson {
                mean: options.fold * eta,
                dispersion: LEAST_DISPERSION,
            },
            zeroed_up_to: mean(&controls).floor().max(1.0),
        }
    };
    data.sorted_controls().map(model).collect()
}

impl PreyModel for CountModel {
    fn background(&self) -> f64 {
        self.when_false.mean
    }

    fn log_likelihood_ratio(&self, count: f64) -> f64 {
        self.when_true.log_probability(count.min(self.when_true.mean))
            - self.when_false.log_probability(count.max(self.when_false.mean))
    }

    fn is_zeroed(&self, count: f64) -> bool {
        count <= self.zeroed_up_to
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generalised_poisson_has_its_stated_mean() {
        let law = GeneralisedPoisson { mean: 3.5, dispersion: 0.4 };
        let moment = |power| -> f64 {
            (0..400).map(f64::from).map(|k| k.powi(power) * law.log_probability(k).exp()).sum()
        };
        assert!((moment(0) - 1.0).abs() < 1e-12);
        assert!((moment(1) - 3.5).abs() < 1e-12);
    }
}
