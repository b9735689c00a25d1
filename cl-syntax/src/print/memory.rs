//! Spells pointers and places.
//!
//! A pointer is a struct: the `base` of its object, an `offset`, the bytes that are `readable` and
//! `writable` there, and a `tag`. An address is formed only at an access. A compiler drops the
//! members that no guard reads.

use std::fmt::Write;

use super::Hidden;
use super::function::Writer;
use super::types::{number, zero};
use crate::analysis::pointers::Object;
use crate::body::tree::{Expr, Place, Root, Step, VarId};
use crate::body::ty::Ty;
use crate::model::types::{AddressSpace, Scalar};

/// The last bytes of a launch's record, which only the sanitizer writes.
const SPARE: &str = "(global char *)k_c->record + 48";
pub(super) const SPARE_BYTES: u64 = 16;

/// The bit of a tag that says that the object is not empty.
const PRESENT: u32 = 1;
/// The bit that says that the offset has wrapped. No access is allowed then.
pub(super) const FAR: u32 = 2;
/// Where the object's address space starts in a tag, and where its number does.
const SPACE_SHIFT: u32 = 2;
pub(super) const NUMBER_SHIFT: u32 = 5;

/// What goes before a type to put it in `space`.
pub(super) fn qualifier(space: AddressSpace) -> String {
    match space {
        AddressSpace::Generic => String::new(),
        _ => format!("{} ", space.name()),
    }
}

/// Whether `count` steps of `stride` bytes can be too many for an offset.
pub(super) fn is_wide(count: &Expr, stride: u64) -> bool {
    let most = count
        .as_int()
        .map_or(1 << (8 * count.ty.size()), i128::unsigned_abs);
    stride > 1 && most.saturating_mul(stride.into()) > 1 << 60
}

/// What picks these lanes from a vector.
pub(super) fn swizzle(lanes: &[u8]) -> String {
    let digits: String = lanes.iter().map(|lane| format!("{lane:x}")).collect();
    if digits.is_empty() {
        digits
    } else {
        format!(".s{digits}")
    }
}

impl Writer<'_, '_> {
    /// The struct for a pointer into `space`, and the functions on it.
    pub(super) fn pointer_type(&mut self, space: AddressSpace) -> String {
        let space = self.printer.body.space(space);
        let (name, qualifier) = (format!("k_{}", space.name()), qualifier(space));
        self.printer.definitions.add(name.clone(), |_| {
            format!(
                "typedef struct {{ {qualifier}char *base; ulong offset, readable, writable; uint tag; }} {name};\n\
                 static {name} {name}_move({name} p, ulong bytes, int is_far) {{\n    \
                     p.offset += bytes;\n    \
                     if (is_far) p.readable = p.writable = 0, p.tag |= {FAR};\n    \
                     return p;\n\
                 }}\n"
            )
        })
    }

    /// A function on pointers into `space`, whose `rest` after its name calls their type `$`.
    pub(super) fn pointer_function(
        &mut self,
        space: AddressSpace,
        verb: &str,
        result: &str,
        rest: &str,
    ) -> String {
        let ty = self.pointer_type(space);
        let name = format!("{ty}_{verb}");
        self.printer.definitions.add(name.clone(), |_| {
            format!("static {result} {name}{rest}\n").replace('$', &ty)
        })
    }

    pub(super) fn is_null(&mut self, space: AddressSpace) -> String {
        let rest = format!("($ p) {{ return !(p.tag & {PRESENT}) && p.offset == 0; }}");
        self.pointer_function(space, "is_null", "int", &rest)
    }

    /// The function that moves a pointer from one address space to another, or else gives null.
    pub(super) fn rebase(&mut self, from: AddressSpace, to: AddressSpace) -> String {
        let (source, cast) = (self.pointer_type(from), qualifier(to));
        let is_there = match to {
            AddressSpace::Generic => "1".into(),
            _ => format!("(p.tag >> {SPACE_SHIFT} & 7) == {}", to as u32),
        };
        let rest = format!(
            "({source} p) {{\n    $ q = {{0}};\n    \
             if ({is_there}) q = ($){{({cast}char *)p.base, p.offset, p.readable, p.writable, p.tag}};\n    \
             return q;\n}}"
        );
        self.pointer_function(to, &format!("from_{}", from.name()), "$", &rest)
    }

