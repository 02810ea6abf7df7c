//! What the learners' settings share.

use lagwise_regress::{Error, Result};

/// Declares a settings struct with its defaults and one builder method a field. A field marked
/// `as Some` is unset by default, and its method takes the bare value.
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        $name:ident {
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty $(as $some:ident)? = $default:expr,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[must_use]
        pub struct $name {
            $(pub(crate) $field: settings!(@stored $type $(, $some)?),)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            $(
                $(#[doc = $doc])+
                #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")]
                pub fn $field(mut self, $field: $type) -> Self {
                    self.$field = $field.into();
                    self
                }
            )*
        }
    };
    (@stored $type:ty) => { $type };
    (@stored $type:ty, Some) => { Option<$type> };
}
pub(crate) use settings;

pub(crate) fn at_least(name: &'static str, value: usize, least: usize) -> Result<()> {
    Error::require(value >= least, name, value, &format!("at least {least}"))
}

pub(crate) fn fraction(name: &'static str, value: f64) -> Result<()> {
    Error::require(value > 0.0 && value <= 1.0, name, value, "above 0 and at most 1")
}

pub(crate) fn not_negative(name: &'static str, value: f64) -> Result<()> {
    Error::require((0.0..f64::INFINITY).contains(&value), name, value, "finite and not negative")
}

/// More trees than any real model has would only fill the memory, slowly.
const MAX_TREES: usize = 1_000_000;

pub(crate) fn tree_limit(trees: usize, least: usize) -> Result<()> {
    let rule = format!("from {least} to {MAX_TREES}");
    Error::require((least..=MAX_TREES).contains(&trees), "trees", trees, &rule)
}

pub(crate) fn bin_limit(bins: usize) -> Result<()> {
    Error::require((2..=65_535).contains(&bins), "max_bins", bins, "from 2 to 65535")
}
