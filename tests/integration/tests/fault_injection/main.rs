//! Tests that run through the fake driver: every call failed in turn, counts of calls and
//! references, and stand-ins for what no installed driver has.

#![cfg(all(target_pointer_width = "64", unix))]

mod algorithms;
mod arguments;
mod costs;
mod devices;
mod extensions;
mod fast_paths;
mod gl;
mod guards;
mod harness;
mod host_loans;
mod mip_levels;
mod programs;
mod semaphores;
mod workarounds;
mod workflows;
