//! One set of replicates against another, either of which may gain.

use super::quantile;
use super::special::{normal_score, normal_tails};
use super::sums::Runs;
use super::test::{Test, estimate, excess, moderate};
use crate::sparse::Cells;

/// The share of a normal distribution that lies one standard deviation out, on one side.
const FLANK: f64 = 0.16;
/// If both flanks are wider than the noise by more than this, they hold changes.
const WIDEST: f64 = 0.31;
/// What preparations differ by escapes the flanks of n proteins below about this over ⁴√n.
const UNSEEN: f64 = 0.25;
/// They also differ by at least this share of the usual clear change.
const OF_CHANGES: f64 = 1.0 / 12.0;
/// Few splits of the runs show little of the tail, so a clear decoy grows by this times its odds.
const STRETCH: f64 = 1.5;

/// One protein's test, with the error and the normal score that allow for the preparations.
pub struct Change {
    pub test: Test,
    pub error: f64,
    pub score: f64,
}

/// Tests the proteins of `rows` between the first two `sets` of runs. The others lend replicates.
///
/// The errors are learnt from the rows that `teach`. If `shuffles`, no p-value is below the share
/// of those that would be as sure with the runs shuffled.
pub fn compare(
    runs: &Runs<'_>,
    sets: &[Vec<usize>],
    rows: &[u32],
    teach: &[bool],
    shuffles: bool,
) -> Vec<Change> {
    let mut values = Values::of(runs, sets, rows);
    let chance = if shuffles { values.add_decoys(runs, sets, teach) } else { 0.0 };
    let mut tests = values.estimate(runs, sets);
    moderate(runs, &mut tests, |row| teach.get(row) == Some(&true));
    let taught = teach.iter().filter(|&&teaches| teaches).count().max(2) as f64;
    // By chance, one of the teachers has such a normal score.
    let clear = normal_score(1.0 / taught);
    let between = calibrate(&mut tests, teach, clear, UNSEEN / taught.powf(0.25));

    let (tests, decoys) = tests.split_at(rows.len());
    let stretch = (1.0 + STRETCH * chance).powi(-2);
    let sizes = |with_gaps: bool| {
        let size = |decoy: &Test| {
            let (size, mut stretched) = (decoy.score(between).abs(), *decoy);
            stretched.variance *= stretch;
            // A decoy may equal a protein, and then reaches its score whatever the rounding.
            1e-9 + if size > clear { stretched.score(between * stretch).abs() } else { size }
        };
        let mut sizes: Vec<_> =
            decoys.iter().filter(|decoy| with_gaps || decoy.has_ratio()).map(size).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        sizes
    };
    // Gaps are no reason to doubt a protein that has none.
    let (nulls, each) = ([sizes(true), sizes(false)], chance / taught);
    let change = |&test: &Test| {
        let (mut score, null) = (test.score(between), &nulls[usize::from(test.has_ratio())]);
        let luck = each * (null.len() - null.partition_point(|&size| size < score.abs())) as f64;
        if luck > 0.0 && luck > normal_tails(score) {
            score = normal_score(luck).copysign(score);
        }
        let error = if score.is_nan() { score } else { (test.variance + between).sqrt() };
        Change { test, error, score }
    };
    tests.iter().map(change).collect()
}

/// Fits the errors to the flanks of the teachers' effects. Gives the variance between preparations.
fn calibrate(tests: &mut [Test], teach: &[bool], clear: f64, least: f64) -> f64 {
    let teachers = || tests.iter().zip(teach).filter(|pair| *pair.1).map(|pair| pair.0);
    let whole = || teachers().filter(|test| test.has_ratio());
    let mut ts: Vec<_> = whole().map(|test| test.effect() / test.variance.sqrt()).collect();
    // The margin keeps a few changes, or the luck of a short list, from moving the errors.
    let (flank, margin) = (FLANK * ts.len() as f64, (ts.len() as f64).sqrt() / 2.0);
    // Either side may gain, so only the narrower flank may widen the errors.
    let rank = (flank + margin).ceil().max(1.0);
    let beyond = |side| excess(whole(), side, rank as usize, 1.0);
    let beyond = beyond(1.0).min(beyond(-1.0)).min(WIDEST * WIDEST);
    // Background that scatters as one block within the sides makes both flanks narrow.
    let share = (flank - margin) / ts.len() as f64;
    let mut wider = || quantile(&mut ts, 1.0 - share).max(-quantile(&mut ts, share));
    let width = if share > 0.0 { wider().min(1.0) } else { 1.0 };
    for test in tests.iter_mut() {
        test.variance = (test.variance * width * width).max(test.fixed).max(1e-9);
    }

    let teachers = tests.iter().zip(teach).filter(|pair| *pair.1).map(|pair| pair.0);
    let error = |test: &Test| (test.variance + beyond + least * least).sqrt();
    let is_clear = |test: &&Test| test.effect().abs() > clear * error(test);
    let mut changes: Vec<_> = teachers.filter(is_clear).map(|test| test.effect().abs()).collect();
    let usual = if changes.is_empty() { 0.0 } else { quantile(&mut changes, 0.5) };
    beyond + least.max(OF_CHANGES * usual).powi(2)
}

