//! Models of format version 1, as today's types. There, what are now stages were models that
//! wrapped others, and a calibration was a table of errors by level and step.

use ciborium::Value;
use serde::Deserialize;

use crate::auto::AutoModel;
use crate::internal::register_migration;
use crate::prepare::{
    AnyStage, Clamp, ColdStart, FittedTransform, Floor, Interventions, Mask, NetOfKnown,
    StagedModel, Stages,
};
use crate::strategies::EnsembleModel;
use crate::strategies::internal::Weighted;
use crate::{AnyModel, Calibration};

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

#[derive(Deserialize)]
struct OldCalibration {
    levels: Vec<f64>,
    gauge: Gauge,
    growth: Growth,
    shapes: Vec<Shape>,
    is_tested: bool,
}

#[derive(Deserialize)]
struct Gauge {
    memory: usize,
}

#[derive(Deserialize)]
struct Growth {
    by_step: Vec<f64>,
}

/// Quantiles of errors over the step's growth and the series' root mean square change.
#[derive(Deserialize)]
struct Shape {
    errors: Vec<f64>,
    zero_share: f64,
}

impl OldCalibration {
    /// Keeps what its backtests found of the errors' size and growth. They cannot be run again,
    /// since the model has seen the whole history.
    fn migrated(self) -> Calibration {
        /// A normal variable's root mean square over its mean absolute value.
        const SQUARE_TO_ABSOLUTE: f64 = 1.25;
        let reach = if self.is_tested { self.growth.by_step.len() } else { 0 };
        let growth = self.growth.by_step.last().filter(|_| reach > 1);
        let power = growth.map_or(0.5, |growth| growth.ln() / (reach as f64).ln());
        // Quantiles among zeros say nothing of the other values' errors.
        let size =
            self.shapes.last().filter(|shape| reach > 0 && shape.zero_share < 0.1).map(|shape| {
                let usual = crate::internal::Shape::fit(Vec::new(), 0.0);
                let pairs =
                    || self.levels.iter().map(|&level| usual.quantile(level)).zip(&shape.errors);
                let products: f64 = pairs().map(|(usual, error)| usual * error).sum();
                SQUARE_TO_ABSOLUTE * products / pairs().map(|(usual, _)| usual * usual).sum::<f64>()
            });
        let size = size.filter(|size| size.is_normal() && *size > 0.0).map(|size| (size, power));
        Calibration::from_summary(self.levels, (reach, self.gauge.memory), size)
    }
}

/// The CBOR of a version 1 forecaster with each calibration in today's form. Nothing, if it holds
/// none, or is damaged in a way that loading it will name.
pub(super) fn with_new_calibrations(body: &[u8]) -> Option<Vec<u8>> {
    fn rewrite(value: &mut Value, depth: usize) {
        match value {
            Value::Map(fields) if fields.iter().any(|(key, _)| key.as_text() == Some("gauge")) => {
                let old = value.deserialized::<OldCalibration>().ok();
                if let Some(new) = old.and_then(|old| Value::serialized(&old.migrated()).ok()) {
                    *value = new;
                }
            }
            Value::Map(fields) => {
                for (key, field) in fields {
                    match (key.as_text(), field) {
                        // A model within a model is CBOR within CBOR.
                        (Some("state"), Value::Bytes(state)) => {
                            *state = rewritten(state, depth + 1)
                                .unwrap_or_else(|| std::mem::take(state));
                        }
                        (_, field) => rewrite(field, depth + 1),
                    }
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, depth + 1)),
            _ => {}
        }
    }
    fn rewritten(cbor: &[u8], depth: usize) -> Option<Vec<u8>> {
        /// Far deeper than any model, and shallow enough for the stack.
        const DEEPEST: usize = 256;
        cbor.windows(5).find(|word| depth < DEEPEST && *word == b"gauge")?;
        let (mut value, mut bytes): (Value, _) = (ciborium::from_reader(cbor).ok()?, Vec::new());
        rewrite(&mut value, depth);
        ciborium::into_writer(&value, &mut bytes).ok().map(|()| bytes)
    }
    rewritten(body, 0)
}
