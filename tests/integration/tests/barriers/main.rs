//! Random nests of branches and loops round barriers, against the same steps taken on the host.
//!
//! A CPU driver turns the stretches between barriers into loops over the group, and gets some
//! shapes wrong, so the kernel as it is written is no reference. `CL_TEST_SEEDS=0..500` tries more.

mod host;

use std::fmt::Write;

use cl_runtime::__private::{Arg, Standalone};
use cl_runtime::{BuildOptions, Error, Local, NdRange};
use fastrand::Rng;

use host::{Group, Mask};

const GROUP: usize = 8;
/// The numbers in the kernel's `data`, which are all below this too.
const DATA: usize = 4;
const PARAMETERS: &str = "global uint *out, global const uint *data, local uint *ring, uint bits";

/// A number below [`DATA`].
#[derive(Clone, Copy)]
enum Value {
    /// Two bits of the scalar, which is known to be uniform.
    Bits(u32),
    /// An element of the buffer, on which the group votes.
    Data(usize),
    /// The counter of the innermost loop.
    Round,
    /// Two bits of the work-item's id.
    Id(u32),
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
    Return,
    Goto,
}

enum Step {
    /// Every work-item whose id is a multiple of this changes its value.
    Mix(u32),
    /// Those add their value to the output.
    Store(u32),
    /// A load that needs a guard.
    Lookup,
    Barrier,
    /// Each adds its neighbour's value.
    Exchange,
    If(Value, Vec<Step>, Vec<Step>),
    Switch(Value, [Vec<Step>; 2]),
    For(Value, Vec<Step>),
    Do(Value, Vec<Step>),
    Call(Vec<Step>),
    Leave(Value, Jump),
}

/// If it `parts`, the work-items may take different branches.
fn draw(rng: &mut Rng, depth: u32, in_loop: bool, parts: bool) -> Vec<Step> {
    let step = |rng: &mut Rng| {
        let number = match rng.u8(..5) {
            0 | 1 => Value::Bits(rng.u32(..8)),
            2 if in_loop => Value::Round,
            3 if parts => Value::Id(rng.u32(..3)),
            _ => Value::Data(rng.usize(..DATA)),
        };
        let inner = |rng: &mut Rng, in_loop| draw(rng, depth - 1, in_loop, parts);
        match rng.u8(..if depth == 0 { 8 } else { 15 }) {
            0 | 1 => Step::Mix(rng.u32(1..4)),
            2 | 3 => Step::Store(rng.u32(1..4)),
            4 => Step::Lookup,
            5 => Step::Barrier,
            6 => Step::Exchange,
            7 => {
                let jumps = [Jump::Return, Jump::Goto, Jump::Break, Jump::Continue];
                Step::Leave(number, jumps[rng.usize(..if in_loop { 4 } else { 2 })])
            }
            8 => Step::If(number, inner(rng, in_loop), Vec::new()),
            9 => Step::If(number, inner(rng, in_loop), inner(rng, in_loop)),
            10 | 11 => Step::For(number, inner(rng, true)),
            12 => Step::Do(number, inner(rng, true)),
            13 => Step::Switch(number, [inner(rng, false), inner(rng, false)]),
            _ => Step::Call(inner(rng, false)),
        }
    };
    (0..rng.usize(1..5)).map(|_| step(rng)).collect()
}

/// The source's helper functions, and how many there are.
#[derive(Default)]
struct Helpers(String, usize);

impl Helpers {
    fn function(&mut self, steps: &[Step]) -> String {
        let start = "uint me = get_local_id(0), at = get_global_id(0);";
        let body = self.block(steps, 0);
        // A function with a label votes on every branch.
        let label = if body.contains("goto") { "end: " } else { "" };
        format!("{start}\n{body}{label}out[at] += x;\n")
    }

    fn block(&mut self, steps: &[Step], loops: usize) -> String {
        steps.iter().map(|s| self.step(s, loops) + "\n").collect()
    }

