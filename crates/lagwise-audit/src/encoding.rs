//! A column that holds, for each group of rows, a statistic of those very rows' targets.
//!
//! The groups need not be known: they are the rows that share a value of the column.

use lagwise_core::internal::Sort;
use lagwise_core::{Covariate, Panel};

use crate::dropped::{Dropped, Values};
use crate::numbers::{Line, Map, Precision, is_round, mean, spread};
use crate::shape::Statistic;
use crate::view::{LONGEST_SEASON, View, cell};

/// The most groups that are looked at.
const GROUPS: usize = 256;

/// The most that the groups' mean squared error may be, in units of what dropped rows allow.
const LARGEST_ERROR: f64 = 0.3;

/// The chance that a real cause of the target is taken for a rescaled encoding is below this.
const SIGNIFICANCE: f64 = 0.01;

/// A group's value in the column, and its targets.
type Group = (f64, Values);

/// A group's value in the column, its statistic, and how far the two may be apart.
type Point = (f64, f64, f64);

pub(crate) fn explain(
    panel: &Panel,
    view: &View<'_>,
    column: &Covariate,
    dropped: Dropped,
) -> Option<String> {
    use Statistic::*;
    let cells = view.cells(column);
    let precision = cells.precision;
    // Whole numbers are calendar parts and counts, which are often near a mean by chance.
    let dropped = if precision.is_whole { Dropped::None } else { dropped };
    let groups = groups(panel, column, cells.runs.concat(), dropped)?;
    let is_odd = |group: &Group| !precision.is_whole && !is_round(group.0, 2, 0.0);
    if groups.len() < 5 && !groups.iter().any(is_odd) {
        return None;
    }
    let describe = |statistic: Statistic, change: &str| {
        let cause = "of the target over its group in all the data, later targets included";
        format!("encoding: the {} {cause}{change}", statistic.name())
    };
    let target_error = view.runs.iter().map(|run| run.errors[0]).fold(0.0, f64::max);

    for &inner in view.maps.iter().take(if precision.is_whole { 1 } else { usize::MAX }) {
        let groups: Vec<Group> = groups
            .iter()
            .map(|(cell, values)| (*cell, values.map(|value| inner.apply(value))))
            .collect();
        let (statistics, outers) = match inner {
            Map::Same => (&[Mean, Median, Min, Max, Deviation][..], &view.maps[..]),
            _ => (&[Mean][..], &[Map::Same][..]),
        };
        for &statistic in statistics {
            if statistic.commutes() && recurs(&groups, statistic) {
                continue;
            }
            let estimates: Vec<(f64, f64)> =
                groups.iter().map(|group| group.1.estimate(statistic)).collect();
            for &outer in outers {
                let point = |(group, &(value, tolerance)): (&Group, &(f64, f64))| {
                    let shared =
                        if statistic == Mean { (group.1.kept.len() as f64).sqrt() } else { 1.0 };
                    let tolerance = tolerance + 2.0 * target_error / shared + 1e-9 * value.abs();
                    (group.0, outer.apply(value), outer.error(value, tolerance))
                };
                let points: Vec<Point> = groups.iter().zip(&estimates).map(point).collect();
                let logged = if inner.is_log() || outer.is_log() { ", logged" } else { "" };
                if is_near(&points, Line { intercept: 0.0, slope: 1.0 }, precision) {
                    return Some(describe(statistic, logged));
                }
                if statistic == Mean
                    && !precision.is_whole
                    && is_rescaled(&groups, &points, outer, precision)
                {
                    return Some(describe(statistic, ", rescaled"));
                }
            }
        }
    }
    None
}

