//! Features, checked against worked examples and plain implementations.

mod calendar;
mod covariates;
mod tables;
mod windows;

use lagwise_core::Panel;
use lagwise_window::{Feature, Frame, Layout, Row, Scale, Survey};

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
) -> (Vec<f64>, Vec<Frame>) {
    let layout = Layout::new(features.into_iter().collect(), scale, 1, &Survey::of(panel)).unwrap();
    let rows: Vec<Row> = rows.iter().map(|&(seen, step)| Row { seen, step }).collect();
    let (mut cells, mut frames) =
        (vec![0.0; rows.len() * layout.width()], vec![Frame::IDENTITY; rows.len()]);
    layout.bind(panel).unwrap().walker(panel.series(0)).fill(
        &rows,
        &mut cells,
        layout.width(),
        &mut frames,
    );
    (cells, frames)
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
