//! Tests of the tree learners through their public interface.

mod boosting;
mod cases;
mod classes;
mod continuing;
mod forests;
mod lightgbm;
mod oracle;
mod properties;
mod sample;