    /// The members of a pointer to an object, given its base and its size.
    pub(super) fn pointer_to(&mut self, number: u32, base: &str, size: &str) -> String {
        let (body, object) = (
            self.printer.body,
            self.printer.kernel.pointers.object(number),
        );
        let writable = if object.describe(body).is_const {
            "0"
        } else {
            size
        };
        let tag = number << NUMBER_SHIFT | (object.space(body) as u32) << SPACE_SHIFT;
        format!("{{{base}, 0, {size}, {writable}, {tag}u | ({size} != 0)}}")
    }

    /// A pointer to a whole variable.
    pub(super) fn address(&mut self, root: &Root) -> String {
        let number = self
            .printer
            .kernel
            .pointers
            .of_root(self.position, root)
            .unwrap_or(0);
        let (body, object) = (
            self.printer.body,
            self.printer.kernel.pointers.object(number),
        );
        let (space, size) = (object.space(body), object.variable(body).size);
        let base = format!("({}char *)&{}", qualifier(space), self.root(root));
        format!(
            "(({}){})",
            self.pointer_type(space),
            self.pointer_to(number, &base, &format!("{size}UL"))
        )
    }

    /// Has the kernel take the sizes of the arguments that `pointer` can lead to.
    pub(super) fn need_sizes(&mut self, pointer: &Expr) {
        let pointers = &self.printer.kernel.pointers;
        for number in pointers.of(self.printer.body, self.position, pointer) {
            if let Object::Argument(index) = pointers.object(number) {
                self.printer.hidden.insert(Hidden::Size(index));
            }
        }
    }

    /// The function that turns a pointer into its object's number and its offset, in 64 bits.
    fn pack(&mut self, space: AddressSpace) -> String {
        let rest = format!(
            "($ p) {{\n    \
             ulong offset = (ulong)clamp((long)p.offset, -(1L << 47), (1L << 47) - 1);\n    \
             return (ulong)(p.tag >> {NUMBER_SHIFT}) << 48 | (offset & 0xffffffffffffUL);\n}}"
        );
        self.pointer_function(space, "pack", "ulong", &rest)
    }

    /// The function that looks a packed pointer up. Any number but a real object's leads nowhere.
    fn unpack(&mut self, space: AddressSpace) -> String {
        let (body, pointers) = (self.printer.body, &self.printer.kernel.pointers);
        let mut rest = String::from(
            "(private k_context *k_c, ulong bits) {\n    $ p = {0};\n    switch (bits >> 48) {\n",
        );
        for number in pointers
            .stored()
            .filter(|&number| body.reaches(space, pointers.object(number).space(body)))
        {
            let object = pointers.object(number);
            let size = match object {
                Object::Argument(_) => format!("k_c->size{number}"),
                _ => format!("{}UL", object.variable(body).size),
            };
            let base = match object {
                Object::Global(position) if !self.printer.lifted.contains(&number) => {
                    format!(
                        "(constant char *)&{}",
                        self.root(&Root::Global(body.globals[position].clone()))
                    )
                }
                _ => format!("k_c->base{number}"),
            };
            let _ = writeln!(
                rest,
                "    case {number}: p = ($){}; break;",
                self.pointer_to(number, &base, &size)
            );
        }
        rest += "    default: break;\n    }\n    p.offset = (ulong)((long)(bits << 16) >> 16);\n    return p;\n}";
        self.pointer_function(space, "unpack", "$", &rest)
    }

    /// The name of a variable, or what leads to it.
    pub(super) fn root(&mut self, root: &Root) -> String {
        let number = self.printer.kernel.pointers.of_root(self.position, root);
        let variable = match root {
            Root::Variable(id) => &self.function[*id],
            Root::Global(global) => &global.variable,
            Root::Pointer(_) => return String::new(),
        };
        let (definitions, number) = (&mut self.printer.definitions, number.unwrap_or(0));
        match root {
            Root::Variable(id) if !self.printer.lifted.contains(&number) => format!("k_v{}", id.0),
            Root::Variable(_) if self.position + 1 == self.printer.body.functions.len() => {
                format!("k_o{number}")
            }
            Root::Global(global) if variable.space == AddressSpace::Constant => {
                let align = variable.align.max(self.printer.body.variable_alignment());
                definitions.add(format!("k_o{number}"), |definitions| {
                    let ty = definitions.stored_type(&variable.ty);
                    let zero = Expr::new(
                        crate::body::tree::Kind::Zero,
                        variable.ty.clone(),
                        global.span,
                    );
                    let value = definitions.initializer(global.init.as_ref().unwrap_or(&zero));
                    format!(
                        "constant {ty} k_o{number} __attribute__((aligned({align}))) = {value};\n"
                    )
                })
            }
            _ => {
                let ty = definitions.stored_type(&variable.ty);
                format!("(*({}{ty} *)k_c->base{number})", qualifier(variable.space))
            }
        }
    }

