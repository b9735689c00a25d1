//! Random trees of headers, under random macros of the driver.
//!
//! The embedded text must mean what the files do on every driver, and a driver that confirms our
//! assumptions must read our tokens.

use cl_corpus::Clang;
use cl_syntax::Options;
use fastrand::Rng;

use crate::{pick, relex};

const HEADERS: usize = 4;
const DRIVER: [&str; 3] = ["X", "Y", "Z"];
const NAMES: [&str; 5] = ["X", "Y", "Z", "P", "Q"];

/// Lines for the file `index`, which includes only later ones unless they are guarded.
fn lines(rng: &mut Rng, index: usize, guarded: &[bool], depth: u32) -> String {
    let mut text = String::new();
    for _ in 0..rng.u8(1..5) {
        let (name, other, target) = (pick(rng, &NAMES), pick(rng, &NAMES), rng.usize(1..=HEADERS));
        text += &match rng.u8(..10) {
            0..3 if depth > 0 => {
                let tests = [
                    format!("ifdef {name}"),
                    format!("ifndef {name}"),
                    format!("if {name} > 1 || defined {other}"),
                    "if 0".into(),
                ];
                let mut group = format!(
                    "#{}\n{}",
                    tests[rng.usize(..4)],
                    lines(rng, index, guarded, depth - 1)
                );
                for arm in [format!("#elif {other} == 2\n"), "#else\n".into()] {
                    if rng.bool() {
                        group += &(arm + &lines(rng, index, guarded, depth - 1));
                    }
                }
                group + "#endif\n"
            }
            3..6 if target > index || guarded[target] => {
                format!("#include \"{target}.h\" /* a\n comment */\n")
            }
            6 => format!("#undef {name}\n#define {name} {}\n", rng.u8(1..4)),
            7 => format!("#undef {name}\n"),
            8 => format!("#if __has_include(\"{}.h\")\nfound\n#endif\n", target * 2),
            _ => format!("t{}\n", rng.u16(..)),
        };
    }
    text
}

#[test]
fn embedded_text_means_what_the_files_do() {
    let Some(clang) = Clang::find() else { return };
    let (mut confirmed, mut refuted) = (0, 0);
    for seed in crate::seeds(25) {
        let (rng, root) = (&mut Rng::with_seed(seed), crate::scratch("headers"));
        let guarded: Vec<bool> = (0..=HEADERS).map(|_| rng.u8(..3) > 0).collect();
        for index in 1..=HEADERS {
            let body = lines(rng, index, &guarded, 2);
            let text = match (guarded[index], rng.bool()) {
                (true, true) => format!("#pragma once\n{body}"),
                (true, false) => format!("#ifndef H{index}\n#define H{index}\n{body}#endif"),
                (false, _) => body,
            };
            std::fs::write(root.join(format!("{index}.h")), text).unwrap();
        }
        let source = lines(rng, 0, &guarded, 2) + &lines(rng, 0, &guarded, 2);
        let folder = format!("-I{}", root.display());
        let unit = crate::parse_with(
            &source,
            &Options {
                root,
                ..Options::default()
            },
        );
        let probe = |conditional: &cl_syntax::Conditional| {
            format!("#if !({})\nREFUTED\n#endif\n", conditional.assumption)
        };
        let embedded = unit.embed();
        let embedded = unit.conditionals.iter().map(probe).collect::<String>()
            + &embedded.text[..embedded.source_len];

        for _ in 0..3 {
            let values = DRIVER
                .map(|name| (name, rng.u8(1..10)))
                .into_iter()
                .filter(|&(_, value)| value < 4);
            let defines: Vec<String> = values
                .map(|(name, value)| format!("-D{name}={value}"))
                .collect();
            let defines: Vec<&str> = defines.iter().map(String::as_str).collect();
            let files = relex(
                &clang
                    .preprocess(&source, &[&defines[..], &[&folder]].concat())
                    .unwrap(),
            );
            let output = clang
                .preprocess(&embedded, &defines)
                .unwrap_or_else(|log| panic!("seed {seed}: {log}"));
            assert_eq!(
                relex(&output.replace("REFUTED", "")),
                files,
                "seed {seed} with {defines:?}"
            );
            if output.contains("REFUTED") {
                refuted += 1;
            } else {
                confirmed += 1;
                assert_eq!(
                    crate::spellings(&unit),
                    files,
                    "seed {seed} with {defines:?}"
                );
            }
        }
    }
    assert!(
        confirmed > 10 && refuted > 10,
        "{confirmed} confirmed and {refuted} refuted"
    );
}
