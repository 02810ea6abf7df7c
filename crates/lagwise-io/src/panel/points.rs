//! A table as bare points, for a monitor, which puts them on its steps itself.

use jiff::Timestamp;
use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Time, Unit, Zone};

use super::layout::Layout;
use super::{Purpose, ids};
use crate::frame::times::{DAY, Kind, SECOND};
use crate::{Column, ErrorKind, Frame, Gaps, Input, Reader, Result, Text, Times, timeline};

/// The id, time and value of each row of a table. Every row has a time, and NaN is an empty value.
#[derive(Debug)]
pub struct Points {
    /// Each row's series.
    pub ids: Text,
    /// Each row's time.
    pub times: Times,
    /// Each row's value.
    pub values: Vec<f64>,
    /// How to read more rows of the kind.
    pub reader: Reader,
    /// The clock, if the table had to be read as a panel.
    pub clock: Option<Clock>,
}

/// What a monitor's tables are read with.
#[doc(hidden)]
impl Reader {
    /// Whether a row's meaning depends on other rows, so that a table must be read whole.
    pub fn needs_whole_table(&self) -> bool {
        self.wide || self.aggregate.is_some() || self.gaps == Some(Gaps::Zero)
    }

    /// Reads the points of a table. If it `is_part` of a longer one, a column that looks like an id is one.
    pub fn read_points(&self, input: impl Into<Input>, is_part: bool) -> Result<Points> {
        let reader = self.clone().only_declared(true);
        if self.needs_whole_table() {
            let (panel, summary) = reader.read(input)?;
            let ids =
                panel.iter().flat_map(|series| std::iter::repeat_n(series.id(), series.len()));
            let ticks =
                panel.iter().flat_map(|series| (0..series.len()).map(move |at| series.tick(at)));
            let (times, clock) =
                (Times::from_ticks(panel.clock(), ticks)?, Some(panel.clock().clone()));
            let values = panel.target().values().to_vec();
            return Ok(Points { ids: ids.collect(), times, values, reader: summary.reader, clock });
        }
        let choose = |sample: &Frame| match sample.is_empty() {
            true => Err(sample.no_rows()),
            false => Layout::choose(sample, &reader, Purpose::History),
        };
        input.into().read(&reader, choose, |mut frame, mut layout| {
            let (time, time_name) = (layout.time.first(), layout.time.name(&frame));
            if layout.time.columns().len() > 1 {
                frame.columns[time] = layout.time.joined(&frame, false).into();
            }
            layout.is_id_guessed &= !is_part;
            let ids = ids::of_rows(&mut frame, &mut layout, &reader, None)?;
            let values = frame.take_numbers(layout.targets[0])?;
            let (cells, stated) = (frame.take(time), self.every.map(|every| every.clock()));
            let (mut times, date_order) = frame.to_times(cells, time, stated.as_ref())?;
            timeline::prepare(&mut times, &frame.names[time], stated.as_ref(), None)
                .map_err(|fault| fault.locate(&frame, time))?;
            if times.kind == Kind::Step && stated.is_some_and(|clock| clock.counts_durations()) {
                since_1970(&mut times);
            }
            let name = |&column: &usize| frame.names[column].clone();
            let reader = Self {
                id: Some(layout.id.iter().map(name).collect()),
                time: Some(time_name).filter(|name| !name.is_empty()),
                target: layout.targets.first().map(name),
                date_order: date_order.or(self.date_order),
                ..self.clone()
            };
            Ok(Points { ids, times, values, reader, clock: None })
        })
    }

    /// The clock that the options state, if they do.
    pub fn stated_clock(&self) -> Result<Option<Clock>> {
        self.every.map(|every| self.zoned(every.clock(), None)).transpose()
    }

