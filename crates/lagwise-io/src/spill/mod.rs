//! A table on disk, sorted by series, from which any range of ids can be read.
//!
//! It is read in chunks. Each is sorted by id and written as a *run* of small blocks, whose first and
//! last ids stay in memory. The file has no name, so the system frees it however the process ends.

mod block;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use lagwise_core::{Panel, Task};

use self::block::{Block, Cells};
use crate::csv::Want;
use crate::error::{listed, quoted};
use crate::frame::Source;
use crate::panel::{choose_ids, ids};
use crate::rows::group;
use crate::{Column, Error, ErrorKind, Frame, Input, Reader, Result};

/// A range of ids reads about one block too many of each run, and each block takes an entry in memory.
const BLOCKS_A_RUN: usize = 512;
/// A probe is so many ranges, spread evenly over the ids.
const PROBED_RANGES: usize = 16;

/// The ids after one and up to another; with none, from the first or to the last.
#[derive(Debug, Clone, Default)]
pub struct Ids {
    after: Option<String>,
    last: Option<String>,
}

impl Ids {
    /// Whether it shares an id with those from `first` to `last`.
    fn meets(&self, first: &str, last: &str) -> bool {
        self.after.as_ref().is_none_or(|after| Panel::compare_ids(last, after).is_gt())
            && self.last.as_ref().is_none_or(|own| Panel::compare_ids(first, own).is_le())
    }
}

/// A table on disk.
#[derive(Debug)]
pub struct Spill {
    file: Mutex<File>,
    names: Vec<String>,
    id_names: Vec<String>,
    source: Source,
    rows: usize,
    runs: Vec<Run>,
    /// The cells that may be in memory at once.
    cells: usize,
}

#[derive(Debug)]
struct Run {
    first_row: usize,
    /// Its columns, with no rows.
    kinds: Vec<Column>,
    blocks: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    first: String,
    last: String,
    rows: usize,
    start: u64,
    bytes: usize,
}

/// The names of the columns to keep, and of those that name a series.
type Choice = (Vec<String>, Vec<String>);

pub(crate) fn unnamed_file() -> Result<File> {
    tempfile::tempfile().map_err(fault)
}

/// An error that names the folder at fault, and not the table.
fn fault(error: io::Error) -> Error {
    let cause = format!("a spill file failed: {error}; TMPDIR names the folder for them");
    Error::new(ErrorKind::Io(error.kind()), cause).in_file(&std::env::temp_dir().to_string_lossy())
}

impl Spill {
    /// Spills a history, holding about so many cells at a time. `task` is told of the progress.
    pub fn history(input: Input, reader: &Reader, cells: usize, task: &Task) -> Result<Self> {
        Self::new(input, reader, cells, task, |sample| choose_ids(sample, reader))
    }

    /// Spills the rows to forecast after this history. Their ids have its columns, or else are in `id`.
    pub fn future(&self, input: Input, reader: &Reader, task: &Task) -> Result<Self> {
        let choose = |sample: &Frame| {
            let named: Result<Vec<usize>> =
                self.id_names.iter().map(|name| sample.position(name)).collect();
            let ids = named.or_else(|error| sample.find("id").map(|id| vec![id]).ok_or(error))?;
            Ok((vec![Want::Text; sample.names.len()], ids))
        };
        Self::new(input, reader, self.cells, task, choose)
    }

    fn new(
        input: Input,
        reader: &Reader,
        cells: usize,
        task: &Task,
        choose: impl Fn(&Frame) -> Result<(Vec<Want>, Vec<usize>)>,
    ) -> Result<Self> {
        let choose = |sample: &Frame| {
            let (wants, ids) = choose(sample)?;
            let kept = sample.names.iter().zip(&wants).filter(|(_, want)| **want != Want::Nothing);
            let kept = kept.map(|(name, _)| name.clone()).collect();
            Ok((wants, (kept, ids.into_iter().map(|id| sample.names[id].clone()).collect())))
        };
        let (mut spill, mut header, mut pending) = (None, Vec::new(), Vec::new());
        input.clone().read_chunks(reader, choose, cells, &mut |mut frame, choice, is_first| {
            if is_first {
                (spill, header) =
                    (Some(Self::empty(&frame, choice, reader, cells)?), frame.names.clone());
                pending.clear();
            }
            let Some(spill) = spill.as_mut().filter(|_| !frame.is_empty()) else { return Ok(()) };
            let kept = frame.positions_of(&header)?.into_iter().zip(&header);
            let kept = kept.filter(|(_, name)| spill.names.contains(name));
            let columns = kept.map(|(column, _)| frame.take(column)).collect();
            spill.source.append(&frame.source, spill.rows);
            spill.rows += frame.rows;
            pending.push(Frame {
                names: spill.names.clone(),
                columns,
                rows: frame.rows,
                ..Frame::default()
            });
            if pending.iter().map(Frame::len).sum::<usize>() * header.len() >= cells {
                spill.write(std::mem::take(&mut pending))?;
            }
            Ok(task.report("rows sorted", spill.rows, spill.rows)?)
        })?;
        let mut spill = spill.filter(|spill| spill.rows > 0).ok_or_else(|| input.no_rows())?;
        spill.write(pending)?;
        Ok(spill)
    }

    fn empty(
        first: &Frame,
        (names, id_names): &Choice,
        reader: &Reader,
        cells: usize,
    ) -> Result<Self> {
        let mut source = Source { lines: Vec::new(), parts: Vec::new(), ..first.source.clone() };
        // A reader accepts the name of an ignored column only if the table has it, read or not.
        let ignored = reader.ignore.iter().filter(|name| first.find(name).is_some());
        source.unread.extend(ignored.map(|name| (name.clone(), "ignored".into())));
        let (file, names, id_names) = (unnamed_file()?.into(), names.clone(), id_names.clone());
        Ok(Self { file, names, id_names, source, rows: 0, runs: Vec::new(), cells })
    }

