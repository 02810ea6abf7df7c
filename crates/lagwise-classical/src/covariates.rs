//! A panel's known covariates as columns of regressors.

use lagwise_core::{Covariate, Error, Panel, Result, Role, Series};
use serde::{Deserialize, Serialize};

/// Enough for the weeks of a year. A covariate with more categories is used only if it is named.
const MOST_CATEGORIES: usize = 53;

/// A numeric covariate, or a flag for one category of another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Regressor {
    pub(crate) covariate: String,
    category: Option<String>,
}

impl Regressor {
    /// The regressors of the covariates that are named, or else of all that suit.
    pub(crate) fn of_panel(panel: &Panel, names: Option<&[String]>) -> Result<Vec<Self>> {
        let suits = |covariate: &&Covariate| {
            covariate.role() == Role::Known
                && covariate.levels().is_none_or(|levels| levels.len() <= MOST_CATEGORIES)
        };
        let covariates: Vec<_> = match names {
            Some(names) => names.iter().map(|name| known(panel, name)).collect::<Result<_>>()?,
            None => panel.covariates().iter().filter(suits).collect(),
        };
        let columns = |covariate: &Covariate| {
            // The first category is the one that the others are compared with.
            let categories = covariate
                .levels()
                .map_or(vec![None], |levels| levels.iter().skip(1).cloned().map(Some).collect());
            let name = covariate.name().to_owned();
            categories.into_iter().map(move |category| Self { covariate: name.clone(), category })
        };
        Ok(covariates.into_iter().flat_map(columns).collect())
    }

    /// The column over a series' history and `horizon` more steps; NaN where it is not known.
    pub(crate) fn column(&self, series: Series, horizon: usize) -> Result<Vec<f64>> {
        let covariate = known(series.panel(), &self.covariate)?;
        let mut column = series.covariate(covariate).to_vec();
        column.resize(series.len() + horizon, f64::NAN);
        match (&self.category, covariate.levels()) {
            (None, None) => {}
            (Some(category), Some(levels)) => {
                let code = levels.binary_search(category).ok().map(|code| code as f64);
                column
                    .iter_mut()
                    .filter(|value| !value.is_nan())
                    .for_each(|value| *value = f64::from(Some(*value) == code));
            }
            _ => {
                let name = &self.covariate;
                return Err(Error::Data(format!(
                    "the covariate {name:?} has changed between numbers and categories"
                )));
            }
        }
        Ok(column)
    }
}

fn known<'a>(panel: &'a Panel, name: &str) -> Result<&'a Covariate> {
    let covariate = panel.covariate(name)?;
    let cause = "a regressor must be known in advance";
    let leak = || Error::Leak { feature: name.to_owned(), cause: cause.to_owned() };
    (covariate.role() == Role::Known).then_some(covariate).ok_or_else(leak)
}
