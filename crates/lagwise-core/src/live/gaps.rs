//! Refusing a time that is far from all that is known.

use super::History;
use crate::internal::Sort;
use crate::{Alignment, Error, Panel, Result, Series};

/// The longest run of steps with no value that is accepted by default: two of the longest season,
/// and at least 100.
pub fn usual_max_gap(seasons: &[usize]) -> usize {
    seasons.last().map_or(0, |longest| longest.saturating_mul(2)).max(100)
}

impl History {
    /// Checks that `newer` opens no gap of over `most` steps. Where origins are shared, a series
    /// may resume or begin at any time that the others have reached.
    pub(crate) fn check_gaps(&self, newer: &Panel, most: usize) -> Result<()> {
        let stride = newer.clock().stride();
        let longest = i64::try_from(most).unwrap_or(i64::MAX).saturating_add(1);
        // Distances from the edge of what is known, each with its series and tick.
        let check = |mut beyond: Vec<(i64, Series<'_>, i64)>| {
            beyond.order_by_key(|&(distance, series, _)| (distance, series.index()));
            let mut reached = 0;
            for (distance, series, tick) in beyond {
                let steps = (distance - std::mem::replace(&mut reached, distance)) / stride;
                if steps > longest {
                    let (id, time) = (series.id().to_owned(), newer.clock().label(tick));
                    return Err(Error::StrayTime {
                        id,
                        time,
                        steps: steps.unsigned_abs(),
                        limit: most,
                    });
                }
            }
            Ok(())
        };
        let shared_end = self.end().filter(|_| self.schema().alignment() == Alignment::Shared);
        let mut ahead = Vec::new();
        for series in newer.iter() {
            let old = self.get(series.id()).filter(|old| !old.is_empty());
            let past = |edge: i64, sign: i64| {
                let is_edge = move |at: usize| at == 0 || at + 1 == series.len();
                (0..series.len())
                    .filter(move |&at| is_edge(at) || !series.values()[at].is_nan())
                    .map(move |at| (sign * (series.tick(at) - edge), series, series.tick(at)))
                    .filter(|&(distance, ..)| distance > 0)
            };
            if let Some(old) = old {
                check(past(old.tick(0), -1).collect())?;
            }
            match (shared_end, old) {
                (Some(end), _) => ahead.extend(past(end, 1)),
                (None, Some(old)) => check(past(old.origin(), 1).collect())?,
                (None, None) => {}
            }
        }
        check(ahead)
    }
}
