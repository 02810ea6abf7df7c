//! Making a panel, and checking it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use ndarray::ArrayView2;
use serde::Deserialize;

use super::covariate::sorted_levels;
use super::{Alignment, Checkpoint, Covariate, Panel, Role, Version};
use crate::internal::Sort;
use crate::{Clock, Error, Ragged, Result, Time, TimeLike, Zone};

/// Ticks stay far from the ends of `i64`, so that sums and differences of them cannot overflow.
const MAX_TICK: i64 = 1 << 61;

/// One series for [`Panel::new`].
///
/// ```
/// use lagwise_core::{Clock, NewSeries, Panel, Role, jiff::civil::date};
///
/// let bread = NewSeries::new("bread", date(2024, 3, 1), [12.0, 15.0, 9.0])
///     .numbers("price", Role::Known, [2.5, 2.0, 2.5, 2.5, 2.0])
///     .categories("aisle", Role::Static, ["bakery"]);
/// let panel = Panel::new(Clock::daily(), [bread])?;
/// assert_eq!(panel.clock().label(panel.series(0).origin()), "2024-03-03");
/// # Ok::<(), lagwise_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct NewSeries {
    id: String,
    start: Time,
    zone: Option<Zone>,
    values: Vec<f64>,
    columns: BTreeMap<String, (Role, Cells)>,
}

#[derive(Debug, Clone)]
enum Cells {
    Numbers(Vec<f64>),
    Categories(Vec<String>),
    Versions(Vec<(Time, Time, f64)>),
}

impl NewSeries {
    /// A series with one value a step from `start`; NaN is a gap. With no values, it is a series
    /// whose first forecast is for `start`.
    pub fn new(id: impl Into<String>, start: impl TimeLike, values: impl Into<Vec<f64>>) -> Self {
        let (zone, columns) = (start.zone(), BTreeMap::new());
        Self { id: id.into(), start: start.into(), zone, values: values.into(), columns }
    }

    /// Adds a numeric covariate: one value if static, one a step if observed, and future steps too if known.
    pub fn numbers(self, name: &str, role: Role, values: impl Into<Vec<f64>>) -> Self {
        self.column(name, role, Cells::Numbers(values.into()))
    }

    /// Adds a categorical covariate, laid out as for [`numbers`](Self::numbers). Empty text is missing.
    pub fn categories(
        self,
        name: &str,
        role: Role,
        labels: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.column(name, role, Cells::Categories(labels.into_iter().map(Into::into).collect()))
    }

    /// Adds an [issued](Role::Issued) covariate from (time, issue time, value) triples.
    pub fn versions<T: Into<Time>>(
        self,
        name: &str,
        versions: impl IntoIterator<Item = (T, T, f64)>,
    ) -> Self {
        let versions =
            versions.into_iter().map(|(time, issued, value)| (time.into(), issued.into(), value));
        self.column(name, Role::Issued, Cells::Versions(versions.collect()))
    }

    fn column(mut self, name: &str, role: Role, cells: Cells) -> Self {
        self.columns.insert(name.to_owned(), (role, cells));
        self
    }
}

impl Panel {
    /// A panel of these series, which must all have the same covariates.
    ///
    /// A clock of fixed durations with no zone takes that of starts that are instants, or UTC if they differ.
    pub fn new(clock: Clock, series: impl IntoIterator<Item = NewSeries>) -> Result<Self> {
        let series: Vec<NewSeries> = series.into_iter().collect();
        let clock = match (clock.zone(), zone_of_starts(&series)) {
            (None, Some(zone)) if clock.counts_durations() => clock.in_zone(zone),
            _ => clock,
        };
        let columns: BTreeMap<&String, &(Role, Cells)> =
            series.iter().flat_map(|one| &one.columns).collect();
        let covariates = columns
            .iter()
            .map(|(name, like)| gather(&clock, &series, name, like))
            .collect::<Result<_>>()?;
        let starts = series.iter().map(|one| clock.tick(one.start)).collect::<Result<_>>()?;
        let (ids, target) =
            series.into_iter().map(|one| (one.id, one.values)).unzip::<_, _, _, Vec<_>>();
        Self::from_parts(clock, ids, starts, target.into_iter().collect(), covariates)
    }

    /// One series, with the id `y`, at the times 1, 2, 3 and so on.
    pub fn from_values(values: impl Into<Vec<f64>>) -> Result<Self> {
        Self::from_series([("y", values)])
    }

