use lagwise_core::{Error, Panel};
use lagwise_window::features::*;
use lagwise_window::{LagTable, Scale, Stat};
use ndarray::array;

use crate::{assert_close, cells, scaled_cells};

const NAN: f64 = f64::NAN;

fn table(
    values: &[f64],
    features: impl IntoIterator<Item = lagwise_window::Feature>,
    horizon: usize,
) -> LagTable {
    LagTable::build(&Panel::from_values(values).unwrap(), features, horizon).unwrap()
}

#[test]
fn rows_need_a_full_lookback_and_a_target() {
    assert_eq!(table(&[1.0; 100], [lookback(12)], 3).target.len(), 86);
    let values = [10.0, 11.0, 13.0, 12.0, 14.0, 16.0, 15.0, 17.0];
    assert_eq!(table(&values, [lookback(3)], 1).target, [12.0, 14.0, 16.0, 15.0, 17.0]);
    let two_ahead = table(&values, [lookback(2)], 2);
    assert_eq!((two_ahead.values.row(0).to_vec(), two_ahead.target[0]), (vec![11.0, 10.0], 12.0));
    assert_eq!(two_ahead.keys.iter().next().map(|key| (key.origin, key.tick)), Some((2, 4)));
}

#[test]
fn lags_count_from_the_target() {
    let lags = table(&[4.0, 7.0, 5.0, 9.0], [lag(1), lag(2)], 1);
    assert_eq!((lags.values, lags.target), (array![[7.0, 4.0], [5.0, 7.0]], vec![5.0, 9.0]));
    assert_eq!(table(&[4.0, 7.0, 5.0, 9.0], [lag(3)], 2).values, array![[4.0]]);
}

#[test]
fn a_lag_over_a_gap_is_missing() {
    let gapped = table(&[10.0, 20.0, NAN, 40.0], [lag(1)], 1);
    assert_eq!(gapped.target, [20.0, 40.0]);
    assert_close(&gapped.column("lag_1").unwrap().to_vec(), &[10.0, NAN]);
}

#[test]
fn a_lag_nearer_than_the_horizon_is_a_leak() {
    let panel = Panel::from_values([1.0; 30]).unwrap();
    for (steps, horizon) in [(0, 1), (6, 7)] {
        assert!(matches!(LagTable::build(&panel, [lag(steps)], horizon), Err(Error::Leak { .. })));
    }
}

#[test]
fn bad_settings_are_named() {
    let panel = Panel::from_values([1.0; 30]).unwrap();
    let bad = [
        (lookback(0), "lookback"),
        (ewm(NAN), "alpha"),
        (rolling(Stat::Quantile(2.0), 3), "quantile"),
        (covariate("price"), "price"),
        (day_of_week(), "dates"),
        (lookback(usize::MAX), "limit"),
        (seasonal_lag(usize::MAX, 2), "limit"),
    ];
    for (feature, word) in bad {
        let message = LagTable::build(&panel, [feature], 1).unwrap_err().to_string();
        assert!(message.contains(word), "{message}");
    }
}

#[test]
fn a_long_series_is_the_same_across_its_runs() {
    let values: Vec<f64> = (0..40_000).map(f64::from).collect();
    let long = table(&values, [expanding(Stat::Sum), rolling(Stat::Min, 100)], 1);
    for (row, target) in long.values.outer_iter().zip(&long.target) {
        assert_eq!(row.to_vec(), [target * (target - 1.0) / 2.0, target - 100.0]);
    }
}

#[test]
fn a_custom_feature_sees_nothing_after_its_origin() {
    let last = custom("last", |history| {
        history.values().last().copied().unwrap_or(NAN) + history.step() as f64 / 10.0
    });
    assert_eq!(table(&[1.0, 2.0, 3.0, 4.0], [last], 2).values, array![[1.2], [2.2]]);
}

#[test]
fn seasonal_features_use_the_latest_known_cycles() {
    let panel = Panel::from_values([1.0, 10.0, 3.0, 12.0, 5.0, 14.0, 7.0]).unwrap();
    let features = [
        seasonal_lag(2, 1),
        seasonal_lag(2, 2),
        seasonal(Stat::Mean, 2, 3),
        seasonal_walk(2, 2, 1),
    ];
    assert_close(&cells(&panel, features.clone(), &[(7, 1)]), &[14.0, 12.0, 12.0, 16.0]);
    assert_close(&cells(&panel, features, &[(7, 4)]), &[7.0, 5.0, 5.0, 11.0]);
    let flat = Panel::from_values([1.0, 4.0, 1.0, 1.0, 4.0, 1.0, 1.0, 4.0, 1.0]).unwrap();
    assert_close(&cells(&flat, [seasonal_index(3, 2)], &[(9, 1), (9, 2)]), &[-1.0, 2.0]);
}

#[test]
fn a_seasonal_profile_ignores_one_wild_cycle() {
    let values = [1.0, 4.0, 1.0, 1.0, 400.0, 1.0, 1.0, 4.0, 1.0, 11.0, 14.0, 11.0];
    assert_close(
        &cells(&Panel::from_values(values).unwrap(), [seasonal_profile(3, 4)], &[(12, 2)]),
        &[14.0],
    );
}

#[test]
fn scaling_uses_only_the_history_at_the_origin() {
    let panel = Panel::from_values([2.0, 4.0, 8.0, 1000.0]).unwrap();
    let features = [lookback(1), difference(1), rolling(Stat::Sum, 2), rolling(Stat::ZeroShare, 2)];
    // The level is 6, and the mean change 3.
    let (found, scalings) =
        scaled_cells(&panel, features.clone(), Scale::recent_level(2, 10), &[(3, 1)]);
    assert_close(&found, &[2.0 / 3.0, 4.0 / 3.0, 0.0, 0.0]);
    assert_eq!(scalings[0].invert(1.0), 9.0);
    assert_close(
        &scaled_cells(&panel, features, Scale::recent_mean(2), &[(3, 1)]).0,
        &[8.0 / 6.0, 4.0 / 6.0, 2.0, 0.0],
    );
}

#[test]
fn a_baseline_becomes_the_centre_of_the_target_and_its_lags() {
    let panel = Panel::from_values([1.0, 10.0, 3.0, 12.0, 5.0]).unwrap();
    let features = [seasonal_lag(2, 1).baseline(), lag(4), lookback(1)];
    let (found, scalings) = scaled_cells(&panel, features, Scale::None, &[(5, 1)]);
    assert_eq!((found, scalings[0].centre), (vec![12.0, -2.0, 5.0], 12.0));
    assert!(LagTable::build(&panel, [lag(1), lag(2).baseline()], 1).is_err());
}
