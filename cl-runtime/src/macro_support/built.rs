//! Builds a generated module, and creates its kernels.

use std::fmt::{self, Write};
use std::marker::PhantomData;
use std::mem::discriminant;
use std::sync::Arc;

use cl_syntax::{Memory, Std};

use super::diagnose::Checks;
use super::members;
use super::param::ParamValue;
use super::table::{KernelTable, LineRun, ModuleTable, VariantTable};
use crate::driver::failure::Failure;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::exec::context::Context;
use crate::launch::checked::CheckedKernel;
use crate::launch::checked::source::Source;
use crate::launch::entry::{Entry, Parameter};
use crate::program::Program;
use crate::program::cache::Launches;
use crate::program::hazard;
use crate::program::listing::{Listing, Run};
use crate::program::log::Given;
use crate::program::options::BuildOptions;
use crate::program::text::Text;

/// A generated `Program`, with its generic types chosen.
///
/// # Safety
///
/// The table must be the macro's, and the position that of this type's generics: launches trust
/// its checks of the signatures.
pub unsafe trait Module {
    /// What the macro knows of the module.
    const TABLE: &'static ModuleTable;
    /// The row-major position of the generic types among those listed.
    const POSITION: usize;
}

/// The module `M`, built. `M` is the struct that holds this, and rustc wants its type parameters
/// used outside that recursion: they are `Generics`.
pub struct Built<M, Generics> {
    pub(super) build: Arc<Build>,
    module: PhantomData<fn(Generics) -> M>,
}

/// What a [`Built`] holds, whatever its module.
pub(super) struct Build {
    pub(super) table: &'static ModuleTable,
    program: Program,
    values: Vec<ParamValue>,
    /// For each kernel of the table, unless this build lacks it.
    kernels: Vec<Option<CheckedKernel>>,
}

impl<M: Module, Generics> Built<M, Generics> {
    /// Builds the module with one of `values` for each of its `param`s.
    pub fn new(context: &Context, values: &[ParamValue], options: &BuildOptions) -> Result<Self> {
        let build = Build::new(context, M::TABLE, M::POSITION, values, options)?;
        Ok(Self {
            build: Arc::new(build),
            module: PhantomData,
        })
    }
}

impl<M, Generics> Built<M, Generics> {
    /// The driver's program.
    pub fn program(&self) -> &Program {
        &self.build.program
    }
}

impl<M, Generics> Clone for Built<M, Generics> {
    fn clone(&self) -> Self {
        Self {
            build: self.build.clone(),
            module: PhantomData,
        }
    }
}

impl<M, Generics> fmt::Debug for Built<M, Generics> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Build {
            table,
            program,
            values,
            ..
        } = &*self.build;
        let mut fields = f.debug_struct(&format!("{}::Program", table.name));
        for (param, value) in table.params.iter().zip(values) {
            fields.field(param.name, &format_args!("{value}"));
        }
        fields.field("devices", &program.devices()).finish()
    }
}

impl Build {
    fn new(
        context: &Context,
        table: &'static ModuleTable,
        position: usize,
        values: &[ParamValue],
        options: &BuildOptions,
    ) -> Result<Self> {
        let about = |error: Error| error.about(describe(table, values));
        let variant = choose(table, position, values).map_err(about)?;
        members::register(table.types);

        let listing = listing(table, variant, values).map_err(about)?;
        let std = Std::from_name(table.std).unwrap_or_default();
        let flags = format!("-cl-std={} {}", std.name(), options.flags());
        let mut text = Text::new(listing, Memory::default(), std, flags.trim_end().into());
        // With a flag unset, its name is one that an `#if` leaves to the driver.
        let unset = table
            .params
            .iter()
            .zip(values)
            .filter(|pair| *pair.1 == ParamValue::Flag(false));
        let tested = variant
            .tested
            .iter()
            .copied()
            .chain(unset.map(|pair| pair.0.name));
        text.expect(&context.devices()[0], &Vec::from_iter(tested));
        let program = context.timed_build(table.name, || compile(context, text, variant));
        let program = program.map_err(about)?;
        let source = Source::of(&program).expect("the program has just been given its text");

        // A kernel that the macro did not see in this variant has had no check of its signature.
        let create = |(kernel, signature): (_, &Option<u64>)| {
            let Some(signature) = *signature else {
                return Ok(None);
            };
            let entry = create_entry(&program, kernel)?;
            Ok(entry.map(|entry| CheckedKernel::new(entry, source, signature)))
        };
        let kernels = table
            .kernels
            .iter()
            .zip(variant.signatures)
            .map(create)
            .collect::<Result<_>>()?;
        Ok(Self {
            table,
            program,
            values: values.to_vec(),
            kernels,
        })
    }

