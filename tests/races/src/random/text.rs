//! Writes a plan as OpenCL C, with one step a line, and as a launch.

use super::cell::{self, Part};
use super::plan::{self, Access, Action, Barrier, Home, Plan, Step};
use super::private;

const KERNEL: &str = "random";
const NAMES: [&str; 3] = ["a", "b", "c"];

/// The kernel, which ends with the statement `last`. All that it reads goes into `out`.
pub fn source(plan: &Plan, last: &str) -> String {
    let mut helpers = vec![cell::RECORD.to_owned(), private::HELPER.into()];
    let (mut parameters, mut body) = (String::new(), Vec::new());
    for (array, name) in plan.arrays.iter().zip(NAMES) {
        let (ty, len) = (array.cell.ty, array.cell.count * plan.group_size());
        match array.home {
            Home::LocalVariable => body.push(format!("local {ty} {name}[{len}];")),
            Home::LocalArgument => parameters += &format!(", local {ty} *{name}"),
            Home::Global => parameters += &format!(", global {ty} *{name}"),
            Home::Aliased => parameters += &format!(", global {ty} *{name}, global {ty} *{name}2"),
        }
    }
    let dimensions = plan.group.len();
    body.extend([
        format!(
            "const uint l = {};",
            linear("get_local_id", "get_local_size", dimensions)
        ),
        format!(
            "const uint group = {};",
            linear("get_group_id", "get_num_groups", dimensions)
        ),
        format!(
            "const uint n = {}, all = {};",
            plan.group_size(),
            plan.work_items()
        ),
        "const uint g = group * n + l;".into(),
        "uint sum = 0, turn = 0;".into(),
    ]);
    for block in &plan.blocks {
        let lines = block.steps.iter().map(|step| match step {
            Step::Access(access) => self::access(plan, access, &mut helpers),
            Step::Barrier(barrier) => self::barrier(barrier, &mut helpers),
            Step::Fence => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".into(),
        });
        if block.turns == 1 {
            body.extend(lines);
        } else {
            body.push(format!(
                "for (uint turn = 0; turn < {}; turn++) {{",
                block.turns
            ));
            body.extend(lines.map(|line| format!("    {line}")));
            body.push("}".into());
        }
    }
    body.extend([last.into(), "out[g] = sum;".into()]);
    format!(
        "{}\nkernel void {KERNEL}(global uint *out, global const uint *table{parameters}) {{\n    {}\n}}\n",
        helpers.join("\n"),
        body.join("\n    ")
    )
}

pub fn launch(plan: &Plan) -> String {
    let (n, all) = (plan.group_size(), plan.work_items());
    let sizes = |sizes: Vec<usize>| Vec::from_iter(sizes.iter().map(usize::to_string)).join("x");
    let range = plan
        .group
        .iter()
        .zip(&plan.groups)
        .map(|(size, count)| size * count);
    let mut words = vec![
        KERNEL.into(),
        sizes(range.collect()),
        sizes(plan.group.clone()),
        format!("uint[{all}]"),
        format!("uint[{n}]={}+1i%{n}", plan::ROTATION),
    ];
    for array in &plan.arrays {
        let (scalar, count) = array.cell.scalars;
        match array.home {
            Home::LocalVariable => {}
            Home::LocalArgument => words.push(format!("local:{scalar}[{}]", count * n)),
            Home::Global | Home::Aliased => words.push(format!("{scalar}[{}]", count * all)),
        }
        if array.home == Home::Aliased {
            words.push(format!("@{}", words.len() - 4));
        }
    }
    words.join(" ")
}

/// Numbers the ids of all dimensions, the first counting fastest.
fn linear(id: &str, size: &str, dimensions: usize) -> String {
    let outermost = format!("{id}({})", dimensions - 1);
    let inner = (0..dimensions - 1).rev();
    inner.fold(outermost, |outer, at| {
        format!("({outer}) * {size}({at}) + {id}({at})")
    })
}

