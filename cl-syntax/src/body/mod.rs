//! Parses and types function bodies, for the analysis behind safe launch.
//!
//! This is an allow-list: what it does not know is an error for that function alone, and so for
//! the kernels that reach it. Invariant: if a driver accepts a body that is typed here, both give
//! each integer and pointer expression the same type, on a device with 64-bit addresses.

mod builtin;
mod expr;
mod image;
mod init;
pub(crate) mod ir;
mod operator;
mod place;
mod printf;
mod stmt;
mod types;

use std::rc::Rc;

use crate::literal::is_long_long;
use crate::parse::Parser;
use crate::{
    Attribute, Binding, Diagnostic, FunctionId, Punct, Span, Symbol, TokenKind, TokenRange, Type,
    Unit, kw,
};
use ir::{Expr, Function, Kind, Shape};

pub(crate) use crate::Result;

/// The error for a construct at `span`.
pub(crate) fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Diagnostic::new(message).label(span, "")))
}

/// Attributes that do not change what a function or variable does.
const HARMLESS_ATTRIBUTES: &[&str] = &[
    "aligned",
    "always_inline",
    "intel_reqd_sub_group_size",
    "noinline",
    "nounroll",
    "opencl_unroll_hint",
    "overloadable",
    "reqd_work_group_size",
    "unused",
    "used",
    "vec_type_hint",
    "work_group_size_hint",
];

/// The typed bodies of a unit, each made when it is first needed.
pub(crate) struct Bodies {
    typed: Vec<Option<Result<Rc<Function>>>>,
    /// The declarations of each function, by the index of its name.
    declarations: Vec<Vec<FunctionId>>,
    /// Names that a declaration which the parser skipped may have declared.
    doubtful: Vec<Symbol>,
    /// See [`long_long_in_a_type`].
    long_long: Option<Span>,
}

impl Bodies {
    pub fn new(unit: &Unit) -> Bodies {
        let mut declarations: Vec<Vec<FunctionId>> = Vec::new();
        for (id, function) in unit.functions.iter().enumerate() {
            let name = function.name.index();
            if declarations.len() <= name {
                declarations.resize(name + 1, Vec::new());
            }
            declarations[name].push(FunctionId(id));
        }
        let mut doubtful = Vec::new();
        for skipped in &unit.skipped {
            let mut depth = 0;
            for token in &unit.tokens[skipped.tokens.start..skipped.tokens.end] {
                depth += i32::from(token.is(Punct::LBrace)) - i32::from(token.is(Punct::RBrace));
                if depth <= 0 && token.kind == TokenKind::Ident {
                    doubtful.push(token.text);
                }
            }
        }
        doubtful.sort_unstable();
        Bodies {
            typed: vec![None; unit.functions.len()],
            declarations,
            doubtful,
            long_long: long_long_in_a_type(unit),
        }
    }

    /// Types `kernel` and all that it calls, and lists them in `reached` as far as it gets.
    pub fn load(
        &mut self,
        unit: &mut Unit,
        kernel: FunctionId,
        reached: &mut Vec<FunctionId>,
    ) -> Result<()> {
        reached.push(kernel);
        if let Some(span) = self.long_long {
            return refuse(span, "a type computed in `long long` is not understood");
        }
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            next += 1;
            let function = match &self.typed[id.0] {
                Some(known) => known.clone(),
                None => {
                    let typed = Typer::function(unit, self, id).map(Rc::new);
                    self.typed[id.0].insert(typed).clone()
                }
            }?;
            for callee in &function.callees {
                if !reached.contains(callee) {
                    reached.push(*callee);
                }
            }
        }
        Ok(())
    }

    /// A function that [`load`](Self::load) has typed.
    pub fn get(&self, id: FunctionId) -> Option<&Function> {
        self.typed[id.0].as_ref()?.as_deref().ok()
    }

    fn declarations(&self, name: Symbol) -> &[FunctionId] {
        self.declarations.get(name.index()).map_or(&[], |ids| ids)
    }
}

