//! However a file or a header is saved, it reads as the clean one does.

use cl_syntax::{Input, Memory, Options, TokenKind, Unit};
use expect_test::expect;

use crate::{dump, read};

const HEADER: &str =
    "#define ARGS global float *x, \\\n  int n\n// Größe\ntypedef struct { float3 p; } S;\n";
const MAIN: &str = "#include \"my headers/a.h\"\n/* Für alle. */\nkernel void k(ARGS, S s) {}\n";

/// Checks that saving both files with `save` changes neither the model nor the driver's text.
#[track_caller]
fn check(save: impl Fn(&str) -> Vec<u8>) {
    let [clean, saved] = [
        &(|text: &str| text.into()) as &dyn Fn(&str) -> Vec<u8>,
        &save,
    ]
    .map(|save| {
        let unit = read(
            &Memory::default()
                .with("main.cl", save(MAIN))
                .with("my headers/a.h", save(HEADER)),
        );
        let words: Vec<String> = unit
            .embed()
            .text
            .split_whitespace()
            .map(String::from)
            .collect();
        (
            dump(&unit),
            unit.kernels
                .first()
                .map(|kernel| unit.sources.locate(kernel.span).to_string()),
            words,
        )
    });
    assert!(
        clean
            .0
            .starts_with("k(x: global float *, n: int, s: S) // \"Für alle.\"")
    );
    assert_eq!(saved, clean);
}

#[test]
fn line_ends() {
    for end in ["\r\n", "\r", "\r\r\n", " \n", "\t \r\n"] {
        check(|text| text.replace('\n', end).into());
    }
    check(|text| text.trim_end().into());
    check(|text| format!("{text}\u{1a}").into());
    check(|text| format!("{text}\0").into());
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn parse(bytes: impl Into<Vec<u8>>) -> Unit {
    read(&Memory::default().with("main.cl", bytes))
}

#[test]
fn encodings() {
    check(|text| format!("\u{feff}{text}").into());
    for space in ["\u{a0}", "\u{feff}"] {
        check(|text| text.replace("void ", &format!("void{space}")).into());
        check(|text| text.replace('\n', &format!("{space}\n")).into());
    }
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        check(|text| utf16(&format!("\u{feff}{text}"), unit));
    }
}

#[test]
fn a_comment_may_hold_any_bytes() {
    for byte in (0..=255).filter(|byte| !b"\n\r".contains(byte)) {
        let parts: [&[u8]; 4] = [
            b"#define N /* ",
            b" */ \\\n 3 // ",
            b".\n/* ",
            b"\\\n*/\n\nkernel void k() {}",
        ];
        let unit = parse(parts.join(&byte));
        assert_eq!(unit.errors, [], "{byte}");
        assert_eq!(unit.constants[0].value.number.to_string(), "3");
        assert_eq!(unit.kernels.len(), 1);
        assert!(!unit.embed().text.contains('\0'));
    }
}

#[test]
fn a_literal_keeps_its_bytes_in_both_readings() {
    let literal = "\"a\u{a0}b\u{feff}\u{fffd}\u{3000}é表\"";
    let source = format!("constant\u{a0}char s[] = /* \" */ {literal};\u{a0}// '\n");
    let saved = utf16(&format!("\u{feff}{source}"), u16::to_le_bytes);
    for bytes in [source.into_bytes(), saved] {
        let text = parse(bytes).embed().text;
        assert!(text.starts_with(&format!("constant char s[] = /* \" */ {literal}; //")));
        let inputs = [Input::text("embedded", &text)];
        let again = cl_syntax::parse(&inputs, &Options::default(), &Memory::default());
        let mut tokens = again.tokens.iter();
        let string = tokens.find(|token| token.kind == TokenKind::String);
        assert_eq!(string.unwrap().spelling(&again.symbols), literal);
    }
}

#[test]
fn a_continued_literal_keeps_its_spaces() {
    let source = "constant char s[] = \"a\\\n\u{a0}b\u{a0}\";\n";
    assert!(parse(source).embed().text.starts_with(source));
}

#[test]
fn undecodable_bytes_in_code_are_an_error() {
    expect![[r#"
        error: `main.cl` is not valid UTF-8
         --> main.cl:2:25
          |
        2 | constant char s[] = "caf�";
          |                         ^ only a comment may hold bytes of another encoding
          = note: save the file in the encoding UTF-8
    "#]]
    .assert_eq(&dump(&parse(b"// \xe9\nconstant char s[] = \"caf\xe9\";")));
    for source in [
        &b"int gr\xf6\xdfe;"[..],
        b"int\xa0x;",
        b"#define C '\xe9'",
        b"#define S \"// \xe9\"",
        b"/* a */\xe9/* b */",
        b"\xef\xbb\xbf#define S \"\xe9\"",
    ] {
        assert!(dump(&parse(source)).contains("is not valid UTF-8"));
    }
    let lone_surrogate = b"\xff\xfe\"\0\x00\xd8\"\0";
    assert!(dump(&parse(lone_surrogate)).contains("is not valid UTF-16LE"));
    let odd_length = b"\xfe\xff\0;\0";
    assert!(dump(&parse(odd_length)).contains("is not valid UTF-16BE"));
}

#[test]
fn half_a_character_does_not_continue_a_comment() {
    expect![[r#"
        error: `main.cl` is not valid UTF-8
         --> main.cl:1:5
          |
        1 | // �\
          |     ^ this joins the next line to this one, but may be half of a character
          = note: save the file in the encoding UTF-8
    "#]]
    .assert_eq(&dump(&parse(b"// \x95\x5c\r\nint x;")));
    // In the first, the two bytes before the backslash happen to be UTF-8.
    for source in [
        &b"// \x82\xcc\x95\x5c\nint x;"[..],
        b"// \x95\x5c  \nint x;",
    ] {
        assert!(dump(&parse(source)).contains("is not valid UTF-8"));
    }
    for meant in ["// 表\\\nint x;".as_bytes(), b"// \xe9 \\\nint x;"] {
        let unit = parse(meant);
        assert!(unit.errors.is_empty() && unit.variables.is_empty());
    }
}

#[test]
fn utf16_needs_its_mark() {
    expect![[r#"
        error: `main.cl` has a NUL character, as does UTF-16 without a byte order mark
         --> main.cl:1:2
          |
        1 | i n t   x ;
          |  ^ only a comment may hold one
          = note: save the file in the encoding UTF-8
    "#]]
    .assert_eq(&dump(&parse(utf16("int x;", u16::to_le_bytes))));
    for text in [MAIN, "// é\nint x;", "/* 表 */", "\n\nint x;"] {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            assert!(dump(&parse(utf16(text, unit))).contains("UTF-16 without a byte order mark"));
        }
    }
}

#[test]
fn a_header_that_only_the_driver_includes_names_its_encoding() {
    let files = Memory::default()
        .with("main.cl", "#ifdef __clang__\n#include \"a.h\"\n#endif")
        .with("a.h", b"#define S \"\xe9\"");
    let text = read(&files).embed().text;
    assert!(text.contains("`a.h` is not valid UTF-8"), "{text}");
}

#[test]
fn raw_string_wrappers() {
    check(|text| format!("R\"({text})\"").into());
    check(|text| format!("R\"CLC({text})CLC\";\r\n").into());
    check(|text| format!("static const char *source = R\"\"({text})\"\";").into());
    let pieces = "// Licence.\nR\"(\nkernel void a() {}\n)\" // MSVC limits a literal.\nR\"(\nkernel void b() {}\n)\"\n// End.";
    assert_eq!(dump(&crate::parse(pieces)), "a()\nb()\n");
}
