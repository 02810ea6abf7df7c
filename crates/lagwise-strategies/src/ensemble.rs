//! Weighted averages of forecasters: the one blend, under `Ensemble` and under the default forecaster.

use std::collections::BTreeMap;

use lagwise_core::internal::{Checkpoint, Cut};
use lagwise_core::{
    AnyForecaster, AnyModel, Bounds, Description, Error, Explanation, Forecast, Forecaster,
    Learning, Member, Model, Note, NoteKind, Panel, Result, Series, Task,
};
use serde::{Deserialize, Serialize};

use crate::importance::pooled_shares;
use crate::trim::trimmed_mean;

/// A weighted average of forecasters. If they all give quantiles, those are averaged too.
///
/// A member that cannot forecast one series, as a logarithm cannot after a first negative value, is
/// left out for that series alone, with a note.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Ensemble {
    members: Vec<(f64, AnyForecaster)>,
}

impl Ensemble {
    /// Adds a member. The weights are scaled to add up to 1.
    pub fn with(mut self, weight: f64, member: impl Forecaster) -> Self {
        self.members.push((weight, member.boxed()));
        self
    }
}

impl Forecaster for Ensemble {
    type Model = EnsembleModel;

    fn name(&self) -> String {
        self.members.iter().map(|(_, member)| member.name()).collect::<Vec<_>>().join(" + ")
    }

    fn gives_quantiles(&self) -> bool {
        self.members.iter().all(|(_, member)| member.gives_quantiles())
    }

    fn learning(&self) -> Learning {
        self.members.iter().map(|(_, member)| member.learning()).fold(Learning::Local, Ord::max)
    }

    fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
        let members = self
            .members
            .iter()
            .map(|(weight, member)| member.describe(history, task)?.with("weight", weight));
        Description::of("ensemble").with("members", members.collect::<Result<Vec<_>>>()?)
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<EnsembleModel> {
        Error::require(!self.members.is_empty(), "members", "empty", "at least one forecaster")?;
        for (weight, _) in &self.members {
            Error::require(
                *weight > 0.0 && weight.is_finite(),
                "weight",
                weight,
                "a positive number",
            )?;
        }
        let total: f64 = self.members.iter().map(|(weight, _)| weight).sum();
        let members = task.in_batches("members", self.members.len(), |index| {
            let (weight, member) = &self.members[index];
            let model = Some(member.learn(history, task)?);
            Ok(Weighted {
                name: member.name(),
                weight: weight / total,
                own: BTreeMap::new(),
                score: None,
                model,
            })
        })?;
        Ok(EnsembleModel { members, trim: 0.0 })
    }
}

/// The fitted members of an [`Ensemble`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EnsembleModel {
    #[doc(hidden)]
    pub members: Vec<Weighted>,
    /// The share of the weight that is cut from each end, where the members give points alone.
    #[doc(hidden)]
    #[serde(default)]
    pub trim: f64,
}

/// One member of a blend, as in [`Member`]. One that earned no weight was not fitted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of `Member`")]
pub struct Weighted {
    pub name: String,
    pub weight: f64,
    /// The series in which it has another weight.
    #[serde(default)]
    pub own: BTreeMap<String, f32>,
    pub score: Option<f64>,
    pub model: Option<AnyModel>,
}

impl Weighted {
    pub(crate) fn weight_in(&self, id: &str) -> f64 {
        self.own.get(id).map_or(self.weight, |&own| own.into())
    }
}

impl EnsembleModel {
    fn fitted(&self) -> impl Iterator<Item = (&Weighted, &AnyModel)> {
        self.members.iter().filter_map(|member| Some((member, member.model.as_ref()?)))
    }
}

/// Adds a model's forecasts of all the series that it can forecast, and why it cannot the others.
fn forecast_each(
    model: &AnyModel,
    history: &Panel,
    task: &Task,
    (forecasts, failures): (&mut Vec<Forecast>, &mut Vec<(String, String)>),
) -> Result<()> {
    let mut pending = vec![history.clone()];
    while let Some(part) = pending.pop() {
        match model
            .forecast(&part, task)
            .and_then(|forecast| forecast.check(&part, task).map(|()| forecast))
        {
            Err(Error::Series { id, cause }) if part.get(&id).is_some() => {
                // Halving keeps the cost near that of one pass, however many series fail.
                let middle = if model.is_separable() { part.len() / 2 } else { 0 };
                let half = |is_first| {
                    part.filter(|series| series.id() != id && (series.index() < middle) == is_first)
                };
                pending
                    .extend([half(true), half(false)].into_iter().filter(|half| !half.is_empty()));
                failures.push((id, cause));
            }
            forecast => forecasts.push(forecast?),
        }
    }
    Ok(())
}

