//! Reads piglit's `arg_in` and `arg_out` lines, such as `1 buffer int2[2] repeat 1 2`.

/// One argument, as a test gives it or expects it.
pub struct Argument<'a> {
    pub position: usize,
    pub kind: Kind,
    pub bytes: Vec<u8>,
    scalar: &'a str,
    lanes: usize,
    words: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Value,
    Buffer,
    /// A buffer with no contents, which stands for local memory.
    Null,
    Image,
    Sampler,
}

impl<'a> Argument<'a> {
    pub fn read(line: &'a str) -> Self {
        let words = Vec::from_iter(line.split_whitespace());
        let (kind, typed) = match words[1] {
            "buffer" if words[3] == "NULL" => (Kind::Null, &words[2..]),
            "buffer" => (Kind::Buffer, &words[2..]),
            "image" => (Kind::Image, &words[2..]),
            "sampler" => (Kind::Sampler, &["int", "0"][..]),
            _ => (Kind::Value, &words[1..]),
        };
        let (ty, count) = typed[0].split_once('[').unwrap_or((typed[0], "1]"));
        let scalar = ty.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes: usize = ty[scalar.len()..].parse().unwrap_or(1);
        let values = typed[1..].iter().copied().filter(|&word| word != "repeat");
        let values =
            Vec::from_iter(values.take_while(|w| !["tolerance", "image_type"].contains(w)));
        let count = match kind {
            Kind::Image => values.len() / lanes,
            _ => count.trim_end_matches(']').parse().unwrap(),
        };
        let (mut bytes, mut values) = (Vec::new(), values.into_iter().cycle());
        let mut rng = fastrand::Rng::with_seed(0);
        for index in 0..count * lanes.next_power_of_two() {
            let is_padding = index % lanes.next_power_of_two() >= lanes;
            let bits = match if is_padding { None } else { values.next() } {
                None | Some("NULL") => 0,
                Some("random") => rng.u64(..),
                Some(word) => bits(scalar, word),
            };
            bytes.extend(&bits.to_le_bytes()[..size(scalar)]);
        }
        Argument {
            position: words[0].parse().unwrap(),
            kind,
            bytes,
            scalar,
            lanes,
            words,
        }
    }

    /// The word after `key`, as in `image_width 2`.
    pub fn setting(&self, key: &str) -> &str {
        let position = self.words.iter().position(|&word| word == key);
        self.words[position.unwrap() + 1]
    }

    /// The bits of each number in `bytes`, which have this type. All NaNs are one, and the fourth
    /// lane of a 3-vector is left out.
    pub fn numbers(&self, bytes: &[u8]) -> Vec<u64> {
        let number = |bytes: &[u8]| {
            let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let is_nan = match self.scalar {
                "half" => bits & 0x7fff > 0x7c00,
                "float" => f32::from_bits(bits as u32).is_nan(),
                "double" => f64::from_bits(bits).is_nan(),
                _ => false,
            };
            if is_nan { u64::MAX } else { bits }
        };
        let vectors = bytes.chunks(size(self.scalar) * self.lanes.next_power_of_two());
        let lanes = vectors.flat_map(|vector| vector.chunks(size(self.scalar)).take(self.lanes));
        lanes.map(number).collect()
    }
}

fn size(scalar: &str) -> usize {
    match scalar.trim_start_matches('u') {
        "char" => 1,
        "short" | "half" => 2,
        "int" | "float" => 4,
        "long" | "double" => 8,
        _ => panic!("`{scalar}` is not a type"),
    }
}

fn bits(scalar: &str, word: &str) -> u64 {
    let word = word.to_lowercase();
    let (is_negative, digits) = (word.starts_with('-'), word.trim_start_matches(['-', '+']));
    let float = || {
        let magnitude =
            (digits.strip_prefix("0x")).map_or_else(|| digits.parse().unwrap(), hex_float);
        if is_negative { -magnitude } else { magnitude }
    };
    match scalar {
        "half" => half(float()),
        "float" => (float() as f32).to_bits().into(),
        "double" => float().to_bits(),
        _ => {
            let magnitude = match digits.strip_prefix("0x") {
                Some(hex) => i128::from_str_radix(hex, 16).unwrap(),
                None => digits.parse().unwrap_or_else(|_| float().abs() as i128),
            };
            (if is_negative { -magnitude } else { magnitude }) as u64
        }
    }
}

fn hex_float(text: &str) -> f64 {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).unwrap() as f64;
    let exponent: f64 = exponent.parse().unwrap();
    mantissa / 16_f64.powi(fraction.len() as i32) * exponent.exp2()
}

/// The bits of the nearest `half`.
fn half(value: f64) -> u64 {
    let exponent = value.abs().log2().floor().clamp(-14.0, 16.0);
    let steps = (value.abs() / (exponent - 10.0).exp2()).round_ties_even();
    let magnitude = match value.is_nan() {
        true => 0x7e00,
        false => ((exponent + 14.0) * 1024.0 + steps).min(f64::from(0x7c00)) as u64,
    };
    u64::from(value.is_sign_negative()) << 15 | magnitude
}
