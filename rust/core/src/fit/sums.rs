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

fn total(groups: &[&Group]) -> Group {
    let mut runs = Sums::default();
    for group in groups {
        runs.add(group.runs, 1.0);
    }
    let cells = groups.iter().flat_map(|group| &group.proteins);
    let span = groups.iter().map(|group| group.span()).max().unwrap_or(0);
    let mut proteins: Vec<(u32, Sums)>;
    // A slot for every protein is quicker than sorting, unless nearly all would stay empty.
    if groups.iter().map(|group| group.proteins.len()).sum::<usize>() > span / 4 {
        proteins = (0..span as u32).map(|protein| (protein, Sums::default())).collect();
        cells.for_each(|&(protein, sums)| proteins[protein as usize].1.add(sums, 1.0));
        proteins.retain(|found| found.1.0[0] > 0.0);
    } else {
        proteins = cells.copied().collect();
        proteins.sort_by_key(|found| found.0);
        proteins
            .dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1.add(next.1, 1.0)).is_some());
    }
    proteins.shrink_to_fit();
    Group { batch: groups[0].batch, runs, proteins }
}

impl Group {
    /// One more than its last protein.
    pub fn span(&self) -> usize {
        self.proteins.last().map_or(0, |last| last.0 as usize + 1)
    }

    /// Its sums for the proteins of `rows`, which must be in order.
    pub fn column(&self, set: usize, rows: &[u32]) -> Column {
        let mut sums = vec![Sums::default(); rows.len()];
        let (mut row, mut at) = (0, 0);
        while let (Some(&wanted), Some(&(protein, own))) = (rows.get(row), self.proteins.get(at)) {
            // No branch, as the processor could not foresee it.
            sums[row] = Sums(own.0.map(|sum| sum * f64::from(protein == wanted)));
            row += usize::from(wanted <= protein);
            at += usize::from(protein <= wanted);
        }
        Column { set, batch: self.batch, runs: self.runs, sums }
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
    /// Without those of the `parts` that are of its batch.
    pub fn less(mut self, parts: &[&Group], rows: &[u32]) -> Self {
        let parts = parts.iter().filter(|part| part.batch == self.batch);
        let Some(span) = parts.clone().map(|part| part.span()).max() else { return self };
        // Proteins that are no row go to a spare one, which is quicker than asking.
        let mut places = vec![rows.len() as u32; span];
        for (&row, place) in rows.iter().take_while(|&&row| (row as usize) < span).zip(0..) {
            places[row as usize] = place;
        }
        self.sums.push(Sums::default());
        for part in parts {
            self.runs.add(part.runs, -1.0);
            for &(protein, sums) in &part.proteins {
                self.sums[places[protein as usize] as usize].add(sums, -1.0);
            }
        }
        self.sums.pop();
        self
    }

    /// Takes in another column of the same rows.
    pub fn plus(mut self, other: Self) -> Self {
        self.runs.add(other.runs, 1.0);
        self.sums.iter_mut().zip(other.sums).for_each(|(own, other)| own.add(other, 1.0));
        self
    }
}
