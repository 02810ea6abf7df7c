//! Linear regression: its settings, and how the stages of a fit follow one another.

mod columns;
mod design;
mod mean;
mod model;
mod normal;
mod quantile;

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use self::design::Design;
pub use self::model::LinearModel;
use crate::sample::Sample;
use crate::standardise::Scaling;
use crate::{Error, Goal, Prepared, Regressor, Result, Table, Targets};

/// Linear regression with an intercept, on a table of at most 4,096 columns.
///
/// - The default ridge is as heavy as one row a column, times the ratio of unexplained to
///   explained variance. It steadies collinear columns, and vanishes where the fit is exact.
/// - A NaN or infinite cell is estimated from the column that goes best with its own. Rows with
///   such cells count for less, as far as they fit worse than complete rows.
/// - Each level of a categorical column has an effect of its own, and an unseen one gets the average.
/// - [`Goal::Median`] minimises absolute error, under any penalty.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Linear {
    #[serde(skip_serializing_if = "Option::is_none")]
    alpha: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantile: Option<f64>,
}

impl Linear {
    /// No penalty. Collinear columns share their coefficient.
    pub fn least_squares() -> Self {
        Self::ridge(0.0)
    }

    /// Adds to the weighted sum of squared errors `alpha` times the squares of the standardised
    /// columns' coefficients and of the levels' effects.
    pub fn ridge(alpha: f64) -> Self {
        Self { alpha: Some(alpha), quantile: None }
    }

    /// Estimates this quantile, whatever the goal, by minimising the pinball loss.
    pub fn quantile(self, level: f64) -> Self {
        Self { quantile: Some(level), ..self }
    }

    fn check(&self) -> Result<()> {
        let (alpha, level) = (self.alpha.unwrap_or(0.0), self.quantile.unwrap_or(0.5));
        Error::require((0.0..f64::INFINITY).contains(&alpha), "alpha", alpha, "0 or more")?;
        Error::require(level > 0.0 && level < 1.0, "quantile", level, "between 0 and 1")
    }

    fn fit_design(&self, design: &Design<'_>, targets: &Targets<'_>) -> Result<LinearModel> {
        let values = targets.values;
        let scaling = Scaling::new(values.into(), &design.sample);
        let standardised = scaling.read(values.into(), &design.sample.rows);
        let alpha = self.alpha.map(|alpha| alpha / design.sample.mean_weight);
        targets.report(0, 1)?;
        let mut fit = mean::fit(design, standardised.view(), alpha)?;
        if let Some(level) = self.quantile.or((targets.goal == Goal::Median).then_some(0.5)) {
            quantile::refit(design, standardised.view(), level, &mut fit, targets)?;
        }
        targets.report(1, 1)?;
        LinearModel::new(design, &fit.solution, &scaling)
    }
}

impl Regressor for Linear {
    type Model = LinearModel;

    fn name(&self) -> String {
        "linear".into()
    }

    fn settings<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(self, serializer)
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<LinearModel> {
        self.prepare(table)?.fit(targets)
    }

    /// Scales, stand-ins and levels depend on the weights, so they are kept while those stay the same.
    fn prepare<'a>(&'a self, table: Table<'a>) -> Result<Prepared<'a, LinearModel>> {
        self.check()?;
        let latest: Mutex<Option<Arc<Design<'a>>>> = Mutex::new(None);
        Ok(Prepared::new(move |targets| {
            targets.check(&table)?;
            let latest = || latest.lock().unwrap_or_else(PoisonError::into_inner);
            let sample = Sample::new(table.matrix.rows(), targets.weights);
            let kept = latest().clone().filter(|design| design.sample == sample);
            let design = kept.map_or_else(|| Design::new(table, sample).map(Arc::new), Ok)?;
            *latest() = Some(design.clone());
            self.fit_design(&design, targets)
        }))
    }

    fn is_multi_output(&self) -> bool {
        true
    }
}
