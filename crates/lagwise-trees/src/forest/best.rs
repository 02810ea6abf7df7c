//! The splits of a random forest: the best that each column has, over its bins.

use super::grow::{Choice, Constant, Node, Splitter, among};
use crate::data::{Binned, Codes, Coding};
use crate::model::Test;
use crate::random::Random;

pub(super) struct Best<'a> {
    data: &'a Binned,
    /// For each bin: its count, its weight and its pull on each output. Zero between uses.
    histogram: Vec<f64>,
    /// A bit for each bin in use, so that a small node need not visit them all.
    marks: Vec<u64>,
    /// The bins in use, in the order in which they join the left side.
    filled: Vec<u16>,
    /// The left side's sums, laid out as a bin's.
    left: Vec<f64>,
}

/// A split after the first `taken` of the filled bins.
#[derive(Clone, Copy)]
struct Cut {
    gain: f64,
    taken: usize,
    left_count: f64,
}

impl<'a> Best<'a> {
    pub(super) fn new(data: &'a Binned) -> Self {
        Self {
            data,
            histogram: Vec::new(),
            marks: Vec::new(),
            filled: Vec::new(),
            left: Vec::new(),
        }
    }

    fn build(&mut self, node: &Node<'_>, column: usize) {
        let (bins, width) = (self.data.codings[column].bins(), self.left.len());
        self.histogram.resize(self.histogram.len().max(bins * width), 0.0);
        self.marks.resize(bins.div_ceil(64), 0);
        for (index, (&place, weight)) in node.places.iter().zip(node.weights).enumerate() {
            let bin = match &self.data.columns[column] {
                Codes::Narrow(codes) => usize::from(codes[place as usize]),
                Codes::Wide(codes) => usize::from(codes[place as usize]),
            };
            self.marks[bin / 64] |= 1 << (bin % 64);
            let sums = &mut self.histogram[bin * width..][..width];
            sums[0] += 1.0;
            sums[1] += weight;
            sums[2..]
                .iter_mut()
                .enumerate()
                .for_each(|(output, sum)| *sum += node.pulls[output * node.places.len() + index]);
        }
        self.filled.clear();
        for (word, marks) in self.marks.iter_mut().enumerate() {
            while *marks != 0 {
                self.filled.push((64 * word) as u16 + marks.trailing_zeros() as u16);
                *marks &= *marks - 1;
            }
        }
    }

    fn sums(&self, bin: u16) -> &[f64] {
        &self.histogram[usize::from(bin) * self.left.len()..][..self.left.len()]
    }

    /// Orders the filled levels by their mean target. The shares of all classes sum to 1 in every
    /// level, so there the class that differs most between the levels decides.
    fn rank_levels(&mut self, node: &Node<'_>) {
        let mut levels = std::mem::take(&mut self.filled);
        let mut outputs = 2..self.left.len();
        if node.sample.is_one_hot {
            let spread = |output: usize| -> f64 {
                let sums = levels.iter().map(|&bin| self.sums(bin));
                sums.map(|sums| sums[output] * sums[output] / sums[1]).sum()
            };
            let widest = outputs.max_by(|&a, &b| spread(a).total_cmp(&spread(b))).unwrap_or(2);
            outputs = widest..widest + 1;
        }
        let mean = |bin| self.sums(bin)[outputs.clone()].iter().sum::<f64>() / self.sums(bin)[1];
        levels.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
        self.filled = levels;
    }

    /// The best cut of the filled bins in their present order.
    fn scan(&mut self, node: &Node<'_>) -> Cut {
        let mut best = Cut { gain: -1.0, taken: 0, left_count: 0.0 };
        let left = &mut self.left[..];
        left.fill(0.0);
        for (&bin, taken) in self.filled.iter().zip(1..self.filled.len()) {
            let sums = &self.histogram[usize::from(bin) * left.len()..];
            left.iter_mut().zip(sums).for_each(|(left, sum)| *left += sum);
            let gain = node.gain(left[0], left[1], left[2..].iter().map(|pull| pull * pull).sum());
            if gain > best.gain {
                best = Cut { gain, taken, left_count: left[0] };
            }
        }
        best
    }

    fn test(&self, node: &Node<'_>, column: usize, cut: Cut, has_missing: bool) -> Test {
        let left_is_larger = 2.0 * cut.left_count >= node.places.len() as f64;
        let Coding::Numbers(cuts) = &self.data.codings[column] else {
            return among(self.filled[..cut.taken].to_vec(), has_missing, left_is_larger);
        };
        match (usize::from(self.filled[cut.taken - 1]), usize::from(self.filled[cut.taken])) {
            (0, _) | (_, 0) => Test::Present,
            (last, next) => {
                let (low, high) = (cuts.upper(last), cuts.upper(next - 1));
                Test::at_most(
                    low.midpoint(high),
                    if has_missing { self.filled[0] == 0 } else { left_is_larger },
                )
            }
        }
    }
}

impl Splitter for Best<'_> {
    fn choose(
        &mut self,
        node: &Node<'_>,
        constant: &mut Constant,
        random: &mut Random,
    ) -> Option<Choice> {
        let width = 2 + node.sample.outputs;
        self.left.resize(width, 0.0);
        let mut best: Option<Choice> = None;
        // Small nodes are full of ties, which must not favour the first columns.
        let (last, first) = node.columns.split_at(random.below(node.columns.len()));
        for &column in first.iter().chain(last) {
            self.build(node, column);
            if self.filled.len() == 1 {
                constant.insert(column);
            }
            let has_missing = self.filled[0] == 0;
            let is_numeric = matches!(self.data.codings[column], Coding::Numbers(_));
            if !is_numeric {
                self.rank_levels(node);
            }
            // Missing numbers are tried first on the left, then on the right.
            for turn in 0..=usize::from(is_numeric && has_missing) {
                self.filled.rotate_left(turn);
                let cut = self.scan(node);
                if cut.gain > best.as_ref().map_or(-1.0, |best| best.gain) {
                    best = Some(Choice {
                        column,
                        test: self.test(node, column, cut, has_missing),
                        gain: cut.gain,
                    });
                }
            }
            self.filled
                .iter()
                .for_each(|&bin| self.histogram[usize::from(bin) * width..][..width].fill(0.0));
        }
        best
    }
}
