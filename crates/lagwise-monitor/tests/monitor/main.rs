//! The monitor on generated metrics, and on public data.

mod detection;
mod fitted;
mod past;
mod real;
mod streams;

use lagwise_core::Clock;
use lagwise_monitor::{Monitor, Status, Verdict};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

struct Noise(Xoshiro256PlusPlus);

impl Noise {
    fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    fn exponential(&mut self) -> f64 {
        -(1.0 - self.0.random::<f64>()).ln()
    }

    fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * self.0.random_range(0.0..std::f64::consts::TAU).cos()
    }

    fn poisson(&mut self, mean: f64) -> f64 {
        let mut waited = 0.0;
        let arrives = |_: &u32| {
            waited += self.exponential();
            waited < mean
        };
        (0..).take_while(arrives).count() as f64
    }
}

/// An hourly mean with a daily wave and quiet weekends.
fn course(hour: usize) -> f64 {
    let day = 1.0 + 0.5 * (std::f64::consts::TAU * hour as f64 / 24.0).sin();
    200.0 * day * if hour / 24 % 7 < 5 { 1.0 } else { 0.6 }
}

/// The course with 4% of noise.
fn metric(seed: u64, hours: usize) -> Vec<f64> {
    let mut noise = Noise::new(seed);
    (0..hours).map(|hour| course(hour) * (1.0 + 0.04 * noise.normal())).collect()
}

fn hourly(rate: f64) -> Monitor {
    Monitor::builder().seasons([24, 168]).rate(rate).build(Clock::steps()).unwrap()
}

/// The verdicts on values from a step on.
fn feed(monitor: &Monitor, id: &str, start: usize, values: &[f64]) -> Vec<Verdict> {
    values
        .iter()
        .zip(start as i64..)
        .map(|(&value, step)| monitor.push(id, step, value).unwrap())
        .collect()
}

fn count(verdicts: &[Verdict], status: Status) -> usize {
    verdicts.iter().filter(|verdict| verdict.status == status).count()
}

fn alarms(verdicts: &[Verdict]) -> usize {
    verdicts.iter().filter(|verdict| verdict.is_alarm()).count()
}

fn judged(verdicts: &[Verdict]) -> usize {
    verdicts.iter().filter(|verdict| verdict.is_judged()).count()
}

fn saved(monitor: &Monitor) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(monitor, &mut bytes).unwrap();
    bytes
}
