//! Text that a spreadsheet would run as a formula. An apostrophe before it keeps it text.

use crate::Text;

/// What a spreadsheet takes for the start of a formula, in ASCII and in full width.
const SIGNS: [char; 8] = ['=', '+', '-', '@', '\u{ff1d}', '\u{ff0b}', '\u{ff0d}', '\u{ff20}'];

/// Whether text is written with an apostrophe before it. Such text that has some already gets one
/// more, so that all text reads back as it was.
#[inline]
pub(super) fn needs_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'').trim_start();
    let is_number = || fast_float2::parse(bare).is_ok_and(f64::is_finite);
    bare.starts_with(SIGNS) && !is_number()
}

/// A cell without the apostrophe that it was written with.
pub(super) fn restored(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell)
}

/// A column without the apostrophes that it was written with.
pub(super) fn restore(text: Text) -> Text {
    let is_marked = |level: &String| restored(level).len() < level.len();
    if text.levels.iter().any(is_marked) { text.respelled(restored) } else { text }
}
