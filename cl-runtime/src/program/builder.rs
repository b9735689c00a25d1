//! Puts a program's source together at run time.

use std::fmt::Display;
use std::sync::Arc;

use cl_syntax::{Memory, Std};

use super::Program;
use super::cache::Launches;
use super::define::check_define;
use super::hazard;
use super::link::CompiledProgram;
use super::listing::Listing;
use super::log::Given;
use super::object::{BuildFailure, ProgramObject, check_devices};
use super::options::{ARG_INFO, BuildOptions};
use super::text::Text;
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

    /// Sets the version of OpenCL C. Without it, most drivers use 1.2, but PoCL and NVIDIA's use 3.0. They cannot be asked for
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

    /// Compiles and links it, or loads it from the program cache. A failure has each device's log,
    /// with places in the texts given.
    pub fn build(&self) -> Result<Program> {
        self.context
            .timed_build("(run-time source)", || self.build_untimed())
    }

    fn build_untimed(&self) -> Result<Program> {
        let mut text = self.text()?;
        let (inputs, options) = text.for_front_end();
        let unit = cl_syntax::preprocess(&inputs, &options, &text.headers);
        let obstacle = self.options.hidden_meaning();
        if obstacle.is_none() {
            text.expect(&self.devices[0], &unit.tested_names());
            hazard::check_text(&text, &self.devices[0])?;
        }
        // Embedding also keeps our own lines from changing `__LINE__`.
        let gains = !self.headers.is_empty() || text.listing.text().contains("__LINE__");
        let can_embed = unit.errors.is_empty() && unit.embeds_all_headers() && obstacle.is_none();
        let program = if gains && can_embed {
            let inlined = text.inlined(&unit.embed());
            self.build_listing(text.for_driver(&inlined), &text.flags)?
        } else if self.headers.is_empty() {
            self.build_listing(text.for_driver(&text.listing), &text.flags)?
        } else {
            // Only the driver can tell which headers it reads, and it takes them only to compile apart.
            Program::link(&[&self.compile_listing(text.for_driver(&text.listing), &text.flags)?])?
        };
        Ok(program.with_text(match obstacle {
            Some(flag) => Err(format!(
                "its program is built with the raw option `{flag}`, which may change what the source means \
                 (`Program::builder` takes macros, headers and a language version)"
            )),
            None => Ok(Arc::new(text)),
        }))
    }

    fn build_listing(&self, listing: Listing, flags: &str) -> Result<Program> {
        let given = Given::of(listing);
        let build = |flags: &str| {
            let text = given.listing.text();
            Program::build_source(&self.context, &self.devices, text, flags, Launches::Unknown)
        };
        // NVIDIA's driver cannot assemble the argument info of a kernel that has no parameters.
        let is_assemblers =
            |(_, log): &(Device, String)| log.contains("ptxas") && log.contains("Parsing error");
        let built = match build(&with_arg_info(flags)) {
            Err(BuildFailure { logs, .. }) if logs.iter().any(is_assemblers) => build(flags),
            built => built,
        };
        match built {
            Ok(program) => Ok(program.with_given(given)),
            Err(failure) => Err(failure.into_error(&given)),
        }
    }

    /// Compiles it, to [link](Program::link) with others later.
    pub fn compile(&self) -> Result<CompiledProgram> {
        let text = self.text()?;
        if self.options.hidden_meaning().is_none() {
            hazard::check_text(&text, &self.devices[0])?;
        }
        self.compile_listing(Arc::unwrap_or_clone(text.listing), &text.flags)
    }

    fn compile_listing(&self, listing: Listing, flags: &str) -> Result<CompiledProgram> {
        let create = |text| ProgramObject::with_source(&self.context, &self.devices, text);
        let source = hazard::linkable(listing.text(), &self.devices[0]);
        let mut object = create(&source)?;
        let mut headers = Vec::new();
        for (name, text) in &self.headers {
            headers.push((name.clone(), create(text)?));
        }
        object.given = Given {
            headers: headers.iter().map(|header| header.0.clone()).collect(),
            listing,
        };
        object.compile(&with_arg_info(flags), &headers)
    }

    /// Joins the macros and the sources, unless something that was given is not valid.
    fn text(&self) -> Result<Text> {
        check_devices(&self.context, &self.devices)?;
        if self.sources.is_empty() {
            refuse!(InvalidInput, "a program needs at least one source");
        }
        let mut listing = Listing::default();
        for (name, value) in &self.defines {
            check_define(name, value)?;
            listing.define(name, value);
        }
        for (index, (_, source)) in self.sources.iter().enumerate() {
            let name = self.source_name(index);
            check_no_nul(&name, source)?;
            listing.add_file(name, &cl_syntax::clean(source));
        }
        let mut headers = Memory::default();
        for (name, text) in &self.headers {
            check_header_name(name)?;
            check_no_nul(format_args!("header `{name}`"), text)?;
            headers = headers.with(name, text.as_str());
        }
        let (std, flags) = (self.std()?, self.options.flags());
        let flags = match self.language {
            Some(version) => format!("-cl-std=CL{}.{} {flags}", version.major(), version.minor()),
            None => flags,
        };
        Ok(Text::new(listing, headers, std, flags.trim_end().into()))
    }

    /// The language that the front end reads.
    fn std(&self) -> Result<Std> {
        let Some(version) = self.language else {
            let quirks = self.context.platform().quirks();
            let is_latest =
                quirks.defaults_to_c3 && self.devices[0].version() >= Version::new(3, 0);
            return Ok(if is_latest { Std::Cl30 } else { Std::default() });
        };
        Ok(match (version.major(), version.minor()) {
            (1, 1) => Std::Cl11,
            (1, 2) => Std::Cl12,
            (2, 0) => Std::Cl20,
            (3, 0) => Std::Cl30,
            // Whether a later version exists is for the driver to say.
            (3.., _) => Std::Cl31,
            _ => refuse!(
                InvalidInput,
                "there is no OpenCL C {version}; use 1.1, 1.2, 2.0, or 3.0 or later"
            ),
        })
    }

    fn source_name(&self, index: usize) -> String {
        match &self.sources[index].0 {
            Some(name) => name.clone(),
            None if self.sources.len() == 1 => "<source>".to_owned(),
            None => format!("<source {}>", index + 1),
        }
    }
}

fn with_arg_info(flags: &str) -> String {
    format!("{ARG_INFO} {flags}").trim_end().into()
}

fn check_no_nul(name: impl Display, text: &str) -> Result<()> {
    match text.find('\0') {
        Some(at) => refuse!(InvalidInput, "{name} contains a NUL at byte {at}"),
        None => Ok(()),
    }
}

fn replace(entries: &mut Vec<(String, String)>, name: String, value: String) {
    entries.retain(|entry| entry.0 != name);
    entries.push((name, value));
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
