//! The regressions that give each step its own distribution.

use serde::{Deserialize, Serialize};

use super::analogs;
use super::marginal::{Marginal, Sides};
use super::predictors::{is_about_the_step, priors};
use super::regression::{Linear, Prior, chance, logistic, lomax};
use super::residuals::{Residual, Tested, compare_series};
use crate::Bounds;
use crate::internal::parallel;
use crate::shape::Shape;

/// The priors' degrees of freedom. Heavy tails shrink weak effects and let a clear one through. A
/// clear skew is often one shock, so it gets light ones.
const HEAVY: f64 = 2.0;
const LIGHT: f64 = 100.0;
/// More rows would sharpen the few coefficients very little.
const MOST_ROWS: usize = 20_000;
/// The independent errors at which their shape counts as much as the assumed one, and at which one
/// side's shape counts as much as that of both.
const SHAPE_WORTH: f64 = 2.0;
const SIDE_WORTH: f64 = 400.0;
/// With `n` independent errors, the spread is `1 + DOUBT / (1 + n)` times what they suggest.
const DOUBT: f64 = 1.5;
/// The precision of the prior that the centre is a median.
const LEAN_PRECISION: f64 = 4.0;

/// How a step's distribution follows from its predictors.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Spread {
    /// The logarithm of the errors' scale over the series' noise.
    pub(super) size: Linear,
    /// What that gains above the centre, and loses below it.
    skew: Linear,
    /// The log-odds of a value below the centre are `lean.0 + lean.1 · skew`.
    lean: (f64, f64),
    /// The log-odds of zero, in a series that has zeros.
    zero: Linear,
    pub(super) sides: Sides,
    pub(super) analog_weight: f64,
}

impl Spread {
    /// What is assumed with no backtest.
    pub(super) fn assumed(covariates: usize) -> Self {
        let [size, skew, zero] = [0, 1, 2].map(|which| Linear::assumed(&priors(which, covariates)));
        let lean = (0.0, 0.0);
        let shape = Shape::fit(Vec::new(), 0.0);
        Self {
            size,
            skew,
            lean,
            zero,
            sides: Sides([shape.clone(), shape]),
            analog_weight: analogs::weight(&[], 0.0),
        }
    }

