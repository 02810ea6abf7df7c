//! Linear predictors that are drawn towards prior coefficients.

use lagwise_regress::linalg::solve_symmetric;
use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

const MOST_ROUNDS: usize = 12;
/// Newton's method has converged when a round moves the predictions by less than this on average.
const CONVERGED: f64 = 0.01;
/// A predictor's learned effect goes on past the range that was seen by this share of the range.
const MARGIN: f64 = 0.25;

/// A Student's t prior of one coefficient: its centre and its scale.
pub(super) type Prior = (f64, f64);

/// `Σ prior · x + Σ learned · clamp(x)`. What was learned is not extrapolated far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Linear {
    pub(super) intercept: f64,
    pub(super) terms: Vec<Term>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Term {
    pub(super) prior: f64,
    pub(super) learned: f64,
    least: f64,
    most: f64,
}

impl Linear {
    /// The priors' means. The first is the intercept's.
    pub(super) fn assumed(priors: &[Prior]) -> Self {
        let term = |&(prior, _): &Prior| Term { prior, learned: 0.0, least: 0.0, most: 0.0 };
        Self { intercept: priors[0].0, terms: priors[1..].iter().map(term).collect() }
    }

    /// The most probable coefficients, under priors with the degrees of `freedom` of each place.
    /// `slopes` gives the first two derivatives of a row's convex
    /// loss in its prediction, and each row counts as `worth` independent ones.
    pub(super) fn fit(
        (priors, freedom): (&[Prior], fn(usize) -> f64),
        rows: &[&[f32]],
        worth: f64,
        slopes: impl Fn(usize, f64) -> (f64, f64),
    ) -> Self {
        let mut linear = Self::assumed(priors);
        let start: Array1<f64> = rows.iter().map(|row| linear.at(row)).collect();
        let mut varying = Vec::new();
        for (column, term) in linear.terms.iter_mut().enumerate() {
            let values = || rows.iter().map(|row| f64::from(row[column]));
            let (least, most) =
                (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
            if most > least && priors[column + 1].1 > 0.0 {
                (term.least, term.most) =
                    (least - MARGIN * (most - least), most + MARGIN * (most - least));
                varying.push((column, values().sum::<f64>() / rows.len() as f64));
            }
        }
        // Centred, so that the intercept's prior is about the usual row.
        let design = Array2::from_shape_fn((rows.len(), 1 + varying.len()), |(row, place)| {
            place
                .checked_sub(1)
                .map_or(1.0, |place| f64::from(rows[row][varying[place].0]) - varying[place].1)
        });
        let places = [0].into_iter().chain(varying.iter().map(|(column, _)| column + 1));
        let (variances, freedom): (Vec<f64>, Vec<f64>) =
            places.map(|place| (priors[place].1.powi(2), freedom(place))).unzip();
        let learned = newton(&design, start, (&variances.into(), &freedom.into(), worth), slopes);
        linear.intercept += learned[0];
        for (&(column, mean), &slope) in varying.iter().zip(learned.iter().skip(1)) {
            linear.terms[column].learned = slope;
            linear.intercept -= slope * mean;
        }
        linear
    }

    #[inline]
    pub(super) fn at(&self, row: &[f32]) -> f64 {
        let term = |(term, &value): (&Term, &f32)| {
            let value = f64::from(value);
            term.prior * value + term.learned * value.max(term.least).min(term.most)
        };
        self.intercept + self.terms.iter().zip(row).map(term).sum::<f64>()
    }
}

fn newton(
    design: &Array2<f64>,
    mut predictions: Array1<f64>,
    (variances, freedom, worth): (&Array1<f64>, &Array1<f64>, f64),
    slopes: impl Fn(usize, f64) -> (f64, f64),
) -> Array1<f64> {
    let mut learned = Array1::<f64>::zeros(variances.len());
    for _ in 0..if predictions.is_empty() { 0 } else { MOST_ROUNDS } {
        let (first, second): (Vec<f64>, Vec<f64>) = predictions
            .iter()
            .enumerate()
            .map(|(row, &prediction)| slopes(row, prediction))
            .unzip();
        // Student's prior is a normal one that widens as the coefficient grows.
        let penalties = &((freedom + 1.0) / (worth * (variances * freedom + &learned * &learned)));
        let weighted = design * &Array1::from(second).insert_axis(Axis(1));
        let hessian = weighted.t().dot(design) + Array2::from_diag(penalties);
        let gradient = design.t().dot(&Array1::from(first)) + penalties * &learned;
        let Ok(step) = solve_symmetric(hessian.view(), gradient.view()) else { break };
        let moves = design.dot(&step);
        let size = moves.iter().map(|change| change * change).sum::<f64>() / moves.len() as f64;
        // Far from the optimum these losses are nearly linear, and a full step would overshoot.
        let share = 1.0 / size.sqrt().max(1.0);
        learned.scaled_add(-share, &step);
        predictions.scaled_add(-share, &moves);
        if size.sqrt() < CONVERGED {
            break;
        }
    }
    learned
}

/// The chance with these log-odds.
pub(super) fn chance(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The log-odds of a chance.
pub(super) fn log_odds(chance: f64) -> f64 {
    (chance / (1.0 - chance)).ln()
}

/// The derivatives of the logistic loss of an outcome from 0 to 1.
pub(super) fn logistic(outcome: f64, log_odds: f64) -> (f64, f64) {
    let chance = chance(log_odds);
    (chance - outcome, chance * (1.0 - chance))
}

/// The derivatives, in the logarithm of its scale, of a size's loss under a Lomax distribution of
/// shape 3. No size pulls more than three times as hard as a zero does. The scale is about the mean.
pub(super) fn lomax(size: f64, log_scale: f64) -> (f64, f64) {
    let share = 1.0 - 2.5 / (2.5 + size * (-log_scale).exp());
    (1.0 - 4.0 * share, 4.0 * share * (1.0 - share))
}
