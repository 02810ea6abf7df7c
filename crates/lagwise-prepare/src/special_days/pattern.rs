//! Sets of days that may be special: an anchor in the calendar, and a window about it.

use std::fmt;

use lagwise_core::jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::declared::Declared;
use super::grid::{Day, Grain, Grid, Month, Run, day_of, weekday};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
/// The `nth` that stands for the last weekday of its kind in a month.
const LAST: i32 = 5;
/// The days from Easter to Carnival Monday, and to Corpus Christi.
const EASTER_REACH: (i32, i32) = (-48, 60);

/// The months in which a monthly anchor falls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Months {
    All,
    /// March, June, September and December.
    QuarterEnds,
    Only(i32),
}

/// Days that come round by a rule, or that were declared.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Anchor {
    /// Every public holiday, which speaks for those that the history has not shown.
    Holiday,
    Event(String),
    /// The days on which a known covariate has a rare value.
    Flag {
        covariate: String,
        label: String,
    },
    /// A day of the month, with 31 for the last.
    Date(Months, i32),
    /// That day or, if it is on a weekend, the weekday before it or else the one after it.
    Workday {
        months: Months,
        day: i32,
        is_before: bool,
    },
    Weekday {
        months: Months,
        nth: i32,
        weekday: i32,
    },
    /// A whole month.
    Month(i32),
    Easter,
    Weekend,
}

/// The days from `from` to `to`, counted from an anchor. Day 0 is all of an anchor that lasts several days.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pattern {
    pub(super) anchor: Anchor,
    pub(super) from: i32,
    pub(super) to: i32,
    /// Whether Saturdays and Sundays are left out, as a day off changes nothing then.
    pub(super) is_on_workdays: bool,
}

impl Months {
    fn contains(self, number: i32) -> bool {
        match self {
            Self::All => true,
            Self::QuarterEnds => number % 3 == 0,
            Self::Only(only) => number == only,
        }
    }
}

impl Anchor {
    pub(super) fn at(self, offset: i32) -> Pattern {
        Pattern { anchor: self, from: offset, to: offset, is_on_workdays: false }
    }

    pub(super) fn is_declared(&self) -> bool {
        matches!(self, Self::Holiday | Self::Event(_) | Self::Flag { .. })
    }

    pub(super) fn is_yearly(&self) -> bool {
        use Months::Only;
        matches!(
            self,
            Self::Date(Only(_), _)
                | Self::Weekday { months: Only(_), .. }
                | Self::Month(_)
                | Self::Easter
        )
    }

    /// Its runs of days on a grid, in order.
    pub(super) fn runs(&self, grid: &Grid, declared: &Declared<'_>) -> Vec<Run> {
        match self {
            Self::Weekend => {
                let days = day_of(grid.dates.0) - 1..=day_of(grid.dates.1);
                days.filter(|&day| weekday(day) == 5).map(|day| (day, day + 1)).collect()
            }
            _ if self.is_declared() => declared.runs(self),
            _ => grid.months.iter().filter_map(|&month| self.run_in(month)).collect(),
        }
    }

    fn run_in(&self, Month { year, number, first, last }: Month) -> Option<Run> {
        let day: Day = match *self {
            Self::Date(Months::Only(only), day) if only == number => {
                Some(first + day - 1).filter(|&day| day <= last)?
            }
            Self::Date(months, day) if months.contains(number) => last.min(first + day - 1),
            Self::Workday { months, day, is_before } if months.contains(number) => {
                let day = last.min(first + day - 1);
                match weekday(day) {
                    ..5 => day,
                    weekend if is_before => day + 4 - weekend,
                    weekend => day + 7 - weekend,
                }
            }
            Self::Weekday { months, nth, weekday: wanted } if months.contains(number) => {
                match nth {
                    LAST => last - (weekday(last) - wanted).rem_euclid(7),
                    _ => {
                        first + (wanted - weekday(first)).rem_euclid(7) + 7 * nth.clamp(1, LAST) - 7
                    }
                }
            }
            Self::Month(only) if only == number => return Some((first, last)),
            Self::Easter if number == 4 => easter(year)?,
            _ => return None,
        };
        Some((day, day))
    }
}

/// Western Easter, by Meeus's form of the Gregorian computus.
fn easter(year: i16) -> Option<Day> {
    let (golden, century, rest) =
        (i32::from(year) % 19, i32::from(year) / 100, i32::from(year) % 100);
    let moon =
        (19 * golden + century - century / 4 - (century - (century + 8) / 25 + 1) / 3 + 15) % 30;
    let sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - moon - rest % 4) % 7;
    Some(
        day_of(Date::new(year, 3, 22).ok()?) + moon + sunday
            - 7 * ((golden + 11 * moon + 22 * sunday) / 451),
    )
}

