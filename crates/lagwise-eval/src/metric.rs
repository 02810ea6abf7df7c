//! The measures of a forecast's error.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use lagwise_core::Point;
use serde::{Deserialize, Serialize};

use crate::metrics::pinball_loss;
use crate::{Row, table};

/// A measure of a forecast's error.
///
/// Those marked *by series* are worked out for each series in each fold, and then averaged. The
/// others pool all rows. A series' *scale* is the mean absolute (for RMSSE, squared) difference
/// over one season in its history up to the origin.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// Mean absolute error.
    Mae,
    /// Mean squared error.
    Mse,
    /// Root of the mean squared error.
    Rmse,
    /// Mean of forecast − actual: above zero where forecasts are too high.
    Bias,
    /// Mean absolute percentage error, by series. Undefined for a row whose actual is 0.
    Mape,
    /// Symmetric MAPE from 0 to 200, by series. Undefined for a row whose actual and forecast are 0.
    Smape,
    /// The sum of absolute errors as a percentage of the sum of absolute actuals.
    Wape,
    /// Mean absolute error over the scale, by series.
    Mase,
    /// Root of the mean squared error over the scale, by series.
    Rmsse,
    /// Pinball loss, averaged over the levels.
    Pinball,
    /// Continuous ranked probability score, estimated as twice the pinball loss.
    Crps,
    /// The sum of the CRPS over the sum of absolute actuals.
    WeightedPinball,
    /// The CRPS over the scale, by series.
    ScaledPinball,
    /// The share of actuals in the central interval of this size: 0.8 is from the quantile 0.1 to 0.9.
    Coverage(f64),
    /// The mean width of the central interval of this size.
    Width(f64),
    /// Mean scaled interval score of the central interval of this size, by series.
    Msis(f64),
    /// See [`Metric::custom`].
    #[serde(skip)]
    Custom(CustomMetric),
}

/// The name and the function of a [`Metric::custom`]. Two are equal if their names are.
#[derive(Debug, Clone, Copy)]
pub struct CustomMetric {
    name: &'static str,
    loss: fn(&Row<'_>) -> f64,
}

impl PartialEq for CustomMetric {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The value of a [`Metric`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// The value, unless no part of it is defined, as for an interval whose ends were not forecast.
    pub value: Option<f64>,
    /// How many terms were left out as undefined: series in a fold where the scale is zero or
    /// unknown, and rows otherwise. Rows with no actual value are not counted.
    pub undefined: usize,
}

/// A score that is still being added up. The tallies of a panel's parts sum to that of the whole.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    sum: f64,
    weight: f64,
    terms: usize,
    undefined: usize,
}

impl Metric {
    /// The mean over all rows of a loss of your own. Lower is better, and a row whose loss is not
    /// finite counts as undefined.
    ///
    /// ```
    /// use lagwise_core::{Panel, Task};
    /// use lagwise_eval::{Backtest, Metric};
    ///
    /// let shortage = Metric::custom("shortage", |row| (row.actual - row.forecast).max(0.0));
    /// let panel = Panel::from_values([1.0, 2.0, 3.0, 4.0, 9.0, 1.0])?;
    /// let scores = Backtest::rolling(1).run(&lagwise_classical::Naive, &panel, &Task::horizon(2))?;
    /// assert_eq!(scores.score(shortage).value, Some(2.5));
    /// # Ok::<(), lagwise_core::Error>(())
    /// ```
    pub fn custom(name: &'static str, loss: fn(&Row<'_>) -> f64) -> Self {
        Self::Custom(CustomMetric { name, loss })
    }

    /// The scaled metric that a point forecast of this kind minimises.
    pub(crate) fn for_point(point: Point) -> Self {
        match point {
            Point::Mean => Self::Rmsse,
            Point::Median => Self::Mase,
        }
    }

    /// Every metric of a forecast with these quantile levels.
    pub fn all(levels: &[f64]) -> Vec<Self> {
        use Metric::*;
        let mut all = vec![Mase, Rmsse, Smape, Mape, Wape, Mae, Mse, Rmse, Bias];
        if !levels.is_empty() {
            all.extend([ScaledPinball, WeightedPinball, Pinball, Crps]);
        }
        all.extend(
            Self::intervals(levels).flat_map(|size| [Coverage(size), Width(size), Msis(size)]),
        );
        all
    }

    /// The sizes of the central intervals that these levels bound, widest first.
    pub fn intervals(levels: &[f64]) -> impl Iterator<Item = f64> {
        let sizes = levels.iter().map(|level| ((1.0 - 2.0 * level) * 1e12).round() / 1e12);
        sizes.filter(|&size| size > 0.0 && Self::bounds(levels, size).is_some())
    }

    /// Where the two ends of a central interval stand among `levels`.
    pub fn bounds(levels: &[f64], size: f64) -> Option<(usize, usize)> {
        let find = |wanted: f64| levels.iter().position(|level| (level - wanted).abs() < 1e-10);
        find(0.5 - size / 2.0).zip(find(0.5 + size / 2.0))
    }

