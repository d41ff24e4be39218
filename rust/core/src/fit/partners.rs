//! Each set of replicates against its background: the controls, and the unrelated baits.

use rayon::prelude::*;

use super::quantile;
use super::special::student_score;
use super::sums::{Column, Group, Runs, Sums, by_batch};
use super::test::{Test, estimate, excess, moderate};
use crate::sparse::Rows;
use crate::{Job, Result};

/// A protein that the bait lacks is tested only from this level on. Fainter ones could not surprise.
const LEAST_LEVEL: f64 = 0.6;
/// The background is at least this share of the proteins that both sides have.
const LEAST_BACKGROUND: f64 = 0.1;
/// A protein that stands further above the background says nothing of depth. This is ln 3.
const ENRICHED: f64 = 1.1;
/// Nor does one of which the shallower side should have no more counts, but for rounding.
const LEAST_COUNT: f64 = 3.0 + 1e-9;
/// The depth as it was measured counts as so many proteins.
const AS_MEASURED: usize = 3;
/// Preparations differ by the variance that brings some proteins of the wrong side down to this
/// score: so many of the controls', or of each control's against the other controls.
const SURPRISE: f64 = 2.3;
const MIRROR_RANK: usize = 12;
const SPORADIC_RANK: usize = 2;
/// Controls have proteins of their own, so what they show is capped. A longer list holds more
/// that can differ: the cap grows by as much again with each `LIST` preys.
const BETWEEN: [f64; 2] = [0.05 * 0.05, 0.1 * 0.1];
const LIST: f64 = 600.0;
/// What is read from a few proteins is itself in doubt, by so many degrees of freedom.
const BETWEEN_DF: f64 = 7.0;
/// Preparations also differ by this share of a protein's variance between replicates, and by
/// twice that where the cap is reached.
const OF_NOISE: f64 = 0.4;
/// A bait that raises another's protein by this level is related to it.
const RELATED: f64 = 0.5;
/// So many unrelated baits are a background beside the controls, and so many controls are decoys.
pub const ENOUGH: usize = 3;

/// The replicates of one bait in one condition.
pub struct Set<'a> {
    pub runs: Vec<usize>,
    /// The proteins seen in any of its runs, in rising order: its pairs.
    pub preys: &'a [u32],
    /// The same number for all the sets of one bait.
    pub bait: usize,
    /// The bait's own protein.
    pub own: Option<usize>,
}

/// A prey's level with the bait and without, the controls' scatter, its normal score by the
/// replicates alone, and that with what preparations differ by.
pub type Pair = [f64; 5];

/// How a set was tested against its background.
#[derive(Clone, Default)]
pub struct Enrichment {
    /// The factor by which the depths of the set's runs were corrected.
    pub scale: f64,
    /// How many other baits are unrelated to it.
    pub unrelated: usize,
}

/// Runs that many sets are compared with, added up once.
struct Pool {
    groups: Vec<Group>,
    /// For each group, each protein's place in it: a pool is far longer than one bait's preys.
    places: Vec<Vec<u32>>,
    /// The proteins that it holds enough of to count against a bait that lacks them.
    common: Vec<u32>,
}

impl Pool {
    fn of(groups: Vec<Group>) -> Self {
        let common = groups.iter().flat_map(|group| {
            let is_common = |found: &&(u32, Sums)| found.1.0[1] >= LEAST_LEVEL * group.runs.0[0];
            group.proteins.iter().filter(is_common).map(|found| found.0)
        });
        let places = groups.iter().map(|group| {
            let mut places = vec![u32::MAX; group.span()];
            group.proteins.iter().zip(0..).for_each(|(found, at)| places[found.0 as usize] = at);
            places
        });
        Self { common: distinct(common.collect()), places: places.collect(), groups }
    }

    /// Those of the batches that are wanted, as side 0.
    fn columns(&self, rows: &[u32], wants: impl Fn(u32) -> bool) -> impl Iterator<Item = Column> {
        let groups = self.groups.iter().zip(&self.places).filter(move |pair| wants(pair.0.batch));
        groups.map(|(group, places)| {
            let find = |row: u32| group.proteins.get(*places.get(row as usize)? as usize);
            let sums = rows.iter().map(|&row| find(row).map_or(Sums::default(), |found| found.1));
            Column { set: 0, batch: group.batch, runs: group.runs, sums: sums.collect() }
        })
    }

