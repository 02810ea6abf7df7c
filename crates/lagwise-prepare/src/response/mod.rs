//! Smooth effects of known covariates, such as that of the temperature on a load.
//!
//! Trees learn such a curve as coarse steps and cannot follow it past the values seen, and most other
//! models do not read covariates at all. With the curve taken off, each has only the rest to learn.

mod basis;
mod ridge;

use std::collections::BTreeMap;

use lagwise_core::internal::parallel;
use lagwise_core::{Note, NoteKind, Panel, Result, Series, Task};
use serde::{Deserialize, Serialize};

use self::basis::{Basis, Span};
use self::ridge::{Moments, Shared};
use crate::course::sample;
use crate::covariates::numeric_known;
use crate::effect::{Effect, take_off};
use crate::robust::mean;
use crate::{AnyStage, LearnRest, Prepared, Stage};

/// The sampled series times the square of the terms, at most: each has matrices of that size.
const MOST_CELLS: usize = 150_000;
/// The logarithm of the greatest factor, which keeps a mistyped covariate from overflowing.
const MOST_LOG: f64 = 10.0;

/// Takes smooth effects of the numeric known covariates off a history, and puts them back on the forecast.
///
/// A series is `regular × exp(Σ f(x))` or `regular + Σ f(x)`, where each `f` is piecewise linear in a
/// covariate or in a moving average of it, and may vary over the season. The curves are a ridge
/// regression of seasonal differences, with each series drawn towards the panel. They are used only if
/// they predict held-out stretches of the history.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResponseCurves {
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<Fit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Fit {
    basis: Basis,
    shared: Shared,
    /// Each covariate's share of what the curves explain.
    shares: Vec<f64>,
    /// Of each series that was there at the fit. Any other gets its own when it comes.
    own: BTreeMap<String, Curves>,
}

/// One series' curves.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Curves {
    spans: Vec<Span>,
    coefficients: Vec<f64>,
    /// The sum of the curves at which there is no effect.
    centre: f64,
}

impl ResponseCurves {
    /// After a fit, each covariate with the share of the held-out changes' variance that its curves explain.
    pub fn importance(&self) -> Vec<(String, f64)> {
        let Some(Fit { basis, shared, shares, .. }) = &self.fit else { return Vec::new() };
        let share = |(name, share): (&str, &f64)| (name.to_owned(), share * shared.explained);
        basis.names().zip(shares).map(share).collect()
    }
}

impl Fit {
    fn new<'a>(history: &Panel, sample: &'a Panel) -> Option<Self> {
        let basis = Basis::of(sample)?;
        let every = (sample.len() * basis.terms().pow(2)).div_ceil(MOST_CELLS).max(1);
        let tried: Vec<Series<'_>> = sample.iter().step_by(every).collect();
        let moments = |&series: &Series<'a>| {
            Some((series, Moments::of(&basis, series, &basis.spans(series))?))
        };
        let (tried, moments): (Vec<_>, Vec<_>) =
            parallel::map(&tried, moments).into_iter().flatten().unzip();
        let shared = Shared::choose(&moments)?;
        let shares = |(&series, own): (&Series<'_>, &Moments)| {
            own.shares(&shared.coefficients(Some(own), series), basis.widths())
        };
        let shares: Vec<Vec<f64>> = tried.iter().zip(&moments).map(shares).collect();
        let share = |input: usize| mean(shares.iter().map(|shares| shares[input])).max(0.0);
        let shares = (0..basis.names().count()).map(share).collect();
        let mut fit = Self { basis, shared, shares, own: BTreeMap::new() };
        let own = |series: Series<'_>| (series.id().to_owned(), fit.curves(series));
        fit.own = parallel::map(history.iter(), own).into_iter().collect();
        Some(fit)
    }

    fn curves(&self, series: Series<'_>) -> Curves {
        let spans = self.basis.spans(series);
        let moments = Moments::of(&self.basis, series, &spans);
        let coefficients = self.shared.coefficients(moments.as_ref(), series);
        let sums = self.basis.sum(series, &spans, &coefficients, series.len());
        let mut centre = mean(sums.iter().copied());
        if !self.shared.is_ratio && !series.values().iter().any(|&value| value < 0.0) {
            // High enough that what remains is not negative either.
            let excess = sums.iter().zip(series.values()).map(|(sum, value)| sum - value);
            centre = excess.fold(centre, f64::max);
        }
        Curves { spans, coefficients, centre }
    }

    fn effect(&self, series: Series<'_>, curves: &Curves, task: &Task) -> Effect {
        let Curves { spans, coefficients, centre } = curves;
        let sums = self.basis.sum(series, spans, coefficients, series.len() + task.horizon);
        Effect::throughout(series, task, self.shared.is_ratio, |at| match self.shared.is_ratio {
            true => (sums[at] - centre).clamp(-MOST_LOG, MOST_LOG).exp_m1(),
            false => sums[at] - centre,
        })
    }

    fn take_off(&self, history: &Panel, task: &Task) -> Prepared<'static> {
        let message = format!(
            "it is forecast net of the effects of {}, which explain {:.0}% of the panel's changes",
            self.basis.names().collect::<Vec<_>>().join(", "),
            100.0 * self.shared.explained
        );
        take_off(history, task, 0.0, |series| {
            let effect = match self.own.get(series.id()) {
                Some(curves) => self.effect(series, curves, task),
                None => self.effect(series, &self.curves(series), task),
            };
            let note = Note::new(NoteKind::Covariates, series.id(), message.as_str());
            (vec![effect], vec![note])
        })
    }
}

impl Stage for ResponseCurves {
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        _: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        let has_known = numeric_known(history).next().is_some();
        let fitted = Self { fit: has_known.then(|| Fit::new(history, &sample(history))).flatten() };
        let regular = fitted.prepare(history, task)?.history;
        Ok((Some(fitted.into()), regular))
    }

    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        Ok(match &self.fit {
            Some(fit) => fit.take_off(history, task),
            None => Prepared::new(history.clone()),
        })
    }

    fn known_covariates(&self) -> Vec<String> {
        self.fit.iter().flat_map(|fit| fit.basis.names()).map(str::to_owned).collect()
    }
}
