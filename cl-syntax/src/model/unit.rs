//! The translation unit: all that the front end learned from one source.

use std::collections::HashMap;
use std::ops::Index;

use crate::embed::Plan;
use crate::lex::symbol::{Symbol, Symbols};
use crate::lex::token::{Token, TokenRange};
use crate::model::constant::Constant;
use crate::model::expr::{Expr, ExprId, Value};
use crate::model::types::{EnumeratorId, Extent, Param, Scalar, SignatureId, Type, Types};
use crate::parse::FileScope;
use crate::source::diagnostic::Diagnostic;
use crate::source::options::Std;
use crate::source::{Sources, Span};

/// A source after preprocessing, with its declarations parsed and its bodies left as tokens.
///
/// Index it with a [`Symbol`], [`ExprId`], [`FunctionId`] or [`VariableId`].
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The mistakes that must fail the module. If there are any, the rest may be incomplete.
    pub errors: Vec<Diagnostic>,
    /// The language version.
    pub std: Std,
    /// The texts that were read.
    pub sources: Sources,
    /// The spelling of every name and literal.
    pub symbols: Symbols,
    /// The preprocessed source, closed by a [`TokenKind::End`](crate::TokenKind::End).
    pub tokens: Vec<Token>,
    /// The parts of all types.
    pub types: Types,
    /// The kernels that are defined, in order.
    pub kernels: Vec<Kernel>,
    /// Every declaration and definition of a function or kernel, in order.
    pub functions: Vec<Function>,
    /// The variables at program scope.
    pub variables: Vec<Variable>,
    /// The enumerators at program scope.
    pub enumerators: Vec<EnumeratorId>,
    /// The macros that are numbers at the end of the source, in order of definition.
    pub constants: Vec<Constant>,
    /// The choices of the preprocessor that the driver might make otherwise.
    pub conditionals: Vec<Conditional>,
    /// The declarations that were not understood, and that no kernel's signature needs.
    pub skipped: Vec<Skipped>,
    /// The first mistake in each kernel's signature that has one, if the reading was lenient.
    pub(crate) refused: HashMap<FunctionId, Diagnostic>,
    pub(crate) exprs: Vec<Expr>,
    /// The values of the names in bodies that stand for `const` variables.
    pub(crate) local_constants: HashMap<ExprId, Value>,
    pub(crate) scope: FileScope,
    pub(crate) plan: Plan,
    /// Each `#pragma pack`: the token that it comes before, and the alignment that it allows.
    pub(crate) packs: Vec<(usize, Option<u64>)>,
    /// The pragmas that a printed kernel keeps, each with the token that it comes before.
    pub(crate) hints: Vec<(usize, Hint)>,
    pub(crate) narrow_addresses: bool,
    pub(crate) lacks_double: bool,
    pub(crate) comments: Vec<Span>,
    /// How much text has been copied out of comments, and out of strings.
    pub(crate) comment_bytes: usize,
    pub(crate) string_bytes: usize,
}

/// A pragma that changes speed or rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    /// `unroll` with its count, if it has one. `nounroll` is a count of one.
    Unroll(Option<u32>),
    /// `FP_CONTRACT`, and whether it allows contraction.
    Contract(bool),
}

/// The index of a [`Function`] in [`Unit::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub usize);

/// The index of a [`Variable`] in [`Unit::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

/// A kernel's definition.
///
/// In a unit without errors that was not read leniently, each parameter has a name, and is a number, vector, enum, record,
/// image, sampler, pipe or `queue_t`, or points to `global`, `constant` or `local` memory that
/// holds `void` or data whose layout is known and the same on every device.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name.
    pub name: Symbol,
    /// Its name.
    pub span: Span,
    /// The function that holds its body.
    pub function: FunctionId,
    /// Its parameters.
    pub params: Vec<Param>,
    /// The comment above it, without comment marks. Empty if there is none.
    pub doc: String,
    /// Its declaration after preprocessing, with one parameter a line if it is long.
    pub signature: String,
    /// Its `reqd_work_group_size`.
    pub work_group_size: Option<[Extent; 3]>,
}

/// A declaration or definition of a function or kernel.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Symbol,
    /// Its name.
    pub span: Span,
    /// Its result and parameters.
    pub signature: SignatureId,
    /// Whether it is declared `kernel`.
    pub is_kernel: bool,
    /// The attributes of this declaration.
    pub attributes: Vec<Attribute>,
    /// All of it, from its first specifier to its `}` or `;`.
    pub tokens: TokenRange,
    /// Its body with the braces, if this is a definition.
    pub body: Option<TokenRange>,
}

/// One item of an `__attribute__((..))`. An `__asm__("label")` is one called `asm`.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    /// Its name, without any `__` around it.
    pub name: Symbol,
    /// Its name.
    pub span: Span,
    /// What is between its parentheses.
    pub arguments: TokenRange,
}

/// A variable at program scope.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: Symbol,
    /// Its name.
    pub span: Span,
    /// Its type. An array written `[]` has the length of its initialiser, where that is plain.
    pub ty: Type,
    /// Its initialiser.
    pub init: Option<ExprId>,
    /// The attributes of this declaration.
    pub attributes: Vec<Attribute>,
    /// The whole declaration.
    pub tokens: TokenRange,
    /// Its value, if it is a number that cannot change.
    pub value: Option<Value>,
}

/// A declaration at program scope that was not understood.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// All of it. It may declare any name among these tokens.
    pub tokens: TokenRange,
    /// Why it was not understood.
    pub error: Diagnostic,
}

