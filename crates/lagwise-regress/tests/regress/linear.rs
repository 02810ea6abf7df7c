use std::ops::ControlFlow;

use lagwise_regress::{Error, Goal, Linear, LinearModel, Predictor, Regressor, Table, Targets};
use ndarray::{Array2, Axis, ShapeBuilder, array, s};

use crate::{assert_close, fit, noise, reload, save};

const NAN: f64 = f64::NAN;

/// Lags 1 to `lags` of each value but the first, missing before the start.
fn lag_table(values: &[f64], lags: usize) -> Array2<f64> {
    Array2::from_shape_fn((values.len() - 1, lags), |(row, back)| {
        row.checked_sub(back).map_or(NAN, |at| values[at])
    })
}

/// Two numbers (one with gaps), two categories, and a noisy target.
fn mixed(rows: usize) -> (Array2<f64>, Vec<f64>) {
    let mut table = noise(rows, 5, 7);
    table.slice_mut(s![.., 2..4]).mapv_inplace(|cell| (cell * 4.0).floor());
    let targets = table.dot(&array![2.0, -1.0, 0.5, 0.2, 1.0]).to_vec();
    table.slice_mut(s![..;9, 1]).fill(NAN);
    (table.slice(s![.., ..4]).to_owned(), targets)
}

#[test]
fn matches_worked_examples() {
    let (rows, targets) = (array![[1.0], [2.0], [3.0], [4.0]], [6.0, 5.0, 7.0, 10.0]);
    let plain = fit(Linear::least_squares(), &rows, &targets);
    assert_close(&[plain.intercept(0), plain.coefficients(0)[0]], &[3.5, 1.4], 1e-12);
    // A standardised column's squares sum to the number of rows, so this ridge halves the slope.
    let ridge = fit(Linear::ridge(4.0), &rows, &targets);
    assert_close(&[ridge.intercept(0), ridge.coefficients(0)[0]], &[5.25, 0.7], 1e-12);
}

#[test]
fn the_default_reproduces_a_flag_beside_lags() {
    let flags: Vec<f64> = noise(40, 1, 1).iter().map(|&draw| f64::from(draw > 0.0)).collect();
    let values: Vec<f64> = flags.iter().map(|flag| 10.0 + 5.0 * flag).collect();
    let mut rows = lag_table(&values, 7);
    rows.push_column(ndarray::aview1(&flags[1..])).unwrap();
    let mut future = rows.slice(s![20..23, ..]).to_owned();
    future.column_mut(7).assign(&array![0.0, 1.0, 0.0]);
    for (goal, categorical) in [(Goal::Mean, &[][..]), (Goal::Mean, &[7]), (Goal::Median, &[7])] {
        let table = Table::new(&rows).categorical(categorical);
        let model = Linear::default().fit(table, &Targets::new(&values[1..]).goal(goal)).unwrap();
        assert_close(&model.predict(&future).unwrap(), &[10.0, 15.0, 10.0], 1e-6);
    }
}

#[test]
fn collinear_lags_with_missing_starts_continue_a_trend_and_a_season() {
    let values: Vec<f64> = (0..60).map(|t| 3.0 * t as f64 + [5.0, -2.0, 9.0, 0.0][t % 4]).collect();
    let rows = lag_table(&values, 12);
    for linear in [Linear::default(), Linear::least_squares()] {
        let model = fit(linear, &rows.slice(s![..50, ..]).to_owned(), &values[1..51]);
        assert_close(&model.predict(rows.slice(s![50.., ..])).unwrap(), &values[51..], 1e-5);
    }
}

#[test]
fn the_default_is_steady_with_as_many_columns_as_rows() {
    let rows = noise(220, 19, 4);
    let targets = (&rows.column(0) + &noise(220, 1, 5).column(0)).to_vec();
    let error = |linear: Linear| {
        let model = fit(linear, &rows.slice(s![..20, ..]).to_owned(), &targets[..20]);
        let predicted = model.predict(&rows).unwrap();
        (20..220).map(|row| (predicted[row] - targets[row]).powi(2)).sum::<f64>()
    };
    assert!(error(Linear::default()) < error(Linear::least_squares()) / 2.0);
}

