//! A row holds what was known at an origin, and its target is the value `horizon` steps later.

use anyhow::Result;
use lagwise::Panel;
use lagwise::window::LagTable;
use lagwise::window::features::{lookback, rolling_mean};

pub(crate) const SERIES: [f64; 8] = [10.0, 11.0, 13.0, 12.0, 14.0, 16.0, 15.0, 17.0];

pub(crate) fn show() -> Result<()> {
    let [long, next, second] = tables()?;
    println!("100 values, lookback 12, horizon 3: {} rows, or 100 - 12 - 3 + 1", long.target.len());
    for (horizon, table) in [(1, next), (2, second)] {
        println!("\n{SERIES:?} at horizon {horizon}, as {}", table.names.join(", "));
        for (row, target) in table.values.rows().into_iter().zip(&table.target) {
            println!("  {row} -> {target}");
        }
    }
    Ok(())
}

fn tables() -> Result<[LagTable; 3]> {
    let (long, short) = (Panel::from_values([1.0; 100])?, Panel::from_values(SERIES)?);
    Ok([
        LagTable::build(&long, [lookback(12)], 3)?,
        LagTable::build(&short, [lookback(3), rolling_mean(2)], 1)?,
        LagTable::build(&short, [lookback(2)], 2)?,
    ])
}

#[test]
fn rows_are_as_worked_by_hand() {
    let [long, next, second] = tables().unwrap();
    let first_row = |table: &LagTable| (table.values.row(0).to_vec(), table.target[0]);
    assert_eq!([long.target.len(), next.target.len()], [86, 5]);
    assert_eq!(first_row(&next), (vec![13.0, 11.0, 10.0, 12.0], 12.0));
    assert_eq!(first_row(&second), (vec![11.0, 10.0], 12.0));
}
