//! Parts of a panel: some of its series, or all of them as they stood at an earlier origin.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Covariate, Panel, Role, Series};
use crate::internal::Sort;
use crate::{Error, Ragged, Result};

/// How an origin cuts through a panel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alignment {
    /// At one time for all series, so that no series' future overlaps another's past.
    Shared,
    /// At the same number of steps before each series' own end, for series whose times are unrelated.
    FromEnd,
}

impl fmt::Display for Alignment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Shared => "one time shared by all series",
            Self::FromEnd => "counted back from each series' end",
        })
    }
}

impl Panel {
    /// How origins cut this panel: as declared, else [`Shared`](Alignment::Shared) for dates, and for
    /// step numbers where at least three series in four end together.
    pub fn alignment(&self) -> Alignment {
        self.alignment.unwrap_or_else(|| {
            if self.clock.unit() != crate::Unit::Step {
                return Alignment::Shared;
            }
            let mut ends: Vec<i64> = self.sampled().map(|series| series.origin()).collect();
            ends.order();
            let together = ends.chunk_by(i64::eq).map(<[i64]>::len).max().unwrap_or(0);
            if 4 * together >= 3 * ends.len() { Alignment::Shared } else { Alignment::FromEnd }
        })
    }

    /// Declares how origins cut this panel.
    pub fn with_alignment(self, alignment: Alignment) -> Self {
        Self { alignment: Some(alignment), ..self }
    }

    /// The latest origin of any series with a history.
    pub fn end(&self) -> Option<i64> {
        self.iter().filter(|series| !series.is_empty()).map(|series| series.origin()).max()
    }

    /// The end that origins count back from, unless each series counts from its own.
    #[doc(hidden)]
    pub fn shared_end(&self) -> Option<i64> {
        self.end().filter(|_| self.alignment() == Alignment::Shared)
    }

    /// The length of each series' history `steps` steps before the panel's end, by its alignment.
    #[doc(hidden)]
    pub fn lengths_before(&self, steps: usize) -> Vec<usize> {
        self.lengths_back_from(self.shared_end(), steps)
    }

    /// The same for some of the series of a panel whose [shared end](Self::shared_end) is `end`.
    #[doc(hidden)]
    pub fn lengths_back_from(&self, end: Option<i64>, steps: usize) -> Vec<usize> {
        let steps_to_end =
            |series: Series<'_>| end.map_or(series.len(), |end| series.steps_until(end));
        self.iter()
            .map(|series| steps_to_end(series).saturating_sub(steps).min(series.len()))
            .collect()
    }

    /// The panel as it stood `steps` steps before its end, by its [`alignment`](Self::alignment).
    pub fn cut(&self, steps: usize) -> Self {
        self.cut_back_from(self.shared_end(), steps)
    }

    /// The same for some of the series of a panel whose [shared end](Self::shared_end) is `end`.
    #[doc(hidden)]
    pub fn cut_back_from(&self, end: Option<i64>, steps: usize) -> Self {
        let lengths = self.lengths_back_from(end, steps);
        self.truncate(|series| lengths[series.index()])
    }

    /// The panel as it stood at a tick.
    pub fn cut_at(&self, origin: i64) -> Self {
        self.truncate(|series| series.steps_until(origin))
    }