    /// The test of whether a place, which has passed its guard, is in the object of this number.
    pub(super) fn is_in_object(&mut self, place: &Place, number: u32) -> String {
        match place.pointer() {
            Some(pointer) => format!("{}.tag >> {NUMBER_SHIFT} == {number}", self.expr(pointer)),
            None => "1".into(),
        }
    }

    /// The offset in bytes of a place in its object, or without its `steps`, of the pointee.
    pub(super) fn offset(&mut self, place: &Place, steps: bool) -> String {
        let mut terms = vec!["0UL".to_owned()];
        if let Root::Pointer(pointee) = &place.root {
            terms[0] = format!("{}.offset", self.expr(&pointee.pointer));
            let index = pointee.index.iter();
            for index in index.filter(|index| index.as_int() != Some(0)) {
                terms.push(format!(
                    "(ulong){} * {}UL",
                    self.expr(index),
                    pointee.stride
                ));
            }
        }
        for step in place.steps.iter().filter(|_| steps) {
            match step {
                Step::Member { offset: 0, .. } => {}
                Step::Member { offset, .. } => terms.push(format!("{offset}UL")),
                Step::Element { index, stride } => {
                    terms.push(format!("(ulong){} * {stride}UL", self.expr(index)))
                }
            }
        }
        format!("({})", terms.join(" + "))
    }

    /// The address of a place, as a pointer to the type of this name.
    pub(super) fn cast_address(&mut self, place: &Place, pointee: &str) -> String {
        let (space, address) = match &place.root {
            Root::Pointer(target) => {
                let Ty::Pointer(space) = target.pointer.ty else {
                    return String::new();
                };
                let (pointer, offset) = (self.expr(&target.pointer), self.offset(place, true));
                let address = format!("({pointer}.base + {offset})");
                match self.diverted {
                    Some(test) => (space, format!("({test} ? {SPARE} : {address})")),
                    None => (space, address),
                }
            }
            Root::Variable(id) => (
                self.function[*id].space,
                format!("&{}", self.named_place(place)),
            ),
            Root::Global(global) => (
                global.variable.space,
                format!("&{}", self.named_place(place)),
            ),
        };
        format!(
            "({}{pointee} *){address}",
            qualifier(self.printer.body.space(space))
        )
    }

    fn named_place(&mut self, place: &Place) -> String {
        let mut ty = match &place.root {
            Root::Variable(id) => &self.function[*id].ty,
            Root::Global(global) => &global.variable.ty,
            Root::Pointer(pointee) => &pointee.ty,
        };
        let mut text = self.root(&place.root);
        for step in &place.steps {
            match (step, ty) {
                (Step::Member { index, .. }, Ty::Record(record)) => {
                    let _ = write!(text, ".m{index}{}", if record.is_union { ".m" } else { "" });
                    ty = &record.members[*index].1;
                }
                (Step::Element { index, .. }, Ty::Array(element, _)) => {
                    let _ = write!(text, ".e[{}]", self.expr(index));
                    ty = element;
                }
                _ => {}
            }
        }
        text
    }

    /// A place as an lvalue of its stored type, without its lanes.
    fn lvalue(&mut self, place: &Place, is_volatile: bool) -> String {
        let ty = self.printer.definitions.stored_type(&place.ty);
        match place.root {
            Root::Variable(_) | Root::Global(_) if !is_volatile => self.named_place(place),
            _ => format!(
                "(*{})",
                self.address_as(place, ty, place.ty.align(), is_volatile)
            ),
        }
    }

