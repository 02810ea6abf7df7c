//! Expanding features into checked, named columns.

use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::sync::Arc;

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Result, Role, limits};

use super::Definition;
use super::operation::{EventPart, Operation, Seasonal, Wave};
use crate::feature::{Group, Kind};
use crate::kernel::EXPANDING;
use crate::scale::Reference;
use crate::survey::MAX_IDS;
use crate::{Calendar, Encoding, Event, Feature, Pool, Stat, Variable};

/// The values that a column is computed from.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Source {
    Target,
    Covariate(String, Role),
    Group(Group),
}

impl Source {
    pub(super) fn role(&self) -> Role {
        match self {
            Self::Covariate(_, role) => *role,
            Self::Target | Self::Group(_) => Role::Observed,
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Column {
    pub(super) name: String,
    pub(super) operation: Operation,
    pub(super) source: usize,
    /// Which of the references it is measured against.
    pub(super) reference: Option<usize>,
    pub(super) levels: Option<Arc<[String]>>,
}

/// Every column, and the sources and references that they share. The first of each is the target's.
#[derive(Debug, Clone)]
pub(super) struct Columns {
    pub(super) list: Vec<Column>,
    pub(super) sources: Vec<Source>,
    pub(super) references: Vec<(usize, Reference)>,
}

impl Columns {
    pub(super) fn of(definition: &Definition) -> Result<Self> {
        definition.scale.check()?;
        let references = vec![(0, Reference::Scale(definition.scale))];
        let mut columns = Self { list: Vec::new(), sources: vec![Source::Target], references };
        for feature in &definition.features {
            columns.add(feature, definition)?;
            limits::check("the number of feature columns", columns.list.len(), limits::COLUMNS)?;
        }
        Error::require(!columns.list.is_empty(), "features", "empty", "at least one feature")?;
        let mut names = BTreeSet::new();
        for column in &mut columns.list {
            while !names.insert(column.name.clone()) {
                column.name.push('_');
            }
        }
        Ok(columns)
    }

    fn add(&mut self, feature: &Feature, definition: &Definition) -> Result<()> {
        let (source, mut prefix) = definition.source_of(feature)?;
        let role = source.role();
        let may_be_baseline =
            self.list.is_empty() && source == Source::Target && feature.relative.is_none();
        Error::require(
            may_be_baseline || !feature.baseline,
            "baseline",
            "misplaced",
            "the first feature, and of the target",
        )?;
        let is_scaled = feature.scaled || !matches!(source, Source::Covariate(..));
        let source = index_in(&mut self.sources, source);
        let reference = match feature.relative {
            Some(window) => Some(Reference::Relative(at_least_one("relative", window)?)),
            None => is_scaled.then_some(Reference::Scale(definition.scale)),
        };
        let suffix = match feature.relative {
            Some(window) => format!("_relative_{window}"),
            None if feature.scaled => "_scaled".to_owned(),
            None => String::new(),
        };
        for (name, operation) in self.expand(feature, definition, role)? {
            if !prefix.is_empty() && !name.is_empty() && !prefix.ends_with('_') {
                prefix.push('_');
            }
            let name = format!("{prefix}{name}{suffix}");
            if let Operation::Lag(lag) = operation
                && lag < definition.horizon
                && role != Role::Known
            {
                let cause = format!(
                    "{} steps ahead, the nearest lag that is known is {0}",
                    definition.horizon
                );
                return Err(Error::Leak { feature: name, cause });
            }
            let is_plain_custom =
                matches!(operation, Operation::Custom(_)) && suffix.is_empty() && !feature.baseline;
            let reference = reference.filter(|_| operation.centres().is_some() && !is_plain_custom);
            let reference =
                reference.map(|reference| index_in(&mut self.references, (source, reference)));
            self.list.push(Column {
                name,
                levels: definition.levels_of(feature)?.filter(|_| operation.is_category()),
                operation,
                source,
                reference,
            });
        }
        Ok(())
    }

    /// The name and operation of each of a feature's columns.
    fn expand(
        &mut self,
        feature: &Feature,
        definition: &Definition,
        role: Role,
    ) -> Result<Vec<(String, Operation)>> {
        let one = |name: String, operation: Operation| vec![(name, operation)];
        let seasonal = |name: &str, part: Seasonal, period: usize, cycles: usize| {
            let span =
                at_least_one("period", period)?.saturating_mul(at_least_one("cycles", cycles)?);
            limits::check("a seasonal window", span, limits::CELLS)?;
            Ok::<_, Error>(one(
                format!("seasonal_{name}_{period}x{cycles}"),
                Operation::Seasonal { part, period, cycles },
            ))
        };
        Ok(match &feature.kind {
            Kind::Value {} if role == Role::Issued => one(String::new(), Operation::Issued),
            Kind::Value {} if role == Role::Static => one(String::new(), Operation::Static),
            Kind::Value {} if role == Role::Known => one(String::new(), Operation::Lag(0)),
            Kind::Value {} => one("last".into(), Operation::Last(1)),
            &Kind::Lookback { steps } => {
                limits::check("the lookback", at_least_one("lookback", steps)?, limits::COLUMNS)?;
                (1..=steps).map(|back| (format!("last_{back}"), Operation::Last(back))).collect()
            }
            &Kind::Lag { steps } => one(format!("lag_{steps}"), Operation::Lag(steps)),
            &Kind::Difference { steps } => one(
                format!("difference_{steps}"),
                Operation::Difference(at_least_one("difference", steps)?),
            ),
            &Kind::Rolling { stat, window } => one(
                format!("rolling_{stat}_{window}"),
                Operation::Window(checked(stat)?, at_least_one("window", window)?),
            ),
            &Kind::Expanding { stat } => {
                one(format!("expanding_{stat}"), Operation::Window(checked(stat)?, EXPANDING))
            }
            &Kind::Ewm { alpha } => {
                Error::require(
                    alpha > 0.0 && alpha <= 1.0,
                    "alpha",
                    alpha,
                    "above 0 and at most 1",
                )?;
                one(format!("ewm_{alpha}"), Operation::Ewm(alpha))
            }
            &Kind::Drift { window } => {
                one(format!("drift_{window}"), Operation::Drift(at_least_one("window", window)?))
            }
            Kind::SinceNonZero {} => one("since_non_zero".into(), Operation::SinceNonZero),
            &Kind::SeasonalLag { period, cycle } => seasonal("lag", Seasonal::Lag, period, cycle)?,
            &Kind::Seasonal { stat, period, cycles } => {
                seasonal(&stat.to_string(), Seasonal::Stat(checked(stat)?), period, cycles)?
            }
            &Kind::SeasonalIndex { period, cycles } => {
                seasonal("index", Seasonal::Index, period, cycles)?
            }
            &Kind::SeasonalProfile { period, cycles } => {
                seasonal("profile", Seasonal::Profile, period, cycles)?
            }
            &Kind::SeasonalWalk { period, cycles, anchor } => seasonal(
                &format!("walk{anchor}"),
                Seasonal::Walk(at_least_one("anchor", anchor)?),
                period,
                cycles,
            )?,
            Kind::TargetEncoding { by } => match definition.variable(by)?.role {
                Role::Static => one("encoding".into(), Operation::Window(Stat::Mean, EXPANDING)),
                role => {
                    let by_source =
                        index_in(&mut self.sources, Source::Covariate(by.clone(), role));
                    one(format!("{by}_encoding"), Operation::Encoding(by_source))
                }
            },
            &Kind::Calendar { part, encoding } => {
                definition.require_dates()?;
                calendar_columns(part, encoding)?
            }
            &Kind::Fourier { period, order } => {
                Error::require(
                    period > 0.0 && period.is_finite(),
                    "period",
                    period,
                    "a positive number",
                )?;
                limits::check("the Fourier order", at_least_one("order", order)?, limits::COLUMNS)?;
                let waves = (1..=order)
                    .flat_map(|harmonic| Wave::BOTH.map(|(name, wave)| (harmonic, name, wave)));
                let column = |(harmonic, name, wave)| {
                    (
                        format!("{name}_{period}_{harmonic}"),
                        Operation::Fourier(period / harmonic as f64, wave),
                    )
                };
                waves.map(column).collect()
            }
            &Kind::Phase { period } => {
                limits::check("the period", at_least_one("period", period)?, limits::CELLS)?;
                one(format!("phase_{period}"), Operation::Phase(period))
            }
            Kind::Events { name, events } => {
                definition.require_dates()?;
                event_columns(name, events)
            }
            Kind::Zero {} => one("zero".into(), Operation::Zero),
            Kind::Step {} => one("step".into(), Operation::Step),
            Kind::Age {} => one("age".into(), Operation::Age),
            Kind::SeriesId {} => one("series".into(), Operation::SeriesId),
            Kind::Custom { name: custom } => {
                one(custom.name.clone(), Operation::Custom(custom.clone()))
            }
        })
    }
}

impl Definition {
    fn variable(&self, name: &str) -> Result<&Variable> {
        self.variables.get(name).ok_or_else(|| Error::UnknownCovariate(name.to_owned()))
    }

    fn require_dates(&self) -> Result<()> {
        if self.has_dates {
            Ok(())
        } else {
            Err(Error::Data("calendar and event features need dates, not step numbers".into()))
        }
    }

    /// What a feature reads, and the prefix of its columns' names.
    fn source_of(&self, feature: &Feature) -> Result<(Source, String)> {
        match (&feature.kind, &feature.of, &feature.over) {
            (_, Some(name), Some(_)) => {
                Err(Error::Data(format!("a feature of {name:?} cannot also be over a group")))
            }
            (Kind::TargetEncoding { by }, None, None)
                if self.variable(by)?.role == Role::Static =>
            {
                Ok((Source::Group(Group { pool: Pool::Mean, by: vec![by.clone()] }), by.clone()))
            }
            (_, None, None) => Ok((Source::Target, String::new())),
            (_, None, Some(group)) => {
                for name in &group.by {
                    Error::require(
                        self.variable(name)?.role == Role::Static,
                        "over",
                        name,
                        "a static covariate",
                    )?;
                }
                let by = if group.by.is_empty() { "panel".to_owned() } else { group.by.join("_") };
                Ok((
                    Source::Group(group.clone()),
                    format!("{by}_{}", if group.pool == Pool::Sum { "sum" } else { "mean" }),
                ))
            }
            (kind, Some(name), None) => {
                let Variable { role, levels } = self.variable(name)?;
                let is_measured = feature.scaled || feature.relative.is_some();
                let picks_values = matches!(
                    kind,
                    Kind::Value {}
                        | Kind::Lookback { .. }
                        | Kind::Lag { .. }
                        | Kind::SeasonalLag { .. }
                );
                Error::require(
                    levels.is_none() || (picks_values && !is_measured),
                    "of",
                    name,
                    "numeric for this feature",
                )?;
                let has_history = matches!(role, Role::Known | Role::Observed);
                let is_value = matches!(kind, Kind::Value {}) && !is_measured;
                Error::require(
                    has_history || is_value,
                    "of",
                    name,
                    "known or observed for this feature",
                )?;
                Ok((Source::Covariate(name.clone(), *role), name.clone()))
            }
        }
    }

    /// The categories among which a feature picks, if it does.
    fn levels_of(&self, feature: &Feature) -> Result<Option<Arc<[String]>>> {
        let levels = match (&feature.kind, &feature.of) {
            (Kind::Events { events, .. }, _) => return Ok(Some(event_names(events).into())),
            (Kind::SeriesId {}, _) => {
                let too_many = || {
                    Error::Data(format!("`series_id` is a category for at most {MAX_IDS} series"))
                };
                Some(self.ids.as_ref().ok_or_else(too_many)?)
            }
            (_, Some(name)) => self.variable(name)?.levels.as_ref(),
            _ => None,
        };
        Ok(levels.map(|levels| levels.iter().cloned().collect()))
    }
}

fn calendar_columns(part: Calendar, encoding: Encoding) -> Result<Vec<(String, Operation)>> {
    let (name, cycle) = part.name_and_cycle();
    Ok(match (encoding, cycle) {
        (Encoding::Integer, _) => vec![(name.to_owned(), Operation::Calendar(part))],
        (Encoding::OneHot, Some(cycle)) => cycle
            .map(|value| (format!("{name}_{value}"), Operation::CalendarIs(part, value)))
            .collect(),
        (Encoding::Cyclic, Some(cycle)) => {
            let angle = TAU / cycle.len() as f64;
            Wave::BOTH
                .map(|(wave_name, wave)| {
                    (format!("{name}_{wave_name}"), Operation::CalendarWave(part, angle, wave))
                })
                .into()
        }
        (_, None) => {
            return Err(Error::Data(
                "the day index has no cycle, so it can only be an integer".into(),
            ));
        }
    })
}

/// The first name is that of a day with no event.
fn event_names(events: &[Event]) -> Vec<String> {
    let names: BTreeSet<&str> = events.iter().map(|event| event.name.as_str()).collect();
    ["none"].into_iter().chain(names).map(str::to_owned).collect()
}

fn event_columns(name: &str, events: &[Event]) -> Vec<(String, Operation)> {
    let names = event_names(events);
    let code = |event: &Event| 1 + names[1..].partition_point(|name| *name < event.name);
    let common = events.iter().filter(|event| event.series.is_none() && event.group.is_none());
    let days = common.flat_map(|event| {
        let (first, code) = (Calendar::DayIndex.of(event.date.into()), code(event));
        (first..).take(event.length.into()).map(move |day| (day, code))
    });
    let mut days: Vec<_> = days.collect();
    days.order_by(Ord::cmp);
    let days: Arc<[(i32, usize)]> = days.into();
    let parts = [
        (name.to_owned(), EventPart::Which),
        (format!("days_to_{name}"), EventPart::DaysTo),
        (format!("days_since_{name}"), EventPart::DaysSince),
    ];
    parts.map(|(name, part)| (name, Operation::Event(part, days.clone()))).into()
}

fn at_least_one(name: &'static str, value: usize) -> Result<usize> {
    Error::require(value > 0, name, value, "at least 1").map(|()| value)
}

fn checked(stat: Stat) -> Result<Stat> {
    match stat {
        Stat::Quantile(level) => {
            Error::require((0.0..=1.0).contains(&level), "quantile", level, "from 0 to 1")?
        }
        Stat::Autocorrelation(lag) => drop(at_least_one("autocorrelation", lag)?),
        _ => {}
    }
    Ok(stat)
}

fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
