//! Result columns whose cells are lists, such as the replicates' counts `3|0|5`.

use rayon::prelude::*;

use crate::text::{Labels, push_fixed};
use crate::{Job, Result};

/// A text column: row i holds `names[codes[i]]`.
#[derive(Default)]
pub struct Texts {
    pub codes: Vec<u32>,
    pub names: Vec<String>,
}

impl Texts {
    pub fn concatenate(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            let offset = whole.names.len() as u32;
            whole.codes.extend(part.codes.iter().map(|code| code + offset));
            whole.names.extend(part.names);
        }
        whole
    }
}

/// Joins each list of values with `|`. `ends` tells where each list stops; NaN is written as `.`.
///
/// ```
/// use baitprey_core::{Job, lists::join_values};
/// let texts = join_values(&[3.0, 0.5, f64::NAN], &[1, 3], None, &Job::default()).unwrap();
/// assert_eq!(texts.names, ["3", "0.5|."]);
/// ```
pub fn join_values(values: &[f64], ends: &[u64], decimals: Option<u8>, job: &Job) -> Result<Texts> {
    const LISTS_AT_ONCE: usize = 1 << 13;
    let join = |first: usize| {
        job.check()?;
        let (mut labels, mut codes, mut text) = (Labels::default(), Vec::new(), Vec::new());
        for list in first..ends.len().min(first + LISTS_AT_ONCE) {
            let start = if list == 0 { 0 } else { ends[list - 1] as usize };
            text.clear();
            for &value in &values[start..ends[list] as usize] {
                push_value(&mut text, value, decimals);
                text.push(b'|');
            }
            text.pop();
            codes.push(labels.code(&text));
        }
        let names = labels.names().map(|name| String::from_utf8_lossy(name).into()).collect();
        Ok(Texts { codes, names })
    };
    let parts = (0..ends.len()).into_par_iter().step_by(LISTS_AT_ONCE).map(join);
    parts.collect::<Result<_>>().map(Texts::concatenate)
}

fn push_value(text: &mut Vec<u8>, value: f64, decimals: Option<u8>) {
    match decimals {
        _ if value.is_nan() => text.push(b'.'),
        Some(decimals) => push_fixed(text, value, decimals),
        None if value.fract() == 0.0 => push_fixed(text, value, 0),
        None => text.extend(zmij::Buffer::new().format(value).bytes()),
    }
}
