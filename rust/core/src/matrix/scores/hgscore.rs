//! HGSCore (Guruharsha et al., Cell 147:690, 2011): Hart's test on weighted co-occurrences.
//!
//! Each cell has a whole weight T, and two proteins co-occur k = Σ min(Tᵢ, Tⱼ) times.

use fearless_simd::dispatch;

use super::hart::{Hart, Margins};
use crate::matrix::ensemble::Ensemble;
use crate::matrix::formula::{Block, Wanted};
use crate::matrix::layout::Layout;
use crate::matrix::shortlist::Bounds;
use crate::matrix::trials::Exact;
use crate::vector;

pub fn prepare(layout: &Layout, weights: &[f64]) -> Ensemble<Exact, Hart> {
    let cells = layout.arrange(weights);
    let mut of_protein = vec![0.0; layout.proteins.count()];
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
    let (margins, least) =
        dispatch!(vector::level(), simd => Margins::new(simd, of_protein, total));
    let (blocks, bounds) = (vec![Block { cells, margins }], Bounds::new(Hart, least, 1));
    Ensemble { blocks, bounds, wanted: Wanted::Sum }
}
