//! The boosting loop.

use std::f64::consts::LN_2;

use lagwise_regress::{Error, Matrix, Result, Targets};
use ndarray::{ArrayView1, ArrayView2};

use super::cell::Packing;
use super::criterion::Criterion;
use super::grow::{Grower, Grown};
use super::model::Link;
use super::partition::{Partition, Route};
use super::shard::{Cohort, Shard, TILE};
use super::split::Rules;
use super::{CategoryRules, Gbm, GbmModel, Monotone, leaves, linear};
use crate::data::{Binned, Coding, active_rows, gather};
use crate::model::{Ensemble, Split, Test, Tree};
use crate::quantile::whole_weights;
use crate::random::{Random, share};
use crate::{Loss, math, parallel};

/// The fewest rows that get a thread of their own.
const MIN_SHARD_ROWS: usize = 4096;

/// Fits every output on the rows of `data`, which are those of `matrix` that have weight.
pub(super) fn fit(
    settings: &Gbm,
    matrix: Matrix<'_>,
    data: &Binned,
    targets: &Targets<'_>,
) -> Result<GbmModel> {
    let loss = Loss::or_goal(&settings.loss, targets.goal);
    let link = match loss {
        Loss::Quantiles(_) => {
            Error::same_size("target a row for several quantiles", 1, targets.values.ncols())?;
            Link::Sorted
        }
        _ if loss.has_log_link() => Link::Exp,
        _ => Link::Identity,
    };
    let training = Rows::new(matrix, data, targets.values, targets.weights, loss)?;
    let held_out_bins;
    let held_out = match targets.validation {
        Some(block) => {
            held_out_bins = Binned::apply(
                data.codings.clone(),
                block.matrix,
                active_rows(block.matrix, block.weights)?,
            );
            Some(Rows::new(block.matrix, &held_out_bins, block.values, block.weights, loss)?)
        }
        None => None,
    };

    let criteria = Criterion::of(loss);
    let outputs = targets.values.ncols() * criteria.len();
    let fit = Fit::new(settings, training, held_out);
    let (mut starts, mut trees) = (Vec::new(), Vec::new());
    for output in 0..outputs {
        let report = |done: usize| {
            let (before, planned) =
                (output.saturating_mul(settings.trees), outputs.saturating_mul(settings.trees));
            let cancelled = targets
                .monitor
                .is_some_and(|monitor| monitor(before.saturating_add(done), planned).is_break());
            if cancelled { Err(Error::Cancelled) } else { Ok(()) }
        };
        let job = Job {
            column: output / criteria.len(),
            criterion: criteria[output % criteria.len()],
            random: Random::new(settings.seed).fork(targets.seed),
            report: &report,
        };
        let unit_hessians = job.criterion.has_unit_hessian() && fit.training.weights.is_none();
        let boost = || if unit_hessians { fit.boost::<1>(&job) } else { fit.boost::<2>(&job) };
        // From outside the pool, every parallel step would have to wake a thread and wait for it.
        let (start, grown) = if rayon::current_thread_index().is_some() {
            boost()
        } else {
            rayon::scope(|_| boost())
        }?;
        starts.push(start);
        trees.extend(grown.into_iter().map(|tree| Tree { output, ..tree }));
    }
    let readings = data.codings.iter().map(Coding::reading).collect();
    Ok(GbmModel { ensemble: Ensemble::new(readings, starts, trees)?, link })
}

/// The training or the validation rows.
struct Rows<'a> {
    matrix: Matrix<'a>,
    data: &'a Binned,
    values: ArrayView2<'a, f64>,
    /// In the order of `data`; absent if all are 1.
    weights: Option<Vec<f64>>,
}