#[test]
fn a_missing_lag_is_estimated_from_its_own_series() {
    let wobble = noise(300, 3, 2);
    let cells = Array2::from_shape_fn((300, 3), |at| [10.0, 5000.0][at.0 % 2] + wobble[at]);
    let model =
        fit(Linear::default(), &cells.slice(s![.., ..2]).to_owned(), &cells.column(2).to_vec());
    let predicted = model.predict(&array![[10.0, NAN], [10.0, f64::INFINITY]]).unwrap();
    assert_close(&predicted, &[10.0, 10.0], 1.0);
}

#[test]
fn tables_with_nothing_to_learn_give_the_mean() {
    let rows = array![[0.1, NAN, f64::INFINITY], [0.1, NAN, 2.0], [0.1, NAN, NAN]];
    let model = fit(Linear::default(), &rows, &[1.0, 2.0, 6.0]);
    assert_close(&model.predict(&array![[9.0, 9.0, 9.0]]).unwrap(), &[3.0], 1e-12);
    let no_columns = Array2::zeros((2, 0));
    let model = fit(Linear::default(), &no_columns, &[1.0, 2.0]);
    assert_close(&model.predict(&no_columns).unwrap(), &[1.5, 1.5], 1e-12);
    assert_eq!(
        fit(Linear::default(), &array![[1.0]], &[4.0]).predict(&array![[7.0]]).unwrap(),
        [4.0]
    );
}

#[test]
fn weights_repeat_rows_and_a_weight_of_zero_removes_one() {
    let (mut rows, targets) = (noise(12, 2, 1), noise(12, 1, 2));
    rows.row_mut(0).fill(1e30);
    let weights: Vec<f64> = (0..12).map(|row| (row % 3) as f64).collect();
    let repeats: Vec<usize> = (0..12).flat_map(|row| vec![row; row % 3]).collect();
    let ridge = Linear::ridge(2.0);
    let weighted =
        ridge.fit(Table::new(&rows), &Targets::multiple(targets.view()).weights(&weights));
    let repeated_targets = targets.select(Axis(0), &repeats).column(0).to_vec();
    let repeated = fit(ridge, &rows.select(Axis(0), &repeats), &repeated_targets);
    assert_close(&weighted.unwrap().coefficients(0), &repeated.coefficients(0), 1e-12);
}

#[test]
fn several_outputs_equal_separate_fits() {
    let (rows, targets, ridge) = (noise(60, 3, 1), noise(60, 2, 2), Linear::ridge(1.0));
    for goal in [Goal::Mean, Goal::Median] {
        let prepared = ridge.prepare(Table::new(&rows)).unwrap();
        let together = prepared.fit(&Targets::multiple(targets.view()).goal(goal)).unwrap();
        for output in 0..targets.ncols() {
            let column = targets.column(output).to_vec();
            let alone = prepared.fit(&Targets::new(&column).goal(goal)).unwrap();
            assert_close(&together.coefficients(output), &alone.coefficients(0), 1e-9);
        }
    }
}

#[test]
fn a_prepared_table_follows_a_change_of_weights() {
    let ((rows, targets), linear) = (mixed(50), Linear::default());
    let prepared = linear.prepare(Table::new(&rows)).unwrap();
    for period in [2, 2, 3] {
        let weights: Vec<f64> = (0..50).map(|row| (row % period) as f64).collect();
        let targets = Targets::new(&targets).weights(&weights);
        assert_eq!(prepared.fit(&targets), linear.fit(Table::new(&rows), &targets));
    }
}

#[test]
fn categories_equal_columns_of_zeros_and_ones() {
    let (rows, targets) = mixed(200);
    let rows = rows.select(Axis(1), &[0, 2, 3]);
    let spread_out = Array2::from_shape_fn((200, 17), |(row, column)| match column {
        16 => rows[[row, 0]],
        _ => f64::from(rows[[row, 1 + column / 8]] == (column % 8) as f64 - 4.0),
    });
    let table = Table::new(&rows).categorical(&[1, 2]);
    let model = Linear::least_squares().fit(table, &Targets::new(&targets)).unwrap();
    let expected =
        fit(Linear::least_squares(), &spread_out, &targets).predict(&spread_out).unwrap();
    assert_close(&model.predict(&rows).unwrap(), &expected, 1e-7);
}

