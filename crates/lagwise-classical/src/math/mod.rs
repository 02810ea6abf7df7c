//! The numerical tools that the models share.

pub(crate) mod lanes;
pub(crate) mod optimise;
pub(crate) mod polynomial;
pub(crate) mod statistics;
