//! Lowers C types to [`Data`], defining each struct, union and enum once.
//!
//! Two C types with the same name and members are one entry, also across variants.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use cl_syntax::{EnumId, RecordId, Scalar, Span, Symbol, Type, TypeKind, Unit};

use super::layout::{self, Member};
use crate::model::{Data, Enum, Enumerator, Shape, ShapeKind};
use crate::names::Namespace;
use crate::number::Numeric;

/// The definitions that any variant needs.
#[derive(Default)]
pub struct Table {
    pub entries: Vec<Entry>,
    by_identity: HashMap<(String, bool, u64), usize>,
}

pub struct Entry {
    pub shape: Shape,
    /// Whether its name is a typedef's, which wins over an equal tag.
    pub is_typedef: bool,
    /// Whether it is declared in a file that defines no kernel.
    pub is_in_header: bool,
}

impl Table {
    /// The size and alignment of the Rust type for `data`, which has no generics.
    pub fn layout(&self, data: &Data) -> (u64, u64) {
        match data {
            Data::Numeric(numeric) => (numeric.size(), numeric.size()),
            Data::Array(element, length) => {
                let (size, align) = self.layout(element);
                (size.saturating_mul(*length), align)
            }
            Data::Defined(index) => (
                self.entries[*index].shape.size,
                self.entries[*index].shape.align,
            ),
            Data::Generic(_) | Data::Selected(_) => unreachable!("one variant has no generics"),
        }
    }

    /// Whether `repr(align)` occurs anywhere in the Rust type for `data`.
    pub fn holds_aligned(&self, data: &Data) -> bool {
        match data {
            Data::Numeric(numeric) => numeric.lanes > 1,
            Data::Array(element, _) => self.holds_aligned(element),
            Data::Defined(index) => {
                matches!(&self.entries[*index].shape.kind, ShapeKind::Record(record) if record.holds_aligned)
            }
            Data::Generic(_) | Data::Selected(_) => unreachable!("one variant has no generics"),
        }
    }

    /// Hashes `data` by content, so that another module gets the same result.
    fn hash(&self, data: &Data, hasher: &mut DefaultHasher) {
        match data {
            Data::Array(element, length) => {
                length.hash(hasher);
                self.hash(element, hasher);
            }
            Data::Defined(index) => {
                let shape = &self.entries[*index].shape;
                (&shape.c_name, shape.fingerprint).hash(hasher);
            }
            Data::Numeric(numeric) => numeric.hash(hasher),
            Data::Generic(_) | Data::Selected(_) => unreachable!("one variant has no generics"),
        }
    }
}

/// Lowers the types of one variant.
pub struct Lowering<'a> {
    unit: &'a Unit,
    table: &'a mut Table,
    records: HashMap<RecordId, usize>,
    pub enums: HashMap<EnumId, usize>,
    /// The entries that this variant reaches.
    pub reached: Vec<usize>,
}

impl<'a> Lowering<'a> {
    pub fn new(unit: &'a Unit, table: &'a mut Table) -> Self {
        Self {
            unit,
            table,
            records: HashMap::new(),
            enums: HashMap::new(),
            reached: Vec::new(),
        }
    }

