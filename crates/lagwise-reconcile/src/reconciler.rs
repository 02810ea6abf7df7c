//! The choice of method, and reconciling a finished forecast with it.

use std::fmt;
use std::str::FromStr;

use lagwise_core::{Error, Forecast, Panel, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::base::Base;
use crate::covariance::Covariance;
use crate::mint::Mint;
use crate::residuals::residual_matrix;
use crate::split::split;
use crate::{Hierarchy, Proportions, Residual};

/// How base forecasts `ŷ` are made to add up. The last four are MinT (Wickramasuriya,
/// Athanasopoulos and Hyndman, 2019): `S (Sᵀ W⁻¹ S)⁻¹ Sᵀ W⁻¹ ŷ`, where `S` is the summing matrix,
/// and the method estimates the errors' covariance `W`.
///
/// It displays as its name in kebab case, and parses from that, except for middle-out.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The leaves' forecasts are summed.
    BottomUp,
    /// The top series' forecast is shared out.
    TopDown,
    /// These series' forecasts are shared out below them, and summed above. They must not overlap.
    /// [`Hierarchy::at_depth`] lists a level.
    MiddleOut(Vec<String>),
    /// Every series gives way alike.
    Ols,
    /// A series gives way in proportion to its number of leaves.
    #[default]
    Structural,
    /// A series gives way in proportion to its mean squared residual.
    Variance,
    /// MinT with the residuals' covariance, shrunk towards its diagonal.
    Shrink,
}

impl Method {
    /// Whether it weighs the series by their past errors.
    pub fn needs_residuals(&self) -> bool {
        matches!(self, Self::Variance | Self::Shrink)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::BottomUp => "bottom-up",
            Self::TopDown => "top-down",
            Self::MiddleOut(_) => "middle-out",
            Self::Ols => "ols",
            Self::Structural => "structural",
            Self::Variance => "variance",
            Self::Shrink => "shrink",
        })
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        use Method::*;
        let methods = [BottomUp, TopDown, Ols, Structural, Variance, Shrink];
        let rule = format!("one of {}", methods.each_ref().map(Self::to_string).join(", "));
        let found = methods.into_iter().find(|method| method.to_string() == name);
        found.ok_or_else(|| Error::Setting { name: "method", value: name.to_owned(), rule })
    }
}

/// The settings of a reconciliation.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Reconciler {
    pub(crate) method: Method,
    proportions: Option<Proportions>,
    non_negative: Option<bool>,
}

impl From<Method> for Reconciler {
    fn from(method: Method) -> Self {
        Self::new(method)
    }
}

impl Reconciler {
    /// Reconciles by this method.
    pub fn new(method: Method) -> Self {
        Self { method, ..Self::default() }
    }

    /// Sets how top-down and middle-out share a forecast: by default, by historical proportions
    /// if there is a history, and else by forecast proportions.
    pub fn proportions(self, proportions: Proportions) -> Self {
        Self { proportions: Some(proportions), ..self }
    }

    /// Keeps every point and quantile at zero or above. MinT then finds the nearest such forecasts.
    /// By default it does so if there is a history, and neither that nor a base forecast is ever negative.
    pub fn non_negative(self, non_negative: bool) -> Self {
        Self { non_negative: Some(non_negative), ..self }
    }

    /// A coherent forecast of every series of the hierarchy, at the times of `base`.
    ///
    /// `base` may lack the series that the method does not read. `history` serves historical
    /// proportions, and needs only the leaves; what it holds of the forecast's times is left out.
    /// `residuals` serve the methods that [need them](Method::needs_residuals), for every series.
    /// A series' quantiles move with its point, but less as they near zero if none of them is negative.
    pub fn reconcile(
        &self,
        base: &Forecast,
        hierarchy: &Hierarchy,
        history: Option<&Panel>,
        residuals: &[Residual<'_>],
    ) -> Result<Forecast> {
        self.check(hierarchy)?;
        self.reconcile_with(base, hierarchy, history, || {
            let errors = residual_matrix(hierarchy, residuals)?;
            let need = format!("no residuals, which the method {} needs", self.method);
            match errors.outer_iter().position(|row| row.iter().all(|error| error.is_nan())) {
                None => Ok(errors),
                Some(_) if residuals.is_empty() => Err(Error::Data(format!("there are {need}"))),
                Some(node) => Err(Error::series(hierarchy.id(node), format!("it has {need}"))),
            }
        })
    }

    /// `errors` gives the residuals as series by occasions, if they are needed.
    pub(crate) fn reconcile_with(
        &self,
        forecast: &Forecast,
        hierarchy: &Hierarchy,
        history: Option<&Panel>,
        errors: impl FnOnce() -> Result<Array2<f64>>,
    ) -> Result<Forecast> {
        let mut base = Base::new(forecast, hierarchy)?;
        let is_signed = |values: &[f64]| values.iter().any(|&value| value < 0.0);
        let non_negative = self.non_negative.unwrap_or_else(|| {
            history.is_some_and(|history| {
                !is_signed(history.target().values()) && !is_signed(forecast.points())
            })
        });
        let floor = if non_negative { 0.0 } else { f64::NEG_INFINITY };
        let covariance = match &self.method {
            Method::Ols => Covariance::identity(hierarchy),
            Method::Structural => Covariance::structural(hierarchy),
            Method::Variance => Covariance::variance(hierarchy, errors()?),
            Method::Shrink => Covariance::shrunk(hierarchy, errors()?)?,
            Method::BottomUp | Method::TopDown | Method::MiddleOut(_) => {
                let anchors = self.anchors(hierarchy);
                let usual =
                    if history.is_some() { Proportions::Historical } else { Proportions::Forecast };
                let past = history.map(|history| before(history, forecast, base.ticks));
                base.times.iter_mut().flatten().for_each(|value| *value = value.max(floor));
                let proportions = self.proportions.unwrap_or(usual);
                split(hierarchy, &mut base, &anchors, proportions, past.as_ref())?;
                return base.finish(&anchors, floor);
            }
        };
        base.require(0..hierarchy.len())?;
        Mint::new(hierarchy, covariance).reconcile(&mut base.times, non_negative)?;
        base.finish(&[], floor)
    }

    /// An error if the method names a series that the hierarchy lacks, or none where it must.
    pub(crate) fn check(&self, hierarchy: &Hierarchy) -> Result<()> {
        let Method::MiddleOut(ids) = &self.method else { return Ok(()) };
        Error::require(!ids.is_empty(), "middle-out", "empty", "a list of series")?;
        ids.iter().try_for_each(|id| hierarchy.node(id).map(drop))
    }

    /// The series whose forecasts are shared out.
    fn anchors(&self, hierarchy: &Hierarchy) -> Vec<usize> {
        match &self.method {
            Method::TopDown => hierarchy.roots().collect(),
            Method::MiddleOut(ids) => ids.iter().filter_map(|id| hierarchy.find(id)).collect(),
            _ => Vec::new(),
        }
    }
}

/// The history with gaps from the forecast's first time on. The two may be on different clocks.
fn before(history: &Panel, forecast: &Forecast, ticks: &[i64]) -> Panel {
    let start = ticks
        .first()
        .and_then(|&tick| history.clock().tick(forecast.clock().time(tick).ok()?).ok());
    match start.filter(|&start| history.end() >= Some(start)) {
        Some(start) => history.map_target(|series, values| {
            let past = series.steps_until(start - 1).min(values.len());
            values[past..].fill(f64::NAN);
        }),
        None => history.clone(),
    }
}
