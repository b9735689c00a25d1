//! OpenCL's error codes.

use std::fmt;

/// An OpenCL error code. It prints as its C name and number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Status(i32);

impl Status {
    pub(crate) const fn from_code(code: i32) -> Self {
        Self(code)
    }

    /// The number, such as -5.
    pub const fn code(self) -> i32 {
        self.0
    }

    /// The C name, such as `CL_OUT_OF_RESOURCES`, if the code is a known one.
    pub fn name(self) -> Option<&'static str> {
        Some(cl3::error_codes::error_text(self.0)).filter(|name| name.starts_with("CL_"))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "{name} ({})", self.0),
            None => write!(f, "error code {}", self.0),
        }
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
