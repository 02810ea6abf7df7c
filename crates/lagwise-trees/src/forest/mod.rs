//! Averages of deep, randomised trees.

mod best;
mod grow;
mod model;
mod uniform;

use lagwise_regress::{Error, Prepared, Regressor, Result, Table, Targets};
pub use model::ForestModel;

use self::best::Best;
use self::grow::Plan;
use self::uniform::Uniform;
use crate::Loss;
use crate::data::{Binned, Binning, Coding, Levels, active_rows};
use crate::model::Reading;
use crate::settings::{at_least, bin_limit, fraction, settings, tree_limit};

/// Declares a forest's settings: those that both kinds have, and then its own.
macro_rules! forest {
    ($(#[$attribute:meta])* $name:ident, bootstrap = $bootstrap:literal, $($own:tt)*) => {
        settings! {
            $(#[$attribute])*
            ///
            /// The defaults are scikit-learn's. Each tree predicts all of a row's targets.
            $name {
                /// The number of trees.
                trees: usize = 100,
                /// The most leaves in a tree, which is then grown best split first.
                leaves: usize as Some = None,
                /// What to predict: L2 for the mean, L1 for the median, quantiles, or the
                /// probabilities of classes. If unset, the targets' [`Goal`](crate::Goal) decides.
                /// Splits always reduce variance, which for classes is Gini impurity.
                loss: Loss as Some = None,
                /// The fewest rows in a leaf.
                min_leaf: usize = 1,
                /// The least weight in a leaf, as a fraction of that of the tree's rows.
                min_weight_fraction: f64 = 0.0,
                /// The most splits between the root and a leaf.
                max_depth: usize as Some = None,
                /// The fraction of the columns drawn for each split, rounded down. If unset, all are;
                /// for classes, the square root of their number.
                max_features: f64 as Some = None,
                /// The rows drawn for each tree, as a fraction of all.
                row_fraction: f64 = 1.0,
                /// Whether rows are drawn with replacement.
                bootstrap: bool = $bootstrap,
                /// Whether a model of the mean also keeps its leaves' targets, for
                /// [`ForestModel::predict_quantiles`].
                keep_targets: bool = false,
                /// The seed of all random choices.
                seed: u64 = 0,
                $($own)*
            }
        }

        impl $name {
            fn plan(&self) -> Result<Plan<'_>> {
                let Self { trees, min_leaf, min_weight_fraction, max_features, row_fraction, bootstrap, keep_targets, seed, .. } = *self;
                let [leaves, max_depth] = [self.leaves, self.max_depth].map(|limit| limit.unwrap_or(usize::MAX));
                let loss = &self.loss;
                Plan { trees, leaves, loss, min_leaf, min_weight_fraction, max_depth, max_features, row_fraction, bootstrap, keep_targets, seed }.checked()
            }
        }
    };
}

forest! {
    /// Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006): each column offers one
    /// threshold, drawn uniformly between its least and greatest value in the node.
    ExtraTrees, bootstrap = false,
}

forest! {
    /// A random forest: each column offers its best threshold, on a resample of the rows.
    RandomForest, bootstrap = true,
    /// The most bins for a numeric column's values, up to 65,535.
    max_bins: usize = 2048,
}

impl Plan<'_> {
    fn checked(self) -> Result<Self> {
        tree_limit(self.trees, 1)?;
        at_least("leaves", self.leaves, 1)?;
        at_least("min_leaf", self.min_leaf, 1)?;
        at_least("max_depth", self.max_depth, 1)?;
        fraction("max_features", self.max_features.unwrap_or(1.0))?;
        let least = self.min_weight_fraction;
        Error::require(
            (0.0..=0.5).contains(&least),
            "min_weight_fraction",
            least,
            "from 0 to 0.5",
        )?;
        fraction("row_fraction", self.row_fraction)?;
        if let Some(loss) = self.loss {
            loss.check()?;
            let known = *loss == Loss::L2 || loss.is_for_classes() || !loss.levels().is_empty();
            Error::require(
                known,
                "loss",
                format_args!("{loss:?}"),
                "L2, L1, quantiles, logistic or softmax in a forest",
            )?;
        }
        Ok(self)
    }
}

impl Regressor for ExtraTrees {
    type Model = ForestModel;

    fn name(&self) -> String {
        "extra-trees".to_owned()
    }

    fn settings<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(self, serializer)
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<ForestModel> {
        let plan = self.plan()?;
        targets.check(&table)?;
        let rows = active_rows(table.matrix, targets.weights)?;
        let reading = |column| match table.categorical.contains(&column) {
            true => Levels::learn(table.matrix, column, &rows, 1).map(Reading::Category),
            false => Ok(Reading::Number),
        };
        let readings = (0..table.matrix.columns()).map(reading).collect::<Result<_>>()?;
        plan.fit(table.matrix, readings, &rows, targets, &|| Box::new(Uniform::default()))
    }

    fn is_multi_output(&self) -> bool {
        !self.loss.as_ref().is_some_and(Loss::is_for_classes)
    }
}

impl RandomForest {
    fn bin(&self, table: Table<'_>, weights: Option<&[f64]>) -> Result<Binned> {
        bin_limit(self.max_bins)?;
        let binning = Binning { max_bins: self.max_bins, min_level_rows: 1 };
        Binned::learn(table, active_rows(table.matrix, weights)?, binning)
    }

    fn fit_binned(
        &self,
        table: Table<'_>,
        data: &Binned,
        targets: &Targets<'_>,
    ) -> Result<ForestModel> {
        let readings = data.codings.iter().map(Coding::reading).collect();
        self.plan()?.fit(table.matrix, readings, &data.rows, targets, &|| Box::new(Best::new(data)))
    }
}

impl Regressor for RandomForest {
    type Model = ForestModel;

    fn name(&self) -> String {
        "forest".to_owned()
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<ForestModel> {
        targets.check(&table)?;
        self.fit_binned(table, &self.bin(table, targets.weights)?, targets)
    }

    fn prepare<'a>(&'a self, table: Table<'a>) -> Result<Prepared<'a, ForestModel>> {
        Ok(self
            .bin(table, None)?
            .prepared(table, move |data, targets| self.fit_binned(table, data, targets)))
    }

    fn is_multi_output(&self) -> bool {
        !self.loss.as_ref().is_some_and(Loss::is_for_classes)
    }
}
