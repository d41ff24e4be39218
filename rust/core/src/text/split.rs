//! Splits UTF-8 text, whose every line ends in `\n`, into cells and typed columns.

use rayon::prelude::*;

use super::Labels;
pub use super::records::Dialect;
use super::records::Records;
use crate::{Job, Result};

const LEAST_BYTES_PER_THREAD: usize = 1 << 18;
const MOST_RESERVED_CELLS: usize = 1 << 26;
const ROWS_PER_CHECK: usize = 1 << 12;

/// A row with the line and the byte at which it ends.
pub type Row = (u32, usize, Vec<String>);

/// The chosen columns of all rows that are neither blank nor comments.
#[derive(Debug, Default)]
pub struct Columns {
    /// Counted from 1 at the start of the text.
    pub lines: Vec<u32>,
    pub texts: Vec<Labels>,
    /// Row after row; NaN where a cell is empty or odd.
    pub numbers: Vec<f64>,
    /// Where in `numbers` a cell was no plain number, and what it held.
    pub odd_places: Vec<usize>,
    pub odd_texts: Labels,
    /// The most cells that a row fills, and the first such line.
    pub widest: (usize, u32),
    /// How many rows end before the last column of numbers, and the line of the first.
    pub short: (usize, u32),
    /// The first line on which a quote opens that holds whole rows.
    pub runaway_quote: Option<u32>,
    line_count: u32,
}

/// The first `most` rows that are not blank, comments included.
pub fn first_rows(text: &[u8], dialect: Dialect, most: usize) -> Result<Vec<Row>> {
    let (mut records, mut rows) = (Records::new(text, dialect), Vec::new());
    while rows.len() < most && records.advance()?.is_some() {
        let cells = (0..records.width()).map(|i| String::from_utf8_lossy(records.cell(i)).into());
        rows.push((records.line, records.end(), cells.collect()));
    }
    Ok(rows)
}

/// The columns at the positions `texts` as labels, and those at `numbers` as one matrix.
pub fn split_columns(
    text: &[u8],
    dialect: Dialect,
    texts: &[usize],
    numbers: &[usize],
    job: &Job,
) -> Result<Columns> {
    job.expect(text.len() as u64);
    let split = |(number, piece): (usize, &[u8])| {
        // The first piece's columns are to take in all the others.
        let rows = expected_rows(if number == 0 { text } else { piece });
        let columns = Columns::with_room(rows, texts.len(), numbers.len());
        split_piece(Records::new(piece, dialect), columns, texts, numbers, job)
    };
    let pieces = pieces(text, dialect).into_par_iter().enumerate().map(split);
    let pieces: Vec<Columns> = pieces.collect::<Result<_>>()?;
    Ok(pieces.into_iter().reduce(Columns::followed_by).unwrap_or_default())
}

/// A generous guess from the start of the text. Memory that is never written costs nothing.
fn expected_rows(text: &[u8]) -> usize {
    let start = &text[..text.len().min(LEAST_BYTES_PER_THREAD)];
    let lines = memchr::memchr_iter(b'\n', start).count();
    lines * (text.len() / start.len().max(1) + 1)
}

/// One piece for each thread, cut at line ends unless a quote could hold one.
fn pieces(mut text: &[u8], dialect: Dialect) -> Vec<&[u8]> {
    if dialect.needs_csv_reader(text) {
        return vec![text];
    }
    let size = (text.len() / rayon::current_num_threads()).max(LEAST_BYTES_PER_THREAD);
    let mut pieces = Vec::new();
    while let Some(rest) = text.get(size..).and_then(|tail| memchr::memchr(b'\n', tail)) {
        let (piece, later) = text.split_at(size + rest + 1);
        pieces.push(piece);
        text = later;
    }
    pieces.push(text);
    pieces
}

