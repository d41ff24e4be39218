//! The matrix module.
