//! The training rows of one table.

use lagwise_core::internal::parallel;
use lagwise_core::{Error, Ragged, Result, Role, Series, limits};
use lagwise_window::Scale;
use lagwise_window::internal::{Binding, RowId, Scaling, Walker};
use ndarray::ArrayView2;

use crate::Plan;
use crate::job::Job;
use crate::rows::{cap_jumps, downweight_calm};

/// Which stretch of time a table's targets come from. The lists give, by series, the position at
/// which the held-out block starts.
#[derive(Clone, Copy)]
pub(crate) enum Block<'a> {
    All,
    Training(&'a [usize]),
    HeldOut(&'a [usize]),
}

/// Scaled inputs, targets and weights, series after series.
#[derive(Debug)]
pub(crate) struct TrainingSet {
    width: usize,
    outputs: usize,
    pub(crate) cells: Vec<f32>,
    /// NaN where one of a row's several targets is missing.
    pub(crate) targets: Vec<f64>,
    pub(crate) weights: Vec<f64>,
}

impl TrainingSet {
    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.weights.len()
    }

    /// Whether there are none.
    pub(crate) fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    pub(crate) fn inputs(&self) -> Result<ArrayView2<'_, f32>> {
        ArrayView2::from_shape((self.len(), self.width), &self.cells).map_err(Error::other)
    }

    pub(crate) fn outputs(&self) -> Result<ArrayView2<'_, f64>> {
        ArrayView2::from_shape((self.len(), self.outputs), &self.targets).map_err(Error::other)
    }

    pub(crate) fn build<'a>(
        plan: &Plan,
        job: Job,
        binding: &Binding<'a>,
        series: &[Series<'a>],
        block: Block<'_>,
    ) -> Result<Self> {
        let chosen: Vec<Vec<RowId>> =
            parallel::map(series, |&series| choose(plan, job, series, block));
        let runs = series.iter().zip(&chosen).flat_map(|(&series, rows)| {
            rows.chunks(Walker::run_length(rows.len())).map(move |run| (series, run))
        });
        let runs: Vec<(Series<'a>, &[RowId])> = runs.collect();
        let sizes: Vec<usize> = runs.iter().map(|(_, run)| run.len()).collect();
        let (count, width, outputs) =
            (sizes.iter().sum::<usize>(), job.width(&plan.layout), job.outputs());
        limits::check(
            "the number of cells in the training table",
            count.saturating_mul(width + outputs),
            limits::CELLS,
        )?;

        let lengths = |each: usize| sizes.iter().map(move |size| size * each);
        let (mut cells, mut targets, mut weights) = (
            Ragged::blank(lengths(width)),
            Ragged::blank(lengths(outputs)),
            Ragged::blank(lengths(1)),
        );
        weights.values_mut().fill(1.0);
        let parts =
            runs.iter().zip(cells.iter_mut()).zip(targets.iter_mut().zip(weights.iter_mut()));
        let filled = parallel::map(parts, |((&(series, rows), cells), (targets, weights))| {
            let actual =
                |position: usize| series.values().get(position).copied().unwrap_or(f64::NAN);
            let mut scalings = vec![Scaling::IDENTITY; targets.len()];
            let mut walker = binding.walker(series);
            job.fill(&plan.layout, &mut walker, rows, actual, cells, &mut scalings);
            let positions = rows.iter().flat_map(|row| row.target()..row.target() + outputs);
            targets.iter_mut().zip(&scalings).zip(positions).for_each(
                |((target, scaling), position)| *target = scaling.apply(actual(position)),
            );
            if plan.rows.cap_jumps && matches!(plan.layout.scale(), Scale::RecentChange { .. }) {
                cap_jumps(series, walker.last_scaling().spread, &scalings, targets);
            }
            let spreads = scalings.iter().step_by(outputs).map(|scaling| scaling.spread);
            if let Some(power) = plan.weigh_by_scale {
                weights
                    .iter_mut()
                    .zip(spreads)
                    .for_each(|(weight, spread)| *weight = spread.powf(power));
            } else if plan.rows.downweight_calm {
                downweight_calm(plan.layout.scale(), spreads, weights);
            }
            weigh(plan, series, rows, weights)
        });
        filled.into_iter().collect::<Result<()>>()?;
        let (cells, targets, weights) =
            (cells.into_values(), targets.into_values(), weights.into_values());
        Ok(Self { width, outputs, cells, targets, weights }.without_unusable())
    }

    /// Drops the rows with no weight or no target, as when their origin had no spread to scale by.
    fn without_unusable(mut self) -> Self {
        let (width, outputs) = (self.width, self.outputs);
        let mut kept = 0;
        for row in 0..self.len() {
            if self.weights[row] > 0.0
                && self.targets[row * outputs..][..outputs].iter().any(|target| target.is_finite())
            {
                if kept < row {
                    self.cells.copy_within(row * width..(row + 1) * width, kept * width);
                    self.targets.copy_within(row * outputs..(row + 1) * outputs, kept * outputs);
                    self.weights[kept] = self.weights[row];
                }
                kept += 1;
            }
        }

        self.cells.truncate(kept * width);
        self.targets.truncate(kept * outputs);
        self.weights.truncate(kept);
        self
    }
}

