//! Puts a program's source together at run time, and maps the compiler's places back to its parts.

use std::fmt::Display;

use super::link::CompiledProgram;
use super::object::{ProgramObject, check_devices};
use super::options::BuildOptions;
use super::{Program, log};
use crate::device::Device;
use crate::device::version::Version;
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// A program from source, in the making; see [`Program::builder`].
///
/// ```no_run
/// # use cl_runtime::{Context, Program};
/// # let context = Context::new()?;
/// let program = Program::builder(&context)
///     .define("REAL", "float")
///     .header("twice.h", "REAL twice(REAL x) { return 2 * x; }")
///     .source("#include \"twice.h\"\nkernel void f(global REAL *x) { *x = twice(*x); }")
///     .build()?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ProgramBuilder {
    context: Context,
    devices: Vec<Device>,
    defines: Vec<(String, String)>,
    sources: Vec<(Option<String>, String)>,
    headers: Vec<(String, String)>,
    language: Option<Version>,
    options: BuildOptions,
}

impl ProgramBuilder {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            devices: context.devices().to_vec(),
            defines: Vec::new(),
            sources: Vec::new(),
            headers: Vec::new(),
            language: None,
            options: BuildOptions::new(),
        }
    }

    /// Adds OpenCL C, on a new line after what was added before.
    pub fn source(mut self, text: impl Into<String>) -> Self {
        self.sources.push((None, text.into()));
        self
    }

    /// [`source`](Self::source), with a name for errors to give, such as the file that it came from.
    pub fn named_source(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sources.push((Some(name.into()), text.into()));
        self
    }

    /// Defines a macro, such as `TILE` or `SQUARE(x)`, before all source, replacing an earlier one.
    ///
    /// The value is one line of OpenCL C. Spaces and quotes in it need no escaping.
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        replace(&mut self.defines, name.into(), value.to_string());
        self
    }

    /// Makes `#include "name"` read `text`. The name is a relative path, such as `util/math.h`.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        replace(&mut self.headers, name.into(), text.into());
        self
    }

    /// Sets the version of OpenCL C. Drivers use 1.2 unless told otherwise. They cannot be asked for
    /// 1.0, so that is built as 1.1.
    pub fn language(mut self, version: Version) -> Self {
        self.language = Some(if (version.major(), version.minor()) == (1, 0) {
            Version::new(1, 1)
        } else {
            version
        });
        self
    }

    /// Sets the compiler's options.
    pub fn options(mut self, options: &BuildOptions) -> Self {
        self.options = options.clone();
        self
    }

    /// Builds for only these devices of the context.
    pub fn devices(mut self, devices: &[Device]) -> Self {
        self.devices = devices.to_vec();
        self
    }

    /// Compiles and links it. A failure has each device's log, with places in the texts given.
    pub fn build(&self) -> Result<Program> {
        self.context
            .timed_build("(run-time source)", || self.build_untimed())
    }

    fn build_untimed(&self) -> Result<Program> {
        // Only compiling apart takes headers.
        if !self.headers.is_empty() {
            return Program::link(&[&self.compile()?]);
        }
        let mut built = self.create()?.build(&self.flags(true));
        // NVIDIA's driver cannot assemble the argument info of a kernel that has no parameters.
        let is_assemblers =
            |(_, log): &(Device, String)| log.contains("ptxas") && log.contains("Parsing error");
        if built
            .as_ref()
            .is_err_and(|failure| failure.logs.iter().any(is_assemblers))
        {
            built = self.create()?.build(&self.flags(false));
        }
        built.map_err(|failure| failure.into_error(|log| self.relocate(log)))
    }

    /// Compiles it, to [link](Program::link) with others later.
    pub fn compile(&self) -> Result<CompiledProgram> {
        let object = self.create()?;
        let header = |(name, text): &'_ (String, String)| {
            check_header_name(name)?;
            ProgramObject::with_source(&self.context, &self.devices, text)
                .map(|header| (name.clone(), header))
                .map_err(|error| error.about(format_args!("header `{name}`")))
        };
        let headers = self
            .headers
            .iter()
            .map(header)
            .collect::<Result<Vec<_>>>()?;
        let compiled = object.compile(&self.flags(true), &headers);
        compiled.map_err(|failure| failure.into_error(|log| self.relocate(log)))
    }

    fn create(&self) -> Result<ProgramObject> {
        check_devices(&self.context, &self.devices)?;
        if self.sources.is_empty() {
            refuse!(InvalidInput, "a program needs at least one source");
        }
        // Whether a version from 3.0 on exists is for the driver to say.
        if let Some(version) = self.language
            && !matches!(
                (version.major(), version.minor()),
                (1, 1 | 2) | (2, 0) | (3.., _)
            )
        {
            refuse!(
                InvalidInput,
                "there is no OpenCL C {version}; use 1.1, 1.2, 2.0, or 3.0 or later"
            );
        }
        // `#define` lines, because quoting for `-D` is unspecified.
        let mut text = String::new();
        for (name, value) in &self.defines {
            check_define(name, value)?;
            text.extend(["#define ", name, " ", value, "\n"]);
        }
        for (index, (_, source)) in self.sources.iter().enumerate() {
            if let Some(at) = source.find('\0') {
                refuse!(
                    InvalidInput,
                    "{} contains a NUL at byte {at}",
                    self.source_name(index)
                );
            }
            // A byte order mark is skipped only at the very start.
            text.extend([source.trim_start_matches('\u{feff}'), "\n"]);
        }
        ProgramObject::with_source(&self.context, &self.devices, &text)
    }

    fn flags(&self, arg_info: bool) -> String {
        let options = self.options.clone();
        let flags = if arg_info {
            options.arg_info()
        } else {
            options
        }
        .flags();
        match self.language {
            Some(version) => format!("-cl-std=CL{}.{} {flags}", version.major(), version.minor()),
            None => flags,
        }
    }

    fn relocate(&self, log: &str) -> String {
        let in_header = |line: &str| {
            self.headers
                .iter()
                .any(|(name, _)| line.contains(&format!("{name}:")))
        };
        let rewrite = |line: &str| match in_header(line) {
            true => line.to_owned(),
            false => log::relocate(line, |line, column| self.locate(line as usize, column)),
        };
        log.lines().map(rewrite).collect::<Vec<_>>().join("\n")
    }

    /// The part that holds `line` of the joined text, and the place within it.
    fn locate(&self, line: usize, column: u32) -> Option<String> {
        if let Some((name, _)) = self.defines.get(line.checked_sub(1)?) {
            return Some(format!("<define {name}>"));
        }
        let mut line = line - self.defines.len();
        for (index, (_, source)) in self.sources.iter().enumerate() {
            let lines = source.matches('\n').count() + 1;
            if line <= lines {
                return Some(format!("{}:{line}:{column}", self.source_name(index)));
            }
            line -= lines;
        }
        None
    }

    fn source_name(&self, index: usize) -> String {
        match &self.sources[index].0 {
            Some(name) => name.clone(),
            None if self.sources.len() == 1 => "<source>".to_owned(),
            None => format!("<source {}>", index + 1),
        }
    }
}

