//! Expanding and exponential windows.
//!
//! Their values depend on rows that may have been dropped, so they cannot be recomputed. But how
//! each new target bends them can, up to a gain that changes slowly; so the column's second
//! differences are compared with each curve's, a few rows at a time.

use std::ops::Range;

use crate::numbers::{median, sign};
use crate::shape::{EXPANDING, Statistic, describe};
use crate::view::{Cells, LONGEST_SEASON, Run, View};

/// About how many rows the curves are worked out for, and the most in one run.
const ROWS: usize = 10_000;
const RUN_ROWS: usize = 2500;

/// The rows that a curve gets to settle.
const WARM_UP: usize = 16;

/// The rows that share a gain, and the fewest and most such blocks.
const BLOCK: usize = 10;
const BLOCKS: Range<usize> = 3..48;

/// A leak must leave this many times less unexplained than any honest account.
const ADVANTAGE: f64 = 4.0;

/// What one gain for a whole run may leave unexplained, for a short memory and for a long one.
const UNSTEADY: [f64; 2] = [0.08, 0.3];

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    /// The target as it is, which a good known covariate resembles more than any curve does.
    None,
    All,
    /// The weight of the newest value.
    Exponential(f64),
}

struct Curve {
    statistic: Statistic,
    memory: Memory,
    is_logged: bool,
    /// Its second differences along each run.
    bends: Vec<Vec<f64>>,
}

/// The rows of one run at which a column bends, and by how much.
type Bends = Vec<(usize, f64)>;

/// How a column compares with the curves.
pub(crate) enum Verdict {
    Leak(String),
    Honest,
}

pub(crate) struct Curves<'a> {
    view: &'a View<'a>,
    runs: usize,
    curves: Vec<Curve>,
}

impl<'a> Curves<'a> {
    pub(crate) fn new(view: &'a View<'a>) -> Self {
        use Statistic::*;
        let lengths = view.runs.iter().map(|run| run.targets[0].len().min(RUN_ROWS));
        let totals =
            lengths.scan(0, |total, length| Some(std::mem::replace(total, *total + length)));
        let runs = totals.take_while(|&before| before < ROWS).count();
        // Evenly spaced in their odds, from 0.01 to 0.97.
        let weights = (-18..15).map(|step| 1.0 / (1.0 + (f64::from(-step) / 4.0).exp()));
        let kinds = [Mean, Sum, Min, Max, Median, Deviation, Range]
            .map(|statistic| (statistic, Memory::All))
            .into_iter()
            .chain(weights.flat_map(|weight| {
                [Mean, Deviation].map(|statistic| (statistic, Memory::Exponential(weight)))
            }))
            .chain([(Mean, Memory::None)]);
        let curve = |inner: usize, (statistic, memory)| {
            let along = |run: &Run<'_>| {
                let targets = &run.targets[inner];
                let targets = &targets[..targets.len().min(RUN_ROWS)];
                bends(&values(targets, statistic, memory), statistic == Median)
            };
            let bends = view.runs[..runs].iter().map(along).collect();
            Curve { statistic, memory, is_logged: inner > 0, bends }
        };
        let curves = (0..view.maps.len())
            .flat_map(|inner| kinds.clone().map(move |kind| curve(inner, kind)));
        Self { view, runs, curves: curves.collect() }
    }

    pub(crate) fn judge(&self, cells: &Cells) -> Option<Verdict> {
        let [by_size, by_sign] = [false, true].map(|as_signs| self.column_bends(cells, as_signs));
        let (size_blocks, sign_blocks) = (blocks(&by_size), blocks(&by_sign));
        let error = |curve: &Curve, shift: isize| {
            let is_median = curve.statistic == Statistic::Median;
            curve.error(if is_median { &sign_blocks } else { &size_blocks }, shift, BLOCKS.start)
        };
        let best = |shifts: Range<isize>, keep: &dyn Fn(&Curve) -> bool| {
            let tries = shifts.flat_map(|shift| {
                self.curves.iter().filter(|curve| keep(curve)).map(move |curve| (curve, shift))
            });
            tries
                .map(|(curve, shift)| (error(curve, shift), curve, shift))
                .min_by(|left, right| left.0.total_cmp(&right.0))
        };
        // A second difference of rounded cells has a variance of half a quantum squared.
        let sizes = size_blocks.iter().flat_map(|block| block.1).map(|bend| bend.1 * bend.1);
        let rounding = (cells.precision.quantum.powi(2) / median(sizes.collect())).min(0.1);
        let fits = |error: f64, curve: &Curve| error <= curve.tolerance() + rounding;

        let safe = self.view.safe.min(RUN_ROWS as isize);
        let honest = best(safe..safe + 3, &|_| true)?;
        let (leak, curve, shift) = best(-1..safe, &|curve| curve.memory != Memory::None)?;
        let is_best = fits(leak, curve) && {
            let plain = best(-2..safe, &|curve| curve.memory == Memory::None)?;
            let seasons_earlier =
                best(safe..safe + LONGEST_SEASON as isize, &|other| std::ptr::eq(other, curve))?;
            ADVANTAGE * leak.max(1e-9) < honest.0.min(plain.0).min(seasons_earlier.0)
        };
        if !is_best {
            return fits(honest.0, honest.1).then_some(Verdict::Honest);
        }

        let alike = |curve: &Curve| fits(error(curve, shift), curve);
        let name = match self.steadiest(&by_size, shift, alike) {
            Some((unsteady, curve)) => curve.name_if_steady(unsteady, rounding)?,
            None => curve.name(),
        };
        Some(Verdict::Leak(describe(&name, shift, self.view)))
    }

    /// Close up, all long memories look alike. Of those that do, this finds the one whose gain
    /// changes least along a run, and what a single gain leaves unexplained.
    fn steadiest(
        &self,
        runs: &[Bends],
        shift: isize,
        is_alike: impl Fn(&Curve) -> bool,
    ) -> Option<(f64, &Curve)> {
        let whole_runs: Vec<_> = runs.iter().map(Vec::as_slice).enumerate().collect();
        let has_gain =
            |curve: &Curve| curve.memory != Memory::None && curve.statistic != Statistic::Median;
        let alike = self.curves.iter().filter(|curve| has_gain(curve) && is_alike(curve));
        let errors = alike.map(|curve| (curve.error(&whole_runs, shift, 1), curve));
        errors.min_by(|left, right| left.0.total_cmp(&right.0))
    }

    fn column_bends(&self, cells: &Cells, as_signs: bool) -> Vec<Bends> {
        let along = |values: &Vec<f64>| {
            let values = &values[..values.len().min(RUN_ROWS)];
            let least =
                |row: usize| if as_signs { 0.0 } else { 3.0 * cells.precision.slack(values[row]) };
            let start = (WARM_UP + self.view.safe as usize).min(values.len() / 3);
            let rows = bends(values, as_signs).into_iter().enumerate().skip(start);
            rows.filter(|&(row, bend)| bend.abs() > least(row)).collect()
        };
        cells.runs[..self.runs].iter().map(along).collect()
    }
}

