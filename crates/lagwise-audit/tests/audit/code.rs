use std::cell::Cell;

use lagwise_audit as audit;
use lagwise_core::{Clock, NewSeries, Panel, Result, Role, Series, Time, jiff::civil::date};
use lagwise_window::features::{self as feature, *};
use lagwise_window::{Calendar, Encoding, Feature, LagTable, Pool, Stat};

use crate::plain::{self, Kind, STATISTICS, map, mean, noise, shift, std};

const ROWS: usize = 140;
const HORIZON: usize = 3;

fn panel() -> Panel {
    let clock = Clock::daily();
    let start = clock.tick(date(2023, 5, 1)).unwrap();
    let series = (0..).zip([Kind::Noisy, Kind::Trending, Kind::Sparse]).map(|(seed, kind)| {
        let time = |row: i64| clock.time(start + row).unwrap();
        let outlook = |ahead: i64| {
            let values = noise(seed + 10 * ahead as u64, ROWS).into_iter().zip(0..);
            values.map(move |(value, row)| (time(row), time(row - ahead), value))
        };
        NewSeries::new(format!("{kind:?}"), time(0), kind.series(seed, ROWS))
            .categories("region", Role::Static, [["north", "south"][seed as usize % 2]])
            .numbers("price", Role::Known, noise(seed + 100, ROWS))
            .numbers("weather", Role::Observed, noise(seed + 200, ROWS))
            .categories(
                "sky",
                Role::Observed,
                noise(seed, ROWS).iter().map(|&draw| if draw > 0.0 { "sun" } else { "rain" }),
            )
            .versions::<Time>("outlook", outlook(1).chain(outlook(5)))
    });
    Panel::new(clock.clone(), series).unwrap()
}

/// The audit's words on one column that `make` computes from a whole series.
fn words(make: impl Fn(Series<'_>) -> Vec<f64>) -> Option<String> {
    let build = |panel: &Panel| -> Result<LagTable> {
        let mut table = LagTable::build(panel, [lookback(1)], HORIZON)?;
        let columns: Vec<Vec<f64>> = panel.iter().map(&make).collect();
        for (cell, key) in table.values.iter_mut().zip(table.keys.iter()) {
            *cell = columns[key.series][panel.series(key.series).position(key.tick).unwrap()];
        }
        Ok(table)
    };
    audit::code(&panel(), build).unwrap().pop().map(|finding| finding.cause)
}

fn every_feature() -> Vec<Feature> {
    use Stat::*;
    let stats =
        [Mean, Sum, Std, Min, Max, Median, Quantile(0.9), Slope, Autocorrelation(1), ZeroShare];
    let windows = stats
        .into_iter()
        .flat_map(|stat| [rolling(stat, 10), expanding(stat), seasonal(stat, 7, 4)]);
    let others = [
        lookback(3),
        lag(7),
        difference(2),
        ewm(0.3),
        drift(14),
        since_non_zero(),
        seasonal_lag(7, 2),
        seasonal_index(7, 3),
        seasonal_walk(7, 2, 3),
        target_encoding("region"),
        calendar(Calendar::Weekday, Encoding::Cyclic),
        calendar(Calendar::Day, Encoding::Integer),
        fourier(365.25, 1),
        phase(7),
        step(),
        age(),
        series_id(),
        rolling_mean(5).over(Pool::Sum, &["region"]),
        rolling_mean(6).of("weather"),
        covariate("price").relative(7),
    ];
    windows
        .chain(others)
        .chain(["weather", "sky", "outlook", "region"].map(feature::covariate))
        .collect()
}

#[test]
fn neither_form_accuses_a_feature_of_this_crate() {
    let (panel, build) =
        (panel(), |panel: &Panel| LagTable::build(panel, every_feature(), HORIZON));
    assert_eq!(audit::code(&panel, build).unwrap(), []);

    let table = build(&panel).unwrap();
    let keys = Vec::from_iter(table.keys.iter());
    let written = panel.iter().map(|series| {
        let rows =
            Vec::from_iter((0..keys.len()).filter(|&row| keys[row].series == series.index()));
        let start = panel.clock().time(keys[rows[0]].tick).unwrap();
        let series = NewSeries::new(
            series.id(),
            start,
            Vec::from_iter(rows.iter().map(|&row| table.target[row])),
        );
        table.names.iter().zip(table.values.columns()).fold(series, |series, (name, cells)| {
            series.numbers(name, Role::Observed, Vec::from_iter(rows.iter().map(|&row| cells[row])))
        })
    });
    assert_eq!(audit::table(&Panel::new(Clock::daily(), written).unwrap(), HORIZON).unwrap(), []);
}

#[test]
fn every_window_that_is_shifted_too_little_is_named() {
    let windows =
        STATISTICS.into_iter().flat_map(|(_, statistic)| [(7, statistic), (ROWS, statistic)]);
    for (length, statistic) in windows {
        let shifted =
            |by| words(|series| shift(&plain::rolling(series.values(), length, statistic), by));
        assert_eq!(shifted(2).unwrap(), "reads the target up to 1 step after its origin");
        assert_eq!(shifted(3), None);
    }
    let exponential = words(|series| plain::exponential(series.values(), 0.2));
    assert_eq!(exponential.unwrap(), "reads the target up to 3 steps after its origin");
    let centred = words(|series| shift(&plain::rolling(series.values(), 5, mean), -2));
    assert_eq!(centred.unwrap(), "reads the target up to 5 steps after its origin");
}

#[test]
fn an_encoding_or_scaling_of_all_the_data_is_named() {
    let encoding = words(|series| plain::by_phase(series.values(), 7, |y| vec![mean(y); y.len()]));
    let scaling =
        words(|series| map(&shift(series.values(), 3), |value| value / std(series.values())));
    for cause in [encoding, scaling] {
        assert_eq!(
            cause.unwrap(),
            "reads the target over all the data, as an encoding or a scaling does"
        );
    }
}

#[test]
fn only_a_known_covariate_may_be_read_at_the_target_time() {
    let read = |name: &str| {
        words(|series| series.covariate(series.panel().covariate(name).unwrap()).to_vec())
    };
    assert_eq!(read("price"), None);
    for name in ["weather", "sky"] {
        assert_eq!(
            read(name).unwrap(),
            format!("reads the observed covariate {name:?} up to 3 steps after its origin")
        );
    }
    let latest = words(|series| {
        let versions = series.versions(series.panel().covariate("outlook").unwrap());
        versions.chunks(2).map(|both| both[1].value).collect()
    });
    assert_eq!(
        latest.unwrap(),
        r#"reads the issued covariate "outlook" up to 2 steps after its origin"#
    );
}

#[test]
fn code_that_does_not_repeat_itself_is_refused() {
    let builds = Cell::new(0.0);
    let outcome = audit::code(&panel(), |panel| {
        let mut table = LagTable::build(panel, [lookback(1)], 1)?;
        table.values.fill(builds.replace(builds.get() + 1.0));
        Ok(table)
    });
    assert!(outcome.unwrap_err().to_string().contains("differs between two builds"));
}
