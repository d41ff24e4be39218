//! Numbers with a fixed number of decimals, digit for digit as `printf` gives them.

use std::io::Write;

const FRACTION_BITS: u32 = 52;
/// With no more decimals than this, a value below `LARGEST` fits 64 bits once scaled.
const MOST_DECIMALS: u8 = 6;
const LARGEST: f64 = 1e13;

pub fn push_fixed(out: &mut Vec<u8>, value: f64, decimals: u8) {
    if decimals > MOST_DECIMALS || value.abs() >= LARGEST {
        // Writing to a vector cannot fail.
        let _ = write!(out, "{value:.0$}", usize::from(decimals));
        return;
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(scaled(value.abs(), decimals)).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals.into()));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(decimals) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// `value` × 10^`decimals`, rounded half to even without any error on the way.
fn scaled(value: f64, decimals: u8) -> u64 {
    let bits = value.to_bits();
    let shift = 1075 - (bits >> FRACTION_BITS);
    if shift > 100 {
        return 0;
    }
    let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let exact = u128::from(mantissa) * u128::from(10u64.pow(decimals.into()));
    let is_odd = (exact >> shift) & 1;
    ((exact + (1 << (shift - 1)) - 1 + is_odd) >> shift) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        let ties = (-4000..4000).flat_map(|i| [f64::from(i) / 16.0, f64::from(i) / 2000.0]);
        let magnitudes = (-320..300).map(|power| 1.234_567_890_123 * 10f64.powi(power));
        for value in ties.chain(magnitudes).chain([-0.0, 9_999_999_999_999.998, f64::INFINITY]) {
            for decimals in [0, 2, 3, 6, 9] {
                let mut out = Vec::new();
                push_fixed(&mut out, value, decimals);
                assert_eq!(out, format!("{value:.0$}", usize::from(decimals)).as_bytes());
            }
        }
    }
}
