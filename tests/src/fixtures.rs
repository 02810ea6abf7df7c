//! A small model file of each kind, which every later version must load and predict alike from.

use std::ops::ControlFlow;
use std::path::PathBuf;

use lagwise::io::Input;
use lagwise::prelude::*;
use lagwise::reconcile::Method;
use lagwise::workflow::{Dataset, ModelName, ModelSpec, TreeKind, TreeModel, TreeSpec};
use lagwise::{AnyForecaster, Result};

/// The folder of the files of a format version: `NAME.model`, and its predictions in `NAME.txt`.
pub fn folder(version: u8) -> PathBuf {
    crate::in_repository(&format!("tests/fixtures/v{version}"))
}

/// Two short quarterly series with a known number and a static category, and two future rows each.
fn table() -> Input {
    let mut text = "id,time,y,price,size\n".to_owned();
    for (id, size, level) in [("a", "small", 10), ("b", "large", 50)] {
        for step in 0..18 {
            let price = 1 + step * step % 3;
            let sold = level + step + [0, 6, 3, 9][step % 4] + step * step % 5 - 2 * price;
            let sold = if step < 16 { sold.to_string() } else { String::new() };
            text += &format!("{id},{}-Q{},{sold},{price},{size}\n", 2020 + step / 4, 1 + step % 4);
        }
    }
    Input::bytes("table.csv", text)
}

/// Each fixture's name and content, fitted now.
pub fn fit_all() -> Result<Vec<(String, Vec<u8>)>> {
    let data = Dataset::read(&Reader::default().known(["price"]), table())?;
    let task = Task::horizon(2).quantiles([0.1, 0.9]);
    let mut files = Vec::new();
    for &name in ModelName::NAMES {
        let settings = match name {
            "auto" => "effort = 'fast'",
            "gbm" | "extra-trees" => "learner = { trees = 3, min-leaf = 5 }",
            _ => "",
        };
        let spec = ModelSpec::from_toml(&format!("model = '{name}'\n{settings}"))?;
        files.push((name.to_owned(), spec.fit(&data, &task)?.to_bytes()?));
    }
    for (name, model) in wrappers()? {
        files.push((name.to_owned(), model.fit(&data.panel, &task)?.to_bytes()?));
    }
    for (name, kind) in [("trees-gbm", TreeKind::Gbm), ("trees-forest", TreeKind::Forest)] {
        let spec = TreeSpec { target: "price".into(), kind, ..TreeSpec::default() };
        let spec = spec.learner_from_toml("trees = 3\nmin-leaf = 5")?;
        let model =
            spec.fit(&spec.read(&Reader::default(), table())?, &|_, _| ControlFlow::Continue(()))?;
        files.push((name.to_owned(), model.to_bytes()?));
    }
    Ok(files)
}

/// The models that only the library makes.
fn wrappers() -> Result<[(&'static str, AnyForecaster); 5]> {
    let hierarchy = Hierarchy::from_parents([("a", "total"), ("b", "total")])?;
    let recursive = Recursive::new(Linear::default()).features([lookback(2)]);
    Ok([
        ("conformal", Conformal::new(Drift).boxed()),
        ("ensemble", Ensemble::default().with(1.0, Naive).with(2.0, Drift).boxed()),
        ("reconciled", Reconciled::new(Naive, hierarchy, Method::Variance).boxed()),
        ("transformed", recursive.transform(Transform::Log).boxed()),
        (
            "tuned",
            Tuned::grid(|pick| SeasonalNaive::default().season(pick.one_of("season", [1, 4])))
                .boxed(),
        ),
    ])
}

/// Everything that the fixture of this name predicts.
pub fn predict(name: &str, bytes: &[u8]) -> Result<Vec<f64>> {
    if name.starts_with("trees-") {
        let model = TreeModel::from_bytes(bytes)?;
        return model.predict(&model.read(&Reader::default(), table())?);
    }
    let forecast = Fitted::from_bytes(bytes)?.predict()?;
    Ok([forecast.points(), forecast.quantiles()].concat())
}