/// The groups of some of the column's values whose targets vary, if those are most of them.
fn groups(
    panel: &Panel,
    column: &Covariate,
    mut cells: Vec<f64>,
    dropped: Dropped,
) -> Option<Vec<Group>> {
    cells.retain(|cell| !cell.is_nan());
    cells.order();
    cells.dedup();
    let mut groups: Vec<Group> =
        spread(&cells, GROUPS).map(|&cell| (cell, Values::default())).collect();
    for series in panel.iter().filter(|series| !repeats(series.values())) {
        let early = dropped.rows(series.len());
        for (position, &target) in series.values().iter().enumerate() {
            let cell = cell(series, column, position);
            let place = groups.partition_point(|group| group.0 < cell);
            if let Some(group) = groups.get_mut(place).filter(|group| group.0 == cell) {
                group.1.push(target, position < early);
            }
        }
    }
    if matches!(dropped, Dropped::Likely(_)) {
        groups.iter_mut().for_each(|group| group.1.allow_for_one_dropped());
    }
    let count = groups.len();
    groups.retain(|(_, values)| values.kept.iter().any(|&target| target != values.kept[0]));
    (2 * groups.len() >= count.max(1)).then_some(groups)
}

/// Whether the values repeat exactly, so that one past season gives any statistic of them all.
fn repeats(values: &[f64]) -> bool {
    let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
    let is_period = |period: usize| {
        !values.iter().zip(&values[period..]).any(|(old, new)| (new - old).abs() > 1e-9 * size)
    };
    (1..=LONGEST_SEASON.min(values.len() / 2)).any(is_period)
}

/// Whether most groups reach their extreme more than once, so that the past may have shown it.
fn recurs(groups: &[Group], extreme: Statistic) -> bool {
    let recurs = |(_, values): &&Group| {
        let value = values.estimate(extreme).0;
        values.kept.iter().filter(|&&target| target == value).count() > 1
    };
    2 * groups.iter().filter(recurs).count() > groups.len()
}

/// Whether the line turns the cells into the statistics. A few groups may miss, since the dropped
/// rows may have been theirs alone.
fn is_near(points: &[Point], line: Line, precision: Precision) -> bool {
    let miss = |&(cell, value, tolerance): &Point| {
        let allowed = tolerance + 2.0 * line.slope.abs() * precision.slack(cell);
        let miss = (line.at(cell) - value) / allowed.max(f64::MIN_POSITIVE);
        (miss * miss).min(f64::MAX)
    };
    let mut misses: Vec<f64> = points.iter().map(miss).collect();
    misses.order();
    let kept = &misses[..points.len() - points.len() / if points.len() < 20 { 8 } else { 4 }];
    // One group alone may use its whole allowance.
    mean(kept.iter().copied())
        <= LARGEST_ERROR + (1.0 - LARGEST_ERROR) / (kept.len() as f64).powi(2)
}

/// Whether a line fits the groups' means far better than their sampling error allows.
///
/// A real cause, such as a price, can put the means near a line too. But then they stray from it
/// as much as the means of a group's odd and even rows differ from each other.
fn is_rescaled(groups: &[Group], points: &[Point], outer: Map, precision: Precision) -> bool {
    let least = points
        .iter()
        .map(|point| point.2)
        .filter(|&tolerance| tolerance > 0.0)
        .fold(f64::INFINITY, f64::min);
    let line =
        Line::through(points.iter().map(|&(cell, value, tolerance)| {
            (cell, value, (least / tolerance.max(least)).powi(2))
        }));
    if points.len() < 4 || !is_near(points, line, precision) {
        return false;
    }
    let scatter = |values: Vec<f64>| {
        let points = groups
            .iter()
            .zip(&values)
            .map(|(group, &value)| (group.0, value, group.1.kept.len() as f64));
        let line = Line::through(points.clone());
        points.map(|(cell, value, weight)| weight * (value - line.at(cell)).powi(2)).sum::<f64>()
    };
    let contrast = |(_, values): &Group| {
        let half = |start: usize| mean(values.kept.iter().copied().skip(start).step_by(2));
        let gap = (half(0) - half(1)) / 2.0;
        gap.signum() * outer.error(half(0).midpoint(half(1)), gap.abs())
    };
    let sampling = scatter(groups.iter().map(contrast).collect());
    let size: f64 = groups
        .iter()
        .zip(points)
        .map(|(group, point)| group.1.kept.len() as f64 * point.1 * point.1)
        .sum();
    let ratio = (scatter(points.iter().map(|point| point.1).collect()) + 1e-24 * size) / sampling;
    // Chernoff's bound on the F distribution.
    ratio < 0.5
        && (4.0 * ratio / (1.0 + ratio).powi(2)).powf((points.len() - 2) as f64 / 2.0)
            < SIGNIFICANCE
}
