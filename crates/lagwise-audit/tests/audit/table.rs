use std::collections::BTreeMap;
use std::f64::consts::TAU;

use lagwise_audit as audit;
use lagwise_core::{Clock, NewSeries, Panel, Role, jiff::civil::date};

use crate::plain::*;

const ROWS: usize = 330;

/// Each column's name, the words that must accuse it (none if it is honest), and its cells.
type Columns = Vec<(String, Option<String>, Vec<f64>)>;

/// How a table is made and saved.
#[derive(Debug, Clone, Copy)]
struct Setting {
    kind: Kind,
    series: u64,
    horizon: isize,
    dropped: usize,
    written: fn(f64) -> f64,
}

const PLAIN: Setting =
    Setting { kind: Kind::Noisy, series: 3, horizon: 3, dropped: 0, written: |cell| cell };

fn three_decimals(cell: f64) -> f64 {
    (cell * 1000.0).round() / 1000.0
}

fn single(cell: f64) -> f64 {
    f64::from(cell as f32)
}

fn leak(name: &str, words: &str, cells: Vec<f64>) -> (String, Option<String>, Vec<f64>) {
    (name.into(), Some(words.into()), cells)
}

fn honest(name: &str, cells: Vec<f64>) -> (String, Option<String>, Vec<f64>) {
    (name.into(), None, cells)
}

/// Audits the columns that `make` gives for each series, which may change its target first.
#[track_caller]
fn check(setting: Setting, make: impl Fn(&mut Vec<f64>, isize) -> Columns) {
    let mut expected = BTreeMap::new();
    let series = (0..setting.series).map(|seed| {
        let mut values = setting.kind.series(seed, ROWS);
        let columns = make(&mut values, setting.horizon);
        let saved = |cells: &[f64]| map(&cells[setting.dropped..], setting.written);
        let series = NewSeries::new(seed.to_string(), date(2022, 1, 3), saved(&values));
        columns.into_iter().fold(series, |series, (name, words, cells)| {
            expected.insert(name.clone(), words);
            series.numbers(&name, Role::Observed, saved(&cells))
        })
    });
    let panel = Panel::new(Clock::daily(), series).unwrap();
    let findings = audit::table(&panel, setting.horizon as usize).unwrap();
    let fault = |(name, words): (&String, &Option<String>)| {
        let cause =
            findings.iter().find(|finding| finding.column == *name).map(|finding| &finding.cause);
        let is_right = cause
            .zip(words.as_ref())
            .map_or(cause == words.as_ref(), |(cause, words)| cause.contains(words));
        (!is_right).then(|| format!("{name}: {cause:?}, not {words:?}"))
    };
    let faults: Vec<String> = expected.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{setting:?}\n{}", faults.join("\n"));
}

/// Irregular series, whole and exact or with rows dropped and cells rounded.
fn irregular() -> [Setting; 5] {
    [
        PLAIN,
        Setting { series: 1, horizon: 1, dropped: 30, written: three_decimals, ..PLAIN },
        Setting { kind: Kind::Walk, horizon: 7, dropped: 30, written: single, ..PLAIN },
        Setting { kind: Kind::Trending, series: 2, dropped: 30, written: three_decimals, ..PLAIN },
        Setting { kind: Kind::Sparse, series: 6, dropped: 30, written: three_decimals, ..PLAIN },
    ]
}

