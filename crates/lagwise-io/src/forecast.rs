//! Forecast files: `id,time,forecast`, and a column such as `q0.1` for each quantile.

use std::borrow::Cow;
use std::path::Path;

use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Forecast, Parts};

use crate::csv::Want;
use crate::panel::ids;
use crate::rows::Rows;
use crate::{Column, Frame, Input, Reader, Result, Text, Times};

/// Writes a forecast as [`Frame::write`] does, with the columns of [`Frame::from_forecast`].
pub fn write_forecast(path: impl AsRef<Path>, forecast: &Forecast) -> Result<()> {
    Frame::from_forecast(forecast)?.write(path)
}

/// The name of the column for the quantile at a level, such as `q0.1`.
#[doc(hidden)]
pub fn quantile_name(level: f64) -> String {
    format!("q{level}")
}

impl Frame {
    /// A forecast as the columns `id`, `time`, `forecast`, and `q0.1` and so on for its quantiles.
    pub fn from_forecast(forecast: &Forecast) -> Result<Self> {
        let levels = forecast.levels();
        let quantiles = levels.iter().enumerate().map(|(index, &level)| {
            let values = forecast.quantiles().iter().skip(index).step_by(levels.len());
            (quantile_name(level), Column::Numbers(values.copied().collect()))
        });
        Self::beside_points(forecast, quantiles)
    }

    /// The columns `id`, `time` and `forecast`, and then the parts that add up to it.
    pub fn from_parts(parts: &Parts) -> Result<Self> {
        let columns = parts.iter().map(|(name, values)| (name.to_owned(), values.to_vec().into()));
        Self::beside_points(parts.forecast(), columns)
    }

    fn beside_points(
        forecast: &Forecast,
        others: impl Iterator<Item = (String, Column)>,
    ) -> Result<Self> {
        let codes = forecast
            .iter()
            .zip(0..)
            .flat_map(|(series, code)| series.ticks.iter().map(move |_| code));
        let ids = Text { codes: codes.collect(), levels: forecast.ids().to_vec() };
        let times = Times::from_ticks(
            forecast.clock(),
            forecast.iter().flat_map(|series| series.ticks).copied(),
        )?;
        let first = [
            ("id", ids.into()),
            ("time", times.into()),
            ("forecast", forecast.points().to_vec().into()),
        ];
        Self::new(first.map(|(name, column)| (name.to_owned(), column)).into_iter().chain(others))
    }

    /// The level and position of each column named as a quantile, by rising level.
    fn quantile_columns(&self) -> Vec<(f64, usize)> {
        let level = |name: &str| {
            name.strip_prefix(['q', 'Q'])?
                .replace(',', ".")
                .parse()
                .ok()
                .filter(|level| 0.0 < *level && *level < 1.0)
        };
        let mut columns: Vec<(f64, usize)> = self
            .names
            .iter()
            .zip(0..)
            .filter_map(|(name, column)| Some((level(name)?, column)))
            .collect();
        columns.order_by(|left, right| left.0.total_cmp(&right.0));
        columns.dedup_by_key(|column| column.0);
        columns
    }
}

pub(crate) fn read(input: Input, reader: &Reader, clock: Option<&Clock>) -> Result<Forecast> {
    let choose = |sample: &Frame| {
        let either =
            |name, other| sample.position(name).or_else(|error| sample.find(other).ok_or(error));
        let (id, time) = (either("id", "unique_id")?, either("time", "ds")?);
        let (levels, mut values): (Vec<f64>, Vec<usize>) =
            sample.quantile_columns().into_iter().unzip();
        values.insert(0, sample.position("forecast")?);
        let mut wants = vec![Want::Nothing; sample.names.len()];
        values.iter().for_each(|&column| wants[column] = Want::Numbers);
        (wants[id], wants[time]) = (Want::Text, Want::Times);
        Ok((wants, (id, time, levels, values)))
    };
    input.read(reader, choose, |mut frame, (id, time, levels, value_columns)| {
        let cells = frame.take(id);
        let ids = ids::of_column(&frame, cells, id)?;
        let unaggregated = Reader { aggregate: None, ..reader.clone() };
        let mut rows = Rows::sort(&mut frame, ids, time, &unaggregated, clock)?;
        rows.keep_open(&frame, &|_| true, "correct it")?;
        rows.check_distinct(&frame, |_| "remove one".into())?;
        if clock.is_none() && reader.every.is_none() {
            rows.fit_stride();
        }
        let columns = value_columns.iter().map(|&column| frame.finite_numbers_at(column));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let by_row = |columns: &[Cow<'_, [f64]>]| {
            let cells = |&row: &u32| columns.iter().map(move |values| values[row as usize]);
            rows.order.values().iter().flat_map(cells).collect()
        };
        let (points, quantiles) = (by_row(&columns[..1]), by_row(&columns[1..]));
        Ok(Forecast::from_rows(rows.clock, rows.ids, rows.ticks, points)?
            .with_quantiles(&levels, quantiles)?)
    })
}
