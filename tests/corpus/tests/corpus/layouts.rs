//! Random structs, unions and enums, laid out by us and by clang.

use cl_corpus::Clang;
use fastrand::Rng;

use crate::pick;

const PLAIN: [&str; 20] = [
    "char",
    "signed char",
    "unsigned char",
    "short int",
    "ushort",
    "int",
    "unsigned",
    "long",
    "ulong",
    "float",
    "double",
    "bool",
    "char2",
    "uchar3",
    "short8",
    "float3",
    "float4",
    "long3",
    "double16",
    "const int",
];

struct Generator {
    rng: Rng,
    /// The types declared so far, and whether each may be an array's element.
    types: Vec<(String, bool)>,
    names: u32,
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn attribute(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => "__attribute__((packed))".into(),
            1 => format!("__attribute__((aligned({})))", 1 << self.rng.u8(..7)),
            2 => "__attribute__((__packed__, aligned(sizeof(short) * 2)))".into(),
            _ => String::new(),
        }
    }

    fn record(&mut self, tag: &str, depth: u32) -> String {
        let (keyword, before) = (
            pick(&mut self.rng, &["struct", "struct", "union"]),
            self.attribute(),
        );
        let members: String = (0..self.rng.u8(1..5)).map(|_| self.member(depth)).collect();
        format!(
            "{keyword} {before} {tag} {{ {members} }} {}",
            self.attribute()
        )
    }

    fn member(&mut self, depth: u32) -> String {
        let (ty, is_element) = match self.rng.u8(..10) {
            0 if depth > 0 => return self.record("", depth - 1) + ";",
            1 if depth > 0 => (self.record("", depth - 1), true),
            2..4 if !self.types.is_empty() => {
                self.types[self.rng.usize(..self.types.len())].clone()
            }
            _ => (pick(&mut self.rng, &PLAIN).to_owned(), true),
        };
        let dimensions = if is_element {
            pick(
                &mut self.rng,
                &["", "", "", "[3]", "[2][1 + 2]", "[sizeof(int)]"],
            )
        } else {
            ""
        };
        format!("{ty} {}{dimensions} {};", self.name("m"), self.attribute())
    }

    fn declaration(&mut self) -> String {
        let (name, mut is_element) = (self.name("T"), true);
        let mut text = match self.rng.u8(..8) {
            0 => {
                let (first, value) = (
                    self.name("E"),
                    pick(
                        &mut self.rng,
                        &["0", "-1", "255", "300", "-200", "1u << 31", "1L << 40"],
                    ),
                );
                let packed = pick(&mut self.rng, &["", "__attribute__((packed))"]);
                format!("typedef enum {packed} {{ {first} = {value}, {first}_next }} {name};")
            }
            1 => {
                is_element = false;
                let ty = if self.rng.bool() {
                    self.record("", 0)
                } else {
                    pick(&mut self.rng, &PLAIN).into()
                };
                format!(
                    "typedef {ty} {name} __attribute__((aligned({})));",
                    1 << self.rng.u8(..6)
                )
            }
            2 => format!(
                "#pragma pack(push, {})\ntypedef {} {name};\n#pragma pack(pop)",
                1 << self.rng.u8(..4),
                self.record("", 1)
            ),
            3 => format!("typedef {} {name};", self.record(&format!("{name}_tag"), 2)),
            _ => format!("typedef {} {name};", self.record("", 2)),
        };
        text += &format!("\nkernel void use_{name}(global {name} *data) {{}}\n");
        self.types.push((name, is_element));
        text
    }
}

#[test]
fn random_records_are_laid_out_as_in_clang() {
    let Some(clang) = Clang::find() else { return };
    for seed in crate::seeds(10) {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            types: Vec::new(),
            names: 0,
        };
        let source: String = (0..30).map(|_| generator.declaration()).collect();
        let path = crate::scratch("layouts").join("main.cl");
        std::fs::write(&path, &source).unwrap();
        let unit = crate::parse(&source);
        let (ours, theirs) = (
            cl_corpus::describe(&unit),
            clang.kernels(&path, &[]).unwrap(),
        );
        assert_eq!((ours.len(), theirs.len()), (30, 30));
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(ours, theirs, "seed {seed}");
        }
        clang
            .check(&unit.embed().text, &[])
            .unwrap_or_else(|log| panic!("seed {seed}: {log}"));
    }
}
