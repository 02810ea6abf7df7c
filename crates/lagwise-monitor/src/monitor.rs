//! Many series behind many locks.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Error, Fitted, Forecast, Model, Panel, Result, Time, limits};

use crate::cursor::{Cursor, tick_of, time_like};
use crate::settings::Rules;
use crate::track::Track;
use crate::{Settings, Status, Verdict};

/// Enough that threads seldom meet.
const SHARDS: usize = 64;
/// Stands for no tick, and is far below any.
const NEVER: i64 = i64::MIN;
/// Larger values could overflow the sums of errors.
const LARGEST_VALUE: f64 = 1e150;
const LONGEST_ID: usize = 4096;

/// Judges and forecasts series that arrive point by point. Share it among threads by reference.
///
/// Its series are spread over 64 locks, unless it follows a model whose series depend on each other.
pub struct Monitor {
    pub(crate) rules: Rules,
    pub(crate) shards: Box<[Mutex<Shard>]>,
    count: AtomicUsize,
    /// The latest step of any series, and what that was when idle series were last looked for.
    latest: AtomicI64,
    swept: AtomicI64,
}

/// Some of the series, and the fitted model with their histories. Each has a cache line to itself.
#[repr(align(64))]
pub(crate) struct Shard {
    pub(crate) tracks: HashMap<Box<str>, Box<Track>>,
    pub(crate) fitted: Option<Fitted>,
}

impl Shard {
    fn remove(&mut self, id: &str) -> bool {
        if let Some(fitted) = &mut self.fitted {
            // A series may have a track and no history yet.
            fitted.remove([id]).ok();
        }
        self.tracks.remove(id).is_some()
    }
}

/// A panic in a user's model leaves at worst one series a step behind, so a poisoned lock is taken.
pub(crate) fn lock(shard: &Mutex<Shard>) -> MutexGuard<'_, Shard> {
    shard.lock().unwrap_or_else(PoisonError::into_inner)
}

fn shard_of(id: &str, shards: usize) -> usize {
    FixedState::default().hash_one(id) as usize & (shards - 1)
}

impl Monitor {
    /// A monitor with the default [`Settings`]. It needs no history.
    pub fn new(clock: Clock) -> Result<Self> {
        Self::builder().build(clock)
    }

    /// The default settings, to change and then [`build`](Settings::build) or [`follow`](Settings::follow) with.
    pub fn builder() -> Settings {
        Settings::default()
    }

    pub(crate) fn assemble(
        rules: Rules,
        fitted: Option<Fitted>,
        tracks: Vec<(Box<str>, Track)>,
        latest: Option<i64>,
    ) -> Result<Self> {
        limits::check("the number of series", tracks.len(), rules.settings.max_series)?;
        let is_separable = fitted.as_ref().is_none_or(|fitted| fitted.model().is_separable());
        let mut maps = vec![HashMap::default(); if is_separable { SHARDS } else { 1 }];
        let shards = maps.len();
        for (id, track) in tracks {
            maps[shard_of(&id, shards)].insert(id, Box::new(track));
        }
        let count = maps.iter().map(HashMap::len).sum();
        let shard = |tracks: HashMap<Box<str>, _>| {
            let part = |fitted: &Fitted| {
                fitted.select(tracks.keys().filter(|id| fitted.series(id).is_some()))
            };
            Ok(Mutex::new(Shard { fitted: fitted.as_ref().map(part).transpose()?, tracks }))
        };
        let shards = maps.into_iter().map(shard).collect::<Result<_>>()?;
        let [latest, swept] = [latest.unwrap_or(NEVER); 2].map(AtomicI64::new);
        Ok(Self { rules, shards, count: AtomicUsize::new(count), latest, swept })
    }

    /// Judges a value from the earlier ones of its series, and then takes it in. The time is snapped
    /// to the series' nearest step, and a new id starts a series.
    ///
    /// It is an error, and nothing changes, if the value is not finite, the time is over
    /// [`max_gap`](Settings::max_gap) steps ahead, or there would be too many series.
    pub fn push(&self, id: &str, time: impl Into<Time>, value: f64) -> Result<Verdict> {
        self.push_at(id, time.into(), value, false)
    }

    /// As [`push`](Self::push), for a time that is known to be right however far ahead it is.
    pub fn resume(&self, id: &str, time: impl Into<Time>, value: f64) -> Result<Verdict> {
        self.push_at(id, time.into(), value, true)
    }