    /// Keeps the first `length` steps of each series, and drops a series that has no value in them.
    ///
    /// The result is a copy that does not hold the later targets, observed values or versions.
    pub fn truncate(&self, length: impl Fn(Series<'_>) -> usize) -> Self {
        let kept = self.iter().map(|series| (series, 0..length(series).min(series.len())));
        let has_begun = |(series, span): &(Series<'_>, Range<usize>)| {
            series.values()[..span.end].iter().any(|value| !value.is_nan())
        };
        self.gather(&kept.filter(has_begun).collect::<Vec<_>>())
    }

    /// Keeps the last `steps` steps of each series' history.
    pub fn tail(&self, steps: usize) -> Self {
        self.skip(|series| series.len().saturating_sub(steps))
    }

    /// Drops the first `steps` steps of each series' history.
    #[doc(hidden)]
    pub fn skip(&self, steps: impl Fn(Series<'_>) -> usize) -> Self {
        let kept =
            self.iter().map(|series| (series, steps(series).min(series.len())..series.len()));
        self.gather(&kept.collect::<Vec<_>>())
    }

    /// Keeps the series for which `keep` holds.
    pub fn filter(&self, mut keep: impl FnMut(Series<'_>) -> bool) -> Self {
        let kept =
            self.iter().filter(|&series| keep(series)).map(|series| (series, 0..series.len()));
        self.gather(&kept.collect::<Vec<_>>())
    }

    /// Keeps the series with these ids; an error for an id that the panel lacks.
    pub fn select(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let find = |id: &str| {
            self.get(id).ok_or_else(|| Error::series(id, "the panel has no such series"))
        };
        let mut kept = ids.into_iter().map(|id| find(id.as_ref())).collect::<Result<Vec<_>>>()?;
        kept.order_by_key(Series::index);
        kept.dedup_by_key(|series| series.index());
        Ok(self
            .gather(&kept.into_iter().map(|series| (series, 0..series.len())).collect::<Vec<_>>()))
    }

    /// A panel of these positions of these series. A span past a series' origin extends it with NaN.
    /// A column that loses nothing is shared.
    pub(crate) fn gather(&self, spans: &[(Series<'_>, Range<usize>)]) -> Self {
        let has_all = spans.iter().map(|(series, _)| series.index).eq(0..self.len());
        let copy = |source: &Arc<Ragged<f64>>, role: Role| {
            let positions = |series: &Series<'_>, span: &Range<usize>| match role {
                Role::Static => 0..1,
                Role::Known => span.start..source[series.index].len().max(span.end),
                Role::Observed => span.clone(),
                Role::Issued => 0..0,
            };
            let is_whole = |(series, span): &(Series<'_>, Range<usize>)| {
                positions(series, span) == (0..source[series.index].len())
            };
            if has_all && spans.iter().all(is_whole) {
                return source.clone();
            }
            let mut copy = Ragged::with_capacity(
                spans.iter().map(|(series, span)| positions(series, span).len()).sum(),
            );
            for (series, span) in spans {
                let (values, positions) = (&source[series.index], positions(series, span));
                let present = values
                    .get(positions.start..positions.end.min(values.len()))
                    .unwrap_or_default();
                copy.push(
                    present
                        .iter()
                        .copied()
                        .chain(std::iter::repeat_n(f64::NAN, positions.len() - present.len())),
                );
            }
            Arc::new(copy)
        };
        let copy_covariate = |covariate: &Covariate| Covariate {
            values: copy(&covariate.values, covariate.role),
            versions: covariate.versions.as_ref().map(|versions| {
                let issued_in_time = spans.iter().map(|(series, span)| {
                    let origin = series.tick(span.end) - self.clock.stride();
                    versions[series.index]
                        .iter()
                        .copied()
                        .filter(move |version| version.issued <= origin)
                });
                Arc::new(issued_in_time.collect())
            }),
            ..covariate.clone()
        };
        // One past the span's end would know the future.
        let within = |(series, span): &(Series<'_>, Range<usize>)| -> Vec<_> {
            let ticks = series.tick(span.start)..=series.tick(span.end);
            series.checkpoints().iter().filter(|one| ticks.contains(&one.tick)).cloned().collect()
        };
        Self {
            clock: self.clock.clone(),
            ids: if has_all {
                self.ids.clone()
            } else {
                spans.iter().map(|(series, _)| series.id().to_owned()).collect()
            },
            starts: spans.iter().map(|(series, span)| series.tick(span.start)).collect(),
            target: copy(&self.target, Role::Observed),
            covariates: self.covariates.iter().map(copy_covariate).collect(),
            seasons: self.seasons.clone(),
            alignment: self.alignment,
            checkpoints: None,
            default_seasons: OnceLock::new(),
        }
        .inheriting(self, spans.iter().map(within))
    }
}
