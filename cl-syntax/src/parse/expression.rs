//! Expressions and initialisers (C99 6.5, 6.7.8, and OpenCL's vector literals).

use super::Parser;
use crate::lex::literal;
use crate::lex::symbol::kw;
use crate::lex::token::{Origin, Punct, Token, TokenKind};
use crate::model::expr::{
    BinaryOp, Binding, Designator, Expr, ExprId, ExprKind, Initializer, Number, Query, UnaryOp,
};
use crate::model::types::{Scalar, Type, TypeKind};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::limits;

impl Parser<'_> {
    /// expression = assignment ("," assignment)*
    pub(crate) fn expression(&mut self) -> Result<ExprId> {
        let start = self.pos;
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment()?;
            left = self.node(ExprKind::Comma(left, right), start)?;
        }
        Ok(left)
    }

    /// assignment = conditional (assignment-operator assignment)?
    pub(crate) fn assignment(&mut self) -> Result<ExprId> {
        let start = self.pos;
        let target = self.conditional()?;
        let TokenKind::Punct(punct) = self.peek().kind else {
            return Ok(target);
        };
        let op = match punct {
            Punct::Eq => None,
            Punct::PlusEq => Some(BinaryOp::Add),
            Punct::MinusEq => Some(BinaryOp::Sub),
            Punct::StarEq => Some(BinaryOp::Mul),
            Punct::SlashEq => Some(BinaryOp::Div),
            Punct::PercentEq => Some(BinaryOp::Rem),
            Punct::AmpEq => Some(BinaryOp::BitAnd),
            Punct::PipeEq => Some(BinaryOp::BitOr),
            Punct::CaretEq => Some(BinaryOp::BitXor),
            Punct::ShlEq => Some(BinaryOp::Shl),
            Punct::ShrEq => Some(BinaryOp::Shr),
            _ => return Ok(target),
        };
        self.pos += 1;
        let value = self.nested(Self::assignment)?;
        self.node(ExprKind::Assign(op, target, value), start)
    }

    /// conditional = binary ("?" expression? ":" conditional)?
    pub(crate) fn conditional(&mut self) -> Result<ExprId> {
        let start = self.pos;
        let condition = self.binary(0)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        if self.eat(Punct::Colon) {
            let no = self.nested(Self::conditional)?;
            return self.node(ExprKind::OrElse(condition, no), start);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(Punct::Colon)?;
        let no = self.nested(Self::conditional)?;
        self.node(ExprKind::Conditional(condition, yes, no), start)
    }

    /// binary = unary (operator unary)*, for operators that bind tighter than `floor`
    fn binary(&mut self, floor: u8) -> Result<ExprId> {
        let start = self.pos;
        let mut left = self.unary()?;
        while let Some((op, precedence)) = BinaryOp::of(self.peek().kind)
            && precedence > floor
        {
            self.pos += 1;
            let right = self.nested(|parser| parser.binary(precedence))?;
            left = self.node(ExprKind::Binary(op, left, right), start)?;
        }
        Ok(left)
    }

    /// unary = prefix-operator unary | query | cast | primary postfix
    fn unary(&mut self) -> Result<ExprId> {
        while self.eat_word(kw::EXTENSION) {}
        let (start, token) = (self.pos, self.peek());
        let op = match (token.kind, token.text) {
            (TokenKind::Punct(Punct::Plus), _) => UnaryOp::Plus,
            (TokenKind::Punct(Punct::Minus), _) => UnaryOp::Neg,
            (TokenKind::Punct(Punct::Bang), _) => UnaryOp::Not,
            (TokenKind::Punct(Punct::Tilde), _) => UnaryOp::BitNot,
            (TokenKind::Punct(Punct::Star), _) => UnaryOp::Deref,
            (TokenKind::Punct(Punct::Amp), _) => UnaryOp::AddressOf,
            (TokenKind::Punct(Punct::PlusPlus), _) => UnaryOp::PreIncrement,
            (TokenKind::Punct(Punct::MinusMinus), _) => UnaryOp::PreDecrement,
            (TokenKind::Punct(Punct::LParen), _) if self.at_parenthesised_type() => {
                return self.nested(Self::cast);
            }
            (_, kw::SIZEOF | kw::VEC_STEP | kw::ALIGNOF | kw::ALIGNOF_ | kw::ALIGNOF__) => {
                return self.nested(Self::query);
            }
            _ => {
                let operand = self.primary()?;
                return self.postfix(operand, start);
            }
        };
        self.pos += 1;
        let operand = self.nested(Self::unary)?;
        self.node(ExprKind::Unary(op, operand), start)
    }

    fn at_parenthesised_type(&self) -> bool {
        self.at(Punct::LParen) && self.starts_type(&self.peek_at(1))
    }

    fn parenthesised_type(&mut self) -> Result<Type> {
        self.expect(Punct::LParen)?;
        let ty = self.type_name()?;
        self.expect(Punct::RParen)?;
        Ok(ty)
    }

    /// cast = "(" type-name ")" (unary | "(" arguments postfix | list postfix)
    fn cast(&mut self) -> Result<ExprId> {
        let start = self.pos;
        let ty = self.parenthesised_type()?;
        if self.at(Punct::LBrace) {
            return self.compound_literal(ty, start);
        }
        if matches!(ty.kind, TypeKind::Vector(..))
            && !self.at_parenthesised_type()
            && !self.at_statement_expression()
            && self.eat(Punct::LParen)
        {
            if self.at(Punct::RParen) {
                return Err(self.unexpected("an expression"));
            }
            let parts = self.arguments()?;
            let vector = self.node(ExprKind::Vector(ty, parts), start)?;
            return self.postfix(vector, start);
        }
        let operand = self.unary()?;
        self.node(ExprKind::Cast(ty, operand), start)
    }

    fn compound_literal(&mut self, ty: Type, start: usize) -> Result<ExprId> {
        let list = self.initializer()?;
        let literal = self.node(
            ExprKind::Compound(self.complete_array(ty, list), list),
            start,
        )?;
        self.postfix(literal, start)
    }

    /// query = ("sizeof" | "vec_step" | "_Alignof") ("(" type-name ")" | unary)
    fn query(&mut self) -> Result<ExprId> {
        let start = self.pos;
        let query = match self.bump().text {
            kw::SIZEOF => Query::Size,
            kw::VEC_STEP => Query::VecStep,
            _ => Query::Align,
        };
        let kind = if self.at_parenthesised_type() {
            let ty = self.parenthesised_type()?;
            if self.at(Punct::LBrace) {
                ExprKind::OfExpr(query, self.compound_literal(ty, start + 1)?)
            } else {
                ExprKind::OfType(query, ty)
            }
        } else {
            ExprKind::OfExpr(query, self.unary()?)
        };
        self.node(kind, start)
    }

    /// postfix = ("[" expression "]" | "(" arguments | "." name | "->" name | "++" | "--")*
    fn postfix(&mut self, mut operand: ExprId, start: usize) -> Result<ExprId> {
        use Punct::{Arrow, Dot, LBracket, LParen, MinusMinus, PlusPlus};
        while let TokenKind::Punct(
            punct @ (LBracket | LParen | Dot | Arrow | PlusPlus | MinusMinus),
        ) = self.peek().kind
        {
            self.pos += 1;
            let kind = match punct {
                LBracket => ExprKind::Index(operand, self.enclosed(Punct::RBracket)?),
                LParen => ExprKind::Call(operand, self.nested(Self::arguments)?),
                Dot => ExprKind::Member(operand, self.name()?.text),
                Arrow => {
                    let name = self.name()?.text;
                    ExprKind::Member(
                        self.node(ExprKind::Unary(UnaryOp::Deref, operand), start)?,
                        name,
                    )
                }
                PlusPlus => ExprKind::Unary(UnaryOp::PostIncrement, operand),
                _ => ExprKind::Unary(UnaryOp::PostDecrement, operand),
            };
            operand = self.node(kind, start)?;
        }
        Ok(operand)
    }

    /// An expression and the bracket that closes it.
    fn enclosed(&mut self, close: Punct) -> Result<ExprId> {
        let inner = self.nested(Self::expression)?;
        self.expect(close)?;
        Ok(inner)
    }

    /// arguments = (assignment ("," assignment)*)? ")"
    fn arguments(&mut self) -> Result<Vec<ExprId>> {
        let mut arguments = Vec::new();
        while (arguments.is_empty() && !self.at(Punct::RParen)) || self.eat(Punct::Comma) {
            arguments.push(self.assignment()?);
        }
        self.expect(Punct::RParen)?;
        Ok(arguments)
    }

    /// primary = "(" expression ")" | offset-of | name | literal
    fn primary(&mut self) -> Result<ExprId> {
        if self.at_statement_expression() {
            self.statement_expression()
        } else if self.eat(Punct::LParen) {
            self.enclosed(Punct::RParen)
        } else if self.eat_word(kw::OFFSETOF) {
            self.nested(Self::offset_of)
        } else {
            self.leaf()
        }
    }

    fn at_statement_expression(&self) -> bool {
        self.in_body && self.at(Punct::LParen) && self.peek_at(1).is(Punct::LBrace)
    }

    /// statement-expression = "(" "{" .. "}" ")", whose block is left for whoever reads statements
    fn statement_expression(&mut self) -> Result<ExprId> {
        let start = self.pos;
        let block = self.skip_brackets(Punct::LParen, Punct::RParen)?;
        self.node(ExprKind::Statements(block), start)
    }

    fn leaf(&mut self) -> Result<ExprId> {
        let (start, token) = (self.pos, self.peek());
        let kind = match token.kind {
            TokenKind::Ident if matches!(token.text, kw::TRUE | kw::FALSE) => ExprKind::Int(
                (token.text == kw::TRUE).into(),
                Scalar::Bool,
                Origin::Source,
            ),
            TokenKind::Ident if !token.text.is_reserved() => match self.lookup(token.text) {
                Some(Binding::Typedef(_) | Binding::BuiltinType(_)) => {
                    return Err(self.unexpected("an expression"));
                }
                binding => {
                    if let Some(Binding::Local(number, ty)) = binding
                        && ty.qualifiers.is_read_only()
                        && let Some(&value) = self.blocks.values.get(&number)
                    {
                        self.unit
                            .local_constants
                            .insert(ExprId(self.unit.exprs.len() as u32), value);
                    }
                    ExprKind::Name(token.text, binding)
                }
            },
            TokenKind::Number | TokenKind::Char => self.number(&token)?,
            TokenKind::String => return self.string(),
            _ => return Err(self.unexpected("an expression")),
        };
        self.pos += 1;
        self.node(kind, start)
    }

    /// Lets constant expressions use the local variable `number`, if it is a `const` integer and
    /// `init` is constant. clang allows that in the length of an array.
    pub(crate) fn remember_constant(&mut self, number: u32, ty: Type, init: ExprId) {
        self.blocks.values.extend(
            self.unit
                .initial_value(ty, init)
                .map(|value| (number, value)),
        );
    }

    fn number(&self, token: &Token) -> Result<ExprKind> {
        let text = &self.unit[token.text];
        let parsed = match token.kind {
            TokenKind::Char => {
                literal::character(text).map(|value| (Number::Int(value), Scalar::Int))
            }
            _ => literal::number(text),
        };
        match parsed {
            // As in clang, a device without `double` reads every floating constant as a `float`.
            Some((Number::Float(value), Scalar::Double)) if self.unit.lacks_double => {
                let value = Scalar::Float.round(value);
                Ok(ExprKind::Float(value, Scalar::Float, token.origin))
            }
            Some((Number::Int(value), ty)) => Ok(ExprKind::Int(value, ty, token.origin)),
            Some((Number::Float(value), ty)) => Ok(ExprKind::Float(value, ty, token.origin)),
            None => Err(self.unsupported("a valid number")),
        }
    }

    fn string(&mut self) -> Result<ExprId> {
        let (start, mut bytes) = (self.pos, Vec::new());
        while self.peek().kind == TokenKind::String {
            let piece = literal::unescape(&self.unit[self.peek().text])
                .filter(|_| self.in_body || self.peek().origin == Origin::Source);
            bytes.extend(piece.ok_or_else(|| self.unsupported("a plain string"))?);
            self.unit.string_bytes += self.unit[self.peek().text].len();
            if self.unit.string_bytes > limits::SOURCE_BYTES {
                let message = format!(
                    "the strings are larger than the limit of {} MiB",
                    limits::SOURCE_BYTES >> 20
                );
                return Err(Diagnostic::new(message)
                    .at(&self.peek(), "the limit is reached here")
                    .into());
            }
            self.pos += 1;
        }
        self.node(ExprKind::String(bytes), start)
    }

    /// offset-of = "(" type-name "," name designator* ")"
    fn offset_of(&mut self) -> Result<ExprId> {
        let start = self.pos - 1;
        self.expect(Punct::LParen)?;
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let mut path = vec![Designator::Field(self.name()?.text)];
        path.extend(self.designators()?);
        self.expect(Punct::RParen)?;
        self.node(ExprKind::OffsetOf(ty, path), start)
    }

    /// initializer = assignment | "{" ((designator+ "=")? initializer),* "}"
    pub(crate) fn initializer(&mut self) -> Result<ExprId> {
        let start = self.pos;
        if !self.eat(Punct::LBrace) {
            return self.assignment();
        }
        let mut items = Vec::new();
        while !self.at(Punct::RBrace) {
            let designators = self.designators()?;
            if !designators.is_empty() {
                self.expect(Punct::Eq)?;
            }
            items.push(Initializer {
                designators,
                value: self.nested(Self::initializer)?,
            });
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        self.node(ExprKind::List(items), start)
    }

    /// designator = "." name | "[" expression "]"
    fn designators(&mut self) -> Result<Vec<Designator>> {
        let mut path = Vec::new();
        loop {
            if self.eat(Punct::Dot) {
                path.push(Designator::Field(self.name()?.text));
            } else if self.eat(Punct::LBracket) {
                path.push(Designator::Index(self.enclosed(Punct::RBracket)?));
            } else {
                return Ok(path);
            }
        }
    }

    /// Stores an expression whose tokens began at `start`.
    fn node(&mut self, kind: ExprKind, start: usize) -> Result<ExprId> {
        let (span, mut depth) = (self.span_from(start), 1);
        let exprs = self.unit.exprs.as_slice();
        kind.for_each_operand(|operand| depth = depth.max(exprs[operand.0 as usize].depth + 1));
        if depth as usize > limits::EXPRESSION_DEPTH {
            let message = format!(
                "an expression is deeper than the limit of {} operators",
                limits::EXPRESSION_DEPTH
            );
            return Err(Diagnostic::new(message).label(span, "split it up").into());
        }
        self.unit.exprs.push(Expr { kind, span, depth });
        Ok(ExprId(self.unit.exprs.len() as u32 - 1))
    }
}
