//! The features that a lag table can hold.
//!
//! Windows end at the origin, leave out missing values, and are shorter at a series' start.
//! Seasonal features whose period is a whole number of days follow the wall clock of a time zone.

use super::{Calendar, Custom, Encoding, Event, Feature, History, Kind, Stat};

/// The last `steps` values known at the origin, the latest first.
pub fn lookback(steps: usize) -> Feature {
    Kind::Lookback { steps }.into()
}

/// The value `steps` before the target time. A table that looks further ahead than that refuses it.
pub fn lag(steps: usize) -> Feature {
    Kind::Lag { steps }.into()
}

/// The last known value less the one `steps` before it.
pub fn difference(steps: usize) -> Feature {
    Kind::Difference { steps }.into()
}

/// A statistic of the last `window` values.
pub fn rolling(stat: Stat, window: usize) -> Feature {
    Kind::Rolling { stat, window }.into()
}

/// The mean of the last `window` values.
pub fn rolling_mean(window: usize) -> Feature {
    rolling(Stat::Mean, window)
}

/// A statistic of all values so far.
pub fn expanding(stat: Stat) -> Feature {
    Kind::Expanding { stat }.into()
}

/// The exponentially weighted mean, in which each new value has the weight `alpha`.
pub fn ewm(alpha: f64) -> Feature {
    Kind::Ewm { alpha }.into()
}

/// The least-squares slope of the last `window` values, times the number of steps from the origin
/// to the target.
pub fn drift(window: usize) -> Feature {
    Kind::Drift { window }.into()
}

/// The steps since the last value that was not zero.
pub fn since_non_zero() -> Feature {
    Kind::SinceNonZero {}.into()
}

/// The `cycle`th latest known value at the target's own phase of a season: with a period of 24
/// hours, cycle 1 is the same hour on the latest day for which that is known.
pub fn seasonal_lag(period: usize, cycle: usize) -> Feature {
    Kind::SeasonalLag { period, cycle }.into()
}

/// A statistic of the last `cycles` known values at the target's own phase of a season.
pub fn seasonal(stat: Stat, period: usize, cycles: usize) -> Feature {
    Kind::Seasonal { stat, period, cycles }.into()
}

/// The additive seasonal index of the target's phase, from the last `cycles` seasons: the mean
/// distance of its values from their seasons' means, net of trend, with the lowest and the highest
/// left out.
pub fn seasonal_index(period: usize, cycles: usize) -> Feature {
    Kind::SeasonalIndex { period, cycles }.into()
}

/// The mean of the last season, plus the target's [`seasonal_index`].
pub fn seasonal_profile(period: usize, cycles: usize) -> Feature {
    Kind::SeasonalProfile { period, cycles }.into()
}

/// The mean of the last `anchor` values, plus the usual change from that stretch of the season to
/// the target's phase: the mean over the last `cycles` seasons, without the lowest and highest.
pub fn seasonal_walk(period: usize, cycles: usize, anchor: usize) -> Feature {
    Kind::SeasonalWalk { period, cycles, anchor }.into()
}

/// A covariate's latest value that the row may see: at the target time if it is known, at the
/// origin if observed, and in its latest version by the origin if issued. A category stays a
/// category.
pub fn covariate(name: &str) -> Feature {
    Feature::from(Kind::Value {}).of(name)
}

/// The target's mean so far under the row's category: over all series that share a static one,
/// and over the series' own past for one that changes with time.
pub fn target_encoding(by: &str) -> Feature {
    Kind::TargetEncoding { by: by.to_owned() }.into()
}

/// A part of the target time's date, on the wall clock.
pub fn calendar(part: Calendar, encoding: Encoding) -> Feature {
    Kind::Calendar { part, encoding }.into()
}

/// The target time's weekday, from 0 for Monday.
pub fn day_of_week() -> Feature {
    calendar(Calendar::Weekday, Encoding::Integer)
}

/// Sines and cosines of the first `order` harmonics of a period in steps, which need not be whole.
pub fn fourier(period: f64, order: usize) -> Feature {
    Kind::Fourier { period, order }.into()
}

/// The target time's place in a period of steps, from 0.
pub fn phase(period: usize) -> Feature {
    Kind::Phase { period }.into()
}

/// Three columns under `name`: which of these events falls on the target day, the days to the next
/// one, and the days since the last. An event of only some series has no column; a forecaster hands
/// every event to its stage for special days.
pub fn events(name: &str, events: impl IntoIterator<Item = Event>) -> Feature {
    Kind::Events { name: name.to_owned(), events: events.into_iter().collect() }.into()
}

/// The value 0 in the row's scaling, `−centre / spread`. It tells a model how large the level is
/// beside the series' changes.
pub fn zero() -> Feature {
    Kind::Zero {}.into()
}

/// The steps from the origin to the target time.
pub fn step() -> Feature {
    Kind::Step {}.into()
}

/// The steps of history at the origin.
pub fn age() -> Feature {
    Kind::Age {}.into()
}

/// The series' id, as a category.
pub fn series_id() -> Feature {
    Kind::SeriesId {}.into()
}

/// Your own function of the history up to the origin. It may return NaN, for a missing value.
///
/// If it gives a level in the target's units, such as a mean of past values, add
/// [`.scaled()`](Feature::scaled): a strategy's learner sees the target scaled at each origin.
///
/// To save a model that uses it, pass it to
/// [`register_feature`](crate::register_feature).
pub fn custom(
    name: &str,
    compute: impl Fn(&History<'_>) -> f64 + Send + Sync + 'static,
) -> Feature {
    Kind::Custom { name: Custom::new(name, compute) }.into()
}
