//! Input past a limit gets an error that names it, and no input exhausts the stack.

use cl_syntax::{Memory, Unit, limits};

/// A quarter of the stack that rustc gives a proc macro.
const STACK: usize = 2 << 20;

fn read(files: Memory) -> Unit {
    let read = move || {
        let unit = crate::read(&files);
        if unit.errors.is_empty() {
            unit.embed();
        }
        unit
    };
    std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(read)
        .unwrap()
        .join()
        .unwrap()
}

fn file(source: &str) -> Memory {
    Memory::default().with("main.cl", source)
}

#[track_caller]
fn check_files(files: Memory, expected: &str) {
    let unit = read(files);
    let errors: Vec<String> = unit
        .errors
        .iter()
        .map(|error| error.render(&unit.sources))
        .collect();
    assert!(
        matches!(&errors[..], [error] if error.contains(expected) && error.len() < 1000),
        "{errors:#?}"
    );
}

#[track_caller]
fn check(source: &str, expected: &str) {
    check_files(file(source), expected);
}

/// One line for each of `1..=count`.
fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|n| line(n, n - 1) + "\n").collect()
}

/// A kernel whose signature holds `length`.
fn with_length(length: &str) -> String {
    format!("kernel void k(global int (*p)[{length}]) {{}}")
}

#[test]
fn expansion() {
    let doubling = lines(60, |n, previous| {
        format!("#define M{n} M{previous} M{previous}")
    });
    check(&format!("{doubling}M60"), "limit of 4000000 tokens");
    assert!(
        read(file(&doubling)).errors.is_empty(),
        "a macro that is not used costs nothing"
    );
    for twice in ["x x", "J(x, x)", "S(x x)"] {
        let calls = format!("{}a{}", "D(".repeat(60), ")".repeat(60));
        check(
            &format!("#define J(a, b) a##b\n#define S(a) #a\n#define D(x) {twice}\n{calls}"),
            "limit of 4000000 tokens",
        );
    }
}

#[test]
fn nesting() {
    let nest = |open: &str, inner: &str, close: &str, depth: usize| {
        format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
    };
    let expressions = [
        ("(", ")"),
        ("- ", ""),
        ("(int)", ""),
        ("1 ? 1 : ", ""),
        ("sizeof(char[", "])"),
        ("f(", ")"),
        ("(int){", "}"),
        ("sizeof(enum { E = ", "})"),
    ];
    for (open, close) in expressions {
        check(
            &with_length(&nest(open, "1", close, 20_000)),
            "limit of 256",
        );
    }
    check(&with_length(&nest("(", "1", ")", 100_000)), "limit of 256");
    check(
        &format!("#if {}\n#endif", nest("(", "1", ")", 100_000)),
        "limit of 256",
    );
    check(
        &format!("kernel void k(int {}) {{}}", nest("(", "n", ")", 1000)),
        "limit of 256",
    );
    check(
        &format!("kernel void k(int {}n) {{}}", "*".repeat(1000)),
        "limit of 256",
    );
    check(
        &format!(
            "kernel void k({}) {{}}",
            nest("struct { ", "int n;", "} s;", 1000)
        ),
        "limit of 256",
    );
    check(
        &format!("kernel void k({}) {{}}", nest("int f(", "", ")", 1000)),
        "limit of 256",
    );
    check(&nest("#if 1\n", "", "#endif\n", 1000), "limit of 256");
    check(
        &format!("#define F(x) x\n{}", nest("F(", "1", ")", 300)),
        "limit of 256",
    );
    assert!(
        read(file(&with_length(&nest("(", "1", ")", 250))))
            .errors
            .is_empty()
    );
}

#[test]
fn long_chains() {
    let sum = |terms: usize| with_length(&vec!["1"; terms].join(" + "));
    assert!(read(file(&sum(limits::EXPRESSION_DEPTH))).errors.is_empty());
    check(&sum(limits::EXPRESSION_DEPTH + 1), "limit of 1024");
    let aliases = lines(20_000, |n, previous| format!("typedef T{previous} T{n};"));
    assert!(
        read(file(&format!(
            "typedef int T0; {aliases} kernel void k(T20000 t) {{}}"
        )))
        .errors
        .is_empty()
    );
}

#[test]
fn types() {
    let chain = |count, members: &str| {
        let typedefs = lines(count, |n, previous| {
            format!("typedef struct {{ T{previous} {members}; }} T{n};")
        });
        format!("typedef int T0; {typedefs} kernel void k(global T{count} *t) {{}}")
    };
    assert!(read(file(&chain(250, "a"))).errors.is_empty());
    check(&chain(1000, "a"), "limit of 256");
    check(&chain(60, "a, b"), "limit of 1024 GiB");
    check(&with_length("0xffffffffffffffff"), "limit of 1024 GiB");
}

#[test]
fn files() {
    check("#include \"main.cl\"\n#include \"main.cl\"", "limit of 64");
    check(&" ".repeat(limits::FILE_BYTES + 1), "limit of 8 MiB");
    let includes = "#include \"a.h\"\n".repeat(limits::INCLUDES + 1);
    check_files(file(&includes).with("a.h", ""), "limit of 20000");
    check_files(
        file(&includes).with("a.h", format!("/*{}*/", " ".repeat(100_000))),
        "limit of 32 MiB",
    );
}

#[test]
fn errors() {
    let unit = read(file(&lines(100, |n, _| {
        format!("kernel void k{n}(bool b) {{}}")
    })));
    assert_eq!(unit.errors.len(), limits::ERRORS);
}

#[test]
fn counts() {
    check(&"? ;".repeat(limits::SKIPPED + 1), "limit of 10000");
    check(
        &format!(
            "kernel __attribute__(({})) void k() {{}}",
            "unused, ".repeat(65)
        ),
        "limit of 64",
    );
    check(
        &format!(
            "#define F({} last)",
            lines(1024, |n, _| format!("p{n}, \\"))
        ),
        "limit of 1024",
    );
}
