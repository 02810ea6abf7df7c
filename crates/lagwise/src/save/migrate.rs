//! Calibrations of format version 1, which were tables of errors by level and step, as today's.

use ciborium::Value;
use serde::Deserialize;

use crate::Calibration;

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
