//! From the competition's tables to a panel, and from a forecast to its submission.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use lagwise::io::{Frame, Text};
use lagwise::{Clock, Forecast, NewSeries, Panel, Role, Series};

use crate::quantiles::{LEVELS, Outcome, mean_loss};
use crate::{HELD_OUT, HORIZON};

pub(crate) const TARGETS: [&str; 2] = ["ConfirmedCases", "Fatalities"];

// The panel's covariates.
/// One of [`TARGETS`].
pub(crate) const TARGET: &str = "target";
/// What the series' losses are multiplied by.
pub(crate) const WEIGHT: &str = "weight";
pub(crate) const POPULATION: &str = "population";
/// The same place's other target.
pub(crate) const OTHER: &str = "other";
/// The same target in the state or country around the place; a country's own.
pub(crate) const SURROUNDINGS: &str = "surroundings";

/// The competition scored from the third day after the training file's last.
const FIRST_SCORED_STEP: i64 = 3;

/// A series' country, province, county and target. A part that does not apply is empty.
type Name = [String; 4];

/// One series a place and target. Negative counts are corrections of earlier days, and become 0.
pub(crate) fn read_history(train: &Frame) -> Result<Panel> {
    let (days, counts) =
        (train.ticks("Date", &Clock::daily())?, train.finite_numbers("TargetValue")?);
    let (weights, populations) =
        (train.finite_numbers("Weight")?, train.finite_numbers("Population")?);
    let (first, last) = days
        .iter()
        .fold((i64::MAX, i64::MIN), |(first, last), &day| (first.min(day), last.max(day)));
    let needed = (HELD_OUT + HORIZON + 1) as i64;
    ensure!(last - first + 1 >= needed, "the training file must span at least {needed} days");

    let mut series = BTreeMap::new();
    for (name, mut rows) in rows_by_name(train)? {
        rows.sort_by_key(|&row| days[row]);
        let is_daily = rows.iter().map(|&row| days[row]).eq(first..=last);
        let [from, to] = [first, last].map(|day| Clock::daily().label(day));
        ensure!(is_daily, "{} must have one row for each day from {from} to {to}", id(&name));
        let curve: Vec<f64> = rows.iter().map(|&row| counts[row].max(0.0)).collect();
        series.insert(name, (rows[0], curve));
    }

    let start = Clock::daily().time(first)?;
    let complete = series.iter().map(|(name, (row, curve))| {
        let (mut other, mut around) = (name.clone(), name.clone());
        other[3] = TARGETS[usize::from(name[3] == TARGETS[0])].to_owned();
        around[if name[2].is_empty() { 1 } else { 2 }].clear();
        let (_, other) =
            series.get(&other).with_context(|| format!("{} has no rows", id(&other)))?;
        let around = series.get(&around).map_or(curve, |(_, curve)| curve);
        Ok(NewSeries::new(id(name), start, curve.clone())
            .categories(TARGET, Role::Static, [&name[3]])
            .numbers(WEIGHT, Role::Static, [weights[*row]])
            .numbers(POPULATION, Role::Static, [populations[*row]])
            .numbers(OTHER, Role::Observed, other.clone())
            .numbers(SURROUNDINGS, Role::Observed, around.clone()))
    });
    Ok(Panel::new(Clock::daily(), complete.collect::<Result<Vec<_>>>()?)?)
}

/// The rows of the test file.
pub(crate) struct Submission<'a>(Vec<Question<'a>>);

struct Question<'a> {
    id: f64,
    series: Series<'a>,
    /// Days after the history's last. The first test dates lie within the history.
    step: i64,
    weight: f64,
}

impl<'a> Submission<'a> {
    pub(crate) fn read(test: &Frame, history: &'a Panel) -> Result<Self> {
        let (ids, weights) = (test.finite_numbers("ForecastId")?, test.finite_numbers("Weight")?);
        let days = test.ticks("Date", &Clock::daily())?;
        let mut questions = Vec::new();
        for (name, rows) in rows_by_name(test)? {
            let unknown = || format!("{} is not in the training file", id(&name));
            let series = history.get(&id(&name)).with_context(unknown)?;
            for row in rows {
                let step = days[row] - series.origin();
                let beyond =
                    || test.error(row, "Date", "it is not in the history or the 31 days after");
                ensure!(days[row] >= series.tick(0) && step <= HORIZON as i64, beyond());
                questions.push(Question { id: ids[row], series, step, weight: weights[row] });
            }
        }
        questions.sort_by(|left, right| left.id.total_cmp(&right.id));
        Ok(Self(questions))
    }

    pub(crate) fn table(&self, forecast: &Forecast) -> Result<Frame> {
        let levels = LEVELS.map(|level| level.to_string());
        let names = self.0.iter().flat_map(|question| {
            levels.iter().map(|level| format!("{}_{level}", question.id as i64))
        });
        let values: Vec<f64> =
            self.0.iter().flat_map(|question| question.answer(forecast)).collect();
        Ok(Frame::new([
            ("ForecastId_Quantile", names.collect::<Text>().into()),
            ("TargetValue", values.into()),
        ])?)
    }

    /// The competition's score.
    pub(crate) fn loss(&self, forecast: &Forecast, truth: &Frame) -> Result<f64> {
        let (ids, values) =
            (truth.finite_numbers("ForecastId")?, truth.finite_numbers("TargetValue")?);
        let truth: HashMap<i64, f64> =
            ids.iter().map(|&id| id as i64).zip(values.iter().copied()).collect();
        let scored = self.0.iter().filter(|question| question.step >= FIRST_SCORED_STEP);
        let outcomes = scored.map(|question @ &Question { id, weight, .. }| {
            let actual =
                *truth.get(&(id as i64)).with_context(|| format!("truth lacks ForecastId {id}"))?;
            Ok(Outcome { actual, weight, quantiles: question.answer(forecast) })
        });
        mean_loss(&outcomes.collect::<Result<Vec<_>>>()?)
    }
}

impl Question<'_> {
    fn answer(&self, forecast: &Forecast) -> [f64; 3] {
        match usize::try_from(self.step - 1) {
            Ok(row) => std::array::from_fn(|level| {
                forecast.series(self.series.index()).quantiles_at(row)[level]
            }),
            Err(_) => [self.series.value_at(self.series.origin() + self.step); 3],
        }
    }
}

fn rows_by_name(table: &Frame) -> Result<BTreeMap<Name, Vec<usize>>> {
    let [country, province, county, target] =
        ["Country_Region", "Province_State", "County", "Target"].map(|name| table.text(name));
    let parts = [country?, province?, county?, target?];
    let mut groups: HashMap<[u32; 4], Vec<usize>> = HashMap::new();
    for row in 0..table.len() {
        let is_known = TARGETS.contains(&parts[3].get(row));
        ensure!(is_known, table.error(row, "Target", "it must be ConfirmedCases or Fatalities"));
        groups.entry(parts.each_ref().map(|part| part.codes()[row])).or_default().push(row);
    }
    let name = |row: usize| parts.each_ref().map(|part| part.get(row).to_owned());
    Ok(groups.into_values().map(|rows| (name(rows[0]), rows)).collect())
}

fn id(name: &Name) -> String {
    name.iter().map(String::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}
