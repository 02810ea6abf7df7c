//! Prints the plot that is `docs/forecast.svg`: generated daily sales, and their forecast.

use lagwise_classical::Ets;
use lagwise_core::{Clock, Forecaster, NewSeries, Panel, Result, Task, jiff::civil::date};
use lagwise_report::Plot;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const WEEK: [f64; 7] = [0.86, 0.84, 0.9, 0.97, 1.14, 1.3, 1.0];

fn main() -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    let mut level = 160.0;
    let sales = (0..168).map(|day| {
        level += random.random_range(-4.5..6.0);
        level * WEEK[day % 7] * random.random_range(0.93..1.07)
    });
    let series = NewSeries::new("sales", date(2024, 1, 1), sales.collect::<Vec<_>>());
    let panel = Panel::new(Clock::daily(), [series])?;
    let task = Task::horizon(28).quantiles([0.025, 0.1, 0.9, 0.975]);
    let forecast = Ets::default().fit(&panel, &task)?.predict()?;
    print!(
        "{}",
        Plot::forecast(panel.series(0), &forecast).title("Daily sales (generated)").size(820, 300)
    );
    Ok(())
}
