//! Builds a generated module, and creates its kernels.

use std::fmt::{self, Write};
use std::marker::PhantomData;
use std::mem::discriminant;
use std::sync::Arc;

use opencl_sys as sys;

use super::{KernelTable, ModuleTable, ParamValue, VariantTable, diagnose};
use crate::error::refuse;
use crate::launch::{Entry, Parameter};
use crate::{BuildOptions, Context, Error, ErrorKind, Program, Result};

/// A generated `Program`, with its generic types chosen.
///
/// # Safety
///
/// The table must be the macro's, and the position that of this type's generics: launches trust
/// its checks of the signatures, and its descriptions of the kernels' accesses.
pub unsafe trait Module {
    /// What the macro knows of the module.
    const TABLE: &'static ModuleTable;
    /// The row-major position of the generic types among those listed.
    const POSITION: usize;
}

/// The module `M`, built.
pub struct Built<M> {
    pub(super) build: Arc<Build>,
    module: PhantomData<fn(M) -> M>,
}

/// What a [`Built`] holds, whatever its module.
pub(super) struct Build {
    pub(super) table: &'static ModuleTable,
    program: Program,
    values: Vec<ParamValue>,
    /// For each kernel of the table, unless this build lacks it.
    kernels: Vec<Option<BuiltKernel>>,
}

pub(super) struct BuiltKernel {
    pub(super) entry: Entry,
}

impl<M: Module> Built<M> {
    /// Builds the module with one of `values` for each of its `param`s.
    pub fn new(context: &Context, values: &[ParamValue], options: &BuildOptions) -> Result<Self> {
        let build = Build::new(context, M::TABLE, M::POSITION, values, options)?;
        Ok(Self {
            build: Arc::new(build),
            module: PhantomData,
        })
    }
}

impl<M> Built<M> {
    /// The driver's program.
    pub fn program(&self) -> &Program {
        &self.build.program
    }
}

impl<M> Clone for Built<M> {
    fn clone(&self) -> Self {
        Self {
            build: self.build.clone(),
            module: PhantomData,
        }
    }
}

impl<M> fmt::Debug for Built<M> {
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

        // `#define` lines, because quoting for `-D` is unspecified.
        let mut source = String::new();
        for (param, value) in table.params.iter().zip(values) {
            let _ = writeln!(source, "#define {} {value}", param.name);
        }
        source += variant.text;
        let flags = format!("-cl-std={} {}", table.std, options.flags());
        let program = Program::build_source(context, &source, flags.trim_end())
            .map_err(|failure| about(diagnose::explain(failure, variant, values.len() as u32)))?;

        // A kernel that the macro did not see in this variant has had no check of its signature.
        let create = |(kernel, accesses): (_, &Option<_>)| match accesses {
            Some(_) => BuiltKernel::new(&program, kernel),
            None => Ok(None),
        };
        let kernels = table
            .kernels
            .iter()
            .zip(variant.accesses)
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
    pub(super) fn kernel(&self, position: usize) -> Result<&BuiltKernel> {
        self.kernels[position]
            .as_ref()
            .ok_or_else(|| self.absent(&self.table.kernels[position]))
    }

    #[cold]
    fn absent(&self, kernel: &KernelTable) -> Error {
        let cause = match kernel.depends_on {
            [] => "an `#if` leaves it out".into(),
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

impl BuiltKernel {
    /// Creates the kernel, unless an `#if` has kept it from some device.
    fn new(program: &Program, table: &KernelTable) -> Result<Option<Self>> {
        let parameter = |(position, &name): (usize, &&'static str)| Parameter {
            name: name.into(),
            constant: table.constant.contains(&position),
            restrict: table.restrict.contains(&position),
        };
        let parameters = table.parameters.iter().enumerate().map(parameter).collect();
        match Entry::new(program, table.name.into(), parameters) {
            Ok(entry) => Ok(Some(Self { entry })),
            Err(error)
                if error.is(sys::CL_INVALID_KERNEL_NAME)
                    || error.is(sys::CL_INVALID_KERNEL_DEFINITION) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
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
        position = position * param.values.len() + index;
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
