//! Sample paths, and the totals that are their sums.

use lagwise_regress::hash;

use super::dependence::Gain;
use super::marginal::{Marginal, Sides};
use super::normal::NORMAL;
use super::residuals::uniform;
use super::{Calibration, Narrow};
use crate::internal::{Sort, parallel};
use crate::{Forecast, Panel, Point, Result, Series, Task};

/// Fewer values are not worth handing to another thread.
const DRAWS_AT_ONCE: usize = 4096;
/// A total's quantiles are read from enough paths for so many to lie beyond the outermost, within these limits.
const PATHS_BEYOND: f64 = 25.0;
const TOTAL_PATHS: (f64, f64) = (1000.0, 50_000.0);

/// Each level that is selected costs a pass over the paths, so for more than this they are sorted.
const SELECTED_LEVELS: usize = 12;

/// A forecast's joint distribution over its series and steps.
pub(crate) struct Joint<'a> {
    pub(crate) calibration: &'a Calibration,
    pub(crate) narrow: Narrow<'a>,
    pub(crate) history: &'a Panel,
    /// If it has quantiles, they are a model's own, which the distribution is to pass through.
    pub(crate) forecast: Forecast,
    pub(crate) task: &'a Task,
}

/// What one series' paths are drawn from.
#[derive(Debug)]
struct Source {
    marginals: Vec<Marginal>,
    persistence: usize,
    ranks: Vec<u8>,
    seed: u64,
}

impl Joint<'_> {
    fn source(&self, series: Series<'_>, with_ranks: bool) -> Source {
        let (calibration, rows) = (self.calibration, self.forecast.series(series.index()));
        let (mut marginals, persistence) =
            calibration.marginals(self.narrow, series, &self.forecast);
        for (step, marginal) in marginals.iter_mut().enumerate() {
            let (sides, levels) = (&calibration.spread.sides, self.forecast.levels());
            *marginal = marginal.through(sides, rows.point[step], levels, rows.quantiles_at(step));
        }
        let ranks = if with_ranks { calibration.ranks(series.id()) } else { Vec::new() };
        Source { marginals, persistence, ranks, seed: hash::of_text(series.id(), self.task.seed) }
    }

    fn gains(&self) -> [Vec<Gain>; 3] {
        self.calibration.dependence.map(|dependence| dependence.gains(self.task.horizon))
    }

    /// The running totals. Only one series' paths at one step are held on each thread.
    pub(crate) fn totals(self) -> Result<Forecast> {
        let (task, gains, sides) = (self.task, self.gains(), &self.calibration.spread.sides);
        let outermost = task.levels.iter().map(|level| level.min(1.0 - level)).fold(0.5, f64::min);
        let count = (PATHS_BEYOND / outermost).clamp(TOTAL_PATHS.0, TOTAL_PATHS.1) as usize;
        let sums = self.forecast.running_totals();
        let totals = Forecast::per_series(self.history, task, |series, slots| {
            task.report("totals", series.index(), self.history.len())?;
            let source = self.source(series, false);
            slots.point.copy_from_slice(sums.series(series.index()).point);
            let (mut states, mut totals) = (vec![[0.0; 3]; count], vec![0.0; count]);
            let mut sorted = Vec::with_capacity(count);
            for (step, (marginal, gain)) in
                source.marginals.iter().zip(&gains[source.persistence]).enumerate()
            {
                let (seed, normal) = (hash::mix(source.seed ^ step as u64), &*NORMAL);
                for (path, (state, total)) in states.iter_mut().zip(&mut totals).enumerate() {
                    let innovation = normal.quantile(uniform(hash::mix(seed ^ path as u64)));
                    *total +=
                        marginal.quantile(sides, normal.level(gain.advance(state, innovation)));
                }
                sorted.clone_from(&totals);
                let is_sorted = task.levels.len() > SELECTED_LEVELS;
                if is_sorted {
                    sorted.order();
                }
                let mut done = 0;
                let mut quantile = |level: f64| {
                    // The first total is the first step, whose quantiles are known exactly.
                    if step == 0 {
                        return marginal.quantile(sides, level);
                    }
                    let rank = ((level * count as f64) as usize).min(count - 1);
                    if is_sorted {
                        return sorted[rank];
                    }
                    let from = if rank < done { 0 } else { done };
                    done = rank;
                    *sorted[from..].select(rank - from).1
                };
                let cells = &mut slots.quantiles[step * task.levels.len()..];
                cells
                    .iter_mut()
                    .zip(&task.levels)
                    .for_each(|(cell, &level)| *cell = quantile(level));
                if task.point == Point::Median && step > 0 {
                    slots.point[step] = quantile(0.5);
                }
            }
            Ok(())
        })?;
        Ok(totals.with_notes(
            self.forecast.notes().iter().cloned().chain(self.calibration.notes(self.history)),
        ))
    }

    /// So many paths. `sums` are the series that add up others, each with the places of its leaves.
    pub(crate) fn paths(self, count: usize, mut sums: Vec<(usize, Vec<usize>)>) -> Result<Paths> {
        sums.order_by_key(|(_, leaves)| leaves.len());
        let blank = Forecast::from_points(
            self.history,
            self.task.horizon,
            self.forecast.points().to_vec(),
        )?;
        Ok(Paths {
            sources: self.history.par_map(|series| self.source(series, true)),
            gains: self.gains(),
            sides: self.calibration.spread.sides.clone(),
            seed: hash::mix(self.task.seed),
            kept: (0..blank.points().len()).collect(),
            blank,
            sums,
            count,
        })
    }
}

