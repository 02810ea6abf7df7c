//! `lagwise detect`

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use lagwise::monitor::{Monitor, Settings, Verdict, changes};
use lagwise::workflow::internal::{alarm_rows, change_rows};
use lagwise::workflow::{Detector, Event, Load, Save};
use lagwise::{Error, Fitted, Result};

use crate::files;
use crate::options::{Output, PanelOptions, count, set_if};
use crate::session::{Session, Stage, tell};
use crate::traces::Traces;

/// While rows keep coming, the state is saved this often.
const SAVES_APART: Duration = Duration::from_secs(60);
/// The refused rows of a table that are named one by one.
const NAMED_REFUSALS: usize = 10;

/// Find spikes and shifts, judging each value from earlier ones alone. Writes id,time,y,expected,low,high,kind
#[derive(Args)]
#[command(after_help = "Example:
  lagwise detect metrics.csv --rate 0.001 --report alarms.html
  tail -n +1 -f metrics.csv | lagwise detect - --state metrics.state")]
pub(crate) struct Detect {
    /// A table with one row a series and time. From standard input (-), each alarm is written as its row arrives
    data: PathBuf,
    /// The share of ordinary values that may raise a false alarm [default: 0.001]
    #[arg(long, value_name = "SHARE")]
    rate: Option<f64>,
    /// Resume from this file if it exists, and save to it
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Draw the bands and the alarms on this page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Take expected values from this file of `lagwise fit`, unless --state has begun already
    #[arg(long, value_name = "FILE")]
    follow: Option<PathBuf>,
    /// The values are readings of counters: judge their increases
    #[arg(long)]
    counters: bool,
    /// The most series; rows of further ones are refused [default: 1000000]
    #[arg(long, value_name = "N", value_parser = count)]
    max_series: Option<usize>,
    /// Refuse a lone time that skips more steps than this [default: two seasons, at least 100]
    #[arg(long, value_name = "STEPS")]
    max_gap: Option<usize>,
    /// Forget a series that falls so many steps behind the latest
    #[arg(long, value_name = "STEPS", value_parser = count)]
    expire_after: Option<usize>,
    /// Look over each whole history with hindsight instead, and write id,from,to,size,kind
    #[arg(long, conflicts_with_all = ["rate", "state", "report", "follow", "counters", "max_series", "max_gap", "expire_after"])]
    hindsight: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Detect {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let outputs = [Some(&self.output.path), self.state.as_ref(), self.report.as_ref()];
        self.panel.check_files(&[Some(&self.data), self.follow.as_ref()], &outputs)?;
        if self.state.as_ref().is_some_and(|path| path == "-") {
            return Err(Error::other("--state must be a file"));
        }
        if self.hindsight {
            let data = self.panel.read_targets(&self.data, session)?;
            let found = session.time(Stage::Fit, || changes(&data.panel))?;
            return session
                .time(Stage::Write, || Ok(change_rows(&found)?.write(&self.output.path)?));
        }
        let mut detector = session.time(Stage::Read, || self.detector())?;
        let is_stream = self.data == Path::new("-");
        let mut live =
            is_stream.then(|| LiveOutput::open(&self.output.path)).transpose()?.flatten();
        let (mut alarms, mut refused, mut saved_at) = (Vec::new(), 0, Instant::now());
        let mut traces = self.report.as_ref().map(|_| Traces::default());
        let listen = |event: Event<'_>| {
            match (event, &mut live) {
                (Event::Verdict(id, verdict), _) => {
                    traces.iter_mut().for_each(|traces| traces.add(id, verdict));
                    alarms.extend(verdict.is_alarm().then(|| (id.to_owned(), verdict)));
                }
                (Event::Refused(error), _) => {
                    refused += 1;
                    if is_stream || refused <= NAMED_REFUSALS {
                        tell(format_args!("refused: {error}"));
                    }
                }
                (Event::Idle(detector), Some(live)) => {
                    // Alarms go first, so that a crash may repeat one but never loses one.
                    live.write(&std::mem::take(&mut alarms))?;
                    if saved_at.elapsed() > SAVES_APART {
                        self.save(detector)?;
                        saved_at = Instant::now();
                    }
                }
                _ => {}
            }
            Ok(())
        };
        session.time(Stage::Predict, || match is_stream {
            true => detector.stream("standard input", io::stdin(), listen),
            false => detector.read(&self.data, listen),
        })?;
        tell(format_args!(
            "{detector}{}",
            if refused > 0 { format!("\n  refused: {refused}") } else { String::new() }
        ));
        session.time(Stage::Write, || {
            match &mut live {
                Some(live) => live.write(&alarms)?,
                None => alarm_rows(&alarms)?.write(&self.output.path)?,
            }
            if let Some((path, traces)) = self.report.as_ref().zip(traces) {
                files::write_text(path, traces.report(&detector))?;
            }
            self.save(&detector)
        })
    }

    fn detector(&self) -> Result<Detector> {
        let reader = self.panel.reader();
        if let Some(path) = self.state.as_ref().filter(|path| path.exists()) {
            let mut monitor = Monitor::load(path)?;
            monitor
                .configure(self.settings(monitor.settings().clone()))
                .map_err(|cause| files::in_file(path, cause))?;
            return Detector::resuming(monitor, reader)
                .map_err(|cause| files::in_file(path, cause));
        }
        let settings = self.settings(Monitor::builder());
        match &self.follow {
            Some(path) => Detector::resuming(settings.follow(&Fitted::load(path)?)?, reader),
            None => Detector::new(settings, reader),
        }
    }

    /// These settings, with those that were given in their place.
    fn settings(&self, settings: Settings) -> Settings {
        let seasons = self.panel.season().map(|periods| periods.into_iter().map(usize::from));
        let settings = set_if(settings, self.rate, Settings::rate);
        let settings = set_if(settings, seasons, Settings::seasons);
        let settings = set_if(settings, self.counters.then_some(true), Settings::counters);
        let settings = set_if(settings, self.max_series, Settings::max_series);
        let settings = set_if(settings, self.max_gap, Settings::max_gap);
        set_if(settings, self.expire_after, Settings::expire_after)
    }

    fn save(&self, detector: &Detector) -> Result<()> {
        self.state.iter().zip(detector.monitor()).try_for_each(|(path, monitor)| monitor.save(path))
    }
}

