//! However a file or a header is saved, it reads as the clean one does.

use cl_syntax::Memory;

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

#[test]
fn encodings() {
    check(|text| format!("\u{feff}{text}").into());
    check(|text| text.chars().map(|c| c as u8).collect());
    check(|text| text.replace("void ", "void\u{a0}").into());
    for bom in ["\u{feff}", ""] {
        check(|text| {
            format!("{bom}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        });
        check(|text| {
            format!("{bom}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        });
    }
}

#[test]
fn raw_string_wrappers() {
    check(|text| format!("R\"({text})\"").into());
    check(|text| format!("R\"CLC({text})CLC\";\r\n").into());
    check(|text| format!("static const char *source = R\"\"({text})\"\";").into());
    let pieces = "// Licence.\nR\"(\nkernel void a() {}\n)\" // MSVC limits a literal.\nR\"(\nkernel void b() {}\n)\"\n// End.";
    assert_eq!(dump(&crate::parse(pieces)), "a()\nb()\n");
}
