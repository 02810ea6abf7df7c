//! Tests of metrics, backtests, tuning, intervals and the property suite.

mod properties;
