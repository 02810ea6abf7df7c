//! Round times to label an axis with.

use lagwise_core::Clock;
use lagwise_core::jiff::civil::{self, DateTime, Time};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const SECONDS: [i64; 16] = [
    1,
    5,
    15,
    30,
    60,
    300,
    900,
    1800,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
];
const MONTHS: [i64; 12] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12_000];
const A_MONDAY: DateTime = civil::datetime(2001, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Copy)]
enum Period {
    Seconds(i64),
    Months(i64),
}

impl Period {
    /// The number of the period that a time falls in.
    fn number(self, wall: DateTime) -> i64 {
        match self {
            Self::Seconds(length) => wall.duration_since(A_MONDAY).as_secs().div_euclid(length),
            Self::Months(length) => {
                (12 * i64::from(wall.year()) + i64::from(wall.month()) - 1).div_euclid(length)
            }
        }
    }

    /// The first label places the others, so it tells more.
    fn label(self, wall: DateTime, is_first: bool) -> String {
        let format = match self {
            Self::Months(12..) => "%Y",
            Self::Months(_) => "%b %Y",
            Self::Seconds(DAY..) if is_first => "%-d %b %Y",
            Self::Seconds(DAY..) => "%-d %b",
            Self::Seconds(_) if wall.time() == Time::midnight() => "%-d %b",
            Self::Seconds(60..) if is_first => "%-d %b %H:%M",
            Self::Seconds(60..) => "%H:%M",
            Self::Seconds(_) => "%H:%M:%S",
        };
        wall.strftime(format).to_string()
    }
}

/// The first tick of each period from `low` to `high`, for the shortest period that gives at most
/// `most` of them; nothing if the ticks are not times.
pub(super) fn ticks(clock: &Clock, low: i64, high: i64, most: usize) -> Option<Vec<(f64, String)>> {
    let before = low.checked_sub(1)?;
    let (start, end) = (clock.wall(before)?, clock.wall(high)?);
    // Periods shorter than a step would label times that the data does not have.
    let most = (most as i64).min((high - low) / clock.stride().max(1) + 1);
    let mut periods = SECONDS.map(Period::Seconds).into_iter().chain(MONTHS.map(Period::Months));
    let period = periods.find(|period| period.number(end) - period.number(start) <= most)?;
    let numbers = period.number(start) + 1..=period.number(end);
    let labelled = numbers.enumerate().map(|(index, number)| {
        let (mut earlier, mut first) = (before, high);
        while first - earlier > 1 {
            let middle = earlier.midpoint(first);
            let has_begun = period.number(clock.wall(middle)?) >= number;
            (earlier, first) = if has_begun { (earlier, middle) } else { (middle, first) };
        }
        Some((first as f64, period.label(clock.wall(first)?, index == 0)))
    });
    labelled.collect()
}
