//! A forecaster's settings as TOML.

use std::fmt;

use ciborium::Value;
use serde::Serialize;
use toml_writer::TomlWrite;

use crate::{Error, Result};

/// Every setting that a fit would use, from [`Forecaster::describe`](crate::Forecaster::describe).
/// It displays as a configuration file, with one setting, stage or feature a line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Description(Vec<(Value, Value)>);

impl Description {
    /// The description of a model with this name, with no settings yet.
    pub fn of(model: &str) -> Self {
        Self(vec![("model".into(), model.into())])
    }

    /// Adds a setting. A list goes in front of one that the key already has.
    pub fn with(self, key: &str, value: impl Serialize) -> Result<Self> {
        Ok(self.merged(vec![(key.into(), serialised(&value)?)]))
    }

    /// Adds each field of a struct as a setting.
    pub fn with_all(self, settings: impl Serialize) -> Result<Self> {
        Ok(self.merged(serialised(&settings)?.into_map().unwrap_or_default()))
    }

    fn merged(mut self, settings: Vec<(Value, Value)>) -> Self {
        for (key, value) in settings {
            match (self.0.iter_mut().find(|(other, _)| *other == key), value) {
                (Some((_, Value::Array(old))), Value::Array(new)) => drop(old.splice(..0, new)),
                (Some((_, old)), new) => *old = new,
                (None, new) => self.0.push((key, new)),
            }
        }
        self
    }
}

fn serialised(value: &impl Serialize) -> Result<Value> {
    Value::serialized(value).map_err(|ciborium::value::Error::Custom(cause)| Error::Config(cause))
}

impl Serialize for Description {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_section(out, "", &self.0)
    }
}

/// TOML has no null, so a setting without a value is left out.
fn given(fields: &[(Value, Value)]) -> impl Iterator<Item = (String, &Value)> {
    let fields = fields.iter().filter(|(_, value)| !value.is_null());
    fields.map(|(key, value)| (key.as_text().unwrap_or_default().to_owned(), value))
}

/// The members of a blend come last, each as a section of its own.
fn write_section(out: &mut fmt::Formatter, path: &str, fields: &[(Value, Value)]) -> fmt::Result {
    let (members, others): (Vec<_>, Vec<_>) = given(fields).partition(|(key, _)| key == "members");
    others.into_iter().try_for_each(|(key, value)| write_lines(out, &key, value))?;
    let members = members.into_iter().filter_map(|(_, list)| list.as_array()).flatten();
    members.filter_map(Value::as_map).try_for_each(|member| {
        writeln!(out, "\n[[{path}members]]")?;
        write_section(out, &format!("{path}members."), member)
    })
}

fn write_lines(out: &mut fmt::Formatter, key: &str, value: &Value) -> fmt::Result {
    match value {
        Value::Map(fields) => given(fields).try_for_each(|(field, value)| {
            let field = if key == "learner" { field.replace('_', "-") } else { field };
            write_lines(out, &format!("{key}.{field}"), value)
        }),
        Value::Array(items) if items.iter().any(Value::is_map) => {
            writeln!(out, "{key} = [")?;
            items.iter().try_for_each(|item| writeln!(out, "    {},", Inline(item)))?;
            writeln!(out, "]")
        }
        _ => writeln!(out, "{key} = {}", Inline(value)),
    }
}

struct Inline<'a>(&'a Value);

impl fmt::Display for Inline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Bool(value) => out.value(value),
            Value::Integer(value) => out.value(i128::from(*value)),
            Value::Float(value) => out.value(value),
            Value::Text(value) => out.value(value),
            Value::Bytes(bytes) => write!(out, "{bytes:?}"),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| Inline(item).to_string()).collect();
                write!(out, "[{}]", items.join(", "))
            }
            Value::Map(fields) => {
                let fields = given(fields).map(|(key, value)| format!("{key} = {}", Inline(value)));
                write!(out, "{{ {} }}", fields.collect::<Vec<_>>().join(", "))
            }
            _ => out.write_str("{}"),
        }
    }
}
