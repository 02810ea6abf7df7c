//! The boosting loop.

use std::f64::consts::LN_2;

use lagwise_regress::{Error, Matrix, Result, Targets, Validation};

use super::booster::Booster;
use super::criterion::Criterion;
use super::model::Link;
use super::partition::Route;
use super::rows::{Cohort, Rows};
use super::{Gbm, GbmModel};
use crate::data::{Binned, Coding, active_rows};
use crate::model::{Ensemble, Readings, Tree};
use crate::random::Random;
use crate::{Loss, classes, math, parallel};

/// Fits every output on the rows of `data`, which are those of `matrix` that have weight. With an
/// `earlier` model, the new trees are added to its own.
pub(super) fn fit(
    settings: &Gbm,
    matrix: Matrix<'_>,
    data: &Binned,
    targets: &Targets<'_>,
    earlier: Option<&GbmModel>,
) -> Result<GbmModel> {
    let loss = Loss::or_goal(&settings.loss, targets.goal);
    let link = Link::of(loss);
    if link == Link::Sorted {
        Error::same_size("target a row for several quantiles", 1, targets.values.ncols())?;
    }
    let known_classes = earlier.and_then(GbmModel::classes).unwrap_or(0);
    let criteria = Criterion::of(loss, || classes::count(targets).max(known_classes));
    let outputs = targets.values.ncols() * criteria.len();
    if let Some(model) = earlier {
        let rule = format!("one that suits the earlier model, which predicts {}", model.link);
        Error::require(model.link == link, "loss", format_args!("{loss:?}"), &rule)?;
        Error::same_size("outputs, as in the earlier model", model.ensemble.outputs(), outputs)?;
    }

    let training = Rows::new(matrix, data, targets.values, targets.weights, loss, earlier)?;
    let held_out_bins;
    let held_out = match targets.validation {
        Some(Validation { matrix, values, weights }) => {
            held_out_bins =
                Binned::apply(data.codings.clone(), matrix, active_rows(matrix, weights)?);
            Some(Rows::new(matrix, &held_out_bins, values, weights, loss, earlier)?)
        }
        None => None,
    };

    let together = if link == Link::Softmax { outputs } else { 1 };
    let (mut starts, mut trees) = (Vec::new(), Vec::new());
    for output in (0..outputs).step_by(together) {
        let monitor = targets.monitor;
        let report = |done: usize| {
            let (done, planned) = (output * settings.trees + done, outputs * settings.trees);
            let cancelled = monitor.is_some_and(|monitor| monitor(done, planned).is_break());
            if cancelled { Err(Error::Cancelled) } else { Ok(()) }
        };
        let job = Job {
            settings,
            training: &training,
            held_out: held_out.as_ref(),
            column: output / criteria.len(),
            output,
            criteria: &criteria[output % criteria.len()..][..together],
            earlier_rounds: earlier.map(GbmModel::rounds),
            random: Random::new(settings.seed).fork(targets.seed),
            report: &report,
        };
        let unit_hessians = criteria[0].has_unit_hessian() && training.weights.is_none();
        let boost = || if unit_hessians { job.boost::<1>() } else { job.boost::<2>() };
        // From outside the pool, every parallel step would have to wake a thread and wait for it.
        let (start, grown) = if rayon::current_thread_index().is_some() {
            boost()
        } else {
            rayon::scope(|_| boost())
        }?;
        starts.extend(start);
        trees.extend(grown.into_iter().map(|tree| Tree { output: output + tree.output, ..tree }));
    }
    let readings = data.codings.iter().map(Coding::reading).collect();
    let ensemble = match earlier {
        Some(model) => model.ensemble.extended(readings, trees),
        None => Ensemble::new(Readings::new(readings), starts, trees),
    };
    Ok(GbmModel { ensemble: ensemble?, link })
}

/// The fit of one output, or of all classes together.
struct Job<'a, 'data> {
    settings: &'a Gbm,
    training: &'a Rows<'data>,
    held_out: Option<&'a Rows<'data>>,
    /// Which of the targets.
    column: usize,
    /// The first of its outputs.
    output: usize,
    /// One for each of its outputs.
    criteria: &'a [Criterion<'a>],
    /// The rounds of the model that it goes on from.
    earlier_rounds: Option<usize>,
    random: Random,
    report: &'a (dyn Fn(usize) -> Result<()> + Sync),
}

