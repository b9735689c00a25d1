//! Each overload in clang's `opencl-c.h` is typed as it is declared, and printed as clang takes it.

use std::collections::BTreeSet;
use std::fmt::Write;

use cl_corpus::{Clang, in_parallel};
use cl_syntax::{Options, Std};

/// A declaration that holds one of these has no safe launch.
#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    // Device-side enqueue, and pipes.
    "clk_event_t", "queue_t", "ndrange_t", "reserve_id_t",
    // Images with several samples or levels. `HEADER` leaves out the accesses to levels.
    "msaa", "get_image_num_mip_levels",
    // Intel's video hardware, and accesses whose extent depends on the sub-group.
    "intel_sub_group_avc", "intel_sub_group_ime", "intel_sub_group_block",
];

const HEADER: &str = "\
#include <opencl-c-base.h>
#undef cl_khr_mipmap_image
#undef cl_khr_mipmap_image_writes
#include <opencl-c.h>
";

const SCALARS: [&str; 11] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
];

/// A declaration without its attributes.
fn bare(declaration: &str) -> String {
    let mut text = declaration.split_whitespace().collect::<Vec<_>>().join(" ");
    while let Some(start) = text.find("__attribute__((") {
        let length = text[start..].find("))").unwrap() + 2;
        text.replace_range(start..start + length, "");
    }
    text.replace("unsigned ", "u")
}

/// A kernel that calls what is declared, with arguments of exactly the parameters' types.
fn caller(index: usize, declaration: &str) -> Option<String> {
    let (head, params) = declaration.strip_suffix(')')?.split_once('(')?;
    let (result, name) = head.trim().rsplit_once(' ')?;
    let (mut taken, mut locals, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (position, param) in params.split(',').enumerate() {
        let is_type = |word: &&str| word.starts_with("__") || ["const", "volatile"].contains(word);
        let param = param.replace('*', " * ");
        let words = Vec::from_iter(param.split_whitespace());
        let base = words.iter().position(|word| {
            !is_type(word) && !["read_only", "write_only", "read_write"].contains(word)
        });
        let Some(base) = base else { continue };
        let (ty, own) = (words[..=base].join(" "), format!("a{position}"));
        arguments.push(match words[base] {
            "void" if !param.contains('*') => continue,
            "memory_order" => "memory_order_relaxed".into(),
            "memory_scope" => "memory_scope_work_group".into(),
            "cl_mem_fence_flags" => "CLK_LOCAL_MEM_FENCE".into(),
            "event_t" => "0".into(),
            // The size of a cluster must be a constant.
            _ if name.contains("clustered") && position == params.matches(',').count() => {
                "2".into()
            }
            _ if param.contains('*') => {
                if ["__global", "__local", "__constant"]
                    .iter()
                    .any(|space| ty.contains(space))
                {
                    taken.push(format!(
                        "{} void *{own}",
                        ty.split(' ').find(|word| word.starts_with("__"))?
                    ));
                } else if ty.contains("__private") {
                    writeln!(locals, "long16 {own}[2];").unwrap();
                } else {
                    taken.push(format!("global void *{own}"));
                }
                format!("({ty} *){own}")
            }
            base if base.starts_with("image") || base == "sampler_t" => {
                taken.push(format!("{ty} {own}"));
                own
            }
            base => {
                taken.push(format!("global void *{own}"));
                format!("*(global {base} *){own}")
            }
        });
    }
    let (result, call) = (result.trim(), format!("{name}({})", arguments.join(", ")));
    let statement = match result {
        _ if SCALARS.contains(&result) => {
            format!("*(global {result} *)out = only_{result}({call})")
        }
        "void" | "event_t" => call,
        _ => format!("*(global {result} *)out = {call}"),
    };
    taken.push("global void *out".into());
    let taken = taken.join(", ");
    Some(format!(
        "kernel void call{index}({taken}) {{ {locals}{statement}; }}\n"
    ))
}

/// Overloads through which only one type of scalar gets a safe launch. Vectors never convert.
fn filters() -> String {
    let mut text =
        String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nint another_type(void);\n");
    for (only, given) in SCALARS
        .iter()
        .flat_map(|only| SCALARS.map(|given| (*only, given)))
    {
        let value = if only == given { "x" } else { "another_type()" };
        let head = format!("__attribute__((overloadable)) {only} only_{only}({given} x)");
        writeln!(text, "{head} {{ return {value}; }}").unwrap();
    }
    text
}

#[test]
fn every_overload_of_clang_is_understood() {
    let Some(clang) = Clang::find() else { return };
    let header = clang.preprocess(HEADER, &["-cl-std=CL2.0"]).unwrap();
    let lines = header
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let header = Vec::from_iter(lines).join(" ");
    let (mut names, mut rng) = (BTreeSet::new(), fastrand::Rng::with_seed(0));
    let declarations = header
        .split(';')
        .filter(|text| text.contains("overloadable"))
        .map(bare);
    let declarations = Vec::from_iter(declarations.filter(|text| {
        let name = text
            .split('(')
            .next()
            .unwrap()
            .split_whitespace()
            .last()
            .unwrap();
        let is_first = !name.starts_with("convert_") && names.insert(name.to_owned());
        // The first overload of each name, and a share of the rest. `SEEDS=16` takes them all.
        let is_chosen = crate::seeds(1).contains(&rng.u64(..16));
        (is_first || is_chosen) && !UNSUPPORTED.iter().any(|word| text.contains(word))
    }));
    println!("{} overloads", declarations.len());
    assert!(declarations.len() > 1000);

    let options = Options {
        std: Std::Cl20,
        ..Options::default()
    };
    let failures = in_parallel(&Vec::from_iter(declarations.chunks(200)), |batch| {
        let callers = batch.iter().enumerate();
        let callers = callers.map(|(index, text)| caller(index, text).expect(text));
        let unit = crate::parse_with(&(filters() + &String::from_iter(callers)), &options);
        // Without the header, clang knows none of Intel's functions.
        let (mut texts, mut failures) = (vec![HEADER.to_owned()], Vec::new());
        let variants = cl_corpus::variants(unit);
        assert_eq!(variants.len(), batch.len());
        for (variants, declaration) in variants.into_iter().zip(*batch) {
            match variants {
                Ok([usual, ..]) => texts.push(usual),
                Err(reason) => failures.push(format!("{declaration}: {}", reason.message)),
            }
        }
        failures.extend(clang.check_printed(&texts, &options).err());
        failures
    })
    .concat();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
