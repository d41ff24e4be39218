//! The saintexpress module.
