//! Order statistics.

/// Turns a float's bits into an integer of the same order, and back. Integers sort twice as fast.
fn flipped(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn keys(values: impl Iterator<Item = f64>) -> Vec<i64> {
    values.map(|value| flipped(value.to_bits() as i64)).collect()
}

fn value(key: i64) -> f64 {
    f64::from_bits(flipped(key) as u64)
}

pub fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut keys = keys(values);
    keys.sort_unstable();
    keys.into_iter().map(value).collect()
}

/// Of the values that are not NaN, between the two nearest as in NumPy. NaN if there are none.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut keys = keys(values);
    keys.retain(|&key| !value(key).is_nan());
    if keys.is_empty() {
        return f64::NAN;
    }
    let place = share * (keys.len() - 1) as f64;
    let (_, &mut low, above) = keys.select_nth_unstable(place as usize);
    let (low, high) = (value(low), value(above.iter().copied().min().unwrap_or(low)));
    low + place.fract() * (high - low)
}

/// The middles of `count` equal parts of sorted values, of which there must be one.
pub fn spread_over(sorted: &[f64], count: usize) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |part| sorted[(2 * part + 1) * sorted.len() / (2 * count)])
}
