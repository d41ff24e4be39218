//! Matrix scores: any two proteins, scored by how they co-purify.
//!
//! One engine (`engine`) walks the co-occurrences, one protein's row at a time. A score of presence
//! and absence supplies its margins and its formula (`formula::Formula`), written once for both
//! kinds of `trials`: one in double precision, or 128 sampled ones in vector lanes.

mod draws;
mod engine;
mod ensemble;
mod formula;
mod layout;
pub mod profiles;
pub mod ranking;
mod real;
mod row;
mod scores;
mod shortlist;
mod shuffle;
mod tallies;
mod trials;
mod wide;

pub use draws::Sampling;
pub use engine::Engine;
pub use scores::hypergeometric::tail as hypergeometric_tail;
pub use scores::inner_product::Vectors;
pub use shuffle::shuffle;

use rayon::prelude::*;

use crate::sparse::Cells;
use crate::{Job, Result};
use ensemble::Ensemble;
use formula::{Formula, Wanted};
use layout::Layout;
use scores::{hart, hgscore, inner_product, pe, sai};
use trials::{Exact, Mask, Sampled, Trials};

/// The test runs of a study. Cells are sorted by run, and every bait is one of the proteins.
#[derive(Clone, Copy)]
pub struct Purifications<'a> {
    pub cells: Cells<'a>,
    pub bait_of_run: &'a [u32],
    pub proteins: usize,
}

#[derive(Clone, Copy)]
pub enum Score<'a> {
    Hart,
    Pe { r: f64, pseudocounts: f64 },
    Sai,
    HgScore { weights: &'a [f64] },
    InnerProduct(Vectors<'a>),
}

/// Prepares a score: its mean over sampled trials, or without `sampling` its plain value.
pub fn prepare(
    study: Purifications,
    score: Score,
    sampling: Option<&Sampling>,
    job: &Job,
) -> Result<Engine> {
    let draw = |sampling: &Sampling| {
        let firsts = (0..sampling.trials).into_par_iter().step_by(Sampled::COUNT);
        let blocks = firsts.map(|first| first..sampling.trials.min(first + Sampled::COUNT));
        blocks.map(|trials| sampling.draw(study.cells, trials, job)).collect::<Result<Vec<_>>>()
    };
    let arrange = || Layout::new(study, |count| sampling.map_or(1.0, |it| it.chance(count)));
    let (layout, drawn) = rayon::join(arrange, || sampling.map(draw).transpose());
    let sampled = sampling.zip(drawn?);
    job.check()?;
    match score {
        Score::Hart => of_presence(layout, hart::Hart, sampled, job),
        Score::Pe { r, pseudocounts } => {
            of_presence(layout, pe::Pe::new(r, pseudocounts), sampled, job)
        }
        Score::Sai => of_presence(layout, sai::Sai { floored: sampled.is_some() }, sampled, job),
        Score::InnerProduct(vectors) => {
            let score = inner_product::InnerProduct::new(&layout, vectors);
            Ok(Engine::new(layout, score))
        }
        Score::HgScore { weights } => {
            let score = hgscore::prepare(&layout, weights);
            Ok(Engine::new(layout, score))
        }
    }
}

/// `sampled` has the cells of each block of trials, in the caller's order.
fn of_presence<F: Formula>(
    layout: Layout,
    formula: F,
    sampled: Option<(&Sampling, Vec<Vec<Mask>>)>,
    job: &Job,
) -> Result<Engine> {
    let Some((sampling, blocks)) = sampled else {
        let all_present = vec![1.0; layout.runs.items().len()];
        let score = Ensemble::<Exact, F>::new(&layout, formula, 1, vec![all_present], job)?;
        return Ok(Engine::new(layout, score));
    };
    let mut score = Ensemble::<Sampled, F>::new(&layout, formula, sampling.trials, blocks, job)?;
    score.wanted = if sampling.with_errors { Wanted::Each } else { Wanted::Sum };
    Ok(Engine::new(layout, score))
}
