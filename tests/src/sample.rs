//! A bakery's made-up daily sales.

use std::fmt::Write;

use lagwise::jiff::ToSpan;
use lagwise::jiff::civil::date;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Where the sample is kept, from the root of the repository.
pub const PATH: &str = "examples/data/sales.csv";

/// Each product's sales on a first ordinary day, its growth a day, and its factor for each weekday from Monday.
const PRODUCTS: [(&str, f64, f64, [f64; 7]); 4] = [
    ("bread", 180.0, 0.05, [1.0, 0.9, 0.9, 1.0, 1.2, 1.4, 0.6]),
    ("cake", 14.0, 0.0, [0.6, 0.6, 0.7, 0.8, 1.3, 1.7, 1.3]),
    ("coffee", 90.0, 0.15, [1.2, 1.15, 1.15, 1.1, 1.1, 0.7, 0.6]),
    ("croissant", 60.0, -0.02, [0.8, 0.8, 0.8, 0.9, 1.0, 1.4, 1.5]),
];

/// The sample as CSV: a year of four products, each with a trend, a weekly pattern, a level that
/// wanders, and noise. It uses only arithmetic that is the same on every machine.
pub fn sales() -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2024);
    // A sum of twelve uniform numbers is close to normal, with a variance of 1.
    let mut normal = || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
    let mut table = "id,time,y\n".to_owned();
    for (id, start, growth, weekdays) in PRODUCTS {
        let mut wander = 0.0;
        for (day, factor) in (0..364).zip(weekdays.iter().cycle()) {
            wander = 0.95 * wander + 0.02 * normal();
            let mean = (start + growth * f64::from(day)) * factor * (1.0 + wander);
            let sold = (mean + 0.7 * mean.sqrt() * normal()).round() as u32;
            writeln!(table, "{id},{},{sold}", date(2024, 1, 1) + day.days())
                .expect("a string takes any text");
        }
    }
    table
}
