//! One series of a monitor.

use lagwise_core::{Error, Fitted, Forecast, Ragged, Result, Task};
use serde::{Deserialize, Serialize};

use crate::Verdict;
use crate::cursor::{Cursor, MAX_TICK};
use crate::follower::Follower;
use crate::judge::{Judge, Use};
use crate::settings::Rules;
use crate::smoother::Smoother;

/// Until it has so many points, a series' times may all be mistaken.
const PROVISIONAL: u8 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Track {
    pub(crate) cursor: Cursor,
    /// Its points, counted up to [`PROVISIONAL`].
    points: u8,
    /// Once it has warmed up.
    pub(crate) judge: Option<Judge>,
    pub(crate) model: Model,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[expect(
    clippy::large_enum_variant,
    reason = "the large one is the usual one, and a box would cost a cache miss"
)]
pub(crate) enum Model {
    /// With the wall-clock tick of its last step, by which seasons keep their hour.
    Own(Smoother, i64),
    Fitted(Follower),
}

impl Track {
    /// A series whose first point will be the step after `cursor`.
    pub(crate) fn new(cursor: Cursor, is_fitted: bool, rules: &Rules) -> Self {
        let model = match is_fitted {
            true => Model::Fitted(Follower::default()),
            false => Model::Own(Smoother::default(), rules.clock.wall_tick(cursor.step)),
        };
        Self { cursor, points: 0, judge: None, model }
    }

    /// A series of a fitted model's history.
    pub(crate) fn of_history(origin: i64) -> Self {
        let model = Model::Fitted(Follower::default());
        Self { cursor: Cursor::at(origin), points: PROVISIONAL, judge: None, model }
    }

    pub(crate) fn is_provisional(&self) -> bool {
        self.points < PROVISIONAL
    }

    /// Whether a saved one can be run, beside a fitted model or not.
    pub(crate) fn is_sound(&self, is_fitted: bool) -> bool {
        let is_tick = |tick: i64| (-4 * MAX_TICK..4 * MAX_TICK).contains(&tick);
        is_tick(self.cursor.step)
            && match &self.model {
                Model::Own(smoother, wall) => !is_fitted && is_tick(*wall) && smoother.is_sound(),
                Model::Fitted(_) => is_fitted,
            }
    }

    /// Takes a point at `tick`, which was snapped to the later step `step`, and fills in its verdict.
    /// On an error nothing changes.
    #[inline]
    pub(crate) fn push(
        &mut self,
        (id, step, tick): (&str, i64, i64),
        verdict: &mut Verdict,
        fitted: Option<&mut Fitted>,
        rules: &Rules,
    ) -> Result<()> {
        let mut cursor = self.cursor.clone();
        if rules.settings.counters {
            verdict.value =
                cursor.read(&rules.clock, step, tick, verdict.value).unwrap_or(f64::NAN);
        }
        cursor.step = step;
        match (&mut self.model, fitted) {
            (Model::Own(smoother, wall), _) => {
                let steps = (rules.clock.wall_tick(step) - *wall) / rules.clock.stride();
                if steps > 0 {
                    *wall += steps * rules.clock.stride();
                    push_own(smoother, &mut self.judge, steps as usize - 1, verdict, rules);
                }
            }
            (Model::Fitted(follower), Some(fitted)) => {
                follower.push(fitted, (id, step), &mut self.judge, verdict, rules)?;
            }
            (Model::Fitted(_), None) => {}
        }
        (self.cursor, self.points) = (cursor, self.points.saturating_add(1).min(PROVISIONAL));
        Ok(())
    }

    /// The default model's forecast of the steps after the last point.
    pub(crate) fn forecast(&self, id: &str, steps: usize, rules: &Rules) -> Result<Forecast> {
        Task::horizon(steps).quantiles(rules.levels.iter().copied()).check(1)?;
        let too_short =
            || Error::TooShort { id: Some(id.into()), cause: "it has no value yet".into() };
        let Model::Own(smoother, wall) = &self.model else { return Err(too_short()) };
        let (clock, stride) = (&rules.clock, rules.clock.stride());
        let ticks: Vec<i64> =
            (1..=steps).map(|step| self.cursor.step.saturating_add(rules.ticks(step))).collect();
        clock.time(ticks[steps - 1])?;
        let row = |&tick: &i64| {
            ((clock.wall_tick(tick) - wall) / stride - 1).clamp(0, 2 * steps as i64 + 3600) as usize
        };
        let rows: Vec<usize> = ticks.iter().map(row).collect();
        let (outlooks, trials) =
            smoother.forecast(rows.iter().max().map_or(0, |last| last + 1), rules);
        outlooks.first().ok_or_else(too_short)?;

        let passing;
        let judge = match &self.judge {
            Some(judge) => judge,
            None => {
                passing = Judge::new(&trials, smoother.was_negative(), rules);
                &passing
            }
        };
        let outlooks = || rows.iter().map(|&row| &outlooks[row]);
        let points = outlooks().map(|outlook| judge.present(outlook.expected)).collect();
        let errors = (!rules.levels.is_empty()).then(|| judge.band.quantiles());
        let errors: Vec<f64> =
            errors.iter().flat_map(|of| rules.levels.iter().map(|&level| of(level))).collect();
        let quantiles = outlooks().flat_map(|outlook| {
            errors.iter().map(|error| judge.present(judge.band.value(outlook, *error)))
        });
        let quantiles = quantiles.collect();
        let ticks = Ragged::new(ticks, vec![0, steps])?;
        Forecast::from_rows(clock.clone(), vec![id.to_owned()], ticks, points)?
            .with_quantiles(&rules.levels, quantiles)
    }
}

/// Runs the default model through a gap and on to a value.
#[inline]
fn push_own(
    smoother: &mut Smoother,
    judge: &mut Option<Judge>,
    gap: usize,
    verdict: &mut Verdict,
    rules: &Rules,
) {
    if gap >= Smoother::window(rules) {
        (*smoother, *judge) = Default::default();
    } else {
        (0..gap).for_each(|_| smoother.push(f64::NAN, rules));
    }
    let judged = judge.as_mut().zip(smoother.outlook()).filter(|_| !verdict.value.is_nan());
    match judged {
        Some((active, outlook)) => {
            let season = smoother.seasons(rules).last().copied().unwrap_or(1);
            match active.judge(verdict, &outlook, season, rules) {
                Use::Take(value) => smoother.push(value, rules),
                Use::Doubt(value) => {
                    smoother.push(value, rules);
                    smoother.hasten(rules);
                }
                Use::Hold(value) => smoother.hold(value, outlook.expected, rules),
                Use::Skip => smoother.push(f64::NAN, rules),
                Use::Restart => {
                    (*smoother, *judge) = Default::default();
                    smoother.push(verdict.value, rules);
                }
            }
        }
        None => {
            verdict.take_unjudged();
            smoother.push(verdict.value, rules);
        }
    }
    if let Some(trials) = smoother.refit(rules) {
        match judge {
            Some(judge) => judge.band.learn(&trials, rules),
            None => *judge = Some(Judge::new(&trials, smoother.was_negative(), rules)),
        }
    }
}
