//! From a frame's named columns to a matrix of numbers.

use ndarray::{Array2, ShapeBuilder};
use serde::{Deserialize, Serialize};

use super::TreeSpec;
use crate::io::{Column, Frame, Text, is_index, is_missing};
use crate::jiff::civil::DateTime;
use crate::trees::Vocabulary;
use crate::{Error, Result, Time};

/// The columns that a model reads, in the order of its matrix.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Inputs(Vec<Input>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Input {
    name: String,
    kind: Kind,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Numbers,
    /// Read as seconds on the wall clock.
    Times,
    Categories(Vocabulary),
}

impl Inputs {
    pub(super) fn choose(frame: &Frame, spec: &TreeSpec) -> Result<Self> {
        let positions =
            |names: &mut dyn Iterator<Item = &String>| -> crate::io::Result<Vec<usize>> {
                names.map(|name| frame.position(name)).collect()
            };
        let others = positions(&mut spec.ignore.iter().chain(&spec.weight).chain([&spec.target]))?;
        let declared = positions(&mut spec.categorical.iter())?;
        let mut inputs = Vec::new();
        for (position, (name, column)) in frame.names().iter().zip(frame.columns()).enumerate() {
            if others.contains(&position) || is_index(name) {
                continue;
            }
            let categories = |text: &Text| {
                Kind::Categories(text.levels().iter().filter_map(|level| category(level)).collect())
            };
            let kind = match column {
                _ if declared.contains(&position) => categories(&*frame.text(name)?),
                Column::Numbers(_) => Kind::Numbers,
                Column::Times(_) => Kind::Times,
                Column::Text(text) => {
                    frame.check_categorical(name)?;
                    categories(text)
                }
            };
            inputs.push(Input { name: name.clone(), kind });
        }
        if inputs.is_empty() {
            return Err(Error::Data("the table has no column to predict the target from".into()));
        }
        Ok(Self(inputs))
    }

    /// These columns, with codes for the new categories in `frame` too.
    pub(super) fn extended(mut self, frame: &Frame) -> Result<Self> {
        for Input { name, kind } in &mut self.0 {
            if let Kind::Categories(vocabulary) = kind {
                vocabulary
                    .extend(frame.text(name)?.levels().iter().filter_map(|level| category(level)));
            }
        }
        Ok(self)
    }

    /// The place of the input that `setting` names, which must have an order.
    pub(super) fn ordered(
        &self,
        frame: &Frame,
        setting: &'static str,
        name: &str,
    ) -> Result<usize> {
        let position = Some(frame.position(name)?);
        let place = self.columns().position(|column| !column.1 && frame.find(column.0) == position);
        Error::require(place.is_some(), setting, name, "an input of numbers or dates")?;
        Ok(place.unwrap_or_default())
    }

    /// Each name, with the vocabulary of a column of categories.
    pub(super) fn vocabularies(&self) -> Vec<(&str, Option<&Vocabulary>)> {
        let mut named = Vec::new();
        for Input { name, kind } in &self.0 {
            named.push((
                name.as_str(),
                if let Kind::Categories(codes) = kind { Some(codes) } else { None },
            ));
        }
        named
    }

    /// The places and names of the columns of dates.
    pub(super) fn dates(&self) -> impl Iterator<Item = (usize, &str)> {
        let dates =
            self.0.iter().enumerate().filter(|(_, input)| matches!(input.kind, Kind::Times));
        dates.map(|(place, input)| (place, input.name.as_str()))
    }

    /// The columns of a bare matrix, named `x0`, `x1` and so on.
    pub(super) fn numbered(count: usize) -> Self {
        Self((0..count).map(|at| Input { name: format!("x{at}"), kind: Kind::Numbers }).collect())
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().map(|input| (input.name.as_str(), matches!(input.kind, Kind::Categories(_))))
    }

    pub(super) fn rename(&mut self, names: impl IntoIterator<Item = String>) {
        self.0.iter_mut().zip(names).for_each(|(input, name)| input.name = name);
    }

    pub(super) fn categorical(&self) -> Vec<usize> {
        self.columns().zip(0..).filter(|(column, _)| column.1).map(|(_, place)| place).collect()
    }

    pub(super) fn matrix(&self, frame: &Frame) -> Result<Array2<f64>> {
        let mut cells = Vec::with_capacity(frame.len() * self.0.len().min(frame.names().len()));
        for Input { name, kind } in &self.0 {
            match kind {
                Kind::Numbers => cells.extend_from_slice(&frame.numbers(name)?),
                Kind::Times => cells.extend(frame.times(name)?.iter().map(seconds)),
                Kind::Categories(vocabulary) => {
                    let text = frame.text(name)?;
                    let code = |level: &String| {
                        category(level).map_or(f64::NAN, |level| vocabulary.code(level))
                    };
                    let codes: Vec<f64> = text.levels().iter().map(code).collect();
                    cells.extend(text.codes().iter().map(|&level| codes[level as usize]));
                }
            }
        }
        Array2::from_shape_vec((frame.len(), self.0.len()).f(), cells).map_err(Error::other)
    }
}

/// The category that a cell names. `3.0` is `3`, since a column of codes with a gap is often saved as floats.
pub(super) fn category(cell: &str) -> Option<&str> {
    let whole = cell.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok());
    (!is_missing(cell)).then(|| whole.unwrap_or(cell))
}

fn seconds(time: Option<Time>) -> f64 {
    time.and_then(Time::wall)
        .map_or(f64::NAN, |wall| wall.duration_since(DateTime::ZERO).as_secs_f64())
}
