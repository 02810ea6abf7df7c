//! The holidays of one country or region.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::civil::Date;

use crate::error::Error;
use crate::rule;
use crate::table::{Country, NATION, TABLE, WELL_FORMED};

/// One day of a holiday.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holiday {
    /// The day.
    pub date: Date,
    /// The holiday's English name, which is the same from year to year.
    pub name: &'static str,
    /// Whether this is a day off in place of the holiday, or a bridge to it.
    pub observed: bool,
}

/// The two-letter code of every country and territory that has a calendar, in order.
pub fn countries() -> impl Iterator<Item = &'static str> {
    TABLE.countries.iter().map(Country::code)
}

/// The public holidays of a country, or of a region with those of its country.
///
/// It displays as its code in the standard form, such as `DE-BY`.
#[derive(Clone)]
pub struct Calendar {
    country: &'static Country,
    region: &'static str,
    years: RangeInclusive<i16>,
}

impl Calendar {
    /// The calendar of an ISO 3166 code in any letter case: `US`, `USA`, `UK` or `DE-BY`.
    ///
    /// Fails if the country or the region is unknown.
    pub fn new(code: &str) -> Result<Self, Error> {
        let (country, region) = code.split_once('-').unzip();
        let code = country.unwrap_or(code).trim();
        let country = TABLE.countries.iter().find(|country| country.has_code(code));
        let country = country.ok_or_else(|| Error::UnknownCountry { country: code.into() })?;
        let mut calendars = country.calendars();
        let nation = calendars.next().expect(WELL_FORMED);
        let nation = Self { country, region: nation.0, years: nation.1 };
        let Some(region) = region.map(str::trim) else { return Ok(nation) };

        let wanted = region.to_uppercase();
        match calendars.find(|(own, _)| own.to_uppercase() == wanted) {
            Some((region, years)) => Ok(Self { country, region, years }),
            None => Err(Error::UnknownRegion {
                country: country.code(),
                region: region.into(),
                regions: nation.regions().collect(),
            }),
        }
    }

    /// The years whose holidays are known.
    pub fn years(&self) -> RangeInclusive<i16> {
        self.years.clone()
    }

    /// The regions of its country, as they follow the hyphen in a code: `BY` for `DE-BY`.
    pub fn regions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.country.calendars().skip(1).map(|(region, _)| region)
    }

    /// The holidays from `first` to `last`, both included, by date and then by name. There are
    /// none if `last` is the earlier.
    ///
    /// Fails if either lies outside its [years](Self::years).
    pub fn between(&self, first: Date, last: Date) -> Result<Vec<Holiday>, Error> {
        let mut ends = [first.year(), last.year()].into_iter();
        if let Some(year) = ends.find(|year| !self.years.contains(year)) {
            let (calendar, covered) = (self.to_string(), self.years());
            return Err(Error::UncoveredYear { calendar, year, covered });
        }
        let mut holidays = Vec::new();
        for entry in self.country.entries(self.region) {
            let holiday = |date| Holiday { date, name: entry.name, observed: entry.observed };
            for rule in entry.rules.split(' ') {
                let dates = rule::dates(rule, &(first..=last)).expect(WELL_FORMED);
                holidays.extend(dates.into_iter().map(holiday));
            }
        }
        holidays.sort_unstable();
        holidays.dedup();
        Ok(holidays)
    }
}

impl fmt::Display for Calendar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.region {
            NATION => formatter.write_str(self.country.code()),
            region => write!(formatter, "{}-{region}", self.country.code()),
        }
    }
}

impl fmt::Debug for Calendar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Calendar({self})")
    }
}
