//! Lowers each variant's kernels, and merges them into one launcher a kernel.

use std::collections::{BTreeSet, HashMap};

use cl_syntax::{
    Access, AddressSpace, Conditional, DependencyKind, Diagnostic, EnumId, Type, TypeKind, Unit,
};
use proc_macro2::Span;

use super::generics::Selector;
use super::types::{Lowering, Table};
use crate::analysis::Body;
use crate::errors::Errors;
use crate::model::{self, Data, Interface, Kernel, Parameter, Passing};
use crate::names::{Namespace, bare, upper_camel};
use crate::options::{Options, ReadOnly};
use crate::variants::Variant;

/// A launcher holds a device queue as the value of its handle.
const HANDLE_BYTES: u64 = 8;

/// One variant, lowered.
pub struct Reading {
    /// The parameters of each of the unit's kernels; `None` for one that has no Rust type.
    pub kernels: Vec<Vec<Option<Slot>>>,
    /// The entries of the [`Table`] that it reaches.
    pub types: Vec<usize>,
    pub enums: HashMap<EnumId, usize>,
}

/// How a parameter is passed, and what data it is or points to.
type Slot = (Passing, Option<Data>);

/// A kernel as one variant has it.
#[derive(Clone, Copy)]
struct Instance<'a> {
    index: usize,
    variant: &'a Variant,
    source: &'a cl_syntax::Kernel,
    slots: &'a [Option<Slot>],
    body: &'a Body,
}

pub fn read(unit: &Unit, table: &mut Table) -> Reading {
    let mut lowering = Lowering::new(unit, table);
    let mut kernels = Vec::new();
    for kernel in &unit.kernels {
        let lower = |param: &cl_syntax::Param| {
            let context = format!("{}_{}", &unit[kernel.name], &unit[param.name]);
            slot(unit, &mut lowering, param.ty, &context)
        };
        kernels.push(kernel.params.iter().map(lower).collect());
    }
    // A module without kernels is there for its types, so it has all that Rust can hold.
    if kernels.is_empty() {
        lowering.all_named();
    }
    Reading {
        kernels,
        types: lowering.reached,
        enums: lowering.enums,
    }
}

fn slot(unit: &Unit, lowering: &mut Lowering, ty: Type, context: &str) -> Option<Slot> {
    let (passing, data) = match ty.kind {
        TypeKind::Pointer(pointee) => {
            let pointee = unit.types[pointee];
            let passing = match pointee.qualifiers.space {
                Some(AddressSpace::Local) => Passing::Local,
                Some(AddressSpace::Constant) => Passing::Read,
                _ if pointee.qualifiers.is_const => Passing::Read,
                _ => Passing::Write,
            };
            (passing, pointee)
        }
        TypeKind::Pipe(packet) => (Passing::Pipe, unit.types[packet]),
        TypeKind::Image(kind) => {
            let written = ty
                .qualifiers
                .access
                .is_some_and(|access| access != Access::ReadOnly);
            return Some((Passing::Image { kind, written }, None));
        }
        TypeKind::Sampler => return Some((Passing::Sampler, None)),
        TypeKind::Opaque(name) if &unit[name] == "queue_t" => return Some((Passing::Queue, None)),
        _ => (Passing::Value, ty),
    };
    Some((passing, Some(lowering.data(data, context)?)))
}

/// The kernels that any variant has, and what each variant has of them.
pub fn merge(
    options: &Options,
    variants: &[Variant],
    readings: &[Reading],
    table: &Table,
    selector: &mut Selector,
) -> Result<(Vec<Interface>, Vec<model::Variant>), Errors> {
    let groups = group_by_name(variants, readings);
    let mut built: Vec<_> = (variants.iter())
        .map(|variant| model::Variant {
            source: variant.source.clone(),
            refusal: None,
            tested: variant.unit.tested_names(),
            signatures: vec![None; groups.len()],
        })
        .collect();

    let mut errors = Errors::default();
    let mut kernels = Vec::new();
    for (position, group) in groups.iter().enumerate() {
        // The first instance with each choice of types sets the signature for the others.
        let mut leaders: Vec<Instance> = Vec::new();
        for &instance in group {
            let variant = &mut built[instance.index];
            match leaders
                .iter()
                .find(|leader| leader.variant.types == instance.variant.types)
            {
                Some(leader) => {
                    variant.refusal = variant.refusal.take().or_else(|| change(*leader, instance))
                }
                None => leaders.push(instance),
            }
            variant.signatures[position] = Some(instance.variant.unit.fingerprint(instance.source));
        }
        match merge_one(&leaders, group, table, selector) {
            Ok(kernel) => kernels.push(kernel),
            Err(message) => errors.push(Span::call_site(), message),
        }
    }
    let mut kernels = errors.or(kernels)?;

    let mut errors = Errors::default();
    for option in &options.read_only {
        if let Err((span, message)) = make_read_only(option, &mut kernels, &groups) {
            errors.push(span, message);
        }
    }
    errors.or((kernels, built))
}

