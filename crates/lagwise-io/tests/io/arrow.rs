//! Panels from record batches.

use std::sync::Arc;

use lagwise_io::arrow_array::types::Int8Type;
use lagwise_io::arrow_array::*;
use lagwise_io::{ErrorKind, Frame, read_panel};

use crate::*;

fn frame(id: ArrayRef, time: ArrayRef, target: ArrayRef) -> Frame {
    let batch = RecordBatch::try_from_iter([("id", id), ("time", time), ("y", target)]).unwrap();
    Frame::from_arrow([batch.slice(0, 1), batch.slice(1, 1)]).unwrap()
}

#[test]
fn the_usual_types_give_the_same_panel() {
    let ids: [ArrayRef; 5] = [
        Arc::new(StringArray::from(vec!["7"; 2])),
        Arc::new(LargeStringArray::from(vec!["7"; 2])),
        Arc::new(StringViewArray::from(vec!["7"; 2])),
        Arc::new(DictionaryArray::<Int8Type>::from_iter(["7"; 2])),
        Arc::new(UInt16Array::from(vec![7; 2])),
    ];
    let times: [ArrayRef; 5] = [
        Arc::new(Date32Array::from(vec![0, 1])),
        Arc::new(Date64Array::from(vec![0, 86_400_000])),
        Arc::new(TimestampSecondArray::from(vec![0, 86_400])),
        Arc::new(TimestampNanosecondArray::from(vec![0, 86_400_000_000_000])),
        Arc::new(StringArray::from(vec!["1970-01-01", "2 Jan 1970"])),
    ];
    let targets: [ArrayRef; 5] = [
        Arc::new(Float64Array::from(vec![1.0, 0.0])),
        Arc::new(Float32Array::from(vec![1.0, 0.0])),
        Arc::new(Int64Array::from(vec![1, 0])),
        Arc::new(BooleanArray::from(vec![true, false])),
        Arc::new(Decimal128Array::from(vec![100, 0]).with_precision_and_scale(5, 2).unwrap()),
    ];
    for ((id, time), target) in ids.into_iter().zip(times).zip(targets) {
        assert_eq!(
            histories(&read_panel(frame(id, time, target)).unwrap()),
            ["7 1970-01-01 [1.0, 0.0]"]
        );
    }
}

#[test]
fn zones_large_ids_and_nulls_are_kept() {
    let ids = || Arc::new(UInt64Array::from(vec![u64::MAX; 2]));
    let values = || Arc::new(Int8Array::from(vec![Some(1), None]));
    let hours = TimestampMillisecondArray::from(vec![0, 3_600_000]).with_timezone("Asia/Tokyo");
    let table = frame(ids(), Arc::new(hours), values());
    let again = Frame::from_arrow([table.to_arrow().unwrap()]).unwrap();
    for panel in [table, again].map(|table| read_panel(table).unwrap()) {
        assert_eq!(panel.clock().to_string(), "every hour in Asia/Tokyo");
        assert_eq!(histories(&panel), ["18446744073709551615 1970-01-01T09:00:00+09:00 [1.0]"]);
    }
    let holed = frame(ids(), Arc::new(Date32Array::from(vec![Some(1), None])), values());
    assert_fails(read_panel(holed), ErrorKind::Value, &["row 2, column \"time\"", "missing"]);
    assert_fails(
        read_panel(Frame::from_arrow([] as [RecordBatch; 0]).unwrap()),
        ErrorKind::Empty,
        &[],
    );
}

#[test]
fn every_plain_type_is_read() {
    use lagwise_io::arrow_array::types::Int32Type;
    let cells = |array: ArrayRef| {
        let frame =
            Frame::from_arrow([RecordBatch::try_from_iter([("x", array)]).unwrap()]).unwrap();
        frame.text("x").unwrap().iter().collect::<Vec<_>>().join("|")
    };
    let decimals = |digits: Vec<Option<i128>>, scale| {
        Arc::new(Decimal128Array::from(digits).with_precision_and_scale(38, scale).unwrap())
    };
    let keys = || Int8Array::from(vec![Some(1), None, Some(1)]);
    let runs =
        RunArray::<Int32Type>::try_new(&vec![2, 3].into(), &StringArray::from(vec!["a", "b"]));
    let arrays: [(ArrayRef, &str); 12] = [
        (Arc::new(Decimal32Array::from(vec![-15]).with_precision_and_scale(5, 1).unwrap()), "-1.5"),
        (Arc::new(Decimal64Array::from(vec![15]).with_precision_and_scale(5, -2).unwrap()), "1500"),
        (decimals(vec![Some(123_456_789 * 10_i128.pow(15)), None], 18), "123456.789|"),
        (
            decimals(vec![Some(123_456_789_012_345_678_900), Some(0), None], 2),
            "1234567890123456789|0|",
        ),
        (Arc::new(BinaryArray::from(vec![&b"Oslo"[..], &[0, 255]])), "Oslo|0x00ff"),
        (Arc::new(Time32SecondArray::from(vec![Some(3661), None])), "01:01:01|"),
        (Arc::new(Time64NanosecondArray::from(vec![500_000_000])), "00:00:00.5"),
        (Arc::new(DurationMillisecondArray::from(vec![1500])), "1.5"),
        (
            Arc::new(DictionaryArray::new(keys(), Arc::new(Float64Array::from(vec![1.0, 2.5])))),
            "2.5||2.5",
        ),
        (
            Arc::new(DictionaryArray::new(keys(), Arc::new(Date32Array::from(vec![0, 1])))),
            "1970-01-02||1970-01-02",
        ),
        (Arc::new(runs.unwrap().slice(1, 2)), "a|b"),
        (Arc::new(Date32Array::from(vec![2_932_896])), "9999-12-31"),
    ];
    for (array, right) in arrays {
        assert_eq!(cells(array), right);
    }
}

#[test]
fn no_part_is_guessed_past_a_column_that_cannot_be_read() {
    let table = |list: &str, number: &str| {
        let lists = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)])]);
        let one = || Arc::new(Int8Array::from(vec![1])) as ArrayRef;
        let columns = [("time", one()), (list, Arc::new(lists) as ArrayRef), (number, one())];
        Frame::from_arrow([RecordBatch::try_from_iter(columns).unwrap()]).unwrap()
    };
    for (list, number, part) in [
        ("y", "value", "`Reader::target`"),
        ("sales", "price", "`Reader::target`"),
        ("id", "y", "`Reader::id`"),
    ] {
        assert_fails(read_panel(table(list, number)), ErrorKind::Ambiguous, &[list, "List", part]);
        assert!(Reader::default().ignore([list]).read(table(list, number)).is_ok());
    }
    let named = Reader::default().target("sales").read(table("sales", "price"));
    assert_fails(named, ErrorKind::Column, &["sales", "cannot be read"]);
    assert!(read_panel(table("tags", "y")).is_ok());
}

#[cfg(feature = "ipc")]
#[test]
fn an_ipc_stream_reads_back_and_damage_never_panics() {
    let text = "id,time,y\na,2024-01-01,1.5\na,2024-01-02,\na,2024-01-03,3\n";
    let stream = lagwise_io::read_frame(file(text)).unwrap().to_ipc().unwrap();
    assert_eq!(contents(&read_panel(file(&*stream)).unwrap()), contents(&read(text)));
    let errors =
        crate::damage::damaged(&stream, 600).filter(|bytes| read_panel(file(&**bytes)).is_err());
    assert!(errors.count() > 100);
}
