//! What must hold for any input to the front end.

use cl_syntax::{Define, Input, Memory, Options, Origin, Std, Unit};

/// Reads `bytes` as `main.cl`, `a.h` and `b.h`, which are parted by the byte 1.
///
/// Nothing may panic, every error must render, and the embedded text must give the same kernels.
pub fn check(bytes: &[u8]) {
    let files = ["main.cl", "a.h", "b.h"]
        .into_iter()
        .zip(bytes.split(|&byte| byte == 1));
    let files = files.fold(Memory::default(), |files, (name, text)| {
        files.with(name, text)
    });
    let options = Options {
        std: Std::Cl20,
        params: vec![Define::new("P", "4")],
        ..Options::default()
    };
    let unit = cl_syntax::parse(&[Input::File("main.cl".into())], &options, &files);
    for error in unit
        .errors
        .iter()
        .chain(unit.skipped.iter().map(|skipped| &skipped.error).take(20))
    {
        assert!(error.render(&unit.sources).starts_with(&error.message));
    }
    if !unit.errors.is_empty() {
        return;
    }

    let embedded = unit.embed();
    assert!(embedded.text.ends_with('\n') && !embedded.text.contains(['\0', '\r']));
    // The `;` keeps the text from being taken for a raw string once more.
    let source = format!(";\n{}", &embedded.text[..embedded.source_len]);
    let mentions_position = ["__LINE__", "__FILE__"]
        .iter()
        .any(|name| source.contains(name));
    if !mentions_position {
        let again = cl_syntax::parse(
            &[Input::text("embedded", &source)],
            &options,
            &Memory::default(),
        );
        let is_limit = again
            .errors
            .iter()
            .any(|error| error.message.contains("limit"));
        assert!(
            is_limit || spellings(&again).get(1..) == Some(&spellings(&unit)),
            "{source}\n{:?}",
            again.errors
        );
    }
}

fn spellings(unit: &Unit) -> Vec<&str> {
    let spelling = |token: &cl_syntax::Token| {
        if token.origin == Origin::Device {
            ""
        } else {
            token.spelling(&unit.symbols)
        }
    };
    unit.tokens.iter().map(spelling).collect()
}

/// Turns each byte into one of `words`, so that most inputs get past the lexer.
pub fn spell(bytes: &[u8], words: &[&str]) -> Vec<u8> {
    bytes
        .iter()
        .flat_map(|&byte| [words[usize::from(byte) % words.len()], " "])
        .collect::<String>()
        .into_bytes()
}
