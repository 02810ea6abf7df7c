//! The part that each column plays.

use lagwise_core::Role::{Known, Observed, Static};
use lagwise_io::{ErrorKind, Reader};

use crate::*;

#[test]
fn columns_are_found_where_they_are_unambiguous() {
    for (text, expected) in [
        ("Day,Sold\n2024-01-01,3\n", &["y 2024-01-01 [3.0]"][..]),
        ("year,value,rain\n1999,3,4\n", &["y 1999 [3.0]"]),
        (
            "town,when,sold,note\nb,2024-01-01,3,ok\na,2024-01-01,4,ok\n",
            &["a 2024-01-01 [4.0]", "b 2024-01-01 [3.0]"],
        ),
        ("ShopID,date,sold\n07,2024-01-01,3\n", &["07 2024-01-01 [3.0]"]),
        ("time,y,sky\n1,3,sun\n2,4,rain\n", &["y 1 [3.0, 4.0]"]),
        (",sold\n2024-01-01,3\n", &["y 2024-01-01 [3.0]"]),
    ] {
        assert_eq!(histories(&read(text)), expected, "{text}");
    }
    assert_refused(
        "date,a,b\n2024-01-01,1,2\n",
        ErrorKind::Ambiguous,
        &["\"a\", \"b\"", "`Reader::target`", "`Reader::wide`"],
    );
    let sales = |day| format!("n,x,{day},1\nn,y,{day},2\ns,z,{day},3\n");
    let shops = format!("region,shop,time,y\n{}", (1..=4).map(sales).collect::<String>());
    assert_eq!(read(&shops).ids(), ["x", "y", "z"]);
    assert_refused("a,y\n1,2\n", ErrorKind::Column, &["no time column", "`Reader::time`"]);
    assert_refused("shop,time,y\n1,1,2\n2,1,2\n", ErrorKind::Duplicate, &["`Reader::id`"]);
    let numbered: String = (1..=12).map(|row| format!("{row},{row},5\n")).collect();
    assert_refused(&format!("id,time,y\n{numbered}"), ErrorKind::Ambiguous, &["`Reader::ignore`"]);
    let text = "time,y,price\n1,2,3\n";
    assert_fails(
        Reader::default().known(["prise"]).read(file(text)),
        ErrorKind::Column,
        &["did you mean \"price\""],
    );
    assert_fails(
        Reader::default().known(["y"]).target("y").read(file(text)),
        ErrorKind::Column,
        &["two parts"],
    );
}

#[test]
fn ids_are_text_and_may_be_several_columns() {
    let panel = read("id,time,y\n007,1,1\n7,1,2\nNA,1,3\n7.0,1,4\n\" 7\",1,5\n");
    assert_eq!(panel.ids(), ["7", "007", " 7", "7.0", "NA"]);
    let reader = Reader::default().id(["land", "shop"]);
    let panel = read_with(&reader, "shop,land,time,y\n01,NA,1,1\n,NO,1,2\n01,NA,2,3\n");
    assert_eq!(histories(&panel), ["NA/01 1 [1.0, 3.0]", "NO/ 1 [2.0]"]);
    assert_eq!(panel.series(0).label(panel.covariate("land").unwrap()).unwrap(), "NA");
    let clash = reader.read(file("land,shop,time,y\na/b,c,1,1\na,b/c,2,1\n"));
    assert_fails(clash, ErrorKind::Duplicate, &["line 3", "a/b/c"]);
}

const SHOPS: &str = "id,time,y,region,rain,sale,price
a,1,5,north,1,,2
a,2,6,north,2,1,3
a,3,,,,,4
b,2,7,south,3,,5
c,3,,south,,,6
";

