//! The test between two sets of runs: a moderated t (Smyth, SAGMB 3:3, 2004), whose prior variance
//! follows the level. Swapping the sets flips its sign and changes nothing else.

use super::linear::{Mean, Solver};
use super::special::student_score;
use super::sums::{Column, Runs, Sums};

/// A weight below this is what rounding leaves of a run that was taken out of a sum.
const NONE: f64 = 1e-9;
/// More than this share of a side's runs is most of them.
const MOST: f64 = 0.6;
/// The variance of an absent intensity's logarithm, in one run.
const ABSENT: f64 = 2.5;
/// The trend of the variances counts as so many degrees of freedom beside a protein's own.
const PRIOR_DF: f64 = 2.0;
const MOST_BINS: usize = 8;
/// The tails have so many degrees of freedom more than the replicates give.
const TAIL_DF: f64 = 10.0;

/// One protein. Side 0 is the reference. The levels are NaN if no batch compares the sides.
#[derive(Clone, Copy, Default)]
pub struct Test {
    pub levels: [f64; 2],
    /// The variance of their difference, by the noise between replicates.
    pub variance: f64,
    /// The same, though it be less than Poisson's.
    pub noise: f64,
    /// Poisson's variance, or that of an absent intensity.
    pub fixed: f64,
    df: f64,
    squares: f64,
    /// The share of each side's runs that saw the protein.
    pub seen: [f64; 2],
    /// The standard deviation of the reference's levels.
    pub scatter: f64,
}

impl Test {
    pub fn effect(&self) -> f64 {
        self.levels[1] - self.levels[0]
    }

    pub fn top(&self) -> f64 {
        self.levels[0].max(self.levels[1])
    }

    /// Whether most runs of both sides saw it.
    fn is_whole(&self) -> bool {
        self.seen[0].min(self.seen[1]) > MOST
    }

    /// The normal score, if preparations differ by `between` as well, as a variance.
    pub fn score(&self, between: f64) -> f64 {
        let total = self.variance + between;
        // Satterthwaite's degrees of freedom.
        let df = total * total
            / (self.variance.powi(2) / (self.df + TAIL_DF) + between.powi(2) / TAIL_DF);
        student_score(self.effect() / total.sqrt(), df)
    }

    /// Whether most runs saw the protein, and both sides have an amount.
    pub fn has_ratio(&self) -> bool {
        self.is_whole() && self.levels[0].min(self.levels[1]) > NONE
    }

    /// The ratio of the amounts as a logarithm, and its variance.
    pub fn ratio(&self) -> Option<(f64, f64)> {
        self.has_ratio().then(|| {
            let [b, a] = self.levels.map(f64::exp_m1);
            ((a / b).ln(), self.variance * (1.0 + 1.0 / a) * (1.0 + 1.0 / b))
        })
    }
}

/// What is wanted of each row's levels and scatter. `variance` is still that for runs of variance 1.
pub fn estimate<T>(
    runs: &Runs<'_>,
    mut columns: Vec<Column>,
    rows: usize,
    wanted: impl Fn(Test) -> T,
) -> Vec<T> {
    columns.retain(|column| column.runs.0[0] > NONE);
    columns.sort_by_key(|column| (column.batch, column.set));
    let entry =
        |set, column: &Column, row: usize| Entry { set, runs: column.runs, sums: column.sums[row] };
    // The usual design takes the same steps, but with sizes that let the compiler unroll them.
    if let [b, a] = &columns[..]
        && (b.set, a.set, b.batch) == (0, 1, a.batch)
    {
        let test = |row| {
            let batch = [entry(0, b, row), entry(1, a, row)];
            let (means, equations) = (&mut [Mean::default(); 2], &mut [0.0; 9]);
            wanted(test(runs, std::iter::once(&batch[..]), means, Solver::new(2, equations)))
        };
        return (0..rows).map(test).collect();
    }
    let sizes: Vec<_> = columns.chunk_by(|a, b| a.batch == b.batch).map(<[_]>::len).collect();
    let sets = columns.iter().fold(2, |sets, column| sets.max(column.set + 1));
    let (mut entries, mut means) = (Vec::new(), vec![Mean::default(); columns.len()]);
    let mut equations = vec![0.0; (sets + 1).pow(2)];
    let test = |row| {
        entries.clear();
        entries.extend(columns.iter().map(|column| entry(column.set, column, row)));
        let mut rest = &entries[..];
        let batches = sizes.iter().map(|&size| rest.split_off(..size).unwrap_or_default());
        wanted(test(runs, batches, &mut means, Solver::new(sets, &mut equations)))
    };
    (0..rows).map(test).collect()
}

