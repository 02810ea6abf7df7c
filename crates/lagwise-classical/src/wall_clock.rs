//! Keeping a daily pattern at its hour across clock changes.

use lagwise_core::internal::Checkpoint;
use lagwise_core::{Clock, Forecast, Panel, Result, Series, Task, Zone};

/// Whether a named zone's clock changes may skip or repeat a step.
pub(crate) fn can_change(clock: &Clock) -> bool {
    clock.has_clock_changes() && matches!(clock.zone(), Some(Zone::Named(_)))
}

/// The histories with one value a wall-clock step.
/// A skipped hour is a gap, and of a repeated one the later value stands.
pub(crate) fn regridded(history: &Panel) -> Result<Panel> {
    let clock = history.clock();
    let on_wall_clock = |series: Series<'_>| {
        let mut values = Vec::with_capacity(series.len());
        for (position, &value) in series.values().iter().enumerate() {
            let at = series.wall_position(position);
            values.resize(values.len().max(at + 1), f64::NAN);
            if !value.is_nan() {
                values[at] = value;
            }
        }
        values
    };
    let starts = history.iter().map(|series| clock.wall_tick(series.tick(0))).collect();
    let target = history.iter().map(on_wall_clock).collect();
    let moved = |old: &Checkpoint| Checkpoint { tick: clock.wall_tick(old.tick), ..old.clone() };
    let checkpoints = history.iter().map(|series| series.checkpoints().iter().map(moved));
    let wall = clock.without_zone();
    let wall = Panel::from_parts(wall, history.ids().to_vec(), starts, target, Vec::new())?;
    Ok(wall.with_checkpoints(checkpoints))
}

/// Runs `forecast` on the `wall` panel of `history`, and gives each real step the row of its wall-clock time.
pub(crate) fn forecast_through(
    history: &Panel,
    wall: &Panel,
    task: &Task,
    forecast: impl Fn(&Task) -> Result<Forecast>,
) -> Result<Forecast> {
    task.check(history.len())?;
    // An hour that repeats right after the origin has no row of its own, and takes the first.
    let row = |series: Series<'_>, step: usize| {
        series.wall_position(series.len() + step).saturating_sub(wall.series(series.index()).len())
    };
    let last_row = history
        .iter()
        .flat_map(|series| (0..task.horizon).map(move |step| row(series, step)))
        .max();
    let on_wall = forecast(&task.with_horizon(last_row.unwrap_or(0) + 1))?;
    let real = Forecast::per_series(history, task, |series, slots| {
        let (rows, levels) = (on_wall.series(series.index()), task.levels.len());
        for (step, point) in slots.point.iter_mut().enumerate() {
            let row = row(series, step);
            *point = rows.point[row];
            slots.quantiles[step * levels..][..levels].copy_from_slice(rows.quantiles_at(row));
        }
        Ok(())
    })?;
    Ok(real.with_notes(on_wall.notes().iter().cloned()))
}
