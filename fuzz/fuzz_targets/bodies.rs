//! Kernels that the bytes derive from a grammar, for the typer, the analysis and the printer.

#![no_main]

const BEFORE: &str = "
    typedef struct { int n; short a[3]; global int *p; } R;
    int twice(int x) { return x * 2; }
    int wait(local int *t, int x) { barrier(CLK_LOCAL_MEM_FENCE); return t[x]; }
    global int *next(global int *p, int *by) { return p + (*by)++; }
    kernel void k(global int *g, constant uchar *c, local int *l, int n, uint u, float f) {
        int i = get_global_id(0), j, t[4]; long w = n; int4 v = i; R r; global int *p = g;
        start:";

/// In a rule, `$` is a statement, `#` a number and `@` a place. The first of each has none.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    ";", "$ $", "$ $", "$ $ $", "@ = #;", "@ = #;", "@ += #;", "@ *= #;", "@ >>= #;", "@ /= #;", "@++;",
    "if (#) { $ }", "if (#) { $ } else { $ }", "while (#) { $ }", "do { $ } while (#);",
    "for (int i = #; i < #; i += #) { $ }", "for (uint j = #; j > 0; j /= 2) { $ }",
    "for (j = 0; j < #; j++) { $ if (#) break; $ if (#) continue; $ }",
    "switch (#) { case 0: $ case 1 ... 2: $ break; default: $ }",
    "return;", "goto start;", "goto end;", "barrier(CLK_LOCAL_MEM_FENCE);", "p += #;", "p = next(p, &j);",
    "r.p = # ? p : g;", "p = r.p;", "v = vload4(#, p);", "vstore4(v, #, l);", "v /= #;",
    "async_work_group_copy(l, p, #, 0);", "{ R copy = r; $ r = copy; }", "printf(\"%d\", #);",
];
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "1", "0", "-1", "4", "n", "u", "i", "j", "INT_MAX", "LONG_MIN", "0xffffffffffffffff", "@", "@", "c[#]",
    "get_local_id(0)", "get_local_size(0)", "get_group_id(# & 3)", "(# + #)", "(# - #)", "(# * #)",
    "(# / #)", "(# % #)", "(# << #)", "(# >> #)", "(# & #)", "(# ^ #)", "(# < #)", "(# == #)", "(# && #)",
    "(# || #)", "(!#)", "(- #)", "(# ? # : #)", "(# ?: #)", "(uchar)#", "(ulong)#", "(int)(f * #)",
    "min((int)#, n)", "clamp((int)#, 0, n)", "mad24(i, n, (int)#)", "twice(#)", "wait(l, #)", "(@++)",
    "atomic_inc(p + #)", "work_group_reduce_add(#)", "(p - g)", "({ $ #; })",
];
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "j", "i", "n", "u", "w", "g[#]", "p[#]", "l[#]", "t[#]", "v[#]", "v.y", "r.n", "r.a[#]", "(*p)",
    "((char *)t)[#]", "((global long *)p)[#]", "(*(# ? &i : &j))",
];

fn derive(rule: &str, bytes: &mut std::slice::Iter<u8>, depth: u32, text: &mut String) {
    for character in rule.chars() {
        let rules = match character {
            '$' => STATEMENTS,
            '#' => NUMBERS,
            '@' => PLACES,
            _ => {
                text.push(character);
                continue;
            }
        };
        let choice = bytes.next().filter(|_| depth < 24).copied().unwrap_or(0);
        derive(
            rules[usize::from(choice) % rules.len()],
            bytes,
            depth + 1,
            text,
        );
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut bytes, mut text) = (bytes.iter(), BEFORE.to_owned());
    let size = bytes.next().copied().unwrap_or(0);
    derive("$ $ $ end: $ }", &mut bytes, 0, &mut text);
    cl_syntax_fuzz::check_bodies(&text, size);
});
