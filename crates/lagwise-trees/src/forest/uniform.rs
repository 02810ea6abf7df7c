//! The splits of extremely randomised trees.

use std::hint::select_unpredictable;

use lagwise_regress::Matrix;
use ndarray::ArrayView2;

use super::grow::{Choice, Constant, Node, Splitter, among};
use crate::math::integer_to_float;
use crate::model::Test;
use crate::random::Random;
use crate::simd;

/// The columns tried at once, one to a vector lane.
const LANES: usize = 8;
/// How many rows ahead a row is fetched.
const LOOKAHEAD: usize = 16;

/// The draws of a column after which a node of two rows is searched like any other.
const PAIR_TRIES: usize = 4;

type Lanes = [f64; LANES];

#[derive(Default)]
pub(super) struct Uniform {
    /// The table's row behind each of the node's, and then [`LOOKAHEAD`] that are only hints.
    rows: Vec<u32>,
    /// The node's rows in the columns being tried, at the start.
    values: Vec<Lanes>,
    /// The same, for the columns that hold the best split so far.
    best_values: Vec<Lanes>,
}

/// Each lane's least and greatest number, and whether any value is missing.
struct Ranges {
    least: Lanes,
    most: Lanes,
    gaps: [u64; LANES],
}

/// One random split in each lane.
struct Trial {
    draws: [u64; LANES],
    thresholds: Lanes,
    missing_left: [bool; LANES],
    left_counts: Lanes,
    gains: Lanes,
}

/// One of those splits.
#[derive(Clone, Copy)]
struct Pick {
    lane: usize,
    column: usize,
    threshold: f64,
    /// Where missing values go, if there are any.
    missing_left: Option<bool>,
    left_count: f64,
}

impl Splitter for Uniform {
    fn choose(
        &mut self,
        node: &Node<'_>,
        constant: &mut Constant,
        random: &mut Random,
    ) -> Option<Choice> {
        // Every split of two rows gains the same, so any column in which they differ will do.
        let mut columns = node.columns;
        if let (&[one, other], false) = (node.places, columns.is_empty()) {
            for _ in 0..PAIR_TRIES {
                let drawn = &node.columns[random.below(node.columns.len())..][..1];
                let value = |place: u32| {
                    node.sample.matrix.get(node.sample.rows[place as usize] as usize, drawn[0])
                };
                let (one, other) = (value(one), value(other));
                if one == other || one.is_nan() && other.is_nan() {
                    continue;
                }
                if node.sample.readings[drawn[0]].levels().is_none()
                    && !one.is_nan()
                    && !other.is_nan()
                {
                    let threshold = between(one.min(other), one.max(other), random.bits());
                    let squares = node.pulls.iter().step_by(2).map(|pull| pull * pull).sum();
                    let gain = node.gain(1.0, node.weights[0], squares);
                    let test = Test::at_most(threshold, true);
                    return (gain >= 0.0).then_some(Choice { column: drawn[0], test, gain });
                }
                columns = drawn;
                break;
            }
        }
        let (pick, gain) = simd::vectorised(
            #[inline(always)]
            || self.best_pick(node, columns, constant, random),
        )?;
        Some(Choice { column: pick.column, test: self.test(node, pick), gain })
    }
}

impl Uniform {
    /// The best of a random split in each of `columns`, and its gain.
    #[inline(always)]
    fn best_pick(
        &mut self,
        node: &Node<'_>,
        columns: &[usize],
        constant: &mut Constant,
        random: &mut Random,
    ) -> Option<(Pick, f64)> {
        let rows = node.places.len();
        for values in [&mut self.values, &mut self.best_values] {
            values.resize(rows.max(values.len()), [0.0; LANES]);
        }
        self.rows.resize(self.rows.len().max(rows + LOOKAHEAD), 0);
        let table_rows = node.sample.rows;
        self.rows
            .iter_mut()
            .zip(node.places)
            .for_each(|(row, &place)| *row = table_rows[place as usize]);
        let (mut best, mut best_merit) = (None, (0.0, 0));
        for columns in columns.chunks(LANES) {
            let (stream, values) = (Random::new(random.bits()), &mut self.values[..rows]);
            let ranges = gather(node, &self.rows, columns, stream, values);
            let trial = Trial::new(node, values, &ranges, stream);
            // Small nodes are full of ties, which a random number breaks.
            let (mut lane, mut merit) = (0, (-1, 0));
            for (at, &column) in columns.iter().enumerate() {
                let count = trial.left_counts[at];
                if count == rows as f64 || count == 0.0 {
                    constant.insert(column);
                }
                let own = (trial.gains[at].to_bits() as i64, trial.draws[at] as u16);
                let is_better = (own.0 > merit.0) | (own.0 == merit.0) & (own.1 > merit.1);
                (lane, merit) = select_unpredictable(is_better, (at, own), (lane, merit));
            }
            let merit = (trial.gains[lane], merit.1);
            if merit >= best_merit {
                best_merit = merit;
                best = Some(Pick {
                    lane,
                    column: columns[lane],
                    threshold: trial.thresholds[lane],
                    missing_left: (ranges.gaps[lane] != 0).then_some(trial.missing_left[lane]),
                    left_count: trial.left_counts[lane],
                });
                std::mem::swap(&mut self.values, &mut self.best_values);
            }
        }
        best.map(|pick| (pick, best_merit.0))
    }