    /// Writes the latest rows as a run.
    fn write(&mut self, frames: Vec<Frame>) -> Result<()> {
        let mut frame = Frame::stack(frames)?;
        if frame.is_empty() {
            return Ok(());
        }
        let first_row = self.rows - frame.rows;
        let columns: Vec<usize> =
            self.id_names.iter().map(|name| frame.position(name)).collect::<Result<_>>()?;
        let ids = match columns[..] {
            [] => ids::repeated([ids::LONE_ID], frame.rows),
            [column] => frame.columns[column].to_text().into_owned(),
            _ => {
                frame.source = Source {
                    repeated: Some((first_row..self.rows).collect()),
                    ..self.source.clone()
                };
                ids::joined(&frame, &columns)?
            }
        };
        let (names, order) = group(ids.clone());
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let (mut blocks, mut bytes, mut first) = (Vec::new(), Vec::new(), 0);
        for last in 0..order.len() {
            let rows = &order.values()[order.range(first).start..order.range(last).end];
            if rows.len() * BLOCKS_A_RUN >= frame.rows || last + 1 == order.len() {
                bytes.clear();
                block::write(&ids, &frame.columns, rows, &mut bytes);
                let start = file.stream_position().map_err(fault)?;
                file.write_all(&bytes).map_err(fault)?;
                let [first_id, last_id] = [first, last].map(|series| names[series].clone());
                blocks.push(Entry {
                    first: first_id,
                    last: last_id,
                    rows: rows.len(),
                    start,
                    bytes: bytes.len(),
                });
                first = last + 1;
            }
        }
        let kinds = frame.columns.iter().map(|column| Cells::like(column).finish()).collect();
        self.runs.push(Run { first_row, kinds, blocks });
        Ok(())
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// Ranges of about so many rows, which hold every id in order. A series with more than `most` rows is an error.
    pub fn ranges(&self, rows: usize, most: usize) -> Result<Vec<Ids>> {
        let mut blocks: Vec<&Entry> = self.runs.iter().flat_map(|run| &run.blocks).collect();
        blocks.sort_by(|left, right| Panel::compare_ids(&left.last, &right.last));
        let (mut ranges, mut filled) = (vec![Ids::default()], 0);
        let mut previous: Option<&String> = None;
        for same in blocks.chunk_by(|left, right| left.last == right.last) {
            let own: usize =
                same.iter().filter(|block| block.first == block.last).map(|block| block.rows).sum();
            if own > most {
                let cause = format!(
                    "series {} alone has {own} rows, but the memory given holds about {most}",
                    quoted(&same[0].last)
                );
                return Err(Error {
                    file: self.source.file.clone(),
                    ..Error::new(ErrorKind::Limit, cause)
                });
            }
            let more: usize = same.iter().map(|block| block.rows).sum();
            if filled > 0 && filled + more > rows {
                ranges.last_mut().into_iter().for_each(|range| range.last = previous.cloned());
                ranges.push(Ids { after: previous.cloned(), last: None });
                filled = 0;
            }
            (filled, previous) = (filled + more, Some(&same[0].last));
        }
        Ok(ranges)
    }

    /// The whole of some series, of about so many rows in all, from all over the range of ids.
    pub fn probe(&self, rows: usize, most: usize) -> Result<Frame> {
        let ranges = self.ranges(rows / PROBED_RANGES, most)?;
        let each = self.rows.div_ceil(ranges.len());
        let count = (rows / each).clamp(1, ranges.len());
        let chosen: Vec<Ids> =
            (0..count).map(|index| ranges[index * ranges.len() / count].clone()).collect();
        self.read(&chosen)
    }

    /// Refuses a reader that tells series apart by other columns than the first rows suggested.
    pub fn check_ids(&self, reader: &Reader) -> Result<()> {
        if reader.id_names() == self.id_names {
            return Ok(());
        }
        let cause = format!(
            "which of {} names the series is in doubt; name it with `Reader::id`",
            listed(&self.names)
        );
        Err(Error { file: self.source.file.clone(), ..Error::new(ErrorKind::Ambiguous, cause) })
    }

    /// The rows of these ranges, each series' in the order of the file. An error about one names its place there.
    pub fn read(&self, ranges: &[Ids]) -> Result<Frame> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut frames, mut origins, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
        for run in &self.runs {
            let (mut places, mut columns): (_, Vec<_>) =
                (Vec::new(), run.kinds.iter().map(Cells::like).collect());
            for ids in ranges {
                for entry in run.blocks.iter().filter(|entry| ids.meets(&entry.first, &entry.last))
                {
                    bytes.resize(entry.bytes, 0);
                    file.seek(SeekFrom::Start(entry.start))
                        .and_then(|_| file.read_exact(&mut bytes))
                        .map_err(fault)?;
                    let block = Block { bytes: &bytes, rows: entry.rows };
                    let read = block.read(|id| ids.meets(id, id), &mut places, &mut columns);
                    read.ok_or_else(|| fault(io::ErrorKind::InvalidData.into()))?;
                }
            }
            if !places.is_empty() {
                origins.extend(places.iter().map(|&row| run.first_row + row as usize));
                let columns = columns.into_iter().map(Cells::finish).collect();
                frames.push(Frame {
                    names: self.names.clone(),
                    columns,
                    rows: places.len(),
                    ..Frame::default()
                });
            }
        }
        drop(file);
        Ok(Frame {
            source: Source { repeated: Some(origins), ..self.source.clone() },
            ..Frame::stack(frames)?
        })
    }
}
