//! Transforms of the target that a forecast is taken back through.

mod bias;
mod map;

use std::collections::BTreeMap;

use lagwise_core::{Error, Forecast, Panel, Point, Result, Task};
use lagwise_window::Scale;
use serde::{Deserialize, Serialize};

use crate::{AnyStage, LearnRest, Prepared, Stage};
use bias::Spread;
use map::Map;
pub(crate) use map::line;

/// A change of the target that is made before fitting and undone on the forecast.
///
/// Whatever it learns, it learns for each series inside `fit`. When the mean is asked for, a forecast
/// through a logarithm or Box-Cox is corrected for bias, from the errors of one more fit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Transform {
    /// Each value less the one this many steps before: 1 for a trend, a period for a season.
    Difference(usize),
    /// Takes off each series' least-squares line.
    Detrend,
    /// Takes off each series' mean, and divides by its standard deviation.
    Standardise,
    /// The logarithm. A series with zeros first has its smallest positive value added.
    Log,
    /// The Box-Cox transform with this power, of each series over its mean.
    BoxCox(f64),
    /// Box-Cox with, for each series, the power from 0 to 1 that evens out its spread.
    AutoBoxCox,
    /// Scaling by the level at each row's origin. It needs a table of rows, and comes last.
    Scale(Scale),
}

impl From<Scale> for Transform {
    fn from(scale: Scale) -> Self {
        Self::Scale(scale)
    }
}

impl From<Transform> for AnyStage {
    fn from(transform: Transform) -> Self {
        FittedTransform { transform, maps: BTreeMap::new(), spread: None }.into()
    }
}

impl Transform {
    fn is_curved(self) -> bool {
        matches!(self, Self::Log | Self::BoxCox(_) | Self::AutoBoxCox)
    }

    fn check(self) -> Result<()> {
        match self {
            Self::Difference(lag) => Error::require(lag > 0, "difference", lag, "at least 1"),
            Self::BoxCox(power) => {
                Error::require((0.0..=2.0).contains(&power), "box-cox", power, "from 0 to 2")
            }
            Self::Scale(_) => Err(Error::Config(
                "scaling at each origin must be the last transform of a table-based model".into(),
            )),
            _ => Ok(()),
        }
    }
}

/// A [`Transform`] as a stage, with what it has learned so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FittedTransform {
    transform: Transform,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    maps: BTreeMap<String, Map>,
    spread: Option<Spread>,
}

impl Stage for FittedTransform {
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        rest: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        let (transform, maps) = (self.transform, maps(self.transform, &BTreeMap::new(), history)?);
        let transformed = apply(transform, &maps, history);
        let spread = match transform.is_curved() && task.point == Point::Mean {
            true => Spread::measure(rest, &transformed, task)?,
            false => None,
        };
        let maps = history.ids().iter().cloned().zip(maps).filter(|(_, map)| *map != Map::Identity);
        Ok((Some(Self { transform, maps: maps.collect(), spread }.into()), transformed))
    }

    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        let (maps, history) = (maps(self.transform, &self.maps, history)?, history.clone());
        let transformed = apply(self.transform, &maps, &history);
        Ok(Prepared::new(transformed).restoring(move |inner| self.undo(&maps, &history, &inner)))
    }

    /// A sum of differences' quantiles is no quantile of their sum.
    fn keeps_quantiles(&self) -> bool {
        !matches!(self.transform, Transform::Difference(_))
    }
}

impl FittedTransform {
    fn undo(&self, maps: &[Map], history: &Panel, inner: &Forecast) -> Result<Forecast> {
        let steps = inner.points().len() / history.len().max(1);
        let task = Task::horizon(steps.max(1)).quantiles(inner.levels().iter().copied());
        let forecast = Forecast::per_series(history, &task, |series, slots| {
            let (inner, map) = (inner.series(series.index()), maps[series.index()]);
            if !series.is_empty() && map::has_no_scale(series.values()) {
                slots.point.fill(0.0);
                slots.quantiles.fill(0.0);
                return Ok(());
            }
            if let Transform::Difference(lag) = self.transform {
                undo_difference(series.values(), lag, inner.point, slots.point);
                return Ok(());
            }
            let mut quantiles = slots.quantiles.iter_mut();
            for (step, point) in slots.point.iter_mut().enumerate() {
                let invert = |value: f64| map.invert(value, inner.ticks[step]);
                let deviation =
                    self.spread.as_ref().map_or(0.0, |spread| spread.deviation(series.id(), step));
                *point = bias::expected(invert, inner.point[step], deviation);
                let pairs = inner.quantiles_at(step).iter().zip(&mut quantiles);
                pairs.for_each(|(&value, slot)| *slot = invert(value));
            }
            Ok(())
        })?;
        Ok(forecast.with_notes(inner.notes().iter().cloned()))
    }
}

/// Each series' map: the one that was learned, or for a new series one learned now.
fn maps(
    transform: Transform,
    learned: &BTreeMap<String, Map>,
    history: &Panel,
) -> Result<Vec<Map>> {
    transform.check()?;
    let maps = history.par_map(|series| {
        if transform.is_curved()
            && let Some(position) = series.values().iter().position(|&value| value < 0.0)
        {
            let time = history.clock().label(series.tick(position));
            return Err(Error::series(
                series.id(),
                format!(
                    "its value at {time} is negative, which a logarithm or Box-Cox cannot take"
                ),
            ));
        }
        Ok(learned.get(series.id()).copied().unwrap_or_else(|| Map::learn(transform, series)))
    });
    maps.into_iter().collect()
}

fn apply(transform: Transform, maps: &[Map], history: &Panel) -> Panel {
    history.map_target(|series, values| {
        for (position, value) in values.iter_mut().enumerate() {
            *value = match transform {
                Transform::Difference(lag) => {
                    *value
                        - position.checked_sub(lag).map_or(f64::NAN, |back| series.values()[back])
                }
                _ => maps[series.index()].apply(*value, series.tick(position)),
            };
        }
        // A series too short to have a difference is taken not to change.
        if let Some(last) = series.last_present()
            && values.iter().all(|value| value.is_nan())
        {
            values[last] = 0.0;
        }
    })
}

/// Adds each change to the value `lag` steps before it. Where that is missing, the latest value at
/// the same phase stands in, or else the latest of all.
fn undo_difference(history: &[f64], lag: usize, changes: &[f64], levels: &mut [f64]) {
    let is_present = |value: &&f64| !value.is_nan();
    for step in 0..levels.len() {
        let base = if step >= lag {
            levels[step - lag]
        } else {
            let same_phase =
                history.iter().rev().skip(lag - 1 - step).step_by(lag).find(is_present);
            same_phase.or_else(|| history.iter().rfind(is_present)).copied().unwrap_or(0.0)
        };
        levels[step] = base + changes[step];
    }
}
