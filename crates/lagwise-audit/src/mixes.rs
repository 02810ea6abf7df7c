//! Columns that no window of one series gives: a ratio of two targets, or a total across series.

use std::collections::HashMap;

use lagwise_core::{Covariate, Panel, Role, Series};

use crate::finding::steps;
use crate::numbers::{Precision, spread};
use crate::shape::describe;
use crate::view::{Cells, View, cell};

/// The most rows that are compared, and the fewest that must match far more finely than they move.
const ROWS: usize = 400;
const FEWEST_ROWS: usize = 12;

/// The distances between a ratio's two targets that are tried besides those of up to a month.
const LONG_DISTANCES: [isize; 6] = [48, 52, 96, 168, 364, 365];

/// The scale and offset of a ratio, a relative change, and each as a percentage.
const RATIO_FORMS: [(f64, f64); 4] = [(1.0, 0.0), (1.0, -1.0), (100.0, 0.0), (100.0, -100.0)];

/// The most static columns by which series are grouped.
const GROUPINGS: usize = 6;

/// A number, and the most that rounding may have moved it.
#[derive(Clone, Copy, Default)]
struct Rounded {
    value: f64,
    slack: f64,
}

impl Rounded {
    fn over(self, divisor: Self) -> Self {
        let value = self.value / divisor.value;
        Self { value, slack: (self.slack + value.abs() * divisor.slack) / divisor.value.abs() }
    }

    fn rescaled(self, (scale, offset): (f64, f64)) -> Self {
        Self { value: scale * self.value + offset, slack: scale * self.slack }
    }
}

/// The sum and the number of the targets at each tick, in each group of series.
struct Totals<'a> {
    by: Option<&'a Covariate>,
    sums: HashMap<(u64, i64), (Rounded, f64)>,
}

impl<'a> Totals<'a> {
    fn new(panel: &Panel, by: Option<&'a Covariate>, precision: Precision) -> Self {
        let mut totals = Self { by, sums: HashMap::new() };
        for series in panel.iter() {
            let present = series.values().iter().enumerate().filter(|(_, value)| !value.is_nan());
            for (position, &value) in present {
                let (sum, count) = totals.sums.entry(totals.key(series, position)).or_default();
                sum.value += value;
                sum.slack += precision.slack(value);
                *count += 1.0;
            }
        }
        totals
    }

    fn key(&self, series: Series<'_>, position: usize) -> (u64, i64) {
        (self.by.map_or(0, |column| cell(series, column, 0).to_bits()), series.tick(position))
    }
}

/// What the columns of one table are compared with.
pub(crate) struct Mixes<'a> {
    view: &'a View<'a>,
    precision: Precision,
    totals: Vec<Totals<'a>>,
}

impl<'a> Mixes<'a> {
    /// `view` must run along every step.
    pub(crate) fn new(panel: &'a Panel, view: &'a View<'a>) -> Self {
        let targets = view.runs.iter().flat_map(|run| &run.targets[0]);
        let precision = Precision::of(targets.copied());
        let is_grouping =
            |column: &&Covariate| column.role() == Role::Static && column.levels().is_some();
        let groupings = panel.covariates().iter().filter(is_grouping).take(GROUPINGS).map(Some);
        let totals = [None].into_iter().chain(groupings).filter(|_| panel.len() > 1);
        let totals = totals.map(|by| Totals::new(panel, by, precision)).collect();
        Self { view, precision, totals }
    }

    /// The leaking ratio or total that a column equals.
    pub(crate) fn leak(&self, cells: &Cells) -> Option<String> {
        let rows: Vec<(usize, usize)> = spread(&cells.moves(), ROWS).copied().collect();
        (-1..self.view.reach()).find_map(|shift| {
            let column = Shifted { view: self.view, cells, rows: &rows, shift };
            let subject = self.ratio(&column).or_else(|| self.total(&column))?;
            Some(describe(&subject, shift, self.view))
        })
    }

    fn target(&self, series: Series<'_>, position: usize) -> Option<Rounded> {
        let value = *series.values().get(position)?;
        Some(Rounded { value, slack: self.precision.slack(value) })
    }

    fn ratio(&self, column: &Shifted<'_>) -> Option<String> {
        let distance = (1..=31).chain(LONG_DISTANCES).find(|&distance| {
            RATIO_FORMS.into_iter().any(|form| {
                column.equals(|series, position| {
                    let earlier = self.target(series, position.checked_add_signed(-distance)?)?;
                    Some(self.target(series, position)?.over(earlier).rescaled(form))
                })
            })
        })?;
        Some(format!("relative change over {}", steps(distance as i64)))
    }

    fn total(&self, column: &Shifted<'_>) -> Option<String> {
        self.totals.iter().find_map(|totals| {
            let equals = |make: fn(Rounded, Rounded, f64) -> Rounded| {
                column.equals(|series, position| {
                    let &(sum, count) = totals.sums.get(&totals.key(series, position))?;
                    Some(make(self.target(series, position)?, sum, count))
                })
            };
            let kind = if equals(|_, sum, _| sum) {
                "total"
            } else if equals(|_, sum, count| sum.rescaled((1.0 / count, 0.0))) {
                "mean"
            } else if equals(|own, sum, _| own.over(sum)) {
                "share of the total"
            } else {
                return None;
            };
            Some(match totals.by {
                Some(by) => format!("{kind} over the series of one {:?}", by.name()),
                None => format!("{kind} over all series"),
            })
        })
    }
}

/// Some rows at which a column moves, to be compared with what lies `shift` steps before them.
struct Shifted<'a> {
    view: &'a View<'a>,
    cells: &'a Cells,
    rows: &'a [(usize, usize)],
    shift: isize,
}

impl Shifted<'_> {
    /// Whether every cell is what `expected` gives for a series and position, where it gives any.
    fn equals(&self, expected: impl Fn(Series<'_>, usize) -> Option<Rounded>) -> bool {
        let mut telling = 0;
        for &(run, row) in self.rows {
            let found = row.checked_add_signed(-self.shift);
            let found = found.and_then(|position| expected(self.view.runs[run].series, position));
            let Some(found) = found.filter(|found| found.value.is_finite()) else { continue };
            let cells = &self.cells.runs[run];
            let slack = 2.0 * (found.slack + self.cells.precision.slack(cells[row]));
            if (found.value - cells[row]).abs() > slack {
                return false;
            }
            telling += usize::from((cells[row] - cells[row - 1]).abs() > 4.0 * slack);
        }
        telling >= FEWEST_ROWS
    }
}
