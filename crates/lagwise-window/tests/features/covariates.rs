use lagwise_core::{Clock, Error, NewSeries, Panel, Role};
use lagwise_window::features::*;
use lagwise_window::{LagTable, Pool, Stat};

use crate::{assert_close, cells};

const NAN: f64 = f64::NAN;

fn shop() -> Panel {
    let series = NewSeries::new("a", 1, [1.0, 5.0, 3.0, 7.0])
        .numbers("price", Role::Known, [10.0, 10.0, 10.0, 8.0, 12.0, 5.0])
        .numbers("rain", Role::Observed, [0.1, 0.2, 0.3, 0.4])
        .numbers("size", Role::Static, [9.0])
        .categories("offer", Role::Known, ["no", "yes", "no", "yes", "yes", "first time"])
        .versions("outlook", [(4, 1, 20.0), (4, 3, 21.0), (5, 4, 30.0)]);
    Panel::new(Clock::steps(), [series]).unwrap()
}

#[test]
fn each_role_is_read_as_far_as_it_is_known() {
    let features = ["price", "rain", "size", "outlook"].map(covariate);
    let expected = [
        [8.0, 0.2, 9.0, 20.0],
        [8.0, 0.3, 9.0, 21.0],
        [12.0, 0.3, 9.0, NAN],
        [12.0, 0.4, 9.0, 30.0],
    ];
    assert_close(
        &cells(&shop(), features, &[(2, 2), (3, 1), (3, 2), (4, 1)]),
        expected.as_flattened(),
    );
}

#[test]
fn windows_of_a_known_covariate_end_at_the_target() {
    let features = [
        rolling_mean(2).of("price"),
        expanding(Stat::Min).of("price"),
        rolling_mean(2).of("rain"),
        covariate("price").relative(2),
    ];
    assert_close(
        &cells(&shop(), features, &[(3, 3), (3, 1)]),
        &[8.5, 5.0, 0.25, -0.5, 9.0, 8.0, 0.25, -0.2],
    );
}

#[test]
fn only_a_known_covariate_may_have_a_near_lag() {
    assert!(matches!(LagTable::build(&shop(), [lag(1).of("rain")], 2), Err(Error::Leak { .. })));
    assert_eq!(
        LagTable::build(&shop(), [lag(1).of("price")], 2).unwrap().values.column(0).to_vec(),
        [10.0, 10.0]
    );
}

#[test]
fn a_custom_feature_sees_covariates_by_their_role() {
    let count = |name: &'static str| {
        custom(name, move |history| {
            history.covariate(name).map_or(NAN, |values| values.len() as f64)
        })
    };
    assert_close(
        &cells(&shop(), ["price", "rain", "size", "absent"].map(count), &[(2, 2)]),
        &[4.0, 2.0, 1.0, NAN],
    );
}

#[test]
fn a_category_first_seen_after_the_origin_is_missing() {
    assert_close(
        &cells(&shop(), [covariate("offer")], &[(2, 1), (4, 1), (4, 2)]),
        &[0.0, 1.0, NAN],
    );
    assert!(LagTable::build(&shop(), [rolling_mean(2).of("offer")], 1).is_err());
}

#[test]
fn target_encoding_uses_only_what_precedes_the_origin() {
    assert_close(
        &cells(&shop(), [target_encoding("offer")], &[(1, 1), (2, 2), (4, 1)]),
        &[NAN, 5.0, 6.0],
    );
}

#[test]
fn groups_pool_their_series_by_time() {
    let series = |id, start, values: &[f64], store| {
        NewSeries::new(id, start, values).categories("store", Role::Static, [store])
    };
    let all = [
        series("a", 1, &[1.0, 2.0, 3.0], "north"),
        series("b", 2, &[10.0, 900.0], "north"),
        series("c", 1, &[100.0, 200.0, 300.0], "south"),
    ];
    let panel = Panel::new(Clock::steps(), all).unwrap();
    let features = [
        lookback(2).over(Pool::Sum, &["store"]),
        lookback(1).over(Pool::Mean, &[]),
        target_encoding("store"),
        series_id(),
    ];
    assert_close(&cells(&panel, features, &[(2, 1)]), &[12.0, 1.0, 212.0 / 3.0, 3.5, 0.0]);
}
