//! The distribution of scaled errors, for rows of like signal.
//!
//! Intermittent counts have errors that are skewed and often meet zero; smooth series do not.

use std::convert::identity;
use std::f64::consts::LN_2;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Residual;
use super::noise::Step;

/// The number of independent errors that a shape needs before another is begun.
const EVIDENCE_PER_SHAPE: f64 = 150.0;

/// How far a shape is drawn towards its mirror image. Which way errors leant in a few backtests is
/// mostly a shock that the series shared, and seldom comes again.
const SYMMETRY: f64 = 0.5;

/// The errors of the rows from one band of signal upwards.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Shape {
    first_band: i32,
    /// The scaled error at each level.
    errors: Vec<f64>,
    /// The share of outcomes that were exactly zero.
    zero_share: f64,
}

/// Bands have fixed edges, so that rounding cannot deal equal rows into different shapes.
fn band(signal: f64) -> i32 {
    (3.0 * signal.log2() + 0.1).floor() as i32
}

impl Shape {
    /// At least one shape. `evidence` is the number of independent errors that `residuals` are worth.
    pub(super) fn learn(residuals: &mut [Residual], evidence: f64, levels: &[f64]) -> Vec<Self> {
        residuals.par_sort_unstable_by(|left, right| left.signal.total_cmp(&right.signal));
        let worth = evidence / residuals.len().max(1) as f64;
        let enough = ((EVIDENCE_PER_SHAPE / worth) as usize).max(1);
        let (mut shapes, mut rest) = (Vec::new(), &*residuals);
        loop {
            let last = rest.get(enough - 1).map_or(i32::MAX, |residual| band(residual.signal));
            let count = rest.partition_point(|residual| band(residual.signal) <= last);
            let count = if rest.len() - count < enough { rest.len() } else { count };
            shapes.push(Self::of(&rest[..count], worth * count as f64, levels));
            rest = &rest[count..];
            if rest.is_empty() {
                return shapes;
            }
        }
    }

    fn of(residuals: &[Residual], evidence: f64, levels: &[f64]) -> Self {
        let sorted = |change: fn(f64) -> f64| {
            let mut errors: Vec<f64> =
                residuals.iter().map(|residual| change(residual.error)).collect();
            errors.par_sort_unstable_by(f64::total_cmp);
            errors
        };
        let (signed, absolute) = (sorted(identity), sorted(f64::abs));
        let count = residuals.len().max(1) as f64;
        let zero_share =
            residuals.iter().filter(|residual| residual.is_zero).count() as f64 / count;
        // The skew of counts that meet zero is lasting.
        let symmetry = SYMMETRY * (1.0 - 10.0 * zero_share).max(0.0);
        let outlier = order_statistic(&absolute, 0.98);
        let size = absolute.iter().map(|error| error.min(outlier)).sum::<f64>() / count;
        // A few errors can be small by luck, so the series' own noise stands in for them.
        let size = size.max((1.0 + evidence).powi(-2));
        // Much as Student's t is wider than the normal.
        let doubt = 1.0 + 1.0 / evidence.max(1.0);
        let errors = levels.iter().map(|&level| {
            let side = f64::from(level > 0.5) - f64::from(level < 0.5);
            let mirrored = side * order_statistic(&absolute, (2.0 * level - 1.0).abs());
            let observed = symmetry * mirrored + (1.0 - symmetry) * order_statistic(&signed, level);
            let logistic = size * (level / (1.0 - level)).ln() / (2.0 * LN_2);
            let beyond = evidence * level.min(1.0 - level);
            let trust = beyond / (beyond + 3.0);
            doubt * (trust * observed + (1.0 - trust) * logistic)
        });
        Self {
            first_band: residuals.first().map_or(0, |residual| band(residual.signal)),
            errors: errors.collect(),
            zero_share,
        }
    }

    pub(super) fn find(shapes: &[Self], signal: f64) -> &Self {
        let band = band(signal);
        &shapes[shapes.partition_point(|shape| shape.first_band <= band).saturating_sub(1)]
    }

    pub(super) fn levels(&self) -> usize {
        self.errors.len()
    }

    /// A row's quantile at `level`, which is the calibration's `index`th.
    pub(super) fn quantile(&self, index: usize, level: f64, row: Step) -> f64 {
        if row.floor == 0.0 && level < self.zero_share.min(2.0 * row.zero_share) {
            return 0.0;
        }
        row.point + row.noise * self.errors[index]
    }
}

/// The value below which a further draw falls with the chance `level`; 0 if there is no value.
fn order_statistic(sorted: &[f64], level: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return 0.0 };
    let rank = (level * (sorted.len() + 1) as f64 - 1.0).clamp(0.0, last as f64);
    let (below, above) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
    below + rank.fract() * (above - below)
}
