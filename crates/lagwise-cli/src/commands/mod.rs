//! The subcommands, one a module.

mod audit;
mod backtest;
mod describe;
mod detect;
mod features;
mod fit;
mod forecast;
mod predict;
mod reconcile;
mod score;
mod trees;

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use lagwise::Result;
use lagwise::io::write_output;

use crate::session::Session;

const DATA_HELP: &str = "A table with one row a series and time: CSV (also .gz, or - for standard input), Parquet or .xlsx";

#[derive(Subcommand)]
pub(crate) enum Command {
    Forecast(forecast::Forecast),
    Backtest(backtest::Backtest),
    Describe(describe::Describe),
    Fit(fit::Fit),
    Predict(predict::Predict),
    Detect(detect::Detect),
    Score(score::Score),
    Features(features::Features),
    Audit(audit::Audit),
    Reconcile(reconcile::Reconcile),
    #[command(subcommand)]
    Trees(trees::Trees),
    /// Print a script that completes this command's options in a shell
    #[command(after_help = "Example:\n  source <(lagwise completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub(crate) fn run(&self, session: &mut Session) -> Result<()> {
        match self {
            Self::Forecast(command) => command.run(session),
            Self::Backtest(command) => command.run(session),
            Self::Describe(command) => command.run(session),
            Self::Fit(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Detect(command) => command.run(session),
            Self::Score(command) => command.run(session),
            Self::Features(command) => command.run(session),
            Self::Audit(command) => command.run(session),
            Self::Reconcile(command) => command.run(session),
            Self::Trees(command) => command.run(session),
            Self::Completions { shell } => {
                // The generator panics if its output fails, so it gets a buffer.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut crate::Cli::command(), "lagwise", &mut script);
                Ok(write_output("-", |output| output.write_all(&script))?)
            }
        }
    }
}
