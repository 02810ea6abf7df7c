use approx::assert_relative_eq;
use lagwise_core::{Clock, Forecast, NewSeries, Panel, jiff::civil::date};
use lagwise_eval::{DieboldMariano, Evaluation, Metric, Score, Split, metrics};

/// Scores `points` against the last values of each series.
fn evaluate(series: &[(&str, &[f64])], points: &[f64], quantiles: &[f64]) -> Evaluation {
    let panel = Panel::from_series(series.iter().copied()).unwrap().with_seasons([]);
    let horizon = points.len() / series.len();
    let history = panel.truncate(|series| series.len() - horizon);
    let levels: &[f64] = if quantiles.is_empty() { &[] } else { &[0.1, 0.9] };
    let forecast = Forecast::from_points(&history, horizon, points.to_vec()).unwrap();
    Evaluation::new(forecast.with_quantiles(levels, quantiles.to_vec()).unwrap(), &panel, &history)
        .unwrap()
}

#[test]
fn every_metric_matches_a_worked_example() {
    // The scales are 2 and 5; the errors are 2 and -6; the second actual is 1 below its interval.
    let scored =
        evaluate(&[("a", &[5.0, 6.0, 9.0, 10.0, 4.0])], &[8.0, 10.0], &[7.0, 12.0, 5.0, 14.0]);
    let pinball = (0.3 + 0.2 + 0.9 + 1.0) / 4.0;
    let expected = [
        ("mase", 2.0),
        ("rmsse", 2.0),
        ("smape", (400.0 / 18.0 + 1200.0 / 14.0) / 2.0),
        ("mape", 85.0),
        ("wape", 800.0 / 14.0),
        ("mae", 4.0),
        ("mse", 20.0),
        ("rmse", 20f64.sqrt()),
        ("bias", 2.0),
        ("scaled_pinball", pinball),
        ("weighted_pinball", 4.0 * pinball / 14.0),
        ("pinball", pinball),
        ("crps", 2.0 * pinball),
        ("coverage_80", 0.5),
        ("width_80", 7.0),
        ("msis_80", (5.0 + 9.0 + 10.0) / 4.0),
    ];
    let all = Metric::all(scored.levels());
    assert_eq!(all.len(), expected.len());
    for (metric, (key, value)) in all.into_iter().zip(expected) {
        assert_eq!(metric.key(), key);
        assert_relative_eq!(scored.score(metric).value.unwrap(), value, max_relative = 1e-12);
    }
    assert_eq!(scored.score(Metric::Coverage(0.5)), Score { value: None, undefined: 2 });
    let by_step: Vec<_> =
        scored.by_step(Metric::Mase).iter().map(|(step, score)| (*step, score.value)).collect();
    assert_eq!(by_step, [(1, Some(1.0)), (2, Some(3.0))]);
}

#[test]
fn a_constant_history_is_counted_as_undefined() {
    let scored =
        evaluate(&[("a", &[4.0, 4.0, 4.0, 5.0]), ("b", &[1.0, 3.0, 4.0])], &[4.0, 3.0], &[]);
    assert_eq!(scored.score(Metric::Mase), Score { value: Some(0.5), undefined: 1 });
    assert_eq!(scored.score(Metric::Mase).to_string(), "0.500 (1 undefined)");
    assert_eq!(scored.by_series(Metric::Mase)[0], ("a", Score { value: None, undefined: 1 }));
}

#[test]
fn zero_against_zero_is_counted_as_undefined() {
    let scored = evaluate(&[("a", &[1.0, 0.0, 10.0])], &[0.0, 30.0], &[]);
    assert_eq!(scored.score(Metric::Smape), Score { value: Some(100.0), undefined: 1 });
    assert_eq!(scored.score(Metric::Mape), Score { value: Some(200.0), undefined: 1 });
    let zeros = evaluate(&[("a", &[1.0, 0.0, 0.0])], &[1.0, 1.0], &[]);
    assert_eq!(zeros.score(Metric::Wape), Score { value: None, undefined: 2 });
}

#[test]
fn series_weigh_the_same_whatever_their_missing_actuals() {
    let series: [(&str, &[f64]); 2] =
        [("a", &[0.0, 1.0, f64::NAN, 4.0]), ("b", &[0.0, 1.0, 1.0, 1.0])];
    let scored = evaluate(&series, &[0.0; 4], &[]);
    assert_eq!(scored.score(Metric::Mase), Score { value: Some(2.5), undefined: 0 });
    assert_eq!(scored.score(Metric::Mae).value, Some(2.0));
}

