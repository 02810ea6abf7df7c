//! A series whose expected values come from a fitted forecaster.

use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Fitted, Model, Panel, Ragged, Result, Series};
use serde::{Deserialize, Serialize};

use crate::Verdict;
use crate::judge::{Judge, Outlook, Trial, Use};
use crate::settings::{FEWEST_VALUES, Rules};
use crate::track::{self, Track};

/// The most past steps that are forecast to learn a band from.
const TRIALS: usize = 128;
/// The model has learned from those steps, so the band starts wider than their errors.
const OPTIMISM: f64 = 1.3;
/// The band's edges are fitted anew every so many values.
const VALUES_A_FIT: u32 = 128;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Follower {
    /// What each step with no value adds to the variance of the next error, as a share of it.
    growth: f64,
    since_fit: u32,
}

/// A track for each series of the history. A model that forecasts them together learns their bands
/// together too. Otherwise each is learned at its series' first point.
pub(crate) fn tracks(fitted: &Fitted, rules: &Rules) -> Result<Vec<(Box<str>, Track)>> {
    let history = fitted.history();
    let mut replays =
        if fitted.model().is_separable() { Vec::new() } else { replay(fitted, rules)? };
    replays.resize_with(history.len(), Replay::default);
    let track = |(series, replay): (Series<'_>, Replay)| {
        let mut track = Track::of_history(series.origin());
        if let Some((follower, judge)) = replay.learn(series, rules) {
            (track.model, track.judge) = (track::Model::Fitted(follower), Some(judge));
        }
        (series.id().into(), track)
    };
    Ok(history.iter().zip(replays).map(track).collect())
}

impl Follower {
    /// Judges the verdict's value, if it is not NaN, and adds its step to the history.
    pub(crate) fn push(
        &mut self,
        fitted: &mut Fitted,
        (id, step): (&str, i64),
        judge: &mut Option<Judge>,
        verdict: &mut Verdict,
        rules: &Rules,
    ) -> Result<()> {
        let is_ready = fitted.series(id).is_some_and(|series| is_warm(series, rules));
        let outlook = (is_ready && !verdict.value.is_nan())
            .then(|| expect(fitted, id, step, rules))
            .transpose()?;
        if outlook.is_some() && judge.is_none() {
            let own =
                if fitted.model().is_separable() { fitted.select([id])? } else { fitted.clone() };
            let series = own.history().get(id);
            let replay =
                replay(&own, rules)?.into_iter().nth(series.map_or(0, |series| series.index()));
            if let Some((follower, learned)) =
                replay.zip(series).and_then(|(replay, series)| replay.learn(series, rules))
            {
                (*self, *judge) = (follower, Some(learned));
            }
        }
        let value = match judge.as_mut().zip(outlook) {
            Some((active, (outlook, missed))) => {
                let outlook =
                    Outlook { width: (1.0 + self.growth * missed as f64).sqrt(), ..outlook };
                self.since_fit = self.since_fit.wrapping_add(1) % VALUES_A_FIT;
                if self.since_fit == 0 {
                    active.band.fit_edges(rules);
                }
                match active.judge(verdict, &outlook, rules.warm_up / 2, rules) {
                    Use::Take(value) | Use::Doubt(value) => value,
                    Use::Hold(_) | Use::Skip => f64::NAN,
                    Use::Restart => {
                        *judge = None;
                        fitted.remove([id])?;
                        verdict.value
                    }
                }
            }
            None => {
                verdict.take_unjudged();
                verdict.value
            }
        };
        fitted.update(&row(&rules.clock, id, step, value)?)
    }
}

/// Whether a series is long enough to judge. One that was trimmed once was.
fn is_warm(series: Series<'_>, rules: &Rules) -> bool {
    let mut present = series.values().iter().filter(|value| !value.is_nan());
    let is_long = series.len() >= rules.warm_up || !series.checkpoints().is_empty();
    is_long && present.nth(FEWEST_VALUES / 2).is_some()
}

