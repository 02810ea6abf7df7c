//! Short series from four regimes.

use std::f64::consts::TAU;

use anyhow::Result;
use lagwise::io::Frame;
use lagwise::window::Stat;

use super::{Random, numbers};
use crate::Competition;
use crate::competition::Truth;

const HORIZON: usize = 12;

struct River {
    id: f64,
    observed: Vec<f64>,
    target: f64,
}

/// So many training and test series of 50 to 60 days, each with a period of 12, a trend, mean
/// reversion, or a level with a shock at its end.
pub fn river(training: usize, test: usize) -> Result<Competition> {
    let mut random = Random::new(1);
    let rivers: Vec<River> = (0..training + test).map(|id| draw(id, &mut random)).collect();
    let (train, test) = rivers.split_at(training);

    let id = |rivers| ("id".to_owned(), numbers(rivers, |river: &River| river.id));
    let target = |rivers| ("target".to_owned(), numbers(rivers, |river: &River| river.target));
    let inputs = |rivers| {
        let length = numbers(rivers, |river: &River| river.observed.len() as f64);
        let days = (0..60).map(move |day| {
            let flow = |river: &River| river.observed.get(day).copied().unwrap_or(f64::NAN);
            (format!("x_{}", day + 1), numbers(rivers, flow))
        });
        [id(rivers), ("obs_len".to_owned(), length)].into_iter().chain(days)
    };
    Ok(Competition {
        train: Frame::new(inputs(train).chain([target(train)]))?,
        test: Frame::new(inputs(test))?,
        truth: Truth::Generated(Frame::new([id(test), target(test)])?),
    })
}

fn draw(id: usize, random: &mut Random) -> River {
    let (length, level) = (50 + random.below(11), random.uniform(50.0..105.0));
    let days = (0..length + HORIZON).map(|day| day as f64 - length as f64);
    let shape: Vec<f64> = match random.below(4) {
        0 => {
            let (height, phase) = (random.uniform(8.0..20.0), random.uniform(0.0..TAU));
            days.map(|day| height * (TAU * day / 12.0 + phase).sin()).collect()
        }
        1 => {
            let slope = random.sign() * random.uniform(0.4..0.9);
            days.map(|day| slope * (day + 20.0)).collect()
        }
        2 => {
            let memory = random.uniform(0.5..0.85);
            random.autoregression(&[memory], days.len()).iter().map(|value| 2.0 * value).collect()
        }
        _ => {
            let (size, start) =
                (random.sign() * random.uniform(12.0..28.0), -random.uniform(1.0..4.0));
            let fading = |day: f64| size * 0.5_f64.powf((day + 1.0).max(0.0));
            days.map(|day| if day < start { 0.0 } else { fading(day) }).collect()
        }
    };
    let mut observed: Vec<f64> =
        shape.iter().map(|part| level + part + 1.5 * random.normal()).collect();
    let target = Stat::Mean.of(&observed.split_off(length));
    River { id: id as f64, observed, target }
}
