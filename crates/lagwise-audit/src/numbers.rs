//! What the numbers in a file may have been through: a transform, a change of scale, and rounding.

use lagwise_core::internal::Sort;
use lagwise_window::Stat;

/// How many cells a column's precision is judged on.
const PRECISION_CELLS: usize = 2000;

/// A rising function, applied to the target before a statistic or to the statistic afterwards.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Map {
    Same,
    LogOnePlus,
    Log,
    Square,
    Root,
}

impl Map {
    pub(crate) const INNER: [Self; 3] = [Self::Same, Self::LogOnePlus, Self::Log];
    pub(crate) const OUTER: [Self; 5] =
        [Self::Same, Self::LogOnePlus, Self::Log, Self::Square, Self::Root];

    #[inline]
    pub(crate) fn apply(self, value: f64) -> f64 {
        match self {
            Self::Same => value,
            Self::LogOnePlus => value.ln_1p(),
            Self::Log => value.ln(),
            Self::Square => value * value,
            Self::Root => value.sqrt(),
        }
    }

    /// How far an error in a value moves the result.
    pub(crate) fn error(self, value: f64, error: f64) -> f64 {
        (self.apply(value + error) - self.apply(value)).abs()
    }

    pub(crate) fn is_log(self) -> bool {
        matches!(self, Self::Log | Self::LogOnePlus)
    }
}

/// How finely a column was written. Whole numbers are taken to be exact.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Precision {
    /// The step of its last decimal; 0 if it has no fixed number of them.
    pub(crate) quantum: f64,
    /// The relative error of its significant digits.
    pub(crate) relative: f64,
    pub(crate) is_whole: bool,
}

impl Precision {
    pub(crate) fn of(cells: impl Iterator<Item = f64>) -> Self {
        let mut cells: Vec<f64> = cells.filter(|cell| cell.is_normal()).collect();
        cells = spread(&cells, PRECISION_CELLS).copied().collect();
        let has_decimals = |&decimals: &i32| {
            let scaled = |cell: &f64| cell * 10_f64.powi(decimals);
            cells.iter().map(scaled).all(|cell| (cell - cell.round()).abs() <= 1e-15 * cell.abs())
        };
        let has_digits =
            |digits| cells.iter().all(|&cell| is_round(cell, digits, 1e-15 * cell.abs()));
        let decimals = (0..=8).find(has_decimals);
        let is_single = has_digits(9) || cells.iter().all(|&cell| f64::from(cell as f32) == cell);
        let relative = match decimals {
            Some(0) => 1e-12,
            _ if has_digits(6) => 5e-6,
            _ if is_single => 3e-7,
            _ => 1e-12,
        };
        let quantum = decimals
            .filter(|&decimals| decimals > 0)
            .map_or(0.0, |decimals| 0.1_f64.powi(decimals));
        Self { quantum, relative, is_whole: decimals == Some(0) }
    }

    /// The most that a cell may differ from its true value.
    pub(crate) fn slack(self, cell: f64) -> f64 {
        self.quantum / 2.0 + self.relative * cell.abs()
    }
}

/// Whether `value` is within `tolerance` of a number with so many significant digits.
pub(crate) fn is_round(value: f64, digits: i32, tolerance: f64) -> bool {
    let unit = 10_f64.powf(value.abs().log10().floor() + 1.0 - f64::from(digits));
    value.abs() <= tolerance || (value - (value / unit).round() * unit).abs() <= tolerance
}

/// At most `count` items, evenly spaced.
pub(crate) fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |index| &items[(2 * index + 1) * items.len() / (2 * count)])
}

/// The mean; NaN if there is no term.
pub(crate) fn mean(terms: impl IntoIterator<Item = f64>) -> f64 {
    let present = terms.into_iter().filter(|term| !term.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), term| (sum + term, count + 1.0));
    sum / count
}

pub(crate) fn root_mean_square(terms: impl IntoIterator<Item = f64>) -> f64 {
    mean(terms.into_iter().map(|term| term * term)).sqrt()
}

/// The sample standard deviation.
pub(crate) fn deviation(values: impl IntoIterator<Item = f64>) -> f64 {
    Stat::Std.of(&Vec::from_iter(values))
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    let count = values.len();
    let mut ranked = |rank: usize| *values.select(rank).1;
    if count == 0 { f64::NAN } else { ranked((count - 1) / 2).midpoint(ranked(count / 2)) }
}

/// -1, 0 or 1; 0 for NaN.
#[inline]
pub(crate) fn sign(value: f64) -> i32 {
    i32::from(value > 0.0) - i32::from(value < 0.0)
}

/// How often these changes go from rising to falling, or back.
pub(crate) fn turns(changes: impl Iterator<Item = f64>) -> usize {
    let mut ways: Vec<i32> = changes.map(sign).filter(|&way| way != 0).collect();
    ways.dedup();
    ways.len().saturating_sub(1)
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pub(crate) intercept: f64,
    pub(crate) slope: f64,
}

impl Line {
    /// The least-squares line through (input, output, weight) points; flat if the input is constant.
    pub(crate) fn through(points: impl Iterator<Item = (f64, f64, f64)> + Clone) -> Self {
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            points.clone().map(|(input, output, weight)| weight * term(input, output)).sum()
        };
        let weight = sum(&|_, _| 1.0);
        let centre = (sum(&|input, _| input) / weight, sum(&|_, output| output) / weight);
        let squares = sum(&|input, _| (input - centre.0).powi(2));
        let products = sum(&|input, output| (input - centre.0) * (output - centre.1));
        let slope =
            if squares > weight * (1e-13 * centre.0).powi(2) { products / squares } else { 0.0 };
        Self { intercept: centre.1 - slope * centre.0, slope }
    }

    #[inline]
    pub(crate) fn at(self, input: f64) -> f64 {
        self.intercept + self.slope * input
    }
}
