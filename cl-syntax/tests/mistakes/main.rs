//! What every compiler must reject in a body, and what some compiler accepts.

mod cases;

use std::fmt::Write;

use cl_syntax::{Diagnostic, Input, Memory, Module, Options, Std, limits};

/// Reads `source` in the version that clang's `flags` ask for.
#[track_caller]
fn module(source: &str, flags: &[&str]) -> Module {
    let std = flags
        .iter()
        .find_map(|flag| Std::from_name(flag.strip_prefix("-cl-std=")?));
    let options = Options {
        params: vec![("TILE".into(), cl_syntax::Setting::Number("16".into()))],
        std: std.unwrap_or_default(),
        ..Options::default()
    };
    let unit = cl_syntax::parse(&[Input::text("k.cl", source)], &options, &Memory::default());
    assert_eq!(unit.errors, [], "{source}");
    Module::new(unit)
}

fn messages(source: &str) -> Vec<String> {
    let mistakes = module(source, &[]).mistakes().into_iter();
    mistakes.map(|mistake| mistake.message).collect()
}

#[test]
fn each_mistake_gets_one_error_with_its_fix() {
    let (mut report, mut miscounted) = (String::new(), Vec::new());
    for case in cases::rejected() {
        let mut module = module(&case.source, &case.flags);
        let mistakes = module.mistakes();
        writeln!(report, "{}", case.text).unwrap();
        for Diagnostic {
            message, labels, ..
        } in &mistakes
        {
            let (place, fix) = (module.unit().sources.text(labels[0].span), &labels[0].text);
            writeln!(report, "    {message}\n    at `{place}`: {fix}").unwrap();
        }
        miscounted.extend((mistakes.len() != 1).then_some((case.text, mistakes.len())));
    }
    assert!(miscounted.is_empty(), "{miscounted:#?}");
    expect_test::expect_file!["messages.txt"].assert_eq(&report);
}

#[test]
fn what_some_compiler_accepts_is_no_mistake() {
    let mut wrong = String::new();
    for case in cases::accepted() {
        for mistake in module(&case.source, &case.flags).mistakes() {
            writeln!(wrong, "{}\n    {}", case.text, mistake.message).unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_search_goes_on_after_a_mistake() {
    let source = "void unused(void) { int a = first; if (second) a = third; }
        kernel void k(global int *p) { p[0] = fourth p[1] = 0; }";
    let expected = [
        "`first` is not declared",
        "`second` is not declared",
        "`third` is not declared",
        "expected `;`, found `p`",
    ];
    assert_eq!(messages(source), expected);
}

#[test]
fn a_case_without_any_one_of_its_words_causes_no_panic() {
    let mut found = 0;
    for case in cases::accepted() {
        let words = Vec::from_iter(case.source.split(' '));
        let is_own = |&at: &usize| case.text.contains(words[at].trim());
        for at in (0..words.len()).filter(is_own) {
            let source = [&words[..at], &words[at + 1..]].concat().join(" ");
            let inputs = [Input::text("k.cl", &source)];
            let unit = cl_syntax::parse(&inputs, &Options::default(), &Memory::default());
            if unit.errors.is_empty() {
                found += Module::new(unit).mistakes().len();
            }
        }
    }
    assert!(found > 100, "only {found} mistakes were found");
}

#[test]
fn mistakes_stop_at_the_limit() {
    let body = String::from_iter((0..1000).map(|index| format!("p[0] = name{index};")));
    let source = format!("kernel void k(global int *p) {{ {body} }}");
    assert_eq!(messages(&source).len(), limits::ERRORS);
}

#[test]
fn a_name_that_may_be_a_vendors_costs_the_launch_and_gives_the_first_reason() {
    let mut module = module(
        "kernel void k(global int *p) { *p = WARP; *p = lane(); }",
        &[],
    );
    assert_eq!(module.mistakes(), []);
    let refusal = module.refusals().remove(0).unwrap();
    assert_eq!(refusal.message, "`WARP` is not declared");
}
