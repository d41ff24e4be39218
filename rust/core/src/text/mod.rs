//! Splitting and printing the rows of delimited text. What the rows mean is left to the caller.

mod decimals;
mod labels;
pub mod print;
mod records;
pub mod split;
pub mod worksheet;

pub(crate) use decimals::push_fixed;
pub use labels::Labels;
