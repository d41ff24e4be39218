//! Lists of lists in two flat arrays, and the study's cells as the scores receive them.

use std::ops::{Index, Range};

/// The measured cells of a runs × proteins matrix, one per index.
#[derive(Clone, Copy, Debug)]
pub struct Cells<'a> {
    pub run: &'a [u32],
    pub protein: &'a [u32],
    pub value: &'a [f64],
}

impl<'a> Cells<'a> {
    pub fn iter(self) -> impl Iterator<Item = (usize, usize, f64)> + Clone + 'a {
        let places = self.run.iter().zip(self.protein);
        places
            .zip(self.value)
            .map(|((&run, &protein), &value)| (run as usize, protein as usize, value))
    }
}

/// Rows of varying length.
///
/// ```
/// use baitprey_core::sparse::Rows;
/// let rows = Rows::group(3, [(2, 'a'), (0, 'b'), (2, 'c')].into_iter());
/// assert_eq!((&rows[0], &rows[1], &rows[2]), (&['b'][..], &[][..], &['a', 'c'][..]));
/// ```
#[derive(Clone, Debug)]
pub struct Rows<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Rows<T> {
    /// Deals `(row, item)` entries to their rows, keeping their order within each.
    pub fn group(rows: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        entries.clone().for_each(|(row, _)| starts[row + 1] += 1);
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        let mut next = starts.clone();
        let mut items = vec![T::default(); starts[rows]];
        entries.for_each(|(row, item)| {
            items[next[row]] = item;
            next[row] += 1;
        });
        Self { starts, items }
    }
}

impl<T> Rows<T> {
    pub fn of(rows: impl Iterator<Item = impl Iterator<Item = T>>) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for row in rows {
            items.extend(row);
            starts.push(items.len());
        }
        Self { starts, items }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where a row lies in `items`.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    pub fn rows_mut(&mut self) -> Vec<&mut [T]> {
        let mut rest = &mut self.items[..];
        let lengths = self.starts.windows(2).map(|span| span[1] - span[0]);
        lengths.filter_map(|length| rest.split_off_mut(..length)).collect()
    }

    pub fn rows(&self) -> impl Iterator<Item = &[T]> + Clone {
        (0..self.count()).map(|row| &self[row])
    }

    /// Every item with the number of its row.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &T)> + Clone {
        let rows = self.rows().enumerate();
        rows.flat_map(|(row, items)| items.iter().map(move |item| (row, item)))
    }
}

impl<T> Index<usize> for Rows<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.items[self.span(row)]
    }
}
