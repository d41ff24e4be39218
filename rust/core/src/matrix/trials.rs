//! The two ways to hold a block of trials: one in a double, or 128 in bits, bytes and singles.

use std::ops::{Add, Mul};

use fearless_simd::{prelude::*, u8x16, u8x64, u64x2};

use super::ranking::Precision;
use super::real::Real;
use super::wide::{Wide, each};
use crate::vector::ln;

/// The margin that has an expression's value in each trial of `T`. Inside the expression, the
/// margins that are named stand for their values in a few trials at a time, as `Real`s.
macro_rules! per_trial {
    ($simd:ident, $($margin:ident),+ => $value:expr) => {{
        let mut result = T::Margin::default();
        for step in 0..T::steps($simd) {
            $(let $margin = T::load($simd, &$margin, step);)+
            T::store($value, &mut result, step);
        }
        result
    }};
}
pub(super) use per_trial;

pub trait Trials: Default + Send + Sync + 'static {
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
    fn meet<S: Simd>(simd: S, tally: &mut Self::Tally, one: &Self::Cell, other: &Self::Cell);
    fn counts<S: Simd>(simd: S, tally: &Self::Tally) -> Self::Margin;
    /// How much two cells meet in all trials, as a number that can be summed up.
    fn overlap(one: &Self::Cell, other: &Self::Cell, with_most: bool) -> u64;
    /// From a sum over runs and blocks, the most co-occurrences in one trial, and all together.
    fn most_and_total(overlaps: u64, blocks: usize) -> (f32, f32);
    /// A cell that is present in the first so many trials.
    fn in_first(trials: usize) -> Self::Cell;
    fn load<S: Simd>(simd: S, margin: &Self::Margin, step: usize) -> Self::Real<S>;
    fn store<S: Simd>(value: Self::Real<S>, margin: &mut Self::Margin, step: usize);
    fn total<S: Simd>(simd: S, margin: &Self::Margin) -> f64;
    fn greatest<S: Simd>(simd: S, margin: &Self::Margin) -> f64;
    /// The sum of the logarithms, by way of the product; None if that is too large to hold.
    fn ln_of_product<S: Simd>(simd: S, margin: &Self::Margin) -> Option<f64>;
}

/// For each trial, how many of the items have their cell present.
#[inline(always)]
pub fn present<'a, T: Trials, S: Simd, Item>(
    simd: S,
    items: &'a [Item],
    cell_of: impl Fn(&'a Item) -> &'a T::Cell,
) -> T::Margin {
    let mut sum = T::Margin::default();
    for items in items.chunks(T::TALLY_CAPACITY) {
        let mut tally = T::Tally::default();
        for cell in items.iter().map(&cell_of) {
            T::meet(simd, &mut tally, cell, cell);
        }
        let counts = T::counts(simd, &tally);
        sum = per_trial!(simd, sum, counts => sum + counts);
    }
    sum
}

/// 1 where the cell is present, else 0.
#[inline(always)]
pub fn presence<T: Trials, S: Simd>(simd: S, cell: &T::Cell) -> T::Margin {
    let mut tally = T::Tally::default();
    T::meet(simd, &mut tally, cell, cell);
    T::counts(simd, &tally)
}

/// Infinite if no value is positive.
#[inline(always)]
pub fn least_positive<T: Trials, S: Simd>(simd: S, x: &T::Margin) -> f64 {
    let flipped = per_trial!(simd, x => -Real::choose(x.above(0.0), x, x.constant(f64::INFINITY)));
    -T::greatest(simd, &flipped)
}

/// The sum of the values' logarithms. If `keeps_each`, each value is also replaced by its own.
#[inline(always)]
pub fn sum_of_logs<T: Trials, S: Simd>(simd: S, values: &mut T::Margin, keeps_each: bool) -> f64 {
    match T::ln_of_product(simd, values) {
        Some(sum) if !keeps_each => sum,
        sum => {
            *values = per_trial!(simd, values => values.ln());
            sum.unwrap_or(T::total(simd, values))
        }
    }
}

/// One trial. A cell may weigh more than 1, and two cells meet with the smaller weight.
#[derive(Default)]
pub struct Exact;

impl Trials for Exact {
    const COUNT: usize = 1;
    const TALLY_CAPACITY: usize = usize::MAX;
    const PRECISION: Precision = Precision::Double;

    type Cell = f64;
    type Tally = f64;
    type Margin = f64;
    type Real<S: Simd> = f64;

    fn steps<S: Simd>(_: S) -> usize {
        1
    }
    fn meet<S: Simd>(_: S, tally: &mut f64, &one: &f64, &other: &f64) {
        *tally += if one < other { one } else { other };
    }
    fn counts<S: Simd>(_: S, tally: &f64) -> f64 {
        *tally
    }
    fn overlap(&one: &f64, &other: &f64, _: bool) -> u64 {
        u64::from(if one < other { one } else { other } as u32)
    }
    fn most_and_total(overlaps: u64, _: usize) -> (f32, f32) {
        (overlaps as i64 as f32, overlaps as i64 as f32)
    }
    fn in_first(_: usize) -> f64 {
        1.0
    }
    fn load<S: Simd>(_: S, margin: &f64, _: usize) -> f64 {
        *margin
    }
    fn store<S: Simd>(value: f64, margin: &mut f64, _: usize) {
        *margin = value;
    }
    fn total<S: Simd>(_: S, margin: &f64) -> f64 {
        *margin
    }
    fn greatest<S: Simd>(_: S, margin: &f64) -> f64 {
        *margin
    }
    fn ln_of_product<S: Simd>(_: S, margin: &f64) -> Option<f64> {
        Some(margin.ln())
    }
}

