//! Bindings of `baitprey_core::text`.

use baitprey_core::Job;
use baitprey_core::text::{Labels, print, split, worksheet};
use numpy::{Element, IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PySlice, PyString};

use crate::{Array, Given, job, to_python};

type PyLabels<'py> = (Array<'py, u32>, Bound<'py, PyList>);

fn names_to_python<'py>(py: Python<'py>, labels: &Labels) -> PyResult<Bound<'py, PyList>> {
    PyList::new(py, labels.names().map(String::from_utf8_lossy))
}

fn empty<T: Element>(py: Python<'_>, size: usize) -> PyResult<Array<'_, T>> {
    Ok(py.import("numpy")?.call_method1("empty", (size, T::get_dtype(py)))?.cast_into()?)
}

fn part<'py, T: Element>(
    array: &Array<'py, T>,
    start: usize,
    size: usize,
) -> PyResult<Array<'py, T>> {
    let range = PySlice::new(array.py(), start as isize, (start + size) as isize, 1);
    Ok(array.get_item(range)?.cast_into()?)
}

/// The first rows that are not blank, comments included.
#[pyfunction]
pub fn first_rows(
    text: &[u8],
    separator: u8,
    quoting: bool,
    most: usize,
) -> PyResult<Vec<split::Row>> {
    split::first_rows(text, split::Dialect { separator, quoting }, most).map_err(to_python)
}

/// A `split::Columns`, which Python gets as a dictionary.
#[derive(IntoPyObject)]
pub struct PyColumns<'py> {
    lines: Array<'py, u32>,
    texts: Vec<PyLabels<'py>>,
    numbers: Array<'py>,
    odd_places: Array<'py, usize>,
    odd_texts: PyLabels<'py>,
    widest: (usize, u32),
    short: split::Tally,
    padded: bool,
    comments: split::Tally,
    runaway_quote: Option<u32>,
}

/// Some columns of the text from byte `start` on, as labels and as numbers.
#[pyfunction]
pub fn split_columns<'py>(
    text: &[u8],
    start: usize,
    separator: u8,
    quoting: bool,
    texts: Vec<usize>,
    numbers: Vec<usize>,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<PyColumns<'py>> {
    let (py, dialect) = (watcher.py(), split::Dialect { separator, quoting });
    let text = text.get(start..).unwrap_or_default();
    let most = split::most_rows(text);
    // The lines and all codes share an array, as NumPy asks for huge pages only from 4 MB on.
    let mut integers = empty(py, most * (1 + texts.len()))?.readwrite();
    let mut values = empty(py, most * numbers.len())?.readwrite();
    let (lines, codes) = integers.as_slice_mut()?.split_at_mut(most);
    let codes = codes.chunks_mut(most).collect();
    let room = split::Room { lines, codes, numbers: values.as_slice_mut()? };
    let work = |job: &Job| split::split_columns(text, dialect, &texts, &numbers, room, job);
    // Starting threads takes longer than splitting a short text.
    let columns = if text.len() <= split::LEAST_BYTES_PER_THREAD {
        work(&Job::default()).map_err(to_python)?
    } else {
        job::run(watcher, work)?
    };
    let texts = columns.names.iter().zip(1..).map(|(names, number)| {
        Ok((part(&integers, most * number, columns.rows)?, names_to_python(py, names)?))
    });
    Ok(PyColumns {
        lines: part(&integers, 0, columns.rows)?,
        texts: texts.collect::<PyResult<_>>()?,
        numbers: part(&values, 0, columns.rows * numbers.len())?,
        odd_places: columns.odd_places.into_pyarray(py),
        odd_texts: (columns.odd_codes.into_pyarray(py), names_to_python(py, &columns.odd_names)?),
        widest: columns.widest,
        short: columns.short,
        padded: columns.padded,
        comments: columns.comments,
        runaway_quote: columns.runaway_quote,
    })
}

/// The names of a text column, ready for `print_rows`.
#[pyclass(frozen, module = "baitprey._core")]
pub struct EscapedNames(print::Names);

#[pymethods]
impl EscapedNames {
    #[new]
    fn new(names: &Bound<'_, PyList>, separator: Option<u8>) -> PyResult<Self> {
        let mut escaped = print::Names::new(separator);
        for name in names {
            escaped.push(&name.cast::<PyString>()?.to_string_lossy());
        }
        Ok(Self(escaped))
    }
}

#[derive(FromPyObject)]
pub enum PyColumn<'py> {
    Text(Given<'py, u32>, Bound<'py, EscapedNames>),
    Fixed(Given<'py>, u8),
    Integers(Given<'py, i64>),
    Singles(Given<'py, f32>),
    Doubles(Given<'py>),
}

impl PyColumn<'_> {
    fn view(&self) -> PyResult<print::Column<'_>> {
        Ok(match self {
            Self::Text(codes, names) => print::Column::Text(codes.as_slice()?, &names.get().0),
            Self::Fixed(values, decimals) => print::Column::Fixed(values.as_slice()?, *decimals),
            Self::Integers(values) => print::Column::Integers(values.as_slice()?),
            Self::Singles(values) => print::Column::Singles(values.as_slice()?),
            Self::Doubles(values) => print::Column::Doubles(values.as_slice()?),
        })
    }
}

/// The rows of the columns as text, in pieces that follow one another.
#[pyfunction]
pub fn print_rows<'py>(
    columns: Vec<PyColumn<'py>>,
    rows: usize,
    separator: u8,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let columns: Vec<_> = columns.iter().map(PyColumn::view).collect::<PyResult<_>>()?;
    let pieces = job::run(watcher, |_| Ok(print::print_rows(&columns, rows, separator)))?;
    Ok(pieces.into_iter().map(|piece| PyBytes::new(watcher.py(), &piece)).collect())
}

/// The rows of the columns, each with its letters and style, as a worksheet's XML.
#[pyfunction]
pub fn print_worksheet_rows<'py>(
    columns: Vec<(PyColumn<'py>, String, u32)>,
    rows: usize,
    first_row: usize,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let views = columns
        .iter()
        .map(|(column, letters, style)| Ok((column.view()?, letters.as_str(), *style)));
    let columns: Vec<_> = views.collect::<PyResult<_>>()?;
    let pieces = job::run(watcher, |_| Ok(worksheet::print_rows(&columns, rows, first_row)))?;
    Ok(pieces.into_iter().map(|piece| PyBytes::new(watcher.py(), &piece)).collect())
}
