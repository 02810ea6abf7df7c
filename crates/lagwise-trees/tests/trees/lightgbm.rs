//! Imported models against LightGBM's own answers, which `fixtures/make.py` wrote.

use lagwise_trees::{GbmModel, Predictor};
use ndarray::Array2;

use crate::sample::{assert_close, reload};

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
    for name in ["categories", "tweedie", "linear", "forest", "constant"] {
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
fn shap_values_are_lightgbms() {
    let model = GbmModel::from_lightgbm(&fixture("categories").replace('\n', "\r\n")).unwrap();
    assert_close(model.shap(&rows()).unwrap().as_slice().unwrap(), &numbers("shap"), 1e-12);
}

#[test]
fn errors_name_the_cause() {
    let text = fixture("categories");
    for (damaged, cause) in [
        ("{\"name\": \"tree\"}".to_owned(), "first line"),
        (text[..text.len() / 2].to_owned(), "cut short"),
        (
            text.replace("objective=regression", "objective=binary sigmoid:1"),
            "line 7: `objective` is \"binary\"",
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
    for text in [fixture("categories"), fixture("linear")] {
        for (at, _) in text.match_indices([' ', '=']) {
            match GbmModel::from_lightgbm(&format!("{}9{}", &text[..=at], &text[at + 1..])) {
                Ok(model) => assert_eq!(model.predict(&rows()).unwrap().len(), 11),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 50);
}
