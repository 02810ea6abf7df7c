//! Where a series stands in time: snapping to its steps, and counters.

use lagwise_core::jiff::Timestamp;
use lagwise_core::{Clock, Error, Result, Time, Unit};
use serde::{Deserialize, Serialize};

/// Ticks stay so far from the ends of `i64` that sums and differences of them cannot overflow.
pub(crate) const MAX_TICK: i64 = 1 << 60;

/// The tick of a time. On a clock with no zone, an instant is read in UTC.
pub(crate) fn tick_of(clock: &Clock, time: Time) -> Result<i64> {
    let tick = match time {
        Time::Instant(instant, _)
            if clock.zone().is_none() && clock.unit() == Unit::Microsecond =>
        {
            instant.as_microsecond()
        }
        time => clock.tick(time)?,
    };
    let out_of_range = || Error::Data(format!("the time {time} is out of range"));
    (-MAX_TICK..MAX_TICK).contains(&tick).then_some(tick).ok_or_else(out_of_range)
}

/// The time of a step, written as the time `given` was.
pub(crate) fn time_like(clock: &Clock, step: i64, given: Time) -> Result<Time> {
    match given {
        Time::Instant(_, offset) if clock.unit() == Unit::Microsecond => {
            Ok(Time::Instant(Timestamp::from_microsecond(step).map_err(Error::other)?, offset))
        }
        _ => clock.time(step),
    }
}

/// The last point of a series.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The tick of its step.
    pub(crate) step: i64,
    /// A counter's reading, and how many ticks after its step that was taken.
    reading: Option<(f64, i64)>,
}

impl Cursor {
    pub(crate) fn at(step: i64) -> Self {
        Self { step, reading: None }
    }

    /// The step before a series' first point. Its steps fall on round times if that point is within
    /// a quarter of a step of one, and else keep its offset, as a scraper's do.
    pub(crate) fn before(clock: &Clock, tick: i64) -> Self {
        let stride = clock.stride();
        let offset = (clock.wall_tick(tick) + stride / 2).rem_euclid(stride) - stride / 2;
        let is_round = clock.unit() == Unit::Microsecond && offset.abs() <= stride / 4;
        Self::at(tick - if is_round { offset } else { 0 } - stride)
    }

    /// The steps from here to the one that is nearest to a tick.
    pub(crate) fn steps_to(&self, clock: &Clock, tick: i64) -> i64 {
        (tick - self.step + clock.stride() / 2).div_euclid(clock.stride())
    }

    /// Moves on to a counter's next reading, and gives its increase over exactly one step. There is
    /// none after a gap or a reset, since it is not known when the counting was done.
    pub(crate) fn read(&mut self, clock: &Clock, step: i64, tick: i64, count: f64) -> Option<f64> {
        let last = std::mem::replace(self, Self { step, reading: Some((count, tick - step)) });
        let ((earlier, delay), stride) = (last.reading?, clock.stride());
        let elapsed = tick.saturating_sub(last.step.saturating_add(delay));
        let increase = (count - earlier) * (stride as f64 / elapsed as f64);
        (step - last.step == stride && (0.0..f64::INFINITY).contains(&increase)).then_some(increase)
    }
}
