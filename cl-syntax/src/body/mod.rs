//! Parses function bodies into the typed [`tree`].
//!
//! This is an allow-list: what it does not know is an error for that function alone, and so for
//! the kernels that reach it. It accepts more than a driver does, since the driver has compiled
//! the source too. Where both accept a body and C defines it, both give it the same meaning.
//! What no driver accepts is found on the way, by the rules of [`mistake`].

mod access;
mod builder;
mod builtin;
mod call;
mod convert;
mod declare;
mod expr;
mod hazard;
mod init;
pub(crate) mod kernel;
mod mistake;
mod operator;
mod place;
pub(crate) mod query;
mod stmt;
mod switch;
pub(crate) mod tree;
pub(crate) mod ty;
mod types;
pub(crate) mod walk;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::lex::symbol::Symbol;
use crate::lex::token::{Punct, TokenKind};
use crate::model::types::{AddressSpace, Param, RecordId, Type};
use crate::model::unit::Hint;
use crate::model::unit::{FunctionId, Unit, VariableId};
use crate::parse::Parser;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Sources, Span};
use builder::Builder;
use declare::Local;
use kernel::Body;
use mistake::Findings;
use stmt::Control;
use tree::{Expr, Function, Global, Site};

const RECURSION: &str = "OpenCL C does not allow recursion";

/// The error for a construct at `span`.
pub(crate) fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Diagnostic::new(message).label(span, "")))
}

/// The typed bodies of a unit, each made when it is first needed.
pub(crate) struct Bodies {
    typed: Vec<Option<Result<Arc<Function>>>>,
    /// What was found in each function that has been typed.
    findings: Vec<Findings>,
    declarations: HashMap<Symbol, Vec<FunctionId>>,
    /// The declaration that defines each variable at program scope.
    definitions: HashMap<Symbol, VariableId>,
    /// Names that a declaration which the parser skipped may have declared.
    skipped_names: HashSet<Symbol>,
    /// What each variable at program scope stands for. `None` while its initialiser is being read.
    named: HashMap<VariableId, Option<Local>>,
    globals: Vec<Arc<Global>>,
    records: HashMap<RecordId, Arc<ty::Record>>,
    sites: u32,
    sources: Arc<Sources>,
}

impl Bodies {
    pub fn new(unit: &Unit) -> Bodies {
        let mut declarations: HashMap<_, Vec<_>> = HashMap::new();
        for (id, function) in unit.functions.iter().enumerate() {
            let same_name = declarations.entry(function.name).or_default();
            same_name.push(FunctionId(id));
        }
        let mut definitions = HashMap::new();
        for (id, variable) in unit.variables.iter().enumerate() {
            if variable.init.is_some() || !definitions.contains_key(&variable.name) {
                definitions.insert(variable.name, VariableId(id));
            }
        }
        let mut skipped_names = HashSet::new();
        for skipped in &unit.skipped {
            let mut depth = 0;
            for token in &unit.tokens[skipped.tokens.start..skipped.tokens.end] {
                depth += i32::from(token.is(Punct::LBrace)) - i32::from(token.is(Punct::RBrace));
                if token.is(Punct::Eq) && depth == 0 {
                    break;
                } else if depth <= 0 && token.kind == TokenKind::Ident {
                    skipped_names.insert(token.text);
                }
            }
        }
        Bodies {
            typed: vec![None; unit.functions.len()],
            findings: unit.functions.iter().map(|_| Findings::default()).collect(),
            declarations,
            definitions,
            skipped_names,
            named: HashMap::new(),
            globals: Vec::new(),
            records: HashMap::new(),
            sites: 0,
            sources: Arc::new(unit.sources.clone()),
        }
    }

    /// Types `kernel` and all that it calls.
    pub fn load(&mut self, unit: &mut Unit, kernel: FunctionId) -> Result<Body> {
        Ok(Body::new(self.reach(unit, kernel)?, self.sources.clone()))
    }

    /// The functions that a kernel runs, each after all that it calls.
    pub fn reach(&mut self, unit: &mut Unit, kernel: FunctionId) -> Result<Vec<Arc<Function>>> {
        let (mut order, mut finished) = (Vec::new(), HashMap::from([(kernel, false)]));
        let mut running = vec![(self.function(unit, kernel)?, 0)];
        while let Some((function, next)) = running.pop() {
            let Some(&(callee, span)) = function.calls.get(next) else {
                finished.insert(function.id, true);
                order.push(function);
                continue;
            };
            running.push((function, next + 1));
            match finished.get(&callee) {
                Some(true) => {}
                Some(false) => return refuse(span, RECURSION),
                None => {
                    finished.insert(callee, false);
                    running.push((self.function(unit, callee)?, 0));
                }
            }
        }
        Ok(order)
    }

