//! Times quantiles, totals and summed paths: `paths [SERIES]`. Run it under `/usr/bin/time -v` for its memory.

use lagwise_bench::timed;
use lagwise_classical::Mean;
use lagwise_core::{Forecaster, Panel, Result, Task};
use lagwise_eval::Conformal;

const STEPS: usize = 28;
const PATHS: usize = 1000;
/// The requests for one series that are averaged.
const REQUESTS: u32 = 1000;

fn main() -> Result<()> {
    let series: u64 =
        std::env::args().nth(1).map_or(10_000, |count| count.parse().expect("a number"));
    let sales = |id: u64| -> Vec<f64> {
        let scrambled =
            |day: u64| (id * 365 + day).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        (0..365).map(|day| (scrambled(day) % (2 + id % 20)) as f64).collect()
    };
    let panel =
        Panel::from_series((0..series).map(|id| (id.to_string(), sales(id))))?.with_seasons([7]);
    let fitted = Conformal::new(Mean).fit(&panel, &Task::horizon(STEPS).quantiles([0.05, 0.95]))?;

    let (done, seconds) =
        timed(|| (0..REQUESTS).try_for_each(|_| fitted.predict_series(["0"], STEPS).map(drop)));
    println!("one series with quantiles: {:.1} µs", 1e6 * seconds / f64::from(REQUESTS));
    done?;

    let (totals, seconds) = timed(|| fitted.predict_totals(STEPS));
    println!("totals of {} series: {seconds:.2} s", totals?.ids().len());

    let (sums, seconds) = timed(|| -> Result<Vec<f64>> {
        Ok(fitted
            .predict_paths(STEPS, PATHS)?
            .iter()
            .map(|path| path.points().iter().sum())
            .collect())
    });
    println!("{} paths, each summed over all series and steps: {seconds:.2} s", sums?.len());
    Ok(())
}
