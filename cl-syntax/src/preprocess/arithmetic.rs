//! Evaluates the expression of an `#if`, once only numbers and operators are left.
//!
//! OpenCL C reserves a 128-bit `long long`, so clang computes these in 128 bits, and so do we.

use crate::lex::literal;
use crate::lex::symbol::Symbols;
use crate::lex::token::{Punct, Token, TokenKind};
use crate::model::expr::BinaryOp;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::limits;

/// Whether `tokens`, which finish with [`TokenKind::End`], come to anything but zero.
pub(super) fn evaluate(tokens: &[Token], symbols: &Symbols) -> Result<bool> {
    let mut reader = Reader {
        tokens,
        symbols,
        depth: 0,
    };
    let value = reader.comma(true)?;
    if reader.tokens[0].kind != TokenKind::End {
        return Err(reader.expected("an operator"));
    }
    Ok(value.bits != 0)
}

#[derive(Clone, Copy)]
struct Integer {
    bits: i128,
    unsigned: bool,
}

impl From<bool> for Integer {
    fn from(holds: bool) -> Integer {
        Integer {
            bits: holds.into(),
            unsigned: false,
        }
    }
}

/// Each method takes `used`: whether its operand is evaluated, so that dividing by zero matters.
struct Reader<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    depth: usize,
}

impl Reader<'_> {
    fn eat(&mut self, punct: Punct) -> bool {
        self.tokens[0].is(punct) && self.tokens.split_off_first().is_some()
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        Diagnostic::new("malformed condition")
            .at(&self.tokens[0], format!("expected {what}"))
            .into()
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Integer>) -> Result<Integer> {
        if self.depth == limits::NESTING {
            return Err(limits::too_deep("expressions", self.tokens[0].place()));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// comma = conditional ("," conditional)*
    fn comma(&mut self, used: bool) -> Result<Integer> {
        loop {
            let value = self.conditional(used)?;
            if !self.eat(Punct::Comma) {
                return Ok(value);
            }
        }
    }

    /// conditional = binary ("?" comma ":" conditional)?
    fn conditional(&mut self, used: bool) -> Result<Integer> {
        let condition = self.binary(0, used)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let yes = self.nested(|reader| reader.comma(used && holds))?;
        if !self.eat(Punct::Colon) {
            return Err(self.expected("`:`"));
        }
        let no = self.nested(|reader| reader.conditional(used && !holds))?;
        Ok(Integer {
            bits: if holds { yes.bits } else { no.bits },
            unsigned: yes.unsigned || no.unsigned,
        })
    }

    /// binary = unary (operator unary)*, for operators that bind tighter than `floor`
    fn binary(&mut self, floor: u8, used: bool) -> Result<Integer> {
        let mut left = self.unary(used)?;
        while let Some((op, precedence)) =
            BinaryOp::of(self.tokens[0].kind).filter(|&(_, precedence)| precedence > floor)
        {
            let operator = self.tokens[0];
            self.tokens = &self.tokens[1..];
            let is_cut_short = matches!(
                (op, left.bits != 0),
                (BinaryOp::And, false) | (BinaryOp::Or, true)
            );
            let mut right =
                self.nested(|reader| reader.binary(precedence, used && !is_cut_short))?;
            if matches!(op, BinaryOp::Div | BinaryOp::Rem) && right.bits == 0 {
                if used {
                    let error = Diagnostic::new("division by zero in a condition");
                    return Err(error
                        .at(&operator, "a name that is not defined counts as 0")
                        .into());
                }
                right.bits = 1;
            }
            left = apply(op, left, right);
        }
        Ok(left)
    }

    /// unary = ("+" | "-" | "~" | "!") unary | "(" comma ")" | number | character
    fn unary(&mut self, used: bool) -> Result<Integer> {
        let token = self.tokens[0];
        if self.eat(Punct::LParen) {
            let value = self.nested(|reader| reader.comma(used))?;
            return if self.eat(Punct::RParen) {
                Ok(value)
            } else {
                Err(self.expected("`)`"))
            };
        }
        if let TokenKind::Punct(op @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) =
            token.kind
        {
            self.tokens = &self.tokens[1..];
            let value = self.nested(|reader| reader.unary(used))?;
            return Ok(match op {
                Punct::Minus => Integer {
                    bits: value.bits.wrapping_neg(),
                    ..value
                },
                Punct::Tilde => Integer {
                    bits: !value.bits,
                    ..value
                },
                Punct::Bang => (value.bits == 0).into(),
                _ => value,
            });
        }
        let text = token.spelling(self.symbols);
        let bits = match (token.kind, text.strip_prefix('-')) {
            (TokenKind::Number, None) => literal::integer(text).map(|(value, _)| value),
            (TokenKind::Number, Some(digits)) => literal::integer(digits).map(|(value, _)| -value),
            (TokenKind::Char, _) => literal::character(text.trim_start_matches('L')),
            _ => None,
        };
        let bits = bits.ok_or_else(|| self.expected("an integer"))?;
        self.tokens = &self.tokens[1..];
        Ok(Integer {
            bits,
            unsigned: token.kind == TokenKind::Number && text.contains(['u', 'U']),
        })
    }
}

fn apply(op: BinaryOp, left: Integer, right: Integer) -> Integer {
    let (a, b, unsigned) = (left.bits, right.bits, left.unsigned || right.unsigned);
    let order = if unsigned {
        (a as u128).cmp(&(b as u128))
    } else {
        a.cmp(&b)
    };
    let count = (b as u128).min(128) as u32;
    let bits = match op {
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if unsigned => (a as u128 / b as u128) as i128,
        BinaryOp::Rem if unsigned => (a as u128 % b as u128) as i128,
        BinaryOp::Div => a.wrapping_div(b),
        BinaryOp::Rem => a.wrapping_rem(b),
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::BitOr => a | b,
        BinaryOp::Shl => {
            return Integer {
                bits: a.checked_shl(count).unwrap_or(0),
                ..left
            };
        }
        BinaryOp::Shr if left.unsigned => {
            return Integer {
                bits: (a as u128 >> count.min(127)) as i128,
                ..left
            };
        }
        BinaryOp::Shr => {
            return Integer {
                bits: a >> count.min(127),
                ..left
            };
        }
        BinaryOp::And => return (a != 0 && b != 0).into(),
        BinaryOp::Or => return (a != 0 || b != 0).into(),
        _ => return op.accepts(Some(order)).into(),
    };
    Integer { bits, unsigned }
}
