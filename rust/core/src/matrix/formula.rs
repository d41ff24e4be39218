//! What a score of presence and absence supplies: its margins, its value, and a bound on that.

use fearless_simd::Simd;

use super::layout::Layout;
use super::real::Real;
use super::row::Pair;
use super::trials::Trials;

/// It must give 0 in a trial that has no cell at all.
pub trait Formula: Send + Sync + 'static {
    /// Whatever can be known of one block of trials without going through the pairs.
    type Margins<T: Trials>: Send + Sync;
    const HAS_CEILING: bool = false;
    /// Whether its bound asks for `Events::most`, which takes time to count.
    const NEEDS_MOST: bool = false;

    /// May remove cells that should not count as co-occurrences.
    fn margins<T: Trials, S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        cells: &mut [T::Cell],
    ) -> (Self::Margins<T>, LeastMargins);

    /// Starts to load the margins that `score` will soon need.
    fn prefetch<T: Trials>(_margins: &Self::Margins<T>, _pair: &Pair) {}

    /// The sum of a pair's scores in the trials, given its co-occurrences in each.
    fn score<T: Trials, S: Simd>(
        &self,
        simd: S,
        block: &Block<T, Self>,
        pair: &Pair,
        k: &mut T::Margin,
        wanted: Wanted,
    ) -> f64;

    /// The computed scores of all trials add up to at most this for each of the pair's events.
    fn most_of_event<R: Real>(&self, events: Events<R>) -> R;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// Any number that is no smaller will do, if the formula has one that costs less. It is to be
    /// compared with this mean.
    Ceiling(f64),
    Sum,
    /// Each trial's score must also take the place of its co-occurrences.
    Each,
}

pub struct Block<T: Trials, F: Formula + ?Sized> {
    pub cells: Vec<T::Cell>,
    pub margins: F::Margins<T>,
}

/// Factors of an event's expected count, none larger than in any trial in which the event occurs.
#[derive(Default)]
pub struct LeastMargins {
    /// A co-occurrence has the factors of its two proteins.
    pub of_protein: Vec<f32>,
    /// A prey in a bait's run has its own and the run's. Empty if the formula ignores baits.
    pub of_run: Vec<f32>,
    /// If the product of the factors is to be divided by a total, the greatest that it gets.
    pub total: f64,
    /// For each protein, the least that it loses as a bait in a trial that has its partner, and in
    /// how many trials it is itself. Empty if the formula has no losses.
    pub losses: Vec<(f32, f32)>,
    /// If a protein's factor is a usual one instead: the most that the trials with a smaller one
    /// add to any of its pairs, all together.
    pub excess: Vec<f32>,
}

impl LeastMargins {
    /// Those of two blocks together.
    pub fn join(mut self, other: Self) -> Self {
        let factors = self.of_protein.iter_mut().chain(&mut self.of_run);
        for (factor, &other) in factors.zip(other.of_protein.iter().chain(&other.of_run)) {
            *factor = factor.min(other);
        }
        for (loss, other) in self.losses.iter_mut().zip(other.losses) {
            *loss = (loss.0.min(other.0), loss.1 + other.1);
        }
        self.excess.iter_mut().zip(other.excess).for_each(|(excess, other)| *excess += other);
        Self { total: self.total.max(other.total), ..self }
    }
}

/// Events of one kind, for several pairs at once.
#[derive(Clone, Copy)]
pub struct Events<R> {
    pub are_spokes: bool,
    pub factors: [R; 2],
    /// How many a trial has at most, and on average.
    pub most: R,
    pub mean: R,
    pub total: f64,
}
