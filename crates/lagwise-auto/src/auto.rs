//! The settings of the default forecaster, and the steps of its fit.

use lagwise_core::internal::Benchmark;
use lagwise_core::{
    AnyModel, Calibration, Description, Error, Forecast, Forecaster, Learning, Panel, Point,
    Result, Task,
};
use lagwise_prepare::{
    AnyStage, Clamp, ExtraSeason, Floor, Interventions, ResponseCurves, Stage, Staged, Stages,
};
use lagwise_strategies::EnsembleModel;
use lagwise_strategies::internal::{Weighted, trimmed_mean};
use lagwise_window::Feature;
use lagwise_window::internal::Survey;
use serde::{Deserialize, Serialize};

use crate::backtest::Sizes;
use crate::members::{Method, candidates};
use crate::weights::Errors;
use crate::{AutoModel, Candidate};

/// The share of the weight that a median sets aside at each end, so that no one member can throw it.
const TRIM: f64 = 0.15;

/// How much work is spent on accuracy. It counts members, rows and trees, never seconds, so results
/// can be reproduced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effort {
    /// Fewer members, rows and trees.
    Fast,
    /// The default.
    #[default]
    Normal,
    /// More members, rows and trees.
    Best,
}

/// The default forecaster, which needs no settings. See the [crate's docs](crate).
#[derive(Debug, Clone, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[must_use]
pub struct Auto {
    stages: Stages,
    /// The stages around each member.
    member_stages: Stages,
    backtest: Sizes,
    trim: Option<f64>,
    extra_features: Vec<Feature>,
    #[serde(skip)]
    effort: Effort,
    #[serde(skip)]
    keep_extremes: bool,
    #[serde(skip)]
    members: Option<Vec<Candidate>>,
}

impl Default for Auto {
    fn default() -> Self {
        Self {
            stages: Stages::standard().with(ResponseCurves::default()).with(ExtraSeason::default()),
            member_stages: Stages::from_iter([Clamp.into()]),
            backtest: Sizes::default(),
            trim: None,
            extra_features: Vec::new(),
            effort: Effort::default(),
            keep_extremes: false,
            members: None,
        }
    }
}

impl Auto {
    /// Sets how much work the default members spend on accuracy.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Uses exactly these members, in place of those that suit the panel.
    pub fn members(self, members: impl IntoIterator<Item = Candidate>) -> Self {
        Self { members: Some(members.into_iter().collect()), ..self }
    }

    /// Uses exactly these stages around the blend, the first outermost, and none around its members.
    pub fn stages(self, stages: impl IntoIterator<Item = AnyStage>) -> Self {
        Self { stages: stages.into_iter().collect(), member_stages: Stages::default(), ..self }
    }

    /// Adds a stage around the blend, as [`Stages::with`] does.
    pub fn with(self, stage: impl Into<AnyStage>) -> Self {
        Self { stages: self.stages.with(stage), ..self }
    }

    /// Removes a stage, around the blend or around its members.
    pub fn without<S: Stage>(self) -> Self {
        Self {
            stages: self.stages.without::<S>(),
            member_stages: self.member_stages.without::<S>(),
            ..self
        }
    }

    /// Removes the [`Floor`], so that a series that was never negative may get a negative forecast or bound.
    pub fn allow_negative(self) -> Self {
        self.without::<Floor>()
    }

    /// Leaves extreme values as they are: removes [`Interventions`], and clips no member's targets.
    pub fn keep_extremes(self) -> Self {
        Self { keep_extremes: true, ..self.without::<Interventions>() }
    }

    /// Adds a feature to every member that has a table.
    pub fn feature(mut self, feature: Feature) -> Self {
        self.extra_features.push(feature);
        self
    }

    /// The stages around the blend.
    #[doc(hidden)]
    pub fn own_stages(&self) -> Stages {
        self.stages.clone().with_events_of(&self.extra_features)
    }

    /// A mean is not trimmed, since it must add up.
    fn trim(&self, task: &Task) -> Result<f64> {
        let trim = self.trim.unwrap_or(if task.point == Point::Median { TRIM } else { 0.0 });
        Error::require((0.0..0.5).contains(&trim), "trim", trim, "at least 0 and under 0.5")
            .map(|()| trim)
    }

