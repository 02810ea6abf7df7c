//! MinT against its dense textbook form.

use lagwise_reconcile::{Hierarchy, Method, Reconciler};
use lagwise_regress::linalg::{Symmetric, solve_symmetric};
use ndarray::{Array1, Array2, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{assert_close, forecast, residuals};

/// Six leaves in two crossed groupings, one of whose groups repeats a leaf.
struct Case {
    hierarchy: Hierarchy,
    /// Series by leaves.
    summing: Array2<f64>,
    base: Array1<f64>,
    errors: Array2<f64>,
}

impl Case {
    fn new(seed: u64, occasions: usize) -> Self {
        let mut pairs = vec![("leaf0".to_owned(), "only".to_owned())];
        for leaf in 0..6 {
            for group in [format!("row{}", leaf / 3), format!("column{}", leaf % 3)] {
                pairs.extend([(format!("leaf{leaf}"), group.clone()), (group, "total".into())]);
            }
        }
        let hierarchy = Hierarchy::from_parents(pairs).unwrap();
        let ids = hierarchy.ids();
        let summing = Array2::from_shape_fn((ids.len(), 6), |(node, leaf)| {
            f64::from(hierarchy.leaves_of(&ids[node]).unwrap().contains(&&*format!("leaf{leaf}")))
        });
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |rows, columns| {
            Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
        };
        let errors = summing.dot(&draw(6, occasions)) + draw(ids.len(), occasions) + 0.2;
        let base = draw(ids.len(), 1).remove_axis(Axis(1)) * 5.0 + 2.0;
        Self { hierarchy, summing, base, errors }
    }

    fn reconcile(&self, reconciler: &Reconciler, scale: f64) -> Vec<f64> {
        let ids = || self.hierarchy.ids().iter().map(String::as_str);
        let base = forecast(&ids().zip(&self.base * scale).collect::<Vec<_>>());
        let rows = ids().zip(self.errors.outer_iter());
        let rows: Vec<_> =
            rows.flat_map(|(id, row)| residuals(id, &(&row * scale).to_vec())).collect();
        let coherent = reconciler.reconcile(&base, &self.hierarchy, None, &rows).unwrap();
        coherent.points().iter().map(|point| point / scale).collect()
    }

    fn covariance(&self, method: &Method) -> Array2<f64> {
        match method {
            Method::Ols => Array2::eye(self.base.len()),
            Method::Structural => Array2::from_diag(&self.summing.sum_axis(Axis(1))),
            Method::Variance => Array2::from_diag(&self.errors.pow2().mean_axis(Axis(1)).unwrap()),
            _ => self.shrunk(),
        }
    }

    fn shrunk(&self) -> Array2<f64> {
        let (size, count) = (self.errors.nrows(), self.errors.ncols() as f64);
        let centred = &self.errors - self.errors.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
        let scores = &centred / centred.std_axis(Axis(1), 0.0).insert_axis(Axis(1));
        let (mut noise, mut signal) = (0.0, 0.0);
        for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let terms = &scores.row(i) * &scores.row(j);
            noise += terms.var(1.0) / count;
            signal += terms.mean().unwrap().powi(2);
        }
        let (sample, shrinkage) = (centred.dot(&centred.t()), (noise / signal).min(1.0));
        Array2::from_diag(&sample.diag()) * shrinkage + sample * (1.0 - shrinkage)
    }

    /// The nearest coherent values with only these leaves free, their distance, and their least leaf.
    fn nearest(&self, covariance: &Symmetric, leaves: &[usize]) -> (Array1<f64>, f64, f64) {
        let summing = self.summing.select(Axis(1), leaves);
        let weighted = covariance.solve_columns(summing.view()).unwrap().reversed_axes();
        let leaves =
            solve_symmetric(weighted.dot(&summing).view(), weighted.dot(&self.base).view())
                .unwrap();
        let moves = summing.dot(&leaves) - &self.base;
        let distance = moves.dot(&covariance.solve(moves.view()).unwrap());
        (moves + &self.base, distance, leaves.fold(0.0, |least, &leaf| leaf.min(least)))
    }
}

const METHODS: [Method; 4] = [Method::Ols, Method::Structural, Method::Variance, Method::Shrink];

#[test]
fn every_weighting_matches_with_fewer_or_more_residuals_than_series() {
    for (case, method) in
        [8, 40].iter().flat_map(|&count| METHODS.map(|method| (Case::new(1, count), method)))
    {
        let covariance = Symmetric::new(case.covariance(&method).view()).unwrap();
        let expected = case.nearest(&covariance, &[0, 1, 2, 3, 4, 5]).0.to_vec();
        for scale in [1.0, 1e-200, 1e200] {
            assert_close(&case.reconcile(&method.clone().into(), scale), &expected, 1e-10);
        }
    }
}

#[test]
fn non_negative_forecasts_are_the_best_of_every_choice_of_zero_leaves() {
    let mut with_zeros = 0;
    for (case, method) in
        (0..6).flat_map(|seed| METHODS.map(|method| (Case::new(seed, 10), method)))
    {
        let covariance = Symmetric::new(case.covariance(&method).view()).unwrap();
        let choices =
            (0..64).map(|bits| Vec::from_iter((0..6).filter(|leaf| bits >> leaf & 1 == 1)));
        let allowed =
            choices.map(|free| case.nearest(&covariance, &free)).filter(|found| found.2 >= 0.0);
        let best = allowed.min_by(|left, right| left.1.total_cmp(&right.1)).unwrap().0;
        let found = case.reconcile(&Reconciler::new(method).non_negative(true), 1.0);
        assert_close(&found, &best.to_vec(), 1e-9);
        with_zeros += usize::from(found.contains(&0.0));
    }
    assert!(with_zeros > 12);
}

#[test]
fn missing_and_constant_residuals_give_coherent_forecasts() {
    let mut case = Case::new(2, 6);
    case.errors.row_mut(0).fill(0.0);
    case.errors.row_mut(4).fill(3.0);
    case.errors.slice_mut(ndarray::s![5..8, ..5]).fill(f64::NAN);
    let found = case.reconcile(&Method::Shrink.into(), 1.0);
    assert_close(&[found[0], found[4]], &[case.base[0], case.base[4]], 1e-4);
    let leaves = ndarray::aview1(&found[3..9]);
    assert_close(&case.summing.dot(&leaves).to_vec(), &found, 1e-12);
}
