//! The one error type.

pub(crate) mod fault;
pub(crate) mod message;
pub(crate) mod status;

use std::fmt;
use std::sync::Arc;

use fault::Fault;
use message::BuildMessage;
use status::Status;

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The message says what to do about it.
///
/// `Debug` prints the message too, so that `?` in `main` and `unwrap` stay readable.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    status: Option<Status>,
    fault: Option<Fault>,
    messages: Vec<BuildMessage>,
    driver_source: Option<Arc<str>>,
}

/// The class of an [`Error`], for programs that react to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The OpenCL library could not be loaded.
    NoLibrary,
    /// The library is there, but no driver is installed.
    NoDriver,
    /// No device matches the request.
    NoDevice,
    /// The driver lacks a version, extension or capability.
    Unsupported,
    /// The driver's compiler rejected a program.
    Build,
    /// The driver's compiler sees a signature, layout or constant differently from the macro.
    SignatureMismatch,
    /// A range or group size does not suit the kernel or the device.
    InvalidRange,
    /// A kernel argument is missing, of the wrong type, or cannot be bound.
    InvalidArgument,
    /// A launch faulted or would have (see [`Error::fault`]), or an index is outside a buffer.
    OutOfBounds,
    /// Objects of different contexts were used together.
    WrongContext,
    /// The two sides of a transfer differ in length.
    LengthMismatch,
    /// A size overflows, or exceeds a limit of the device.
    TooLarge,
    /// The host or the device ran out of memory.
    OutOfMemory,
    /// The memory is mapped, so it cannot be used this way yet.
    Mapped,
    /// Some other input is not valid.
    InvalidInput,
    /// A command, or one that it waited for, did not complete.
    CommandFailed,
    /// A file could not be written, or a thread started.
    Io,
    /// A call to the driver failed; see [`Error::status`].
    Driver,
    /// Two candidates of a [`Tuner`](crate::Tuner) computed different results.
    ResultMismatch,
    /// The [sanitizer](crate::ContextBuilder::sanitize) has found a data race, or a use of a value
    /// that was never set or has wrapped. [`Error::fault`] has its place.
    Sanitizer,
}

impl Error {
    /// An error of your own, for a library that builds on this crate and returns its [`Result`].
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            status: None,
            fault: None,
            messages: Vec::new(),
            driver_source: None,
        }))
    }

    pub(crate) fn with_status(mut self, status: Option<Status>) -> Self {
        self.0.status = status;
        self
    }

    /// Adds what a compiler said of `source`.
    pub(crate) fn with_build(mut self, messages: Vec<BuildMessage>, source: Option<&str>) -> Self {
        (self.0.messages, self.0.driver_source) = (messages, source.map(Arc::from));
        self
    }

    /// Puts `subject` and a colon before the message.
    #[cold]
    pub(crate) fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The driver's error code, if the driver reported this error.
    pub fn status(&self) -> Option<Status> {
        self.0.status
    }

    /// Where a kernel went wrong, if this error is a launch's fault, refuses a launch that would
    /// fault, or is a finding of the sanitizer.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_ref()
    }

    /// What the driver's compiler said, with places in your own texts, if this is a failed build.
    pub fn build_messages(&self) -> &[BuildMessage] {
        &self.0.messages
    }

    /// The text that the driver was given, if this is a failed build of one.
    /// [`Program::source`](crate::Program::source) has that of a build that succeeded.
    pub fn driver_source(&self) -> Option<&str> {
        self.0.driver_source.as_deref()
    }

    /// A second `From` would keep users' closures from inferring this type.
    #[cold]
    pub(crate) fn of_fault(fault: Fault) -> Self {
        let mut error = Self::new(fault.kind(), fault.to_string());
        error.0.fault = Some(fault);
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Returns early with an error of the given kind and a formatted message.
macro_rules! refuse {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+)))
    };
}
pub(crate) use refuse;
