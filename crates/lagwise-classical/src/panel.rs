//! Any classical model on a whole panel, one series at a time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use lagwise_core::internal::{Checkpoint, Cut, Sort};
use lagwise_core::{Error, Forecast, Model, Panel, Point, Result, Series as Source, Task};
use serde::{Deserialize, Serialize};

use crate::catalogue::AnyMethod;
use crate::covariates::Regressor;
use crate::math::statistics::observed;
use crate::method::{Method, Unfit};
use crate::parameters::Parameters;
use crate::past::Past;
use crate::prediction::{Level, Prediction, Spread};
use crate::recursion::value_at;
use crate::series::Series;
use crate::wall_clock;

/// The models that search among forms are fitted to this many last steps, or to twenty seasons if
/// that is more. Further ones would change next to nothing, at a cost for every form.
const SEARCHED_STEPS: usize = 50_000;

/// The parameters of each series of a panel.
///
/// A series that it has not seen, or whose history now starts at another time, is fitted when it is
/// forecast. One that [`Fitted::keep`](lagwise_core::Fitted::keep) trims goes on from its state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalModel {
    method: AnyMethod,
    seasons: Vec<usize>,
    regressors: Vec<Regressor>,
    /// The most steps that a series is fitted to.
    memory: Option<usize>,
    /// In the order of a panel's ids.
    fits: Vec<SeriesFit>,
    /// The last value of each series of the sample, ascending: all there is to go by for a series with no value
    /// of its own.
    last_values: Vec<f64>,
    #[serde(skip)]
    identity: OnceLock<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SeriesFit {
    id: String,
    /// The tick of the first value that was fitted, which initial states and phases refer to.
    start: i64,
    parameters: Parameters,
    notes: Vec<String>,
}

impl LocalModel {
    pub(crate) fn learn(
        method: AnyMethod,
        memory: Option<usize>,
        history: &Panel,
        task: &Task,
    ) -> Result<Self> {
        method.check()?;
        let seasons = method.seasons().unwrap_or_else(|| history.seasons()).to_vec();
        let regressors = Regressor::of_panel(history, method.covariates())?;
        let mut last_values: Vec<_> =
            history.sampled().filter_map(|series| observed(series.values()).next_back()).collect();
        last_values.order();
        let searches = matches!(
            method,
            AnyMethod::Ets(_) | AnyMethod::Ces(_) | AnyMethod::Arima(_) | AnyMethod::Mstl(_)
        );
        let longest = seasons.iter().copied().max().unwrap_or(1);
        let memory = memory.or(searches.then(|| SEARCHED_STEPS.max(longest.saturating_mul(20))));
        let stage = method.name();
        let mut model = Self {
            method,
            seasons,
            regressors,
            memory,
            fits: Vec::new(),
            last_values,
            identity: OnceLock::new(),
        };
        let wall = model.on_wall_clock(history)?;
        let history = wall.as_ref().unwrap_or(history);
        let done = AtomicUsize::new(0);
        let fit = |source: Source| {
            let columns = model.columns(source, 0)?;
            let fit = Series::new(source.values(), &columns)
                .ok()
                .map(|series| model.fit(source, &model.last_steps(series)));
            task.report(stage, done.fetch_add(1, Ordering::Relaxed) + 1, history.len())
                .map(|()| fit)
        };
        model.fits = history
            .par_map(fit)
            .into_iter()
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?;
        Ok(model)
    }

    /// The parameters of a series, unless it had no value to fit on. With
    /// [`Fit::new`](crate::Fit::new) on the steps that it was fitted to, they give fitted values and residuals.
    pub fn parameters(&self, id: &str) -> Option<&Parameters> {
        self.find(id).map(|fit| &fit.parameters)
    }

    /// The history by the wall clock, where a seasonal model needs that. Regressors keep to real steps.
    fn on_wall_clock(&self, history: &Panel) -> Result<Option<Panel>> {
        self.needs_wall_clock(history).then(|| wall_clock::regridded(history)).transpose()
    }

    fn needs_wall_clock(&self, history: &Panel) -> bool {
        use AnyMethod::*;
        let has_seasons = matches!(self.method, Arima(_) | Ces(_) | Ets(_) | Mstl(_) | Theta(_))
            || matches!(self.method, HoltWinters(_) | SeasonalAr(_) | SeasonalNaive(_));
        let is_seasonal = has_seasons && self.seasons.iter().any(|&period| period > 1);
        is_seasonal && self.regressors.is_empty() && wall_clock::can_change(history.clock())
    }

    /// What tells its checkpoints from those of other models: an FNV hash of its settings and of
    /// what it was fitted to, which a model file keeps.
    fn identity(&self) -> u64 {
        *self.identity.get_or_init(|| {
            let settings = self.method.describe().map(|text| text.to_string()).unwrap_or_default();
            let numbers = self.last_values.iter().map(|value| value.to_bits());
            let numbers = numbers.chain(self.fits.iter().map(|fit| fit.start as u64));
            let words = settings.bytes().map(u64::from).chain(numbers);
            words.fold(0xCBF2_9CE4_8422_2325, |hash, word| {
                (hash ^ word).wrapping_mul(0x100_0000_01B3)
            })
        })
    }

