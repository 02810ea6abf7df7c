//! What is done to the rows of a training table.

use lagwise_core::Series;
use lagwise_core::internal::Sort;
use lagwise_window::internal::Scaling;
use lagwise_window::{Scale, Stat};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// How a table's rows are sampled, weighed and clipped. Below, `z` is a row's scaled target and `s`
/// the spread that its [`Scale`] divided by. Without a scale, only the sampling applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Rows {
    /// About how many rows a table may have. The default is 150,000, or 50,000 for strategies that
    /// fit each step, and less with over 32 covariates.
    pub max: Option<usize>,
    /// The least history before a training origin. The default fills every window, but is no more
    /// than a quarter of the typical series.
    pub min_history: Option<usize>,
    /// Whether `|z|` is capped at `max(max y − min y, |z| s) / s_now` under
    /// [`Scale::RecentChange`], where `s_now` is the series' latest `s`. A jump after a calm
    /// stretch has a huge `z`, and a forecast would multiply that by the larger `s` that the jump
    /// has caused.
    pub cap_jumps: bool,
    /// Whether, for a mean, a row weighs `min(1, 2 s / mean s)²`, or `s / mean s` under
    /// [`Scale::RecentMean`]. A spread that is tiny by chance would dominate a squared loss.
    pub downweight_calm: bool,
    /// Whether, for a mean, `|z|` is winsorised at 6 times its 95th percentile, or at 20 times its
    /// 99th where a covariate or an event could explain a large value.
    pub clip_targets: bool,
    /// Whether a predicted `z` stays between `min z − r` and `max z + r`, where `r = max z − min z`
    /// in the training rows.
    pub clip_predictions: bool,
}

impl Default for Rows {
    fn default() -> Self {
        Self {
            cap_jumps: true,
            downweight_calm: true,
            clip_targets: true,
            clip_predictions: true,
            ..Self::PLAIN
        }
    }
}

impl Rows {
    /// Sampling alone: no row is reweighed or clipped.
    pub const PLAIN: Self = Self {
        max: None,
        min_history: None,
        cap_jumps: false,
        downweight_calm: false,
        clip_targets: false,
        clip_predictions: false,
    };
}

pub(crate) fn cap_jumps(
    series: Series<'_>,
    latest_spread: f64,
    scalings: &[Scaling],
    targets: &mut [f64],
) {
    let range = Stat::Max.of(series.values()) - Stat::Min.of(series.values());
    for (target, scaling) in targets.iter_mut().zip(scalings) {
        let limit = range.max(target.abs() * scaling.spread) / latest_spread;
        if target.abs() > limit && scaling.spread < latest_spread {
            *target = limit.copysign(*target);
        }
    }
}

pub(crate) fn downweight_calm(
    scale: Scale,
    spreads: impl Iterator<Item = f64> + Clone,
    weights: &mut [f64],
) {
    let finite = spreads.clone().filter(|spread| spread.is_finite());
    let usual = finite.clone().sum::<f64>() / finite.count() as f64;
    for (weight, spread) in weights.iter_mut().zip(spreads) {
        let share = 2.0 * spread / usual;
        // Ratios to a mean are weighed by that mean, which keeps their own mean unbiased.
        *weight = if matches!(scale, Scale::RecentMean(_)) {
            share / 2.0
        } else {
            share.min(1.0).powi(2)
        };
    }
}

pub(crate) fn clip_targets(values: &mut Array2<f64>, may_be_foreseen: bool) {
    let (percent, times) = if may_be_foreseen { (99, 20.0) } else { (95, 6.0) };
    let mut sizes: Vec<f64> =
        values.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
    if !sizes.is_empty() {
        let rank = sizes.len() * percent / 100;
        let bound = times * *sizes.select(rank).1;
        values.mapv_inplace(|value| value.clamp(-bound, bound));
    }
}

/// The range of the finite values, widened on each side by itself.
pub(crate) fn widened_range(values: &[f64]) -> (f64, f64) {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let (lowest, highest) =
        (finite().fold(f64::INFINITY, f64::min), finite().fold(f64::NEG_INFINITY, f64::max));
    (lowest - (highest - lowest), highest + (highest - lowest))
}
