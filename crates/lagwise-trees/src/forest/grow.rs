//! Grows a forest's trees, each on one thread.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Mutex;

use lagwise_regress::{Error, Matrix, Result, Targets};
use ndarray::ArrayView1;

use super::ForestModel;
use super::model::{Kept, Members};
use crate::data::{gather, partition};
use crate::model::{Ensemble, Reading, Readings, Split, Test, Tree};
use crate::random::{Random, share};
use crate::{Loss, classes, parallel};

/// The settings that both kinds of forest have.
pub(super) struct Plan<'a> {
    pub(super) trees: usize,
    pub(super) leaves: usize,
    pub(super) loss: &'a Option<Loss>,
    pub(super) min_leaf: usize,
    pub(super) min_weight_fraction: f64,
    pub(super) max_depth: usize,
    pub(super) max_features: Option<f64>,
    pub(super) row_fraction: f64,
    pub(super) bootstrap: bool,
    pub(super) keep_targets: bool,
    pub(super) seed: u64,
}

/// The rows that have weight. Trees know them by their place here.
pub(super) struct Sample<'a> {
    pub(super) matrix: Matrix<'a>,
    pub(super) readings: &'a [Reading],
    pub(super) rows: &'a [u32],
    pub(super) outputs: usize,
    /// Whether each output is 1 in the rows of one class, and 0 in the others.
    pub(super) is_one_hot: bool,
    /// The columns drawn for each split.
    tries: usize,
    /// Outputs by rows.
    targets: Vec<f64>,
    weights: Vec<f64>,
}

impl Sample<'_> {
    /// Moves the `places` that go left to the front, and counts them.
    fn divide(&self, places: &mut [u32], spare: &mut [u32], choice: &Choice) -> usize {
        match self.matrix {
            Matrix::F32(view) => self.divide_by(view.column(choice.column), places, spare, choice),
            Matrix::F64(view) => self.divide_by(view.column(choice.column), places, spare, choice),
        }
    }

    fn divide_by<T: Copy + Into<f64>>(
        &self,
        values: ArrayView1<'_, T>,
        places: &mut [u32],
        spare: &mut [u32],
        Choice { column, test, .. }: &Choice,
    ) -> usize {
        let rows = self.rows;
        let value = move |place: usize| values[rows[place] as usize].into();
        match test.threshold() {
            Some((threshold, true)) => partition(places, spare, move |place| {
                value(place).partial_cmp(&threshold) != Some(Ordering::Greater)
            }),
            Some((threshold, false)) => {
                partition(places, spare, move |place| value(place) <= threshold)
            }
            None => partition(places, spare, |place| {
                test.goes_left(self.readings[*column].read(value(place)))
            }),
        }
    }
}

/// The rows of a leaf that may be split.
pub(super) struct Node<'a> {
    pub(super) sample: &'a Sample<'a>,
    pub(super) places: &'a [u32],
    /// The columns to try.
    pub(super) columns: &'a [usize],
    pub(super) weights: &'a [f64],
    pub(super) weight: f64,
    /// Whether every weight is 1.
    pub(super) is_unweighted: bool,
    /// Outputs by rows: weight times the target's distance from the node's mean.
    pub(super) pulls: &'a [f64],
    pub(super) min_leaf: usize,
    pub(super) min_weight: f64,
}

impl Node<'_> {
    /// The fall in squared error from a left side of `count` rows and `weight`, whose pulls have
    /// sums with these `squares`; -1 if a side is too small.
    #[inline(always)]
    pub(super) fn gain(&self, count: f64, weight: f64, squares: f64) -> f64 {
        let least = self.min_leaf as f64;
        let allowed = (count >= least) & (self.places.len() as f64 - count >= least);
        // Rounding can hide a right side of tiny weight.
        let rest = (self.weight - weight).max(self.weight * f64::EPSILON);
        let allowed = allowed & (weight >= self.min_weight) & (rest >= self.min_weight);
        if allowed { squares / weight * (self.weight / rest) } else { -1.0 }
    }
}

/// A way to split a node.
pub(super) struct Choice {
    pub(super) column: usize,
    pub(super) test: Test,
    pub(super) gain: f64,
}

/// Those of the first 128 columns that are known to be constant in a node, and so in all below it.
#[derive(Clone, Copy, Default)]
pub(super) struct Constant(u128);

impl Constant {
    pub(super) fn insert(&mut self, column: usize) {
        self.0 |= u128::from(column < 128) << (column % 128);
    }

    fn contains(self, column: usize) -> bool {
        column < 128 && self.0 >> column & 1 == 1
    }
}

/// What sets the kinds of forest apart.
pub(super) trait Splitter {
    /// The best of the splits that the node's columns offer. Those found to be constant are noted.
    fn choose(
        &mut self,
        node: &Node<'_>,
        constant: &mut Constant,
        random: &mut Random,
    ) -> Option<Choice>;
}

type NewSplitter<'a> = dyn Fn() -> Box<dyn Splitter + 'a> + Sync + 'a;

