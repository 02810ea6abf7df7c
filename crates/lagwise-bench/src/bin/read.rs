//! Reads a file into a panel, and prints the seconds taken and what was read as JSON.

use lagwise_bench::timed;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: read FILE")?;
    let (panel, seconds) = timed(|| lagwise_io::read_panel(path));
    let panel = panel?;
    let (series, total) = (panel.len(), panel.target().values().iter().sum::<f64>());
    println!(r#"{{"seconds": {seconds}, "series": {series}, "total": {total}}}"#);
    Ok(())
}