    fn step(&mut self, step: &Step, loops: usize) -> String {
        let value = |number: &Value| match number {
            Value::Bits(shift) => format!("(bits >> {shift} & 3)"),
            Value::Data(index) => format!("data[{index}]"),
            Value::Id(shift) => format!("(me >> {shift} & 3)"),
            Value::Round => format!("(i{} & 3)", loops - 1),
        };
        let (barrier, i) = ("barrier(CLK_LOCAL_MEM_FENCE);", format!("i{loops}"));
        match step {
            Step::Mix(every) => format!("if (me % {every} == 0) x = x * 5 + me;"),
            Step::Store(every) => format!("if (me % {every} == 0) out[at] += x;"),
            Step::Lookup => format!("x += data[data[x % {DATA}]];"),
            Step::Barrier => barrier.into(),
            Step::Exchange => {
                format!("ring[me] = x; {barrier} x += ring[(me + 1) % {GROUP}]; {barrier}")
            }
            Step::If(test, then, otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|arm| self.block(arm, loops));
                format!(
                    "if ({} & 1) {{\n{then}}} else {{\n{otherwise}}}",
                    value(test)
                )
            }
            Step::Switch(subject, arms) => {
                let [first, second] = [0, 1].map(|arm| self.block(&arms[arm], loops));
                let subject = value(subject);
                format!(
                    "switch ({subject}) {{\ncase 0: {first}case 1: {second}break;\ncase 2: x++;\n}}"
                )
            }
            Step::For(count, body) => {
                let (count, body) = (value(count), self.block(body, loops + 1));
                format!("for (uint {i} = 0; {i} < {count}; {i}++) {{\n{body}}}")
            }
            Step::Do(count, body) => {
                let (count, body) = (value(count), self.block(body, loops + 1));
                format!("{{ uint {i} = 0; do {{\n{body}}} while (++{i} < {count}); }}")
            }
            Step::Call(body) => {
                let body = self.function(body).replace("return;", "return x;");
                self.1 += 1;
                let name = format!("f{}", self.1);
                let _ = writeln!(
                    self.0,
                    "uint {name}({PARAMETERS}, uint x) {{\n{body}return x;\n}}"
                );
                format!("x = {name}(out, data, ring, bits, x);")
            }
            Step::Leave(test, jump) => {
                let jump = ["break", "continue", "return", "goto end"][*jump as usize];
                format!("if ({} == 1) {jump};", value(test))
            }
        }
    }
}

fn source(steps: &[Step]) -> String {
    let mut helpers = Helpers::default();
    let body = helpers.function(steps);
    format!(
        "{}kernel void k({PARAMETERS}) {{\nuint x = get_local_id(0) + 1;\n{body}}}\n",
        helpers.0
    )
}

fn seeds() -> Vec<u64> {
    let Ok(seeds) = std::env::var("CL_TEST_SEEDS") else {
        // The last ones have shown faults of drivers.
        return (0..12).chain([24, 75, 256]).collect();
    };
    let (start, end) = seeds.split_once("..").expect("a range such as 0..500");
    (start.parse().unwrap()..end.parse().unwrap()).collect()
}

#[test]
fn a_group_takes_the_branches_that_its_source_says() {
    let queue = cl_tests::queue();
    // Oclgrind gets a `switch` on two bits wrong once the optimiser has narrowed it.
    let options = match cl_tests::is_oclgrind() {
        true => BuildOptions::new().no_optimization(),
        false => BuildOptions::new(),
    };
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let steps = draw(&mut rng, 1 + seed as u32 % 2, false, seed % 4 >= 2);
        let text = source(&steps);
        let kernels = Standalone::all(queue.context(), &text, "CL1.2", &options);
        let (_, kernel) = kernels.unwrap().remove(0);
        for _ in 0..12 {
            let mut group = Group {
                x: std::array::from_fn(|me| me as u32 + 1),
                data: std::array::from_fn(|_| rng.u32(..DATA as u32)),
                bits: rng.u32(..),
                ..Group::default()
            };
            group.function(&steps, Mask::MAX);

            // Two groups, and room behind them that must stay as it is.
            let out = queue.zeros::<u32>(4 * GROUP).unwrap();
            let data = queue.upload(&group.data).unwrap();
            let ring = Arg::local(Local::<u32>::new(GROUP));
            let args = [
                Arg::write(&out),
                Arg::read(&data),
                ring,
                Arg::value(&group.bits),
            ];
            let range = NdRange::new(2 * GROUP).local(GROUP);
            // SAFETY: the types are the parameters', and nothing else holds `out`.
            let launched = unsafe { kernel.launch(&queue, range, &args) };
            let found = launched.and_then(|()| queue.download(&out));
            let splits = |error: Error| error.to_string().contains("barrier");
            let expected = match group.is_split {
                true => Err(true),
                false => Ok([group.out, group.out, [0; GROUP], [0; GROUP]].concat()),
            };
            let (data, bits) = (group.data, group.bits);
            assert_eq!(
                found.map_err(splits),
                expected,
                "seed {seed}, {data:?}, {bits:#x}:\n{text}"
            );
        }
    }
}
