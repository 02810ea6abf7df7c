//! Forecasts of a panel's series.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::internal::{Sort, parallel};
use crate::panel::position;
use crate::{Clock, Error, Note, NoteKind, Panel, Ragged, Result, Series, Task, Time};

/// Point forecasts and quantiles, one row a series and time, with the series in a panel's order.
/// It displays as a table of its first rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Forecast {
    clock: Clock,
    ids: Arc<[String]>,
    ticks: Ragged<i64>,
    points: Vec<f64>,
    levels: Vec<f64>,
    quantiles: Vec<f64>,
    /// For each row, if a blend made it, its members' mean distance from the point.
    disagreement: Vec<f64>,
    notes: Vec<Note>,
}

/// The rows of one series in a [`Forecast`].
#[derive(Debug, Clone, Copy)]
pub struct SeriesForecast<'a> {
    /// The series.
    pub id: &'a str,
    /// The times, as rising ticks of the forecast's clock.
    pub ticks: &'a [i64],
    /// The point forecast for each time.
    pub point: &'a [f64],
    /// For each time in turn, its quantile at each level.
    pub quantiles: &'a [f64],
}

impl<'a> SeriesForecast<'a> {
    /// The quantiles of one row, by level.
    #[inline]
    pub fn quantiles_at(&self, row: usize) -> &'a [f64] {
        let levels = self.quantiles.len() / self.point.len().max(1);
        &self.quantiles[row * levels..][..levels]
    }
}

/// One row of a [`Forecast`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ForecastRow<'a> {
    /// The series.
    pub id: &'a str,
    /// The time that is forecast.
    pub time: Time,
    /// The point forecast.
    pub point: f64,
    /// The quantile at each of the forecast's [levels](Forecast::levels).
    pub quantiles: &'a [f64],
    /// Those levels.
    pub levels: &'a [f64],
}

impl ForecastRow<'_> {
    /// The quantile at a level, if the task asked for it.
    pub fn quantile(&self, level: f64) -> Option<f64> {
        quantile_at(self.levels, self.quantiles, level)
    }
}

/// One row's quantile at a level. A level that was computed, as `1.0 - 0.95` is, may be off in its last digits.
pub fn quantile_at(levels: &[f64], quantiles: &[f64], level: f64) -> Option<f64> {
    quantiles.get(levels.iter().position(|asked| (asked - level).abs() < 1e-12)?).copied()
}

/// Where [`Forecast::per_series`] has one series' forecast written.
#[derive(Debug)]
pub struct Slots<'a> {
    /// One value a step.
    pub point: &'a mut [f64],
    /// For each step in turn, its quantile at each of the task's levels.
    pub quantiles: &'a mut [f64],
    /// Why this series got a simpler model, if it did.
    pub note: Option<String>,
}

impl Forecast {
    /// Point forecasts of the `horizon` steps after each origin of `history`, series after series.
    pub fn from_points(history: &Panel, horizon: usize, points: Vec<f64>) -> Result<Self> {
        let ahead = history
            .iter()
            .map(|series| (0..horizon).map(move |step| series.tick(series.len() + step)));
        Self::assemble(history.clock().clone(), history.shared_ids(), ahead.collect(), points)
    }

    /// Forecasts each series of `history` on its own, in parallel. The slots start as NaN.
    pub fn per_series(
        history: &Panel,
        task: &Task,
        fill: impl Fn(Series<'_>, &mut Slots<'_>) -> Result<()> + Sync,
    ) -> Result<Self> {
        Self::filled(history, task, &fill)
    }

    /// Not generic, so that it is compiled once for all models.
    fn filled(
        history: &Panel,
        task: &Task,
        fill: &(dyn Fn(Series<'_>, &mut Slots<'_>) -> Result<()> + Sync),
    ) -> Result<Self> {
        task.check(history.len())?;
        let width = task.horizon * task.levels.len();
        let mut points = vec![f64::NAN; history.len() * task.horizon];
        // Chunks cannot be empty, so with no levels each series gets one spare cell.
        let mut quantiles = vec![f64::NAN; history.len() * width.max(1)];
        let slots = points.chunks_mut(task.horizon).zip(quantiles.chunks_mut(width.max(1)));
        let outcomes = parallel::map(history.iter().zip(slots), |(series, (point, quantiles))| {
            let mut slots = Slots { point, quantiles: &mut quantiles[..width], note: None };
            fill(series, &mut slots)?;
            Ok(slots.note.map(|message| Note::new(NoteKind::Fallback, series.id(), message)))
        });
        // Gathered first, so that the error is the first series' on any number of threads.
        let notes =
            outcomes.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        quantiles.truncate(history.len() * width);
        Ok(Self::from_points(history, task.horizon, points)?
            .with_quantiles(&task.levels, quantiles)?
            .with_notes(notes))
    }

