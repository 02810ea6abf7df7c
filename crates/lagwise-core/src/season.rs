//! Finding seasonal periods in the values themselves.

use crate::Panel;

const COMMON_PERIODS: [usize; 6] = [4, 5, 7, 12, 24, 52];

/// The seasonal periods that a panel's series share, shortest first; empty for none.
pub fn of_panel(panel: &Panel) -> Vec<usize> {
    let strength = |period: usize| {
        panel.iter().map(|series| change_correlation(series.values(), period)).sum::<f64>()
            / panel.len() as f64
    };
    let strong = COMMON_PERIODS
        .into_iter()
        .map(|period| (period, strength(period)))
        .filter(|found| found.1 > 0.15);
    strong
        .max_by(|left, right| left.1.total_cmp(&right.1))
        .map(|found| found.0)
        .into_iter()
        .collect()
}

fn change_correlation(values: &[f64], lag: usize) -> f64 {
    let changes: Vec<f64> = values
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .map(|change| if change.is_nan() { 0.0 } else { change })
        .collect();
    let product =
        |lag: usize| changes.iter().zip(changes.iter().skip(lag)).map(|(a, b)| a * b).sum::<f64>();
    if product(0) > 0.0 { product(lag) / product(0) } else { 0.0 }
}

/// The seasonal periods of one series, shortest first; empty for none.
pub fn of_values(values: &[f64]) -> Vec<usize> {
    Panel::from_values(values.to_vec()).map_or_else(|_| Vec::new(), |panel| of_panel(&panel))
}
