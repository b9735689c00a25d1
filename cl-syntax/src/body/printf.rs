//! Checks a call of `printf` against its format (OpenCL C 6.15.14).
//!
//! A conversion that does not match its argument can make the driver follow a wild pointer.

use super::{Result, Typed, Typer, refuse};
use crate::{ExprId, ExprKind, Scalar, Span};

/// What a conversion takes.
#[derive(PartialEq)]
enum Wanted {
    Text,
    /// Floats or else integers, the count of lanes, and the size of one if the format gives it.
    Number(bool, u8, Option<u64>),
}

impl Typer<'_> {
    pub(super) fn printf(&mut self, arguments: &[ExprId], span: Span) -> Result<Typed> {
        let format = match arguments.first().map(|&id| &self.unit()[id].kind) {
            Some(ExprKind::String(format)) => conversions(format),
            _ => None,
        };
        let Some(wanted) = format.filter(|wanted| wanted.len() == arguments.len() - 1) else {
            return refuse(span, "this `printf` format is not understood");
        };
        let mut operands = Vec::new();
        for (wanted, &id) in wanted.iter().zip(&arguments[1..]) {
            let fits = match *wanted {
                Wanted::Text => matches!(self.unit()[id].kind, ExprKind::String(_)),
                Wanted::Number(is_float, lanes, size) => {
                    let value = self.value(id)?;
                    let (scalar, count) = self.expect_number(&value)?;
                    operands.push(value.expr);
                    let size_fits = match (lanes, size) {
                        (1, _) => is_float || (scalar.size() == 8) == (size == Some(8)),
                        _ => size == Some(scalar.size()),
                    };
                    scalar.is_float() == is_float && count == lanes && size_fits
                }
            };
            if !fits {
                let message = "this argument does not match its `printf` conversion";
                return refuse(self.unit()[id].span, message);
            }
        }
        let arguments = self.opaque(operands, crate::TypeKind::Void.into(), span)?;
        // Whether there was room to print differs between work-items.
        let kind = super::ir::Kind::Unpredictable(Box::new(arguments.expr));
        self.typed(kind, Scalar::Int.into(), span)
    }
}

/// %[flags][width][.precision][vector][length]conversion
fn conversions(format: &[u8]) -> Option<Vec<Wanted>> {
    let mut rest = std::str::from_utf8(format).ok()?.split('\0').next()?;
    let mut wanted = Vec::new();
    while let Some((_, after)) = rest.split_once('%') {
        if let Some(after) = after.strip_prefix('%') {
            rest = after;
            continue;
        }
        rest = after.trim_start_matches(['-', '+', ' ', '#', '0']);
        // Drivers format into small buffers, so widths stay below 100.
        number(&mut rest, 2)?;
        if let Some(precision) = rest.strip_prefix('.') {
            rest = precision;
            number(&mut rest, 2)?;
        }
        let mut lanes = 1;
        if let Some(count) = rest.strip_prefix('v') {
            rest = count;
            lanes = number(&mut rest, 2).filter(|&lanes| lanes > 1)?;
        }
        let mut size = None;
        for (length, bytes) in [("hh", 1), ("hl", 4), ("h", 2), ("l", 8)] {
            if let Some(after) = rest.strip_prefix(length).filter(|_| size.is_none()) {
                (rest, size) = (after, Some(bytes));
            }
        }
        wanted.push(match rest.bytes().next()? {
            b's' if lanes == 1 && size.is_none() => Wanted::Text,
            c if b"cdiouxX".contains(&c) => Wanted::Number(false, lanes, size),
            c if b"aAeEfFgG".contains(&c) => Wanted::Number(true, lanes, size),
            _ => return None,
        });
    }
    Some(wanted)
}

/// Takes up to `most` digits, and gives zero for none.
fn number(text: &mut &str, most: usize) -> Option<u8> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    *text = rest;
    (digits.len() <= most).then(|| digits.parse().unwrap_or(0))
}
