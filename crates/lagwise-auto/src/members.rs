//! Which members suit a panel.

use lagwise_classical::{Arima, Ces, Ets, Imapa, Mstl, Recent, SeasonalNaive, Theta};
use lagwise_core::{AnyForecaster, Description, Forecaster, Panel, Point, Result, Role, Task};
use lagwise_prepare::Transform;
use lagwise_regress::Linear;
use lagwise_strategies::internal::{features_with_no_baseline, rows_for_width};
use lagwise_strategies::{Pooled, Recursive, Tabular};
use lagwise_trees::Loss;
use lagwise_window::Scale;
use lagwise_window::internal::Survey;

use crate::{Boosting, Effort, ProfileAr};

/// With so many values over the root of the horizon, a table member has half of its prior.
const HALF_TRUSTED: f64 = 400.0;
/// In longer series, exponential smoothing only dilutes the members that have learned from them.
const LONGEST_SMOOTHED: usize = 2500;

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
    [global(effort, survey, task), local(effort, survey, task)].concat()
}

/// The rows of a table in the backtest, and in the final fit. Past a few tens of thousands, more rows
/// of the same series add next to nothing, but each further series brings something new.
fn table_rows(effort: Effort, survey: &Survey) -> (usize, usize) {
    let (trial, least, each_series, most) = match effort {
        Effort::Fast => (4_000, 12_000, 60, 30_000),
        Effort::Normal => (12_000, 36_000, 300, 120_000),
        Effort::Best => (50_000, 200_000, 1500, 2_000_000),
    };
    // Rows that share a target, from different origins, would only help the trees to memorise it.
    (trial, (least + each_series * survey.series()).min(most).min(trial.max(survey.values * 3 / 2)))
}

fn global(effort: Effort, survey: &Survey, task: &Task) -> Vec<Candidate> {
    let (trial_rows, rows) = table_rows(effort, survey);
    // A table learns from many examples, so its members count for less where there are few.
    let examples = survey.values as f64 / (task.horizon as f64).sqrt();
    let trust = (examples / (examples + HALF_TRUSTED)).max(0.05);
    let member = |name: &str, prior: f64, model: Tabular, divisor: usize| {
        // The blend runs the stages once for all its members.
        let model = model.stages([]).max_rows(rows_for_width(survey, rows / divisor));
        Candidate::table(
            name,
            prior * trust,
            &model,
            Some(rows_for_width(survey, trial_rows / divisor.min(2))),
        )
    };
    let trees = || Pooled::new(Boosting::default()).untyped();
    // Where promotions move a series, its last value is a poor measure of its level.
    let is_driven = survey.variables.values().any(|variable| variable.role == Role::Known);
    let level_steps = survey.season().max(if is_driven { 6 } else { 1 });
    let is_sparse_mean = survey.is_intermittent() && task.point == Point::Mean;
    let mut members = vec![if is_sparse_mean {
        let mut tweedie = Boosting::default();
        tweedie.loss = Some(Loss::Tweedie(1.2));
        member("Tweedie trees", 3.0, Pooled::new(tweedie).untyped(), 1)
    } else if survey.negatives == 0 && !survey.is_intermittent() {
        member("trees on ratios", 3.0, trees().transform(Scale::recent_mean(level_steps)), 1)
    } else {
        let scale =
            Scale::recent_level(4 * survey.season().max(2), (16 * survey.longest_season()).max(64));
        member("trees on a slow level", 3.0, trees().transform(scale), 1)
    }];
    if effort == Effort::Fast {
        return members;
    }
    // Each scaling sees what the others blur: a return to the long-run level, or a move from the latest one.
    let long = (64 * survey.longest_season()).max(2000);
    let from_level = |steps| {
        trees()
            .features(features_with_no_baseline(survey))
            .transform(Scale::recent_level(steps, long))
    };
    // Measured from a level, a rare sale is an outlier, which the mean of a table would clip.
    if !is_sparse_mean {
        members.push(member("trees on the latest level", 3.0, from_level(survey.season()), 1));
        members.push(member("trees on the long-run level", 3.0, from_level(long), 1));
    }
    if is_sparse_mean || effort == Effort::Best {
        members.push(member("trees", 3.0, trees(), 1));
    }
    members.push(member("recursive trees", 1.5, Recursive::new(Boosting::default()).untyped(), 2));
    // Trees cannot follow a covariate past the values that they have seen, and most effects are in proportion.
    let linear = Pooled::new(Linear::ridge(10.0)).untyped();
    if is_driven && survey.negatives + survey.zeros == 0 {
        let scale = Scale::recent_level(4 * level_steps, 16 * level_steps);
        members.push(member("linear", 1.0, linear.transform(Transform::Log).transform(scale), 6));
    } else if is_driven {
        members.push(member("linear", 0.5, linear, 6));
    }
    members
}

fn local(effort: Effort, survey: &Survey, task: &Task) -> Vec<Candidate> {
    let steps = (8 * survey.longest_season()).max(400);
    let member = |name, prior: f64, model: Recent| Candidate::new(name, prior, model);
    let is_sparse = survey.is_intermittent();
    let mut members = Vec::new();
    if survey.typical_length() <= LONGEST_SMOOTHED || effort == Effort::Best {
        members.push(member("theta", 1.0, Theta::default().recent(steps)));
        members.extend(
            (effort != Effort::Fast).then(|| member("ets", 1.0, Ets::default().recent(steps))),
        );
    }
    if !is_sparse || task.point == Point::Median {
        members.push(Candidate::new("profile-ar", 2.0, ProfileAr));
    }
    if is_sparse {
        members.push(member("imapa", 1.0, Imapa.recent(steps)));
    }
    if !is_sparse && survey.season() > 1 && effort != Effort::Fast {
        members.push(member("mstl", 0.5, Mstl::default().recent(steps)));
    }
    if !is_sparse && effort == Effort::Best {
        members.push(member("arima", 0.4, Arima::default().recent(steps)));
        members.push(member("ces", 0.3, Ces::default().recent(steps)));
    }
    members.push(member("seasonal naive", 0.15, SeasonalNaive::default().recent(steps)));
    members
}
