//! exp and ln for single-precision vectors, with a relative error below 5e-7.
//!
//! Each reduces its argument by a power of two and applies a minimax polynomial. Arguments outside
//! the stated range give a meaningless number, never a trap: mask such lanes afterwards.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

/// Adding this rounds a small float to a whole number, which then stands in the low bits.
const ROUNDER: f32 = 12_582_912.0;
const MANTISSA_BITS: u32 = 23;
const EXPONENT_BIAS: u32 = 127;

/// The library's own `from_bits` is not always inlined, which would cost the instruction set.
#[inline(always)]
fn from_bits<S: Simd, V: SimdFloat<S>>(bits: V::Bits) -> V {
    bits.bitcast()
}

/// x + x²·P(x), for an odd number of coefficients. Taking them in pairs halves the chain of
/// instructions that wait for each other.
#[inline(always)]
fn series<S: Simd, V: SimdFloat<S, Element = f32>>(x: V, highest_first: &[f32]) -> V {
    let square = x * x;
    let mut sum = V::splat(x.token(), highest_first[0]);
    for &[odd, even] in highest_first[1..].as_chunks().0 {
        sum = sum.mul_add(square, x.mul_add(odd, even));
    }
    sum.mul_add(square, x)
}

/// 2ⁿ and q, where eˣ = 2ⁿ(1 + q).
#[inline(always)]
fn exp_parts<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> (V, V) {
    // n times the high part of ln 2 is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    const TERMS: [f32; 5] = [0.001_388_252_1, 0.008_366_519, 0.041_667_2, 0.166_665_43, 0.5];
    let x = x.max(-87.0).min(88.0);
    let rounded = x.mul_add(LOG2_E, ROUNDER + EXPONENT_BIAS as f32);
    let n = rounded - (ROUNDER + EXPONENT_BIAS as f32);
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    let power = from_bits::<S, V>(rounded.bitcast::<V::Bits>() << MANTISSA_BITS);
    (power, series(r, &TERMS))
}

/// eˣ, with x clamped to [−87, 88].
#[inline(always)]
pub fn exp<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    let (power, q) = exp_parts(x);
    q.mul_add(power, power)
}

/// eˣ − 1, accurate near 0 too.
#[inline(always)]
pub fn exp_m1<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    let (power, q) = exp_parts(x);
    q.mul_add(power, power - 1.0)
}

/// ln x, for positive normal x.
#[inline(always)]
pub fn ln<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    const TERMS: [f32; 7] = [
        -0.100_823_72,
        0.161_805,
        -0.172_432_26,
        0.199_068_83,
        -0.249_712_29,
        0.333_347_14,
        -0.500_003_2,
    ];
    // x = 2ⁿ(1 + f), with 1 + f between √½ and √2.
    let shifted = x.bitcast::<V::Bits>() + (1f32.to_bits() - FRAC_1_SQRT_2.to_bits());
    let biased = from_bits::<S, V>((shifted >> MANTISSA_BITS) | ROUNDER.to_bits());
    let n = biased - (ROUNDER + EXPONENT_BIAS as f32);
    let f =
        from_bits::<S, V>((shifted & ((1 << MANTISSA_BITS) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    n.mul_add(LN_2, series(f, &TERMS))
}

/// ln(1 + x) for x > −1, accurate near 0 too.
#[inline(always)]
pub fn ln_1p<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    let sum = x + 1.0;
    let lost_in_rounding = x - (sum - 1.0);
    lost_in_rounding.mul_add(sum.approximate_recip(), ln(sum))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{dispatch, f32x4};

    use super::*;

    macro_rules! assert_close {
        ($ours:ident, $exact:expr, $inputs:expr) => {
            for (name, level) in crate::vector::levels() {
                for x in $inputs {
                    let ours = dispatch!(level, simd => $ours(f32x4::splat(simd, x))[0]);
                    let exact = $exact(f64::from(x));
                    let error = (f64::from(ours) - exact).abs();
                    assert!(error <= 5e-7 * exact.abs(), "{name}: {x} gave {ours}, not {exact}");
                }
            }
        };
    }

    fn magnitudes(from: i32, to: i32) -> impl Iterator<Item = f32> + Clone {
        (from * 500..to * 500).map(|step| (step as f32 / 500.0).exp2())
    }

    #[test]
    fn exponentials_agree_with_libm() {
        let inputs = magnitudes(-30, 6).flat_map(|x| [x, -x]);
        assert_close!(exp, libm::exp, inputs.clone());
        assert_close!(exp_m1, libm::expm1, inputs.clone());
    }

    #[test]
    fn logarithms_agree_with_libm() {
        assert_close!(ln, libm::log, magnitudes(-60, 60));
        let below_zero = magnitudes(-12, 0).map(|x| -x);
        assert_close!(ln_1p, libm::log1p, magnitudes(-12, 30).chain(below_zero.clone()));
    }
}
