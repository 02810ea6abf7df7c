use lagwise_core::Panel;
use lagwise_window::Stat;
use lagwise_window::features::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{assert_close, cells};

const NAN: f64 = f64::NAN;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The centred sums of products xx, xy and yy of the complete pairs.
fn products(pairs: impl Iterator<Item = (f64, f64)>) -> [f64; 3] {
    let (xs, ys): (Vec<f64>, Vec<f64>) = pairs.filter(|(x, y)| !(x + y).is_nan()).unzip();
    let dot =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(x, y)| (x - mean(a)) * (y - mean(b))).sum();
    [dot(&xs, &xs), dot(&xs, &ys), dot(&ys, &ys)]
}

fn plain(stat: Stat, window: &[f64]) -> f64 {
    let mut present: Vec<f64> = window.iter().copied().filter(|value| !value.is_nan()).collect();
    present.sort_by(f64::total_cmp);
    let Some(last) = present.len().checked_sub(1) else { return NAN };
    let [xx, xy, yy] = products((0..).map(f64::from).zip(window.iter().copied()));
    match stat {
        Stat::Mean => mean(&present),
        Stat::Sum => present.iter().sum(),
        Stat::Std => (yy / last as f64).sqrt(),
        Stat::Min => present[0],
        Stat::Max => present[last],
        Stat::Median => plain(Stat::Quantile(0.5), window),
        Stat::Quantile(level) => {
            let place = level * last as f64;
            present[place.floor() as usize] * (1.0 - place.fract())
                + present[place.ceil() as usize] * place.fract()
        }
        Stat::Slope => xy / xx,
        Stat::Autocorrelation(lag) => {
            let [xx, xy, yy] =
                products(window.iter().copied().zip(window.iter().copied().skip(lag)));
            xy / (xx * yy).sqrt()
        }
        _ => {
            assert_eq!(stat, Stat::ZeroShare);
            present.iter().filter(|&&value| value == 0.0).count() as f64 / present.len() as f64
        }
    }
}

#[test]
fn every_statistic_matches_a_plain_one_whatever_origins_are_asked_for() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw =
        || if random.random_bool(0.1) { NAN } else { f64::from(random.random_range(-4..12)) };
    let values: Vec<f64> = (0..150).map(|_| draw()).collect();
    let panel = Panel::from_values(values.clone()).unwrap();
    let origins = (1..=150).chain((1..150).step_by(37)).chain([149, 3, 90]);
    let rows: Vec<(usize, usize)> = origins.map(|seen| (seen, 1 + seen % 5)).collect();
    use Stat::*;
    for stat in
        [Mean, Sum, Std, Min, Max, Median, Quantile(0.9), Slope, Autocorrelation(2), ZeroShare]
    {
        for window in [1, 3, 8, 9, 20, 200] {
            let recent =
                |values: &[f64]| plain(stat, &values[values.len().saturating_sub(window)..]);
            let expected = rows.iter().flat_map(|&(seen, step)| {
                let same_phase: Vec<f64> =
                    values[..seen].iter().copied().skip((seen + step - 1) % 3).step_by(3).collect();
                [recent(&values[..seen]), plain(stat, &values[..seen]), recent(&same_phase)]
            });
            let found = cells(
                &panel,
                [rolling(stat, window), expanding(stat), seasonal(stat, 3, window)],
                &rows,
            );
            assert_close(&found, &expected.collect::<Vec<_>>());
        }
    }
}

#[test]
fn seasonal_guesses_do_not_depend_on_the_rows_before_them() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let panel =
        Panel::from_values((0..400).map(|_| random.random()).collect::<Vec<f64>>()).unwrap();
    let features = [seasonal_profile(5, 4), seasonal_walk(5, 3, 12), seasonal_index(12, 2)];
    let rows: Vec<_> =
        (0..200).map(|_| (random.random_range(1..=400), random.random_range(1..60))).collect();
    let alone = rows.iter().flat_map(|&row| cells(&panel, features.clone(), &[row]));
    assert_close(&cells(&panel, features.clone(), &rows), &alone.collect::<Vec<_>>());
}

#[test]
fn a_gap_does_not_spoil_later_windows() {
    let panel = Panel::from_values([2.0, 4.0, NAN, 6.0, 8.0, 10.0]).unwrap();
    assert_eq!(cells(&panel, [rolling_mean(2)], &[(5, 1), (6, 1)]), [7.0, 9.0]);
}

#[test]
fn a_huge_value_leaves_no_trace() {
    for window in [3, 30] {
        let values: Vec<f64> = [0.1, 0.7, 1e6].into_iter().chain(vec![0.0; window]).collect();
        let rows: Vec<_> = (1..=values.len()).map(|seen| (seen, 1)).collect();
        let found = cells(
            &Panel::from_values(values).unwrap(),
            [rolling(Stat::Std, window), rolling_mean(window)],
            &rows,
        );
        assert_eq!(found[found.len() - 2..], [0.0, 0.0]);
    }
}

#[test]
fn running_features_follow_worked_examples() {
    let panel = Panel::from_values([0.0, 8.0, NAN, 0.0, 4.0]).unwrap();
    let rows = [(1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (2, 1)];
    assert_close(&cells(&panel, [ewm(0.5)], &rows), &[0.0, 4.0, 4.0, 2.0, 3.0, 4.0]);
    assert_close(&cells(&panel, [since_non_zero()], &rows), &[NAN, 0.0, 1.0, 2.0, 0.0, 0.0]);
    assert_close(&cells(&panel, [drift(2), difference(3)], &[(5, 3)]), &[12.0, -4.0]);
}
