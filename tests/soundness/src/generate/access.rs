//! Accesses to buffers, which turn the value of an expression into something that Oclgrind sees.
//!
//! Most accesses have a buffer of their own and add an argument to the index. A launch then moves
//! that argument and the length inwards, until the least and greatest values that the analysis
//! believes possible touch the ends of the buffer.

use super::{Feature, Generator, Kind};

/// The most buffers that a kernel indexes.
const BUFFERS: usize = 6;

#[derive(Clone)]
pub(super) struct Buffer {
    name: String,
    space: &'static str,
    element: &'static str,
    /// Whether `NAME_at` is added to its indices.
    is_shifted: bool,
    /// Whether `NAME_on` guards its accesses, so that one wild index does not waste the others.
    is_switched: bool,
}

impl Generator {
    pub(super) fn access(&mut self) {
        let cursor = self.find(|kind| matches!(kind, Kind::Cursor(_)));
        if let Some((cursor, Kind::Cursor(buffer))) = cursor.filter(|_| self.chance(60)) {
            return self.cursor_statement(&cursor, buffer);
        }
        let number = self.some_buffer();
        let buffer = self.buffer(number);
        let Buffer {
            name,
            space,
            element,
            ..
        } = &buffer;
        let start = match buffer.is_shifted {
            true => format!("({name} + {name}_at)"),
            false => name.clone(),
        };
        let index = self.index();
        if self.maybe(Feature::Pointers, 35) {
            let (name, pointer) = (self.name("c"), format!("{space} {element} *"));
            let (declaration, cursor) = match self.rng.u8(..5) {
                0 => (
                    format!("struct {{ int n; {pointer}p; }} {name} = {{1, {start} + {index}}}"),
                    format!("{name}.p"),
                ),
                1 => (
                    format!("{pointer}{name}[2] = {{{start}, {start} + {index}}}"),
                    format!("{name}[get_local_id(0) & 1]"),
                ),
                _ => (format!("{pointer}{name} = {start} + {index}"), name),
            };
            self.line(declaration + ";");
            return self.declare(&cursor, Kind::Cursor(number));
        }
        let access = match self.maybe(Feature::FancyAccess, 60) {
            true => self.fancy(&buffer, &start, &index),
            false if buffer.is_shifted && self.chance(60) => {
                self.touch(&buffer, &format!("{name}[{name}_at + (long){index}]"))
            }
            false => self.touch(&buffer, &format!("{start}[{index}]")),
        };
        self.guarded(&buffer, &access);
    }

    fn index(&mut self) -> String {
        match self.rng.u8(..10) {
            0..6 => self.known(),
            6..9 => self.expression(1),
            _ => self.expression(2),
        }
    }

    /// Writes `access` as a statement, under its buffer's switch and perhaps within an expression.
    fn guarded(&mut self, buffer: &Buffer, access: &str) {
        let switch = match buffer.is_switched {
            true => format!("if ({}_on) ", buffer.name),
            false => String::new(),
        };
        let statement = match self.rng.u8(..16) {
            0 => format!(
                "{} {} ({access}, 1)",
                self.condition(1),
                self.pick(&["&&", "||"])
            ),
            1 => format!("{} ? 0 : ({access}, 1)", self.condition(1)),
            _ => access.into(),
        };
        self.line(format!("{switch}{statement};"));
    }

    /// Reads or writes `place`, an element of `buffer`.
    fn touch(&mut self, buffer: &Buffer, place: &str) -> String {
        // A store to one lane of three leaves the padding unspecified.
        let is_writable = buffer.space != "constant" && buffer.element != "int3";
        let place = match buffer.element {
            "Record" => format!("{place}.{}", self.pick(&["a", "b", "c[1]", "d"])),
            "int3" | "short4" => format!("{place}.{}", self.pick(&["x", "z"])),
            _ => place.into(),
        };
        match self.rng.u8(..12) {
            0..5 if is_writable => format!("{place} = 1"),
            5 if is_writable => format!("{place} += 1"),
            _ => self.keep(&place),
        }
    }

    /// Stores `value`, so that an optimiser cannot drop the read in it.
    fn keep(&mut self, value: &str) -> String {
        self.parameter("global uint *", "sink");
        format!("sink[ITEM] += (uint){value}")
    }

    /// Makes the results depend on all the bits of some integer.
    pub(super) fn observe(&mut self) {
        let (value, factor) = (self.known(), self.rng.u32(..) | 1);
        let statement = self.keep(&format!("((ulong){value} % 4294967291 * {factor}u)"));
        self.line(statement + ";");
    }

