//! How a clock's instants map to the wall clock.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Error, Result};

/// The rule that gives an instant its offset from UTC.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Zone {
    /// A time zone with all its rules.
    Named(
        #[serde(serialize_with = "jiff::fmt::serde::tz::required::serialize")]
        #[serde(deserialize_with = "saved")]
        TimeZone,
    ),
    /// The offsets seen in the data, in order: each instant from which one holds, and its seconds.
    /// The first also holds before its instant, and the last for ever.
    Offsets(Arc<[(Timestamp, i32)]>),
}

impl Zone {
    /// The zone with this IANA name, such as `Europe/Oslo`, or with a fixed offset from UTC, such
    /// as `+08:00`, `GMT+8` or `Z`. Its rules are the machine's or, if it has none, the library's own.
    pub fn named(name: &str) -> Result<Self> {
        let zone = fixed(name).map(TimeZone::fixed).or_else(|| listed(name));
        zone.map(Self::Named).ok_or_else(|| Error::Setting {
            name: "zone",
            value: name.to_owned(),
            rule: "an IANA time zone, such as Europe/Oslo, or an offset, such as +01:00".into(),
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

fn listed(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).or_else(|_| TimeZoneDatabase::bundled().get(name)).ok()
}

/// An offset as ISO 8601 and Java spell it. POSIX gives `GMT+8` the other sign, but no table means that.
fn fixed(name: &str) -> Option<Offset> {
    if name == "Z" {
        return Some(Offset::UTC);
    }
    let signed = ["GMT", "UTC", "UT", ""].iter().find_map(|prefix| name.strip_prefix(prefix))?;
    let (sign, digits) = signed.split_at_checked(1).filter(|(sign, _)| "+-".contains(sign))?;
    let padding = if digits.split(':').next()?.len() == 1 { "0" } else { "" };
    let zone = DateTimeParser::new().parse_time_zone(format!("{sign}{padding}{digits}")).ok()?;
    zone.to_fixed_offset().ok()
}

/// A zone as jiff writes it: a name, an offset or a POSIX rule.
fn saved<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimeZone, D::Error> {
    let text = String::deserialize(deserializer)?;
    let unlisted = || DateTimeParser::new().parse_time_zone(&text);
    listed(&text).map_or_else(unlisted, Ok).map_err(serde::de::Error::custom)
}
