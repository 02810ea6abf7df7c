//! Tests of the plots and the report.

mod browser;
mod plots;
mod report;

use lagwise_classical::Theta;
use lagwise_core::{
    Clock, Explanation, Forecaster, Member, NewSeries, Panel, Task, jiff::civil::date,
};
use lagwise_eval::Backtest;
use lagwise_report::Report;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const MARKUP: &str = "<script>throw \"a&b\"</script>";

/// Daily series of many sizes, with gaps. The second is short, and its id is markup.
fn shops(count: usize, days: usize) -> Panel {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let series = (0..count).map(|shop| {
        let (id, len) = if shop == 1 { (MARKUP.into(), 3) } else { (format!("shop {shop}"), days) };
        let mut level = 10f64.powf(random.random_range(0.0..5.0));
        let values = (days - len..days).map(|day| {
            level *= random.random_range(0.97..1.035);
            let value = level * (1.0 + 0.2 * (day % 7) as f64) * random.random_range(0.85..1.15);
            if day % 50 == 41 { f64::NAN } else { value }
        });
        let clock = Clock::daily();
        let start = clock.tick(date(2024, 1, 1)).unwrap() + (days - len) as i64;
        NewSeries::new(id, clock.time(start).unwrap(), values.collect::<Vec<_>>())
    });
    Panel::new(Clock::daily(), series).unwrap()
}

/// A report with every section.
fn full_report(panel: &Panel, model: impl Forecaster, horizon: usize) -> String {
    let task = Task::horizon(horizon).quantiles([0.05, 0.1, 0.5, 0.9, 0.95]);
    let forecast = model.fit(panel, &task).unwrap().predict().unwrap();
    let comparison = Backtest::rolling(2).run(&model, panel, &task).unwrap();
    let member = |name: &str, weight| Member { name: name.into(), weight, score: Some(0.8) };
    let explanation = Explanation {
        members: vec![member("trees", 0.7), member(MARKUP, 0.3)],
        importance: vec![("lag 7".into(), 0.6), (MARKUP.into(), 0.3), ("price".into(), 0.1)],
    };
    let report = Report::new(panel).forecast(&forecast).backtest(&comparison);
    report.model(model.name(), explanation).assumptions(["One row a day.", MARKUP]).to_string()
}

fn theta_report(series: usize) -> String {
    full_report(&shops(series, 140), Theta::default(), 14)
}
