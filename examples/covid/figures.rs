//! Fan charts.

use anyhow::Result;
use lagwise::report::{Grid, Plot};
use lagwise::window::Stat::Sum;
use lagwise::{Forecast, Panel, Series};
use lagwise_examples::Output;

use crate::files::{TARGET, TARGETS};

/// Draws the three places with the most cases, and the three with the most deaths, in the last fortnight.
pub(crate) fn draw(output: &Output, history: &Panel, forecast: &Forecast) -> Result<()> {
    let recent = |series: &Series| Sum.of_last(14, series.values());
    let mut largest: Vec<Series> = history.iter().collect();
    largest.sort_by(|left, right| recent(right).total_cmp(&recent(left)));

    let kind = history.covariate(TARGET)?;
    let plots = TARGETS.into_iter().flat_map(|target| {
        let places =
            largest.iter().filter(move |series| series.label(kind).as_deref() == Some(target));
        places.take(3).map(|&series| Plot::forecast(series, forecast))
    });
    output.write(
        "covid-fans.svg",
        Grid::new("Daily counts and their forecasts", 3, plots).cell_size(420, 260),
    )
}
