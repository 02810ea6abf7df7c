//! From the many predictions of a day to its three quantiles.

use anyhow::Result;
use lagwise::ndarray::Array2;
use lagwise::regress::{Linear, LinearModel, Predictor, Regressor, Table, Targets};
use lagwise::window::Stat;
use lagwise::{Forecast, Panel};

use crate::HORIZON;
use crate::files::WEIGHT;
use crate::quantiles::{LEVELS, assemble};
use crate::write_up::Guesses;

/// What a day's predictions are summed up by.
pub(crate) type Summary = [Stat; 3];
pub(crate) const EXTREMES: Summary = [Stat::Mean, Stat::Min, Stat::Max];
pub(crate) const PERCENTILES: Summary = [Stat::Mean, Stat::Quantile(0.05), Stat::Quantile(0.95)];

/// The median is linear in the summary. Each outer quantile lies from it by another such blend
/// times the days ahead.
pub(crate) struct Blend {
    summary: Summary,
    median: LinearModel,
    below: LinearModel,
    above: LinearModel,
}

impl Blend {
    /// Minimises the weighted pinball loss on the days that a later history reaches.
    pub(crate) fn fit(summary: Summary, guesses: &Guesses, later: &Panel) -> Result<Self> {
        let (weight, mut actual, mut weights) = (later.covariate(WEIGHT)?, Vec::new(), Vec::new());
        for (earlier, series) in guesses.history.iter().zip(later.iter()) {
            for day in earlier.len()..earlier.len() + HORIZON {
                let count = series.values().get(day);
                actual.push(count.copied().unwrap_or(0.0));
                weights.push(count.map_or(0.0, |_| series.covariate(weight)[0]));
            }
        }
        let fit = |level: f64, table: &Array2<f64>, targets: &[f64]| {
            let targets = Targets::new(targets).weights(&weights);
            Linear::least_squares().quantile(level).fit(Table::new(table), &targets)
        };

        let (plain, widening) = tables(summary, guesses);
        let median = fit(LEVELS[1], &plain, &actual)?;
        let errors: Vec<f64> = actual
            .iter()
            .zip(median.predict(&plain)?)
            .map(|(count, median)| count - median)
            .collect();
        let (below, above) =
            (fit(LEVELS[0], &widening, &errors)?, fit(LEVELS[2], &widening, &errors)?);
        Ok(Self { summary, median, below, above })
    }

    pub(crate) fn apply(&self, guesses: &Guesses) -> Result<Forecast> {
        let (plain, widening) = tables(self.summary, guesses);
        let median = self.median.predict(&plain)?;
        let outer = |model: &LinearModel| -> Result<Vec<f64>> {
            Ok(model
                .predict(&widening)?
                .iter()
                .zip(&median)
                .map(|(gap, median)| median + gap)
                .collect())
        };
        assemble(guesses.history, [outer(&self.below)?, median.clone(), outer(&self.above)?])
    }
}

/// Each day's summary, and that times its days ahead. A series with no count yet has a summary of 0.
fn tables(summary: Summary, guesses: &Guesses) -> (Array2<f64>, Array2<f64>) {
    let shape = (guesses.days.len(), summary.len());
    let plain = Array2::from_shape_fn(shape, |(day, column)| match &guesses.days[day][..] {
        [] => 0.0,
        counts => summary[column].of(counts),
    });
    let widening =
        Array2::from_shape_fn(shape, |cell @ (day, _)| plain[cell] * (day % HORIZON + 1) as f64);
    (plain, widening)
}
