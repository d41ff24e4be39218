//! The one walk over protein pairs. Rows are independent, so any range of them can be scored on any
//! thread or machine with the same result.

use std::iter::{StepBy, repeat_with};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::layout::Layout;
use super::ranking::{Estimate, Key, Precision, Ranking};
use super::row::Row;
use crate::{Job, Result, vector};

/// What scoring a pair costs, in co-occurrences. It only makes progress even.
const PAIR_COST: usize = 16;

/// A thread takes so many rows in turn, so that a score can share work among them.
pub const ROWS_IN_TURN: usize = 4;

pub trait RowScore: Send + Sync + 'static {
    /// Working space of one thread.
    type Scratch: Default;
    const PRECISION: Precision;

    /// Lists the row's partners, and gives an estimate for each.
    fn score_row<S: Simd>(
        &self,
        simd: S,
        walk: Walk,
        row: &mut Row,
        scratch: &mut Self::Scratch,
    ) -> Result<Vec<Estimate>>;
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub layout: &'a Layout,
    pub job: &'a Job,
    /// A pair that is sure to score below this need not be listed.
    pub floor: Option<f64>,
}

/// Some rows, with what is done once each is scored.
struct Task<'a> {
    rows: StepBy<Range<usize>>,
    floor: &'a (dyn Fn() -> Option<f64> + Sync),
    receive: &'a (dyn Fn(&Row, &[Estimate]) + Sync),
}

/// A `RowScore` whose type is forgotten.
trait AnyScore: Send + Sync {
    fn walk(&self, layout: &Layout, task: Task, job: &Job) -> Result<()>;
}

impl<R: RowScore> AnyScore for R {
    fn walk(&self, layout: &Layout, task: Task, job: &Job) -> Result<()> {
        job.expect(task.rows.clone().map(|protein| work(layout, protein)).sum());
        let (level, next) = (vector::level(), AtomicUsize::new(0));
        let results = rayon::broadcast(|_| {
            let (mut row, mut scratch) = (Row::default(), R::Scratch::default());
            // Rare proteins come first: they have the best pairs, which raise the floor.
            let turns = repeat_with(|| next.fetch_add(ROWS_IN_TURN, Relaxed));
            let places = turns.flat_map(|first| first..first + ROWS_IN_TURN);
            for protein in places.map_while(|place| task.rows.clone().nth_back(place)) {
                row.start(layout, protein);
                let walk = Walk { layout, job, floor: (task.floor)() };
                let estimates =
                    dispatch!(level, simd => self.score_row(simd, walk, &mut row, &mut scratch))?;
                (task.receive)(&row, &estimates);
                job.advance(work(layout, protein))?;
            }
            Ok(())
        });
        results.into_iter().collect()
    }
}

fn most_pairs(layout: &Layout, protein: usize) -> usize {
    layout.meetings[protein].min(protein)
}

fn work(layout: &Layout, protein: usize) -> u64 {
    (layout.meetings[protein] + PAIR_COST * most_pairs(layout, protein)) as u64
}

/// A score that is ready to be computed. There is a row for each protein, and each pair is in one.
pub struct Engine {
    layout: Layout,
    score: Box<dyn AnyScore>,
    pub precision: Precision,
}

impl Engine {
    pub(super) fn new<R: RowScore>(layout: Layout, score: R) -> Self {
        Self { layout, score: Box::new(score), precision: R::PRECISION }
    }

    fn rows(&self) -> Range<usize> {
        0..self.layout.proteins.count()
    }

    /// For each row, roughly how long it takes.
    pub fn work(&self) -> Vec<u64> {
        self.rows().map(|protein| work(&self.layout, protein)).collect()
    }

    /// For each row, a bound on its pairs that needs no walk.
    pub fn most_pairs(&self) -> Vec<u64> {
        self.rows().map(|protein| most_pairs(&self.layout, protein) as u64).collect()
    }

    /// For each row, its pairs.
    pub fn count_pairs(&self, job: &Job) -> Result<Vec<u64>> {
        let layout = &self.layout;
        let count = |row: &mut Row, protein| {
            row.start(layout, protein);
            row.find_all(layout);
            job.advance(work(layout, protein)).map(|()| row.partners.len() as u64)
        };
        job.expect(self.work().iter().sum());
        self.rows().into_par_iter().map_init(Row::default, count).collect()
    }

    /// For each protein, its `count` best partners with a positive score, padded with scores of 0.
    /// Which of several partners tied for the last place is kept depends on the threads.
    pub fn best_partners(&self, count: usize, job: &Job) -> Result<Vec<(u32, f64)>> {
        let proteins = self.rows().len();
        let shortlists = Mutex::new((vec![(0, 0.0); proteins * count], vec![0.0; proteins]));
        let given = &self.layout.given_protein;
        let receive = &|row: &Row, estimates: &[Estimate]| {
            let (lists, worst) = &mut *shortlists.lock().unwrap();
            for (&partner, &Estimate { score, .. }) in row.partners.iter().zip(estimates) {
                for (one, other) in
                    [(row.protein, partner as usize), (partner as usize, row.protein)]
                {
                    if score > worst[one] {
                        let list = &mut lists[given[one] as usize * count..][..count];
                        let mut place = count - 1;
                        while place > 0 && list[place - 1].1 < score {
                            list[place] = list[place - 1];
                            place -= 1;
                        }
                        list[place] = (given[other], score);
                        worst[one] = list[count - 1].1;
                    }
                }
            }
        };
        let task = Task { rows: self.rows().step_by(1), floor: &|| None, receive };
        self.score.walk(&self.layout, task, job)?;
        Ok(shortlists.into_inner().unwrap().0)
    }

    /// Puts the best `top` pairs of some rows into `keys`, best first, and tells how many they are.
    /// Those that score below `least` may be left out.
    pub fn rank(
        &self,
        rows: StepBy<Range<usize>>,
        top: usize,
        least: Option<f64>,
        keys: &mut [Key],
        job: &Job,
    ) -> Result<usize> {
        let (ranking, given) = (Mutex::new(Ranking::new(keys, top)), &self.layout.given_protein);
        let floor = &|| {
            let dropped = ranking.lock().unwrap().dropped;
            let floor = dropped.map(|key| self.precision.unpack(key).2.score).or(least)?;
            // A score may still round up to the floor.
            Some(floor - 1e-6 * floor.abs())
        };
        let receive = &|row: &Row, estimates: &[Estimate]| {
            let least = floor().unwrap_or(f64::MIN);
            let mut keys = Vec::with_capacity(estimates.len());
            let pairs = row.partners.iter().zip(estimates).filter(|pair| pair.1.score >= least);
            keys.extend(pairs.map(|(&partner, &estimate)| {
                self.precision.pack(given[row.protein], given[partner as usize], estimate)
            }));
            ranking.lock().unwrap().extend(&keys);
        };
        self.score.walk(&self.layout, Task { rows, floor, receive }, job)?;
        ranking.into_inner().unwrap().finish(job)
    }
}
