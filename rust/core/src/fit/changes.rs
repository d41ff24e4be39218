//! One set of replicates against another, either of which may gain.

use super::sums::Runs;
use super::test::{BETWEEN, Test, estimate, excess, moderate};

/// The share of a normal distribution that lies one standard deviation out, on one side.
const FLANK: f64 = 0.16;

/// Tests the proteins of `rows` between the first two `sets` of runs.
///
/// The prior is learnt from the rows that `teach`, and so is the variance between preparations.
pub fn compare(
    runs: &Runs<'_>,
    sets: &[Vec<usize>],
    rows: &[u32],
    teach: &[bool],
) -> (Vec<Test>, f64) {
    let columns = sets.iter().enumerate().flat_map(|(set, members)| {
        runs.groups(members, 1.0).into_iter().map(move |group| group.column(set, rows))
    });
    let mut tests = estimate(runs, columns.collect(), rows.len(), |test| test);
    moderate(runs, &mut tests, |row| teach[row]);
    // Either side may gain, so what preparations differ by is the less of what the two flanks show.
    let teachers = tests.iter().zip(teach).filter(|pair| *pair.1).map(|pair| pair.0);
    let count = teachers.clone().count().max(10) as f64;
    // A few changes among a few dozen partners must not pass for it, hence the margin.
    let rank = (FLANK * count + count.sqrt()).ceil();
    let flank = |side| excess(teachers.clone(), side, rank as usize, 1.0);
    let between = flank(1.0).min(flank(-1.0)).min(BETWEEN[1]) + BETWEEN[0];
    (tests, between)
}
