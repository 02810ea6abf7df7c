//! A history for series that have none yet.

use lagwise_core::{Alignment, Covariate, Error, Note, Panel, Ragged, Result, Role, Series};
use rayon::prelude::*;

/// The most steps that are borrowed.
const STEPS: usize = 1024;
/// The number of last values whose mean is a series' level.
const LEVEL_STEPS: usize = 56;

/// Lends each series that has no value the history, and the past known covariates, of a typical
/// series among those nearest to it in their static covariates. The notes say which lent to which.
///
/// A global model can then forecast it, from that level and its own static and known covariates.
/// A mean of several histories would be smoother than any that the model has learned from.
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
    let levels: Vec<f64> = panel.iter().map(level).collect();
    let loans: Vec<Loan<'_>> = new
        .par_iter()
        .map(|&series| {
            Loan::new(series, typical(&nearest(series, &established, &statics), &levels), is_shared)
        })
        .collect();

    let lent = |column: Option<&Covariate>| {
        loans.iter().map(|loan| loan.values(column)).collect::<Ragged<f64>>()
    };
    let known = panel
        .covariates()
        .iter()
        .filter(|covariate| covariate.role() == Role::Known && covariate.levels().is_none());
    let known = known
        .map(|covariate| Covariate::numeric(covariate.name(), Role::Known, lent(Some(covariate))));
    let ids = new.iter().map(|series| series.id().to_owned()).collect();
    let starts = loans
        .iter()
        .map(|loan| loan.series.origin() - (loan.steps as i64 - 1) * panel.clock().stride())
        .collect();
    let borrowed =
        Panel::from_parts(panel.clock().clone(), ids, starts, lent(None), known.collect())?;
    let note = |loan: &Loan<'_>| Note {
        id: loan.series.id().to_owned(),
        message: format!("it has no history, so it borrows that of {:?}", loan.lender.id()),
    };
    Ok((panel.merge(&borrowed)?, loans.iter().map(note).collect()))
}

struct Loan<'a> {
    series: Series<'a>,
    lender: Series<'a>,
    /// The lender's position after the last step that is lent.
    end: usize,
    steps: usize,
}

impl<'a> Loan<'a> {
    fn new(series: Series<'a>, lender: Series<'a>, is_shared: bool) -> Self {
        let until_origin = lender.steps_until(series.origin());
        let mut overlap =
            lender.values().iter().take(until_origin).skip(until_origin.saturating_sub(STEPS));
        // A lender whose times do not meet the new series' lends its last values.
        let end = if is_shared && overlap.any(|value| !value.is_nan()) {
            until_origin
        } else {
            lender.last_present().unwrap_or(0) + 1
        };
        Self { series, lender, end, steps: end.min(STEPS) }
    }

    /// The lender's values of a covariate, or else of the target, at each borrowed step.
    fn values(&self, column: Option<&'a Covariate>) -> impl Iterator<Item = f64> {
        let values = column.map_or(self.lender.values(), |column| self.lender.covariate(column));
        (self.end - self.steps..self.end)
            .map(|position| values.get(position).copied().unwrap_or(f64::NAN))
    }
}

fn level(series: Series<'_>) -> f64 {
    let recent = series.values().iter().rev().filter(|value| !value.is_nan()).take(LEVEL_STEPS);
    recent.clone().sum::<f64>() / recent.count() as f64
}

/// The one of these series, of which there is at least one, whose level is nearest their mean level.
fn typical<'a>(series: &[Series<'a>], levels: &[f64]) -> Series<'a> {
    let mean =
        series.iter().map(|series| levels[series.index()]).sum::<f64>() / series.len() as f64;
    let distance = |series: &Series<'_>| (levels[series.index()] - mean).abs();
    series.iter().copied().fold(series[0], |best, other| {
        if distance(&other) < distance(&best) { other } else { best }
    })
}

fn range(covariate: &Covariate, series: &[Series<'_>]) -> f64 {
    let values = || series.iter().map(|series| series.covariate(covariate)[0]);
    values().fold(f64::NAN, f64::max) - values().fold(f64::NAN, f64::min)
}

/// The series at the least Gower distance: 1 for each category that differs, and for each number
/// its difference over its range.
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
    others
        .iter()
        .zip(distances)
        .filter(|(_, distance)| *distance == least)
        .map(|(other, _)| *other)
        .collect()
}
