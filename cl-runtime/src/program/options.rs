//! Compiler options that cannot change what a source declares.
//!
//! Generated programs take these too, so no safe option may define a macro of the user's, add an
//! include path, set the language version or change the type of an expression.

use crate::error::{Result, refuse};

pub(crate) const ARG_INFO: &str = "-cl-kernel-arg-info";

/// Linkers differ on how this is spelled, as editions of the specification do, so none is given it.
const SIGNED_ZEROS: &str = "-cl-no-signed-zeros";

/// The listed options that a linker takes too.
const LINKED: [&str; 5] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    SIGNED_ZEROS,
    "-cl-unsafe-math-optimizations",
];

/// Options for the driver's compiler, from a list that is safe for any program.
///
/// Macros, headers and the language version are part of the source: give them to `#[kernels]`, or
/// to a [`ProgramBuilder`](crate::ProgramBuilder).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct BuildOptions {
    /// Sorted, so that equal options are equal in any order.
    flags: Vec<&'static str>,
    raw: Vec<String>,
}

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident = $flag:literal;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("\nThis is `", $flag, "`.")]
        pub fn $name(self) -> Self {
            self.with($flag)
        }
    )*};
}

impl BuildOptions {
    /// The driver's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    flags! {
        /// Trades IEEE 754 behaviour for speed: [`finite_math`](Self::finite_math),
        /// [`inexact_math`](Self::inexact_math) and rougher built-in functions.
        fast_math = "-cl-fast-relaxed-math";
        /// Assumes that no value is NaN or infinite.
        finite_math = "-cl-finite-math-only";
        /// Allows rewrites that change rounding, such as reordering a sum.
        inexact_math = "-cl-unsafe-math-optimizations";
        /// Ignores the sign of zero.
        no_signed_zeros = "-cl-no-signed-zeros";
        /// Allows `a * b + c` to become one less exact operation.
        mad = "-cl-mad-enable";
        /// Allows subnormal numbers to be flushed to zero.
        denormals_are_zero = "-cl-denorms-are-zero";
        /// Rounds `float` division and `sqrt` correctly. A device that cannot fails the build.
        exact_divide_sqrt = "-cl-fp32-correctly-rounded-divide-sqrt";
        /// Turns the optimiser off.
        no_optimization = "-cl-opt-disable";
        /// Leaves warnings out of the log.
        no_warnings = "-w";
        /// Fails the build on a warning.
        warnings_as_errors = "-Werror";
        /// Keeps [`ArgInfo`](crate::ArgInfo). Source that is given at run time always does.
        arg_info = "-cl-kernel-arg-info";
        /// Keeps information for debuggers and profilers, on drivers of OpenCL 2.0 and later. It has
        /// no effect on rusticl, whose compiler lacks it.
        debug_info = "-g";
    }

    /// Passes `options` to the compiler as they are, after the others.
    ///
    /// # Safety
    ///
    /// If these options build a `#[kernels]` module, they must not change what its source means,
    /// as `-D`, `-cl-std` or `-cl-single-precision-constant` can: its launches are checked against
    /// what the macro read. They must not make the compiler do harm, such as by loading a plug-in.
    ///
    /// Source that is given at run time may be built with any option, but with one that could change
    /// its meaning, its kernels have no safe [`launch`](crate::Kernel::launch).
    pub unsafe fn raw(mut self, options: impl Into<String>) -> Self {
        self.raw.push(options.into());
        self
    }

    fn with(mut self, flag: &'static str) -> Self {
        if let Err(place) = self.flags.binary_search(&flag) {
            self.flags.insert(place, flag);
        }
        self
    }

    /// The first raw option that may change what a source means, unseen by the front end.
    pub(super) fn hidden_meaning(&self) -> Option<&str> {
        let starts =
            |flag: &str, starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
        let mut flags = self.raw.iter().flat_map(|raw| raw.split_whitespace());
        flags.find(|flag| {
            !starts(flag, &["-cl-", "-w", "-W", "-g", "-O", "-fsanitize"])
                || starts(
                    flag,
                    &[
                        "-cl-std",
                        "-cl-ext",
                        "-cl-single-precision-constant",
                        "-Wp,",
                    ],
                )
        })
    }

    /// [`flags`](Self::flags), if a linker takes them all. The listed ones only allow changes, so they
    /// are left out for one that `rejects` them.
    pub(super) fn link_flags(&self, rejects: bool) -> Result<String> {
        if let Some(flag) = self.flags.iter().find(|flag| !LINKED.contains(flag)) {
            refuse!(
                InvalidInput,
                "`{flag}` is not an option for linking; give it when each part is compiled"
            );
        }
        let mut taken = self.clone();
        taken.flags.retain(|&flag| !rejects && flag != SIGNED_ZEROS);
        Ok(taken.flags())
    }

    /// The options as the driver takes them.
    pub(crate) fn flags(&self) -> String {
        let raw = self.raw.iter().map(String::as_str);
        let all: Vec<&str> = self.flags.iter().copied().chain(raw).collect();
        all.join(" ")
    }
}
