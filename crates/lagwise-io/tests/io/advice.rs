//! Following a message's advice gives the right table.

use lagwise_io::{Aggregate, DateOrder, Decimal};

use crate::*;

/// Asserts that `start` fails on a table, or leaves a note, with some advice, that `followed`
/// then gives these histories, and that nothing is advised that would have `misled`.
#[track_caller]
fn follow(
    start: Reader,
    text: &str,
    advice: &str,
    misled: &[&str],
    followed: Reader,
    right: &[&str],
) {
    let message = match start.read(file(text)) {
        Ok((_, summary)) => summary.notes.concat(),
        Err(error) => error.to_string(),
    };
    assert!(
        message.contains(advice) && !misled.iter().any(|wrong| message.contains(wrong)),
        "{message}"
    );
    assert_eq!(histories(&read_with(&followed, text)), right);
}

fn plain() -> Reader {
    Reader::default()
}

#[test]
fn for_repeated_times() {
    let text = "id,channel,time,y\na,web,1,1\na,shop,1,2\n";
    follow(
        plain(),
        text,
        "\"id\", \"channel\" in `Reader::id`",
        &[],
        plain().id(["id", "channel"]),
        &["a/shop 1 [2.0]", "a/web 1 [1.0]"],
    );
    let text = "year,month,y\n2024,1,1\n2024,2,2\n";
    follow(
        plain().time("year"),
        text,
        "\"year\", \"month\" in `Reader::time`",
        &["`Reader::aggregate`"],
        plain().time("year,month"),
        &["y 2024-01-01 [1.0, 2.0]"],
    );
    let text =
        series_at(["2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00", "2024-10-27 03:00"]);
    let right = ["y 2024-10-27T01:00:00+02:00 [1.0, 2.0, 3.0, 4.0]"];
    follow(
        plain(),
        &text,
        "`Reader::zone`",
        &["`Reader::aggregate`"],
        plain().zone("Europe/Oslo"),
        &right,
    );
    let summed = every("hour").aggregate(Aggregate::Sum).zone("Europe/Oslo");
    assert_eq!(histories(&read_with(&summed, &text)), right);
    let text = series_at(["2024-01-01 12:00", "2024-01-01 12:00", "2024-01-01 13:00"]);
    follow(
        plain(),
        &text,
        "`Reader::aggregate`",
        &["`Reader::zone`", "`Reader::id`"],
        plain().aggregate(Aggregate::Sum),
        &["y 2024-01-01T12:00:00 [3.0, 3.0]"],
    );
}

#[test]
fn for_times_off_the_step() {
    let text = series_at([
        "2024-03-28T23:00Z",
        "2024-03-29T23:00Z",
        "2024-03-30T23:00Z",
        "2024-03-31T22:00Z",
    ]);
    follow(
        plain(),
        &text,
        "`Reader::zone`",
        &["Reader::every"],
        plain().zone("Europe/Oslo"),
        &["y 2024-03-29T00:00:00+01:00 [1.0, 2.0, 3.0, 4.0]"],
    );
    let text = series_at([
        "2024-01-01 09:12:44",
        "2024-01-01 23:59:59",
        "2024-01-02 07:01:02",
        "2024-01-03 15:00:07",
    ]);
    follow(
        plain(),
        &text,
        "`Reader::every` and `Reader::aggregate`",
        &[],
        every("day").aggregate(Aggregate::Sum),
        &["y 2024-01-01 [3.0, 3.0, 4.0]"],
    );
    let text = series_at(["2024-01-10", "2024-02-09", "2024-03-10", "2024-04-12", "2024-05-12"]);
    follow(
        plain(),
        &text,
        "`Reader::every(month)`",
        &[],
        every("month"),
        &["y 2024-01-01 [1.0, 2.0, 3.0, 4.0, 5.0]"],
    );
    let text = series_at(["2024-01-05", "2024-01-06"]);
    follow(
        every("business-day"),
        &text,
        "leave out `Reader::every`",
        &[],
        plain(),
        &["y 2024-01-05 [1.0, 2.0]"],
    );
    let text = "id,time,y\na,2024-01-01 09:00,1\nb,2024-01-01 10:00,2\n";
    follow(
        plain(),
        text,
        "`Reader::every`",
        &[],
        every("hour"),
        &["a 2024-01-01T09:00:00 [1.0]", "b 2024-01-01T10:00:00 [2.0]"],
    );
}

#[test]
fn for_whole_numbers_that_may_be_dates() {
    follow(
        plain(),
        &series_at([45292, 45299]),
        "such as day or week",
        &[],
        every("week"),
        &["y 2024-01-01 [1.0, 2.0]"],
    );
    follow(
        plain(),
        &series_at([202401, 202402]),
        "`Reader::every(1)`",
        &[],
        every("1"),
        &["y 202401 [1.0, 2.0]"],
    );
}

#[test]
fn for_cells_that_can_be_read_two_ways() {
    let text = series_at(["01/02/2024", "01/03/2024"]);
    follow(
        plain(),
        &text,
        "`Reader::date_order`",
        &[],
        plain().date_order(DateOrder::DayFirst),
        &["y 2024-02-01 [1.0, 2.0]"],
    );
    follow(
        plain(),
        "time;y\n1;1.234\n",
        "`Reader::decimal`",
        &[],
        plain().decimal(Decimal::Point),
        &["y 1 [1.234]"],
    );
}

#[test]
fn for_columns_whose_part_is_unclear() {
    let text = "time,a,b\n1,1,2\n";
    follow(plain(), text, "`Reader::wide`", &[], plain().wide(true), &["a 1 [1.0]", "b 1 [2.0]"]);
    let text = "shop,time,sold,price\nx,1,1,2\nz,1,3,4\n";
    follow(
        plain(),
        text,
        "`Reader::target`",
        &["`Reader::wide`"],
        plain().target("sold"),
        &["x 1 [1.0]", "z 1 [3.0]"],
    );
    let text = "ordered,shipped,y\n2024-01-01,2024-01-05,1\n2024-01-02,2024-01-09,2\n";
    follow(
        plain(),
        text,
        "`Reader::time`",
        &[],
        plain().time("ordered"),
        &["y 2024-01-01 [1.0, 2.0]"],
    );
    let text = "time,y,price\n1,1,2\n2,,3\n";
    follow(plain(), text, "`Reader::known`", &[], plain().known(["price"]), &["y 1 [1.0]"]);
    let text = "time,y,price\n1,1,2\n2,2,3\n3,3,4\n4,4,tbd\n";
    follow(
        plain(),
        text,
        "`Reader::ignore`",
        &[],
        plain().ignore(["price"]),
        &["y 1 [1.0, 2.0, 3.0, 4.0]"],
    );
    let rows: String = (1..=10).map(|row| format!("{row},{row},1\n")).collect();
    let right = format!("y 1 {:?}", [1.0; 10]);
    follow(
        plain(),
        &format!("id,time,y\n{rows}"),
        "`Reader::ignore`",
        &[],
        plain().ignore(["id"]),
        &[&right],
    );
}
