//! Exports, and imported models against LightGBM's own answers, which `fixtures/make.py` wrote.

use lagwise_trees::{ExtraTrees, Gbm, GbmModel, Loss, Predictor};
use ndarray::Array2;

use crate::sample::{Sample, assert_close, reload};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/trees/fixtures/{name}.txt",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn numbers(name: &str) -> Vec<f64> {
    fixture(name).split_whitespace().map(|word| word.parse().unwrap()).collect()
}

fn rows() -> Array2<f64> {
    Array2::from_shape_vec((11, 3), numbers("rows")).unwrap()
}

#[test]
fn predictions_are_lightgbms() {
    for name in ["categories", "tweedie", "linear", "forest", "constant", "binary", "continued"] {
        let model = reload(&GbmModel::from_lightgbm(&fixture(name)).unwrap());
        let mut expected = numbers(&format!("{name}.predictions"));
        // LightGBM's linear leaves turn an infinite input into an infinite prediction; ours do not.
        expected.retain(|value| value.is_finite());
        let singly: Vec<f64> =
            numbers("rows").chunks(3).map(|row| model.predict_row(row).unwrap()).collect();
        assert_eq!(model.predict(&rows()).unwrap(), singly, "{name}");
        assert_close(&singly[..expected.len()], &expected, 1e-12);
    }
}

#[test]
fn probabilities_of_several_classes_are_lightgbms() {
    for name in ["multiclass", "one-against-all"] {
        let model = reload(&GbmModel::from_lightgbm(&fixture(name)).unwrap());
        let found = model.predict_probabilities(&rows()).unwrap();
        assert_close(found.as_slice().unwrap(), &numbers(&format!("{name}.predictions")), 1e-12);
    }
}

#[test]
fn shap_values_are_lightgbms() {
    for name in ["categories", "multiclass", "continued"] {
        let model = GbmModel::from_lightgbm(&fixture(name).replace('\n', "\r\n")).unwrap();
        let expected = numbers(&format!("{name}.shap"));
        assert_close(model.shap(&rows()).unwrap().as_slice().unwrap(), &expected, 1e-12);
    }
}

/// LightGBM itself loads exports in the tests of the Python package.
#[test]
fn an_export_reads_back_as_the_same_model() {
    let check = |text: String, expected: Array2<f64>, rows: &Array2<f64>| {
        let found = GbmModel::from_lightgbm(&text).unwrap().predict_outputs(rows.into()).unwrap();
        assert_close(found.as_slice().unwrap(), expected.as_slice().unwrap(), 1e-11);
    };
    for name in [
        "categories",
        "tweedie",
        "linear",
        "forest",
        "constant",
        "binary",
        "one-against-all",
        "continued",
    ] {
        let model = GbmModel::from_lightgbm(&fixture(name)).unwrap();
        check(
            model.to_lightgbm(&[]).unwrap(),
            model.predict_outputs((&rows()).into()).unwrap(),
            &rows(),
        );
    }
    let [mut sample, mut new] = [700, 300].map(|rows| Sample::mixed(rows).classed(3));
    for table in [&mut sample.table, &mut new.table] {
        table.column_mut(9).mapv_inplace(|code| if code == 0.0 { f64::NAN } else { code + 3.0 });
        table.column_mut(10).mapv_inplace(|code| code / 1e6);
    }
    let gbm = sample.fit(&Gbm::default().trees(5).loss(Loss::Softmax));
    let forest = sample.fit(&ExtraTrees::default().trees(3).loss(Loss::Softmax));
    let matrix = new.table().matrix;
    check(gbm.to_lightgbm(&[]).unwrap(), gbm.predict_outputs(matrix).unwrap(), &new.table);
    check(forest.to_lightgbm(&[]).unwrap(), forest.predict_outputs(matrix).unwrap(), &new.table);
}

#[test]
fn what_the_format_cannot_hold_is_named() {
    let (sample, gbm) = (Sample::mixed(500), Gbm::default().trees(5));
    for (text, cause) in [
        (
            sample.fit(&gbm).to_lightgbm(&[]),
            "which is not from 0 to 1048575, of the column \"Column_",
        ),
        (
            sample.fit(&gbm.loss(Loss::Quantiles(vec![0.1, 0.9]))).to_lightgbm(&[]),
            "several quantiles",
        ),
        (sample.fit(&ExtraTrees::default().trees(1).loss(Loss::L1)).to_lightgbm(&[]), "median"),
    ] {
        let message = text.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn errors_name_the_cause() {
    let text = fixture("categories");
    for (damaged, cause) in [
        ("{\"name\": \"tree\"}".to_owned(), "first line"),
        (text[..text.len() / 2].to_owned(), "cut short"),
        (
            text.replace("objective=regression", "objective=lambdarank"),
            "line 7: `objective` is \"lambdarank\"",
        ),
        (text.replacen("leaf_value=", "leaf_value=1 ", 1), "`leaf_value` has 8 values, not 7"),
        (text.replacen("threshold=", "threshold=x", 1), "`threshold` cannot be \"x"),
        (text.replacen("left_child=", "left_child=9", 1), "do not form a tree"),
    ] {
        let message = GbmModel::from_lightgbm(&damaged).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_changed_digit_never_panics() {
    let mut refused = 0;
    for text in ["categories", "linear", "multiclass"].map(fixture) {
        for (at, _) in text.match_indices([' ', '=']) {
            match GbmModel::from_lightgbm(&format!("{}9{}", &text[..=at], &text[at + 1..])) {
                Ok(model) => {
                    assert_eq!(model.predict_outputs((&rows()).into()).unwrap().nrows(), 11)
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 50);
}
