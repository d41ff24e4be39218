//! Scored pairs as 128-bit keys whose ascending order is best first, with ties by protein number.

use crate::sparse::Rows;
use crate::{Job, Result};

/// The high word first, so that NumPy can order keys too.
pub type Key = [u64; 2];

#[derive(Clone, Copy, Default, Debug, PartialEq)]
pub struct Estimate {
    pub score: f64,
    pub standard_error: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// The score in double precision.
    Double,
    /// The score and its standard error in single precision.
    Single,
}

/// Turns a float's bits into a number that falls as the float rises, and back.
#[inline]
fn descending(bits: u64) -> u64 {
    if bits >> 63 == 0 { bits ^ (u64::MAX >> 1) } else { bits }
}

impl Precision {
    #[inline]
    pub fn pack(self, protein: u32, partner: u32, estimate: Estimate) -> Key {
        let (a, b) = (u64::from(protein.min(partner)), u64::from(protein.max(partner)));
        // Adding 0 makes −0 a tie with 0.
        match self {
            Self::Double => [descending((estimate.score + 0.0).to_bits()), a << 32 | b],
            Self::Single => {
                let bits = |x: f64| u64::from((x as f32 + 0.0).to_bits());
                let score = descending(bits(estimate.score) << 32) >> 32;
                [score << 32 | a, b << 32 | bits(estimate.standard_error)]
            }
        }
    }

    #[inline]
    pub fn unpack(self, [high, low]: Key) -> (u32, u32, Estimate) {
        match self {
            Self::Double => {
                let score = f64::from_bits(descending(high));
                ((low >> 32) as u32, low as u32, Estimate { score, standard_error: 0.0 })
            }
            Self::Single => {
                let score = f32::from_bits((descending(high) >> 32) as u32).into();
                let standard_error = f32::from_bits(low as u32).into();
                (high as u32, (low >> 32) as u32, Estimate { score, standard_error })
            }
        }
    }
}

#[inline]
fn value(&[high, low]: &Key) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// Keeps the best `top` of the keys it is given, in the caller's memory.
pub struct Ranking<'a> {
    keys: &'a mut [Key],
    kept: usize,
    top: usize,
    pub dropped: Option<Key>,
}

impl<'a> Ranking<'a> {
    /// The room must hold more than `top` keys, or all that will come.
    pub fn new(room: &'a mut [Key], top: usize) -> Self {
        Self { keys: room, kept: 0, top, dropped: None }
    }

    pub fn extend(&mut self, keys: &[Key]) {
        if self.dropped.is_none() && self.kept + keys.len() <= self.keys.len() {
            self.keys[self.kept..][..keys.len()].copy_from_slice(keys);
            self.kept += keys.len();
            return;
        }
        for key in keys {
            if self.kept == self.keys.len() {
                self.cut();
            }
            self.keys[self.kept] = *key;
            self.kept += usize::from(self.dropped.is_none_or(|last| value(key) < value(&last)));
        }
    }

    fn cut(&mut self) {
        if self.kept > self.top {
            let keys = &mut self.keys[..self.kept];
            self.dropped = Some(*keys.select_nth_unstable_by_key(self.top, value).1);
            self.kept = self.top;
        }
    }

    /// Leaves the best keys in order at the start of the room, and tells how many they are.
    pub fn finish(mut self, job: &Job) -> Result<usize> {
        self.cut();
        sort(&mut self.keys[..self.kept], job)?;
        Ok(self.kept)
    }
}

/// A parallel quicksort that can be cancelled between its steps.
fn sort(keys: &mut [Key], job: &Job) -> Result<()> {
    const SORTED_AT_ONCE: usize = 1 << 17;
    const SAMPLES: usize = 255;
    job.check()?;
    if keys.len() <= SORTED_AT_ONCE {
        sort_by_digits(keys);
        return Ok(());
    }
    let mut samples: Vec<u128> = keys.iter().step_by(keys.len() / SAMPLES).map(value).collect();
    let pivot = *samples.select_nth_unstable(SAMPLES / 2).1;
    let mut better = 0;
    for next in 0..keys.len() {
        let is_better = value(&keys[next]) < pivot;
        keys.swap(better, next);
        better += usize::from(is_better);
    }
    // No pair comes twice, so the keys differ and neither side is empty.
    let (first, second) = keys.split_at_mut(better);
    let (first, second) = rayon::join(|| sort(first, job), || sort(second, job));
    first.and(second)
}

/// Sorts by the first two digits in which keys differ, and compares only those that share both.
fn sort_by_digits(keys: &mut [Key]) {
    const BITS: u32 = 11;
    let values = keys.iter().map(value);
    let (least, most) = values.fold((u128::MAX, 0), |(low, high), v| (low.min(v), high.max(v)));
    let shift = (128 - 2 * BITS).saturating_sub(most.saturating_sub(least).leading_zeros());
    let lead = |key: &Key| ((value(key) - least) >> shift) as usize;
    let by_low = Rows::group(1 << BITS, keys.iter().map(|key| (lead(key) % (1 << BITS), *key)));
    let by_high = by_low.items().iter().map(|key| (lead(key) >> BITS, *key));
    keys.copy_from_slice(Rows::group(1 << BITS, by_high).items());
    for tied in keys.chunk_by_mut(|one, other| lead(one) == lead(other)) {
        tied.sort_unstable_by_key(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::SplitMix;

    #[test]
    fn keeps_the_best_in_order() {
        for precision in [Precision::Single, Precision::Double] {
            let mut random = SplitMix::new(3);
            let mut pair = |i: u32| {
                let score = (random.uniform() * 2000.0).round() / 8.0 - 125.0;
                (i / 1000, 1000 + i % 1000, Estimate { score, standard_error: 0.0 })
            };
            let mut pairs: Vec<_> = (0..300_000).map(&mut pair).collect();
            let mut keys = vec![Key::default(); 170_000];
            let mut ranking = Ranking::new(&mut keys, 140_000);
            for row in pairs.chunks(700) {
                let keys = row.iter().map(|&(a, b, estimate)| precision.pack(b, a, estimate));
                ranking.extend(&keys.collect::<Vec<_>>());
            }
            let kept = ranking.finish(&Job::default()).unwrap();
            keys.truncate(kept);
            pairs.sort_by(|x, y| y.2.score.total_cmp(&x.2.score));
            assert!(keys.into_iter().map(|key| precision.unpack(key)).eq(pairs.drain(..140_000)));
        }
    }
}
