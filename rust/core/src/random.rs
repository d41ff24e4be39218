//! SplitMix64 (Steele, Lea and Flood 2014), keyed by whatever identifies a unit of work.
//!
//! Starting a stream costs one multiplication or two, so every cell or chain can have its own,
//! and no result depends on the order of the work or on the number of threads.

const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline]
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

#[derive(Clone, Copy, Debug)]
pub struct SplitMix(u64);

impl SplitMix {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A separate stream for each `key`.
    #[inline]
    #[must_use]
    pub fn keyed(mut self, key: u64) -> Self {
        Self(mix(self.bits() ^ key))
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GAMMA);
        mix(self.0)
    }

    /// Uniform on [0, 1).
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Fisher and Yates.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, ((u128::from(self.bits()) * (last as u128 + 1)) >> 64) as usize);
        }
    }
}

/// A key for `SplitMix::keyed` that depends on a name alone.
pub fn name_key(name: &str) -> u64 {
    let stream = name.bytes().map(u64::from);
    stream.fold(SplitMix::new(0), SplitMix::keyed).bits()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_published_splitmix64_sequence() {
        let mut stream = SplitMix::new(1_234_567);
        assert_eq!(stream.bits(), 6_457_827_717_110_365_317);
        assert_eq!(stream.bits(), 3_203_168_211_198_807_973);
    }

    #[test]
    fn keys_do_not_commute() {
        let first = |a, b| SplitMix::new(0).keyed(a).keyed(b).bits();
        assert_ne!(first(1, 2), first(2, 1));
        assert_ne!(name_key("ab"), name_key("ba"));
    }
}
