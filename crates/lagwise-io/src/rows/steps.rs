//! The length of a step, found from the distances between each series' rows, and checked.

use foldhash::HashMap;
use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Panel, Unit};

use super::{HasValue, Rows};
use crate::error::quoted;
use crate::frame::times::DAY;
use crate::{ErrorKind, Frame, Gaps, Result};

/// A gap is taken for a mistyped time if it is more steps than this,
const LONG_GAP_STEPS: i64 = 200;
/// and more than this many times the span of the other rows.
const LONG_GAP_SPANS: i64 = 5;

impl Rows {
    /// Gives the clock the longest step that every row lies on.
    pub(crate) fn fit_stride(&mut self) {
        let divisor = || {
            self.map_ticks(|ticks| distances(ticks).fold(0, common_divisor))
                .into_iter()
                .fold(0, common_divisor)
        };
        self.set_stride(self.even_distance().unwrap_or_else(divisor).max(1));
    }

    /// Gives the clock the step or the pattern that the data keeps, gaps aside. Rows off it are left
    /// for [`check_steps`](Self::check_steps) to name.
    pub(crate) fn infer_steps(
        &mut self,
        frame: &mut Frame,
        has_value: HasValue<'_>,
        gaps: Gaps,
    ) -> Result<()> {
        self.fit_stride();
        if self.even_distance().is_some() {
            self.infer_closed_times(has_value, gaps);
            return Ok(());
        }
        let (unit, divisor) = (self.clock.unit(), self.clock.stride());
        let count = |distance| [usize::from(distance == divisor), 1];
        let add = |left: [usize; 2], right: [usize; 2]| [left[0] + right[0], left[1] + right[1]];
        let counts = self.map_ticks(|ticks| distances(ticks).map(count).fold([0, 0], add));
        let [shortest, all] = counts.into_iter().fold([0, 0], add);
        if all == 0 && unit == Unit::Microsecond {
            return Err(frame.fault(
                ErrorKind::Clock,
                "no series has two times to show the step; set `Reader::every`",
            ));
        }
        // A few stray rows can make the divisor far shorter than the true step.
        if 3 * shortest < all {
            let mut counts: HashMap<i64, usize> = HashMap::default();
            self.ticks
                .iter()
                .flat_map(distances)
                .for_each(|distance| *counts.entry(distance).or_default() += 1);
            let (most, usual) = counts
                .into_iter()
                .map(|(distance, count)| (count, distance))
                .max()
                .unwrap_or((0, 1));
            let are_sparse_steps = unit == Unit::Step && divisor == 1 && 4 * most < 3 * all;
            if 2 * shortest < most && !are_sparse_steps {
                self.pattern = self.period_clock().or_else(|| self.open_clock(has_value, true));
                if self.pattern.is_none() && !self.snap_to_usual_step(&mut frame.source.notes) {
                    self.set_stride(usual);
                }
            }
        }
        self.infer_closed_times(has_value, gaps);
        Ok(())
    }

    /// Gives the clock the pattern of its open steps, if some are closed.
    pub(crate) fn infer_closed_times(&mut self, has_value: HasValue<'_>, gaps: Gaps) {
        // Where a step with no row is a zero, only the business week is not taken at its word.
        let is_wanted = |clock: &Clock| {
            gaps == Gaps::Missing || *clock == self.clock.clone().with_steps(Unit::Open, 1)
        };
        if self.pattern.is_none() {
            self.pattern = self.open_clock(has_value, false).filter(is_wanted);
        }
    }

