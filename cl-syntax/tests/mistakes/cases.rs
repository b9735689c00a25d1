//! Reads the lists of cases, which `tests/corpus` also puts to clang.
//!
//! A case is one line, with `\n` for a line break. It is a kernel's body, after any declarations
//! and a `@`. What follows `//` is clang's options. `TILE` is a `param`.

/// What every body can use.
const HEAD: &str = "kernel void k(global int *p, int count, float x, int4 i4, float4 f4, \
    read_only image2d_t in, write_only image2d_t out, sampler_t sampler)";

/// One line of a list.
pub struct Case {
    pub text: &'static str,
    pub source: String,
    pub flags: Vec<&'static str>,
}

/// Sources with one mistake each.
pub fn rejected() -> Vec<Case> {
    read(include_str!("rejected.txt"))
}

/// Sources that some compiler accepts, on some device.
pub fn accepted() -> Vec<Case> {
    read(include_str!("accepted.txt"))
}

fn read(list: &'static str) -> Vec<Case> {
    let case = |text: &'static str| {
        let (code, flags) = text.split_once("//").unwrap_or((text, ""));
        let (before, body) = code.split_once('@').unwrap_or(("", code));
        Case {
            text,
            source: format!("{before}\n{HEAD} {{\n{body}\n}}\n").replace("\\n", "\n"),
            flags: flags.split_whitespace().collect(),
        }
    };
    let is_case = |line: &&str| !line.is_empty() && !line.starts_with("//");
    list.lines().filter(is_case).map(case).collect()
}
