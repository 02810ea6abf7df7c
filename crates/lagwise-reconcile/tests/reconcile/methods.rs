use lagwise_core::{Clock, Forecast, Panel, Ragged};
use lagwise_reconcile::{Hierarchy, Method, Proportions, Reconciler};

use crate::{assert_close, assert_refused, forecast, pair, residuals};

fn reconcile(reconciler: impl Into<Reconciler>, base: &Forecast) -> Forecast {
    reconciler.into().reconcile(base, &pair(), None, &[]).unwrap()
}

#[test]
fn a_total_of_100_with_parts_of_55_and_50() {
    let base = forecast(&[("T", 100.0), ("A", 55.0), ("B", 50.0)]);
    for (name, expected) in [
        ("ols", [53.33, 48.33, 101.67]),
        ("structural", [53.75, 48.75, 102.5]),
        ("bottom-up", [55.0, 50.0, 105.0]),
        ("top-down", [52.38, 47.62, 100.0]),
    ] {
        assert_close(reconcile(name.parse::<Method>().unwrap(), &base).points(), &expected, 0.005);
    }
}

#[test]
fn bottom_up_matches_by_id_and_needs_only_the_leaves() {
    let rows = [("B", 2.0), ("A", 5.0), ("T", 9.0)];
    for rows in [&rows[..], &rows[..2]] {
        let coherent = reconcile(Method::BottomUp, &forecast(rows));
        assert_eq!(coherent, forecast(&[("T", 7.0), ("A", 5.0), ("B", 2.0)]));
    }
}

#[test]
fn a_series_that_never_erred_does_not_give_way() {
    let base = forecast(&[("T", 12.0), ("A", 6.0), ("B", 4.0)]);
    let rows =
        [residuals("B", &[0.0; 2]), residuals("T", &[1.0, -1.0]), residuals("A", &[1.0, -1.0])];
    for method in [Method::Variance, Method::Shrink] {
        let coherent = Reconciler::new(method).reconcile(&base, &pair(), None, &rows.concat());
        assert_close(coherent.unwrap().points(), &[7.0, 4.0, 11.0], 1e-6);
    }
}

#[test]
fn the_non_negative_option_covers_points_and_bounds() {
    let base = forecast(&[("T", 2.0), ("A", 10.0), ("B", 1.0)]);
    let base = base.with_quantiles(&[0.1, 0.9], vec![2.0, 11.0, 0.0, 3.0, 1.0, 5.0]).unwrap();
    let free = reconcile(Method::Ols, &base);
    assert_close(free.points(), &[7.0, -2.0, 5.0], 1e-12);
    // A's lower bound is a fifth of its point, so it makes two fifths of the move; B's stop at zero.
    assert_close(free.quantiles(), &[0.8, 8.0, 0.0, 0.0, 4.0, 8.0], 1e-12);
    let held = reconcile(Reconciler::new(Method::Ols).non_negative(true), &base);
    assert_close(held.points(), &[6.0, 0.0, 6.0], 1e-12);
    assert_close(held.quantiles(), &[0.4, 7.0, 0.0, 2.0, 5.0, 9.0], 1e-12);
}

#[test]
fn historical_proportions_read_only_the_past_of_the_leaves() {
    let base = forecast(&[("T", 100.0)]).with_quantiles(&[0.9], vec![110.0]).unwrap();
    let history = [("A", [1.0, 1.0, 4.0, 999.0]), ("B", [1.0, 1.0, 12.0, 0.0])];
    let history = Panel::from_series(history).unwrap();
    let split =
        |reconciler: Reconciler| reconciler.reconcile(&base, &pair(), Some(&history), &[]).unwrap();
    let by_means = split(Method::TopDown.into());
    assert_close(by_means.points(), &[30.0, 70.0, 100.0], 1e-12);
    assert_close(by_means.quantiles(), &[33.0, 77.0, 110.0], 1e-12);
    let by_shares = split(Reconciler::new(Method::TopDown).proportions(Proportions::AverageShare));
    assert_close(by_shares.points(), &[125.0 / 3.0, 175.0 / 3.0, 100.0], 1e-12);
}

#[test]
fn forecast_proportions_go_level_by_level_from_the_top_or_the_middle() {
    let pairs = [("a", "M"), ("b", "M"), ("c", "N"), ("M", "T"), ("N", "T")];
    let tree = Hierarchy::from_parents(pairs).unwrap();
    let base =
        forecast(&[("T", 100.0), ("M", 20.0), ("N", 30.0), ("a", 1.0), ("b", 3.0), ("c", 9.0)]);
    let split = |method| Reconciler::new(method).reconcile(&base, &tree, None, &[]);
    assert_close(
        split(Method::TopDown).unwrap().points(),
        &[40.0, 60.0, 100.0, 10.0, 30.0, 60.0],
        1e-12,
    );
    let middle = split(Method::MiddleOut(tree.at_depth(1))).unwrap();
    assert_close(middle.points(), &[20.0, 30.0, 50.0, 5.0, 15.0, 30.0], 1e-12);
    assert_refused(
        split(Method::MiddleOut(vec!["T".into(), "N".into()])),
        r#"under both "T" and "N""#,
    );
    assert_refused(
        split(Method::MiddleOut(vec!["Z".into()])),
        r#""Z": it is not in the hierarchy"#,
    );
}

#[test]
fn parts_that_are_zero_or_cancel_get_bounded_shares() {
    let split = |a, b| reconcile(Method::TopDown, &forecast(&[("T", 10.0), ("A", a), ("B", b)]));
    assert_eq!(split(0.0, 0.0).points(), [5.0, 5.0, 10.0]);
    assert_eq!(split(3.0, -3.0).points(), [8.0, 2.0, 10.0]);
}

#[test]
fn what_does_not_match_is_named() {
    let run = |method, base: &Forecast, rows: &[_]| {
        Reconciler::new(method).reconcile(base, &pair(), None, rows)
    };
    let whole = forecast(&[("T", 1.0), ("A", 1.0), ("B", 1.0)]);
    assert_refused(
        run(Method::Ols, &forecast(&[("Z", 1.0)]), &[]),
        r#""Z": it is not in the hierarchy"#,
    );
    assert_refused(
        run(Method::BottomUp, &forecast(&[("A", 1.0)]), &[]),
        r#""B": it is in the hierarchy, but"#,
    );
    assert_refused(run(Method::Shrink, &whole, &[]), "no residuals, which the method shrink needs");
    let one = residuals("A", &[1.0]);
    assert_refused(run(Method::Variance, &whole, &one), r#""B": it has no residuals"#);
    assert_refused(
        run(Method::Variance, &whole, &one.repeat(2)),
        "two residuals for one origin and time",
    );
    let ticks = Ragged::from_iter([vec![4, 5], vec![4]]);
    let uneven =
        Forecast::from_rows(Clock::steps(), vec!["A".into(), "B".into()], ticks, vec![1.0; 3]);
    assert_refused(
        run(Method::BottomUp, &uneven.unwrap(), &[]),
        r#""B": it has no forecast for 5"#,
    );
    assert_refused("mint".parse::<Method>(), "one of bottom-up, top-down, ols");
}
