//! Histogram gradient boosting.

mod block;
mod boost;
mod booster;
mod categories;
mod cell;
mod criterion;
mod groups;
mod grow;
mod linear;
mod model;
mod order;
mod partition;
mod refit;
mod rows;
mod scan;
mod screen;
mod shard;
mod sparse;
mod split;

use lagwise_regress::{Error, Prepared, Regressor, Result, Table, Targets};
pub use model::GbmModel;
pub(crate) use model::Link;
use serde::{Deserialize, Serialize};

use crate::Loss;
use crate::data::{Binned, Binning, active_rows};
use crate::settings::{at_least, bin_limit, fraction, not_negative, settings, tree_limit};

settings! {
    /// Gradient-boosted trees, grown leaf by leaf on binned columns.
    ///
    /// The settings and their defaults mean what LightGBM's do. Several targets a row give one
    /// sequence of trees each, on shared bins.
    Gbm {
        /// The number of trees for each output or class, up to a million.
        trees: usize = 100,
        /// The most leaves in a tree.
        leaves: usize = 31,
        /// What each tree's values are multiplied by.
        learning_rate: f64 = 0.1,
        /// The loss. If unset, the targets' [`Goal`](crate::Goal) picks L2 or L1.
        loss: Loss as Some = None,
        /// The fewest rows in a leaf. A table of under twice as many gives a constant model.
        min_leaf: usize = 20,
        /// The most splits between the root and a leaf.
        max_depth: usize as Some = None,
        /// The gain that a split must exceed.
        min_gain: f64 = 0.0,
        /// The least sum of hessians in a leaf, in units of a typical row's; for classes, of its weight.
        min_hessian: f64 = 1e-3,
        /// The L1 penalty on leaf values.
        l1: f64 = 0.0,
        /// The L2 penalty on leaf values.
        l2: f64 = 0.0,
        /// The fraction of the columns drawn for each tree.
        max_features: f64 = 1.0,
        /// The chance that a row is drawn for each tree.
        row_fraction: f64 = 1.0,
        /// The most bins for a numeric column's values, up to 65,535.
        max_bins: usize = 255,
        /// Numeric columns in which the prediction may only rise, or only fall.
        monotone: Vec<(usize, Monotone)> = Vec::new(),
        /// How categories are split into sets.
        categories: CategoryRules = CategoryRules::default(),
        /// Whether each leaf is a linear model of the numeric columns split on above it.
        linear_leaves: bool = false,
        /// The ridge penalty on a linear leaf's slopes, in rows, with its columns standardised.
        linear_l2: f64 = 1e-3,
        /// With a validation block, how many trees without improvement end the fit. The model
        /// keeps the trees up to the best.
        early_stopping: usize = 20,
        /// The seed of row and column sampling.
        seed: u64 = 0,
    }
}

settings! {
    /// The guards against overfitting a categorical column.
    CategoryRules {
        /// With at most this many levels, a split sets one level against the rest.
        max_one_hot: usize = 4,
        /// The most levels on the smaller side of a split.
        max_set: usize = 32,
        /// The rows that a level needs to be ranked, and the rows by which its rank is smoothed.
        smoothing: usize = 10,
        /// The fewest rows by which a set grows. It is capped at a twentieth of the table, so that
        /// small tables can split too.
        min_group: usize = 100,
        /// A further L2 penalty on splits into sets, in rows.
        l2: f64 = 10.0,
    }
}

/// The direction of a monotone constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Monotone {
    /// The prediction never falls as the column rises.
    Increasing,
    /// The prediction never rises as the column rises.
    Decreasing,
}

impl Gbm {
    /// Goes on from `model`: the result has its trees, and then up to [`trees`](Self::trees) more
    /// for each output. The table has the model's columns, and may have other rows and categories.
    /// The loss must have the model's link, and a monotone constraint binds only the new trees.
    pub fn fit_from(
        &self,
        model: &GbmModel,
        table: Table<'_>,
        targets: &Targets<'_>,
    ) -> Result<GbmModel> {
        targets.check(&table)?;
        self.fit_after(Some(model), table, targets)
    }