fn barrier(barrier: &Barrier, helpers: &mut Vec<String>) -> String {
    let call = match (barrier.fences_local, barrier.fences_global) {
        (true, true) => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        (true, false) => "barrier(CLK_LOCAL_MEM_FENCE);",
        (false, true) => "barrier(CLK_GLOBAL_MEM_FENCE);",
        (false, false) => "barrier(0);",
    };
    if !barrier.is_in_helper {
        return call.into();
    }
    let name = format!("wait{}", helpers.len());
    helpers.push(format!("void {name}(void) {{ {call} }}"));
    format!("{name}();")
}

fn access(plan: &Plan, access: &Access, helpers: &mut Vec<String>) -> String {
    let array = plan.arrays[access.array];
    let space = if array.home.is_local() {
        "local"
    } else {
        "global"
    };
    let is_by_alias = access.is_by_alias && array.home == Home::Aliased;
    let name = NAMES[access.array].to_owned() + if is_by_alias { "2" } else { "" };
    let (who, index) = (access.who.text(), access.index.text(array.home.is_local()));
    let statement = |name: &str, index: &str| {
        let place = access.part.text.replace('@', name).replace('#', index);
        statement(access, &place).replace('$', space)
    };
    if !access.is_in_helper {
        return who + &statement(&name, &index);
    }
    let (helper, ty) = (format!("step{}", helpers.len()), array.cell.ty);
    let body = statement("p", "i");
    helpers.push(format!(
        "uint {helper}({space} {ty} *p, uint i, uint g, uint sum) {{ {body} return sum; }}"
    ));
    format!("{who}sum = {helper}({name}, {index}, g, sum);")
}

fn statement(access: &Access, place: &str) -> String {
    let (part, ty, (_, lanes)) = (access.part, access.part.ty, access.part.element());
    let write = |byte: String| match value(part, &format!("({byte}) * 0x01010101u")) {
        value if part.is_packed => format!("vstore{lanes}({value}, {place});"),
        value if ty == "Record" => format!("{{ Record x = {value}; {place} = x; }}"),
        value => format!("{place} = {value};"),
    };
    match access.action {
        Action::Read if part.is_packed => {
            format!(
                "{{ {ty} x = vload{lanes}({place}); sum += {}; }}",
                digest(part)
            )
        }
        Action::Read => format!("{{ {ty} x = {place}; sum += {}; }}", digest(part)),
        Action::VolatileRead => format!("sum += *(volatile $ {ty} *)&{place};"),
        Action::Write(salt) => write(format!("(g + {salt}) % {} + 1", plan::MODULUS)),
        Action::WriteConstant => write(plan::CONSTANT.to_string()),
        Action::Update => format!("{place} ^= {};", value(part, "0x81818181u")),
        Action::Atomic(call) => format!("sum += {};", call.replace('&', &format!("&{place}"))),
    }
}

/// A value of the part's type that is filled with the bytes of `word`.
fn value(part: &Part, word: &str) -> String {
    let scalar = match part.element().0 {
        "Record" => {
            let [byte, half] = ["uchar", "ushort"].map(|ty| format!("({ty})({word})"));
            let list = [&*half; 4].join(", ");
            return format!("{{ {word}, {byte}, {byte}, (uint2)({word}), {{ {list} }} }}");
        }
        "float" => format!("as_float({word})"),
        "ulong" => format!("(ulong)({word}) * 0x100000001ul"),
        scalar => format!("({scalar})({word})"),
    };
    match part.element().1 {
        1 => scalar,
        _ => format!("({})({scalar})", part.ty),
    }
}

/// A `uint` that depends on all of `x`, which has the part's type.
fn digest(part: &Part) -> String {
    let (scalar, lanes) = part.element();
    let of = |lane: String| {
        match scalar {
        "Record" => {
            "x.count + x.low + x.high + x.pair.x + x.pair.y + x.list[0] + x.list[1] + x.list[2] + x.list[3]"
                .into()
        }
        "float" => format!("as_uint({lane})"),
        "ulong" => format!("(uint)({lane} ^ {lane} >> 32)"),
        _ => lane,
    }
    };
    match lanes {
        1 => of("x".into()),
        _ => Vec::from_iter((0..lanes).map(|lane| of(format!("x.s{lane}")))).join(" + "),
    }
}
