//! The losses as boosting uses them: for one output, in terms of the sum of trees, or *score*.

use crate::classes::surprise;
use crate::quantile::{quantile, whole_weights};
use crate::{Loss, Objective, math};

/// Poisson's hessian is multiplied by e^0.7, as in LightGBM, to damp its steps.
const POISSON_DAMPING: f64 = 2.013_752_707_470_476_6;

/// The most that one tree adds to a log-odds. At the default rate, that is about where a Newton step
/// on a rare class starts to pass its optimum.
const MAX_LOG_ODDS_STEP: f64 = 4.0;

#[derive(Clone, Copy)]
pub(super) enum Criterion<'a> {
    L2,
    L1,
    Huber(f64),
    Quantile(f64),
    Poisson,
    Tweedie(f64),
    Logistic,
    /// One of several classes. Its methods take the class's probability in place of its score.
    Softmax {
        class: usize,
        classes: usize,
    },
    Custom(&'a dyn Objective),
}

impl<'a> Criterion<'a> {
    /// The criterion of each output that `loss` makes of one target. Only softmax asks for `classes`.
    pub(super) fn of(loss: &'a Loss, classes: impl FnOnce() -> usize) -> Vec<Self> {
        vec![match loss {
            Loss::L2 => Self::L2,
            Loss::L1 => Self::L1,
            Loss::Huber(distance) => Self::Huber(*distance),
            Loss::Poisson | Loss::Tweedie(1.0) => Self::Poisson,
            Loss::Tweedie(power) => Self::Tweedie(*power),
            Loss::Logistic => Self::Logistic,
            Loss::Softmax => {
                let classes = classes();
                return (0..classes).map(|class| Self::Softmax { class, classes }).collect();
            }
            Loss::Custom(objective) => Self::Custom(objective.as_ref()),
            Loss::Quantile(_) | Loss::Quantiles(_) => {
                return loss.levels().iter().copied().map(Self::Quantile).collect();
            }
        }]
    }

    /// The quantile of their residuals that leaves are refitted to.
    pub(super) fn level(self) -> Option<f64> {
        match self {
            Self::L1 => Some(0.5),
            Self::Quantile(level) => Some(level),
            _ => None,
        }
    }

    /// The variance power, if the score is a logarithm.
    pub(super) fn power(self) -> Option<f64> {
        match self {
            Self::Poisson => Some(1.0),
            Self::Tweedie(power) => Some(power),
            _ => None,
        }
    }

    /// Which of the scores that are fitted together this is for.
    pub(super) fn class(self) -> usize {
        if let Self::Softmax { class, .. } = self { class } else { 0 }
    }

    pub(super) fn is_for_classes(self) -> bool {
        matches!(self, Self::Logistic | Self::Softmax { .. })
    }

    pub(super) fn has_unit_hessian(self) -> bool {
        matches!(self, Self::L2 | Self::L1 | Self::Huber(_) | Self::Quantile(_))
    }

    /// The score before any tree.
    pub(super) fn start(self, targets: &[f64], weights: Option<&[f64]>) -> f64 {
        match (self, self.level()) {
            (Self::Custom(objective), _) => objective.start(targets, weights),
            (Self::Poisson | Self::Tweedie(_), _) => math::ln(math::mean(targets, weights)),
            (Self::Logistic, _) => {
                let share = math::mean(targets, weights);
                surprise(1.0 - share) - surprise(share)
            }
            (Self::Softmax { class, .. }, _) => {
                let is_own = |&target: &f64| f64::from(target == class as f64);
                -surprise(math::mean(&targets.iter().map(is_own).collect::<Vec<_>>(), weights))
            }
            (_, None) => math::mean(targets, weights),
            (_, Some(level)) => {
                let weights = weights.map_or_else(|| vec![1; targets.len()], whole_weights);
                quantile(&mut targets.iter().copied().zip(weights).collect::<Vec<_>>(), level)
            }
        }
    }

