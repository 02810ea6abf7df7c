//! A lag table as a frame, from a few numbers.

use serde::{Deserialize, Serialize};

use super::{Dataset, ModelName, ModelSpec};
use crate::io::{Column, Frame, Text, Times};
use crate::window::internal::Survey;
use crate::window::{Calendar, Encoding, Feature, LagTable, features};
use crate::{Clock, Error, Panel, Result, Unit, Zone};

/// The columns of a lag table. With none chosen, the panel's seasons choose them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeatureSpec {
    /// So many last values known at the origin.
    pub lookback: Option<usize>,
    /// The values so many steps before the target time. In a named time zone, a lag of whole days
    /// follows the wall clock.
    pub lags: Vec<usize>,
    /// The means of so many last values known at the origin.
    pub rolling: Vec<usize>,
}

impl FeatureSpec {
    /// The table for forecasting `horizon` steps ahead, as the columns `id`, `time`, the features
    /// and the target.
    ///
    /// `model` adds its features and events. Unless it lists its features, each covariate is one.
    pub fn frame(&self, model: &ModelSpec, data: &Dataset, horizon: usize) -> Result<Frame> {
        let (panel, recipe) = (&data.panel, model.recipe(ModelName::Gbm)?.0);
        let mut lags = self.lags.clone();
        lags.sort_unstable();
        lags.dedup();
        // A lag under the horizon stays a plain one, which the table refuses.
        let is_by_wall = |lag: usize| lag >= horizon && is_whole_days(panel.clock(), lag);
        let lag = |&lag: &usize| match is_by_wall(lag) {
            true => features::seasonal_lag(lag, 1),
            false => features::lag(lag),
        };
        let mut chosen: Vec<Feature> = self.lookback.map(features::lookback).into_iter().collect();
        chosen.extend(lags.iter().map(lag));
        chosen.extend(self.rolling.iter().copied().map(features::rolling_mean));
        match recipe.features {
            Some(listed) => chosen.extend(listed),
            None => {
                if chosen.is_empty() {
                    chosen = usual_features(panel);
                }
                chosen.extend(panel.covariates().iter().map(|one| features::covariate(one.name())));
            }
        }
        chosen.extend(recipe.extra_features.into_iter().chain(model.event_feature()));

        let mut table = LagTable::by_column(panel, chosen, horizon)?;
        if table.target.is_empty() {
            return Err(Error::too_short(format!(
                "no series is long enough for a row of these features at a horizon of {horizon}"
            )));
        }
        for (name, lag) in table.names[self.lookback.unwrap_or(0)..].iter_mut().zip(&lags) {
            *name = format!("lag_{lag}");
        }
        into_frame(table, panel, data.summary.reader.target_name().unwrap_or("y"))
    }
}

fn is_whole_days(clock: &Clock, steps: usize) -> bool {
    clock.has_clock_changes()
        && matches!(clock.zone(), Some(Zone::Named(_)))
        && clock.is_whole_days(steps)
}

/// Windows that leave most of a typical series' rows in the table.
fn usual_features(panel: &Panel) -> Vec<Feature> {
    let longest = (Survey::of(panel).typical_length() / 3).max(1);
    let lookback = panel.season().clamp(7, 28).min(longest);
    let mut chosen = vec![features::lookback(lookback)];
    let seasons = panel.seasons().iter().copied().filter(|&period| period <= longest);
    chosen.extend(seasons.clone().map(|period| features::seasonal_lag(period, 1)));
    let mut windows: Vec<usize> = seasons.chain([lookback, 4 * lookback]).collect();
    windows.sort_unstable();
    windows.dedup();
    windows.retain(|window| (2..=longest).contains(window));
    chosen.extend(windows.into_iter().map(features::rolling_mean));
    let parts: &[Calendar] = match (panel.clock().unit(), panel.clock().stride()) {
        (Unit::Step, _) => &[],
        _ if panel.clock().counts_durations() => {
            &[Calendar::Hour, Calendar::Weekday, Calendar::Month]
        }
        (Unit::Day | Unit::Open, 1) => &[Calendar::Weekday, Calendar::Month],
        _ => &[Calendar::Month],
    };
    chosen.extend(parts.iter().map(|&part| features::calendar(part, Encoding::Integer)));
    chosen
}

fn into_frame(table: LagTable<Vec<Vec<f64>>>, panel: &Panel, target_name: &str) -> Result<Frame> {
    let LagTable { names, levels, values, target, keys } = table;
    let ids: Text = keys.iter().map(|key| &panel.ids()[key.series]).collect();
    let times = Times::from_ticks(panel.clock(), keys.iter().map(|key| key.tick))?;
    let mut columns = vec![("id", Column::from(ids)), ("time", times.into())];
    for ((name, levels), cells) in names.iter().zip(&levels).zip(values) {
        let column = match levels {
            None => cells.into(),
            Some(levels) => {
                let level = |code: &f64| if code.is_nan() { "" } else { &levels[*code as usize] };
                cells.iter().map(level).collect::<Text>().into()
            }
        };
        columns.push((name, column));
    }
    columns.push((target_name, target.into()));
    Ok(Frame::new(columns)?)
}
