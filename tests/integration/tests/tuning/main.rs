//! The tuner.

mod agreement;
mod search;
