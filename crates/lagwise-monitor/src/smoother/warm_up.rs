//! Cleaning the values of the warm-up, during which nothing was held back.

use lagwise_core::{Panel, Point, Task};
use lagwise_prepare::{Interventions, Stage};

/// So many values on each side show a shift.
const SIDE: usize = 4;
/// A shift is so many times the scatter that is left beside it.
const CLEAR: f64 = 4.0;

/// The values with their spikes, shocks and shifts taken out.
pub(super) fn regular(values: Vec<f64>, seasons: &[usize]) -> Vec<f64> {
    let cleaned = Panel::from_values(&values[..]).and_then(|panel| {
        let (panel, task) = (panel.with_seasons(seasons.iter().copied()), Task::horizon(1));
        Ok(Interventions::default().prepare(&panel, &task.point(Point::Median))?.history)
    });
    let mut values = cleaned.map_or(values, |panel| panel.series(0).values().to_vec());
    if let Some(&period) = seasons.last().filter(|&&period| values.len() < 3 * period) {
        level(&mut values, period);
    }
    values
}

/// Moves the values before a shift to the level after it. In two cycles a shift passes for part of
/// the season, and shows only as a step in the changes from one cycle to the next.
fn level(values: &mut [f64], period: usize) -> Option<()> {
    let is_ratio = !values.iter().any(|&value| value <= 0.0);
    let change = |(at, (old, new)): (usize, (&f64, &f64))| {
        (at, if is_ratio { (new / old).ln() } else { new - old })
    };
    let changes = values.iter().zip(values.get(period..)?).enumerate().map(change);
    let (places, changes): (Vec<usize>, Vec<f64>) =
        changes.filter(|(_, change)| !change.is_nan()).unzip();
    let mean = |some: &[f64]| some.iter().sum::<f64>() / some.len() as f64;

    let (overall, count, mut sum) = (mean(&changes), changes.len(), 0.0);
    let gains = changes.iter().zip(1..count).map(|(change, split)| {
        sum += change - overall;
        (split, sum * sum / (split * (count - split)) as f64)
    });
    let split = gains.max_by(|left, right| left.1.total_cmp(&right.1))?.0;
    let (early, late) = changes.split_at(split);
    let jump = mean(late.get(..SIDE)?) - mean(&early[split.checked_sub(SIDE)?..]);
    let (before, after) = (mean(early), mean(late));
    let scatter =
        |some: &[f64], centre: f64| some.iter().map(|one| (one - centre).abs()).sum::<f64>();
    let scatter = (scatter(early, before) + scatter(late, after)) / count as f64;
    if (after - before).abs() <= CLEAR * scatter || jump / (after - before) < 0.7 {
        return None;
    }
    // The side on which the cycles differ is that after a shift in the second, or before one in the first.
    let (at, size) = match before.abs() < after.abs() {
        true => (places[split] + period, after - before),
        false => (places[split], before - after),
    };
    values[..at]
        .iter_mut()
        .for_each(|value| *value = if is_ratio { *value * size.exp() } else { *value + size });
    Some(())
}
