//! What must hold for any input to the front end.

use std::sync::Arc;

use cl_syntax::{
    Guards, Input, Interval, LaunchInput, Memory, Module, Options, Origin, Printed, Prover,
    Sanitizer, Sanitizing, Std, Target, Unit, Verdict, WorkItem,
};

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
        params: vec![("P".into(), cl_syntax::Setting::Number("4".into()))],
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

/// Types, analyses and prints the kernels of `source`, and judges a launch whose values are `size`.
///
/// Nothing may panic, and each printed text must be a program with one kernel.
pub fn check_bodies(source: &str, size: u8) {
    let options = Options {
        std: Std::Cl20,
        ..Options::default()
    };
    let parse =
        |text: &str| cl_syntax::parse(&[Input::text("k.cl", text)], &options, &Memory::default());
    let unit = parse(source);
    if !unit.errors.is_empty() {
        return;
    }
    let launch = |input| {
        Some(match input {
            LaunchInput::WorkItem(WorkItem::GlobalId | WorkItem::LocalId, _) => Interval::new(0, 3),
            LaunchInput::WorkItem(WorkItem::GlobalSize | WorkItem::LocalSize, _) => {
                Interval::point(4)
            }
            LaunchInput::WorkItem(WorkItem::Groups | WorkItem::Dimensions, _) => Interval::point(1),
            LaunchInput::WorkItem(..) => Interval::point(0),
            _ => Interval::point(size.into()),
        })
    };
    let mut module = Module::new(unit);
    let mut target = Target {
        is_gpu: size & 1 == 1,
        loads_late: size & 2 == 2,
        state: module.state().ok().map(Arc::new),
        ..Target::default()
    };
    for kernel in module.map_kernels(|_, kernel| kernel).into_iter().flatten() {
        if kernel.has_state() && target.state.is_none() {
            continue;
        }
        let kernel = Arc::new(kernel);
        let prover = Prover::new(kernel.clone());
        let guards = match prover.judge(launch) {
            Verdict::Usual => prover.usual().clone(),
            Verdict::Guarded(guards) => guards,
            Verdict::Refused(violation) => {
                assert!(violation.foreseen().contains("k.cl"));
                Guards::all()
            }
        };
        target.sanitizing = (size & 4 == 4).then(|| Sanitizing {
            plan: Arc::new(Sanitizer::new(&kernel, false)),
            fits_local: size & 8 == 8,
        });
        let text = Printed::new(kernel, &target, &guards).text;
        let again = parse(&text);
        let is_limit = again
            .errors
            .iter()
            .any(|error| error.message.contains("limit"));
        assert!(
            is_limit || (again.errors.is_empty() && again.kernels.len() == 1),
            "{source}\n{text}"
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