    /// What it made of the steps before this series' first, if it left a checkpoint there.
    fn past<'a>(&self, source: Source<'a>) -> Option<Past<'a>> {
        let is_own = |one: &&Checkpoint| one.tick == source.tick(0) && one.owner == self.identity();
        Past::read(&source.checkpoints().iter().find(is_own)?.state)
    }

    /// Its state after the first `steps` steps, as numbers for [`Past::read`].
    fn state_after(&self, source: Source, fit: &SeriesFit, steps: usize) -> Option<Vec<f64>> {
        let columns = self.columns(source, 0).ok()?;
        let series = Series::after(self.past(source), source.values(), &columns).ok()?;
        let series = self.resumed(source, &series, fit)?;
        let steps = steps.checked_sub(series.leading).filter(|&steps| steps > 0)?;
        let recursion = fit.parameters.checked().ok().filter(|_| steps < series.values.len())?;
        Some(series.past.then(steps, &recursion.carry(&series, steps).ok()?))
    }

    fn find(&self, id: &str) -> Option<&SeriesFit> {
        self.fits
            .binary_search_by(|fit| Panel::compare_ids(&fit.id, id))
            .ok()
            .map(|index| &self.fits[index])
    }

    fn columns(&self, source: Source, horizon: usize) -> Result<Vec<Vec<f64>>> {
        self.regressors.iter().map(|regressor| regressor.column(source, horizon)).collect()
    }

    fn last_steps<'a>(&self, series: Series<'a>) -> Series<'a> {
        let skipped = self.memory.map_or(0, |memory| series.values.len().saturating_sub(memory));
        series.skip(skipped)
    }

    /// The series from where `fit` started, unless its history now starts elsewhere.
    fn resumed<'a>(
        &self,
        source: Source,
        series: &Series<'a>,
        fit: &SeriesFit,
    ) -> Option<Series<'a>> {
        if series.past.steps > 0 {
            return Some(series.clone());
        }
        let skipped = source.position(fit.start)?.checked_sub(series.leading)?;
        let is_cut = self.memory.is_some_and(|memory| memory < series.values.len());
        let is_kept = skipped == 0 || (is_cut && value_at(series.values, skipped).is_some());
        is_kept.then(|| series.clone().skip(skipped))
    }

    fn fit(&self, source: Source, series: &Series) -> SeriesFit {
        let (parameters, notes) = self.method.estimate_or_simplify(series, &self.seasons);
        let start = source.tick(series.leading);
        SeriesFit { id: source.id().to_owned(), start, parameters, notes }
    }

    /// The forecast of one series, and what there is to say about it.
    fn predict(&self, source: Source, task: &Task) -> Result<(Prediction, Vec<String>)> {
        let (horizon, with_spread) =
            (task.horizon, !task.levels.is_empty() || task.point == Point::Median);
        if observed(source.values()).next().is_none()
            && let Some(&median) = self.last_values.get(self.last_values.len() / 2)
        {
            let spread = Spread::Sample { probability: 1.0, sizes: self.last_values.clone() };
            let note = "took the median of the other series' last values: this one has no value";
            return Ok((Prediction { mean: vec![median; horizon], spread }, vec![note.into()]));
        }
        let columns = self.columns(source, horizon)?;
        let series =
            Series::after(self.past(source), source.values(), &columns).map_err(|cause| {
                Error::TooShort { id: Some(source.id().into()), cause: cause.to_string() }
            })?;
        let refitted;
        let found =
            self.find(source.id()).and_then(|fit| Some((fit, self.resumed(source, &series, fit)?)));
        let (fit, series) = match found {
            Some(found) => found,
            None => {
                let series = self.last_steps(series);
                refitted = self.fit(source, &series);
                (&refitted, series)
            }
        };
        fit.parameters.checked()?;
        if let Ok(prediction) = fit.parameters.forecast(&series, horizon, with_spread) {
            return Ok((prediction, fit.notes.clone()));
        }
        let naive = Parameters::NAIVE
            .forecast(&series, horizon, with_spread)
            .map_err(|cause| Error::series(source.id(), cause))?;
        Ok((naive, vec![Unfit::NotFinite.to_string()]))
    }
}

impl Model for LocalModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        self.method.check()?;
        if let Some(wall) = self.on_wall_clock(history)? {
            return wall_clock::forecast_through(history, &wall, task, |task| {
                self.forecast(&wall, task)
            });
        }
        let levels =
            task.levels.iter().map(|&level| Level::new(level)).collect::<Result<Vec<_>>>()?;
        let median = (task.point == Point::Median).then(|| Level::new(0.5)).transpose()?;
        Forecast::per_series(history, task, |source, slots| {
            let (prediction, notes) = self.predict(source, task)?;
            for (step, point) in slots.point.iter_mut().enumerate() {
                *point = median
                    .map_or(prediction.mean[step], |median| prediction.quantile_at(step, median));
                for (slot, &level) in slots.quantiles[step * levels.len()..].iter_mut().zip(&levels)
                {
                    *slot = prediction.quantile_at(step, level);
                }
            }
            slots.note = (!notes.is_empty()).then(|| notes.join("; "));
            Ok(())
        })
    }

    fn known_covariates(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.regressors.iter().map(|regressor| regressor.covariate.clone()).collect();
        names.dedup();
        names
    }

    fn is_separable(&self) -> bool {
        true
    }

    fn memory(&self, _: &Task) -> Option<usize> {
        // Intervals and decompositions want a few cycles, and so does a series that is new.
        Some(self.seasons.iter().max().map_or(1, |longest| longest.saturating_mul(8)))
    }

    fn carry(&self, source: Source<'_>, cut: Cut<'_>) -> Vec<Checkpoint> {
        let state = || {
            let fit = self.find(source.id());
            let fit = fit.filter(|fit| !cut.is_exact || fit.parameters.carries_exactly())?;
            if !self.needs_wall_clock(source.panel()) {
                return self.state_after(source, fit, cut.steps);
            }
            let wall = wall_clock::regridded(&source.panel().select([source.id()]).ok()?).ok()?;
            self.state_after(wall.series(0), fit, source.wall_position(cut.steps))
        };
        let tick = source.tick(cut.steps);
        Vec::from_iter(state().map(|state| Checkpoint { owner: self.identity(), tick, state }))
    }
}
