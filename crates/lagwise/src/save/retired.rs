//! Models of format version 1, as today's types. There, what are now stages were models that
//! wrapped others.

use serde::Deserialize;

use crate::AnyModel;
use crate::internal::register_migration;
use crate::prepare::{
    AnyStage, ColdStart, FittedTransform, Floor, Interventions, Mask, NetOfKnown, StagedModel,
    Stages,
};
#[cfg(feature = "auto")]
use crate::{
    Calibration,
    auto::AutoModel,
    prepare::Clamp,
    strategies::{EnsembleModel, internal::Weighted},
};

#[derive(Deserialize)]
struct Guard {
    #[serde(default)]
    masks: Vec<Mask>,
    cleans: bool,
    allow_negative: bool,
}

#[derive(Deserialize)]
struct Guarded {
    guard: Guard,
    inner: AnyModel,
}

#[derive(Deserialize)]
struct Netted(AnyModel);

#[derive(Deserialize)]
struct Transformed {
    #[serde(flatten)]
    stage: FittedTransform,
    inner: AnyModel,
}

#[cfg(feature = "auto")]
#[derive(Deserialize)]
struct Auto {
    parts: Vec<Weighted>,
    cleans: bool,
    allow_negative: bool,
    calibration: Option<Calibration>,
}

pub(super) fn register() {
    register_migration("guarded", |Guarded { guard, inner }| staged(guard.stages(), inner));
    register_migration("net-of-known", |Netted(inner)| staged(only(NetOfKnown), inner));
    register_migration("transformed", |Transformed { stage, inner }| staged(only(stage), inner));
    #[cfg(feature = "auto")]
    register_migration("auto", |Auto { parts, cleans, allow_negative, calibration }| {
        let clamped = |part: Weighted| Weighted {
            model: part.model.map(|model| staged(only(Clamp), model)),
            ..part
        };
        let blend = EnsembleModel { members: parts.into_iter().map(clamped).collect(), trim: 0.0 };
        let stages = Guard { masks: Vec::new(), cleans, allow_negative }.stages();
        AnyModel::new(AutoModel::new(stages, blend, calibration))
    });
}

impl Guard {
    fn stages(self) -> Stages {
        let mut stages: Vec<AnyStage> = self.masks.into_iter().map(AnyStage::from).collect();
        stages.extend(self.cleans.then(|| Interventions::default().into()));
        stages.push(ColdStart.into());
        stages.extend((!self.allow_negative).then(|| Floor.into()));
        stages.into_iter().collect()
    }
}

fn only(stage: impl Into<AnyStage>) -> Stages {
    Stages::default().with(stage)
}

fn staged(stages: Stages, inner: AnyModel) -> AnyModel {
    AnyModel::new(StagedModel::new(stages, inner))
}