    fn test(&self, node: &Node<'_>, pick: Pick) -> Test {
        let Pick { lane, column, threshold, .. } = pick;
        let left_is_larger = 2.0 * pick.left_count >= node.places.len() as f64;
        let Some(levels) = node.sample.readings[column].levels() else {
            return Test::at_most(threshold, pick.missing_left.unwrap_or(left_is_larger));
        };
        let (mut left, mut has_missing) = (Vec::new(), false);
        // Keeps most repeats out of the list that must be sorted.
        let mut recent = [None; 64];
        for (&place, row) in node.places.iter().zip(&self.best_values) {
            let level = levels
                .level(node.sample.matrix.get(node.sample.rows[place as usize] as usize, column));
            has_missing |= level == 0;
            if recent[usize::from(level % 64)].replace(level) != Some(level)
                && row[lane] <= threshold
            {
                left.push(level);
            }
        }
        among(left, has_missing, left_is_larger)
    }
}

/// Reads the node's `rows` in `columns` into `values`. Each level of a category gets a random number,
/// so that a random threshold makes a random set.
#[inline(always)]
fn gather(
    node: &Node<'_>,
    rows: &[u32],
    columns: &[usize],
    random: Random,
    values: &mut [Lanes],
) -> Ranges {
    let ranges = match node.sample.matrix {
        Matrix::F32(view) => read(view, rows, columns, values),
        Matrix::F64(view) => read(view, rows, columns, values),
    };
    let mut is_changed = false;
    for (lane, &column) in columns.iter().enumerate() {
        // One category alone is as constant as one number.
        if let Some(levels) = node.sample.readings[column].levels()
            && (ranges.least[lane] < ranges.most[lane] || ranges.gaps[lane] != 0)
        {
            let random = random.fork(LANES as u64).fork(lane as u64);
            for row in &mut *values {
                row[lane] = unit(random.at(levels.level(row[lane]).into()));
            }
            is_changed = true;
        }
    }
    if is_changed { Ranges::of(values, |_, row| row) } else { ranges }
}

#[inline(always)]
fn read<T: Copy + Into<f64>>(
    view: ArrayView2<'_, T>,
    rows: &[u32],
    columns: &[usize],
    values: &mut [Lanes],
) -> Ranges {
    let (rows, later, width) =
        (&rows[..values.len()], &rows[LOOKAHEAD..][..values.len()], view.ncols());
    let row = move |at: usize| rows[at] as usize;
    let padded: [usize; LANES] = lanes(|lane| columns[lane.min(columns.len() - 1)]);
    let Some(cells) = view.to_slice() else {
        return Ranges::of(
            values,
            #[inline(always)]
            |at, _| lanes(|lane| view[[row(at), padded[lane]]].into()),
        );
    };
    let start = move |at: usize| {
        for lane in [0, LANES - 1] {
            simd::prefetch(cells, later[at] as usize * width + padded[lane]);
        }
        row(at) * width
    };
    if (0..LANES).fold(true, |all, lane| all & (padded[lane] == padded[0] + lane)) {
        Ranges::of(
            values,
            #[inline(always)]
            |at, _| {
                let cells = &cells[start(at) + padded[0]..][..LANES];
                lanes(|lane| cells[lane].into())
            },
        )
    } else {
        Ranges::of(
            values,
            #[inline(always)]
            |at, _| {
                let cells = &cells[start(at)..][..width];
                lanes(|lane| cells[padded[lane]].into())
            },
        )
    }
}