impl Job<'_, '_> {
    /// The starting scores and the trees, grown with cells of `L` lanes.
    fn boost<const L: usize>(&self) -> Result<(Vec<f64>, Vec<Tree>)> {
        let Self { settings, training, held_out, output, criteria, .. } = *self;
        let weights = training.weights.as_deref();
        let mut targets = training.targets(self.column);
        let mut held_out_targets = held_out.map_or(Vec::new(), |rows| rows.targets(self.column));

        // Under a logarithm, targets are brought near 1 by a power of two, so that their scale
        // changes no rounding.
        let power = criteria[0].power();
        let doublings = power.map_or(0, |_| math::exponent(math::mean(&targets, weights)));
        targets
            .iter_mut()
            .chain(&mut held_out_targets)
            .for_each(|target| *target *= math::power_of_two(-doublings));
        let offset = f64::from(doublings) * LN_2;
        let loss_scale = power.map_or(1.0, |power| math::exp((power - 2.0) * offset));

        let start = |criterion: &Criterion<'_>| match self.earlier_rounds {
            Some(_) => -offset,
            None => criterion.start(&targets, weights),
        };
        let starts: Vec<f64> = criteria.iter().map(start).collect();
        let cohorts = training.cohorts(&targets, output, &starts, settings.leaves);
        let mut booster = Booster::<L>::new(settings, training, cohorts, criteria, loss_scale);
        let mut judge = held_out.map(|rows| {
            Judge::new(rows.cohorts(&held_out_targets, output, &starts, settings.leaves), criteria)
        });
        let mut trees = Vec::new();
        for round in 0..settings.trees {
            let mut grown = Vec::new();
            for (class, &criterion) in criteria.iter().enumerate() {
                let draw = (self.earlier_rounds.unwrap_or(0) + round) * criteria.len() + class;
                let tree = booster.grow(criterion, self.random.fork(draw as u64))?;
                // A class with no split keeps its place in the round.
                grown.push(tree.unwrap_or_else(|| (Tree::constant(class, 0.0), Vec::new())));
                (self.report)(round * criteria.len() + class + 1)?;
            }
            if grown.iter().any(|(tree, _)| tree.leaves() > 1) {
                judge.iter_mut().for_each(|judge| judge.add(&grown));
                trees.extend(grown.into_iter().map(|(tree, _)| tree));
            } else if !settings.is_random() {
                // Otherwise, another draw of rows or columns may yet find a split.
                break;
            }
            if judge
                .as_ref()
                .is_some_and(|judge| judge.rounds - judge.best_rounds >= settings.early_stopping)
            {
                break;
            }
        }
        trees.truncate(judge.map_or(usize::MAX, |judge| judge.best_rounds * criteria.len()));
        Ok((starts.iter().map(|start| start + offset).collect(), trees))
    }
}

/// Follows the loss on the validation block.
struct Judge<'a> {
    cohorts: Vec<Cohort<'a>>,
    criteria: &'a [Criterion<'a>],
    rounds: usize,
    best_rounds: usize,
    best_loss: f64,
}

impl<'a> Judge<'a> {
    fn new(mut cohorts: Vec<Cohort<'a>>, criteria: &'a [Criterion<'a>]) -> Self {
        cohorts.iter_mut().for_each(Cohort::normalise);
        let judge = Self { cohorts, criteria, rounds: 0, best_rounds: 0, best_loss: 0.0 };
        Self { best_loss: judge.loss(), ..judge }
    }

    fn add(&mut self, round: &[(Tree, Vec<Route>)]) {
        let cycles = 12 * round.len() * self.cohorts.len() * self.cohorts[0].span.len();
        parallel::for_each(&mut self.cohorts, cycles, |cohort| {
            for (tree, routes) in round {
                cohort.leaves.reset();
                for (split, route) in tree.splits.iter().zip(routes) {
                    cohort.split(split.leaf as usize, split.column as usize, route, false);
                }
                cohort.add(tree, |_, _| ());
            }
            cohort.normalise();
        });
        self.rounds += 1;
        let loss = self.loss();
        if loss < self.best_loss {
            (self.best_rounds, self.best_loss) = (self.rounds, loss);
        }
    }

    fn loss(&self) -> f64 {
        let of = |&criterion: &Criterion<'_>| -> f64 {
            let losses = self.cohorts.iter().flat_map(|cohort| {
                let weight = |row: usize| cohort.weights.map_or(1.0, |weights| weights[row]);
                let pairs = cohort.targets.iter().zip(cohort.scores(criterion)).enumerate();
                pairs.map(move |(row, (&target, &score))| {
                    weight(row) * criterion.loss(target, score)
                })
            });
            losses.sum()
        };
        self.criteria.iter().map(of).sum()
    }
}
