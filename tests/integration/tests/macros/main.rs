//! The code that `#[kernels]` generates, against the driver.

#![deny(warnings)]

mod build_errors;
mod checked;
mod choices;
mod constants;
mod launchers;
mod names;
mod objects;
mod options;
mod random_structs;
mod refusals;
mod text;
mod types;
mod variation;

/// Launches a kernel of these tests with `launch_unchecked`.
macro_rules! run {
    ($launcher:expr, $queue:expr, $range:expr) => {
        match (&$launcher, $queue, $range) {
            // SAFETY: each test gives its kernel all that it touches over the range, or expects the
            // runtime to refuse the launch.
            (launcher, queue, range) => unsafe { launcher.launch_unchecked(queue, range) },
        }
    };
}
use run;
