//! Lag tables that cannot see the future.
//!
//! A [`Feature`] is a function of the history up to an origin, and of covariates known in advance.
//! It is handed nothing else, and its one implementation serves training, recursion and updates.
//!
//! ```
//! use lagwise_core::Panel;
//! use lagwise_window::{LagTable, features::*};
//!
//! let panel = Panel::from_values([10.0, 11.0, 13.0, 12.0, 14.0, 16.0, 15.0, 17.0])?;
//! let table = LagTable::build(&panel, [lookback(3), rolling_mean(2)], 1)?;
//! assert_eq!(table.names, ["last_1", "last_2", "last_3", "rolling_mean_2"]);
//! assert_eq!(table.values.row(0).to_vec(), [13.0, 11.0, 10.0, 12.0]);
//! assert_eq!(table.target[0], 12.0);
//!
//! // Two steps ahead, the value one step back is not known yet.
//! assert!(LagTable::build(&panel, [lag(1)], 2).is_err());
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod feature;
mod kernel;
mod keys;
mod layout;
mod scale;
mod survey;
mod table;

pub use feature::{
    Calendar, Encoding, Event, Feature, History, Pool, Stat, features, register_feature,
};
pub use keys::{RowKey, RowKeys};
pub use scale::Scale;
pub use table::LagTable;

pub(crate) use internal::*;

/// What the strategies build their tables with. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::layout::{Binding, Cell, Layout, RowId, Walker};
    pub use crate::scale::Scaling;
    pub use crate::survey::{Survey, Variable, steps_a_year};
}
