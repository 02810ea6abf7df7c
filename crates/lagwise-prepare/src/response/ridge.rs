//! The regression of a series' seasonal differences on those of the terms, and its cross-validation.
//!
//! In differences, two unrelated trends or seasons do not look related.

use lagwise_core::Series;
use lagwise_core::internal::parallel;
use lagwise_regress::linalg::Symmetric;
use ndarray::{Array1, Array2, Axis, s};
use serde::{Deserialize, Serialize};

use super::basis::{Basis, Span, window};
use crate::robust::{mean, penalty, quantile};

/// Neighbouring rows say much the same, so a series gives about this many at most.
const MOST_ROWS: usize = 6000;
const FEWEST_ROWS: usize = 8;
/// The stretches of each series that are held out in turn.
const FOLDS: usize = 4;
/// The penalties that are tried, as shares of a term's sum of squares in the usual series.
const PENALTIES: [f64; 4] = [0.003, 0.03, 0.3, 3.0];
/// The least share of the held-out differences' variance that the curves must explain.
const LEAST_EXPLAINED: f64 = 0.02;
/// A series with zeros has this share of its mean added, so that it has logarithms.
const PADDING: f64 = 0.25;
/// So that a spike cannot bend a curve, differences are kept within so many times this quantile of their sizes.
const CLIP: (f64, f64) = (1.5, 0.98);
/// With so many cycles of the longest season, its pattern is taken out of the differences.
const CYCLES: usize = 8;

/// For each fold, the products of the terms and two targets: the values, and then their logarithms.
pub(super) struct Moments {
    folds: Vec<Array2<f64>>,
    /// About how many independent rows they hold.
    worth: f64,
    is_signed: bool,
}

/// What the targets are divided by.
fn level(series: Series<'_>) -> f64 {
    mean(series.values()[window(series)].iter().map(|value| value.abs()))
}

impl Moments {
    pub(super) fn of(basis: &Basis, series: Series<'_>, spans: &[Span]) -> Option<Self> {
        let (positions, level, lag) = (window(series), level(series), basis.lag);
        let values: Vec<f64> =
            series.values()[positions.clone()].iter().map(|value| value / level).collect();
        // Evenly in time, but in step with no season.
        let share = MOST_ROWS as f64 / values.len() as f64;
        let is_drawn = |at: usize| (at as f64 * std::f64::consts::GOLDEN_RATIO).fract() < share;
        let rows: Vec<usize> = (lag..values.len())
            .filter(|&at| is_drawn(at) && (values[at] - values[at - lag]).is_finite())
            .collect();
        if rows.len() < FEWEST_ROWS {
            return None;
        }
        let longest = series.panel().seasons().last().copied();
        let period = longest.filter(|&period| period > lag && rows.len() / period >= CYCLES);
        let phases: Vec<usize> = rows.iter().map(|at| at % period.unwrap_or(1)).collect();
        let (mut cells, mut tallies) = (Vec::new(), vec![(0.0, 0.0); period.unwrap_or(1)]);
        let mut add = |column: &[f64], is_clipped: bool| {
            let mut changes: Vec<f64> =
                rows.iter().map(|&at| column[at] - column[at - lag]).collect();
            tallies.fill((0.0, 0.0));
            for (&phase, change) in phases.iter().zip(&changes) {
                tallies[phase] = (tallies[phase].0 + change, tallies[phase].1 + 1.0);
            }
            for (&phase, change) in phases.iter().zip(&mut changes) {
                *change -= tallies[phase].0 / tallies[phase].1;
            }
            let sizes = changes.iter().map(|change| change.abs());
            let bound = if is_clipped { CLIP.0 * quantile(sizes, CLIP.1) } else { f64::MAX };
            cells.extend(changes.iter().map(|change| change.max(-bound).min(bound)));
        };
        basis.each_term(series, spans, positions, |term| add(term, false));
        let is_signed = values.iter().any(|&value| value < 0.0);
        let padding = if is_signed || values.contains(&0.0) { PADDING } else { 0.0 };
        let logs: Vec<f64> = values.iter().map(|value| (value.max(0.0) + padding).ln()).collect();
        add(&values, true);
        add(&logs, true);
        let columns = Array2::from_shape_vec((cells.len() / rows.len(), rows.len()), cells).ok()?;
        let products = |fold: usize| {
            let part =
                columns.slice(s![.., fold * rows.len() / FOLDS..(fold + 1) * rows.len() / FOLDS]);
            part.dot(&part.t())
        };
        Some(Self {
            folds: parallel::map(0..FOLDS, products),
            worth: (rows.len() as f64).min(values.len() as f64 / (lag as f64).sqrt()),
            is_signed,
        })
    }

    /// The shares of the variance that runs of terms of these `widths` each give alone.
    pub(super) fn shares(
        &self,
        coefficients: &[f64],
        widths: impl Iterator<Item = usize>,
    ) -> Vec<f64> {
        let (products, mut end) = (self.without(None), 0);
        let variance = |width: usize| {
            end += width;
            let own = ndarray::aview1(&coefficients[end - width..end]);
            own.dot(&products.slice(s![end - width..end, end - width..end]).dot(&own))
        };
        let variances: Vec<f64> = widths.map(variance).collect();
        variances.iter().map(|variance| variance / variances.iter().sum::<f64>()).collect()
    }

