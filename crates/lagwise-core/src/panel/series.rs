//! A view of one series of a panel.

use super::{Covariate, Panel, Version};

/// One series of a [`Panel`]. A *position* counts its steps from 0 at its start.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub(super) panel: &'a Panel,
    pub(super) index: usize,
}

impl<'a> Series<'a> {
    /// The panel that it belongs to.
    pub fn panel(&self) -> &'a Panel {
        self.panel
    }

    /// Its place in the panel.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its id.
    pub fn id(&self) -> &'a str {
        &self.panel.ids[self.index]
    }

    /// Its history up to the origin. Any value may be NaN, the last ones too.
    #[inline]
    pub fn values(&self) -> &'a [f64] {
        &self.panel.target[self.index]
    }

    /// The number of steps in its history.
    #[inline]
    pub fn len(&self) -> usize {
        self.values().len()
    }

    /// Whether it has no history yet.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position of its last value that is not missing, if it has one.
    #[doc(hidden)]
    pub fn last_present(&self) -> Option<usize> {
        self.values().iter().rposition(|value| !value.is_nan())
    }

    /// The tick at a position, which may lie past the origin.
    #[inline]
    pub fn tick(&self, position: usize) -> i64 {
        let ticks = (position as i64).saturating_mul(self.panel.clock.stride());
        self.panel.starts[self.index].saturating_add(ticks)
    }

    /// The steps that the wall clock has moved on from its start at a position. A clock change
    /// skips or repeats some.
    #[doc(hidden)]
    pub fn wall_position(&self, position: usize) -> usize {
        let clock = &self.panel.clock;
        let elapsed = clock.wall_tick(self.tick(position)) - clock.wall_tick(self.tick(0));
        (elapsed / clock.stride()).max(0) as usize
    }

    /// The tick of its origin: the step before the first one to forecast.
    pub fn origin(&self) -> i64 {
        self.tick(self.len()) - self.panel.clock.stride()
    }

    /// The position of a tick, unless that is before the start or between two steps.
    pub fn position(&self, tick: i64) -> Option<usize> {
        let (ticks, stride) = (tick.checked_sub(self.tick(0))?, self.panel.clock.stride());
        (ticks >= 0 && ticks % stride == 0).then(|| (ticks / stride) as usize)
    }

    /// How many of its steps, past or future, lie at or before a tick.
    pub fn steps_until(&self, tick: i64) -> usize {
        let steps = tick.saturating_sub(self.tick(0)).div_euclid(self.panel.clock.stride());
        steps.saturating_add(1).max(0) as usize
    }

    /// Its value at a tick; NaN if it has none.
    pub fn value_at(&self, tick: i64) -> f64 {
        self.position(tick)
            .and_then(|position| self.values().get(position))
            .copied()
            .unwrap_or(f64::NAN)
    }

    /// Its numbers or category codes of one of the panel's covariates, from position 0: one value
    /// if static, up to the origin if observed, and at least that far if known.
    #[inline]
    pub fn covariate(&self, covariate: &'a Covariate) -> &'a [f64] {
        &covariate.values[self.index]
    }

    /// Its versions of an [issued](super::Role::Issued) covariate, by time and then by issue time.
    pub fn versions(&self, covariate: &'a Covariate) -> &'a [Version] {
        covariate.versions.as_ref().map_or(&[], |versions| &versions[self.index])
    }

    /// Its category of a static covariate, or its number as text; nothing if that is missing.
    pub fn label(&self, covariate: &'a Covariate) -> Option<String> {
        let value = *self.covariate(covariate).first().filter(|value| !value.is_nan())?;
        Some(
            covariate
                .levels()
                .map_or_else(|| value.to_string(), |levels| levels[value as usize].clone()),
        )
    }
}
