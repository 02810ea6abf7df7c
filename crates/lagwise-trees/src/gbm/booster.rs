//! One round of boosting: from scores to a tree, and back.

use lagwise_regress::{Error, Result};

use super::cell::Packing;
use super::criterion::Criterion;
use super::grow::{Carry, Grower, Grown};
use super::partition::Route;
use super::rows::{Cohort, Rows};
use super::shard::{Shard, Source};
use super::split::Rules;
use super::{CategoryRules, Gbm, Monotone, leaves, linear};
use crate::data::{Binned, Coding};
use crate::model::{Split, Test, Tree};
use crate::quantile::whole_weights;
use crate::random::{Random, share};
use crate::{math, parallel};

/// The state of one output's fit, with cells of `L` lanes.
pub(super) struct Booster<'a, const L: usize> {
    settings: &'a Gbm,
    data: &'a Binned,
    criterion: Criterion<'a>,
    /// How many times the true loss the criterion's is.
    loss_scale: f64,
    grower: Grower<'a, L>,
    /// The columns that can be split.
    columns: Vec<usize>,
    /// What gradients and hessians are multiplied by to make integers; 0 before the first tree.
    scales: [f64; 2],
    /// The share of all weight that a typical row has.
    row_share: f64,
    refit_weights: Option<Vec<u64>>,
    directions: Vec<f64>,
    categories: CategoryRules,
}

impl<'a, const L: usize> Booster<'a, L> {
    pub(super) fn new(
        settings: &'a Gbm,
        training: &'a Rows<'_>,
        cohorts: Vec<Cohort<'a>>,
        criterion: Criterion<'a>,
        loss_scale: f64,
    ) -> Self {
        let (data, rows, weights) =
            (training.data, training.data.rows.len(), training.weights.as_deref());
        let mut directions =
            vec![0.0; if settings.monotone.is_empty() { 0 } else { data.columns.len() }];
        for &(column, direction) in &settings.monotone {
            directions[column] = if direction == Monotone::Increasing { 1.0 } else { -1.0 };
        }
        let median_share = |weights: &[f64]| {
            *weights.to_vec().select_nth_unstable_by(rows / 2, f64::total_cmp).1
                / weights.iter().sum::<f64>()
        };
        let columns: Vec<usize> =
            (0..data.columns.len()).filter(|&column| data.columns[column].varies()).collect();

        let bins: usize = columns.iter().map(|&column| data.codings[column].bins()).sum();
        let shifting_repays =
            rows as f64 * (columns.len() as f64 - 2.0) > 3.0 * settings.leaves as f64 * bins as f64;
        let carry = match criterion {
            _ if settings.is_random() => Carry::Nothing,
            Criterion::L1 | Criterion::Quantile(_) => Carry::Root,
            Criterion::L2 if shifting_repays && weights.is_none() && !settings.linear_leaves => {
                Carry::RootAndLeaves
            }
            _ => Carry::Nothing,
        };
        Self {
            settings,
            data,
            criterion,
            loss_scale,
            row_share: weights.map_or(1.0 / rows as f64, median_share),
            grower: Grower::new(settings, carry, cohorts.into_iter().map(Shard::new).collect()),
            columns,
            scales: [0.0; 2],
            refit_weights: criterion.level().and(weights).map(whole_weights),
            directions,
            categories: settings
                .categories
                .clone()
                .min_group(settings.categories.min_group.min(rows / 20)),
        }
    }

