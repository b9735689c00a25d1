//! Rewrites a call of `printf` so that each argument fits its conversion (OpenCL C 6.15.14).
//!
//! A conversion that does not match its argument can make the driver follow a wild pointer, and a
//! wide one can overrun the driver's buffer.

use std::fmt::Write;

use crate::body::builder::{int, read};
use crate::body::convert::number_of;
use crate::body::place::Operand;
use crate::body::tree::{Argument, Expr, Loop, Party, Stmt};
use crate::body::ty::{Ty, integer, lane_count};
use crate::body::types::plain;
use crate::body::{Typed, Typer, refuse};
use crate::model::expr::{BinaryOp, ExprId, ExprKind};
use crate::model::types::Scalar;
use crate::source::Span;
use crate::source::diagnostic::Result;

/// Drivers format a number in a small buffer.
const WIDEST: u32 = 60;
const MOST_DIGITS: u32 = 30;

/// %[flags][width][.precision][vector][length]conversion
struct Conversion<'a> {
    /// The flags, width and precision, capped.
    style: String,
    lanes: u8,
    length: &'a str,
    letter: char,
}

/// The conversion after a `%`, and the text that follows it.
fn conversion(text: &str) -> Option<(Conversion<'_>, &str)> {
    let mut rest = text.trim_start_matches(['-', '+', ' ', '#', '0']);
    let mut style: String = "-+ #0"
        .chars()
        .filter(|&flag| text[..text.len() - rest.len()].contains(flag))
        .collect();
    let digits = |rest: &mut &'_ str, most: u32| {
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        *rest = after;
        match digits.is_empty() {
            true => String::new(),
            false => digits.parse().unwrap_or(most).min(most).to_string(),
        }
    };
    style += &digits(&mut rest, WIDEST);
    if let Some(after) = rest.strip_prefix('.') {
        rest = after;
        style = format!("{style}.{}", digits(&mut rest, MOST_DIGITS));
    }
    let mut lanes = 1;
    if let Some(after) = rest.strip_prefix('v') {
        rest = after;
        lanes = lane_count(&digits(&mut rest, 99)).filter(|&lanes| lanes > 1)?;
    }
    let mut lengths = ["hh", "hl", "h", "ll", "l", "z", "t", "j", ""].into_iter();
    let length = lengths.find(|&length| rest.starts_with(length))?;
    let mut rest = rest[length.len()..].chars();
    let letter = rest
        .next()
        .filter(|&letter| "cdiouxXaAeEfFgGsp".contains(letter))?;
    let conversion = Conversion {
        style,
        lanes,
        length,
        letter,
    };
    Some((conversion, rest.as_str()))
}

/// Bytes as a string literal.
fn quoted(bytes: &[u8]) -> Argument {
    let mut text = String::from('"');
    for &byte in bytes.iter().take_while(|&&byte| byte != 0) {
        match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => text.push(byte.into()),
            _ => drop(write!(text, "\\{byte:03o}")),
        }
    }
    Argument::Text(text + "\"")
}

/// One call of the driver's `printf`, while it is put together. Each `char` is a byte.
#[derive(Default)]
struct Piece {
    format: String,
    arguments: Vec<Argument>,
}

