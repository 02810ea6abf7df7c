//! The splits of extremely randomised trees.

use std::array::from_fn;

use lagwise_regress::Matrix;
use ndarray::ArrayView2;

use super::grow::{Choice, Node, Splitter, among};
use crate::model::Test;
use crate::random::Random;
use crate::simd;

/// The columns tried at once, one to a vector lane.
const LANES: usize = 8;
type Lanes = [f64; LANES];

#[derive(Default)]
pub(super) struct Uniform {
    /// The node's rows in the columns being tried.
    values: Vec<Lanes>,
}

/// One random split in each lane.
struct Trial {
    thresholds: Lanes,
    missing_left: [bool; LANES],
    left_counts: Lanes,
    gains: Lanes,
}

impl Splitter for Uniform {
    fn choose(
        &mut self,
        node: &Node<'_>,
        columns: &[usize],
        random: &mut Random,
    ) -> Option<Choice> {
        let mut best: Option<Choice> = None;
        // Small nodes are full of ties, which must not favour the first columns.
        let mut best_draw = 0;
        for columns in columns.chunks(LANES) {
            let stream = Random::new(random.bits());
            self.gather(node, columns, stream.fork(LANES as u64));
            let draws = from_fn(|lane| stream.at(lane as u64));
            let trial = simd::vectorised(
                #[inline(always)]
                || Trial::new(node, &self.values, draws),
            );
            let merit = |lane: usize| (trial.gains[lane], draws[lane] as u16);
            let lane = (1..columns.len())
                .fold(0, |best, lane| if merit(lane) > merit(best) { lane } else { best });
            if merit(lane) >= best.as_ref().map_or((0.0, 0), |best| (best.gain, best_draw)) {
                let test = self.test(node, &trial, lane, columns[lane]);
                best = Some(Choice { column: columns[lane], test, gain: trial.gains[lane] });
                best_draw = merit(lane).1;
            }
        }
        best
    }
}

impl Uniform {
    /// Reads `columns`. Each level of a category gets a random number, so that a random threshold
    /// makes a random set.
    fn gather(&mut self, node: &Node<'_>, columns: &[usize], random: Random) {
        fn read<T: Copy + Into<f64>>(
            view: ArrayView2<'_, T>,
            node: &Node<'_>,
            columns: [usize; LANES],
            values: &mut Vec<Lanes>,
        ) {
            values.extend(node.places.iter().map(|&place| {
                let row = view.row(node.sample.rows[place as usize] as usize);
                columns.map(|column| row[column].into())
            }));
        }
        self.values.clear();
        let padded = from_fn(|lane| columns[lane.min(columns.len() - 1)]);
        match node.sample.matrix {
            Matrix::F32(view) => read(view, node, padded, &mut self.values),
            Matrix::F64(view) => read(view, node, padded, &mut self.values),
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
            let has_missing = self.values.iter().any(|row| row[lane].is_nan());
            return Test::at_most(
                trial.thresholds[lane],
                if has_missing { trial.missing_left[lane] } else { left_is_larger },
            );
        };
        let (mut left, mut has_missing) = (Vec::new(), false);
        for (&place, row) in node.places.iter().zip(&self.values) {
            let level = levels
                .level(node.sample.matrix.get(node.sample.rows[place as usize] as usize, column));
            has_missing |= level == 0;
            left.extend((row[lane] <= trial.thresholds[lane]).then_some(level));
        }
        among(left, has_missing, left_is_larger)
    }
}

impl Trial {
    #[inline(always)]
    fn new(node: &Node<'_>, values: &[Lanes], draws: [u64; LANES]) -> Self {
        let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        for row in values {
            for lane in 0..LANES {
                least[lane] = if row[lane] < least[lane] { row[lane] } else { least[lane] };
                most[lane] = if row[lane] > most[lane] { row[lane] } else { most[lane] };
            }
        }
        let thresholds: Lanes = from_fn(|lane| {
            let (least, most, along) = (least[lane], most[lane], unit(draws[lane]));
            let drawn = least.max(f64::MIN) * (1.0 - along) + most.min(f64::MAX) * along;
            if (drawn >= least) & (drawn < most) { drawn } else { least }
        });
        // Where all the numbers are equal, only sending missing values right can split them.
        let missing_left = from_fn(|lane| (least[lane] < most[lane]) & (draws[lane] & 1 == 1));
        let stand_ins: Lanes =
            from_fn(|lane| if missing_left[lane] { f64::NEG_INFINITY } else { f64::NAN });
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
        let mut squares = sums.map(|sum| sum * sum);
        for pulls in outputs {
            let mut sums = [0.0; LANES];
            for (row, &pull) in values.iter().zip(pulls) {
                (0..LANES).for_each(|lane| sums[lane] += if_left(row, lane, pull));
            }
            (0..LANES).for_each(|lane| squares[lane] += sums[lane] * sums[lane]);
        }
        let gains = from_fn(|lane| node.gain(counts[lane], weights[lane], squares[lane]));
        Self { thresholds, missing_left, left_counts: counts, gains }
    }
}

/// Uniform from 0 up to 1, from the high bits of `draw`.
#[inline(always)]
fn unit(draw: u64) -> f64 {
    f64::from_bits(1.0_f64.to_bits() | draw >> 12) - 1.0
}
