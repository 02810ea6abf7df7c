//! `features` and `audit`.

use super::*;

#[test]
fn lag_tables_match_worked_examples() {
    let table = Folder::new(series([4, 7, 5, 9])).run("features data.csv --horizon 1 --lags 1,2");
    assert_eq!(table, "id,time,lag_1,lag_2,y\ny,3,7,4,5\ny,4,5,7,9\n");

    let folder = Folder::new(series([10, 11, 13, 12, 14, 16, 15, 17]));
    let table = folder.run("features data.csv --horizon 1 --lookback 3 --rolling 2");
    assert_eq!((table.lines().nth(1), table.lines().count()), (Some("y,4,13,11,10,12,12"), 6));
    let table = folder.run("features data.csv --horizon 2 --lookback 2");
    assert_eq!(table.lines().nth(1), Some("y,4,11,10,12"));

    let table = Folder::new(series(1..=100)).run("features data.csv --horizon 3 --lookback 12");
    assert_eq!(cells(&table, "y").len(), 86);
}

#[test]
fn a_gap_is_missing_and_spoils_no_later_window() {
    let table =
        Folder::new("time,y\n1,10\n2,20\n4,40\n").run("features data.csv --horizon 1 --lags 1");
    assert_eq!(table, "id,time,lag_1,y\ny,2,10,20\ny,4,,40\n");
    let folder = Folder::new(series([2.0, 4.0, f64::NAN, 6.0, 8.0, 10.0, 0.0]));
    let table = folder.run("features data.csv --horizon 1 --rolling 2");
    assert!(cells(&table, "rolling_mean_2").ends_with(&["7", "9"]), "{table}");
}

#[test]
fn a_lag_of_a_day_follows_the_wall_clock_in_a_zone() {
    // The clocks go forward in the night to 2024-03-10. Each value is its hour on the wall clock.
    let hours = (9..=11).flat_map(|day| (0..24).map(move |hour| (day, hour)));
    let rows = hours.filter(|&time| time != (10, 2));
    let rows: String =
        rows.map(|(day, hour)| format!("2024-03-{day:02} {hour:02}:00,{hour}\n")).collect();
    let folder = Folder::new(format!("time,y\n{rows}"));
    let line = "features data.csv --zone America/New_York --lookback 2 --lags 24";
    let table = folder.run(&format!("{line} --horizon 1"));
    let noon = table.lines().find(|line| line.contains("2024-03-10T12:00:00-04:00"));
    assert_eq!(header(&table), "id,time,last_1,last_2,lag_24,y");
    assert!(noon.unwrap().ends_with(",11,10,12,12"), "{table}");
    folder.refuses(&format!("{line} --horizon 25"), &["24", "future"]);
}

#[test]
fn the_default_table_has_covariates_keeps_most_rows_and_passes_the_audit() {
    let data = shops(120).replace("id,time,y", "id,time,sales,region").replace("\n", ",x\n");
    let folder = Folder::new(data.replacen(",x\n", "\n", 1));
    folder.run("features data.csv --horizon 7 --output table.csv");
    let table = folder.read("table.csv");
    assert!(
        header(&table).starts_with("id,time,last_1,") && header(&table).ends_with(",region,sales")
    );
    assert!(cells(&table, "region").len() > 240);
    assert_eq!(folder.run("audit table.csv --horizon 7 --target sales"), "");
}

#[test]
fn the_audit_names_each_leak_and_exits_with_1() {
    let folder = Folder::new(shops(120));
    folder.run("features data.csv --horizon 1 --lags 1,7 --rolling 5 --output table.csv");
    assert_eq!(folder.run("audit table.csv --horizon 1"), "");
    // A last row with no target yet is no reason to ask for roles.
    let table = folder.read("table.csv") + "c,2024-04-30,1,2,3,\n";
    let (findings, messages) =
        folder.with("table.csv", table).exits(1, "audit table.csv --horizon 2 --timings");
    let columns: Vec<&str> = findings.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(columns, ["lag_1", "rolling_mean_5"]);
    assert!(messages.ends_with("}\n"));
}

#[test]
fn a_window_of_equal_values_has_no_spread_even_after_an_outlier() {
    let table = Folder::new(series([0.1, 0.7, 1e6, 0.0, 0.0, 0.0, 5.0]))
        .with("spread.toml", "features = [{ kind = 'rolling', stat = 'std', window = 3 }]")
        .run("features data.csv --horizon 1 --config spread.toml");
    assert_eq!(table.lines().last(), Some("y,7,0,5"));
}
