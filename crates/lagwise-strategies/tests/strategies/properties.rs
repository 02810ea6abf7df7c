use lagwise_core::Forecaster;
use lagwise_eval::properties::Properties;
use lagwise_prepare::Transform;
use lagwise_regress::Linear;
use lagwise_strategies::{Direct, Ensemble, Pooled, Recursive, Scope, Tabular, register_predictor};
use lagwise_trees::{Gbm, GbmModel, Loss};
use lagwise_window::features::*;
use lagwise_window::{Pool, Scale, Stat, register_feature};

use crate::STRATEGIES;

fn check(properties: Properties, forecaster: &impl Forecaster) {
    lagwise_strategies::register_models();
    register_predictor::<GbmModel>("gbm");
    properties.check(forecaster).unwrap_or_else(|failure| panic!("{failure}"));
}

fn few_trees() -> Gbm {
    Gbm::default().trees(8)
}

#[test]
fn every_strategy_and_learner() {
    for strategy in STRATEGIES {
        check(Properties::default(), &Tabular::new(strategy, few_trees()));
        check(Properties::default(), &Tabular::new(strategy, Linear::default()));
    }
    check(Properties::default().non_negative(), &Pooled::new(few_trees().loss(Loss::Tweedie(1.2))));
}

#[test]
fn every_transform() {
    let model = |transform: Transform| {
        Recursive::new(Linear::ridge(1.0)).features([lookback(3)]).transform(transform)
    };
    for transform in [
        Transform::Difference(1),
        Transform::Difference(7),
        Transform::Detrend,
        Transform::Standardise,
        Scale::recent_mean(7).into(),
        Scale::None.into(),
    ] {
        check(Properties::default(), &model(transform));
    }
    for transform in [Transform::Log, Transform::BoxCox(0.5), Transform::AutoBoxCox] {
        check(
            Properties::default().non_negative().tolerance(1e-2),
            &model(transform).transform(Scale::recent_level(7, 28)),
        );
    }
}

#[test]
fn every_kind_of_feature_and_setting() {
    let range =
        custom("range", |history| history.values().iter().copied().fold(0.0, f64::max)).scaled();
    register_feature(&range);
    let features = [
        range,
        rolling(Stat::Quantile(0.8), 12),
        expanding(Stat::Std).of("weather"),
        ewm(0.3).of("price"),
        lookback(2).over(Pool::Sum, &["group"]),
        target_encoding("group"),
        target_encoding("promo"),
        covariate("outlook"),
        series_id(),
    ];
    check(
        Properties::default(),
        &Recursive::new(few_trees()).features(features.clone()).half_life(20.0),
    );
    check(
        Properties::default(),
        &Pooled::new(few_trees()).features(features).early_stopping(0.2).max_rows(300),
    );
    let local = Direct::new(Linear::ridge(1.0)).features([lookback(2)]).scope(Scope::Series);
    check(
        Properties::default(),
        &Ensemble::default()
            .with(1.0, local)
            .with(2.0, Pooled::new(few_trees()).scope(Scope::Group("group".into()))),
    );
}
