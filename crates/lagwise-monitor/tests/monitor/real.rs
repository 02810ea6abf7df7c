//! Public data, from the folder that `LAGWISE_DATA` names.

use std::path::Path;

use crate::*;

#[test]
#[ignore = "needs the data sets: set LAGWISE_DATA"]
fn few_hourly_values_raise_an_alarm_and_most_threefold_ones_do() {
    let folder = std::env::var("LAGWISE_DATA").expect("LAGWISE_DATA is set");
    let panel = lagwise_io::read_panel(Path::new(&folder).join("m4_hourly/train.csv.gz")).unwrap();
    let monitor = hourly(0.001);
    let of_series =
        |series: lagwise_core::Series<'_>| feed(&monitor, series.id(), 0, series.values());
    let mut verdicts: Vec<_> = panel.iter().flat_map(of_series).collect();
    verdicts.retain(Verdict::is_judged);
    // A band does not depend on the value that it judges, so every step can stand for a planted spike.
    let caught = verdicts.iter().filter(|verdict| 3.0 * verdict.value > verdict.high).count();
    let [rate, caught] =
        [alarms(&verdicts), caught].map(|count| count as f64 / verdicts.len() as f64);
    println!("{rate:.4} of values raise an alarm, and {caught:.3} would if tripled");
    assert!(rate <= 0.003 && caught >= 0.97, "{rate}, {caught}");
}
