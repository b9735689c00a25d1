//! Guesses what a mistaken name was meant to be.

/// The candidate nearest to `name`, if a slip of the fingers could explain the difference.
pub(crate) fn closest<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let allowed = if name.len() > 40 {
        return None;
    } else {
        name.len().min(6) / 3
    };
    let near = candidates.filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed);
    let scored = near.map(|candidate| (distance(name, candidate), candidate));
    scored
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// The fewest insertions, deletions, changes and swaps that turn `a` into `b`, ignoring case.
fn distance(a: &str, b: &str) -> usize {
    strsim::osa_distance(&a.to_ascii_lowercase(), &b.to_ascii_lowercase())
}

/// OpenCL C's name for a type that is spelled as in Rust, `<stdint.h>` or the host API.
pub(crate) fn foreign_type(name: &str) -> Option<&str> {
    Some(match name {
        "i8" | "int8_t" => "char",
        "u8" | "uint8_t" => "uchar",
        "i16" | "int16_t" => "short",
        "u16" | "uint16_t" => "ushort",
        "i32" | "int32_t" => "int",
        "u32" | "uint32_t" => "uint",
        "i64" | "int64_t" => "long",
        "u64" | "uint64_t" => "ulong",
        "f16" => "half",
        "f32" => "float",
        "f64" => "double",
        _ => {
            let own = name.strip_prefix("cl_")?;
            let element = own.trim_end_matches(|c: char| c.is_ascii_digit());
            crate::Scalar::ELEMENTS
                .iter()
                .any(|scalar| scalar.name() == element)
                .then_some(own)?
        }
    })
}