    /// Refuses a row that is not a whole number of steps after the one before it.
    pub(crate) fn check_steps(&self, frame: &Frame, follows_history: bool) -> Result<()> {
        let (unit, stride) = (self.clock.unit(), self.clock.stride());
        if self.even_distance() == Some(stride) {
            return Ok(());
        }
        let is_off =
            |pair: &[i64]| pair[1] - pair[0] != stride && (pair[1] - pair[0]) % stride != 0;
        let Some((series, before)) = self.find(|ticks| ticks.windows(2).position(is_off)) else {
            return Ok(());
        };
        let [earlier, later] = [before, before + 1].map(|at| self.ticks[series][at]);
        // With a stated step of a day, local midnights that are written in UTC would fall on the day before.
        let is_clock_change = unit == Unit::Microsecond
            && stride >= DAY / 24 * 23
            && [DAY / 48, DAY / 24].contains(&super::jitter::miss(later - earlier, stride).abs());
        let advice = match (unit, stride) {
            _ if follows_history => "",
            (Unit::Day, 28..=33) => {
                ", or set `Reader::every(month)` or `Reader::every(month-end)` if each row stands for its month"
            }
            _ if is_clock_change => ", or set `Reader::zone` if the clocks changed",
            _ => ", or set `Reader::every` and `Reader::aggregate` for a log of events",
        };
        let cause = format!(
            "in series {}, {} comes {} after {} ({}), but the usual step is {}; correct it{advice}",
            quoted(&self.ids[series]),
            self.clock.label(later),
            duration(unit, later - earlier),
            self.clock.label(earlier),
            frame.place(self.order[series][before] as usize),
            duration(unit, stride),
        );
        Err(self.fault(frame, ErrorKind::Clock, (series, before + 1), cause))
    }

    /// Refuses a time so far from all others, a history's included, that it must be mistyped.
    pub(crate) fn check_strays(&self, frame: &Frame, history: Option<&Panel>) -> Result<()> {
        let ticks = self.ticks.values();
        let mut sample: Vec<i64> = ticks.iter().step_by(ticks.len() / 4096 + 1).copied().collect();
        let past = history
            .into_iter()
            .flat_map(Panel::iter)
            .flat_map(|series| [series.tick(0), series.origin()]);
        let past = past.clone().min().into_iter().chain(past.max());
        // Twice each, so that they outlast the trimming.
        sample.extend(
            past.flat_map(|tick| std::iter::repeat_n(tick, ticks.len().min(4096) / 50 + 2)),
        );
        sample.order();
        let trimmed = (sample.len() / 100 + 1).min((sample.len() - 1) / 2);
        let usual = sample[trimmed]..=sample[sample.len() - 1 - trimmed];
        let too_long = LONG_GAP_SPANS
            .saturating_mul(usual.end() - usual.start())
            .max(LONG_GAP_STEPS.saturating_mul(self.clock.stride()));
        let distance = |tick: i64| (tick - usual.end()).max(usual.start() - tick);

        let may_jump = self.even_distance().is_none_or(|distance| distance > too_long);
        let jump = |ticks: &[i64]| {
            may_jump.then(|| ticks.windows(2).position(|pair| pair[1] - pair[0] > too_long))?
        };
        let farther_end = |ticks: &[i64]| match jump(ticks) {
            Some(at) => Some(at + usize::from(distance(ticks[at + 1]) >= distance(ticks[at]))),
            None => (self.clock.unit() != Unit::Step && ticks.first()? - usual.end() > too_long)
                .then_some(0),
        };
        let Some((series, at)) = self.find(farther_end) else { return Ok(()) };
        let cause = format!(
            "{} is far from the other times, which run from about {} to {}; correct it or remove the row",
            self.clock.label(self.ticks[series][at]),
            self.clock.label(*usual.start()),
            self.clock.label(*usual.end()),
        );
        Err(self.fault(frame, ErrorKind::Clock, (series, at), cause))
    }

    fn set_stride(&mut self, stride: i64) {
        self.clock = self.clock.clone().with_steps(self.clock.unit(), stride);
    }
}

pub(super) fn distances(ticks: &[i64]) -> impl Iterator<Item = i64> {
    ticks.windows(2).map(|pair| pair[1] - pair[0]).filter(|&distance| distance > 0)
}

fn common_divisor(mut left: i64, mut right: i64) -> i64 {
    while left != right && right != 0 {
        (left, right) = (right, left % right);
    }
    left
}

/// Some ticks in words, such as "23 hours".
fn duration(unit: Unit, ticks: i64) -> String {
    let words = Clock::new(unit, ticks).to_string().replace("every ", "");
    if words.starts_with(|first: char| first.is_ascii_digit()) {
        words
    } else {
        format!("1 {words}")
    }
}
