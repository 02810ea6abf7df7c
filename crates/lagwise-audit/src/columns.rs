//! The audit of a finished table: which explanations are tried on its columns, and in what order.

use std::sync::LazyLock;

use lagwise_core::internal::parallel;
use lagwise_core::{Covariate, Error, Panel, Result, Role, Series, Task};

use crate::dropped::Dropped;
use crate::filter::Filters;
use crate::finding::Finding;
use crate::mixes::Mixes;
use crate::running::{Curves, Verdict};
use crate::scaling::Scaling;
use crate::shape::EXPANDING;
use crate::verify::{self, Match};
use crate::view::{self, Cells, Rows, View};
use crate::{encoding, expanding_median};

/// The seasons along which windows are looked for where time is a bare number.
const COMMON_PERIODS: [usize; 3] = [7, 12, 24];

/// The most columns by whose values rows are grouped, and the most values of one.
const GROUPING_COLUMNS: usize = 6;
const GROUPING_LEVELS: usize = 32;

/// What is known of a column so far.
#[derive(PartialEq)]
enum State {
    Open,
    Honest,
    Leak(String),
}

/// Names each column of a table that is computed from the target later than `horizon` steps before
/// its row, and says how. The panel's covariates are the columns, with one row a target time.
///
/// It recognises lags; rolling, expanding and exponential windows; filters; ratios; totals across
/// series; and encodings and scalings of all the data, also when these are logged, rescaled or
/// rounded and the first rows are gone. A column that merely predicts the target well is not
/// accused, nor is one that an honest window explains equally well. The findings are in the order
/// of the columns' names.
pub fn table(panel: &Panel, horizon: usize) -> Result<Vec<Finding>> {
    Task::horizon(horizon).check(0)?;
    let sample = view::sample(panel);
    if sample.is_empty() {
        return Err(Error::Data(
            "the target never changes within a series, so no leak could show".into(),
        ));
    }
    let is_numeric =
        |column: &&Covariate| column.levels().is_none() && column.role() != Role::Issued;
    let columns: Vec<&Covariate> = panel.covariates().iter().filter(is_numeric).collect();
    let view = View::new(&sample, Rows::All, horizon);
    let windows = parallel::map(&columns, |column| verify::explain(&view, &view.cells(column)));
    let dropped = dropped(&view, &columns, &windows);

    // On a pure curve or season, anything smooth is some function of the future. There, only
    // a column that equals a leaking window outright is accused.
    let targets = Cells::new(view.runs.iter().map(|run| run.targets[0].clone()).collect());
    let is_regular = Filters::new(&view, &targets).is_foreseeable();

    let curves = Curves::new(&view);
    let mixes = LazyLock::new(|| Mixes::new(panel, &view));
    let judge = |(&column, window): (&&Covariate, &Option<Match<'_>>)| {
        let cells = view.cells(column);
        let scaling = Scaling { panel, column, precision: cells.precision };
        let otherwise = match window {
            Some(found) if is_regular && !found.is_unscaled => return State::Honest,
            Some(found) => return of_window(found, &view, &scaling, dropped),
            None if is_regular => State::Honest,
            None => State::Open,
        };
        let as_curve = match curves.judge(&cells) {
            Some(Verdict::Leak(cause)) if !is_regular => Some(cause),
            Some(Verdict::Honest) => scaling.of_curve(&sample),
            _ => None,
        };
        as_curve
            .or_else(|| (!is_regular).then(|| mixes.leak(&cells))?)
            .or_else(|| encoding::explain(panel, &view, column, dropped))
            .map_or(otherwise, State::Leak)
    };
    let mut states: Vec<State> = parallel::map(columns.iter().zip(&windows), judge);

    let is_window = |column: &Covariate| {
        let mut explained = columns.iter().zip(&windows).filter(|(_, window)| window.is_some());
        explained.any(|(other, _)| other.name() == column.name())
    };
    for rows in other_rows(panel, &sample, &view, is_window) {
        if !states.contains(&State::Open) {
            break;
        }
        let view = View::new(&sample, rows, horizon);
        let curves = Curves::new(&view);
        let open = columns.iter().zip(&mut states).filter(|(_, state)| **state == State::Open);
        parallel::map(Vec::from_iter(open), |(column, state)| {
            *state = along(panel, column, &view, &curves, dropped)
        });
    }
    let finding = |(column, state): (&Covariate, State)| {
        let cause = match state {
            State::Leak(cause) => cause,
            State::Open => {
                let cells = view.cells(column);
                Filters::new(&view, &cells)
                    .leak()
                    .or_else(|| expanding_median::explain(&view, &cells))?
            }
            State::Honest => return None,
        };
        Some(Finding { column: column.name().to_owned(), cause })
    };
    Ok(parallel::map(columns.into_iter().zip(states), finding).into_iter().flatten().collect())
}

