//! The generated panel of the property suite.

use lagwise_core::{Clock, NewSeries, Panel, Result, Role, Time, jiff::civil::date};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const WEEK: [f64; 7] = [-1.0, -0.6, -0.2, 0.0, 0.5, 1.2, 0.1];

/// Which values a forecaster accepts.
#[derive(Debug, Clone, Copy)]
pub(super) enum Sign {
    Any,
    NonNegative,
    Positive,
}

impl Sign {
    /// The value, or an accepted one in its place.
    pub(super) fn admit(self, value: f64) -> f64 {
        match self {
            Self::Any => value,
            Self::Positive if value == 0.0 => 0.5,
            Self::NonNegative | Self::Positive => value.abs(),
        }
    }
}

/// A value from its position, its day's place in the week, and noise between -1 and 1.
type Shape = fn(usize, f64, f64) -> f64;

const SERIES: [(&str, usize, Shape); 9] = [
    ("trend", 60, |at, week, noise| 50.0 + 0.8 * at as f64 + 6.0 * week + 2.0 * noise),
    ("season", 60, |_, week, noise| 2000.0 + 500.0 * week + 90.0 * noise),
    ("gaps", 56, |at, week, noise| if at % 11 > 8 { f64::NAN } else { 20.0 + 4.0 * week + noise }),
    ("late", 33, |at, week, noise| (0.9 - 0.005 * at as f64) * (1.0 + 0.2 * week + 0.1 * noise)),
    ("signed", 45, |at, week, noise| 3.0 * (at as f64 / 5.0).sin() + week + noise),
    ("sparse", 50, |_, _, noise| (6.0 * noise - 2.0).ceil().max(0.0)),
    ("constant", 30, |_, _, _| 7.0),
    ("zeros", 30, |_, _, _| 0.0),
    ("short", 2, |_, _, noise| 10.0 + noise),
];

/// Series that end together, each with `future` more steps than its length above.
pub(super) fn panel(seed: u64, sign: Sign, future: usize) -> Result<Panel> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let clock = Clock::daily();
    let origin = clock.tick(date(2024, 3, 31))?;
    let series = SERIES.iter().enumerate().map(|(index, &(id, past, shape))| {
        let (start, len) = (origin + 1 - past as i64, past + future);
        let mut noise = |count: usize| -> Vec<f64> {
            (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
        };
        let (price, weather, rest) = (noise(len + future), noise(len), noise(len));
        let values = (0..len).map(|at| {
            let noise = 0.5 * rest[at] + 0.2 * weather[at] - 0.3 * price[at];
            sign.admit(shape(at, WEEK[(start as usize + at) % 7], noise))
        });
        let outlook = weather.iter().zip(start..).map(|(&value, tick)| {
            Ok((clock.time(tick)?, clock.time(tick - future as i64)?, value.round()))
        });
        let promo = price.iter().map(|&price| if price < -0.5 { "sale" } else { "none" });
        Ok(NewSeries::new(id, clock.time(start)?, values.collect::<Vec<_>>())
            .categories("group", Role::Static, [["north", "south", "west"][index % 3]])
            .numbers("size", Role::Static, [index as f64])
            .versions::<Time>("outlook", outlook.collect::<Result<Vec<_>>>()?)
            .categories("promo", Role::Known, promo)
            .numbers(
                "price",
                Role::Known,
                price.iter().map(|price| 3.0 + price).collect::<Vec<_>>(),
            )
            .numbers("weather", Role::Observed, weather))
    });
    Panel::new(clock.clone(), series.collect::<Result<Vec<_>>>()?)
}
