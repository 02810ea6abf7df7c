//! The boosting loop.

use std::f64::consts::LN_2;

use lagwise_regress::{Error, Matrix, Result, Targets};

use super::booster::Booster;
use super::criterion::Criterion;
use super::model::Link;
use super::partition::{Partition, Route};
use super::rows::{Cohort, Rows};
use super::{Gbm, GbmModel};
use crate::data::{Binned, Coding, active_rows};
use crate::model::{Ensemble, Tree};
use crate::random::Random;
use crate::{Loss, math, parallel};

/// Fits every output on the rows of `data`, which are those of `matrix` that have weight.
pub(super) fn fit(
    settings: &Gbm,
    matrix: Matrix<'_>,
    data: &Binned,
    targets: &Targets<'_>,
) -> Result<GbmModel> {
    let loss = Loss::or_goal(&settings.loss, targets.goal);
    let link = match loss {
        Loss::Quantiles(_) => {
            Error::same_size("target a row for several quantiles", 1, targets.values.ncols())?;
            Link::Sorted
        }
        _ if loss.has_log_link() => Link::Exp,
        _ => Link::Identity,
    };
    let training = Rows::new(matrix, data, targets.values, targets.weights, loss)?;
    let held_out_bins;
    let held_out = match targets.validation {
        Some(block) => {
            held_out_bins = Binned::apply(
                data.codings.clone(),
                block.matrix,
                active_rows(block.matrix, block.weights)?,
            );
            Some(Rows::new(block.matrix, &held_out_bins, block.values, block.weights, loss)?)
        }
        None => None,
    };

    let criteria = Criterion::of(loss);
    let outputs = targets.values.ncols() * criteria.len();

    let (mut starts, mut trees) = (Vec::new(), Vec::new());
    for output in 0..outputs {
        let report = |done: usize| {
            let (before, planned) =
                (output.saturating_mul(settings.trees), outputs.saturating_mul(settings.trees));
            let cancelled = targets
                .monitor
                .is_some_and(|monitor| monitor(before.saturating_add(done), planned).is_break());
            if cancelled { Err(Error::Cancelled) } else { Ok(()) }
        };
        let job = Job {
            settings,
            training: &training,
            held_out: held_out.as_ref(),
            column: output / criteria.len(),
            criterion: criteria[output % criteria.len()],
            random: Random::new(settings.seed).fork(targets.seed),
            report: &report,
        };
        let unit_hessians = job.criterion.has_unit_hessian() && training.weights.is_none();
        let boost = || if unit_hessians { job.boost::<1>() } else { job.boost::<2>() };
        // From outside the pool, every parallel step would have to wake a thread and wait for it.
        let (start, grown) = if rayon::current_thread_index().is_some() {
            boost()
        } else {
            rayon::scope(|_| boost())
        }?;
        starts.push(start);
        trees.extend(grown.into_iter().map(|tree| Tree { output, ..tree }));
    }
    let readings = data.codings.iter().map(Coding::reading).collect();
    Ok(GbmModel { ensemble: Ensemble::new(readings, starts, trees)?, link })
}

/// The fit of one output.
struct Job<'a, 'data> {
    settings: &'a Gbm,
    training: &'a Rows<'data>,
    held_out: Option<&'a Rows<'data>>,
    /// Which of the targets.
    column: usize,
    criterion: Criterion<'a>,
    random: Random,
    report: &'a (dyn Fn(usize) -> Result<()> + Sync),
}

impl Job<'_, '_> {
    /// The starting score and the trees, grown with cells of `L` lanes.
    fn boost<const L: usize>(&self) -> Result<(f64, Vec<Tree>)> {
        let Self { settings, training, held_out, criterion, .. } = *self;
        let weights = training.weights.as_deref();
        let mut targets = training.targets(self.column);
        let mut held_out_targets = held_out.map_or(Vec::new(), |rows| rows.targets(self.column));

        // Under a logarithm, targets are brought near 1 by a power of two, so that their scale
        // changes no rounding.
        let doublings =
            criterion.power().map_or(0, |_| math::exponent(math::mean(&targets, weights)));
        targets
            .iter_mut()
            .chain(&mut held_out_targets)
            .for_each(|target| *target *= math::power_of_two(-doublings));
        let offset = f64::from(doublings) * LN_2;
        let loss_scale = criterion.power().map_or(1.0, |power| math::exp((power - 2.0) * offset));

        let start = criterion.start(&targets, weights);
        let mut booster = Booster::<L>::new(
            settings,
            training,
            training.cohorts(&targets, start),
            criterion,
            loss_scale,
        );
        let mut judge =
            held_out.map(|rows| Judge::new(rows.cohorts(&held_out_targets, start), criterion));
        let mut trees = Vec::new();
        for round in 0..settings.trees {
            let grown = booster.round(self.random.fork(round as u64))?;
            (self.report)(round + 1)?;
            match grown {
                Some((tree, routes)) => {
                    judge.iter_mut().for_each(|judge| judge.add(&tree, &routes));
                    trees.push(tree);
                }
                // Another draw of rows or columns may yet find a split.
                None if settings.is_random() => {}
                None => break,
            }
            if judge
                .as_ref()
                .is_some_and(|judge| judge.trees - judge.best_trees >= settings.early_stopping)
            {
                break;
            }
        }
        trees.truncate(judge.map_or(usize::MAX, |judge| judge.best_trees));
        Ok((start + offset, trees))
    }
}

/// Follows the loss on the validation block.
struct Judge<'a> {
    cohorts: Vec<Cohort<'a>>,
    criterion: Criterion<'a>,
    trees: usize,
    best_trees: usize,
    best_loss: f64,
}

impl<'a> Judge<'a> {
    fn new(cohorts: Vec<Cohort<'a>>, criterion: Criterion<'a>) -> Self {
        let judge = Self { cohorts, criterion, trees: 0, best_trees: 0, best_loss: 0.0 };
        Self { best_loss: judge.loss(), ..judge }
    }

    fn add(&mut self, tree: &Tree, routes: &[Route]) {
        let cycles = 12 * self.cohorts.len() * self.cohorts[0].span.len();
        parallel::for_each(&mut self.cohorts, cycles, |cohort| {
            cohort.followers.reset(0..cohort.span.len() as u32);
            cohort.add(tree, routes, &Partition::default(), |_, _| ());
        });
        self.trees += 1;
        let loss = self.loss();
        if loss < self.best_loss {
            (self.best_trees, self.best_loss) = (self.trees, loss);
        }
    }

    fn loss(&self) -> f64 {
        let losses = self.cohorts.iter().flat_map(|cohort| {
            let weight = |row: usize| cohort.weights.map_or(1.0, |weights| weights[row]);
            (0..cohort.span.len()).map(move |row| {
                weight(row) * self.criterion.loss(cohort.targets[row], cohort.scores[row])
            })
        });
        losses.sum()
    }
}