    /// The data that `ty` describes, unless it has no layout that every device shares. A type
    /// with no name of its own is called `context`.
    pub fn data(&mut self, ty: Type, context: &str) -> Option<Data> {
        Some(match ty.kind {
            TypeKind::Void => Data::Numeric(Scalar::Uchar.into()),
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) if !scalar.is_address_sized() => {
                Data::Numeric(scalar.into())
            }
            TypeKind::Vector(scalar, lanes) => Data::Numeric(Numeric { scalar, lanes }),
            TypeKind::Array(element, length) => {
                let element = self.data(self.unit.types[element], context)?;
                Data::Array(Box::new(element), length.map_or(0, |length| length.value))
            }
            TypeKind::Record(id) => Data::Defined(self.record(id, context)?),
            TypeKind::Enum(id) => Data::Defined(self.enumeration(id, context)?),
            _ => return None,
        })
    }

    /// Defines every type with a tag or a typedef name that Rust can hold.
    pub fn all_named(&mut self) {
        let types = &self.unit.types;
        for id in types
            .records()
            .filter(|&id| types[id].typedef_name.or(types[id].tag).is_some())
        {
            self.record(id, "");
        }
        for id in types
            .enums()
            .filter(|&id| types[id].typedef_name.or(types[id].tag).is_some())
        {
            self.enumeration(id, "");
        }
    }

    fn record(&mut self, id: RecordId, context: &str) -> Option<usize> {
        if let Some(&index) = self.records.get(&id) {
            return Some(index);
        }
        let record = &self.unit.types[id];
        let (c_name, whole) = (
            self.name(record.typedef_name.or(record.tag), context),
            record.layout?,
        );
        let mut members = Vec::new();
        self.members(id, &c_name, 0, false, &mut members)?;

        let mut hasher = DefaultHasher::new();
        (record.is_union, whole.size, whole.align).hash(&mut hasher);
        for member in &members {
            (member.name, member.offset).hash(&mut hasher);
            self.table.hash(&member.data, &mut hasher);
        }
        let shape = Shape {
            c_name,
            comment: record.doc.clone(),
            size: whole.size,
            align: whole.align,
            fingerprint: hasher.finish(),
            kind: ShapeKind::Record(layout::record(self.table, record.is_union, whole, members)),
        };
        let index = self.define(shape, record.typedef_name.is_some(), record.span);
        self.records.insert(id, index);
        Some(index)
    }

    /// Lists the members that C code can name, looking inside anonymous ones.
    fn members(
        &mut self,
        id: RecordId,
        owner: &str,
        base: u64,
        in_union: bool,
        members: &mut Vec<Member<'a>>,
    ) -> Option<()> {
        let unit = self.unit;
        let in_union = in_union || unit.types[id].is_union;
        for field in &unit.types[id].fields {
            let offset = base + field.offset;
            match (field.name, field.ty.kind) {
                (Some(name), _) => members.push(Member {
                    name: &unit[name],
                    comment: &field.doc,
                    offset,
                    data: self.data(field.ty, &format!("{owner}_{}", &unit[name]))?,
                    in_union,
                }),
                (None, TypeKind::Record(inner)) => {
                    self.members(inner, owner, offset, in_union, members)?
                }
                (None, _) => {}
            }
        }
        Some(())
    }

    fn enumeration(&mut self, id: EnumId, context: &str) -> Option<usize> {
        if let Some(&index) = self.enums.get(&id) {
            return Some(index);
        }
        let unit = self.unit;
        let source = &unit.types[id];
        let repr = source.repr?;
        let all = source
            .enumerators
            .iter()
            .map(|&enumerator| &unit.types[enumerator]);
        let fixed: Vec<_> = all.filter(|enumerator| enumerator.is_portable()).collect();
        let c_names: Vec<_> = fixed
            .iter()
            .map(|enumerator| &unit[enumerator.name])
            .collect();

        let mut hasher = DefaultHasher::new();
        (repr, &c_names).hash(&mut hasher);
        let names = Namespace::default().claim_all(&c_names);
        let mut enumerators = Vec::new();
        for (enumerator, name) in fixed.into_iter().zip(names) {
            enumerator.value.hash(&mut hasher);
            enumerators.push(Enumerator {
                name,
                comment: enumerator.doc.clone(),
                value: enumerator.value,
            });
        }
        let shape = Shape {
            c_name: self.name(source.typedef_name.or(source.tag), context),
            comment: source.doc.clone(),
            size: repr.size(),
            align: repr.size(),
            fingerprint: hasher.finish(),
            kind: ShapeKind::Enum(Enum { repr, enumerators }),
        };
        let index = self.define(shape, source.typedef_name.is_some(), source.span);
        self.enums.insert(id, index);
        Some(index)
    }

    fn name(&self, own: Option<Symbol>, context: &str) -> String {
        own.map_or(context, |name| &self.unit[name]).into()
    }

    fn define(&mut self, shape: Shape, is_typedef: bool, span: Span) -> usize {
        let Table {
            entries,
            by_identity,
        } = self.table;
        let identity = (shape.c_name.clone(), is_typedef, shape.fingerprint);
        let index = *by_identity.entry(identity).or_insert_with(|| {
            let file = |span| self.unit.sources.file(span);
            let is_beside =
                |kernel: &cl_syntax::Kernel| std::ptr::eq(file(kernel.span), file(span));
            let is_in_header = !self.unit.kernels.iter().any(is_beside);
            entries.push(Entry {
                shape,
                is_typedef,
                is_in_header,
            });
            entries.len() - 1
        });
        self.reached.push(index);
        index
    }
}
