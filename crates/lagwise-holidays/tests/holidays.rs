//! Dates worked out from the law and the calendar, and a sample of Python's `holidays` package.

use std::collections::BTreeSet;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday, date};
use lagwise_holidays::{Calendar, Error, Holiday, countries};

fn in_years(code: &str, first: i16, last: i16) -> Vec<Holiday> {
    Calendar::new(code).unwrap().between(date(first, 1, 1), date(last, 12, 31)).unwrap()
}

fn on(code: &str, day: Date) -> Vec<(&'static str, bool)> {
    let found = Calendar::new(code).unwrap().between(day, day).unwrap();
    found.iter().map(|holiday| (holiday.name, holiday.observed)).collect()
}

fn dates_of(code: &str, name: &str, first: i16, last: i16) -> Vec<Date> {
    let all = in_years(code, first, last).into_iter();
    all.filter(|day| day.name == name && !day.observed).map(|day| day.date).collect()
}

/// Gauss's formula, with its constants for 1900 to 2099.
fn easter(year: i16) -> Date {
    let moon = (19 * (year % 19) + 24) % 30;
    let sunday = (2 * (year % 4) + 4 * (year % 7) + 6 * moon + 5) % 7;
    let is_late = sunday == 6 && (moon == 29 || (moon == 28 && year % 19 > 10));
    date(year, 3, 22) + (moon + sunday - if is_late { 7 } else { 0 }).days()
}

#[test]
fn movable_days_follow_their_rules_in_every_year() {
    let yearly = |day: fn(i16) -> Date| Vec::from_iter((1991..=2060).map(day));
    assert_eq!(dates_of("DE", "Good Friday", 1991, 2060), yearly(|year| easter(year) - 2.days()));
    assert_eq!(
        dates_of("DE-BY", "Corpus Christi", 1991, 2060),
        yearly(|year| easter(year) + 60.days())
    );
    let fourth_thursday =
        |year| date(year, 11, 1).nth_weekday_of_month(4, Weekday::Thursday).unwrap();
    assert_eq!(dates_of("US", "Thanksgiving Day", 1991, 2060), yearly(fourth_thursday));
    let last_monday = |year| date(year, 5, 1).nth_weekday_of_month(-1, Weekday::Monday).unwrap();
    assert_eq!(dates_of("US", "Memorial Day", 1991, 2060), yearly(last_monday));
}

#[test]
fn lunar_holidays_fall_on_their_known_dates() {
    assert_eq!(on("CN", date(2024, 2, 10)), [("Chinese New Year (Spring Festival)", false)]);
    assert_eq!(on("TR", date(2024, 4, 10)), [("Eid al-Fitr", false)]);
    assert_eq!(on("IL", date(2023, 9, 25)), [("Yom Kippur", false)]);
    assert_eq!(on("GR", date(2024, 5, 6)), [("Easter Monday", false)]);
    assert_eq!(on("SG", date(2023, 11, 12)), [("Diwali", false)]);
    // The Islamic year is eleven days shorter, so 2006 had this feast in January and in December.
    let twice = dates_of("TR", "Eid al-Adha", 2006, 2006);
    assert_eq!((twice[0], twice[twice.len() - 1]), (date(2006, 1, 10), date(2006, 12, 31)));
}

#[test]
fn a_region_adds_to_its_country() {
    assert_eq!(on("DE-BY", date(2025, 1, 6)), [("Epiphany", false)]);
    assert_eq!(on("DE-BE", date(2025, 1, 6)), []);
    assert_eq!(on("DE", date(2025, 1, 6)), []);
    assert_eq!(on("DE-BY", date(2025, 10, 3)), [("German Unity Day", false)]);
}

#[test]
fn days_off_are_named_after_their_holiday() {
    // 1 January 2022 was a Saturday, and 3 May 2020 a Sunday.
    assert_eq!(on("US", date(2021, 12, 31)), [("New Year's Day", true)]);
    assert_eq!(on("US", date(2022, 1, 1)), [("New Year's Day", false)]);
    assert_eq!(on("JP", date(2020, 5, 6)), [("Constitution Day", true)]);
    // A bridge to the weekend, which was worked off on another day.
    assert_eq!(on("CN", date(2024, 10, 4)), [("National Day", true)]);
    // A holiday that moves is still the holiday: 27 April 2025 was a Sunday.
    assert_eq!(on("NL", date(2025, 4, 26)), [("King's Day", false)]);
}

