//! Bad input, and what a failure leaves behind.

use std::io::Read;
use std::process::Stdio;

use super::*;

#[test]
fn a_bad_file_is_named_with_its_line_and_cause() {
    let cases: [(&[u8], &[&str]); 6] = [
        (b"", &["empty"]),
        (b"id,time,y\n", &["no row"]),
        (b"id,time,y\na,1,2\na,2,many\n", &["line 3", "\"y\"", "many"]),
        (b"id,time,y\na,1,2\na,soon,3\n", &["line 3", "soon"]),
        (b"id,y\na,2\n", &["--time"]),
        (b"id,time,y\ncaf\xe9,1,2\n", &["--encoding"]),
    ];
    for (data, parts) in cases {
        Folder::new(data)
            .refuses("forecast data.csv --horizon 1", &[parts, &["data.csv"]].concat());
    }
}

#[test]
fn bad_options_are_explained() {
    let folder = Folder::new("time,sales,price\n1,2,3\n2,3,5\n").with("future.csv", "time\n3\n");
    for (options, parts) in [
        ("", ["--horizon", "--future"]),
        ("--horizon 1 --future future.csv", ["--horizon", "--future"]),
        ("--horizon 0", ["--horizon", "from 1"]),
        ("--horizon 999999999 --target sales", ["horizon", "limit"]),
        ("--horizon 1", ["--target", "price"]),
        ("--horizon 1 --target sale", ["did you mean", "sales"]),
        ("--horizon 1 --model tehta", ["similar", "'theta'"]),
        ("--horizon 1 --quantiles 10,90", ["10", "between 0 and 1"]),
        ("--horizon 1 --model ets --strategy direct", ["strategy", "gbm"]),
        ("--horizon 1 --model ets --effort best", ["effort", "auto"]),
        ("--horizon 1 --threads 0", ["--threads", "0"]),
        ("--horizon 1 --config absent.toml", ["absent.toml", "error"]),
    ] {
        folder.refuses(&format!("forecast data.csv {options}"), &parts);
    }
}

#[test]
fn a_configuration_is_refused_for_any_key_without_a_use() {
    for (config, part) in [
        ("modle = 'gbm'", "modle"),
        ("model = 'gbm'\nfeature = []", "features"),
        ("model = 'gbm'\n[learner]\ntress = 5", "tress"),
        ("model = 'gbm'\nfeatures = [{ kind = 'lag', step = 1 }]", "step"),
        ("model = 'gbm'\n[learner]\nmin-leaf = 5\nmin_leaf = 6", "twice"),
        ("model = 'ets'\nweights = 'w'", "weights"),
        ("[learner]\ntrees = 5", "trees"),
        ("\nmodel = gbm", "line 2"),
    ] {
        let folder = Folder::new(series(1..=9)).with("model.toml", config);
        folder.refuses("forecast data.csv --horizon 1 --config model.toml", &["model.toml", part]);
    }
}

#[test]
fn a_failure_leaves_an_earlier_output_whole_and_nothing_else() {
    let folder = Folder::new("time,y,p\n1,2,0\n2,4,1\n3,3,0\n4,5,1\n").with("out", "earlier");
    for line in [
        "forecast data.csv --horizon 2 --known p --model linear",
        "forecast data.csv --horizon 2 --report absent/report.html",
        "backtest data.csv --horizon 9",
        "fit data.csv --horizon 1 --target z",
        "features data.csv --horizon 2 --lags 1",
        "trees fit data.csv --target y --leaves 0",
    ] {
        folder.refuses(&format!("{line} --output out"), &[]);
        assert_eq!(folder.read("out"), "earlier");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    }
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let data = series(1..=9);
    let folder = Folder::new(&data);
    folder.refuses("forecast data.csv --horizon 1 --output ./data.csv", &["replace"]);
    folder.refuses("forecast data.csv --horizon 1 --output out --report out", &["replace"]);
    assert_eq!(folder.read("data.csv"), data);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new(series(1..=9));
    let mut command = folder.command("forecast data.csv --horizon 100000 --model naive");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert!(status.success() && !String::from_utf8(stderr).unwrap().contains("error"));
}

#[test]
fn no_command_writes_over_its_issued_file() {
    let issued = "time,issued,rain\n2,1,5\n";
    let folder = Folder::new(series(1..=9)).with("issued.csv", issued);
    for command in [
        "forecast data.csv --horizon 1",
        "audit data.csv --horizon 1",
        "score data.csv --actual data.csv --history data.csv",
        "reconcile data.csv --hierarchy data.csv --method ols --history data.csv",
    ] {
        folder.refuses(&format!("{command} --issued issued.csv -o issued.csv"), &["would replace"]);
    }
    assert_eq!(folder.read("issued.csv"), issued);
}
