//! Covariates whose direction is known, such as a price.
//!
//! The model never sees such a covariate. Its whole effect is one monotone curve, taken off the
//! history and put back on the forecast, so no feature, member or later stage can turn it round.

mod regression;

use std::collections::BTreeMap;

use lagwise_core::internal::parallel;
use lagwise_core::{Bounds, Covariate, Error, Note, NoteKind, Panel, Result, Role, Task};
use serde::{Deserialize, Serialize};

use self::regression::{Regression, newton};
use crate::course::sample;
use crate::covariates::numeric_known;
use crate::effect::{Effect, take_off};
use crate::robust::mean;
use crate::{AnyStage, LearnRest, Prepared, Stage};

/// So many other known covariates are held fixed in the regression, as a promotion must be for a price.
const MOST_CONTROLS: usize = 8;
/// A series' slope is expected within this share of the panel's.
const SPREAD: f64 = 0.5;
/// The curve is flat past this many times the range of the history's values.
const REACH: f64 = 3.0;

/// Makes the forecast move only one way with some known covariates.
///
/// A series that was never negative is `regular × Π exp(β g(x))`, where `g` is the logarithm for a
/// positive covariate, so that `β` is an elasticity. Another is `regular + Σ β g(x)`. Each `β` is the
/// series' own, shrunk towards the panel's, and zero if the data say the opposite of its direction.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Directions {
    increasing: Vec<String>,
    decreasing: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<Fit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Fit {
    /// The directed covariates, and then the controls.
    inputs: Vec<Input>,
    shared: Vec<f64>,
    own: BTreeMap<String, Vec<f64>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Input {
    name: String,
    is_logged: bool,
    /// The values outside which the curve is flat.
    range: (f64, f64),
}

impl Directions {
    /// The forecast never falls as this covariate rises.
    pub fn increasing(mut self, covariate: &str) -> Self {
        self.increasing.extend(
            (!self.increasing.iter().any(|name| name == covariate)).then(|| covariate.into()),
        );
        self
    }

    /// The forecast never rises as this covariate rises.
    pub fn decreasing(mut self, covariate: &str) -> Self {
        self.decreasing.extend(
            (!self.decreasing.iter().any(|name| name == covariate)).then(|| covariate.into()),
        );
        self
    }

    /// Each covariate, with the sign that its slope may have.
    fn signs(&self) -> impl Iterator<Item = (&String, f64)> {
        self.increasing
            .iter()
            .map(|name| (name, 1.0))
            .chain(self.decreasing.iter().map(|name| (name, -1.0)))
    }

    fn columns<'a>(&self, history: &'a Panel) -> Result<Vec<&'a Covariate>> {
        let column = |(name, sign): (&String, f64)| {
            let (column, setting) =
                (history.covariate(name)?, if sign > 0.0 { "increasing" } else { "decreasing" });
            Error::require(
                column.levels().is_none(),
                setting,
                name,
                "numbers: categories have no order",
            )?;
            Error::require(
                column.role() == Role::Known,
                setting,
                name,
                "a covariate that is known in advance",
            )?;
            let is_once = self.signs().filter(|(other, _)| *other == name).count() == 1;
            Error::require(is_once, setting, name, "given one direction only").map(|()| column)
        };
        self.signs().map(column).collect()
    }

    fn fit(&self, history: &Panel) -> Result<Fit> {
        let (sample, directed) = (sample(history), self.columns(history)?);
        let controls = numeric_known(history)
            .filter(|column| self.signs().all(|(name, _)| name != column.name()));
        let inputs = directed.into_iter().chain(controls.take(MOST_CONTROLS));
        let inputs =
            inputs.map(|column| Input::of(&sample, column.name())).collect::<Result<Vec<_>>>()?;
        let regressions = sample.iter().map(|series| Regression::of(series, &inputs));
        let mut regressions = regressions.collect::<Result<Vec<_>>>()?;
        regressions.retain(|regression| regression.is_ratio);
        let shared = newton(&regressions, vec![0.0; inputs.len()], &vec![0.0; inputs.len()]);
        let mut fit = Fit { inputs, shared, own: BTreeMap::new() };
        let begun = Vec::from_iter(history.iter().filter(|series| series.last_present().is_some()));
        let own = parallel::map(begun, |series| {
            Ok((series.id().to_owned(), fit.slopes(&Regression::of(series, &fit.inputs)?)))
        });
        fit.own = own.into_iter().collect::<Result<_>>()?;
        Ok(fit)
    }

    fn take_off<'a>(&self, fit: &Fit, history: &Panel, task: &Task) -> Result<Prepared<'a>> {
        let columns = self.columns(history)?;
        fit.inputs.iter().try_for_each(|input| history.covariate(&input.name).map(drop))?;
        let mut prepared = take_off(history, task, 0.0, |series| {
            let is_ratio = !series.values().iter().any(|&value| value < 0.0);
            let fresh =
                || Regression::of(series, &fit.inputs).map(|regression| fit.slopes(&regression));
            let slopes =
                fit.own.get(series.id()).cloned().or_else(|| fresh().ok()).unwrap_or_default();
            let (mut curves, mut notes) = (Vec::new(), Vec::new());
            for (((name, sign), slope), (input, column)) in
                self.signs().zip(slopes).zip(fit.inputs.iter().zip(&columns))
            {
                let (cells, slope) =
                    (series.covariate(column), if slope * sign > 0.0 { slope } else { 0.0 });
                let usual = mean(cells[..series.len()].iter().map(|&cell| input.apply(cell)));
                curves.push(move |at: usize| {
                    cells.get(at).map(|&cell| slope * (input.apply(cell) - usual))
                });
                let message = match (slope == 0.0, is_ratio && input.is_logged) {
                    (true, _) => format!(
                        "its history shows no effect of {name:?} in the direction given, so it has none"
                    ),
                    (_, true) => format!("its elasticity to {name:?} is {slope:.2}"),
                    _ => format!("its slope in {name:?} is {slope:.3}"),
                };
                notes.push(
                    Note::new(NoteKind::Covariates, series.id(), message)
                        .of_size(slope)
                        .caused_by(name),
                );
            }
            let total = |at| {
                curves
                    .iter()
                    .filter_map(|curve| curve(at))
                    .filter(|part| part.is_finite())
                    .sum::<f64>()
            };
            let size = |at| if is_ratio { total(at).exp_m1() } else { total(at) };
            (vec![Effect::throughout(series, task, is_ratio, size)], notes)
        });
        // A constant in its place keeps a feature that names it valid.
        for (name, _) in self.signs() {
            prepared.history = prepared.history.map_covariate(name, |_, cells| cells.fill(1.0))?;
        }
        Ok(prepared)
    }
}

