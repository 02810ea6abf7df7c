//! What would depend on how the series fall into buckets, and what to use in its place.

use lagwise::prepare::Stages;
use lagwise::window::internal::Survey;
use lagwise::workflow::{ModelName, ModelSpec};
use lagwise::{Error, Forecaster, Panel, Result, Task};

use super::outline::Outline;
use crate::options::Options;

fn refuse_if(is_inexact: bool, cause: &str) -> Result<()> {
    if is_inexact { Err(Error::Config(format!("on Spark, {cause}"))) } else { Ok(()) }
}

/// Checks the keywords, given a sample of the series.
pub(super) fn check_options(options: &Options, sample: &Panel) -> Result<()> {
    refuse_if(
        options.job.config.season.is_none() && sample.clock().seasons().is_none(),
        "step numbers need `season`, since each bucket would find its own; 1 means none",
    )?;
    refuse_if(
        options.job.cumulative || options.job.config.hierarchy.is_some(),
        "there is no `cumulative` or `hierarchy`, which are calibrated on the whole panel",
    )?;
    refuse_if(
        options.job.refit_every.is_some_and(|folds| folds.get() > 1),
        "a backtest refits at every origin; leave out `refit_every`",
    )
}

/// Checks a model, given a sample of the series.
pub(super) fn check_model(spec: &ModelSpec, sample: &Panel, task: &Task) -> Result<()> {
    refuse_if(
        spec.name() == ModelName::Auto,
        "name a `model`, such as \"gbm\" or \"ets\": auto weighs its members on the whole panel",
    )?;
    let forecaster = spec.forecaster()?;
    if !spec.name().has_table() {
        let has_days = spec.holidays.is_some() || !spec.events.is_empty();
        refuse_if(
            has_days || !spec.increasing.is_empty() || !spec.decreasing.is_empty(),
            "a classical model takes no events, holidays or directions, whose effects are shared \
             among all series; use a global model such as \"gbm\"",
        )?;
        refuse_if(
            spec.name() == ModelName::Mstl && !task.levels.is_empty(),
            "mstl gives no `quantiles`, which are calibrated on the whole panel; use \"ets\"",
        )?;
        return refuse_if(
            !spec.recipe.is_empty(),
            "a classical model takes no `transforms`, whose corrections and intervals are pooled \
             over all series; transform the column in Spark",
        );
    }
    refuse_if(
        !task.levels.is_empty() && !forecaster.gives_quantiles(),
        "a global model gives no `quantiles`, which are calibrated on the whole panel; use a \
         classical model such as \"ets\", or the errors of a backtest",
    )?;
    refuse_if(
        !spec.tabular()?.plan(Stages::default(), &Survey::of(sample), task)?.is_separable(),
        "a feature cannot be over a group of series; work the group's value out in Spark, and \
         pass it as an `observed` column",
    )
}

/// Checks that the whole frame has origins, the earliest of them `held_out` steps before its end.
pub(super) fn check_origins(options: &Options, whole: &Outline, held_out: usize) -> Result<()> {
    let has_dates = whole.clock.seasons().is_some();
    refuse_if(
        options.job.origins.is_none() && !has_dates && whole.first_end != whole.last_end,
        "step numbers that end apart need `origins`: \"shared\" or \"from-end\"",
    )?;
    let rule = format!("fewer than the longest series has, {}", whole.longest);
    Error::require(held_out < whole.longest, "the steps held out", held_out, &rule)
}

/// Checks a bucket's series. `zeros_until` is the tick up to which absent rows are zeros.
pub(super) fn check_bucket(bucket: &Panel, zeros_until: Option<i64>) -> Result<()> {
    if let Some(series) = bucket.iter().find(|series| series.is_empty()) {
        let cause = "it has no history, and on Spark it cannot borrow one from other series; \
                     filter it out, or forecast it with its like by `lagwise.forecast`";
        return Err(Error::series(series.id(), cause));
    }
    refuse_if(
        zeros_until.is_some_and(|end| bucket.end() != Some(end)),
        "gaps are zeros only if each bucket has a row at the frame's last time; use fewer `buckets`",
    )
}
