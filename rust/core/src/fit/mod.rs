//! The one model behind partners and contrasts. `docs/methods/model.md` gives its reasons.
//!
//! A value x of a run of depth d has the level ln(1 + x / (d·c)), for the pseudocount c.
//!
//! - `depth` finds each run's d.
//! - `sums` adds up the levels of replicates, sparsely.
//! - `test` compares two sets of runs, by the least squares of `linear`.
//! - `partners` tests each bait against its background, and `ranking` puts its preys in order.
//! - `changes` tests one condition against another.
//! - `classic` is limma's published test, which shares only the least squares.

pub mod changes;
pub mod classic;
pub mod depth;
mod linear;
pub mod partners;
pub mod ranking;
mod special;
mod sums;
pub mod test;

pub use special::normal_tails;
pub use sums::Runs;

/// The value with `share` of the others below it, between the two nearest as in NumPy.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let place = share * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    low + place.fract() * (above.iter().copied().reduce(f64::min).unwrap_or(low) - low)
}

/// For each item, the lowest false share of any list that includes it. NaN is no test.
///
/// `false_calls` says how many are expected to be as good as each item by chance.
///
/// ```
/// assert_eq!(baitprey_core::fit::step_up(&[0.5, 0.125, 0.75]), [0.25, 0.125, 0.25]);
/// ```
pub fn step_up(false_calls: &[f64]) -> Vec<f64> {
    let mut rates: Vec<_> =
        false_calls.iter().map(|calls| if calls.is_nan() { f64::NAN } else { 1.0 }).collect();
    // The others have the rate 1 in any list. Floats from 0 up sort as their bits do.
    let tested = false_calls.iter().enumerate().filter(|item| *item.1 < false_calls.len() as f64);
    let mut order: Vec<_> = tested.map(|(item, calls)| (calls.to_bits(), item)).collect();
    order.sort_unstable_by_key(|item| item.0);
    let mut lowest = 1.0_f64;
    for (rank, &(_, item)) in order.iter().enumerate().rev() {
        lowest = lowest.min(false_calls[item] / (rank + 1) as f64);
        rates[item] = lowest;
    }
    rates
}
