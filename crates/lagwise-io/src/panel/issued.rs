//! Covariates that come in versions, from a table beside the panel's own.

use std::path::Path;

use lagwise_core::{Covariate, Panel, Ragged, Series, Version};

use super::ids;
use crate::csv::Want;
use crate::rows::group;
use crate::{ErrorKind, Frame, Input, Reader, Result};

/// The panel with an issued covariate for each value column of a table of `id,time,issued,...`.
pub(crate) fn attach(panel: &Panel, path: &Path, reader: &Reader) -> Result<Panel> {
    let choose = |sample: &Frame| {
        let (id, time, issued) =
            (sample.find("id"), sample.position("time")?, sample.position("issued")?);
        let mut wants = vec![Want::Numbers; sample.names.len()];
        (wants[time], wants[issued]) = (Want::Times, Want::Times);
        id.into_iter().for_each(|id| wants[id] = Want::Text);
        Ok((wants, (id, time, issued)))
    };
    Input::from(path).read(reader, choose, |mut frame, (id, time, issued)| {
        let row_ids = match id.map(|column| (frame.take(column), column)) {
            Some((cells, column)) => ids::of_column(&frame, cells, column)?,
            None => ids::repeated([ids::LONE_ID], frame.rows),
        };
        let (names, mut order) = group(row_ids);
        let all_steps = panel.clock().with_all_steps();
        let ticks = frame.ticks("time", &all_steps)?;
        let issue_ticks = frame.ticks("issued", &all_steps)?;
        // Two issues may fall in one tick, and the later must come last.
        let issue_times = frame.times("issued")?.values;
        let key = |&row: &u32| (ticks[row as usize], issue_times[row as usize]);
        for rows in order.iter_mut() {
            rows.sort_by_key(key);
            if let Some(pair) = rows.windows(2).find(|pair| key(&pair[0]) == key(&pair[1])) {
                let cause = format!("this version is also on {}", frame.place(pair[0] as usize));
                let row = pair[1] as usize;
                return Err(frame.cell_fault(ErrorKind::Duplicate, row, issued, cause));
            }
        }
        let rows_of = |series: Series<'_>| {
            let found = names.binary_search_by(|name| Panel::compare_ids(name, series.id())).ok();
            if id.is_some() { found } else { Some(0) }.map_or(&[][..], |index| &order[index])
        };

        let mut covariates = panel.covariates().to_vec();
        let keys = [id, Some(time), Some(issued)];
        for column in (0..frame.names.len()).filter(|&column| !keys.contains(&Some(column))) {
            let values = frame.finite_or_missing(column)?;
            // A closed time needs no value, and what is issued at one is known from the next open one.
            let version = |&row: &u32| {
                let tick = panel.clock().open_tick(ticks[row as usize])?;
                let (issued, _) = panel.clock().next_open_tick(issue_ticks[row as usize])?;
                Some(Version { tick, issued, value: values[row as usize] })
            };
            let known = |series: Series<'_>| {
                let (versions, origin) =
                    (rows_of(series).iter().filter_map(version), series.origin());
                versions.filter(move |version| version.issued <= origin && !version.value.is_nan())
            };
            let versions: Ragged<Version> = panel.iter().map(known).collect();
            covariates.push(Covariate::issued(&frame.names[column], versions));
        }
        let (clock, ids) = (panel.clock().clone(), panel.ids().to_vec());
        let starts = panel.iter().map(|series| series.tick(0)).collect();
        Ok(Panel::from_parts(clock, ids, starts, panel.target().clone(), covariates)?)
    })
}
