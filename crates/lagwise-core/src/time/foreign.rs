//! The times of the crates `chrono` and `time`. One beyond the years -9999 to 9999 becomes the nearest within them.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::{Time, TimeLike};

/// The wall-clock time so many microseconds after 1970 began.
fn wall(microseconds: i64) -> DateTime {
    DateTime::from(Date::constant(1970, 1, 1))
        .saturating_add(SignedDuration::from_micros(microseconds))
}

fn instant(microseconds: i64, offset_seconds: i32) -> Time {
    let nearest = if microseconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Time::Instant(
        Timestamp::from_microsecond(microseconds).unwrap_or(nearest),
        Offset::from_seconds(offset_seconds).unwrap_or(Offset::UTC),
    )
}

#[cfg(feature = "chrono")]
mod of_chrono {
    use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeZone};

    use super::{Time, TimeLike, instant, wall};

    impl From<NaiveDate> for Time {
        fn from(date: NaiveDate) -> Self {
            Self::Date(wall(date.and_time(NaiveTime::MIN).and_utc().timestamp_micros()).date())
        }
    }

    impl From<NaiveDateTime> for Time {
        fn from(local: NaiveDateTime) -> Self {
            Self::Local(wall(local.and_utc().timestamp_micros()))
        }
    }

    impl<Z: TimeZone> From<DateTime<Z>> for Time {
        fn from(time: DateTime<Z>) -> Self {
            instant(time.timestamp_micros(), time.fixed_offset().offset().local_minus_utc())
        }
    }

    impl TimeLike for NaiveDate {}
    impl TimeLike for NaiveDateTime {}
    impl<Z: TimeZone> TimeLike for DateTime<Z> {}
}

#[cfg(feature = "time")]
mod of_time {
    use ::time::{Date, OffsetDateTime, PrimitiveDateTime, UtcDateTime};

    use super::{Time, TimeLike, instant, wall};

    fn microseconds(time: OffsetDateTime) -> i64 {
        time.unix_timestamp().saturating_mul(1_000_000).saturating_add(time.microsecond().into())
    }

    impl From<Date> for Time {
        fn from(date: Date) -> Self {
            Self::Date(wall(microseconds(date.midnight().assume_utc())).date())
        }
    }

    impl From<PrimitiveDateTime> for Time {
        fn from(local: PrimitiveDateTime) -> Self {
            Self::Local(wall(microseconds(local.assume_utc())))
        }
    }

    impl From<OffsetDateTime> for Time {
        fn from(time: OffsetDateTime) -> Self {
            instant(microseconds(time), time.offset().whole_seconds())
        }
    }

    impl From<UtcDateTime> for Time {
        fn from(time: UtcDateTime) -> Self {
            OffsetDateTime::from(time).into()
        }
    }

    impl TimeLike for Date {}
    impl TimeLike for PrimitiveDateTime {}
    impl TimeLike for OffsetDateTime {}
    impl TimeLike for UtcDateTime {}
}
