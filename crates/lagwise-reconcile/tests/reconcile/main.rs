//! Tests of hierarchies and their reconciliation.

mod hierarchy;
mod methods;
mod mint;
mod wrapper;

use lagwise_core::{Forecast, Panel, Result};
use lagwise_reconcile::{Hierarchy, Residual};

/// T = A + B.
fn pair() -> Hierarchy {
    Hierarchy::from_parents([("A", "T"), ("B", "T")]).unwrap()
}

/// One forecast a series, for the time 4.
fn forecast(rows: &[(&str, f64)]) -> Forecast {
    let panel = Panel::from_series(rows.iter().map(|&(id, value)| (id, [value; 3]))).unwrap();
    Forecast::from_points(&panel, 1, panel.iter().map(|series| series.values()[0]).collect())
        .unwrap()
}

fn residuals<'a>(id: &'a str, errors: &[f64]) -> Vec<Residual<'a>> {
    (0..)
        .zip(errors)
        .map(|(origin, &error)| Residual { id, origin, time: origin + 1, error })
        .collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    approx::assert_abs_diff_eq!(found, expected, epsilon = tolerance);
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let message = outcome.err().expect("it was accepted").to_string();
    assert!(message.contains(words), "{message}");
}