    /// Point forecasts at any times. The ids must be in the order of [`Panel::compare_ids`], and
    /// each series' ticks rising.
    #[doc(hidden)]
    pub fn from_rows(
        clock: Clock,
        ids: Vec<String>,
        ticks: Ragged<i64>,
        points: Vec<f64>,
    ) -> Result<Self> {
        let ids_rise = ids.is_sorted_by(|left, right| Panel::compare_ids(left, right).is_lt());
        if !ids_rise || !ticks.iter().all(|ticks| ticks.is_sorted_by(|left, right| left < right)) {
            return Err(Error::Data(
                "a forecast's rows must be in order of id and time, each once".into(),
            ));
        }
        Self::assemble(clock, ids.into(), ticks, points)
    }

    fn assemble(
        clock: Clock,
        ids: Arc<[String]>,
        ticks: Ragged<i64>,
        points: Vec<f64>,
    ) -> Result<Self> {
        if ticks.len() != ids.len() || points.len() != ticks.values().len() {
            let (rows, found) = (ticks.values().len(), points.len());
            return Err(Error::Data(format!(
                "a forecast of {rows} rows of {} series got {found} values",
                ids.len()
            )));
        }
        for (id, ticks) in ids.iter().zip(ticks.iter()) {
            for &tick in ticks.first().into_iter().chain(ticks.last()) {
                clock.time(tick).map_err(|cause| Error::series(id, cause))?;
            }
        }
        Ok(Self {
            clock,
            ids,
            ticks,
            points,
            levels: Vec::new(),
            quantiles: Vec::new(),
            disagreement: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// Sets the quantiles: for each row in turn, one a level. Any that cross are put in order.
    pub fn with_quantiles(self, levels: &[f64], mut quantiles: Vec<f64>) -> Result<Self> {
        let needed = self.points.len() * levels.len();
        if quantiles.len() != needed {
            return Err(Error::Data(format!(
                "a forecast needs {needed} quantiles, but got {}",
                quantiles.len()
            )));
        }
        quantiles.chunks_mut(levels.len().max(1)).for_each(|row| row.order());
        Ok(Self { levels: levels.to_vec(), quantiles, ..self })
    }

    /// Notes how far a blend's weighted members lie from each row's point, which its calibration reads.
    #[doc(hidden)]
    #[must_use]
    pub fn with_members<'a>(self, members: impl IntoIterator<Item = (f64, &'a Self)>) -> Self {
        let mut disagreement = vec![0.0; self.points.len()];
        for (weight, member) in members {
            let is_whole = member.ids.len() == self.ids.len();
            for (index, rows) in member.iter().enumerate() {
                let place = if is_whole { Some(index) } else { position(&self.ids, rows.id) };
                let cells = place.into_iter().flat_map(|place| self.ticks.range(place));
                for (cell, point) in cells.zip(rows.point) {
                    disagreement[cell] += weight * (point - self.points[cell]).abs();
                }
            }
        }
        Self { disagreement, ..self }
    }

    /// That distance in each row of one series; nothing if no blend made the forecast.
    pub(crate) fn disagreement(&self, index: usize) -> &[f64] {
        self.disagreement.get(self.ticks.range(index)).unwrap_or_default()
    }

    /// The same rows with other points, and nothing else.
    pub(crate) fn with_points(&self, points: Vec<f64>) -> Self {
        let (clock, ids, ticks) = (self.clock.clone(), self.ids.clone(), self.ticks.clone());
        let [levels, quantiles, disagreement] = Default::default();
        Self { clock, ids, ticks, points, levels, quantiles, disagreement, notes: Vec::new() }
    }

    /// Each series' points summed up to each row.
    pub(crate) fn running_totals(&self) -> Self {
        let sums = self.iter().flat_map(|rows| {
            rows.point.iter().scan(0.0, |total, point| {
                *total += point;
                Some(*total)
            })
        });
        self.with_points(sums.collect()).with_notes(self.notes.iter().cloned())
    }

    /// Adds notes, each once.
    #[must_use]
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self.notes.order_by(|left, right| {
            Panel::compare_ids(&left.id, &right.id).then(left.message.cmp(&right.message))
        });
        self.notes.dedup();
        self
    }

    /// The clock that the ticks are on.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The series' ids, in order.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// Every row's point forecast, series after series.
    pub fn points(&self) -> &[f64] {
        &self.points
    }

    /// The quantile levels, rising.
    pub fn levels(&self) -> &[f64] {
        &self.levels
    }

    /// For each row in turn, its quantile at each level.
    pub fn quantiles(&self) -> &[f64] {
        &self.quantiles
    }

