//! Fitted trees, and the ways to read them.

mod ensemble;
mod explain;
mod replay;
mod tree;
mod walk;

pub(crate) use ensemble::Ensemble;
pub(crate) use explain::summaries;
pub(crate) use tree::{Line, Reading, Split, Test, Tree};
