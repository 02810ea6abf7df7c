//! Forecasting by decomposition.

use std::borrow::Cow;

use lagwise_core::Result;
use serde::{Deserialize, Serialize};

use crate::checks::ensure_positive;
use crate::decompose::Stl;
use crate::ets::{Ets, EtsParameters, Noise, Trend};
use crate::math::statistics::subtract;
use crate::method::{Method, Sample, Unfit, in_order, setters};
use crate::past::End;
use crate::recursion::{Recursion, Run};
use crate::series::Series;

/// MSTL (Bandara, Hyndman and Bergmeir, 2021): removes every season by [`Stl`], forecasts the rest
/// by [`Ets`], and adds the last cycle of each season back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Mstl {
    seasons: Option<Vec<usize>>,
    seasonal_window: Option<usize>,
    robust: bool,
    trend: Option<Trend>,
}

impl Mstl {
    /// The seasonal periods in steps. By default all of the data's.
    pub fn seasons(mut self, seasons: impl AsRef<[usize]>) -> Self {
        self.seasons = Some(seasons.as_ref().to_vec());
        self
    }

    setters! {
        /// See [`Stl::seasonal_window`]. By default 11 for one season, and 7 for several.
        seasonal_window: usize,
        /// See [`Stl::robust`].
        robust: bool,
        /// The trend of the seasonally adjusted series. By default it is chosen by AICc.
        trend: Trend,
    }

    fn stl(&self, periods: Vec<usize>) -> Stl {
        // Data with several seasons has many short cycles, and its latest ones say most about the
        // next.
        let seasonal_window = self.seasonal_window.or((periods.len() > 1).then_some(7));
        Stl { periods, seasonal_window, robust: self.robust }
    }
}

impl Method<MstlParameters> for Mstl {
    fn check(&self) -> Result<()> {
        self.seasons.iter().flatten().try_for_each(|&period| ensure_positive("seasons", period))?;
        self.stl(Vec::new()).check()
    }

    fn seasons(&self) -> Option<&[usize]> {
        self.seasons.as_deref()
    }

    fn estimate(&self, sample: &mut Sample) -> Result<MstlParameters, Unfit> {
        sample.require_varied(Ets::FEWEST_VALUES)?;
        let stl = self.stl(
            sample.seasons.clone().into_iter().filter(|&period| sample.admits(period)).collect(),
        );
        let seasons = Seasons::of(sample.values, &stl).map_err(|_| Unfit::NotFinite)?;
        let rest = subtract(sample.values, &seasons.sum);
        let ets = Ets::default().noise(Noise::Additive);
        let ets = self.trend.map_or(ets, |trend| ets.trend(trend));
        let mut rest = Sample::new(&rest, &[], &[]);
        let adjusted = ets.choose(&mut rest)?;
        sample.notes.append(&mut rest.notes);
        Ok(MstlParameters { stl, adjusted, fitted_to: Some(Box::new(seasons)) })
    }
}

/// A decomposition's settings, and the model of what it leaves. A new history is decomposed afresh.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MstlParameters {
    stl: Stl,
    /// The model of the seasonally adjusted series.
    adjusted: EtsParameters,
    /// Spares a second decomposition when the history to forecast from is the one that was fitted.
    #[serde(skip)]
    fitted_to: Option<Box<Seasons>>,
}

#[derive(Clone, Debug)]
struct Seasons {
    stl: Stl,
    values: Vec<f64>,
    sum: Vec<f64>,
    last_cycles: Vec<Vec<f64>>,
}

impl Seasons {
    fn of(values: &[f64], stl: &Stl) -> Result<Self> {
        let (mut sum, mut last_cycles) = (vec![0.0; values.len()], Vec::new());
        if !stl.periods.is_empty() {
            for (part, period) in stl.decompose(values)?.seasonal.iter().zip(in_order(&stl.periods))
            {
                sum.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
                last_cycles.push(part[values.len() - period..].to_vec());
            }
        }
        Ok(Self { stl: stl.clone(), values: values.to_vec(), sum, last_cycles })
    }

    fn are_of(&self, values: &[f64], stl: &Stl) -> bool {
        self.stl == *stl
            && self
                .values
                .iter()
                .map(|value| value.to_bits())
                .eq(values.iter().map(|value| value.to_bits()))
    }
}

impl MstlParameters {
    fn seasons(&self, values: &[f64]) -> Result<Cow<'_, Seasons>> {
        Ok(match self.fitted_to.as_deref() {
            Some(seasons) if seasons.are_of(values, &self.stl) => Cow::Borrowed(seasons),
            _ => Cow::Owned(Seasons::of(values, &self.stl)?),
        })
    }
}

impl Recursion for MstlParameters {
    fn check(&self) -> Result<()> {
        self.stl.check().and(self.adjusted.check())
    }

    fn carry(&self, &Series { values, past, .. }: &Series, steps: usize) -> Result<End> {
        let rest = subtract(values, &self.seasons(values)?.sum);
        self.adjusted.carry(&Series { past, ..Series::whole(&rest) }, steps)
    }

    fn run(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Run> {
        let seasons = self.seasons(values)?;
        let rest = subtract(values, &seasons.sum);
        let mut run = self.adjusted.run(&Series { past, ..Series::whole(&rest) }, horizon)?;
        let (fitted, future) = run.means.split_at_mut(values.len());
        fitted.iter_mut().zip(&seasons.sum).for_each(|(mean, part)| *mean += part);
        for cycle in &seasons.last_cycles {
            future.iter_mut().zip(cycle.iter().cycle()).for_each(|(mean, part)| *mean += part);
        }
        Ok(run)
    }
}
