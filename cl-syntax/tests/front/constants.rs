//! Which macros and enumerators have one value everywhere, and so become Rust constants.

/// Checks the names of the portable enumerators and macros, and that the driver is asked about each.
#[track_caller]
fn check(source: &str, expected: &str) {
    let unit = crate::parse(source);
    assert!(unit.errors.is_empty() && unit.skipped.is_empty());
    let enumerators = unit.enumerators.iter().map(|&id| &unit.types[id]);
    let enumerators = enumerators.filter(|one| one.is_portable());
    let macros = unit.constants.iter().filter(|one| !one.value.varies);
    let names = enumerators
        .map(|one| one.name)
        .chain(macros.map(|one| one.name));
    let mut names: Vec<&str> = names.map(|name| &unit[name]).collect();
    assert_eq!(names.join(" "), expected, "{source}");

    let checks = unit.embed().checks;
    let mut checked: Vec<&str> = checks.iter().map(|check| &*check.subject).collect();
    for list in [&mut names, &mut checked] {
        list.sort_unstable();
        list.dedup();
    }
    assert_eq!(checked, names);
}

/// Runs [`check`] with each kind of test for `IF`.
#[track_caller]
fn check_steered(source: &str, expected: &str) {
    for test in [
        "#ifdef __clang__",
        "#if !defined(_MSC_VER)",
        "#if __GNUC__ >= 4",
        "#ifdef cl_khr_fp64",
        "#if TILE > 32",
    ] {
        check(&source.replace("IF", test), expected);
    }
}

#[test]
fn a_steered_macro_is_left_out_with_all_that_uses_it() {
    let width = "IF\n#define W 42\n#else\n#define W 13\n#endif\n";
    for (rest, expected) in [
        (
            "#define TWICE(x) (2 * x)\n#define A TWICE(W)\n#define B 1",
            "B",
        ),
        ("#if W > 20\n#define A 1\n#else\n#define A 2\n#endif", ""),
        (
            "enum { A, B = W, C, D = 5, E, F = C };\n#define G C\n#define H E",
            "A D E H",
        ),
        (
            "constant int n = W;\n#define A (n + 1)\nenum { B = n };",
            "",
        ),
        (
            "struct S { int a[W]; };\ntypedef struct S T;\n#define A sizeof(T)",
            "",
        ),
        ("#undef W\n#define W 7", "W"),
    ] {
        check_steered(&format!("{width}{rest}"), expected);
    }
    check_steered(
        "IF\n#define W 42\n#endif\n#ifndef W\n#define W 13\n#endif",
        "",
    );
    check_steered("#define W 13\nIF\n#undef W\n#define W 42\n#endif", "");
    check_steered("enum { W = 13 };\nIF\n#define W 42\n#endif", "");
}

#[test]
fn a_steered_declaration_is_left_out_with_all_that_uses_it() {
    let either = |yes: &str, no: &str, rest: &str, expected: &str| {
        check_steered(&format!("IF\n{yes}\n#else\n{no}\n#endif\n{rest}"), expected);
    };
    either("enum { W = 42 };", "enum { W = 13 };", "#define A W", "");
    either(
        "constant int n = 1;",
        "constant int n = 2;",
        "#define A n",
        "",
    );
    either(
        "typedef long T;",
        "typedef int T;",
        "#define A ((T)-1)\nenum { B = sizeof(T), C = sizeof(int) };",
        "C",
    );
    check_steered("enum { A,\nIF\nB,\n#endif\nC, D, E = 9, F };", "A E F");
    check_steered(
        "struct S { int a;\nIF\nint b;\n#endif\n};\n#define A sizeof(struct S)",
        "",
    );
    check_steered(
        "IF\n#define MORE B,\n#else\n#define MORE\n#endif\nenum { A, MORE C };",
        "A",
    );
    check_steered(
        "enum { A };\nint f() {\nIF\nreturn A;\n#endif\n}\nenum { B };",
        "A B",
    );
}

#[test]
fn an_enum_that_a_device_may_only_lack_is_kept() {
    check("#ifdef cl_khr_fp64\nenum { A, B = A + 2 };\n#endif", "A B");
    check("#ifndef __clang__\nenum { A };\n#endif", "");
}

#[test]
fn defaults_and_guards_are_kept() {
    check("#ifndef W\n#define W 13\n#endif", "W");
    check("#ifndef __cplusplus\n#define W 13\n#endif", "W");
    check(
        "int x;\n#ifndef __A_H\n#define __A_H\n#define W 13\nenum { E };\n#endif",
        "E W",
    );
    check(
        "#ifndef __GNUC__\n#define __GNUC__ 0\n#endif\n#define W __GNUC__",
        "",
    );
}

#[test]
fn what_compilers_read_differently_is_left_out() {
    check(
        "#define A 0.1L\n#define B 'é'\n#define C __LINE__\n#define D 1L",
        "D",
    );
}
