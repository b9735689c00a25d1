//! Asks a driver for the names that a source tests with `#if`, where it does not say what was expected.

use std::fmt::Write;

use super::source::run_once;
use crate::device::Device;
use crate::driver::failure::Failure;
use crate::error::Result;
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::launch::entry::Entry;
use crate::program::Program;
use crate::program::cache::Launches;
use crate::program::macros::{MARKER, Macros};
use crate::program::object::BuildFailure;

/// The most bytes of a macro's text that are read.
const ANSWER_BYTES: usize = 32;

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
    .map_err(BuildFailure::verbatim)?;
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
