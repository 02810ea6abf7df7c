//! `--cumulative`, `--paths` and `--hierarchy`.

use super::*;

const TREE: &str = "id,parent\na,small\nb,small\nsmall,total\nc,total\n";

/// Checks that the rows of `a`, `b`, `c`, `small` and `total`, so many of each, add up.
#[track_caller]
fn assert_adds_up(values: &[f64], steps: usize) {
    let [a, b, c, small, total] = values.chunks(steps).collect::<Vec<_>>()[..] else {
        panic!("{values:?}")
    };
    for step in 0..steps {
        assert_near(&[small[step], total[step]], &[a[step] + b[step], small[step] + c[step]], 1e-9);
    }
}

#[test]
fn totals_are_the_same_saved_or_not() {
    let folder = Folder::new(shops(120));
    for model in ["ets", "linear"] {
        let options = format!("data.csv --horizon 5 --model {model} --quantiles 0.9");
        let steps = folder.run(&format!("forecast {options}"));
        let totals = folder.run(&format!("forecast {options} --cumulative"));
        let sum = |table: &str, name: &str| numbers(table, name)[10..].iter().sum::<f64>();
        assert_near(&numbers(&totals, "forecast")[14..], &[sum(&steps, "forecast")], 1e-9);
        assert!(
            (sum(&steps, "forecast")..sum(&steps, "q0.9")).contains(&numbers(&totals, "q0.9")[14])
        );
        folder.run(&format!("fit {options} --output saved.model"));
        assert_eq!(folder.run("predict saved.model --cumulative"), totals);
    }
}

#[test]
fn paths_are_written_in_parts_as_one_table_and_too_many_are_refused() {
    let folder = Folder::new(shops(60));
    let forecast = "forecast data.csv --horizon 100 --model seasonal-naive";
    let steps = folder.run(&format!("{forecast} --paths 900 --paths-output paths.csv"));
    let paths = folder.read("paths.csv");
    assert_eq!((header(&steps), header(&paths)), ("id,time,forecast", "id,time,path,value"));
    let numbered = numbers(&paths, "path");
    assert!(numbered.len() == 270_000 && numbered.is_sorted() && numbered[269_999] == 900.0);
    assert_eq!(cells(&paths, "time")[269_700..], cells(&steps, "time"));

    folder.refuses(
        &format!("{forecast} --paths 9000000 --paths-output many.csv"),
        &["paths' values"],
    );
    assert!(!folder.path("many.csv").exists());
    folder.run("fit data.csv --horizon 2 --model naive --output points.model");
    folder.refuses(
        "predict points.model --paths 2 --paths-output paths.csv",
        &["fitted with quantiles"],
    );
}

#[test]
fn a_hierarchy_adds_up_in_points_and_paths_from_its_leaves_alone() {
    let folder = Folder::new(shops(120))
        .with("tree.csv", TREE)
        .with("newer.csv", shops(121))
        .with("plan.csv", "id,time\na,2024-05-02\nb,2024-05-02\nc,2024-05-02\n")
        .with("mint.toml", "reconcile = 'structural'");
    for options in ["", "--config mint.toml"] {
        folder.run(&format!("fit data.csv --horizon 3 --model theta --hierarchy tree.csv --quantiles 0.1,0.9 --output tree.model {options}"));
        let forecast =
            folder.run("predict tree.model --data newer.csv --paths 4 --paths-output paths.csv");
        assert!(cells(&forecast, "time").chunks(3).all(|times| times[0] == "2024-05-01"));
        assert_adds_up(&numbers(&forecast, "forecast"), 3);
        numbers(&folder.read("paths.csv"), "value")
            .chunks(15)
            .for_each(|path| assert_adds_up(path, 3));
        assert_adds_up(
            &numbers(&folder.run("predict tree.model --future plan.csv --cumulative"), "forecast"),
            1,
        );
    }
}

#[test]
fn a_backtest_tells_coverage_by_step_phase_size_and_depth() {
    let folder = Folder::new(shops(120)).with("tree.csv", TREE);
    let scores = folder.run("backtest data.csv --horizon 7 --model ets --quantiles 0.1,0.9 --hierarchy tree.csv --report report.html");
    for start in ["step ", "4 to 7 ", "phase ", "Sun ", "forecast ", "depth "] {
        assert!(scores.lines().any(|line| line.starts_with(start)), "{start}\n{scores}");
    }
    assert!(folder.read("report.html").contains(">Sun<"));
}

#[test]
fn reconciling_a_file_leaves_a_bound_of_zero_at_zero_and_none_below() {
    for total in [9, 12] {
        let base =
            format!("id,time,forecast,q0.1,q0.9\nA,1,0.5,0,2\nB,1,10,0.1,14\nT,1,{total},6,16\n");
        let folder = Folder::new(base).with("tree.csv", "id,parent\nA,T\nB,T\n");
        let coherent = folder.run("reconcile data.csv --hierarchy tree.csv --method ols");
        let shift = (f64::from(total) - 10.5) / 3.0;
        assert_near(&numbers(&coherent, "q0.1"), &[0.0, 0.1 + 0.02 * shift, 6.0 - shift], 1e-12);
        assert_near(&numbers(&coherent, "q0.9"), &[2.0 + shift, 14.0 + shift, 16.0 - shift], 1e-12);
    }
}