#[test]
fn two_holidays_on_one_day_stay_apart_and_a_renamed_one_stays_together() {
    assert_eq!(on("DE", date(2008, 5, 1)), [("Ascension Day", false), ("Labor Day", false)]);
    assert_eq!(dates_of("NZ", "King's Birthday", 2022, 2023), [date(2022, 6, 6), date(2023, 6, 5)]);
}

#[test]
fn codes_are_read_as_people_type_them() {
    let spellings = [
        ("de-by", "DE-BY"),
        ("DEU-by", "DE-BY"),
        (" usa ", "US"),
        ("uk-Sct", "GB-SCT"),
        ("br-SÃO PAULO CAPITAL", "BR-São Paulo Capital"),
    ];
    for (typed, standard) in spellings {
        assert_eq!(Calendar::new(typed).unwrap().to_string(), standard);
    }
}

#[test]
fn errors_name_what_is_not_covered() {
    let message = |code| Calendar::new(code).unwrap_err().to_string();
    assert!(message("XX-BY").contains("the country \"XX\""));
    assert!(message("gb-XYZ").ends_with("\"XYZ\" of GB; its regions are ENG, NIR, SCT, WLS"));
    assert!(message("JP-13").ends_with("give the country alone"));
    for code in ["", "-", "é", "DE,DEU"] {
        assert!(matches!(Calendar::new(code), Err(Error::UnknownCountry { .. })), "{code}");
    }
    for code in ["DE-", "DE-.", "DE-BY-X"] {
        assert!(matches!(Calendar::new(code), Err(Error::UnknownRegion { .. })), "{code}");
    }
    let india = Calendar::new("in-mh").unwrap();
    let late = india.between(date(2030, 1, 1), date(2036, 1, 1)).unwrap_err();
    assert_eq!(
        late.to_string(),
        "the holidays of IN-MH are known from 2001 to 2035, and not in 2036"
    );
    assert!(matches!(
        india.between(Date::MIN, Date::MAX),
        Err(Error::UncoveredYear { year: -9999, .. })
    ));
    assert_eq!(india.between(date(2030, 12, 31), date(2020, 1, 1)), Ok(Vec::new()));
}

#[test]
fn a_calendar_ends_where_a_table_of_its_holidays_does() {
    // Matariki's dates are fixed by law up to 2052.
    assert_eq!(Calendar::new("NZ").unwrap().years(), 1970..=2052);
    for (code, name) in [("NZ", "Matariki"), ("MU", "Diwali"), ("FJ", "Diwali")] {
        let last = *Calendar::new(code).unwrap().years().end();
        assert_eq!(dates_of(code, name, last, last).len(), 1, "{code}");
    }
}

#[test]
fn every_calendar_has_plain_names_and_the_same_days_in_parts() {
    assert_eq!(countries().count(), 250);
    for country in countries() {
        let regions = Calendar::new(country).unwrap().regions();
        for code in regions.map(|region| format!("{country}-{region}")).chain([country.into()]) {
            let (first, last) = Calendar::new(&code).unwrap().years().into_inner();
            let whole = in_years(&code, first, last);
            let middle = first.midpoint(last);
            assert_eq!(
                whole,
                [in_years(&code, first, middle), in_years(&code, middle + 1, last)].concat()
            );
            for name in BTreeSet::from_iter(whole.iter().map(|day| day.name)) {
                let labels = ["estimated", "observed", "substitute", "; "];
                assert!(!labels.iter().any(|label| name.contains(label)), "{code}: {name}");
            }
        }
    }
}

#[test]
fn the_sample_of_the_python_package_agrees() {
    let mut differences = Vec::new();
    for line in include_str!("sample.txt").lines() {
        let fields: Vec<&str> = line.split('|').collect();
        let (code, year) = (fields[0], fields[1].parse().unwrap());
        let expected = fields[2..].iter().map(|day| day.split_once(' ').unwrap());
        let (days, names): (Vec<&str>, Vec<&str>) = expected.unzip();
        let found = in_years(code, year, year);
        let found: Vec<_> = found.chunk_by(|left, right| left.date == right.date).collect();
        let found_days = found.iter().map(|day| day[0].date.strftime("%m%d").to_string());
        assert_eq!(Vec::from_iter(found_days), days, "{code} in {year}");
        for (holidays, names) in found.iter().zip(names) {
            assert!(!names.contains("(observed") || holidays.iter().any(|day| day.observed));
            let renamed = holidays.iter().filter(|day| !day.observed && !names.contains(day.name));
            differences.extend(renamed.map(|day| (code, day.name)));
        }
    }
    // The package has this under the name that it had at the time.
    assert_eq!(differences, [("TH", "HM Queen Sirikit The Queen Mother's Birthday Anniversary")]);
}
