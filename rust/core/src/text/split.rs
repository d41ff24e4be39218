//! Splits UTF-8 text, whose every line ends in `\n`, into cells and typed columns.

use std::ops::Range;

use rayon::prelude::*;

use super::Labels;
pub use super::records::Dialect;
use super::records::Records;
use crate::{Job, Result};

/// Text up to this size is split on the calling thread.
pub const LEAST_BYTES_PER_THREAD: usize = 1 << 18;
const ROWS_PER_CHECK: usize = 1 << 12;

/// The line and the byte at which a row ends, its cells, and whether it is a comment.
pub type Row = (u32, usize, Vec<String>, bool);

/// How many rows are of some kind, and the line of the first.
pub type Tally = (usize, u32);

/// Where the cells go, with space for `most_rows`. The caller provides it, because mapping fresh
/// memory takes as long as parsing unless it comes in huge pages, as NumPy's does.
pub struct Room<'a> {
    /// Counted from 1 at the start of the text.
    pub lines: &'a mut [u32],
    /// For each column of text, the codes of its names.
    pub codes: Vec<&'a mut [u32]>,
    /// Row after row; NaN where a cell is empty or odd.
    pub numbers: &'a mut [f64],
}

/// What was found in the rows that are neither blank nor comments, apart from their cells.
#[derive(Debug, Default)]
pub struct Columns {
    pub rows: usize,
    pub names: Vec<Labels>,
    /// Where among the numbers a cell was no plain number, and what it held.
    pub odd_places: Vec<usize>,
    pub odd_codes: Vec<u32>,
    pub odd_names: Labels,
    /// The most cells that a row fills, and the first such line.
    pub widest: (usize, u32),
    /// The rows that end before the last column of numbers.
    pub short: Tally,
    /// Whether any row ends in an empty cell.
    pub padded: bool,
    pub comments: Tally,
    /// The first line on which a quote opens that holds whole rows.
    pub runaway_quote: Option<u32>,
}

/// The first `most` rows that are not blank, comments included.
pub fn first_rows(text: &[u8], dialect: Dialect, most: usize) -> Result<Vec<Row>> {
    let (mut records, mut rows) = (Records::new(text, dialect), Vec::new());
    while rows.len() < most
        && let Some(record) = records.advance()?
    {
        let cells = (0..record.width()).map(|i| String::from_utf8_lossy(record.cell(i)).into());
        rows.push((record.line, record.end, cells.collect(), record.is_comment()));
    }
    Ok(rows)
}

pub fn most_rows(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count() + usize::from(!text.ends_with(b"\n"))
}

/// The columns at the positions `texts` as labels, and those at `numbers` as one matrix.
pub fn split_columns(
    text: &[u8],
    dialect: Dialect,
    texts: &[usize],
    numbers: &[usize],
    mut room: Room,
    job: &Job,
) -> Result<Columns> {
    job.expect(text.len() as u64);
    let split = |(piece, (start, room))| {
        split_piece(piece, dialect, start, room, texts, numbers, job)
            .map(|columns| (start, columns))
    };
    if text.len() <= LEAST_BYTES_PER_THREAD || dialect.rows_can_span_lines(text) {
        return Ok(split((text, (0, room)))?.1);
    }
    let pieces = pieces(text);
    let shares = room.shares(&pieces, numbers.len());
    let found: Vec<_> = pieces.into_par_iter().zip(shares).map(split).collect::<Result<_>>()?;
    let mut found = found.into_iter();
    let (_, mut columns) = found.next().unwrap_or_default();
    for (start, later) in found {
        room.close_gap(start..start + later.rows, columns.rows, numbers.len());
        columns.append(later, &mut room, numbers.len());
    }
    Ok(columns)
}

/// One piece for each thread, cut at line ends.
fn pieces(mut text: &[u8]) -> Vec<&[u8]> {
    let size = (text.len() / rayon::current_num_threads()).max(LEAST_BYTES_PER_THREAD);
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let end = text.get(size..).and_then(|tail| memchr::memchr(b'\n', tail));
        let (piece, later) = text.split_at(end.map_or(text.len(), |end| size + end + 1));
        pieces.push(piece);
        text = later;
    }
    pieces
}

/// `start` is the number of lines before the piece.
fn split_piece(
    text: &[u8],
    dialect: Dialect,
    start: usize,
    mut room: Room,
    texts: &[usize],
    numbers: &[usize],
    job: &Job,
) -> Result<Columns> {
    let (mut records, mut columns) = (Records::new(text, dialect), Columns::default());
    columns.names.resize_with(texts.len(), Labels::default);
    let full_width = numbers.iter().max().map_or(0, |last| last + 1);
    let (mut reported, mut previous_line) = (0, start as u32);
    while let Some(record) = records.advance()? {
        let (line, row) = (start as u32 + record.line, columns.rows);
        if line != previous_line + 1
            && record.has_runaway_quote(dialect.separator, columns.widest.0)
        {
            columns.runaway_quote.get_or_insert(previous_line + 1);
        }
        previous_line = line;
        if record.is_comment() {
            add(&mut columns.comments, (1, line));
            continue;
        }
        room.lines[row] = line;
        if record.filled > columns.widest.0 {
            columns.widest = (record.filled, line);
        }
        if record.width() < full_width {
            add(&mut columns.short, (1, line));
        }
        columns.padded |= record.filled < record.width();
        for ((names, codes), &column) in columns.names.iter_mut().zip(&mut room.codes).zip(texts) {
            codes[row] = names.code(record.cell(column));
        }
        for (place, &column) in (row * numbers.len()..).zip(numbers) {
            room.numbers[place] = columns.number(record.cell(column), place);
        }
        columns.rows += 1;
        if columns.rows.is_multiple_of(ROWS_PER_CHECK) {
            let done = record.end as u64;
            job.advance(done - std::mem::replace(&mut reported, done))?;
        }
    }
    Ok(columns)
}

