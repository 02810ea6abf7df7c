//! Waves of cases and deaths in countries and their provinces.

use std::ops::Range;

use anyhow::Result;
use lagwise::Clock;
use lagwise::io::{Column, Frame, Text, Times};
use lagwise::jiff::civil::date;

use super::{Random, bell, numbers};
use crate::Competition;
use crate::competition::Truth;

/// Days since 2020-01-23. As in the competition, the two files overlap by two weeks.
const TRAINING_DAYS: Range<usize> = 0..109;
const TEST_DAYS: Range<usize> = 95..140;
const PROVINCES: usize = 3;
const TARGETS: [(&str, f64); 2] = [("ConfirmedCases", 1.0), ("Fatalities", 10.0)];
const REPORTED_BY_WEEKDAY: [f64; 7] = [1.15, 1.15, 1.0, 0.75, 0.8, 1.05, 1.1];

struct Place {
    country: String,
    province: String,
    population: f64,
    /// Cases and deaths by day.
    counts: Vec<[f64; 2]>,
}

struct Row<'a> {
    id: usize,
    place: &'a Place,
    day: usize,
    target: usize,
}

/// So many countries, each with three provinces and a row for their total.
pub fn covid(countries: usize) -> Result<Competition> {
    let mut random = Random::new(3);
    let places: Vec<Place> =
        (1..=countries).flat_map(|number| country(number, &mut random)).collect();
    let (train, test) = (rows(&places, TRAINING_DAYS), rows(&places, TEST_DAYS));
    let id = |name, rows| (name, numbers(rows, |row: &Row| row.id as f64));
    let values =
        |rows| ("TargetValue", numbers(rows, |row: &Row| row.place.counts[row.day][row.target]));
    Ok(Competition {
        train: Frame::new(
            [id("Id", &train)].into_iter().chain(inputs(&train)?).chain([values(&train)]),
        )?,
        test: Frame::new([id("ForecastId", &test)].into_iter().chain(inputs(&test)?))?,
        truth: Truth::Generated(Frame::new([id("ForecastId", &test), values(&test)])?),
    })
}

fn country(number: usize, random: &mut Random) -> Vec<Place> {
    let (country, peak) = (format!("Country {number}"), random.uniform(35.0..110.0));
    let mut places: Vec<Place> = (1..=PROVINCES)
        .map(|number| {
            let population = 10_f64.powf(random.uniform(5.0..7.0)).round();
            let (peak, rise) = (peak + 4.0 * random.normal(), random.uniform(9.0..15.0));
            let height = population * random.uniform(5e-5..2e-4);
            let wave =
                |day: f64| height * bell(day, peak, if day < peak { rise } else { 2.2 * rise });
            let counts = (0..TEST_DAYS.end).map(|day| {
                [wave(day as f64), 0.06 * wave(day as f64 - 8.0)].map(|expected| {
                    let mean = expected * REPORTED_BY_WEEKDAY[day % 7];
                    let spread = (mean + (0.15 * mean).powi(2)).sqrt();
                    (mean + spread * random.normal()).round().max(0.0)
                })
            });
            let province = format!("Province {number}");
            Place { country: country.clone(), province, population, counts: counts.collect() }
        })
        .collect();
    let total = |day: usize| {
        [0, 1].map(|target| places.iter().map(|place| place.counts[day][target]).sum())
    };
    let counts = (0..TEST_DAYS.end).map(total).collect();
    let population = places.iter().map(|place| place.population).sum();
    places.push(Place { country, province: String::new(), population, counts });
    places
}

fn rows(places: &[Place], days: Range<usize>) -> Vec<Row<'_>> {
    let cells = places.iter().flat_map(|place| {
        days.clone().flat_map(move |day| [0, 1].map(|target| (place, day, target)))
    });
    cells.zip(1..).map(|((place, day, target), id)| Row { id, place, day, target }).collect()
}

fn inputs<'a>(rows: &[Row<'a>]) -> Result<[(&'static str, Column); 7]> {
    let text = |cell: fn(&Row<'a>) -> &'a str| rows.iter().map(cell).collect::<Text>().into();
    let first = Clock::daily().tick(date(2020, 1, 23))?;
    let dates = Times::from_ticks(&Clock::daily(), rows.iter().map(|row| first + row.day as i64))?;
    Ok([
        ("County", text(|_| "")),
        ("Province_State", text(|row| &row.place.province)),
        ("Country_Region", text(|row| &row.place.country)),
        ("Population", numbers(rows, |row| row.place.population)),
        ("Weight", numbers(rows, |row| TARGETS[row.target].1 / row.place.population.ln_1p())),
        ("Date", dates.into()),
        ("Target", text(|row| TARGETS[row.target].0)),
    ])
}