#[test]
fn the_scale_is_seasonal_and_ends_at_the_origin() {
    let panel = Panel::from_values([1.0, 10.0, 3.0, 12.0, 1000.0]).unwrap().with_seasons([2]);
    let forecast = Forecast::from_points(&panel.cut(1), 1, vec![990.0]).unwrap();
    assert_eq!(
        Evaluation::new(forecast, &panel, &panel).unwrap().score(Metric::Mase).value,
        Some(5.0)
    );
}

#[test]
fn a_forecast_that_matches_nothing_is_refused() {
    let history = Panel::from_series([("a", [1.0, 2.0])]).unwrap();
    let error = |actual: Panel| {
        let forecast = Forecast::from_points(&history, 1, vec![2.0]).unwrap();
        Evaluation::new(forecast, &actual, &history).unwrap_err().to_string()
    };
    let other = error(Panel::from_series([("b", [1.0, 2.0, 3.0])]).unwrap());
    assert_eq!(other, "series \"a\": it is in the forecast, but not in the actual values");
    assert!(error(history.clone()).contains("no time that was forecast"));
    let dated = Panel::new(Clock::daily(), [NewSeries::new("a", date(1970, 1, 5), [1.0; 9])]);
    assert!(error(dated.unwrap()).contains("every day"));
}

#[test]
fn slice_metrics_match_a_worked_example() {
    let (actual, predicted) = ([1.0, f64::NAN, 10.0], [3.0, 0.0, 6.0]);
    assert_eq!(metrics::mae(&actual, &predicted).unwrap(), 3.0);
    assert_eq!(metrics::mse(&actual, &predicted).unwrap(), 10.0);
    assert_eq!(metrics::pinball(&actual, &predicted, 0.25).unwrap(), 1.25);
    assert_eq!(
        metrics::weighted_pinball(&actual, &predicted, 0.25, &[2.0, 9.0, 5.0]).unwrap(),
        4.0
    );
    assert!(metrics::mae(&actual, &predicted[..2]).is_err());
    assert!(metrics::mae(&predicted, &actual).is_err());
    assert!(metrics::rmse(&[], &[]).is_err());
}

/// The figures are statsmodels' Newey-West t value times the correction, and SciPy's t distribution.
#[test]
fn the_diebold_mariano_test_matches_statsmodels() {
    let differences = [0.5, 1.2, -0.3, 0.8, 1.5, 0.1, -0.6, 0.9, 1.1, 0.4, 0.7];
    for (count, horizon, statistic, p_value) in [
        (11, 1, 2.965896585, 0.01414473615),
        (11, 3, 4.193705536, 0.001847057088),
        (10, 2, 2.608494395, 0.02834064680),
        (2, 1, 2.428571429, 0.2486681672),
    ] {
        let test = DieboldMariano::new(&differences[..count], horizon).unwrap();
        assert_relative_eq!(test.statistic, statistic, max_relative = 1e-8);
        assert_relative_eq!(test.p_value, p_value, max_relative = 1e-8);
    }
    assert_eq!(DieboldMariano::new(&differences, 11), None);
    assert_eq!(DieboldMariano::new(&[0.1; 9], 1), None);
}

#[test]
fn splits_use_each_row_once() {
    let split = Split::hold_out(50, 0.2, 1).unwrap();
    assert_eq!((split.train.len(), split.test.len()), (40, 10));
    assert!(split.test.iter().all(|row| !split.train.contains(row)));
    assert_eq!(split, Split::hold_out(50, 0.2, 1).unwrap());
    assert_ne!(split, Split::hold_out(50, 0.2, 2).unwrap());

    let mut tested: Vec<usize> =
        Split::k_fold(11, 3, 1).unwrap().flat_map(|split| split.test).collect();
    tested.sort_unstable();
    assert!(tested.into_iter().eq(0..11));
    assert!(Split::k_fold(2, 3, 1).is_err());
    assert!([0.0, 1.0, f64::NAN].iter().all(|&share| Split::hold_out(50, share, 1).is_err()));
}
