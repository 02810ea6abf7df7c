//! The `lagwise` command: arguments in, library calls, files out.

mod commands;
mod files;
mod options;
mod session;
mod traces;

use std::process::ExitCode;

use clap::Parser;
use lagwise::{Error, Result};

use crate::commands::Command;
use crate::session::{Session, tell};

/// Any failure, as clap's usage errors are. Only an audit that finds a leak exits with 1.
const FAILURE: u8 = 2;

/// What the main thread usually has. The whole command runs on the pool's threads.
const STACK_BYTES: usize = 8 << 20;

/// Fast forecasting that cannot see the future
#[derive(Parser)]
#[command(
    name = "lagwise",
    version,
    max_term_width = 110,
    after_help = "Example:\n  lagwise forecast sales.csv --horizon 28 --quantiles 0.1,0.9 --output forecast.csv"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads [default: all cores]
    #[arg(long, global = true, help_heading = "Running", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The seed of every random choice [default: 0]
    #[arg(long, global = true, help_heading = "Running", value_name = "N")]
    seed: Option<u64>,
    /// End standard error with a line of JSON: the seconds spent on read, fit, predict and write
    #[arg(long, global = true, help_heading = "Running")]
    timings: bool,
}

fn run(cli: &Cli) -> Result<ExitCode> {
    let threads = cli.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let mut session = Session::new(cli.seed);
    match pool.build().map_err(Error::other)?.install(|| cli.command.run(&mut session)) {
        Err(error) if !is_broken_pipe(&error) => return Err(error),
        _ => {}
    }
    if cli.timings {
        tell(session.timings());
    }
    Ok(session.exit_code)
}

fn is_broken_pipe(error: &Error) -> bool {
    matches!(error, Error::File { system: Some(std::io::ErrorKind::BrokenPipe), .. })
}

fn main() -> ExitCode {
    #[cfg(unix)]
    files::discard_drafts_when_stopped();
    run(&Cli::parse()).unwrap_or_else(|error| {
        tell(format_args!("error: {error}"));
        ExitCode::from(FAILURE)
    })
}