    /// `own` beside the pool less `left_out`: within batches, or as one if they share none.
    fn beside(&self, own: &[Group], left_out: &[&Group], rows: &[u32]) -> Vec<Column> {
        let less = |column: Column| column.less(left_out, rows);
        let shared = self.columns(rows, |batch| own.iter().any(|own| own.batch == batch));
        let mut columns: Vec<_> = shared.map(less).filter(|c| c.runs.0[0] >= 0.5).collect();
        let own = own.iter().map(|group| group.column(1, rows));
        if columns.is_empty() {
            let pool = self.columns(rows, |_| true).map(less);
            let sides = [pool.reduce(Column::plus), own.reduce(Column::plus)].into_iter().flatten();
            columns.extend(sides.map(|side| Column { batch: 0, ..side }));
        } else {
            columns.extend(own);
        }
        columns
    }

    fn against(
        &self,
        runs: &Runs<'_>,
        own: &[Group],
        left_out: &[&Group],
        rows: &[u32],
    ) -> Vec<Test> {
        let mut tests = estimate(runs, self.beside(own, left_out, rows), rows.len(), |test| test);
        moderate(runs, &mut tests, |_| true);
        tests
    }

    /// The rows of a test against it.
    fn rows(&self, preys: &[u32]) -> Vec<u32> {
        distinct([preys, &self.common].concat())
    }
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}

/// A set as far as its controls tell.
struct Alone {
    groups: Vec<Group>,
    scale: f64,
}

