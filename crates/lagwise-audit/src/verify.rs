//! Whether a column is a given statistic of a window, to the precision that it is written with.

use std::ops::Range;

use lagwise_core::Series;

use crate::numbers::{
    Line, Map, Precision, deviation, is_round, mean, root_mean_square, sign, turns,
};
use crate::screen::{Screen, grid, search_space};
use crate::shape::{EXPANDING, Statistic, Window};
use crate::view::{Cells, View};

/// Each run is compared until the column has changed so often.
const CHANGES: usize = 200;

/// The fewest changes, beyond those that fix a scale, which rule out chance.
const FEWEST_CHANGES: usize = 6;

/// The fewest turns from rising to falling or back, where only the order of the values agrees.
const ORDER_EVIDENCE: usize = 20;

/// A column, explained.
pub(crate) struct Match<'a> {
    pub(crate) statistic: Statistic,
    pub(crate) window: Window,
    /// What was applied to the target before the statistic, and to the statistic afterwards.
    pub(crate) maps: [Map; 2],
    /// The scale after that, in each series that shows it; none if only the order agrees.
    pub(crate) lines: Vec<(Series<'a>, Line)>,
    pub(crate) is_unscaled: bool,
    error: f64,
}

impl Match<'_> {
    fn is_clearly_better(&self, other: &Self) -> bool {
        self.error < other.error / 2.0
    }

    pub(crate) fn describe(&self, view: &View<'_>) -> String {
        let is_variance = self.statistic == Statistic::Deviation && self.maps[1] == Map::Square;
        let words = self
            .window
            .describe(if is_variance { "variance" } else { self.statistic.name() }, view);
        let change = match self.maps {
            maps if maps.iter().any(|map| map.is_log()) => ", logged",
            [_, outer] if (outer != Map::Same && !is_variance) || self.error == f64::MAX => {
                ", transformed"
            }
            _ if self.is_unscaled => "",
            _ => ", rescaled",
        };
        words + change
    }
}

/// The window that explains a column best. One that leaks must be clearly better than any honest
/// one, since on a perfectly regular series the future is a copy of the past.
pub(crate) fn explain<'a>(view: &'a View<'a>, cells: &Cells) -> Option<Match<'a>> {
    let screen = Screen::new(view, cells);
    let best = |shapes: Vec<(Statistic, Window)>| {
        let matches = shapes.into_iter().flat_map(|(statistic, window)| {
            let inner =
                if statistic.commutes() || window.length == 1 { 1 } else { view.maps.len() };
            (0..inner).filter_map(move |inner| verify(view, cells, statistic, window, inner))
        });
        let plainness =
            |found: &Match<'_>| (!found.is_unscaled, found.window.length, -found.window.shift);
        matches.reduce(|best, next| {
            let is_better = next.is_clearly_better(&best)
                || !best.is_clearly_better(&next) && plainness(&next) < plainness(&best);
            if is_better { next } else { best }
        })
    };
    let search = |is_honest: bool| {
        let is_wanted = |window: &Window| (window.shift >= view.safe) == is_honest;
        let mut shapes = screen.shortlist(search_space(view).filter(is_wanted));
        shapes.extend(records(view, cells).filter(|(_, window)| is_wanted(window)));
        best(shapes)
    };
    let honest = search(true);
    let beats = |leak: &Match<'a>, honest: &Option<Match<'a>>| {
        honest.as_ref().is_none_or(|honest| leak.is_clearly_better(honest))
    };
    let Some(leak) = search(false).filter(|leak| beats(leak, &honest)) else { return honest };

    // The same window whole seasons earlier, or one with the same centre or the same oldest row.
    let Window { length, shift } = leak.window;
    let mut alibis = Vec::new();
    if length != EXPANDING {
        alibis = screen.shortlist(grid(length..length + 1, view.safe..view.longest() as isize));
        let cut = (view.safe - shift) as usize;
        let lengths = [0, cut, 2 * cut].map(|cut| length.saturating_sub(cut).max(1));
        alibis.extend(lengths.map(|length| (leak.statistic, Window { length, shift: view.safe })));
    }
    let alibi = best(alibis);
    if beats(&leak, &alibi) { Some(leak) } else { alibi }
}

/// The expanding extremes, for a column that never falls or never rises.
fn records(view: &View<'_>, cells: &Cells) -> impl Iterator<Item = (Statistic, Window)> {
    let never = |is_wrong: fn(f64, f64) -> bool| {
        !cells.runs.iter().any(|run| run.windows(2).any(|pair| is_wrong(pair[0], pair[1])))
    };
    let is_monotone =
        view.rows.are_consecutive() && never(|old, new| new < old) != never(|old, new| new > old);
    let shifts = if is_monotone { -1..view.reach() + 2 } else { 0..0 };
    shifts.flat_map(|shift| {
        [Statistic::Min, Statistic::Max]
            .map(|statistic| (statistic, Window { length: EXPANDING, shift }))
    })
}

