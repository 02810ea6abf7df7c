//! Columns of features, each with the known arrivals first and then the asked ones.
//!
//! No known arrival's feature holds its own delay: the trees would learn to read it back.

use std::ops::RangeInclusive;

use anyhow::Result;
use lagwise::regress::{GroupMeans, NearbyMeans};
use rayon::prelude::*;

use crate::arrivals::{Arrival, Problem};

pub(crate) type Column = Vec<f64>;

/// What puts arrivals into groups.
pub(crate) type Key = fn(&Arrival) -> [i64; 2];

pub(crate) const NETWORK: Key = |_| [0, 0];
pub(crate) const WEEKDAY: Key = |arrival| [0, arrival.weekday()];
pub(crate) const HOUR: Key = |arrival| [0, arrival.hour()];
pub(crate) const DAY: Key = |arrival| [0, arrival.day()];
pub(crate) const STATION: Key = |arrival| [arrival.station, 0];
pub(crate) const STATION_DAY: Key = |arrival| [arrival.station, arrival.day()];
pub(crate) const STATION_HOUR: Key = |arrival| [arrival.station, arrival.hour()];
/// The same station at the same minute of any day: one line of the timetable.
pub(crate) const SERVICE: Key = |arrival| [arrival.station, arrival.minute()];

/// A group's mean counts as if it had this many more arrivals at the overall mean.
const SMOOTHING: f64 = 20.0;

impl Problem {
    /// The station, which is a category, and the parts of the time.
    pub(crate) fn calendar(&self) -> Vec<Column> {
        let parts: [fn(&Arrival) -> i64; 5] = [
            |arrival| arrival.station,
            Arrival::hour,
            Arrival::minute,
            Arrival::weekday,
            Arrival::day,
        ];
        let arrivals = || self.known.iter().chain(&self.asked);
        parts.map(|part| arrivals().map(|arrival| part(arrival) as f64).collect()).to_vec()
    }

    /// The smoothed mean of the known arrivals' `values` in each asked arrival's group.
    pub(crate) fn group_means(&self, key: Key, values: &[f64]) -> Result<Vec<f64>> {
        let means = GroupMeans::fit(&self.keys(key), values, SMOOTHING)?;
        Ok(self.asked.iter().map(|arrival| means.get(&key(arrival))).collect())
    }

    /// Those means as a feature.
    pub(crate) fn encoded(&self, key: Key, values: &[f64]) -> Result<Column> {
        let known = GroupMeans::out_of_fold(&self.keys(key), values, SMOOTHING, 5)?;
        Ok([known, self.group_means(key, values)?].concat())
    }

    /// For each window of minutes around an arrival, the mean of `values` in its group.
    pub(crate) fn nearby(
        &self,
        key: Key,
        values: &[f64],
        windows: impl IntoIterator<Item = RangeInclusive<i64>>,
    ) -> Result<Vec<Column>> {
        let keys: Vec<_> = self.known.iter().map(|arrival| (key(arrival), arrival.time)).collect();
        let means = NearbyMeans::new(&keys, values)?;
        let column = |window: RangeInclusive<i64>| {
            let known =
                (0..keys.len()).into_par_iter().map(|row| means.around_row(row, window.clone()));
            let around =
                |arrival: &Arrival| means.around(&key(arrival), arrival.time, window.clone());
            known.chain(self.asked.par_iter().map(around)).collect()
        };
        Ok(windows.into_iter().map(column).collect())
    }

    fn keys(&self, key: Key) -> Vec<[i64; 2]> {
        self.known.iter().map(key).collect()
    }
}

/// The window of so many minutes to either side.
pub(crate) fn within(minutes: i64) -> RangeInclusive<i64> {
    -minutes..=minutes
}
