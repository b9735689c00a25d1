//! The values and types of numbers, characters and strings (C99 6.4.4, 6.4.5).

use crate::model::expr::Number;
use crate::model::types::Scalar;

/// The value and type of a number token, if it is a valid literal.
///
/// A leading `-`, which only a run-time `param` has, negates it within the same type.
pub(crate) fn number(text: &str) -> Option<(Number, Scalar)> {
    let (digits, negative) = text
        .strip_prefix('-')
        .map_or((text, false), |digits| (digits, true));
    if let Some((value, ty)) = integer(digits) {
        return Some((
            Number::Int(if negative { ty.wrap(-value) } else { value }),
            ty,
        ));
    }
    let (value, ty) = float(digits)?;
    Some((Number::Float(if negative { -value } else { value }), ty))
}

/// The value and type of an integer literal. `long long` is read as `long`.
pub(crate) fn integer(text: &str) -> Option<(i128, Scalar)> {
    let (radix, rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        [b'1'..=b'9', ..] => (10, text),
        _ => return None,
    };
    let (digits, suffix) = rest.split_at(
        rest.find(|c: char| !c.is_digit(radix))
            .unwrap_or(rest.len()),
    );
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    use Scalar::{Int, Long, Uint, Ulong};
    let candidates: &[Scalar] = match suffix.to_ascii_lowercase().as_str() {
        "" if radix == 10 => &[Int, Long, Ulong],
        "" => &[Int, Uint, Long, Ulong],
        "u" => &[Uint, Ulong],
        "l" | "ll" => &[Long, Ulong],
        "ul" | "lu" | "ull" | "llu" => &[Ulong],
        _ => return None,
    };
    candidates
        .iter()
        .find(|ty| ty.wrap(value) == value)
        .map(|&ty| (value, ty))
}

fn float(text: &str) -> Option<(f64, Scalar)> {
    let text = text.to_ascii_lowercase();
    let (digits, ty) = match text.as_bytes().last()? {
        b'f' => (&text[..text.len() - 1], Scalar::Float),
        b'h' => (&text[..text.len() - 1], Scalar::Half),
        b'l' => (&text[..text.len() - 1], Scalar::Double),
        _ => (text.as_str(), Scalar::Double),
    };
    let value = match digits.strip_prefix("0x") {
        Some(digits) => hexadecimal_float(digits)?,
        None if !digits.contains(['.', 'e']) => return None,
        // Rounding twice, by way of `f64`, could miss the nearest `float`.
        None if ty == Scalar::Float => digits.parse::<f32>().ok()?.into(),
        None => digits.parse().ok()?,
    };
    Some((ty.round(value), ty))
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0_u64;
    for c in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(c.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // Two steps, so that neither power of two overflows on the way to a subnormal.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}

/// The value of a character constant, which is an `int`.
pub(crate) fn character(text: &str) -> Option<i128> {
    // Clang refuses a character of several bytes.
    if !text.is_ascii() {
        return None;
    }
    match unescape(text)?.as_slice() {
        [] => None,
        [byte] => Some(i128::from(*byte as i8)),
        bytes => Some(
            bytes
                .iter()
                .fold(0_i32, |value, &byte| value << 8 | i32::from(byte))
                .into(),
        ),
    }
}

/// The bytes between the quotes of a string or character token, unless it is wide or malformed.
pub(crate) fn unescape(text: &str) -> Option<Vec<u8>> {
    let [b'"' | b'\'', body @ .., _] = text.as_bytes() else {
        return None;
    };
    let (mut rest, mut bytes) = (body, Vec::new());
    loop {
        let (byte, length) = match rest {
            [] => return Some(bytes),
            [b'\\', b'x', digits @ ..] => {
                code(digits, 16, usize::MAX).map(|(byte, length)| (byte, length + 2))?
            }
            [b'\\', b'0'..=b'7', ..] => {
                code(&rest[1..], 8, 3).map(|(byte, length)| (byte, length + 1))?
            }
            [b'\\', b'u' | b'U', ..] => return None,
            [b'\\', letter, ..] => {
                let known = b"abefnrtv".iter().position(|own| own == letter);
                (
                    known.map_or(*letter, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]),
                    2,
                )
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The byte that up to `most` leading digits give, and how many there are.
fn code(digits: &[u8], radix: u32, most: usize) -> Option<(u8, usize)> {
    let length = digits
        .iter()
        .take(most)
        .take_while(|&&byte| char::from(byte).is_digit(radix))
        .count();
    Some((
        u8::from_str_radix(std::str::from_utf8(&digits[..length]).ok()?, radix).ok()?,
        length,
    ))
}
