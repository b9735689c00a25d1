//! Makes a random kernel from a seed.
//!
//! The kernel need not be valid for any launch, but it always compiles and terminates. Each uses a
//! random subset of the [`Feature`]s, so that rare constructs meet often. Parameters are named as
//! [`crate::signature`] expects. There is one statement to a line, for the shrinker.

mod access;
mod data;
mod expression;
mod foreign;
mod repetition;
mod statement;

use std::collections::BTreeSet;
use std::mem;

use fastrand::Rng;

use crate::trial::{UNPORTABLE, UNSPECIFIED};

/// A work-item's number in the range and in its group, and the size of the group.
const NUMBERS: &str = "\
#define AT(d) (get_global_id(d) - get_global_offset(d))
#define ITEM (AT(0) + get_global_size(0) * (AT(1) + get_global_size(1) * AT(2)))
#define MEMBER (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define MEMBERS (get_local_size(0) * get_local_size(1) * get_local_size(2))
";

const RECORDS: &str = "\
typedef struct { int a; uchar b; short c[2]; uint d; } Record;
typedef union { uint whole; int sign; ushort parts[2]; uchar bytes[4]; } Pun;
";

const INTEGERS: [&str; 8] = [
    "int", "uint", "char", "uchar", "short", "ushort", "long", "ulong",
];

/// A family of constructs that a kernel may use.
#[derive(Clone, Copy)]
enum Feature {
    MixedTypes,
    Bits,
    Division,
    Builtins,
    Extremes,
    /// Side effects within expressions, in an order that C leaves open.
    SideEffects,
    Loads,
    Vectors,
    Records,
    Arrays,
    Pointers,
    Helpers,
    Loops,
    Switch,
    Barriers,
    Floats,
    FancyAccess,
    /// Variables that may be read before they are set.
    Unset,
    Jumps,
    Images,
    Macros,
    StatementExpressions,
}

impl Feature {
    /// The percentage of kernels that use each, in order.
    const SHARES: [u8; 22] = [
        55, 40, 30, 35, 25, 12, 45, 25, 25, 25, 35, 35, 55, 20, 30, 20, 40, 8, 25, 15, 20, 20,
    ];
}