    /// Every variable that keeps its value between launches and that some function uses, in the
    /// order of the source.
    pub fn state(&mut self, unit: &mut Unit) -> Vec<Arc<Global>> {
        self.type_all(unit);
        let mut state = self.globals.clone();
        state.retain(|global| global.variable.space == AddressSpace::Global);
        state.sort_by_key(|global| (global.span, global.variable.name.clone()));
        state
    }

    /// What every compiler must reject, in any of the functions.
    pub fn mistakes(&mut self, unit: &mut Unit) -> Vec<Diagnostic> {
        self.type_all(unit);
        mistake::certain(unit, &self.findings)
    }

    fn type_all(&mut self, unit: &mut Unit) {
        for id in (0..unit.functions.len()).map(FunctionId) {
            // A function that is not understood is reported by the kernels that reach it.
            drop(self.function(unit, id));
        }
    }

    fn function(&mut self, unit: &mut Unit, id: FunctionId) -> Result<Arc<Function>> {
        if let Some(known) = &self.typed[id.0] {
            return known.clone();
        }
        let typed = Typer::function(unit, self, id).map(Arc::new);
        self.typed[id.0].insert(typed).clone()
    }

    pub fn declarations(&self, name: Symbol) -> &[FunctionId] {
        self.declarations.get(&name).map_or(&[], |ids| ids)
    }
}

/// An expression that is not an lvalue, with its type in the source.
#[derive(Clone)]
struct Typed {
    expr: Expr,
    ty: Type,
}

/// Types one function.
struct Typer<'a> {
    parser: Parser<'a>,
    bodies: &'a mut Bodies,
    result: Type,
    is_kernel: bool,
    findings: Findings,
    out: Builder,
    control: Control,
    /// What each name in a block stands for, by the number that the parser knows it by.
    locals: Vec<Local>,
}

impl<'a> Typer<'a> {
    fn function(unit: &'a mut Unit, bodies: &'a mut Bodies, id: FunctionId) -> Result<Function> {
        let (name, span) = (unit[id].name, unit[id].span);
        let signature = unit.types[unit[id].signature].clone();
        let Some(tokens) = unit[id].body.filter(|_| !signature.variadic) else {
            return refuse(span, format!("`{}` has no body to read", &unit[name]));
        };
        let before_end = unit.hints.partition_point(|hint| hint.0 < tokens.end);
        let contracts = unit.hints[..before_end]
            .iter()
            .rev()
            .find_map(|hint| match hint.1 {
                Hint::Contract(allowed) if hint.0 > tokens.start || !is_in_a_body(unit, hint.0) => {
                    Some(allowed)
                }
                _ => None,
            });
        let mut typer = Typer {
            is_kernel: unit[id].is_kernel,
            findings: Findings::default(),
            parser: Parser::new(unit, tokens),
            bodies,
            result: signature.result,
            out: Builder::default(),
            control: Control::default(),
            locals: Vec::new(),
        };
        let read = typer.definition(id, &signature.params);
        let refusal = typer.findings.refusal.take();
        typer.bodies.findings[id.0] = typer.findings;
        let (attributes, result) = refusal.map_or(read, Err)?;
        let out = typer.out;
        Ok(Function {
            id,
            variables: out.variables,
            params: signature.params.len(),
            result,
            body: out.statements,
            calls: out.calls,
            attributes,
            contracts: contracts.unwrap_or(true),
            habits: out.habits,
        })
    }

    /// Types a function's parameters and body. Returns the attributes to keep, and its result.
    fn definition(&mut self, id: FunctionId, params: &[Param]) -> Result<(Vec<String>, ty::Ty)> {
        let attributes = self.kept_attributes(id)?;
        self.parser.push_scope();
        for param in params {
            self.parameter(param)?;
        }
        let result = self.ty(self.result, self.unit()[id].span)?;
        self.body().inspect_err(|error| self.vet_stumble(error))?;
        Ok((attributes, result))
    }

    fn unit(&self) -> &Unit {
        self.parser.unit
    }

    fn site(&mut self) -> Site {
        self.bodies.sites += 1;
        Site(self.bodies.sites - 1)
    }
}

/// Whether what comes before the token at `position` is within some function's braces.
fn is_in_a_body(unit: &Unit, position: usize) -> bool {
    let started = unit
        .functions
        .partition_point(|f| f.tokens.start < position);
    let body = unit.functions[..started].last().and_then(|last| last.body);
    body.is_some_and(|body| body.start < position && position < body.end)
}
