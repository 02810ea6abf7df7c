//! Series that follow a line, or grow at a constant rate.
//!
//! A model that is shared by many series learns what most of them do, and trees cannot go past the
//! slopes that they have seen. So a trend that is beyond doubt is taken off, and carried on by formula.

use lagwise_core::{Note, NoteKind, Panel, Result, Series, Task};

use crate::course::{Course, Link};
use crate::effect::{Effect, take_off};
use crate::robust::mean;
use crate::transform::line;
use crate::{Prepared, Stage};

/// A trend is judged on so many last values.
const FEWEST_VALUES: usize = 20;
const MOST_VALUES: usize = 1000;
/// The standard deviations of the residuals that a trend must cover.
const RISE: f64 = 10.0;
/// The least Durbin-Watson statistic of `n` residuals is the larger of the first and the second over
/// `n`. White noise has 2, and a random walk with drift stays under this about 99 times in 100.
const LEAST_DURBIN_WATSON: (f64, f64) = (1.0, 36.0);

/// Removes a deterministic trend, linear or exponential, and extrapolates it on the forecast.
///
/// A line of slope `b` is fitted to the last `n` seasonally adjusted values (20 to 1,000), or to
/// their logarithms. It counts if `|b| n` is over 10 standard deviations of its residuals, and
/// their Durbin-Watson statistic is at least `max(1, 36 / n)`, which a random walk seldom reaches.
#[derive(Debug, Clone, Copy)]
pub struct Trend;

impl Stage for Trend {
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        Ok(take_off(history, task, 0.0, |series| find(series, task).into_iter().unzip()))
    }
}

fn find(series: Series<'_>, task: &Task) -> Option<(Effect, Note)> {
    let last = series.last_present()?;
    let values = &series.values()[(last + 1).saturating_sub(MOST_VALUES)..=last];
    if values.len() < FEWEST_VALUES || !may_rise(values, series.panel().season()) {
        return None;
    }
    let (unit, seasons) = (Link::of(values)?.unit(), series.panel().seasons());
    let from_last = |at: usize| at as f64 - last as f64;
    let note =
        |message: String, size| Note::new(NoteKind::Trend, series.id(), message).of_size(size);
    if let Some(slope) = steady_slope(&Course::of(values, Link::Linear { unit }, seasons)) {
        let effect = Effect::throughout(series, task, false, |at| slope * unit * from_last(at));
        let message =
            format!("it follows a line of slope {:.3e}, which is carried on", slope * unit);
        return effect.keeps_sign(series.values()).then(|| (effect, note(message, slope * unit)));
    }
    if values.iter().any(|&value| value <= 0.0) {
        return None;
    }
    let rate = steady_slope(&Course::of(values, Link::Log { unit, offset: 0.0 }, seasons))?;
    // Growth is trusted for as long as it has been seen, and then goes on as a line.
    let seen = values.len() as f64;
    let growth = |steps: f64| {
        (rate * steps.clamp(-seen, seen)).exp() * (1.0 + rate.max(0.0) * (steps - seen).max(0.0))
    };
    let message =
        format!("it changes by {:+.2}% a step, which is carried on", 100.0 * rate.exp_m1());
    Some((
        Effect::throughout(series, task, true, |at| growth(from_last(at)) - 1.0),
        note(message, rate.exp_m1()),
    ))
}

/// A quick test that most series fail: the thirds are in order, and far apart for the changes over a season.
fn may_rise(values: &[f64], season: usize) -> bool {
    let third = values.len() / 3;
    let [first, middle, last] =
        [0, 1, 2].map(|part| mean(values[part * third..][..third].iter().copied()));
    let change = |lag: usize| {
        mean(values.iter().zip(values.iter().skip(lag)).map(|(old, new)| (new - old).abs()))
    };
    (middle - first) * (last - middle) > 0.0
        && (last - first).abs() > 2.0 * change(1).min(change(season))
}

/// The least-squares slope, if the residuals are noise and small beside the rise.
fn steady_slope(course: &Course) -> Option<f64> {
    let points = || course.positions.iter().map(|&at| at as f64).zip(course.values.iter().copied());
    let (level, slope) = line(points());
    let residuals: Vec<f64> = points().map(|(at, value)| value - level - slope * at).collect();
    let (count, slope) = (residuals.len() as f64, slope + course.slope());
    let variance = mean(residuals.iter().map(|residual| residual * residual));
    let changes = mean(residuals.array_windows().map(|[old, new]| (new - old).powi(2)));
    let (rise, least) =
        (slope.abs() * count, LEAST_DURBIN_WATSON.0.max(LEAST_DURBIN_WATSON.1 / count));
    // What an exact line leaves is rounding, which follows no law.
    let is_noise = changes >= least * variance || variance.sqrt() < 1e-9 * rise;
    (residuals.len() >= FEWEST_VALUES && is_noise && rise > RISE * variance.sqrt()).then_some(slope)
}
