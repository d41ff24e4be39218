//! Purification enrichment, PE (Collins et al., Mol Cell Proteomics 6:439, 2007).
//!
//! Each bait is first removed from its own runs. With h(λ) = log₁₀(1 − r + r / (1 − e^−λ)), a pair
//! scores k·h(fᵢ fⱼ G) for the k runs in which both are preys. Each run t with bait i adds
//! h(fⱼ sₜ nᵢ) if it holds j, and else log₁₀(1 − r), unless it is empty or j is never seen.
//!
//! sₜ: preys in run t. nᵢ: runs with bait i. G = Σ sₜ(sₜ − 1)/2. fⱼ = (cⱼ + q) / (Σc + Vq), where cⱼ
//! runs hold prey j, V preys are seen at all, and q is the pseudocounts.
//!
//! λ is a product of two factors that differ little between trials. So all trials of a pair lie on
//! one short piece of h, which is a polynomial in ln λ.

use std::f64::consts::{LOG10_E, PI};

use fearless_simd::Simd;

use super::detections::{in_runs, of_proteins, totals};
use crate::matrix::formula::{Block, Events, Formula, LeastMargins, Wanted};
use crate::matrix::layout::Layout;
use crate::matrix::real::Real;
use crate::matrix::row::Pair;
use crate::matrix::trials::{Trials, least_positive, per_trial, presence};
use crate::vector::prefetch;

/// On the scale of logarithms: how far the pieces' centres are apart, and how far each reaches.
const STEP: f64 = 1.0 / 16.0;
const REACH: f64 = 0.75;
const LAST_CENTRE: i32 = 256;
const TERMS: usize = 9;

pub struct Pe {
    r: f64,
    pseudocounts: f64,
    /// log₁₀(1 − r)
    miss: f64,
    /// The coefficients of each, lowest first.
    pieces: Vec<[f32; TERMS]>,
}

pub struct Margins<T: Trials> {
    /// fⱼ √G
    of_prey: Vec<Factor<T>>,
    /// sₜ nᵢ / √G
    of_run: Vec<Factor<T>>,
    /// For each protein, which of `shared` is 1 where it is seen, and which holds its score as the
    /// bait of a prey that it never finds.
    seen_and_missed: Vec<[usize; 2]>,
    shared: Vec<T::Margin>,
}

struct Factor<T: Trials> {
    /// Of the logarithm from the centre; 0 in a trial where the factor is absent.
    deviations: T::Margin,
    /// In steps.
    centre: i32,
    reach: f32,
    least: f32,
}

impl<T: Trials> Factor<T> {
    #[inline(always)]
    fn new<S: Simd>(simd: S, x: &T::Margin) -> Self {
        let (least, greatest) = (least_positive::<T, S>(simd, x), T::greatest(simd, x));
        let centre = ((least * greatest).ln() / 2.0 / STEP).round() as i32;
        let middle = (f64::from(centre) * STEP).exp();
        let deviations = per_trial!(simd, x => (x * middle.recip()).ln().or_zero(x.above(0.0)));
        let reach = (greatest / middle).max(middle / least).max(1.0).ln() as f32;
        Self { deviations, centre, reach, least: least as f32 }
    }
}

/// Interpolates h at Chebyshev's nodes, by Newton's divided differences.
fn piece(r: f64, centre: i32) -> [f32; TERMS] {
    let nodes: [f64; TERMS] =
        std::array::from_fn(|node| REACH * ((node as f64 + 0.5) * PI / TERMS as f64).cos());
    let mut terms = nodes.map(|node| gain(r, (f64::from(centre) * STEP + node).exp()));
    for order in 1..TERMS {
        for at in (order..TERMS).rev() {
            terms[at] = (terms[at] - terms[at - 1]) / (nodes[at] - nodes[at - order]);
        }
    }
    for order in (0..TERMS - 1).rev() {
        for at in order..TERMS - 1 {
            terms[at] -= nodes[order] * terms[at + 1];
        }
    }
    // Smaller ones would lead to subnormal numbers, which are slow.
    terms.map(|term| if term.abs() < 1e-20 { 0.0 } else { term as f32 })
}

