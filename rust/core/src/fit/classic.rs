//! limma's moderated t (Smyth, SAGMB 3:3, 2004) on log2 intensities as they are.
//!
//! Variances follow a scaled inverse χ², which is fitted by the moments of their logarithms.

use super::linear::{Mean, Solver};
use super::special::{log_bias, student_tails, trigamma, trigamma_inverse};

/// For each set after the first, each protein's log2 change, its standard error and its p-value.
///
/// `values` is proteins × runs, with 0 for what was not seen. The runs are sorted by batch and set,
/// and `design` has those two numbers for each. NaN is where the values allow no test.
pub fn moderated_t(values: &[f64], design: &[(usize, usize)]) -> Vec<Vec<[f64; 3]>> {
    let sets = design.iter().map(|run| run.1 + 1).max().unwrap_or(0);
    let (mut equations, mut means) = (vec![0.0; (sets + 1).pow(2)], Vec::new());
    let (mut residuals, mut effects) = (Vec::new(), vec![Vec::new(); sets - 1]);
    for row in values.chunks(design.len()) {
        let seen: Vec<_> = design
            .iter()
            .zip(row)
            .filter(|run| *run.1 > 0.0)
            .map(|(run, x)| (run, x.log2()))
            .collect();
        let mut solver = Solver::new(sets, &mut equations);
        for batch in seen.chunk_by(|a, b| a.0.0 == b.0.0) {
            means.clear();
            means.extend(batch.chunk_by(|a, b| a.0 == b.0).map(|runs| {
                let weight = runs.len() as f64;
                let level = runs.iter().map(|run| run.1).sum::<f64>() / weight;
                let squares = runs.iter().map(|run| (run.1 - level).powi(2)).sum();
                Mean { set: runs[0].0.1, weight, level, squares }
            }));
            solver.add_batch(&means);
        }
        solver.solve();
        residuals.push((solver.squares, solver.df));
        effects.iter_mut().zip(1..).for_each(|(effects, set)| effects.push(solver.effect(set)));
    }
    let (prior, prior_df) = prior(&residuals);
    let all_df: f64 = residuals.iter().map(|residual| residual.1).sum();
    let test = |(effect, &(squares, df)): (Option<(f64, f64)>, &(f64, f64))| {
        let Some((effect, unit)) = effect else { return [f64::NAN; 3] };
        let variance = if prior_df.is_finite() {
            (prior_df * prior + squares) / (prior_df + df)
        } else {
            prior
        };
        let error = (unit * variance).sqrt();
        [effect, error, student_tails(effect / error, all_df.min(prior_df + df))]
    };
    effects
        .into_iter()
        .map(|effects| effects.into_iter().zip(&residuals).map(test).collect())
        .collect()
}

/// The prior variance and its degrees of freedom, as `eBayes` reports them with `legacy=TRUE`.
fn prior(residuals: &[(f64, f64)]) -> (f64, f64) {
    let used = residuals.iter().filter(|residual| residual.1 > 0.0);
    let mut variances: Vec<_> = used.clone().map(|(squares, df)| squares / df).collect();
    let count = variances.len() as f64;
    if count < 2.0 {
        return (variances.first().copied().unwrap_or(f64::NAN), 0.0);
    }
    let median = super::quantile(&mut variances, 0.5);
    let least = 1e-5 * if median > 0.0 { median } else { 1.0 };
    let mut means = [0.0; 4];
    for (squares, df) in used {
        let variance = (squares / df).max(least);
        let log = variance.ln() - log_bias(df / 2.0);
        let terms = [variance, log, log * log, trigamma(df / 2.0)];
        means.iter_mut().zip(terms).for_each(|(mean, term)| *mean += term / count);
    }
    let [variance, log, square, by_chance] = means;
    let excess = (square - log * log) * count / (count - 1.0) - by_chance;
    if excess <= 0.0 {
        return (variance, f64::INFINITY);
    }
    let half = trigamma_inverse(excess);
    ((log + log_bias(half)).exp(), 2.0 * half)
}
