//! Arithmetic that lets a formula be written once, for a double and for a vector of singles.

use std::f64::consts::TAU;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};
use std::sync::LazyLock;

use fearless_simd::{f32x16, mask32x16, prelude::*};

use crate::vector;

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

    /// A constant of the same kind as this value.
    fn constant(self, value: f64) -> Self;
    fn exceeds(self, other: Self) -> Self::Truth;
    fn choose(truth: Self::Truth, if_true: Self, if_false: Self) -> Self;
    fn any(truth: Self::Truth) -> bool;
    fn total(self) -> f64;
    /// `self · factor + term`
    fn times_plus(self, factor: Self, term: Self) -> Self;
    fn at_least(self, floor: f64) -> Self;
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
    fn or_zero(self, truth: Self::Truth) -> Self {
        Self::choose(truth, self, self.constant(0.0))
    }
}

/// The first terms of Stirling's series, given 1/n.
#[inline(always)]
fn stirling_series<R: Real>(inverse: R, terms: usize) -> R {
    const TERMS: [f64; 5] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    let mut sum = inverse.constant(TERMS[terms - 1]);
    for &term in TERMS[..terms - 1].iter().rev() {
        sum = sum.times_plus(inverse * inverse, inverse.constant(term));
    }
    sum * inverse
}

impl Real for f64 {
    type Truth = bool;
    const NEGLIGIBLE: f64 = 1e-15;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn exceeds(self, other: Self) -> bool {
        self > other
    }
    #[inline(always)]
    fn choose(truth: bool, if_true: Self, if_false: Self) -> Self {
        if truth { if_true } else { if_false }
    }
    #[inline(always)]
    fn any(truth: bool) -> bool {
        truth
    }
    #[inline(always)]
    fn total(self) -> f64 {
        self
    }
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }
    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.max(floor)
    }
    fn ln(self) -> Self {
        self.ln()
    }
    fn ln_1p(self) -> Self {
        self.ln_1p()
    }
    fn exp(self) -> Self {
        self.exp()
    }
    fn exp_m1(self) -> Self {
        self.exp_m1()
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

/// Sixteen singles, in as many registers as the instruction set needs.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(pub f32x16<S>);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
        impl<S: Simd> $name<f64> for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self(self.0.$method(other as f32))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Real for Wide<S> {
    type Truth = mask32x16<S>;
    const NEGLIGIBLE: f64 = 1e-6;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self(f32x16::splat(self.0.token(), value as f32))
    }
    #[inline(always)]
    fn exceeds(self, other: Self) -> Self::Truth {
        self.0.simd_gt(other.0)
    }
    #[inline(always)]
    fn choose(truth: Self::Truth, if_true: Self, if_false: Self) -> Self {
        Self(truth.select(if_true.0, if_false.0))
    }
    #[inline(always)]
    fn any(truth: Self::Truth) -> bool {
        truth.any_true()
    }
    #[inline(always)]
    fn total(self) -> f64 {
        self.0.reduce_sum().into()
    }
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }
    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        Self(self.0.max(floor as f32))
    }
    #[inline(always)]
    fn ln(self) -> Self {
        Self(vector::ln(self.0))
    }
    #[inline(always)]
    fn ln_1p(self) -> Self {
        Self(vector::ln_1p(self.0))
    }
    #[inline(always)]
    fn exp(self) -> Self {
        Self(vector::exp(self.0))
    }
    #[inline(always)]
    fn exp_m1(self) -> Self {
        Self(vector::exp_m1(self.0))
    }
    #[inline(always)]
    fn stirling_remainder(self) -> Self {
        let of_one = self.constant(1.0 - TAU.ln() / 2.0);
        let series = stirling_series(self.constant(1.0) / self, 3);
        Self::choose(self.above(1.0), series, self * of_one)
    }
}