#[inline(always)]
fn polynomial<R: Real>(terms: &[f32; TERMS], x: R) -> R {
    let mut sum = x.constant(terms[TERMS - 1].into());
    for &term in terms[..TERMS - 1].iter().rev() {
        sum = sum.times_plus(x, x.constant(term.into()));
    }
    sum
}

/// h(λ), which is cut off long before it would shrink into subnormal numbers.
#[inline(always)]
fn gain<R: Real>(r: f64, expected: R) -> R {
    (expected.constant(r) / (-(-expected).at_least(-60.0)).exp_m1()).ln_1p() * LOG10_E
}

/// Most proteins have the same few margins of some kinds, which then stay in the cache.
fn share<Margin: PartialEq>(shared: &mut Vec<Margin>, margin: Margin) -> usize {
    shared.iter().take(16).position(|known| *known == margin).unwrap_or_else(|| {
        shared.push(margin);
        shared.len() - 1
    })
}

impl Pe {
    pub fn new(r: f64, pseudocounts: f64) -> Self {
        let pieces = (-LAST_CENTRE..=LAST_CENTRE).map(|centre| piece(r, centre)).collect();
        Self { r, pseudocounts, miss: (-r).ln_1p() * LOG10_E, pieces }
    }

    /// h of the product of two factors. The pieces are not precise enough for doubles.
    #[inline(always)]
    fn gains<T: Trials, S: Simd>(&self, simd: S, one: &Factor<T>, other: &Factor<T>) -> T::Margin {
        let (x, y, centre) = (&one.deviations, &other.deviations, one.centre + other.centre);
        match self.pieces.get((centre + LAST_CENTRE) as usize) {
            Some(piece) if T::COUNT > 1 && one.reach + other.reach <= REACH as f32 => {
                per_trial!(simd, x, y => polynomial(piece, x + y))
            }
            _ => per_trial!(simd, x, y => gain(self.r, (x + y + f64::from(centre) * STEP).exp())),
        }
    }
}

impl Formula for Pe {
    type Margins<T: Trials> = Margins<T>;

    #[inline(always)]
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> (Margins<T>, LeastMargins) {
        for cell in (0..layout.runs.count()).filter_map(|run| layout.own_cell(run)) {
            cells[cell] = T::Cell::default();
        }
        let sizes = in_runs::<T, S>(simd, layout, cells);
        let counts = of_proteins::<T, S>(simd, layout, cells);
        let (detections, meetings) = totals::<T, S>(simd, &sizes);

        let (mut total, mut least) = (detections, LeastMargins::default());
        let (mut seen_and_missed, mut shared) = (Vec::new(), Vec::new());
        // A prey can be missed only in a trial that has it, so empty ones set no bound.
        let empty = per_trial!(simd, detections => (detections.indicator() - 1.0) * 1e20);
        for (count, runs) in counts.iter().zip(layout.runs_of_bait.rows()) {
            let seen = per_trial!(simd, count => count.indicator());
            total = per_trial!(simd, total, seen => total + seen * self.pseudocounts);
            let mut missed = T::Margin::default();
            for size in runs.iter().map(|&run| &sizes[run as usize]) {
                missed = per_trial!(simd, missed, size => missed + size.indicator() * self.miss);
            }
            let lost = -T::greatest(simd, &per_trial!(simd, missed, empty => missed + empty));
            least.losses.push((lost as f32, T::total(simd, &seen) as f32));
            seen_and_missed.push([share(&mut shared, seen), share(&mut shared, missed)]);
        }

        let root = per_trial!(simd, meetings => meetings.at_least(1.0).sqrt());
        let [mut of_prey, mut of_run] = [counts.len(), sizes.len()].map(Vec::with_capacity);
        for c in &counts {
            let f = per_trial!(simd, c, total => ((c + self.pseudocounts) / total).or_zero(c.above(0.0)));
            of_prey.push(Factor::new(simd, &per_trial!(simd, f, root => f * root)));
        }
        for (size, &bait) in sizes.iter().zip(&layout.bait_of_run) {
            let runs = layout.runs_of_bait[bait as usize].len() as f64;
            of_run.push(Factor::new(simd, &per_trial!(simd, size, root => size * runs / root)));
        }
        least.of_protein = of_prey.iter().map(|factor| factor.least).collect();
        least.of_run = of_run.iter().map(|factor| factor.least).collect();
        (Margins { of_prey, of_run, seen_and_missed, shared }, least)
    }

