//! What a calendar refuses.

use std::ops::RangeInclusive;

/// A code or a year that the table does not cover.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No country has this code.
    #[error(
        "no holidays are known for the country {country:?}; give an ISO 3166 code, such as US, DEU or DE-BY"
    )]
    UnknownCountry {
        /// The code as it was given, without its region.
        country: String,
    },
    /// The country has no such region.
    #[error("no holidays are known for the region {region:?} of {country}; {}", choices(.regions))]
    UnknownRegion {
        /// The country's two-letter code.
        country: &'static str,
        /// The region as it was given.
        region: String,
        /// The regions that the country has.
        regions: Vec<&'static str>,
    },
    /// The calendar's holidays are not all known in this year.
    #[error("the holidays of {calendar} are known from {} to {}, and not in {year}", .covered.start(), .covered.end())]
    UncoveredYear {
        /// The calendar's code, such as `DE-BY`.
        calendar: String,
        /// The year that was asked for.
        year: i16,
        /// The years that are known.
        covered: RangeInclusive<i16>,
    },
}

fn choices(regions: &[&str]) -> String {
    match regions {
        [] => "give the country alone".into(),
        _ => format!("its regions are {}", regions.join(", ")),
    }
}
