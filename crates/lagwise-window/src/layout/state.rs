//! The one implementation of each operation, with what it remembers between rows.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::slice::IterMut;

use lagwise_core::jiff::civil::DateTime;
use lagwise_core::{Role, Series};

use super::RowId;
use super::columns::Column;
use super::operation::{EventPart, Operation};
use super::seasonal::{SeasonalState, SharedMeans};
use super::track::{Track, follows_wall_clock};
use crate::kernel::{Kernel, Summary, Total};
use crate::{Calendar, History, Stat};

/// The rows to compute.
pub(super) struct Batch<'a> {
    pub(super) series: Series<'a>,
    pub(super) rows: &'a [RowId],
    /// Each row's target time, if any column needs it.
    pub(super) walls: &'a [Option<DateTime>],
}

/// What a layout's columns remember of one series.
pub(super) struct States {
    /// One for each column that [has a memory](Operation::has_memory).
    memories: Vec<Memory>,
    means: SharedMeans,
}

/// The states during one pass over the columns, from the first to the last.
pub(super) struct Pass<'a> {
    memories: IterMut<'a, Memory>,
    means: &'a mut SharedMeans,
}

#[derive(Default)]
struct Memory {
    kernel: Option<Kernel>,
    /// The kernel's last answer, and for how many values: the rows of one origin all ask the same.
    answer: Option<(usize, f64)>,
    seasonal: SeasonalState,
    running: Running<Option<f64>>,
    by_category: Running<BTreeMap<u64, Total>>,
    /// A known covariate's results by target position, as its rows do not come in that order.
    by_target: Vec<f64>,
}

/// A fold over the values consumed so far.
#[derive(Default)]
struct Running<T> {
    consumed: usize,
    state: T,
}

impl<T: Default> Running<T> {
    fn at(&mut self, count: usize, mut consume: impl FnMut(&mut T, usize)) -> &T {
        if count < self.consumed {
            *self = Self::default();
        }
        (self.consumed..count).for_each(|position| consume(&mut self.state, position));
        self.consumed = count;
        &self.state
    }
}

impl States {
    pub(super) fn new(columns: &[Column]) -> Self {
        let count = columns.iter().filter(|column| column.operation.has_memory()).count();
        Self {
            memories: (0..count).map(|_| Memory::default()).collect(),
            means: SharedMeans::default(),
        }
    }

    pub(super) fn in_order(&mut self) -> Pass<'_> {
        Pass { memories: self.memories.iter_mut(), means: &mut self.means }
    }
}

impl Pass<'_> {
    /// Computes the next column for a batch of rows, before any scaling.
    pub(super) fn compute(
        &mut self,
        column: &Column,
        tracks: &mut [Track<'_>],
        batch: &Batch<'_>,
        out: &mut [f64],
    ) {
        let Batch { series, rows, walls } = *batch;
        let clock = series.panel().clock();
        let track = &tracks[column.source];
        let from_end = |values: &[f64], back: usize| {
            values.len().checked_sub(back).map_or(f64::NAN, |at| values[at])
        };
        let mut dated = |compute: &dyn Fn(DateTime) -> f64| {
            each(walls, out, |wall| wall.map_or(f64::NAN, compute))
        };
        let wall_steps =
            |row: RowId| clock.wall_tick(series.tick(row.target())).div_euclid(clock.stride());
        match column.operation {
            Operation::Last(back) => each(rows, out, |row| from_end(track.visible(row), back)),
            Operation::Lag(lag) => each(rows, out, |row| track.lagged(row, lag)),
            Operation::Difference(lag) => {
                each(rows, out, |row| {
                    from_end(track.visible(row), 1)
                        - from_end(track.visible(row), lag.saturating_add(1))
                });
            }
            Operation::Static => out.fill(track.constant()),
            Operation::Issued => each(rows, out, |row| track.issued(series, row)),
            Operation::Calendar(part) => dated(&|wall| part.of(wall).into()),
            Operation::CalendarIs(part, value) => dated(&|wall| (part.of(wall) == value).into()),
            Operation::CalendarWave(part, angle, wave) => {
                dated(&|wall| wave.at(f64::from(part.of(wall)) * angle))
            }
            Operation::Event(part, ref days) => {
                dated(&|wall| event(part, days, Calendar::DayIndex.of(wall)))
            }
            Operation::Fourier(period, wave) => {
                each(rows, out, |row| wave.at(TAU * (wall_steps(row) as f64 / period).fract()))
            }
            Operation::Phase(period) => {
                each(rows, out, |row| wall_steps(row).rem_euclid(period as i64) as f64)
            }
            Operation::Zero => out.fill(0.0),
            Operation::Step => each(rows, out, |row| row.step as f64),
            Operation::Age => each(rows, out, |row| row.seen as f64),
            Operation::SeriesId => {
                let code = column
                    .levels
                    .as_ref()
                    .and_then(|ids| ids.binary_search_by(|id| id.as_str().cmp(series.id())).ok());
                out.fill(code.map_or(f64::NAN, |code| code as f64));
            }
            Operation::Custom(ref custom) => {
                each(rows, out, |row| {
                    (custom.compute)(&History { values: track.visible(row), series, row })
                });
            }
            Operation::Encoding(by) => {
                let memory = self.memories.next().expect("it has a memory");
                each(rows, out, |row| memory.encoding(track.past(row), &tracks[by], row));
            }
            Operation::Window(..)
            | Operation::Ewm(_)
            | Operation::Drift(_)
            | Operation::SinceNonZero
            | Operation::Seasonal { .. } => {
                let memory = self.memories.next().expect("it has a memory");
                memory.slide(column, &mut tracks[column.source], self.means, batch, out);
            }
        }
    }
}