impl Plan<'_> {
    pub(super) fn fit(
        &self,
        matrix: Matrix<'_>,
        readings: Vec<Reading>,
        rows: &[u32],
        targets: &Targets<'_>,
        splitter: &NewSplitter<'_>,
    ) -> Result<ForestModel> {
        let loss = Loss::or_goal(self.loss, targets.goal);
        loss.check_targets(targets.values, targets.weights)?;
        let is_one_hot = *loss == Loss::Softmax;
        let outputs = if is_one_hot { classes::count(targets) } else { targets.values.ncols() };
        let target = |row: u32, output: usize| match is_one_hot {
            true => f64::from(targets.values[[row as usize, 0]] == output as f64),
            false => targets.values[[row as usize, output]],
        };
        let tries = match self.max_features {
            Some(fraction) => (fraction * readings.len() as f64) as usize,
            None if loss.is_for_classes() => readings.len().isqrt(),
            None => readings.len(),
        };
        let sample = Sample {
            matrix,
            readings: &readings,
            rows,
            outputs,
            is_one_hot,
            tries: tries.max(1),
            targets: (0..outputs)
                .flat_map(|output| rows.iter().map(move |&row| target(row, output)))
                .collect(),
            weights: targets
                .weights
                .map_or_else(|| vec![1.0; rows.len()], |weights| gather(weights, rows)),
        };
        let levels = loss.levels().to_vec();
        let keep_targets = self.keep_targets || !levels.is_empty();

        // The trees done, until the monitor cancels.
        let progress = Mutex::new(Some(0));
        let progress = || progress.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let grown = parallel::map(
            self.trees,
            self.trees.saturating_mul(rows.len()).saturating_mul(100),
            |tree| {
                (*progress())?;
                let random = Random::new(self.seed).fork(targets.seed).fork(tree as u64);
                let mut grower = Grower::new(self, &sample, splitter(), random);
                let tree = grower.grow();
                let mut done = progress();
                *done = done.map(|done| done + 1).filter(|&done| {
                    targets.monitor.is_none_or(|monitor| monitor(done, self.trees).is_continue())
                });
                let is_cancelled = done.is_none();
                drop(done);
                (!is_cancelled).then(|| (tree, keep_targets.then(|| grower.members())))
            },
        );
        let (trees, members): (_, Vec<_>) =
            grown.into_iter().collect::<Option<_>>().ok_or(Error::Cancelled)?;
        let by_row =
            rows.iter().flat_map(|&row| (0..outputs).map(move |output| target(row, output)));
        let kept = members
            .into_iter()
            .collect::<Option<_>>()
            .map(|members| Kept { targets: by_row.collect(), members });
        Ok(ForestModel {
            ensemble: Ensemble::new(Readings::new(readings), vec![0.0; outputs], trees)?,
            levels,
            kept,
            is_classifier: loss.is_for_classes(),
        })
    }
}

/// A leaf that waits to be split.
struct Open {
    leaf: usize,
    depth: usize,
    constant: Constant,
    choice: Choice,
    /// How many of its rows go left. They have been moved to the front.
    left: usize,
}

struct Grower<'a> {
    plan: &'a Plan<'a>,
    sample: &'a Sample<'a>,
    splitter: Box<dyn Splitter + 'a>,
    random: Random,
    /// Each row's weight, times how often it was drawn.
    weights: Vec<f64>,
    is_unweighted: bool,
    min_weight: f64,
    /// The drawn rows, grouped by leaf.
    order: Vec<u32>,
    spare: Vec<u32>,
    columns: Vec<usize>,
    /// The drawn columns that may vary.
    candidates: Vec<usize>,
    /// Where each leaf's rows are in `order`.
    spans: Vec<Range<usize>>,
    /// Leaves by outputs.
    means: Vec<f64>,
    /// The next to be split is last.
    open: Vec<Open>,
    node_weights: Vec<f64>,
    node_pulls: Vec<f64>,
}

impl<'a> Grower<'a> {
    fn new(
        plan: &'a Plan<'a>,
        sample: &'a Sample<'a>,
        splitter: Box<dyn Splitter + 'a>,
        mut random: Random,
    ) -> Self {
        let rows = sample.rows.len();
        let mut order: Vec<u32> = (0..rows as u32).collect();
        let draws = share(plan.row_fraction, rows);
        if plan.bootstrap {
            order.iter_mut().for_each(|place| *place = random.below(rows) as u32);
        } else if draws < rows {
            random.choose(&mut order, draws);
        }
        let mut weights = vec![0.0; rows];
        order[..draws]
            .iter()
            .for_each(|&place| weights[place as usize] += sample.weights[place as usize]);
        Self {
            plan,
            sample,
            splitter,
            random,
            order: (0..rows as u32).filter(|&place| weights[place as usize] > 0.0).collect(),
            min_weight: plan.min_weight_fraction * weights.iter().sum::<f64>(),
            is_unweighted: weights.iter().all(|&weight| weight == 0.0 || weight == 1.0),
            weights,
            spare: vec![0; rows],
            columns: (0..sample.readings.len()).collect(),
            candidates: Vec::new(),
            spans: Vec::new(),
            means: Vec::new(),
            open: Vec::new(),
            node_weights: vec![0.0; rows],
            node_pulls: vec![0.0; rows * sample.outputs],
        }
    }

