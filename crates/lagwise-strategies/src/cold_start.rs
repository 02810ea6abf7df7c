//! A history for series that have none yet.

use lagwise_core::{Alignment, Covariate, Error, Note, Panel, Ragged, Result, Role, Series};
use rayon::prelude::*;

/// The most steps that are borrowed.
const STEPS: usize = 1024;
/// The most series that they are borrowed from.
const PEERS: usize = 64;

/// Gives each series that has no value the mean history, and mean past known covariates, of the
/// series nearest to it in their static covariates. The notes say which series got one.
///
/// A global model can then forecast it, from that level and its own static and known covariates.
pub fn with_borrowed_history(panel: &Panel) -> Result<(Panel, Vec<Note>)> {
    let (new, established): (Vec<_>, Vec<_>) =
        panel.iter().partition(|series| series.values().iter().all(|value| value.is_nan()));
    let Some(first) = new.first() else { return Ok((panel.clone(), Vec::new())) };
    if established.is_empty() {
        return Err(Error::series(
            first.id(),
            "it has no history, and there is no other series to borrow one from",
        ));
    }
    let statics = panel.covariates().iter().filter(|covariate| covariate.role() == Role::Static);
    let statics: Vec<(&Covariate, f64)> =
        statics.map(|covariate| (covariate, range(covariate, &established))).collect();
    let is_shared = panel.alignment() == Alignment::Shared;
    let loans: Vec<Loan<'_>> = new
        .par_iter()
        .map(|&series| Loan::new(series, nearest(series, &established, &statics), is_shared))
        .collect();

    let means = |column: Option<&Covariate>| {
        loans.iter().map(|loan| loan.means(column)).collect::<Ragged<f64>>()
    };
    let known = panel
        .covariates()
        .iter()
        .filter(|covariate| covariate.role() == Role::Known && covariate.levels().is_none());
    let known = known
        .map(|covariate| Covariate::numeric(covariate.name(), Role::Known, means(Some(covariate))));
    let ids = new.iter().map(|series| series.id().to_owned()).collect();
    let starts = loans
        .iter()
        .map(|loan| loan.series.origin() - (loan.steps as i64 - 1) * panel.clock().stride())
        .collect();
    let borrowed =
        Panel::from_parts(panel.clock().clone(), ids, starts, means(None), known.collect())?;
    let note = |loan: &Loan<'_>| Note {
        id: loan.series.id().to_owned(),
        message: format!(
            "it has no history, so it borrows the mean of {} similar series",
            loan.peers.len()
        ),
    };
    Ok((panel.merge(&borrowed)?, loans.iter().map(note).collect()))
}

struct Loan<'a> {
    series: Series<'a>,
    /// Each peer, and how many of its steps lie up to the new series' origin.
    peers: Vec<(Series<'a>, usize)>,
    steps: usize,
}

impl<'a> Loan<'a> {
    fn new(series: Series<'a>, peers: Vec<Series<'a>>, is_shared: bool) -> Self {
        // A peer whose times do not meet the new series' lends its last values.
        let length = |peer: Series<'_>| {
            let until_origin = peer.steps_until(series.origin());
            let overlap =
                peer.values().iter().take(until_origin).skip(until_origin.saturating_sub(STEPS));
            if is_shared && overlap.clone().any(|value| !value.is_nan()) {
                until_origin
            } else {
                last_value(peer) + 1
            }
        };
        let peers: Vec<_> = peers.into_iter().map(|peer| (peer, length(peer))).collect();
        let steps = peers.iter().map(|&(_, length)| length).max().unwrap_or(1).min(STEPS);
        Self { series, peers, steps }
    }

    /// The peers' mean of a covariate, or else of the target, at each borrowed step.
    fn means(&self, column: Option<&'a Covariate>) -> Vec<f64> {
        let mean = |back: usize| {
            let values = self.peers.iter().filter_map(|&(peer, length)| {
                column
                    .map_or(peer.values(), |column| peer.covariate(column))
                    .get(length.checked_sub(back)?)
            });
            let (sum, count) = values
                .filter(|value| !value.is_nan())
                .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            sum / count
        };
        (1..=self.steps).rev().map(mean).collect()
    }
}

fn last_value(series: Series<'_>) -> usize {
    series.values().iter().rposition(|value| !value.is_nan()).unwrap_or(0)
}

fn range(covariate: &Covariate, series: &[Series<'_>]) -> f64 {
    let values = || series.iter().map(|series| series.covariate(covariate)[0]);
    values().fold(f64::NAN, f64::max) - values().fold(f64::NAN, f64::min)
}

/// The series at the least Gower distance: 1 for each category that differs, and for each number
/// its difference over its range. Many such are thinned evenly.
fn nearest<'a>(
    series: Series<'a>,
    others: &[Series<'a>],
    statics: &[(&'a Covariate, f64)],
) -> Vec<Series<'a>> {
    let distance = |other: &Series<'a>| {
        let apart = |&(covariate, range): &(&'a Covariate, f64)| {
            let gap = (series.covariate(covariate)[0] - other.covariate(covariate)[0]).abs();
            if gap == 0.0 {
                0.0
            } else if covariate.levels().is_some() {
                1.0
            } else {
                (gap / range).min(1.0)
            }
        };
        statics.iter().map(apart).sum::<f64>()
    };
    let distances: Vec<f64> = others.iter().map(distance).collect();
    let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
    let nearest: Vec<_> = others
        .iter()
        .zip(distances)
        .filter(|(_, distance)| *distance == least)
        .map(|(other, _)| *other)
        .collect();
    nearest.iter().copied().step_by(nearest.len().div_ceil(PEERS)).collect()
}
