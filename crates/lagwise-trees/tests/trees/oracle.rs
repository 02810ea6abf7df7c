//! Boosting written the plain way, with floats and no bins, and the engine compared with it.

use lagwise_trees::{Gbm, Loss, Regressor, Targets};

use crate::sample::{Sample, assert_close};

const TREES: usize = 4;
const LEAVES: usize = 9;
const RATE: f64 = 0.3;
const MIN_LEAF: usize = 25;

struct Oracle<'a> {
    sample: &'a Sample,
    weights: &'a [f64],
    loss: &'a Loss,
    l1: f64,
    l2: f64,
}

impl Oracle<'_> {
    /// The predictions for the training rows.
    fn boost(&self) -> Vec<f64> {
        let targets = &self.sample.targets;
        let all: Vec<usize> = (0..targets.len()).collect();
        let has_log_link = matches!(self.loss, Loss::Poisson | Loss::Tweedie(_));
        let mean = all.iter().map(|&row| targets[row] * self.weights[row]).sum::<f64>()
            / self.weights.iter().sum::<f64>();
        let start = self.quantile(&all, |row| targets[row]).unwrap_or(if has_log_link {
            mean.ln()
        } else {
            mean
        });
        let mut scores = vec![start; all.len()];
        for _ in 0..TREES {
            let derivatives: Vec<_> = all
                .iter()
                .map(|&row| {
                    self.derivatives(targets[row], scores[row]).map(|d| d * self.weights[row])
                })
                .collect();
            let mut leaves = vec![all.clone()];
            while leaves.len() < LEAVES {
                let splits = leaves
                    .iter()
                    .enumerate()
                    .filter_map(|(leaf, rows)| Some((leaf, self.best_split(rows, &derivatives)?)));
                let Some((leaf, (_, left, right))) = splits.max_by(|a, b| a.1.0.total_cmp(&b.1.0))
                else {
                    break;
                };
                leaves[leaf] = left;
                leaves.push(right);
            }
            for rows in leaves {
                let refit = self.quantile(&rows, |row| targets[row] - scores[row]);
                let value = refit.unwrap_or(self.step(&rows, &derivatives).0);
                rows.iter().for_each(|&row| scores[row] += RATE * value);
            }
        }
        scores.into_iter().map(|score| if has_log_link { score.exp() } else { score }).collect()
    }

    fn derivatives(&self, target: f64, score: f64) -> [f64; 2] {
        match *self.loss {
            Loss::L2 => [score - target, 1.0],
            Loss::L1 | Loss::Quantile(_) if score == target => [0.0, 1.0],
            Loss::L1 => [(score - target).signum(), 1.0],
            Loss::Quantile(level) => [f64::from(score > target) - level, 1.0],
            Loss::Huber(limit) => [(score - target).clamp(-limit, limit), 1.0],
            Loss::Poisson => [score.exp() - target, (score + 0.7).exp()],
            Loss::Tweedie(power) => {
                let (first, second) =
                    (((1.0 - power) * score).exp(), ((2.0 - power) * score).exp());
                [second - target * first, (2.0 - power) * second - target * (1.0 - power) * first]
            }
            _ => unreachable!(),
        }
    }

    /// The loss's weighted quantile of `value` over `rows`, if it has one.
    fn quantile(&self, rows: &[usize], value: impl Fn(usize) -> f64) -> Option<f64> {
        let level = match *self.loss {
            Loss::L1 => 0.5,
            Loss::Quantile(level) => level,
            _ => return None,
        };
        let mut rows = rows.to_vec();
        rows.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let mut wanted = level * rows.iter().map(|&row| self.weights[row]).sum::<f64>();
        let at = rows.iter().position(|&row| {
            wanted -= self.weights[row];
            wanted <= 0.0
        })?;
        Some(value(rows[at]).midpoint(value(rows[at + usize::from(wanted == 0.0)])))
    }

    /// The Newton step of `rows`, and its gain.
    fn step(&self, rows: &[usize], derivatives: &[[f64; 2]]) -> (f64, f64) {
        let [gradient, hessian] =
            [0, 1].map(|order| rows.iter().map(|&row| derivatives[row][order]).sum::<f64>());
        let gradient = gradient.signum() * (gradient.abs() - self.l1).max(0.0);
        (-gradient / (hessian + self.l2), gradient * gradient / (hessian + self.l2))
    }

    fn best_split(
        &self,
        rows: &[usize],
        derivatives: &[[f64; 2]],
    ) -> Option<(f64, Vec<usize>, Vec<usize>)> {
        let gain = |rows: &[usize]| self.step(rows, derivatives).1;
        let mut best: Option<(f64, _, _)> = None;
        for column in self.sample.table.columns() {
            let mut thresholds: Vec<f64> =
                rows.iter().map(|&row| column[row]).filter(|value| !value.is_nan()).collect();
            thresholds.sort_by(f64::total_cmp);
            thresholds.dedup();
            for (threshold, missing_left) in
                thresholds.into_iter().flat_map(|at| [(at, false), (at, true)])
            {
                let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| {
                    column[row] <= threshold || missing_left && column[row].is_nan()
                });
                let gain = gain(&left) + gain(&right) - gain(rows);
                if left.len().min(right.len()) >= MIN_LEAF
                    && gain > best.as_ref().map_or(1e-9, |best| best.0)
                {
                    best = Some((gain, left, right));
                }
            }
        }
        best
    }
}

fn compare(sample: &Sample, loss: &Loss, weights: &[f64], [l1, l2]: [f64; 2], max_bins: usize) {
    let gbm = Gbm::default().trees(TREES).leaves(LEAVES).learning_rate(RATE).min_leaf(MIN_LEAF);
    let gbm = gbm.loss(loss.clone()).l1(l1).l2(l2).max_bins(max_bins);
    let model = gbm.fit(sample.table(), &Targets::new(&sample.targets).weights(weights)).unwrap();
    println!("{loss:?}, l1 {l1}, l2 {l2}");
    assert_close(&sample.predict(&model), &Oracle { sample, weights, loss, l1, l2 }.boost(), 1e-8);
}

#[test]
fn every_loss_matches_the_oracle() {
    let sample = Sample::numeric(700, 10, 12);
    for loss in [
        Loss::L2,
        Loss::L1,
        Loss::Huber(0.4),
        Loss::Quantile(0.8),
        Loss::Poisson,
        Loss::Tweedie(1.4),
    ] {
        compare(&sample, &loss, &sample.weights, [0.0, 0.0], 255);
        compare(&sample, &loss, &[1.0; 700], [0.0, 0.0], 255);
    }
}

#[test]
fn penalties_match_the_oracle() {
    let sample = Sample::numeric(500, 4, 20);
    for loss in [Loss::L2, Loss::Poisson, Loss::Tweedie(1.4)] {
        compare(&sample, &loss, &sample.weights, [0.0, 30.0], 255);
        compare(&sample, &loss, &[1.0; 500], [2.0, 5.0], 255);
    }
}

#[test]
fn wide_bins_match_the_oracle() {
    let sample = Sample::numeric(400, 4, 1000);
    compare(&sample, &Loss::L2, &sample.weights, [0.0, 0.0], 65_535);
}