/// What a name, or a phrase made of names, stands for.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// An integer expression that was used before. Using it again makes guards matter.
    Phrase,
    /// An integer that must not be assigned.
    Fixed,
    /// An assignable integer that has no private address.
    Part,
    /// An integer variable of this type.
    Variable(&'static str),
    /// A vector of this type and width.
    Vector(&'static str, usize),
    Record,
    /// A private or local array of this many integers.
    Array(usize),
    /// A pointer to a private integer of this type.
    Pointer(&'static str),
    /// A pointer into the buffer with this index.
    Cursor(usize),
}

/// A function that has been generated.
#[derive(Clone)]
struct Helper {
    name: String,
    /// The type that its out-parameter points to.
    out: &'static str,
    /// The kernel's parameters that it takes too.
    passed: BTreeSet<usize>,
}

/// The state of the function that is being written.
#[derive(Default)]
struct Function {
    text: String,
    indent: usize,
    scope: Vec<(String, Kind)>,
    /// Where the innermost block's names start in `scope`.
    block_start: usize,
    /// The kernel's parameters that it mentions.
    used: BTreeSet<usize>,
    loops: usize,
    in_switch: bool,
    /// A label after an enclosing block.
    label: Option<String>,
    is_helper: bool,
}

struct Generator {
    rng: Rng,
    features: Vec<bool>,
    is_convergent: bool,
    function: Function,
    /// The declarations that precede the kernel.
    preamble: String,
    /// The type and name of each of the kernel's parameters.
    parameters: Vec<(String, String)>,
    buffers: Vec<access::Buffer>,
    helpers: Vec<Helper>,
    names: usize,
    /// How many more statements may open a block.
    budget: usize,
}

/// Whether the kernel of `seed` has many barriers, under branches that its groups mostly agree on.
pub fn is_convergent(seed: u64) -> bool {
    seed % 5 == 3
}

/// The source of the kernel `k` for `seed`.
pub fn kernel(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut features = Feature::SHARES.map(|share| rng.u8(..100) < share).to_vec();
    let is_convergent = is_convergent(seed);
    features[Feature::Barriers as usize] |= is_convergent;
    features[Feature::Loads as usize] |= is_convergent;
    Generator {
        budget: rng.usize(1..7),
        rng,
        features,
        is_convergent,
        function: Function::default(),
        preamble: String::new(),
        parameters: Vec::new(),
        buffers: Vec::new(),
        helpers: Vec::new(),
        names: 0,
    }
    .kernel()
}

impl Generator {
    fn kernel(mut self) -> String {
        self.function.indent = 1;
        if self.has(Feature::SideEffects) || self.has(Feature::Unset) {
            self.preamble += &format!("{UNSPECIFIED}\n");
        }
        self.preamble += NUMBERS;
        self.definitions();
        if self.has(Feature::Records) {
            self.preamble += RECORDS;
        }
        self.arguments();
        self.kernel_scope_data();
        for _ in 0..self.rng.usize(1..3) {
            let (ty, id) = (self.integer_type(), self.work_item());
            self.variable(ty, &id);
        }
        self.statements(2..7);
        self.access();
        for _ in 0..3 {
            self.observe();
        }
        let parameters = self.declarations(&(0..self.parameters.len()).collect());
        let (preamble, body) = (self.preamble, self.function.text);
        format!(
            "{preamble}kernel void k({}) {{\n{body}}}\n",
            parameters.join(", ")
        )
    }

    /// Adds the arguments that are passed by value.
    fn arguments(&mut self) {
        for (ty, name) in [("int", "n0"), ("uint", "n1")] {
            self.parameter(ty, name);
            self.declare(name, Kind::Fixed);
        }
        for _ in 0..self.rng.usize(1..3) {
            let (ty, name) = (self.element_type(), self.name("a"));
            self.parameter(ty, &name);
            self.declare(&name, Kind::Variable(ty));
        }
        if self.maybe(Feature::Vectors, 50) {
            let (ty, lanes) = self.vector_type();
            self.parameter(&format!("{ty}{lanes}"), "av");
            self.declare_vector("av", ty, lanes);
        }
        if self.maybe(Feature::Records, 50) {
            self.parameter("Record", "ar");
            self.declare_record("ar");
        }
    }

    /// Writes a function of two integers and an out-parameter.
    fn helper(&mut self) -> Helper {
        let inner = Function {
            indent: 1,
            is_helper: true,
            ..Function::default()
        };
        let Some((_, Kind::Variable(out))) = self.find(|kind| matches!(kind, Kind::Variable(_)))
        else {
            unreachable!("every function has arguments");
        };
        let caller = mem::replace(&mut self.function, inner);
        let [result, x, y] = [(); 3].map(|()| self.integer_type());
        self.declare("x", Kind::Variable(x));
        self.declare("y", Kind::Variable(y));
        self.declare_pointer("out", out);
        self.statements(1..4);
        let value = self.expression(2);
        if self.maybe(Feature::Unset, 30) {
            let test = self.condition(1);
            self.line(format!("if ({test}) return {value};"));
        } else {
            self.line(format!("return {value};"));
        }
        let Function { text, used, .. } = mem::replace(&mut self.function, caller);
        let name = self.name("f");
        let mut parameters = vec![format!("{x} x, {y} y, {out} *out")];
        parameters.extend(self.declarations(&used));
        self.preamble += &format!("{result} {name}({}) {{\n{text}}}\n", parameters.join(", "));
        let helper = Helper {
            name,
            out,
            passed: used,
        };
        self.helpers.push(helper.clone());
        helper
    }

    fn declarations(&self, parameters: &BTreeSet<usize>) -> Vec<String> {
        let parameters = parameters.iter().map(|&index| &self.parameters[index]);
        parameters
            .map(|(ty, name)| format!("{ty} {name}"))
            .collect()
    }

    /// Makes `name` a parameter of the kernel, and of the function that is being written.
    fn parameter(&mut self, ty: &str, name: &str) {
        let known = self.parameters.iter().position(|known| known.1 == name);
        let index = known.unwrap_or_else(|| {
            self.parameters.push((ty.into(), name.into()));
            self.parameters.len() - 1
        });
        self.function.used.insert(index);
    }

    fn line(&mut self, line: impl AsRef<str>) {
        let indent = "    ".repeat(self.function.indent);
        self.function.text += &format!("{indent}{}\n", line.as_ref());
    }

    /// Writes `head`, a block with the lines that `body` writes, and `tail`.
    fn block(&mut self, head: &str, tail: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        let start = self.function.scope.len();
        let outer_start = mem::replace(&mut self.function.block_start, start);
        self.function.indent += 1;
        body(self);
        self.function.indent -= 1;
        self.function.block_start = outer_start;
        self.function.scope.truncate(start);
        self.line(format!("}} {tail}").trim_end());
    }

    fn unportable(&mut self) {
        if !self.preamble.contains(UNPORTABLE) {
            self.preamble += &format!("{UNPORTABLE}\n");
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn declare(&mut self, text: &str, kind: Kind) {
        self.function.scope.push((text.into(), kind));
    }

    /// Something in scope that is `wanted`, most often a recent one.
    fn find(&mut self, wanted: impl Fn(Kind) -> bool) -> Option<(String, Kind)> {
        let scope = &self.function.scope;
        let is_hidden = |index: usize| {
            let mut later = scope[index + 1..].iter();
            later.any(|(text, kind)| *text == scope[index].0 && *kind != Kind::Phrase)
        };
        let found: Vec<_> = (0..scope.len())
            .filter(|&index| wanted(scope[index].1) && !is_hidden(index))
            .collect();
        let reach = found.len().min([2, 5, usize::MAX][self.rng.usize(..3)]);
        let index = self.rng.choice(&found[found.len() - reach..])?;
        Some(scope[*index].clone())
    }

    fn has(&self, feature: Feature) -> bool {
        self.features[feature as usize]
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn maybe(&mut self, feature: Feature, percent: u8) -> bool {
        self.has(feature) && self.chance(percent)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// An integer type that vectors, buffers and arguments can have.
    fn element_type(&mut self) -> &'static str {
        match self.maybe(Feature::MixedTypes, 65) {
            true => self.pick(&INTEGERS),
            false => self.pick(&["int", "int", "int", "uint"]),
        }
    }

    fn integer_type(&mut self) -> &'static str {
        match self.maybe(Feature::MixedTypes, 12) {
            true => self.pick(&["size_t", "size_t", "ptrdiff_t", "bool"]),
            false => self.element_type(),
        }
    }
}
