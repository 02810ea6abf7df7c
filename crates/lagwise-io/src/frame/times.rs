//! A column of times, as whole numbers.

use jiff::civil::{self, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use lagwise_core::internal::parallel;
use lagwise_core::{Clock, Time, Zone};

use crate::ROWS_A_TASK;
use crate::Result;

/// Microseconds in a second.
pub(crate) const SECOND: i64 = 1_000_000;
/// Microseconds in a day.
pub(crate) const DAY: i64 = 86_400 * SECOND;
/// The value of an empty cell.
pub(crate) const MISSING: i64 = i64::MIN;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// The variant of [`Time`] that a whole column has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// No cell has a value.
    #[default]
    Unknown,
    Step,
    Date,
    Local,
    Instant,
}

impl Kind {
    /// The kind of a column that holds both, if one can.
    #[inline]
    fn with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Unknown, kind) | (kind, Self::Unknown) => Some(kind),
            (Self::Date, Self::Local) | (Self::Local, Self::Date) => Some(Self::Local),
            _ => (self == other).then_some(self),
        }
    }
}

/// A column of times of one kind, to the microsecond.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Times {
    pub(crate) kind: Kind,
    /// Step numbers, or microseconds since 1970: in UTC for instants, else on the wall clock.
    pub(crate) values: Vec<i64>,
    /// Each instant's offset in seconds; empty for other kinds.
    pub(crate) offsets: Vec<i32>,
    /// The named zone that gave the offsets, if one did.
    pub(crate) zone: Option<Zone>,
}

impl Times {
    /// The times of these ticks of a clock.
    pub fn from_ticks(clock: &Clock, ticks: impl IntoIterator<Item = i64>) -> Result<Self> {
        let zone = clock.zone().filter(|zone| matches!(zone, Zone::Named(_))).cloned();
        let mut times = Self { zone, ..Self::default() };
        for tick in ticks {
            // A clock's times are all of one kind, so none is turned down.
            times.push(Some(clock.time(tick)?));
        }
        Ok(times)
    }

    /// The time of a row; nothing if its cell is empty or there is no such row.
    pub fn get(&self, row: usize) -> Option<Time> {
        let value = *self.values.get(row).filter(|&&value| value != MISSING)?;
        Some(match self.kind {
            Kind::Unknown | Kind::Step => Time::Step(value),
            Kind::Date => Time::Date(wall_at(value)?.date()),
            Kind::Local => Time::Local(wall_at(value)?),
            Kind::Instant => Time::Instant(
                Timestamp::from_microsecond(value).ok()?,
                Offset::from_seconds(self.offsets[row]).ok()?,
            ),
        })
    }

    /// Each row's time.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Time>> {
        (0..self.values.len()).map(|row| self.get(row))
    }

    /// Adds a row, unless its time is of another kind than the rest.
    #[inline]
    pub(crate) fn push(&mut self, time: Option<Time>) -> Option<()> {
        let (kind, value, offset) = match time {
            None => (Kind::Unknown, MISSING, 0),
            Some(Time::Step(step)) => (Kind::Step, step, 0),
            Some(Time::Date(date)) => (Kind::Date, microseconds(date.into()), 0),
            Some(Time::Local(wall)) => (Kind::Local, microseconds(wall), 0),
            Some(Time::Instant(at, offset)) => {
                (Kind::Instant, at.as_microsecond(), offset.seconds())
            }
        };
        self.kind = self.kind.with(kind)?;
        self.values.push(value);
        if self.kind == Kind::Instant {
            self.offsets.resize(self.values.len(), offset);
        }
        Some(())
    }

    /// Adds later rows, unless they are of another kind.
    pub(crate) fn append(&mut self, later: &Self) -> Option<()> {
        self.kind = self.kind.with(later.kind)?;
        self.values.extend(&later.values);
        if self.kind == Kind::Instant {
            self.offsets.resize(self.values.len() - later.offsets.len(), 0);
            self.offsets.extend(&later.offsets);
        }
        Some(())
    }

    /// Gives instants the offsets that they have in a zone.
    pub(crate) fn move_to(&mut self, zone: &Zone) {
        let chunks = self.offsets.chunks_mut(ROWS_A_TASK).zip(self.values.chunks(ROWS_A_TASK));
        parallel::map(chunks, |(offsets, instants)| {
            for (offset, &instant) in offsets.iter_mut().zip(instants) {
                *offset =
                    Timestamp::from_microsecond(instant).map_or(0, |at| zone.offset(at).seconds());
            }
        });
    }

    /// A row's microseconds since 1970 on the wall clock.
    #[inline]
    pub(crate) fn wall(&self, row: usize) -> i64 {
        self.values[row] + self.offsets.get(row).map_or(0, |&offset| i64::from(offset) * SECOND)
    }
}

/// The microseconds from 1970 to a wall-clock time.
#[inline]
pub(crate) fn microseconds(wall: DateTime) -> i64 {
    wall.duration_since(EPOCH).as_micros() as i64
}

/// The wall-clock time some microseconds after 1970 began.
pub(crate) fn wall_at(microseconds: i64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_micros(microseconds)).ok()
}
