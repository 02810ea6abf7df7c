//! Relay the delay: predict how late trains arrived. See docs/train-delay.md.

mod approaches;
mod arrivals;
mod features;
mod figures;

use anyhow::Result;
use approaches::{Approach, IMPROVEMENTS, MODELS, RULES};
use arrivals::{Arrival, Problem};
use clap::Parser;
use lagwise::eval::{Split, metrics::mse};
use lagwise_examples::{Method, Options, Scores, divide, generate};

/// Predicts each train's delay in minutes
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn main() -> Result<()> {
    let options = Arguments::parse().options;
    let competition = options.open(|| generate::delay(100, 180))?;
    let problem = Problem::read(&competition)?;
    let (models, method): (&[_], Approach) = match options.method {
        Method::WriteUp => (&MODELS, approaches::write_up),
        Method::Improved => (&IMPROVEMENTS, approaches::improved),
    };

    if !options.submission_only {
        // The test rows are scattered over the same months as the training rows, so the job is to
        // fill in between known arrivals. A random tenth poses that same job; the last weeks would
        // pose a harder one, and would count against every feature of the day.
        let split = Split::hold_out(problem.known.len(), 0.1, 0)?;
        let [known, asked] = divide(&problem.known, &split);
        println!("{}", compare(&[&RULES, models].concat(), &Problem { known, asked })?);
        figures::draw(&options.output, &problem.known)?;
    }

    let minutes: Vec<f64> = method(&problem)?.into_iter().map(f64::round).collect();
    let lines: String = minutes.iter().map(|&delay| format!("{}\n", delay as i64)).collect();
    options.output.write("answer.txt", lines)?;

    if let Some(truth) = competition.truth()? {
        let error = mse(&truth.numbers("delay")?, &minutes)?;
        println!("test MSE {error:.2}, worth {:.0} points", points(error));
    }
    Ok(())
}

fn compare(approaches: &[(&'static str, Approach)], problem: &Problem) -> Result<Scores> {
    let mut scores = Scores::new("MSE on a random tenth");
    for (name, approach) in approaches {
        scores.add(name, mse(&Arrival::delays(&problem.asked), &approach(problem)?)?);
    }
    Ok(scores)
}

/// The competition's marks, which were set for its own data.
fn points(mse: f64) -> f64 {
    100.0 * ((90.0 - mse) / 10.0).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests;
