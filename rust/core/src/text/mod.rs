//! Splitting and printing the rows of delimited text. What the rows mean is left to the caller.

mod decimals;
mod labels;
pub mod print;
mod records;
pub mod split;

pub use labels::Labels;
