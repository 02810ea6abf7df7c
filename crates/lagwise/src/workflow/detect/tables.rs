//! Alarms and changes as tables.

use crate::Result;
use crate::io::{Column, Frame};
use crate::monitor::{Change, Verdict};

/// The columns `id`, `time`, `y`, `expected`, `low`, `high` and `kind`.
pub fn alarm_rows(alarms: &[(String, Verdict)]) -> Result<Frame> {
    let verdicts = || alarms.iter().map(|(_, verdict)| verdict);
    let numbers = |of: fn(&Verdict) -> f64| Column::numbers(verdicts().map(of));
    Ok(Frame::new([
        ("id", Column::text(alarms.iter().map(|(id, _)| id))),
        ("time", Column::times(verdicts().map(|verdict| verdict.time))?),
        ("y", numbers(|verdict| verdict.value)),
        ("expected", numbers(|verdict| verdict.expected)),
        ("low", numbers(|verdict| verdict.low)),
        ("high", numbers(|verdict| verdict.high)),
        ("kind", Column::text(verdicts().map(|verdict| verdict.status.to_string()))),
    ])?)
}

/// The columns `id`, `from`, `to`, `size` and `kind`.
pub fn change_rows(changes: &[Change]) -> Result<Frame> {
    Ok(Frame::new([
        ("id", Column::text(changes.iter().map(|change| &change.id))),
        ("from", Column::times(changes.iter().map(|change| change.from))?),
        ("to", Column::times(changes.iter().map(|change| change.to))?),
        ("size", Column::numbers(changes.iter().map(|change| change.size))),
        ("kind", Column::text(changes.iter().map(|change| change.kind.to_string()))),
    ])?)
}