#[test]
fn lags_and_rolling_windows_are_named_exactly() {
    check(PLAIN, |y, _| {
        let week = rolling(y, 7, mean);
        vec![
            leak("copy", "the target itself", y.clone()),
            leak("lag", "lag 2 of the target, less than the horizon of 3", shift(y, 2)),
            leak("lead", "a single value that reaches 40 steps past the target", shift(y, -40)),
            leak("week", "rolling mean of 7 that includes the target", week.clone()),
            leak(
                "short",
                "rolling mean of 7 shifted by 1, less than the horizon of 3",
                shift(&week, 1),
            ),
            leak(
                "centred",
                "centred rolling mean of 7 that reaches 3 steps past",
                shift(&week, -3),
            ),
            leak("wide", "centred rolling median of 101", shift(&rolling(y, 101, median), -50)),
            leak("variance", "rolling variance of 9", map(&rolling(y, 9, std), |std| std * std)),
            leak(
                "range",
                "rolling range of 12",
                rolling(y, 12, |window| max(window) - min(window)),
            ),
            leak("weekdays", "mean of 4 at a period of 7", by_phase(y, 7, |y| rolling(y, 4, mean))),
        ]
    });
}

#[test]
fn every_rolling_statistic_is_found_and_cleared_by_its_shift_alone() {
    for setting in irregular() {
        check(setting, |y, horizon| {
            let mut columns = Vec::new();
            for ((name, statistic), length) in STATISTICS.into_iter().zip([90, 13, 2, 10, 3, 28]) {
                let cells = rolling(y, length, statistic);
                let words = format!("rolling {name} of {length}");
                columns.push(leak(name, &words, shift(&cells, horizon - 1)));
                columns.push(honest(&format!("honest {name}"), shift(&cells, horizon)));
            }
            columns
        });
    }
}

#[test]
fn a_leak_shows_through_scales_and_logs() {
    for setting in irregular() {
        check(setting, |y, horizon| {
            let (week, level) = (rolling(y, 7, mean), y[0] + 3.3);
            vec![
                leak(
                    "scaled",
                    "mean of 7 that includes the target, rescaled",
                    map(&week, |cell| 5.0 - 40.0 * cell / level),
                ),
                leak("log", "the target itself, logged", map(y, f64::ln_1p)),
                leak("log of mean", "mean of 7", map(&week, |cell| (cell + 1.0).log10())),
                leak("mean of log", "mean of 5", rolling(&map(y, f64::ln_1p), 5, mean)),
                leak("cube", "the target itself", map(y, |cell| (cell + 10.0).powi(3))),
                honest("honest log", shift(&map(&week, f64::ln_1p), horizon)),
                honest("thousands", shift(&map(y, |cell| cell / 10.0 + 2.0), horizon)),
            ]
        });
    }
}

#[test]
fn expanding_and_exponential_windows_are_found() {
    for setting in irregular() {
        check(setting, |y, horizon| {
            let [slow, squares] =
                [y.clone(), map(y, |cell| cell * cell)].map(|y| exponential(&y, 0.1));
            let spread = squares
                .iter()
                .zip(&slow)
                .map(|(square, mean)| (square - mean * mean).max(0.0).sqrt());
            let mut kinds = vec![
                ("exponential mean", exponential(y, 0.6)),
                ("exponential standard deviation", spread.collect()),
                ("exponential mean with alpha near 0.", map(&slow, |cell| 3.0 * cell + 1.0)),
                ("expanding mean", rolling(y, ROWS, mean)),
                ("expanding sum", rolling(y, ROWS, sum)),
                ("expanding standard deviation", rolling(y, ROWS, std)),
                ("expanding maximum", rolling(y, ROWS, max)),
            ];
            // Elsewhere the median stands still, or only ever follows a trend.
            if matches!(setting.kind, Kind::Noisy | Kind::Walk) {
                kinds.push(("expanding median", rolling(y, ROWS, median)));
            }
            let both = |(name, cells): (&str, Vec<f64>)| {
                [
                    leak(name, name, shift(&cells, horizon - 1)),
                    honest(&format!("honest {name}"), shift(&cells, horizon)),
                ]
            };
            kinds.into_iter().flat_map(both).collect()
        });
    }
}

