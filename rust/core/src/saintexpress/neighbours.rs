//! Who shares a group of the prior with whom. A large group is never expanded into its pairs.

use crate::sparse::Rows;

pub struct Neighbours {
    members: Rows<u32>,
    groups: Rows<u32>,
}

/// Remembers whom one visit has met, without being cleared for the next.
pub struct Visits {
    last_met: Vec<u64>,
    visit: u64,
}

impl Visits {
    pub fn new(preys: usize) -> Self {
        Self { last_met: vec![0; preys], visit: 0 }
    }
}

impl Neighbours {
    /// From memberships: `prey[i]` belongs to `group[i]`.
    pub fn new(group: &[u32], prey: &[u32], preys: usize) -> Self {
        let count = group.iter().max().map_or(0, |&last| last as usize + 1);
        let memberships = group.iter().zip(prey);
        Self {
            members: Rows::group(count, memberships.clone().map(|(&g, &p)| (g as usize, p))),
            groups: Rows::group(preys, memberships.map(|(&g, &p)| (p as usize, g))),
        }
    }

    /// Calls `meet` once for each neighbour of the prey.
    #[inline]
    pub fn visit(&self, prey: u32, visits: &mut Visits, mut meet: impl FnMut(u32)) {
        visits.visit += 1;
        visits.last_met[prey as usize] = visits.visit;
        for &group in &self.groups[prey as usize] {
            for &member in &self.members[group as usize] {
                let last_met =
                    std::mem::replace(&mut visits.last_met[member as usize], visits.visit);
                if last_met != visits.visit {
                    meet(member);
                }
            }
        }
    }
}
