//! How tables are read.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use lagwise::Result;
use lagwise::io::{Aggregate, DateOrder, Decimal, Every, Gaps, Reader};
use lagwise::workflow::{Dataset, Job};

use super::{count, named, one_of, set_if};
use crate::files;
use crate::session::{Session, Stage, tell};

#[derive(Args)]
#[command(next_help_heading = "File format")]
pub(crate) struct Format {
    /// The encoding of text files, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The decimal mark [default: inferred]
    #[arg(long, value_name = "MARK", value_parser = one_of::<Decimal>(&["point", "comma"]))]
    decimal: Option<Decimal>,
    /// How to read 03/04/2024 [default: inferred]
    #[arg(long, value_name = "ORDER")]
    #[arg(value_parser = one_of::<DateOrder>(&["day-first", "month-first", "year-first"]))]
    date_order: Option<DateOrder>,
}

impl Format {
    /// A reader of any table in this format.
    pub(crate) fn reader(&self) -> Reader {
        self.apply(Reader::default())
    }

    pub(crate) fn apply(&self, reader: Reader) -> Reader {
        let reader = set_if(reader, self.encoding.as_ref(), Reader::encoding);
        let reader = set_if(reader, self.decimal, Reader::decimal);
        set_if(reader, self.date_order, Reader::date_order)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub(crate) struct Columns {
    /// The columns that name a series [default: id or unique_id; with none, there is one series]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    id: Option<Vec<String>>,
    /// The column of times, or its parts such as year,month [default: time, ds, or the only one of dates]
    #[arg(long, value_name = "COLS")]
    time: Option<String>,
    /// The column to forecast [default: y, or the only one of numbers]
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// A table of covariates that come in versions: time, issued, a column for each, and perhaps id
    #[arg(long, value_name = "FILE")]
    pub(crate) issued: Option<PathBuf>,
}

impl Columns {
    pub(crate) fn apply(&self, reader: Reader) -> Reader {
        let reader = set_if(reader, self.id.as_deref().map(named), Reader::id);
        let reader = set_if(reader, self.time.as_ref(), Reader::time);
        let reader = set_if(reader, self.target.as_ref(), Reader::target);
        set_if(reader, self.issued.as_ref(), Reader::issued)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
struct Roles {
    /// Covariates that are known in advance, such as a planned price
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    known: Vec<String>,
    /// Covariates that are known only up to the origin, such as the weather
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    observed: Vec<String>,
    /// Covariates with one value a series, such as its region
    #[arg(long = "static", value_name = "COLS", value_delimiter = ',')]
    statics: Vec<String>,
    /// Covariates whose numbers are codes of categories
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Read each column as a series, other than the time and the covariates named
    #[arg(long, conflicts_with_all = ["id", "target"])]
    wide: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Time")]
struct Timing {
    /// Seasonal periods in steps, such as 24,168, or 1 for none [default: from the clock, else from the data]
    #[arg(long, value_name = "STEPS", value_delimiter = ',', value_parser = count)]
    season: Option<Vec<usize>>,
    /// The time zone, such as Europe/Oslo or +08:00
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
    /// What a step with no row means [default: missing, but zero with --aggregate sum]
    #[arg(long, value_name = "MEANING", value_parser = one_of::<Gaps>(&["missing", "zero"]))]
    gaps: Option<Gaps>,
    /// The length of a step, such as 15min, day, business-day, week or month [default: inferred, with any closed times]
    #[arg(long, value_name = "STEP")]
    every: Option<Every>,
    /// Combine the rows within each step, as for a log of events
    #[arg(long, value_name = "HOW", value_parser = one_of::<Aggregate>(&["sum", "mean"]))]
    aggregate: Option<Aggregate>,
}

/// Everything about reading a panel.
#[derive(Args)]
pub(crate) struct PanelOptions {
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    roles: Roles,
    #[command(flatten)]
    timing: Timing,
    #[command(flatten)]
    pub(crate) format: Format,
}

impl PanelOptions {
    /// As [`files::check`], with the file that these options read among the inputs.
    pub(crate) fn check_files(
        &self,
        inputs: &[Option<&PathBuf>],
        outputs: &[Option<&PathBuf>],
    ) -> Result<()> {
        files::check(&[inputs, &[self.columns.issued.as_ref()]].concat(), outputs)
    }

    pub(crate) fn reader(&self) -> Reader {
        let Self { roles, timing, .. } = self;
        let reader = self
            .columns
            .apply(self.forecast_reader())
            .known(named(&roles.known))
            .observed(named(&roles.observed))
            .statics(named(&roles.statics))
            .categorical(named(&roles.categorical))
            .ignore(named(&roles.ignore))
            .wide(roles.wide);
        let reader = set_if(reader, timing.gaps, Reader::gaps);
        let reader = set_if(reader, timing.every, Reader::every);
        set_if(reader, timing.aggregate, Reader::aggregate)
    }

    /// A reader for a forecast file, whose columns always have the same names.
    pub(crate) fn forecast_reader(&self) -> Reader {
        set_if(self.format.reader(), self.timing.zone.as_ref(), Reader::zone)
    }

    /// Reads a panel, and tells what was understood.
    pub(crate) fn read(&self, path: &Path, session: &mut Session) -> Result<Dataset> {
        self.read_with(&self.reader(), path, session)
    }

    /// Reads the panel of a job, whose configuration may declare its seasons.
    pub(crate) fn read_for(
        &self,
        job: &Job,
        path: &Path,
        session: &mut Session,
    ) -> Result<Dataset> {
        let data = session.time(Stage::Read, || Dataset::read(&self.reader(), path))?;
        Ok(told(Dataset { panel: job.declare(data.panel), ..data }, session))
    }

    pub(crate) fn season(&self) -> Option<Vec<NonZeroUsize>> {
        Some(self.timing.season.as_ref()?.iter().copied().filter_map(NonZeroUsize::new).collect())
    }

    /// Reads a panel whose covariates play no part.
    pub(crate) fn read_targets(&self, path: &Path, session: &mut Session) -> Result<Dataset> {
        self.read_with(&self.reader().only_declared(true), path, session)
    }

    pub(crate) fn read_with(
        &self,
        reader: &Reader,
        path: &Path,
        session: &mut Session,
    ) -> Result<Dataset> {
        let mut data = session.time(Stage::Read, || Dataset::read(reader, path))?;
        data.panel = set_if(data.panel, self.timing.season.clone(), lagwise::Panel::with_seasons);
        Ok(told(data, session))
    }
}

/// Describing the panel finds its seasons, which is work for the model.
fn told(data: Dataset, session: &mut Session) -> Dataset {
    session.time(Stage::Fit, || tell(&data));
    data
}
