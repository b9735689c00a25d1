//! Makes cases of other projects' kernels: each as it is, and without each of its barriers in turn.
//!
//! `launches.txt` lists them. Their text comes from Debian's packages.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use cl_syntax::{Input, Memory, Module, Options};

use crate::case::{Case, Origin};

const BARRIER: &str = "barrier";

/// The cases of the kernels whose names, such as `ufo.cumsum`, are `chosen`. The error says which
/// package cannot be had.
pub fn cases(chosen: impl Fn(&str) -> bool) -> Result<Vec<Case>, String> {
    let (mut folders, mut cases) = (BTreeMap::new(), Vec::new());
    let mut sources = Vec::new();
    let list = include_str!("../launches.txt").replace("\\\n", " ");
    for line in list.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            [] | ["#", ..] => {}
            ["project", project, package, folder] => {
                folders.insert(project, (package, folder));
            }
            ["source", ref words @ ..] => sources = words.to_vec(),
            ref words => {
                let (project, _) = sources.last().unwrap().split_once('/').unwrap();
                let name = format!("{project}.{}", words[0]);
                if chosen(&name) {
                    let files = sources.iter().map(|word| file(word, &folders));
                    let case = Case {
                        name,
                        origin: Origin::Unchanged,
                        launch: words.join(" "),
                        files: files.collect::<Result<_, _>>()?,
                    };
                    cases.extend(without_barriers(&case));
                    cases.push(case);
                }
            }
        }
    }
    Ok(cases)
}

/// The name and text of `PROJECT/FILE`, or of the macro `NAME=VALUE`.
fn file(word: &str, folders: &BTreeMap<&str, (&str, &str)>) -> Result<(String, String), String> {
    if let Some((name, value)) = word.split_once('=') {
        return Ok((name.into(), format!("#define {name} {value}")));
    }
    let (project, name) = word.split_once('/').unwrap();
    let (package, folder) = folders[project];
    let path = cl_packages::unpack(package)?.join(folder).join(name);
    let bytes = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    // The list names the headers too. Blank lines keep the numbers of the others.
    let text = String::from_utf8_lossy(&bytes);
    let lines = (text.lines()).map(|line| {
        if line.starts_with("#include") {
            ""
        } else {
            line
        }
    });
    Ok((name.into(), Vec::from_iter(lines).join("\n")))
}

/// A case for each barrier of the kernel and of the functions that it calls.
fn without_barriers(whole: &Case) -> Vec<Case> {
    assert!(is_typed(whole), "`{}` has no safe launch", whole.name);
    let mut cases = Vec::new();
    for (position, (file, text)) in whole.files.iter().enumerate() {
        for call in barriers(text) {
            let replaced = |with: &str| {
                let mut case = whole.clone();
                case.files[position].1.replace_range(call.clone(), with);
                case
            };
            // Only what the kernel reaches is typed, so this tells whether it is the kernel's.
            if !is_typed(&replaced("undeclared_function()")) {
                let line = text[..call.start].matches('\n').count() + 1;
                let stem = file.rsplit('/').next().unwrap().trim_end_matches(".cl");
                cases.push(Case {
                    name: format!("{}-{stem}-{line}", whole.name),
                    origin: Origin::Without(whole.name.clone()),
                    ..replaced("(void)0")
                });
            }
        }
    }
    assert!(!cases.is_empty(), "`{}` has no barrier", whole.name);
    cases
}

/// What looks like a call of `barrier`, even in a comment.
fn barriers(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(BARRIER).filter_map(|(start, _)| {
        let rest = &text[start + BARRIER.len()..];
        let is_call = rest.trim_start().starts_with('(');
        is_call.then_some(start..start + BARRIER.len() + rest.find(')')? + 1)
    })
}

/// Whether our front end can type the case's kernel.
fn is_typed(case: &Case) -> bool {
    let inputs = Vec::from_iter((case.files.iter()).map(|(name, text)| Input::text(name, text)));
    let unit = cl_syntax::parse(&inputs, &Options::default(), &Memory::default());
    if let Some(error) = unit.errors.first() {
        panic!("{}: {}", case.name, error.render(&unit.sources));
    }
    let mut names = unit.kernels.iter().map(|kernel| &unit[kernel.name]);
    let index = names.position(|name| name == case.kernel());
    let index = index.unwrap_or_else(|| panic!("`{}` is not in its source", case.name));
    Module::new(unit).kernel(index).is_ok()
}
