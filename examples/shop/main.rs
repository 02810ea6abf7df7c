//! A bakery's forecast over Easter: its band, its parts, and how much to order. See docs/tutorial.md.

use anyhow::{Context, Result};
use clap::Parser;
use lagwise::Parts;
use lagwise::io::Input;
use lagwise::prelude::*;
use lagwise::report::Grid;
use lagwise_examples::Output;

/// Forecasts generated daily sales with Bavaria's holidays, and draws shop.svg
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    output: Output,
}

const DAYS: usize = 21;
/// An 80% band, and a 95% one.
const LEVELS: [f64; 4] = [0.025, 0.1, 0.9, 0.975];

fn main() -> Result<()> {
    let output = Arguments::parse().output;
    let fitted = fit()?;
    let totals = fitted.predict_totals(DAYS)?;
    for series in totals.iter() {
        let (expected, order) = (series.point[DAYS - 1], series.quantiles_at(DAYS - 1)[2]);
        println!(
            "{}: expect {expected:.0} in {DAYS} days; {order:.0} is enough 9 times in 10",
            series.id
        );
    }
    output.write("shop.svg", picture(fitted.history(), &fitted.parts()?)?)
}

fn fit() -> Result<Fitted> {
    let sales = read_panel(Input::bytes("shop.csv", include_str!("../data/shop.csv")))?;
    let model = Auto::default().with(SpecialDays::default().holidays("DE-BY"));
    Ok(model.fit(&sales, &Task::horizon(DAYS).quantiles(LEVELS))?.boxed())
}

fn picture(sales: &Panel, parts: &Parts) -> Result<Grid> {
    let recent = sales.tail(DAYS);
    let bread = recent.get("bread").context("the sample has no bread")?;
    let forecast = Plot::forecast(bread, parts.forecast())
        .title("Loaves a day (generated data), forecast over Easter");
    Ok(Grid::new("", 1, [forecast, Plot::parts("bread", parts)]).cell_size(820, 250))
}

#[test]
fn good_friday_and_its_eve_are_forecast_as_they_were_generated() {
    let forecast = fit().unwrap().predict().unwrap();
    let bread = forecast.get("bread").unwrap().point;
    // Against the same weekdays a week earlier. The generator's factors are 1.6 and 0.35.
    let [eve, holiday] = [10, 11].map(|day| bread[day] / bread[day - 7]);
    assert!((eve - 1.6).abs() < 0.2 && (holiday - 0.35).abs() < 0.07, "{eve} {holiday}");
}
