//! Open times in a zone, whose clock changes may skip or repeat some of them.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::date;
use jiff::tz::Offset;

use super::SECOND;
use super::pattern::Pattern;
use crate::Zone;

/// The years between which a zone's changes are followed. Its first and last offsets hold beyond.
const YEARS: [i16; 2] = [1850, 2400];

/// The time from one change of a zone's offset to the next, in microseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    from: i64,
    first_tick: i64,
    pub(super) offset: i64,
    /// A tick less its index in the pattern: the open steps repeated so far, less those skipped.
    pub(super) shift: i64,
}

/// The stretches of a zone, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Changes(Arc<[Stretch]>);

impl Changes {
    pub(super) fn new(pattern: &Pattern, step: i64, zone: &Zone) -> Self {
        let [first, last] =
            YEARS.map(|year| Offset::UTC.to_timestamp(date(year, 1, 1).into()).unwrap_or_default());
        let instants: Vec<Timestamp> = match zone {
            Zone::Named(zone) => {
                let changes = zone.following(first).map(|change| change.timestamp());
                changes.take_while(|&at| at < last).collect()
            }
            Zone::Offsets(seen) => seen.iter().map(|&(at, _)| at).collect(),
        };
        let offset_at = |instant| i64::from(zone.offset(instant).seconds()) * SECOND;
        let search = |wall: i64| pattern.search(wall).unwrap_or_default();
        let start =
            Stretch { from: i64::MIN, first_tick: i64::MIN, offset: offset_at(first), shift: 0 };
        let later = instants.into_iter().scan(start, |stretch, instant| {
            let (from, offset) = (instant.as_microsecond(), offset_at(instant));
            let index = search(from + offset).0;
            // An offset that is first seen at opening time changed while all was closed.
            let was_closed = matches!(zone, Zone::Offsets(_)) && !search(from + offset - step).1;
            let moved = if was_closed { 0 } else { search(from + stretch.offset).0 - index };
            let shift = stretch.shift + moved;
            *stretch = Stretch { from, first_tick: index + shift, offset, shift };
            Some(*stretch)
        });
        Self(std::iter::once(start).chain(later).collect())
    }

    /// Whether any open step is skipped or repeated.
    pub(super) fn move_steps(&self) -> bool {
        self.0.iter().any(|stretch| stretch.shift != 0)
    }

    #[inline]
    pub(super) fn at_instant(&self, instant: i64) -> Stretch {
        self.last_begun(|stretch| stretch.from <= instant)
    }

    #[inline]
    pub(super) fn at_tick(&self, tick: i64) -> Stretch {
        self.last_begun(|stretch| stretch.first_tick <= tick)
    }

    #[inline]
    fn last_begun(&self, has_begun: impl Fn(&Stretch) -> bool) -> Stretch {
        let no_zone = Stretch { from: 0, first_tick: 0, offset: 0, shift: 0 };
        self.0[..self.0.partition_point(has_begun)].last().copied().unwrap_or(no_zone)
    }
}
