//! Random macros and conditions, compared with `clang -E`.

use cl_corpus::Clang;
use cl_syntax::{Input, Memory, Options};
use fastrand::Rng;

use crate::{pick, relex, spellings};

const OBJECTS: [&str; 4] = ["A", "B", "C", "AB"];
/// Each with its parameters as they are declared and as they are used.
const FUNCTIONS: [(&str, &str, &[&str]); 6] = [
    ("F", "x", &["x"]),
    ("G", "x, y", &["x", "y"]),
    ("FG", "x", &["x"]),
    ("N", "", &[]),
    ("V", "x, ...", &["x", "__VA_ARGS__"]),
    ("W", "rest...", &["rest"]),
];

fn word(rng: &mut Rng, params: &[&'static str]) -> &'static str {
    match rng.u8(..6) {
        0..3 if !params.is_empty() => pick(rng, params),
        0 | 3 => pick(rng, &OBJECTS),
        4 => pick(rng, &FUNCTIONS).0,
        _ => pick(rng, &["p", "q", "1", "23"]),
    }
}

/// Tokens whose parentheses match. `params` is `None` outside a function-like macro.
fn tokens(rng: &mut Rng, params: Option<&[&'static str]>, depth: u32) -> String {
    let names = params.unwrap_or_default();
    let mut text = String::new();
    for _ in 0..rng.u8(..4) {
        text += &match rng.u8(..14) {
            0..4 if depth > 0 => {
                let (name, declared, used) = pick(rng, &FUNCTIONS);
                let count = if declared.ends_with("...") {
                    rng.usize(1..4)
                } else {
                    used.len()
                };
                let arguments: Vec<String> =
                    (0..count).map(|_| tokens(rng, params, depth - 1)).collect();
                format!("{name}({})", arguments.join(","))
            }
            4 if depth > 0 => format!("({})", tokens(rng, params, depth - 1)),
            5 if !names.is_empty() => format!("#{}", pick(rng, names)),
            6 if params.is_some() => format!("{} ## {}", word(rng, names), word(rng, names)),
            7 if names.contains(&"__VA_ARGS__") => pick(
                rng,
                &[
                    "(x , ## __VA_ARGS__)",
                    "__VA_OPT__(q x)",
                    "p ## __VA_OPT__(x)",
                ],
            )
            .into(),
            8 => pick(
                rng,
                &["+", "-", "\"a\\n\"", "'\"'", "1.5e+3", "/**/", "\\\n"],
            )
            .into(),
            _ => word(rng, names).into(),
        };
        text.push(' ');
    }
    text
}

fn condition(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        let leaves = [
            "0",
            "1",
            "2",
            "7",
            "3u",
            "0x10",
            "010",
            "'a'",
            "0xffffffffffffffff",
            "defined A",
            "defined(F)",
            "unset",
            "true",
        ];
        return pick(rng, &leaves).into();
    }
    let [a, b, c] = [(); 3].map(|()| {
        let depth = rng.u32(..depth);
        condition(rng, depth)
    });
    match rng.u8(..8) {
        0 => format!("{} {a}", pick(rng, &["-", "!", "~", "+"])),
        1 => format!("({a} ? {b} : {c})"),
        2 => format!("({a} {} {})", pick(rng, &["<<", ">>"]), rng.u8(..70)),
        3 => format!("({a})"),
        _ => format!(
            "{a} {} {b}",
            pick(
                rng,
                &[
                    "+", "-", "*", "/", "%", "<", ">=", "==", "!=", "&", "|", "^", "&&", "||"
                ]
            )
        ),
    }
}

fn program(rng: &mut Rng) -> String {
    let mut text = String::new();
    for name in OBJECTS {
        text += &format!("#define {name} {}\n", tokens(rng, None, 1));
    }
    for (name, declared, used) in FUNCTIONS {
        text += &format!(
            "#define {name}({declared}) {}\n",
            tokens(rng, Some(used), 1)
        );
    }
    for _ in 0..4 {
        let [yes, no] = [(); 2].map(|()| tokens(rng, None, 3));
        text += &format!(
            "#if {}\n{yes} yes\n#elif {}\n{no} no\n#endif\n",
            condition(rng, 3),
            condition(rng, 2)
        );
        if rng.u8(..4) == 0 {
            text += &format!("#undef {}\n", pick(rng, &["A", "B", "F", "G"]));
        }
    }
    let names = OBJECTS.into_iter().chain(FUNCTIONS.map(|(name, ..)| name));
    text + &names
        .map(|name| format!("#undef {name}\n"))
        .collect::<String>()
}

/// Our tokens, unless the preprocessor finds a mistake.
fn preprocess(source: &str) -> Option<Vec<String>> {
    let unit = cl_syntax::parse(
        &[Input::text("main.cl", source)],
        &Options::default(),
        &Memory::default(),
    );
    unit.errors.is_empty().then(|| spellings(&unit))
}

#[test]
fn random_macros_expand_as_in_clang() {
    let Some(clang) = Clang::find() else { return };
    let programs = crate::seeds(1000).map(|seed| program(&mut Rng::with_seed(seed)));
    let (valid, invalid): (Vec<_>, Vec<_>) = programs
        .map(|source| (preprocess(&source), source))
        .partition(|(ours, _)| ours.is_some());
    println!(
        "{} programs are valid, and {} are not",
        valid.len(),
        invalid.len()
    );
    assert!(valid.len() > invalid.len());

    let joined: String = valid
        .iter()
        .map(|(_, source)| format!("{source}NEXT\n"))
        .collect();
    let theirs = clang
        .preprocess(&joined, &[])
        .unwrap_or_else(|log| panic!("{log}"));
    assert_eq!(theirs.matches("NEXT").count(), valid.len());
    for ((ours, source), theirs) in valid.iter().zip(theirs.split("NEXT")) {
        // Where an expansion is empty, the standard leaves the spaces in a string open.
        let tight = |tokens: &[String]| {
            tokens
                .iter()
                .map(|token| token.replace(' ', ""))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            ours.as_deref().map(tight),
            Some(tight(&relex(theirs))),
            "{source}"
        );
    }
    for (_, source) in invalid.iter().take(invalid.len() / 10) {
        assert!(
            clang.preprocess(source, &[]).is_err(),
            "only we reject\n{source}"
        );
    }
}