    fn check(&self, table: Table<'_>) -> Result<()> {
        tree_limit(self.trees, 0)?;
        at_least("leaves", self.leaves, 1)?;
        at_least("min_leaf", self.min_leaf, 1)?;
        at_least("max_depth", self.max_depth.unwrap_or(1), 1)?;
        at_least("early_stopping", self.early_stopping, 1)?;
        at_least("categories.max_set", self.categories.max_set, 1)?;
        let rate = self.learning_rate;
        Error::require(
            rate > 0.0 && rate.is_finite(),
            "learning_rate",
            rate,
            "finite and above 0",
        )?;
        fraction("max_features", self.max_features)?;
        fraction("row_fraction", self.row_fraction)?;
        not_negative("min_gain", self.min_gain)?;
        not_negative("min_hessian", self.min_hessian)?;
        not_negative("l1", self.l1)?;
        not_negative("l2", self.l2)?;
        not_negative("linear_l2", self.linear_l2)?;
        not_negative("categories.l2", self.categories.l2)?;
        bin_limit(self.max_bins)?;
        for &(column, direction) in &self.monotone {
            let numeric = column < table.matrix.columns() && !table.categorical.contains(&column);
            Error::require(numeric, "monotone", column, "a numeric column of the table")?;
            let agreed =
                self.monotone.iter().all(|other| other.0 != column || other.1 == direction);
            Error::require(agreed, "monotone", column, "given one direction")?;
            Error::require(!self.linear_leaves, "monotone", column, "empty with linear leaves")?;
        }
        // One class's probability can rise only if another's falls.
        let can_hold = self.monotone.is_empty() || self.loss != Some(Loss::Softmax);
        Error::require(can_hold, "monotone", "set", "empty under a softmax loss")?;
        self.loss.as_ref().map_or(Ok(()), Loss::check)
    }

    fn is_random(&self) -> bool {
        self.max_features < 1.0 || self.row_fraction < 1.0
    }

    fn fit_after(
        &self,
        earlier: Option<&GbmModel>,
        table: Table<'_>,
        targets: &Targets<'_>,
    ) -> Result<GbmModel> {
        let data = order::cluster(self.bin(table, targets.weights)?, targets.values.column(0));
        boost::fit(self, table.matrix, &data, targets, earlier)
    }

    fn bin(&self, table: Table<'_>, weights: Option<&[f64]>) -> Result<Binned> {
        self.check(table)?;
        let rows = order::interleave(&active_rows(table.matrix, weights)?);
        let binning =
            Binning { max_bins: self.max_bins, min_level_rows: self.categories.smoothing };
        Binned::learn(table, rows, binning)
    }
}

impl Regressor for Gbm {
    type Model = GbmModel;

    fn name(&self) -> String {
        "gbm".to_owned()
    }

    fn settings<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(self, serializer)
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<GbmModel> {
        targets.check(&table)?;
        self.fit_after(None, table, targets)
    }

    /// Bins every row of `table`. A fit then leaves out the rows of weight zero, at no cost a tree.
    fn prepare<'a>(&'a self, table: Table<'a>) -> Result<Prepared<'a, GbmModel>> {
        let fit = move |data: &Binned, targets: &Targets<'_>| {
            boost::fit(self, table.matrix, data, targets, None)
        };
        Ok(self.bin(table, None)?.prepared(table, fit))
    }

    fn is_multi_output(&self) -> bool {
        !matches!(self.loss, Some(Loss::Quantiles(_) | Loss::Logistic | Loss::Softmax))
    }

    fn needs_non_negative_targets(&self) -> bool {
        self.loss.as_ref().is_some_and(Loss::has_log_link)
    }
}
