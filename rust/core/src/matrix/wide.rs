//! Several vectors of singles that act as one number.
//!
//! A formula is a long chain of dependent instructions. Running a few chains side by side keeps the
//! processor busy, where one alone would leave it waiting for results.

use std::f64::consts::TAU;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::real::{Real, stirling_series};
use crate::vector::{exp, exp_m1, ln, ln_1p};

pub const CHAINS: usize = 4;

/// An array of the expression's value for each chain. A closure might not be inlined.
macro_rules! each {
    ($at:ident => $value:expr) => { each!($at in 0 1 2 3 => $value) };
    ($at:ident in $($chain:literal)* => $value:expr) => { [$({ let $at = $chain; $value }),*] };
}
pub(super) use each;

#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(pub [S::f32s; CHAINS]);

impl<S: Simd> Wide<S> {
    pub const LEN: usize = CHAINS * S::f32s::LEN;

    /// From the first of some values.
    #[inline(always)]
    pub fn load(simd: S, values: &[f32]) -> Self {
        let (values, len) = (&values[..Self::LEN], S::f32s::LEN);
        Self(each!(at => S::f32s::from_slice(simd, &values[at * len..][..len])))
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32]) {
        let (values, len) = (&mut values[..Self::LEN], S::f32s::LEN);
        for (at, vector) in self.0.iter().enumerate() {
            vector.store_slice(&mut values[at * len..][..len]);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Truths<S: Simd>(pub [S::mask32s; CHAINS]);

impl<S: Simd> BitAnd for Truths<S> {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(each!(at => self.0[at] & other.0[at]))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each!(at => self.0[at].$method(other.0[at])))
            }
        }
        impl<S: Simd> $name<f64> for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! by_chain {
    ($($name:ident: $function:path),*) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            Self(each!(at => $function(self.0[at])))
        }
    )*};
}

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;
    by_chain!(neg: Neg::neg);
}

impl<S: Simd> Real for Wide<S> {
    type Truth = Truths<S>;
    const NEGLIGIBLE: f64 = 1e-6;
    const SMALL: f64 = 0.06;

    by_chain!(sqrt: SimdFloat::sqrt, ln: ln, ln_1p: ln_1p, exp: exp, exp_m1: exp_m1);
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self([S::f32s::splat(self.0[0].token(), value as f32); CHAINS])
    }
    #[inline(always)]
    fn exceeds(self, other: Self) -> Truths<S> {
        Truths(each!(at => self.0[at].simd_gt(other.0[at])))
    }
    #[inline(always)]
    fn choose(truth: Truths<S>, if_true: Self, if_false: Self) -> Self {
        Self(each!(at => truth.0[at].select(if_true.0[at], if_false.0[at])))
    }
    #[inline(always)]
    fn any(Truths([a, b, c, d]): Truths<S>) -> bool {
        ((a | b) | (c | d)).any_true()
    }
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        Self(each!(at => self.0[at].mul_add(factor.0[at], term.0[at])))
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(each!(at => self.0[at].max(other.0[at])))
    }
    #[inline(always)]
    fn stirling_remainder(self) -> Self {
        let of_one = self.constant(1.0 - TAU.ln() / 2.0);
        let series = stirling_series(self.constant(1.0) / self, 3);
        Self::choose(self.above(1.0), series, self * of_one)
    }
}
