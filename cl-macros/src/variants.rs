//! Reads the OpenCL C once for each combination of generic types, and of the `param` values that
//! change a signature.
//!
//! The variants are in row-major order: generics, then those `param`s, each as declared.
//! `cl-runtime` counts the same way to find the one to build.

use cl_syntax::{Define, Diagnostic, Disk, Embedded, Std, Unit};
use proc_macro2::Span;

use crate::analysis::{Body, analyse};
use crate::errors::Errors;
use crate::influence::needs_variants;
use crate::input::Input;
use crate::names::bare;
use crate::number::Numeric;
use crate::options::{Options, Value};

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

/// The variants, and for each `param` whether they differ in its value.
pub fn read(options: &Options, input: &Input) -> Result<(Vec<Variant>, Vec<bool>), Errors> {
    let reader = Reader {
        options,
        inputs: inputs(options, input)?,
        fixed: fixed_options(options, input)?,
    };
    let varied = reader.varied()?;
    let generics = options.generics.iter().map(|generic| generic.types.len());
    let params = options.params.iter().zip(&varied);
    let params = params.map(|(param, &is_varied)| if is_varied { param.values.len() } else { 1 });
    let counts: Vec<_> = generics.chain(params).collect();
    let total = counts
        .iter()
        .fold(1usize, |total, &count| total.saturating_mul(count));
    if total > MAX_VARIANTS {
        return Err(too_many(options, &varied, total).into());
    }
    let read_one = |index| {
        let choices = digits(index, &counts);
        let (types, values) = choices.split_at(options.generics.len());
        // Flags may be set in a way that the source refuses, which is then for `build` to say.
        let without_flags = |errors| match reader.without_flags(values) {
            plain if plain == values => Err(errors),
            plain => reader.parse(types, &plain, &varied),
        };
        // Later variants would mostly repeat the mistakes of this one.
        let (unit, label) = reader
            .parse(types, values, &varied)
            .or_else(without_flags)?;
        let source = unit.embed();
        let (unit, bodies, mistakes) = analyse(unit, &options.read_only);
        errors(&mistakes, &unit, &label).or(())?;
        Ok(Variant {
            types: types.to_vec(),
            is_default: values.iter().all(|&value| value == 0),
            label,
            unit,
            source,
            bodies,
        })
    };
    let variants = (0..total).map(read_one).collect::<Result<_, Errors>>()?;
    Ok((variants, varied))
}

struct Reader<'a> {
    options: &'a Options,
    inputs: Vec<cl_syntax::Input>,
    fixed: cl_syntax::Options,
}

impl Reader<'_> {
    /// The source with these indices of types and values, and a label for them.
    fn parse(
        &self,
        types: &[usize],
        values: &[usize],
        varied: &[bool],
    ) -> Result<(Unit, String), Errors> {
        let (syntax, label) = choose(self.options, self.fixed.clone(), types, values, varied);
        let unit = cl_syntax::parse(&self.inputs, &syntax, &Disk);
        errors(&unit.errors, &unit, &label).or((unit, label))
    }

    /// For each `param`, whether its values need variants. A listed value that cannot be read is an error.
    fn varied(&self) -> Result<Vec<bool>, Errors> {
        let Options {
            generics, params, ..
        } = self.options;
        let (types, none) = (vec![0; generics.len()], vec![false; params.len()]);
        let mut refused = None;
        let varied = needs_variants(params, |values| {
            let is_listed = self.without_flags(values) == values;
            let read = self.parse(&types, values, &none).map(|(unit, _)| unit);
            read.map_err(|errors| refused = refused.take().or(is_listed.then_some(errors)))
                .ok()
        });
        refused.map_or(Ok(varied), Err)
    }

    /// `values` with every `flag` unset.
    fn without_flags(&self, values: &[usize]) -> Vec<usize> {
        let params = self.options.params.iter().zip(values);
        let kept = params.map(|(param, &index)| match param.values[index] {
            Value::Flag(_) => 0,
            _ => index,
        });
        kept.collect()
    }
}

/// The compile errors for `mistakes` in the variant that has `unit` and `label`.
fn errors(mistakes: &[Diagnostic], unit: &Unit, label: &str) -> Errors {
    let mut errors = Errors::default();
    for mistake in mistakes {
        errors.push(
            Span::call_site(),
            qualify(&mistake.render(&unit.sources), label),
        );
    }
    errors
}

fn too_many(options: &Options, varied: &[bool], total: usize) -> syn::Error {
    let generics = options.generics.iter().map(|generic| &generic.name);
    let params = options.params.iter().zip(varied).filter(|pair| *pair.1);
    let names: Vec<_> = generics
        .chain(params.map(|pair| &pair.0.name))
        .map(bare)
        .collect();
    let message = format!(
        "`{}` change the kernels' signatures in {total} combinations, and the limit is {MAX_VARIANTS}: \
         list fewer types or values, or split the module",
        names.join("`, `")
    );
    syn::Error::new(Span::call_site(), message)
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
        .map(|define| Define::new(bare(&define.name) + &define.parameters, &define.text))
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
    varied: &[bool],
) -> (cl_syntax::Options, String) {
    let mut label = Vec::new();
    for (generic, &index) in options.generics.iter().zip(types) {
        let (name, ty): (_, Numeric) = (bare(&generic.name), generic.types[index]);
        label.push(format!("{name} = {}", ty.rust_name()));
        syntax.defines.push(Define::new(name, ty.c_name()));
    }
    for ((param, &index), &is_varied) in options.params.iter().zip(values).zip(varied) {
        let (name, value) = (bare(&param.name), &param.values[index]);
        if is_varied || index != 0 {
            label.push(format!("{name} = {value}"));
        }
        syntax.params.push((name, value.setting()));
    }
    (syntax, label.join(", "))
}
