//! Files that other programs wrote; `fixtures/make.py` makes them.

use lagwise_io::{Column, Decimal, Frame, read_frame, read_panel};

use crate::damage::damaged;
use crate::*;

const FILES: [&[u8]; 3] = [
    include_bytes!("../fixtures/polars.parquet"),
    include_bytes!("../fixtures/pyarrow-v2.parquet"),
    include_bytes!("../fixtures/sales.xlsx"),
];

#[test]
fn parquet_and_workbooks_give_the_result_of_csv() {
    let text =
        "id,time,y\n007,2024-01-30,1.5\n007,2024-01-31,\n007,2024-02-01,3\n\"b,c\",2024-02-01,-4\n";
    for bytes in FILES {
        assert_eq!(contents(&read_panel(file(bytes)).unwrap()), contents(&read(text)));
    }
}

#[test]
fn a_declared_decimal_mark_leaves_stored_numbers_as_they_are() {
    for bytes in FILES {
        let (panel, _) = Reader::default().decimal(Decimal::Comma).read(file(bytes)).unwrap();
        assert_eq!(panel.get("007").unwrap().values()[0], 1.5);
    }
}

#[test]
fn damaged_parquet_and_workbooks_never_panic() {
    for bytes in FILES {
        let errors: Vec<_> =
            damaged(bytes, 600).filter_map(|bytes| read_panel(file(bytes)).err()).collect();
        assert!(
            errors.len() > 200
                && errors.iter().all(|error| error.to_string().starts_with("data.csv"))
        );
    }
}

fn fixture(name: &str) -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name].iter().collect()
}

#[test]
fn parquet_keeps_its_zones_instants_and_uuids() {
    let noon = ["y 2024-06-01T12:00:00+02:00 [1.0, 2.0, 3.0]"];
    let panel = read_panel(fixture("seconds.parquet")).unwrap();
    assert_eq!(
        (panel.clock().to_string(), histories(&panel)),
        ("every hour in Europe/Oslo".into(), noon.map(String::from).into())
    );
    let (panel, _) = Reader::default().zone("Europe/Oslo").read(fixture("int96.parquet")).unwrap();
    assert_eq!(histories(&panel), noon);
    let at_the_end = Reader::default().time("valid_to").read(fixture("int96.parquet"));
    assert_fails(at_the_end, ErrorKind::Value, &["row 1", "9999"]);
    assert_eq!(
        read_panel(fixture("uuid.parquet")).unwrap().ids(),
        ["00000000-0000-0000-0000-000000000001"]
    );
}

#[test]
fn pandas_periods_begin_where_pandas_says_and_a_named_range_is_a_column() {
    let table = read_frame(fixture("periods.parquet")).unwrap();
    let walls = |name: &str| {
        table
            .times(name)
            .unwrap()
            .iter()
            .map(|time| time.unwrap().wall().unwrap())
            .collect::<Vec<_>>()
    };
    let frequencies: Vec<&str> =
        table.names().iter().filter_map(|name| name.strip_prefix("start of ")).collect();
    assert_eq!(frequencies.len(), 10);
    for name in frequencies {
        assert_eq!(walls(name), walls(&format!("start of {name}")), "{name}");
    }
    assert_eq!(*table.numbers("step").unwrap(), [5.0, 7.0]);
}

#[test]
fn a_planners_workbook_reads_as_it_is_shown() {
    let (panel, _) = Reader::default().ignore(["check"]).read(fixture("planner.xlsx")).unwrap();
    assert_eq!(histories(&panel), ["7 2024-01-31T22:00:00 [1.234, 1.5, 2.0]"]);
    assert_fails(
        read_panel(fixture("planner.xlsx")),
        ErrorKind::Value,
        &["line 2", "check", "formula"],
    );
    assert_fails(read_panel(fixture("zeros.xlsx")), ErrorKind::Value, &["line 3", "formula"]);
}

#[test]
fn a_missing_column_names_the_sheet_if_there_are_others() {
    let outcome = Reader::default().target("profit").read(fixture("sales.xlsx"));
    assert_fails(outcome, ErrorKind::Column, &["only the first sheet, \"Sheet\", is read"]);
}

#[test]
fn a_folder_of_parts_is_one_table() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, target: &str, times: &[i64]| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let columns = [("time", Column::numbers(times)), (target, Column::numbers(times))];
        Frame::new(columns).unwrap().write(path).unwrap();
    };
    write("id=007/part-0.parquet", "y", &[2]);
    write("id=007/part-1.parquet", "y", &[1]);
    write("id=a%2Fb/part-0.parquet", "y", &[3]);
    write("part-0.parquet", "y", &[]);
    write("_temporary/part-0.parquet", "y", &[9]);
    write("id=007/.part-0.parquet.crc", "y", &[9]);
    assert_eq!(histories(&read_panel(folder.path()).unwrap()), ["007 1 [1.0, 2.0]", "a/b 3 [3.0]"]);
    for (name, target, kind, parts) in [
        ("id=a%2Fb/part-1.parquet", "y", ErrorKind::Duplicate, ["part-1.parquet, row 1", "a/b"]),
        ("id=c/part-0.parquet", "z", ErrorKind::Column, ["id=c", "first part"]),
        ("notes.csv", "y", ErrorKind::Format, ["notes.csv", "not a Parquet file"]),
        ("_delta_log/0.json", "y", ErrorKind::Format, ["log of changes", "export"]),
    ] {
        write(name, target, &[3]);
        assert_fails(read_panel(folder.path()), kind, &parts);
    }
}
