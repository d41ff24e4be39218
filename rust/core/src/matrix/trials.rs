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
    /// How much two cells meet in all trials, as a number above 0 that can be summed over runs.
    fn overlap(one: Self::Cell, other: Self::Cell) -> u64;
    /// From such a sum, bounds on the co-occurrences in any one trial and in all together.
    fn most_and_total(overlaps: u64) -> (f32, f32);
    /// 1 where the cell is present, else 0.
    fn presence<S: Simd>(simd: S, cell: Self::Cell, step: usize) -> Self::Real<S>;
    fn load<S: Simd>(simd: S, margin: &Self::Margin, step: usize) -> Self::Real<S>;
    fn store<S: Simd>(value: Self::Real<S>, margin: &mut Self::Margin, step: usize);
    fn values(margin: &Self::Margin) -> impl Iterator<Item = f64>;
    /// The least of the values above a bound; infinite if there is none.
    fn least_above(margin: &Self::Margin, bound: f32) -> f64;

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
    fn overlap(one: f64, other: f64) -> u64 {
        u64::from((if one < other { one } else { other } as u32).max(1))
    }
    #[inline(always)]
    fn most_and_total(overlaps: u64) -> (f32, f32) {
        (overlaps as i64 as f32, overlaps as i64 as f32)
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
    fn least_above(&margin: &f64, bound: f32) -> f64 {
        if margin > bound.into() { margin } else { f64::INFINITY }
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
        Self::COUNT / Wide::<S>::LEN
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
    fn overlap(one: Mask, other: Mask) -> u64 {
        let trials = (one[0] & other[0]).count_ones() + (one[1] & other[1]).count_ones();
        u64::from(trials) + (1 << 32)
    }
    #[inline(always)]
    fn most_and_total(overlaps: u64) -> (f32, f32) {
        ((overlaps >> 32) as u32 as f32, overlaps as u32 as f32)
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
        Wide::load(simd, &margin.0[lanes::<S>(step, 0).start..])
    }
    #[inline(always)]
    fn store<S: Simd>(value: Wide<S>, margin: &mut Lanes<f32>, step: usize) {
        value.store(&mut margin.0[lanes::<S>(step, 0).start..]);
    }
    #[inline(always)]
    fn values(margin: &Lanes<f32>) -> impl Iterator<Item = f64> {
        margin.0.iter().map(|&value| value.into())
    }
    fn least_above(margin: &Lanes<f32>, bound: f32) -> f64 {
        // Separate minima let the compiler use vectors.
        let mut least = [f32::INFINITY; 8];
        for values in margin.0.as_chunks::<8>().0 {
            for (least, &value) in least.iter_mut().zip(values) {
                let value = if value > bound { value } else { f32::INFINITY };
                *least = if value < *least { value } else { *least };
            }
        }
        least.into_iter().fold(f32::INFINITY, f32::min).into()
    }
}