fn replace(entries: &mut Vec<(String, String)>, name: String, value: String) {
    entries.retain(|entry| entry.0 != name);
    entries.push((name, value));
}

/// Refuses a definition that would reach past its own line.
fn check_define(name: &str, value: &str) -> Result<()> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (word, parameters) = match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
        Some(parts) => parts,
        None => (name, ""),
    };
    if !word.starts_with(|c: char| !c.is_ascii_digit())
        || !word.chars().all(is_word)
        || !parameters.chars().all(|c| is_word(c) || " ,.".contains(c))
    {
        refuse!(
            InvalidInput,
            "{name:?} is not a name for a macro, such as `TILE` or `SQUARE(x)`"
        );
    }
    let end = value.trim_end();
    if value.contains(['\n', '\r', '\0'])
        || end.ends_with('\\')
        || end.ends_with("??/")
        || leaves_comment_open(value)
    {
        refuse!(
            InvalidInput,
            "the value of macro `{name}` must end on its own line, but it is {value:?}"
        );
    }
    Ok(())
}

fn leaves_comment_open(line: &str) -> bool {
    let (mut rest, mut quote) = (line.as_bytes(), None);
    loop {
        rest = match (rest, quote) {
            ([], _) | ([b'/', b'/', ..], None) => return false,
            ([b'/', b'*', comment @ ..], None) => {
                match comment.windows(2).position(|pair| pair == b"*/") {
                    Some(end) => &comment[end + 2..],
                    None => return true,
                }
            }
            ([b'\\', _, rest @ ..] | [b'?', b'?', b'/', _, rest @ ..], Some(_)) => rest,
            ([mark @ (b'"' | b'\''), rest @ ..], _) if quote.is_none_or(|open| open == *mark) => {
                quote = quote.xor(Some(*mark));
                rest
            }
            ([_, rest @ ..], _) => rest,
        };
    }
}

/// PoCL writes each header to a file of its name, which must therefore stay in its folder.
fn check_header_name(name: &str) -> Result<()> {
    let is_plain = |part: &str| {
        !["", ".", ".."].contains(&part)
            && part
                .chars()
                .all(|c| c.is_alphanumeric() || "_-+. ".contains(c))
    };
    if name.len() > 255 || !name.split('/').all(is_plain) {
        refuse!(
            InvalidInput,
            "{name:?} is not a name for a header: use a relative path of up to 255 bytes without `..`, such as `util/math.h`"
        );
    }
    Ok(())
}
