//! Every approach in the table, from the simplest to the best.

use anyhow::Result;
use lagwise::ndarray::{Array2, Axis};
use lagwise::regress::{Predictor, Regressor, Table, Targets};
use lagwise::trees::Gbm;

use crate::arrivals::{Arrival, MINUTES_A_DAY, Problem};
use crate::features::*;

/// Predicts the asked arrivals' delays.
pub(crate) type Approach = fn(&Problem) -> Result<Vec<f64>>;

pub(crate) const RULES: [(&str, Approach); 8] = [
    ("zero", |problem| Ok(vec![0.0; problem.asked.len()])),
    ("mean", |problem| mean_by(NETWORK, problem)),
    ("mean by weekday", |problem| mean_by(WEEKDAY, problem)),
    ("mean by hour", |problem| mean_by(HOUR, problem)),
    ("mean by day", |problem| mean_by(DAY, problem)),
    ("mean by station and day", |problem| mean_by(STATION_DAY, problem)),
    ("mean by station", |problem| mean_by(STATION, problem)),
    ("mean by station and hour", |problem| mean_by(STATION_HOUR, problem)),
];

pub(crate) const MODELS: [(&str, Approach); 4] = [
    ("boosting", |problem| boost(boosting(), problem.calendar(), &Arrival::delays(&problem.known))),
    ("clipped (the write-up)", write_up),
    ("clipped, with target encodings", with_encodings),
    ("clipped, with nearby means", with_nearby_means),
];

pub(crate) const IMPROVEMENTS: [(&str, Approach); 2] =
    [("clipped (the write-up)", write_up), ("improved", improved)];

pub(crate) fn write_up(problem: &Problem) -> Result<Vec<f64>> {
    boost(boosting(), problem.calendar(), &clipped(problem))
}

fn with_encodings(problem: &Problem) -> Result<Vec<f64>> {
    let (mut columns, delays) = (problem.calendar(), clipped(problem));
    for key in [STATION, STATION_HOUR, STATION_DAY, DAY] {
        columns.push(problem.encoded(key, &delays)?);
    }
    boost(boosting(), columns, &delays)
}

fn with_nearby_means(problem: &Problem) -> Result<Vec<f64>> {
    let (mut columns, delays) = (problem.calendar(), clipped(problem));
    columns.extend(problem.nearby(STATION, &delays, [15, 60, 180, 360].map(within))?);
    columns.extend(problem.nearby(NETWORK, &delays, [10, 30].map(within))?);
    boost(boosting(), columns, &delays)
}

/// Keeps the long delays, where most of the squared error is, and looks for them in the arrivals
/// just before and after.
pub(crate) fn improved(problem: &Problem) -> Result<Vec<f64>> {
    // Nothing is half a day early: such a delay has wrapped around midnight.
    let day = MINUTES_A_DAY as f64;
    let unwrapped = |delay: f64| if delay < -day / 2.0 { delay + day } else { delay };
    let delays: Vec<f64> = problem.known.iter().map(|arrival| unwrapped(arrival.delay)).collect();

    let mut columns = problem.calendar();
    columns.extend(problem.nearby(STATION, &delays, [15, 60, 180, 360, 1440].map(within))?);
    columns.extend(problem.nearby(STATION, &delays, [-120..=0, 0..=120])?);
    columns.extend(problem.nearby(NETWORK, &delays, [10, 30, 120].map(within))?);
    columns.extend(problem.nearby(
        SERVICE,
        &delays,
        [7, 30].map(|days| within(days * MINUTES_A_DAY)),
    )?);
    columns.push(problem.encoded(STATION_HOUR, &delays)?);
    boost(boosting().max_features(0.5), columns, &delays)
}

fn boosting() -> Gbm {
    let shape = Gbm::default().trees(600).learning_rate(0.03).leaves(63).min_leaf(200);
    shape.row_fraction(0.8).max_features(0.8)
}

/// Fits to the columns' first rows, one for each target, and predicts the rest.
fn boost(settings: Gbm, columns: Vec<Column>, targets: &[f64]) -> Result<Vec<f64>> {
    let shape = (columns[0].len(), columns.len());
    let table = Array2::from_shape_fn(shape, |(row, column)| columns[column][row] as f32);
    let (known, asked) = table.view().split_at(Axis(0), targets.len());
    let model = settings.fit(Table::new(known).categorical(&[0]), &Targets::new(targets))?;
    Ok(model.predict(asked)?)
}

fn mean_by(key: Key, problem: &Problem) -> Result<Vec<f64>> {
    problem.group_means(key, &Arrival::delays(&problem.known))
}

/// The known delays without their extremes, which no feature explains.
fn clipped(problem: &Problem) -> Vec<f64> {
    problem.known.iter().map(|arrival| arrival.delay.clamp(-30.0, 150.0)).collect()
}
