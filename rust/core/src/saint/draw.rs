//! The distributions that the sampler draws from.

use std::f64::consts::TAU;

use crate::random::SplitMix;

/// A normal distribution.
#[derive(Clone, Copy, Debug)]
pub struct Normal {
    pub mean: f64,
    pub variance: f64,
}

impl Normal {
    pub const fn centred(variance: f64) -> Self {
        Self { mean: 0.0, variance }
    }

    pub fn draw(self, random: &mut SplitMix) -> f64 {
        self.mean + self.variance.sqrt() * standard_normal(random)
    }

    /// The change in log density on going from `from` to `from + step`.
    pub fn gain(self, from: f64, step: f64) -> f64 {
        -step * (from - self.mean + step / 2.0) / self.variance
    }
}

/// The logarithm of a uniform number, never infinite.
fn ln_uniform(random: &mut SplitMix) -> f64 {
    libm::log(1.0 - random.uniform())
}

/// The Metropolis rule.
pub fn accepts(random: &mut SplitMix, gain: f64) -> bool {
    ln_uniform(random) < gain
}

/// Box and Muller (1958).
pub fn standard_normal(random: &mut SplitMix) -> f64 {
    (-2.0 * ln_uniform(random)).sqrt() * libm::cos(TAU * random.uniform())
}

/// Marsaglia and Tsang (2000).
fn gamma(random: &mut SplitMix, shape: f64) -> f64 {
    if shape < 1.0 {
        return gamma(random, shape + 1.0) * libm::exp(ln_uniform(random) / shape);
    }
    let d = shape - 1.0 / 3.0;
    loop {
        let x = standard_normal(random);
        let root = 1.0 + x / (9.0 * d).sqrt();
        let v = root * root * root;
        if v > 0.0 && accepts(random, x * x / 2.0 + d * (1.0 - v + libm::log(v))) {
            return d * v;
        }
    }
}

pub fn beta(random: &mut SplitMix, a: f64, b: f64) -> f64 {
    let x = gamma(random, a);
    x / (x + gamma(random, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_moments(mut draw: impl FnMut(&mut SplitMix) -> f64, mean: f64, variance: f64) {
        let mut random = SplitMix::new(1);
        let draws: Vec<_> = (0..50_000).map(|_| draw(&mut random) - mean).collect();
        let moment = |power| draws.iter().map(|x| x.powi(power)).sum::<f64>() / 50_000.0;
        assert!(moment(1).abs() < 0.02 * variance.sqrt());
        assert!((moment(2) / variance - 1.0).abs() < 0.05);
    }

    #[test]
    fn draws_have_the_right_moments() {
        assert_moments(|random| Normal { mean: -1.0, variance: 10.0 }.draw(random), -1.0, 10.0);
        for (a, b) in [(1.0, 0.3), (1.0, 1.0), (40.0, 700.0)] {
            let variance = a * b / ((a + b) * (a + b) * (a + b + 1.0));
            assert_moments(|random| beta(random, a, b), a / (a + b), variance);
        }
    }
}
