//! The score of Hart, Lee and Marcotte (BMC Bioinformatics 8:236, 2007).
//!
//! −ln P(K ≥ k), where K is hypergeometric with aⱼ draws from N, of which aᵢ are marked.
//! k: runs that hold both proteins. aᵢ: all co-occurrences of protein i. N: all co-occurrences.

use std::f64::consts::{LN_2, TAU};

use fearless_simd::Simd;

use super::detections::{cooccurrences, for_each, in_runs};
use super::hypergeometric::{Side, surprise};
use crate::matrix::ensemble::{Block, Formula};
use crate::matrix::layout::{Layout, Pair};
use crate::matrix::real::Real;
use crate::matrix::shortlist::{Events, LeastMargins};
use crate::matrix::trials::Trials;

pub struct Hart;

pub struct Margins<T: Trials> {
    of_protein: Vec<T::Margin>,
    log_weights: Vec<T::Margin>,
    total: T::Margin,
}

impl<T: Trials> Margins<T> {
    /// From aᵢ and N.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, of_protein: Vec<T::Margin>, total: T::Margin) -> Self {
        let mut log_weights = of_protein.clone();
        for margin in &mut log_weights {
            for step in 0..T::steps(simd) {
                let side = Side::new(T::load(simd, margin, step), T::load(simd, &total, step));
                T::store(side.log_weight, margin, step);
            }
        }
        Self { of_protein, log_weights, total }
    }

    #[inline(always)]
    fn side<S: Simd>(&self, simd: S, protein: usize, step: usize) -> Side<T::Real<S>> {
        Side {
            count: T::load(simd, &self.of_protein[protein], step),
            log_weight: T::load(simd, &self.log_weights[protein], step),
        }
    }
}

impl Formula for Hart {
    type Margins<T: Trials> = Margins<T>;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> Margins<T> {
        let in_run = in_runs::<T, S>(simd, layout, cells);
        let of_protein = for_each::<T, S>(
            simd,
            layout.proteins.count(),
            #[inline(always)]
            |protein| {
                let mut margin = T::Margin::default();
                for place in &layout.proteins[protein] {
                    let (cell, size) = (cells[place.cell as usize], &in_run[place.run as usize]);
                    for step in 0..T::steps(simd) {
                        let others = T::load(simd, size, step) - 1.0;
                        T::add(simd, T::presence(simd, cell, step) * others, &mut margin, step);
                    }
                }
                margin
            },
        );
        Margins::new(simd, of_protein, cooccurrences::<T, S>(simd, &in_run))
    }

    #[inline(always)]
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        block: &Block<T, Self>,
        pair: &Pair,
        step: usize,
        k: T::Real<S>,
    ) -> T::Real<S> {
        let margins = &block.margins;
        let (a, b) =
            (margins.side(simd, pair.protein, step), margins.side(simd, pair.partner, step));
        surprise(k, a, b, T::load(simd, &margins.total, step))
    }

    /// The tail only shrinks with a smaller aᵢ or a larger N.
    fn least_margins<T: Trials>(&self, _: &Layout, margins: &Margins<T>) -> LeastMargins {
        let unit = T::values(&margins.total).fold(1.0, f64::max).sqrt().recip();
        let least = margins.of_protein.iter().map(|a| (T::least_above(a, 0.0) * unit) as f32);
        LeastMargins { of_protein: least.collect(), unit, ..Default::default() }
    }

    /// The score is convex in k, so each co-occurrence is worth at most 1/m of the score of m.
    /// Up to the mean, P(K ≥ m) ≥ ½. Beyond it, P(K = m) is at least
    /// ((aᵢ − m)(aⱼ − m)/N)ᵐ / m! × exp(−aᵢaⱼ / (N − aᵢ − aⱼ)).
    #[inline(always)]
    fn most_of_event<R: Real>(
        &self,
        Events { factors: [a, b], most: m, unit, .. }: Events<R>,
    ) -> R {
        let (only_a, only_b, neither) = (a - m * unit, b - m * unit, -((a + b) * unit) + 1.0);
        let shared = a * b / neither + (m * TAU).ln() * 0.5 + 1.0 / 12.0;
        let beyond = (m / (only_a * only_b)).ln() - 1.0 + shared / m;
        let holds = only_a.above(1e-9) & only_b.above(1e-9) & neither.above(0.5);
        let beyond = R::choose(holds, beyond, m.constant(f64::INFINITY));
        R::choose((a * b).exceeds(m * 1.001), m.constant(LN_2) / m, beyond)
    }

    /// The same two bounds in each trial, with ln k! ≤ k ln k − (k − 1) ln 2.
    #[inline(always)]
    fn ceiling<T: Trials, S: Simd>(
        simd: S,
        margins: &Margins<T>,
        pair: &Pair,
        counts: &T::Margin,
    ) -> Option<f64> {
        let mut sum = T::load(simd, counts, 0).constant(0.0);
        for step in 0..T::steps(simd) {
            let (k, total) = (T::load(simd, counts, step), T::load(simd, &margins.total, step));
            let a = T::load(simd, &margins.of_protein[pair.protein], step);
            let b = T::load(simd, &margins.of_protein[pair.partner], step);
            let (neither, pairings) = (total - a - b, (a - k + 1.0) * (b - k + 1.0));
            let beyond = k.times_plus((k * total / pairings).ln() - LN_2, a * b / neither + LN_2);
            let beyond = Real::choose(neither.above(0.0), beyond, k.constant(f64::INFINITY));
            let most = Real::choose((a * b).exceeds(k * total * 1.001), k.constant(LN_2), beyond);
            sum = sum + most.or_zero(k.above(0.0));
        }
        Some(sum.total())
    }
}