#[test]
fn filters_and_differences_are_found() {
    for setting in irregular() {
        check(setting, |y, horizon| {
            let weighted = rolling(y, 5, |window| {
                window
                    .iter()
                    .zip([1.0, 4.0, 6.0, 4.0, 1.0])
                    .map(|(y, weight)| y * weight / 16.0)
                    .sum()
            });
            let change = rolling(y, 2, |window| window[window.len() - 1] - window[0]);
            vec![
                leak("smoothed", "centred filter of 5 values", shift(&weighted, -2)),
                leak("change", "difference of 2 values that includes the target", change.clone()),
                honest("honest smoothed", shift(&weighted, horizon)),
                honest("honest change", shift(&change, horizon)),
            ]
        });
    }
}

#[test]
fn encodings_and_scalings_of_all_the_data_are_found() {
    for setting in irregular() {
        check(setting, |y, horizon| {
            let (lag, so_far) = (shift(y, horizon), |y: &[f64]| rolling(y, ROWS, mean));
            let (centre, unit, low, high) = (mean(y), std(y), min(y), max(y));
            vec![
                leak("series", "encoding: the mean", vec![centre; ROWS]),
                leak("weekday", "encoding: the mean", by_phase(y, 7, |y| vec![mean(y); y.len()])),
                leak("weekday so far", "at a period of 7 that includes", by_phase(y, 7, so_far)),
                leak("standard", "of all the data", map(&lag, |cell| (cell - centre) / unit)),
                leak("unit", "of all the data", map(&lag, |cell| (cell - low) / (high - low))),
                leak("relative", "of all the data", map(&lag, |cell| cell / centre)),
                honest("honest weekday", shift(&by_phase(y, 7, so_far), 7)),
                honest("long lag", shift(y, 28)),
            ]
        });
    }
    check(PLAIN, |y, _| {
        let months = y.chunks(30).flat_map(|month| vec![0.2 * mean(month) - 7.0; month.len()]);
        vec![leak("month", "encoding: the mean of the target over its group", months.collect())]
    });
}

#[test]
fn honest_columns_pass_on_regular_series_too() {
    for kind in [Kind::Periodic, Kind::Line, Kind::Smooth, Kind::Sparse, Kind::Trending] {
        for (dropped, written) in [(0, PLAIN.written), (30, three_decimals)] {
            check(Setting { kind, series: 2, dropped, written, ..PLAIN }, |y, horizon| {
                let time = Vec::from_iter((0..ROWS).map(|row| row as f64));
                let mut columns = vec![
                    honest("weekday", map(&time, |time| time % 7.0)),
                    honest("weekend", map(&time, |time| f64::from(time % 7.0 > 4.0))),
                    honest("month", map(&time, |time| (time / 30.0).floor())),
                    honest("weekly sine", map(&time, |time| (TAU * time / 7.0).sin())),
                    honest("yearly sine", map(&time, |time| (TAU * time / 365.25).sin())),
                    honest("time", time),
                ];
                let mut past = vec![
                    ("lag".to_owned(), y.clone()),
                    ("week ago".into(), shift(y, 7 - horizon)),
                    ("exponential".into(), exponential(y, 0.3)),
                    ("week".into(), rolling(y, 7, mean)),
                ];
                for (name, statistic) in STATISTICS {
                    past.push((format!("rolling {name}"), rolling(y, 10, statistic)));
                    past.push((format!("expanding {name}"), rolling(y, ROWS, statistic)));
                }
                columns
                    .extend(past.iter().map(|(name, cells)| honest(name, shift(cells, horizon))));
                columns
            });
        }
    }
}

