//! Transforms of the target that a forecast is taken back through.

mod bias;
mod map;

use std::collections::BTreeMap;

use lagwise_core::{
    AnyForecaster, AnyModel, Error, Forecast, Forecaster, Model, Panel, Point, Result, Task,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Scale;
use bias::Spread;
use map::Map;

/// A change of the target that is made before fitting and undone on the forecast.
///
/// Whatever it learns, it learns for each series inside `fit`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

impl Transform {
    /// Transforms `panel` with what is learned from `training`.
    pub fn apply(self, training: &Panel, panel: &Panel) -> Result<Panel> {
        self.check()?;
        let learned = by_id(training, maps(self, &BTreeMap::new(), training)?);
        Ok(apply(self, &maps(self, &learned, panel)?, panel))
    }

    fn is_curved(self) -> bool {
        matches!(self, Self::Log | Self::BoxCox(_) | Self::AutoBoxCox)
    }

    fn check(self) -> Result<()> {
        match self {
            Self::Difference(lag) => Error::require(lag > 0, "difference", lag, "at least 1"),
            Self::BoxCox(power) => {
                Error::require((0.0..=2.0).contains(&power), "box-cox", power, "from 0 to 2")
            }
            Self::Scale(_) => Err(Error::Data(
                "scaling at each origin must be the last transform of a table-based model".into(),
            )),
            _ => Ok(()),
        }
    }
}

/// Any forecaster, fitted to a transformed target. Nest it to chain transforms.
///
/// When the mean is asked for, a forecast through a logarithm or Box-Cox is corrected for bias,
/// from the errors of one more fit on an earlier part of the history.
#[derive(Debug, Clone)]
pub struct Transformed {
    transform: Transform,
    inner: AnyForecaster,
}

impl Transformed {
    /// Fits `inner` to the target after `transform`.
    pub fn new(transform: Transform, inner: impl Forecaster) -> Self {
        Self { transform, inner: inner.boxed() }
    }
}

impl Forecaster for Transformed {
    type Model = TransformedModel;

    fn name(&self) -> String {
        self.inner.name()
    }

    /// A sum of differences' quantiles is no quantile of their sum, so those are left to calibration.
    fn gives_quantiles(&self) -> bool {
        self.inner.gives_quantiles() && !matches!(self.transform, Transform::Difference(_))
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<TransformedModel> {
        self.transform.check()?;
        let maps = maps(self.transform, &BTreeMap::new(), history)?;
        let transformed = apply(self.transform, &maps, history);
        let needs_correction = self.transform.is_curved() && task.point == Point::Mean;
        Ok(TransformedModel {
            transform: self.transform,
            inner: self.inner.learn(&transformed, task)?,
            spread: if needs_correction {
                Spread::measure(&self.inner, &transformed, task)?
            } else {
                None
            },
            maps: by_id(history, maps),
        })
    }
}

/// What [`Transformed`] learns.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TransformedModel {
    transform: Transform,
    maps: BTreeMap<String, Map>,
    spread: Option<Spread>,
    inner: AnyModel,
}

impl Model for TransformedModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        self.transform.check()?;
        let maps = maps(self.transform, &self.maps, history)?;
        let transformed = apply(self.transform, &maps, history);
        let inner = self.inner.forecast(&transformed, task)?;
        inner.check(&transformed, task)?;
        let forecast = Forecast::per_series(history, task, |series, slots| {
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
                inner
                    .quantiles_at(step)
                    .iter()
                    .zip(&mut quantiles)
                    .for_each(|(&value, slot)| *slot = invert(value));
            }
            Ok(())
        })?;
        Ok(forecast.with_notes(inner.notes().iter().cloned()))
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.inner)
    }
}

/// Each series' map: the one that was learned, or for a new series one learned now.
fn maps(
    transform: Transform,
    learned: &BTreeMap<String, Map>,
    history: &Panel,
) -> Result<Vec<Map>> {
    let maps = history.par_iter().map(|series| {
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
    maps.collect::<Vec<_>>().into_iter().collect()
}

fn by_id(history: &Panel, maps: Vec<Map>) -> BTreeMap<String, Map> {
    history.ids().iter().cloned().zip(maps).filter(|(_, map)| *map != Map::Identity).collect()
}

fn apply(transform: Transform, maps: &[Map], history: &Panel) -> Panel {
    // Seasons are settled first, since a seasonal difference would hide them from detection.
    history.clone().with_seasons(history.seasons().to_vec()).map_target(|series, values| {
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
