//! The mistakes that we find in bodies: none in real files, and most of clang's once those are mutated.
//!
//! Run with `--nocapture` for the figures, and with `MISSES=1` to see what only clang finds.

#[path = "../../../../cl-syntax/tests/mistakes/cases.rs"]
mod cases;

use std::collections::BTreeMap;

use cl_corpus::{Clang, Sample, in_parallel};
use cl_syntax::{Disk, Input, Module, Options, Unit};

use crate::mutate::Original;

/// A clang for 32-bit addresses, to which the errors that older versions lack are warnings.
const LENIENT: [&str; 3] = ["-target", "spir", "-Wno-int-conversion"];

/// Kinds of clang's errors, each with parts of its messages. The first that matches counts.
#[rustfmt::skip]
const KINDS: [(&str, &[&str]); 9] = [
    ("undeclared name", &["undeclared", "unknown type name", "implicit declaration"]),
    ("member or swizzle", &["member", "vector component"]),
    ("call", &["matching function", "ambiguous", "arguments to", "called object"]),
    ("address space", &["address space", "non-kernel function"]),
    ("assignment", &["assignable", "cannot assign", "read-only"]),
    ("conversion", &["incompatible", "convert", "conversion", "cast", "vector init"]),
    ("operand", &["operand", "subscript", "argument type", "is required", "requires"]),
    ("syntax", &["expected", "extraneous", "cannot combine"]),
    ("other", &[""]),
];

/// What fails the module, rendered.
fn compile_errors(unit: Unit) -> String {
    if !unit.errors.is_empty() {
        return crate::errors(&unit);
    }
    let mut module = Module::new(unit);
    let mistakes = module.mistakes().into_iter();
    mistakes
        .map(|mistake| mistake.render(&module.unit().sources) + "\n")
        .collect()
}

fn all_samples() -> Option<[Vec<Sample>; 2]> {
    Some([
        cl_corpus::application_samples()?,
        cl_corpus::samples("piglit")?,
    ])
}

#[test]
fn no_real_file_has_a_mistake() {
    let Some(samples) = all_samples().map(|samples| samples.concat()) else {
        return;
    };
    let found = in_parallel(&samples, |sample| {
        let unit = sample.parse();
        unit.errors.is_empty().then(|| compile_errors(unit))
    });
    let found = Vec::from_iter(found.into_iter().flatten());
    assert_eq!(found.concat(), "");
    assert!(found.len() >= 600, "only {} files were read", found.len());
    println!("{} files have no mistake", found.len());
}

