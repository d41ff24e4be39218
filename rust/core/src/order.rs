//! The order of a result's rows: group by group, and the best first within each.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::sparse::Rows;
use crate::{Job, Result};

/// Row numbers by rising `group`, then by each of `scores` downwards, then by rising `tie`.
///
/// NaN comes after every number. Groups are small, so each is sorted within the cache.
///
/// ```
/// use baitprey_core::{Job, order::best_first};
/// let scores = [f64::NAN, 9.0, 0.5, 2.0, 2.0];
/// let order = best_first(&[0, 1, 0, 0, 0], &[&scores], &[0, 0, 0, 2, 1], &Job::default());
/// assert_eq!(order.unwrap(), [4, 3, 2, 0, 1]);
/// ```
pub fn best_first(group: &[u32], scores: &[&[f64]], tie: &[u32], job: &Job) -> Result<Vec<usize>> {
    let groups = group.iter().max().map_or(0, |&last| last as usize + 1);
    let numbered = group.iter().enumerate().map(|(row, &group)| (group as usize, row));
    let mut rows = Rows::group(groups, numbered);
    let compare = |&a: &usize, &b: &usize| {
        let mut by_score = scores.iter().map(|score| higher_first(score[a], score[b]));
        by_score.find(|order| order.is_ne()).unwrap_or_else(|| (tie[a], a).cmp(&(tie[b], b)))
    };
    rows.rows_mut().into_par_iter().try_for_each(|rows| {
        rows.sort_unstable_by(compare);
        job.check()
    })?;
    Ok(rows.into_items())
}

fn higher_first(a: f64, b: f64) -> Ordering {
    b.partial_cmp(&a).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}
