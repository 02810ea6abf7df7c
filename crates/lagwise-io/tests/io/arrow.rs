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