impl Room<'_> {
    /// For each piece the row at which its share starts, and the share: a row for each line.
    fn shares(&mut self, pieces: &[&[u8]], width: usize) -> Vec<(usize, Room<'_>)> {
        let (mut lines, mut numbers, mut end) = (&mut *self.lines, &mut *self.numbers, 0);
        let mut codes: Vec<_> = self.codes.iter_mut().map(|codes| &mut **codes).collect();
        let sizes: Vec<_> = pieces.par_iter().map(|piece| most_rows(piece)).collect();
        let share = |rows| {
            end += rows;
            let codes = codes.iter_mut().filter_map(|codes| codes.split_off_mut(..rows)).collect();
            let lines = lines.split_off_mut(..rows).unwrap_or_default();
            let numbers = numbers.split_off_mut(..rows * width).unwrap_or_default();
            (end - rows, Room { lines, codes, numbers })
        };
        sizes.into_iter().map(share).collect()
    }

    /// Blank lines and comments leave the end of a share unused.
    fn close_gap(&mut self, rows: Range<usize>, to: usize, width: usize) {
        if rows.start == to {
            return;
        }
        self.numbers.copy_within(rows.start * width..rows.end * width, to * width);
        for column in self.codes.iter_mut().chain([&mut self.lines]) {
            column.copy_within(rows.clone(), to);
        }
    }
}

impl Columns {
    #[inline(always)]
    fn number(&mut self, cell: &[u8], place: usize) -> f64 {
        plain_number(cell).unwrap_or_else(|| {
            self.odd_places.push(place);
            self.odd_codes.push(self.odd_names.code(cell));
            f64::NAN
        })
    }

    /// The cells of `later` must follow ours in the room.
    fn append(&mut self, mut later: Self, room: &mut Room, width: usize) {
        for ((names, more), codes) in self.names.iter_mut().zip(&later.names).zip(&mut room.codes) {
            names.adopt(more, &mut codes[self.rows..][..later.rows]);
        }
        self.odd_names.adopt(&later.odd_names, &mut later.odd_codes);
        self.odd_codes.append(&mut later.odd_codes);
        self.odd_places.extend(later.odd_places.iter().map(|place| place + self.rows * width));
        if later.widest.0 > self.widest.0 {
            self.widest = later.widest;
        }
        add(&mut self.short, later.short);
        add(&mut self.comments, later.comments);
        self.padded |= later.padded;
        self.rows += later.rows;
    }
}

fn add(tally: &mut Tally, (count, line): Tally) {
    *tally = (tally.0 + count, if tally.0 == 0 { line } else { tally.1 });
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

    /// The findings, and the lines, codes and numbers of a column of text and one of numbers.
    fn read(text: &[u8], threads: usize) -> (Columns, Vec<(u32, u32, u64)>) {
        let size = most_rows(text);
        let (mut lines, mut codes, mut numbers) = (vec![0; size], vec![0; size], vec![0.0; size]);
        let room = Room { lines: &mut lines, codes: vec![&mut codes], numbers: &mut numbers };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let work = || split_columns(text, TABS, &[0], &[1], room, &Job::default());
        let columns = pool.install(work).unwrap();
        let rows = (0..columns.rows).map(|i| (lines[i], codes[i], numbers[i].to_bits())).collect();
        (columns, rows)
    }

    #[test]
    fn pieces_join_to_what_one_thread_reads() {
        for (ending, last_line) in [("\n", 90_000), ("\n\n", 179_999)] {
            let value = |i: u32| if i.is_multiple_of(1000) { "NA".into() } else { i.to_string() };
            let row = |i| format!("run{}\t{}{ending}", i % 7, value(i));
            let text: String = (0..90_000).map(row).collect();
            let (one, three) = (read(text.as_bytes(), 1), read(text.as_bytes(), 3));
            assert_eq!((&one.1, one.0.odd_places), (&three.1, three.0.odd_places));
            assert_eq!(three.1.last(), Some(&(last_line, 0, 89_999f64.to_bits())));
        }
    }

    #[test]
    fn a_quote_that_never_closes_is_reported() {
        assert_eq!(read(b"a\t1\n\"b\t2\nc\t3\n", 1).0.runaway_quote, Some(2));
    }
}
