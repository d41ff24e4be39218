//! A column of text, with each distinct text stored once.

use foldhash::HashMap;

/// Row i holds `names()[codes[i]]`. Names are numbered in order of first appearance.
#[derive(Debug, Default)]
pub struct Labels {
    pub codes: Vec<u32>,
    known: HashMap<Box<[u8]>, u32>,
    latest: Vec<u8>,
}

impl Labels {
    pub fn push(&mut self, text: &[u8]) {
        // Runs and baits repeat for hundreds of rows, and comparing is cheaper than hashing.
        let code = match self.codes.last() {
            Some(&code) if self.latest == text => code,
            _ => {
                text.clone_into(&mut self.latest);
                self.code(text)
            }
        };
        self.codes.push(code);
    }

    fn code(&mut self, text: &[u8]) -> u32 {
        self.known.get(text).copied().unwrap_or_else(|| {
            let code = self.known.len() as u32;
            self.known.insert(text.into(), code);
            code
        })
    }

    pub fn names(&self) -> Vec<&[u8]> {
        let mut names = vec![&[][..]; self.known.len()];
        for (name, &code) in &self.known {
            names[code as usize] = name;
        }
        names
    }

    pub fn append(&mut self, later: Self) {
        let renumbered: Vec<u32> = later.names().into_iter().map(|name| self.code(name)).collect();
        self.codes.extend(later.codes.iter().map(|&code| renumbered[code as usize]));
        if !later.codes.is_empty() {
            self.latest = later.latest;
        }
    }
}