    /// What was done to single series, such as a fallback to a simpler model.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The rows of the series at a position.
    ///
    /// # Panics
    /// If there is no such series.
    pub fn series(&self, index: usize) -> SeriesForecast<'_> {
        let rows = self.ticks.range(index);
        SeriesForecast {
            id: &self.ids[index],
            ticks: &self.ticks[index],
            quantiles: &self.quantiles[self.quantile_cells(&rows)],
            point: &self.points[rows],
        }
    }

    /// The rows of the series with this id.
    pub fn get(&self, id: &str) -> Option<SeriesForecast<'_>> {
        position(&self.ids, id).map(|index| self.series(index))
    }

    /// Each series' rows, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = SeriesForecast<'_>> {
        (0..self.ids.len()).map(|index| self.series(index))
    }

    /// Every row with its time, series after series.
    pub fn rows(&self) -> impl Iterator<Item = ForecastRow<'_>> {
        self.iter().flat_map(move |series| {
            (0..series.ticks.len()).map(move |row| ForecastRow {
                id: series.id,
                time: self
                    .clock
                    .time(series.ticks[row])
                    .expect("a series' first and last times were checked"),
                point: series.point[row],
                quantiles: series.quantiles_at(row),
                levels: &self.levels,
            })
        })
    }

    /// Rewrites every point and quantile from its series' position, its row in that series and its
    /// value. `change` must not reverse the order of two values.
    #[must_use]
    pub fn map(mut self, change: impl Fn(usize, usize, f64) -> f64) -> Self {
        for index in 0..self.ids.len() {
            for (step, row) in self.ticks.range(index).enumerate() {
                let (cells, point) = (self.quantile_cells(&(row..row + 1)), self.points[row]);
                for value in self.quantiles[cells].iter_mut().chain([&mut self.points[row]]) {
                    *value = change(index, step, *value);
                }
                if let Some(gap) = self.disagreement.get_mut(row) {
                    let (edge, moved) = (change(index, step, point + *gap), self.points[row]);
                    // Rounding must not tell a row that stays as it is from one that was not mapped.
                    if (edge, moved) != (point + *gap, point) {
                        *gap = (edge - moved).abs();
                    }
                }
            }
        }
        self
    }

    /// The same for the points alone.
    #[must_use]
    pub fn map_points(mut self, change: impl Fn(usize, usize, f64) -> f64) -> Self {
        for index in 0..self.ids.len() {
            let points = &mut self.points[self.ticks.range(index)];
            points
                .iter_mut()
                .enumerate()
                .for_each(|(step, point)| *point = change(index, step, *point));
        }
        self
    }

    /// Keeps the rows whose id and tick `keep` accepts, and the series that have such a row.
    pub fn filter(&self, keep: impl Fn(&str, i64) -> bool) -> Self {
        let (mut ids, mut ticks, mut points, mut quantiles) =
            (Vec::new(), Ragged::default(), Vec::new(), Vec::new());
        let mut disagreement = Vec::new();
        for (index, series) in self.iter().enumerate() {
            let rows: Vec<usize> =
                (0..series.ticks.len()).filter(|&row| keep(series.id, series.ticks[row])).collect();
            if !rows.is_empty() {
                ids.push(series.id.to_owned());
                ticks.push(rows.iter().map(|&row| series.ticks[row]));
                points.extend(rows.iter().map(|&row| series.point[row]));
                disagreement
                    .extend(rows.iter().filter_map(|&row| self.disagreement(index).get(row)));
                quantiles.extend(rows.iter().flat_map(|&row| series.quantiles_at(row)));
            }
        }
        let notes =
            self.notes.iter().filter(|note| position(&ids, &note.id).is_some()).cloned().collect();
        Self {
            clock: self.clock.clone(),
            ids: ids.into(),
            ticks,
            points,
            levels: self.levels.clone(),
            quantiles,
            disagreement,
            notes,
        }
    }

    /// Checks that this is a finite forecast of every series of `history`, as `task` asks for.
    #[doc(hidden)]
    pub fn check(&self, history: &Panel, task: &Task) -> Result<()> {
        let has_steps = self.ticks.iter().all(|ticks| ticks.len() == task.horizon);
        if *self.ids != *history.ids() || self.levels != task.levels || !has_steps {
            return Err(Error::Data(
                "the model did not forecast the series, steps and quantiles asked for".into(),
            ));
        }
        let is_finite = |series: &SeriesForecast<'_>| {
            series.point.iter().chain(series.quantiles).all(|value| value.is_finite())
        };
        let faulty = self.iter().find(|series| !is_finite(series));
        faulty.map_or(Ok(()), |series| Err(Error::series(series.id, "its forecast is not finite")))
    }

    fn quantile_cells(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.levels.len()..rows.end * self.levels.len()
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 30;
        let shown = || self.rows().take(SHOWN);
        let id_width = shown().map(|row| row.id.chars().count()).fold(2, usize::max);
        let time_width = shown().map(|row| row.time.to_string().len()).fold(4, usize::max);
        write!(formatter, "{:id_width$}  {:time_width$}  {:>12}", "id", "time", "forecast")?;
        self.levels
            .iter()
            .try_for_each(|level| write!(formatter, "  {:>12}", format!("q{level}")))?;
        let decimals = formatter.precision().unwrap_or(3);
        for row in shown() {
            write!(formatter, "\n{:id_width$}  {:time_width$}", row.id, row.time.to_string())?;
            let mut values = [&row.point].into_iter().chain(row.quantiles);
            values.try_for_each(|value| write!(formatter, "  {value:12.decimals$}"))?;
        }
        match self.points.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(formatter, "\nand {more} more rows"),
        }
    }
}
