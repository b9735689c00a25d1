//! Parses the options of `#[kernels(..)]`.
//!
//! Nodes keep their tokens, so that a later phase can point at the option that it refuses.

use std::fmt;

use cl_syntax::{Number, Scalar, Setting};
use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, Lit, LitStr, Path, Result, Token, bracketed, parenthesized, token};

use crate::number::{self, Numeric};
use crate::text::Text;

const OPTIONS: &str = "`file`, `include`, `define`, `std`, `generic`, `param`, `flag`, `read_only`, `types` and `crate`";

#[derive(Default)]
pub struct Options {
    pub files: Vec<Text>,
    pub includes: Vec<Text>,
    pub defines: Vec<Define>,
    pub std: Option<LitStr>,
    pub generics: Vec<Generic>,
    pub params: Vec<Param>,
    pub read_only: Vec<ReadOnly>,
    /// `types = path`: the module that holds the types of this one's headers.
    pub header_types: Option<Path>,
    /// `types(path::Name, ..)`.
    pub shared_types: Vec<Path>,
    pub runtime: Option<Path>,
}

/// `TILE = 16`, `REAL = "float"`, `FAST` or `SQUARE(x) = "((x) * (x))"`.
pub struct Define {
    pub name: Ident,
    /// With their brackets, or empty if it is not like a function.
    pub parameters: String,
    /// The replacement, as OpenCL C.
    pub text: String,
}

/// `T = [f32, f64]`.
pub struct Generic {
    pub name: Ident,
    pub types: Vec<Numeric>,
}

/// `TILE: u32 = 16`, `MODE: u32 = [0, 1, 2]`, `OP: &str = "a + b"`, or a `flag`.
pub struct Param {
    pub name: Ident,
    /// Never empty, and all of one type. The first is the default.
    pub values: Vec<Value>,
    /// Whether `values` are the only ones allowed.
    pub listed: bool,
}

/// A value of a [`Param`].
#[derive(Clone, PartialEq)]
pub enum Value {
    Number(Number, Scalar),
    Text(String),
    Flag(bool),
}

impl Value {
    /// As the front end takes it.
    pub fn setting(&self) -> Setting {
        match *self {
            Self::Number(value, ty) => Setting::Number(number::param_text(value, ty)),
            Self::Text(ref text) => Setting::Text(text.clone()),
            Self::Flag(is_set) => Setting::Flag(is_set),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(value, ty) => f.write_str(&number::param_text(value, ty)),
            Self::Text(ref text) => write!(f, "{text:?}"),
            Self::Flag(is_set) => write!(f, "{is_set}"),
        }
    }
}

