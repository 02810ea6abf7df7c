//! What one run tells its user: messages, progress and timings.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use lagwise::internal::Digest;
use lagwise::workflow::internal::Interface;
use lagwise::{Note, Progress};

/// The bar of the work under way, from its first report until it ends.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Writes a line to standard error. Nobody can be told if that fails.
pub(crate) fn tell(message: impl Display) {
    let message = Interface::Command.spell(&message);
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Tells what was done to single series, in a few lines.
pub(crate) fn tell_notes<'a>(notes: impl IntoIterator<Item = &'a Note>) {
    let mut digest = Digest::default();
    digest.add(notes);
    tell_digest(&digest);
}

/// The same for the notes of many partitions.
pub(crate) fn tell_digest(notes: &Digest) {
    notes.lines(5).iter().for_each(|line| tell(format_args!("note: {line}")));
}

/// Moves the progress bar, which is drawn only if standard error is a terminal.
pub(crate) fn show_progress(Progress { stage, done, total }: Progress<'_>) -> ControlFlow<()> {
    let new_bar = || {
        let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {pos}/{len} {msg}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        bar.with_finish(ProgressFinish::AndClear)
    };
    if let Ok(mut bar) = BAR.try_lock() {
        let bar = bar.get_or_insert_with(new_bar);
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
        bar.set_message(stage.to_owned());
    }
    ControlFlow::Continue(())
}

/// The parts of a run that `--timings` tells apart.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Read,
    Fit,
    Predict,
    Write,
}

/// The state that every subcommand shares.
pub(crate) struct Session {
    pub(crate) seed: Option<u64>,
    pub(crate) exit_code: ExitCode,
    seconds: [f64; 4],
}

impl Session {
    pub(crate) fn new(seed: Option<u64>) -> Self {
        Self { seed, exit_code: ExitCode::SUCCESS, seconds: [0.0; 4] }
    }

    /// Does some work, counts its time towards a stage, and clears its progress bar.
    pub(crate) fn time<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.seconds[stage as usize] += start.elapsed().as_secs_f64();
        drop(BAR.lock().map(|mut bar| bar.take()));
        outcome
    }

    pub(crate) fn timings(&self) -> String {
        let [read, fit, predict, write] = self.seconds;
        format!(
            r#"{{"read": {read:.6}, "fit": {fit:.6}, "predict": {predict:.6}, "write": {write:.6}}}"#
        )
    }
}