    /// Named series, each at the times 1, 2, 3 and so on.
    pub fn from_series(
        series: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<f64>>)>,
    ) -> Result<Self> {
        Self::new(
            Clock::steps(),
            series.into_iter().map(|(id, values)| NewSeries::new(id, 1, values)),
        )
    }

    /// One series a row, with the row's number as its id, at the times 1, 2, 3 and so on.
    pub fn from_array(rows: ArrayView2<'_, f64>) -> Result<Self> {
        Self::from_series(
            rows.outer_iter().enumerate().map(|(row, values)| (row.to_string(), values.to_vec())),
        )
    }

    /// A panel that takes over these buffers, each with one entry a series. `starts` are ticks.
    /// Nothing is copied if the ids are in the order of [`compare_ids`](Self::compare_ids).
    pub fn from_parts(
        clock: Clock,
        ids: Vec<String>,
        starts: Vec<i64>,
        target: Ragged<f64>,
        mut covariates: Vec<Covariate>,
    ) -> Result<Self> {
        let stride = clock.stride();
        Error::require(
            (1..MAX_TICK).contains(&stride),
            "stride",
            stride,
            "a positive number of ticks",
        )?;
        if starts.len() != ids.len() || target.len() != ids.len() {
            return Err(Error::Data("a panel needs one start and one history for each id".into()));
        }
        covariates.iter().try_for_each(|covariate| covariate.check_count(ids.len()))?;
        covariates.order_by(|left, right| left.name.cmp(&right.name));
        if let Some(pair) = covariates.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(Error::Data(format!("two covariates are named {:?}", pair[0].name)));
        }
        let (ids, starts, target) = (ids.into(), starts.into(), target.into());
        let panel = Self {
            clock,
            ids,
            starts,
            target,
            covariates,
            seasons: None,
            alignment: None,
            checkpoints: None,
            default_seasons: OnceLock::new(),
        };
        panel.check_series()?;
        panel.covariates.iter().try_for_each(|covariate| covariate.check(&panel))?;
        panel.in_id_order()
    }

    fn check_series(&self) -> Result<()> {
        self.iter().try_for_each(|series| {
            if series.tick(0) < -MAX_TICK || series.tick(series.len()) > MAX_TICK {
                return Err(Error::series(series.id(), "its times are out of range"));
            }
            let Some(position) = series.values().iter().position(|value| value.is_infinite())
            else {
                return Ok(());
            };
            let time = self.clock.label(series.tick(position));
            Err(Error::series(series.id(), format!("its value at {time} is infinite")))
        })
    }

    fn in_id_order(self) -> Result<Self> {
        if self.ids.is_sorted_by(|left, right| Self::compare_ids(left, right).is_lt()) {
            return Ok(self);
        }
        let mut order: Vec<_> = self.iter().map(|series| (series, 0..series.len())).collect();
        order.order_by(|left, right| Self::compare_ids(left.0.id(), right.0.id()));
        match order.windows(2).find(|pair| pair[0].0.id() == pair[1].0.id()) {
            Some(pair) => Err(Error::series(pair[0].0.id(), "two series have this id")),
            None => Ok(self.gather(&order)),
        }
    }
}

/// The zone or else the offset that all starts share, or UTC; nothing unless they are instants.
fn zone_of_starts(series: &[NewSeries]) -> Option<Zone> {
    let first = series.first()?;
    let Time::Instant(instant, offset) = first.start else { return None };
    let has_offset = |one: &NewSeries| matches!(one.start, Time::Instant(_, own) if own == offset);
    let seconds = if series.iter().all(has_offset) { offset.seconds() } else { 0 };
    let named = first.zone.clone().filter(|_| series.iter().all(|one| one.zone == first.zone));
    named.or_else(|| Some(Zone::from_offsets(vec![(instant, seconds)])))
}

/// Collects one covariate from every series, each of which must have it in the form of `like`.
fn gather(
    clock: &Clock,
    series: &[NewSeries],
    name: &str,
    like: &(Role, Cells),
) -> Result<Covariate> {
    let (mut numbers, mut labels, mut versions) =
        (Ragged::default(), Vec::new(), Ragged::default());
    for one in series {
        match (one.columns.get(name).filter(|(role, _)| *role == like.0), &like.1) {
            (Some((_, Cells::Numbers(cells))), Cells::Numbers(_)) => {
                numbers.push(cells.iter().copied())
            }
            (Some((_, Cells::Categories(cells))), Cells::Categories(_)) => labels.push(cells),
            (Some((_, Cells::Versions(cells))), Cells::Versions(_)) => {
                let version = |&(time, issued, value): &(Time, Time, f64)| {
                    Ok(Version { tick: clock.tick(time)?, issued: clock.tick(issued)?, value })
                };
                versions.push(cells.iter().map(version).collect::<Result<Vec<_>>>()?);
            }
            _ => {
                return Err(Error::series(
                    &one.id,
                    format!("it lacks the covariate {name:?} as other series have it"),
                ));
            }
        }
    }
    Ok(match like.1 {
        Cells::Numbers(_) => Covariate::numeric(name, like.0, numbers),
        Cells::Versions(_) => Covariate::issued(name, versions),
        Cells::Categories(_) => {
            let levels =
                sorted_levels(labels.iter().copied().flatten().filter(|label| !label.is_empty()));
            let code = |label| levels.binary_search(label).map_or(f64::NAN, |code| code as f64);
            Covariate::categorical(
                name,
                like.0,
                labels.iter().map(|cells| cells.iter().map(code)).collect(),
                &levels,
            )
        }
    })
}

/// A panel as read from a file, before its checks.
#[derive(Deserialize)]
pub(super) struct Unchecked {
    clock: Clock,
    ids: Vec<String>,
    starts: Vec<i64>,
    target: Ragged<f64>,
    covariates: Vec<Covariate>,
    seasons: Option<Vec<usize>>,
    alignment: Option<Alignment>,
    #[serde(default)]
    checkpoints: Ragged<Checkpoint>,
}

impl TryFrom<Unchecked> for Panel {
    type Error = Error;

    fn try_from(parts: Unchecked) -> Result<Self> {
        let panel =
            Self::from_parts(parts.clock, parts.ids, parts.starts, parts.target, parts.covariates)?;
        let panel = Self { alignment: parts.alignment, ..panel }
            .with_checkpoints(parts.checkpoints.iter().map(<[_]>::to_vec));
        Ok(match parts.seasons {
            Some(periods) => panel.with_seasons(periods),
            None => panel,
        })
    }
}