fn group_by_name<'a>(variants: &'a [Variant], readings: &'a [Reading]) -> Vec<Vec<Instance<'a>>> {
    let mut groups: Vec<Vec<_>> = Vec::new();
    let mut positions = HashMap::new();
    for (index, (variant, reading)) in variants.iter().zip(readings).enumerate() {
        for ((source, slots), body) in variant
            .unit
            .kernels
            .iter()
            .zip(&reading.kernels)
            .zip(&variant.bodies)
        {
            let position = *positions
                .entry(&variant.unit[source.name])
                .or_insert_with(|| {
                    groups.push(Vec::new());
                    groups.len() - 1
                });
            groups[position].push(Instance {
                index,
                variant,
                source,
                slots,
                body,
            });
        }
    }
    groups
}

impl<'a> Instance<'a> {
    fn name(self) -> &'a str {
        &self.variant.unit[self.source.name]
    }

    fn parameter_name(self, position: usize) -> Option<&'a str> {
        self.source
            .params
            .get(position)
            .map(|param| &self.variant.unit[param.name])
    }

    fn is_restrict(self, position: usize) -> bool {
        self.source
            .params
            .get(position)
            .is_some_and(|param| param.ty.qualifiers.is_restrict)
    }

    fn is_read_write(self, position: usize) -> bool {
        let param = self.source.params.get(position);
        param.is_some_and(|param| param.ty.qualifiers.access == Some(Access::ReadWrite))
    }

    fn is_constant(self, position: usize) -> bool {
        let Some(TypeKind::Pointer(pointee)) =
            self.source.params.get(position).map(|param| param.ty.kind)
        else {
            return false;
        };
        self.variant.unit.types[pointee].qualifiers.space == Some(AddressSpace::Constant)
    }

    /// The device macros and `param`s that decide whether the driver sees this kernel.
    fn depends_on(self) -> Vec<String> {
        let unit = &self.variant.unit;
        let whole = unit[self.source.function].tokens;
        let around = |group: &&Conditional| {
            group.tokens.start <= whole.start && whole.end <= group.tokens.end
        };
        let tested = unit
            .conditionals
            .iter()
            .filter(around)
            .flat_map(|group| &group.depends);
        let chosen = tested
            .filter(|name| matches!(name.kind, DependencyKind::Device | DependencyKind::Param(_)));
        let names: BTreeSet<_> = chosen.map(|name| unit[name.name].to_owned()).collect();
        names.into_iter().collect()
    }

    /// The first parameter that `self` and `other` do not share, going by its name and `key`.
    fn first_difference<K: PartialEq>(
        self,
        other: Self,
        key: impl Fn(&'a Slot) -> K,
    ) -> Option<(Self, usize)> {
        let describe = |instance: Self, position| {
            let slot = instance.slots.get(position).and_then(Option::as_ref);
            (instance.parameter_name(position), slot.map(&key))
        };
        let count = self.source.params.len().max(other.source.params.len());
        let position =
            (0..count).find(|&position| describe(self, position) != describe(other, position))?;
        Some((
            if position < other.source.params.len() {
                other
            } else {
                self
            },
            position,
        ))
    }
}

/// Says how the `param`s of `instance` change the signature that `leader` has, if they do.
fn change(leader: Instance, instance: Instance) -> Option<String> {
    let (owner, position) = leader.first_difference(instance, |slot| slot)?;
    Some(format!(
        "parameter `{}` of kernel `{}` is not the same with {} as with {}, for which its launcher was made",
        owner.parameter_name(position)?,
        owner.name(),
        instance.variant.label,
        leader.variant.label,
    ))
}

