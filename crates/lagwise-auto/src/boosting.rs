//! Boosting with settings that suit a lag table.

use lagwise_regress::{Regressor, Result, Table, Targets};
use lagwise_trees::{Gbm, GbmModel};

/// Gradient boosting whose size follows the number of rows.
#[derive(Debug, Clone, Default)]
pub struct Boosting {
    _private: (),
}

impl Regressor for Boosting {
    type Model = GbmModel;

    fn name(&self) -> String {
        "gbm".into()
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<GbmModel> {
        let leaves = (table.matrix.rows() / 200).clamp(4, 63);
        Gbm::default().trees(300).leaves(leaves).learning_rate(0.08).fit(table, targets)
    }
}
