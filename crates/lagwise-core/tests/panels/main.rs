//! Building, cutting and merging panels.

use lagwise_core::internal::Draw;
use lagwise_core::jiff::civil::date;
use lagwise_core::{Alignment, Clock, Future, NewSeries, Panel, Ragged, Role};

const NAN: f64 = f64::NAN;

fn panel(series: impl IntoIterator<Item = NewSeries>) -> Panel {
    Panel::new(Clock::steps(), series).unwrap()
}

fn lengths(panel: &Panel) -> Vec<usize> {
    panel.iter().map(|series| series.len()).collect()
}

fn text(values: &[f64]) -> String {
    format!("{values:?}")
}

#[test]
fn series_are_in_the_order_of_their_ids() {
    let panel = Panel::from_series([("b", [1.0]), ("a10", [2.0]), ("a2", [3.0])]).unwrap();
    assert_eq!(
        (panel.ids(), panel.target().values()),
        (&["a2", "a10", "b"].map(String::from)[..], &[3.0, 2.0, 1.0][..])
    );
    assert_eq!(panel.get("a10").unwrap().values(), [2.0]);
}

#[test]
fn faults_name_the_series() {
    let message =
        |series: Vec<NewSeries>| Panel::new(Clock::steps(), series).unwrap_err().to_string();
    let one = || NewSeries::new("a", 5, [1.0, 2.0]);
    assert_eq!(message(vec![one(), one()]), r#"series "a": two series have this id"#);
    assert_eq!(
        message(vec![NewSeries::new("a", 5, [1.0, f64::INFINITY])]),
        r#"series "a": its value at 6 is infinite"#
    );
    assert!(
        message(vec![one().numbers("rain", Role::Observed, [1.0, 2.0, 3.0])])
            .contains("has 3 values, but needs 2")
    );
    assert!(
        message(vec![one().versions("outlook", [(9, 7, 1.0)])])
            .contains("issued at 7, after the origin")
    );
    assert!(
        message(vec![one().numbers("size", Role::Static, [1.0]), NewSeries::new("b", 1, [])])
            .starts_with(r#"series "b": it lacks"#)
    );
}

#[test]
fn a_cut_keeps_only_what_was_known() {
    let series = NewSeries::new("a", 1, [1.0, 2.0, 3.0])
        .numbers("rain", Role::Observed, [4.0, 5.0, 6.0])
        .numbers("price", Role::Known, [7.0, 8.0, 9.0, 10.0])
        .versions("outlook", [(4, 2, 0.5), (4, 3, 0.6)]);
    let cut = panel([
        series,
        NewSeries::new("late", 3, [1.0])
            .numbers("rain", Role::Observed, [0.0])
            .numbers("price", Role::Known, [0.0])
            .versions::<i64>("outlook", []),
    ])
    .cut(1);
    let (series, column) = (cut.series(0), |name| cut.covariate(name).unwrap());
    assert_eq!(
        (cut.len(), series.values(), series.covariate(column("rain"))),
        (1, &[1.0, 2.0][..], &[4.0, 5.0][..])
    );
    assert_eq!(
        (series.covariate(column("price")).len(), series.versions(column("outlook")).len()),
        (4, 1)
    );
}

#[test]
fn origins_are_shared_only_where_series_end_together() {
    let of_lengths = |lengths: &[usize]| {
        panel(
            lengths
                .iter()
                .enumerate()
                .map(|(id, &length)| NewSeries::new(id.to_string(), 1, vec![1.0; length])),
        )
    };
    let (together, apart) = (of_lengths(&[10, 10, 10, 9]), of_lengths(&[10, 10, 7, 5]));
    assert_eq!(
        (together.alignment(), lengths(&together.cut(2))),
        (Alignment::Shared, vec![8, 8, 8, 8])
    );
    assert_eq!((apart.alignment(), lengths(&apart.cut(2))), (Alignment::FromEnd, vec![8, 8, 5, 3]));
    assert_eq!(lengths(&apart.with_alignment(Alignment::Shared).cut(2)), [8, 8, 7, 5]);
}

#[test]
fn a_merge_appends_corrects_and_adds_series() {
    let old = panel([NewSeries::new("b", 1, [1.0, 2.0, 3.0]).categories(
        "sky",
        Role::Observed,
        ["sun", "rain", "sun"],
    )]);
    let newer = [
        NewSeries::new("b", 2, [20.0, NAN, NAN, 5.0]).categories(
            "sky",
            Role::Observed,
            ["", "", "", "fog"],
        ),
        NewSeries::new("a", 9, [7.0]).categories("sky", Role::Observed, ["rain"]),
    ];
    let merged = old.merge(&panel(newer)).unwrap();
    let sky = merged.covariate("sky").unwrap();
    assert_eq!(text(merged.target().values()), text(&[7.0, 1.0, 20.0, 3.0, NAN, 5.0]));
    assert_eq!(
        (sky.levels().unwrap().join(" "), text(merged.series(1).covariate(sky))),
        ("fog rain sun".into(), text(&[2.0, 1.0, 2.0, NAN, 0.0]))
    );
}

#[test]
fn a_merge_refuses_a_far_off_time_before_filling_the_gap() {
    let error = Panel::from_values([1.0])
        .unwrap()
        .merge(&panel([NewSeries::new("y", 1 << 50, [1.0])]))
        .unwrap_err();
    assert!(error.to_string().contains("over the limit"), "{error}");
}

#[test]
fn future_rows_set_the_horizon_from_the_shared_origin() {
    let history = Panel::from_series([("a", vec![1.0; 10]), ("b", vec![1.0; 3])])
        .unwrap()
        .with_alignment(Alignment::Shared);
    let future = |ticks: [i64; 2]| {
        let covariates =
            panel([NewSeries::new("a", ticks[0], []), NewSeries::new("b", ticks[1], [])]);
        Future::new(covariates, ticks.iter().map(|&tick| [tick]).collect::<Ragged<i64>>()).unwrap()
    };
    let (extended, horizon) = future([12, 13]).extend(&history).unwrap();
    assert_eq!((lengths(&extended), horizon), (vec![10, 10], 3));
    assert!(
        future([10, 13])
            .extend(&history)
            .unwrap_err()
            .to_string()
            .contains("10 is not a step after its history")
    );
}

#[test]
fn a_sample_takes_its_share_of_every_pattern_in_the_ids() {
    let panel = Panel::from_array(ndarray::Array2::zeros((80_000, 1)).view()).unwrap();
    let sample = panel.sample(8000);
    for store in 0..10 {
        let count = sample.ids().iter().filter(|id| id.ends_with(&store.to_string())).count();
        assert!((720..=880).contains(&count), "{count} of store {store}");
    }
    assert_eq!((sample.len(), panel.sample(80_000).len()), (8000, 80_000));
}

#[test]
fn the_samples_of_parts_hold_that_of_the_whole() {
    let lengths = (0..300).map(|id: usize| (id.to_string(), vec![1.0; id * id % 7]));
    let panel = Panel::from_series(lengths).unwrap();
    // So wide that the values run out before the series do, and then so narrow that they do not.
    for (width, counts) in [(200_000, 15..50), (1, 100..101)] {
        let mut merged = Draw::default();
        for part in 0..3 {
            let mut own = Draw::of(&panel.filter(|series| series.index() % 3 == part));
            own.narrow(100, width);
            merged.merge(own);
        }
        let highest = merged.narrow(100, width);
        assert_eq!(highest, Draw::of(&panel).narrow(100, width));
        let sample = Draw::up_to(&panel, highest);
        assert!(counts.contains(&sample.len()) && sample.iter().all(|series| !series.is_empty()));
    }
}

#[test]
fn a_forecast_from_a_thursday_shows_friday_and_monday() {
    let week = NewSeries::new("desk", date(2024, 3, 4), [1.0, 2.0, 3.0, 4.0, 5.0]);
    let panel = Panel::new(Clock::business_daily(), [week]).unwrap();
    let history = panel.cut_at(panel.clock().tick(date(2024, 3, 7)).unwrap());
    let forecast = lagwise_core::Forecast::from_points(&history, 2, vec![5.0, 6.5]).unwrap();
    let shown = format!("{:.1}", forecast.with_quantiles(&[0.9], vec![7.0, 8.0]).unwrap());
    let cells: Vec<String> =
        shown.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    assert_eq!(
        cells,
        ["id time forecast q0.9", "desk 2024-03-08 5.0 7.0", "desk 2024-03-11 6.5 8.0"]
    );
}
