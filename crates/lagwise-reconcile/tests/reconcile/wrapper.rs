use lagwise_core::{Forecast, Forecaster, Model, Panel, Result, Task, register_model};
use lagwise_eval::{Backtest, properties};
use lagwise_reconcile::{Hierarchy, Method, Reconciled, Reconciler, register_models};
use serde::{Deserialize, Serialize};

use crate::{assert_close, assert_refused, pair};

/// Forecasts each series' highest value, which does not add up.
#[derive(Clone, Serialize, Deserialize)]
struct Peak;

impl Forecaster for Peak {
    type Model = Self;

    fn name(&self) -> String {
        "peak".into()
    }

    fn learn(&self, _: &Panel, _: &Task) -> Result<Self> {
        Ok(Self)
    }

    fn gives_quantiles(&self) -> bool {
        true
    }
}

impl Model for Peak {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        Forecast::per_series(history, task, |series, slots| {
            let peak = series.values().iter().copied().fold(f64::NAN, f64::max);
            slots.point.fill(peak);
            let levels = task.levels.iter().cycle();
            slots
                .quantiles
                .iter_mut()
                .zip(levels)
                .for_each(|(slot, level)| *slot = peak * (0.5 + level));
            Ok(())
        })
    }
}

fn predict(forecaster: &impl Forecaster, panel: &Panel) -> Result<Forecast> {
    forecaster.fit(panel, &Task::horizon(1))?.predict()
}

#[test]
fn every_method_has_the_seven_properties() {
    register_models();
    register_model::<Peak>("peak");
    let leaves =
        ["trend", "season", "gaps", "late", "signed", "sparse", "constant", "zeros", "short"];
    let groups = ["x", "y", "z"];
    let pairs = leaves
        .into_iter()
        .zip(groups.into_iter().cycle())
        .chain(groups.map(|group| (group, "all")));
    let hierarchy = Hierarchy::from_parents(pairs).unwrap();
    let middle = Method::MiddleOut(hierarchy.at_depth(1));
    let methods =
        [Method::BottomUp, Method::TopDown, middle, Method::Ols, Method::Variance, Method::Shrink];
    let held = Reconciler::new(Method::Shrink).non_negative(true);
    for reconciler in methods.map(Reconciler::new).into_iter().chain([held]) {
        properties::check(&Reconciled::new(Peak, hierarchy.clone(), reconciler)).unwrap();
    }
}

#[test]
fn residuals_come_from_a_backtest_and_aggregates_are_forecast_if_the_panel_has_them() {
    let leaves = Panel::from_series([("A", [6.0, 1.0, 5.0]), ("B", [1.0, 6.0, 4.0])]).unwrap();
    let reconciled = Reconciled::new(Peak, pair(), Method::Variance).backtest(Backtest::rolling(1));
    // The errors -1, -2 and 2 share the gap between 6 + 6 and 9 as 1 : 4 : 4.
    let expected = [6.0 - 1.0 / 3.0, 6.0 - 4.0 / 3.0, 9.0 + 4.0 / 3.0];
    assert_close(predict(&reconciled, &leaves).unwrap().points(), &expected[..2], 1e-12);
    let all = pair().aggregate(&leaves).unwrap();
    assert_close(predict(&reconciled, &all).unwrap().points(), &expected, 1e-12);
}

#[test]
fn a_leaf_that_has_ended_or_is_too_short_is_noted() {
    let panel = Panel::from_series([("A", vec![1.0, 2.0, 3.0]), ("B", vec![5.0])]).unwrap();
    let forecast = predict(&Reconciled::new(Peak, pair(), Method::Ols), &panel).unwrap();
    assert_eq!(forecast.points(), [4.5, 5.0]);
    assert!(
        matches!(forecast.notes(), [note] if note.id == "B" && note.message.contains("end before"))
    );
    let shrunk = Reconciled::new(Peak, pair(), Method::Shrink);
    let short = predict(&shrunk, &panel.truncate(|_| 1)).unwrap();
    assert!(short.notes()[0].message.contains("too short to backtest"));
    assert_refused(
        predict(&shrunk, &Panel::from_values([1.0]).unwrap()),
        r#""y": it is not in the hierarchy"#,
    );
}