/// The sampled rows of one series whose targets lie in the block, in the order of their origins.
fn choose(plan: &Plan, job: Job, series: Series<'_>, block: Block<'_>) -> Vec<RowId> {
    let (values, outputs) = (series.values(), job.outputs());
    let gap = *job.steps().end() + outputs - 2;
    let targets = match block {
        Block::All => 0..values.len(),
        // Every output of a training row must be known at the first held-out row's origin.
        Block::Training(starts) if starts[series.index()] < values.len() => {
            0..starts[series.index()].saturating_sub(gap + outputs - 1)
        }
        Block::Training(_) => 0..values.len(),
        Block::HeldOut(starts) => starts[series.index()]..values.len(),
    };
    let key = plan.sampler.key(series.id());
    let mut rows = Vec::new();
    for seen in plan.min_history..targets.end {
        let age = values.len() - seen;
        let steps = plan.sampler.draw(
            key,
            series.tick(seen),
            age,
            *job.steps().start()..=age.min(*job.steps().end()),
        );
        let has_target = |row: &RowId| {
            targets.contains(&row.target()) && (outputs > 1 || !values[row.target()].is_nan())
        };
        rows.extend(steps.map(|step| RowId { seen, step }).filter(has_target));
    }
    rows
}

/// Applies the user's weights and the decay by age.
fn weigh(plan: &Plan, series: Series<'_>, rows: &[RowId], weights: &mut [f64]) -> Result<()> {
    if let Some(half_life) = plan.half_life {
        let length = plan.end.map_or(series.len(), |end| series.steps_until(end));
        for (weight, row) in weights.iter_mut().zip(rows) {
            *weight *= (-(length.saturating_sub(row.target() + 1) as f64) / half_life).exp2();
        }
    }
    let Some(name) = &plan.weights else { return Ok(()) };
    let column = series.panel().covariate(name)?;
    Error::require(
        column.levels().is_none() && column.role() != Role::Issued,
        "weights",
        name,
        "a numeric covariate",
    )?;
    for (weight, row) in
        weights.iter_mut().zip(rows).filter(|(_, row)| !series.values()[row.target()].is_nan())
    {
        let given =
            series.covariate(column)[if column.role() == Role::Static { 0 } else { row.target() }];
        if given.is_nan() || given < 0.0 {
            let time = series.panel().clock().label(series.tick(row.target()));
            return Err(Error::series(
                series.id(),
                format!("its weight {name:?} at {time} is {given}, but must be 0 or more"),
            ));
        }
        *weight *= given;
    }
    Ok(())
}
