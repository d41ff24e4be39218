//! Average linkage on a sparse graph, in which absent pairs weigh 0.
//!
//! Graph libraries have this only for dense distances, which a proteome would not fit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

/// For each node, its group, after merging the closest two for as long as their mean weight is at
/// least `least`. Edges are distinct pairs of different nodes, with weights above 0.
///
/// ```
/// use baitprey_core::linkage::average_linkage;
/// let groups = average_linkage(4, [(0, 1, 0.9), (1, 2, 0.8), (2, 3, 0.6)].into_iter(), 0.5);
/// assert!(groups[0] == groups[1] && groups[1] != groups[2] && groups[2] == groups[3]);
/// ```
pub fn average_linkage(
    nodes: usize,
    edges: impl Iterator<Item = (usize, usize, f64)>,
    least: f64,
) -> Vec<u32> {
    // The bits of positive floats are in the order of their values.
    let entry = |mean: f64, one: usize, other: usize| (mean.to_bits(), Reverse((one, other)));
    let (mut links, mut queue) = (vec![Vec::new(); nodes], BinaryHeap::new());
    for (one, other, weight) in edges {
        links[one].push((other, weight));
        links[other].push((one, weight));
        if weight >= least {
            queue.push(entry(weight, one, other));
        }
    }
    // A merger is a new group, and the links to its parts find it through `parent`.
    let (mut parent, mut sizes): (Vec<_>, _) = ((0..2 * nodes).collect(), vec![1.0; nodes]);
    let (mut sums, mut neighbours) = (vec![0.0; 2 * nodes], Vec::new());
    while let Some((_, Reverse((one, other)))) = queue.pop() {
        if parent[one] != one || parent[other] != other {
            continue;
        }
        let merged = sizes.len();
        (parent[one], parent[other]) = (merged, merged);
        sizes.push(sizes[one] + sizes[other]);
        for (part, weight) in take(&mut links[one]).into_iter().chain(take(&mut links[other])) {
            let neighbour = root(&mut parent, part);
            if neighbour != merged {
                if sums[neighbour] == 0.0 {
                    neighbours.push(neighbour);
                }
                sums[neighbour] += weight;
            }
        }
        links.push(neighbours.drain(..).map(|group| (group, take(&mut sums[group]))).collect());
        for &(neighbour, sum) in &links[merged] {
            let mean = sum / (sizes[merged] * sizes[neighbour]);
            if mean >= least {
                queue.push(entry(mean, neighbour, merged));
            }
        }
    }
    (0..nodes).map(|node| root(&mut parent, node) as u32).collect()
}

fn root(parent: &mut [usize], mut group: usize) -> usize {
    while parent[group] != group {
        parent[group] = parent[parent[group]];
        group = parent[group];
    }
    group
}
