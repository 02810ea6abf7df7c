//! Features, checked against worked examples and plain implementations.

mod calendar;
mod covariates;
mod tables;
mod windows;

use lagwise_core::Panel;
use lagwise_window::internal::{Layout, RowId, Scaling, Survey};
use lagwise_window::{Feature, Scale};

/// The cells of `features` for these (history length, step) rows of the panel's first series.
fn cells(
    panel: &Panel,
    features: impl IntoIterator<Item = Feature>,
    rows: &[(usize, usize)],
) -> Vec<f64> {
    scaled_cells(panel, features, Scale::None, rows).0
}

fn scaled_cells(
    panel: &Panel,
    features: impl IntoIterator<Item = Feature>,
    scale: Scale,
    rows: &[(usize, usize)],
) -> (Vec<f64>, Vec<Scaling>) {
    let layout = Layout::new(features.into_iter().collect(), scale, 1, &Survey::of(panel)).unwrap();
    let rows: Vec<RowId> = rows.iter().map(|&(seen, step)| RowId { seen, step }).collect();
    let (mut cells, mut scalings) =
        (vec![0.0; rows.len() * layout.width()], vec![Scaling::IDENTITY; rows.len()]);
    layout.bind(panel).unwrap().walker(panel.series(0)).fill(
        &rows,
        &mut cells,
        layout.width(),
        &mut scalings,
    );
    (cells, scalings)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len(), "{found:?} against {expected:?}");
    for (at, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let agrees = (found.is_nan() && expected.is_nan())
            || approx::relative_eq!(found, expected, epsilon = 1e-9, max_relative = 1e-9);
        assert!(agrees, "cell {at} is {found}, not {expected}");
    }
}
