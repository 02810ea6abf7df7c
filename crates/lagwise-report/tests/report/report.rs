use lagwise_classical::{Naive, SeasonalNaive};
use lagwise_core::{Forecaster, Panel, Task};
use lagwise_eval::{Backtest, Metric};
use lagwise_report::Report;

use crate::{full_report, shops, theta_report};

fn headings(html: &str) -> Vec<&str> {
    html.lines().filter_map(|line| line.strip_prefix("<h2>")?.strip_suffix("</h2>")).collect()
}

#[test]
fn a_full_report_has_every_section_and_keeps_markup_as_text() {
    let html = theta_report(3);
    let expected = [
        "Forecast",
        "Backtest",
        "Interval coverage",
        "Worst errors",
        "Inside the model",
        "What was assumed about the data",
        "Notes on single series",
    ];
    assert_eq!(headings(&html), expected);
    assert!(!html.contains("<script") && !html.contains("NaN"));
    assert!(html.contains("<li>&lt;script&gt;throw &quot;a&amp;b&quot;&lt;/script&gt;</li>"));
}

#[test]
fn a_backtest_alone_shows_its_forecasts_and_its_worst_series_first() {
    let (panel, task) = (shops(30, 60), Task::horizon(7));
    let comparison = Backtest::rolling(3).run(&Naive, &panel, &task).unwrap();
    let html = Report::new(&panel).backtest(&comparison).to_string();
    assert_eq!(
        headings(&html)[..3],
        ["Backtest", "Past forecasts by naive, and what came", "Worst errors"]
    );
    let scores = comparison.models()[0].by_series(Metric::Rmsse);
    let worst =
        scores.iter().max_by(|left, right| left.1.value.partial_cmp(&right.1.value).unwrap());
    let table = html.split("<h2>Worst errors").nth(1).unwrap();
    assert!(table.split("<td>").nth(1).unwrap().starts_with(&format!("{}<", worst.unwrap().0)));
}

#[test]
fn fallbacks_name_their_series() {
    let panel = Panel::from_series([("long", vec![1.0; 9]), ("short", vec![5.0, 6.0, 7.0])])
        .unwrap()
        .with_seasons([4]);
    let forecast =
        SeasonalNaive::default().fit(&panel, &Task::horizon(1)).unwrap().predict().unwrap();
    let html = Report::new(&panel).forecast(&forecast).to_string();
    assert!(html.contains(&format!("short&quot;: {}</li>", forecast.notes()[0].message)));
}

#[test]
fn thirty_thousand_series_make_a_small_file_that_says_how_they_were_chosen() {
    let html = full_report(&shops(30_000, 10), SeasonalNaive::default(), 2);
    assert!(html.len() < 500_000, "{} bytes", html.len());
    assert!(html.contains("12 of 30,000 series are shown"));
}
