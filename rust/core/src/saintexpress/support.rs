//! The support that preys lend their neighbours, in whole replicates so that sums are exact.
//!
//! In classic mode a prey that a bait never pulled down can be on too. Keeping all baits × preys
//! would not scale, so each bait records only how it differs from a blank bait with no values.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;

use super::neighbours::{Neighbours, Visits};
use crate::lists::Texts;
use crate::{Error, Job, Result};

const MOST_BYTES_OF_NAMES: usize = 1 << 30;

/// A prey, and by how many replicates something differs from the blank bait.
pub type Difference = (u32, i32);

#[derive(Clone, Copy)]
pub struct Lending<'a> {
    pub neighbours: &'a Neighbours,
    pub only_to_earlier: bool,
}

/// Working space of one thread. `amounts` is all 0 between uses.
pub struct Ledger {
    visits: Visits,
    amounts: Vec<i32>,
    touched: Vec<u32>,
}

impl Ledger {
    pub fn new(preys: usize) -> Self {
        Self { visits: Visits::new(preys), amounts: vec![0; preys], touched: Vec::new() }
    }

    pub fn take(&mut self, prey: u32) -> i32 {
        std::mem::take(&mut self.amounts[prey as usize])
    }

    /// Takes whatever `take` has left.
    pub fn take_rest(&mut self) -> Vec<Difference> {
        let taken = |prey: u32| (prey, std::mem::take(&mut self.amounts[prey as usize]));
        self.touched.drain(..).map(taken).filter(|&(_, amount)| amount != 0).collect()
    }
}

impl Lending<'_> {
    fn allows(self, lender: u32, receiver: u32) -> bool {
        !self.only_to_earlier || receiver < lender
    }

    /// Enters in the ledger what each prey receives.
    pub fn lend(self, lenders: &[Difference], ledger: &mut Ledger) {
        let Ledger { visits, amounts, touched } = ledger;
        for &(lender, amount) in lenders {
            self.neighbours.visit(lender, visits, |receiver| {
                if self.allows(lender, receiver) {
                    let received = &mut amounts[receiver as usize];
                    if *received == 0 {
                        touched.push(receiver);
                    }
                    *received += amount;
                }
            });
        }
    }
}

/// Writes out who supports whom, as ids that each end in `|`.
pub struct Credits<'a> {
    pub lending: Lending<'a>,
    pub ids: &'a [String],
    pub blank_on: &'a [bool],
    pub bytes: AtomicUsize,
    pub job: &'a Job,
}

impl Credits<'_> {
    /// One text for each of a bait's pairs, given as its prey and its support.
    pub fn of_bait(
        &self,
        pairs: impl Iterator<Item = (u32, i32)>,
        on: &[Difference],
        replicates: i32,
        ledger: &mut Ledger,
    ) -> Result<Texts> {
        let Ledger { visits, amounts, .. } = ledger;
        for &(prey, difference) in on {
            amounts[prey as usize] = difference;
        }
        let is_on = |prey: usize| amounts[prey] + replicates * i32::from(self.blank_on[prey]) > 0;
        let mut known = HashMap::<Vec<u32>, u32>::default();
        let mut texts = Texts { codes: Vec::new(), names: vec![String::new()] };
        let mut lenders = Vec::new();
        for (prey, support) in pairs {
            if support == 0 {
                texts.codes.push(0);
                continue;
            }
            lenders.clear();
            self.lending.neighbours.visit(prey, visits, |lender| {
                if self.lending.allows(lender, prey) && is_on(lender as usize) {
                    lenders.push(lender);
                }
            });
            lenders.sort_unstable();
            if !known.contains_key(&lenders) {
                known.insert(lenders.clone(), texts.names.len() as u32);
                texts.names.push(self.spell(&lenders)?);
            }
            texts.codes.push(known[&lenders]);
        }
        for &(prey, _) in on {
            amounts[prey as usize] = 0;
        }
        Ok(texts)
    }

    fn spell(&self, lenders: &[u32]) -> Result<String> {
        self.job.check()?;
        let text: String = lenders.iter().flat_map(|&i| [&self.ids[i as usize], "|"]).collect();
        if self.bytes.fetch_add(text.len(), Relaxed) > MOST_BYTES_OF_NAMES {
            return Err(Error::Input(
                "The prior's groups are so large that the boosted_by column would pass 1 GB. \
                 Leave out the largest groups (max_group_size, or --max-group-size)."
                    .into(),
            ));
        }
        Ok(text)
    }
}
