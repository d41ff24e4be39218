//! HGSCore (Guruharsha et al., Cell 147:690, 2011): Hart's test on weighted co-occurrences.
//!
//! A cell weighs T = √(its NSAF / the study's smallest NSAF), rounded with halves down, and two
//! proteins co-occur k = Σ min(Tᵢ, Tⱼ) times. NSAF is count / length as a share of its run.

use std::sync::OnceLock;

use fearless_simd::dispatch;

use super::hart::{Hart, Margins};
use crate::matrix::Purifications;
use crate::matrix::ensemble::{Block, Ensemble};
use crate::matrix::layout::Layout;
use crate::matrix::trials::Exact;
use crate::vector;

pub fn prepare(layout: &Layout, study: Purifications, lengths: &[f64]) -> Ensemble<Exact, Hart> {
    let cells = layout.arrange(&weights(study, lengths));
    let mut of_protein = vec![0.0; study.proteins];
    let mut by_weight = Vec::new();
    for (run, proteins) in layout.runs.rows().enumerate() {
        by_weight.clear();
        by_weight.extend(cells[layout.runs.span(run)].iter().zip(proteins));
        by_weight.sort_unstable_by(|one, other| one.0.total_cmp(other.0));
        let mut lighter = 0.0;
        for (place, &(weight, &protein)) in by_weight.iter().enumerate() {
            let heavier = (by_weight.len() - place - 1) as f64;
            of_protein[protein as usize] += lighter + heavier * weight;
            lighter += weight;
        }
    }
    let total = of_protein.iter().sum::<f64>() / 2.0;
    let margins = dispatch!(vector::level(), simd => Margins::new(simd, of_protein, total));
    Ensemble {
        formula: Hart,
        blocks: vec![Block { cells, margins }],
        trials: 1,
        with_errors: false,
        least_margins: OnceLock::new(),
    }
}

fn weights(study: Purifications, lengths: &[f64]) -> Vec<f64> {
    let per_length =
        study.cells.iter().map(|(run, protein, count)| (run, count / lengths[protein]));
    let mut of_run = vec![0.0; study.bait_of_run.len()];
    per_length.clone().for_each(|(run, ratio)| of_run[run] += ratio);
    let nsaf = per_length.map(|(run, ratio)| ratio / of_run[run]);
    let smallest = nsaf.clone().fold(f64::INFINITY, f64::min);
    // Ratios such as 25/4 are common, and rounding error must not decide which way 2.5 goes.
    nsaf.map(|share| ((share / smallest).sqrt() - 0.5 - 1e-9).ceil()).collect()
}