    /// The members and the backtest, with every default written out. `prepared` is what the stages left.
    fn resolve(
        &self,
        history: &Panel,
        prepared: &Panel,
        task: &Task,
    ) -> Result<(Vec<Candidate>, Sizes)> {
        let survey = Survey::of(history);
        let mut members =
            self.members.clone().unwrap_or_else(|| candidates(self.effort, &survey, task));
        Error::require(!members.is_empty(), "members", "empty", "at least one forecaster")?;
        for Candidate { prior, method, .. } in &mut members {
            Error::require(
                *prior > 0.0 && prior.is_finite(),
                "prior",
                *prior,
                "a positive number",
            )?;
            if let Method::Table(model, _) = method {
                let table = self
                    .extra_features
                    .iter()
                    .cloned()
                    .fold(model.untyped(), |table, one| table.feature(one));
                let table = if self.keep_extremes { table.keep_extremes() } else { table };
                **model = table.resolve(prepared, task)?;
            }
        }
        Ok((members, self.backtest.resolve(self.effort, history, &survey, task.horizon)))
    }
}

impl Forecaster for Auto {
    type Model = AutoModel;

    fn name(&self) -> String {
        "auto".into()
    }

    fn gives_quantiles(&self) -> bool {
        true
    }

    fn learning(&self) -> Learning {
        let members = self.members.iter().flatten();
        let mut members = members.map(|member| member.forecaster(false).learning());
        let needs_all = members.any(|learning| learning == Learning::Whole)
            || self.extra_features.iter().any(Feature::needs_all_series);
        if needs_all {
            Learning::Whole
        } else {
            Learning::Sample(self.backtest.series()).max(Learning::SAMPLE)
        }
    }

    fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
        task.check(history.len())?;
        let (history, task) = (&self.learning().sample(&history.settled()), &task.point_only());
        let stages = self.own_stages();
        let prepared = &stages.training_history(history, task)?;
        let (members, backtest) = self.resolve(history, prepared, task)?;
        let members = members.iter().map(|member| member.describe(prepared, task));
        (Description::of("auto")
            .with("stages", &stages)?
            .with("member-stages", &self.member_stages)?)
        .with("trim", self.trim(task)?)?
        .with("backtest", backtest)?
        .with("members", members.collect::<Result<Vec<_>>>()?)
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AutoModel> {
        let points = &task.point_only();
        let bare = Self { stages: Stages::default(), ..self.clone() };
        let rest = |history: &Panel| bare.learn(history, points).map(AnyModel::new);
        let chain = self.own_stages();
        let (stages, prepared) = chain.learn(history, points, &rest)?;
        let (members, sizes) = self.resolve(history, &prepared, points)?;
        let staged = |member: &Candidate, is_trial| {
            Staged::new(member.forecaster(is_trial), self.member_stages.iter().cloned()).boxed()
        };

        let (tested, trim) = (sizes.sample(history), self.trim(task)?);
        let trials: Vec<_> = members.iter().map(|member| staged(member, true)).collect();
        let backtests = sizes.run((&chain, &rest), &trials, &tested, &points.quiet())?;
        let errors = Errors::new(&tested, members.len(), &backtests, task.point);
        let weights =
            errors.weights(&members.iter().map(|member| member.prior).collect::<Vec<_>>());
        let calibration = task.is_probabilistic().then(|| {
            let blends: Vec<_> =
                backtests.iter().map(|origin| blend(origin, &weights, trim)).collect();
            Calibration::new(&tested, &blends, &task.levels)
        });
        drop(backtests);

        let is_benchmark = |member: &Candidate| {
            member.forecaster(false).benchmark() == Some(Benchmark::SeasonalNaive)
        };
        let (benchmark, own) =
            (members.iter().position(is_benchmark), errors.own_weights(&weights));
        let members = task.in_batches("members", members.len(), |index| {
            let (member, weight) = (&members[index], weights[index]);
            let model = (weight > 0.0)
                .then(|| staged(member, false).learn(&prepared, points))
                .transpose()?;
            let score = benchmark.and_then(|benchmark| errors.score(index, benchmark));
            Ok(Weighted {
                name: member.name.clone(),
                weight,
                own: own[index].clone(),
                score,
                model,
            })
        })?;
        Ok(AutoModel::new(stages, EnsembleModel { members, trim }, calibration))
    }
}

/// The members' blend from one origin, by the panel's weights: a series' own were chosen on these very errors.
fn blend(forecasts: &[Forecast], weights: &[f64], trim: f64) -> Forecast {
    let members: Vec<_> =
        weights.iter().map(|&weight| Weighted { weight, ..Weighted::default() }).collect();
    trimmed_mean(forecasts[0].clone(), &members.iter().zip(forecasts).collect::<Vec<_>>(), trim)
        .with_members(weights.iter().copied().zip(forecasts))
}