    /// Its name as a key or a column, such as `mase` or `coverage_80`.
    pub fn key(self) -> String {
        self.to_string().to_lowercase().replace('%', "").replace(' ', "_")
    }

    /// Whether it scores quantiles, as a custom one may.
    pub(crate) fn needs_quantiles(self) -> bool {
        !Self::all(&[]).contains(&self)
    }

    /// How bad a value is: the value itself, but the distance from the aim for bias and coverage.
    pub(crate) fn badness(self, value: f64) -> f64 {
        match self {
            Self::Coverage(size) => (value - size).abs(),
            Self::Custom(_) => value,
            _ => value.abs(),
        }
    }

    /// One row's part of the metric, in the data's units; not finite where it is undefined.
    #[inline]
    fn term(self, row: &Row<'_>) -> f64 {
        let error = row.residual();
        let pinball = || {
            let quantiles = row.quantiles.iter().zip(row.levels);
            let losses =
                quantiles.map(|(quantile, &level)| pinball_loss(row.actual - quantile, level));
            losses.sum::<f64>() / row.levels.len() as f64
        };
        let of_interval = |size: f64, term: &dyn Fn(f64, f64) -> f64| {
            Self::bounds(row.levels, size)
                .map_or(f64::NAN, |(lower, upper)| term(row.quantiles[lower], row.quantiles[upper]))
        };
        match self {
            Self::Mae | Self::Mase => error.abs(),
            Self::Mse | Self::Rmse | Self::Rmsse => error * error,
            Self::Bias => -error,
            Self::Custom(custom) => (custom.loss)(row),
            Self::Wape => 100.0 * error.abs(),
            Self::Mape => 100.0 * (error / row.actual).abs(),
            Self::Smape => 200.0 * error.abs() / (row.actual.abs() + row.forecast.abs()),
            Self::Pinball => pinball(),
            Self::Crps | Self::WeightedPinball | Self::ScaledPinball => 2.0 * pinball(),
            Self::Coverage(size) => {
                of_interval(size, &|lower, upper| f64::from((lower..=upper).contains(&row.actual)))
            }
            Self::Width(size) => of_interval(size, &|lower, upper| upper - lower),
            Self::Msis(size) => of_interval(size, &|lower, upper| {
                let outside = (lower - row.actual).max(row.actual - upper).max(0.0);
                upper - lower + 2.0 * outside / (1.0 - size)
            }),
        }
    }

    /// Adds up rows of one series in one fold.
    pub(crate) fn tally<'a>(self, rows: impl Iterator<Item = Row<'a>>) -> Tally {
        let mut rows = rows.filter(|row| !row.actual.is_nan()).peekable();
        let Some(scale) = rows.peek().map(|row| row.scale) else { return Tally::default() };
        let is_relative = matches!(self, Self::Wape | Self::WeightedPinball);
        let weight = |row: &Row<'_>| if is_relative { row.actual.abs() } else { 1.0 };
        let pooled: Tally = rows.map(|row| Tally::of(self.term(&row), weight(&row))).sum();
        let mean = pooled.sum / pooled.weight;
        match self {
            Self::Mase | Self::ScaledPinball | Self::Msis(_) => {
                Tally::of(mean / scale.absolute, 1.0)
            }
            Self::Rmsse => Tally::of((mean / scale.squared).sqrt(), 1.0),
            Self::Mape | Self::Smape => {
                Tally { undefined: pooled.undefined, ..Tally::of(mean, 1.0) }
            }
            _ => pooled,
        }
    }

    /// The score that a tally of this metric comes to.
    #[doc(hidden)]
    pub fn finish(self, tally: Tally) -> Score {
        let mean = tally.sum / tally.weight;
        let value = Some(if self == Self::Rmse { mean.sqrt() } else { mean })
            .filter(|value| value.is_finite());
        Score { value, undefined: tally.undefined + if value.is_none() { tally.terms } else { 0 } }
    }
}

impl Tally {
    fn of(term: f64, weight: f64) -> Self {
        match term.is_finite() {
            true => Self { sum: term, weight, terms: 1, undefined: 0 },
            false => Self { undefined: 1, ..Self::default() },
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.weight += other.weight;
        self.terms += other.terms;
        self.undefined += other.undefined;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sized = |name: &str, size: &f64| format!("{name} {}%", (size * 1e12).round() / 1e10);
        formatter.pad(&match self {
            Self::Custom(custom) => custom.name.into(),
            Self::Bias => "bias".into(),
            Self::Smape => "sMAPE".into(),
            Self::Pinball => "pinball".into(),
            Self::WeightedPinball => "weighted pinball".into(),
            Self::ScaledPinball => "scaled pinball".into(),
            Self::Coverage(size) => sized("coverage", size),
            Self::Width(size) => sized("width", size),
            Self::Msis(size) => sized("MSIS", size),
            acronym => format!("{acronym:?}").to_uppercase(),
        })
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = table::figure(self.value);
        formatter.pad(&match self.undefined {
            0 => value,
            count => format!("{value} ({count} undefined)"),
        })
    }
}