#[test]
fn undeclared_columns_are_static_or_observed_and_never_known() {
    let (panel, summary) = Reader::default().known(["price"]).read(file(SHOPS)).unwrap();
    assert_eq!(histories(&panel), ["a 1 [5.0, 6.0]", "b 2 [7.0]", "c 3 []"]);
    assert_eq!(covariate(&panel, "region"), (Static, "[[0.0], [1.0], [1.0]]".into()));
    assert_eq!(covariate(&panel, "rain"), (Observed, "[[1.0, 2.0], [3.0], []]".into()));
    assert_eq!(covariate(&panel, "sale"), (Observed, "[[NaN, 1.0], [NaN], []]".into()));
    assert_eq!(covariate(&panel, "price"), (Known, "[[2.0, 3.0, 4.0], [5.0], [6.0]]".into()));
    let expected = r#"data.csv: 5 rows, 3 series, every step, from 1 to 2
  format: separated by commas, decimal point
  columns: id "id", time "time", target "y"
  known: "price"
  observed: "rain", "sale"
  static: "region" (1 categorical)
  note: no history in series "c""#;
    assert_eq!(summary.to_string(), expected);

    assert_refused(
        SHOPS,
        ErrorKind::Ambiguous,
        &["line 4", "\"price\"", "`Reader::known`", "`Reader::observed`"],
    );
    let observed = read_with(&Reader::default().observed(["price"]), SHOPS);
    assert_eq!(covariate(&observed, "price"), (Observed, "[[2.0, 3.0], [5.0], []]".into()));
    assert_eq!(read_with(&Reader::default().ignore(["price"]), SHOPS).covariates().len(), 3);
    assert!(read_with(&Reader::default().only_declared(true), SHOPS).covariates().is_empty());
    assert_fails(
        Reader::default().statics(["rain"]).read(file(SHOPS)),
        ErrorKind::Value,
        &["line 3", "line 2", "static"],
    );
}

#[test]
fn a_stray_word_does_not_turn_numbers_into_categories() {
    let text = "id,time,y,rain\na,1,1,0.5\na,2,1,2\na,3,1,trace\na,4,1,7\n";
    assert_refused(text, ErrorKind::Value, &["line 4", "\"trace\"", "`Reader::categorical`"]);
    let panel = read_with(&Reader::default().categorical(["rain"]), text);
    assert_eq!(panel.covariate("rain").unwrap().levels().unwrap(), ["0.5", "2", "7", "trace"]);
}

#[test]
fn the_summary_counts_gaps_and_warns_of_look_alikes() {
    let text = "id,time,y\nOslo,1,1\nOslo,2,\nOslo,5,1\nOSLO,5,1\n";
    let (_, summary) = Reader::default().read(file(text)).unwrap();
    assert_eq!((summary.absent, summary.empty), (2, 1));
    assert_eq!(summary.notes, [r#"the ids "OSLO" and "Oslo" look alike, but are two series"#]);
}

#[test]
fn a_wide_table_has_a_column_a_series() {
    let reader = Reader::default().wide(true).known(["holiday"]);
    let panel =
        read_with(&reader, "month,102,101,holiday\n2024-01,1,,0\n2024-02,2,3,1\n2024-03,,4,0\n");
    assert_eq!(histories(&panel), ["101 2024-02-01 [3.0, 4.0]", "102 2024-01-01 [1.0, 2.0]"]);
    assert_eq!(covariate(&panel, "holiday").1, "[[1.0, 0.0], [0.0, 1.0, 0.0]]");
    let future = reader.read_future(file("month,holiday\n2024-04,1\n"), &panel).unwrap();
    assert_eq!([future.ticks("101"), future.ticks("102")], [[2024 * 12 + 3]; 2]);
    let dirty = reader.read(file("time,a,b,holiday\n1,1,1,0\n2,1,x,0\n"));
    assert_fails(dirty, ErrorKind::Value, &["line 3, column \"b\""]);
}

#[test]
fn issued_covariates_keep_only_versions_known_at_the_origin() {
    let versions = tempfile::NamedTempFile::new().unwrap();
    let text = "time,issued,wind\n2024-01-03,2024-01-02 18:00,7\n2024-01-03,2024-01-03 06:00,9\n2024-01-03,2024-01-02 06:00,5\n";
    std::fs::write(&versions, text).unwrap();
    let panel = read_with(
        &Reader::default().issued(versions.path()),
        "time,y\n2024-01-01,1\n2024-01-02,2\n",
    );
    let series = panel.series(0);
    let versions = series.versions(panel.covariate("wind").unwrap()).iter();
    let found: Vec<_> = versions
        .map(|one| (one.tick - series.origin(), one.issued - series.origin(), one.value))
        .collect();
    assert_eq!(found, [(1, 0, 5.0), (1, 0, 7.0)]);
}
