//! Prints columns as rows of delimited text.

use rayon::prelude::*;

use super::decimals::push_fixed;

const ROWS_PER_TASK: usize = 4096;
/// A name this short is copied as one block of fixed size, which needs no call to `memcpy`.
const BLOCK: usize = 16;

/// The names of a text column, each escaped once however many rows hold it.
#[derive(Debug)]
pub struct Names {
    /// None for names that are printed as they are.
    separator: Option<u8>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Names {
    pub fn new(separator: Option<u8>) -> Self {
        Self { separator, text: vec![0; BLOCK], ends: vec![0] }
    }

    pub fn push(&mut self, name: &str) {
        let is_csv = self.separator == Some(b',');
        let breaks_row = |byte| Some(byte) == self.separator || byte == b'\n' || byte == b'\r';
        let quoted = self.separator.is_some()
            && (name.bytes().any(|byte| breaks_row(byte) || (is_csv && byte == b'"'))
                || name.starts_with('"'));
        self.text.truncate(self.text.len() - BLOCK);
        self.text.extend(quoted.then_some(b'"'));
        self.text.extend((is_csv && looks_like_formula(name)).then_some(b'\''));
        if quoted {
            self.text.extend_from_slice(name.replace('"', "\"\"").as_bytes());
            self.text.push(b'"');
        } else {
            self.text.extend_from_slice(name.as_bytes());
        }
        self.ends.push(self.text.len());
        self.text.extend_from_slice(&[0; BLOCK]);
    }

    fn print(&self, code: usize, out: &mut Vec<u8>) {
        let (start, end) = (self.ends[code], self.ends[code + 1]);
        if end - start <= BLOCK {
            let length = out.len() + end - start;
            out.extend_from_slice(&self.text[start..start + BLOCK]);
            out.truncate(length);
        } else {
            out.extend_from_slice(&self.text[start..end]);
        }
    }
}

/// Leading apostrophes are passed over, so that a reader can always take one off again.
fn looks_like_formula(name: &str) -> bool {
    let name = name.trim_start_matches('\'');
    name.len() > 1 && name.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// NaN prints as an empty cell.
#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    Text(&'a [u32], &'a Names),
    Integers(&'a [i64]),
    Singles(&'a [f32]),
    Doubles(&'a [f64]),
    /// With so many decimals; the other floats get the fewest digits that read back the same.
    Fixed(&'a [f64], u8),
}

impl Column<'_> {
    pub(super) fn print(self, row: usize, out: &mut Vec<u8>) {
        match self {
            Self::Text(codes, names) => names.print(codes[row] as usize, out),
            Self::Integers(values) => {
                out.extend_from_slice(itoa::Buffer::new().format(values[row]).as_bytes());
            }
            Self::Singles(values) if values[row].is_nan() => {}
            Self::Doubles(values) | Self::Fixed(values, _) if values[row].is_nan() => {}
            Self::Singles(values) => push_shortest(out, values[row]),
            Self::Doubles(values) => push_shortest(out, values[row]),
            Self::Fixed(values, decimals) => push_fixed(out, values[row], decimals),
        }
    }
}

fn push_shortest(out: &mut Vec<u8>, value: impl zmij::Float) {
    out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}

/// The text of the first `rows` rows, in pieces that follow one another.
pub fn print_rows(columns: &[Column], rows: usize, separator: u8) -> Vec<Vec<u8>> {
    in_pieces(rows, columns.len() * 10, |row, out| {
        for column in columns {
            column.print(row, out);
            out.push(separator);
        }
        out.pop();
        out.push(b'\n');
    })
}

pub(super) fn in_pieces(
    rows: usize,
    usual_bytes: usize,
    print_row: impl Fn(usize, &mut Vec<u8>) + Sync,
) -> Vec<Vec<u8>> {
    let task = |start: usize| {
        let rows = start..rows.min(start + ROWS_PER_TASK);
        let mut out = Vec::with_capacity(rows.len() * usual_bytes);
        rows.for_each(|row| print_row(row, &mut out));
        out
    };
    (0..rows).into_par_iter().step_by(ROWS_PER_TASK).map(task).collect()
}
