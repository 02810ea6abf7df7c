//! Tables and streams of rows through a monitor.

mod lines;
mod tables;

use std::collections::HashMap;
use std::fmt;
use std::io::Read;

pub use self::tables::{alarm_rows, change_rows};
use crate::io::{Input, Points, Reader};
use crate::monitor::{Monitor, Settings, Status, Verdict};
use crate::{Error, ErrorKind, Result, Time};

/// The times of one series that a stream's clock is told from. No series is judged so early.
const TIMES_FOR_A_CLOCK: usize = 30;
/// So many rows in a row that are all far ahead show an outage, and no mistake.
const ROWS_AFTER_AN_OUTAGE: usize = 3;

/// What is told of the rows as they are taken.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The verdict on a row of this series.
    Verdict(&'a str, Verdict),
    /// A row was refused, and changed nothing.
    Refused(Error),
    /// All rows that have arrived so far were taken.
    Idle(&'a Detector),
}

type Listener<'a> = &'a mut dyn FnMut(Event<'_>) -> Result<()>;

/// A [`Monitor`] that reads its own tables, and takes its clock from the first unless it has one.
///
/// It displays as what it has seen.
#[derive(Debug)]
pub struct Detector {
    settings: Settings,
    reader: Reader,
    monitor: Option<Monitor>,
    /// The rows that came before the clock was known, and each series' times among them.
    waiting: Vec<Points>,
    times: HashMap<String, Vec<Time>>,
    /// Each series' latest rows, if they were refused for being far ahead.
    strays: HashMap<String, Vec<(Time, f64, Error)>>,
    /// The rows that were judged, were spikes, were shifts, were late, were repeated and were not judged.
    counts: [usize; 6],
}

impl Detector {
    /// One that starts a monitor with these settings.
    pub fn new(settings: Settings, reader: Reader) -> Result<Self> {
        // A faulty setting is found before any row is waited for.
        settings.clone().build(reader.stated_clock()?.unwrap_or_else(crate::Clock::steps))?;
        let (times, strays) = Default::default();
        Ok(Self {
            settings,
            reader,
            monitor: None,
            waiting: Vec::new(),
            times,
            strays,
            counts: [0; 6],
        })
    }

    /// One that goes on with a monitor, whose steps must be any that the reader states.
    pub fn resuming(monitor: Monitor, reader: Reader) -> Result<Self> {
        let (own, stated) = (monitor.clock(), reader.stated_clock()?);
        if let Some(stated) = stated.filter(|stated| stated.stride() != own.stride()) {
            return Err(Error::Config(format!("the monitor's clock is {own}, not {stated}")));
        }
        Ok(Self { monitor: Some(monitor), ..Self::new(Settings::default(), reader)? })
    }

    /// Its monitor, once it has a clock.
    pub fn monitor(&self) -> Option<&Monitor> {
        self.monitor.as_ref()
    }

    /// Counts of the rows so far, each with its name.
    pub fn counts(&self) -> [(&'static str, usize); 6] {
        let names = ["judged", "spikes", "shifts", "late", "repeated", "not judged"];
        std::array::from_fn(|index| (names[index], self.counts[index]))
    }

    /// Takes the rows of a table in order of time. A faulty cell is an error, before any row is taken.
    pub fn read(
        &mut self,
        input: impl Into<Input>,
        mut listen: impl FnMut(Event<'_>) -> Result<()>,
    ) -> Result<()> {
        let points = self
            .reader
            .read_points(input, self.monitor.as_ref().is_some_and(|one| one.len() > 1))?;
        if self.monitor.is_none() {
            self.gather_times(&points);
            self.start(points.clock.clone())?;
        }
        let mut rows: Vec<usize> = (0..points.values.len()).collect();
        rows.sort_by_key(|&row| points.times.order(row));
        self.take(&points, rows, &mut listen)?;
        self.finish(&mut listen)
    }

    /// Takes lines of CSV as they arrive, until they end. A faulty line is refused, and the rest go on.
    ///
    /// A table in another format, or one whose rows must be combined, is [read](Self::read) whole.
    pub fn stream(
        &mut self,
        name: &str,
        input: impl Read,
        mut listen: impl FnMut(Event<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut lines = lines::Lines::new(name, input);
        if self.reader.needs_whole_table() || !lines.are_text()? {
            return self.read(lines.whole()?, listen);
        }
        while let Some(batch) = lines.arrived()? {
            for points in batch.parse(&mut self.reader)? {
                match points {
                    Ok(points) => self.offer(points, &mut listen)?,
                    Err(error) => listen(Event::Refused(error.into()))?,
                }
            }
            listen(Event::Idle(self))?;
        }
        if self.monitor.is_none() && !self.waiting.is_empty() {
            self.start(None)?;
            self.take_waiting(&mut listen)?;
        }
        self.finish(&mut listen)
    }

    fn offer(&mut self, points: Points, listen: Listener<'_>) -> Result<()> {
        if self.monitor.is_none() && self.gather_times(&points) >= TIMES_FOR_A_CLOCK {
            self.start(None)?;
        }
        self.waiting.push(points);
        if self.monitor.is_some() { self.take_waiting(listen) } else { Ok(()) }
    }

    /// Keeps the times of the series that has the most among these points, and gives how many it has in all.
    fn gather_times(&mut self, points: &Points) -> usize {
        let mut counts = vec![0; points.ids.levels().len()];
        points.ids.codes().iter().for_each(|&code| counts[code as usize] += 1);
        let most = counts.iter().copied().max().unwrap_or(0);
        let longest =
            counts.iter().position(|&count| count == most).filter(|_| most >= TIMES_FOR_A_CLOCK);
        let mut gathered = 0;
        for (row, &code) in points.ids.codes().iter().enumerate() {
            if longest.is_none_or(|longest| longest == code as usize) {
                let times = self.times.entry(points.ids.get(row).to_owned()).or_default();
                times.extend(points.times.get(row).filter(|time| times.last() != Some(time)));
                gathered = gathered.max(times.len());
            }
        }
        gathered
    }

    fn start(&mut self, clock: Option<crate::Clock>) -> Result<()> {
        let times = std::mem::take(&mut self.times);
        let longest =
            times.iter().max_by_key(|(id, times)| (times.len(), *id)).map(|(_, times)| &times[..]);
        let clock =
            clock.map_or_else(|| self.reader.clock_of_points(longest.unwrap_or_default()), Ok)?;
        self.monitor = Some(self.settings.clone().build(clock)?);
        Ok(())
    }

    fn take_waiting(&mut self, listen: Listener<'_>) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        waiting.iter().try_for_each(|points| self.take(points, 0..points.values.len(), listen))
    }

    fn take(
        &mut self,
        points: &Points,
        rows: impl IntoIterator<Item = usize>,
        listen: Listener<'_>,
    ) -> Result<()> {
        let Self { monitor: Some(monitor), strays, counts, .. } = self else { return Ok(()) };
        let mut tell = |id: &str, outcome: Result<Verdict>| match outcome {
            Ok(verdict) => {
                counts[0] += usize::from(verdict.is_judged());
                let kinds = [
                    Status::Ordinary,
                    Status::Spike,
                    Status::Shift,
                    Status::Late,
                    Status::Repeated,
                ];
                let kind =
                    kinds.iter().position(|&kind| kind == verdict.status).unwrap_or(kinds.len());
                counts[kind] += usize::from(kind > 0);
                listen(Event::Verdict(id, verdict))
            }
            // These are about one row. Any other error would come back with every row.
            Err(error @ (Error::Series { .. } | Error::Limit { .. })) => {
                listen(Event::Refused(error))
            }
            Err(error)
                if error.kind() == ErrorKind::Data && counts.iter().any(|&count| count > 0) =>
            {
                listen(Event::Refused(error))
            }
            Err(error) => Err(error),
        };
        for row in rows {
            let (id, value) = (points.ids.get(row), points.values[row]);
            let Some(time) = points.times.get(row).filter(|_| !value.is_nan()) else { continue };
            let mut held =
                (!strays.is_empty()).then(|| strays.remove(id)).flatten().unwrap_or_default();
            if held.last().is_some_and(|&(last, ..)| !monitor.may_follow(last, time)) {
                held.drain(..).try_for_each(|(.., error)| tell(id, Err(error)))?;
            }
            // Held rows are tried again first, since other series may have resumed meanwhile.
            let is_outage = held.len() + 1 >= ROWS_AFTER_AN_OUTAGE;
            for (time, value) in
                held.into_iter().map(|(time, value, _)| (time, value)).chain([(time, value)])
            {
                match if is_outage {
                    monitor.resume(id, time, value)
                } else {
                    monitor.push(id, time, value)
                } {
                    Err(error @ Error::StrayTime { .. }) => {
                        strays.entry(id.to_owned()).or_default().push((time, value, error))
                    }
                    outcome => tell(id, outcome)?,
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, listen: Listener<'_>) -> Result<()> {
        let mut strays: Vec<_> = self.strays.drain().collect();
        strays.sort_by(|left, right| left.0.cmp(&right.0));
        strays
            .into_iter()
            .flat_map(|(_, rows)| rows)
            .try_for_each(|(.., error)| listen(Event::Refused(error)))
    }
}

impl fmt::Display for Detector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(monitor) = &self.monitor else { return formatter.write_str("no rows") };
        let counts = self
            .counts()
            .into_iter()
            .enumerate()
            .filter(|&(index, (_, count))| index < 3 || count > 0);
        let counts: Vec<String> =
            counts.map(|(_, (name, count))| format!("{name}: {count}")).collect();
        write!(formatter, "{monitor}\n  {}", counts.join(", "))?;
        if self.counts[0] == 0 && self.counts[5] > 0 {
            let steps = monitor.warm_up();
            write!(
                formatter,
                "\n  a series is judged after {steps} steps; `Settings::seasons` can shorten that"
            )?;
        }
        Ok(())
    }
}
