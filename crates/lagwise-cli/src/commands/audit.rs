//! `lagwise audit`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use lagwise::Result;
use lagwise::audit;

use crate::files;
use crate::options::{PanelOptions, count};
use crate::session::{Session, Stage, tell};

/// Name each column of a feature table that sees the future, and exit with 1 if any does
#[derive(Args)]
#[command(after_help = "Example:
  lagwise audit features.csv --horizon 7 --target sales")]
pub(crate) struct Audit {
    /// A table made elsewhere, with one row a series and target time: the id, the time, the target and the features
    data: PathBuf,
    /// The steps from each row's origin to its target
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: usize,
    /// Where the findings go, one line a column [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Audit {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        self.panel.check_files(&[Some(&self.data)], &[Some(&self.output)])?;
        let reader = self.panel.reader().assume_observed(true);
        let panel = self.panel.read_with(&reader, &self.data, session)?.panel;
        let findings = session.time(Stage::Fit, || audit::table(&panel, self.horizon))?;
        let (leaks, columns) = (findings.len(), panel.covariates().len());
        tell(format_args!("leaks found: {leaks} of {columns} columns"));
        if leaks > 0 {
            session.exit_code = ExitCode::from(1);
        }
        let lines: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
        session.time(Stage::Write, || files::write_text(&self.output, lines))
    }
}
