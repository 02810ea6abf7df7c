//! `reconcile`.

use super::*;

/// Reconciles forecasts of A, B and their total T, and gives the results in that order.
fn reconciled([a, b, total]: [f64; 3], options: &str) -> Vec<f64> {
    let residuals = "model,id,origin,time,forecast,actual
        ours,T,1,2,0,1\nours,T,2,3,0,-1\nours,A,1,2,0,1\nours,A,2,3,0,-1\nours,B,1,2,5,5\nours,B,2,3,5,5
        other,T,1,2,5,5\nother,T,2,3,5,5\nother,A,1,2,0,1\nother,A,2,3,0,-1\nother,B,1,2,0,1\nother,B,2,3,0,-1";
    let forecast = Folder::new(format!("id,time,forecast\nB,4,{b}\nT,4,{total}\nA,4,{a}\n"))
        .with("tree.csv", "id,parent\nT,\nA,T\nB,T\n")
        .with("history.csv", "id,time,y\nA,2,1\nA,3,1\nB,2,3\nB,3,3\n")
        .with("residuals.csv", residuals)
        .run(&format!("reconcile data.csv --hierarchy tree.csv --method {options}"));
    assert_eq!(cells(&forecast, "id"), ["A", "B", "T"]);
    numbers(&forecast, "forecast")
}

#[test]
fn each_method_matches_its_worked_example() {
    for (base, options, expected) in [
        ([5.0, 2.0, 9.0], "bottom-up", [5.0, 2.0, 7.0]),
        ([55.0, 50.0, 100.0], "top-down", [52.38, 47.62, 100.0]),
        ([55.0, 50.0, 100.0], "top-down --history history.csv", [25.0, 75.0, 100.0]),
        ([55.0, 50.0, 100.0], "ols", [53.33, 48.33, 101.67]),
        ([55.0, 50.0, 100.0], "structural", [53.75, 48.75, 102.5]),
        ([6.0, 4.0, 12.0], "variance --residuals residuals.csv", [7.0, 4.0, 11.0]),
        ([6.0, 4.0, 12.0], "variance --residuals residuals.csv --model other", [7.0, 5.0, 12.0]),
        ([10.0, 1.0, 2.0], "ols", [7.0, -2.0, 5.0]),
        ([10.0, 1.0, 2.0], "ols --non-negative", [6.0, 0.0, 6.0]),
    ] {
        assert_near(&reconciled(base, options), &expected, 0.01);
    }
}

#[test]
fn a_backtest_gives_the_residuals() {
    let folder = Folder::new(shops(60)).with("tree.csv", "id,parent\na,c\nb,c\n");
    folder.run("forecast data.csv --horizon 1 --model theta --quantiles 0.1,0.9 --output base.csv");
    folder.run("backtest data.csv --horizon 4 --model theta --forecasts errors.csv");
    let line = "reconcile base.csv --hierarchy tree.csv --method shrink";
    let coherent = folder.run(&format!("{line} --residuals errors.csv"));
    let points = numbers(&coherent, "forecast");
    assert_near(&[points[0] + points[1]], &points[2..], 1e-6);
    assert_eq!(header(&coherent), "id,time,forecast,q0.1,q0.9");
    folder.refuses(line, &["--residuals"]);
    folder.refuses(&format!("{line} --residuals errors.csv --model ets"), &["ets", "theta"]);
    folder
        .with("tree.csv", "id,parent\na,b\nb,c\nc,a\n")
        .refuses(&format!("{line} --residuals errors.csv"), &["cycle"]);
}
