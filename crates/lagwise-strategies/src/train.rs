//! Fitting the learner to one table.

use std::ops::ControlFlow;

use lagwise_core::{Error, Point, Result, Task};
use lagwise_regress::{Goal, Predictor, Table, Targets, Validation};
use ndarray::{Array2, ArrayView2, Axis, Slice};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::learner::{AnyRegressor, lift};
use crate::rows::{clip_targets, widened_range};
use crate::{AnyPredictor, Plan, Strategy, TrainingSet};

/// The fitted learners of one table: one for all its outputs, or one for each. An output that had
/// no rows has none.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) predictors: Vec<Option<AnyPredictor>>,
    /// The range to which scaled predictions are kept. Scaled targets do not drift, so a
    /// prediction far outside theirs comes from inputs unlike any in training.
    bounds: Option<(f64, f64)>,
}

impl Head {
    /// Rows by `outputs` predictions; NaN for an output with no learner.
    pub(crate) fn predict(
        &self,
        inputs: ArrayView2<'_, f32>,
        outputs: usize,
    ) -> Result<Array2<f64>> {
        let mut predictions = Array2::from_elem((inputs.nrows(), outputs), f64::NAN);
        let each = (outputs / self.predictors.len().max(1)).max(1);
        for (predictor, mut columns) in
            self.predictors.iter().zip(predictions.axis_chunks_iter_mut(Axis(1), each))
        {
            let Some(predictor) = predictor else { continue };
            let predicted = predictor.predict_outputs(inputs.into()).map_err(lift)?;
            if predicted.dim() != columns.dim() {
                return Err(Error::Data(format!(
                    "the learner gave {} values a row, where the strategy needs {each}",
                    predicted.ncols()
                )));
            }
            columns.assign(&predicted);
        }
        if let Some((lowest, highest)) = self.bounds.filter(|(lowest, highest)| lowest <= highest) {
            predictions.mapv_inplace(|value| value.clamp(lowest, highest));
        }
        Ok(predictions)
    }
}

/// What the fits of one model share.
pub(crate) struct Trainer<'a> {
    pub(crate) learner: &'a AnyRegressor,
    pub(crate) plan: &'a Plan,
    pub(crate) task: &'a Task,
}

impl Trainer<'_> {
    pub(crate) fn fit(
        &self,
        job: Job,
        rows: &TrainingSet,
        held_out: Option<&TrainingSet>,
    ) -> Result<Head> {
        if rows.is_empty() {
            return Ok(Head::default());
        }
        let (layout, learner) = (&self.plan.layout, &self.learner.regressor);
        let columns = job.columns(layout);
        let categorical: Vec<usize> = (0..columns.len())
            .filter(|&at| columns[at].is_some_and(|column| layout.levels(column).is_some()))
            .collect();
        let prepared =
            learner.prepare(Table::new(rows.inputs()?).categorical(&categorical)).map_err(lift)?;
        let monitor = |done, total| {
            self.task
                .report("learner", done, total)
                .map_or(ControlFlow::Break(()), ControlFlow::Continue)
        };

        let bounds = self.plan.rows.clip_predictions.then(|| widened_range(&rows.targets));
        let fit = |outputs: Slice| {
            let Some(training) = self.select(rows, outputs)? else { return Ok(None) };
            let stopping = held_out
                .map(|rows| Ok::<_, Error>(self.select(rows, outputs)?.zip(Some(rows.inputs()?))))
                .transpose()?
                .flatten();
            let goal = if self.task.point == Point::Median { Goal::Median } else { Goal::Mean };
            let mut targets = Targets::multiple(training.values.view())
                .goal(goal)
                .seed(self.task.seed)
                .monitor(&monitor);
            targets.weights = training.weights.as_deref();
            targets.validation = stopping.as_ref().map(|(block, inputs)| Validation {
                matrix: (*inputs).into(),
                values: block.values.view(),
                weights: block.weights.as_deref(),
            });
            prepared.fit(&targets).map(Some).map_err(lift)
        };
        if self.plan.strategy == Strategy::MultiOutput
            && learner.is_multi_output()
            && let Some(predictor) = fit(Slice::from(..))?
        {
            return Ok(Head { predictors: vec![Some(predictor)], bounds });
        }
        let fit_one = |output| fit(Slice::from(output..=output));
        let predictors = match job.outputs() {
            1 => vec![fit_one(0)?],
            outputs => self.task.in_batches("steps", outputs, fit_one)?,
        };
        Ok(Head { predictors, bounds })
    }

    /// Some outputs of the rows; nothing if no row has them all.
    fn select(&self, rows: &TrainingSet, outputs: Slice) -> Result<Option<Selection>> {
        let mut values = rows.outputs()?.slice_axis(Axis(1), outputs).to_owned();
        let mut weights = rows.weights.clone();
        for (mut row, weight) in values.outer_iter_mut().zip(&mut weights) {
            if !row.iter().all(|value| value.is_finite()) {
                row.fill(0.0);
                *weight = 0.0;
            }
        }
        if self.plan.rows.clip_targets {
            clip_targets(&mut values, self.plan.layout.foresees_events());
        }
        let (is_weighted, has_rows) = (
            weights.iter().any(|&weight| weight != 1.0),
            weights.iter().any(|&weight| weight > 0.0),
        );
        Ok(has_rows.then(|| Selection { values, weights: is_weighted.then_some(weights) }))
    }
}

struct Selection {
    values: Array2<f64>,
    weights: Option<Vec<f64>>,
}
