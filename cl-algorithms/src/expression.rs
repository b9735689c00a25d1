//! A user's OpenCL C, which must stay one expression, and errors that point into it.

use std::sync::Arc;

use cl_runtime::{Error, ErrorKind, Program, ProgramBuilder, Result, Severity};

/// Drivers overflow their stacks on a few thousand terms or brackets.
const MOST_BYTES: usize = 1000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Expression(Arc<str>);

impl Expression {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.into())
    }

    /// Builds a program in which it is the macro `name`.
    pub(crate) fn build(&self, name: &str, builder: ProgramBuilder) -> Result<Program> {
        self.check()?;
        let built = builder.define(name, format_args!("({})", self.0)).build();
        built.map_err(|error| self.locate(name, &error).unwrap_or(error))
    }

    /// Refuses text that could reach out of the brackets around it, or depend on how the work is shared out.
    fn check(&self) -> Result<()> {
        if self.0.len() > MOST_BYTES {
            let message = format!(
                "an expression may have {MOST_BYTES} bytes, but this has {}",
                self.0.len()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let (mut open, mut last) = (Vec::new(), ' ');
        for (at, c) in self.0.char_indices() {
            let mistake = match (last, c) {
                (_, '(' | '[') => {
                    open.push(at);
                    None
                }
                (_, ')' | ']') => open
                    .pop()
                    .is_none()
                    .then_some("this bracket closes nothing"),
                (_, '\n' | '\r') => Some("an expression must be one line"),
                ('/', '/' | '*') => Some("an expression cannot have a comment"),
                (_, ';' | '{' | '}' | '#' | '"' | '\'' | '\\' | '\0')
                | ('?', '?')
                | ('<', '%' | ':')
                | ('%', '>' | ':')
                | (':', '>') => Some("an expression cannot have this character"),
                (_, 'g')
                    if !(last.is_alphanumeric() || last == '_')
                        && self.0[at..].starts_with("get_") =>
                {
                    Some("an expression cannot ask for its work-item")
                }
                _ => None,
            };
            if let Some(mistake) = mistake {
                return Err(self.mistake(mistake, at));
            }
            last = c;
        }
        match open.pop() {
            Some(at) => Err(self.mistake("this bracket is never closed", at)),
            None => Ok(()),
        }
    }

    /// The compiler's first error as one in this text, which is the macro `name`.
    fn locate(&self, name: &str, error: &Error) -> Option<Error> {
        let messages = error.build_messages();
        let first = (messages.iter())
            .position(|it| it.severity() == Severity::Error && it.file().is_some())?;
        // A message is at the macro's call, and a note after it says where the macro spells it.
        let file = format!("<define {name}>");
        let inside = messages[first..].iter().find(|it| it.file() == Some(&file));
        let column = inside.and_then(|it| it.column()).unwrap_or(0) as usize;
        Some(self.mistake(messages[first].text(), column.saturating_sub(2)))
    }

    /// An error with a caret under the byte `at`.
    fn mistake(&self, cause: &str, at: usize) -> Error {
        let before = self.0.get(..at).unwrap_or(&self.0);
        let line = self.0.replace(char::is_control, " ");
        let indent = " ".repeat(before.chars().count());
        let message = format!("a mistake in an expression: {cause}\n  {line}\n  {indent}^");
        Error::new(ErrorKind::Build, message)
    }
}
