//! Reads the inputs, the options' macros and headers into tokens, each file once.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::encoding::Decoded;
use super::outline::{Guard, Outline};
use super::{Preprocessor, position};
use crate::embed::{PREFIX, unchanged_marker};
use crate::lex;
use crate::lex::symbol::{Symbol, Symbols};
use crate::lex::token::{Token, TokenKind};
use crate::source::clean::clean;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::options::{Input, Setting, normalize};
use crate::source::{Span, limits};

/// Whether `text`, at the end of a directive, leaves the next line alone: it has no line break, no open
/// comment and no final backslash, whether or not a compiler replaces trigraphs.
pub fn stays_on_its_line(text: &str) -> bool {
    let ends = |text: &str| {
        let line = clean(&format!("#define _ {text}\n"));
        !line.ends_with("\\\n") && lex::lex(&line, 0, &mut Symbols::default()).is_ok()
    };
    !text.contains(['\n', '\r', '\0']) && ends(text) && ends(&text.replace('?', "_"))
}

/// A file that has been lexed.
pub(super) struct Header {
    pub(super) tokens: Vec<Token>,
    /// Its index in the unit's sources.
    pub(super) file: usize,
    /// The folders in which its own `#include`s look first.
    pub(super) folders: Vec<PathBuf>,
    pub(super) guard: Option<Guard>,
    /// The macro that stands in for its `#pragma once`.
    pub(super) once: Option<Symbol>,
    /// Whether the driver reads it at most once, whatever arms it takes within it.
    pub(super) is_idempotent: bool,
    pub(super) is_balanced: bool,
}

impl Preprocessor<'_> {
    /// Reads the options' macros as files of `#define`s.
    pub(super) fn read_options(&mut self) -> Result<()> {
        // Under a conditional, a text counts as what the driver may read otherwise.
        let mut texts = String::new();
        for (name, setting) in &self.options.params {
            if let Setting::Text(value) = setting {
                let (marker, line) = (unchanged_marker(name), self.define_line(name, value)?);
                let _ = write!(texts, "#if {marker}\n{line}#endif\n");
            }
        }
        self.read_defines("<param>", &texts)?;
        self.unit.plan.pieces.clear();

        let defines = self.options.defines.iter();
        let lines = defines.map(|define| self.define_line(&define.name, &define.value));
        let text = lines.collect::<Result<String>>()?;
        self.read_defines("<define>", &text)?;
        if text.is_empty() {
            self.unit.plan.pieces.clear();
        }
        Ok(())
    }

    fn define_line(&self, name: &str, value: &str) -> Result<String> {
        let head = name.split('(').next().unwrap_or_default();
        let line = format!("#define {name} {value}");
        if head.is_empty()
            || lex::classify(head) != Some(TokenKind::Ident)
            || !stays_on_its_line(&line)
        {
            return Err(
                Diagnostic::new(format!("cannot define {name:?} as {value:?}"))
                    .note("the name must be an identifier, and the value one line")
                    .into(),
            );
        }
        Ok(line + "\n")
    }

    fn read_defines(&mut self, name: &str, text: &str) -> Result<()> {
        let header = self.add_text(
            name.into(),
            None,
            Decoded::of_text(text),
            (1, 1),
            Vec::new(),
        )?;
        self.enter(header, Span::default())?;
        self.run()
    }

    pub(super) fn read_input(&mut self, input: &Input) -> Result<()> {
        let root = &self.options.root;
        let header = match input {
            Input::File(path) => self.load(&root.join(path), None)?.ok_or_else(|| {
                Diagnostic::new(format!("cannot find the file `{}`", path.display()))
                    .note("a relative path starts from the folder that holds `Cargo.toml`")
            })?,
            Input::Inline {
                file,
                line,
                column,
                text,
            } => {
                check_size(file, text.len(), None)?;
                let folders = root
                    .join(file)
                    .parent()
                    .map(Path::to_path_buf)
                    .into_iter()
                    .chain([root.clone()])
                    .collect();
                self.add_text(
                    file.clone(),
                    None,
                    Decoded::of_text(text),
                    (*line, *column),
                    folders,
                )?
            }
        };
        let start = self.unit.sources.files[header.file].base;
        self.enter(header, Span { start, end: start })?;
        self.run()
    }

    pub(super) fn display(&self, path: &Path) -> String {
        let (path, root) = (normalize(path), normalize(&self.options.root));
        let shown = path
            .strip_prefix(root)
            .unwrap_or(&path)
            .display()
            .to_string();
        if shown.is_empty() { ".".into() } else { shown }
    }

    pub(super) fn load(&mut self, path: &Path, at: Option<Span>) -> Result<Option<Rc<Header>>> {
        let identity = self.includes.identity(path);
        if let Some(header) = self.state.headers.get(&identity) {
            return Ok(Some(Rc::clone(header)));
        }
        let name = self.display(path);
        let bytes = match self.includes.read(path) {
            Ok(bytes) => bytes,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(located(format!("cannot read `{name}`: {error}"), at)),
        };
        check_size(&name, bytes.len(), at)?;
        let folders = path.parent().map(Path::to_path_buf).into_iter().collect();
        let header = self.add_text(
            name,
            Some(path.to_owned()),
            Decoded::of_bytes(&bytes),
            (1, 1),
            folders,
        )?;
        self.state.headers.insert(identity, Rc::clone(&header));
        Ok(Some(header))
    }

    fn add_text(
        &mut self,
        name: String,
        path: Option<PathBuf>,
        decoded: Decoded,
        origin: (u32, u32),
        folders: Vec<PathBuf>,
    ) -> Result<Rc<Header>> {
        let (base, text) = (self.unit.sources.end(), &decoded.text);
        if base as usize + text.len() > limits::SOURCE_BYTES {
            return Err(too_much_source(None));
        }
        // A NUL would end the driver's text. Outside a comment it is an error below.
        let blanked = text.contains('\0').then(|| text.replace('\0', " "));
        let file = self
            .unit
            .sources
            .add(name, path, blanked.as_ref().unwrap_or(text), origin);
        let lex::Lexed { tokens, comments } = lex::lex(text, base, &mut self.unit.symbols)?;
        decoded.check(&self.unit.sources.files[file], &comments)?;
        self.state.tells_position |= position::is_mentioned(text);
        self.unit.comments.extend(comments);
        let outline = Outline::of(&tokens);
        let once = outline
            .once_depth
            .map(|_| self.unit.symbols.intern(&format!("{PREFIX}once_{file}")));
        let is_idempotent = outline.guard.is_some() || outline.once_depth == Some(0);
        let (guard, is_balanced) = (outline.guard, outline.is_balanced);
        Ok(Rc::new(Header {
            tokens,
            file,
            folders,
            guard,
            once,
            is_idempotent,
            is_balanced,
        }))
    }
}

fn check_size(name: &str, bytes: usize, at: Option<Span>) -> Result<()> {
    if bytes <= limits::FILE_BYTES {
        return Ok(());
    }
    Err(located(
        format!(
            "`{name}` is larger than the limit of {} MiB",
            limits::FILE_BYTES >> 20
        ),
        at,
    ))
}

pub(super) fn too_much_source(at: Option<Span>) -> Box<Diagnostic> {
    located(
        format!(
            "the source with its headers is larger than the limit of {} MiB",
            limits::SOURCE_BYTES >> 20
        ),
        at,
    )
}

fn located(message: String, at: Option<Span>) -> Box<Diagnostic> {
    at.into_iter()
        .fold(Diagnostic::new(message), |error, span| {
            error.label(span, "included here")
        })
        .into()
}