#[test]
fn a_covariate_that_all_but_fixes_the_target_passes() {
    let draws = noise(99, ROWS);
    let price = map(&draws, |draw| (20.0 + 3.0 * draw).round() / 10.0);
    let weekly_price = price.iter().flat_map(|&price| [price + 0.013; 7]).take(ROWS).collect();
    let weather = map(&rolling(&draws, 40, sum), |sum| 15.0 + sum);
    let promotion = map(&draws, |draw| f64::from(draw > 1.0));
    for cause in [draws, price, weekly_price, weather, promotion] {
        for (effect, dropped) in [(2.0, 0), (-60.0, 30)] {
            check(Setting { dropped, ..PLAIN }, |y, _| {
                let errors = noise(y[0].to_bits(), ROWS);
                *y = cause
                    .iter()
                    .zip(errors)
                    .map(|(x, error)| effect * (x + 0.01 * std(&cause) * error))
                    .collect();
                let since = |row: usize| {
                    cause[..=row].iter().rev().take_while(|&&x| x < 0.5).count() as f64
                };
                vec![
                    honest("cause", cause.clone()),
                    honest("since", (0..ROWS).map(since).collect()),
                ]
            });
        }
    }
}

#[test]
fn gaps_hide_no_leak() {
    check(PLAIN, |y, horizon| {
        let (week, lag) = (rolling(y, 7, mean), shift(y, horizon));
        let is_kept = |row: usize| row % 11 != 4;
        let kept = Vec::from_iter((0..ROWS).filter(|&row| is_kept(row)).map(|row| y[row]));
        let mut over_kept = rolling(&kept, 28, mean).into_iter();
        let by_row =
            (0..ROWS).map(|row| if is_kept(row) { over_kept.next().unwrap() } else { f64::NAN });
        (0..ROWS).filter(|&row| !is_kept(row)).for_each(|row| y[row] = f64::NAN);
        vec![
            leak("week", "mean of 7", week),
            leak("rows", "mean of 28", by_row.collect()),
            honest("lag", lag),
        ]
    });
}

#[test]
fn tiny_tables_are_accepted_and_hopeless_ones_refused() {
    let table = |values: &[f64], horizon| {
        let series = NewSeries::new("a", 1, values).numbers(
            "empty",
            Role::Known,
            vec![f64::NAN; values.len()],
        );
        let series = series.numbers("size", Role::Static, [3.0]).numbers(
            "time",
            Role::Observed,
            &[1.0, 2.0, 3.0][..values.len()],
        );
        audit::table(&Panel::new(Clock::steps(), [series]).unwrap(), horizon)
            .map_err(|error| error.to_string())
    };
    for horizon in [1, 100_000] {
        assert_eq!(table(&[1e300, -1e300], horizon), Ok(vec![]));
        assert_eq!(table(&[7.0, f64::NAN, 5.0], horizon), Ok(vec![]));
    }
    assert!(table(&[7.0, 7.0], 1).unwrap_err().contains("never changes"));
    assert!(table(&[7.0, 8.0], 0).unwrap_err().contains("`horizon` is 0"));
}

#[test]
fn relative_changes_leak_unless_shifted_by_the_horizon() {
    for setting in [PLAIN, Setting { dropped: 30, written: three_decimals, ..PLAIN }] {
        check(setting, |y, horizon| {
            let change = |distance| {
                Vec::from_iter(y.iter().zip(shift(y, distance)).map(|(new, old)| new / old - 1.0))
            };
            let percent = map(&shift(&change(7), 1), |change| 100.0 * change);
            vec![
                leak("change", "relative change over 1 step that includes the target", change(1)),
                leak("percent", "relative change over 7 steps shifted by 1", percent),
                honest("earlier", shift(&change(1), horizon)),
            ]
        });
    }
}

#[test]
fn totals_across_series_leak_unless_shifted_by_the_horizon() {
    for setting in [PLAIN, Setting { dropped: 30, written: three_decimals, ..PLAIN }] {
        let all = Vec::from_iter((0..3).map(|seed| setting.kind.series(seed, ROWS)));
        let total = Vec::from_iter((0..ROWS).map(|row| all.iter().map(|y| y[row]).sum::<f64>()));
        check(setting, |_, horizon| {
            let mean = map(&shift(&total, 1), |total| total / 3.0);
            vec![
                leak("total", "total over all series that includes the target", total.clone()),
                leak("mean", "mean over all series shifted by 1", mean),
                honest("earlier", shift(&total, horizon)),
            ]
        });
    }
}
