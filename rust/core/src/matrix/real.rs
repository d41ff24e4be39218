//! Arithmetic that lets a formula be written once, for a double and for a vector of singles.

use std::f64::consts::TAU;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};
use std::sync::LazyLock;

/// Lanes that a formula does not want may hold anything, NaN too: it discards them by `or_zero`.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    type Truth: Copy + BitAnd<Output = Self::Truth>;
    /// A relative change that no longer matters.
    const NEGLIGIBLE: f64;
    /// A number whose fifth power is about that.
    const SMALL: f64;

    /// A constant of the same kind as this value.
    fn constant(self, value: f64) -> Self;
    fn exceeds(self, other: Self) -> Self::Truth;
    fn choose(truth: Self::Truth, if_true: Self, if_false: Self) -> Self;
    fn any(truth: Self::Truth) -> bool;
    /// `self · factor + term`
    fn times_plus(self, factor: Self, term: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn sqrt(self) -> Self;
    fn ln(self) -> Self;
    fn ln_1p(self) -> Self;
    fn exp(self) -> Self;
    fn exp_m1(self) -> Self;
    /// ln n! − (n ln n − n + ½ ln 2πn) for a whole n, and 0 for 0.
    fn stirling_remainder(self) -> Self;

    #[inline(always)]
    fn above(self, bound: f64) -> Self::Truth {
        self.exceeds(self.constant(bound))
    }

    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.max(self.constant(floor))
    }

    /// 1 if positive, else 0.
    #[inline(always)]
    fn indicator(self) -> Self {
        self.constant(1.0).or_zero(self.above(0.0))
    }

    #[inline(always)]
    fn or_zero(self, truth: Self::Truth) -> Self {
        Self::choose(truth, self, self.constant(0.0))
    }
}

/// The first terms of Stirling's series, given 1/n.
#[inline(always)]
pub fn stirling_series<R: Real>(inverse: R, terms: usize) -> R {
    const TERMS: [f64; 5] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    let mut sum = inverse.constant(TERMS[terms - 1]);
    for &term in TERMS[..terms - 1].iter().rev() {
        sum = sum.times_plus(inverse * inverse, inverse.constant(term));
    }
    sum * inverse
}

macro_rules! inherent {
    ($($name:ident),*) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            self.$name()
        }
    )*};
}

impl Real for f64 {
    type Truth = bool;
    const NEGLIGIBLE: f64 = 1e-15;
    const SMALL: f64 = 1e-3;

    inherent!(sqrt, ln, ln_1p, exp, exp_m1);
    fn constant(self, value: f64) -> Self {
        value
    }
    fn exceeds(self, other: Self) -> bool {
        self > other
    }
    fn choose(truth: bool, if_true: Self, if_false: Self) -> Self {
        if truth { if_true } else { if_false }
    }
    fn any(truth: bool) -> bool {
        truth
    }
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }
    fn max(self, other: Self) -> Self {
        self.max(other)
    }
    #[inline(always)]
    fn stirling_remainder(self) -> Self {
        static SMALL: LazyLock<[f64; 16]> = LazyLock::new(|| {
            let exact = |n: f64| libm::lgamma(n + 1.0) - (n * n.ln() - n + (TAU * n).ln() / 2.0);
            std::array::from_fn(|n| if n == 0 { 0.0 } else { exact(n as f64) })
        });
        if self < 16.0 { SMALL[self as usize] } else { stirling_series(self.recip(), 5) }
    }
}
