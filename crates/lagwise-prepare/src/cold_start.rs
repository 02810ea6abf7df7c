//! A history for series that have none yet.

use lagwise_core::internal::parallel;
use lagwise_core::{
    Alignment, Covariate, Error, Learning, Note, NoteKind, Panel, Ragged, Result, Role, Series,
    Task,
};

use crate::{AnyStage, LearnRest, Prepared, Stage};

/// The most steps that are borrowed.
const STEPS: usize = 1024;
/// The number of last values whose mean is a series' level.
const LEVEL_STEPS: usize = 56;

/// Lends each series that has no value the history, and the past known covariates, of a typical
/// series among those of the [sample](Learning::SAMPLE) that are nearest to it in their static
/// covariates. The notes say which lent to which.
///
/// A global model can then forecast it, from that level and its own static and known covariates.
/// A mean of several histories would be smoother than any that the model has learned from.
#[derive(Debug, Clone, Copy)]
pub struct ColdStart;

impl Stage for ColdStart {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        with_borrowed_history(history)
    }

    /// A model learns from no borrowed value.
    fn learn(
        &self,
        history: &Panel,
        _: &Task,
        _: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        Ok((None, history.clone()))
    }
}

fn with_borrowed_history(panel: &Panel) -> Result<Prepared<'static>> {
    let new: Vec<_> = panel.iter().filter(|series| series.last_present().is_none()).collect();
    let Some(first) = new.first() else { return Ok(Prepared::new(panel.clone())) };
    let lenders = Learning::SAMPLE.sample(panel);
    let established: Vec<_> = lenders.ids().iter().filter_map(|id| panel.get(id)).collect();
    if established.is_empty() {
        let cause = "it has no history, and there is no other series to borrow one from".into();
        return Err(Error::TooShort { id: Some(first.id().to_owned()), cause });
    }
    let statics = panel.covariates().iter().filter(|covariate| covariate.role() == Role::Static);
    let statics: Vec<(&Covariate, f64)> =
        statics.map(|covariate| (covariate, range(covariate, &established))).collect();
    let is_shared = panel.alignment() == Alignment::Shared;
    let levels: Vec<f64> = panel.iter().map(level).collect();
    let loans: Vec<Loan<'_>> = parallel::map(&new, |&series| {
        Loan::new(series, typical(&nearest(series, &established, &statics), &levels), is_shared)
    });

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
    let note = |loan: &Loan<'_>| {
        let message = format!("it has no history, so it borrows that of {:?}", loan.lender.id());
        Note::new(NoteKind::ColdStart, loan.series.id(), message)
    };
    Ok(Prepared::new(panel.merge(&borrowed)?).with_notes(loans.iter().map(note)))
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