/// Possible futures of every series, which [`Fitted::predict_paths`](crate::Fitted::predict_paths) gives.
///
/// Each step has the distribution that its quantiles describe. Steps and series move together as
/// their backtest errors did. A path is made when it is asked for, and depends only on the task's
/// seed and its own number.
#[derive(Debug)]
pub struct Paths {
    sources: Vec<Source>,
    gains: [Vec<Gain>; 3],
    sides: Sides,
    seed: u64,
    sums: Vec<(usize, Vec<usize>)>,
    /// The rows that were asked for, and their places among all steps of all series.
    blank: Forecast,
    kept: Vec<usize>,
    count: usize,
}

impl Paths {
    /// Each path in turn, as a forecast whose points are its values.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Forecast> {
        (0..self.count).map(|path| self.path(path as u64))
    }

    /// Keeps the rows whose id and tick `keep` accepts.
    pub(crate) fn filter(self, keep: impl Fn(&str, i64) -> bool) -> Self {
        let verdicts =
            self.blank.iter().flat_map(|rows| rows.ticks.iter().map(|&tick| keep(rows.id, tick)));
        let kept =
            self.kept.iter().zip(verdicts).filter(|pair| pair.1).map(|pair| *pair.0).collect();
        Self { kept, blank: self.blank.filter(keep), ..self }
    }

    fn path(&self, path: u64) -> Forecast {
        let (steps, normal) = (self.gains[0].len(), &*NORMAL);
        let lots: Vec<u64> =
            (0..steps as u64).map(|step| hash::mix(hash::mix(self.seed ^ path) ^ step)).collect();
        let mut values = vec![0.0; self.sources.len() * steps];
        let draw = |(values, source): (&mut [f64], &Source)| {
            let (mut state, occasions) = ([0.0; 3], source.ranks.len().max(1) as f64);
            for (step, gain) in self.gains[source.persistence].iter().enumerate() {
                let rank = source
                    .ranks
                    .get((uniform(lots[step]) * occasions) as usize)
                    .map_or(0.0, |&rank| rank.into());
                let level = (rank + uniform(hash::mix(source.seed ^ lots[step]))) / occasions;
                let score = gain.advance(&mut state, normal.quantile(level));
                values[step] = source.marginals[step].quantile(&self.sides, normal.level(score));
            }
        };
        let together = DRAWS_AT_ONCE / steps + 1;
        let chunks = values.chunks_mut(together * steps).zip(self.sources.chunks(together));
        parallel::map(chunks, |(values, sources)| {
            values.chunks_mut(steps).zip(sources).for_each(draw)
        });
        if !self.sums.is_empty() {
            lots.iter().enumerate().for_each(|(step, &lot)| self.reconcile(&mut values, step, lot));
        }
        self.blank.with_points(self.kept.iter().map(|&place| values[place]).collect())
    }

    /// Makes one step add up. From the smallest sum to the largest, the leaves share out what they
    /// lack of the sum's own draw by their sizes, which keeps their zeros and signs.
    fn reconcile(&self, values: &mut [f64], step: usize, lot: u64) {
        let at = |series: usize| series * self.gains[0].len() + step;
        for (sum, leaves) in &self.sums {
            let lack = values[at(*sum)] - leaves.iter().map(|&leaf| values[at(leaf)]).sum::<f64>();
            let size: f64 = leaves.iter().map(|&leaf| values[at(leaf)].abs()).sum();
            // One lot rounds all the counts in turn, so that their rounding errors cancel.
            let mut carried = uniform(hash::mix(lot ^ *sum as u64));
            for &leaf in leaves.iter().filter(|_| size > 0.0) {
                let Marginal { unit, bounds, .. } = self.sources[leaf].marginals[step];
                let mut value = values[at(leaf)] + lack * (values[at(leaf)].abs() / size);
                if unit > 0.0 {
                    let units = value / unit + carried;
                    (value, carried) = (units.floor() * unit, units - units.floor());
                }
                values[at(leaf)] = bounds.clamp(value);
            }
        }
        for (sum, leaves) in &self.sums {
            values[at(*sum)] = leaves.iter().map(|&leaf| values[at(leaf)]).sum();
        }
    }
}
