//! Tests of the leak audit, on columns that are planted by plain implementations.

mod code;
mod plain;
mod table;
