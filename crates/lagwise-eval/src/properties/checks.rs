//! How each property is put to the test.

use lagwise_core::{Error, Fitted, Forecast, Forecaster, Model, Panel, Role, Series, Task};

use super::{Properties, sample, unwound};
use crate::Backtest;

/// Nothing, or what went wrong.
pub(super) type Verdict<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A new value from a position and the value there.
type Rewrite = fn(usize, f64) -> f64;

/// A forecaster's forecast from `past`, which each check must reproduce by another way.
pub(super) struct Trial<'a, F: Forecaster> {
    settings: &'a Properties,
    forecaster: &'a F,
    task: Task,
    /// The history one horizon after the origin.
    whole: Panel,
    past: Panel,
    fitted: Fitted<F::Model>,
    expected: Forecast,
}

impl<'a, F: Forecaster> Trial<'a, F> {
    pub(super) fn new(settings: &'a Properties, forecaster: &'a F) -> Verdict<Self> {
        let task = settings.task.clone();
        let whole = match &settings.panel {
            Some(panel) => panel.cut(task.horizon),
            None => sample::panel(settings.seed, settings.sign, task.horizon)?,
        };
        let past = whole.cut(task.horizon);
        let (fitted, expected) = on_threads(1, || {
            let fitted = forecaster.fit(&past, &task)?;
            predict(&fitted).map(|forecast| (fitted, forecast))
        })?;
        Ok(Self { settings, forecaster, task, whole, past, fitted, expected })
    }

    /// The forecaster is shown another future first, since only a memory of it could leak.
    pub(super) fn no_leak(&self) -> Verdict {
        let lengths = self.whole.lengths_before(self.task.horizon);
        let alter = |series: Series<'_>, values: &mut [f64]| {
            values[lengths[series.index()]..]
                .iter_mut()
                .for_each(|value| *value = 3.0 * *value + 1.0);
        };
        let mut altered = self.whole.map_target(alter);
        for covariate in self.whole.covariates() {
            if covariate.role() == Role::Observed && covariate.levels().is_none() {
                altered = altered.map_covariate(covariate.name(), alter)?;
            }
        }
        self.forecast(&altered)?;
        self.same_in_backtest("with other values after the origin", &altered)
    }

    pub(super) fn determinism(&self) -> Verdict {
        let found = on_threads(3, || predict(&self.forecaster.fit(&self.past, &self.task)?))?;
        same("on 3 threads and not 1", &found, &self.expected)
    }

    pub(super) fn replay(&self) -> Verdict {
        let horizon = self.task.horizon;
        self.same_in_backtest("in a backtest", &self.whole)?;
        let mut updated = self.forecaster.fit(&self.past, &self.task)?;
        updated.update(&self.whole.tail(horizon))?;
        let by_hand = self.fitted.forecast_from(&self.whole, horizon)?;
        same("after an update", &predict(&updated)?, &by_hand)?;
        let again = predict(&self.fitted)?;
        same("after it was run over a longer history", &again, &self.expected)
    }

    pub(super) fn saving(&self) -> Verdict {
        let mut bytes = Vec::new();
        ciborium::into_writer(&self.forecaster.fit(&self.past, &self.task)?.boxed(), &mut bytes)?;
        let loaded: Fitted = ciborium::from_reader(&bytes[..])?;
        same("once saved and loaded", &predict(&loaded)?, &self.expected)
    }

    pub(super) fn scale(&self) -> Verdict {
        for power in [30, -30] {
            let factor = 2f64.powi(power);
            let scaled = self
                .past
                .map_target(|_, values| values.iter_mut().for_each(|value| *value *= factor));
            let found = self.forecast(&scaled)?.map(|_, _, value| value / factor);
            let how = format!("with the target times 2^{power}, and the forecast divided by it");
            compare(&how, &found, &self.expected, |index, found, expected| {
                let values = self.past.series(index).values().iter();
                let size = values.fold(expected.abs(), |size, value| size.max(value.abs()));
                (found - expected).abs() <= self.settings.tolerance * size
            })?;
        }
        Ok(())
    }

    pub(super) fn prefix(&self) -> Verdict {
        let horizon = self.task.horizon;
        for steps in [1, horizon.div_ceil(2)] {
            let found = self.fitted.predict_steps(steps)?;
            same(&format!("asked for {steps} steps"), &found, &first(&self.expected, steps))?;
        }
        match self.fitted.forecast_from(&self.past, horizon + 2) {
            Err(Error::Horizon { .. }) => {}
            longer => same("asked for 2 more steps", &first(&longer?, horizon), &self.expected)?,
        }
        let chosen = &self.past.ids()[self.past.len() / 2..];
        let expected = self.expected.filter(|id, _| chosen.iter().any(|chosen| chosen == id));
        same(
            "asked for half of the series",
            &self.fitted.predict_series(chosen, self.fitted.task().horizon)?,
            &expected,
        )
    }

    pub(super) fn finite(&self) -> Verdict {
        let longest = self.past.iter().max_by_key(Series::len).ok_or("the panel is empty")?;
        let (id, len) = (longest.id(), longest.len());
        let alone = self.past.select([id])?;
        let cases: [(&str, usize, Rewrite); 7] = [
            ("of one value", 1, |_, _| 5.0),
            ("of three values", 3, |at, _| at as f64 - 1.0),
            ("that is constant", len, |_, _| 5.0),
            ("of zeros", len, |_, _| 0.0),
            ("that is mostly gaps", len, |at, value| if at % 9 == 2 { value } else { f64::NAN }),
            ("of huge values", len, |_, value| value * 1e300),
            ("of tiny values", len, |_, value| value * 1e-300),
        ];
        for (kind, len, value_at) in cases {
            let panel = alone.truncate(|_| len).map_target(|_, values| {
                for (at, value) in values.iter_mut().enumerate() {
                    *value = self.settings.sign.admit(value_at(at, *value));
                }
            });
            let outcome = unwound(|| match self.forecast(&panel) {
                Err(error) if !error.to_string().contains(&format!("{id:?}")) => {
                    Err(format!("the error does not name the series: {error}").into())
                }
                _ => Ok(()),
            });
            outcome.map_err(|cause| format!("on a lone series {kind}, {cause}"))?;
        }
        Ok(())
    }

    /// Compares the rows that a backtest scores, which leaves out series that have ended.
    fn same_in_backtest(&self, how: &str, whole: &Panel) -> Verdict {
        let scored = Backtest::rolling(1).evaluate(self.forecaster, whole, &self.task)?;
        let has_come = |id: &str, tick| whole.get(id).is_some_and(|series| tick <= series.origin());
        same(how, scored.folds()[0].forecast(), &self.expected.filter(has_come))
    }

    fn forecast(&self, history: &Panel) -> lagwise_core::Result<Forecast> {
        predict(&self.forecaster.fit(history, &self.task)?)
    }
}

