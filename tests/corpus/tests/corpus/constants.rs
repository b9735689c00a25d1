//! Random constant expressions, whose values and types clang must confirm.

use cl_corpus::Clang;
use cl_syntax::Number;
use fastrand::Rng;

use crate::pick;

const LEAVES: [&str; 22] = [
    "0",
    "1",
    "7",
    "255u",
    "3L",
    "5ul",
    "0x80000000",
    "2147483648",
    "017",
    "'a'",
    "'\\xff'",
    "true",
    "INT_MIN",
    "UINT_MAX",
    "LONG_MAX",
    "sizeof(float3)",
    "vec_step(int3)",
    "SMALL",
    "LARGE",
    "(int)(2.75f * 3)",
    "(long)(0x1.8p3 / 0.7)",
    "(M_PI_F > M_PI)",
];

fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(rng, &LEAVES).into();
    }
    let [a, b, c] = [(); 3].map(|()| {
        let depth = rng.u32(..depth);
        expression(rng, depth)
    });
    match rng.u8(..10) {
        0 => format!("{} {a}", pick(rng, &["-", "!", "~", "+"])),
        1 => format!("({a} ? {b} : {c})"),
        2 => format!(
            "({})({a})",
            pick(
                rng,
                &[
                    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "bool"
                ]
            )
        ),
        3 => format!(
            "(({a}) {} {})",
            pick(rng, &["/", "%"]),
            pick(rng, &["3", "-7", "5u", "9L"])
        ),
        4 => format!("({a})"),
        _ => format!(
            "{a} {} {b}",
            pick(
                rng,
                &[
                    "+", "-", "*", "<<", ">>", "<", ">=", "==", "&", "|", "^", "&&", "||"
                ]
            )
        ),
    }
}

#[test]
fn random_constants_have_clangs_values_and_types() {
    let Some(clang) = Clang::find() else { return };
    let mut source = String::from("enum { SMALL = -3 };\nenum { LARGE = 0xf0000000 };\n");
    let seeds = crate::seeds(1000);
    source.extend(seeds.clone().map(|seed| {
        format!(
            "#define C{seed} ({})\n",
            expression(&mut Rng::with_seed(seed), 4)
        )
    }));
    let unit = crate::parse(&source);
    assert_eq!(unit.constants.len(), seeds.count());
    for constant in &unit.constants {
        let (name, ty, Number::Int(value)) = (
            &unit[constant.name],
            constant.value.ty.name(),
            constant.value.number,
        ) else {
            panic!("{constant:?} is not an integer");
        };
        let same_type = format!("__builtin_types_compatible_p(__typeof__({name}), {ty})");
        // `__builtin_constant_p` lets clang fold floating operands too.
        let holds = format!("{same_type} && (ulong){name} == {}ul", value as u64);
        source += &format!("_Static_assert(__builtin_constant_p({name}) ? {holds} : 0, \"\");\n");
    }
    clang
        .check(&unit.embed().text, &["-w"])
        .unwrap_or_else(|log| panic!("{log}"));
    clang
        .check(&source, &["-w"])
        .unwrap_or_else(|log| panic!("{log}"));
}