    /// The clock of one series' times, which may be a little off their steps, repeated and in any order.
    pub fn clock_of_points(&self, sample: &[Time]) -> Result<Clock> {
        let column = Column::times(sample.iter().copied())?;
        let Column::Times(times) = &column else { return Ok(Clock::steps()) };
        let mut rows: Vec<usize> = (0..sample.len()).collect();
        rows.sort_by_key(|&row| times.values[row]);
        rows.dedup_by_key(|row| times.values[*row]);
        let mut distances: Vec<i64> =
            rows.windows(2).map(|pair| times.values[pair[1]] - times.values[pair[0]]).collect();
        distances.order();
        let usual = distances.get(distances.len().saturating_sub(1) / 2).copied();
        let has_times_of_day = matches!(times.kind, Kind::Local | Kind::Instant);
        let stated = self.every.map(|every| every.clock());
        let clock = match (stated, usual.map(round_step)) {
            (Some(clock), _) if has_times_of_day && clock.unit() == Unit::Microsecond => clock,
            (None, Some(step)) if has_times_of_day && step < DAY => {
                Clock::new(Unit::Microsecond, step)
            }
            (None, None) => {
                let cause = "no series has two times to tell the length of a step from; set `Reader::every`";
                return Err(crate::Error::new(ErrorKind::Clock, cause));
            }
            // Among small numbers, uneven distances are gaps.
            (None, Some(_)) if times.kind == Kind::Step && usual >= Some(10) => {
                Clock::new(Unit::Step, whole_step(&distances))
            }
            // Days and small numbers are read as any table's are. A day's time plays no part.
            _ => {
                let day = |&row: &usize| {
                    sample[row].wall().map_or(sample[row], |wall| wall.date().into())
                };
                let mut days: Vec<Time> = rows.iter().map(day).collect();
                days.dedup();
                let values = Column::numbers(days.iter().map(|_| 1.0));
                let frame = Frame::new([("time", Column::times(days)?), ("y", values)])?;
                let plain = Self { every: self.every, ..Self::default() };
                plain.read(frame)?.0.clock().clone()
            }
        };
        self.zoned(clock, Some(times.kind))
    }

    /// A clock of durations is in the zone that was named or, for instants, in UTC.
    fn zoned(&self, clock: Clock, kind: Option<Kind>) -> Result<Clock> {
        let utc =
            (kind == Some(Kind::Instant) && clock.unit() == Unit::Microsecond).then_some("UTC");
        Ok(match self.zone.as_deref().or(utc).filter(|_| clock.unit() != Unit::Step) {
            Some(name) => clock.in_zone(Zone::named(name)?),
            None => clock,
        })
    }
}

/// Takes whole numbers for Unix times: in seconds or, past the year 5000, in milliseconds.
fn since_1970(times: &mut Times) {
    const MOST_SECONDS: i64 = 100_000_000_000;
    let limits = [Timestamp::MIN, Timestamp::MAX].map(Timestamp::as_microsecond);
    for value in &mut times.values {
        let unit = if value.abs() < MOST_SECONDS { SECOND } else { SECOND / 1000 };
        *value = value.saturating_mul(unit).clamp(limits[0], limits[1]);
    }
    (times.kind, times.offsets) = (Kind::Instant, vec![0; times.values.len()]);
}

/// The roundest whole number that the mean of the usual distances allows. There is a distance, and they rise.
fn whole_step(distances: &[i64]) -> i64 {
    let usual = distances[(distances.len() - 1) / 2] as f64;
    let near = distances.iter().map(|&distance| distance as f64);
    let near: Vec<f64> = near.filter(|distance| (distance / usual - 1.0).abs() < 0.4).collect();
    let (count, scatter) = (near.len() as f64, near[near.len() - 1] - near[0]);
    let mean = near.iter().sum::<f64>() / count;
    let rounded = (0..18).rev().map(|power| (mean / 10f64.powi(power)).round() * 10f64.powi(power));
    let mut allowed = rounded.filter(|step| (step - mean).abs() <= scatter / count.sqrt());
    (allowed.find(|&step| step > 0.0).unwrap_or(mean.round()) as i64).max(1)
}

/// The roundest duration within a twelfth of one that was measured.
fn round_step(usual: i64) -> i64 {
    const MINUTE: i64 = 60 * SECOND;
    let units = [
        DAY,
        60 * MINUTE,
        5 * MINUTE,
        MINUTE,
        5 * SECOND,
        SECOND,
        SECOND / 10,
        SECOND / 100,
        SECOND / 1000,
    ];
    let rounded = units.map(|unit| (usual + unit / 2) / unit * unit);
    rounded.into_iter().find(|step| 12 * (step - usual).abs() <= usual).unwrap_or(usual)
}

impl Times {
    /// A number by which rows sort in order of time.
    #[doc(hidden)]
    pub fn order(&self, row: usize) -> i64 {
        self.values[row]
    }
}

impl Frame {
    /// The table as CSV, with its header.
    #[doc(hidden)]
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        crate::csv::write(self, true, &mut text)?;
        Ok(text)
    }
}
