//! Groups of options that several subcommands share.

mod joint;
mod memory;
mod model;
mod reading;
mod request;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
pub(crate) use joint::Joint;
pub(crate) use memory::Memory;
pub(crate) use model::{Config, ModelOptions, OneModel};
pub(crate) use reading::{Columns, Format, PanelOptions};
pub(crate) use request::Ahead;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

/// Parses one of `names` as a configuration file would, and suggests the nearest for any other.
pub(crate) fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names)
        .try_map(|name| T::deserialize(StrDeserializer::<Error>::new(&name)))
}

/// Parses a whole number of at least 1.
pub(crate) fn count(text: &str) -> Result<usize, &'static str> {
    positive(text).map(NonZeroUsize::get)
}

/// The same, for a job's settings.
pub(crate) fn positive(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.trim().parse().map_err(|_| "it must be a whole number from 1 up")
}

/// The names in a list of columns. It may be empty, so that a script can always pass one.
pub(crate) fn named(columns: &[String]) -> Vec<String> {
    columns.iter().filter(|name| !name.is_empty()).cloned().collect()
}

/// `value` after `set`, if the option was given.
pub(crate) fn set_if<T, O>(value: T, option: Option<O>, set: impl FnOnce(T, O) -> T) -> T {
    match option {
        Some(option) => set(value, option),
        None => value,
    }
}

#[derive(Args)]
pub(crate) struct Output {
    /// Where the result goes, whole or not at all; .gz and .parquet choose those formats [default: standard output]
    #[arg(
        short = 'o',
        long = "output",
        value_name = "FILE",
        default_value = "-",
        hide_default_value = true
    )]
    pub(crate) path: PathBuf,
}