impl<'a> Rows<'a> {
    fn new<'m: 'a, 'v: 'a>(
        matrix: Matrix<'m>,
        data: &'a Binned,
        values: ArrayView2<'v, f64>,
        weights: Option<&[f64]>,
        loss: &Loss,
    ) -> Result<Self> {
        let is_refused = |&((row, _), &value): &((usize, usize), &f64)| {
            value < 0.0 && weights.is_none_or(|weights| weights[row] > 0.0)
        };
        if loss.has_log_link()
            && let Some(((row, _), &value)) = values.indexed_iter().find(is_refused)
        {
            return Err(Error::Value {
                what: "target",
                row,
                value,
                rule: "zero or more under a Poisson or Tweedie loss",
            });
        }
        let weights = weights
            .map(|weights| gather(weights, &data.rows))
            .filter(|weights| weights.iter().any(|&weight| weight != 1.0));
        Ok(Self { matrix, data, values, weights })
    }

    fn targets(&self, column: usize) -> Vec<f64> {
        let values: ArrayView1<'_, f64> = self.values.column(column);
        self.data.rows.iter().map(|&row| values[row as usize]).collect()
    }

    /// Divides the rows into at most `parts`, each with the score `start`.
    fn cohorts<'b>(&'b self, targets: &'b [f64], start: f64, parts: usize) -> Vec<Cohort<'b>> {
        let size = targets.len().div_ceil(parts).next_multiple_of(TILE);
        let spans =
            (0..targets.len()).step_by(size).map(|first| first..targets.len().min(first + size));
        let cohort = |span: std::ops::Range<usize>| Cohort {
            matrix: self.matrix,
            data: self.data,
            targets: &targets[span.clone()],
            weights: self.weights.as_ref().map(|weights| &weights[span.clone()]),
            scores: vec![start; span.len()],
            followers: Partition::default(),
            span,
        };
        spans.map(cohort).collect()
    }
}

/// What differs between outputs.
struct Job<'a> {
    column: usize,
    criterion: Criterion<'a>,
    random: Random,
    report: &'a (dyn Fn(usize) -> Result<()> + Sync),
}

/// What all outputs share.
struct Fit<'a> {
    settings: &'a Gbm,
    training: Rows<'a>,
    held_out: Option<Rows<'a>>,
    /// The columns that can be split.
    columns: Vec<usize>,
    directions: Vec<f64>,
    categories: CategoryRules,
    /// The share of all weight that a typical row has.
    row_share: f64,
}

impl<'a> Fit<'a> {
    fn new(settings: &'a Gbm, training: Rows<'a>, held_out: Option<Rows<'a>>) -> Self {
        let Binned { columns, rows, .. } = training.data;
        let mut directions =
            vec![0.0; if settings.monotone.is_empty() { 0 } else { columns.len() }];
        for &(column, direction) in &settings.monotone {
            directions[column] = if direction == Monotone::Increasing { 1.0 } else { -1.0 };
        }
        let row_share = training.weights.clone().map_or(1.0 / rows.len() as f64, |mut weights| {
            let total: f64 = weights.iter().sum();
            *weights.select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1 / total
        });
        let categories = settings
            .categories
            .clone()
            .min_group(settings.categories.min_group.min(rows.len() / 20));
        let columns = (0..columns.len()).filter(|&column| columns[column].varies()).collect();
        Self { settings, training, held_out, columns, directions, categories, row_share }
    }

