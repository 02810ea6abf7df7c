//! Base forecasts laid over a hierarchy, and the way back to a forecast with quantiles.

use lagwise_core::{Clock, Error, Forecast, Result, SeriesForecast, limits};

use crate::Hierarchy;

pub(crate) struct Base<'a> {
    hierarchy: &'a Hierarchy,
    forecast: &'a Forecast,
    /// Each node's base forecast, if it has one.
    rows: Vec<Option<SeriesForecast<'a>>>,
    pub(crate) ticks: &'a [i64],
    /// For each tick, a value for each node.
    pub(crate) times: Vec<Vec<f64>>,
}

impl<'a> Base<'a> {
    pub(crate) fn new(forecast: &'a Forecast, hierarchy: &'a Hierarchy) -> Result<Self> {
        let first =
            forecast.iter().next().ok_or_else(|| Error::Data("the forecast is empty".into()))?;
        let cells = [first.ticks.len(), 1 + forecast.levels().len()]
            .into_iter()
            .fold(hierarchy.len(), usize::saturating_mul);
        limits::check("the number of forecast values", cells, limits::CELLS)?;
        let mut rows = vec![None; hierarchy.len()];
        let mut times = vec![vec![0.0; hierarchy.len()]; first.ticks.len()];
        let mut node_of = hierarchy.node_finder();
        for series in forecast.iter() {
            let node = node_of(series.id)?;
            if series.ticks != first.ticks {
                check_has_times(series, first, forecast.clock())?;
                check_has_times(first, series, forecast.clock())?;
            }
            if !series.point.iter().chain(series.quantiles).all(|value| value.is_finite()) {
                return Err(Error::series(series.id, "its base forecast is not finite"));
            }
            times.iter_mut().zip(series.point).for_each(|(values, &point)| values[node] = point);
            rows[node] = Some(series);
        }
        Ok(Self { hierarchy, forecast, rows, ticks: first.ticks, times })
    }

    /// An error unless all these nodes have a base forecast.
    pub(crate) fn require(&self, mut nodes: impl Iterator<Item = usize>) -> Result<()> {
        let cause = "it is in the hierarchy, but has no forecast, which this method needs";
        let lacking = nodes.find(|&node| self.rows[node].is_none());
        lacking.map_or(Ok(()), |node| Err(Error::series(self.hierarchy.id(node), cause)))
    }

    /// The forecast of every series, from the leaves' values, with nothing below `floor`.
    pub(crate) fn finish(mut self, anchors: &[usize], floor: f64) -> Result<Forecast> {
        let (hierarchy, levels) = (self.hierarchy, self.forecast.levels());
        for values in &mut self.times {
            values.iter_mut().filter(|value| **value < floor).for_each(|value| *value = floor);
            hierarchy.sum_up(values);
            if let Some(node) = values.iter().position(|value| !value.is_finite()) {
                return Err(Error::series(
                    hierarchy.id(node),
                    "its reconciled forecast is not finite",
                ));
            }
        }
        let mut quantiles = vec![0.0; hierarchy.len() * self.ticks.len() * levels.len()];
        let is_unsigned = |points: &[f64], quantiles: &[f64]| {
            points.iter().chain(quantiles).all(|&value| value >= 0.0)
        };
        let all_unsigned = is_unsigned(self.forecast.points(), self.forecast.quantiles());
        let unsigned: Vec<bool> = self
            .rows
            .iter()
            .map(|rows| rows.map_or(all_unsigned, |rows| is_unsigned(rows.point, rows.quantiles)))
            .collect();
        for (time, values) in self.times.iter().enumerate() {
            for level in 0..levels.len() {
                for (node, offset) in self.offsets(anchors, time, level).into_iter().enumerate() {
                    let cell = (node * self.ticks.len() + time) * levels.len() + level;
                    quantiles[cell] = match self.rows[node] {
                        _ if !unsigned[node] => (values[node] + offset).max(floor),
                        Some(rows) => {
                            moved(rows.quantiles_at(time)[level], rows.point[time], values[node])
                        }
                        None => (values[node] + offset).max(0.0),
                    };
                }
            }
        }
        let times = &self.times;
        let points =
            (0..hierarchy.len()).flat_map(|node| times.iter().map(move |values| values[node]));
        let ticks = hierarchy.ids().iter().map(|_| self.ticks.iter().copied()).collect();
        let (clock, ids) = (self.forecast.clock().clone(), hierarchy.ids().to_vec());
        Ok(Forecast::from_rows(clock, ids, ticks, points.collect())?
            .with_quantiles(levels, quantiles)?
            .with_notes(self.forecast.notes().iter().cloned()))
    }

    /// How far each node's quantile lies from its point: as far as in its base forecast, or else
    /// its share of its anchor's distance, or the sum of its leaves'.
    fn offsets(&self, anchors: &[usize], time: usize, level: usize) -> Vec<f64> {
        let own = |node: usize| {
            self.rows[node].map(|rows| rows.quantiles_at(time)[level] - rows.point[time])
        };
        let mut offsets: Vec<f64> =
            (0..self.rows.len()).map(|node| own(node).unwrap_or(0.0)).collect();
        for &anchor in anchors {
            let leaves = self.hierarchy.leaves(anchor);
            let size = |leaf: usize| self.times[time][leaf].abs();
            let total: f64 = leaves.iter().map(|&leaf| size(leaf)).sum();
            for &leaf in leaves.iter().filter(|&&leaf| self.rows[leaf].is_none()) {
                let share =
                    if total > 0.0 { size(leaf) / total } else { 1.0 / leaves.len() as f64 };
                offsets[leaf] = offsets[anchor] * share;
            }
        }
        self.hierarchy.sum_up(&mut offsets);
        offsets.into_iter().enumerate().map(|(node, summed)| own(node).unwrap_or(summed)).collect()
    }
}

/// A quantile of a series that is never negative, when its point moves from `old` to `new`. It moves
/// as far as the point does, but under half of the point only in proportion, so that 0 stays 0.
fn moved(quantile: f64, old: f64, new: f64) -> f64 {
    let share = if quantile > 0.0 { (2.0 * quantile / old).min(1.0) } else { 0.0 };
    (quantile + share * (new - old)).max(0.0)
}

/// An error if `series` lacks one of the times of `other`.
fn check_has_times(
    series: SeriesForecast<'_>,
    other: SeriesForecast<'_>,
    clock: &Clock,
) -> Result<()> {
    let lacking = other.ticks.iter().find(|tick| series.ticks.binary_search(tick).is_err());
    let Some(&tick) = lacking else { return Ok(()) };
    let cause = format!("it has no forecast for {}, as {:?} has", clock.label(tick), other.id);
    Err(Error::series(series.id, cause))
}
