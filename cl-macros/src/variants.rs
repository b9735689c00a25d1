//! Reads the OpenCL C once for each combination of generic types and listed `param` values.
//!
//! The variants are in row-major order: generics, then listed `param`s, each as declared.
//! `cl-runtime` counts the same way to find the one to build.

use cl_syntax::{Define, Diagnostic, Disk, Embedded, Std, Unit};
use proc_macro2::Span;

use crate::analysis::{Body, analyse};
use crate::errors::Errors;
use crate::input::Input;
use crate::names::bare;
use crate::number::{Numeric, param_text};
use crate::options::Options;

/// Each variant is parsed, typed and embedded, so compile time grows with their number.
const MAX_VARIANTS: usize = 256;

pub struct Variant {
    /// For each generic, the index of its type.
    pub types: Vec<usize>,
    /// Whether every `param` has its default.
    pub is_default: bool,
    /// The choices, as in "T = f32, MODE = 1". Empty if there are none to make.
    pub label: String,
    pub unit: Unit,
    /// The text for the driver.
    pub source: Embedded,
    /// For each of the unit's kernels.
    pub bodies: Vec<Body>,
}

impl Variant {
    /// The text of a compile error about this variant's source.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        self.qualify(&diagnostic.render(&self.unit.sources))
    }

    /// Adds to a rendered diagnostic which variant it is about.
    pub fn qualify(&self, rendered: &str) -> String {
        qualify(rendered, &self.label)
    }
}

fn qualify(rendered: &str, label: &str) -> String {
    let (message, places) = rendered.split_at(rendered.find('\n').unwrap_or(rendered.len()));
    if label.is_empty() {
        rendered.into()
    } else {
        format!("{message} (with {label}){places}")
    }
}

pub fn read(options: &Options, input: &Input) -> Result<Vec<Variant>, Errors> {
    let inputs = inputs(options, input)?;
    let fixed = fixed_options(options, input)?;

    let generics = options.generics.iter().map(|generic| generic.types.len());
    let counts: Vec<_> = generics
        .chain(options.params.iter().map(|param| param.values.len()))
        .collect();
    let total = counts
        .iter()
        .fold(1usize, |total, &count| total.saturating_mul(count));
    if total > MAX_VARIANTS {
        let message = format!(
            "the listed types and values make {total} combinations, and the limit is {MAX_VARIANTS}: \
             give a `param` one default instead of a list"
        );
        return Err(syn::Error::new(Span::call_site(), message).into());
    }

    let read_one = |index| {
        let choices = digits(index, &counts);
        let (types, values) = choices.split_at(options.generics.len());
        let (syntax, label) = choose(options, fixed.clone(), types, values);
        let unit = cl_syntax::parse(&inputs, &syntax, &Disk);
        let mut errors = Errors::default();
        for error in &unit.errors {
            errors.push(
                Span::call_site(),
                qualify(&error.render(&unit.sources), &label),
            );
        }
        // Later variants would mostly repeat these mistakes.
        errors.or(())?;
        let source = unit.embed();
        let (unit, bodies, mistakes) = analyse(unit, &options.read_only);
        let mut errors = Errors::default();
        for mistake in &mistakes {
            let rendered = mistake.render(&unit.sources);
            errors.push(Span::call_site(), qualify(&rendered, &label));
        }
        errors.or(())?;
        let is_default = values.iter().all(|&value| value == 0);
        Ok(Variant {
            types: types.to_vec(),
            is_default,
            label,
            unit,
            source,
            bodies,
        })
    };
    (0..total).map(read_one).collect()
}

/// The position along each axis of element `index` of a row-major array.
pub fn digits(mut index: usize, counts: &[usize]) -> Vec<usize> {
    let mut digits = vec![0; counts.len()];
    for (digit, count) in digits.iter_mut().zip(counts).rev() {
        (index, *digit) = (index / count, index % count);
    }
    digits
}

fn inputs(options: &Options, input: &Input) -> Result<Vec<cl_syntax::Input>, Errors> {
    let mut errors = Errors::default();
    let mut inputs = Vec::new();
    for file in &options.files {
        let name = &file.value;
        if !input.root.join(name).is_file() {
            errors.push(file.literal.span(), not_found("file", name));
        }
        inputs.push(cl_syntax::Input::File(name.into()));
    }
    inputs.extend(input.sources()?);
    if inputs.is_empty() {
        let message = format!(
            "module `{}` has no OpenCL C: write `#[kernels(file = \"kernels/a.cl\")]`, or put \
             `const SOURCE: &str = r#\"..\"#;` in it",
            input.name()
        );
        errors.push(Span::call_site(), message);
    }
    errors.or(inputs)
}

/// The front end's options that all variants share.
fn fixed_options(options: &Options, input: &Input) -> Result<cl_syntax::Options, Errors> {
    let mut errors = Errors::default();
    let mut fixed = cl_syntax::Options {
        root: input.root.clone(),
        ..Default::default()
    };
    for include in &options.includes {
        let folder = input.root.join(&include.value);
        if !folder.is_dir() {
            errors.push(include.literal.span(), not_found("folder", &include.value));
        }
        fixed.include_dirs.push(folder);
    }
    if let Some(literal) = &options.std {
        let name = literal.value();
        match Std::from_name(&name) {
            Some(std) => fixed.std = std,
            None => {
                let known = Std::ALL.map(Std::name).join(", ");
                errors.push(
                    literal.span(),
                    format!("unknown version `{name}`: use one of {known}"),
                );
            }
        }
    }
    let defines = options.defines.iter();
    fixed.defines = defines
        .map(|define| Define::new(bare(&define.name), &define.text))
        .collect();
    errors.or(fixed)
}

fn not_found(what: &str, name: &str) -> String {
    let mut message = format!("there is no {what} `{name}`");
    if std::path::Path::new(name).is_relative() {
        message += ": the path starts at the package's folder, which holds Cargo.toml";
    }
    message
}

/// Adds one variant's macros to `syntax`, and describes them.
fn choose(
    options: &Options,
    mut syntax: cl_syntax::Options,
    types: &[usize],
    values: &[usize],
) -> (cl_syntax::Options, String) {
    let mut label = Vec::new();
    for (generic, &index) in options.generics.iter().zip(types) {
        let (name, ty): (_, Numeric) = (bare(&generic.name), generic.types[index]);
        label.push(format!("{name} = {}", ty.rust_name()));
        syntax.defines.push(Define::new(name, ty.c_name()));
    }
    for (param, &index) in options.params.iter().zip(values) {
        let (name, text) = (bare(&param.name), param_text(param.values[index], param.ty));
        if param.listed {
            label.push(format!("{name} = {text}"));
        }
        syntax.params.push(Define::new(name, text));
    }
    (syntax, label.join(", "))
}
