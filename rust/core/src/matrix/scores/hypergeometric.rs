//! The upper tail of the hypergeometric distribution, in logarithms.
//!
//! Differences of log factorials would cancel to nothing in single precision. So the probability of
//! one 2 × 2 table is written, after Loader (2000), in terms of how far each cell x is from its
//! expectation E: ln P = w(a) + w(b) − Σ [(x + ½) ln(x/E) + c(x)], with c the remainder of
//! Stirling's formula. The tail is then summed outwards from there, on whichever side is shorter.
//!
//! Most pairs meet rarely, and no more than expected. For them it is quicker to count up from 0.

use std::f64::consts::TAU;

use crate::matrix::real::Real;

/// The term w of one margin of the table.
#[inline(always)]
pub fn log_weight<R: Real>(count: R, total: R) -> R {
    let rest = total - count;
    let shared = total.ln() * 1.5 - total.stirling_remainder() - TAU.ln() / 2.0;
    let remainders = count.stirling_remainder() + rest.stirling_remainder();
    remainders + (shared - (count * rest).ln()) * 0.5
}

/// (x + ½) ln(x/E) + c(x), given x − E.
#[inline(always)]
fn cell_term<R: Real>(x: R, expected: R, excess: R) -> R {
    // Stirling's ½ ln 2πx must vanish for an empty cell, as it does for x = 1/2π.
    let excess = R::choose(x.above(0.0), excess, excess + 1.0 / TAU);
    let log_ratio = (excess / expected).at_least(R::NEGLIGIBLE - 1.0).ln_1p();
    (x + 0.5).times_plus(log_ratio, x.stirling_remainder())
}

/// `cell_term` for a cell that is nearly always large and close to its expectation, and then needs
/// only a short series.
#[inline(always)]
fn large_cell_term<R: Real>(x: R, excess: R, wanted: R::Truth) -> R {
    let expected = x - excess;
    let reach = expected * R::SMALL - 1.0;
    if R::any(wanted & excess.exceeds(reach)) || R::any(wanted & (-excess).exceeds(reach)) {
        return cell_term(x, expected, excess);
    }
    let inverse = x.constant(1.0) / expected;
    let u = excess * inverse;
    let mut log_ratio = x.constant(1.0 / 5.0);
    for coefficient in [-1.0 / 4.0, 1.0 / 3.0, -1.0 / 2.0, 1.0] {
        log_ratio = log_ratio.times_plus(u, x.constant(coefficient));
    }
    let remainder = u.times_plus(x.constant(-1.0 / 12.0), x.constant(1.0 / 12.0)) * inverse;
    ((x + 0.5) * u).times_plus(log_ratio, remainder)
}

/// −ln P(K ≥ k), for `b` draws from `total` of which `a` are marked, given w(a) + w(b).
#[inline(always)]
pub fn surprise<R: Real>(k: R, a: R, b: R, log_weights: R, total: R) -> R {
    let neither = total - a - b + k;
    // K cannot be smaller than a k that leaves either of these cells empty.
    let could_be_less = k.above(0.0) & neither.above(0.0);
    if !R::any(could_be_less) {
        return k.constant(0.0);
    }
    let expected = a * b / total;
    let is_high = k.exceeds(expected);
    let back = R::choose(is_high, k.constant(0.0), k.constant(1.0));
    let (both, neither) = (k - back, neither - back);
    let (only_a, only_b, excess) = (a - both, b - both, both - expected);
    let log_first = log_weights
        - (cell_term(both, expected, excess) + large_cell_term(neither, excess, could_be_less))
        - large_cell_term(only_a, -excess, could_be_less)
        - large_cell_term(only_b, -excess, could_be_less);

    let falling = [R::choose(is_high, only_a, both), R::choose(is_high, only_b, neither)];
    let rising = [R::choose(is_high, both, only_a), R::choose(is_high, neither, only_b)];
    let log_tail = log_first + relative_tail(falling, rising, could_be_less).ln();
    let mut log_p = log_tail;
    if R::any(could_be_less & back.above(0.0)) {
        log_p = R::choose(is_high, log_tail, (-log_tail.exp()).ln_1p());
    }
    (-log_p).at_least(0.0).or_zero(could_be_less)
}

/// P(K ≥ k) in double precision.
pub fn tail(k: f64, a: f64, b: f64, total: f64) -> f64 {
    (-surprise(k, a, b, log_weight(a, total) + log_weight(b, total), total)).exp()
}

/// The tail's probability over that of its first table. Each further table has one less in the
/// `falling` cells and one more in the `rising` ones.
#[inline(always)]
fn relative_tail<R: Real>([mut p, mut q]: [R; 2], [mut r, mut s]: [R; 2], wanted: R::Truth) -> R {
    let mut sum = p.constant(1.0);
    let mut term = sum.or_zero(wanted);
    loop {
        for _ in 0..2 {
            (r, s) = (r + 1.0, s + 1.0);
            term = term * (p * q / (r * s));
            sum = sum + term;
            (p, q) = (p - 1.0, q - 1.0);
        }
        let matters = term.exceeds(sum * R::NEGLIGIBLE);
        if !R::any(matters) {
            return sum;
        }
        // Otherwise finished lanes would shrink into subnormal numbers, which are slow.
        term = term.or_zero(matters);
    }
}

/// 1 / P(K ≥ k) for k up to `most`.
///
/// It takes P(0) to P(k − 1) from 1, and needs a + b to be a `SMALL` share of the total, and an
/// expectation that eˣ can hold. ln P(0) = Σ ln(1 − 1/(total − i − j)) over i < a and j < b, which
/// is expanded about its middle term.
#[inline(always)]
pub fn odds_from_below<R: Real>(k: R, most: usize, a: R, b: R, total: R) -> R {
    let (one, rest) = (k.constant(1.0), total - (a + b));
    let unit = k.constant(2.0) / (total + rest + 1.0);
    let spread = a.times_plus(a, b * b) - 1.0;
    let log_none = (a * b * -unit) * (spread * (1.0 / 12.0)).times_plus(unit * unit, one);
    // P(1) + … + P(k − 1) in units of P(0), by Horner's rule.
    let (mut below, mut n) = (k.constant(0.0), k.constant(most as f64 - 1.0));
    for _ in 1..most {
        let before = n - 1.0;
        let ratio = (a - before) * (b - before) / (n * (rest + n));
        (below, n) = (below.times_plus(ratio, ratio).or_zero(k.exceeds(n)), before);
    }
    let (some, below) = (-log_none.exp_m1(), log_none.exp() * below);
    R::choose(k.above(0.0), one / (some - below).at_least(1e-30), one)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(k: f64, a: f64, b: f64, total: f64) -> f64 {
        -tail(k, a, b, total).ln()
    }

    #[test]
    fn gives_the_textbook_tails() {
        // Of the 70 ways to pick 4 of Fisher's 8 cups, 17 have at least 3 right and 53 at least 2.
        assert!((exact(4.0, 4.0, 4.0, 8.0) - 70f64.ln()).abs() < 1e-13);
        assert!((exact(3.0, 4.0, 4.0, 8.0) - (70f64 / 17.0).ln()).abs() < 1e-13);
        assert!((exact(2.0, 4.0, 4.0, 8.0) - (70f64 / 53.0).ln()).abs() < 1e-13);
        assert_eq!(exact(0.0, 4.0, 4.0, 8.0), 0.0);
        assert_eq!(exact(3.0, 8.0, 3.0, 8.0), 0.0);
    }
}
