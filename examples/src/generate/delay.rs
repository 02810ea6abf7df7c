//! Train arrivals with rush hours, bad days and a long tail.

use anyhow::Result;
use lagwise::Clock;
use lagwise::io::{Column, Frame, Text, Times};
use lagwise::jiff::civil::date;

use super::{Random, bell, numbers};
use crate::Competition;
use crate::competition::Truth;

/// The competition has a million arrivals at 100 stations over 578 days.
const ARRIVALS_A_STATION_DAY: usize = 17;
const MICROSECONDS_A_MINUTE: i64 = 60_000_000;
/// What a train that is a minute late at midnight is recorded as.
const WRAP_AROUND: f64 = -1439.0;

struct Station {
    usual: f64,
    rush: f64,
    morning: f64,
    evening: f64,
}

struct Arrival {
    station: usize,
    minute: usize,
    delay: f64,
}

/// Arrivals at so many stations over so many days. The test rows are a tenth as many again.
pub fn delay(stations: usize, days: usize) -> Result<Competition> {
    let mut random = Random::new(2);
    let stations: Vec<Station> = (0..stations)
        .map(|_| Station {
            usual: 0.4 + 1.5 * random.exponential(),
            rush: random.uniform(1.0..7.0),
            morning: random.uniform(6.0..9.5),
            evening: random.uniform(15.0..19.5),
        })
        .collect();
    let days: Vec<f64> = (0..days)
        .map(|day| {
            let disruption = if random.chance(0.1) { random.uniform(0.5..1.5) } else { 0.0 };
            disruption + if day % 7 < 5 { 1.0 } else { 0.75 }
        })
        .collect();

    let training = stations.len() * days.len() * ARRIVALS_A_STATION_DAY;
    let mut arrivals: Vec<Arrival> =
        (0..training + training / 10).map(|_| draw(&stations, &days, &mut random)).collect();
    for arrival in arrivals.iter_mut().skip(100_000).step_by(150_000) {
        arrival.delay = WRAP_AROUND;
    }

    let (train, test) = arrivals.split_at(training);
    let delays = |arrivals| ("delay", numbers(arrivals, |arrival: &Arrival| arrival.delay));
    Ok(Competition {
        train: Frame::new(inputs(train)?.into_iter().chain([delays(train)]))?,
        test: Frame::new(inputs(test)?)?,
        truth: Truth::Generated(Frame::new([delays(test)])?),
    })
}

fn draw(stations: &[Station], days: &[f64], random: &mut Random) -> Arrival {
    let (station, day) = (random.below(stations.len()), random.below(days.len()));
    let minute = 5 * 60 + random.below(19 * 60);
    let (Station { usual, rush, morning, evening }, hour) =
        (&stations[station], minute as f64 / 60.0);
    let mean = days[day] * (usual + rush * (bell(hour, *morning, 1.0) + bell(hour, *evening, 1.3)));
    let breakdown = if random.chance(0.01) { 40.0 * random.exponential() } else { 0.0 };
    let delay = mean * random.exponential() + random.normal() + breakdown;
    Arrival { station, minute: day * 24 * 60 + minute, delay: delay.round() }
}

fn inputs(arrivals: &[Arrival]) -> Result<[(&'static str, Column); 2]> {
    let clock = Clock::every(std::time::Duration::from_secs(60));
    let first_monday = clock.tick(date(2024, 1, 1).at(0, 0, 0, 0))?;
    let ticks =
        arrivals.iter().map(|arrival| first_monday + arrival.minute as i64 * MICROSECONDS_A_MINUTE);
    let names: Text =
        arrivals.iter().map(|arrival| format!("Station {}", arrival.station)).collect();
    Ok([("station_name", names.into()), ("time", Times::from_ticks(&clock, ticks)?.into())])
}
