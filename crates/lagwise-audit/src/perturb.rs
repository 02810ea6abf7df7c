//! The audit of code: change what follows an origin, rebuild the table, and see what moved.

use std::collections::BTreeMap;

use lagwise_core::internal::Sort;
use lagwise_core::{Covariate, Error, Panel, Ragged, Result, Role, Series, Version};
use lagwise_window::{LagTable, RowKey};

use crate::finding::{Finding, steps};
use crate::numbers::spread;

/// Origins are tried until tables of about this many cells in all have been built in each direction.
const CELL_BUDGET: usize = 4_000_000;

/// A change of less than this share of a column's typical size is rounding.
const ROUNDING: f64 = 1e-10;

/// Where later values are moved to. A minimum, a maximum and a median each respond to only some.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    AboveAll,
    /// Still positive if all were, as a logarithm needs.
    BelowAll,
}

/// What is changed: the target, or a covariate that is not known in advance.
type Source<'a> = Option<&'a Covariate>;

/// Names each column of `build`'s table that changes when values after its row's origin do.
///
/// At each of up to 32 origins, it changes the later targets, observed covariates and versions of
/// issued ones, and compares the rows whose [`origin`](RowKey::origin) is no later. So
/// `build` must set the rows' keys truly, and give the same table for the same panel.
pub fn code(panel: &Panel, build: impl Fn(&Panel) -> Result<LagTable>) -> Result<Vec<Finding>> {
    let audit = Audit::new(panel, build)?;
    let hidden = |column: &&Covariate| matches!(column.role(), Role::Observed | Role::Issued);
    let sources: Vec<Source<'_>> =
        [None].into_iter().chain(panel.covariates().iter().filter(hidden).map(Some)).collect();
    let mut causes: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for ((column, source), leak) in audit.leaks(&sources)? {
        let cause = leak.describe(sources[source], panel.clock().stride());
        causes.entry(column).or_default().push(cause);
    }
    let finding = |(column, causes): (usize, Vec<String>)| Finding {
        column: audit.table.names[column].clone(),
        cause: causes.join("; "),
    };
    Ok(causes.into_iter().map(finding).collect())
}

/// How a column responds to one source.
#[derive(Default)]
struct Leak {
    /// The most ticks by which a row's origin lay before the changes that moved it.
    reach: i64,
    /// Whether late changes moved the first rows.
    is_global: bool,
}

impl Leak {
    fn describe(&self, source: Source<'_>, stride: i64) -> String {
        let named =
            |column: &Covariate| format!("the {} covariate {:?}", column.role(), column.name());
        let source = source.map_or("the target".into(), named);
        match self.is_global {
            true => format!("reads {source} over all the data, as an encoding or a scaling does"),
            false => {
                format!("reads {source} up to {} after its origin", steps(self.reach / stride + 1))
            }
        }
    }
}

struct Audit<'a, B> {
    panel: &'a Panel,
    build: B,
    table: LagTable,
    /// The table's rows, in the order of their keys.
    order: Vec<(RowKey, usize)>,
    origins: Vec<i64>,
    /// The least change that counts, in each column.
    tolerances: Vec<f64>,
}