/// The forecast, if it is for the steps that follow the history.
fn predict(fitted: &Fitted<impl Model>) -> lagwise_core::Result<Forecast> {
    let forecast = fitted.predict()?;
    for (series, rows) in fitted.history().iter().zip(forecast.iter()) {
        if rows.ticks.first() != Some(&series.tick(series.len())) {
            return Err(Error::series(series.id(), "its forecast does not start after its origin"));
        }
    }
    Ok(forecast)
}

fn on_threads<T: Send>(
    threads: usize,
    work: impl FnOnce() -> lagwise_core::Result<T> + Send,
) -> Verdict<T> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work)?)
}

fn first(forecast: &Forecast, steps: usize) -> Forecast {
    forecast.filter(|id, tick| forecast.get(id).is_some_and(|rows| tick <= rows.ticks[steps - 1]))
}

fn same(how: &str, found: &Forecast, expected: &Forecast) -> Verdict {
    compare(how, found, expected, |_, found, expected| found.to_bits() == expected.to_bits())
}

/// Names the first value on which two forecasts do not `agree`, which is given the series' position too.
fn compare(
    how: &str,
    found: &Forecast,
    expected: &Forecast,
    agree: impl Fn(usize, f64, f64) -> bool,
) -> Verdict {
    let clock = expected.clock();
    if !found
        .iter()
        .map(|rows| (rows.id, rows.ticks))
        .eq(expected.iter().map(|rows| (rows.id, rows.ticks)))
    {
        return Err(format!("{how}, it forecasts other series or times").into());
    }
    let levels = expected.levels().iter().map(|level| format!("quantile {level}"));
    let columns: Vec<String> = ["forecast".into()].into_iter().chain(levels).collect();
    for (index, pair) in found.iter().zip(expected.iter()).map(<[_; 2]>::from).enumerate() {
        for (row, &tick) in pair[0].ticks.iter().enumerate() {
            let [found, expected] =
                pair.map(|rows| rows.point[row..=row].iter().chain(rows.quantiles_at(row)));
            let mut cells = columns.iter().zip(found.zip(expected));
            if let Some((column, (found, expected))) =
                cells.find(|(_, (found, expected))| !agree(index, **found, **expected))
            {
                let (id, time) = (pair[0].id, clock.label(tick));
                let place = format!("the {column} of series {id:?} at {time}");
                return Err(format!("{how}, {place} is {found} and not {expected}").into());
            }
        }
    }
    Ok(())
}
