//! Times reconciliation, for `suites/reconcile.py`.
//!
//! `reconcile FOLDER METHOD REPEATS [non-negative]` reads `parents.tsv`, `ids.txt`, and the matrices
//! `base.f64` and `errors.f64` with a row for each of those ids. It writes `coherent.f64` likewise.

use std::error::Error;
use std::fs;
use std::path::Path;

use lagwise_bench::timed;
use lagwise_core::{Forecast, Panel};
use lagwise_reconcile::{Hierarchy, Reconciler, Residual};

fn read_numbers(path: &Path) -> std::io::Result<Vec<f64>> {
    Ok(fs::read(path)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, method, repeats, flags @ ..] = &arguments[..] else {
        return Err("usage: reconcile FOLDER METHOD REPEATS [non-negative]".into());
    };
    let (folder, reconciler) = (Path::new(folder), Reconciler::new(method.parse()?));
    let reconciler = reconciler.non_negative(!flags.is_empty());
    let parents = fs::read_to_string(folder.join("parents.tsv"))?;
    let hierarchy =
        Hierarchy::from_parents(parents.lines().filter_map(|line| line.split_once('\t')))?;
    let ids = fs::read_to_string(folder.join("ids.txt"))?;
    let ids: Vec<&str> = ids.lines().collect();

    let points = read_numbers(&folder.join("base.f64"))?;
    let steps = points.len() / ids.len();
    // A panel puts the rows in order.
    let rows = Panel::from_series(ids.iter().copied().zip(points.chunks(steps)))?;
    let base = Forecast::from_points(&rows, steps, rows.target().values().to_vec())?;
    let errors = read_numbers(&folder.join("errors.f64"))?;
    let mut residuals = Vec::with_capacity(errors.len());
    for (&id, errors) in ids.iter().zip(errors.chunks(errors.len() / ids.len())) {
        let residual = |(time, &error)| Residual { id, origin: time - 1, time, error };
        residuals.extend((0_i64..).zip(errors).map(residual));
    }

    let (mut coherent, mut least) = (base.clone(), f64::INFINITY);
    for _ in 0..repeats.parse()? {
        let (outcome, seconds) =
            timed(|| reconciler.reconcile(&base, &hierarchy, None, &residuals));
        (coherent, least) = (outcome?, least.min(seconds));
    }
    let values = ids.iter().filter_map(|id| coherent.get(id)).flat_map(|rows| rows.point);
    fs::write(
        folder.join("coherent.f64"),
        Vec::from_iter(values.flat_map(|value| value.to_le_bytes())),
    )?;
    println!(r#"{{"seconds": {least}}}"#);
    Ok(())
}