/// 128 trials. Single precision is enough, as sampling noise is thousands of times larger.
#[derive(Default)]
pub struct Sampled;

/// A bit for each trial, the first in the lowest bit of the first word.
pub type Mask = [u64; 2];

/// A value for each trial, starting on a cache line. The trials of each byte's lowest bit in a
/// `Mask` come first, which spreads its bits over the lanes without a shuffle.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Lanes<T>([T; Sampled::COUNT]);

impl<T: Copy + Default> Default for Lanes<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); Sampled::COUNT])
    }
}

#[inline(always)]
fn repeated<S: Simd>(simd: S, mask: &Mask) -> u8x64<S> {
    u8x64::block_splat(u64x2::from_slice(simd, mask).bitcast::<u8x16<S>>())
}

/// An overlap counts trials in its low bits, and above them the meeting itself. One protein would
/// need 4 GB of masks to overflow either part.
const TRIAL_BITS: u32 = 36;

/// Combines all of a margin's vectors into one.
#[inline(always)]
fn fold<S: Simd>(
    simd: S,
    margin: &Lanes<f32>,
    both: impl Fn(S::f32s, S::f32s) -> S::f32s,
) -> S::f32s {
    let mut chains = Sampled::load(simd, margin, 0).0;
    for step in 1..Sampled::steps(simd) {
        chains = each!(at => both(chains[at], Sampled::load(simd, margin, step).0[at]));
    }
    both(both(chains[0], chains[1]), both(chains[2], chains[3]))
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
    fn meet<S: Simd>(simd: S, tally: &mut Lanes<u8>, one: &Mask, other: &Mask) {
        let (one, other) = (repeated(simd, one), repeated(simd, other));
        for half in 0..2 {
            let bits = u8x64::from_fn(
                simd,
                #[inline(always)]
                |lane| 1 << (4 * half + lane / 16),
            );
            let counts = &mut tally.0[64 * half..][..64];
            (u8x64::from_slice(simd, counts) + (bits & one & other).min(1)).store_slice(counts);
        }
    }
    #[inline(always)]
    fn counts<S: Simd>(simd: S, tally: &Lanes<u8>) -> Lanes<f32> {
        let (mut margin, len) = (Lanes::default(), S::f32s::LEN);
        for (floats, counts) in margin.0.chunks_exact_mut(len).zip(tally.0.chunks_exact(len)) {
            let whole = S::i32s::from_fn(
                simd,
                #[inline(always)]
                |lane| counts[lane].into(),
            );
            whole.to_float::<S::f32s>().store_slice(floats);
        }
        margin
    }
    #[inline(always)]
    fn overlap(one: &Mask, other: &Mask, with_most: bool) -> u64 {
        let trials = (one[0] & other[0]).count_ones() + (one[1] & other[1]).count_ones();
        u64::from(trials) + (u64::from(with_most) << TRIAL_BITS)
    }
    #[inline(always)]
    fn most_and_total(overlaps: u64, blocks: usize) -> (f32, f32) {
        let (meetings, trials) = (overlaps >> TRIAL_BITS, overlaps % (1 << TRIAL_BITS));
        (meetings as f32 / blocks as f32, trials as f32)
    }
    #[inline(always)]
    fn in_first(trials: usize) -> Mask {
        let all = u128::MAX >> (Self::COUNT - trials);
        [all as u64, (all >> 64) as u64]
    }
    #[inline(always)]
    fn load<S: Simd>(simd: S, margin: &Lanes<f32>, step: usize) -> Wide<S> {
        Wide::load(simd, &margin.0[step * Wide::<S>::LEN..])
    }
    #[inline(always)]
    fn store<S: Simd>(value: Wide<S>, margin: &mut Lanes<f32>, step: usize) {
        value.store(&mut margin.0[step * Wide::<S>::LEN..]);
    }
    #[inline(always)]
    fn total<S: Simd>(simd: S, margin: &Lanes<f32>) -> f64 {
        fold(simd, margin, Add::add).reduce_sum().into()
    }
    #[inline(always)]
    fn greatest<S: Simd>(simd: S, margin: &Lanes<f32>) -> f64 {
        fold(simd, margin, S::f32s::max).reduce_max().into()
    }
    #[inline(always)]
    fn ln_of_product<S: Simd>(simd: S, margin: &Lanes<f32>) -> Option<f64> {
        let product = fold(simd, margin, Mul::mul);
        product.simd_lt(f32::MAX).all_true().then_some(ln(product).reduce_sum().into())
    }
}