    #[inline(always)]
    fn prefetch<T: Trials>(margins: &Margins<T>, pair: &Pair) {
        prefetch(&raw const margins.of_prey[pair.partner], size_of::<Factor<T>>());
        if let Some(spoke) = pair.spokes.first() {
            prefetch(&raw const margins.of_run[spoke.run as usize], size_of::<Factor<T>>());
        }
    }

    #[inline(always)]
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        Block { cells, margins }: &Block<T, Self>,
        pair: &Pair,
        k: &mut T::Margin,
        _: Wanted,
    ) -> f64 {
        let Margins { of_prey, of_run, seen_and_missed, shared } = margins;
        let [seen_i, missed_i] = seen_and_missed[pair.protein].map(|kind| &shared[kind]);
        let [seen_j, missed_j] = seen_and_missed[pair.partner].map(|kind| &shared[kind]);
        let gains = self.gains(simd, &of_prey[pair.protein], &of_prey[pair.partner]);
        *k = per_trial!(simd, k, gains, seen_i, missed_i, seen_j, missed_j => {
            k.times_plus(gains, missed_i.times_plus(seen_j, missed_j * seen_i))
        });
        for spoke in pair.spokes {
            let found = presence::<T, S>(simd, &cells[spoke.cell as usize]);
            let gains =
                self.gains(simd, &of_prey[spoke.prey as usize], &of_run[spoke.run as usize]);
            *k = per_trial!(simd, k, found, gains => found.times_plus(gains - self.miss, k));
        }
        T::total(simd, k)
    }

    /// h falls with λ. A bait that finds its prey also makes up for a miss. The error of a piece
    /// follows h at its start, where λ is 0.43 times as large.
    #[inline(always)]
    fn most_of_event<R: Real>(&self, Events { are_spokes, factors, .. }: Events<R>) -> R {
        let made_up = if are_spokes { -self.miss } else { 0.0 };
        let expected = factors[0] * factors[1];
        let error = (expected.at_least(14.0) * -0.43).at_least(-20.0).exp() * (2.5e-3 * self.r);
        gain(self.r, expected) + error + made_up
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_follow_h_and_stay_below_the_bound() {
        for pe in [1e-4, 0.3, 0.62, 0.999_999].map(|r| Pe::new(r, 10.0)) {
            for (piece, centre) in pe.pieces.iter().zip(-LAST_CENTRE..) {
                for x in (-50..=50).map(|at| f64::from(at) * REACH / 50.0) {
                    let at = |x: f64| (f64::from(centre) * STEP + x).exp();
                    let (ours, exact) = (polynomial(piece, x), gain(pe.r, at(x)));
                    assert!((ours - exact).abs() * at(x).clamp(1.0, 99.0) < 5e-6, "{}", at(x));
                    // No pair's least λ is more than a step above its centre.
                    let (factors, are_spokes) = ([at(x.min(STEP)), 1.0], false);
                    let events = Events { are_spokes, factors, most: 1.0, mean: 1.0, total: 1.0 };
                    assert!(ours <= pe.most_of_event(events) * 1.0005, "{}", at(x));
                }
            }
        }
    }
}
