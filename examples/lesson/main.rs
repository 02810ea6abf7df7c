//! Forecasting with a regressor, in four parts. Each prints a result, and three draw one.

mod global;
mod strategies;
mod tables;
mod trends;

use anyhow::Result;
use clap::Parser;
use lagwise_examples::Output;

/// Teaches lag tables, trends, multi-step strategies and global models
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    output: Output,
}

fn main() -> Result<()> {
    let output = Arguments::parse().output;
    println!("1. A series becomes a table\n");
    tables::show()?;
    println!("\n2. Trees cannot extrapolate\n");
    output.write("lesson-trends.svg", trends::show()?)?;
    println!("\n3. Recursive or direct\n");
    output.write("lesson-strategies.svg", strategies::show()?)?;
    println!("\n4. One model for many series\n");
    output.write("lesson-global.svg", global::show()?)
}
