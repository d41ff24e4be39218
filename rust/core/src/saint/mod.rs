//! The saint module.