    #[inline]
    pub(super) fn kernel(&self, position: usize) -> Result<&CheckedKernel> {
        self.kernels[position]
            .as_ref()
            .ok_or_else(|| self.absent(&self.table.kernels[position]))
    }

    #[cold]
    fn absent(&self, kernel: &KernelTable) -> Error {
        let cause = match kernel.depends_on {
            [] => "an `#if` leaves it out, or the driver cannot run it".into(),
            names => format!("an `#if` on `{}` leaves it out", names.join("`, `")),
        };
        let devices: Vec<_> = self
            .program
            .devices()
            .iter()
            .map(|device| device.name())
            .collect();
        let (name, module, devices) = (
            kernel.name,
            describe(self.table, &self.values),
            devices.join(", "),
        );
        Error::new(
            ErrorKind::Unsupported,
            format!("kernel `{name}` is not in {module} on {devices}: {cause}"),
        )
    }
}

/// The `param`s with these `values`, then the source.
fn listing(table: &ModuleTable, variant: &VariantTable, values: &[ParamValue]) -> Result<Listing> {
    let mut listing = Listing::default();
    for (param, value) in table.params.iter().zip(values) {
        let as_read = if param.has_variants {
            value
        } else {
            &param.values[0]
        };
        value.define(param.name, as_read, &mut listing)?;
    }
    let run = |&LineRun(start, file, line, shift): &LineRun| Run {
        start,
        file: file.into(),
        line,
        shift: shift.into(),
    };
    listing.add(variant.text, variant.lines.iter().map(run));
    Ok(listing)
}

/// Has the driver build the user's own text, followed by the checks.
fn compile(context: &Context, text: Text, variant: &VariantTable) -> Result<Program> {
    hazard::check_text(&text, context.device())?;
    let mut given = Given::of(text.for_driver(&text.listing));
    let checks = Checks {
        after: given.listing.line_count(),
        messages: variant.messages,
    };
    given.listing.add_ours(variant.checks);
    let (devices, source) = (context.devices(), given.listing.text());
    match Program::build_source(context, devices, source, &text.flags, Launches::Unknown) {
        Ok(program) => Ok(program.with_given(given).with_text(Ok(Arc::new(text)))),
        Err(failure) => Err(checks.explain(failure, &given)),
    }
}

/// Creates a kernel, unless an `#if` has kept it from some device.
fn create_entry(program: &Program, table: &KernelTable) -> Result<Option<Entry>> {
    let parameter = |(position, &name): (usize, &&'static str)| Parameter {
        name: name.into(),
        constant: table.constant.contains(&position),
        restrict: table.restrict.contains(&position),
        read_write: table.read_write.contains(&position),
        ..Parameter::default()
    };
    let parameters = table.parameters.iter().enumerate().map(parameter).collect();
    let absent = [Failure::NoSuchKernel, Failure::KernelDiffersByDevice];
    match Entry::new(program, table.name.into(), parameters) {
        Err(error) if absent.iter().any(|&code| error.is(code)) => Ok(None),
        created => Ok(Some(created?.remembering_arguments(0))),
    }
}

/// The variant for the generic types at `position` and these `values`.
fn choose(
    table: &ModuleTable,
    mut position: usize,
    values: &[ParamValue],
) -> Result<&'static VariantTable> {
    let types = table
        .params
        .iter()
        .map(|param| discriminant(&param.values[0]));
    if !types.eq(values.iter().map(discriminant)) {
        refuse!(
            InvalidInput,
            "the values are not of the types of its `param`s"
        );
    }
    for (param, value) in table
        .params
        .iter()
        .zip(values)
        .filter(|(param, _)| param.listed)
    {
        let Some(index) = param.values.iter().position(|listed| listed == value) else {
            let listed: Vec<_> = param.values.iter().map(ParamValue::to_string).collect();
            refuse!(
                InvalidInput,
                "`{}` must be one of {}",
                param.name,
                listed.join(", ")
            );
        };
        if param.has_variants {
            position = position * param.values.len() + index;
        }
    }
    let variant = &table.variants[position];
    match variant.refusal {
        Some(refusal) => refuse!(SignatureMismatch, "{refusal}"),
        None => Ok(variant),
    }
}

/// "module `blas` with TILE = 16"
fn describe(table: &ModuleTable, values: &[ParamValue]) -> String {
    let mut text = format!("module `{}`", table.name);
    for (index, (param, value)) in table.params.iter().zip(values).enumerate() {
        let _ = write!(
            text,
            "{} {} = {value}",
            if index == 0 { " with" } else { "," },
            param.name
        );
    }
    text
}
