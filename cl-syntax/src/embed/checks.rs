//! Writes the checks by which the driver confirms our view of each kernel.
//!
//! A redeclared prototype fails if the signature differs, and an array of negative size if a
//! layout does. Each check has a line to itself, so a build log's line number identifies it.
//! Invariant: if the text builds, each of our kernels is absent or takes what we think it does.

use std::collections::{BTreeMap, BTreeSet};

use super::guards::{guards, name_position, suspects, within};
use super::{Check, PREFIX, all_taken};
use crate::lex::symbol::Symbol;
use crate::model::types::{Param, Qualifiers, RecordId, Scalar, Type, TypeKind};
use crate::model::unit::{Kernel, Unit};
use crate::source::Span;

/// The checks, with lines counted from 0.
#[derive(Default)]
pub(super) struct Checks {
    pub(super) text: String,
    pub(super) checks: Vec<Check>,
    /// The conditionals whose markers the text tests.
    pub(super) markers: BTreeSet<usize>,
    /// The macros that the text pops, which must be pushed before the source.
    pub(super) restored: Vec<Symbol>,
}

pub(super) fn write(unit: &Unit) -> Checks {
    let mut writer = Writer {
        unit,
        out: Checks::default(),
        lines: 0,
        checked: BTreeSet::new(),
        declared: BTreeMap::new(),
    };
    writer.constants();
    let (start, early) = (writer.out.text.len(), writer.out.checks.len());
    for kernel in &unit.kernels {
        writer.kernel(kernel);
    }
    writer.hidden_enumerators();
    let mut out = writer.out;
    let late = &out.text[start..];

    let mut prelude = String::new();
    for (name, restore) in macros_in_the_way(unit, late, &writer.declared) {
        prelude += &format!("#undef {}\n", &unit[name]);
        if restore {
            prelude += &format!("#pragma pop_macro(\"{}\")\n", &unit[name]);
            out.restored.push(name);
        }
    }
    prelude += &enable_extensions(|scalar, _| late.contains(scalar.name()));
    let shift = prelude.lines().count() as u32;
    for check in &mut out.checks[early..] {
        check.line += shift;
    }
    out.text.insert_str(start, &prelude);
    out
}

/// The lines that enable each type that `is_needed`, on a device that has its extension.
pub(super) fn enable_extensions(is_needed: impl Fn(Scalar, &str) -> bool) -> String {
    let needed = EXTENSIONS
        .iter()
        .filter(|(scalar, name)| is_needed(*scalar, name));
    needed
        .map(|(_, name)| {
            format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n#endif\n")
        })
        .collect()
}

/// The source's macros that would rewrite `text`, and whether to bring back the driver's own.
///
/// PoCL renames `max` and its like with macros, even in a member's name. A check must see the
/// same renaming as the declaration did: none, only if the source had taken over the name by then.
fn macros_in_the_way(
    unit: &Unit,
    text: &str,
    declared: &BTreeMap<Symbol, usize>,
) -> Vec<(Symbol, bool)> {
    let mut pending = unit.plan.macros.clone();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
    let names = words
        .filter(|word| !word.is_empty() && !word.starts_with("cl_khr_"))
        .filter_map(|word| unit.symbols.get(word));
    let in_the_way = |name: Symbol| {
        let taken_over = pending.slot(name).take()?;
        let is_renamed = declared
            .get(&name)
            .zip(taken_over)
            .is_none_or(|(&declared, from)| declared < from);
        Some((name, is_renamed))
    };
    names.filter_map(in_the_way).collect()
}

/// The types that only some devices have.
const EXTENSIONS: [(Scalar, &str); 2] = [
    (Scalar::Double, "cl_khr_fp64"),
    (Scalar::Half, "cl_khr_fp16"),
];

