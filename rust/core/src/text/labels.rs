//! Numbers the distinct texts of a column.

use foldhash::HashMap;

/// Names, numbered in order of first appearance.
#[derive(Debug, Default)]
pub struct Labels {
    /// Most names fit a number, which is hashed and compared without a look into memory.
    short: HashMap<u128, u32>,
    long: HashMap<Box<[u8]>, u32>,
    names: Vec<u8>,
    ends: Vec<usize>,
    latest: Option<(u128, u32)>,
}

/// Two overlapping ends and the length tell apart all texts of up to 15 bytes.
#[inline(always)]
fn packed(text: &[u8]) -> Option<u128> {
    let length = text.len();
    let ends = if length > 15 {
        return None;
    } else if let Some((&first, &last)) = text.first_chunk::<8>().zip(text.last_chunk()) {
        u128::from(u64::from_le_bytes(first)) << 56 | u128::from(u64::from_le_bytes(last) >> 8)
    } else if let Some((&first, &last)) = text.first_chunk::<4>().zip(text.last_chunk()) {
        u128::from(u32::from_le_bytes(first)) << 32 | u128::from(u32::from_le_bytes(last))
    } else {
        text.iter().fold(0, |ends, &byte| ends << 8 | u128::from(byte))
    };
    Some(ends << 8 | length as u128)
}

impl Labels {
    #[inline(always)]
    pub fn code(&mut self, text: &[u8]) -> u32 {
        let Some(key) = packed(text) else {
            return self.long.get(text).copied().unwrap_or_else(|| self.add(text));
        };
        // Runs and baits repeat for hundreds of rows, and comparing is cheaper than hashing.
        if let Some((_, code)) = self.latest.filter(|latest| latest.0 == key) {
            return code;
        }
        let code = self.short.get(&key).copied().unwrap_or_else(|| self.add(text));
        self.latest = Some((key, code));
        code
    }

    #[cold]
    fn add(&mut self, text: &[u8]) -> u32 {
        let code = self.ends.len() as u32;
        match packed(text) {
            Some(key) => self.short.insert(key, code),
            None => self.long.insert(text.into(), code),
        };
        self.names.extend_from_slice(text);
        self.ends.push(self.names.len());
        code
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let start = |code: usize| code.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.ends.iter().enumerate().map(move |(code, &end)| &self.names[start(code)..end])
    }

    /// Takes in the names of `other`, and turns codes of its into codes of ours.
    pub fn adopt(&mut self, other: &Self, codes: &mut [u32]) {
        let renumbered: Vec<u32> = other.names().map(|name| self.code(name)).collect();
        for code in codes {
            *code = renumbered[*code as usize];
        }
    }
}
