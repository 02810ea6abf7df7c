//! The held-out rivers by regime. The files do not name regimes, so k-means finds them.

use anyhow::Result;
use lagwise::eval::metrics::mae;
use lagwise::report::{Grid, Plot};
use lagwise_examples::Output;

use crate::approaches::{Approach, ON_THE_SPLIT, regimes};
use crate::features::{plain, shape, table};
use crate::{HORIZON, River};

pub(crate) fn draw(
    output: &Output,
    method: Approach,
    [known, asked]: [Vec<River>; 2],
) -> Result<()> {
    let clusters = regimes().fit(&table(&known, &[shape, plain])?)?;
    let regime_of = clusters.assign(&table(&asked, &[shape, plain])?)?;
    let regimes: Vec<(String, Vec<usize>)> = (0..clusters.count())
        .map(|regime| {
            let rows = (0..asked.len()).filter(|&row| regime_of[row] == regime);
            (format!("regime {}", regime + 1), rows.collect::<Vec<_>>())
        })
        .filter(|(_, rows)| !rows.is_empty())
        .collect();

    let ahead = |river: &River, level: f64| {
        [1, HORIZON].map(|step| ((river.flow.len() + step) as f64, level))
    };
    let mut samples: Vec<Plot> = Vec::new();
    for (name, rows) in &regimes {
        let river = &asked[rows[0]];
        let flow = (1..).map(f64::from).zip(river.flow.iter().copied());
        let plot = Plot::new(name).labels("day", "flow").reference("actual", flow);
        samples.push(plot.reference("actual", ahead(river, river.target)));
    }
    let mut errors =
        Plot::new("Held-out MAE by regime").categories(regimes.iter().map(|(name, _)| name));

    for &(name, approach) in ON_THE_SPLIT[..3].iter().chain(&[("model", method)]) {
        let predicted = approach(&known, &asked)?;
        let error = |(_, rows): &(String, Vec<usize>)| {
            let (actual, predicted): (Vec<f64>, Vec<f64>) =
                rows.iter().map(|&row| (asked[row].target, predicted[row])).unzip();
            mae(&actual, &predicted)
        };
        errors = errors.bars(name, regimes.iter().map(error).collect::<Result<Vec<_>, _>>()?);
        samples = (samples.into_iter().zip(&regimes))
            .map(|(plot, (_, rows))| plot.line(name, ahead(&asked[rows[0]], predicted[rows[0]])))
            .collect();
    }
    let grid =
        Grid::new("A river of each regime, and forecasts of its next 12 days' mean", 2, samples);
    output.write("river-regimes.svg", grid.cell_size(520, 280))?;
    output.write("river-errors.svg", errors)
}
