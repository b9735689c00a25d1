//! Describes kernels from the metadata in clang's LLVM assembly.
//!
//! Names, address spaces and qualifiers come from the `kernel_arg_*` lists, types and offsets from
//! debug information, and alignments from the parameters' attributes.

use std::collections::HashMap;

/// The lines of a module that [`kernels`] reads.
pub(crate) fn essentials(module: &str) -> String {
    let is_needed = |line: &&str| {
        line.starts_with("define") || (line.starts_with('!') && !line.contains("!DILoca"))
    };
    module
        .lines()
        .filter(is_needed)
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// A description of each kernel, sorted.
pub(crate) fn kernels(module: &str) -> Vec<String> {
    let nodes = Nodes(
        module
            .lines()
            .filter_map(|line| line.split_once(" = "))
            .collect(),
    );
    let definitions = module
        .lines()
        .filter_map(|line| line.split_once("spir_kernel void @"));
    let mut kernels: Vec<String> = definitions
        .map(|(_, definition)| nodes.kernel(definition))
        .collect();
    kernels.sort();
    kernels
}

/// The text of each node, by its `!number`.
struct Nodes<'a>(HashMap<&'a str, &'a str>);

impl<'a> Nodes<'a> {
    /// The items of `!{ .. }`, without their types and quotes.
    fn list(&self, node: &str) -> Vec<&'a str> {
        let items = self.0[node]
            .trim_start_matches("!{")
            .trim_end_matches('}')
            .split(", ")
            .filter(|item| !item.is_empty());
        items
            .map(|item| {
                item.trim_start_matches("i32 ")
                    .trim_start_matches("!\"")
                    .trim_end_matches('"')
            })
            .collect()
    }

    /// The value after `key:` in `!DIKind( .. )`.
    fn field(&self, node: &str, key: &str) -> Option<&'a str> {
        let mut pairs = self.0[node]
            .split_once('(')?
            .1
            .trim_end_matches(')')
            .split(", ");
        pairs.find_map(|pair| {
            Some(
                pair.strip_prefix(key)?
                    .strip_prefix(": ")?
                    .trim_matches('"'),
            )
        })
    }

    fn bytes(&self, node: &str, key: &str) -> u64 {
        self.field(node, key).map_or(0, |bits| {
            bits.parse::<u64>().expect("a size is a number") / 8
        })
    }

    /// `definition` is `name(parameters) .. !key !node ..`.
    fn kernel(&self, definition: &str) -> String {
        let (name, rest) = definition.split_once('(').expect("a kernel has parameters");
        let attached = |key: &str| {
            rest.split_once(&format!(" !{key} "))
                .and_then(|(_, after)| after.split(' ').next())
        };
        let list = |key: &str| attached(key).map_or(Vec::new(), |node| self.list(node));
        let function_type = attached("dbg").and_then(|function| self.field(function, "type"));
        let types = self.list(
            function_type
                .and_then(|node| self.field(node, "types"))
                .expect("a kernel has debug information"),
        );

        let mut text = format!(
            "{} [{}]",
            name.trim_matches('"'),
            list("reqd_work_group_size").join(" ")
        );
        for (index, (name, in_assembly)) in list("kernel_arg_name")
            .into_iter()
            .zip(rest.split(", "))
            .enumerate()
        {
            let [space, access, base, qualifiers] =
                ["addr_space", "access_qual", "base_type", "type_qual"]
                    .map(|key| list(&format!("kernel_arg_{key}"))[index]);
            let align = in_assembly
                .split_once(" align ")
                .and_then(|(_, after)| after.split(' ').next())
                .unwrap_or("1");
            let ty = types[index + 1];
            let described = if qualifiers.contains("pipe") {
                format!("{access} pipe")
            } else if base.starts_with("image") && access != "none" {
                format!("{access} {base}")
            } else if base == "sampler_t" {
                base.into()
            } else if space == "0" {
                self.describe(ty)
            } else {
                let space = ["private", "global", "constant", "local"]
                    [space.parse::<usize>().expect("a space is a number")];
                let pointee = self.field(self.resolve(ty), "baseType").unwrap_or("null");
                format!(
                    "{space} [{qualifiers}] align {align} -> {}",
                    self.describe(pointee)
                )
            };
            text += &format!("\n  {name}: {described}");
        }
        text
    }

    /// The type behind any typedefs and qualifiers.
    fn resolve(&self, node: &'a str) -> &'a str {
        let wrappers = [
            "typedef",
            "const_type",
            "volatile_type",
            "restrict_type",
            "atomic_type",
        ];
        let is_wrapper =
            node != "null" && self.tag(node).is_some_and(|tag| wrappers.contains(&tag));
        if is_wrapper {
            self.resolve(self.field(node, "baseType").unwrap_or("null"))
        } else {
            node
        }
    }

    fn tag(&self, node: &str) -> Option<&'a str> {
        self.field(node, "tag")?.strip_prefix("DW_TAG_")
    }

    fn describe(&self, node: &'a str) -> String {
        let node = self.resolve(node);
        if node == "null" {
            return "void".into();
        }
        let base = |node: &str| {
            self.describe(
                self.field(node, "baseType")
                    .expect("the node has a base type"),
            )
        };
        let elements = || {
            self.field(node, "elements")
                .map_or(Vec::new(), |list| self.list(list))
        };
        let size = self.bytes(node, "size");
        match self.tag(node) {
            None => {
                let name = self.field(node, "name").expect("a scalar has a name");
                name.replace("unsigned ", "u")
                    .replace("signed ", "")
                    .replace("_Bool", "bool")
            }
            Some("pointer_type") => "pointer".into(),
            Some("enumeration_type") => format!("enum {}", base(node)),
            Some("array_type") => {
                let count = |range: &&str| {
                    self.field(range, "count")
                        .filter(|&count| count != "-1")
                        .unwrap_or("0")
                };
                let counts: Vec<&str> = elements().iter().map(count).collect();
                if self.field(node, "flags") == Some("DIFlagVector") {
                    format!("{}{} of {size}", base(node), counts[0])
                } else {
                    format!("[{}]{}", counts.join("]["), base(node))
                }
            }
            Some(tag) => {
                let members = elements()
                    .into_iter()
                    .filter(|member| self.tag(member) == Some("member"));
                let describe = |member| {
                    format!(
                        " {}@{}: {};",
                        self.field(member, "name").unwrap_or(""),
                        self.bytes(member, "offset"),
                        base(member)
                    )
                };
                let keyword = if tag == "union_type" {
                    "union"
                } else {
                    "struct"
                };
                format!(
                    "{keyword} of {size} {{{} }}",
                    members.map(describe).collect::<String>()
                )
            }
        }
    }
}
