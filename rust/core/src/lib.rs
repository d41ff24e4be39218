//! The numerics of baitprey. Nothing here knows of Python, and all input is already validated.

mod error;
pub mod fit;
mod job;
pub mod linkage;
pub mod lists;
pub mod matrix;
pub mod order;
pub mod product;
pub mod random;
pub mod saint;
pub mod saintexpress;
pub mod sparse;
pub mod text;
pub mod vector;
pub mod ward;

pub use error::{Error, Result};
pub use job::Job;
