//! The levels of replicates, added up for each protein that they saw.

use std::ops::Range;

use crate::sparse::Cells;

/// An intensity that is missing stands at this share of its run's detection limit.
const GAP: f64 = 0.2;

/// One quantity of a study. The slices have an entry for each run.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    /// Sorted by run, and then by protein.
    pub cells: Cells<'a>,
    /// Where each run's cells start, and where the last one's end.
    pub starts: &'a [usize],
    pub counts: bool,
    /// The value that stands for one pseudocount: the run's depth times c.
    pub units: &'a [f64],
    /// The detection limit; 0 for counts.
    pub limits: &'a [f64],
    /// 1, or less for a run that failed.
    pub weights: &'a [f64],
    pub batches: &'a [u32],
    /// How far below its replicates a gap lies at most, if most of them saw the protein.
    pub miss: f64,
    /// Whether the lower side's scatter is spared, as that of controls with carry-over.
    pub spares: bool,
}

impl Runs<'_> {
    pub fn span(&self, run: usize) -> Range<usize> {
        self.starts[run]..self.starts[run + 1]
    }

    /// The proteins that a run saw, with their levels if its depth is raised by `scale`.
    pub fn levels(&self, run: usize, scale: f64) -> impl Iterator<Item = (u32, f64)> + Clone {
        let (span, per_unit) = (self.span(run), 1.0 / (self.units[run] * scale));
        let values = self.cells.value[span.clone()].iter();
        let levels = values.map(move |value| (1.0 + value * per_unit).ln());
        self.cells.protein[span].iter().copied().zip(levels)
    }

    /// The runs added up, one group for each of their batches, in the order of those.
    pub fn groups(&self, runs: &[usize], scale: f64) -> Vec<Group> {
        let single = |&run: &usize| {
            let (weight, unit) = (self.weights[run], self.units[run] * scale);
            let sums = |level: f64| Sums([weight, weight * level, weight * level * level]);
            let gap = (GAP * self.limits[run] / unit).ln_1p();
            Group {
                batch: self.batches[run],
                runs: Sums([weight, weight * gap, weight / unit]),
                proteins: self.levels(run, scale).map(|(protein, y)| (protein, sums(y))).collect(),
            }
        };
        let singles: Vec<_> =
            runs.iter().filter(|&&run| self.weights[run] > 0.0).map(single).collect();
        if singles.len() == 1 { singles } else { by_batch(singles.iter()) }
    }
}

/// Of a protein: the weight of the runs that saw it, and their weighted levels and squared levels.
/// Of runs: their weight, the weighted level of a gap, and the weighted inverse of their unit.
#[derive(Clone, Copy, Default)]
pub struct Sums(pub [f64; 3]);

impl Sums {
    fn add(&mut self, other: Self, sign: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += sign * other);
    }
}

/// Runs of one batch, added up.
#[derive(Clone)]
pub struct Group {
    pub batch: u32,
    pub runs: Sums,
    /// In the order of the proteins.
    pub proteins: Vec<(u32, Sums)>,
}

/// The sum of the groups of each batch, in the order of the batches.
pub fn by_batch<'a>(groups: impl Iterator<Item = &'a Group>) -> Vec<Group> {
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|group| group.batch);
    groups.chunk_by(|a, b| a.batch == b.batch).map(total).collect()
}

/// Halving keeps the work near the number of cells, however many groups there are.
fn total(groups: &[&Group]) -> Group {
    match groups {
        [only] => (*only).clone(),
        [a, b] => a.plus(b),
        _ => total(&groups[..groups.len() / 2]).plus(&total(&groups[groups.len() / 2..])),
    }
}

impl Group {
    fn plus(&self, other: &Self) -> Self {
        let mut proteins = Vec::with_capacity(self.proteins.len() + other.proteins.len());
        let mut rest = other.proteins.iter().copied().peekable();
        for &(protein, mut sums) in &self.proteins {
            while let Some(next) = rest.next_if(|next| next.0 <= protein) {
                if next.0 == protein { sums.add(next.1, 1.0) } else { proteins.push(next) }
            }
            proteins.push((protein, sums));
        }
        proteins.extend(rest);
        let mut runs = self.runs;
        runs.add(other.runs, 1.0);
        Self { batch: self.batch, runs, proteins }
    }

    /// Its sums for the proteins of `rows`, which must be in order.
    pub fn column(&self, set: usize, rows: &[u32]) -> Column {
        let sums = vec![Sums::default(); rows.len()];
        let mut column = Column { set, batch: self.batch, runs: Sums::default(), sums };
        column.add(self, rows, 1.0);
        column
    }
}

/// A group as a test takes it, with an entry for each protein that is tested.
pub struct Column {
    /// 0 and 1 are the two sides. Further sets only lend their replicates, or link batches.
    pub set: usize,
    pub batch: u32,
    pub runs: Sums,
    pub sums: Vec<Sums>,
}

impl Column {
    pub fn add(&mut self, group: &Group, rows: &[u32], sign: f64) {
        self.runs.add(group.runs, sign);
        let mut rest = &group.proteins[..];
        // A pool of a whole screen is far longer than one bait's preys.
        let stride = (rest.len() / rows.len().max(1)).max(1);
        for (sums, &row) in self.sums.iter_mut().zip(rows) {
            while rest.get(stride).is_some_and(|ahead| ahead.0 <= row) {
                rest = &rest[stride..];
            }
            let near = &rest[..stride.min(rest.len())];
            if let Ok(at) = near.binary_search_by_key(&row, |found| found.0) {
                sums.add(near[at].1, sign);
            }
        }
    }
}
