//! Which members suit a panel.

use lagwise_classical::{Arima, Ces, Ets, Imapa, Mstl, Recent, SeasonalNaive, Theta};
use lagwise_core::{AnyForecaster, Forecaster, Point, Role, Task};
use lagwise_regress::Linear;
use lagwise_strategies::{NetOfKnown, Pooled, Recursive, Tabular, rows_for_width};
use lagwise_trees::Loss;
use lagwise_window::{Scale, Survey, Transform};

use crate::{Auto, Boosting, Effort};

/// A member, and its weight before any backtest.
pub(crate) struct Candidate {
    pub(crate) name: &'static str,
    pub(crate) prior: f64,
    pub(crate) forecaster: AnyForecaster,
}

/// A member is tried at a smaller size than it is finally fitted at.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Trial,
    Final,
}

/// The members for a panel, which are the same at both stages. Seasonal naive comes last.
pub(crate) fn candidates(
    auto: &Auto,
    survey: &Survey,
    task: &Task,
    stage: Stage,
) -> Vec<Candidate> {
    let mut members = global(auto, survey, task, stage);
    members.extend(local(auto.effort, survey));
    members
}

fn global(auto: &Auto, survey: &Survey, task: &Task, stage: Stage) -> Vec<Candidate> {
    let rows = match (auto.effort, stage) {
        (Effort::Fast, Stage::Trial) => 10_000,
        (Effort::Fast, Stage::Final) => 30_000,
        (Effort::Normal, Stage::Trial) => 40_000,
        (Effort::Normal, Stage::Final) => 120_000,
        (Effort::Best, Stage::Trial) => 150_000,
        (Effort::Best, Stage::Final) => 500_000,
    };
    // A table learns from many examples, so its members count for less where there are few.
    let examples = survey.values as f64 / (task.horizon as f64).sqrt();
    let trust = (examples / (examples + 400.0)).max(0.05);
    let member = |name, prior: f64, model: Tabular, rows: usize| {
        // The blend cleans the history once for all its members.
        let model = model.max_rows(rows_for_width(survey, rows)).keep_extremes();
        let model = auto.extra_features.iter().cloned().fold(model, Tabular::feature);
        let model = if auto.allow_negative { model.allow_negative() } else { model };
        Candidate { name, prior: prior * trust, forecaster: model.boxed() }
    };
    let trees = Boosting::default;
    let mut members = vec![
        member("pooled trees", 3.0, Pooled::new(trees()), rows),
        member("recursive trees", 2.0, Recursive::new(trees()), rows / 2),
        member("pooled linear", 0.5, Pooled::new(Linear::ridge(10.0)), rows / 6),
    ];
    if auto.effort == Effort::Fast {
        return members;
    }
    // Where promotions move a series, its last value is a poor measure of its level.
    let is_driven = survey.variables.values().any(|variable| variable.role == Role::Known);
    let level_steps = survey.season().max(if is_driven { 6 } else { 1 });
    if is_driven && survey.negatives + survey.zeros == 0 {
        let on_logs = Pooled::new(Linear::ridge(10.0))
            .transform(Transform::Log)
            .transform(Scale::recent_level(4 * level_steps, 16 * level_steps));
        members.push(member("pooled linear on logarithms", 1.0, on_logs, rows / 6));
    }
    members.push(if survey.is_intermittent() && task.point == Point::Mean {
        member(
            "pooled Tweedie trees",
            3.0,
            Pooled::new(Boosting { loss: Some(Loss::Tweedie(1.2)) }),
            rows,
        )
    } else if survey.negatives == 0 && !survey.is_intermittent() {
        member(
            "pooled trees on ratios",
            3.0,
            Pooled::new(trees()).transform(Scale::recent_mean(level_steps)),
            rows,
        )
    } else {
        let scale =
            Scale::recent_level(4 * survey.season().max(2), (16 * survey.longest_season()).max(64));
        member("pooled trees on a slow level", 3.0, Pooled::new(trees()).transform(scale), rows)
    });
    members
}

fn local(effort: Effort, survey: &Survey) -> Vec<Candidate> {
    let steps = (8 * survey.longest_season()).max(400);
    let member = |name, prior: f64, inner: Recent| Candidate {
        name,
        prior,
        forecaster: NetOfKnown::new(inner).boxed(),
    };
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
