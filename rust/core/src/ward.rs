//! The order and the tree of a heatmap's rows, by Ward's linkage.

use kodama::{Method, linkage};

/// A fork's four corners, each as its place along the leaves and its height, which is up to 1.
pub type Fork = [[f64; 2]; 4];

pub fn euclidean(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt()
}

pub fn canberra(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| (x - y).abs() / (x.abs() + y.abs()).max(f64::MIN_POSITIVE)).sum()
}

/// The order of the leaves, and the forks. Branches are turned so that their most alike ends meet.
///
/// ```
/// use baitprey_core::ward::{euclidean, tree};
/// let (order, forks) = tree(&[&[1.0], &[9.0], &[0.0]], euclidean);
/// assert_eq!((order, forks[1][1]), (vec![1, 0, 2], [0.0, 1.0]));
/// ```
pub fn tree(rows: &[&[f64]], distance: fn(&[f64], &[f64]) -> f64) -> (Vec<usize>, Vec<Fork>) {
    let count = rows.len();
    let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
    let mut distances: Vec<f64> = pairs.map(|(a, b)| distance(rows[a], rows[b])).collect();
    let mergers = linkage(&mut distances, count, Method::Ward);

    let mut leaves: Vec<Vec<usize>> = (0..count).map(|row| vec![row]).collect();
    for step in mergers.steps() {
        let [mut left, mut right] =
            [step.cluster1, step.cluster2].map(|branch| std::mem::take(&mut leaves[branch]));
        let gap = |&(a, b): &(usize, usize)| distance(rows[left[a]], rows[right[b]]);
        let (last, end) = (left.len() - 1, right.len() - 1);
        let ends = [(last, 0), (last, end), (0, 0), (0, end)];
        let (a, b) = ends.into_iter().min_by(|x, y| gap(x).total_cmp(&gap(y))).unwrap();
        if a != last {
            left.reverse();
        }
        if b != 0 {
            right.reverse();
        }
        leaves.push([left, right].concat());
    }

    let order = leaves.pop().unwrap_or_default();
    let mut tips = vec![[0.0; 2]; count];
    for (place, &row) in order.iter().enumerate() {
        tips[row][0] = place as f64;
    }
    let highest = mergers.steps().last().map_or(0.0, |step| step.dissimilarity).max(1e-9);
    let forks = mergers.steps().iter().map(|step| {
        let (a, b, height) =
            (tips[step.cluster1], tips[step.cluster2], step.dissimilarity / highest);
        tips.push([a[0].midpoint(b[0]), height]);
        [a, [a[0], height], [b[0], height], b]
    });
    (order, forks.collect())
}
