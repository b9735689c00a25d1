//! Lays out a Rust struct whose bytes match a C struct or union.
//!
//! A member is a field wherever Rust can put one at its offset. The others, which overlap in a
//! union or are misaligned in a way that `repr(packed)` cannot express, are bytes with accessors.
//! Every remaining byte is explicit padding, so that the struct is `Pod`.

use cl_syntax::{Layout, Scalar};

use super::types::Table;
use crate::model::{Accessor, Data, Field, Record, Repr, Role};
use crate::names::Namespace;

/// A member that C code can name.
pub struct Member<'a> {
    pub name: &'a str,
    pub comment: &'a str,
    pub offset: u64,
    pub data: Data,
    pub in_union: bool,
}

pub fn record(table: &Table, is_union: bool, whole: Layout, members: Vec<Member>) -> Record {
    let place_all = |packed| -> Vec<_> {
        members
            .iter()
            .map(|member| place(table, member, whole.align, packed))
            .collect()
    };
    let alignment = |placed: &[Option<Data>]| {
        placed
            .iter()
            .flatten()
            .map(|data| table.layout(data).1)
            .max()
            .unwrap_or(1)
    };

    // `packed(N)` caps the fields' alignment at N, so it gives the struct that alignment only if
    // some field has at least as much.
    let needs_packing = members
        .iter()
        .any(|member| !member.in_union && table.layout(&member.data).1 > whole.align);
    let packed = needs_packing
        .then(|| place_all(true))
        .filter(|placed| alignment(placed) >= whole.align);
    let (repr, placed) = match packed {
        Some(placed) => (Repr::Packed, placed),
        None => {
            let placed = place_all(false);
            (
                if alignment(&placed) < whole.align {
                    Repr::Aligned
                } else {
                    Repr::Natural
                },
                placed,
            )
        }
    };

    let holds_aligned = repr == Repr::Aligned
        || placed
            .iter()
            .flatten()
            .any(|data| table.holds_aligned(data));
    let (mut direct, mut indirect) = (Vec::new(), Vec::new());
    for (member, placed) in members.into_iter().zip(placed) {
        match placed {
            Some(data) => direct.push(Member { data, ..member }),
            None => indirect.push(member),
        }
    }
    let mut methods = Namespace::default();
    Record {
        is_union,
        repr,
        holds_aligned,
        fields: fields(table, is_union, whole.size, direct, &indirect),
        new: indirect.is_empty().then(|| methods.claim("new")),
        accessors: accessors(is_union, indirect, &mut methods),
    }
}

/// The type of the field for `member`, if it can be one in a struct aligned to `align`.
fn place(table: &Table, member: &Member, align: u64, packed: bool) -> Option<Data> {
    let fits = |data: &Data| {
        let own = table.layout(data).1;
        if packed {
            !table.holds_aligned(data) && member.offset.is_multiple_of(own.min(align))
        } else {
            own <= align && member.offset.is_multiple_of(own)
        }
    };
    let candidates = [member.data.clone(), without_vectors(&member.data, false)];
    candidates
        .into_iter()
        .find(fits)
        .filter(|_| !member.in_union)
}

/// `data` with arrays for its vectors. Only as an element does a 3-vector need its fourth lane.
fn without_vectors(data: &Data, is_element: bool) -> Data {
    match data {
        Data::Numeric(vector) if vector.lanes > 1 => {
            let lanes = if is_element {
                vector.lanes.next_power_of_two()
            } else {
                vector.lanes
            };
            Data::Array(Box::new(Data::Numeric(vector.scalar.into())), lanes.into())
        }
        Data::Array(element, length) => {
            Data::Array(Box::new(without_vectors(element, true)), *length)
        }
        other => other.clone(),
    }
}

fn fields(
    table: &Table,
    is_union: bool,
    size: u64,
    direct: Vec<Member>,
    indirect: &[Member],
) -> Vec<Field> {
    let end = |member: &Member| member.offset + table.layout(&member.data).0;
    let mut scope = Namespace::default();
    let names = scope.claim_all(&direct.iter().map(|member| member.name).collect::<Vec<_>>());

    let mut fields = Vec::new();
    let (mut stores, mut pads) = (0, 0);
    let mut fill = |fields: &mut Vec<Field>, from: u64, to: u64| {
        // The gap is padding, then whatever the accessors reach in it, then padding.
        let within = || {
            indirect
                .iter()
                .filter(|member| (from..to).contains(&member.offset))
        };
        let first = within().map(|member| member.offset).min().unwrap_or(to);
        let last = if is_union {
            to
        } else {
            within().map(end).max().unwrap_or(to)
        };
        for (role, from, to) in [
            (Role::Padding, from, first),
            (Role::Storage, first, last),
            (Role::Padding, last, to),
        ] {
            let name = match role {
                _ if from >= to => continue,
                Role::Storage if is_union => "bytes".into(),
                Role::Storage => numbered("_bytes", &mut stores),
                _ => numbered("_pad", &mut pads),
            };
            let data = Data::Array(Box::new(Data::Numeric(Scalar::Uchar.into())), to - from);
            fields.push(Field {
                name: scope.claim(&name),
                role,
                comment: String::new(),
                offset: from,
                data,
            });
        }
    };

    let mut position = 0;
    for (member, name) in direct.into_iter().zip(names) {
        fill(&mut fields, position, member.offset);
        position = end(&member);
        let Member {
            comment,
            offset,
            data,
            ..
        } = member;
        fields.push(Field {
            name,
            role: Role::Member,
            comment: comment.into(),
            offset,
            data,
        });
    }
    fill(&mut fields, position, size);
    fields
}

fn numbered(prefix: &str, count: &mut usize) -> String {
    *count += 1;
    format!("{prefix}{}", *count - 1)
}

fn accessors(is_union: bool, members: Vec<Member>, methods: &mut Namespace) -> Vec<Accessor> {
    let getters = methods.claim_all(&members.iter().map(|member| member.name).collect::<Vec<_>>());
    let accessor = |(member, getter): (Member, _)| Accessor {
        getter,
        setter: methods.claim(&format!("set_{}", member.name)),
        from: is_union.then(|| methods.claim(&format!("from_{}", member.name))),
        comment: member.comment.into(),
        offset: member.offset,
        data: member.data,
    };
    members.into_iter().zip(getters).map(accessor).collect()
}