impl Memory {
    /// Computes an operation that slides along its source.
    fn slide(
        &mut self,
        column: &Column,
        track: &mut Track<'_>,
        means: &mut SharedMeans,
        batch: &Batch<'_>,
        out: &mut [f64],
    ) {
        if track.role != Role::Known {
            self.slide_in_order(column, track, means, batch.series, batch.rows, out);
        } else {
            let mut by_target = std::mem::take(&mut self.by_target);
            let (done, needed) =
                (by_target.len(), batch.rows.iter().map(|row| row.target() + 1).max().unwrap_or(0));
            let rows: Vec<RowId> = (done..needed).map(|seen| RowId { seen, step: 1 }).collect();
            by_target.resize(done + rows.len(), 0.0);
            self.slide_in_order(column, track, means, batch.series, &rows, &mut by_target[done..]);
            each(batch.rows, out, |row| by_target[row.target()]);
            self.by_target = by_target;
        }
        if let Operation::Drift(_) = column.operation {
            out.iter_mut().zip(batch.rows).for_each(|(slope, row)| *slope *= row.step as f64);
        }
    }

    fn slide_in_order(
        &mut self,
        column: &Column,
        track: &mut Track<'_>,
        means: &mut SharedMeans,
        series: Series<'_>,
        rows: &[RowId],
        out: &mut [f64],
    ) {
        match column.operation {
            Operation::Window(stat, window) => self.window(stat, window, track, rows, out),
            Operation::Drift(window) => self.window(Stat::Slope, window, track, rows, out),
            Operation::Ewm(alpha) => each(rows, out, |row| {
                let values = track.visible(row);
                let smooth = |mean: &mut Option<f64>, at: usize| {
                    if !values[at].is_nan() {
                        *mean = Some(
                            mean.map_or(values[at], |mean| mean + alpha * (values[at] - mean)),
                        );
                    }
                };
                self.running.at(values.len(), smooth).unwrap_or(f64::NAN)
            }),
            Operation::SinceNonZero => each(rows, out, |row| {
                let values = track.visible(row);
                let count = |since: &mut Option<f64>, at: usize| {
                    *since = if values[at].abs() > 0.0 {
                        Some(0.0)
                    } else {
                        since.map(|steps| steps + 1.0)
                    };
                };
                self.running.at(values.len(), count).unwrap_or(f64::NAN)
            }),
            Operation::Seasonal { part, period, cycles } => {
                let by_wall_clock = follows_wall_clock(series.panel().clock(), period);
                let mut means = means.for_part(column.source, part, period);
                each(rows, out, |row| {
                    let (values, target) = if by_wall_clock {
                        track.on_wall_clock(series, row)
                    } else {
                        let visible = track.visible(row);
                        (&visible[..visible.len().min(row.target())], row.target())
                    };
                    self.seasonal.at(part, period, cycles, means.as_deref_mut(), values, target)
                });
            }
            _ => out.fill(f64::NAN),
        }
    }

    fn window(
        &mut self,
        stat: Stat,
        window: usize,
        track: &Track<'_>,
        rows: &[RowId],
        out: &mut [f64],
    ) {
        let kernel = self.kernel.get_or_insert_with(|| Kernel::new(stat, window));
        each(rows, out, |row| {
            let values = track.visible(row);
            let known = self.answer.filter(|&(count, _)| count == values.len());
            let answer = known
                .unwrap_or_else(|| (values.len(), kernel.at(stat, values.len(), |at| values[at])));
            self.answer.insert(answer).1
        });
    }

    /// The mean of `history` at the times when `by` had the value that it has for this row.
    fn encoding(&mut self, history: &[f64], by: &Track<'_>, row: RowId) -> f64 {
        let categories = by.past(row);
        let totals = self.by_category.at(history.len().min(categories.len()), |totals, at| {
            let total = totals.entry(categories[at].to_bits()).or_insert(Total::EMPTY);
            *total = total.then(Total::of(history[at]));
        });
        totals.get(&by.lagged(row, 0).to_bits()).map_or(f64::NAN, |total| total.mean())
    }
}

#[inline]
fn each<T: Copy>(inputs: &[T], out: &mut [f64], mut compute: impl FnMut(T) -> f64) {
    out.iter_mut().zip(inputs).for_each(|(cell, &input)| *cell = compute(input));
}

fn event(part: EventPart, days: &[(i32, usize)], today: i32) -> f64 {
    let next = days.get(days.partition_point(|&(day, _)| day < today));
    let last = days[..days.partition_point(|&(day, _)| day <= today)].last();
    match part {
        EventPart::Which => {
            next.filter(|(day, _)| *day == today).map_or(0.0, |&(_, code)| code as f64)
        }
        EventPart::DaysTo => next.map_or(f64::NAN, |(day, _)| (day - today).into()),
        EventPart::DaysSince => last.map_or(f64::NAN, |(day, _)| (today - day).into()),
    }
}
