//! Guards and faults, through the macro and on a real driver.
//!
//! Whatever a kernel does with its data, `launch` ends, the process lives, and nothing outside
//! the arguments changes. `harness` checks that on every run.

#[macro_use]
mod harness;

mod builtins;
mod constructs;
mod data;
mod images;
mod memory;
mod poison;
mod ranges;
mod relations;
mod traps;
mod undefined;
