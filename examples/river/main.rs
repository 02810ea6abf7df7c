//! Hybrid Riverflow: predict the mean of a short series' next 12 days. See docs/river.md.

mod approaches;
mod features;
mod figures;

use anyhow::{Result, ensure};
use approaches::{Approach, IMPROVEMENTS, MODELS, ON_THE_SPLIT, RULES};
use clap::Parser;
use lagwise::eval::{Split, metrics::mae};
use lagwise::io::Frame;
use lagwise_examples::{Method, Options, Scores, divide, generate};

/// Predicts the mean of each river's next 12 days
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

/// The days whose mean is asked for.
const HORIZON: usize = 12;

#[derive(Clone)]
struct River {
    flow: Vec<f64>,
    /// The mean of the next days; NaN in the test file.
    target: f64,
}

fn main() -> Result<()> {
    let options = Arguments::parse().options;
    let competition = options.open(|| generate::river(1200, 400))?;
    let (train, test) = (read(&competition.train, true)?, read(&competition.test, false)?);
    let (compared, method): (&[_], Approach) = match options.method {
        Method::WriteUp => (&MODELS, approaches::write_up),
        Method::Improved => (&IMPROVEMENTS, approaches::improved),
    };

    if !options.submission_only {
        let everything =
            Split { train: (0..train.len()).collect(), test: (0..train.len()).collect() };
        let split = Split::hold_out(train.len(), 0.2, 0)?;
        let folds: Vec<Split> = Split::k_fold(train.len(), 5, 0)?.collect();
        println!("{}", compare("MAE on all series", &RULES, &train, &[everything])?);
        println!(
            "{}",
            compare("MAE on a fifth", &ON_THE_SPLIT, &train, std::slice::from_ref(&split))?
        );
        println!("{}", compare("MAE in 5 folds", compared, &train, &folds)?);
        figures::draw(&options.output, method, divide(&train, &split))?;
    }

    let predictions = method(&train, &test)?;
    let ids = competition.test.column("id")?.clone();
    let submission = Frame::new([("id", ids), ("target", predictions.clone().into())])?;
    options.output.write_table("submission.csv", &submission)?;

    if let Some(truth) = competition.truth()? {
        ensure!(truth.text("id")? == submission.text("id")?, "truth and test differ in their ids");
        println!("test MAE {:.4}", mae(&truth.numbers("target")?, &predictions)?);
    }
    Ok(())
}

/// The series are independent of each other, so random splits are fair.
fn compare(
    heading: &'static str,
    approaches: &[(&'static str, Approach)],
    rivers: &[River],
    splits: &[Split],
) -> Result<Scores> {
    let mut scores = Scores::new(heading);
    for (name, approach) in approaches {
        let (mut actual, mut predicted) = (Vec::new(), Vec::new());
        for [known, asked] in splits.iter().map(|split| divide(rivers, split)) {
            actual.extend(asked.iter().map(|river| river.target));
            predicted.extend(approach(&known, &asked)?);
        }
        scores.add(name, mae(&actual, &predicted)?);
    }
    Ok(scores)
}

fn read(table: &Frame, has_targets: bool) -> Result<Vec<River>> {
    let lengths = table.finite_numbers("obs_len")?;
    let targets = has_targets.then(|| table.finite_numbers("target")).transpose()?;
    // The days' columns are empty after a river's last.
    let cell = |row: usize, column: &str| match table.numbers(column)?[row] {
        number if number.is_finite() => Ok(number),
        _ => Err(table.error(row, column, "a number is needed")),
    };
    let river = |row: usize| {
        let length = lengths[row] as usize;
        let too_short = || table.error(row, "obs_len", "the features need 24 days");
        ensure!(length >= features::LOOKBACK, too_short());
        let flow = (1..=length).map(|day| cell(row, &format!("x_{day}")));
        let target = targets.as_ref().map_or(f64::NAN, |targets| targets[row]);
        Ok(River { flow: flow.collect::<Result<_, _>>()?, target })
    };
    (0..table.len()).map(river).collect()
}

#[cfg(test)]
mod tests;
