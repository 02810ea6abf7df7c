//! Why a forecast is what it is: parts in the target's units that add up to it.

use std::collections::{BTreeMap, BTreeSet};

use crate::stats::{mean, slope};
use crate::{Fitted, Forecast, Future, Model, NoteKind, Panel, Result, Role, Series};

/// A season's shape is read from so many last cycles of the history.
const CYCLES: usize = 8;
/// A covariate's usual value is that of so many last steps.
const USUAL_STEPS: usize = 1000;

/// A forecast, and for each of its rows the parts that add up to the point.
///
/// Events are removed one after another, and then known covariates are set to their usual values.
/// Each one's part is the forecast before its removal less the forecast after. What remains is
/// split into `level`, `trend`, a part for each season, such as `season_7`, and `other`.
#[derive(Debug, Clone)]
pub struct Parts {
    forecast: Forecast,
    columns: Vec<(String, Vec<f64>)>,
}

impl Parts {
    /// The forecast that is explained.
    pub fn forecast(&self) -> &Forecast {
        &self.forecast
    }

    /// Each part's name, and its value in each of the forecast's rows.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.columns.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    /// Keeps the rows that `fewer`, a part of its forecast, has.
    #[doc(hidden)]
    #[must_use]
    pub fn only(mut self, fewer: Forecast) -> Self {
        let rows = self.forecast.iter().flat_map(|rows| {
            let kept = fewer.get(rows.id).map_or(&[][..], |kept| kept.ticks);
            rows.ticks.iter().map(move |tick| kept.binary_search(tick).is_ok())
        });
        let is_kept: Vec<bool> = rows.collect();
        for (_, values) in &mut self.columns {
            let mut is_kept = is_kept.iter();
            values.retain(|_| is_kept.next() == Some(&true));
        }
        Self { forecast: fewer, ..self }
    }

    /// The values of the part with this name.
    pub fn get(&self, name: &str) -> Option<&[f64]> {
        self.iter().find(|(own, _)| *own == name).map(|(_, values)| values)
    }
}

impl<M: Model> Fitted<M> {
    /// Explains the forecast of the task's steps, at the cost of a forecast for each event and known covariate.
    pub fn parts(&self) -> Result<Parts> {
        self.parts_of_steps(self.task().horizon)
    }

    /// The same for another number of steps.
    pub fn parts_of_steps(&self, steps: usize) -> Result<Parts> {
        self.explain(self.predict_steps(steps)?, self.history().clone(), steps)
    }

    /// The same for the rows of `future`.
    pub fn parts_at(&self, future: &Future) -> Result<Parts> {
        let (history, steps) = future.extend(self.history())?;
        self.explain(self.predict_at(future)?, history, steps)
    }

    fn explain(&self, forecast: Forecast, history: Panel, steps: usize) -> Result<Parts> {
        let mut plan =
            self.model().completed(history.with_seasons(self.history().seasons().to_vec()))?;
        let mut task = self.task().with_horizon(steps).point_only().quiet();
        let mut rest = self.model().forecast(&plan, &task)?;
        let known = plan.covariates().iter().filter(|column| column.role() == Role::Known);
        let known: Vec<String> = known.map(|column| column.name().to_owned()).collect();
        let special = forecast.notes().iter().filter(|note| note.kind == NoteKind::SpecialDay);
        let events: BTreeSet<&String> = special.filter_map(|note| note.cause.as_ref()).collect();
        let read = self.model().known_covariates();

        let mut causes = Vec::new();
        for name in events.into_iter().filter(|name| !known.contains(name)).chain(&known) {
            task.omit(name);
            if known.contains(name) {
                plan = as_usual(&plan, name)?;
            }
            let is_idle = known.contains(name) && !read.contains(name);
            let without =
                if is_idle { rest.clone() } else { self.model().forecast(&plan, &task)? };
            causes.push((name.clone(), difference(rest.points(), without.points())));
            rest = without;
        }

        let seasons = plan.seasons().iter().map(|period| format!("season_{period}"));
        let names = ["level".into(), "trend".into()].into_iter().chain(seasons);
        let mut columns: Vec<(String, Vec<f64>)> = names.map(|name| (name, Vec::new())).collect();
        for (series, path) in plan.iter().zip(rest.iter()) {
            let parts = columns.iter_mut().zip(decompose(series, path.point));
            parts.for_each(|((_, column), part)| column.extend(part));
        }
        for (mut name, values) in causes {
            while ["id", "time", "forecast", "other"].contains(&&*name)
                || columns.iter().any(|(own, _)| *own == name)
            {
                name.push('_');
            }
            columns.push((name, values));
        }

        let row = |(id, tick): (&str, i64)| {
            let series = plan.get(id)?;
            Some(series.index() * steps + series.position(tick)? - series.len())
        };
        let keys =
            forecast.iter().flat_map(|rows| rows.ticks.iter().map(move |&tick| (rows.id, tick)));
        let rows: Vec<usize> = keys.filter_map(row).collect();
        let mut other = forecast.points().to_vec();
        for (_, values) in &mut columns {
            *values = rows.iter().map(|&row| values[row]).collect();
            other = difference(&other, values);
        }
        columns.push(("other".into(), other));
        Ok(Parts { forecast, columns })
    }
}

fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

/// Plans a covariate at its usual value: the commonest for a flag or a category, and else the mean.
fn as_usual(plan: &Panel, name: &str) -> Result<Panel> {
    let column = plan.covariate(name)?;
    plan.map_covariate(name, |series, cells| {
        let (past, ahead) = cells.split_at_mut(series.len());
        let past = &past[past.len().saturating_sub(USUAL_STEPS)..];
        let mut counts = BTreeMap::<u64, usize>::new();
        if column.is_flag(past) {
            past.iter().for_each(|cell| *counts.entry(cell.to_bits()).or_default() += 1);
        }
        let commonest = counts.into_iter().rev().max_by_key(|&(_, count)| count);
        if !past.is_empty() {
            ahead.fill(
                commonest
                    .map_or_else(|| mean(past.iter().copied()), |(bits, _)| f64::from_bits(bits)),
            );
        }
    })
}

/// The level, the trend and each season of one series' path, by least squares.
fn decompose(series: Series<'_>, path: &[f64]) -> Vec<Vec<f64>> {
    let (mut rest, mut seasons) = (path.to_vec(), Vec::new());
    let mut past = series.values().to_vec();
    for &period in series.panel().seasons() {
        let recent = past.len().saturating_sub(CYCLES.saturating_mul(period));
        let usual = shape(&past[recent..], period);
        let usual_at = |at: usize| usual.get((at - recent) % period).copied().unwrap_or(0.0);
        past.iter_mut().enumerate().skip(recent).for_each(|(at, value)| *value -= usual_at(at));
        let season: Vec<f64> = if rest.len() / period >= 2 {
            shape(&rest, period).into_iter().cycle().take(rest.len()).collect()
        } else {
            // A short path shows only how much of the history's shape the model has kept.
            let usual: Vec<f64> = (past.len()..).take(rest.len()).map(usual_at).collect();
            let level = mean(past.iter().rev().take(period).copied());
            let centres = if rest.len() > 3 {
                (mean(rest.iter().copied()), mean(usual.iter().copied()))
            } else {
                (level, 0.0)
            };
            let kept =
                slope(usual.iter().copied().zip(rest.iter().copied()), (centres.1, centres.0))
                    .clamp(0.0, 2.0);
            usual.iter().map(|part| kept * part).collect()
        };
        rest = difference(&rest, &season);
        seasons.push(season);
    }
    let steps = || (0..rest.len()).map(|step| step as f64);
    let centre = (mean(steps()), mean(rest.iter().copied()));
    let rise = slope(steps().zip(rest.iter().copied()), centre);
    let line =
        [vec![centre.1 - rise * centre.0; rest.len()], steps().map(|step| rise * step).collect()];
    line.into_iter().chain(seasons).collect()
}

/// Each phase's mean less that of all phases, net of the rise from one cycle to the next. It is
/// empty for less than a cycle.
fn shape(values: &[f64], period: usize) -> Vec<f64> {
    if values.len() < period {
        return Vec::new();
    }
    let rise =
        mean(values.iter().zip(&values[period..]).map(|(old, new)| new - old)) / period as f64;
    let rise = if rise.is_nan() { 0.0 } else { rise };
    let of_phase =
        |phase| mean((phase..values.len()).step_by(period).map(|at| values[at] - rise * at as f64));
    let means: Vec<f64> = (0..period).map(of_phase).collect();
    let level = mean(means.iter().copied());
    means.into_iter().map(|mean| if mean.is_nan() { 0.0 } else { mean - level }).collect()
}
