//! The types of a random kernel's array elements, and the ways to reach a part of one.
//!
//! In a part's text, `@` stands for the array, `#` for the index and `$` for the address space.

/// The struct that `Record` is. Its bytes 6 and 7 are padding.
pub const RECORD: &str =
    "typedef struct { uint count; uchar low, high; uint2 pair; ushort list[4]; } Record;";

/// What one index of an array stands for.
pub struct Cell {
    /// The type that the array is declared with, and how many of those a cell is.
    pub ty: &'static str,
    pub count: usize,
    /// The same for the buffer on the host.
    pub scalars: (&'static str, usize),
    /// The first is all of it.
    pub parts: &'static [Part],
}

pub struct Part {
    /// An lvalue, or the last two arguments of `vloadn` and `vstoren`.
    pub text: &'static str,
    pub ty: &'static str,
    /// A bit for each byte of the cell that it covers.
    pub bytes: u32,
    /// The same for the whole vector, if the part names lanes.
    pub vector: u32,
    pub is_packed: bool,
}

const fn part(text: &'static str, ty: &'static str, bytes: u32) -> Part {
    lanes(text, ty, bytes, bytes)
}

const fn lanes(text: &'static str, ty: &'static str, bytes: u32, vector: u32) -> Part {
    Part {
        text,
        ty,
        bytes,
        vector,
        is_packed: false,
    }
}

const fn packed(text: &'static str, ty: &'static str, bytes: u32) -> Part {
    Part {
        is_packed: true,
        ..part(text, ty, bytes)
    }
}

impl Part {
    /// Whether an atomic function can take its address.
    pub fn is_word(&self) -> bool {
        matches!(self.ty, "int" | "uint") && self.bytes == self.vector
    }

    /// The type of its lanes, and their number.
    pub fn element(&self) -> (&'static str, usize) {
        let scalar = self.ty.trim_end_matches(char::is_numeric);
        (scalar, self.ty[scalar.len()..].parse().unwrap_or(1))
    }
}

const fn cell(ty: &'static str, scalars: (&'static str, usize), parts: &'static [Part]) -> Cell {
    Cell {
        ty,
        count: 1,
        scalars,
        parts,
    }
}

#[rustfmt::skip]
pub const CELLS: &[Cell] = &[
    cell("uchar", ("uchar", 1), &[part("@[#]", "uchar", 0x1)]),
    cell("int", ("int", 1), &[part("@[#]", "int", 0xf), part("*(@ + #)", "int", 0xf)]),
    cell("ushort", ("ushort", 1), &[
        part("@[#]", "ushort", 0x3),
        part("(($ uchar *)@)[2 * #]", "uchar", 0x1),
        part("(($ uchar *)&@[#])[1]", "uchar", 0x2),
    ]),
    cell("uint", ("uint", 1), &[
        part("@[#]", "uint", 0xf),
        part("(($ uchar *)@)[4 * #]", "uchar", 0x1),
        part("(($ uchar *)@)[4 * # + 3]", "uchar", 0x8),
        part("(($ ushort *)@)[2 * # + 1]", "ushort", 0xc),
        part("(($ uchar4 *)@)[#]", "uchar4", 0xf),
    ]),
    cell("float", ("float", 1), &[part("@[#]", "float", 0xf), part("(($ uint *)@)[#]", "uint", 0xf)]),
    cell("ulong", ("ulong", 1), &[
        part("@[#]", "ulong", 0xff),
        part("(($ uint *)@)[2 * #]", "uint", 0x0f),
        part("(($ uint *)@)[2 * # + 1]", "uint", 0xf0),
        part("(($ uchar *)@)[8 * # + 7]", "uchar", 0x80),
    ]),
    cell("uchar4", ("uchar", 4), &[
        part("@[#]", "uchar4", 0xf),
        lanes("@[#].x", "uchar", 0x1, 0xf),
        lanes("@[#].w", "uchar", 0x8, 0xf),
        lanes("@[#].yz", "uchar2", 0x6, 0xf),
        part("(($ uint *)@)[#]", "uint", 0xf),
    ]),
    cell("uint3", ("uint", 4), &[
        part("@[#]", "uint3", 0xfff),
        lanes("@[#].z", "uint", 0xf00, 0xfff),
        lanes("@[#].xy", "uint2", 0x0ff, 0xfff),
    ]),
    cell("float4", ("float", 4), &[
        part("@[#]", "float4", 0xffff),
        lanes("@[#].y", "float", 0x00f0, 0xffff),
        lanes("@[#].hi", "float2", 0xff00, 0xffff),
        lanes("@[#].zx", "float2", 0x0f0f, 0xffff),
        part("(($ float *)@)[4 * # + 3]", "float", 0xf000),
        packed("2 * #, ($ float *)@", "float2", 0x00ff),
    ]),
    Cell { ty: "uint", count: 4, scalars: ("uint", 4), parts: &[
        packed("#, @", "uint4", 0xffff),
        packed("2 * # + 1, @", "uint2", 0xff00),
        packed("0, @ + 4 * # + 1", "uint3", 0xfff0),
        part("@[4 * #]", "uint", 0x000f),
        part("@[4 * # + 2]", "uint", 0x0f00),
    ] },
    cell("Record", ("uchar", 24), &[
        part("@[#]", "Record", 0xff_ff3f),
        part("@[#].count", "uint", 0x0f),
        part("@[#].low", "uchar", 0x10),
        part("(@ + #)->high", "uchar", 0x20),
        part("@[#].pair", "uint2", 0xff00),
        lanes("@[#].pair.y", "uint", 0xf000, 0xff00),
        part("@[#].list[1]", "ushort", 0x0c_0000),
        packed("0, @[#].list", "ushort4", 0xff_0000),
    ]),
];