    /// Grows a tree and adds it to the scores. Returns it and its splits' routes, if it has any.
    pub(super) fn round(&mut self, mut random: Random) -> Result<Option<(Tree, Vec<Route>)>> {
        let Self { settings, criterion, .. } = *self;
        if self.scales[0] == 0.0 || settings.max_features < 1.0 {
            let count = share(settings.max_features, self.columns.len());
            self.grower.use_columns(random.choose(&mut self.columns, count));
        }
        let (source, hessians) = self.compute_cells(random.fork(0))?;
        let [gradient_unit, hessian_unit] = self.scales.map(|scale| scale * self.loss_scale);
        let row_hessian = hessians * self.row_share;
        let rules = Rules {
            packing: Packing::for_rows(self.data.rows.len()),
            min_count: settings.min_leaf as f64,
            min_hessian: (settings.min_hessian * row_hessian).max(1.0),
            min_gain: settings.min_gain * gradient_unit / hessian_unit * gradient_unit,
            l1: settings.l1 * gradient_unit,
            l2: settings.l2 * hessian_unit,
            row_hessian,
            categories: &self.categories,
            codings: &self.data.codings,
            directions: &self.directions,
        };
        let grown = self.grower.grow(&rules, source);
        if grown.splits.is_empty() {
            return Ok(None);
        }

        let (mut tree, routes) = self.to_tree(grown);
        if let Some(level) = criterion.level() {
            leaves::refit(&mut tree, &self.grower.shards, self.refit_weights.as_deref(), level);
            leaves::restore_order(&mut tree, &rules);
        }
        tree.values
            .iter_mut()
            .for_each(|value| *value = criterion.restrain(*value, settings.learning_rate));
        if settings.linear_leaves {
            linear::fit(&mut tree, &self.grower.shards, criterion, settings.linear_l2);
        }
        tree.scale(settings.learning_rate);
        let shift_scale = (self.grower.carry == Carry::RootAndLeaves).then_some(self.scales[0]);
        if let Some(scale) = shift_scale {
            // Whole steps of the integer gradients move every row of a leaf alike.
            tree.values.iter_mut().for_each(|value| *value = (*value * scale).round() / scale);
            let shifts: Vec<u64> =
                tree.values.iter().map(|value| math::round_to_bits(value * scale)).collect();
            self.grower.shift_root(rules.packing, &shifts);
        }
        parallel::for_each(&mut self.grower.shards, 2 * self.data.rows.len(), |shard| {
            shard.add(&tree, &routes, shift_scale)
        });
        Ok(Some((tree, routes)))
    }

    /// Computes the cells and draws the rows. The scales usually stay as they were; if not, the
    /// work is done again. Returns the source of the root's histogram, and the scaled hessians' sum.
    fn compute_cells(&mut self, random: Random) -> Result<(Source, f64)> {
        let rows = self.data.rows.len();
        let packing = Packing::for_rows(rows);
        let mut since_last = self.grower.carry != Carry::Nothing && self.scales[0] > 0.0;
        for _ in 0..2 {
            parallel::for_each(&mut self.grower.shards, 3 * rows, |shard| {
                shard.differentiate(self.criterion, packing, self.scales, since_last);
                shard.draw(self.settings.row_fraction, random);
            });
            let tiles = self.grower.shards.iter().flat_map(|shard| &shard.tile_sizes);
            let [gradients, hessians] =
                tiles.fold([0.0; 2], |sum, tile| [sum[0] + tile[0], sum[1] + tile[1]]);
            if hessians == 0.0 && gradients > 0.0 && matches!(self.criterion, Criterion::Custom(_))
            {
                let cause = "every second derivative of the custom loss is 0; for a loss with no curvature, return 1";
                return Err(Error::Learner(cause.into()));
            }
            let hessian_scale =
                if L == 1 { 1.0 } else { math::scale_to_bits(hessians, Packing::HESSIAN_BITS) };
            let needed = [math::scale_to_bits(gradients, packing.gradient_bits()), hessian_scale];
            if std::mem::replace(&mut self.scales, needed) == needed
                && (gradients + hessians).is_finite()
            {
                return Ok((
                    if since_last { Source::Changes } else { Source::Leaf(0) },
                    hessians * hessian_scale,
                ));
            }
            since_last = false;
        }
        let causes = "the targets, the weights or the learning rate are too large, or a custom loss is undefined";
        Err(Error::Learner(format!("the loss's derivatives are not finite: {causes}")))
    }

    /// `grown` in the data's own units, and the routes of its splits.
    fn to_tree(&self, grown: Grown) -> (Tree, Vec<Route>) {
        let value_unit = self.scales[0] / self.scales[1];
        let splits = grown.splits.into_iter().map(|(leaf, candidate)| {
            let test = match (&candidate.route, &self.data.codings[candidate.column]) {
                (&Route::UpTo { last, missing_left }, Coding::Numbers(cuts)) => {
                    Test::at_most(cuts.upper(last.into()), missing_left)
                }
                (Route::UpTo { .. }, Coding::Categories(_)) => {
                    unreachable!("categories have no order")
                }
                (Route::Among(levels), _) => Test::Among(levels.clone()),
            };
            let gain = candidate.gain / value_unit / (self.scales[0] * self.loss_scale);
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
