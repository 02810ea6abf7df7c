//! The native half of the Python package `lagwise`, over the flows of [`lagwise::workflow`].
//!
//! Keywords arrive as JSON, tables through Arrow's C stream interface, and matrices as NumPy arrays.

mod arrow;

mod job;
mod model;
mod monitor;
mod options;
mod partitions;
mod run;
mod tables;
mod trees;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arrow::{Table, spell_ids};
    #[pymodule_export]
    use crate::job::{Job, read_events, read_hierarchy, write_text};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::monitor::{Monitor, changes, detect};
    #[pymodule_export]
    use crate::partitions::{Partitions, backtest_within, forecast_within};
    #[pymodule_export]
    use crate::tables::{audit, reconcile, score};
    #[pymodule_export]
    use crate::trees::Trees;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
