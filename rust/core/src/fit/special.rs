//! The special functions of moderated t tests.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// The asymptotic series below are exact to rounding from here on.
const LARGE: f64 = 15.0;

fn polynomial(x: f64, lowest_first: &[f64]) -> f64 {
    lowest_first.iter().rev().fold(0.0, |sum, term| sum * x + term)
}

/// ψ(x) − ln x, which is the mean of ln(χ²/ν) for ν = 2x.
pub fn log_bias(x: f64) -> f64 {
    let (mut sum, mut y) = (0.0, x);
    while y < LARGE {
        sum -= 1.0 / y;
        y += 1.0;
    }
    let terms = [0.0, 1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0];
    sum + libm::log(y / x) - 0.5 / y - polynomial(1.0 / (y * y), &terms)
}

/// ψ′(x), which is the variance of ln χ² for ν = 2x.
pub fn trigamma(mut x: f64) -> f64 {
    let mut sum = 0.0;
    while x < LARGE {
        sum += 1.0 / (x * x);
        x += 1.0;
    }
    let terms = [1.0, 1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0];
    sum + 0.5 / (x * x) + polynomial(1.0 / (x * x), &terms) / x
}

/// The x with ψ′(x) = y > 0. 1/ψ′ is nearly straight, so secants find it in a few steps.
pub fn trigamma_inverse(y: f64) -> f64 {
    // ψ′(x) < 1/x + 1/x², so both guesses lie above the root.
    let mut x = (1.0 + (1.0 + 4.0 * y).sqrt()) / (2.0 * y);
    let miss = |x| 1.0 / trigamma(x) - 1.0 / y;
    let mut last = (2.0 * x, miss(2.0 * x));
    for _ in 0..50 {
        let now = miss(x);
        if (now * y).abs() < 1e-13 {
            break;
        }
        let step = now * (x - last.0) / (now - last.1);
        last = (x, now);
        x -= step;
    }
    x
}

/// P(|Z| ≥ |z|).
pub fn normal_tails(z: f64) -> f64 {
    libm::erfc(z.abs() * FRAC_1_SQRT_2)
}

/// The z ≥ 0 with `normal_tails(z)` = p: Abramowitz and Stegun 26.2.23, and a step of Newton's.
pub fn normal_score(p: f64) -> f64 {
    let p = p.max(1e-300);
    let t = (-2.0 * libm::log(p / 2.0)).sqrt();
    let above = polynomial(t, &[2.515_517, 0.802_853, 0.010_328]);
    let z = t - above / polynomial(t, &[1.0, 1.432_788, 0.189_269, 0.001_308]);
    z + (normal_tails(z) - p) / 2.0 * TAU.sqrt() * libm::exp(z * z / 2.0)
}

/// The normal score of Student's t, by Wallace (1959). It errs on the safe side in the tails.
pub fn student_score(t: f64, df: f64) -> f64 {
    let size = (8.0 * df + 1.0) / (8.0 * df + 3.0) * (df * libm::log1p(t * t / df)).sqrt();
    size.copysign(t)
}

/// P(|T| ≥ |t|), which is the incomplete beta function I(ν/(ν + t²); ν/2, ½).
pub fn student_tails(t: f64, df: f64) -> f64 {
    let (a, b) = (df / 2.0, 0.5);
    let (x, rest) = (df / (df + t * t), t * t / (df + t * t));
    let log_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    let front = libm::exp(b * libm::log(rest) - a * libm::log1p(t * t / df) - log_beta);
    if x < (a + 1.0) / (a + b + 2.0) {
        front * beta_fraction(a, b, x) / a
    } else {
        1.0 - front * beta_fraction(b, a, rest) / b
    }
}

/// The continued fraction of DLMF 8.17.22, by Lentz's method.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut c, mut d) = (1.0, 1.0 / (1.0 - (a + b) * x / (a + 1.0)));
    let mut value = d;
    for m in (1..1000).map(f64::from) {
        let even = m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m));
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        for term in [even, odd] {
            d = 1.0 / (1.0 + term * d);
            c = 1.0 + term / c;
            value *= c * d;
        }
        if (c * d - 1.0).abs() < 1e-14 || value.is_nan() {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn assert_close(ours: f64, exact: f64, tolerance: f64) {
        assert!((ours / exact - 1.0).abs() < tolerance, "{ours} is not {exact}");
    }

    #[test]
    fn gamma_functions_have_their_known_values() {
        assert_close(log_bias(1.0), -0.577_215_664_901_532_9, 1e-13);
        assert_close(trigamma(0.5), PI * PI / 2.0, 1e-13);
        for x in [0.01, 0.7, 3.0, 500.0, 1e7] {
            assert_close(trigamma_inverse(trigamma(x)), x, 1e-10);
        }
    }

    #[test]
    fn tails_have_their_closed_forms() {
        for t in [0.01_f64, 0.9, 4.0, 300.0] {
            assert_close(student_tails(t, 1.0), 2.0 / PI * (1.0 / t).atan(), 1e-12);
            assert_close(student_tails(-t, 2.0), 1.0 - t / (2.0 + t * t).sqrt(), 1e-9);
        }
        for z in [0.05, 1.0, 5.0, 30.0] {
            assert_close(normal_score(normal_tails(z)), z, 1e-6);
        }
    }
}