#[test]
fn clang_agrees_with_the_front_ends_own_cases() {
    let Some(clang) = Clang::find() else {
        return;
    };
    let verdicts = |cases: &[cases::Case]| {
        in_parallel(cases, |case| {
            let options = [&["-w", "-DTILE=16"], case.flags.as_slice()].concat();
            let lenient = [&options, &LENIENT[..]].concat();
            let strict = clang.check(&case.source, &options);
            (
                case.text,
                strict.or_else(|_| clang.check(&case.source, &lenient)),
            )
        })
    };
    let mut wrong = String::new();
    for (text, verdict) in verdicts(&cases::rejected()) {
        wrong.extend(verdict.ok().map(|()| format!("clang accepts {text}\n")));
    }
    for (text, verdict) in verdicts(&cases::accepted()) {
        wrong.extend(
            verdict
                .err()
                .map(|log| format!("clang rejects {text}\n{log}")),
        );
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Caught,
    /// clang does not know a name that we leave to vendors.
    Vendors,
    /// The lenient clang accepts it.
    Disputed,
    Missed,
}

/// Whether clang's `error` is about a call of an unknown function, or a name in capitals or a
/// reserved one. `log` goes on with the line, and the caret below it.
fn is_left_to_vendors(error: &str, log: &str) -> bool {
    let name = error.split('\'').nth(1).unwrap_or("");
    let is_unknown = KINDS[0].1.iter().any(|part| error.contains(part));
    let line = log.lines().nth(1).unwrap_or("").replace(' ', "");
    is_unknown
        && (line.contains(&format!("{name}("))
            || error.contains("implicit declaration")
            || name == name.to_uppercase()
            || name.starts_with('_')
            || name.ends_with("_t"))
}

/// Reads one mutant of a sample. If clang rejects it, returns the kind of error and what we made of it.
fn trial(
    clang: &Clang,
    (sample, original): &(&Sample, Original),
    seed: u64,
) -> Result<Option<(&'static str, Verdict)>, String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mutant = std::iter::repeat_with(|| original.mutate(&mut rng))
        .flatten()
        .next()
        .unwrap();
    let folder = sample.path.parent().unwrap();
    let options = Options {
        root: folder.into(),
        ..Options::default()
    };
    let inputs = [Input::text("mutant.cl", &mutant.text)];
    let ours = compile_errors(cl_syntax::parse(&inputs, &options, &Disk));

    let include = ["-w", "-I", folder.to_str().unwrap()];
    let place = format!("seed {seed}, {}, {}", sample.path.display(), mutant.edit);
    let logs = (clang.check(&mutant.text, &include).err()).map(|log| {
        (
            log,
            clang
                .check(&mutant.text, &[include, LENIENT].concat())
                .is_ok(),
        )
    });
    if !ours.is_empty() && logs.as_ref().is_none_or(|&(_, is_disputed)| is_disputed) {
        return Err(format!("{place}\n{ours}\n"));
    }
    let Some((log, is_disputed)) = logs else {
        return Ok(None);
    };
    let log = log
        .split_once("error: ")
        .map_or(log.as_str(), |parts| parts.1);
    let error = log.lines().next().unwrap_or("");
    let is_kind = |kind: &&(_, &[&str])| kind.1.iter().any(|part| error.contains(part));
    let verdict = match ours.is_empty() {
        false => Verdict::Caught,
        true if is_left_to_vendors(error, log) => Verdict::Vendors,
        true if is_disputed => Verdict::Disputed,
        true => Verdict::Missed,
    };
    if verdict == Verdict::Missed && std::env::var_os("MISSES").is_some() {
        println!(
            "missed: {error}\n  {place}\n  {}",
            log.lines().nth(1).unwrap_or("")
        );
    }
    Ok(Some((KINDS.iter().find(is_kind).unwrap().0, verdict)))
}

#[test]
fn mutants_draw_no_false_error_and_most_of_clangs() {
    let (Some(clang), Some(samples)) = (Clang::find(), all_samples()) else {
        return;
    };
    let [applications, piglit] = [0, 1].map(|package| {
        let samples = samples[package].iter();
        Vec::from_iter(samples.filter_map(|sample| Some((sample, Original::new(sample)?))))
    });
    let seeds = Vec::from_iter(crate::seeds(400));
    let trials = in_parallel(&seeds, |&seed| {
        // piglit has most of the files, but they are short and alike.
        let originals = if seed % 4 == 0 {
            &piglit
        } else {
            &applications
        };
        let index = fastrand::Rng::with_seed(!seed).usize(..originals.len());
        trial(&clang, &originals[index], seed)
    });

    let mut kinds: BTreeMap<&str, [usize; 4]> = BTreeMap::new();
    for &(kind, verdict) in trials.iter().flatten().flatten() {
        for kind in [kind, "all"] {
            kinds.entry(kind).or_default()[verdict as usize] += 1;
        }
    }
    println!("{} mutants", seeds.len());
    println!("clang's first error  rejected  caught  share  vendors'  disputed  missed");
    for (kind, counts @ [caught, vendors, disputed, missed]) in &kinds {
        let all: usize = counts.iter().sum();
        let share = 100.0 * *caught as f64 / all as f64;
        println!("{kind:20} {all:8} {caught:7} {share:5.1}% {vendors:9} {disputed:9} {missed:7}");
    }
    let false_errors = String::from_iter(trials.into_iter().filter_map(Result::err));
    assert!(false_errors.is_empty(), "clang accepts:\n{false_errors}");
    let (caught, all) = (kinds["all"][0], kinds["all"].iter().sum::<usize>());
    assert!(all * 2 >= seeds.len(), "clang rejects only {all} mutants");
    assert!(caught * 100 >= all * 85, "{caught} of {all} are caught");
}
