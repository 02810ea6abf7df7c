//! A monitor that follows a fitted forecaster.

use lagwise_classical::{Arima, Ets};
use lagwise_core::{Forecast, Forecaster, Model, NewSeries, Panel, Result, Role, Task};

use crate::*;

fn daily(seed: u64, days: usize) -> Vec<f64> {
    let mut noise = Noise::new(seed);
    (0..days).map(|day| 100.0 + 5.0 * (day % 7) as f64 + noise.normal()).collect()
}

fn history<const N: usize>(series: [NewSeries; N]) -> Panel {
    Panel::new(Clock::steps(), series).unwrap().with_seasons([7])
}

#[test]
fn expected_values_are_the_models_and_a_spike_stays_out_of_it() -> Result<()> {
    let mut values = daily(1, 1000);
    let fitted = Ets::default()
        .fit(&history([NewSeries::new("y", 0, &values[..300])]), &Task::horizon(7))?;
    let monitor = Monitor::builder().follow(&fitted)?;
    assert_eq!(monitor.forecast("y", 7)?, fitted.predict()?);
    values[300] += 1000.0;
    values[900..].iter_mut().for_each(|value| *value += 30.0);
    let verdicts = feed(&monitor, "y", 300, &values[300..]);
    let ahead = fitted.predict()?;
    assert_eq!([verdicts[0].expected, verdicts[1].expected], ahead.points()[..2]);
    assert_eq!(
        (verdicts[0].status, verdicts[603].status, count(&verdicts, Status::Shift)),
        (Status::Spike, Status::Shift, 1)
    );
    assert!(alarms(&verdicts) <= 8 && verdicts[1].high - verdicts[1].low < 14.0);
    assert!((monitor.forecast("y", 1)?.points()[0] - 160.0).abs() < 1.0);

    let newcomer = feed(&monitor, "new", 960, &daily(2, 60));
    assert_eq!((judged(&newcomer), monitor.remove("new"), monitor.len()), (28, true, 1));
    Ok(())
}

#[test]
fn a_known_covariate_must_be_planned() -> Result<()> {
    let price = |day: usize| f64::from(day % 11 == 3);
    let sales: Vec<f64> =
        daily(3, 220).iter().enumerate().map(|(day, y)| y + 50.0 * price(day)).collect();
    let rows = |start: usize, sales: &[f64], end: usize| {
        history([NewSeries::new("y", start as i64, sales).numbers(
            "sale",
            Role::Known,
            Vec::from_iter((start..end).map(price)),
        )])
    };
    let monitor = Monitor::builder()
        .follow(&Arima::default().fit(&rows(0, &sales[..200], 200), &Task::horizon(1))?)?;
    assert!(monitor.push("y", 202, sales[202]).unwrap_err().to_string().contains("sale"));
    monitor.plan(&rows(200, &[], 220))?;
    assert_eq!(count(&feed(&monitor, "y", 200, &sales[200..]), Status::Ordinary), 20);
    Ok(())
}

/// Forecasts every series as the mean of all their last values.
struct Together;

impl Forecaster for Together {
    type Model = Self;

    fn name(&self) -> String {
        "together".into()
    }

    fn learn(&self, _: &Panel, _: &Task) -> Result<Self> {
        Ok(Self)
    }
}

impl Model for Together {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let last = history
            .iter()
            .filter_map(|series| series.values().iter().rfind(|value| !value.is_nan()));
        let mean = last.sum::<f64>() / history.len() as f64;
        Forecast::from_points(history, task.horizon, vec![mean; history.len() * task.horizon])
    }
}

#[test]
fn a_model_that_reads_other_series_still_sees_them() -> Result<()> {
    let [a, b] = [4, 5].map(|seed| daily(seed, 100));
    let panel = history([NewSeries::new("a", 0, a), NewSeries::new("b", 0, &b[..])]);
    let monitor = Monitor::builder().follow(&Together.fit(&panel, &Task::horizon(1))?)?;
    monitor.push("a", 100, 110.0)?;
    assert_eq!(monitor.push("b", 100, 110.0)?.expected, f64::midpoint(110.0, b[99]));
    Ok(())
}
