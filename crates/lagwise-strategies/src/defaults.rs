//! The features and scaling that a forecaster uses unless told otherwise.

use lagwise_core::{Role, Unit};
use lagwise_window::features::*;
use lagwise_window::{Calendar, Encoding, Feature, Scale, Stat, Survey};

use crate::Strategy;

/// The scaling for a panel: by a long mean for sparse counts and for a learner that needs targets
/// of zero or more, and otherwise by the last season's level and the size of recent changes.
pub fn default_scale(survey: &Survey, must_keep_sign: bool) -> Scale {
    let seasons = usable_seasons(survey);
    let (short, long) =
        (seasons.first().copied().unwrap_or(1), seasons.last().copied().unwrap_or(1));
    if must_keep_sign || survey.is_intermittent() {
        Scale::RecentMean((8 * long).max(56))
    } else {
        Scale::RecentChange { level: short, lag: short, window: (8 * long).max(32) }
    }
}

/// The features for a panel: recent values, means over several lengths, the target's own phase of
/// each season, the calendar, and every covariate in the way that its role allows.
pub fn default_features(survey: &Survey, scale: Scale, strategy: Strategy) -> Vec<Feature> {
    let seasons = usable_seasons(survey);
    let (short, length) = (seasons.first().copied().unwrap_or(1), survey.typical_length());
    let _ = (scale, strategy);
    let mut features = vec![lookback((2 * short).clamp(8, 28).min(length / 3).max(1))];
    let base = short.max(3);
    features.extend(
        [1, 2, 4, 8, 32]
            .into_iter()
            .map(|times| base * times)
            .filter(|&window| window < length)
            .map(rolling_mean),
    );
    features.push(drift(4 * base));
    for &period in &seasons {
        features.extend((1..=3).map(|cycle| seasonal_lag(period, cycle)));
        features.extend([
            seasonal(Stat::Mean, period, 4),
            seasonal(Stat::Median, period, 8),
            seasonal_index(period, 4),
            phase(period),
        ]);
    }
    features.push(age());
    if survey.clock.unit() != Unit::Step {
        features.push(calendar(Calendar::DayOfYear, Encoding::Integer));
    }
    for (name, variable) in &survey.variables {
        features.push(covariate(name));
        if variable.levels.is_none() && matches!(variable.role, Role::Known | Role::Observed) {
            features.extend([covariate(name).relative(8 * base), covariate(name).scaled()]);
        }
    }
    features
}

/// The seasons that the typical series has gone through at least once, with steps to spare.
fn usable_seasons(survey: &Survey) -> Vec<usize> {
    survey
        .seasons
        .iter()
        .copied()
        .filter(|&period| period.saturating_mul(5) / 4 < survey.typical_length())
        .collect()
}