fn split_piece(
    mut records: Records,
    mut columns: Columns,
    texts: &[usize],
    numbers: &[usize],
    job: &Job,
) -> Result<Columns> {
    let full_width = numbers.iter().max().map_or(0, |last| last + 1);
    let (mut reported, mut previous_line) = (0, 0);
    while let Some(filled) = records.advance()? {
        let line = records.line;
        if line != previous_line + 1 && records.has_runaway_quote(columns.widest.0) {
            columns.runaway_quote.get_or_insert(previous_line + 1);
        }
        previous_line = line;
        if records.is_comment(filled) {
            continue;
        }
        columns.lines.push(line);
        if filled > columns.widest.0 {
            columns.widest = (filled, line);
        }
        if records.width() < full_width {
            columns.add_short((1, line));
        }
        for (labels, &column) in columns.texts.iter_mut().zip(texts) {
            labels.push(records.cell(column));
        }
        for &column in numbers {
            columns.push_number(records.cell(column));
        }
        if columns.lines.len().is_multiple_of(ROWS_PER_CHECK) {
            let done = records.end() as u64;
            job.advance(done - std::mem::replace(&mut reported, done))?;
        }
    }
    columns.line_count = records.line;
    Ok(columns)
}

impl Columns {
    /// Growing step by step would touch twice the memory, which takes longer than the parsing.
    fn with_room(rows: usize, texts: usize, numbers: usize) -> Self {
        let rows = rows.min(MOST_RESERVED_CELLS / (1 + texts + numbers));
        let mut columns = Self::default();
        columns.lines.reserve(rows);
        columns.numbers.reserve(rows * numbers);
        columns.texts.resize_with(texts, Labels::default);
        for labels in &mut columns.texts {
            labels.codes.reserve(rows);
        }
        columns
    }

    #[inline(always)]
    fn push_number(&mut self, cell: &[u8]) {
        let number = plain_number(cell).unwrap_or_else(|| {
            self.odd_places.push(self.numbers.len());
            self.odd_texts.push(cell);
            f64::NAN
        });
        self.numbers.push(number);
    }

    fn add_short(&mut self, (count, line): (usize, u32)) {
        self.short = (self.short.0 + count, if self.short.0 == 0 { line } else { self.short.1 });
    }

    fn followed_by(mut self, later: Self) -> Self {
        let (lines, places) = (self.line_count, self.numbers.len());
        self.lines.extend(later.lines.iter().map(|line| line + lines));
        for (labels, more) in self.texts.iter_mut().zip(later.texts) {
            labels.append(&more);
        }
        self.numbers.extend(later.numbers);
        self.odd_places.extend(later.odd_places.iter().map(|place| place + places));
        self.odd_texts.append(&later.odd_texts);
        if later.widest.0 > self.widest.0 {
            self.widest = (later.widest.0, later.widest.1 + lines);
        }
        self.add_short((later.short.0, later.short.1 + lines));
        self.line_count += later.line_count;
        self
    }
}

/// A number that reads the same in every locale, which `1.234` does not. Empty is NaN.
#[inline(always)]
fn plain_number(cell: &[u8]) -> Option<f64> {
    let digits = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_digit);
    match cell {
        [] => Some(f64::NAN),
        _ if cell.len() <= 15 && digits(cell) => {
            Some(cell.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')) as f64)
        }
        [b'1'..=b'9', whole @ .., b'.', a, b, c] if whole.len() < 3 && digits(&[*a, *b, *c]) => {
            None
        }
        _ => str::from_utf8(cell).ok()?.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABS: Dialect = Dialect { separator: b'\t', quoting: true };

    #[test]
    fn pieces_join_to_what_one_thread_reads() {
        let row = |i| format!("run{}\t{}\n\n", i % 7, if i % 1000 == 0 { "NA" } else { "2.5" });
        let text: String = (0..90_000).map(row).collect();
        let read = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let work = || split_columns(text.as_bytes(), TABS, &[0], &[1], &Job::default());
            let columns = pool.install(work).unwrap();
            (columns.lines, columns.texts[0].codes.clone(), columns.odd_places)
        };
        assert_eq!(read(1), read(3));
        assert_eq!(read(3).0.last(), Some(&179_999));
    }

    #[test]
    fn a_quote_that_never_closes_is_reported() {
        let columns = split_columns(b"a\t1\n\"b\t2\nc\t3\n", TABS, &[0], &[1], &Job::default());
        assert_eq!(columns.unwrap().runaway_quote, Some(2));
    }
}