    fn push_at(&self, id: &str, time: Time, value: f64, is_vouched: bool) -> Result<Verdict> {
        if value.is_nan() || value.abs() > LARGEST_VALUE {
            let cause = format!(
                "its value at {time} is {value:e}, but must be finite and within ±{LARGEST_VALUE:e}"
            );
            return Err(Error::series(id, cause));
        }
        let (rules, clock) = (&self.rules, &self.rules.clock);
        let tick = tick_of(clock, time)?;
        let mut shard = self.shard(id);
        let Shard { tracks, fitted } = &mut *shard;
        let Some(track) = tracks.get_mut(id) else {
            drop(shard);
            return self.start(id, time, value);
        };
        let steps = track.cursor.steps_to(clock, tick);
        let step = track.cursor.step + steps * clock.stride();
        let skipped = usize::try_from(steps.unsigned_abs().saturating_sub(1)).unwrap_or(usize::MAX);
        let is_far = skipped > rules.max_gap;
        if is_far && steps > 0 && !is_vouched && !self.is_current(step) {
            let (id, time) = (id.to_owned(), time.to_string());
            return Err(Error::StrayTime {
                id,
                time,
                steps: steps.unsigned_abs(),
                limit: rules.max_gap,
            });
        }
        let has_expired =
            steps > 0 && rules.settings.expire_after.is_some_and(|most| skipped >= most);
        if has_expired || (is_far && steps < 0 && track.is_provisional()) {
            shard.remove(id);
            self.count.fetch_sub(1, Relaxed);
            drop(shard);
            return self.start(id, time, value);
        }
        let status =
            [Status::Late, Status::Repeated, Status::Skipped][(steps.signum() + 1) as usize];
        let mut verdict = Verdict::unjudged(status, time_like(clock, step, time)?, value);
        if steps > 0 {
            track.push((id, step, tick), &mut verdict, fitted.as_mut(), rules)?;
            if !track.is_provisional() && step > self.latest.load(Relaxed) {
                self.latest.fetch_max(step, Relaxed);
            }
        }
        Ok(verdict)
    }

    /// Takes the first point of a series.
    #[cold]
    fn start(&self, id: &str, time: Time, value: f64) -> Result<Verdict> {
        let (rules, clock) = (&self.rules, &self.rules.clock);
        limits::check("the length of an id", id.len(), LONGEST_ID)?;
        let tick = tick_of(clock, time)?;
        let cursor = Cursor::before(clock, tick);
        let step = cursor.step + clock.stride();
        let mut verdict = Verdict::unjudged(Status::Skipped, time_like(clock, step, time)?, value);
        // Only new series add to the memory, so it is they that pay for finding idle ones.
        if let Some(steps) = rules.settings.expire_after {
            let latest = self.latest.load(Relaxed);
            if self.swept.swap(latest, Relaxed) / clock.stride() != latest / clock.stride() {
                self.expire(steps);
            }
        }
        let mut shard = self.shard(id);
        if shard.tracks.contains_key(id) {
            drop(shard);
            return self.push_at(id, time, value, false);
        }
        let limit = rules.settings.max_series;
        self.count
            .try_update(Relaxed, Relaxed, |count| (count < limit).then_some(count + 1))
            .map_err(|count| Error::Limit {
                what: "the number of series".into(),
                size: count + 1,
                limit,
            })?;
        let mut track = Track::new(cursor, shard.fitted.is_some(), rules);
        let pushed = track.push((id, step, tick), &mut verdict, shard.fitted.as_mut(), rules);
        pushed.inspect_err(|_| _ = self.count.fetch_sub(1, Relaxed))?;
        shard.tracks.insert(id.into(), Box::new(track));
        Ok(verdict)
    }

    /// Forecasts the steps after a series' last point, at its present level.
    pub fn forecast(&self, id: &str, steps: usize) -> Result<Forecast> {
        let shard = self.shard(id);
        let track = shard
            .tracks
            .get(id)
            .ok_or_else(|| Error::series(id, "the monitor has no such series"))?;
        let Some(fitted) = &shard.fitted else { return track.forecast(id, steps, &self.rules) };
        // The model may take long, and use other threads, so it runs with no lock held.
        let fitted =
            if fitted.model().is_separable() { fitted.select([id])? } else { fitted.clone() };
        let judge = track.judge.clone().filter(|judge| judge.has_shifted());
        drop(shard);
        let forecast = fitted.predict_series([id], steps)?;
        Ok(match judge {
            Some(judge) => forecast.map(|_, _, value| judge.present(value)),
            None => forecast,
        })
    }

    /// Gives the fitted model the future of known covariates, or the static ones of a series that has
    /// had a point. The series of `plan` have no values, as for [`Future::ahead`](lagwise_core::Future::ahead).
    pub fn plan(&self, plan: &Panel) -> Result<()> {
        if !plan.target().values().is_empty() {
            return Err(Error::Data(
                "a plan has covariates alone; values go through `Monitor::push`".into(),
            ));
        }
        plan.ids().iter().try_for_each(|id| {
            let mut shard = self.shard(id);
            let fitted = shard.fitted.as_mut().filter(|fitted| fitted.series(id).is_some());
            fitted
                .ok_or_else(|| Error::series(id, "no fitted model follows it"))?
                .update(&plan.select([id])?)
        })
    }

