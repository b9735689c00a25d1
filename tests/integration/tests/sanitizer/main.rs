//! The sanitizer. Each kernel here is sound unless its `bug` is set, and must draw a finding only then.

macro_rules! require_sanitizer {
    ($($value:expr)?) => {
        cl_tests::require!(crate::can_sanitize(), "64-bit atomics" $(, $value)?)
    };
}

mod atomics;
mod launches;
mod phases;
mod races;
mod unset;
mod values;

use cl_runtime::{
    Context, Error, ErrorKind, Kernel, Local, NdRange, Program, Queue, Result, Version,
};

const GROUP: usize = 64;
/// The `int`s in `g`, and in `l`.
const LENGTH: usize = 256;

const ATOMICS: &str = "cl_khr_int64_base_atomics";

fn can_sanitize() -> bool {
    cl_tests::device().has_extension(ATOMICS)
}

fn queue() -> Queue {
    let context = Context::builder().devices(&[cl_tests::device()]);
    Queue::new(&context.sanitize(true).build().unwrap()).unwrap()
}

/// The body of a kernel, which starts on line 1 of `k.cl`, and how it is launched.
#[derive(Clone, Copy)]
struct Case {
    /// What comes before the kernel, on that line too.
    helpers: &'static str,
    body: &'static str,
    range: NdRange,
    language: Version,
    /// The elements of `l`.
    local: usize,
}

/// A kernel with `global int *g`, which holds zeros, `local int *l` and `int bug`, in two groups.
fn kernel(body: &'static str) -> Case {
    Case {
        helpers: "",
        body,
        range: NdRange::new(2 * GROUP).local(GROUP),
        language: Version::new(1, 2),
        local: LENGTH,
    }
}

/// A work-item, what it did, and on which line.
type Deed = (&'static str, &'static str, u32);

impl Case {
    fn after(self, helpers: &'static str) -> Self {
        Self { helpers, ..self }
    }

    fn over(self, range: NdRange) -> Self {
        Self { range, ..self }
    }

    fn in_one_group(self) -> Self {
        self.over(NdRange::new(GROUP).local(GROUP))
    }

    /// The same in OpenCL C 2.0 or 3.0, if the driver has what it uses in either.
    fn in_later_c(self) -> Option<Self> {
        let context = cl_tests::context();
        let cases = [2, 3].map(|major| Self {
            language: Version::new(major, 0),
            ..self
        });
        (cases.into_iter()).find(|case| !cl_tests::is_oclgrind() && case.build(&context).is_ok())
    }

    fn build(self, context: &Context) -> Result<Kernel> {
        let Self { helpers, body, .. } = self;
        let source = format!(
            "{helpers} kernel void k(global int *g, local int *l, int bug) {{ \
             int me = get_local_id(0), id = get_global_id(0); {body}\n}}"
        );
        let builder = Program::builder(context).named_source("k.cl", source);
        builder.language(self.language).build()?.kernel("k")
    }

    fn run(self, queue: &Queue, kernel: &mut Kernel, bug: bool) -> Result<()> {
        let mut g = queue.zeros::<i32>(LENGTH)?;
        (kernel.set_arg(0, &mut g)?).set_arg(1, Local::<i32>::new(self.local))?;
        (kernel.set_arg(2, i32::from(bug))?).launch(queue, self.range)?;
        queue.finish()
    }

    /// The error with the bug. There must be none without it.
    #[track_caller]
    fn error(self) -> Error {
        let queue = queue();
        let mut kernel = self.build(queue.context()).unwrap();
        self.run(&queue, &mut kernel, false).unwrap();
        let error = self.run(&queue, &mut kernel, true);
        error.expect_err("the bug was not found")
    }

    #[track_caller]
    fn finding(self) -> String {
        let error = self.error();
        assert_eq!(error.kind(), ErrorKind::Sanitizer, "{error}");
        error.to_string()
    }

    #[track_caller]
    fn finds(self, parts: &[&str]) {
        cl_tests::assert_refused::<()>(Err(self.error()), ErrorKind::Sanitizer, parts);
    }

    /// Either of the two may be the one that sees the other.
    #[track_caller]
    fn races(self, element: &str, [one, other]: [Deed; 2], cause: &str) {
        let message = |(item, deed, line): Deed, (their, their_deed, their_line): Deed| {
            format!(
                "data race in kernel `k`: work-item {item} {deed} `{element}` (k.cl:{line}), \
                 which work-item {their} {their_deed} (k.cl:{their_line}) {cause}"
            )
        };
        let found = self.finding();
        if found != message(other, one) {
            assert_eq!(found, message(one, other));
        }
    }
}

const NO_BARRIER: &str = "with no barrier between";
const OTHER_GROUP: &str = "in another group, and no barrier orders groups";