impl Typer<'_> {
    pub(in super::super) fn printf(&mut self, arguments: &[ExprId], span: Span) -> Result<Typed> {
        let Some(ExprKind::String(format)) = arguments.first().map(|&id| &self.unit()[id].kind)
        else {
            return refuse(span, "the format of `printf` must be a string literal");
        };
        let format: String = format
            .iter()
            .take_while(|&&byte| byte != 0)
            .map(|&byte| char::from(byte))
            .collect();
        let is_text =
            |typer: &Self, id: ExprId| matches!(typer.unit()[id].kind, ExprKind::String(_));
        let computed: Vec<ExprId> = arguments[1..]
            .iter()
            .copied()
            .filter(|&id| !is_text(self, id))
            .collect();
        let mut values = self.values(&computed)?.into_iter();
        let (mut ids, mut rest, mut piece) =
            (arguments[1..].iter(), format.as_str(), Piece::default());
        while let Some((before, after)) = rest.split_once('%') {
            piece.format += before;
            if let Some(after) = after.strip_prefix('%') {
                (piece.format, rest) = (piece.format + "%%", after);
                continue;
            }
            let (Some((conversion, after)), Some(&id)) = (conversion(after), ids.next()) else {
                return refuse(
                    span,
                    "this `printf` format is not understood, or lacks an argument",
                );
            };
            rest = after;
            let value = if is_text(self, id) {
                None
            } else {
                values.next()
            };
            match (conversion.letter, &self.unit()[id].kind, value) {
                ('s', ExprKind::String(text), _) => {
                    let style = conversion.style.replace(['+', ' ', '#'], "");
                    piece.format += &format!("%{}s", style.trim_start_matches('0'));
                    piece.arguments.push(quoted(text));
                }
                ('s', _, Some(text)) => {
                    self.flush(std::mem::take(&mut piece), span);
                    self.print_characters(text, span)?;
                }
                (_, _, Some(value)) => self.add_number(&mut piece, &conversion, value)?,
                _ => return refuse(self.unit()[id].span, "a string needs the conversion `%s`"),
            }
        }
        piece.format += rest;
        Ok(plain(self.flush(piece, span)))
    }

    fn flush(&mut self, piece: Piece, span: Span) -> Expr {
        if piece.format.is_empty() {
            return int(0, span);
        }
        let format: Vec<u8> = piece.format.chars().map(|byte| byte as u8).collect();
        let arguments = [quoted(&format)]
            .into_iter()
            .chain(piece.arguments)
            .collect();
        self.effect("printf", arguments, Ty::INT, Party::Item, span)
    }

    fn add_number(
        &mut self,
        piece: &mut Piece,
        conversion: &Conversion,
        mut value: Typed,
    ) -> Result<()> {
        let Conversion { style, lanes, .. } = conversion;
        let (span, mut letter) = (value.expr.span, conversion.letter);
        let mut size = match conversion.length {
            "hh" => 1,
            "h" => 2,
            "" | "hl" => 4,
            _ => 8,
        };
        if letter == 'p' {
            value = self.convert(value, Scalar::Ulong.into())?;
            (size, letter) = (8, 'x');
            piece.format += "0x";
        }
        let (given, count) = number_of(&value.expr)?;
        if given.is_float() != "aAeEfFgG".contains(letter) || count != *lanes {
            return refuse(span, "this argument does not match its `printf` conversion");
        }
        size = match letter {
            _ if count > 1 => given.size(),
            'c' => 4,
            _ => size,
        };
        let (vector, length) = match (count, size) {
            (1, _) if given.is_float() => (String::new(), ""),
            (1, 4) => (String::new(), ""),
            _ => {
                let vector = if count == 1 {
                    String::new()
                } else {
                    format!("v{count}")
                };
                (vector, ["hh", "h", "hl", "l"][size.ilog2() as usize])
            }
        };
        let scalar = match given {
            _ if count > 1 => given,
            Scalar::Half => Scalar::Float,
            _ if given.is_float() => given,
            _ => integer(size, "cdi".contains(letter)),
        };
        let value = self.cast(value.expr, Ty::Number(scalar, count))?;
        piece.format += &format!("%{style}{vector}{length}{letter}");
        piece.arguments.push(Argument::Value(value));
        Ok(())
    }

    /// A string that is not a literal, which is read one checked character at a time.
    fn print_characters(&mut self, text: Typed, span: Span) -> Result<()> {
        let cursor = self.out.temporary(text.expr.ty.clone());
        self.out.push(Stmt::Let(cursor, text.expr));
        let cursor = self.out.place(cursor, span);
        let pointer = Typed {
            expr: read(cursor.clone()),
            ty: text.ty,
        };
        let (prelude, character) = self.aside(|typer| {
            let located = typer.dereference(pointer.clone(), None, span)?;
            let character = typer.load(Operand::Place(located))?;
            typer.cast(character.expr, Ty::INT)
        })?;
        let piece = Piece {
            format: "%c".into(),
            arguments: vec![Argument::Value(character.clone())],
        };
        let body = self.aside(|typer| Ok(typer.flush(piece, span)))?.0;
        let next = self.binary(BinaryOp::Add, pointer, plain(int(1, span)), span)?;
        let each = Loop {
            prelude,
            test: Some(character),
            body,
            step: vec![Stmt::Store(cursor, next.expr)],
            unroll: None,
            site: self.site(),
        };
        self.out.push(Stmt::Loop(Box::new(each)));
        Ok(())
    }
}
