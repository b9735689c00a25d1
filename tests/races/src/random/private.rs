//! A private value that some work-items set, and a use of it.

use fastrand::Rng;

use crate::case::Truth;

pub const HELPER: &str =
    "void give(uint *to, uint value, bool is_given) { if (is_given) *to = value; }";

/// A declaration, which sets the value where `?` holds, and the value.
#[rustfmt::skip]
const VALUES: [(&str, &str); 8] = [
    ("uint p; if (?) p = g;", "p"),
    ("uint p; if (?) p = g; uint q = p; q = q * 3 + 1;", "q"),
    ("uint p; give(&p, g, ?);", "p"),
    ("uint p; for (uint i = 0; i < (? ? 2 : 0); i++) p = g + i;", "p"),
    ("uint p[4]; p[(l + 1) % 4] = 1; if (?) p[l % 4] = g;", "p[l % 4]"),
    ("uint4 p; p.xy = (uint2)(g); if (?) p.w = g;", "p.w"),
    ("Record p; p.low = 1; if (?) p.count = g;", "p.count"),
    ("float p; if (?) p = g;", "(uint)(p * 0.5f)"),
];

/// Statements in which `#` decides something.
const DECISIONS: [&str; 4] = [
    "if (# % 2) sum += table[0];",
    "sum += table[# % n];",
    "for (uint i = 0; i < # % 3; i++) sum += i;",
    "switch (# % 3) { case 0: sum += 5; break; case 1: sum *= 3; }",
];

/// A block for a kernel with this `truth`, which has `all` work-items.
pub fn block(rng: &mut Rng, truth: Truth, all: usize) -> String {
    let (declaration, value) = rng.choice(VALUES).unwrap();
    let is_set = match rng.bool() {
        true => format!("(g != {})", rng.usize(..all)),
        false => "(l % 2 == 0)".into(),
    };
    let decision = rng.choice(DECISIONS).unwrap();
    let used = match truth {
        Truth::UnsetDecides => decision.into(),
        Truth::UnsetStored => "sum += #;".into(),
        _ => format!("if ({is_set}) {{ {decision} }}"),
    };
    // The other question mark is the operator's.
    let declaration = declaration.replacen('?', &is_set, 1);
    format!(
        "{{\n        {declaration}\n        {}\n    }}",
        used.replace('#', value)
    )
}
