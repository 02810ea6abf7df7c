//! The features and scaling that a forecaster uses unless told otherwise.

use lagwise_core::{Role, Unit};
use lagwise_window::features::*;
use lagwise_window::internal::{Survey, steps_a_year};
use lagwise_window::{Calendar, Encoding, Feature, Scale, Stat};

/// With more numeric covariates than this, each gets fewer columns.
const FEW_COVARIATES: usize = 8;
/// With more than this, each gets one column, and the table fewer rows.
const MANY_COVARIATES: usize = 32;
/// In series up to this long, the target is averaged by each value of a numeric covariate.
const LONGEST_ENCODED: usize = 5000;

/// The mean that sparse counts are scaled by spans about so many values other than zero.
const SALES_IN_A_SCALE: usize = 10;

/// The scaling for a panel: by a long mean for sparse counts and for a learner that needs targets
/// of zero or more, and otherwise by the last season's level and the size of recent changes.
pub(crate) fn default_scale(survey: &Survey, keeps_sign: bool) -> Scale {
    let (short, long) = (survey.season(), survey.longest_season());
    if keeps_sign || survey.is_intermittent() {
        let between_sales = survey.values / (survey.values - survey.zeros).max(1);
        Scale::RecentMean((8 * long).max(56).max(SALES_IN_A_SCALE * between_sales))
    } else {
        // In a short series most rows have no seasonal change yet, and all must be measured alike.
        let lag = if survey.typical_length() >= 3 * short { short } else { 1 };
        Scale::RecentChange { level: short, lag, window: (8 * long).max(32) }
    }
}

/// The features for a panel: recent values, statistics over several lengths, the target's own phase
/// of each season and of the year, the calendar, and every covariate as its role allows.
///
/// Unless the target is sparse or must keep its sign, a seasonal panel also gets a baseline.
/// A series' age and id are left out: with them, trees memorise what happened when.
pub(crate) fn default_features(
    survey: &Survey,
    keeps_sign: bool,
    is_fed_back: bool,
) -> Vec<Feature> {
    let (season, length) = (survey.season(), survey.typical_length());
    let span = season.max(3);
    // A forecast of sparse counts that is fed back is a mean, which is never zero. Only other means take it as they would data.
    if is_fed_back && survey.is_intermittent() {
        let means = [1, 2, 4, 8, 32].map(|spans| rolling_mean(spans * span));
        let seasons = survey
            .repeated_seasons()
            .flat_map(|period| [seasonal(Stat::Mean, period, 8), phase(period)]);
        let own =
            means.into_iter().chain([ewm(0.2), ewm(0.05), expanding(Stat::Mean)]).chain(seasons);
        return own.chain(of_year(survey)).chain(of_covariates(survey)).collect();
    }
    let mut features = Vec::new();
    if season > 1 && !keeps_sign && !survey.is_intermittent() {
        features.push(seasonal_profile(season, 5).baseline());
    }
    features.push(lookback((2 * season).clamp(8, 28).min(length / 3).max(1)));
    let windows = [1, 2, 4, 8, 32].map(|spans| spans * span);
    features.extend(windows.into_iter().filter(|&window| window < length).map(rolling_mean));
    features.extend([1, 2, 4, 16].map(|spans| drift(spans * span)));
    features.extend([
        ewm(0.5),
        ewm(0.2),
        ewm(0.05),
        expanding(Stat::Mean),
        rolling(Stat::Median, span.min(8)),
    ]);
    features.extend([Stat::Std, Stat::Min, Stat::Max].map(|stat| rolling(stat, 4 * span)));
    features.extend([
        rolling(Stat::Std, span),
        rolling(Stat::Autocorrelation(1), 8 * span),
        zero(),
    ]);
    if survey.is_intermittent() {
        features.extend([
            since_non_zero(),
            rolling(Stat::ZeroShare, 4 * span),
            rolling(Stat::ZeroShare, 16 * span),
        ]);
    }
    features.extend(survey.repeated_seasons().flat_map(|period| of_season(period, season)));
    features.extend(of_year(survey));
    features.extend(of_the_long_run(survey));
    features.extend(of_covariates(survey));
    features
}

