//! The front end from outside: each test is a source, and the text that describes what was read.

mod constants;
mod declarations;
mod embedding;
mod encodings;
mod errors;
mod limits;
mod preprocessor;

use std::fmt::Write;

use cl_syntax::{Input, Memory, Options, TypeKind, Unit};
use expect_test::Expect;

/// Reads `main.cl` among `files`, with the param `TILE` as 16 and the folder `inc` for headers.
fn read(files: &Memory) -> Unit {
    let options = Options {
        params: vec![("TILE".into(), cl_syntax::Setting::Number("16".into()))],
        include_dirs: vec!["inc".into()],
        ..Options::default()
    };
    cl_syntax::parse(&[Input::File("main.cl".into())], &options, files)
}

fn parse(source: &str) -> Unit {
    read(&Memory::default().with("main.cl", source))
}

#[track_caller]
fn check(source: &str, expected: Expect) {
    expected.assert_eq(&dump(&parse(source)));
}

/// The errors if there are any, or else the kernels, records and constants.
fn dump(unit: &Unit) -> String {
    let mut out = String::new();
    for error in &unit.errors {
        writeln!(out, "error: {}", error.render(&unit.sources)).unwrap();
    }
    if !out.is_empty() {
        return out;
    }
    let note = |doc: &str| {
        if doc.is_empty() {
            String::new()
        } else {
            format!(" // {doc:?}")
        }
    };
    for kernel in &unit.kernels {
        let params = kernel
            .params
            .iter()
            .map(|param| format!("{}: {}", &unit[param.name], unit.type_name(param.ty)));
        let group = kernel
            .work_group_size
            .map(|sides| format!(" in {:?}", sides.map(|side| side.value)));
        let params = params.collect::<Vec<_>>().join(", ");
        writeln!(
            out,
            "{}({params}){}{}",
            &unit[kernel.name],
            group.unwrap_or_default(),
            note(&kernel.doc)
        )
        .unwrap();
    }
    for id in unit.types.records() {
        let (record, name) = (&unit.types[id], unit.type_name(TypeKind::Record(id).into()));
        let Some(layout) = record.layout else {
            continue;
        };
        writeln!(
            out,
            "{name}: {} bytes, aligned to {}{}",
            layout.size,
            layout.align,
            note(&record.doc)
        )
        .unwrap();
        for field in &record.fields {
            let name = field.name.map_or("_", |name| &unit[name]);
            writeln!(
                out,
                "  {} {name}: {}{}",
                field.offset,
                unit.type_name(field.ty),
                note(&field.doc)
            )
            .unwrap();
        }
    }
    for enumerator in unit.enumerators.iter().map(|&id| &unit.types[id]) {
        writeln!(
            out,
            "{} = {}{}",
            &unit[enumerator.name],
            enumerator.value,
            note(&enumerator.doc)
        )
        .unwrap();
    }
    for constant in &unit.constants {
        let (value, varies) = (
            constant.value,
            if constant.value.varies {
                " (varies)"
            } else {
                ""
            },
        );
        writeln!(
            out,
            "{}: {} = {}{varies}{}",
            &unit[constant.name],
            value.ty.name(),
            value.number,
            note(&constant.doc)
        )
        .unwrap();
    }
    for skipped in &unit.skipped {
        writeln!(out, "skipped: {}", skipped.error.message).unwrap();
    }
    out
}
