//! Writes the Trace Event Format, which Perfetto and `chrome://tracing` read.
//!
//! Invariant: between writes the file is complete JSON, so a process may end at any time.

use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::track::Span;
use crate::error::{Error, ErrorKind, Result};

const CLOSING: &str = "\n]}\n";

pub(super) struct TraceFile {
    path: PathBuf,
    /// The file, until a write fails.
    file: Result<File>,
}

impl TraceFile {
    pub(super) fn create(path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(|cause| failure(path, &cause));
        let mut trace = Self {
            path: path.to_owned(),
            file,
        };
        let process = std::process::id();
        trace.write(format!(
            r#"{{"displayTimeUnit":"ns","traceEvents":[
{{"ph":"M","name":"process_name","pid":{process},"args":{{"name":"OpenCL"}}}}"#
        ));
        trace.check().map(|()| trace)
    }

    pub(super) fn append(&mut self, spans: &[Span]) {
        let process = std::process::id();
        let mut text = String::new();
        for Span {
            kind,
            name,
            bytes,
            start,
            duration,
            line,
            title,
        } in spans
        {
            // Writing to a `String` cannot fail.
            let place = format!(r#""pid":{process},"tid":{line}"#);
            if let Some(title) = title {
                let _ = write!(
                    text,
                    ",\n{{\"ph\":\"M\",\"name\":\"thread_name\",{place},\"args\":{{\"name\":{}}}}}",
                    Quoted(title)
                );
            }
            let (name, start, duration) = (Quoted(name), Micros(*start), Micros(*duration));
            let _ = write!(
                text,
                ",\n{{\"ph\":\"X\",\"name\":{name},\"cat\":\"{kind}\",{place},\"ts\":{start},\"dur\":{duration}"
            );
            let _ = match bytes {
                0 => write!(text, "}}"),
                _ => write!(text, ",\"args\":{{\"bytes\":{bytes}}}}}"),
            };
        }
        if !text.is_empty() {
            self.write(text);
        }
    }

    /// The error of the write that failed, if one has.
    pub(super) fn check(&self) -> Result<()> {
        self.file.as_ref().map(drop).map_err(Error::clone)
    }

    /// Writes `text` over the closing brackets, and new ones after it.
    fn write(&mut self, text: String) {
        let Ok(file) = &mut self.file else { return };
        let written = file
            .write_all((text + CLOSING).as_bytes())
            .and_then(|()| file.seek(SeekFrom::Current(-(CLOSING.len() as i64))));
        if let Err(cause) = written {
            let error = failure(&self.path, &cause);
            tracing::error!(%error, "the trace ends here");
            self.file = Err(error);
        }
    }
}

fn failure(path: &Path, cause: &io::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot write the trace `{}`: {cause}", path.display()),
    )
}

/// A time in the format's unit, exact to the nanosecond.
struct Micros(Duration);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}.{:03}",
            self.0.as_micros(),
            self.0.subsec_nanos() % 1000
        )
    }
}

/// Text as a JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' | '\0'..' ' => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(
            Quoted("a\"}\\\né").to_string(),
            r#""a\u0022}\u005c\u000aé""#
        );
    }

    #[test]
    fn times_keep_their_nanoseconds() {
        assert_eq!(Micros(Duration::new(2, 1_005)).to_string(), "2000001.005");
    }
}
