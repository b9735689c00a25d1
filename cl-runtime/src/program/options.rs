//! Compiler options that cannot change what a source means.

/// Options for the driver's compiler, from a list that is safe for any program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct BuildOptions {
    flags: Vec<&'static str>,
}

impl BuildOptions {
    /// The driver's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trades IEEE 754 behaviour for speed (`-cl-fast-relaxed-math`).
    pub fn fast_math(mut self) -> Self {
        self.flags.push("-cl-fast-relaxed-math");
        self
    }

    /// The options as the driver takes them.
    pub(crate) fn flags(&self) -> String {
        self.flags.join(" ")
    }
}