/// One protein of a column.
struct Entry {
    set: usize,
    runs: Sums,
    sums: Sums,
}

/// One protein's test. `means` is room for those of a batch.
#[inline(always)]
fn test<'a>(
    runs: &Runs<'_>,
    batches: impl ExactSizeIterator<Item = &'a [Entry]>,
    means: &mut [Mean],
    mut solver: Solver<'_>,
) -> Test {
    let has_batches = batches.len() > 1;
    // For each side: its weight, and its weighted share seen, level, squares, gap and noise.
    let mut sides = [[0.0; 6]; 2];
    for batch in batches {
        let is_seen = |entry: &Entry| entry.sums.0[0] > NONE;
        // A plex that lacks an intensity altogether says nothing of it.
        if !runs.counts && has_batches && !batch.iter().any(is_seen) {
            continue;
        }
        let means = &mut means[..batch.len()];
        for (own, entry) in means.iter_mut().zip(batch) {
            *own = mean(entry, runs.miss);
        }
        // What a shallow side could not have seen is no change.
        let seen = batch.iter().zip(&*means).filter(|(entry, _)| is_seen(entry));
        let lowest = seen.fold(f64::MAX, |lowest, (_, mean)| lowest.min(mean.level));
        for (entry, mean) in batch.iter().zip(&mut *means).filter(|pair| pair.0.set < 2) {
            mean.level = mean.level.min(if is_seen(entry) { f64::MAX } else { lowest });
            let [weight, gap, noise] = entry.runs.0;
            let own = [weight, entry.sums.0[0], weight * mean.level, mean.squares, gap, noise];
            sides[entry.set].iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        }
        solver.add_batch(means);
    }
    solver.solve();
    let (effect, variance) = solver.effect(1).unwrap_or((f64::NAN, f64::NAN));
    let middle = sides.iter().map(|side| side[2] / side[0]).sum::<f64>() / 2.0;
    let low = (middle - effect.abs() / 2.0).clamp(0.0, f64::MAX);
    let levels = if effect > 0.0 { [low, low + effect] } else { [low - effect, low] };
    // Counts are no surer than Poisson's law. An absent intensity lies anywhere below its limit.
    let fixed = |[weight, seen, _, _, gap, noise]: [f64; 6]| match (runs.counts, seen > NONE) {
        (true, _) => slope(middle) * (1.0 - slope(middle)) * noise / (weight * weight),
        (false, false) => ABSENT * slope(gap / weight).powi(2) / weight,
        (false, true) => 0.0,
    };
    // Carry-over into one run of the lower side has raised its mean already.
    let [lower, higher] = if effect > 0.0 { sides } else { [sides[1], sides[0]] };
    let is_steady = runs.spares && higher[1] > 2.5 && higher[1] > higher[0] - NONE;
    let allowed = (higher[3] + 1.0) * (lower[0] - 1.0).max(0.0);
    let spared = if is_steady { (lower[3] - allowed).max(0.0) } else { 0.0 };
    Test {
        levels,
        variance,
        noise: 0.0,
        fixed: fixed(sides[0]) + fixed(sides[1]),
        df: solver.df,
        squares: solver.squares - spared,
        seen: [sides[0][1] / sides[0][0], sides[1][1] / sides[1][0]],
        scatter: (sides[0][3] / sides[0][0]).sqrt(),
    }
}

/// The share of a relative change in amount that shows at a level.
fn slope(level: f64) -> f64 {
    1.0 - (-level).exp()
}

/// A gap lies below the detection limit, unless most replicates saw far more: then it is a miss.
#[inline(always)]
fn mean(entry: &Entry, miss: f64) -> Mean {
    let (Sums([weight, gap, _]), Sums([seen, sum, squares])) = (entry.runs, entry.sums);
    let mut mean = Mean { set: entry.set, weight, level: gap / weight, squares: 0.0 };
    if seen > NONE {
        let (level, share) = (sum / seen, seen / weight);
        let below = (level - mean.level).clamp(0.0, if share > MOST { miss } else { f64::MAX });
        mean.level = level - (1.0 - share) * below;
        mean.squares = (squares - sum * level + seen * (1.0 - share) * below * below).max(0.0);
    }
    mean
}

