//! Order statistics.

pub fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// As NumPy's, between the two nearest values. NaN if there are none.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let place = share * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    low + place.fract() * (high - low)
}

/// The middles of `count` equal parts of sorted values, of which there must be one.
pub fn spread_over(sorted: &[f64], count: usize) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |part| sorted[(2 * part + 1) * sorted.len() / (2 * count)])
}