fn row(clock: &Clock, id: &str, tick: i64, value: f64) -> Result<Panel> {
    let value = if value.is_finite() { value } else { f64::NAN };
    Panel::from_parts(
        clock.clone(),
        vec![id.into()],
        vec![tick],
        Ragged::from_iter([[value]]),
        Vec::new(),
    )
}

/// The model's forecast of a step, and how many steps before it have no value.
fn expect(fitted: &Fitted, id: &str, step: i64, rules: &Rules) -> Result<(Outlook, usize)> {
    let stride = rules.clock.stride();
    let (origin, missed) = fitted.series(id).map_or((step, 0), |series| {
        let last = series.tick(series.last_present().unwrap_or(0));
        (series.origin(), ((step - last) / stride - 1).max(0) as usize)
    });
    let forecast = if origin + stride == step {
        fitted.predict_series([id], 1)?
    } else {
        // The gap joins the history only with the value, in case this fails.
        let mut ahead =
            if fitted.model().is_separable() { fitted.select([id])? } else { fitted.clone() };
        ahead.update(&row(&rules.clock, id, step - stride, f64::NAN)?)?;
        ahead.predict_series([id], 1)?
    };
    Ok((outlook(forecast.points()[0], step, rules), missed))
}

fn outlook(expected: f64, tick: i64, rules: &Rules) -> Outlook {
    let period = rules.seasons.iter().flatten().next().map_or(1, |&period| period as i64);
    let phase = rules.clock.wall_tick(tick).div_euclid(rules.clock.stride()).rem_euclid(period);
    Outlook { expected, width: 1.0, phase: phase as f32 / period as f32 }
}

/// A model's forecasts of one series' last values.
#[derive(Default)]
struct Replay {
    trials: Vec<Trial>,
    /// The absolute errors two steps ahead.
    second_errors: Vec<f64>,
}

impl Replay {
    fn learn(self, series: Series<'_>, rules: &Rules) -> Option<(Follower, Judge)> {
        self.trials.get(FEWEST_VALUES / 4).filter(|_| is_warm(series, rules))?;
        let median = |mut errors: Vec<f64>| {
            errors.order();
            errors.get(errors.len() / 2).copied().unwrap_or(f64::NAN)
        };
        let first = median(self.trials.iter().map(Trial::error).collect());
        let growth = ((median(self.second_errors) / first).powi(2) - 1.0).clamp(0.0, 3.0);
        let mut judge =
            Judge::new(&self.trials, series.values().iter().any(|&value| value < 0.0), rules);
        judge.band.doubt(OPTIMISM);
        Some((Follower { growth: if growth.is_nan() { 0.0 } else { growth }, since_fit: 0 }, judge))
    }
}

/// Forecasts the last steps of every series from the steps before them.
fn replay(fitted: &Fitted, rules: &Rules) -> Result<Vec<Replay>> {
    let history = fitted.history();
    let mut replays: Vec<Replay> = history.iter().map(|_| Replay::default()).collect();
    for back in (1..=TRIALS.min(history.longest() / 2)).rev() {
        let earlier = history.cut(back);
        if earlier.is_empty() {
            continue;
        }
        for rows in fitted.forecast_from(&earlier, fitted.task().horizon.min(2))?.iter() {
            let Some(series) = history.get(rows.id) else { continue };
            let Replay { trials, second_errors } = &mut replays[series.index()];
            let pairs = rows
                .ticks
                .iter()
                .zip(rows.point)
                .map(|(&tick, &point)| (tick, point, series.value_at(tick)));
            for (step, (tick, point, value)) in
                pairs.enumerate().filter(|(_, (.., value))| !value.is_nan())
            {
                match step {
                    0 => trials.push(Trial { outlook: outlook(point, tick, rules), value }),
                    _ => second_errors.push((value - point).abs()),
                }
            }
        }
    }
    Ok(replays)
}
