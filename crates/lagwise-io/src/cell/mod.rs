//! The meaning of one cell's text.

pub(crate) mod number;
pub(crate) mod time;

/// Whether a cell is one of the usual ways to write that a value is missing.
#[doc(hidden)]
pub fn is_missing(cell: &str) -> bool {
    const MARKERS: [&str; 9] = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "null", "\\N"];
    MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(cell))
}
