//! Safe launch for a source that is analysed at run time, which is how the analysis is tested.

use crate::bounds::Bounds;
use crate::launch::{Arg, Entry, Launch, Parameter};
use crate::queue::submit::Completion;
use crate::{NdRange, Program, Queue, Result};

/// A kernel with the description of its accesses, outside any generated module.
pub struct Standalone {
    entry: Entry,
    bounds: Bounds,
}

impl Standalone {
    /// The kernel `name` of `program`.
    ///
    /// # Safety
    ///
    /// `table` must be the analysis of that kernel, in the text that `program` was built from.
    pub unsafe fn new(program: &Program, name: &str, table: &'static [u8]) -> Result<Self> {
        let parameter = |position: usize| Parameter {
            name: position.to_string().into(),
            constant: false,
            restrict: false,
        };
        let parameters = (0..program.kernel(name)?.arg_count())
            .map(parameter)
            .collect();
        let mut entry = Entry::new(program, name.to_owned().into(), parameters)?;
        let bounds = Bounds::new(program, table, Box::default())?;
        entry.may_split = bounds.may_split();
        Ok(Self { entry, bounds })
    }

    /// Refuses what [`launch`](Self::launch) would, and enqueues nothing.
    pub fn check(&self, queue: &Queue, range: NdRange, args: &[Arg<'_>]) -> Result<()> {
        self.admit(queue, range, args).map(drop)
    }

    /// Enqueues the kernel if it stays within its arguments.
    ///
    /// # Safety
    ///
    /// Each argument must have its parameter's type, and be held exclusively if it is written.
    pub unsafe fn launch(&self, queue: &Queue, range: NdRange, args: &[Arg<'_>]) -> Result<()> {
        let launch = self.admit(queue, range, args)?;
        // SAFETY: the caller vouches for the arguments, and the check for the accesses.
        unsafe { launch.enqueue(Completion::Detached) }.map(drop)
    }

    /// Enqueues the kernel.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and the kernel must stay within its arguments.
    pub unsafe fn launch_unchecked(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.entry.launch(queue, range, args, Completion::Detached) }.map(drop)
    }

    fn admit<'a>(
        &'a self,
        queue: &'a Queue,
        range: NdRange,
        args: &'a [Arg<'a>],
    ) -> Result<Launch<'a>> {
        let mut launch = self.entry.prepare(queue, range, args)?;
        self.bounds.check(&mut launch)?;
        Ok(launch)
    }
}