    /// The starting score and the trees of one output, with cells of `L` lanes.
    fn boost<const L: usize>(&self, job: &Job<'_>) -> Result<(f64, Vec<Tree>)> {
        let (settings, criterion) = (self.settings, job.criterion);
        let weights = self.training.weights.as_deref();
        let mut targets = self.training.targets(job.column);
        let mut held_out_targets =
            self.held_out.as_ref().map_or(Vec::new(), |rows| rows.targets(job.column));

        // Under a logarithm, targets are brought near 1 by a power of two, so that their scale
        // changes no rounding. That multiplies the loss by `loss_scale`.
        let doublings =
            criterion.power().map_or(0, |_| math::exponent(math::mean(&targets, weights)));
        targets
            .iter_mut()
            .chain(&mut held_out_targets)
            .for_each(|target| *target *= math::power_of_two(-doublings));
        let offset = f64::from(doublings) * LN_2;
        let loss_scale = criterion.power().map_or(1.0, |power| math::exp((power - 2.0) * offset));

        let start = criterion.start(&targets, weights);
        let rows = targets.len();
        let threads = rayon::current_num_threads().min(rows.div_ceil(MIN_SHARD_ROWS));
        let shards = self
            .training
            .cohorts(&targets, start, threads)
            .into_iter()
            .map(Shard::<L>::new)
            .collect();
        let mut grower = Grower::new(settings, shards);
        let mut judge = self
            .held_out
            .as_ref()
            .map(|rows| Judge::new(rows.cohorts(&held_out_targets, start, threads), criterion));
        let refit_weights = criterion.level().and(weights).map(whole_weights);
        let mut columns = self.columns.clone();
        let drawn_columns = share(settings.max_features, columns.len());
        let is_random = drawn_columns < columns.len() || settings.row_fraction < 1.0;

        let mut trees = Vec::new();
        parallel::for_each(&mut grower.shards, 4 * rows, |shard| shard.differentiate(criterion));
        for round in 0..settings.trees {
            let mut random = job.random.fork(round as u64);
            if round == 0 || drawn_columns < columns.len() {
                grower.use_columns(random.choose(&mut columns, drawn_columns));
            }
            let (rules, units) = self.start_tree(&mut grower.shards, loss_scale, random.fork(0))?;
            let grown = grower.grow(&rules);
            let is_stuck = grown.splits.is_empty() && !is_random;
            if !grown.splits.is_empty() {
                let (mut tree, routes) = self.to_tree(grown, units);
                if let Some(level) = criterion.level() {
                    leaves::refit(&mut tree, &grower.shards, refit_weights.as_deref(), level);
                    leaves::restore_order(&mut tree, &rules);
                }
                tree.values
                    .iter_mut()
                    .for_each(|value| *value = criterion.restrain(*value, settings.learning_rate));
                if settings.linear_leaves {
                    linear::fit(&mut tree, &grower.shards, criterion, settings.linear_l2);
                }
                tree.scale(settings.learning_rate);
                parallel::for_each(&mut grower.shards, 4 * rows, |shard| {
                    shard.cohort.add(&tree, &routes, &shard.drawn)
                });
                judge.iter_mut().for_each(|judge| judge.add(&tree, &routes));
                trees.push(tree);
            }
            (job.report)(round + 1)?;
            if is_stuck
                || judge
                    .as_ref()
                    .is_some_and(|judge| trees.len() - judge.best_trees >= settings.early_stopping)
            {
                break;
            }
            parallel::for_each(&mut grower.shards, 4 * rows, |shard| {
                shard.differentiate(criterion)
            });
        }
        trees.truncate(judge.map_or(usize::MAX, |judge| judge.best_trees));
        Ok((start + offset, trees))
    }

