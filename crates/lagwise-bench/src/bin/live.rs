//! Times series that arrive point by point, for `suites/live.py`. It prints JSON.
//!
//! Usage: `live monitor SERIES HOURS`, `live augurs SERIES HOURS`, `live auto SERIES` or `live ets POINTS`.

use std::error::Error;
use std::hint::black_box;

use lagwise_auto::Auto;
use lagwise_bench::timed;
use lagwise_classical::Ets;
use lagwise_core::jiff::Timestamp;
use lagwise_core::{Clock, Fitted, Forecaster, Model, NewSeries, Panel, Task};
use lagwise_monitor::Monitor;
use serde_json::{Value, json};

type Outcome = Result<Value, Box<dyn Error>>;

/// A metric with a pattern of `day` steps, quiet weekends and 4% of noise.
fn value(series: usize, step: usize, day: usize) -> f64 {
    let mut bits = ((series << 32) + step + 1) as u64;
    for _ in 0..2 {
        bits = (bits ^ (bits >> 31)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }
    // A sum of four uniform numbers is near enough to normal.
    let noise = ((0..4).map(|part| (bits >> (16 * part)) & 0xFFFF).sum::<u64>() as f64 / 65536.0
        - 2.0)
        * 3f64.sqrt();
    let pattern = 1.0 + (step % day).abs_diff(day / 2) as f64 / day as f64;
    let week = if step / day % 7 < 5 { 1.0 } else { 0.6 };
    (50 + series % 450) as f64 * pattern * week * (1.0 + 0.04 * noise)
}

fn resident_bytes() -> Result<f64, Box<dyn Error>> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(1024.0 * line.trim_end_matches("kB").trim().parse::<f64>()?)
}

/// Every series gets a point each hour, on one thread. It reports after a tenth of the hours, and after all.
fn monitor(series: usize, hours: usize) -> Outcome {
    let ids: Vec<String> = (0..series).map(|index| format!("host-{index}.cpu")).collect();
    let (before, monitor) = (resident_bytes()?, Monitor::new(Clock::hourly())?);
    let (mut seconds, mut alarms, mut reports) = (0.0, 0, Vec::new());
    for hour in 0..hours {
        let time = Timestamp::from_second(3600 * hour as i64)?;
        let values: Vec<f64> = (0..series).map(|index| value(index, hour, 24)).collect();
        let push = |(id, &value): (&String, &f64)| {
            monitor.push(id, time, value).map(|verdict| usize::from(verdict.is_alarm()))
        };
        let (raised, spent) = timed(|| ids.iter().zip(&values).map(push).sum::<Result<usize, _>>());
        (seconds, alarms) = (seconds + spent, alarms + raised?);
        if [hours / 10, hours].contains(&(hour + 1)) {
            let (points, bytes) =
                ((series * (hour + 1)) as f64, (resident_bytes()? - before) / series as f64);
            let judged = series * (hour + 1).saturating_sub(monitor.warm_up());
            let rate = alarms as f64 / judged.max(1) as f64;
            reports.push(json!({ "hours": hour + 1, "seconds_a_point": seconds / points, "bytes_a_series": bytes, "alarm_rate": rate }));
        }
    }
    Ok(json!({ "reports": reports }))
}

/// The same job on augurs, which cannot update a fit. Each series is fitted to its last four weeks
/// once a week, and the week's values are set against that forecast's 99.9% interval.
#[cfg(feature = "peers")]
fn augurs(series: usize, hours: usize) -> Outcome {
    use augurs::prelude::*;
    const WEEK: usize = 168;
    let (mut seconds, mut alarms) = (0.0, 0);
    for index in 0..series {
        let values: Vec<f64> = (0..hours).map(|hour| value(index, hour, 24)).collect();
        for start in (2 * WEEK..hours).step_by(WEEK) {
            let (raised, spent) = timed(|| -> Result<usize, Box<dyn Error>> {
                let trend = augurs::ets::AutoETS::non_seasonal().into_trend_model();
                let fit = augurs::mstl::MSTLModel::new(vec![24, WEEK], trend)
                    .fit(&values[start.saturating_sub(4 * WEEK)..start])?;
                let band = fit.predict(WEEK, 0.999)?.intervals.ok_or("no interval")?;
                let edges = band.lower.iter().zip(&band.upper);
                Ok(values[start..]
                    .iter()
                    .zip(edges)
                    .filter(|(value, (low, high))| value < low || value > high)
                    .count())
            });
            (seconds, alarms) = (seconds + spent, alarms + raised?);
        }
    }
    let rate = alarms as f64 / (series * (hours - 2 * WEEK)) as f64;
    Ok(json!({ "seconds_a_point": seconds / (series * hours) as f64, "alarm_rate": rate }))
}

/// Daily series, whose weekends are their season.
fn panel(series: usize, steps: usize) -> Result<Panel, Box<dyn Error>> {
    let one = |index| {
        NewSeries::new(
            format!("s{index}"),
            0,
            Vec::from_iter((0..steps).map(|step| value(index, step, 1))),
        )
    };
    Ok(Panel::new(Clock::steps(), (0..series).map(one))?.with_seasons([7]))
}

/// The mean seconds of one point into a fit, and of that series' forecast after it.
fn serve(mut fitted: Fitted<impl Model>, series: usize, steps: usize) -> Outcome {
    const POINTS: usize = 2000;
    let (mut updates, mut forecasts) = (0.0, 0.0);
    for point in 0..POINTS {
        let (index, step) = (point % series, steps + point / series);
        let id = format!("s{index}");
        let row = || {
            Panel::new(Clock::steps(), [NewSeries::new(&id, step as i64, [value(index, step, 1)])])
        };
        let (updated, seconds) = timed(|| fitted.update(&row()?));
        updates += updated.map(|()| seconds)?;
        let (forecast, seconds) =
            timed(|| black_box(fitted.predict_series([&id], fitted.task().horizon)));
        forecasts += forecast.map(|_| seconds)?;
    }
    Ok(json!({ "update": updates / POINTS as f64, "forecast": forecasts / POINTS as f64 }))
}

fn main() -> Result<(), Box<dyn Error>> {
    /// The days of history that `Auto` is fitted to, and the days that are forecast.
    const DAYS: usize = 200;
    const HORIZON: usize = 7;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let sizes =
        arguments.iter().skip(1).map(|size| size.parse()).collect::<Result<Vec<usize>, _>>()?;
    let task = Task::horizon(HORIZON);
    let outcome = match (arguments.first().map_or("", String::as_str), &sizes[..]) {
        ("monitor", &[series, hours]) => monitor(series, hours),
        #[cfg(feature = "peers")]
        ("augurs", &[series, hours]) => augurs(series, hours),
        ("auto", &[series]) => serve(Auto::default().fit(&panel(series, DAYS)?, &task)?, series, DAYS),
        ("ets", &[points]) => serve(Ets::default().fit(&panel(1, points)?, &task)?, 1, points),
        _ => Err("usage: live monitor|augurs SERIES HOURS, live auto SERIES, or live ets POINTS; augurs needs `--features peers`".into()),
    };
    println!("{}", outcome?);
    Ok(())
}
