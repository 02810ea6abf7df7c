//! Fitted trees, and the ways to read them.

mod ensemble;
mod reading;
mod replay;
mod shap;
mod single;
mod summaries;
mod tree;
mod walk;

pub(crate) use ensemble::Ensemble;
pub(crate) use reading::{LIGHTGBM_ZERO, Reading, Readings};
pub(crate) use summaries::summaries;
pub(crate) use tree::{Line, Split, Test, Tree};

/// The most bytes to spend on tables that say which way each level goes.
const MAX_TABLE_BYTES: usize = 1 << 26;