/// CSV that is written as it comes.
struct LiveOutput {
    name: PathBuf,
    file: Box<dyn Write>,
    header_bytes: usize,
}

impl LiveOutput {
    /// Writes the header. Nothing for a format that can only be written whole.
    fn open(path: &Path) -> Result<Option<Self>> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let file: Box<dyn Write> = match extension.to_str() {
            Some("gz" | "parquet" | "pq" | "xlsx" | "xls") => return Ok(None),
            _ if path == "-" => Box::new(io::stdout()),
            _ => Box::new(
                File::options()
                    .append(true)
                    .create(true)
                    .open(path)
                    .map_err(|cause| files::in_file(path, cause))?,
            ),
        };
        let header = alarm_rows(&[])?.to_csv()?;
        let mut output = Self { name: path.into(), file, header_bytes: header.len() };
        if path == "-" || !path.metadata().is_ok_and(|found| found.len() > 0) {
            output.put(&header)?;
        }
        Ok(Some(output))
    }

    fn write(&mut self, alarms: &[(String, Verdict)]) -> Result<()> {
        if alarms.is_empty() {
            return Ok(());
        }
        self.put(&alarm_rows(alarms)?.to_csv()?[self.header_bytes..])
    }

    fn put(&mut self, text: &[u8]) -> Result<()> {
        self.file.write_all(text).and_then(|()| self.file.flush()).map_err(|cause| Error::File {
            message: format!("{}: {cause}", self.name.display()),
            line: None,
            system: Some(cause.kind()),
        })
    }
}
