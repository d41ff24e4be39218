//! The one walk over protein pairs. Rows are independent, so any range of them can be scored on any
//! thread or machine with the same result.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Simd, dispatch};

use super::layout::{Layout, Row};
use super::ranking::{Estimate, Key, Precision, Ranking};
use crate::{Job, Result, vector};

/// What scoring a pair costs, in co-occurrences. It only makes progress even.
const PAIR_COST: usize = 16;

pub trait RowScore: Send + Sync + 'static {
    /// Working space of one thread.
    type Scratch: Default;
    const PRECISION: Precision;

    /// Lists the row's partners. A pair that is sure to score below `floor` may be left out.
    #[inline(always)]
    fn find_partners<S: Simd>(
        &self,
        simd: S,
        layout: &Layout,
        _floor: Option<f64>,
        _: &mut Self::Scratch,
        row: &mut Row,
    ) {
        row.find_all(simd, layout);
    }

    /// Fills in one estimate for each of the row's partners; they start at 0.
    fn score_row<S: Simd>(
        &self,
        simd: S,
        walk: Walk,
        scratch: &mut Self::Scratch,
        estimates: &mut [Estimate],
    ) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub layout: &'a Layout,
    pub row: &'a Row,
    pub job: &'a Job,
    /// A pair that is sure to score below this may be given −∞ instead.
    pub floor: Option<f64>,
}

/// Takes a scored row, and answers with the floor for later ones.
type Receiver<'a> = &'a (dyn Fn(&Row, &[Estimate]) -> Option<f64> + Sync);

/// A `RowScore` whose type is forgotten.
trait AnyScore: Send + Sync {
    fn precision(&self) -> Precision;
    fn walk(&self, layout: &Layout, rows: Range<usize>, job: &Job, to: Receiver) -> Result<()>;
}

impl<R: RowScore> AnyScore for R {
    fn precision(&self) -> Precision {
        R::PRECISION
    }

    fn walk(&self, layout: &Layout, rows: Range<usize>, job: &Job, to: Receiver) -> Result<()> {
        job.expect(rows.clone().map(|protein| work(layout, protein)).sum());
        let (level, next) = (vector::level(), AtomicUsize::new(0));
        let results = rayon::broadcast(|_| {
            let (mut row, mut scratch) = (Row::new(layout), R::Scratch::default());
            let (mut estimates, mut floor) = (Vec::new(), None);
            loop {
                // Rare proteins come first: they have the best pairs, which raise the floor.
                let Some(protein) = rows.clone().nth_back(next.fetch_add(1, Relaxed)) else {
                    return Ok(());
                };
                row.start(layout, protein);
                dispatch!(level, simd => {
                    self.find_partners(simd, layout, floor, &mut scratch, &mut row);
                });
                estimates.clear();
                estimates.resize(row.partners.len(), Estimate::default());
                let walk = Walk { layout, row: &row, job, floor };
                dispatch!(level, simd => self.score_row(simd, walk, &mut scratch, &mut estimates))?;
                floor = to(&row, &estimates);
                job.advance(work(layout, protein))?;
            }
        });
        results.into_iter().collect()
    }
}

fn most_pairs(layout: &Layout, protein: usize) -> usize {
    layout.meetings(protein).min(protein)
}

fn work(layout: &Layout, protein: usize) -> u64 {
    (layout.meetings(protein) + PAIR_COST * most_pairs(layout, protein)) as u64
}

/// Scores nothing, for counting pairs.
struct Unscored;

impl RowScore for Unscored {
    type Scratch = ();
    const PRECISION: Precision = Precision::Double;

    fn score_row<S: Simd>(&self, _: S, _: Walk, (): &mut (), _: &mut [Estimate]) -> Result<()> {
        Ok(())
    }
}

/// A score that is ready to be computed. There is a row for each protein, and each pair is in one.
pub struct Engine {
    layout: Layout,
    score: Box<dyn AnyScore>,
}

impl Engine {
    pub(super) fn new(layout: Layout, score: impl RowScore) -> Self {
        Self { layout, score: Box::new(score) }
    }

    pub fn precision(&self) -> Precision {
        self.score.precision()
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
        let counts = Mutex::new(vec![0; self.rows().len()]);
        Unscored.walk(&self.layout, self.rows(), job, &|row, _| {
            counts.lock().unwrap()[row.protein] = row.partners.len() as u64;
            None
        })?;
        Ok(counts.into_inner().unwrap())
    }

    /// For each protein, its `count` best partners with a positive score, padded with scores of 0.
    /// Which of several partners tied for the last place is kept depends on the threads.
    pub fn best_partners(&self, count: usize, job: &Job) -> Result<Vec<(u32, f64)>> {
        let proteins = self.rows().len();
        let shortlists = Mutex::new((vec![(0, 0.0); proteins * count], vec![0.0; proteins]));
        let given = &self.layout.given_protein;
        self.score.walk(&self.layout, self.rows(), job, &|row, estimates| {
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
            None
        })?;
        Ok(shortlists.into_inner().unwrap().0)
    }

    /// The best `top` pairs of some rows, best first.
    pub fn rank(&self, rows: Range<usize>, top: usize, job: &Job) -> Result<Vec<Key>> {
        let (ranking, precision) = (Mutex::new(Ranking::new(top)), self.precision());
        let given = &self.layout.given_protein;
        self.score.walk(&self.layout, rows, job, &|row, estimates| {
            let key = |(&partner, &estimate): (&u32, &Estimate)| {
                precision.pack(given[row.protein], given[partner as usize], estimate)
            };
            let mut ranking = ranking.lock().unwrap();
            let floor = |ranking: &Ranking| Some(precision.unpack(ranking.best_dropped()?).2.score);
            // A score may still round up to the floor.
            let least = floor(&ranking).map_or(f64::MIN, |floor| floor - 1e-6 * floor.abs());
            let pairs = row.partners.iter().zip(estimates);
            ranking.extend(pairs.filter(|pair| pair.1.score >= least).map(key));
            floor(&ranking)
        })?;
        ranking.into_inner().unwrap().finish(job)
    }
}
