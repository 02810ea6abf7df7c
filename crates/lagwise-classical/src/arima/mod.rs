//! Seasonal ARIMA with regressors, by exact maximum likelihood.

mod differencing;
mod estimate;
mod filter;
mod model;
mod search;

use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use self::estimate::{Estimator, Order};
pub use self::model::ArimaParameters;
use self::model::LONGEST_LAG;
pub(crate) use self::model::filled_regressors;
use crate::checks::ensure_positive;
use crate::method::{Method, Sample, Unfit, one_season, setters};

/// A longer season is left out: it makes the filter slow, and [`Mstl`](crate::Mstl) suits it
/// better.
const LONGEST_SEASON: usize = 400;

/// A linear regression whose errors follow ARIMA(p, d, q)(P, D, Q).
///
/// Orders that are not given are chosen as Hyndman and Khandakar (2008) do: D by the strength of
/// the season, d by the KPSS test, and the rest by a stepwise search on AICc. In a panel the
/// regressors are the known covariates.
///
/// ```
/// use lagwise_classical::Arima;
///
/// let promoted = [0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, /* the future: */ 1.0, 0.0];
/// let sales: Vec<f64> = promoted[..12].iter().map(|flag| 10.0 + 5.0 * flag).collect();
/// let forecast = Arima::default().fit_regression(&sales, &[&promoted])?.forecast(2)?;
/// assert!((forecast.mean()[0] - 15.0).abs() < 1e-6 && (forecast.mean()[1] - 10.0).abs() < 1e-6);
/// # Ok::<(), lagwise_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Arima {
    season: Option<usize>,
    order: Option<[usize; 3]>,
    seasonal_order: Option<[usize; 3]>,
    constant: Option<bool>,
    regressors: Option<Vec<String>>,
}

impl Arima {
    setters! {
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
        /// Fixes `[p, d, q]`. The seasonal order is then `[0, 0, 0]` unless it is given too.
        order: [usize; 3],
        /// Fixes `[P, D, Q]`.
        seasonal_order: [usize; 3],
        /// Whether the differenced series has a mean, which after one difference is a drift. By
        /// default it is chosen by AICc, or with a fixed order is there only if nothing is
        /// differenced.
        constant: bool,
    }

    /// The known covariates of a panel to regress on. By default all, other than those of over 53
    /// categories.
    pub fn regressors(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.regressors = Some(names.into_iter().map(Into::into).collect());
        self
    }

    fn period(&self, sample: &mut Sample) -> Option<usize> {
        if self.seasonal_order.map_or(self.order.is_some(), |order| order == [0; 3]) {
            return None;
        }
        let period = sample.season()?;
        if period > LONGEST_SEASON {
            sample.notes.push(format!(
                "left out the season of {period}: ARIMA takes at most {LONGEST_SEASON}"
            ));
        }
        (period <= LONGEST_SEASON).then_some(period)
    }
}

impl Method<ArimaParameters> for Arima {
    fn check(&self) -> Result<()> {
        ensure_positive("season", self.season)?;
        let ([ar, differences, ma], seasonal) =
            (self.order.unwrap_or_default(), self.seasonal_order.unwrap_or_default());
        let rule = "at most [50, 2, 50]";
        Error::require(
            ar.max(ma) <= 50 && differences <= 2,
            "order",
            format_args!("{:?}", [ar, differences, ma]),
            rule,
        )?;
        const { assert!(50 + 4 * LONGEST_SEASON <= LONGEST_LAG) };
        let fits = seasonal[0].max(seasonal[2]) <= 4 && seasonal[1] <= 2;
        Error::require(fits, "seasonal_order", format_args!("{seasonal:?}"), "at most [4, 2, 4]")
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.season)
    }

    fn covariates(&self) -> Option<&[String]> {
        self.regressors.as_deref()
    }

    fn estimate(&self, sample: &mut Sample) -> Result<ArimaParameters, Unfit> {
        sample.require_varied(4)?;
        let period = self.period(sample);
        let seasonal_order = if period.is_some() { self.seasonal_order } else { Some([0; 3]) };
        let (period, len) = (period.unwrap_or(1), sample.values.len());

        let mut regressors =
            filled_regressors(sample.regressors, len).map_err(|_| Unfit::NotFinite)?;
        if regressors.len() * 3 > sample.observed {
            sample
                .notes
                .push(format!("left out the regressors: {} values are too few", sample.observed));
            regressors.clear();
        }
        // A regressor that never varies tells nothing, and would only take over the constant.
        for column in &mut regressors {
            if column.iter().all(|&value| value == column[0]) {
                column.fill(0.0);
            }
        }

        let (plain, seasonal) =
            (self.order.map(|order| order[1]), seasonal_order.map(|order| order[1]));
        let differences = differencing::choose(sample.values, &regressors, period, plain, seasonal);
        sample.require(differences[0] + differences[1] * period + 3)?;
        let estimator = Estimator::new(sample.values, &regressors, period, differences);

        let total_differences = differences[0] + differences[1];
        let constant = self.constant.or(self.order.map(|_| total_differences == 0));
        let limits = search::Limits {
            plain: self.order.map(|[ar, _, ma]| [ar, ma]),
            seasonal: seasonal_order.map(|[ar, _, ma]| [ar, ma]),
            constant: constant.or((total_differences > 1).then_some(false)),
        };
        let found = search::stepwise(&estimator, &limits).or_else(|| {
            sample.notes.push("left out the AR and MA terms: the series cannot bear them".into());
            estimator.fit(Order { terms: [0; 4], constant: total_differences == 0 }, None)
        });
        Ok(estimator.parameters(&found.ok_or(Unfit::NotFinite)?))
    }
}