    /// Scales the derivatives to fill their integers, and draws the rows. Returns the settings in
    /// those integers' units, and how many of them make one gradient and one hessian.
    fn start_tree<const L: usize>(
        &self,
        shards: &mut [Shard<'_, L>],
        loss_scale: f64,
        random: Random,
    ) -> Result<(Rules<'_>, [f64; 2])> {
        let (settings, data) = (self.settings, self.training.data);
        let tiles = shards.iter().flat_map(|shard| &shard.tile_sizes);
        let [gradients, hessians] =
            tiles.fold([0.0; 2], |sum, tile| [sum[0] + tile[0], sum[1] + tile[1]]);
        if !(gradients + hessians).is_finite() {
            let causes = "the targets, the weights or the learning rate are too large, or a custom loss is undefined";
            return Err(Error::Learner(format!("the loss's derivatives are not finite: {causes}")));
        }
        let packing = Packing::for_rows(data.rows.len());
        let hessian_scale =
            if L == 1 { 1.0 } else { math::scale_to_bits(hessians, Packing::HESSIAN_BITS) };
        let scales = [math::scale_to_bits(gradients, packing.gradient_bits()), hessian_scale];
        parallel::for_each(shards, 2 * data.rows.len(), |shard| {
            shard.start_tree(packing, scales, settings.row_fraction, random)
        });

        let [gradient_unit, hessian_unit] = scales.map(|scale| scale * loss_scale);
        let row_hessian = hessians * hessian_scale * self.row_share;
        let rules = Rules {
            packing,
            min_count: settings.min_leaf as f64,
            min_hessian: (settings.min_hessian * row_hessian).max(1.0),
            min_gain: settings.min_gain * gradient_unit / hessian_unit * gradient_unit,
            l1: settings.l1 * gradient_unit,
            l2: settings.l2 * hessian_unit,
            row_hessian,
            categories: &self.categories,
            codings: &data.codings,
            directions: &self.directions,
        };
        Ok((rules, [gradient_unit, hessian_unit]))
    }

    /// `grown` in the data's own units, and the routes of its splits.
    fn to_tree(&self, grown: Grown, [gradient_unit, hessian_unit]: [f64; 2]) -> (Tree, Vec<Route>) {
        let value_unit = gradient_unit / hessian_unit;
        let splits = grown.splits.into_iter().map(|(leaf, candidate)| {
            let test = candidate.route.test(&self.training.data.codings[candidate.column]);
            let gain = candidate.gain / value_unit / gradient_unit;
            (
                Split { leaf: leaf as u32, column: candidate.column as u32, test, gain },
                candidate.route,
            )
        });
        let (splits, routes) = splits.unzip();
        let (values, counts) = grown
            .leaves
            .iter()
            .map(|leaf| (leaf.value / value_unit, leaf.sums.count as u32))
            .unzip();
        (Tree { splits, values, counts, ..Tree::default() }, routes)
    }
}

impl Route {
    fn test(&self, coding: &Coding) -> Test {
        match (self, coding) {
            (&Self::UpTo { last, missing_left }, Coding::Numbers(cuts)) => {
                Test::at_most(cuts.upper(last.into()), missing_left)
            }
            (Self::Among(levels), _) => Test::Among(levels.clone()),
            (Self::UpTo { .. }, Coding::Categories(_)) => unreachable!("categories have no order"),
        }
    }
}

/// Follows the loss on the validation block.
struct Judge<'a> {
    cohorts: Vec<Cohort<'a>>,
    criterion: Criterion<'a>,
    trees: usize,
    best_trees: usize,
    best_loss: f64,
}

impl<'a> Judge<'a> {
    fn new(cohorts: Vec<Cohort<'a>>, criterion: Criterion<'a>) -> Self {
        let judge = Self { cohorts, criterion, trees: 0, best_trees: 0, best_loss: 0.0 };
        Self { best_loss: judge.loss(), ..judge }
    }

    fn add(&mut self, tree: &Tree, routes: &[Route]) {
        let cycles = 12 * self.cohorts.len() * self.cohorts[0].span.len();
        parallel::for_each(&mut self.cohorts, cycles, |cohort| {
            cohort.followers.reset(cohort.span.len(), |_| true);
            cohort.add(tree, routes, &Partition::default());
        });
        self.trees += 1;
        let loss = self.loss();
        if loss < self.best_loss {
            (self.best_trees, self.best_loss) = (self.trees, loss);
        }
    }

    fn loss(&self) -> f64 {
        let losses = self.cohorts.iter().flat_map(|cohort| {
            let weight = |row: usize| cohort.weights.map_or(1.0, |weights| weights[row]);
            (0..cohort.span.len()).map(move |row| {
                weight(row) * self.criterion.loss(cohort.targets[row], cohort.scores[row])
            })
        });
        losses.sum()
    }
}
