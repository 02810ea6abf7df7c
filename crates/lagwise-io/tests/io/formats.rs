//! Files that other programs wrote; `fixtures/make.py` makes them.

use lagwise_io::{Decimal, read_panel};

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
