//! The two ways to hold a block of trials: one in a double, or 128 in bits, bytes and singles.

use std::ops::Range;

use fearless_simd::{mask8x64, prelude::*, u8x64};

use super::ranking::Precision;
use super::real::Real;
use super::wide::{CHAINS, Truths, Wide, each};

/// Formulas go through a block in steps, each of one `Real`.
pub trait Trials: Send + Sync + 'static {
    const COUNT: usize;
    /// How many runs a tally can take before it must be emptied.
    const TALLY_CAPACITY: usize;
    const PRECISION: Precision;

    /// A cell in every trial; the default is absent.
    type Cell: Copy + Default + Send + Sync;
    /// A pair's co-occurrences in every trial.
    type Tally: Copy + Default;
    /// A number for every trial.
    type Margin: Copy + Default + PartialEq + Send + Sync;
    type Real<S: Simd>: Real;

    fn steps<S: Simd>(simd: S) -> usize;
    fn meet<S: Simd>(simd: S, tally: &mut Self::Tally, one: Self::Cell, other: Self::Cell);
    fn count<S: Simd>(simd: S, tally: &Self::Tally, step: usize) -> Self::Real<S>;
    /// The tally's sum over the trials.
    fn total(tally: &Self::Tally) -> f64;
    /// 1 where the cell is present, else 0.
    fn presence<S: Simd>(simd: S, cell: Self::Cell, step: usize) -> Self::Real<S>;
    fn load<S: Simd>(simd: S, margin: &Self::Margin, step: usize) -> Self::Real<S>;
    fn store<S: Simd>(value: Self::Real<S>, margin: &mut Self::Margin, step: usize);
    fn values(margin: &Self::Margin) -> impl Iterator<Item = f64>;

    #[inline(always)]
    fn add<S: Simd>(simd: S, value: Self::Real<S>, margin: &mut Self::Margin, step: usize) {
        Self::store(Self::load(simd, margin, step) + value, margin, step);
    }
}

/// One trial. A cell may weigh more than 1, and two cells meet with the smaller weight.
pub struct Exact;

impl Trials for Exact {
    const COUNT: usize = 1;
    const TALLY_CAPACITY: usize = usize::MAX;
    const PRECISION: Precision = Precision::Double;

    type Cell = f64;
    type Tally = f64;
    type Margin = f64;
    type Real<S: Simd> = f64;

    #[inline(always)]
    fn steps<S: Simd>(_: S) -> usize {
        1
    }
    #[inline(always)]
    fn meet<S: Simd>(_: S, tally: &mut f64, one: f64, other: f64) {
        *tally += if one < other { one } else { other };
    }
    #[inline(always)]
    fn count<S: Simd>(_: S, tally: &f64, _: usize) -> f64 {
        *tally
    }
    #[inline(always)]
    fn total(tally: &f64) -> f64 {
        *tally
    }
    #[inline(always)]
    fn presence<S: Simd>(_: S, cell: f64, _: usize) -> f64 {
        cell
    }
    #[inline(always)]
    fn load<S: Simd>(_: S, margin: &f64, _: usize) -> f64 {
        *margin
    }
    #[inline(always)]
    fn store<S: Simd>(value: f64, margin: &mut f64, _: usize) {
        *margin = value;
    }
    fn values(margin: &f64) -> impl Iterator<Item = f64> {
        std::iter::once(*margin)
    }
}

/// 128 trials. Single precision is enough, as sampling noise is thousands of times larger.
pub struct Sampled;

/// A bit for each trial, the first in the lowest bit of the first word.
pub type Mask = [u64; 2];

/// A value for each trial, starting on a cache line.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Lanes<T>([T; Sampled::COUNT]);

impl<T: Copy + Default> Default for Lanes<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); Sampled::COUNT])
    }
}

/// The trials that one chain holds in one step.
#[inline(always)]
fn lanes<S: Simd>(step: usize, chain: usize) -> Range<usize> {
    let first = (CHAINS * step + chain) * S::f32s::LEN;
    first..first + S::f32s::LEN
}

impl Trials for Sampled {
    const COUNT: usize = 128;
    const TALLY_CAPACITY: usize = u8::MAX as usize;
    const PRECISION: Precision = Precision::Single;

    type Cell = Mask;
    type Tally = Lanes<u8>;
    type Margin = Lanes<f32>;
    type Real<S: Simd> = Wide<S>;

    #[inline(always)]
    fn steps<S: Simd>(_: S) -> usize {
        Self::COUNT / CHAINS / S::f32s::LEN
    }
    #[inline(always)]
    fn meet<S: Simd>(simd: S, tally: &mut Lanes<u8>, one: Mask, other: Mask) {
        for word in 0..2 {
            let counts = &mut tally.0[64 * word..][..64];
            let both = mask8x64::from_bitmask(simd, one[word] & other[word]);
            // A true lane is all ones, which is −1.
            (u8x64::from_slice(simd, counts) - both.to_vector().cast_unsigned())
                .store_slice(counts);
        }
    }
    #[inline(always)]
    fn count<S: Simd>(simd: S, tally: &Lanes<u8>, step: usize) -> Wide<S> {
        Wide(each!(at => {
            let counts = &tally.0[lanes::<S>(step, at)];
            S::i32s::from_fn(simd, #[inline(always)] |lane| counts[lane].into()).to_float()
        }))
    }
    #[inline(always)]
    fn total(tally: &Lanes<u8>) -> f64 {
        tally.0.iter().map(|&count| u16::from(count)).sum::<u16>().into()
    }
    #[inline(always)]
    fn presence<S: Simd>(simd: S, cell: Mask, step: usize) -> Wide<S> {
        let present = each!(at => {
            let first = lanes::<S>(step, at).start;
            S::mask32s::from_bitmask(simd, cell[first / 64] >> (first % 64))
        });
        Wide([S::f32s::splat(simd, 1.0); CHAINS]).or_zero(Truths(present))
    }
    #[inline(always)]
    fn load<S: Simd>(simd: S, margin: &Lanes<f32>, step: usize) -> Wide<S> {
        Wide(each!(at => S::f32s::from_slice(simd, &margin.0[lanes::<S>(step, at)])))
    }
    #[inline(always)]
    fn store<S: Simd>(value: Wide<S>, margin: &mut Lanes<f32>, step: usize) {
        for (at, vector) in value.0.iter().enumerate() {
            vector.store_slice(&mut margin.0[lanes::<S>(step, at)]);
        }
    }
    #[inline(always)]
    fn values(margin: &Lanes<f32>) -> impl Iterator<Item = f64> {
        margin.0.iter().map(|&value| value.into())
    }
}