    fn grow(&mut self) -> Tree {
        let mut splits = Vec::new();
        self.spans.push(0..self.order.len());
        self.examine(0, 0, Constant::default());
        while self.spans.len() < self.plan.leaves
            && let Some(Open { leaf, depth, constant, choice, left }) = self.open.pop()
        {
            let (Choice { column, test, gain }, span) = (choice, self.spans[leaf].clone());
            let middle = span.start + left;
            self.spans[leaf].end = middle;
            self.spans.push(middle..span.end);
            self.examine(leaf, depth + 1, constant);
            self.examine(self.spans.len() - 1, depth + 1, constant);
            splits.push(Split { leaf: leaf as u32, column: column as u32, test, gain });
        }
        splits.shrink_to_fit();
        self.means.shrink_to_fit();
        let counts = self.spans.iter().map(|span| span.len() as u32).collect();
        Tree { splits, values: std::mem::take(&mut self.means), counts, ..Tree::default() }
    }

    /// Finds the means of a new `leaf`, and its split.
    fn examine(&mut self, leaf: usize, depth: usize, mut constant: Constant) {
        let Self { plan, sample, .. } = *self;
        let places = &mut self.order[self.spans[leaf].clone()];
        self.means.resize(self.spans.len() * sample.outputs, 0.0);
        let means = &mut self.means[leaf * sample.outputs..][..sample.outputs];
        if let [place] = *places {
            let targets = sample.targets[place as usize..].iter().step_by(sample.rows.len());
            return means.iter_mut().zip(targets).for_each(|(mean, &target)| *mean = target);
        }
        let weights = &mut self.node_weights[..places.len()];
        let pulls = &mut self.node_pulls[..places.len() * sample.outputs];
        let (mut weight, mut varies) = (0.0, false);
        for (output, mean) in means.iter_mut().enumerate() {
            let pulls = &mut pulls[output * places.len()..][..places.len()];
            let (targets, all_weights) =
                (&sample.targets[output * sample.rows.len()..], &self.weights[..]);
            // Measured from one of them, the mean of equal targets is exact.
            let (origin, mut sum, mut total) = (targets[places[0] as usize], 0.0, 0.0);
            for ((&place, weight), pull) in places.iter().zip(&mut *weights).zip(&mut *pulls) {
                (*weight, *pull) = (all_weights[place as usize], targets[place as usize]);
                (sum, total) = (sum + *weight * (*pull - origin), total + *weight);
                varies |= *pull != origin;
            }
            let centre = origin + sum / total;
            (*mean, weight) = (centre, total);
            pulls
                .iter_mut()
                .zip(&*weights)
                .for_each(|(pull, weight)| *pull = weight * (*pull - centre));
        }
        if depth >= plan.max_depth || places.len() / 2 < plan.min_leaf || !varies {
            return;
        }

        let node = Node {
            sample,
            places,
            columns: &[],
            weights,
            weight,
            is_unweighted: self.is_unweighted,
            pulls,
            min_leaf: plan.min_leaf,
            min_weight: self.min_weight,
        };
        // If the drawn columns cannot split the node, others get their turn.
        let mut untried = &mut self.columns[..];
        while !untried.is_empty() {
            let count = sample.tries.min(untried.len());
            if count < untried.len() {
                self.random.choose(untried, count);
            }
            self.candidates.clear();
            self.candidates
                .extend(untried[..count].iter().filter(|&&column| !constant.contains(column)));
            let node = Node { columns: &self.candidates, ..node };
            if let Some(choice) = self.splitter.choose(&node, &mut constant, &mut self.random) {
                // With no limit on leaves the order is free, and depth first is kindest to the cache.
                let place = match plan.leaves {
                    usize::MAX => self.open.len(),
                    _ => self.open.partition_point(|open| open.choice.gain < choice.gain),
                };
                // Now, while the rows are in the cache.
                let left = sample.divide(places, &mut self.spare, &choice);
                return self.open.insert(place, Open { leaf, depth, constant, choice, left });
            }
            untried = &mut untried[count..];
        }
    }

    fn members(&self) -> Members {
        let mut members = Members { bounds: vec![0], places: Vec::new(), shares: Vec::new() };
        for span in &self.spans {
            let places = &self.order[span.clone()];
            let weights = places.iter().map(|&place| self.weights[place as usize]);
            let total: f64 = weights.clone().sum();
            members
                .shares
                .extend(weights.map(|weight| ((weight / total * Members::WHOLE) as u32).max(1)));
            members.places.extend(places);
            members.bounds.push(members.places.len() as u32);
        }
        members
    }
}

/// The test that sends left the rising `levels`. If no row has a missing value, those to come join
/// the larger side.
pub(super) fn among(mut levels: Vec<u16>, has_missing: bool, left_is_larger: bool) -> Test {
    if !has_missing && left_is_larger {
        levels.push(0);
    }
    levels.sort_unstable();
    levels.dedup();
    Test::Among(levels.into())
}
