//! How a clock's instants map to the wall clock.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The rule that gives an instant its offset from UTC.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Zone {
    /// A time zone with all its rules.
    Named(#[serde(with = "jiff::fmt::serde::tz::required")] TimeZone),
    /// The offsets seen in the data, in order: each instant from which one holds, and its seconds.
    /// The first also holds before its instant, and the last for ever.
    Offsets(Arc<[(Timestamp, i32)]>),
}

impl Zone {
    /// The zone with this IANA name, such as `Europe/Oslo`.
    pub fn named(name: &str) -> Result<Self> {
        TimeZone::get(name).map(Self::Named).map_err(|_| Error::Setting {
            name: "zone",
            value: name.to_owned(),
            rule: "an IANA time zone, such as Europe/Oslo".into(),
        })
    }

    /// The zone that these instants and offsets in seconds describe, given in any order.
    pub fn from_offsets(mut seen: Vec<(Timestamp, i32)>) -> Self {
        seen.sort_unstable();
        seen.dedup_by_key(|&mut (_, seconds)| seconds);
        Self::Offsets(seen.into())
    }

    /// The offset at an instant.
    pub fn offset(&self, instant: Timestamp) -> Offset {
        match self {
            Self::Named(zone) => zone.to_offset(instant),
            Self::Offsets(changes) => {
                let begun = changes.partition_point(|&(from, _)| from <= instant);
                let seconds = changes.get(begun.saturating_sub(1)).map_or(0, |change| change.1);
                Offset::from_seconds(seconds).unwrap_or(Offset::UTC)
            }
        }
    }

    /// The instant at which the wall clock shows `wall`; the earlier one if it does so twice.
    pub fn instant(&self, wall: DateTime) -> Option<Timestamp> {
        match self {
            Self::Named(zone) => zone.to_timestamp(wall).ok(),
            Self::Offsets(changes) => {
                let under = |seconds| Offset::from_seconds(seconds).ok()?.to_timestamp(wall).ok();
                let begun =
                    changes.partition_point(|&(from, seconds)| under(seconds) >= Some(from));
                under(changes.get(begun.saturating_sub(1))?.1)
            }
        }
    }

    /// This zone, with any offsets that only `newer` has seen.
    pub(crate) fn merged(&self, newer: &Self) -> Self {
        match (self, newer) {
            (Self::Offsets(old), Self::Offsets(new)) => {
                Self::from_offsets([&old[..], new].concat())
            }
            _ => self.clone(),
        }
    }
}
