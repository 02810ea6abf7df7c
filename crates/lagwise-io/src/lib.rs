//! Tables in and out: CSV as people save it, Parquet, Excel workbooks and Arrow record batches.
//!
//! [`read_panel`] is one call from a file to a [`Panel`](lagwise_core::Panel). A [`Reader`] takes
//! options, and also reads newer rows, future rows, forecasts and plain [`Frame`]s. What can be
//! inferred is; what is ambiguous is an [`Error`] that names the line and the option that settles it.
//!
//! ```
//! use lagwise_io::{Input, Reader};
//!
//! let export = "Shop;Date;Sales;Price
//! Oslo;30.01.2024;1.204,5;2,5
//! Oslo;31.01.2024;980;2,5
//! Oslo;01.02.2024;;2
//! ";
//! let reader = Reader::default().id(["shop"]).known(["price"]);
//! let (sales, summary) = reader.read(Input::bytes("sales.csv", export))?;
//! assert_eq!(sales.series(0).values(), [1204.5, 980.0]);
//! assert_eq!(sales.series(0).covariate(sales.covariate("price")?), [2.5, 2.5, 2.0]);
//! assert!(summary.to_string().starts_with("sales.csv: 3 rows, 1 series, every day"));
//! # Ok::<(), lagwise_core::Error>(())
//! ```
//!
//! The cargo features `arrow`, `ipc`, `parquet` and `xlsx` add those formats.

#[cfg(feature = "arrow")]
mod arrow;
mod cell;
mod closed;
mod csv;
mod error;
mod every;
mod forecast;
mod frame;
mod gzip;
mod input;
mod limits;
mod output;
mod panel;
#[cfg(feature = "parquet")]
mod parquet;
mod paths;
mod reader;
mod rows;
mod spill;
mod summary;
mod timeline;
#[cfg(feature = "xlsx")]
mod xlsx;

pub use cell::is_missing;
pub use cell::number::Decimal;
pub use cell::time::DateOrder;
pub use closed::ClosedTimes;
use csv::Dialect;
pub use error::{Error, ErrorKind, Place, Result};
pub use every::Every;
pub use forecast::{quantile_name, write_forecast};
pub use frame::{Column, Frame, Text, Times, is_index};
pub use input::Input;
#[doc(inline)]
pub use lagwise_core::internal::discard_drafts;
pub use output::{write_frames, write_output};
#[doc(hidden)]
pub use panel::{outline::Outline, points::Points};
pub use paths::write_paths;
pub use reader::{Aggregate, Gaps, Reader, read_frame, read_panel};
#[doc(hidden)]
pub use spill::{Ids, Spill};
pub use summary::Summary;
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};

/// The rows that a thread takes at a time, where each costs only nanoseconds.
const ROWS_A_TASK: usize = 1 << 16;