/// A literal whose width is the driver's, in an enumerator or an array's length at program scope.
fn long_long_in_a_type(unit: &Unit) -> Option<Span> {
    let bodies = unit.functions.iter().filter_map(|function| function.body);
    let skipped = unit.skipped.iter().map(|skipped| skipped.tokens);
    let initializers = unit.variables.iter().filter_map(|variable| {
        let TokenRange { start, end } = variable.tokens;
        let start = (start..end).find(|&at| unit.tokens[at].is(Punct::Eq))?;
        Some(TokenRange { start, end })
    });
    let mut others = vec![true; unit.tokens.len()];
    for range in bodies.chain(skipped).chain(initializers) {
        others[range.start..range.end].fill(false);
    }
    let mut tokens = unit.tokens.iter().zip(others);
    let found = tokens.find(|&(token, is_other)| is_other && is_long_long(&unit[token.text]));
    found.map(|(token, _)| token.place())
}

/// An expression that is not an lvalue, with its type in the source.
struct Typed {
    expr: Expr,
    ty: Type,
}

/// Types one function.
struct Typer<'a> {
    parser: Parser<'a>,
    bodies: &'a Bodies,
    result: Type,
    /// How many variables are alive.
    slots: usize,
    /// The slot of each variable, by the number that the parser knows it by.
    slot_of: Vec<usize>,
    assigned: Vec<usize>,
    callees: Vec<FunctionId>,
    has_barrier: bool,
    /// How many initialisers of constants enclose the expression at hand.
    constant_depth: u32,
    /// How many expressions have been typed.
    work: usize,
}

impl<'a> Typer<'a> {
    fn function(unit: &'a mut Unit, bodies: &'a Bodies, id: FunctionId) -> Result<Function> {
        let (name, span) = (unit[id].name, unit[id].span);
        let signature = unit.types[unit[id].signature].clone();
        let Some(tokens) = unit[id].body.filter(|_| !signature.variadic) else {
            return refuse(span, format!("`{}` has no body to read", &unit[name]));
        };
        let end = unit.tokens[tokens.end - 1].place();
        let mut typer = Typer {
            parser: Parser::new(unit, tokens),
            bodies,
            result: signature.result,
            slots: 0,
            slot_of: Vec::new(),
            assigned: Vec::new(),
            callees: Vec::new(),
            has_barrier: false,
            constant_depth: 0,
            work: 0,
        };
        for &declaration in bodies.declarations(name) {
            typer.allow_attributes(&typer.unit()[declaration].attributes)?;
        }
        typer.parser.push_scope();
        let mut params = Vec::new();
        for param in &signature.params {
            params.push(typer.variable(param.name, param.ty, param.span, None)?);
            typer.bind(param.name, param.ty);
        }
        let result = typer.shape(signature.result, span)?;
        let body = typer.statement()?;
        Ok(Function {
            name,
            params,
            result,
            body,
            end,
            callees: typer.callees,
            has_barrier: typer.has_barrier,
        })
    }

    fn unit(&self) -> &Unit {
        self.parser.unit
    }

    /// Gives a variable the next slot.
    fn bind(&mut self, name: Symbol, ty: Type) -> usize {
        if name != kw::EMPTY {
            let binding = Binding::Local(self.slot_of.len() as u32, ty);
            self.parser.declare(name, binding);
        }
        self.slot_of.push(self.slots);
        self.slots += 1;
        self.slots - 1
    }

    fn allow_attributes(&self, attributes: &[Attribute]) -> Result<()> {
        for attribute in attributes {
            let name = &self.unit()[attribute.name];
            if !HARMLESS_ATTRIBUTES.contains(&name) {
                let message = format!("the attribute `{name}` is not understood");
                return refuse(attribute.span, message);
            }
        }
        Ok(())
    }

    fn typed(&self, kind: Kind, ty: Type, span: Span) -> Result<Typed> {
        let shape = self.shape(ty, span)?;
        let expr = Expr { kind, shape, span };
        Ok(Typed { expr, ty })
    }

    /// Any value of type `ty`, after evaluating `operands`.
    fn opaque(&self, operands: Vec<Expr>, ty: Type, span: Span) -> Result<Typed> {
        let result = self.typed(Kind::Opaque(operands, None), ty, span)?;
        match result.expr.shape {
            Shape::Void | Shape::Int(..) | Shape::Float(_) => Ok(result),
            _ => refuse(span, "this value is not understood"),
        }
    }
}