#[test]
fn thousands_of_crossed_levels_are_recovered_and_an_unseen_one_is_average() {
    let (draws, effects) = (noise(30_000, 2, 1), noise(3000, 2, 2));
    let rows = Array2::from_shape_fn((30_000, 3), |(row, column)| {
        [(row % 3000) as f64, ((draws[[row, 0]] + 1.0) * 500.0).floor(), draws[[row, 1]]][column]
    });
    let truth = |row: ndarray::ArrayView1<'_, f64>| {
        effects[[row[0] as usize, 0]] + effects[[row[1] as usize, 1]] + 2.0 * row[2]
    };
    let targets: Vec<f64> = rows.outer_iter().map(truth).collect();
    let table = Table::new(&rows).categorical(&[0, 1]);
    let model = Linear::default().fit(table, &Targets::new(&targets)).unwrap();
    assert_close(&model.predict(&rows).unwrap(), &targets, 1e-6);
    let average = effects.column(0).mean().unwrap() + effects[[5, 1]];
    assert_close(
        &model.predict(&array![[-7.0, 5.0, 0.0], [NAN, 5.0, 0.0]]).unwrap(),
        &[average; 2],
        1e-6,
    );
    // Each term is uniform, so its standard deviation is its half-width over the root of 3.
    assert_close(&model.importance().unwrap(), &[0.577, 0.577, 1.155], 0.03);
}

#[test]
fn threads_layout_and_scale_change_no_bit() {
    let (rows, targets) = mixed(9000);
    let predict = |rows: &Array2<f64>, targets: &[f64], goal, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (table, targets) =
            (Table::new(rows).categorical(&[2, 3]), Targets::new(targets).goal(goal));
        pool.install(|| Linear::default().fit(table, &targets).unwrap().predict(rows).unwrap())
    };
    let mut by_column = Array2::zeros(rows.dim().f());
    by_column.assign(&rows);
    for goal in [Goal::Mean, Goal::Median] {
        let expected = predict(&rows, &targets, goal, 1);
        assert_eq!(predict(&by_column, &targets, goal, 3), expected);
        for factor in [2f64.powi(30), 2f64.powi(-30), 2f64.powi(600)] {
            let scale =
                |values: &[f64]| values.iter().map(|value| value * factor).collect::<Vec<_>>();
            let scaled = &rows * &array![factor, factor, 1.0, 1.0];
            assert_eq!(predict(&scaled, &scale(&targets), goal, 2), scale(&expected));
        }
    }
}

#[test]
fn a_saved_model_is_the_same_and_a_damaged_one_never_panics() {
    let (rows, targets) = mixed(40);
    let table = Table::new(&rows).categorical(&[2]);
    let model = Linear::default().fit(table, &Targets::new(&targets)).unwrap();
    assert_eq!(reload(&model), model);
    let (bytes, mut refused) = (save(&model), 0);
    for (at, bit) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 4)]) {
        let mut damaged = bytes.clone();
        damaged[at] ^= bit;
        match ciborium::from_reader::<LinearModel, _>(&damaged[..]) {
            Ok(model) => assert_eq!(model.predict(&rows).unwrap().len(), 40),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0);
}

#[test]
fn bad_input_is_named() {
    let (rows, targets) = (array![[0.5], [1.0]], Targets::new(&[1.0, 2.0]));
    let message = |linear: Linear, table| linear.fit(table, &targets).unwrap_err().to_string();
    let table = Table::new(&rows);
    assert!(message(Linear::ridge(NAN), table).contains("`alpha` is NaN"));
    assert!(message(Linear::default().quantile(1.0), table).contains("`quantile` is 1"));
    assert!(
        message(Linear::default(), table.categorical(&[0])).contains("category in row 0 is 0.5")
    );
    let wide = Array2::<f32>::zeros((2, 5000));
    assert!(message(Linear::default(), Table::new(&wide)).contains("at most 4096"));
    let model = Linear::default().fit(table, &targets).unwrap();
    assert!(matches!(model.predict(&wide), Err(Error::Shape { .. })));
    let stopped = Targets::new(&[1.0, 2.0]).monitor(&|_, _| ControlFlow::Break(()));
    assert_eq!(Linear::default().fit(table, &stopped), Err(Error::Cancelled));
}
