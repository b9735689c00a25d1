//! Declares what names stand for: parameters, variables in blocks and at program scope, and strings.

use std::sync::Arc;

use super::builder::whole;
use super::place::Located;
use super::tree::{Buffer, Expr, Global, Kind, Place, Root, Stmt, Variable};
use super::ty::Ty;
use super::{Typed, Typer, refuse};
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, TokenRange};
use crate::model::expr::{Binding, ExprId};
use crate::model::types::{AddressSpace, Extent, Param, Scalar, Type, TypeKind};
use crate::model::unit::{Attribute, FunctionId, VariableId};
use crate::parse::{Declarator, Storage};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// What a name stands for.
#[derive(Clone)]
pub(super) enum Local {
    Object(Box<Located>),
    /// A sampler or a constant pointer, which has no place of its own.
    Alias(Typed),
}

/// Attributes that change what a program does in a way that a printed kernel would not.
const MEANINGFUL: [&str; 5] = ["alias", "asm", "blocks", "cleanup", "constructor"];

impl Typer<'_> {
    pub(super) fn allow_attributes(&self, attributes: &[Attribute]) -> Result<()> {
        for attribute in attributes {
            let name = &self.unit()[attribute.name];
            if MEANINGFUL.contains(&name) {
                let message = format!("the attribute `{name}` is not understood");
                return refuse(attribute.span, message);
            }
        }
        Ok(())
    }

    /// The attributes of a function that its printed form keeps: sizes of groups, and inlining.
    pub(super) fn kept_attributes(&mut self, id: FunctionId) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        let mut declarations = self.bodies.declarations(self.unit()[id].name).to_vec();
        declarations.retain(|&other| other == id || self.unit()[other].body.is_none());
        for declaration in declarations {
            let attributes = self.unit()[declaration].attributes.clone();
            self.allow_attributes(&attributes)?;
            for attribute in attributes {
                let name = self.unit()[attribute.name].to_owned();
                let text = match name.as_str() {
                    "always_inline" | "noinline" => name,
                    "reqd_work_group_size" | "work_group_size_hint" => {
                        let [x, y, z] = self.parser.work_group_size(&attribute)?.map(|e| e.value);
                        format!("{name}({x}, {y}, {z})")
                    }
                    "intel_reqd_sub_group_size" => {
                        let size = self
                            .parser
                            .within(attribute.arguments, |p| p.conditional())?;
                        format!("{name}({})", self.unit().evaluate(size)?.number)
                    }
                    _ => continue,
                };
                if !kept.contains(&text) {
                    kept.push(text);
                }
            }
        }
        Ok(kept)
    }

    fn describe(&mut self, name: Symbol, ty: Type, span: Span) -> Result<Variable> {
        let lowered = self.ty(ty, span)?;
        if lowered == Ty::Void {
            return refuse(span, "a variable cannot be `void`");
        }
        Ok(Variable {
            name: self.unit()[name].into(),
            space: match ty.qualifiers.space {
                None | Some(AddressSpace::Generic) => AddressSpace::Private,
                Some(space) => space,
            },
            is_const: ty.qualifiers.is_read_only(),
            size: lowered.size(),
            align: self.align(ty).max(lowered.align()),
            escapes: false,
            starts_unset: false,
            buffer: None,
            ty: lowered,
        })
    }

    fn bind(&mut self, name: Symbol, ty: Type, local: Local) {
        if name != kw::EMPTY {
            let binding = Binding::Local(self.locals.len() as u32, ty);
            self.parser.declare(name, binding);
            self.locals.push(local);
        }
    }

    pub(super) fn parameter(&mut self, param: &Param) -> Result<()> {
        self.findings.declarations.push(param.tokens);
        let mut variable = self.describe(param.name, param.ty, param.span)?;
        variable.space = AddressSpace::Private;
        variable.buffer = self.pointee(param.ty).map(|pointee| Buffer {
            element_size: self
                .unit()
                .types
                .layout(pointee)
                .map_or(1, |layout| layout.size),
            align: self.align(pointee),
            is_const: pointee.qualifiers.is_read_only(),
            is_restrict: param.ty.qualifiers.is_restrict,
        });
        let id = self.out.add(variable);
        let located = Located::new(self.out.place(id, param.span), param.ty);
        self.bind(param.name, param.ty, Local::Object(Box::new(located)));
        Ok(())
    }

    /// specifiers (declarator (= initializer)?),* ;
    pub(super) fn declaration(&mut self) -> Result<()> {
        let start = self.parser.pos;
        self.findings.statement = start;
        let specifiers = self.parser.specifiers()?;
        while !self.parser.eat(Punct::Semi) {
            let declarator = self.parser.declarator(&specifiers)?;
            self.allow_attributes(&declarator.attributes)?;
            match (specifiers.storage, declarator.ty.kind) {
                (Some(Storage::Typedef), _) => self.parser.define_typedef(&declarator)?,
                // Calls find a function by its name.
                (_, TypeKind::Function(_)) => {}
                (Some(Storage::Extern), _) => match self.bodies.definitions.get(&declarator.name) {
                    Some(&id) => self.parser.declare(declarator.name, Binding::Variable(id)),
                    None => return refuse(declarator.span, "this variable is not defined"),
                },
                (storage, _) => self.variable(&declarator, storage == Some(Storage::Static))?,
            }
            if !self.parser.at(Punct::Semi) && !self.parser.eat(Punct::Comma) {
                self.parser.expect(Punct::Semi)?;
            }
        }
        let end = self.parser.pos;
        self.findings.declarations.push(TokenRange { start, end });
        Ok(())
    }

    fn variable(&mut self, declarator: &Declarator, is_static: bool) -> Result<()> {
        let (name, span, ty) = (declarator.name, declarator.span, declarator.ty);
        let number = self.locals.len();
        self.vet_variable(declarator, is_static);
        // The name is in scope in its own initialiser, which is typed once it has a meaning.
        self.bind(name, ty, Local::Alias(super::expr::nothing(span)));
        let init = match self.parser.eat(Punct::Eq) {
            true => Some(self.parser.initializer()?),
            false => None,
        };
        let space = ty.qualifiers.space;
        let lasts =
            is_static || matches!(space, Some(AddressSpace::Constant | AddressSpace::Global));
        let local = if ty.kind == TypeKind::Sampler || (lasts && space != Some(AddressSpace::Local))
        {
            if let Some(init) = init.filter(|_| lasts) {
                self.vet_constant(init, "the value of a `static` or `constant` variable");
            }
            self.lasting(name, ty, init, span)?
        } else {
            let ty = self.completed(ty, init)?;
            let mut variable = self.describe(name, ty, span)?;
            let asked = self.parser.alignment(&declarator.attributes)?;
            variable.align = asked.map_or(1, |align| align.value).max(variable.align);
            let located = self.automatic(variable, ty, span);
            self.locals[number] = Local::Object(Box::new(located.clone()));
            self.attempt(|typer| typer.initialize(&located, init))?;
            Local::Object(Box::new(located))
        };
        let ty = match &local {
            Local::Object(located) => located.ty,
            Local::Alias(value) => value.ty,
        };
        self.parser.declare(name, Binding::Local(number as u32, ty));
        self.locals[number] = local;
        if let Some(init) = init {
            self.parser.remember_constant(number as u32, ty, init);
        }
        Ok(())
    }

    fn automatic(&mut self, variable: Variable, ty: Type, span: Span) -> Located {
        let id = self.out.add(variable);
        Located::new(self.out.place(id, span), ty)
    }

    /// `(T){ .. }`
    pub(super) fn compound_literal(&mut self, ty: Type, list: ExprId, span: Span) -> Result<Local> {
        let ty = self.completed(ty, Some(list))?;
        let mut variable = self.describe(kw::EMPTY, ty, span)?;
        variable.space = AddressSpace::Private;
        let located = self.automatic(variable, ty, span);
        self.out.literals += usize::from(located.place.ty.is_aggregate());
        self.initialize(&located, Some(list))?;
        Ok(Local::Object(Box::new(located)))
    }

    /// Brings a variable to life.
    fn initialize(&mut self, located: &Located, init: Option<ExprId>) -> Result<()> {
        let Some(id) = located.place.variable() else {
            return Ok(());
        };
        let Some(init) = init else {
            let site = located.place.ty.is_aggregate().then(|| self.site());
            self.out.variables[id.0 as usize].starts_unset = true;
            self.out.push(Stmt::Declare(id, site));
            return Ok(());
        };
        if self.out.variables[id.0 as usize].space != AddressSpace::Private {
            return refuse(
                located.place.span,
                "a `local` variable cannot have an initialiser",
            );
        }
        let (mut statements, ()) =
            self.aside(|typer| typer.step(|typer| typer.fill(located, init)))?;
        let is_own = |expr: &Expr| {
            expr.read_variable() == Some(id)
                || matches!(expr.kind, Kind::Address(Root::Variable(own)) if own == id)
        };
        match &statements[..] {
            [Stmt::Store(place, value)]
                if place.whole_variable() == Some(id) && !value.any(is_own) =>
            {
                if located.ty.qualifiers.is_const && value.as_int().is_some() {
                    self.control.constants.insert(id, value.clone());
                }
                statements = vec![Stmt::Let(id, value.clone())];
            }
            _ => self.out.push(Stmt::Declare(id, None)),
        }
        self.out.statements.extend(statements);
        Ok(())
    }

    /// The value of a scalar that never changes, if `place` is one.
    pub(super) fn constant_value(&self, place: &Place) -> Option<Expr> {
        let value = match &place.root {
            _ if !place.steps.is_empty() || place.is_volatile => return None,
            Root::Variable(id) => self.control.constants.get(id)?,
            Root::Global(global) if global.variable.is_const => global.init.as_ref()?,
            _ => return None,
        };
        let span = place.span;
        matches!(value.kind, Kind::Int(_) | Kind::Float(_)).then(|| Expr {
            span,
            ..value.clone()
        })
    }

    /// A variable at program scope.
    pub(super) fn global(&mut self, id: VariableId, span: Span) -> Result<Local> {
        let id = self.bodies.definitions[&self.unit()[id].name];
        match self.bodies.named.get(&id) {
            Some(Some(local)) => return Ok(local.clone()),
            Some(None) => return refuse(span, "this variable is defined through itself"),
            None => {}
        }
        let variable = self.unit()[id].clone();
        self.allow_attributes(&variable.attributes)?;
        let tokens = &self.unit().tokens[variable.tokens.start..variable.tokens.end];
        if variable.init.is_none() && tokens.iter().any(|token| token.is_word(kw::EXTERN)) {
            return refuse(span, "this variable is not defined");
        }
        self.bodies.named.insert(id, None);
        let local = self.deeper(span, |typer| {
            typer.on_behalf_of(variable.tokens, |typer| {
                typer.lasting(variable.name, variable.ty, variable.init, variable.span)
            })
        });
        match &local {
            // A private copy belongs to this use alone.
            Ok(Local::Object(copy)) if matches!(copy.place.root, Root::Variable(_)) => {
                self.bodies.named.remove(&id)
            }
            Ok(local) => self.bodies.named.insert(id, Some(local.clone())),
            Err(_) => self.bodies.named.remove(&id),
        };
        local
    }

    /// An object that outlives every call, or what stands for it.
    fn lasting(
        &mut self,
        name: Symbol,
        ty: Type,
        init: Option<ExprId>,
        span: Span,
    ) -> Result<Local> {
        let ty = self.completed(ty, init)?;
        let is_fixed_pointer = self.pointee(ty).is_some() && ty.qualifiers.is_read_only();
        if let (true, Some(init)) = (ty.kind == TypeKind::Sampler || is_fixed_pointer, init) {
            let (statements, value) = self.aside(|typer| {
                let value = typer.value(init)?;
                typer.convert(value, ty)
            })?;
            return match statements.is_empty() {
                true => Ok(Local::Alias(value)),
                false => refuse(span, "this initialiser is not a constant"),
            };
        }
        let mut variable = self.describe(name, ty, span)?;
        // Before OpenCL C 2.0 there is no other place for one.
        let is_constant = match ty.qualifiers.space {
            None => self.unit().std < crate::Std::Cl20,
            space => space == Some(AddressSpace::Constant),
        };
        variable.space = if is_constant {
            AddressSpace::Constant
        } else {
            AddressSpace::Global
        };
        variable.is_const |= is_constant;
        if matches!(variable.ty, Ty::Sampler | Ty::Image(..)) {
            return refuse(span, "this variable needs an initialiser");
        }
        let value = init.map(|init| self.literal_initializer(ty, init));
        match (value.transpose(), init) {
            // Only private memory can hold our pointers. A copy there serves as well as a constant.
            (Err(_), Some(list)) if is_constant && variable.ty.holds_pointer() => {
                self.compound_literal(ty, list, span)
            }
            (value, _) => Ok(self.add_global(variable, ty, value?, span)),
        }
    }

    fn add_global(
        &mut self,
        variable: Variable,
        mut ty: Type,
        init: Option<Expr>,
        span: Span,
    ) -> Local {
        ty.qualifiers.space = Some(variable.space);
        let global = Arc::new(Global {
            id: self.bodies.globals.len() as u32,
            variable,
            init,
            span,
        });
        self.bodies.globals.push(global.clone());
        let place = whole(Root::Global(global.clone()), &global.variable, span);
        Local::Object(Box::new(Located::new(place, ty)))
    }

    /// A string literal, which is an array in `constant` memory.
    pub(super) fn string(&mut self, bytes: &[u8], span: Span) -> Local {
        let length = bytes.len() as u64 + 1;
        let lowered = Ty::Array(Arc::new(Ty::scalar(Scalar::Char)), length);
        let character = |&byte: &u8| {
            Expr::new(
                Kind::Int((byte as i8).into()),
                Ty::scalar(Scalar::Char),
                span,
            )
        };
        let parts = (0..).zip(bytes.iter().map(character)).collect();
        let variable = Variable {
            name: "a string".into(),
            ty: lowered.clone(),
            space: AddressSpace::Constant,
            is_const: true,
            size: length,
            align: 1,
            escapes: false,
            starts_unset: false,
            buffer: None,
        };
        let length = Extent {
            value: length,
            varying: None,
        };
        let element = self.parser.unit.types.add(Type::from(Scalar::Char));
        let init = Expr::new(Kind::Aggregate(parts), lowered, span);
        self.add_global(
            variable,
            TypeKind::Array(element, Some(length)).into(),
            Some(init),
            span,
        )
    }
}