impl Curve {
    /// The median share of a block's bends that it leaves unexplained; 1 with too few blocks.
    fn error(&self, blocks: &[(usize, &[(usize, f64)])], shift: isize, fewest: usize) -> f64 {
        let unexplained = |&(run, rows): &(usize, &[(usize, f64)])| {
            let (mut count, mut own_squares, mut squares, mut products) = (0, 0.0, 0.0, 0.0);
            for &(row, bend) in rows {
                let own = self.bends[run].get(row.wrapping_add_signed(-shift));
                if let Some(own) = own.filter(|own| !own.is_nan()) {
                    count += 1;
                    own_squares += own * own;
                    squares += bend * bend;
                    products += own * bend;
                }
            }
            (2 * count > BLOCK)
                .then(|| (1.0 - (products / own_squares) * (products / squares)).min(1.0))
        };
        let errors: Vec<f64> = blocks.iter().filter_map(unexplained).collect();
        if errors.len() < fewest { 1.0 } else { median(errors) }
    }

    /// What may stay unexplained. A spread or a median depends more on the dropped rows.
    fn tolerance(&self) -> f64 {
        let is_sensitive = matches!(self.statistic, Statistic::Deviation | Statistic::Median);
        if self.is_long() && is_sensitive { 0.12 } else { 0.03 }
    }

    fn is_long(&self) -> bool {
        !matches!(self.memory, Memory::Exponential(weight) if weight > 0.05)
    }

    /// Its name, or that of the expanding window that it resembles if its gain drifts a little.
    fn name_if_steady(&self, unsteady: f64, rounding: f64) -> Option<String> {
        if unsteady > UNSTEADY[usize::from(self.is_long())] + rounding {
            return None;
        }
        let drifts = self.is_long() && unsteady > 0.002 + rounding;
        let statistic =
            if self.statistic == Statistic::Sum { Statistic::Mean } else { self.statistic };
        Some(if drifts { format!("expanding {}", statistic.name()) } else { self.name() })
    }

    fn name(&self) -> String {
        let (statistic, logged) =
            (self.statistic.name(), if self.is_logged { " of logs" } else { "" });
        match self.memory {
            Memory::Exponential(weight) => {
                format!("exponential {statistic}{logged} with alpha near {weight:.2}")
            }
            _ => format!("expanding {statistic}{logged}"),
        }
    }
}

/// The earliest blocks of each run, since rounding hides an expanding window's later bends.
fn blocks(runs: &[Bends]) -> Vec<(usize, &[(usize, f64)])> {
    let at_turn = |turn: usize| {
        runs.iter()
            .enumerate()
            .filter_map(move |(run, rows)| Some((run, rows.chunks_exact(BLOCK).nth(turn)?)))
    };
    (0..BLOCKS.end).flat_map(at_turn).take(BLOCKS.end).collect()
}

fn values(targets: &[f64], statistic: Statistic, memory: Memory) -> Vec<f64> {
    match memory {
        Memory::None => targets.to_vec(),
        Memory::All => (1..=targets.len()).map(statistic.slide(targets, EXPANDING)).collect(),
        Memory::Exponential(weight) => {
            let (mut level, mut variance, mut count) = (0.0, 0.0, 0.0_f64);
            let update = |&target: &f64| {
                if !target.is_nan() {
                    count += 1.0;
                    // It starts as a plain mean, so that the first value does not linger.
                    let weight =
                        if count <= WARM_UP as f64 { weight.max(count.recip()) } else { weight };
                    let error = target - level;
                    level += weight * error;
                    variance = (1.0 - weight) * (variance + weight * error * error);
                }
                if statistic == Statistic::Mean { level } else { variance.sqrt() }
            };
            targets.iter().map(update).collect()
        }
    }
}

/// Each row's change less the one before. A median's changes count by sign alone, since their
/// sizes are gaps between values, some of which were dropped.
fn bends(values: &[f64], as_signs: bool) -> Vec<f64> {
    let change = |old: f64, new: f64| match new - old {
        change if as_signs && !change.is_nan() => f64::from(sign(change)),
        change => change,
    };
    let later =
        values.windows(3).map(|three| change(three[1], three[2]) - change(three[0], three[1]));
    [f64::NAN; 2].into_iter().chain(later).take(values.len()).collect()
}
