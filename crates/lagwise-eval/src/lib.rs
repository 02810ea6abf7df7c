//! Metrics, backtests, tuning and calibrated intervals for any forecaster.

pub mod properties;
