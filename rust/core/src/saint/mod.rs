//! SAINT v2 (Choi et al., Nat Methods 8:70, 2011): a mixture model for spectral counts, by MCMC.
//!
//! A count of prey i with offset o is generalised Poisson, with one of two means:
//!
//! - true: ln T = o + β₁ + αᵢ (+ γ of the run, where there are no controls)
//! - background: ln F = o + β₀ + μᵢ
//!
//! A bait–prey pair is true (Z = 1) with probability π. The effects α, γ and μ have
//! Dirichlet-process priors. Each step of a sweep looks at its own subset of the counts, as in
//! SAINT 2.5.0, so the chain is not the exact sampler of any one posterior.
//!
//! Two departures make results repeatable: dispersions are fixed, where SAINT draws them once at
//! random, and a count's probability is averaged over every sweep, where SAINT averages its draws.
//! A third keeps preys whose control counts pass the cap of 500 from always scoring as true.

#![allow(clippy::needless_bitwise_bool, reason = "branches on random states cannot be predicted")]

mod chain;
mod data;
mod draw;
mod effects;
mod odds;
mod terms;
mod with_controls;
mod without_controls;

use rayon::prelude::*;

pub use data::Data;
pub use with_controls::WithControls;
pub use without_controls::WithoutControls;

use crate::random::SplitMix;
use crate::{Job, Result};
use chain::Chain;

/// How long to sample.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub burn_in: u64,
    /// Sweeps averaged in each chain; at least 2.
    pub iterations: u64,
    pub chains: u64,
    pub seed: u64,
}

/// Means over half of one chain. How far the halves differ shows whether the chains converged.
#[derive(Clone, Debug, PartialEq)]
pub struct Means {
    /// For each observation, the probability that it is true.
    pub probability: Vec<f64>,
    /// For each pair, the share of sweeps with Z = 1.
    pub state: Vec<f64>,
    /// For each prey, μ.
    pub background: Vec<f64>,
}

/// A variant of the sampler, with all that its chains have in common.
pub trait Model: Sync {
    /// What one chain needs besides the shared `Chain`.
    type Extra;

    fn start(&self, random: SplitMix) -> (Chain<'_>, Self::Extra);

    fn sweep(&self, chain: &mut Chain, extra: &mut Self::Extra);
}

/// Runs the chains in parallel, and returns the two halves of each in a fixed order.
pub fn sample(model: &impl Model, schedule: Schedule, job: &Job) -> Result<Vec<Means>> {
    let Schedule { burn_in, iterations, chains, seed } = schedule;
    job.expect(chains * (burn_in + iterations));
    let run_chain = |number| {
        let (mut chain, mut extra) = model.start(SplitMix::new(seed).keyed(number));
        for _ in 0..burn_in {
            model.sweep(&mut chain, &mut extra);
            job.advance(1)?;
        }
        let mut average = |sweeps| {
            for _ in 0..sweeps {
                model.sweep(&mut chain, &mut extra);
                chain.record();
                job.advance(1)?;
            }
            Ok(chain.take_means(sweeps))
        };
        Ok([average(iterations / 2)?, average(iterations.div_ceil(2))?])
    };
    let halves: Result<Vec<_>> = (0..chains).into_par_iter().map(run_chain).collect();
    Ok(halves?.into_flattened())
}
