//! Boosting with settings that suit a lag table.

use lagwise_regress::{Regressor, Result, Table, Targets};
use lagwise_trees::{Gbm, GbmModel, Loss};
use serde::{Deserialize, Serialize};

/// With a smaller share of targets other than zero, a table counts as that much smaller.
const SPARSE: f64 = 0.5;

/// Gradient boosting whose trees, leaves and rows a leaf follow the number of rows.
///
/// A lag table's rows overlap and its columns repeat each other, so this uses larger leaves than
/// [`Gbm`]'s defaults, and three in ten of the columns for each tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Boosting {
    /// Tells this learner's settings from [`Gbm`]'s in a configuration file.
    sized: bool,
    pub(crate) loss: Option<Loss>,
    learning_rate: f64,
    max_features: f64,
    max_bins: usize,
}

impl Default for Boosting {
    fn default() -> Self {
        Self { sized: true, loss: None, learning_rate: 0.08, max_features: 0.3, max_bins: 127 }
    }
}

impl Boosting {
    /// The settings for a table of this many rows, of which this share says something.
    fn sized_for(&self, rows: usize, share: f64) -> Gbm {
        let rows = (rows as f64 * share) as usize;
        let leaf = (rows / 600).clamp((rows / 8).clamp(2, 20), 150);
        let sized = Gbm::default()
            .trees((rows.isqrt() * 3 / 5).clamp(60, 600))
            .learning_rate(self.learning_rate)
            .leaves((rows / 300).clamp(4, 48).max(rows / 4000).min(127))
            .min_leaf((leaf as f64 / share) as usize)
            .max_features(self.max_features)
            .max_bins(self.max_bins);
        self.loss.clone().into_iter().fold(sized, Gbm::loss)
    }
}

impl Regressor for Boosting {
    type Model = GbmModel;

    fn name(&self) -> String {
        "gbm".into()
    }

    fn settings<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize(serializer)
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<GbmModel> {
        // Where nearly all targets are zero, a leaf must hold enough of the others, or it memorises them.
        let others = targets.values.iter().filter(|&&value| value != 0.0).count().max(1);
        let share = (others as f64 / targets.values.len().max(1) as f64 / SPARSE).min(1.0);
        self.sized_for(table.matrix.rows(), share).fit(table, targets)
    }

    fn needs_non_negative_targets(&self) -> bool {
        self.sized_for(0, 1.0).needs_non_negative_targets()
    }
}
