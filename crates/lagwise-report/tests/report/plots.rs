use lagwise_core::{Clock, Forecast, NewSeries, Panel, jiff::civil::date};
use lagwise_report::{Grid, Plot};

/// The texts with this anchor: `middle` under the x axis, and `end` beside the y axis.
fn labels(plot: &Plot, anchor: &str) -> Vec<String> {
    let (svg, start) = (plot.to_string(), format!("text-anchor=\"{anchor}\">"));
    svg.split(&start).skip(1).map(|rest| rest[..rest.find('<').unwrap()].to_owned()).collect()
}

/// The points of each run of the last path.
fn last_path(plot: &Plot) -> Vec<Vec<f64>> {
    let svg = plot.to_string();
    let data = svg.rsplit("<path d=\"").next().unwrap().split('"').next().unwrap();
    let numbers = |run: &str| {
        run.trim_end_matches("h0").split(' ').map(|number| number.parse().unwrap()).collect()
    };
    data.split('M').skip(1).map(numbers).collect()
}

fn between(low: f64, high: f64) -> Plot {
    Plot::new("").size(400, 200).line("", [(0.0, low), (1.0, high)])
}

#[test]
fn axes_have_round_labels_at_any_size() {
    assert_eq!(labels(&between(0.0, 0.33), "end"), ["0", "0.1", "0.2", "0.3"]);
    assert_eq!(labels(&between(-2e6, 4e6), "end"), ["-2M", "0", "2M", "4M"]);
    assert_eq!(labels(&between(1000.0, 1000.3), "end"), ["1000.0", "1000.1", "1000.2", "1000.3"]);
    assert_eq!(labels(&between(0.0, 3e-9), "end"), ["0", "1e-9", "2e-9", "3e-9"]);
    assert_eq!(labels(&between(1.0, 1e3).log_y(), "end"), ["1", "10", "100", "1k"]);
}

#[test]
fn times_are_labelled_at_the_starts_of_periods() {
    let times = |clock: Clock, steps: i64| {
        let start = clock.tick(date(2024, 1, 31)).unwrap();
        let ends = [start, start + steps * clock.stride()].map(|tick| (tick as f64, 1.0));
        labels(&Plot::new("").size(400, 200).clock(&clock).line("", ends), "middle")
    };
    assert_eq!(times(Clock::daily(), 100), ["Feb 2024", "Mar 2024", "Apr 2024", "May 2024"]);
    assert_eq!(times(Clock::daily(), 2), ["31 Jan 2024", "1 Feb", "2 Feb"]);
    assert_eq!(times(Clock::hourly(), 24), ["31 Jan", "06:00", "12:00", "18:00", "1 Feb"]);
    assert_eq!(times(Clock::month_ends(12), 2), ["2024", "2025", "2026"]);
}

#[test]
fn a_gap_breaks_a_line_and_a_long_line_keeps_its_spike() {
    let line = |values: Vec<f64>| Plot::new("").line("", (0..).map(f64::from).zip(values));
    let runs = last_path(&line(vec![1.0, 2.0, f64::NAN, 3.0]));
    assert_eq!(runs.iter().map(Vec::len).collect::<Vec<_>>(), [4, 2]);

    let long = line((0..200_000).map(|at| f64::from(at == 77_777)).collect());
    assert!(long.to_string().len() < 20_000);
    assert_eq!(last_path(&long)[0].chunks(2).filter(|point| point[1] < 100.0).count(), 1);
}

#[test]
fn a_histogram_on_a_log_scale_has_bins_of_equal_ratio() {
    let plot = Plot::new("").log_x().histogram("", [1.0, 2.0, 3.0, 20.0, 200.0, 1000.0, 0.0], 3);
    let heights: Vec<f64> = last_path(&plot).iter().map(|bar| bar[1] - bar[3]).collect();
    assert_eq!(
        heights.iter().map(|height| (height / heights[1]).round()).collect::<Vec<_>>(),
        [3.0, 1.0, 2.0]
    );
}

#[test]
fn a_fan_pairs_its_levels() {
    let history =
        Panel::new(Clock::daily(), [NewSeries::new("a", date(2024, 1, 1), [1.0, 2.0])]).unwrap();
    let forecast = Forecast::from_points(&history, 1, vec![2.0]).unwrap();
    let forecast =
        forecast.with_quantiles(&[0.025, 0.1, 0.7, 0.9, 0.975], vec![0.0, 1.0, 2.0, 3.0, 4.0]);
    let legend = labels(&Plot::forecast(history.series(0), &forecast.unwrap()), "start");
    assert_eq!(legend, ["history", "forecast", "2.5–97.5%", "10–90%", "quantile 0.7"]);
}

#[test]
fn any_numbers_give_a_picture_with_finite_coordinates() {
    let values = [0.0, -1.0, 5.0, 5e-324, 1e-300, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];
    let scales: [fn(Plot) -> Plot; 5] = [
        |plot| plot,
        |plot| plot.log_x().log_y(),
        |plot| plot.clock(&Clock::daily()),
        |plot| plot.categories(["a", "b"]).horizontal(),
        |plot| plot.categories([""; 0]).size(0, 0),
    ];
    for (first, second) in values.into_iter().flat_map(|first| values.map(|second| (first, second)))
    {
        let plot = Plot::new("t")
            .line("l", [(first, second), (second, first)])
            .band("b", [(first, first, second)])
            .rule(second);
        let bars = Plot::new("t").bars("b", [first, second]).histogram("h", [first, second], 0);
        let plots = scales.iter().flat_map(|scale| [scale(plot.clone()), scale(bars.clone())]);
        let svg = Grid::new("", 0, plots).to_string();
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{first:e} and {second:e}");
    }
}