impl<'a, B: Fn(&Panel) -> Result<LagTable>> Audit<'a, B> {
    fn new(panel: &'a Panel, build: B) -> Result<Self> {
        let table = checked(build(panel)?)?;
        let mut origins: Vec<i64> = table.keys.iter().map(|key| key.origin).collect();
        origins.order();
        origins.dedup();
        let tolerance = |column: ndarray::ArrayView1<'_, f64>| {
            let sizes = column.iter().filter(|value| value.is_finite()).map(|value| value.abs());
            ROUNDING * sizes.map(|size| size / column.len() as f64).sum::<f64>()
        };
        let tolerances = table.values.columns().into_iter().map(tolerance).collect();
        let audit = Self { panel, build, order: key_order(&table), table, origins, tolerances };
        match audit.differences(&checked((audit.build)(panel)?)?, i64::MAX).keys().next() {
            None => Ok(audit),
            Some(&column) => Err(Error::Data(format!(
                "the column {:?} differs between two builds from one panel, so it cannot be audited",
                audit.table.names[column]
            ))),
        }
    }

    /// The leaks, by the positions of their column and their source.
    fn leaks(&self, sources: &[Source<'_>]) -> Result<BTreeMap<(usize, usize), Leak>> {
        let Some(&first) = self.origins.first() else {
            return Err(Error::Data("the table has no row to audit".into()));
        };
        let origins = Vec::from_iter(self.origins.iter().copied().enumerate());
        let trials = (CELL_BUDGET / self.table.values.len().max(1)).clamp(4, 32);
        let mut leaks: BTreeMap<_, Leak> = BTreeMap::new();
        for &(place, origin) in spread(&origins, trials) {
            let moved_by_all = self.moved(sources, origin)?;
            if moved_by_all.is_empty() {
                continue;
            }
            for (index, &source) in sources.iter().enumerate() {
                let moved = match sources {
                    [_] => moved_by_all.clone(),
                    _ => self.moved(&[source], origin)?,
                };
                for (column, earliest) in moved {
                    let leak = leaks.entry((column, index)).or_default();
                    leak.reach = leak.reach.max(origin - earliest);
                    leak.is_global |=
                        2 * place > origins.len() && earliest - first < (origin - first) / 4;
                }
            }
        }
        Ok(leaks)
    }

    /// The columns that move when these sources change after `origin`, with the earliest origin
    /// of a row in which they do.
    fn moved(&self, sources: &[Source<'_>], origin: i64) -> Result<BTreeMap<usize, i64>> {
        let mut moved = BTreeMap::new();
        for direction in [Direction::AboveAll, Direction::BelowAll] {
            let change = |panel, &source| changed(&panel, source, origin, direction);
            let table = match (self.build)(&sources.iter().try_fold(self.panel.clone(), change)?) {
                // It is within its rights to refuse negative counts.
                Err(_) if direction == Direction::BelowAll => continue,
                outcome => checked(outcome?)?,
            };
            for (column, earliest) in self.differences(&table, origin) {
                let least = moved.entry(column).or_insert(earliest);
                *least = earliest.min(*least);
            }
        }
        Ok(moved)
    }

    /// Compares the columns of the same name, in the rows of the same key up to `origin`.
    fn differences(&self, other: &LagTable, origin: i64) -> BTreeMap<usize, i64> {
        let table = &self.table;
        let twin = |(column, name): (usize, &String)| match other.names.get(column) {
            Some(same) if same == name => Some((column, column)),
            _ => Some((column, other.names.iter().position(|other| other == name)?)),
        };
        let columns: Vec<(usize, usize)> =
            table.names.iter().enumerate().filter_map(twin).collect();
        let mut others = key_order(other).into_iter().peekable();
        let mut earliest = BTreeMap::new();
        for &(key, row) in self.order.iter().filter(|(key, _)| key.origin <= origin) {
            while others.next_if(|&(twin, _)| twin < key).is_some() {}
            let Some((_, twin)) = others.next_if(|&(twin, _)| twin == key) else { continue };
            for &(column, twin_column) in &columns {
                let (old, new) = (table.values[[row, column]], other.values[[twin, twin_column]]);
                let is_same = match (label(table, column, old), label(other, twin_column, new)) {
                    (Some(old), Some(new)) => old == new,
                    _ => {
                        old == new
                            || (old - new).abs() <= self.tolerances[column]
                            || old.is_nan() && new.is_nan()
                    }
                };
                if !is_same {
                    let least = earliest.entry(column).or_insert(key.origin);
                    *least = key.origin.min(*least);
                }
            }
        }
        earliest
    }
}

fn checked(table: LagTable) -> Result<LagTable> {
    if table.values.dim() == (table.keys.iter().count(), table.names.len()) {
        return Ok(table);
    }
    Err(Error::Data("a table needs a key for each row, and a name for each column".into()))
}

/// Each key with its row, in the order of the keys.
fn key_order(table: &LagTable) -> Vec<(RowKey, usize)> {
    let mut rows: Vec<(RowKey, usize)> = table.keys.iter().zip(0..).collect();
    rows.sort_unstable();
    rows
}

fn label(table: &LagTable, column: usize, code: f64) -> Option<&String> {
    table.levels.get(column)?.as_ref()?.get(code as usize).filter(|_| !code.is_nan())
}

/// The panel with one source changed after `origin`. Gaps there are filled, since they tell too.
fn changed(panel: &Panel, source: Source<'_>, origin: i64, direction: Direction) -> Result<Panel> {
    let change = |series: Series<'_>, values: &mut [f64]| {
        let replacement = replacements(values, direction);
        for (position, value) in values.iter_mut().enumerate().skip(series.steps_until(origin)) {
            *value = match source.and_then(Covariate::levels) {
                Some([]) => *value,
                Some(levels) => (value.max(-1.0) + 1.0) % levels.len() as f64,
                None => replacement(position),
            };
        }
    };
    match source {
        None => Ok(panel.map_target(change)),
        Some(column) if column.role() == Role::Observed => {
            panel.map_covariate(column.name(), change)
        }
        Some(column) => {
            let reissue = |series: Series<'_>| {
                let versions = series.versions(column);
                let values: Vec<f64> = versions.iter().map(|version| version.value).collect();
                let replacement = replacements(&values, direction);
                let reissued = |(index, &version): (usize, &Version)| Version {
                    value: if version.issued > origin { replacement(index) } else { version.value },
                    ..version
                };
                Vec::from_iter(versions.iter().enumerate().map(reissued))
            };
            let versions: Ragged<Version> = panel.iter().map(reissue).collect();
            panel.with_covariate(Covariate::issued(column.name(), versions))
        }
    }
}

/// For each position, an irregular value beyond all of `values`.
fn replacements(values: &[f64], direction: Direction) -> impl Fn(usize) -> f64 + use<> {
    let (low, high) = values
        .iter()
        .fold((f64::NAN, f64::NAN), |(low, high), value| (value.min(low), value.max(high)));
    let (low, high) = if low.is_nan() { (0.0, 0.0) } else { (low, high) };
    let size = if low == 0.0 && high == 0.0 { 1.0 } else { low.abs().max(high.abs()) };
    move |position| {
        let stretch = 1.5 + (position as f64 * std::f64::consts::SQRT_2).fract();
        let value = match direction {
            Direction::AboveAll => high + size * stretch,
            Direction::BelowAll if low > 0.0 => low / stretch,
            Direction::BelowAll => low - size * stretch,
        };
        value.clamp(f64::MIN, f64::MAX)
    }
}
