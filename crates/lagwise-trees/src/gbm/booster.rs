//! One round of boosting: from scores to a tree, and back.

use lagwise_regress::{Error, Result};

use super::cell::Packing;
use super::criterion::Criterion;
use super::grow::{Carry, Grower, Grown};
use super::partition::Route;
use super::rows::{Cohort, Rows};
use super::shard::{Shard, Source};
use super::split::Rules;
use super::{CategoryRules, Gbm, Monotone, linear, refit};
use crate::data::{Binned, Coding};
use crate::model::{Split, Test, Tree};
use crate::quantile::whole_weights;
use crate::random::{Random, share};
use crate::{math, parallel};

/// The state of the fit of one output, or of all classes, with cells of `L` lanes.
pub(super) struct Booster<'a, const L: usize> {
    settings: &'a Gbm,
    data: &'a Binned,
    /// How many times the true loss the criterion's is.
    loss_scale: f64,
    grower: Grower<'a, L>,
    /// The columns that can be split.
    columns: Vec<usize>,
    /// For each class, what gradients and hessians are multiplied by to make integers; 0 before
    /// the first tree.
    scales: Vec<[f64; 2]>,
    /// The weight of a typical row, and its share of all.
    row_weight: f64,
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
        criteria: &[Criterion<'_>],
        loss_scale: f64,
    ) -> Self {
        let criterion = criteria[0];
        let (data, rows, weights) =
            (training.data, training.data.rows.len(), training.weights.as_deref());
        let mut directions =
            vec![0.0; if settings.monotone.is_empty() { 0 } else { data.columns.len() }];
        for &(column, direction) in &settings.monotone {
            directions[column] = if direction == Monotone::Increasing { 1.0 } else { -1.0 };
        }
        let row_weight = weights.map_or(1.0, |weights| {
            *weights.to_vec().select_nth_unstable_by(rows / 2, f64::total_cmp).1
        });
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
            loss_scale,
            row_weight,
            row_share: row_weight / weights.map_or(rows as f64, |weights| weights.iter().sum()),
            grower: Grower::new(settings, carry, cohorts.into_iter().map(Shard::new).collect()),
            columns,
            scales: vec![[0.0; 2]; criteria.len()],
            refit_weights: criterion.level().and(weights).map(whole_weights),
            directions,
            categories: settings
                .categories
                .clone()
                .min_group(settings.categories.min_group.min(rows / 20)),
        }
    }

    /// Grows a tree and adds it to the scores. Returns it and its splits' routes, if it has any.
    pub(super) fn grow(
        &mut self,
        criterion: Criterion<'_>,
        mut random: Random,
    ) -> Result<Option<(Tree, Vec<Route>)>> {
        let (settings, class) = (self.settings, criterion.class());
        if class == 0 && self.scales.len() > 1 {
            let cycles = 3 * self.scales.len() * self.data.rows.len();
            parallel::for_each(&mut self.grower.shards, cycles, |shard| shard.cohort.normalise());
        }
        if self.scales[0][0] == 0.0 || settings.max_features < 1.0 {
            let count = share(settings.max_features, self.columns.len());
            self.grower.use_columns(random.choose(&mut self.columns, count));
        }
        let (source, hessians) = self.compute_cells(criterion, random.fork(0))?;
        let scales = self.scales[class];
        let [gradient_unit, hessian_unit] = scales.map(|scale| scale * self.loss_scale);
        // Log-odds have no units, and their hessians vanish as a fit grows sure of itself: limits
        // that followed them would never end it.
        let row_hessian = match criterion.is_for_classes() {
            true => self.row_weight * hessian_unit,
            false => hessians * self.row_share,
        };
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

        let (mut tree, routes) = self.to_tree(grown, class);
        if let Some(level) = criterion.level() {
            refit::to_quantiles(
                &mut tree,
                &mut self.grower.shards,
                self.refit_weights.as_deref(),
                level,
            );
            refit::restore_order(&mut tree, &rules);
        }
        tree.values
            .iter_mut()
            .for_each(|value| *value = criterion.restrain(*value, settings.learning_rate));
        if settings.linear_leaves {
            linear::fit(&mut tree, &self.grower.shards, criterion, settings.linear_l2);
        }
        tree.scale(settings.learning_rate);
        let shift_scale = (self.grower.carry == Carry::RootAndLeaves).then_some(scales[0]);
        if let Some(scale) = shift_scale {
            // Whole steps of the integer gradients move every row of a leaf alike.
            tree.values.iter_mut().for_each(|value| *value = (*value * scale).round() / scale);
            let shifts: Vec<u64> =
                tree.values.iter().map(|value| math::round_to_bits(value * scale)).collect();
            self.grower.shift_root(rules.packing, &shifts);
        }
        parallel::for_each(&mut self.grower.shards, 2 * self.data.rows.len(), |shard| {
            shard.add(&tree, shift_scale)
        });
        Ok(Some((tree, routes)))
    }

    /// Computes the cells and draws the rows. The scales usually stay as they were; if not, the
    /// work is done again. Returns the source of the root's histogram, and the scaled hessians' sum.
    fn compute_cells(&mut self, criterion: Criterion<'_>, random: Random) -> Result<(Source, f64)> {
        let scales = &mut self.scales[criterion.class()];
        let rows = self.data.rows.len();
        let packing = Packing::for_rows(rows);
        let mut since_last = self.grower.carry != Carry::Nothing && scales[0] > 0.0;
        for _ in 0..2 {
            parallel::for_each(&mut self.grower.shards, 3 * rows, |shard| {
                shard.differentiate(criterion, packing, *scales, since_last);
                shard.draw(self.settings.row_fraction, random);
            });
            let tiles = self.grower.shards.iter().flat_map(|shard| &shard.tile_sizes);
            let [gradients, hessians] =
                tiles.fold([0.0; 2], |sum, tile| [sum[0] + tile[0], sum[1] + tile[1]]);
            if hessians == 0.0 && gradients > 0.0 && matches!(criterion, Criterion::Custom(_)) {
                let cause = "every second derivative of the custom loss is 0; for a loss with no curvature, return 1";
                return Err(Error::Learner(cause.into()));
            }
            let hessian_scale =
                if L == 1 { 1.0 } else { math::scale_to_bits(hessians, Packing::HESSIAN_BITS) };
            let needed = [math::scale_to_bits(gradients, packing.gradient_bits()), hessian_scale];
            if std::mem::replace(scales, needed) == needed && (gradients + hessians).is_finite() {
                return Ok((
                    if since_last { Source::Changes } else { Source::Root },
                    hessians * hessian_scale,
                ));
            }
            since_last = false;
        }
        let causes = "the targets, the weights or the learning rate are too large, or a custom loss is undefined";
        Err(Error::Learner(format!("the loss's derivatives are not finite: {causes}")))
    }

    /// `grown` in the data's own units, and the routes of its splits.
    fn to_tree(&self, grown: Grown, class: usize) -> (Tree, Vec<Route>) {
        let scales = self.scales[class];
        let value_unit = scales[0] / scales[1];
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
            let gain = candidate.gain / value_unit / (scales[0] * self.loss_scale);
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
        (Tree { splits, output: class, values, counts, ..Tree::default() }, routes)
    }
}
