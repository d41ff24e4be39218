//! A score that is an inner product of two proteins' vectors, which have three parts: a weight in
//! each run, a few dense coordinates, and a weight for each of a few neighbours. The pair's best
//! bait–prey cell adds its bonus, and a high score can be held back. Co-enrichment takes this form.

use fearless_simd::{f64x8, prelude::*};

use crate::matrix::engine::{ROWS_IN_TURN, RowScore, Walk};
use crate::matrix::layout::Layout;
use crate::matrix::ranking::{Estimate, Precision};
use crate::matrix::row::Row;
use crate::sparse::{Cells, Rows};
use crate::{Result, vector};

#[derive(Clone, Copy)]
pub struct Vectors<'a> {
    /// For each cell; none where the runs are among the dense coordinates.
    pub weights: &'a [f64],
    /// For each cell.
    pub bonuses: &'a [f64],
    /// Proteins × coordinates. left(i)·right(j) must equal left(j)·right(i).
    pub left: &'a [f64],
    pub right: &'a [f64],
    /// A neighbour takes the place of a run.
    pub neighbours: Cells<'a>,
    /// Of what a score exceeds this by, the pair keeps the product of its two `shares`.
    pub knee: f64,
    /// For each protein.
    pub shares: &'a [f64],
}

/// Dense coordinates go in groups of one vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Group([f64; GROUP]);
const GROUP: usize = 8;
/// The coordinates of a proteome do not fit the nearest caches, and are asked for in good time.
const PAIRS_AHEAD: usize = 8;

pub struct InnerProduct {
    weights: Vec<f64>,
    bonuses: Vec<f64>,
    knee: f64,
    shares: Vec<f64>,
    groups: usize,
    left: Vec<Group>,
    right: Vec<Group>,
    neighbours: Rows<(u32, f64)>,
    neighbour_of: Rows<(u32, f64)>,
}

impl InnerProduct {
    pub fn new(layout: &Layout, vectors: Vectors) -> Self {
        let proteins = layout.proteins.count();
        let width = vectors.left.len() / proteins;
        let arrange = |matrix: &[f64]| {
            let rows = layout.given_protein.iter().map(|&given| &matrix[given as usize * width..]);
            let padded =
                |some: &[f64]| Group(std::array::from_fn(|at| *some.get(at).unwrap_or(&0.0)));
            rows.flat_map(|row| row[..width].chunks(GROUP).map(padded)).collect()
        };
        let number = |given: usize| layout.number_of_given[given];
        let links = vectors.neighbours.iter().map(|(k, i, weight)| (number(k), number(i), weight));
        let neighbour_of = Rows::group(proteins, links.map(|(k, i, w)| (k, (i as u32, w))));
        // In the order of the neighbours, so that no sum depends on how ties among them fell.
        let by_neighbour = neighbour_of.entries().map(|(k, &(i, w))| (i as usize, (k as u32, w)));
        let neighbours = Rows::group(proteins, by_neighbour);
        Self {
            weights: if vectors.weights.is_empty() {
                Vec::new()
            } else {
                layout.arrange(vectors.weights)
            },
            bonuses: layout.arrange(vectors.bonuses),
            knee: vectors.knee,
            shares: layout.given_protein.iter().map(|&id| vectors.shares[id as usize]).collect(),
            groups: width.div_ceil(GROUP),
            left: arrange(vectors.left),
            right: arrange(vectors.right),
            neighbours,
            neighbour_of,
        }
    }

    /// The dense part of the scores of several proteins with one partner.
    #[inline(always)]
    fn dense<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: [usize; N],
        partner: usize,
    ) -> [f64; N] {
        let right = &self.right[partner * self.groups..][..self.groups];
        let lefts = rows.map(|row| &self.left[row * self.groups..][..self.groups]);
        let (mut sums, mut products) = ([f64x8::splat(simd, 0.0); N], [0.0; N]);
        for (group, right) in right.iter().enumerate() {
            let right = f64x8::load_array(simd, right.0);
            for (sum, left) in sums.iter_mut().zip(lefts) {
                *sum = f64x8::load_array(simd, left[group].0).mul_add(right, *sum);
            }
        }
        for (product, sum) in products.iter_mut().zip(sums) {
            *product = sum.reduce_sum();
        }
        products
    }

    /// Each protein that shares a neighbour with this one, with the product of their weights.
    #[inline(always)]
    fn sharing(&self, protein: usize) -> impl Iterator<Item = (usize, f64)> {
        self.neighbours[protein].iter().flat_map(|&(neighbour, own)| {
            let others = self.neighbour_of[neighbour as usize].iter();
            others.map(move |&(other, weight)| (other as usize, own * weight))
        })
    }
}

/// Working space of one thread.
#[derive(Default)]
pub struct Scratch {
    /// For each protein; all are 0 between rows.
    sums: Vec<f64>,
    /// For each partner, the dense part in one row and the next ones. As long as that row's number.
    ahead: Vec<[f64; ROWS_IN_TURN]>,
}

impl RowScore for InnerProduct {
    type Scratch = Scratch;
    const PRECISION: Precision = Precision::Double;

    #[inline(always)]
    fn score_row<S: Simd>(
        &self,
        simd: S,
        Walk { layout, .. }: Walk,
        row: &mut Row,
        Scratch { sums, ahead }: &mut Scratch,
    ) -> Result<Vec<Estimate>> {
        row.find_all(layout);
        let mut estimates = vec![Estimate::default(); row.partners.len()];
        sums.resize(layout.proteins.count(), 0.0);
        let sums = &mut sums[..];
        let spans = if self.weights.is_empty() { &[] } else { &row.spans[..] };
        layout.meet(spans, &self.weights, |partner, own, other| sums[partner] += own * other);
        self.sharing(row.protein).for_each(|(other, product)| sums[other] += product);
        // With a coordinate for each run, fetching a partner's takes longer than multiplying them.
        let is_dense = self.weights.is_empty();
        if is_dense && !(row.protein..row.protein + ROWS_IN_TURN).contains(&ahead.len()) {
            let rows = std::array::from_fn(|turn| row.protein.saturating_sub(turn));
            ahead.resize(row.protein, [0.0; ROWS_IN_TURN]);
            for (partner, products) in ahead.iter_mut().enumerate() {
                *products = self.dense(simd, rows, partner);
            }
        }
        for (at, (pair, estimate)) in row.pairs().zip(&mut estimates).enumerate() {
            let dense = if is_dense {
                ahead[pair.partner][ahead.len() - row.protein]
            } else {
                if let Some(&later) = row.partners.get(at + PAIRS_AHEAD) {
                    let right = &self.right[later as usize * self.groups..][..self.groups];
                    vector::prefetch(right.as_ptr(), size_of_val(right));
                }
                self.dense(simd, [row.protein], pair.partner)[0]
            };
            let bonuses = pair.spokes.iter().map(|spoke| self.bonuses[spoke.cell as usize]);
            let score =
                std::mem::take(&mut sums[pair.partner]) + dense + bonuses.fold(0.0, f64::max);
            estimate.score = if score > self.knee {
                let share = self.shares[pair.protein] * self.shares[pair.partner];
                self.knee + share * (score - self.knee)
            } else {
                score
            };
        }
        self.sharing(row.protein).for_each(|(other, _)| sums[other] = 0.0);
        Ok(estimates)
    }
}