    fn fancy(&mut self, buffer: &Buffer, start: &str, index: &str) -> String {
        let &Buffer { space, element, .. } = buffer;
        let is_scalar = !matches!(element, "Record" | "int3" | "short4");
        let (is_writable, lanes) = (space != "constant", self.pick(&[2, 3, 4, 8]));
        let place = match self.rng.u8(..14) {
            0 | 1 if is_scalar => return self.keep(&format!("vload{lanes}({index}, {start}).y")),
            2 | 3 if is_scalar && is_writable => {
                return format!("vstore{lanes}(({element}{lanes})(1), {index}, {start})");
            }
            4 | 5 if element == "int" && is_writable => {
                let (name, rest) = self.pick(&[("inc", ""), ("add", ", 2"), ("sub", ", 5")]);
                return format!("atomic_{name}(&{start}[{index}]{rest})");
            }
            4 | 5 if element == "float" && is_writable => {
                return format!("{}(1.5f, {start} + {index})", self.pick(&["fract", "modf"]));
            }
            6 if element == "short" => {
                let name =
                    self.pick(&["vload_half2", "vload_half3", "vloada_half3", "vloada_half4"]);
                return self.keep(&format!("{name}({index}, ({space} half *){start}).y"));
            }
            7..10 => {
                let element = self.pick(&["uchar", "short", "int", "long", "int3", "short4"]);
                let place = match self.chance(50) {
                    true => format!("(({space} {element} *){start})[{index}]"),
                    false => format!("(*({space} {element} *)({start} + {index}))"),
                };
                return self.touch(
                    &Buffer {
                        element,
                        ..buffer.clone()
                    },
                    &place,
                );
            }
            10 => format!("(*({start} - {index}))"),
            11 => format!("({start} + {})[{index}]", self.known()),
            12 => format!(
                "(({space} {element} (*)[3]){start})[{index}][{}]",
                self.fitted(3)
            ),
            _ => format!("({index})[{start}]"),
        };
        self.touch(buffer, &place)
    }

    fn cursor_statement(&mut self, cursor: &str, number: usize) {
        let (buffer, index) = (self.buffer(number), self.index());
        let place = match self.rng.u8(..10) {
            0 | 1 => {
                let operator = self.pick(&["+", "+", "-"]);
                return self.line(format!("{cursor} {operator}= {index};"));
            }
            2 => {
                let (other, test) = (self.some_buffer(), self.condition(1));
                let other = self.buffer(other);
                let is_alike = (other.space, other.element) == (buffer.space, buffer.element);
                // The distance between two objects depends on where they lie.
                let strays = is_alike && self.has(Feature::Unset);
                if strays {
                    self.unportable();
                }
                let name = if strays { other.name } else { buffer.name };
                return self.line(format!("if ({test}) {cursor} = {name};"));
            }
            3 => {
                let distance = format!("({cursor} - {})", buffer.name);
                return self.declare(&distance, Kind::Phrase);
            }
            4 => {
                let (relation, place) = (self.comparison(), format!("(*{cursor})"));
                let (name, access) = (&buffer.name, self.touch(&buffer, &place));
                let access = format!("({cursor} {relation} {name} + {index}) && ({access}, 1)");
                return self.guarded(&buffer, &access);
            }
            5 | 6 => format!("(*{cursor}{})", self.pick(&["++", "--"])),
            7 => format!("{cursor}[{index}]"),
            _ => format!("(*{cursor})"),
        };
        let access = self.touch(&buffer, &place);
        self.guarded(&buffer, &access);
    }

    /// The index of a buffer, which is a new one while there is room.
    fn some_buffer(&mut self) -> usize {
        if self.buffers.len() == BUFFERS || (!self.buffers.is_empty() && self.chance(8)) {
            return self.rng.usize(..self.buffers.len());
        }
        let element = match self.maybe(Feature::FancyAccess, 70) {
            true if self.maybe(Feature::Records, 40) => "Record",
            true => self.pick(&["int", "int", "short", "float", "long", "int3", "short4"]),
            false => "uchar",
        };
        let buffer = Buffer {
            name: format!("p{}", self.buffers.len()),
            space: self.pick(&["global", "global", "global", "global", "local", "constant"]),
            element,
            is_shifted: self.chance(85),
            is_switched: self.chance(85),
        };
        self.buffers.push(buffer);
        self.buffers.len() - 1
    }

    /// Brings a buffer's parameters into scope.
    fn buffer(&mut self, number: usize) -> Buffer {
        let buffer = self.buffers[number].clone();
        let Buffer {
            name,
            space,
            element,
            ..
        } = &buffer;
        self.parameter(&format!("{space} {element} *"), name);
        if buffer.is_shifted {
            self.parameter("long", &format!("{name}_at"));
        }
        if buffer.is_switched {
            self.parameter("int", &format!("{name}_on"));
        }
        buffer
    }

    /// An integer from memory, which other work-items may be changing.
    pub(super) fn load(&mut self) -> String {
        let ty = self.pick(&["uchar", "uchar", "char", "ushort", "int", "uint"]);
        let (name, index) = (format!("in_{ty}"), self.fitted(4));
        self.parameter(&format!("global {ty} *"), &name);
        if ty.ends_with("int") && self.maybe(Feature::SideEffects, 20) {
            self.unportable();
            return format!("atomic_inc(&{name}[{index}])");
        }
        let place = format!("{name}[{index}]");
        if self.chance(40) {
            let kind = self.pick(&[Kind::Part, Kind::Fixed, Kind::Fixed]);
            self.declare(&place, kind);
        }
        place
    }
}