    /// Forgets a series, and tells whether there was one.
    pub fn remove(&self, id: &str) -> bool {
        let was_there = self.shard(id).remove(id);
        self.count.fetch_sub(was_there.into(), Relaxed);
        was_there
    }

    /// Forgets the series that are more than `steps` steps behind the latest, and gives their ids.
    pub fn expire(&self, steps: usize) -> Vec<String> {
        let oldest = self.latest.load(Relaxed).saturating_sub(self.rules.ticks(steps));
        let mut expired = Vec::new();
        for mut shard in self.shards.iter().map(lock) {
            let idle = shard.tracks.iter().filter(|(_, track)| track.cursor.step < oldest);
            let idle: Vec<String> = idle.map(|(id, _)| id.to_string()).collect();
            idle.iter().for_each(|id| _ = shard.remove(id));
            self.count.fetch_sub(idle.len(), Relaxed);
            expired.extend(idle);
        }
        expired.order_by(|left, right| Panel::compare_ids(left, right));
        expired
    }

    /// Changes the settings of a monitor that is under way. Its seasons, and whether it reads counters, cannot change.
    pub fn configure(&mut self, settings: Settings) -> Result<()> {
        let rules =
            Rules::new(settings, self.clock().clone(), lock(&self.shards[0]).fitted.as_ref())?;
        let (old, new) = (&self.rules, &rules);
        let given = format_args!("{:?}", new.seasons.as_deref().unwrap_or_default());
        Error::require(
            new.seasons == old.seasons,
            "seasons",
            given,
            "those that the monitor began with",
        )?;
        let counters = new.settings.counters;
        Error::require(
            counters == old.settings.counters,
            "counters",
            counters,
            "as the monitor began",
        )?;
        limits::check("the number of series", self.len(), new.settings.max_series)?;
        for mut shard in
            self.shards.iter().filter(|_| new.settings.rate != old.settings.rate).map(lock)
        {
            shard
                .tracks
                .values_mut()
                .flat_map(|track| &mut track.judge)
                .for_each(|judge| judge.band.fit_edges(new));
        }
        self.rules = rules;
        Ok(())
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.rules.settings
    }

    /// Its clock.
    pub fn clock(&self) -> &Clock {
        &self.rules.clock
    }

    /// The steps that a series is watched for before it is judged.
    pub fn warm_up(&self) -> usize {
        self.rules.warm_up
    }

    /// The number of series.
    pub fn len(&self) -> usize {
        self.count.load(Relaxed)
    }

    /// Whether there is no series.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The series' ids, in a panel's order.
    pub fn ids(&self) -> Vec<String> {
        let of_shard = |shard| Vec::from_iter(lock(shard).tracks.keys().map(ToString::to_string));
        let mut ids: Vec<String> = self.shards.iter().flat_map(of_shard).collect();
        ids.order_by(|left, right| Panel::compare_ids(left, right));
        ids
    }

    /// The tick of a time on its clock.
    #[doc(hidden)]
    pub fn tick(&self, time: Time) -> Result<i64> {
        tick_of(self.clock(), time)
    }

    /// Whether a series' point at `earlier` could be followed by one at `later`.
    #[doc(hidden)]
    pub fn may_follow(&self, earlier: Time, later: Time) -> bool {
        let Ok([earlier, later]) =
            self.tick(earlier).and_then(|tick| Ok([tick, self.tick(later)?]))
        else {
            return false;
        };
        let steps = Cursor::at(earlier).steps_to(self.clock(), later);
        usize::try_from(steps - 1).is_ok_and(|skipped| skipped <= self.rules.max_gap)
    }

    pub(crate) fn latest(&self) -> Option<i64> {
        Some(self.latest.load(Relaxed)).filter(|&tick| tick != NEVER)
    }

    /// Whether a step is about where the latest series is.
    fn is_current(&self, step: i64) -> bool {
        let reach = self.rules.ticks(self.rules.max_gap).unsigned_abs();
        self.latest().is_some_and(|latest| step.abs_diff(latest) <= reach)
    }

    #[inline]
    fn shard(&self, id: &str) -> MutexGuard<'_, Shard> {
        lock(&self.shards[shard_of(id, self.shards.len())])
    }
}

impl fmt::Display for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} series, {}, ", self.len(), self.clock())?;
        match &self.rules.seasons {
            Some(seasons) => write!(formatter, "seasons {seasons:?}")?,
            None => formatter.write_str("each with the seasons that it shows")?,
        }
        write!(formatter, ", at a false alarm rate of {}", self.settings().rate)
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Monitor({self})")
    }
}
