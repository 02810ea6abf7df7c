//! The table that `scripts/generate.py` writes. Only the lines that a calendar needs are parsed.
//!
//! Empty lines part it into a credit, the movable feasts as `name|dates`, and a block for each
//! country:
//!
//! ```text
//! DE,DEU                                    its codes
//! .:1991-2060,BB,BE                         the nation and its regions; years if not the nation's
//! Easter Monday||!|easter+1:1991-2060       name|observed|regions|rules
//! ```
//!
//! A list of regions that starts with `!` means all but those. The tests parse every line, so a
//! malformed one is a fault of the build and panics.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

/// Stands for the whole country in a list of regions.
pub(crate) const NATION: &str = ".";

pub(crate) const WELL_FORMED: &str = "the table of holidays is well formed";

pub(crate) struct Table {
    /// The dates of each movable feast, as `YYYYMMDD` with spaces between.
    pub(crate) feasts: BTreeMap<&'static str, &'static str>,
    pub(crate) countries: Vec<Country>,
}

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut lines = include_str!("table.txt").lines().skip(2);
    let mut block = || Vec::from_iter(lines.by_ref().take_while(|line| !line.is_empty()));
    let feasts = block().iter().map(|line| line.split_once('|').expect(WELL_FORMED)).collect();
    let countries = std::iter::from_fn(|| match block()[..] {
        [codes, regions, ref entries @ ..] => {
            Some(Country { codes, regions, entries: entries.to_vec() })
        }
        _ => None,
    });
    Table { feasts, countries: countries.collect() }
});

pub(crate) struct Country {
    codes: &'static str,
    regions: &'static str,
    entries: Vec<&'static str>,
}

/// Days of one name.
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) observed: bool,
    /// With spaces between.
    pub(crate) rules: &'static str,
}

impl Country {
    /// The two-letter code.
    pub(crate) fn code(&self) -> &'static str {
        &self.codes[..2]
    }

    pub(crate) fn has_code(&self, code: &str) -> bool {
        self.codes.split(',').any(|own| own.eq_ignore_ascii_case(code))
    }

    /// The nation and then each region, with the years that are covered.
    pub(crate) fn calendars(&self) -> impl Iterator<Item = (&'static str, RangeInclusive<i16>)> {
        let mut national = None;
        self.regions.split(',').map(move |item| {
            let (region, own) = item.split_once(':').unzip();
            national = national.or(own);
            (region.unwrap_or(item), own.or(national).and_then(parse_years).expect(WELL_FORMED))
        })
    }

    pub(crate) fn entries(&self, region: &str) -> impl Iterator<Item = Entry> {
        self.entries.iter().filter_map(move |line| {
            let mut fields = line.split('|');
            let [name, observed, regions, rules] =
                [(); 4].map(|()| fields.next().expect(WELL_FORMED));
            let is_listed = regions.trim_start_matches('!').split(',').any(|own| own == region);
            let entry = Entry { name, observed: !observed.is_empty(), rules };
            (is_listed != regions.starts_with('!')).then_some(entry)
        })
    }
}

/// Reads `1991-2060`.
pub(crate) fn parse_years(text: &str) -> Option<RangeInclusive<i16>> {
    let (first, last) = text.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}
