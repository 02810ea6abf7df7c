//! Newer rows, actuals and future rows, which are read like a history.

use lagwise_core::Panel;
use lagwise_io::{ErrorKind, Gaps, Reader};

use crate::*;

fn history() -> (Panel, Reader) {
    let text = "Shop;Week;Sold;deal;rain;size\nA;22/01/2024;1;x;0,5;9\nA;29/01/2024;2;7;1;9\nB;29/01/2024;3;x;2;8\n";
    let (panel, summary) =
        Reader::default().target("sold").id(["shop"]).known(["deal"]).read(file(text)).unwrap();
    (panel, summary.reader)
}

#[test]
fn a_single_newer_row_takes_the_historys_clock_roles_and_kinds() {
    let (history, reader) = history();
    let newer =
        reader.read_newer(file("shop,week,sold,deal,rain,extra\nA,05/02/2024,4,7,3,?\n"), &history);
    let merged = history.merge(&newer.unwrap()).unwrap();
    assert_eq!(histories(&merged), ["A 2024-01-22 [1.0, 2.0, 4.0]", "B 2024-01-29 [3.0]"]);
    assert_eq!(covariate(&merged, "deal").1, "[[1.0, 0.0, 0.0], [1.0]]");
    assert_eq!(covariate(&merged, "rain").1, "[[0.5, 1.0, 3.0], [2.0]]");
    let mistyped = reader.read_newer(file("shop,week,sold\nA,2204-02-06,4\n"), &history);
    assert_fails(mistyped, ErrorKind::Clock, &["line 2", "far from"]);
    let steps = reader.read_newer(file("shop,week,sold\nA,3,4\n"), &history);
    assert_fails(steps, ErrorKind::Clock, &["line 2", "every week"]);
}

#[test]
fn actuals_have_no_covariates() {
    let (history, reader) = history();
    let actuals =
        reader.read_actuals(file("shop,week,sold,rain\nB,2024-02-12,4,wet\n"), &history).unwrap();
    assert_eq!(
        (histories(&actuals), actuals.covariates().len()),
        (vec!["B 2024-02-12 [4.0]".into()], 0)
    );
}

#[test]
fn future_rows_carry_known_covariates_and_nothing_else() {
    let (history, reader) = history();
    let text = "shop,week,sold,deal,rain\nA,2024-02-12,secret,x,wet\nA,2024-02-05,secret,7,wet\n";
    assert_fails(
        reader.read_future(file(text), &history),
        ErrorKind::Ambiguous,
        &["rain", "`Reader::known`"],
    );
    let reader = reader.observed(["rain"]);
    let (extended, horizon) =
        reader.read_future(file(text), &history).unwrap().extend(&history).unwrap();
    assert_eq!((histories(&extended), horizon), (histories(&history), 2));
    assert_eq!(covariate(&extended, "deal").1, "[[1.0, 0.0, 0.0, 1.0], [1.0]]");
    assert_eq!(covariate(&extended, "rain"), covariate(&history, "rain"));
    let no_id = Reader::default().read_future(file("time\n2024-02-05\n"), &history);
    assert_fails(no_id, ErrorKind::Column, &["no id column"]);
}

#[test]
fn future_rows_bring_their_own_offsets() {
    let history = read("id,time,y\na,2024-11-03T00:00-04:00,1\na,2024-11-03T01:00-04:00,2\n");
    let future =
        Reader::default().read_future(file("time\n2024-11-03T01:00-05:00\n"), &history).unwrap();
    let (extended, horizon) = future.extend(&history).unwrap();
    assert_eq!(
        (extended.clock().label(future.ticks("a")[0]), horizon),
        ("2024-11-03T01:00:00-05:00".into(), 1)
    );
}

#[test]
fn absent_rows_are_zeros_only_after_the_history() {
    let reader = Reader::default().gaps(Gaps::Zero);
    let history = read_with(&reader, "id,time,y\na,1,1\na,2,2\na,3,3\nb,3,4\nc,3,5\n");
    let newer = reader.read_newer(file("id,time,y\na,1,9\na,5,6\nb,5,7\n"), &history).unwrap();
    let expected = ["a 1 [9.0, 2.0, 3.0, 0.0, 6.0]", "b 3 [4.0, 0.0, 7.0]", "c 3 [5.0, 0.0, 0.0]"];
    assert_eq!(histories(&history.merge(&newer).unwrap()), expected);
}
