//! Text files as people and programs save them.

use std::fmt::Write;

use lagwise_io::{Column, Decimal, ErrorKind, Place, Reader, read_frame, read_panel};

use crate::*;

const CLEAN: &str = "id,time,y\nå,2024-01-30,1234.5\nå,2024-01-31,\nå,2024-02-01,-2\n";

#[test]
fn each_way_of_saving_gives_the_clean_result() {
    let semicolons = CLEAN.replace(',', ";");
    let mut texts = vec![
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN
            .replace(',', "\", \"")
            .replace('\n', "\" \n\"")
            .replacen("id", "\"id", 1)
            .trim_end_matches('"')
            .into(),
        CLEAN.replace("id,time,y", "Unique ID,DS,Y"),
        format!("Sales, by shop\n\nExported,2024-02-02\n{CLEAN}"),
        format!("Sales,,\n,,\nKeys,,Values\n{CLEAN}"),
        format!("# Exported: today, at noon, by me\n{CLEAN}"),
        format!("sep=;\n{semicolons}"),
        ",y,time,id\n0,1234.5,2024-01-30,å\n1,,2024-01-31,å\n2,-2,2024-02-01,å\n".into(),
    ];
    texts.extend(
        ["1234,5", "1.234,5", "1\u{a0}234,50 €", "1'234.5"]
            .map(|number| semicolons.replace("1234.5", number)),
    );
    texts.extend(
        ["\"1,234.5\"", "\"1234,5\"", "\"$1,234.50\"", "+1.2345E3"]
            .map(|number| CLEAN.replace("1234.5", number)),
    );
    texts.extend([",\u{2212}2", ",(2)", ",2-"].map(|number| CLEAN.replace(",-2", number)));
    texts.extend(
        ["NA", "nan", "null", "#N/A", "None", "\"\""]
            .map(|none| CLEAN.replace("31,", &format!("31,{none}"))),
    );
    for text in texts {
        let panel = read_panel(file(&*text)).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(contents(&panel), contents(&read(CLEAN)), "{text:?}");
    }
    assert_eq!(histories(&read(CLEAN)), ["å 2024-01-30 [1234.5, NaN, -2.0]"]);
}

#[test]
fn other_encodings_need_a_mark_or_the_option() {
    let latin: Vec<u8> = CLEAN.chars().map(|sign| sign as u8).collect();
    let wide: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = contents(&read(CLEAN));
    assert_eq!(contents(&read_panel(file([&[0xFF, 0xFE], &wide[..]].concat())).unwrap()), clean);
    for (name, bytes) in [("latin1", latin), ("utf-16le", wide)] {
        assert_fails(
            read_panel(file(&*bytes)),
            ErrorKind::Encoding,
            &["line 2", "`Reader::encoding`"],
        );
        assert_eq!(contents(&Reader::default().encoding(name).read(file(bytes)).unwrap().0), clean);
    }
    assert_fails(
        Reader::default().encoding("morse").read(file(CLEAN)),
        ErrorKind::Setting,
        &["morse"],
    );
}

#[test]
fn a_mark_that_may_be_either_is_settled_by_the_file_or_refused() {
    let doubtful = "time;y\n1;987\n2;1.234\n";
    assert_refused(doubtful, ErrorKind::Ambiguous, &["line 3", "\"1.234\"", "`Reader::decimal`"]);
    let with = |decimal| histories(&read_with(&Reader::default().decimal(decimal), doubtful));
    assert_eq!(with(Decimal::Comma), ["y 1 [987.0, 1234.0]"]);
    assert_eq!(with(Decimal::Point), ["y 1 [987.0, 1.234]"]);
    assert_eq!(histories(&read("time;y;price\n1;1.234;2,5\n")), ["y 1 [1234.0]"]);
    assert_eq!(histories(&read("time;y;price\n1;1.234;2.5\n")), ["y 1 [1.234]"]);
    assert_eq!(
        histories(&read("time,y\n1,\"1,234\"\n2,\"12,34,567\"\n")),
        ["y 1 [1234.0, 1234567.0]"]
    );
    assert_refused("time;y\n1;1,5\n2;2,5\n3;3.5\n", ErrorKind::Value, &["line 4", "decimal comma"]);
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    use ErrorKind::{Column, Empty, Format, Value};
    for (text, kind, parts) in [
        ("", Empty, &["data.csv: the file is empty"][..]),
        ("\n \n", Empty, &["empty"]),
        ("id,time,y\n", Empty, &["no row"]),
        ("a,2024-01-01,5\na,2024-01-02,6\n", Format, &["line 1", "name the columns"]),
        ("time,y,y\n1,2,3\n", Column, &["line 1", "\"y\"", "two columns"]),
        (
            "time,y\n1,2\n2,lots\n",
            Value,
            &["data.csv, line 3, column \"y\": \"lots\" is not a number"],
        ),
        ("time,y\n1,2\n2,1e999\n", Value, &["line 3", "infinite"]),
        ("time,y\r\n1,2\r\n2,3,5\r\n3,1\r\n", Format, &["line 3", "the row has 3"]),
        ("id,time,y\na,1,2\na,2\n", Format, &["line 3", "the row has 2"]),
        ("id,time,y\n\"a,1,2\nb,1,2\n", Format, &["line 2", "never closed"]),
        ("id,time,y\na,0,1\n\"a,1,2\n\"b\",1,2\n", Format, &["line 3", "quote"]),
        ("id,time,y\n\"a\nb\",1,2\n,1,2\n", Value, &["line 4", "id is missing"]),
        ("time,y\n1,2\nTotal,2\n", Value, &["line 3", "\"Total\""]),
    ] {
        assert_refused(text, kind, parts);
    }
    let absent = read_panel("no/such.csv");
    assert_fails(absent, ErrorKind::Io(std::io::ErrorKind::NotFound), &["no/such.csv"]);
}

