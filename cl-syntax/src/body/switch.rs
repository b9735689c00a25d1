//! Parses `switch` statements and their cases (C99 6.8.4.2).

use super::builder::read;
use super::convert::number_of;
use super::mistake::Basis;
use super::operator::index;
use super::tree::{Arm, Expr, Stmt};
use super::ty::Ty;
use super::{Typer, refuse};
use crate::lex::symbol::kw;
use crate::lex::token::Punct;
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};

/// The most values in a `case a ... b`, each of which becomes a label.
const CASE_RANGE: i128 = 256;

impl Typer<'_> {
    /// (case value ("..." value)? | default):
    pub(super) fn case_label(&mut self) -> Result<Vec<Option<i128>>> {
        self.findings.statement = self.parser.pos;
        let token = self.parser.bump();
        let Some((ty, _)) = self.control.switch.clone() else {
            return self.misplaced(
                token.place(),
                "this is not in a `switch`",
                "move it into one",
            );
        };
        let (mut values, mut varies) = (vec![None], false);
        if token.is_word(kw::CASE) {
            let first = self.case_value(&ty, &mut varies)?;
            let last = match self.parser.eat(Punct::Ellipsis) {
                true => self.case_value(&ty, &mut varies)?,
                false => first,
            };
            if !(0..CASE_RANGE).contains(&(last - first)) {
                let message = format!("a range of cases must have 1 to {CASE_RANGE} values");
                return refuse(token.place(), message);
            }
            values = (first..=last).map(Some).collect();
        }
        self.parser.expect(Punct::Colon)?;
        if !varies && !values.iter().all(|&value| self.control.cases.insert(value)) {
            let error = Diagnostic::new("this `switch` has the same case twice");
            self.note(
                Basis::Function,
                error.label(token.place(), "remove or change this one"),
            );
        }
        Ok(values)
    }

    /// The value of a case. Sets `varies` unless it is the same on every device, with any `param`s.
    fn case_value(&mut self, ty: &Ty, varies: &mut bool) -> Result<i128> {
        let id = self.parser.conditional()?;
        let span = self.unit()[id].span;
        let label = self.unit().evaluate(id);
        *varies |= !label.as_ref().is_ok_and(|label| !label.varies);
        let label = match label {
            Ok(label) => super::convert::literal(label.number, crate::Scalar::Long, span),
            Err(_) => {
                self.vet_constant(id, "a case");
                self.value(id)?.expr
            }
        };
        match label.as_int().zip(ty.integer()) {
            Some((label, ty)) => Ok(ty.wrap(label)),
            None => refuse(span, "expected a constant integer"),
        }
    }

    /// switch (subject) { (case-label | item)* }
    pub(super) fn switch(&mut self) -> Result<()> {
        self.parser.bump();
        let id = self.parenthesized()?;
        let subject = self.value(id)?;
        self.vet_integer(&subject, "the subject of a `switch`");
        let subject = index(subject.expr)?;
        let ty = Ty::scalar(number_of(&subject)?.0.promote());
        let subject = self.cast(subject, ty.clone())?;
        let outer = self.control.switch.replace((ty, Vec::new()));
        let outer_cases = std::mem::take(&mut self.control.cases);
        let may_break = std::mem::replace(&mut self.control.may_break, true);

        let (has_braces, mut arms) = (self.parser.eat(Punct::LBrace), Vec::<Arm>::new());
        while !(has_braces && self.parser.eat(Punct::RBrace)) {
            if matches!(self.parser.peek().text, kw::CASE | kw::DEFAULT) {
                let values = self.case_label()?.into_iter();
                arms.extend(values.map(|value| Arm {
                    value,
                    body: Vec::new(),
                }));
                continue;
            }
            for statement in self.aside(Self::item)?.0 {
                self.add_to_arm(statement, arms.last_mut())?;
            }
            if !has_braces {
                break;
            }
        }
        (self.control.may_break, self.control.cases) = (may_break, outer_cases);
        let inner_cases = std::mem::replace(&mut self.control.switch, outer);
        let arms = inner_cases
            .into_iter()
            .flat_map(|cases| cases.1)
            .chain(arms);
        self.out.push(Stmt::Switch(subject, arms.collect()));
        Ok(())
    }

    /// Later arms see what an arm declares, so that comes to life before the `switch`.
    fn add_to_arm(&mut self, statement: Stmt, arm: Option<&mut Arm>) -> Result<()> {
        let statement = match statement {
            Stmt::Declare(id, _) | Stmt::Let(id, _) => {
                self.out.push(Stmt::Declare(id, None));
                let place = self.out.place(id, Span::default());
                let zero = Expr::new(super::tree::Kind::Zero, read(place.clone()).ty, place.span);
                match statement {
                    Stmt::Let(_, value) => Stmt::Store(place, value),
                    _ if self.out.variables[id.0 as usize].space
                        == crate::AddressSpace::Private =>
                    {
                        Stmt::Store(place, zero)
                    }
                    _ => return Ok(()),
                }
            }
            _ => statement,
        };
        match arm {
            Some(arm) => arm.body.push(statement),
            None if statement.any(|inner| matches!(inner, Stmt::Label(_))) => {
                let span = self.parser.peek().place();
                return refuse(span, "a label before the first case is not understood");
            }
            None => {}
        }
        Ok(())
    }
}
