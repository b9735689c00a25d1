//! The names and tags that are visible at a position (C99 6.2.1).

use std::collections::HashMap;

use super::Parser;
use crate::lex::symbol::Symbol;
use crate::lex::symbol::SymbolMap;
use crate::model::expr::{Binding, Value};
use crate::model::types::{ImageKind, Scalar, TypeKind};
use crate::model::unit::Unit;
use crate::source::options::Std;

/// What an identifier is declared as. Tags have a name space of their own.
#[derive(Clone, Copy, Debug)]
enum Meaning {
    Name(Binding),
    Tag(TypeKind),
}

/// The declarations at program scope, each with the position from which it is visible.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileScope {
    names: SymbolMap<(usize, Binding)>,
    tags: SymbolMap<(usize, TypeKind)>,
    /// The names that a skipped typedef or enum may declare, with its index in `Unit::skipped`.
    pub(super) broken: SymbolMap<usize>,
}

impl FileScope {
    pub(crate) fn typedef(&self, name: Symbol) -> Option<crate::TypedefId> {
        if let Some(&(_, Binding::Typedef(id))) = self.names.get(name) {
            Some(id)
        } else {
            None
        }
    }
}

const BUCKETS: usize = 256;

/// The declarations of the open blocks: a stack, threaded into buckets by symbol.
pub(super) struct Blocks {
    /// Each with the length that the stack had just after the previous entry of its bucket.
    entries: Vec<(Symbol, Meaning, usize)>,
    heads: Vec<usize>,
    /// The length of `entries` when each block opened.
    opened: Vec<usize>,
    /// The values of `const` variables, by their number.
    pub(super) values: HashMap<u32, Value>,
}

impl Default for Blocks {
    fn default() -> Self {
        Blocks {
            entries: Vec::new(),
            heads: vec![0; BUCKETS],
            opened: Vec::new(),
            values: HashMap::new(),
        }
    }
}

impl Blocks {
    fn add(&mut self, name: Symbol, meaning: Meaning) {
        let head = &mut self.heads[name.index() % BUCKETS];
        self.entries.push((name, meaning, *head));
        *head = self.entries.len();
    }

    /// The innermost entry for a tag or name, and its index.
    fn find(&self, name: Symbol, tag: bool) -> Option<(usize, Meaning)> {
        let mut next = self.heads.as_slice()[name.0 as usize % BUCKETS];
        while next > 0 {
            let (own, meaning, previous) = self.entries.as_slice()[next - 1];
            if own.0 == name.0 && matches!(meaning, Meaning::Tag(_)) == tag {
                return Some((next - 1, meaning));
            }
            next = previous;
        }
        None
    }
}

impl Parser<'_> {
    pub(crate) fn push_scope(&mut self) {
        self.blocks.opened.push(self.blocks.entries.len());
    }

    pub(crate) fn pop_scope(&mut self) {
        let start = self.blocks.opened.pop().unwrap_or(0);
        for (name, _, previous) in self.blocks.entries.drain(start..).rev() {
            self.blocks.heads[name.index() % BUCKETS] = previous;
        }
    }

    pub(super) fn at_program_scope(&self) -> bool {
        !self.in_body && self.blocks.opened.is_empty()
    }

    /// Gives `name` a meaning in the innermost scope.
    pub(crate) fn declare(&mut self, name: Symbol, binding: Binding) {
        if !self.at_program_scope() {
            return self.blocks.add(name, Meaning::Name(binding));
        }
        let slot = self.unit.scope.names.slot(name);
        *slot = Some((slot.map_or(self.pos, |(first, _)| first), binding));
    }

    pub(crate) fn lookup(&self, name: Symbol) -> Option<Binding> {
        match (
            self.blocks.find(name, false),
            self.unit.scope.names.get(name),
        ) {
            (Some((_, Meaning::Name(binding))), _) => Some(binding),
            (_, Some(&(from, binding))) if from <= self.pos => Some(binding),
            _ => None,
        }
    }

    /// Whether the innermost block has a variable called `name`.
    pub(crate) fn is_variable_of_block(&self, name: Symbol) -> bool {
        let start = self.blocks.opened.last().copied().unwrap_or(0);
        let found = self.blocks.find(name, false);
        matches!(found, Some((index, Meaning::Name(Binding::Local(..)))) if index >= start)
    }

    /// What the open blocks declare, latest first.
    pub(crate) fn block_names(&self) -> impl Iterator<Item = Symbol> {
        self.blocks.entries.iter().rev().map(|entry| entry.0)
    }

    pub(super) fn declare_tag(&mut self, tag: Symbol, kind: TypeKind) {
        if self.at_program_scope() {
            *self.unit.scope.tags.slot(tag) = Some((self.pos, kind));
        } else {
            self.blocks.add(tag, Meaning::Tag(kind));
        }
    }

    /// The type that `tag` names: with `innermost`, only if the current scope declares it.
    pub(super) fn lookup_tag(&self, tag: Symbol, innermost: bool) -> Option<TypeKind> {
        if let Some((index, Meaning::Tag(kind))) = self.blocks.find(tag, true) {
            return (!innermost
                || self
                    .blocks
                    .opened
                    .last()
                    .is_none_or(|&start| index >= start))
            .then_some(kind);
        }
        let &(from, kind) = self.unit.scope.tags.get(tag)?;
        (from <= self.pos && (!innermost || self.at_program_scope())).then_some(kind)
    }
}

/// Declares the language's types that are not keywords.
pub(super) fn declare_builtin_types(unit: &mut Unit) {
    use Scalar::*;
    let mut types: Vec<(String, TypeKind)> = Vec::new();
    for scalar in [
        Uchar, Ushort, Uint, Ulong, SizeT, PtrdiffT, IntptrT, UintptrT,
    ] {
        types.push((
            scalar.name().into(),
            TypeKind::Scalar(unit.on_device(scalar)),
        ));
    }
    for scalar in Scalar::ELEMENTS {
        types.extend([2, 3, 4, 8, 16].map(|lanes| {
            (
                format!("{}{lanes}", scalar.name()),
                TypeKind::Vector(scalar, lanes),
            )
        }));
    }
    types.extend(
        ImageKind::ALL
            .iter()
            .map(|&image| (image.name().into(), TypeKind::Image(image))),
    );
    types.push(("sampler_t".into(), TypeKind::Sampler));
    types.push(("event_t".into(), TypeKind::Event));
    types.push(("cl_mem_fence_flags".into(), TypeKind::Scalar(Uint)));
    if unit.std >= Std::Cl20 {
        for scalar in [
            Int, Uint, Long, Ulong, Half, Float, Double, SizeT, PtrdiffT, IntptrT, UintptrT,
        ] {
            types.push((
                format!("atomic_{}", scalar.name()),
                TypeKind::Atomic(unit.on_device(scalar)),
            ));
        }
        types.push(("atomic_flag".into(), TypeKind::Atomic(Int)));
        for name in OPAQUE_TYPES {
            types.push((name.into(), TypeKind::Opaque(unit.symbols.intern(name))));
        }
    }
    for (name, kind) in types {
        *unit.scope.names.slot(unit.symbols.intern(&name)) = Some((0, Binding::BuiltinType(kind)));
    }
}

/// The types of OpenCL C 2.0 whose layout is the driver's secret.
pub(super) const OPAQUE_TYPES: [&str; 8] = [
    "queue_t",
    "clk_event_t",
    "ndrange_t",
    "reserve_id_t",
    "memory_order",
    "memory_scope",
    "kernel_enqueue_flags_t",
    "clk_profiling_info",
];