/// The default features, with the seasonal profile as one of them and not as a baseline.
pub fn features_with_no_baseline(survey: &Survey) -> Vec<Feature> {
    let has_profile = survey.season() > 1 && !survey.is_intermittent();
    let profile = has_profile.then(|| seasonal_profile(survey.season(), 5));
    profile.into_iter().chain(default_features(survey, true, false)).collect()
}

/// The median of the target's phase over many cycles, to which a series may return.
fn of_the_long_run(survey: &Survey) -> Vec<Feature> {
    let longest = survey.longest_season();
    let year = steps_a_year(&survey.clock, &survey.seasons);
    let year =
        year.filter(|&year| year != longest && year <= 364 && 3 * year < survey.typical_length());
    // Over many years, a date keeps its weather and a weekday does not.
    let periods = [longest].into_iter().chain(year.map(|year| year + usize::from(year == 364)));
    periods.filter(|&period| period > 1).map(|period| seasonal(Stat::Median, period, 40)).collect()
}

/// How many rows of the default features cost about as much as `rows` do with few covariates.
pub fn rows_for_width(survey: &Survey, rows: usize) -> usize {
    rows * 3 * MANY_COVARIATES / (2 * MANY_COVARIATES + survey.variables.len().max(MANY_COVARIATES))
}

fn of_season(period: usize, shortest: usize) -> Vec<Feature> {
    let mut features: Vec<Feature> = (1..=3).map(|cycle| seasonal_lag(period, cycle)).collect();
    features.extend([
        seasonal(Stat::Mean, period, 4),
        seasonal(Stat::Median, period, 8),
        phase(period),
    ]);
    features.extend([seasonal_index(period, 4), seasonal_index(period, 16)]);
    features.extend(
        [(4, 1), (8, shortest), (1, 1), (1, shortest)]
            .map(|(cycles, anchor)| seasonal_walk(period, cycles, anchor)),
    );
    if period == shortest {
        features.push(rolling(Stat::Autocorrelation(period), 8 * period));
    }
    features
}

/// The calendar counts only once it has come round, since until then a date just names a row.
fn of_year(survey: &Survey) -> Vec<Feature> {
    let year = steps_a_year(&survey.clock, &survey.seasons);
    let Some(year) = year.filter(|&year| year > 12 && year + year / 8 < survey.typical_length())
    else {
        return Vec::new();
    };
    let mut features = Vec::new();
    if !survey.seasons.contains(&year) {
        features.extend([seasonal_walk(year, 3, year / 13), seasonal_index(year, 3)]);
    }
    if survey.clock.unit() != Unit::Step {
        features.extend(
            [Calendar::DayOfYear, Calendar::Day].map(|part| calendar(part, Encoding::Integer)),
        );
    }
    features
}

fn of_covariates(survey: &Survey) -> Vec<Feature> {
    let span = survey.season().max(3);
    let moving = survey.variables.iter().filter(|(_, variable)| {
        variable.levels.is_none() && matches!(variable.role, Role::Known | Role::Observed)
    });
    let count = moving.clone().count();
    let are_few = count <= FEW_COVARIATES;
    let mut features: Vec<Feature> = survey.variables.keys().map(|name| covariate(name)).collect();
    for (name, variable) in moving.filter(|_| count <= MANY_COVARIATES) {
        features.push(covariate(name).scaled());
        if are_few {
            features.extend([
                covariate(name).relative(8 * span),
                rolling_mean(span).of(name),
                difference(survey.season()).of(name),
            ]);
        }
        if are_few && variable.role == Role::Known {
            let recent =
                [lag(1).relative(8 * span), rolling_mean(span / 8 + 2), rolling(Stat::Max, span)];
            features.extend(recent.map(|feature| feature.of(name)));
            // Over a long history a measurement takes so many values that their means cost much and say nothing.
            features.extend(
                (survey.typical_length() <= LONGEST_ENCODED).then(|| target_encoding(name)),
            );
        }
    }
    features
}
