//! Whole jobs from names and tables. The `lagwise` command is a thin layer over this.
//!
//! ```
//! use lagwise::Task;
//! use lagwise::io::{Input, Reader};
//! use lagwise::workflow::{Dataset, Load, ModelSpec, Pipeline, Request, Save};
//!
//! let sales = Input::bytes("sales.csv", "day,sales\n2024-03-01,3\n2024-03-02,5\n");
//! let data = Dataset::read(&Reader::default(), sales)?;
//! let spec = ModelSpec::from_toml("model = 'drift'")?;
//! let file = spec.fit(&data, &Task::horizon(1))?.to_bytes()?;
//!
//! let mut pipeline = Pipeline::from_bytes(&file)?;
//! pipeline.update(Input::bytes("newer.csv", "day,sales\n2024-03-03,10\n"))?;
//! assert_eq!(pipeline.predict(&Request::Steps(2))?.points(), [12.0, 14.0]);
//! # Ok::<(), lagwise::Error>(())
//! ```

mod dataset;
#[cfg(feature = "monitor")]
mod detect;
mod events;
mod features;
mod hierarchy;
mod job;

mod name;
mod partitions;
mod pipeline;
#[cfg(feature = "report")]
mod report;
mod saved;
mod scores;
mod settings;
mod spec;
mod spelling;
mod trees;

pub use dataset::Dataset;
#[cfg(feature = "monitor")]
pub use detect::{Detector, Event};
pub use job::Job;

pub use name::ModelName;
pub use partitions::{Findings, Goal, Partition, Partitioned, Scores, Spilled};
pub use pipeline::{Pipeline, Request};
pub use spec::ModelSpec;
pub use trees::{ClassWeights, LossName, TreeKind, TreeModel, TreeSpec};

pub use crate::save::{FileError, FileFault, Load, Save, register_models};

/// What the command and the bindings share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "monitor")]
    pub use super::detect::{alarm_rows, change_rows};
    pub use super::events::read_events;
    pub use super::features::FeatureSpec;
    pub use super::hierarchy::{Residuals, read_hierarchy};
    pub use super::partitions::memory_size;
    #[cfg(feature = "report")]
    pub use super::report::{forecast_report, report_on};
    pub use super::scores::{backtest_notes, backtest_rows, score_rows, unmatched};
    pub use super::spelling::Interface;
}