/// Scales each variance by the protein's own scatter, averaged with that of others at its level.
pub fn moderate(runs: &Runs<'_>, tests: &mut [Test], teaches: impl Fn(usize) -> bool) {
    let has_replicates = tests.iter().any(|test| test.df >= 0.5);
    let point = |test: &Test| {
        let level = test.top();
        // With one run a side, most of the differences are noise.
        let alone = [level, (test.effect().powi(2) / test.variance).min(1.0), 1.0];
        if has_replicates { [level, test.squares, test.df] } else { alone }
    };
    let trend = |with_gaps: bool| {
        let used = |&(row, test): &(usize, &Test)| teaches(row) && (with_gaps || test.is_whole());
        let points = tests.iter().enumerate().filter(used).map(|(_, test)| point(test));
        let mut kept = Vec::with_capacity(tests.len());
        kept.extend(points.filter(|point| point[0] > NONE && point[2] > NONE));
        Trend::of(kept)
    };
    // Gaps among intensities scatter far more than values do, and must not hide changes of those.
    let (of_all, of_whole) = (trend(true), (!runs.counts).then(|| trend(false)));
    for test in tests {
        let trend = of_whole
            .as_ref()
            .filter(|trend| test.is_whole() && !trend.0.is_empty())
            .unwrap_or(&of_all);
        let noise =
            test.variance * (test.squares + PRIOR_DF * trend.at(test.top())) / (test.df + PRIOR_DF);
        test.noise = if runs.counts { noise } else { noise + test.fixed };
        test.variance = test.noise.max(test.fixed) + NONE;
    }
}

/// The variance between replicates as it changes with the level: in bins, and straight between.
struct Trend(Vec<(f64, f64)>);

impl Trend {
    /// From proteins' levels, squares and degrees of freedom.
    fn of(points: Vec<[f64; 3]>) -> Self {
        // Floats from 0 up sort as their bits do.
        let mut levels: Vec<_> = points.iter().map(|point| point[0].to_bits()).collect();
        levels.sort_unstable();
        let count = (points.len().isqrt() / 3).clamp(1, MOST_BINS);
        // Levels that only rounding sets apart stay in one bin.
        let edge = |bin| {
            let place = bin as f64 / count as f64 * (levels.len() - 1) as f64;
            let [low, high] = [0, 1].map(|next| f64::from_bits(levels[place as usize + next]));
            low + place.fract() * (high - low) + NONE
        };
        let (edges, mut bins): (Vec<_>, _) =
            ((1..count).map(edge).collect(), vec![[0.0; 3]; count]);
        for [level, squares, df] in points {
            let bin = &mut bins[edges.iter().filter(|&&edge| edge < level).count()];
            bin.iter_mut().zip([df * level, squares, df]).for_each(|(sum, own)| *sum += own);
        }
        bins.retain(|bin| bin[2] > 0.0);
        Self(bins.iter().map(|[level, squares, df]| (level / df, squares / df)).collect())
    }

    fn at(&self, level: f64) -> f64 {
        let next = self.0.iter().filter(|knot| knot.0 < level).count();
        match (self.0.get(next.wrapping_sub(1)), self.0.get(next)) {
            (Some(low), Some(high)) => {
                low.1 + (level - low.0) / (high.0 - low.0) * (high.1 - low.1)
            }
            (low, high) => low.or(high).map_or(1.0, |knot| knot.1),
        }
    }
}

/// The least variance between preparations with which one side's `rank`-th best protein has at most
/// the normal score `expected`. `side` is 1 for gains over the reference, or −1.
pub fn excess<'a>(
    of: impl Iterator<Item = &'a Test>,
    side: f64,
    rank: usize,
    expected: f64,
) -> f64 {
    let needed = |test: &Test| ((side * test.effect()).max(0.0) / expected).powi(2) - test.variance;
    let mut needed: Vec<_> = of.map(needed).filter(|&needed| needed > 0.0).collect();
    let Some(place) = needed.len().checked_sub(rank) else { return 0.0 };
    *needed.select_nth_unstable_by(place, f64::total_cmp).1
}
