//! Describes kernels as the front end sees them.

use cl_syntax::{Access, AddressSpace, Kernel, Scalar, Type, TypeKind, Unit};

/// A description of each kernel, sorted: its parameters, with every size and offset.
pub fn describe(unit: &Unit) -> Vec<String> {
    let mut kernels: Vec<String> = unit.kernels.iter().map(|own| kernel(unit, own)).collect();
    kernels.sort();
    kernels
}

fn kernel(unit: &Unit, kernel: &Kernel) -> String {
    let sides: Vec<String> = kernel
        .work_group_size
        .iter()
        .flatten()
        .map(|side| side.value.to_string())
        .collect();
    let params = kernel
        .params
        .iter()
        .map(|param| format!("\n  {}: {}", &unit[param.name], parameter(unit, param.ty)));
    format!(
        "{} [{}]{}",
        &unit[kernel.name],
        sides.join(" "),
        params.collect::<String>()
    )
}

fn parameter(unit: &Unit, ty: Type) -> String {
    let access = ty.qualifiers.access.unwrap_or(Access::ReadOnly).name();
    match ty.kind {
        TypeKind::Image(image) => format!("{access} {}", image.name()),
        TypeKind::Pipe(_) => format!("{access} pipe"),
        TypeKind::Pointer(pointee) => {
            let pointee = unit.types[pointee];
            let flags = [
                (ty.qualifiers.is_restrict, "restrict"),
                (pointee.qualifiers.is_read_only(), "const"),
                (pointee.qualifiers.is_volatile, "volatile"),
            ];
            let qualifiers: Vec<&str> = flags
                .into_iter()
                .filter_map(|(is_set, word)| is_set.then_some(word))
                .collect();
            let space = pointee
                .qualifiers
                .space
                .unwrap_or(AddressSpace::Private)
                .name();
            let align = unit
                .types
                .layout(pointee.kind.into())
                .map_or(1, |layout| layout.align);
            format!(
                "{space} [{}] align {align} -> {}",
                qualifiers.join(" "),
                data(unit, pointee)
            )
        }
        _ => data(unit, ty),
    }
}

fn data(unit: &Unit, ty: Type) -> String {
    let size = unit.types.layout(ty).map_or(0, |layout| layout.size);
    match ty.kind {
        TypeKind::Scalar(scalar) if scalar.is_address_sized() => {
            if scalar.is_signed() { "long" } else { "ulong" }.into()
        }
        TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => scalar.name().into(),
        TypeKind::Vector(scalar, lanes) => format!("{}{lanes} of {size}", scalar.name()),
        TypeKind::Pointer(_) => "pointer".into(),
        TypeKind::Enum(id) => format!("enum {}", unit.types[id].repr.map_or("", Scalar::name)),
        TypeKind::Array(element, length) => format!(
            "[{}]{}",
            length.map_or(0, |length| length.value),
            data(unit, unit.types[element])
        ),
        TypeKind::Record(id) => {
            let record = &unit.types[id];
            let fields = record.fields.iter().map(|field| {
                format!(
                    " {}@{}: {};",
                    field.name.map_or("", |name| &unit[name]),
                    field.offset,
                    data(unit, field.ty)
                )
            });
            format!(
                "{} of {size} {{{} }}",
                if record.is_union { "union" } else { "struct" },
                fields.collect::<String>()
            )
        }
        kind => unit.type_name(kind.into()),
    }
}
