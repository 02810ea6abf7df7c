//! Tests of the tree learners through their public interface.

mod cases;
mod oracle;
mod sample;
