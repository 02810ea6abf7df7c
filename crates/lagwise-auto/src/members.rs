//! Which members suit a panel.

use lagwise_classical::{Arima, Ces, Ets, Imapa, Mstl, Recent, SeasonalNaive, Theta};
use lagwise_core::{AnyForecaster, Description, Forecaster, Panel, Point, Result, Role, Task};
use lagwise_prepare::Transform;
use lagwise_regress::Linear;
use lagwise_strategies::internal::rows_for_width;
use lagwise_strategies::{Pooled, Recursive, Tabular};
use lagwise_trees::Loss;
use lagwise_window::Scale;
use lagwise_window::internal::Survey;

use crate::{Boosting, Effort};

/// A member of [`Auto`](crate::Auto), with its weight before any backtest.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub(crate) name: String,
    pub(crate) prior: f64,
    pub(crate) method: Method,
}

#[derive(Debug, Clone)]
pub(crate) enum Method {
    /// With the rows that it is backtested on, if fewer than it is fitted on.
    Table(Box<Tabular>, Option<usize>),
    Other(AnyForecaster),
}

impl Candidate {
    /// Any forecaster as a member. Only the ratios of the priors matter.
    pub fn new(name: &str, prior: f64, forecaster: impl Forecaster) -> Self {
        Self { name: name.to_owned(), prior, method: Method::Other(forecaster.boxed()) }
    }

    /// A table model, which takes the blend's added features, and is backtested on `trial_rows` rows.
    pub fn table<P>(name: &str, prior: f64, model: &Tabular<P>, trial_rows: Option<usize>) -> Self {
        Self {
            name: name.to_owned(),
            prior,
            method: Method::Table(Box::new(model.untyped()), trial_rows),
        }
    }

    /// The forecaster of the backtests, or else of the final fit.
    pub(crate) fn forecaster(&self, is_trial: bool) -> AnyForecaster {
        match &self.method {
            Method::Table(model, Some(rows)) if is_trial => model.untyped().max_rows(*rows).boxed(),
            Method::Table(model, _) => model.untyped().boxed(),
            Method::Other(forecaster) => forecaster.clone(),
        }
    }

    pub(crate) fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
        let rows = if let Method::Table(_, rows) = self.method { rows } else { None };
        let head = Description::default().with("name", &self.name)?.with("prior", self.prior)?;
        head.with("trial-rows", rows)?.with_all(self.forecaster(false).describe(history, task)?)
    }
}

/// The default members for a panel.
pub(crate) fn candidates(effort: Effort, survey: &Survey, task: &Task) -> Vec<Candidate> {
    [global(effort, survey, task), local(effort, survey)].concat()
}

fn global(effort: Effort, survey: &Survey, task: &Task) -> Vec<Candidate> {
    let (trial_rows, rows) = match effort {
        Effort::Fast => (10_000, 30_000),
        Effort::Normal => (40_000, 120_000),
        Effort::Best => (150_000, 500_000),
    };
    // A table learns from many examples, so its members count for less where there are few.
    let examples = survey.values as f64 / (task.horizon as f64).sqrt();
    let trust = (examples / (examples + 400.0)).max(0.05);
    let member = |name: &str, prior: f64, model: Tabular, divisor: usize| {
        // The blend runs the stages once for all its members.
        let model = model.stages([]).max_rows(rows_for_width(survey, rows / divisor));
        Candidate::table(
            name,
            prior * trust,
            &model,
            Some(rows_for_width(survey, trial_rows / divisor)),
        )
    };
    let trees = || Pooled::new(Boosting::default()).untyped();
    let linear = || Pooled::new(Linear::ridge(10.0)).untyped();
    let mut members = vec![
        member("pooled trees", 3.0, trees(), 1),
        member("recursive trees", 2.0, Recursive::new(Boosting::default()).untyped(), 2),
        member("pooled linear", 0.5, linear(), 6),
    ];
    if effort == Effort::Fast {
        return members;
    }
    // Where promotions move a series, its last value is a poor measure of its level.
    let is_driven = survey.variables.values().any(|variable| variable.role == Role::Known);
    let level_steps = survey.season().max(if is_driven { 6 } else { 1 });
    if is_driven && survey.negatives + survey.zeros == 0 {
        let scale = Scale::recent_level(4 * level_steps, 16 * level_steps);
        let on_logs = linear().transform(Transform::Log).transform(scale);
        members.push(member("pooled linear on logarithms", 1.0, on_logs, 6));
    }
    members.push(if survey.is_intermittent() && task.point == Point::Mean {
        let mut tweedie = Boosting::default();
        tweedie.loss = Some(Loss::Tweedie(1.2));
        member("pooled Tweedie trees", 3.0, Pooled::new(tweedie).untyped(), 1)
    } else if survey.negatives == 0 && !survey.is_intermittent() {
        member("pooled trees on ratios", 3.0, trees().transform(Scale::recent_mean(level_steps)), 1)
    } else {
        let scale =
            Scale::recent_level(4 * survey.season().max(2), (16 * survey.longest_season()).max(64));
        member("pooled trees on a slow level", 3.0, trees().transform(scale), 1)
    });
    members
}

fn local(effort: Effort, survey: &Survey) -> Vec<Candidate> {
    let steps = (8 * survey.longest_season()).max(400);
    let member = |name, prior: f64, model: Recent| Candidate::new(name, prior, model);
    let mut members = vec![
        member("theta", 1.5, Theta::default().recent(steps)),
        member("ets", 1.5, Ets::default().recent(steps)),
    ];
    let is_sparse = survey.is_intermittent();
    if survey.negatives == 0 {
        members.push(member("imapa", if is_sparse { 1.5 } else { 0.3 }, Imapa.recent(steps)));
    }
    if !is_sparse && survey.season() > 1 {
        members.push(member("mstl", 0.7, Mstl::default().recent(steps)));
    }
    // On a large panel ARIMA would cost more than all other members together.
    let is_small = survey.series() * survey.typical_length().min(steps) <= 300_000;
    if !is_sparse && (effort == Effort::Best || (effort == Effort::Normal && is_small)) {
        members.push(member("arima", 0.8, Arima::default().recent(steps)));
    }
    if !is_sparse && effort == Effort::Best {
        members.push(member("ces", 0.6, Ces::default().recent(steps)));
    }
    members.push(member("seasonal naive", 0.3, SeasonalNaive::default().recent(steps)));
    members
}
