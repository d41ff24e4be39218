//! Prints columns as the rows of an xlsx worksheet.
//!
//! Cells carry no address, which the format allows and which leaves far less to compress.

use super::print::{Column, in_pieces};

/// The XML of `rows` rows, numbered from `first_row`, in pieces that follow one another.
///
/// The names of a text column are whole cells already. Each other column has the style beside it.
pub fn print_rows(columns: &[(Column, u32)], rows: usize, first_row: usize) -> Vec<Vec<u8>> {
    let opening =
        |style| if style == 0 { "<c><v>".into() } else { format!("<c s=\"{style}\"><v>") };
    let openings: Vec<String> = columns.iter().map(|&(_, style)| opening(style)).collect();
    in_pieces(rows, columns.len() * 40, |row, out| {
        out.extend_from_slice(b"<row r=\"");
        out.extend_from_slice(itoa::Buffer::new().format(first_row + row).as_bytes());
        out.extend_from_slice(b"\">");
        for (&(column, _), opening) in columns.iter().zip(&openings) {
            print_cell(column, row, opening, out);
        }
        out.extend_from_slice(b"</row>");
    })
}

fn print_cell(column: Column, row: usize, opening: &str, out: &mut Vec<u8>) {
    let value = match column {
        Column::Text(..) => return column.print(row, out),
        Column::Integers(_) => 0.0,
        Column::Singles(values) => values[row].into(),
        Column::Doubles(values) | Column::Fixed(values, _) => values[row],
    };
    // Excel has no number for an infinity.
    let (opening, closing) = match value {
        _ if value.is_nan() => ("<c/>", ""),
        _ if value.is_infinite() => ("<c t=\"inlineStr\"><is><t>", "</t></is></c>"),
        _ => (opening, "</v></c>"),
    };
    out.extend_from_slice(opening.as_bytes());
    column.print(row, out);
    out.extend_from_slice(closing.as_bytes());
}