    /// Writes each row's gradient, and its hessian unless that is always 1.
    #[inline(always)]
    pub(super) fn derivatives(
        self,
        targets: &[f64],
        scores: &[f64],
        gradients: &mut [f64],
        hessians: &mut [f64],
    ) {
        // A loop for each loss, so that each is vectorised.
        macro_rules! each_row {
            (|$target:ident, $score:ident| $derivatives:expr) => {
                for (((&$target, &$score), gradient), hessian) in
                    targets.iter().zip(scores).zip(gradients).zip(hessians)
                {
                    (*gradient, *hessian) = $derivatives;
                }
            };
        }
        let side = |target: f64, score: f64, over: f64, under: f64| {
            (if score > target { over } else { 0.0 }) - (if score < target { under } else { 0.0 })
        };
        match self {
            Self::L2 => each_row!(|target, score| (score - target, 1.0)),
            Self::L1 => each_row!(|target, score| (side(target, score, 1.0, 1.0), 1.0)),
            Self::Huber(limit) => {
                each_row!(|target, score| ((score - target).clamp(-limit, limit), 1.0))
            }
            Self::Quantile(level) => {
                each_row!(|target, score| (side(target, score, 1.0 - level, level), 1.0))
            }
            Self::Poisson => each_row!(|target, score| {
                let mean = math::exp(score);
                (mean - target, mean * POISSON_DAMPING)
            }),
            Self::Tweedie(power) => each_row!(|target, score| {
                let pull = target * math::exp((1.0 - power) * score);
                let push = math::exp((2.0 - power) * score);
                (push - pull, (2.0 - power) * push + (power - 1.0) * pull)
            }),
            Self::Logistic => each_row!(|target, score| {
                let probability = math::logistic(score);
                (probability - target, probability * (1.0 - probability))
            }),
            Self::Softmax { class, classes } => {
                // One score is redundant, for which Friedman (2001) and LightGBM shorten the steps.
                let damping = classes as f64 / (classes - 1) as f64;
                each_row!(|target, probability| (
                    probability - f64::from(target == class as f64),
                    damping * probability * (1.0 - probability)
                ))
            }
            Self::Custom(objective) => {
                each_row!(|target, score| objective.derivatives(target, score))
            }
        }
    }

    /// The loss of one row, up to terms that the score does not change.
    pub(super) fn loss(self, target: f64, score: f64) -> f64 {
        let error = target - score;
        match self {
            Self::L2 => error * error,
            Self::L1 => error.abs(),
            Self::Huber(limit) => {
                error.abs().min(limit) * (2.0 * error.abs() - error.abs().min(limit))
            }
            Self::Quantile(level) => (level * error).max((level - 1.0) * error),
            Self::Poisson => math::exp(score) - target * score,
            Self::Tweedie(power) => {
                let term = |order: f64| math::exp((order - power) * score) / (order - power);
                term(2.0) - target * term(1.0)
            }
            Self::Logistic => {
                math::ln(1.0 + math::exp(-score.abs())) + score.max(0.0) - target * score
            }
            Self::Softmax { class, .. } if target == class as f64 => surprise(score),
            Self::Softmax { .. } => 0.0,
            Self::Custom(objective) => objective.loss(target, score),
        }
    }

    /// In a logarithm a Newton `step` can overshoot without bound, so this stops it where, once
    /// shrunk by `rate`, it would pass the exact Poisson optimum, or the limit on log-odds.
    pub(super) fn restrain(self, step: f64, rate: f64) -> f64 {
        if self.is_for_classes() {
            return step.clamp(-MAX_LOG_ODDS_STEP / rate, MAX_LOG_ODDS_STEP / rate);
        }
        if self.power().is_some() && step > 1.0 {
            return step.min(math::ln(1.0 + POISSON_DAMPING * step) / rate);
        }
        step
    }
}
