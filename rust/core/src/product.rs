//! Chosen cells of the product of two sparse matrices.

use crate::sparse::{Cells, Rows};

/// The cell of `left × right` at each of the `rows` and `columns`.
///
/// A matrix has its rows in `run` and its columns in `protein`, in any order. Only the rows that
/// are asked for are worked out, each once (Gustavson, ACM Trans Math Softw 4:250, 1978).
///
/// ```
/// use baitprey_core::{product::cells_of_product, sparse::Cells};
/// let left = Cells { run: &[0, 0, 1], protein: &[0, 1, 1], value: &[2.0, 3.0, 4.0] };
/// let right = Cells { run: &[1, 0], protein: &[0, 0], value: &[10.0, 1.0] };
/// assert_eq!(cells_of_product(left, right, &[1, 0, 0], &[0, 0, 5]), [40.0, 32.0, 0.0]);
/// ```
pub fn cells_of_product(left: Cells, right: Cells, rows: &[u32], columns: &[u32]) -> Vec<f64> {
    let (height, inner) = (extent(left.run, rows), extent(left.protein, right.run));
    let wanted = Rows::group(height, rows.iter().enumerate().map(|(at, &row)| (row as usize, at)));
    let left = left.iter().filter(|&(row, ..)| !wanted[row].is_empty());
    let left = Rows::group(height, left.map(|(row, step, weight)| (row, (step, weight))));
    let mut is_needed = vec![false; inner];
    left.items().iter().for_each(|&(step, _)| is_needed[step] = true);
    let mut sums = vec![0.0; extent(right.protein, columns)];
    let right = right.iter().filter(|&(step, ..)| is_needed[step]);
    let right = Rows::group(inner, right.map(|(step, column, value)| (step, (column, value))));
    let mut found = vec![0.0; rows.len()];
    for (own, places) in left.rows().zip(wanted.rows()) {
        for &(step, weight) in own {
            right[step].iter().for_each(|&(column, value)| sums[column] += weight * value);
        }
        for &at in places {
            found[at] = sums[columns[at] as usize];
        }
        for &(step, _) in own {
            right[step].iter().for_each(|&(column, _)| sums[column] = 0.0);
        }
    }
    found
}

fn extent(some: &[u32], others: &[u32]) -> usize {
    some.iter().chain(others).max().map_or(0, |&last| last as usize + 1)
}