fn verify<'a>(
    view: &View<'a>,
    cells: &Cells,
    statistic: Statistic,
    window: Window,
    inner: usize,
) -> Option<Match<'a>> {
    // Over a few rows at one end, anything smooth is a line.
    let covered: usize = cells.runs.iter().map(|column| rows(column, window).len()).sum();
    if window.length != EXPANDING && 4 * covered < cells.count {
        return None;
    }
    let outer = if inner == 0 { &Map::OUTER[..] } else { &[Map::Same] };
    let mut tallies: Vec<Tally<'a>> =
        outer.iter().map(|&outer| Tally::new(outer, cells.precision)).collect();
    let mut turns = Some(0);
    // Rounding errors average out in a mean or a spread, and add up in a sum.
    let gain = match statistic {
        Statistic::Mean | Statistic::Deviation => (window.length as f64).sqrt().recip(),
        Statistic::Sum => (window.length as f64).sqrt(),
        _ => 1.5,
    };
    for (run, column) in view.runs.iter().zip(&cells.runs) {
        let mut pairs = pairs(&run.targets[inner], column, statistic, window);
        if pairs.is_empty() {
            continue;
        }
        tallies.retain_mut(|tally| tally.add(run.series, &pairs, run.errors[inner] * gain));
        turns = turns.and_then(|turns| Some(turns + turns_in_order(&mut pairs)?));
        if tallies.is_empty() && turns.is_none() {
            return None;
        }
    }
    let found = |outer, lines, is_unscaled, error| Match {
        statistic,
        window,
        maps: [view.maps[inner], outer],
        lines,
        is_unscaled,
        error,
    };
    let is_in_order = turns >= Some(ORDER_EVIDENCE);
    let convincing = tallies.into_iter().filter(|tally| tally.is_convincing(window, is_in_order));
    match convincing.min_by(|left, right| left.error().total_cmp(&right.error())) {
        Some(tally) => {
            Some(found(tally.outer, tally.lines.clone(), tally.is_unscaled, tally.error()))
        }
        None => is_in_order.then(|| found(Map::Same, Vec::new(), false, f64::MAX)),
    }
}

/// The rows whose window lies wholly in the table. Nothing is assumed about the others, which
/// dropped rows, partial windows or filling may have made.
fn rows(column: &[f64], window: Window) -> Range<isize> {
    let first = match window.length {
        // From its first new record on, an extreme does not depend on dropped rows.
        EXPANDING => {
            let start = (window.shift - 1).max(0);
            let later = column.windows(2).skip(start as usize);
            start + 1 + later.take_while(|pair| sign(pair[1] - pair[0]) == 0).count() as isize
        }
        length => (length as isize - 1 + window.shift).max(0),
    };
    first..column.len() as isize + window.shift.min(0)
}

/// (Statistic, cell) at those rows; where there are enough, only at those whose window has no gap.
fn pairs(targets: &[f64], column: &[f64], statistic: Statistic, window: Window) -> Vec<(f64, f64)> {
    let (mut at, mut whole, mut gapped) =
        (statistic.slide(targets, window.length), Vec::new(), Vec::new());
    let (mut changes, mut latest_gap, mut scanned) = (0, None, 0);
    for row in rows(column, window) {
        let count = (row - window.shift + 1) as usize;
        latest_gap = (scanned..count).rfind(|&earlier| targets[earlier].is_nan()).or(latest_gap);
        scanned = count;
        let pair = (at(count), column[row as usize]);
        if pair.0.is_nan() || pair.1.is_nan() {
            continue;
        }
        let pairs = if latest_gap.is_some_and(|gap| count - gap <= window.length) {
            &mut gapped
        } else {
            &mut whole
        };
        changes += usize::from(pairs.last().is_some_and(|last: &(f64, f64)| last.1 != pair.1));
        pairs.push(pair);
        if changes == CHANGES {
            break;
        }
    }
    if whole.len() < FEWEST_CHANGES && gapped.len() > 4 * FEWEST_CHANGES { gapped } else { whole }
}

