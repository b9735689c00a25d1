//! Learns what a driver says of the names that a source tests with `#if`.
//!
//! The device's properties nearly always tell. So the user's build gets a *marker* kernel only if
//! the driver says otherwise, and only then is a program of ours built to ask.

use std::collections::BTreeMap;
use std::fmt::Write;

use cl_syntax::Std;

use super::source::run_once;
use crate::device::Device;
use crate::driver::failure::Failure;
use crate::error::Result;
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::launch::entry::Entry;
use crate::program::Program;
use crate::program::cache::Launches;

/// Each name with its value if it is defined. A value that is not an integer is empty.
pub(super) type Macros = BTreeMap<String, Option<String>>;

const MARKER: &str = "cl_runtime__differs";

/// The most bytes of a macro's text that are read.
const ANSWER_BYTES: usize = 32;

/// What matters to any source, even one that does not test it.
pub(super) fn basics(device: &Device, std: Std) -> Macros {
    expect(device, std, false, &["cl_khr_fp64", "__OPENCL_VERSION__"])
}

/// What the driver of `device` is likely to say of `names`.
pub(super) fn expect(device: &Device, std: Std, fast_math: bool, names: &[&str]) -> Macros {
    let version = device.version();
    let value = |name: &str| {
        let is_defined = match name {
            "__OPENCL_VERSION__" => {
                return Some((version.major() * 100 + version.minor() * 10).to_string());
            }
            "__OPENCL_C_VERSION__" => return Some((std as u32).to_string()),
            "cl_khr_fp64" => device.has_f64(),
            "__ENDIAN_LITTLE__" => device.is_little_endian(),
            "__IMAGE_SUPPORT__" => device.has_images(),
            "__FAST_RELAXED_MATH__" => fast_math,
            _ if name.starts_with("CL_VERSION_") => return Some(String::new()),
            _ if name.starts_with("M_") || name.starts_with("DBL_") => {
                return device.has_f64().then(String::new);
            }
            _ => device.has_extension(name),
        };
        is_defined.then(|| "1".into())
    };
    names
        .iter()
        .map(|&name| (name.into(), value(name)))
        .collect()
}

/// The text that defines the marker unless the driver says what is `expected`.
pub(super) fn marker(expected: &Macros) -> String {
    let agrees = |(name, value): (&String, &Option<String>)| match value.as_deref() {
        None => format!("!defined({name})"),
        Some("") => format!("defined({name})"),
        Some(value) => format!("defined({name}) && {name} + 0 == {value}"),
    };
    let terms: Vec<String> = expected.iter().map(agrees).collect();
    match terms.is_empty() {
        true => String::new(),
        false => format!(
            "#if !({})\n__kernel void {MARKER}(void) {{}}\n#endif\n",
            terms.join(" && ")
        ),
    }
}

/// Whether the marker is in `program` on any of its devices.
pub(super) fn is_marked(program: &Program) -> Result<bool> {
    match Entry::new(program, MARKER.into(), Vec::new()) {
        Ok(_) => Ok(true),
        Err(error) if error.is(Failure::NoSuchKernel) => Ok(false),
        Err(error) if error.is(Failure::KernelDiffersByDevice) => Ok(true),
        Err(error) => Err(error.about("cannot tell how the driver read the source")),
    }
}

/// Runs a kernel that writes out what each of `names` expands to when it is built with `flags`.
pub(super) fn ask(
    context: &Context,
    device: &Device,
    flags: &str,
    names: Vec<String>,
) -> Result<Macros> {
    let mut text = String::from(
        "#define cl_runtime__quote(text) #text\n\
         #define cl_runtime__expand(text) cl_runtime__quote(text)\n",
    );
    let mut body = String::new();
    for (index, name) in names.iter().enumerate() {
        let (answer, start) = (format!("cl_runtime__answer{index}"), index * ANSWER_BYTES);
        let _ = writeln!(
            text,
            "#ifdef {name}\n__constant char {answer}[] = cl_runtime__expand(({name}));\n#endif"
        );
        let _ = writeln!(
            body,
            "#ifdef {name}\nfor (uint i = 0; i < sizeof {answer} && i < {ANSWER_BYTES}; i++) out[{start} + i] = {answer}[i];\n#endif"
        );
    }
    let _ = writeln!(
        text,
        "__kernel void cl_runtime__ask(__global char *out) {{\n{body}}}"
    );
    let program = Program::build_source(
        context,
        std::slice::from_ref(device),
        &text,
        flags.trim_end(),
        Launches::Certain,
    )
    .map_err(|failure| failure.into_error(str::to_owned))?;
    let queue = Queue::builder(context).device(device).build()?;
    let answers = queue.zeros(names.len() * ANSWER_BYTES)?;
    // SAFETY: the kernel takes the buffer, which is ours, and writes each answer to its own part.
    unsafe { run_once(&queue, &program, "cl_runtime__ask", &answers) }?;
    let answers = queue.download(&answers)?;
    Ok(names
        .into_iter()
        .zip(answers.chunks(ANSWER_BYTES).map(value))
        .collect())
}

/// The value in a macro's text, which is in brackets and ends with NUL unless it was cut off.
fn value(answer: &[u8]) -> Option<String> {
    let Some(end) = answer.iter().position(|&byte| byte == 0) else {
        return Some(String::new());
    };
    let text = String::from_utf8_lossy(&answer[..end]);
    let digits = text.trim_matches(['(', ')', ' ']);
    let is_integer = digits
        .trim_start_matches('-')
        .starts_with(|c: char| c.is_ascii_digit())
        && digits[1..]
            .chars()
            .all(|c| c.is_ascii_hexdigit() || "xXuUlL".contains(c));
    (end > 0).then(|| {
        if is_integer {
            digits.into()
        } else {
            String::new()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_integers_are_kept_of_a_macros_text() {
        let read = |text: &str| value(text.as_bytes());
        assert_eq!(read("\0"), None);
        assert_eq!(read("(0x10UL)\0"), Some("0x10UL".into()));
        assert_eq!(read("((-3))\0"), Some("-3".into()));
        for other in ["()\0", "(_cl_min)\0", "(1.5f)\0", "(1 + 2)\0", "(12345678"] {
            assert_eq!(read(other), Some(String::new()), "{other}");
        }
    }
}
