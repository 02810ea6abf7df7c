//! From keys and values to the typed settings that they spell.

use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::{Error, Result};

/// Parses a TOML document. Its dates become text, which is how settings read them.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    fn spell_dates(value: &mut Value) {
        match value {
            Value::Datetime(date) => *value = date.to_string().into(),
            Value::Array(values) => values.iter_mut().for_each(spell_dates),
            Value::Table(table) => table.iter_mut().for_each(|(_, value)| spell_dates(value)),
            _ => {}
        }
    }
    let table: Table = text
        .parse()
        .map_err(|error: toml::de::Error| Error::Config(error.to_string().trim_end().into()))?;
    let mut document = Value::Table(table);
    spell_dates(&mut document);
    document.try_into().map_err(|error| Error::Config(one_line(&error)))
}

/// The settings that `table` spells, or an error that says whose they were meant to be.
pub(super) fn typed<T: DeserializeOwned>(table: Table, owner: impl std::fmt::Display) -> Result<T> {
    let fault = |error| Error::Config(format!("in the settings of {owner}: {}", one_line(&error)));
    table.try_into().map_err(fault)
}

/// The table with `joiner` between the words of each key, so that `min-leaf` and `min_leaf` are one.
pub(super) fn joined_by(joiner: &str, table: &Table) -> Result<Table> {
    let mut joined = Table::new();
    for (key, value) in table {
        if joined.insert(key.replace(['-', '_'], joiner), value.clone()).is_some() {
            return Err(Error::Config(format!("the setting `{key}` is given twice")));
        }
    }
    Ok(joined)
}

/// Moves these keys out of a table.
pub(super) fn take(table: &mut Table, keys: &[&str]) -> Table {
    keys.iter().filter_map(|key| table.remove_entry(*key)).collect()
}

fn one_line(error: &toml::de::Error) -> String {
    error.to_string().trim_end().replace('\n', " ")
}
