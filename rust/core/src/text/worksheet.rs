//! Prints columns as the rows of an xlsx worksheet.

use super::print::{Column, in_pieces};

/// A column with its letters and, unless it is text, its style.
///
/// The names of a text column are all of a cell that follows its address.
pub type Placed<'a> = (Column<'a>, &'a str, u32);

/// The XML of `rows` rows, numbered from `first_row`, in pieces that follow one another.
pub fn print_rows(columns: &[Placed], rows: usize, first_row: usize) -> Vec<Vec<u8>> {
    let opening = |style| if style == 0 { "><v>".into() } else { format!(" s=\"{style}\"><v>") };
    let openings: Vec<String> = columns.iter().map(|&(.., style)| opening(style)).collect();
    in_pieces(rows, columns.len() * 50, |row, out| {
        let mut digits = itoa::Buffer::new();
        let number = digits.format(first_row + row);
        push(out, &["<row r=\"", number, "\">"]);
        for (&(column, letters, _), opening) in columns.iter().zip(&openings) {
            let (opening, closing) = around(column, row, opening);
            // The format lets cells do without an address, but not every program that reads it does.
            push(out, &["<c r=\"", letters, number, "\"", opening]);
            column.print(row, out);
            push(out, &[closing]);
        }
        push(out, &["</row>"]);
    })
}

fn push(out: &mut Vec<u8>, texts: &[&str]) {
    for text in texts {
        out.extend_from_slice(text.as_bytes());
    }
}

/// What stands before and after a cell's value. Excel has no number for an infinity.
fn around<'a>(column: Column, row: usize, opening: &'a str) -> (&'a str, &'a str) {
    let value = match column {
        Column::Text(..) => return ("", ""),
        Column::Integers(_) => 0.0,
        Column::Singles(values) => values[row].into(),
        Column::Doubles(values) | Column::Fixed(values, _) => values[row],
    };
    match value {
        _ if value.is_nan() => ("/>", ""),
        _ if value.is_infinite() => (" t=\"inlineStr\"><is><t>", "</t></is></c>"),
        _ => (opening, "</v></c>"),
    }
}
