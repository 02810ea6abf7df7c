//! A job on a file or a folder of any size, within a budget of memory.

use std::fmt;

use super::{Findings, Goal, Partition, Partitioned};
use crate::io::{Ids, Input, Reader, Spill};
use crate::workflow::{Dataset, Job};
use crate::{Error, Result, Task};

/// While it is sorted, a cell is held in a column that may have doubled, in a copy, and in a block.
const BYTES_A_SORTED_CELL: usize = 64;
/// A partition gets one part in so many of the budget. The rest is for the model, and for what the allocator keeps.
const SHARES: usize = 2;
/// A series is refused if it has more than one row for so many bytes of the budget, or of this least one.
const BYTES_A_LONE_ROW: usize = 48;
const LEAST_BYTES: usize = 64 << 20;
/// More rows than this would tell nothing new about a table's clock.
const PROBED_ROWS: usize = 1 << 20;

/// A table that has been sorted into partitions on disk, and the job that has learned from them.
/// It displays as what was understood of the table.
///
/// The partitions come in the order of their ids. They lie in unnamed files in the system's folder for
/// temporary ones, which are freed however the process ends.
///
/// ```
/// use lagwise::io::{Input, Reader};
/// use lagwise::workflow::{Goal, Job, Spilled};
///
/// let sales = Input::bytes("sales.csv", "id,time,y\nb,1,4\na,1,3\nb,2,4\na,2,3\n");
/// let job = Job::default();
/// let table = Spilled::new(&job, Goal::Steps(1), &Reader::default(), (sales, None), 1 << 30, &job.task(1))?;
/// for part in table.partitions("forecasts") {
///     assert_eq!(table.job().forecast(part?)?.unwrap().points(), [3.0, 4.0]);
/// }
/// # Ok::<(), lagwise::Error>(())
/// ```
#[derive(Debug)]
pub struct Spilled {
    job: Partitioned,
    history: Spill,
    future: Option<Spill>,
    ranges: Vec<Ids>,
    /// What was understood, with a panel that has no series.
    understood: Dataset,
    watched: Task,
}

impl Spilled {
    /// Sorts a history and any future rows into partitions that suit so many bytes of `memory`, and learns
    /// from them. Of `watched`, only the monitor is used.
    pub fn new(
        job: &Job,
        goal: Goal,
        reader: &Reader,
        (history, future): (Input, Option<Input>),
        memory: usize,
        watched: &Task,
    ) -> Result<Self> {
        Partitioned::check(job, goal)?;
        let history = Spill::history(history, reader, memory / BYTES_A_SORTED_CELL, watched)?;
        let future = future.map(|rows| history.future(rows, reader, watched)).transpose()?;
        let most = memory.max(LEAST_BYTES) / BYTES_A_LONE_ROW;
        let probed =
            (memory.max(LEAST_BYTES) / BYTES_A_SORTED_CELL / history.width()).min(PROBED_ROWS);
        let (job, probe) =
            Partitioned::new(job, goal, reader, history.probe(probed, most)?.into())?;
        let ranges = history.ranges(memory / SHARES / job.bytes_a_row(&probe), most)?;
        if ranges.len() > 1 {
            history.check_ids(&probe.summary.reader)?;
        }
        let understood = Dataset { panel: probe.panel.filter(|_| false), ..probe };
        let mut table = Self { job, history, future, ranges, understood, watched: watched.clone() };
        while !table.job.is_ready() {
            let mut parts = table.partitions("partitions surveyed");
            let findings = parts
                .try_fold(Findings::default(), |all, part| all.merge(table.job.survey(part?)?))?;
            drop(parts);
            table.job.learn(findings, watched)?;
        }
        table.understood.summary = table.job.outline.summary(table.understood.summary.clone())?;
        table.understood.panel =
            table.job.ready(matches!(goal, Goal::Backtest(_)))?.lenders.filter(|_| false);
        Ok(table)
    }

    /// The job, which is ready to forecast or backtest each partition.
    pub fn job(&self) -> &Partitioned {
        &self.job
    }

    /// Reads each partition in turn, and reports the progress as `stage`.
    pub fn partitions<'a>(
        &'a self,
        stage: &'a str,
    ) -> impl Iterator<Item = Result<Partition>> + 'a {
        self.ranges.iter().enumerate().map(move |(index, ids)| {
            self.watched.report(stage, index, self.ranges.len())?;
            let read = |spill: &Spill| -> Result<_> {
                let rows = spill.read(std::slice::from_ref(ids))?;
                Ok((!rows.is_empty()).then(|| rows.into()))
            };
            let future = self.future.as_ref().map(read).transpose()?.flatten();
            Ok(Partition { history: read(&self.history)?, future })
        })
    }
}

impl fmt::Display for Spilled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\n  partitions: {}", self.understood, self.ranges.len())
    }
}

/// The bytes of a size such as `500MB`, `2GB` or `1.5GiB`.
pub fn memory_size(text: &str) -> Result<usize> {
    /// A smaller size is taken for a slip, such as a number with no unit.
    const LEAST: f64 = 1e4;
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let unit = unit.strip_suffix('b').unwrap_or(unit);
    let (unit, base) = unit.strip_suffix('i').map_or((unit, 1000.0_f64), |unit| (unit, 1024.0));
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit);
    let number = number.trim().parse::<f64>().ok();
    let size = number.zip(power).map_or(0.0, |(number, power)| number * base.powi(power as i32));
    Error::require(
        size >= LEAST,
        "memory",
        text,
        "a size of 10kB or more, such as 500MB, 2GB or 1.5GiB",
    )?;
    Ok(size as usize)
}