/// If the cells are in the statistic's order or its reverse, with few more ties: how often they
/// turned from rising to falling or back. This finds any monotone transform.
fn turns_in_order(pairs: &mut [(f64, f64)]) -> Option<usize> {
    let turns = turns(pairs.windows(2).map(|pair| pair[1].1 - pair[0].1));
    pairs.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
    let way = (pairs[pairs.len() - 1].1 - pairs[0].1).signum();
    let differs = |old: f64, new: f64| (new - old).abs() > 1e-9 * old.abs().max(new.abs());
    let (mut steps, mut ties) = (0, 0);
    for pair in pairs.windows(2) {
        let (is_step, is_move) = (differs(pair[0].0, pair[1].0), differs(pair[0].1, pair[1].1));
        if is_move && (!is_step || way * (pair[1].1 - pair[0].1) < 0.0) {
            return None;
        }
        steps += usize::from(is_step);
        ties += usize::from(is_step && !is_move);
    }
    (5 * ties <= steps).then_some(turns)
}

/// How a column fits one transform of a statistic, with a line of its own in each run.
struct Tally<'a> {
    outer: Map,
    precision: Precision,
    lines: Vec<(Series<'a>, Line)>,
    /// Whether the lines are not needed.
    is_unscaled: bool,
    /// Whether the column's own rounding is not needed.
    is_exact: bool,
    has_odd_value: bool,
    changes: usize,
    rows: f64,
    /// The rows that are further from their line than the column's rounding could put them.
    strays: f64,
    residual_squares: f64,
    varying_squares: f64,
    /// The sum of squares of residuals that floating point alone could cause.
    floor_squares: f64,
}

impl<'a> Tally<'a> {
    fn new(outer: Map, precision: Precision) -> Self {
        Self {
            outer,
            precision,
            lines: Vec::new(),
            is_unscaled: true,
            is_exact: true,
            has_odd_value: false,
            changes: 0,
            rows: 0.0,
            strays: 0.0,
            residual_squares: 0.0,
            varying_squares: 0.0,
            floor_squares: 0.0,
        }
    }

    /// Counts a run in, unless it does not fit. `error` is what the target's rounding does to the statistic.
    fn add(&mut self, series: Series<'a>, pairs: &[(f64, f64)], error: f64) -> bool {
        let points: Vec<_> =
            pairs.iter().map(|&(value, cell)| (self.outer.apply(value), cell, 1.0)).collect();
        if points.iter().any(|point| !point.0.is_finite()) {
            return false;
        }
        let (line, cells) =
            (Line::through(points.iter().copied()), || points.iter().map(|point| point.1));
        let residuals = || points.iter().map(|&(input, cell, _)| cell - line.at(input));
        let (residual, varying) = (root_mean_square(residuals()), deviation(cells()).max(0.0));
        let floor = 1e-6 * varying + self.precision.relative * root_mean_square(cells());
        let inherited = mean(pairs.iter().map(|pair| self.outer.error(pair.0, error)));
        let (fine, coarse) = (floor + line.slope.abs() * inherited, 0.55 * self.precision.quantum);
        let fits = residual <= fine + coarse;
        if !fits {
            return false;
        }
        self.is_exact &= residual <= fine;
        self.is_unscaled &= root_mean_square(points.iter().map(|point| point.1 - point.0))
            <= floor + inherited + coarse;
        self.has_odd_value |= !is_round(points[0].1, 3, floor);
        let changes = pairs.windows(2).filter(|pair| (pair[1].1 - pair[0].1).abs() > floor).count();
        self.changes += changes;
        self.lines.extend((changes > 0).then_some((series, line)));
        let rows = pairs.len() as f64;
        self.rows += rows;
        self.strays += residuals().filter(|residual| residual.abs() > fine + coarse).count() as f64;
        self.residual_squares += rows * residual * residual;
        self.varying_squares += rows * varying * varying;
        self.floor_squares += rows * floor * floor;
        true
    }

    fn error(&self) -> f64 {
        (self.residual_squares.max(self.floor_squares) / self.rows).sqrt()
    }

    fn is_convincing(&self, window: Window, is_in_order: bool) -> bool {
        // An extreme's pairs begin at a change, which counts too.
        let changes = self.changes + usize::from(window.length == EXPANDING && self.rows > 0.0);
        if self.is_unscaled && changes >= if self.has_odd_value { 1 } else { 2 } {
            return true;
        }
        // A price in steps of 0.1 can predict the target to within a step. Rounding differs from
        // such noise in being small beside the column's spread, or in filling one step evenly.
        let quantum = self.precision.quantum;
        let is_fine = (self.varying_squares / self.rows).sqrt() >= 100.0 * quantum;
        let is_even = self.strays <= self.rows / 100.0 && self.error() >= 0.2 * quantum;
        self.changes >= self.lines.len() + FEWEST_CHANGES
            && self.residual_squares <= self.varying_squares / 100.0
            && (self.is_exact || is_in_order || is_fine || is_even)
    }
}