#[test]
fn a_frame_has_typed_columns() {
    let text = "code,size,day,note,flag\n007,1,2024-01-31,12\" pipe,TRUE\n,,,,\n7,NA,,NA,false\n";
    let frame = Reader::default().categorical(["Code"]).read_frame(file(text)).unwrap();
    assert_eq!(frame.text("code").unwrap().iter().collect::<Vec<_>>(), ["007", "7"]);
    assert_eq!(frame.text("note").unwrap().iter().collect::<Vec<_>>(), ["12\" pipe", "NA"]);
    assert_eq!(format!("{:?}", frame.column("size").unwrap()), "Numbers([1.0, NaN])");
    assert_eq!(frame.column("flag").unwrap(), &Column::Numbers(vec![1.0, 0.0]));
    assert!(matches!(frame.column("day"), Ok(Column::Times(days)) if days.get(1).is_none()));
    assert_eq!(*frame.finite_numbers("flag").unwrap(), [1.0, 0.0]);
    assert_fails(frame.finite_numbers("size"), ErrorKind::Value, &["line 4", "missing"]);
    assert_eq!(frame.error(1, "size", "odd").place, Some(Place::Line(4)));
    assert_fails(frame.numbers("sise"), ErrorKind::Column, &["data.csv", "did you mean \"size\"?"]);
    assert_eq!(Reader::default().keep_empty_rows(true).read_frame(file(text)).unwrap().len(), 3);
}

/// Large enough for many blocks, which are cut inside quotes as often as not.
#[test]
fn blocks_and_threads_change_nothing() {
    const ROWS: usize = 60_000;
    let mut text = String::from("note,code,value\r\n");
    for row in 0..ROWS {
        let code = if row + 1 == ROWS { "x".into() } else { format!("0{}", row % 10) };
        write!(text, "\"a \"\"{}\"\",\r\nof many more words\",{code},{row}\r\n", row % 977)
            .unwrap();
    }
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let frame = pool.install(|| read_frame(file(&*text))).unwrap();
        let (notes, codes) = (frame.text("note").unwrap(), frame.text("code").unwrap());
        assert!(
            frame.numbers("value").unwrap().iter().copied().eq((0..ROWS).map(|row| row as f64))
        );
        assert!(
            notes
                .iter()
                .eq((0..ROWS).map(|row| format!("a \"{}\",\r\nof many more words", row % 977)))
        );
        // The column turns out to be text in its last row, and its first rows keep their spelling.
        assert_eq!((codes.get(7), notes.levels().len()), ("07", 977));
        assert_fails(frame.numbers("code"), ErrorKind::Value, &[&format!("line {}", 2 * ROWS)]);
    }
    assert_fails(
        read_frame(file(text + "short\r\n")),
        ErrorKind::Format,
        &[&format!("line {}", 2 * ROWS + 2)],
    );
}

#[test]
fn rows_and_headers_past_their_limits_are_refused() {
    let table = |columns| {
        let names: Vec<String> = (0..columns).map(|column| format!("c{column}")).collect();
        file(format!("{}\n{}\n", names.join(","), vec!["1"; columns].join(",")))
    };
    assert_eq!(read_frame(table(100_000)).unwrap().names().len(), 100_000);
    assert_fails(read_frame(table(100_001)), ErrorKind::Limit, &["columns", "100000"]);
    assert_fails(read_frame(file(vec![b'x'; 17 << 20])), ErrorKind::Limit, &["one row"]);
}
