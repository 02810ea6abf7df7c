//! The verdicts that an alarm report draws, in bounded memory.

use std::collections::{BTreeMap, VecDeque};

use lagwise::Clock;
use lagwise::monitor::{Status, Verdict};
use lagwise::report::{AlarmReport, Judged};
use lagwise::workflow::Detector;

/// The first so many series are traced, and as many more from their first alarm on.
const FIRST_SERIES: usize = 500;
/// The verdicts of all series together. Each keeps its latest.
const VERDICTS: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct Traces(BTreeMap<String, VecDeque<Verdict>>);

impl Traces {
    pub(crate) fn add(&mut self, id: &str, verdict: Verdict) {
        let room = FIRST_SERIES * (1 + usize::from(verdict.is_alarm()));
        if self.0.len() < room && !self.0.contains_key(id) {
            self.0.insert(id.to_owned(), VecDeque::new());
        }
        let most = VERDICTS / self.0.len().max(1);
        if let Some(trace) = self
            .0
            .get_mut(id)
            .filter(|_| !matches!(verdict.status, Status::Late | Status::Repeated))
        {
            trace.drain(..(trace.len() + 1).saturating_sub(most));
            trace.push_back(verdict);
        }
    }

    pub(crate) fn report(self, detector: &Detector) -> AlarmReport {
        let monitor = detector.monitor();
        let clock = monitor.map_or_else(Clock::steps, |monitor| monitor.clock().clone());
        let judged = |verdict: Verdict| {
            let alarm = verdict.is_alarm().then_some(if verdict.status == Status::Shift {
                "shift"
            } else {
                "spike"
            });
            let tick = monitor?.tick(verdict.time).ok()?;
            Some(Judged { tick, value: verdict.value, band: [verdict.low, verdict.high], alarm })
        };
        let series = self
            .0
            .into_iter()
            .map(|(id, trace)| (id, trace.into_iter().filter_map(judged).collect()));
        let summary = monitor.map_or("No rows.".into(), |monitor| format!("{monitor}."));
        let counts = ["Values judged", "Spikes", "Shifts"]
            .into_iter()
            .zip(detector.counts().map(|(_, count)| count));
        AlarmReport { clock, summary, counts: counts.collect(), series: series.collect() }
    }
}
