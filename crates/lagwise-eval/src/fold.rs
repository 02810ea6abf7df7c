//! One forecast beside what then happened.

use std::mem::discriminant;

use lagwise_core::internal::parallel;
use lagwise_core::{Error, Forecast, Panel, Result, Series};

/// One forecast of one series at one time, with its outcome.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    /// The series.
    pub id: &'a str,
    /// The tick of the last step that the model saw.
    pub origin: i64,
    /// The tick that was forecast.
    pub tick: i64,
    /// The number of steps from the origin to that tick.
    pub step: usize,
    /// The point forecast.
    pub forecast: f64,
    /// The value that came; NaN if it is missing.
    pub actual: f64,
    /// The quantile levels.
    pub levels: &'a [f64],
    /// The quantile at each level.
    pub quantiles: &'a [f64],
    pub(crate) scale: Scale,
}

impl Row<'_> {
    /// The quantile at a level, if the task asked for it.
    pub fn quantile(&self, level: f64) -> Option<f64> {
        lagwise_core::internal::quantile_at(self.levels, self.quantiles, level)
    }

    /// The actual less the forecast.
    pub fn residual(&self) -> f64 {
        self.actual - self.forecast
    }
}

/// The mean absolute and squared difference over one period; NaN if there is no such pair.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) absolute: f64,
    pub(crate) squared: f64,
}

impl Scale {
    fn of(values: &[f64], period: usize) -> Self {
        // With no season, the naive forecast reaches over a gap to the last value before it.
        let values = values.iter().filter(|value| period > 1 || !value.is_nan());
        let changes = values.clone().zip(values.skip(period)).map(|(old, new)| new - old);
        let (mut absolute, mut squared, mut count) = (0.0, 0.0, 0.0);
        for change in changes.filter(|change| !change.is_nan()) {
            absolute += change.abs();
            squared += change * change;
            count += 1.0;
        }
        Self { absolute: absolute / count, squared: squared / count }
    }
}

/// The forecast from one origin, with the values that came.
#[derive(Debug, Clone)]
pub struct Fold {
    forecast: Forecast,
    outcomes: Vec<Outcome>,
    stride: i64,
    /// The shortest season.
    period: usize,
}

#[derive(Debug, Clone)]
struct Outcome {
    origin: i64,
    scale: Scale,
    actual: Vec<f64>,
}

impl Fold {
    /// Each series' origin is the end of `history`, or `gap` steps before the step that precedes
    /// its forecast if that is earlier.
    pub(crate) fn new(
        forecast: Forecast,
        actual: &Panel,
        history: &Panel,
        gap: usize,
    ) -> Result<Self> {
        let clock = forecast.clock();
        for (name, other) in [("actual values", actual.clock()), ("history", history.clock())] {
            if discriminant(&other.unit()) != discriminant(&clock.unit()) {
                return Err(Error::Data(format!(
                    "the clock of the {name} ({other}) is not the forecast's ({clock})"
                )));
            }
        }
        let (period, stride) = (history.season(), history.clock().stride());
        let outcome = |index: usize| {
            let rows = forecast.series(index);
            let past = find(history, rows.id, "history")?;
            let future = find(actual, rows.id, "actual values")?;
            let before =
                rows.ticks.first().map_or(i64::MAX, |first| first - (1 + gap as i64) * stride);
            let origin = past.origin().min(before);
            Ok(Outcome {
                origin,
                scale: Scale::of(&past.values()[..past.steps_until(origin)], period),
                actual: rows.ticks.iter().map(|&tick| future.value_at(tick)).collect(),
            })
        };
        let outcomes: Vec<Result<Outcome>> = parallel::map(0..forecast.ids().len(), outcome);
        Ok(Self {
            outcomes: outcomes.into_iter().collect::<Result<_>>()?,
            forecast,
            stride,
            period,
        })
    }

    /// This fold with each actual value summed from the origin on. A gap leaves every later total unknown.
    pub(crate) fn of_totals(mut self, actual: &Panel) -> Result<Self> {
        for (rows, outcome) in self.forecast.iter().zip(&mut self.outcomes) {
            let (series, mut total, mut summed) =
                (find(actual, rows.id, "actual values")?, 0.0, outcome.origin);
            for (&tick, cell) in rows.ticks.iter().zip(&mut outcome.actual) {
                while summed < tick {
                    summed += self.stride;
                    total += series.value_at(summed);
                }
                *cell = total;
            }
        }
        Ok(self)
    }

    pub(crate) fn period(&self) -> i64 {
        self.period.try_into().unwrap_or(i64::MAX)
    }

    /// The forecast.
    pub fn forecast(&self) -> &Forecast {
        &self.forecast
    }

    /// Its rows, by series and time.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.series().flat_map(|(_, rows)| rows)
    }

    /// Each series' id and rows.
    pub(crate) fn series(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = Row<'_>>)> {
        self.forecast.iter().zip(&self.outcomes).map(move |(series, outcome)| {
            let rows = series.ticks.iter().enumerate().map(move |(row, &tick)| Row {
                id: series.id,
                origin: outcome.origin,
                tick,
                step: ((tick - outcome.origin) / self.stride) as usize,
                forecast: series.point[row],
                actual: outcome.actual[row],
                levels: self.forecast.levels(),
                quantiles: series.quantiles_at(row),
                scale: outcome.scale,
            });
            (series.id, rows)
        })
    }
}

fn find<'a>(panel: &'a Panel, id: &str, name: &str) -> Result<Series<'a>> {
    panel
        .get(id)
        .ok_or_else(|| Error::series(id, format!("it is in the forecast, but not in the {name}")))
}
