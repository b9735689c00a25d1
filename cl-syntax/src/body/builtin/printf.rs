//! Rewrites a call of `printf` so that each argument fits its conversion (OpenCL C 6.15.14).
//!
//! A conversion that does not match its argument can make the driver follow a wild pointer, and a
//! wide one can overrun the driver's buffer.

use std::fmt::Write;

use crate::body::builder::{int, read};
use crate::body::convert::number_of;
use crate::body::place::Operand;
use crate::body::tree::{Argument, Expr, Jump, Loop, Party, Stmt};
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
/// A string is padded here, and not by the driver.
const WIDEST_STRING: u32 = 4096;

/// %[flags][width][.precision][vector][length]conversion
struct Conversion<'a> {
    /// The flags, width and precision, capped.
    style: String,
    width: u32,
    precision: Option<u32>,
    lanes: u8,
    length: &'a str,
    letter: char,
}

impl Conversion<'_> {
    /// A string, cut to the precision and padded to the width.
    fn fit(&self, text: &[u8]) -> Vec<u8> {
        let most = self.precision.unwrap_or(u32::MAX) as usize;
        let length = text
            .iter()
            .take(most)
            .take_while(|&&byte| byte != 0)
            .count();
        let padding = vec![b' '; (self.width as usize).saturating_sub(length)];
        match self.style.contains('-') {
            true => [&text[..length], &padding].concat(),
            false => [&padding, &text[..length]].concat(),
        }
    }
}

/// The conversion after a `%`, and the text that follows it.
fn conversion(text: &str) -> Option<(Conversion<'_>, &str)> {
    let mut rest = text.trim_start_matches(['-', '+', ' ', '#', '0']);
    let mut style: String = "-+ #0"
        .chars()
        .filter(|&flag| text[..text.len() - rest.len()].contains(flag))
        .collect();
    let digits = |rest: &mut &'_ str| {
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        *rest = after;
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let (width, mut precision) = (digits(&mut rest), None);
    style.extend(width.map(|width| width.min(WIDEST).to_string()));
    if let Some(after) = rest.strip_prefix('.') {
        rest = after;
        let count = *precision.insert(digits(&mut rest).unwrap_or(0));
        style = format!("{style}.{}", count.min(MOST_DIGITS));
    }
    let mut lanes = 1;
    if let Some(after) = rest.strip_prefix('v') {
        rest = after;
        lanes = lane_count(&digits(&mut rest)?.to_string()).filter(|&lanes| lanes > 1)?;
    }
    let mut lengths = ["hh", "hl", "h", "ll", "l", "z", "t", "j", ""].into_iter();
    let length = lengths.find(|&length| rest.starts_with(length))?;
    let mut rest = rest[length.len()..].chars();
    let letter = rest
        .next()
        .filter(|&letter| "cdiouxXaAeEfFgGsp".contains(letter))?;
    let conversion = Conversion {
        style,
        width: width.unwrap_or(0).min(WIDEST_STRING),
        precision,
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
                    piece.format += "%s";
                    piece.arguments.push(quoted(&conversion.fit(text)));
                }
                ('s', _, Some(text)) => {
                    self.flush(std::mem::take(&mut piece), span);
                    self.print_string(text, &conversion, span)?;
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

    /// Prints a string that is not a literal one character at a time, each behind its guard.
    fn print_string(&mut self, mut text: Typed, conversion: &Conversion, span: Span) -> Result<()> {
        text.expr = self.out.save(text.expr);
        let most = conversion
            .precision
            .unwrap_or(u32::MAX)
            .min(i32::MAX as u32);
        let characters = |typer: &mut Self, prints: bool| {
            typer.count(int(0, span), most, span, |typer, at| {
                let pointer = typer.binary(BinaryOp::Add, text.clone(), plain(at), span)?;
                let located = typer.dereference(pointer, None, span)?;
                let character = typer.load(Operand::Place(located))?;
                let character = typer.cast(character.expr, Ty::INT)?;
                let end = vec![Stmt::Jump(Jump::Break, span)];
                typer.out.push(Stmt::If(character.clone(), Vec::new(), end));
                if prints {
                    typer.print_character(character, span);
                }
                Ok(())
            })
        };
        let pads_first = conversion.width > 0 && !conversion.style.contains('-');
        let length = characters(self, !pads_first)?;
        self.count(length, conversion.width, span, |typer, _| {
            typer.print_character(int(b' '.into(), span), span);
            Ok(())
        })?;
        if pads_first {
            characters(self, true)?;
        }
        Ok(())
    }

    fn print_character(&mut self, character: Expr, span: Span) {
        let piece = Piece {
            format: "%c".into(),
            arguments: vec![Argument::Value(character)],
        };
        self.flush(piece, span);
    }

    /// A loop from `first` up to `end`. Returns its counter.
    fn count(
        &mut self,
        first: Expr,
        end: u32,
        span: Span,
        round: impl FnOnce(&mut Self, Expr) -> Result<()>,
    ) -> Result<Expr> {
        let id = self.out.temporary(Ty::INT);
        self.out.push(Stmt::Let(id, first));
        let counter = self.out.place(id, span);
        let mut with = |op, value| {
            self.binary(
                op,
                plain(read(counter.clone())),
                plain(int(value, span)),
                span,
            )
        };
        let (test, next) = (with(BinaryOp::Lt, end.into())?, with(BinaryOp::Add, 1)?);
        let each = Loop {
            prelude: Vec::new(),
            test: Some(test.expr),
            body: self.aside(|typer| round(typer, read(counter.clone())))?.0,
            step: vec![Stmt::Store(counter.clone(), next.expr)],
            unroll: None,
            site: self.site(),
        };
        self.out.push(Stmt::Loop(Box::new(each)));
        Ok(read(counter))
    }
}