/// A column that is a window of the target leaks by its shift, or else by its scale.
fn of_window(found: &Match<'_>, view: &View<'_>, scaling: &Scaling<'_>, dropped: Dropped) -> State {
    if found.window.shift < view.safe {
        return State::Leak(found.describe(view));
    }
    scaling.of_window(found, dropped).map_or(State::Honest, State::Leak)
}

/// What a column is as a window along another view's runs.
fn along(
    panel: &Panel,
    column: &Covariate,
    view: &View<'_>,
    curves: &Curves<'_>,
    dropped: Dropped,
) -> State {
    let cells = view.cells(column);
    let scaling = Scaling { panel, column, precision: cells.precision };
    match verify::explain(view, &cells) {
        Some(found) => of_window(&found, view, &scaling, dropped),
        None => match curves.judge(&cells) {
            Some(Verdict::Leak(cause)) => State::Leak(cause),
            Some(Verdict::Honest) | None => State::Open,
        },
    }
}

/// What the recognised windows tell about dropped rows.
fn dropped(view: &View<'_>, columns: &[&Covariate], windows: &[Option<Match<'_>>]) -> Dropped {
    let mut reach = 0;
    for (column, found) in columns.iter().zip(windows) {
        let window = found.as_ref().map(|found| found.window);
        let Some(window) = window.filter(|window| window.length != EXPANDING) else { continue };
        let back = window.length.saturating_add_signed(window.shift - 1);
        let starts_empty =
            |run: &view::Run<'_>| (0..back).all(|row| view::cell(run.series, column, row).is_nan());
        if back > 0 && view.runs.iter().all(starts_empty) {
            return Dropped::None;
        }
        reach = reach.max(back);
    }
    Dropped::Likely(reach)
}

/// The other orders of rows that windows are commonly taken along.
fn other_rows<'a>(
    panel: &'a Panel,
    sample: &[Series<'_>],
    view: &View<'_>,
    is_window: impl Fn(&Covariate) -> bool,
) -> Vec<Rows<'a>> {
    let has_gaps = sample.iter().any(|series| series.values().iter().any(|value| value.is_nan()));
    let periods = panel.clock().seasons().unwrap_or_else(|| COMMON_PERIODS.to_vec());
    let is_grouping = |column: &&Covariate| {
        let cells = view.cells(column);
        let varies =
            cells.runs.iter().any(|run| run.windows(2).any(|pair| (pair[1] - pair[0]).abs() > 0.0));
        let mut levels: Vec<u64> = cells.runs.iter().flatten().map(|cell| cell.to_bits()).collect();
        levels.sort_unstable();
        levels.dedup();
        varies && cells.precision.is_whole && levels.len() <= GROUPING_LEVELS
    };
    let groupings =
        panel.covariates().iter().filter(|column| !is_window(column)).filter(is_grouping);
    (has_gaps.then_some(Rows::Present).into_iter())
        .chain(periods.into_iter().map(Rows::Period))
        .chain(groupings.take(GROUPING_COLUMNS).map(Rows::Alike))
        .collect()
}