impl Model for EnsembleModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        task.check(history.len())?;
        let (steps, cells) = (task.horizon, task.horizon * task.levels.len());
        let (mut points, mut quantiles) =
            (vec![0.0; history.len() * steps], vec![0.0; history.len() * cells]);
        let (mut weights, mut notes) = (vec![0.0; history.len()], Vec::new());
        let mut members = Vec::new();
        for (member, model) in self.fitted() {
            let (mut forecasts, mut failures) = (Vec::new(), Vec::new());
            forecast_each(model, history, task, (&mut forecasts, &mut failures))?;
            for rows in forecasts.iter().flat_map(Forecast::iter) {
                let index = history.get(rows.id).map_or(0, |series| series.index());
                let totals = points[index * steps..][..steps]
                    .iter_mut()
                    .chain(&mut quantiles[index * cells..]);
                let values = rows.point.iter().chain(rows.quantiles);
                let weight = member.weight_in(rows.id);
                totals.zip(values).for_each(|(total, value)| *total += weight * value);
                weights[index] += weight;
            }
            notes.extend(forecasts.iter().flat_map(Forecast::notes).cloned().map(|mut note| {
                note.message = format!("{}: {}", member.name, note.message);
                note
            }));
            notes.extend(failures.iter().map(|(id, cause)| {
                Note::new(
                    NoteKind::Fallback,
                    id,
                    format!("{} was left out of the blend: {cause}", member.name),
                )
            }));
            members.extend(forecasts.into_iter().map(|forecast| (member, forecast)));
        }
        if let Some(series) = history.iter().find(|series| weights[series.index()] == 0.0) {
            let causes = notes
                .iter()
                .filter(|note| note.id == series.id())
                .map(|note| note.message.as_str());
            return Err(Error::series(series.id(), causes.collect::<Vec<_>>().join("; ")));
        }
        let totals = Forecast::from_points(history, steps, points)?
            .with_quantiles(&task.levels, quantiles)?;
        let members: Vec<_> =
            members.iter().map(|(member, forecast)| (*member, forecast)).collect();
        let blend = match self.trim {
            0.0 => totals.map(|series, _, total| total / weights[series]),
            trim => trimmed_mean(totals, &members, trim),
        };
        Ok(blend
            .with_notes(notes)
            .with_members(members.iter().map(|&(member, forecast)| (member.weight, forecast))))
    }

    fn known_covariates(&self) -> Vec<String> {
        self.fitted().flat_map(|(_, model)| model.known_covariates()).collect()
    }

    fn is_separable(&self) -> bool {
        self.fitted().all(|(_, model)| model.is_separable())
    }

    fn memory(&self, task: &Task) -> Option<usize> {
        self.fitted().try_fold(0, |most, (_, model)| Some(model.memory(task)?.max(most)))
    }

    fn carry(&self, series: Series<'_>, cut: Cut<'_>) -> Vec<Checkpoint> {
        // Other members may need the steps that an exact checkpoint lets a forecast skip.
        let members = self.fitted().filter(|_| !cut.is_exact);
        members.flat_map(|(_, model)| model.carry(series, cut)).collect()
    }

    /// The widest of the members' bounds.
    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        let of_member = |(_, model): (_, &AnyModel)| {
            let mut steps = steps.to_vec();
            model.bounds(series, &mut steps);
            steps
        };
        let members: Vec<_> = self.fitted().map(of_member).collect();
        for (step, bounds) in steps.iter_mut().enumerate() {
            let widen = |all: Bounds, one: Bounds| Bounds {
                min: all.min.min(one.min),
                max: all.max.max(one.max),
            };
            *bounds = members.iter().map(|member| member[step]).reduce(widen).unwrap_or(*bounds);
        }
    }

    fn explain(&self) -> Explanation {
        let member = |Weighted { name, weight, score, .. }: &Weighted| Member {
            name: name.clone(),
            weight: *weight,
            score: *score,
        };
        let shares = self.fitted().flat_map(|(member, model)| {
            model
                .explain()
                .importance
                .into_iter()
                .map(|(name, share)| (name, share * member.weight))
        });
        Explanation {
            members: self.members.iter().map(member).collect(),
            importance: pooled_shares(shares),
        }
    }
}
