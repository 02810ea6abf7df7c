//! What a monitor says of one value.

use std::fmt;

use lagwise_core::Time;

/// What a value was taken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It lies within its band.
    Ordinary,
    /// It lies outside its band, and is kept out of the model.
    Spike,
    /// It shows that the last few values have left the old level for good. The new one is followed.
    Shift,
    /// It was taken in, but the series is too young to judge.
    WarmingUp,
    /// It cannot be compared with earlier steps: a counter's first reading after a reset or a gap,
    /// or a value of the hour that repeats when the clocks go back.
    Skipped,
    /// Its step has a value already, which stands.
    Repeated,
    /// The series is past its step. It changes nothing.
    Late,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ordinary => "ordinary",
            Self::Spike => "spike",
            Self::Shift => "shift",
            Self::WarmingUp => "warming-up",
            Self::Skipped => "skipped",
            Self::Repeated => "repeated",
            Self::Late => "late",
        })
    }
}

/// What [`Monitor::push`](crate::Monitor::push) returns. Unless the value [was judged](Self::is_judged),
/// the expected value, the band and the score are NaN.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Verdict {
    /// What the value was taken for.
    pub status: Status,
    /// The step that it was snapped to.
    pub time: Time,
    /// The value; for a counter, its increase over the step.
    pub value: f64,
    /// Its forecast from the earlier values.
    pub expected: f64,
    /// The lower edge of the band that holds all ordinary values but the set share.
    pub low: f64,
    /// The upper edge.
    pub high: f64,
    /// `value − expected`, over the band's reach on that side. A spike's is beyond ±1.
    pub score: f64,
}

impl Verdict {
    pub(crate) fn unjudged(status: Status, time: Time, value: f64) -> Self {
        let [expected, low, high, score] = [f64::NAN; 4];
        Self { status, time, value, expected, low, high, score }
    }

    /// Says why the value has no band: the series is warming up, unless there is no value at all.
    pub(crate) fn take_unjudged(&mut self) {
        self.status = if self.value.is_nan() { Status::Skipped } else { Status::WarmingUp };
    }

    /// Whether it is a spike or a shift.
    pub fn is_alarm(&self) -> bool {
        matches!(self.status, Status::Spike | Status::Shift)
    }

    /// Whether the value was set against a band.
    pub fn is_judged(&self) -> bool {
        self.is_alarm() || self.status == Status::Ordinary
    }
}

/// Two verdicts that lack the same numbers are equal.
impl PartialEq for Verdict {
    fn eq(&self, other: &Self) -> bool {
        let key = |one: &Self| {
            let numbers = [one.value, one.expected, one.low, one.high, one.score];
            (one.status, one.time, numbers.map(|number| (!number.is_nan()).then_some(number)))
        };
        key(self) == key(other)
    }
}
