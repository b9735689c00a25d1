//! Random nests of branches and loops round barriers, against the same steps taken on the host.
//!
//! A CPU driver turns the stretches between barriers into loops over the group, and gets some
//! shapes wrong, so the kernel as it is written is no reference. `CL_TEST_SEEDS=0..500` tries more.

use std::fmt::Write;
use std::ops::Range;

use cl_runtime::__private::{Arg, Standalone};
use cl_runtime::{BuildOptions, Local, NdRange};
use fastrand::Rng;

const GROUP: usize = 8;
/// The numbers in the kernel's `data`, which are all below this too.
const DATA: usize = 4;
const PARAMETERS: &str = "global uint *out, global const uint *data, local uint *ring, uint bits";

/// A number below [`DATA`] that is the same in the whole group.
#[derive(Clone, Copy)]
enum Common {
    /// Two bits of the scalar, which is known to be uniform.
    Bits(u32),
    /// An element of the buffer, on which the group votes.
    Data(usize),
    /// The counter of the innermost loop.
    Round,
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
    If(Common, Vec<Step>, Vec<Step>),
    Switch(Common, [Vec<Step>; 2]),
    For(Common, Vec<Step>),
    Do(Common, Vec<Step>),
    Call(Vec<Step>),
    Leave(Common, Jump),
}

fn draw(rng: &mut Rng, depth: u32, in_loop: bool) -> Vec<Step> {
    let mut step = |rng: &mut Rng| {
        let common = match rng.u8(..5) {
            0 | 1 => Common::Bits(rng.u32(..8)),
            2 if in_loop => Common::Round,
            _ => Common::Data(rng.usize(..DATA)),
        };
        let inner = |rng: &mut Rng, in_loop| draw(rng, depth - 1, in_loop);
        match rng.u8(..if depth == 0 { 8 } else { 15 }) {
            0 | 1 => Step::Mix(rng.u32(1..4)),
            2 | 3 => Step::Store(rng.u32(1..4)),
            4 => Step::Lookup,
            5 => Step::Barrier,
            6 => Step::Exchange,
            7 => {
                let jumps = [Jump::Return, Jump::Goto, Jump::Break, Jump::Continue];
                Step::Leave(common, jumps[rng.usize(..if in_loop { 4 } else { 2 })])
            }
            8 => Step::If(common, inner(rng, in_loop), Vec::new()),
            9 => Step::If(common, inner(rng, in_loop), inner(rng, in_loop)),
            10 | 11 => Step::For(common, inner(rng, true)),
            12 => Step::Do(common, inner(rng, true)),
            13 => Step::Switch(common, [inner(rng, false), inner(rng, false)]),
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
        format!("{start}\n{}end: out[at] += x;\n", self.block(steps, 0))
    }

    fn block(&mut self, steps: &[Step], loops: usize) -> String {
        steps.iter().map(|s| self.step(s, loops) + "\n").collect()
    }

    fn step(&mut self, step: &Step, loops: usize) -> String {
        let value = |common: &Common| match common {
            Common::Bits(shift) => format!("(bits >> {shift} & 3)"),
            Common::Data(index) => format!("data[{index}]"),
            Common::Round => format!("(i{} & 3)", loops - 1),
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

/// One group, whose work-items take each step together.
struct Group {
    x: [u32; GROUP],
    out: [u32; GROUP],
    data: [u32; DATA],
    bits: u32,
}

impl Group {
    fn function(&mut self, steps: &[Step]) {
        if self.block(steps, 0) != Err(Jump::Return) {
            let _ = self.step(&Step::Store(1), 0);
        }
    }

    fn block(&mut self, steps: &[Step], round: u32) -> Result<(), Jump> {
        steps.iter().try_for_each(|step| self.step(step, round))
    }

    fn step(&mut self, step: &Step, round: u32) -> Result<(), Jump> {
        let Self { x, data, bits, .. } = *self;
        let value = |common: &Common| match *common {
            Common::Bits(shift) => bits >> shift & 3,
            Common::Data(index) => data[index],
            Common::Round => round & 3,
        };
        let add = |to: &mut [u32; GROUP], every: u32, amount: &dyn Fn(usize) -> u32| {
            for me in (0..GROUP).step_by(every as usize) {
                to[me] = to[me].wrapping_add(amount(me));
            }
        };
        match step {
            &Step::Mix(every) => add(&mut self.x, every, &|me| {
                x[me].wrapping_mul(4).wrapping_add(me as u32)
            }),
            &Step::Store(every) => add(&mut self.out, every, &|me| x[me]),
            Step::Lookup => add(&mut self.x, 1, &|me| {
                data[data[x[me] as usize % DATA] as usize]
            }),
            Step::Barrier => {}
            Step::Exchange => add(&mut self.x, 1, &|me| x[(me + 1) % GROUP]),
            Step::If(test, then, _) if value(test) & 1 == 1 => self.block(then, round)?,
            Step::If(_, _, otherwise) => self.block(otherwise, round)?,
            Step::Switch(subject, _) if value(subject) == 2 => add(&mut self.x, 1, &|_| 1),
            Step::Switch(subject, arms) => {
                let mut taken = arms.iter().skip(value(subject) as usize);
                taken.try_for_each(|arm| self.block(arm, round))?;
            }
            Step::For(count, body) => self.repeat(body, value(count))?,
            Step::Do(count, body) => self.repeat(body, value(count).max(1))?,
            Step::Call(body) => self.function(body),
            &Step::Leave(test, jump) if value(&test) == 1 => return Err(jump),
            Step::Leave(..) => {}
        }
        Ok(())
    }

    fn repeat(&mut self, body: &[Step], count: u32) -> Result<(), Jump> {
        for round in 0..count {
            match self.block(body, round) {
                Ok(()) | Err(Jump::Continue) => {}
                Err(Jump::Break) => break,
                leaves => return leaves,
            }
        }
        Ok(())
    }
}

fn seeds() -> Range<u64> {
    let seeds = std::env::var("CL_TEST_SEEDS").unwrap_or("0..24".into());
    let (start, end) = seeds.split_once("..").expect("a range such as 0..500");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn a_group_takes_the_branches_that_its_source_says() {
    let queue = cl_tests::queue();
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let steps = draw(&mut rng, 1 + seed as u32 % 3, false);
        let text = source(&steps);
        let kernels = Standalone::all(queue.context(), &text, "CL1.2", &BuildOptions::new());
        let (_, kernel) = kernels.unwrap().remove(0);
        for _ in 0..12 {
            let mut group = Group {
                x: std::array::from_fn(|me| me as u32 + 1),
                out: [0; GROUP],
                data: std::array::from_fn(|_| rng.u32(..DATA as u32)),
                bits: rng.u32(..),
            };
            group.function(&steps);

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
            unsafe { kernel.launch(&queue, range, &args) }.unwrap();
            let expected = [group.out, group.out, [0; GROUP], [0; GROUP]].concat();
            let (data, bits) = (group.data, group.bits);
            let found = queue.download(&out).map_err(|error| error.to_string());
            assert_eq!(
                found,
                Ok(expected),
                "seed {seed}, {data:?}, {bits:#x}:\n{text}"
            );
        }
    }
}