    /// The address of a place, as a pointer to the type `ty`, whose own alignment is `natural`.
    fn address_as(
        &mut self,
        place: &Place,
        mut ty: String,
        natural: u64,
        is_volatile: bool,
    ) -> String {
        let (mut align, mut may_alias) = match &place.root {
            Root::Pointer(pointee) => {
                let is_private = matches!(
                    pointee.pointer.ty,
                    Ty::Pointer(AddressSpace::Private | AddressSpace::Generic)
                );
                (pointee.align, is_private)
            }
            Root::Variable(id) if self.is_in_memory(*id) => (self.function[*id].align, true),
            Root::Variable(id) => (self.function[*id].ty.align(), true),
            Root::Global(global) => (global.variable.align, true),
        };
        may_alias |= self.printer.body.habits.puns;
        for step in &place.steps {
            let (Step::Member { offset: bytes, .. } | Step::Element { stride: bytes, .. }) = step;
            align = align.min(1 << bytes.trailing_zeros().min(32));
        }
        // It is the address of a lane, and so of those after it too.
        if natural < place.ty.align() {
            (align, may_alias) = (align.min(natural), true);
        }
        if may_alias || align != natural {
            let name = format!("k_{ty}_{align}{}", if may_alias { "_any" } else { "" });
            let alias = if may_alias { ", may_alias" } else { "" };
            let definition =
                format!("typedef {ty} __attribute__((aligned({align}){alias})) {name};\n");
            ty = self.printer.definitions.add(name, |_| definition);
        }
        let volatile = if is_volatile { "volatile " } else { "" };
        self.cast_address(place, &format!("{volatile}{ty}"))
    }

    /// Whether a variable has its stored type, and not that of its values.
    pub(super) fn is_in_memory(&self, id: VarId) -> bool {
        self.function[id].escapes || self.function[id].space != AddressSpace::Private
    }

    fn is_stored(&self, place: &Place) -> bool {
        !place.steps.is_empty() || place.variable().is_none_or(|id| self.is_in_memory(id))
    }

    /// The value at a place.
    pub(super) fn read(&mut self, place: &Place, is_volatile: bool) -> String {
        if let Root::Pointer(pointee) = &place.root
            && let Some((element, suffix)) = &pointee.packing
        {
            return format!(
                "vload{suffix}(0, {})",
                self.cast_address(place, &format!("const {}", element.name()))
            );
        } else if place.ty.is_aggregate() && place.size == 0 {
            return self.zero(&place.ty);
        }
        let text = self.lvalue(place, is_volatile) + &swizzle(&place.lanes);
        match place.ty {
            _ if !self.is_stored(place) => text,
            Ty::Pointer(space) => format!("{}(k_c, {text})", self.unpack(space)),
            Ty::Number(Scalar::Bool, _) => format!("((uchar)({text} != 0))"),
            Ty::Number(_, 3) if place.lanes.is_empty() => format!("{text}.s012"),
            _ => text,
        }
    }

    /// The statement that stores `value` in some lanes of a vector, one by one. A compiler would write
    /// the whole vector, and so undo what another work-item writes to the other lanes.
    pub(super) fn write_lanes(&mut self, place: &Place, value: &str, is_volatile: bool) -> String {
        let (scalar, lanes) = place.value_ty().number().unwrap_or((Scalar::Int, 1));
        let address = self.address_as(place, number(scalar, 1), scalar.size(), is_volatile);
        let mut text = format!("{{ {} k_lanes = {value};", number(scalar, lanes));
        for (index, lane) in (0..).zip(&place.lanes) {
            let part = swizzle(&[index][..usize::from(lanes > 1)]);
            let _ = write!(text, " ({address})[{lane}] = k_lanes{part};");
        }
        text + " }"
    }

    /// `value` in the type that a place keeps it in.
    pub(super) fn stored_value(&mut self, place: &Place, value: String) -> String {
        match place.ty {
            _ if !self.is_stored(place) => value,
            Ty::Pointer(space) => format!("{}({value})", self.pack(space)),
            Ty::Number(scalar, 3) if place.lanes.is_empty() => {
                format!("({})({value}, {})", number(scalar, 4), zero(scalar))
            }
            _ => value,
        }
    }

    /// The statement that stores `value` at a place.
    pub(super) fn write(&mut self, place: &Place, value: String, is_volatile: bool) -> String {
        if let Root::Pointer(pointee) = &place.root
            && let Some((element, suffix)) = &pointee.packing
        {
            return format!(
                "vstore{suffix}({value}, 0, {});",
                self.cast_address(place, element.name())
            );
        } else if place.size == 0 {
            return ";".into();
        }
        let value = self.stored_value(place, value);
        format!(
            "{}{} = {value};",
            self.lvalue(place, is_volatile),
            swizzle(&place.lanes)
        )
    }
}