impl Pattern {
    /// Its runs of days, given its anchor's.
    pub(super) fn runs(&self, anchors: &[Run]) -> Vec<Run> {
        let window = |&(first, last): &Run| {
            let start = if self.from > 0 { last } else { first };
            (
                start.saturating_add(self.from),
                (if self.to < 0 { first } else { last }).saturating_add(self.to),
            )
        };
        let runs = anchors.iter().map(window);
        if !self.is_on_workdays {
            return runs.collect();
        }
        let days = runs.flat_map(|(first, last)| (first..=last).take(366));
        days.filter(|&day| weekday(day) < 5).map(|day| (day, day)).collect()
    }

    /// The undeclared days that a search starts from. Where two fit alike, the earlier is taken.
    pub(super) fn seeds(grain: Grain) -> Vec<Self> {
        let recurring = [Months::All, Months::QuarterEnds];
        let each_month = || (1..=12).map(Months::Only);
        let days = |months: Months| [31].into_iter().chain(1..=30).map(move |day| (months, day));
        let dates = recurring.into_iter().chain(each_month()).flat_map(days);
        let mut seeds: Vec<Self> =
            dates.map(|(months, day)| Anchor::Date(months, day).at(0)).collect();
        if let Grain::Month(_) = grain {
            let whole = (1..=12)
                .map(Anchor::Month)
                .chain([Anchor::Weekend, Anchor::Date(Months::Only(2), 29)]);
            seeds = whole
                .map(|anchor| anchor.at(0))
                .chain([0, -7, 7].map(|offset| Anchor::Easter.at(offset)))
                .collect();
        } else {
            seeds.extend((EASTER_REACH.0..=EASTER_REACH.1).map(|offset| Anchor::Easter.at(offset)));
            // Thanksgiving in the United States, with Black Friday and Cyber Monday, which trade keeps everywhere.
            let thanksgiving = Anchor::Weekday { months: Months::Only(11), nth: 4, weekday: 3 };
            seeds.extend((0..=4).map(|offset| thanksgiving.clone().at(offset)));
        }
        if grain == Grain::Day {
            for (months, day) in recurring.into_iter().flat_map(days) {
                seeds.extend(
                    [true, false].map(|is_before| Anchor::Workday { months, day, is_before }.at(0)),
                );
            }
            for months in recurring.into_iter().chain(each_month()) {
                let places = (1..=LAST).flat_map(|nth| (0..7).map(move |weekday| (nth, weekday)));
                seeds.extend(
                    places.map(|(nth, weekday)| Anchor::Weekday { months, nth, weekday }.at(0)),
                );
            }
        }
        seeds
    }
}

/// The name of its part in a forecast.
impl fmt::Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |names: &[&'static str], number: i32| {
            names.get(number as usize).copied().unwrap_or("?")
        };
        let of = |months: Months| match months {
            Months::All => "the month",
            Months::QuarterEnds => "a quarter's last month",
            Months::Only(number) => named(&MONTHS, number - 1),
        };
        let date = |months: Months, day: i32| match (months, day) {
            (Months::Only(_), _) => format!("{day} {}", of(months)),
            (Months::QuarterEnds, 31) => "last day of the quarter".into(),
            (_, 31) => "last day of the month".into(),
            _ => format!("day {day} of {}", of(months)),
        };
        formatter.write_str(&match *self {
            Self::Holiday => "any holiday".into(),
            Self::Event(ref name) | Self::Flag { covariate: ref name, .. } => name.clone(),
            Self::Date(months, day) => date(months, day),
            Self::Workday { months, day, is_before } => {
                format!(
                    "weekday on or {} {}",
                    if is_before { "before" } else { "after" },
                    date(months, day)
                )
            }
            Self::Weekday { months, nth, weekday } => {
                let nth = named(&["first", "second", "third", "fourth", "last"], nth - 1);
                format!("{nth} {} of {}", named(&WEEKDAYS, weekday), of(months))
            }
            Self::Month(number) => of(Months::Only(number)).into(),
            Self::Easter => "Easter".into(),
            Self::Weekend => "weekend days".into(),
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.anchor {
            Anchor::Flag { covariate, label } => write!(formatter, "{covariate} = {label}")?,
            anchor => write!(formatter, "{anchor}")?,
        }
        match (self.from, self.to) {
            (0, 0) => Ok(()),
            (from, to) if from == to => write!(formatter, ", day {from:+}"),
            (from, to) => write!(formatter, ", days {from:+} to {to:+}"),
        }?;
        formatter.write_str(if self.is_on_workdays { ", from Monday to Friday" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use lagwise_core::jiff::civil::date;

    use super::*;

    #[test]
    fn easter_falls_on_its_published_dates() {
        for known in [
            date(1818, 3, 22),
            date(1954, 4, 18),
            date(2000, 4, 23),
            date(2024, 3, 31),
            date(2038, 4, 25),
        ] {
            assert_eq!(easter(known.year()), Some(day_of(known)), "{known}");
        }
    }
}
