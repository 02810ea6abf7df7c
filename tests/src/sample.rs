//! A bakery's made-up daily sales.

use std::fmt::Write;

use lagwise::holidays::Calendar;
use lagwise::jiff::ToSpan;
use lagwise::jiff::civil::{Date, date};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The folder of the samples, from the root of the repository.
pub const FOLDER: &str = "examples/data";
/// Where the first sample is kept.
pub const PATH: &str = "examples/data/sales.csv";
/// Makes a sample's CSV.
pub type Generator = fn() -> String;
/// The file name and the generator of each sample.
pub const ALL: [(&str, Generator); 2] = [("sales.csv", sales), ("shop.csv", shop)];

/// The factors on a public holiday, and on the day before one.
const HOLIDAY: f64 = 0.35;
const EVE: f64 = 1.6;

/// A name, its sales on a first ordinary day, its growth a day, and its factor for each weekday from Monday.
type Product = (&'static str, f64, f64, [f64; 7]);

const PRODUCTS: [Product; 4] = [
    ("bread", 180.0, 0.05, [1.0, 0.9, 0.9, 1.0, 1.2, 1.4, 0.6]),
    ("cake", 14.0, 0.0, [0.6, 0.6, 0.7, 0.8, 1.3, 1.7, 1.3]),
    ("coffee", 90.0, 0.15, [1.2, 1.15, 1.15, 1.1, 1.1, 0.7, 0.6]),
    ("croissant", 60.0, -0.02, [0.8, 0.8, 0.8, 0.9, 1.0, 1.4, 1.5]),
];

/// A year of four products, with no holidays.
pub fn sales() -> String {
    table(&PRODUCTS, date(2024, 1, 1), 52, |_| 1.0)
}

/// Two products in Bavaria, from 2022 until two weeks before Easter 2025.
pub fn shop() -> String {
    let holidays = Calendar::new("DE-BY").expect("Bavaria has a calendar");
    let is_holiday = |day| !holidays.between(day, day).expect("the years are covered").is_empty();
    table(&PRODUCTS[..2], date(2022, 1, 3), 170, |day| match day {
        _ if is_holiday(day) => HOLIDAY,
        _ if is_holiday(day + 1.day()) => EVE,
        _ => 1.0,
    })
}

/// So many weeks from a Monday as CSV. Each product has a trend, a weekly pattern, a level that
/// wanders, noise, and a `special` factor for each day. It uses only arithmetic that is the same
/// on every machine.
fn table(products: &[Product], monday: Date, weeks: i32, special: impl Fn(Date) -> f64) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2024);
    // A sum of twelve uniform numbers is close to normal, with a variance of 1.
    let mut normal = || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
    let mut table = "id,time,y\n".to_owned();
    for (id, start, growth, weekdays) in products {
        let mut wander = 0.0;
        for (day, factor) in (0..7 * weeks).zip(weekdays.iter().cycle()) {
            wander = 0.95 * wander + 0.02 * normal();
            let mean = (start + growth * f64::from(day))
                * factor
                * (1.0 + wander)
                * special(monday + day.days());
            let sold = (mean + 0.7 * mean.sqrt() * normal()).round() as u32;
            writeln!(table, "{id},{},{sold}", monday + day.days())
                .expect("a string takes any text");
        }
    }
    table
}
