//! LightGBM's text format.

mod export;
mod import;

// The bits of a split's `decision_type`. With neither of the last two, NaN is read as 0.
const CATEGORICAL: u8 = 1;
const MISSING_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;
