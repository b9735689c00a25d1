//! Writes random structs and unions for `tests/macros/random_structs.rs`, with a kernel that gives
//! every member a value and the Rust that expects each. `CL_TEST_SEED` picks other types.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

const RECORDS: usize = 48;
/// A record with more numbers than this is not nested in others.
const NESTED_LEAVES: usize = 24;
const SCALARS: [&str; 9] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
];

/// A C type, with the way to each number in it.
#[derive(Clone)]
struct Type {
    name: String,
    leaves: Vec<Leaf>,
    /// Whether it is still a field in a packed struct.
    packs: bool,
}

#[derive(Clone, Default)]
struct Leaf {
    c: String,
    rust: String,
    is_bool: bool,
}

impl Leaf {
    fn behind(&self, c: &str, rust: &str) -> Self {
        Self {
            c: format!("{c}{}", self.c),
            rust: format!("{rust}{}", self.rust),
            is_bool: self.is_bool,
        }
    }
}

struct Generator {
    rng: Rng,
    records: Vec<Type>,
    members: usize,
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=CL_TEST_SEED");
    let seed =
        env::var("CL_TEST_SEED").map_or(1, |seed| seed.parse().expect("the seed is a number"));
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        records: Vec::new(),
        members: 0,
    };

    let mut source = String::from("typedef enum { NEGATIVE = -1, LARGE = 127 } Level;\n");
    let (mut parameters, mut writes, mut checks) = (Vec::new(), String::new(), String::new());
    for index in 0..RECORDS {
        source += &generator.record(format!("R{index}"));
        parameters.push(format!("global R{index} *p{index}"));
        // The second element shows that the sizes agree too.
        let _ = writeln!(checks, "let r = queue.download(&p{index})?[1];");
        for (count, Leaf { c, rust, is_bool }) in generator.records[index].leaves.iter().enumerate()
        {
            let value = if *is_bool { 1 } else { count % 127 + 1 };
            let _ = writeln!(writes, "p{index}[1]{c} = {value};");
            let _ = writeln!(checks, "expect(r{rust} as _, {value}, \"R{index}{c}\");");
        }
    }
    let _ = writeln!(
        source,
        "kernel void fill({}) {{\n{writes}}}",
        parameters.join(", ")
    );

    let buffers: String = (0..RECORDS)
        .map(|index| format!("let mut p{index} = queue.zeros(2)?;\n"))
        .collect();
    let arguments: String = (0..RECORDS)
        .map(|index| format!("&mut p{index}, "))
        .collect();
    let rust = format!(
        "#[cl_runtime::kernels]\nmod random {{ const SOURCE: &str = r\"\n{source}\"; }}\n\
         fn expect(found: i128, value: i128, member: &str) {{ assert_eq!(found, value, \"{{member}}\"); }}\n\
         fn check_all(queue: &cl_runtime::Queue, program: &random::Program) -> Result<()> {{\n\
         {buffers}run!(program.fill({arguments}), queue, 1)?;\n{checks}Ok(())\n}}\n"
    );
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap()).join("random_structs.rs"),
        rust,
    )
    .unwrap();
}

impl Generator {
    /// Adds a record, and returns its declaration.
    fn record(&mut self, name: String) -> String {
        let (is_union, packed) = match self.rng.u8(..6) {
            0 => (true, false),
            1 => (false, true),
            _ => (false, false),
        };
        let attribute = if packed {
            " __attribute__((packed))".into()
        } else {
            self.alignment()
        };
        let (body, leaves) = self.body(is_union, is_union, packed, 0);
        let keyword = if is_union { "union" } else { "struct" };
        let declaration = format!("typedef {keyword}{attribute} {{ {body}}} {name};\n");
        self.records.push(Type {
            name,
            leaves,
            packs: packed,
        });
        declaration
    }

    /// Some members, and the numbers to write: in a union, those of one member.
    fn body(
        &mut self,
        is_union: bool,
        in_union: bool,
        packed: bool,
        depth: usize,
    ) -> (String, Vec<Leaf>) {
        let (mut body, mut members) = (String::new(), Vec::new());
        for _ in 0..self.rng.usize(1..=6 - 2 * depth) {
            let (declaration, leaves) = if !packed && depth < 2 && self.rng.u8(..8) == 0 {
                let is_union = self.rng.bool();
                let (body, leaves) = self.body(is_union, in_union || is_union, false, depth + 1);
                (
                    format!(
                        "{} {{ {body}}}; ",
                        if is_union { "union" } else { "struct" }
                    ),
                    leaves,
                )
            } else {
                self.member(in_union, packed)
            };
            body += &declaration;
            members.push(leaves);
        }
        let leaves = if is_union {
            members.swap_remove(self.rng.usize(..members.len()))
        } else {
            members.concat()
        };
        (body, leaves)
    }

    fn member(&mut self, in_union: bool, packed: bool) -> (String, Vec<Leaf>) {
        self.members += 1;
        let name = format!("m{}", self.members);
        let Type {
            name: ty,
            mut leaves,
            ..
        } = self.element(packed);
        let mut dimensions = String::new();
        while leaves.len() <= 8 && self.rng.u8(..4) == 0 {
            let length = self.rng.usize(1..=3);
            dimensions = format!("[{length}]{dimensions}");
            let indices = (0..length).map(|index| format!("[{index}]"));
            leaves = indices
                .flat_map(|index| leaves.iter().map(move |leaf| leaf.behind(&index, &index)))
                .collect();
        }
        let attribute = if packed {
            String::new()
        } else {
            self.alignment()
        };
        let (c, rust) = (
            format!(".{name}"),
            format!(".{name}{}", if in_union { "()" } else { "" }),
        );
        (
            format!("{ty} {name}{dimensions}{attribute}; "),
            leaves.iter().map(|leaf| leaf.behind(&c, &rust)).collect(),
        )
    }

    fn element(&mut self, packed: bool) -> Type {
        let plain = |name: &str, leaves| Type {
            name: name.into(),
            leaves,
            packs: true,
        };
        let newtype = |is_bool| {
            vec![Leaf {
                rust: ".0".into(),
                is_bool,
                ..Leaf::default()
            }]
        };
        let scalar = SCALARS[self.rng.usize(..SCALARS.len())];
        match self.rng.u8(..10) {
            0 => plain("bool", newtype(true)),
            1 => plain("Level", newtype(false)),
            2 | 3 => {
                let lanes = [2, 3, 3, 4, 8, 16][self.rng.usize(..6)];
                let lane = |lane| Leaf {
                    c: format!(".s{lane:x}"),
                    rust: format!("[{lane}]"),
                    is_bool: false,
                };
                plain(&format!("{scalar}{lanes}"), (0..lanes).map(lane).collect())
            }
            4 | 5 => {
                let usable = |record: &&Type| {
                    record.leaves.len() <= NESTED_LEAVES && (record.packs || !packed)
                };
                let usable: Vec<_> = self.records.iter().filter(usable).collect();
                self.rng
                    .choice(usable)
                    .cloned()
                    .unwrap_or_else(|| plain(scalar, vec![Leaf::default()]))
            }
            _ => plain(scalar, vec![Leaf::default()]),
        }
    }

    fn alignment(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => format!(" __attribute__((aligned({})))", 1 << self.rng.u8(1..7)),
            _ => String::new(),
        }
    }
}