/// `kernel.parameter`.
pub struct ReadOnly {
    pub kernel: Ident,
    pub parameter: Ident,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = |input: ParseStream| {
            while !input.is_empty() {
                options.parse_option(input)?;
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        parser.parse2(tokens)?;
        options.check_macros()?;
        Ok(options)
    }

    fn parse_option(&mut self, input: ParseStream) -> Result<()> {
        if input.peek(LitStr) {
            let path: LitStr = input.parse()?;
            let message = format!("expected an option: write `file = {:?}`", path.value());
            return Err(Error::new(path.span(), message));
        }
        let key = input.call(Ident::parse_any)?;
        match key.to_string().as_str() {
            "file" => self.files.push(path(input, &key, "\"kernels/a.cl\"")?),
            "include" => self.includes.push(path(input, &key, "\"kernels\"")?),
            "std" => once(&mut self.std, value(input, &key, "\"CL2.0\"")?, &key)?,
            "crate" => once(
                &mut self.runtime,
                value(input, &key, "path::to::cl_runtime")?,
                &key,
            )?,
            "define" => self
                .defines
                .extend(list(input, &key, "TILE = 16, FAST", define)?),
            "generic" => self
                .generics
                .extend(list(input, &key, "T = [f32, f64]", generic)?),
            "param" => self
                .params
                .extend(list(input, &key, "TILE: u32 = 16", param)?),
            "flag" => self.params.extend(list(input, &key, "USE_MASK", flag)?),
            "read_only" => self
                .read_only
                .extend(list(input, &key, "blur.src", read_only)?),
            "types" if input.peek(token::Paren) => {
                self.shared_types.extend(list(
                    input,
                    &key,
                    "physics::Body",
                    Path::parse_mod_style,
                )?);
            }
            "types" => once(&mut self.header_types, value(input, &key, "physics")?, &key)?,
            unknown => {
                let message = format!("unknown option `{unknown}`: the options are {OPTIONS}");
                return Err(Error::new(key.span(), message));
            }
        }
        Ok(())
    }

    /// `define`, `generic`, `param` and `flag` all name macros, and each macro can have one meaning.
    fn check_macros(&self) -> Result<()> {
        let defines = self.defines.iter().map(|define| &define.name);
        let generics = self.generics.iter().map(|generic| &generic.name);
        let params = self.params.iter().map(|param| &param.name);
        let mut seen = Vec::new();
        for name in defines.chain(generics).chain(params) {
            let text = name.unraw().to_string();
            if seen.contains(&text) {
                return Err(Error::new(
                    name.span(),
                    format!("macro `{text}` is given twice"),
                ));
            }
            seen.push(text);
        }
        Ok(())
    }
}

/// `= value`
fn value<T: syn::parse::Parse>(input: ParseStream, key: &Ident, example: &str) -> Result<T> {
    let usage = |span| Error::new(span, format!("expected `{key} = {example}`"));
    input.parse::<Token![=]>().map_err(|_| usage(key.span()))?;
    input.parse().map_err(|error| usage(error.span()))
}

/// `= "path"`, or `= concat!(..)`, whose own mistakes say more than an example would.
fn path(input: ParseStream, key: &Ident, example: &str) -> Result<Text> {
    if input.peek(Token![=]) && input.peek3(Token![!]) {
        input.parse::<Token![=]>()?;
        return input.parse();
    }
    value(input, key, example)
}

/// `( item, .. )`
fn list<T>(
    input: ParseStream,
    key: &Ident,
    example: &str,
    item: fn(ParseStream) -> Result<T>,
) -> Result<Punctuated<T, Token![,]>> {
    if !input.peek(token::Paren) {
        return Err(Error::new(
            key.span(),
            format!("expected `{key}({example})`"),
        ));
    }
    let items;
    parenthesized!(items in input);
    Punctuated::parse_terminated_with(&items, item)
}

fn once<T>(slot: &mut Option<T>, value: T, key: &Ident) -> Result<()> {
    match slot.replace(value) {
        None => Ok(()),
        Some(_) => Err(Error::new(
            key.span(),
            format!("option `{key}` is given twice"),
        )),
    }
}

/// `NAME [(parameter, ..)] [= literal]`
fn define(input: ParseStream) -> Result<Define> {
    let name = input.call(Ident::parse_any)?;
    let mut parameters = String::new();
    if input.peek(token::Paren) {
        let names = list(input, &name, "x, y", macro_parameter)?;
        parameters = format!("({})", Vec::from_iter(names).join(", "));
    }
    let text = if input.parse::<Option<Token![=]>>()?.is_none() {
        // As with a C compiler's `-D NAME`.
        "1".into()
    } else if input.peek(LitStr) {
        line(&input.parse()?)?
    } else {
        let usage = format!("expected a number, or OpenCL C in quotes: `{name} = \"float\"`");
        let literal = input
            .parse::<Lit>()
            .map_err(|error| Error::new(error.span(), &usage))?;
        number::define_text(&literal).ok_or_else(|| Error::new(literal.span(), usage))?
    };
    Ok(Define {
        name,
        parameters,
        text,
    })
}

/// `name` or `...`
fn macro_parameter(input: ParseStream) -> Result<String> {
    match input.parse::<Option<Token![...]>>()? {
        Some(_) => Ok("...".into()),
        None => Ok(input.call(Ident::parse_any)?.unraw().to_string()),
    }
}

/// The OpenCL C in `literal`, which must stay the text of one macro.
fn line(literal: &LitStr) -> Result<String> {
    let text = literal.value();
    if !cl_syntax::stays_on_its_line(&text) {
        let message = "a macro's value must be one whole line, with no open comment";
        return Err(Error::new(literal.span(), message));
    }
    Ok(text)
}

/// `NAME = [type, ..]`
fn generic(input: ParseStream) -> Result<Generic> {
    let name: Ident = input.parse()?;
    if !input.peek(Token![=]) || !input.peek2(token::Bracket) {
        let message = format!("list the types that `{name}` may be: `{name} = [f32, f64]`");
        return Err(Error::new(name.span(), message));
    }
    input.parse::<Token![=]>()?;
    let types = choices(input, listed_type, Numeric::eq)?;
    Ok(Generic { name, types })
}

fn listed_type(input: ParseStream) -> Result<Numeric> {
    let mut rust: Ident = input.parse()?;
    // A path such as `cl_runtime::Float4` is known by its end.
    while input.parse::<Option<Token![::]>>()?.is_some() {
        rust = input.parse()?;
    }
    Numeric::from_rust(&rust.to_string()).ok_or_else(|| {
        let fix = "list Rust types such as `f32`, `u8` or `Float4`";
        Error::new(
            rust.span(),
            format!("`{rust}` has no twin in OpenCL C: {fix}"),
        )
    })
}

/// `NAME: type = literal` or `NAME: type = [literal, ..]`
fn param(input: ParseStream) -> Result<Param> {
    let name = input.call(Ident::parse_any)?;
    let usage = |_| {
        let message = format!("give `{name}` a type and a default: `{name}: u32 = 16`");
        Error::new(name.span(), message)
    };
    input.parse::<Token![:]>().map_err(usage)?;
    let is_reference = input.parse::<Option<Token![&]>>()?.is_some();
    let ty: Ident = input.parse().map_err(usage)?;
    let scalar = (!(is_reference && ty == "str")).then(|| number::param_type(&ty, is_reference));
    let scalar = scalar.transpose()?;
    input.parse::<Token![=]>().map_err(usage)?;
    let value = |input: ParseStream| match (scalar, input.parse()?) {
        (Some(ty), literal) => Ok(Value::Number(number::param_value(&literal, ty)?, ty)),
        (None, Lit::Str(literal)) => line(&literal).map(Value::Text),
        (None, other) => Err(Error::new(other.span(), "expected OpenCL C in quotes")),
    };
    let listed = input.peek(token::Bracket);
    let values = if listed {
        choices(input, value, Value::eq)?
    } else {
        vec![value(input)?]
    };
    Ok(Param {
        name,
        values,
        listed,
    })
}

/// `NAME`
fn flag(input: ParseStream) -> Result<Param> {
    let name = input.call(Ident::parse_any)?;
    if !input.is_empty() && !input.peek(Token![,]) {
        let message = format!("a `flag` has no value, and starts undefined: write `flag({name})`");
        return Err(input.error(message));
    }
    Ok(Param {
        name,
        values: vec![Value::Flag(false), Value::Flag(true)],
        listed: true,
    })
}

/// `[item, ..]`, with at least one item and none twice.
fn choices<T>(
    input: ParseStream,
    item: impl Fn(ParseStream) -> Result<T>,
    same: impl Fn(&T, &T) -> bool,
) -> Result<Vec<T>> {
    let content;
    let brackets: Span = bracketed!(content in input).span.join();
    let mut items = Vec::new();
    while !content.is_empty() {
        let span = content.span();
        let next = item(&content)?;
        if items.iter().any(|earlier| same(earlier, &next)) {
            return Err(Error::new(span, "this is listed twice"));
        }
        items.push(next);
        if !content.is_empty() {
            content.parse::<Token![,]>()?;
        }
    }
    if items.is_empty() {
        return Err(Error::new(brackets, "the list needs at least one entry"));
    }
    Ok(items)
}

/// `kernel.parameter`
fn read_only(input: ParseStream) -> Result<ReadOnly> {
    let kernel = input.call(Ident::parse_any)?;
    input.parse::<Token![.]>().map_err(|_| {
        Error::new(
            kernel.span(),
            "name the kernel and its parameter, as in `blur.src`",
        )
    })?;
    Ok(ReadOnly {
        kernel,
        parameter: input.call(Ident::parse_any)?,
    })
}
