use lagwise_regress::linalg::{Symmetric, least_squares, solve_symmetric};
use ndarray::{Array1, Array2, array};

use crate::{assert_close, noise};

#[test]
fn solves_whatever_the_units() {
    let units = array![1e-9, 1.0, 1e12];
    let plain = array![[4.0, 2.0, 0.0], [2.0, 5.0, 1.0], [0.0, 1.0, 3.0]];
    let matrix = Array2::from_shape_fn((3, 3), |(i, j)| plain[[i, j]] * units[i] * units[j]);
    let right = array![8.0, 15.0, 11.0] * &units;
    let solution = solve_symmetric(matrix.view(), right.view()).unwrap() * units;
    assert_close(&solution.to_vec(), &[1.0, 2.0, 3.0], 1e-12);
}

#[test]
fn solves_many_right_hand_sides() {
    let (root, expected) = (noise(30, 6, 1), noise(6, 4, 2));
    let matrix = root.t().dot(&root);
    let system = Symmetric::new(matrix.view()).unwrap();
    let found = system.solve_columns(matrix.dot(&expected).view()).unwrap();
    assert!((found - expected).abs().sum() < 1e-11);
}

#[test]
fn equal_columns_share_and_a_zero_column_gets_nothing() {
    let base = noise(50, 2, 3);
    let design = Array2::from_shape_fn((50, 4), |(row, column)| {
        [base[[row, 0]], base[[row, 0]], 0.0, base[[row, 1]]][column]
    });
    let target = base.dot(&array![6.0, -1.0]);
    let solution = least_squares(design.view(), target.view()).unwrap();
    assert_close(&solution.to_vec(), &[3.0, 3.0, 0.0, -1.0], 1e-5);
    assert_close(&design.dot(&solution).to_vec(), &target.to_vec(), 1e-12);
    assert_eq!(Symmetric::new(design.t().dot(&design).view()).unwrap().rank(), 2);
}

#[test]
fn least_squares_keeps_its_digits_on_powers_of_time() {
    let design = Array2::from_shape_fn((40, 6), |(row, power)| (row as f64).powi(power as i32));
    let solution = least_squares(design.view(), design.dot(&Array1::ones(6)).view()).unwrap();
    assert_close(&solution.to_vec(), &[1.0; 6], 1e-6);
}

#[test]
fn refuses_what_it_cannot_solve() {
    let right = array![1.0, 1.0];
    for (matrix, cause) in [
        (array![[1.0, 2.0], [2.0, 1.0]], "not positive semi-definite"),
        (array![[1.0, 0.0], [0.0, f64::NAN]], "must be finite"),
        (array![[1.0, 0.0]], "square"),
        (array![[1.0]], "right-hand side"),
    ] {
        let message = solve_symmetric(matrix.view(), right.view()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(solve_symmetric(Array2::zeros((0, 0)).view(), array![].view()).unwrap().is_empty());
}