pub(super) struct Writer<'a> {
    pub(super) unit: &'a Unit,
    pub(super) out: Checks,
    lines: u32,
    /// The types whose layout is already checked on every device.
    checked: BTreeSet<String>,
    /// Where the names that the checks use are declared, among the tokens.
    pub(super) declared: BTreeMap<Symbol, usize>,
}

/// A parameter that checks are being written for.
#[derive(Clone, Copy)]
struct Subject<'a> {
    kernel: &'a Kernel,
    param: &'a Param,
}

impl Writer<'_> {
    pub(super) fn line(&mut self, text: &str) {
        self.out.text.push_str(text);
        self.out.text.push('\n');
        self.lines += 1;
    }

    /// Writes the line that `code` makes of a new identifier.
    pub(super) fn add(
        &mut self,
        subject: &str,
        parameter: Option<&str>,
        message: String,
        code: impl FnOnce(&str) -> String,
    ) {
        let (line, name) = (
            self.lines,
            format!("{PREFIX}check_{}_", self.out.checks.len()),
        );
        self.line(&code(&name));
        self.out.checks.push(Check {
            line,
            name,
            subject: subject.into(),
            parameter: parameter.map(String::from),
            message,
        });
    }

    fn check(
        &mut self,
        kernel: &Kernel,
        param: Option<Symbol>,
        problem: &str,
        code: impl FnOnce(&str) -> String,
    ) {
        let unit = self.unit;
        let subject = param
            .map(|param| format!("parameter `{}` of ", &unit[param]))
            .unwrap_or_default();
        let place = self.place(kernel.span);
        let message = format!(
            "{subject}kernel `{}` ({place}) differs with this device and these params: {problem}",
            &unit[kernel.name]
        );
        self.add(
            &unit[kernel.name],
            param.map(|param| &unit[param]),
            message,
            code,
        );
    }

    pub(super) fn place(&self, span: Span) -> String {
        format!(
            "{}:{}",
            self.unit.sources.file(span).name,
            self.unit.sources.line(span)
        )
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let unit = self.unit;
        let position = name_position(unit, kernel);
        self.declared.insert(kernel.name, position);
        let present = guards(unit, position);
        if present.is_empty() {
            self.spellings(kernel);
            return self.signature(kernel);
        }

        // Where our arm is not taken, the kernel may still exist by another. If all that its
        // signature needs exists, that is checked as usual. If not, it must be absent.
        let (mut needs, mut culprit) = (Vec::new(), None);
        for param in &kernel.params {
            let before = needs.len();
            self.needs(param.ty, true, &mut needs, &mut BTreeSet::new());
            culprit = culprit.or((needs.len() > before).then_some(param));
        }
        needs.sort();
        needs.dedup();
        needs.push("1".into());
        self.out.markers.extend(&present);
        let present = all_taken(&present).join(" && ");
        self.line(&format!("#if {present}"));
        self.spellings(kernel);
        self.line("#endif");
        self.line(&format!("#if ({present}) || ({})", needs.join(" && ")));
        let checked = self.checked.clone();
        self.signature(kernel);
        self.checked = checked;
        if let Some(param) = culprit {
            self.line("#else");
            let problem = format!(
                "`{}` does not exist here, and the kernel is defined without it",
                unit.type_name(param.ty)
            );
            self.check(kernel, Some(param.name), &problem, |name| {
                format!("typedef int {name}, {};", &unit[kernel.name])
            });
        }
        self.line("#endif");
    }

    /// Adds the `#if` terms that hold when the driver can name `ty` and all that it contains.
    fn needs(
        &mut self,
        ty: Type,
        by_value: bool,
        terms: &mut Vec<String>,
        seen: &mut BTreeSet<RecordId>,
    ) {
        let types = &self.unit.types;
        let (name, position) = match ty.kind {
            TypeKind::Pointer(inner) => return self.needs(types[inner], false, terms, seen),
            TypeKind::Array(inner, _) | TypeKind::Pipe(inner) => {
                return self.needs(types[inner], true, terms, seen);
            }
            TypeKind::Scalar(Scalar::Half) if !by_value => return,
            TypeKind::Scalar(own) | TypeKind::Vector(own, _) | TypeKind::Atomic(own) => {
                let extensions = EXTENSIONS.iter().filter(|(scalar, _)| *scalar == own);
                return terms
                    .extend(extensions.map(|(_, extension)| format!("defined({extension})")));
            }
            TypeKind::Image(_) | TypeKind::Sampler => {
                return terms.push("defined(__IMAGE_SUPPORT__)".into());
            }
            TypeKind::Record(id) if seen.insert(id) => {
                types[id]
                    .fields
                    .iter()
                    .for_each(|field| self.needs(field.ty, true, terms, seen));
                (types[id].tag.or(types[id].typedef_name), types[id].position)
            }
            TypeKind::Enum(id) => (types[id].tag.or(types[id].typedef_name), types[id].position),
            _ => return,
        };
        let Some(name) = name else { return };
        // Another arm that mentions the name most likely declares it too.
        let mut guards = guards(self.unit, position);
        guards.retain(|&index| {
            self.unit.conditionals[index]
                .skipped_names
                .binary_search(&name)
                .is_err()
        });
        terms.extend(all_taken(&guards));
        self.out.markers.extend(guards);
    }

    /// Checks each parameter that is written with a typedef, so that a failure names it.
    fn spellings(&mut self, kernel: &Kernel) {
        let unit = self.unit;
        for param in &kernel.params {
            let mut ty = param.ty;
            while let (None, TypeKind::Pointer(inner) | TypeKind::Array(inner, _)) =
                (ty.typedef, ty.kind)
            {
                ty = unit.types[inner];
            }
            let Some(typedef) = ty.typedef.map(|id| &unit.types[id]) else {
                continue;
            };
            let (written, meant) = (&unit[typedef.name], unit.type_name(typedef.ty));
            let is_data = unit.types.layout(typedef.ty).is_some();
            if is_data && !matches!(ty.kind, TypeKind::Record(_) | TypeKind::Enum(_)) {
                let problem = format!("`{written}` was `{meant}` when the Rust code was compiled");
                self.assert(
                    Subject { kernel, param },
                    &problem,
                    &[format!("__builtin_types_compatible_p({written}, {meant})")],
                );
            }
        }
    }

    /// Checks the layouts that a kernel's parameters reach, then its prototype.
    fn signature(&mut self, kernel: &Kernel) {
        let unit = self.unit;
        for param in &kernel.params {
            let ty = match param.ty.kind {
                TypeKind::Pointer(inner) | TypeKind::Pipe(inner) => unit.types[inner],
                _ => param.ty,
            };
            self.layout(Subject { kernel, param }, unit.types.innermost(ty));
        }

        let types: Vec<String> = kernel
            .params
            .iter()
            .map(|param| unit.type_name(param.ty))
            .collect();
        let named: Vec<String> = kernel
            .params
            .iter()
            .map(|param| unit.declaration(param.ty, &unit[param.name]))
            .collect();
        let suspects = suspects(unit, kernel);
        let mut problem = format!(
            "the Rust code was compiled for `{}({})`",
            &unit[kernel.name],
            named.join(", ")
        );
        if suspects.len() > 1 {
            let names: Vec<String> = suspects
                .iter()
                .map(|&param| format!("`{}`", &unit[param]))
                .collect();
            problem += &format!(
                ", where {} depend on a conditional or a param",
                names.join(", ")
            );
        }
        if let Some(&index) = within(unit, kernel).first() {
            problem += &format!(
                "; the conditional at {} changes its parameters",
                self.place(unit.conditionals[index].span)
            );
        }
        let list = if types.is_empty() {
            "void".into()
        } else {
            types.join(", ")
        };
        self.check(kernel, suspects.first().copied(), &problem, |name| {
            format!("__kernel void {}({list}); /* {name} */", &unit[kernel.name])
        });
    }

    /// Checks a named struct, union or enum, and the named types within it.
    fn layout(&mut self, subject: Subject, ty: Type) {
        let unit = self.unit;
        if !is_named(unit, ty) {
            return;
        }
        let name = unit.type_name(ty.kind.into());
        if !self.checked.insert(name.clone()) {
            return;
        }
        // Without a tag it is named by a typedef, which may have an alignment of its own.
        let typedef = unit
            .symbols
            .get(&name)
            .and_then(|name| unit.scope.typedef(name));
        let Some(layout) = unit
            .types
            .layout(typedef.map_or(ty.kind.into(), |id| unit.types[id].ty))
        else {
            return;
        };
        if let TypeKind::Record(id) = ty.kind {
            self.members(subject, id, &name, "", 0, &mut BTreeSet::new());
        }
        let problem = format!(
            "`{name}` had {} bytes, aligned to {}, when the Rust code was compiled",
            layout.size, layout.align
        );
        self.assert(
            subject,
            &problem,
            &[
                format!("sizeof({name}) == {}", layout.size),
                format!("__alignof__({name}) == {}", layout.align),
            ],
        );
    }

    /// Checks the members of `record`, which lies at `path` and `base` in the type called `owner`.
    fn members(
        &mut self,
        subject: Subject,
        record: RecordId,
        owner: &str,
        path: &str,
        base: u64,
        seen: &mut BTreeSet<RecordId>,
    ) {
        let (unit, types) = (self.unit, &self.unit.types);
        if !seen.insert(record) {
            return;
        }
        for field in &types[record].fields {
            let (offset, element) = (base + field.offset, types.innermost(field.ty));
            let mut inner = path.to_owned();
            if let Some(name) = field.name {
                self.declared.insert(name, types[record].position);
                let member = format!("{path}{}", &unit[name]);
                let object = |member: &str| format!("(({owner} *)0)->{member}");
                let mut terms = vec![format!("__builtin_offsetof({owner}, {member}) == {offset}")];
                let (mut first, mut ty) = (member.clone(), field.ty);
                loop {
                    terms.extend(
                        types
                            .layout(ty)
                            .map(|layout| format!("sizeof({}) == {}", object(&first), layout.size)),
                    );
                    let TypeKind::Array(next, _) = ty.kind else {
                        break;
                    };
                    (first, ty) = (first + "[0]", types[next]);
                }
                if is_named(unit, element)
                    || !matches!(element.kind, TypeKind::Record(_) | TypeKind::Enum(_))
                {
                    let bare = unit.type_name(Type {
                        qualifiers: Qualifiers::NONE,
                        ..element
                    });
                    terms.push(format!(
                        "__builtin_types_compatible_p(__typeof__({}), {bare})",
                        object(&first)
                    ));
                }
                self.layout(subject, element);
                let problem = format!(
                    "`{owner}` had `{}` at offset {offset} when the Rust code was compiled",
                    unit.declaration(field.ty, &member)
                );
                self.assert(subject, &problem, &terms);
                inner = first + ".";
            }
            if let TypeKind::Record(id) = element.kind
                && !is_named(unit, element)
            {
                self.members(subject, id, owner, &inner, offset, seen);
            }
        }
    }

    fn assert(&mut self, subject: Subject, problem: &str, terms: &[String]) {
        // In OpenCL C, clang warns of `&&` with a constant operand.
        let condition = terms.join(") & (");
        self.check(subject.kernel, Some(subject.param.name), problem, |name| {
            format!("typedef char {name}[(({condition})) ? 1 : -1];")
        });
    }
}

fn is_named(unit: &Unit, ty: Type) -> bool {
    match ty.kind {
        TypeKind::Record(id) => unit.types[id].tag.or(unit.types[id].typedef_name).is_some(),
        TypeKind::Enum(id) => unit.types[id].tag.or(unit.types[id].typedef_name).is_some(),
        _ => false,
    }
}