/// For each run of the study, its values of the tested proteins; none if it is in no set.
struct Values(Vec<Vec<f64>>);

impl Values {
    fn of(runs: &Runs<'_>, sets: &[Vec<usize>], rows: &[u32]) -> Self {
        // Proteins that are no row go to a spare one, which is quicker than asking.
        let mut places = vec![rows.len(); rows.last().map_or(0, |&last| last as usize + 1)];
        rows.iter().enumerate().for_each(|(place, &row)| places[row as usize] = place);
        let mut values = vec![Vec::new(); runs.units.len()];
        for &run in sets.iter().flatten() {
            let (own, span) = (&mut values[run], runs.span(run));
            own.resize(rows.len() + 1, 0.0);
            for (&row, &value) in
                runs.cells.protein[span.clone()].iter().zip(&runs.cells.value[span])
            {
                own[*places.get(row as usize).unwrap_or(&rows.len())] = value;
            }
            own.pop();
        }
        Self(values)
    }

    /// Some proteins jump between two levels, and line up with the sides by luck. Those that did
    /// not are added once more, lined up. Gives the odds of such luck.
    fn add_decoys(&mut self, runs: &Runs<'_>, sets: &[Vec<usize>], teach: &[bool]) -> f64 {
        // Depth, and neither a name nor the order of the sides, says which run gets which value.
        let depth = |side: &[usize]| side.iter().map(|&run| runs.units[run]).sum::<f64>();
        let mut sides = [sets[0].clone(), sets[1].clone()];
        for side in &mut sides {
            side.retain(|&run| runs.weights[run] > 0.0);
            side.sort_by(|&a, &b| runs.units[a].total_cmp(&runs.units[b]));
        }
        sides.sort_by(|a, b| b.len().cmp(&a.len()).then(depth(a).total_cmp(&depth(b))));
        let (both, many) = (sides.concat(), sides[0].len());
        if sides[1].len() < 2 || both.iter().any(|&run| runs.batches[run] != runs.batches[both[0]])
        {
            return 0.0;
        }
        let mut own = vec![0.0; both.len()];
        for row in (0..teach.len()).filter(|&row| teach[row]) {
            own.iter_mut().zip(&both).for_each(|(x, &run)| *x = self.0[run][row] / runs.units[run]);
            let is_below = |a: &[f64], b: &[f64]| a.iter().all(|x| b.iter().all(|y| x < y));
            let (a, b) = own.split_at(many);
            if is_below(a, b) || is_below(b, a) {
                continue;
            }
            own.sort_unstable_by(f64::total_cmp);
            let step = |at: usize| (1.0 + own[at]) / (1.0 + own[at - 1]);
            if (1..own.len()).all(|at| at == many || step(at) < step(many)) {
                own.iter().zip(&both).for_each(|(x, &run)| self.0[run].push(x * runs.units[run]));
                for &run in sets[2..].iter().flatten() {
                    self.0[run].extend_from_within(row..=row);
                }
            }
        }
        let splits: f64 = (1..=sides[1].len()).map(|k| (many + k) as f64 / k as f64).product();
        2.0 / (splits - 2.0)
    }

    fn estimate(&self, runs: &Runs<'_>, sets: &[Vec<usize>]) -> Vec<Test> {
        let rows: Vec<_> = (0..self.0.iter().map(Vec::len).max().unwrap_or(0) as u32).collect();
        let (mut protein, mut value, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        for own in &self.0 {
            for (&row, &x) in rows.iter().zip(own).filter(|cell| *cell.1 > 0.0) {
                protein.push(row);
                value.push(x);
            }
            starts.push(value.len());
        }
        let cells = Cells { run: &[], protein: &protein, value: &value };
        let runs = &Runs { cells, starts: &starts, ..*runs };
        let columns = sets.iter().enumerate().flat_map(|(set, members)| {
            let rows = &rows;
            runs.groups(members, 1.0).into_iter().map(move |group| group.column(set, rows))
        });
        estimate(runs, columns.collect(), rows.len(), |test| test)
    }
}
