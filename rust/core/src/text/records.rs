//! Walks the rows of UTF-8 text whose every line ends in `\n`.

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
    pub(super) fn rows_can_span_lines(self, text: &[u8]) -> bool {
        self.quoting && memchr::memchr(b'"', text).is_some()
    }
}

pub struct Records<'a> {
    reader: Reader<&'a [u8]>,
    dialect: Dialect,
    cells: ByteRecord,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    cells: &'a ByteRecord,
    quoting: bool,
    /// The number of cells up to the last that holds text.
    pub filled: usize,
    /// The byte after the row.
    pub end: usize,
    /// The line on which the row ends, counted from 1.
    pub line: u32,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.separator)
            .quoting(dialect.quoting)
            .terminator(Terminator::Any(b'\n'))
            .from_reader(text);
        Self { reader, dialect, cells: ByteRecord::new() }
    }

    /// The next row that is not blank.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<Option<Record<'_>>> {
        let failed = |error: csv::Error| Error::Input(error.to_string());
        while self.reader.read_byte_record(&mut self.cells).map_err(failed)? {
            if self.dialect.separator == b' ' {
                self.cells = self.cells.iter().filter(|cell| !cell.is_empty()).collect();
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
        let after = self.reader.position();
        let (end, line) = (after.byte() as usize, (after.line() - 1) as u32);
        Record { cells: &self.cells, quoting: self.dialect.quoting, filled, end, line }
    }
}

impl<'a> Record<'a> {
    pub fn width(self) -> usize {
        self.cells.len()
    }

    /// Without padding, and without the quotes that the CSV reader has not taken for such.
    #[inline(always)]
    pub fn cell(self, column: usize) -> &'a [u8] {
        let raw = self.cells.get(column).unwrap_or_default();
        // Spaces and the quote sort below every letter and digit.
        if raw.first() > Some(&b'"') && raw.last() > Some(&b'"') {
            return raw;
        }
        match raw.trim_ascii() {
            [b'"', inner @ .., b'"'] if !self.quoting || raw[0] != b'"' => inner.trim_ascii(),
            trimmed => trimmed,
        }
    }

    /// A name such as `#1`, `# 2` or `#N/A` can open a row of data too.
    #[inline]
    pub fn is_comment(self) -> bool {
        match self.cell(0) {
            [b'#' | b'!', ..] if self.filled == 1 => true,
            [b'#', b' ', rest @ ..] => !rest.iter().all(u8::is_ascii_digit),
            [b'#', b'#' | b'!', ..] | [b'`', b'`', b'`', ..] => true,
            _ => false,
        }
    }

    /// Whether a cell spans lines and holds as many separators as a row of `width` cells.
    pub fn has_runaway_quote(self, separator: u8, width: usize) -> bool {
        let separators = |cell| memchr::memchr_iter(separator, cell).count();
        self.cells.iter().any(|cell| cell.contains(&b'\n') && separators(cell) + 1 >= width.max(2))
    }
}
