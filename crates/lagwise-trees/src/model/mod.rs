//! Fitted trees, and the ways to read them.

mod ensemble;
mod explain;
mod replay;
mod single;
mod tree;
mod walk;

pub(crate) use ensemble::Ensemble;
pub(crate) use explain::summaries;
pub(crate) use tree::{Line, Reading, Split, Test, Tree};

/// The most bytes to spend on tables that say which way each level goes.
const MAX_TABLE_BYTES: usize = 1 << 26;