impl Stage for Directions {
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        _: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        let fit = self.fit(history)?;
        let regular = self.take_off(&fit, history, task)?.history;
        Ok((Some(Self { fit: Some(fit), ..self.clone() }.into()), regular))
    }

    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        match &self.fit {
            Some(fit) => self.take_off(fit, history, task),
            None => self.take_off(&self.fit(history)?, history, task),
        }
    }

    fn known_covariates(&self) -> Vec<String> {
        self.signs().map(|(name, _)| name.clone()).collect()
    }
}

impl Input {
    fn of(sample: &Panel, name: &str) -> Result<Self> {
        let column = sample.covariate(name)?;
        let cells =
            || sample.iter().flat_map(|series| &series.covariate(column)[..series.len()]).copied();
        let (low, high) =
            (cells().fold(f64::INFINITY, f64::min), cells().fold(f64::NEG_INFINITY, f64::max));
        // Other series may lie far outside the sample's range, so that of a logarithm only stays clear of zero.
        let margin = REACH * (high - low);
        let range =
            if low > 0.0 { (low / 1000.0, f64::MAX) } else { (low - margin, high + margin) };
        Ok(Self { name: name.to_owned(), is_logged: low > 0.0, range })
    }

    fn apply(&self, cell: f64) -> f64 {
        let cell = Bounds { min: self.range.0, max: self.range.1 }.clamp(cell);
        if self.is_logged { cell.ln() } else { cell }
    }
}

impl Fit {
    fn slopes(&self, regression: &Regression) -> Vec<f64> {
        let start =
            if regression.is_ratio { self.shared.clone() } else { vec![0.0; self.inputs.len()] };
        let precision = |slope: &f64| {
            if regression.is_ratio { (SPREAD * slope).powi(-2).min(1e12) } else { 0.0 }
        };
        let precisions: Vec<f64> = start.iter().map(precision).collect();
        newton(std::slice::from_ref(regression), start, &precisions)
    }
}
