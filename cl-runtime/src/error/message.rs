//! What a driver's compiler says of a program, as data.

use std::fmt;

/// One error, warning or note of a driver's compiler. It prints as `file:line:column: severity: text`.
///
/// [`Error::build_messages`](crate::Error::build_messages) has those of a build that failed, and
/// [`Program::build_messages`](crate::Program::build_messages) those of one that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildMessage {
    pub(crate) severity: Severity,
    pub(crate) place: Option<Place>,
    pub(crate) text: String,
}

/// How serious a [`BuildMessage`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// More about the message before it, such as where a macro spells the mistake.
    Note,
    /// It does not stop the build.
    Warning,
    /// It stops the build.
    Error,
}

/// A position in a text of the user's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl BuildMessage {
    /// How serious it is.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The file, header or named source that it is about, if it has a place. The value of a macro
    /// that is chosen at run time counts as a file called `<define NAME>`.
    pub fn file(&self) -> Option<&str> {
        self.place.as_ref().map(|place| &*place.file)
    }

    /// The line in that file, from 1.
    pub fn line(&self) -> Option<u32> {
        self.place.as_ref().map(|place| place.line)
    }

    /// The byte in that line, from 1.
    pub fn column(&self) -> Option<u32> {
        self.place.as_ref().map(|place| place.column)
    }

    /// What the compiler says, without the place and the severity.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for BuildMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}: {}", self.severity, self.text)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
