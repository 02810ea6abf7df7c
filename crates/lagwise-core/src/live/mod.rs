//! A fitted model's history as it grows.

mod gaps;
mod history;
mod retention;

pub use gaps::usual_max_gap;
pub(crate) use history::History;
pub use retention::Cut;
pub(crate) use retention::Retention;
