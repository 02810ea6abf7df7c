//! The rows of the competition's files.

use std::collections::HashMap;

use anyhow::Result;
use lagwise::io::Frame;
use lagwise::jiff::civil::datetime;
use lagwise_examples::Competition;

pub(crate) const MINUTES_A_DAY: i64 = 24 * 60;

#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) station: i64,
    /// Minutes since the start of Monday 1970-01-05, on the wall clock.
    pub(crate) time: i64,
    /// In minutes; NaN in the test file.
    pub(crate) delay: f64,
}

impl Arrival {
    pub(crate) fn minute(&self) -> i64 {
        self.time.rem_euclid(MINUTES_A_DAY)
    }

    pub(crate) fn hour(&self) -> i64 {
        self.minute() / 60
    }

    pub(crate) fn day(&self) -> i64 {
        self.time.div_euclid(MINUTES_A_DAY)
    }

    pub(crate) fn weekday(&self) -> i64 {
        self.day().rem_euclid(7)
    }

    pub(crate) fn delays(arrivals: &[Self]) -> Vec<f64> {
        arrivals.iter().map(|arrival| arrival.delay).collect()
    }
}

/// Arrivals to learn from, and arrivals to predict.
pub(crate) struct Problem {
    pub(crate) known: Vec<Arrival>,
    pub(crate) asked: Vec<Arrival>,
}

impl Problem {
    pub(crate) fn read(Competition { train, test, .. }: &Competition) -> Result<Self> {
        let mut stations = HashMap::new();
        let (mut known, asked) = (read(train, &mut stations)?, read(test, &mut stations)?);
        for (arrival, &delay) in known.iter_mut().zip(&*train.finite_numbers("delay")?) {
            arrival.delay = delay;
        }
        Ok(Self { known, asked })
    }
}

/// `stations` numbers the names, so that both files agree on them.
fn read(table: &Frame, stations: &mut HashMap<String, i64>) -> Result<Vec<Arrival>> {
    let names = table.text("station_name")?;
    let number = |name: &String| {
        let next = stations.len() as i64;
        *stations.entry(name.clone()).or_insert(next)
    };
    let numbers: Vec<i64> = names.levels().iter().map(number).collect();
    let times = table.times("time")?;
    let arrival = |(row, &code): (usize, &u32)| {
        let wall = times.get(row).and_then(|time| time.wall());
        let wall = wall.ok_or_else(|| table.error(row, "time", "a date and time is needed"))?;
        let time = wall.duration_since(datetime(1970, 1, 5, 0, 0, 0, 0)).as_mins();
        Ok(Arrival { station: numbers[code as usize], time, delay: f64::NAN })
    };
    names.codes().iter().enumerate().map(arrival).collect()
}
