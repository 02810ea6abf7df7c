//! Every approach in the tables, from the simplest to the best.

use anyhow::Result;
use lagwise::classical::{HoltWinters, LinearTrend};
use lagwise::regress::{Average, Clustered, KMeans, Linear, Predictor, Regressor, Table, Targets};
use lagwise::trees::{ExtraTrees, Gbm, Loss};
use lagwise::window::Stat::{Mean, Min};
use rayon::prelude::*;

use crate::features::*;
use crate::{HORIZON, River};

/// Learns from the known rivers, and predicts the asked ones.
pub(crate) type Approach = fn(known: &[River], asked: &[River]) -> Result<Vec<f64>>;

pub(crate) const RULES: [(&str, Approach); 2] = [
    ("overall mean", |known, asked| Ok(vec![Mean.of(&targets(known)); asked.len()])),
    ("last value", |_, asked| each(asked, |flow| Ok(last(flow)))),
];

pub(crate) const ON_THE_SPLIT: [(&str, Approach); 4] = [
    ("Holt-Winters", |_, asked| {
        each(asked, |flow| mean_ahead(&HoltWinters::default().season(12).fit_series(flow)?))
    }),
    ("m12", |_, asked| each(asked, |flow| Ok(m12(flow)))),
    ("line", |_, asked| each(asked, |flow| mean_ahead(&LinearTrend.fit_series(flow)?))),
    ("the write-up's average", write_up),
];

pub(crate) const MODELS: [(&str, Approach); 7] = [
    ("ridge", |known, asked| anchored(Linear::ridge(1.0), ALL, known, asked)),
    ("boosting", |known, asked| anchored(boosting(), ALL, known, asked)),
    ("extra trees, no AR features", |known, asked| anchored(extra_trees(), &[plain], known, asked)),
    ("extra trees, cluster as a feature", |known, asked| {
        anchored(Clustered::as_feature(extra_trees(), regimes()), &[shape, plain], known, asked)
    }),
    ("extra trees, one a cluster", |known, asked| {
        anchored(Clustered::one_each(extra_trees(), regimes()), &[shape, plain], known, asked)
    }),
    ("extra trees", |known, asked| anchored(extra_trees(), ALL, known, asked)),
    ("the write-up's average", write_up),
];

pub(crate) const IMPROVEMENTS: [(&str, Approach); 2] =
    [("the write-up's average", write_up), ("improved", improved)];

pub(crate) fn write_up(known: &[River], asked: &[River]) -> Result<Vec<f64>> {
    anchored(Average::new(extra_trees(), boosting()), ALL, known, asked)
}

/// Learns the median ratio of the target to the last value, from features of the logarithms, in
/// which floods and recessions of any size look alike.
pub(crate) fn improved(known: &[River], asked: &[River]) -> Result<Vec<f64>> {
    let windows = known.iter().chain(asked).flat_map(inner_windows);
    let known: Vec<River> = known.iter().cloned().chain(windows).collect();
    let offset = offset(&known, asked);
    let log = |river: &River| River {
        flow: river.flow.iter().map(|flow| (flow + offset).ln()).collect(),
        target: (river.target + offset).ln(),
    };
    let [known, asked] = [&known, asked].map(|rivers| rivers.iter().map(log).collect::<Vec<_>>());

    let changes: Vec<f64> = known.iter().map(|river| river.target - last(&river.flow)).collect();
    // The error is counted in flow, so a high river matters more.
    let weights: Vec<f64> = known.iter().map(|river| last(&river.flow).exp()).collect();
    let trees = extra_trees().trees(300).min_leaf(5).loss(Loss::L1);
    let sets = [plain, from_the_last, moves];
    let model = Average::new(trees, boosting().leaves(7).min_leaf(30))
        .weight(0.75)
        .fit(Table::new(&table(&known, &sets)?), &Targets::new(&changes).weights(&weights))?;
    let changes = model.predict(&table(&asked, &sets)?)?;
    let flow = |(river, change): (&River, f64)| (last(&river.flow) + change).exp() - offset;
    Ok(asked.iter().zip(changes).map(flow).collect())
}

pub(crate) fn regimes() -> KMeans {
    KMeans::new(4).columns(REGIME_COLUMNS)
}

fn extra_trees() -> ExtraTrees {
    ExtraTrees::default().trees(500).min_leaf(2).max_features(0.5)
}

fn boosting() -> Gbm {
    let shape = Gbm::default().trees(600).learning_rate(0.03).leaves(15).min_leaf(10);
    shape.loss(Loss::L1).row_fraction(0.8).max_features(0.7)
}

/// Has a regressor learn how far the target lies from the anchor, since trees cannot extrapolate.
fn anchored(
    regressor: impl Regressor,
    sets: &[Features],
    known: &[River],
    asked: &[River],
) -> Result<Vec<f64>> {
    let changes: Vec<f64> = known.iter().map(|river| river.target - m12(&river.flow)).collect();
    let model = regressor.fit(Table::new(&table(known, sets)?), &Targets::new(&changes))?;
    let changes = model.predict(&table(asked, sets)?)?;
    Ok(asked.iter().zip(changes).map(|(river, change)| m12(&river.flow) + change).collect())
}

/// What makes every flow positive, for its logarithm: 0 unless a river runs dry or below.
fn offset(known: &[River], asked: &[River]) -> f64 {
    let flows = known.iter().chain(asked).flat_map(|river| river.flow.iter().copied());
    let flows: Vec<f64> = flows.chain(targets(known)).collect();
    match Min.of(&flows) {
        least if least > 0.0 => 0.0,
        least => 0.1 * (Mean.of(&flows) - least) - least,
    }
}

/// The river as it stood on earlier days whose next 12 are observed. Its own target is not used.
/// Windows whose targets overlap would repeat each other, and score worse.
fn inner_windows(river: &River) -> impl Iterator<Item = River> {
    (LOOKBACK..=river.flow.len() - HORIZON).rev().step_by(HORIZON).map(|days| River {
        flow: river.flow[..days].to_vec(),
        target: Mean.of(&river.flow[days..days + HORIZON]),
    })
}

fn targets(rivers: &[River]) -> Vec<f64> {
    rivers.iter().map(|river| river.target).collect()
}

fn each(rivers: &[River], rule: impl Fn(&[f64]) -> Result<f64> + Sync) -> Result<Vec<f64>> {
    rivers.par_iter().map(|river| rule(&river.flow)).collect()
}