fn merge_one(
    leaders: &[Instance],
    all: &[Instance],
    table: &Table,
    selector: &mut Selector,
) -> Result<Interface, String> {
    let first = leaders[0];
    let refuse = |instance: Instance, position: usize, problem: &str, fix: &str| {
        let param = &instance.source.params[position];
        let (parameter, kernel) = (&instance.variant.unit[param.name], instance.name());
        let message = format!("parameter `{parameter}` of kernel `{kernel}` {problem}");
        instance
            .variant
            .render(&Diagnostic::new(message).label(param.span, fix))
    };
    let mut value_bytes = 0;
    for &leader in leaders {
        if let Some(position) = leader.slots.iter().position(Option::is_none) {
            return Err(refuse(
                leader,
                position,
                "has a type that the host cannot pass",
                "",
            ));
        }
        if let Some((owner, position)) = first.first_difference(leader, |slot| slot.0) {
            let fix = "only its type may differ between generic types";
            return Err(refuse(
                owner,
                position,
                "is not passed alike for every listed type",
                fix,
            ));
        }
        let sizes = leader.slots.iter().flatten().map(|slot| match slot {
            (Passing::Value, Some(data)) => table.layout(data).0,
            (Passing::Queue, _) => HANDLE_BYTES,
            _ => 0,
        });
        value_bytes = value_bytes.max(sizes.fold(0, u64::saturating_add));
    }

    let unit = &first.variant.unit;
    let c_names: Vec<_> = first
        .source
        .params
        .iter()
        .map(|param| &unit[param.name])
        .collect();
    let names = Namespace::for_bindings().claim_all(&c_names);
    let setters: Vec<_> = c_names.iter().map(|name| format!("set_{name}")).collect();
    let setters = Namespace::reserving(["set_arg"]).claim_all(&setters);

    let mut parameters = Vec::new();
    for (position, (passing, _)) in first.slots.iter().flatten().enumerate() {
        let sample = |leader: &Instance| {
            let (_, data) = leader.slots[position].as_ref()?;
            Some((leader.variant.types.clone(), data.clone()?))
        };
        let samples: Option<Vec<_>> = leaders.iter().map(sample).collect();
        parameters.push(Parameter {
            c_name: c_names[position].into(),
            name: names[position].clone(),
            setter: setters[position].clone(),
            declaration: unit.spell(first.source.params[position].tokens),
            passing: *passing,
            is_constant: all.iter().any(|instance| instance.is_constant(position)),
            is_restrict: all.iter().any(|instance| instance.is_restrict(position)),
            is_read_write: all.iter().any(|instance| instance.is_read_write(position)),
            data: samples.map(|samples| selector.unify(&samples)),
        });
    }

    let unchecked_because = |instance: &Instance| {
        instance
            .body
            .refusal
            .as_ref()
            .map(|reason| instance.variant.qualify(reason))
    };
    Ok(Interface {
        c_name: first.name().into(),
        comment: first.source.doc.clone(),
        signature: first.source.signature.clone(),
        parameters,
        value_bytes,
        depends_on: first.depends_on(),
        unchecked_because: all.iter().find_map(unchecked_because),
    })
}

fn make_read_only(
    option: &ReadOnly,
    kernels: &mut [Interface],
    groups: &[Vec<Instance>],
) -> Result<(), (Span, String)> {
    let (kernel_name, name) = (bare(&option.kernel), bare(&option.parameter));
    let Some(index) = kernels
        .iter()
        .position(|kernel| kernel.c_name == kernel_name)
    else {
        let known = quoted(kernels.iter().map(|kernel| &kernel.c_name));
        return Err((
            option.kernel.span(),
            format!("there is no kernel `{kernel_name}`: the module has {known}"),
        ));
    };
    let span = option.parameter.span();
    let parameters = &mut kernels[index].parameters;
    let Some(position) = parameters
        .iter()
        .position(|parameter| parameter.c_name == name)
    else {
        let known = quoted(parameters.iter().map(|parameter| &parameter.c_name));
        return Err((
            span,
            format!("kernel `{kernel_name}` has no parameter `{name}`: it has {known}"),
        ));
    };
    let subject = format!("parameter `{name}` of kernel `{kernel_name}`");
    match parameters[position].passing {
        Passing::Read => return Ok(()),
        Passing::Write => {}
        _ => {
            return Err((
                span,
                format!("{subject} is not a `global` pointer, so `read_only` does not apply"),
            ));
        }
    }
    for instance in &groups[index] {
        if let Some(Some(reason)) = instance.body.writes.get(position) {
            return Err((
                span,
                format!(
                    "{subject} cannot be `read_only`: {}",
                    instance.variant.qualify(reason)
                ),
            ));
        }
    }
    parameters[position].passing = Passing::Read;
    Ok(())
}

fn quoted<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}

/// Names the launch functions, and the launchers within the module's `scope`.
pub fn name(kernels: Vec<Interface>, scope: &mut Namespace) -> Vec<Kernel> {
    let c_names: Vec<_> = kernels
        .iter()
        .map(|kernel| kernel.c_name.as_str())
        .collect();
    let functions = Namespace::default().claim_all(&c_names);
    let camels: Vec<_> = c_names.iter().map(|name| upper_camel(name)).collect();
    let launchers = scope.claim_ranked(&camels, |index| camels[index] == c_names[index]);
    let named = |((interface, function), launcher)| Kernel {
        function,
        launcher,
        interface,
    };
    kernels
        .into_iter()
        .zip(functions)
        .zip(launchers)
        .map(named)
        .collect()
}