impl Ranges {
    /// Sets each of `values` to what `make` gives for its place and its old self, and measures them.
    #[inline(always)]
    fn of(values: &mut [Lanes], make: impl Fn(usize, Lanes) -> Lanes) -> Self {
        let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        let mut gaps = [0; LANES];
        for (at, slot) in values.iter_mut().enumerate() {
            let row = make(at, *slot);
            *slot = row;
            for lane in 0..LANES {
                least[lane] = if row[lane] < least[lane] { row[lane] } else { least[lane] };
                most[lane] = if row[lane] > most[lane] { row[lane] } else { most[lane] };
                gaps[lane] |= mask(row[lane].is_nan());
            }
            // Each row is a vector; without this, LLVM gathers across rows instead.
            std::hint::black_box(());
        }
        Self { least, most, gaps }
    }
}

impl Trial {
    #[inline(always)]
    fn new(node: &Node<'_>, values: &mut [Lanes], ranges: &Ranges, random: Random) -> Self {
        let Ranges { least, most, gaps } = *ranges;
        let draws = lanes(|lane| random.at(lane as u64));
        let thresholds = lanes(|lane| between(least[lane], most[lane], draws[lane]));
        // Where all the numbers are equal, only sending missing values right can split them.
        let missing_left = lanes(|lane| (least[lane] < most[lane]) & (draws[lane] & 1 == 1));
        if gaps != [0; LANES] {
            let stand_ins =
                lanes(|lane| if missing_left[lane] { f64::NEG_INFINITY } else { f64::NAN });
            for row in &mut *values {
                *row = lanes(|lane| if row[lane].is_nan() { stand_ins[lane] } else { row[lane] });
            }
        }

        let (first, others) = node.pulls.split_at(values.len());
        let (counts, sums) = left_sums(values, thresholds, first);
        let weights =
            if node.is_unweighted { counts } else { left_sums(values, thresholds, node.weights).1 };
        let mut squares = lanes(|lane| sums[lane] * sums[lane]);
        for pulls in others.chunks(values.len()) {
            let sums = left_sums(values, thresholds, pulls).1;
            (0..LANES).for_each(|lane| squares[lane] += sums[lane] * sums[lane]);
        }
        let gains = lanes(|lane| node.gain(counts[lane], weights[lane], squares[lane]));
        Self { draws, thresholds, missing_left, left_counts: counts, gains }
    }
}

/// In each lane, how many `values` are at most the threshold, and the sum of their `amounts`.
#[inline(always)]
fn left_sums(values: &[Lanes], thresholds: Lanes, amounts: &[f64]) -> (Lanes, Lanes) {
    let (mut counts, mut sums) = ([0_u64; LANES], [0.0; LANES]);
    for (row, amount) in values.iter().zip(amounts) {
        for lane in 0..LANES {
            let is_left = mask(row[lane] <= thresholds[lane]);
            counts[lane] = counts[lane].wrapping_sub(is_left);
            sums[lane] += f64::from_bits(amount.to_bits() & is_left);
        }
        std::hint::black_box(());
    }
    (lanes(|lane| integer_to_float(counts[lane])), sums)
}

/// All ones, or none.
#[inline(always)]
fn mask(flag: bool) -> u64 {
    u64::from(flag).wrapping_neg()
}

/// A threshold from `least` up to `most`, placed by `draw`.
#[inline(always)]
fn between(least: f64, most: f64, draw: u64) -> f64 {
    let along = unit(draw);
    let (low, high) = (
        if least < f64::MIN { f64::MIN } else { least },
        if most > f64::MAX { f64::MAX } else { most },
    );
    let drawn = low * (1.0 - along) + high * along;
    if (drawn >= least) & (drawn < most) { drawn } else { least }
}

/// Uniform from 0 up to 1, from the high bits of `draw`.
#[inline(always)]
fn unit(draw: u64) -> f64 {
    f64::from_bits(1.0_f64.to_bits() | draw >> 12) - 1.0
}

/// As `std::array::from_fn`, which is not always inlined, and then not vectorised.
#[inline(always)]
fn lanes<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; LANES] {
    let mut values = [T::default(); LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}