/// An `#if` group whose outcome the source alone does not decide, or a `##` or `#` on a value
/// that it does not decide.
///
/// If the driver agrees with the [`assumption`](Self::assumption) of every conditional, it reads
/// the same tokens as we do, but for those whose [`Origin`](crate::Origin) is not the source.
#[derive(Clone, Debug, Default)]
pub struct Conditional {
    /// Its first directive.
    pub span: Span,
    /// The tokens of the arm that we took. If empty, it still gives the position.
    pub tokens: TokenRange,
    /// An expression for `#if` that holds when the driver takes our arm, given that it agrees on
    /// all it `inherits`. It names no macro of the source, and belongs before the embedded text,
    /// after the `param`s. It is `1` if the conditional only inherits.
    pub assumption: String,
    /// The names that the assumption tests.
    pub depends: Vec<Dependency>,
    /// The earlier conditionals, by index, that enclose this one or may define a macro it tests.
    pub inherits: Vec<usize>,
    /// The macros that any arm defines or undefines, also in the headers that it includes.
    pub macros: Vec<Symbol>,
    /// Whether any arm holds tokens, or a pragma that may change what later code means.
    pub has_code: bool,
    /// Whether an arm that we skipped could do anything at all: it has an `#include` that we
    /// could not follow or a pragma that changes macros, or it selects a header's name.
    pub is_opaque: bool,
    /// The identifiers in the code of the arms that we skipped, which those may declare.
    pub skipped_names: Vec<Symbol>,
    /// The ranges of [`Unit::tokens`] where one of its `macros` was expanded or named, even
    /// within another macro.
    pub uses: Vec<TokenRange>,
    /// The code of the arms that we skipped, with its macros unexpanded.
    pub(crate) skipped: Vec<Token>,
    pub(crate) steering: Steering,
}

/// Who is known to decide a [`Conditional`], or one that it inherits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Steering {
    /// Nobody else: it tests a guard, or a switch that was not given.
    #[default]
    Source,
    /// A `param`, or a macro that describes the device.
    Device,
    /// A name that is reserved to compilers, such as `__clang__`.
    Compiler,
}

/// A name that the source tests but did not define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// The name.
    pub name: Symbol,
    /// What we know of it.
    pub kind: DependencyKind,
    /// Whether we took it to be defined.
    pub defined: bool,
}

/// What is known of a [`Dependency`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencyKind {
    /// The standard has every driver define it, as `M_PI_F`.
    Standard,
    /// It describes the device, driver or build options, as `cl_khr_fp64` or `__ENDIAN_LITTLE__`.
    Device,
    /// It is `Options::params[index]`.
    Param(u16),
    /// Nothing: it is most likely a header's guard, or a switch that was not given.
    Unknown,
}

impl Unit {
    /// Adds an error, unless it is the same mistake as an earlier one or there are enough.
    pub(crate) fn report(&mut self, error: Diagnostic) {
        let is_repeat = |earlier: &Diagnostic| {
            earlier.message == error.message
                && (earlier.labels.first() == error.labels.first()
                    || error.message.starts_with("unknown type")
                    || error.message.ends_with("is not defined"))
        };
        if !self.has_enough_errors() && !self.errors.iter().any(is_repeat) {
            self.errors.push(error);
        }
    }

    pub(crate) fn has_enough_errors(&self) -> bool {
        self.errors.len() >= crate::limits::ERRORS
    }

    /// `scalar`, or the 32-bit integer that it is if it is as wide as this device's addresses.
    pub(crate) fn on_device(&self, scalar: Scalar) -> Scalar {
        match scalar.is_address_sized() && self.narrow_addresses {
            true if scalar.is_signed() => Scalar::Int,
            true => Scalar::Uint,
            false => scalar,
        }
    }

    /// The names that an `#if` tests and that the source leaves to the driver, in order.
    pub fn tested_names(&self) -> Vec<String> {
        let all = self
            .conditionals
            .iter()
            .flat_map(|conditional| &conditional.depends);
        let open = all
            .filter(|name| matches!(name.kind, DependencyKind::Device | DependencyKind::Unknown));
        let names = open.map(|name| &self[name.name]);
        // Our own markers are not the driver's, and its queries are not plain macros.
        let plain = names.filter(|name| {
            !name.starts_with(crate::embed::PREFIX) && !crate::preprocess::is_query(name)
        });
        plain
            .map(String::from)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Every declaration and definition of a function called `name`.
    pub fn overloads(&self, name: Symbol) -> impl Iterator<Item = FunctionId> {
        let named = move |(index, function): (usize, &Function)| {
            (function.name == name).then_some(FunctionId(index))
        };
        self.functions.iter().enumerate().filter_map(named)
    }

    /// The tokens in `range`, as text on one line.
    pub fn spell(&self, range: TokenRange) -> String {
        crate::lex::token::spell(&self.tokens[range.start..range.end], &self.symbols)
    }

    /// The text that the tokens in `range` came from.
    pub fn span(&self, range: TokenRange) -> Span {
        let last = range.end.saturating_sub(1).max(range.start);
        self.tokens[range.start]
            .place()
            .to(self.tokens[last].place())
    }
}

impl Index<Symbol> for Unit {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol]
    }
}

impl Index<ExprId> for Unit {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

impl Index<FunctionId> for Unit {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }
}

impl Index<VariableId> for Unit {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}
