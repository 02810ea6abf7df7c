//! Going on from a model, and back to its first trees.

use lagwise_trees::{Gbm, Loss, Predictor, Regressor, Table, Targets};

use crate::sample::{Sample, assert_close, column, reload};

#[test]
fn two_fits_in_a_row_are_one_fit() {
    let (amounts, classes) = (Sample::mixed(900), |count| Sample::mixed(900).classed(count));
    for (loss, sample) in [
        (Loss::L2, &amounts),
        (Loss::Tweedie(1.4), &amounts),
        (Loss::Quantiles(vec![0.2, 0.8]), &amounts),
        (Loss::Logistic, &classes(2)),
        (Loss::Softmax, &classes(3)),
    ] {
        let gbm = |trees| Gbm::default().loss(loss.clone()).leaves(6).trees(trees);
        let (whole, start) = (sample.fit(&gbm(7)), sample.fit(&gbm(3)));
        let longer =
            gbm(4).fit_from(&start, sample.table(), &Targets::new(&sample.targets)).unwrap();
        assert_close(&sample.predict(&longer), &sample.predict(&whole), 1e-9);
        assert_eq!(sample.predict(&whole.first(3)), sample.predict(&start));
        assert_eq!((longer.rounds(), longer.first(usize::MAX).rounds()), (7, 7));
    }
}

#[test]
fn old_trees_take_a_new_category_as_unseen_and_new_trees_learn_it() {
    let gbm = Gbm::default().trees(1).learning_rate(1.0).min_leaf(1);
    let (first, later) = (column(&[5.0, 7.0, 7.0]), column(&[1.0, 5.0, 7.0]));
    let start =
        gbm.fit(Table::new(&first).categorical(&[0]), &Targets::new(&[1.0, 9.0, 9.0])).unwrap();
    let targets = Targets::new(&[20.0, 1.0, 9.0]);
    let model =
        reload(&gbm.fit_from(&start, Table::new(&later).categorical(&[0]), &targets).unwrap());
    let many = column(&[1.0, 5.0, 7.0].repeat(9));
    assert_close(&model.predict(&later).unwrap(), &[20.0, 1.0, 9.0], 1e-9);
    assert_close(&model.predict(&many).unwrap(), &[20.0, 1.0, 9.0].repeat(9), 1e-9);
    assert_close(&model.first(1).predict(&later).unwrap(), &[9.0, 1.0, 9.0], 1e-9);
    assert_close(&[model.shap(&later).unwrap().row(0).sum()], &[20.0], 1e-9);
    assert_eq!(model.split_importance().len(), 1);
}

#[test]
fn another_link_other_columns_and_absurd_sizes_are_refused() {
    let (sample, narrow) = (Sample::mixed(50), Sample::numeric(50, 4, 9));
    let (start, targets) = (sample.fit(&Gbm::default()), Targets::new(&sample.targets));
    for (gbm, table, cause) in [
        (Gbm::default().loss(Loss::Poisson), sample.table(), "`loss` is Poisson"),
        (Gbm::default(), narrow.table(), "expected 11 columns, found 4"),
        (Gbm::default().trees(4_000_000_000), sample.table(), "from 0 to 1000000"),
    ] {
        let message = gbm.fit_from(&start, table, &targets).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
