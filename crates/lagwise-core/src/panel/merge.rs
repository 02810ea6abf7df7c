//! Laying newer rows over a panel.

use super::covariate::{recoder, sorted_levels};
use super::{Checkpoint, Covariate, Panel, Role, Series, Version};
use crate::internal::Sort;
use crate::{Error, Ragged, Result, limits};

/// A series of the merged panel: its id, start and length, and its old and new parts.
struct Joined<'a> {
    id: &'a str,
    start: i64,
    len: usize,
    parts: [Option<Series<'a>>; 2],
}

impl Panel {
    /// This panel with the rows of `newer` laid over it: later steps, corrected values, new series,
    /// and the future of known covariates. A missing value in `newer` changes nothing.
    pub fn merge(&self, newer: &Panel) -> Result<Self> {
        let clock = self.clock.merged(&newer.clock)?;
        newer
            .covariates
            .iter()
            .try_for_each(|covariate| self.covariate(&covariate.name).map(drop))?;
        let old = self.iter().map(|series| (series, [Some(series), newer.get(series.id())]));
        let new = newer
            .iter()
            .filter(|series| self.get(series.id()).is_none())
            .map(|series| (series, [None, Some(series)]));
        let mut joined =
            old.chain(new).map(|(first, parts)| join(first, parts)).collect::<Result<Vec<_>>>()?;
        joined.order_by(|left, right| Self::compare_ids(left.id, right.id));

        let same = |value: f64| value;
        let target = overlay(
            &joined,
            Role::Observed,
            [Some((&self.target, &same)), Some((&newer.target, &same))],
        )?;
        let covariates = self
            .covariates
            .iter()
            .map(|old| merge_covariate(&joined, old, newer.covariate(&old.name).ok()));
        let (ids, starts) =
            joined.iter().map(|series| (series.id.to_owned(), series.start)).unzip();
        let panel =
            Self::from_parts(clock, ids, starts, target, covariates.collect::<Result<_>>()?)?;
        let valid = joined.iter().map(|series| still_valid(series.parts[0], series.parts[1]));
        let panel = panel.inheriting(self, valid);
        Ok(Self { seasons: self.seasons.clone(), alignment: self.alignment, ..panel })
    }
}

/// The checkpoints of `old` that cover none of the rows of `new`.
pub(super) fn still_valid(old: Option<Series<'_>>, new: Option<Series<'_>>) -> Vec<Checkpoint> {
    let changed = new.filter(|new| !new.is_empty()).map_or(i64::MAX, |new| new.tick(0));
    let all = old.map_or(&[][..], |old| old.checkpoints());
    all.iter().filter(|checkpoint| checkpoint.tick <= changed).cloned().collect()
}

fn join<'a>(first: Series<'a>, parts: [Option<Series<'a>>; 2]) -> Result<Joined<'a>> {
    let clock = first.panel().clock();
    let present = || parts.iter().flatten();
    if let Some(shifted) =
        present().find(|part| (part.tick(0) - first.tick(0)) % clock.stride() != 0)
    {
        let time = clock.label(shifted.tick(0));
        return Err(Error::series(
            first.id(),
            format!("the time {time} falls between its steps ({clock})"),
        ));
    }
    let start = present().map(|part| part.tick(0)).fold(i64::MAX, i64::min);
    // A part with no history brings only covariates, and does not move the origin.
    let end = present()
        .filter(|part| !part.is_empty())
        .map(|part| part.tick(part.len()))
        .fold(start, i64::max);
    Ok(Joined { id: first.id(), start, len: ((end - start) / clock.stride()) as usize, parts })
}

type Layer<'a> = Option<(&'a Ragged<f64>, &'a dyn Fn(f64) -> f64)>;

/// One column of the merged panel, from its old and new values and how to recode each.
fn overlay(joined: &[Joined<'_>], role: Role, layers: [Layer<'_>; 2]) -> Result<Ragged<f64>> {
    let mut column = Ragged::default();
    let mut merged = Vec::new();
    for series in joined {
        merged.clear();
        for (part, (values, recode)) in
            series.parts.iter().zip(layers).filter_map(|(part, layer)| part.zip(layer))
        {
            let values = &values[part.index];
            if values.is_empty() {
                continue;
            }
            let shift = (part.tick(0) - series.start) / part.panel().clock().stride();
            let shift = if role == Role::Static { 0 } else { shift as usize };
            let len = merged.len().max(shift + values.len());
            limits::check(
                "the number of values, gaps included,",
                column.values().len() + len,
                limits::CELLS,
            )?;
            merged.resize(len, f64::NAN);
            for (cell, &value) in
                merged[shift..].iter_mut().zip(values).filter(|(_, value)| !value.is_nan())
            {
                *cell = recode(value);
            }
        }
        merged
            .resize(merged.len().max(if role == Role::Static { 1 } else { series.len }), f64::NAN);
        column.push(merged.iter().copied());
    }
    Ok(column)
}

fn merge_covariate(
    joined: &[Joined<'_>],
    old: &Covariate,
    new: Option<&Covariate>,
) -> Result<Covariate> {
    let has_values =
        |covariate: &Covariate| covariate.values.values().iter().any(|value| !value.is_nan());
    // A column of empty cells cannot show whether it holds numbers or categories.
    let new = new.filter(|new| new.role == Role::Issued || has_values(new));
    if new.is_some_and(|new| new.role != old.role || new.levels.is_some() != old.levels.is_some()) {
        let kind = if old.levels.is_some() { "categorical" } else { "numeric" };
        return Err(Error::Data(format!(
            "the covariate {:?} must be {} and {kind} in the new rows too",
            old.name, old.role
        )));
    }
    if old.role == Role::Issued {
        return Ok(Covariate::issued(
            &old.name,
            joined.iter().map(|series| merge_versions(series, [Some(old), new])).collect(),
        ));
    }
    let new_levels = new.and_then(Covariate::levels).unwrap_or_default();
    let levels = old.levels.as_ref().map(|levels| {
        let has_all = new_levels.iter().all(|level| levels.binary_search(level).is_ok());
        if has_all { levels.clone() } else { sorted_levels(levels.iter().chain(new_levels)) }
    });
    let recode = |from: &[String]| {
        let others = levels.as_ref().filter(|levels| levels.len() != from.len());
        let recode = others.map(|levels| recoder(from, levels));
        move |value: f64| recode.as_ref().map_or(value, |recode| recode(value))
    };
    let (recode_old, recode_new) = (recode(old.levels().unwrap_or_default()), recode(new_levels));
    let layers: [Layer<'_>; 2] =
        [Some((&old.values, &recode_old)), new.map(|new| (&*new.values, &recode_new as _))];
    let values = overlay(joined, old.role, layers)?.into();
    Ok(Covariate { levels, values, ..old.clone() })
}

/// Old versions, then new ones: a stable sort keeps a correction after what it corrects.
fn merge_versions<'a>(series: &Joined<'a>, covariates: [Option<&'a Covariate>; 2]) -> Vec<Version> {
    let parts =
        series.parts.iter().zip(covariates).filter_map(|(part, covariate)| part.zip(covariate));
    parts.flat_map(|(part, covariate)| part.versions(covariate)).copied().collect()
}
