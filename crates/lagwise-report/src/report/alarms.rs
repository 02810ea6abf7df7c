//! The report of a monitor's alarms.

use std::fmt;

use lagwise_core::Clock;
use lagwise_core::internal::Sort;
use lagwise_eval::ScoreTable;

use super::MOST_SERIES;
use super::html::Page;
use crate::Plot;
use crate::text::{count, rounded};

/// The most alarms that are listed.
const MOST_ROWS: usize = 50;

/// One value, and what was made of it.
#[derive(Debug, Clone, Copy)]
pub struct Judged {
    /// Its time, as a tick of the report's clock.
    pub tick: i64,
    /// The value.
    pub value: f64,
    /// The lower and the upper edge of its band; NaN if it had none.
    pub band: [f64; 2],
    /// The kind of alarm that it raised, if any.
    pub alarm: Option<&'static str>,
}

/// Series with their bands and alarms, which display as one HTML page with no scripts or links.
///
/// It plots the twelve series with the most alarms.
#[derive(Debug, Clone)]
pub struct AlarmReport {
    /// The clock of the ticks.
    pub clock: Clock,
    /// A sentence on what was watched.
    pub summary: String,
    /// Counts to show at the top, each with its name.
    pub counts: Vec<(&'static str, usize)>,
    /// Each series' id and its values, in order of time.
    pub series: Vec<(String, Vec<Judged>)>,
}

impl AlarmReport {
    fn plot(&self, id: &str, values: &[Judged]) -> Plot {
        let point = |one: &Judged| (one.tick as f64, one.value);
        let band = values.iter().map(|one| (one.tick as f64, one.band[0], one.band[1]));
        let plot = Plot::new(id)
            .clock(&self.clock)
            .line("value", values.iter().map(point))
            .band("band", band);
        let mut kinds: Vec<_> = values.iter().filter_map(|one| one.alarm).collect();
        kinds.order_by(|left, right| right.cmp(left));
        kinds.dedup();
        kinds.into_iter().fold(plot, |plot, kind| {
            plot.dots(kind, values.iter().filter(|one| one.alarm == Some(kind)).map(point))
        })
    }

    fn latest(&self) -> ScoreTable {
        let all =
            self.series.iter().flat_map(|(id, values)| values.iter().map(move |one| (id, one)));
        let mut alarms: Vec<_> = all.filter_map(|(id, one)| Some((id, one, one.alarm?))).collect();
        alarms.order_by_key(|(_, one, _)| std::cmp::Reverse(one.tick));
        let row = |&(id, one, kind): &(&String, &Judged, &str)| {
            let numbers = [one.value, one.band[0], one.band[1]].map(rounded);
            [id.clone(), self.clock.label(one.tick), kind.into()]
                .into_iter()
                .chain(numbers)
                .collect()
        };
        let header = ["series", "time", "kind", "value", "low", "high"].map(String::from).into();
        ScoreTable {
            header,
            rows: alarms.iter().take(MOST_ROWS).map(row).collect(),
            notes: Vec::new(),
        }
    }
}

impl fmt::Display for AlarmReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page::open(out, "Alarm report")?;
        page.paragraph(&self.summary)?;
        page.tiles(&Vec::from_iter(
            self.counts.iter().map(|&(name, number)| (name.into(), count(number))),
        ))?;
        let mut shown: Vec<_> = self.series.iter().collect();
        shown.sort_by_cached_key(|(_, values)| {
            std::cmp::Reverse(values.iter().filter_map(|one| one.alarm).count())
        });
        page.heading(if shown.len() > MOST_SERIES {
            "The series with the most alarms"
        } else {
            "The series"
        })?;
        page.plots(
            shown.iter().take(MOST_SERIES).map(|(id, values)| self.plot(id, values)).collect(),
        )?;
        let latest = self.latest();
        if !latest.rows.is_empty() {
            page.heading("The latest alarms")?;
            page.table(&latest)?;
        }
        page.close()
    }
}
