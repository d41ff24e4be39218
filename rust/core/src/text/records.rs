//! Walks the rows of UTF-8 text whose every line ends in `\n`.
//!
//! Text with quotes goes through the CSV library. Text without has nothing to unescape, so its
//! cells are only located, which is several times faster than copying them.

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces.
    pub separator: u8,
    /// Whether quotes can hold separators and line ends.
    pub quoting: bool,
}

impl Dialect {
    pub(super) fn needs_csv_reader(self, text: &[u8]) -> bool {
        self.quoting && memchr::memchr(b'"', text).is_some()
    }
}

pub struct Records<'a> {
    text: &'a [u8],
    dialect: Dialect,
    csv: Option<(Reader<&'a [u8]>, ByteRecord)>,
    breaks: Breaks<'a>,
    /// Where the cells start and end, in the CSV record if there is one, else in the text.
    cells: Vec<(usize, usize)>,
    end: usize,
    line: u32,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    bytes: &'a [u8],
    cells: &'a [(usize, usize)],
    /// Whether the CSV reader has taken off the quotes.
    unquoted: bool,
    /// The number of cells up to the last that holds text.
    pub filled: usize,
    /// The byte after the row.
    pub end: usize,
    /// The line on which the row ends, counted from 1.
    pub line: u32,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        let csv = dialect.needs_csv_reader(text).then(|| {
            let reader = ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .delimiter(dialect.separator)
                .terminator(Terminator::Any(b'\n'))
                .from_reader(text);
            (reader, ByteRecord::new())
        });
        let breaks = Breaks { text, separator: dialect.separator, next_block: 0, found: 0 };
        Self { text, dialect, csv, breaks, cells: Vec::new(), end: 0, line: 0 }
    }

    /// The next row that is not blank.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<Option<Record<'_>>> {
        while if self.csv.is_some() { self.next_quoted()? } else { self.next_plain() } {
            if self.dialect.separator == b' ' {
                self.cells.retain(|(start, end)| start < end);
            }
            let record = self.record(0);
            if let Some(last) = (0..record.width()).rfind(|&i| !record.cell(i).is_empty()) {
                return Ok(Some(self.record(last + 1)));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn record(&self, filled: usize) -> Record<'_> {
        let bytes = self.csv.as_ref().map_or(self.text, |(_, record)| record.as_slice());
        let (cells, unquoted) = (&self.cells, self.csv.is_some());
        Record { bytes, cells, unquoted, filled, end: self.end, line: self.line }
    }

    #[inline(always)]
    fn next_plain(&mut self) -> bool {
        // Copies stay in registers.
        let (mut breaks, mut start, text) = (self.breaks, self.end, self.text);
        self.cells.clear();
        while let Some(at) = breaks.next() {
            self.cells.push((start, at));
            start = at + 1;
            if text[at] == b'\n' {
                (self.breaks, self.end, self.line) = (breaks, start, self.line + 1);
                return true;
            }
        }
        false
    }

    fn next_quoted(&mut self) -> Result<bool> {
        let Some((reader, record)) = &mut self.csv else { return Ok(false) };
        let found = reader.read_byte_record(record).map_err(|e| Error::Input(e.to_string()))?;
        self.cells.clear();
        let ranges = (0..record.len()).filter_map(|i| record.range(i));
        self.cells.extend(ranges.map(|range| (range.start, range.end)));
        self.end = reader.position().byte() as usize;
        self.line = (reader.position().line() - 1) as u32;
        Ok(found)
    }
}

impl<'a> Record<'a> {
    pub fn width(self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    fn raw(self, column: usize) -> &'a [u8] {
        self.cells.get(column).map_or(&[], |&(start, end)| &self.bytes[start..end])
    }

    /// Without padding, and without the quotes that the CSV reader has not taken for such.
    #[inline(always)]
    pub fn cell(self, column: usize) -> &'a [u8] {
        let raw = self.raw(column);
        // Spaces and the quote sort below every letter and digit.
        if raw.first() > Some(&b'"') && raw.last() > Some(&b'"') {
            return raw;
        }
        match raw.trim_ascii() {
            [b'"', inner @ .., b'"'] if !self.unquoted || raw[0] != b'"' => inner.trim_ascii(),
            trimmed => trimmed,
        }
    }

    /// A name such as `#1` or `#N/A` can open a row of data too.
    #[inline]
    pub fn is_comment(self) -> bool {
        match self.cell(0) {
            [b'#', b' ' | b'#' | b'!', ..] | [b'`', b'`', b'`', ..] => true,
            [b'#', ..] => self.filled == 1,
            _ => false,
        }
    }

    /// Whether a cell spans lines and holds as many separators as a row of `width` cells.
    pub fn has_runaway_quote(self, separator: u8, width: usize) -> bool {
        let separators = |cell| memchr::memchr_iter(separator, cell).count();
        let mut cells = (0..self.width()).map(|column| self.raw(column));
        cells.any(|cell| cell.contains(&b'\n') && separators(cell) + 1 >= width.max(2))
    }
}

/// The positions of separators and line ends. Cells are too short for `memchr` to pay.
#[derive(Clone, Copy)]
struct Breaks<'a> {
    text: &'a [u8],
    separator: u8,
    next_block: usize,
    /// A bit for each break in the block of 64 bytes before `next_block`.
    found: u64,
}

impl Breaks<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let rest = self.text.get(self.next_block..)?;
            self.found = match rest.first_chunk() {
                Some(block) => self.marks(block),
                None => self.marks(&std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0))),
            };
            self.next_block += 64;
        }
        let at = self.next_block - 64 + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }

    #[inline]
    fn marks(self, block: &[u8; 64]) -> u64 {
        /// Multiplying by this gathers the lowest bits of eight bytes in the top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut flags = *block;
        for byte in &mut flags {
            *byte = u8::from(*byte == self.separator) | u8::from(*byte == b'\n');
        }
        let words = flags.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        words.rev().fold(0, |marks, word| marks << 8 | word.wrapping_mul(GATHER) >> 56)
    }
}
