use lagwise_regress::smartcore::linear::ridge_regression::{
    RidgeRegression, RidgeRegressionParameters,
};
use lagwise_regress::{Clustered, KMeans, Linear, Predictor, Regressor, Smartcore, Table, Targets};
use ndarray::{Array2, array, s};

use crate::{assert_close, fit, noise, reload};

fn ridge(alpha: f64) -> impl Regressor {
    let parameters = RidgeRegressionParameters::default().with_alpha(alpha);
    Smartcore::<RidgeRegression<f64, f64, _, _>, _>::new(parameters)
}

/// Two groups that are far apart in column 0, each with its own slope on column 1.
fn two_regimes() -> (Array2<f64>, Vec<f64>) {
    let mut rows = noise(80, 2, 1);
    rows.slice_mut(s![1..;2, 0]).mapv_inplace(|cell| cell + 50.0);
    let targets = (0..80).map(|row| rows[[row, 1]] * [3.0, -2.0][row % 2]).collect();
    (rows, targets)
}

#[test]
fn smartcore_agrees_with_our_ridge_despite_constant_and_empty_columns() {
    let (mut rows, targets) = (noise(40, 4, 1), noise(40, 1, 2).column(0).to_vec());
    rows.column_mut(1).fill(7.0);
    rows.column_mut(2).fill(f64::NAN);
    let expected = fit(Linear::ridge(3.0), &rows, &targets);
    let found = fit(ridge(3.0), &rows, &targets);
    rows[[0, 3]] = f64::NAN;
    assert_close(&found.predict(&rows).unwrap(), &expected.predict(&rows).unwrap(), 1e-9);
    assert_eq!(ridge(3.0).name(), "RidgeRegression");
}

#[test]
fn smartcore_gets_categories_unordered_and_no_constant_table() {
    let rows = array![[1.0], [2.0], [3.0], [1.0], [2.0], [3.0]];
    let targets = [5.0, 0.0, 9.0, 5.0, 0.0, 9.0];
    let model =
        ridge(1e-9).fit(Table::new(&rows).categorical(&[0]), &Targets::new(&targets)).unwrap();
    assert_close(&model.predict(&rows).unwrap(), &targets, 1e-6);
    let constant = fit(ridge(1.0), &array![[1.0], [1.0]], &[2.0, 4.0]);
    assert_eq!(constant.predict(&array![[8.0]]).unwrap(), [3.0]);
}

#[test]
fn smartcore_refuses_weights_that_it_would_ignore() {
    let targets = Targets::new(&[1.0, 2.0, 3.0]).weights(&[0.0, 1.0, 2.0]);
    let error = ridge(1.0).fit(Table::new(&noise(3, 1, 1)), &targets).err().unwrap();
    assert!(error.to_string().contains("weight in row 2 is 2"), "{error}");
}

#[test]
fn k_means_does_not_depend_on_units_and_copes_with_few_distinct_rows() {
    let rows = two_regimes().0 * array![1e-9, 1e9];
    let clusters = reload(&KMeans::new(2).fit(&rows).unwrap());
    assert_eq!(clusters.assign(&rows).unwrap(), [0, 1].repeat(40));
    let repeats = array![[1.0], [1.0], [4.0], [1.0], [4.0]];
    assert_eq!(KMeans::new(4).fit(&repeats).unwrap().count(), 2);
    assert_eq!(KMeans::new(4).fit(&Array2::<f64>::ones((9, 2))).unwrap().count(), 1);
}

#[test]
fn one_model_a_cluster_learns_each_regime() {
    let (rows, targets) = two_regimes();
    let clustered = Clustered::one_each(Linear::default(), KMeans::new(2).columns([0]));
    assert_close(&reload(&fit(clustered, &rows, &targets)).predict(&rows).unwrap(), &targets, 1e-9);
}

#[test]
fn the_cluster_as_a_feature_gives_each_regime_a_level() {
    let (rows, targets) = (two_regimes().0, [1.0, 9.0].repeat(40));
    let clustered = Clustered::as_feature(Linear::default(), KMeans::new(2).columns([0]));
    assert_close(&fit(clustered, &rows, &targets).predict(&rows).unwrap(), &targets, 1e-4);
}