    fn without(&self, fold: Option<usize>) -> Array2<f64> {
        let kept = self.folds.iter().enumerate().filter(|(index, _)| Some(*index) != fold);
        kept.fold(Array2::zeros(self.folds[0].dim()), |sum, (_, products)| sum + products)
    }
}

/// For both targets, the `β` that minimises `|t − X β|² + Σ penalty (β − prior)²`.
fn ridge(
    products: &Array2<f64>,
    penalties: &Array1<f64>,
    prior: &Array2<f64>,
) -> Option<Array2<f64>> {
    let terms = penalties.len();
    let (gram, cross) =
        (products.slice(s![..terms, ..terms]), products.slice(s![..terms, terms..]));
    let system = Symmetric::new((&gram + &Array2::from_diag(penalties)).view()).ok()?;
    Some(prior + &system.solve_columns((&cross - &gram.dot(prior)).view()).ok()?)
}

/// The coefficients of all series at once.
fn pooled(series: &[Array2<f64>], penalties: &Array1<f64>) -> Option<Array2<f64>> {
    let total = series.iter().cloned().reduce(|sum, products| sum + products)?;
    ridge(&total, penalties, &Array2::zeros((penalties.len(), 2)))
}

/// What the series of a panel share.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Shared {
    pub(super) is_ratio: bool,
    pub(super) explained: f64,
    coefficients: Vec<f64>,
    penalties: Vec<f64>,
}

impl Shared {
    /// The form and the penalty that explain the most of held-out stretches; nothing if that is little.
    pub(super) fn choose(sample: &[Moments]) -> Option<Self> {
        let whole: Vec<_> = sample.iter().map(|series| series.without(None)).collect();
        let terms = whole.first()?.nrows() - 2;
        let squares =
            whole.iter().fold(Array1::<f64>::zeros(terms + 2), |sum, one| sum + one.diag());
        // A term that hardly moves is held as firmly as a hundredth of the mean one.
        let least = 0.01 * squares.slice(s![..terms]).mean()?;
        let usual = squares.slice(s![..terms]).mapv(|sum| sum.max(least) / sample.len() as f64);

        let held_out = |(strength, fold): (f64, usize)| {
            let penalties = strength * &usual;
            let seen: Vec<_> = sample.iter().map(|series| series.without(Some(fold))).collect();
            let (shared, mut errors) = (pooled(&seen, &penalties)?, [0.0; 2]);
            for (series, seen) in sample.iter().zip(&seen) {
                let own = ridge(seen, &penalties, &shared)?;
                for (form, error) in errors.iter_mut().enumerate() {
                    let mut weights = own.column(form).to_vec();
                    weights.extend([[-1.0, 0.0], [0.0, -1.0]][form]);
                    let weights = Array1::from(weights);
                    *error += weights.dot(&series.folds[fold].dot(&weights));
                }
            }
            Some(errors)
        };
        let trials = PENALTIES.map(|strength| (0..FOLDS).map(move |fold| (strength, fold)));
        let trials: Vec<(f64, usize)> = trials.into_iter().flatten().collect();
        let errors: Vec<[f64; 2]> =
            parallel::map(trials, held_out).into_iter().collect::<Option<_>>()?;
        let forms = if sample.iter().any(|series| series.is_signed) { 0..1 } else { 0..2 };
        let candidates = errors.chunks(FOLDS).zip(PENALTIES).flat_map(|(folds, strength)| {
            let error = move |form: usize| folds.iter().map(|errors| errors[form]).sum::<f64>();
            let squares = &squares;
            forms.clone().map(move |form| (error(form) / squares[terms + form], strength, form))
        });
        let (left, strength, form) = candidates
            .filter(|(left, ..)| left.is_finite())
            .min_by(|left, right| left.0.total_cmp(&right.0))?;
        let left = left.max(0.0);
        let evidence = -0.5 * left.ln() * sample.iter().map(|series| series.worth).sum::<f64>();
        let is_worth_it = 1.0 - left >= LEAST_EXPLAINED && evidence >= penalty(2 * PENALTIES.len());
        if !is_worth_it {
            return None;
        }
        let penalties = strength * &usual;
        let coefficients = pooled(&whole, &penalties)?.column(form).to_vec();
        Some(Self {
            is_ratio: form == 1,
            explained: 1.0 - left,
            coefficients,
            penalties: penalties.to_vec(),
        })
    }

    /// One series' coefficients: in its own units, or of its logarithm.
    pub(super) fn coefficients(&self, own: Option<&Moments>, series: Series<'_>) -> Vec<f64> {
        let (shared, penalties) =
            (Array1::from(self.coefficients.clone()), self.penalties.clone().into());
        let fits = |products: &Array2<f64>| {
            [products.nrows() - 2; 2] == [shared.len(), self.penalties.len()]
        };
        let own = own.map(|moments| moments.without(None)).filter(fits).and_then(|products| {
            let prior = ndarray::stack(Axis(1), &[shared.view(); 2]).ok()?;
            Some(
                ridge(&products, &penalties, &prior)?.column(usize::from(self.is_ratio)).to_owned(),
            )
        });
        (own.unwrap_or(shared) * if self.is_ratio { 1.0 } else { level(series) }).to_vec()
    }
}
