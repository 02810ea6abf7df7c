//! The splits of extremely randomised trees.

use lagwise_regress::Matrix;
use ndarray::ArrayView2;

use super::grow::{Choice, Constant, Node, Splitter, among};
use crate::model::Test;
use crate::random::Random;
use crate::simd;

/// The columns tried at once, one to a vector lane.
const LANES: usize = 8;
/// How many rows ahead a row is fetched.
const LOOKAHEAD: usize = 16;

type Lanes = [f64; LANES];

#[derive(Default)]
pub(super) struct Uniform {
    /// The node's rows in the columns being tried.
    values: Vec<Lanes>,
    /// The same, for the columns that hold the best split so far.
    best_values: Vec<Lanes>,
}

/// One random split in each lane.
struct Trial {
    draws: [u64; LANES],
    thresholds: Lanes,
    missing_left: [bool; LANES],
    left_counts: Lanes,
    gains: Lanes,
}

impl Splitter for Uniform {
    fn choose(
        &mut self,
        node: &Node<'_>,
        constant: &mut Constant,
        random: &mut Random,
    ) -> Option<Choice> {
        // Small nodes are full of ties, which a random number breaks.
        let (mut best, mut best_merit) = (None, (0.0, 0));
        for columns in node.columns.chunks(LANES) {
            let stream = Random::new(random.bits());

            let trial = simd::vectorised(
                #[inline(always)]
                || {
                    self.gather(node, columns, stream.fork(LANES as u64));
                    Trial::new(node, &self.values, stream)
                },
            );
            for (lane, &column) in columns.iter().enumerate() {
                if trial.left_counts[lane] == node.places.len() as f64
                    || trial.left_counts[lane] == 0.0
                {
                    constant.insert(column);
                }
            }
            let merit = |lane: usize| (trial.gains[lane], trial.draws[lane] as u16);
            let lane = (1..columns.len())
                .fold(0, |best, lane| if merit(lane) > merit(best) { lane } else { best });
            if merit(lane) >= best_merit {
                best_merit = merit(lane);
                best = Some((trial, lane, columns[lane]));
                std::mem::swap(&mut self.values, &mut self.best_values);
            }
        }
        best.map(|(trial, lane, column)| Choice {
            column,
            test: self.test(node, &trial, lane, column),
            gain: best_merit.0,
        })
    }
}

impl Uniform {
    /// Reads `columns`. Each level of a category gets a random number, so that a random threshold
    /// makes a random set.
    #[inline(always)]
    fn gather(&mut self, node: &Node<'_>, columns: &[usize], random: Random) {
        #[inline(always)]
        fn read<T: Copy + Into<f64>>(
            view: ArrayView2<'_, T>,
            node: &Node<'_>,
            columns: &[usize],
            values: &mut [Lanes],
        ) {
            let row = |place: u32| view.row(node.sample.rows[place as usize] as usize);
            let are_neighbours =
                columns.len() == LANES && columns.is_sorted_by(|&a, &b| a + 1 == b);
            for (at, (values, &place)) in values.iter_mut().zip(node.places).enumerate() {
                if let Some(&later) = node.places.get(at + LOOKAHEAD) {
                    simd::prefetch(
                        std::slice::from_ref(&row(later)[columns[columns.len() - 1]]),
                        0,
                    );
                }
                let row = row(place);
                if are_neighbours && let Some(row) = row.as_slice() {
                    let row = &row[columns[0]..][..LANES];
                    *values = lanes(|lane| row[lane].into());
                } else {
                    values
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(value, &column)| *value = row[column].into());
                }
            }
        }
        self.values.resize(node.places.len(), [0.0; LANES]);
        match node.sample.matrix {
            Matrix::F32(view) => read(view, node, columns, &mut self.values),
            Matrix::F64(view) => read(view, node, columns, &mut self.values),
        }
        for (lane, &column) in columns.iter().enumerate() {
            if let Some(levels) = node.sample.readings[column].levels() {
                let random = random.fork(lane as u64);
                self.values
                    .iter_mut()
                    .for_each(|row| row[lane] = unit(random.at(levels.level(row[lane]).into())));
            }
        }
    }

    fn test(&self, node: &Node<'_>, trial: &Trial, lane: usize, column: usize) -> Test {
        let left_is_larger = 2.0 * trial.left_counts[lane] >= node.places.len() as f64;
        let Some(levels) = node.sample.readings[column].levels() else {
            let has_missing = self.best_values.iter().any(|row| row[lane].is_nan());
            return Test::at_most(
                trial.thresholds[lane],
                if has_missing { trial.missing_left[lane] } else { left_is_larger },
            );
        };
        let (mut left, mut has_missing) = (Vec::new(), false);
        // Keeps most repeats out of the list that must be sorted.
        let mut recent = [None; 64];
        for (&place, row) in node.places.iter().zip(&self.best_values) {
            let level = levels
                .level(node.sample.matrix.get(node.sample.rows[place as usize] as usize, column));
            has_missing |= level == 0;
            if recent[usize::from(level % 64)].replace(level) != Some(level)
                && row[lane] <= trial.thresholds[lane]
            {
                left.push(level);
            }
        }
        among(left, has_missing, left_is_larger)
    }
}

impl Trial {
    #[inline(always)]
    fn new(node: &Node<'_>, values: &[Lanes], random: Random) -> Self {
        let draws = lanes(|lane| random.at(lane as u64));
        let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        for row in values {
            for lane in 0..LANES {
                least[lane] = if row[lane] < least[lane] { row[lane] } else { least[lane] };
                most[lane] = if row[lane] > most[lane] { row[lane] } else { most[lane] };
            }
        }
        let thresholds: Lanes = lanes(|lane| {
            let (least, most, along) = (least[lane], most[lane], unit(draws[lane]));
            let drawn = least.max(f64::MIN) * (1.0 - along) + most.min(f64::MAX) * along;
            if (drawn >= least) & (drawn < most) { drawn } else { least }
        });
        // Where all the numbers are equal, only sending missing values right can split them.
        let missing_left = lanes(|lane| (least[lane] < most[lane]) & (draws[lane] & 1 == 1));
        let stand_ins: Lanes =
            lanes(|lane| if missing_left[lane] { f64::NEG_INFINITY } else { f64::NAN });
        let if_left = |row: &Lanes, lane: usize, amount: f64| {
            let value = if row[lane].is_nan() { stand_ins[lane] } else { row[lane] };
            if value <= thresholds[lane] { amount } else { 0.0 }
        };

        let [mut counts, mut weights, mut sums] = [[0.0; LANES]; 3];
        let mut outputs = node.pulls.chunks(values.len());
        for ((row, &weight), &pull) in
            values.iter().zip(node.weights).zip(outputs.next().unwrap_or_default())
        {
            for lane in 0..LANES {
                counts[lane] += if_left(row, lane, 1.0);
                weights[lane] += if_left(row, lane, weight);
                sums[lane] += if_left(row, lane, pull);
            }
        }
        let mut squares = lanes(|lane| sums[lane] * sums[lane]);
        for pulls in outputs {
            let mut sums = [0.0; LANES];
            for (row, &pull) in values.iter().zip(pulls) {
                (0..LANES).for_each(|lane| sums[lane] += if_left(row, lane, pull));
            }
            (0..LANES).for_each(|lane| squares[lane] += sums[lane] * sums[lane]);
        }
        let gains = lanes(|lane| node.gain(counts[lane], weights[lane], squares[lane]));
        Self { draws, thresholds, missing_left, left_counts: counts, gains }
    }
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
