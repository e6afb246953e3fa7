//! Measuring and comparing. Nothing here prints.
//!
//! A [`plan`] says which contenders of the [`suite`] run on what. [`measure`] times them into a
//! [`report`], and [`compare`] holds that against a [`saved`] one.

pub mod compare;
mod gauge;
pub mod machine;
pub mod measure;
pub mod own;
pub mod plan;
pub mod report;
pub mod saved;
mod stats;
pub mod suite;