/// Tests the pairs, set after set. A comparison is some sets and their controls, which may be none.
pub fn enrich(
    runs: &Runs<'_>,
    sets: &[Set<'_>],
    comparisons: &[(Vec<usize>, Vec<usize>)],
    job: &Job,
) -> Result<(Vec<Pair>, Vec<Enrichment>)> {
    job.expect(sets.len() as u64);
    let mut pairs = vec![Pair::default(); sets.iter().map(|set| set.preys.len()).sum()];
    let mut rest = &mut pairs[..];
    let mut of_sets: Vec<_> =
        sets.iter().filter_map(|set| rest.split_off_mut(..set.preys.len())).collect();
    let mut found = vec![Enrichment::default(); sets.len()];
    for (members, controls) in comparisons {
        let alike: Vec<_> = members.iter().map(|&set| &sets[set]).collect();
        let pairs = members.iter().map(|&set| std::mem::take(&mut of_sets[set])).collect();
        let tested = enrich_alike(runs, &alike, controls, pairs, job)?;
        members.iter().zip(tested).for_each(|(&set, tested)| found[set] = tested);
    }
    Ok((pairs, found))
}

fn enrich_alike(
    runs: &Runs<'_>,
    sets: &[&Set<'_>],
    controls: &[usize],
    pairs: Vec<&mut [Pair]>,
    job: &Job,
) -> Result<Vec<Enrichment>> {
    let pool = Pool::of(runs.groups(controls, 1.0));
    let alone = |set: &&Set<'_>| job.check().map(|()| against_controls(runs, set, &pool, controls));
    let alone: Vec<_> = sets.par_iter().map(alone).collect::<Result<_>>()?;
    let others = Pool::of(by_batch(alone.iter().flat_map(|set| &set.groups)));
    let has_controls = !pool.groups.is_empty();
    let relatives =
        Relatives::of(sets, &alone, if has_controls { &pool } else { &others }, has_controls);
    let baits = distinct(sets.iter().filter_map(|set| set.own).collect());
    let is_single = |set: &&Set<'_>| weight(runs, &set.runs) < 1.5;
    let sporadic = if sets.iter().any(is_single) { sporadic(runs, &pool, controls) } else { 0.0 };

    let enrich = |(place, pairs): (usize, &mut [Pair])| {
        job.advance(1)?;
        let (set, own) = (sets[place], &alone[place]);
        let (left_out, unrelated) = relatives.left_out(place, has_controls);
        let left_out: Vec<_> = left_out.iter().flat_map(|&other| &alone[other].groups).collect();
        let found = Enrichment { scale: own.scale, unrelated };
        if own.groups.is_empty() || others.groups.is_empty() {
            return Ok(found);
        }
        let (background, apart) =
            if has_controls { (&pool, &[][..]) } else { (&others, &left_out[..]) };
        let rows = background.rows(set.preys);
        let tests = background.against(runs, &own.groups, apart, &rows);
        let over_others = (has_controls && unrelated >= ENOUGH).then(|| {
            let columns = others.beside(&own.groups, &left_out, set.preys);
            estimate(runs, columns, set.preys.len(), |test| test.effect())
        });

        let most = BETWEEN[1] * (1.0 + set.preys.len() as f64 / LIST);
        let between = excess(tests.iter(), -1.0, MIRROR_RANK, SURPRISE).clamp(BETWEEN[0], most);
        let widening = 1.0 + OF_NOISE * (1.0 + between / most);
        let between = if is_single(&set) { between.max(sporadic) } else { between };
        let mut preys = set.preys.iter().peekable();
        let tested = rows.iter().zip(tests).filter(|row| preys.next_if_eq(&row.0).is_some());
        for (prey, (_, mut test)) in tested.enumerate().filter(|prey| !prey.1.1.effect().is_nan()) {
            // A prey that unrelated baits have too is of their cell line, unless it is a bait itself.
            let rest = over_others.as_ref().map_or(f64::NAN, |effects| effects[prey]);
            if rest < test.effect() && baits.binary_search(&(set.preys[prey] as usize)).is_err() {
                test.levels[0] = test.levels[1] - rest;
            }
            let scatter = if has_controls { test.scatter } else { 0.0 };
            let total = test.variance.max(widening * test.noise) + between;
            let df = BETWEEN_DF * (total / between).powi(2);
            let (verdict, [b, a]) = (student_score(test.effect() / total.sqrt(), df), test.levels);
            pairs[prey] = [a, b, scatter, test.score(0.0), verdict];
        }
        Ok(found)
    };
    pairs.into_par_iter().enumerate().map(enrich).collect()
}

fn weight(runs: &Runs<'_>, members: &[usize]) -> f64 {
    members.iter().map(|&run| runs.weights[run]).sum()
}

fn against_controls(runs: &Runs<'_>, set: &Set<'_>, pool: &Pool, controls: &[usize]) -> Alone {
    let groups = runs.groups(&set.runs, 1.0);
    if pool.groups.is_empty() || groups.is_empty() {
        return Alone { groups, scale: 1.0 };
    }
    let log_unit = |members: &[usize]| {
        let logs = members.iter().map(|&run| runs.weights[run] * runs.units[run].ln());
        logs.sum::<f64>() / weight(runs, members)
    };
    // A shallow side counts a faint protein only by luck, so both sides say what it should count.
    let [of_b, of_a] = [controls, &set.runs]
        .map(|side| side.iter().map(|&run| runs.weights[run] * runs.units[run]).sum::<f64>());
    let expected = |[b, a]: [f64; 2]| (b * of_b + a * of_a) / (of_b + of_a) * of_b.min(of_a);
    let ratio = |test: Test| {
        let is_told = !runs.counts || expected(test.levels.map(f64::exp_m1)) > LEAST_COUNT;
        test.ratio().filter(|_| is_told)
    };
    let ratios = estimate(runs, pool.beside(&groups, &[], set.preys), set.preys.len(), ratio);
    let ratios = ratios.iter().flatten().map(|ratio| ratio.0).collect();
    let scale = log_scale(ratios, log_unit(controls) - log_unit(&set.runs)).exp();
    Alone { groups: runs.groups(&set.runs, scale), scale }
}

/// How much deeper the bait's runs are than was thought, from the logarithms of proteins' `ratios`.
///
/// Their median would take enrichment for depth where partners outnumber the background. So it is
/// the median of those that are not enriched over it, and is sought upwards from `as_measured`.
fn log_scale(mut ratios: Vec<f64>, as_measured: f64) -> f64 {
    ratios.extend([as_measured; AS_MEASURED]);
    let bounds = [LEAST_BACKGROUND, 0.5].map(|share| quantile(&mut ratios, share));
    ratios.sort_unstable_by(f64::total_cmp);
    let (mut scale, mut count) = (as_measured.clamp(bounds[0], bounds[1]), 0);
    // A median moves the same way as the bound on its values, so this ends.
    loop {
        let within = ratios.partition_point(|&ratio| ratio < scale + ENRICHED);
        if within == count {
            return scale;
        }
        (scale, count) = (f64::midpoint(ratios[(within - 1) / 2], ratios[within / 2]), within);
    }
}

/// What single runs differ by through proteins that turn up now and then: each control as a bait.
///
/// The median control speaks, so that one dirty run does not empty every list.
fn sporadic(runs: &Runs<'_>, pool: &Pool, controls: &[usize]) -> f64 {
    let full: Vec<_> = controls.iter().copied().filter(|&run| runs.weights[run] == 1.0).collect();
    if full.len() < ENOUGH {
        return 0.0;
    }
    let as_bait = |&run: &usize| {
        let own = runs.groups(&[run], 1.0);
        let rows = pool.rows(&runs.cells.protein[runs.span(run)]);
        excess(pool.against(runs, &own, &[&own[0]], &rows).iter(), 1.0, SPORADIC_RANK, SURPRISE)
    };
    quantile(&mut full.par_iter().map(as_bait).collect::<Vec<_>>(), 0.5)
}

/// Baits that may share partners: those of one protein, and those that pull each other down.
struct Relatives {
    /// For each set, a number for its bait's protein, and the sets that have each such number.
    family: Vec<usize>,
    members: Rows<usize>,
    /// For each family, those that it pulls down or is pulled down by.
    linked: Rows<usize>,
    bait: Vec<usize>,
    weights: Vec<f64>,
    weight: f64,
    families: usize,
}

impl Relatives {
    fn of(sets: &[&Set<'_>], alone: &[Alone], pool: &Pool, has_controls: bool) -> Self {
        let enriched = |(set, own): (&&Set<'_>, &Alone)| {
            let levels = |all: Option<Column>| {
                all.into_iter()
                    .flat_map(|all| all.sums.into_iter().map(move |own| own.0[1] / all.runs.0[0]))
            };
            let with =
                own.groups.iter().map(|group| group.column(1, set.preys)).reduce(Column::plus);
            let without = pool.columns(set.preys, |_| true).reduce(Column::plus);
            let effects = levels(with).zip(levels(without)).map(|(a, b)| a - b);
            set.preys
                .iter()
                .map(|&prey| prey as usize)
                .zip(effects)
                .filter(|prey| prey.1 > RELATED)
                .collect()
        };
        let enriched: Vec<Vec<_>> = sets.par_iter().zip(alone).map(enriched).collect();
        // A bait whose protein is unknown is most likely its most enriched prey. Only controls
        // tell that from a protein of its cell line.
        let protein = |(set, preys): (&&Set<'_>, &Vec<(usize, f64)>)| {
            let best = preys.iter().max_by(|a, b| (a.1 as f32).total_cmp(&(b.1 as f32)));
            set.own
                .or(best.filter(|_| has_controls).map(|prey| prey.0))
                .unwrap_or(usize::MAX - set.bait)
        };
        let own: Vec<_> = sets.iter().zip(&enriched).map(protein).collect();
        let proteins = distinct(own.clone());
        let number = |protein: usize| proteins.binary_search(&protein).ok();
        let family: Vec<_> = own.into_iter().filter_map(number).collect();
        let pulls = enriched.iter().zip(&family).flat_map(|(preys, &own)| {
            preys
                .iter()
                .filter_map(|prey| number(prey.0))
                .flat_map(move |other| [(own, other), (other, own)])
        });
        let bait: Vec<_> = sets.iter().map(|set| set.bait).collect();
        let mut links: Vec<_> = pulls.chain((0..proteins.len()).map(|own| (own, own))).collect();
        let of_bait = distinct(bait.iter().copied().zip(family.iter().copied()).collect());
        for same in of_bait.chunk_by(|a, b| a.0 == b.0) {
            links.extend(same.iter().flat_map(|a| same.iter().map(|b| (a.1, b.1))));
        }
        let weights: Vec<f64> =
            alone.iter().map(|set| set.groups.iter().map(|g| g.runs.0[0]).sum()).collect();
        Self {
            members: Rows::group(proteins.len(), family.iter().copied().zip(0..)),
            linked: Rows::group(proteins.len(), distinct(links).into_iter()),
            weight: weights.iter().sum(),
            families: proteins.len(),
            family,
            bait,
            weights,
        }
    }

    /// The sets that are no background for one, and the number of unrelated baits that remain.
    fn left_out(&self, set: usize, has_controls: bool) -> (Vec<usize>, usize) {
        let linked = &self.linked[self.family[set]];
        let related: Vec<_> =
            linked.iter().flat_map(|&family| &self.members[family]).copied().collect();
        let same: Vec<_> =
            related.iter().copied().filter(|&other| self.bait[other] == self.bait[set]).collect();
        let rest =
            |sets: &[usize]| self.weight - sets.iter().map(|&set| self.weights[set]).sum::<f64>();
        // Where nothing else can serve, related baits are better than too few unrelated ones.
        if has_controls || rest(&related) >= rest(&same) / 4.0 {
            (related, self.families - linked.len())
        } else {
            (same, 0)
        }
    }
}