    /// Learns from residuals that are worth `evidence` independent ones in all.
    pub(super) fn learn(tested: &mut [Tested<'_>], evidence: f64, covariates: usize) -> Self {
        let mut spread = Self::assumed(covariates);
        let count = residuals(tested).count();
        let worth = evidence / count.max(1) as f64;

        let (zeros, each) =
            thinned(residuals(tested).filter(|residual| residual.may_be_zero), worth);
        let slopes = |row: usize, log_odds| logistic(f64::from(zeros[row].is_zero), log_odds);
        spread.zero = Linear::fit((&priors(2, covariates), |_| HEAVY), &rows(&zeros), each, slopes);

        compare_series(tested, &spread.size, |residual| spread.error(residual));
        let others = || residuals(tested).filter(|residual| !residual.is_zero);
        let (sample, each) = thinned(others(), worth);
        let (rows, errors): (_, Vec<f64>) =
            (rows(&sample), sample.iter().map(|residual| spread.error(residual)).collect());
        let size = fit_size(priors(0, covariates), &rows, &errors, each);
        let sizes: Vec<f64> = rows.iter().map(|row| size.at(row)).collect();
        let skew = |row: usize, skew: f64| {
            let side = errors[row].signum();
            let (first, second) = lomax(errors[row].abs(), sizes[row] + side * skew);
            if errors[row] == 0.0 { (0.0, 0.0) } else { (side * first, second) }
        };
        spread.skew = Linear::fit((&priors(1, covariates), |_| LIGHT), &rows, each, skew);
        spread.size = size;
        // Much as Student's t is wider than the normal.
        let doubt = (DOUBT / (1.0 + worth * others().count() as f64)).ln_1p();

        let standardised = |residual: &&Residual| {
            let error = spread.error(residual);
            error
                / (spread.size.at(&residual.row) + error.signum() * spread.skew.at(&residual.row))
                    .exp()
        };
        let all = parallel::map(&others().collect::<Vec<_>>(), standardised);
        spread.sides = sides(&all, worth);
        spread.lean = spread.lean(&rows, &errors, each);
        spread.size.intercept += doubt;

        let case = |residual: &&Residual| {
            let marginal = spread.marginal(
                &residual.row,
                residual.point,
                residual.log_noise,
                residual.may_be_zero,
            );
            let (own, noise) = (marginal.knots(&spread.sides), residual.log_noise.exp());
            let pulls = analogs::pull(residual.analogs?, own);
            Some((own.map(|knot| (residual.actual - knot) / noise), pulls.map(|pull| pull / noise)))
        };
        let cases: Vec<_> = sample.iter().filter_map(case).collect();
        spread.analog_weight = analogs::weight(&cases, each * cases.len() as f64);
        spread
    }

    /// The distribution of a step with these predictors, in shares of its series' level.
    pub(super) fn marginal(
        &self,
        row: &[f32],
        point: f64,
        log_noise: f64,
        may_be_zero: bool,
    ) -> Marginal {
        let (zero, centre) = self.centre(row, point, may_be_zero);
        let (size, skew) = (log_noise + self.size.at(row), self.skew.at(row));
        Marginal {
            zero,
            centre,
            below: chance(self.lean.0 + self.lean.1 * skew).clamp(0.02, 0.98),
            scales: [(size - skew).exp(), (size + skew).exp()],
            shifts: [0.0; 5],
            unit: 0.0,
            bounds: Bounds::NONE,
        }
    }

    /// Around a median, both sides are equally likely. Around a mean, the shorter side is likelier
    /// by as much as it is shorter. This finds how far the errors lie from the first to the second.
    ///
    /// Which way they leant beyond that is mostly a shock that the series shared, and seldom comes again.
    fn lean(&self, rows: &[&[f32]], errors: &[f64], worth: f64) -> (f64, f64) {
        let levels = || (0..100).map(|rank| 0.5 + (f64::from(rank) + 0.5) / 200.0);
        let [below, above] = self
            .sides
            .0
            .each_ref()
            .map(|side| levels().map(|level| side.quantile(level)).sum::<f64>());
        let shapes = (above / below).ln();
        let balances = rows.iter().map(|row| shapes + 2.0 * self.skew.at(row));
        // One Newton step from even odds, with a normal prior.
        let (mut pull, mut curvature) = (0.0, 0.0);
        for (balance, &error) in balances.zip(errors).filter(|(_, error)| **error != 0.0) {
            pull += balance * (f64::from(error < 0.0) - 0.5);
            curvature += 0.25 * balance.powi(2);
        }
        let share = (worth * pull / (worth * curvature + LEAN_PRECISION)).min(1.0);
        if share > 0.0 && shapes.is_finite() { (share * shapes, 2.0 * share) } else { (0.0, 0.0) }
    }

    /// The chance of zero, and the centre of the other values. A point forecast allows for the
    /// zeros, so their share of the level is put back.
    fn centre(&self, row: &[f32], point: f64, may_be_zero: bool) -> (f64, f64) {
        let zero = if may_be_zero { chance(self.zero.at(row).clamp(-14.0, 14.0)) } else { 0.0 };
        (zero, point + zero)
    }

    /// A residual's distance from the centre, in units of its series' noise.
    fn error(&self, residual: &Residual) -> f64 {
        let (_, centre) = self.centre(&residual.row, residual.point, residual.may_be_zero);
        ((residual.actual - centre) / residual.log_noise.exp()).clamp(-1e12, 1e12)
    }
}

/// The regression of the errors' size. What is assumed to widen a spread may be found not to, but
/// never to narrow it: the calm after one shock is no promise.
fn fit_size(mut priors: Vec<Prior>, rows: &[&[f32]], errors: &[f64], worth: f64) -> Linear {
    let freedom = |place| if is_about_the_step(place) { HEAVY } else { LIGHT };
    let mut fit = || {
        let size =
            Linear::fit((&priors, freedom), rows, worth, |row, log| lomax(errors[row].abs(), log));
        let mut is_sound = true;
        for (place, term) in (1..).zip(&size.terms) {
            if !is_about_the_step(place) && term.prior > 0.0 && term.prior + term.learned < 0.0 {
                (priors[place], is_sound) = ((0.0, 0.0), false);
            }
        }
        is_sound.then_some(size)
    };
    // Each failure fixes a coefficient at zero, so this ends.
    loop {
        if let Some(size) = fit() {
            return size;
        }
    }
}

fn residuals<'a>(tested: &'a [Tested<'_>]) -> impl Iterator<Item = &'a Residual> + Clone {
    tested.iter().flat_map(|series| &series.residuals)
}

/// About [`MOST_ROWS`] of the residuals at most, and what each of those is worth.
fn thinned<'a>(
    all: impl Iterator<Item = &'a Residual> + Clone,
    worth: f64,
) -> (Vec<&'a Residual>, f64) {
    let share = (MOST_ROWS as f64 / all.clone().count() as f64).min(1.0);
    // The lot's last digits, since its first also place a zero among its ties.
    let kept = all.filter(|residual| (residual.lot * 1024.0).fract() < share);
    (kept.collect(), (worth / share).min(1.0))
}

fn rows<'a>(residuals: &[&'a Residual]) -> Vec<&'a [f32]> {
    residuals.iter().map(|residual| &residual.row[..]).collect()
}

/// The shape of each side, drawn towards that of both, and that towards the assumed one.
fn sides(errors: &[f64], worth: f64) -> Sides {
    let shrunk = |keep: &(dyn Fn(f64) -> bool + Sync), prior: &Shape, prior_worth: f64| {
        let kept = errors.iter().filter(|&&error| keep(error));
        let mirrored: Vec<f64> = kept.flat_map(|&error| [error, -error]).collect();
        // An extreme error seldom lasts, so a tail has more evidence than the scale has.
        let count = mirrored.len() as f64;
        let evidence = 0.5 * worth * count;
        Shape::fit(mirrored, worth.sqrt() * count)
            .towards(prior, prior_worth / (prior_worth + evidence))
    };
    let both = shrunk(&|_| true, &Shape::fit(Vec::new(), 0.0), SHAPE_WORTH);
    let side = |sign: f64| shrunk(&|error| sign * error >= 0.0, &both, SIDE_WORTH);
    Sides(parallel::join(|| side(-1.0), || side(1.0)).into())
}
