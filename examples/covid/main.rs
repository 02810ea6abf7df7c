//! COVID19 Global Forecasting, week 5: quantiles of daily cases and deaths. See docs/covid.md.

mod blend;
mod figures;
mod files;
mod improved;
mod quantiles;
mod write_up;

use std::num::NonZero;

use anyhow::Result;
use blend::{Blend, EXTREMES, PERCENTILES};
use clap::Parser;
use files::{SURROUNDINGS, Submission};
use lagwise::trees::{Gbm, Loss};
use lagwise::{Forecast, Panel};
use lagwise_examples::{Method, Options, Scores, generate};
use quantiles::{loss, recent_quantiles};
use write_up::Models;

/// Forecasts quantiles of daily cases and deaths in each place
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Fit the write-up's models for only every Nth lookback and day ahead [default: 1 with --data, else 6]
    #[arg(long, value_name = "N")]
    thin: Option<NonZero<usize>>,
}

const HORIZON: usize = 31;
/// The last days, which models are scored on without having seen them.
const HELD_OUT: usize = 30;

fn main() -> Result<()> {
    let Arguments { options, thin } = Arguments::parse();
    let thin = thin.map_or(if options.data.is_some() { 1 } else { 6 }, NonZero::get);
    let competition = options.open(|| generate::covid(6))?;
    let history = files::read_history(&competition.train)?;
    let submission = Submission::read(&competition.test, &history)?;

    let mut scores = (!options.submission_only).then(|| Scores::new("loss on the last 30 days"));
    if let Some(scores) = &mut scores {
        let rule = recent_quantiles(&history.cut(HELD_OUT))?;
        scores.add("last 14 days' quantiles", loss(&rule, &history)?);
    }
    let forecast = match options.method {
        Method::WriteUp => write_up(&Models::thinned(thin), &history, scores.as_mut())?,
        Method::Improved => {
            if let Some(scores) = &mut scores {
                scores
                    .add("improved", loss(&improved::forecast(&history.cut(HELD_OUT))?, &history)?);
            }
            improved::forecast(&history)?
        }
    };
    if let Some(scores) = scores {
        println!("{scores}");
        figures::draw(&options.output, &history, &forecast)?;
    }

    options.output.write_table("submission.csv", &submission.table(&forecast)?)?;
    if let Some(truth) = competition.truth()? {
        println!("test loss {:.4}", submission.loss(&forecast, &truth)?);
    }
    Ok(())
}

/// Learns the blend from models that have not seen the last days, then fits the models again to
/// all days. With `scores`, also tries what the write-up's author left undone.
fn write_up(models: &Models, history: &Panel, scores: Option<&mut Scores>) -> Result<Forecast> {
    let earlier = history.cut(HELD_OUT);
    let guesses = models.guess(&earlier)?;
    let blend = Blend::fit(EXTREMES, &guesses, history)?;

    if let Some(scores) = scores {
        let score = |bounds, guesses: &_| {
            loss(&Blend::fit(bounds, guesses, history)?.apply(guesses)?, history)
        };
        scores.add("the write-up", loss(&blend.apply(&guesses)?, history)?);
        scores.add("with percentiles", score(PERCENTILES, &guesses)?);

        let surrounded = models.clone().input(SURROUNDINGS);
        scores.add("with the surroundings", score(EXTREMES, &surrounded.guess(&earlier)?)?);

        // Each candidate is tried on a few of the models, and the best on all.
        let small = || Gbm::default().leaves(7).min_leaf(100);
        let mut best = (f64::INFINITY, Gbm::default());
        for settings in
            [Gbm::default(), small(), Gbm::default().loss(Loss::L1), small().loss(Loss::L1)]
        {
            let trial =
                score(EXTREMES, &Models::thinned(10).settings(settings.clone()).guess(&earlier)?)?;
            if trial < best.0 {
                best = (trial, settings);
            }
        }
        scores.add(
            "with tuned settings",
            score(EXTREMES, &models.clone().settings(best.1).guess(&earlier)?)?,
        );
    }
    blend.apply(&models.guess(history)?)
}

#[cfg(test)]
mod tests;
