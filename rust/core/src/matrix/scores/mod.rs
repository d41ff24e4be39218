//! A module for each score that the engine can walk, and what they share.

mod detections;
pub mod hart;
pub mod hgscore;
pub mod hypergeometric;
pub mod inner_product;
pub mod pe;
pub mod sai;
