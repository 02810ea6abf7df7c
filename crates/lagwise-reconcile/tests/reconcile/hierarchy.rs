use lagwise_core::{Clock, NewSeries, Panel, Role};
use lagwise_reconcile::Hierarchy;

use crate::{assert_refused, pair};

fn shops(rows: &[[&str; 4]]) -> Panel {
    let shop = |[id, labels @ ..]: &[&str; 4]| {
        let columns = ["state", "city", "kind"].into_iter().zip(labels);
        columns.fold(NewSeries::new(*id, 1, [1.0]), |series, (name, &label)| {
            series.categories(name, Role::Static, [label])
        })
    };
    Panel::new(Clock::steps(), rows.iter().map(shop)).unwrap()
}

#[test]
fn a_cycle_is_spelled_out() {
    let pairs = [("x", "b"), ("b", "c"), ("c", "d"), ("d", "b"), ("d", "a")];
    assert_refused(Hierarchy::from_parents(pairs), r#"cycle: "d" holds "c" holds "b" holds "d""#);
    assert_refused(Hierarchy::from_parents([("a", "a")]), r#"cycle: "a" holds "a""#);
}

#[test]
fn order_repeats_and_a_row_for_the_top_change_nothing() {
    let pairs = [("B", "T"), ("T", ""), ("A", "T"), ("B", "T")];
    assert_eq!(Hierarchy::from_parents(pairs).unwrap(), pair());
}

#[test]
fn columns_nest_and_cross() {
    let rows = [
        ["a", "CA", "LA", "food"],
        ["b", "CA", "LA", "toys"],
        ["c", "CA", "SF", "food"],
        ["d", "TX", "LA", "food"],
    ];
    let tree = Hierarchy::from_columns(&shops(&rows), &[&["state", "city"]]).unwrap();
    assert_eq!(tree.at_depth(2), ["state=CA/city=LA", "state=CA/city=SF", "state=TX/city=LA"]);
    assert_eq!(tree.at_depth(3), ["a", "b", "c", "d"]);
    let crossed = Hierarchy::from_columns(&shops(&rows), &[&["state", "city"], &["kind"]]).unwrap();
    assert_eq!(crossed.ids().len(), 1 + 2 + 3 + 2 + 3 + 4);
    assert_eq!(crossed.leaves_of("state=CA/kind=food").unwrap(), ["a", "c"]);
    assert_eq!(crossed.leaves_of("total").unwrap(), ["a", "b", "c", "d"]);
}

#[test]
fn unusable_columns_are_named() {
    let group = |row, column| Hierarchy::from_columns(&shops(&[row]), &[&[column]]);
    assert_refused(group(["a", "", "LA", "food"], "state"), r#"series "a": it has no "state""#);
    assert_refused(group(["a", "CA", "LA", "food"], "region"), r#"no covariate named "region""#);
    assert_refused(group(["total", "CA", "LA", "food"], "state"), "same id");
}

#[test]
fn aggregates_bridge_gaps_and_blend_covariates() {
    let leaf = |id: &str, start: i64, values: &[f64], price: &[f64]| {
        let series = NewSeries::new(id, start, values).numbers("price", Role::Known, price);
        series.categories("same", Role::Static, ["x"]).categories("own", Role::Static, [id])
    };
    let leaves = [
        leaf("A", 1, &[1.0, f64::NAN, 2.0, f64::NAN, 3.0], &[1.0; 6]),
        leaf("B", 3, &[10.0, 20.0, 30.0], &[3.0; 4]),
    ];
    let panel = pair().aggregate(&Panel::new(Clock::steps(), leaves).unwrap()).unwrap();
    let (total, column) = (panel.get("T").unwrap(), |name| panel.covariate(name).unwrap());
    assert_eq!(format!("{:?}", total.values()), "[1.0, NaN, 12.0, 22.0, 33.0]");
    assert_eq!(total.covariate(column("price")), [1.0, 1.0, 2.0, 2.0, 2.0, 2.0]);
    assert_eq!([total.label(column("same")), total.label(column("own"))], [Some("x".into()), None]);
}
