//! Runs launches on Oclgrind, and reads what it reports.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::{env, process};

use cl_runtime::__private::{Arg, Standalone};
use cl_runtime::{Buffer, BuildOptions, Context, Local, Program, Queue, Slice};

use crate::analysis::{Analysed, Untested, analyse};
use crate::launch::{LONGEST, Launch};
use crate::signature::{Kind, Signature};

/// The size of the largest element that a buffer may have.
const WIDEST: usize = 32;

/// The simulator. A process has one, on one thread.
pub struct Oclgrind {
    queue: Queue,
    folder: PathBuf,
    /// What has been read of it was reported for earlier launches.
    log: File,
    /// Its views stand in for buffers in launches that are only checked.
    spare: Buffer<u8>,
}

/// A kernel that has been analysed and built.
pub struct Subject {
    pub signature: Signature,
    kernel: Standalone,
}

/// What Oclgrind made of a launch.
pub enum Verdict {
    Clean,
    Reported(String),
    /// The simulator lacks an instruction that its own compiler used.
    Unsupported,
}

impl Oclgrind {
    /// # Safety
    ///
    /// This sets environment variables, so the process must have no other thread.
    pub unsafe fn start() -> Self {
        let folder = env::temp_dir().join(format!("cl-soundness-{}", process::id()));
        fs::create_dir_all(&folder).unwrap();
        let (log, header) = (folder.join("log"), folder.join("hostile.h"));
        fs::write(&log, "").unwrap();
        fs::write(&header, include_str!("hostile.h")).unwrap();
        let sanitize =
            "-fsanitize=integer-divide-by-zero -fsanitize-recover=integer-divide-by-zero";
        let options = format!(
            "{sanitize} -fsanitize-minimal-runtime -include {}",
            header.display()
        );
        for (name, value) in [
            ("OCLGRIND_LOG", log.to_str().unwrap()),
            ("OCLGRIND_BUILD_OPTIONS", &options),
            ("OCLGRIND_MAX_ERRORS", "2000000000"),
            ("OCLGRIND_NUM_THREADS", "1"),
            ("OCLGRIND_LOCAL_MEM_SIZE", "16777216"),
            ("OCLGRIND_CONSTANT_MEM_SIZE", "67108864"),
            ("CL_PROGRAM_CACHE", "off"),
        ] {
            // SAFETY: the caller promises that there is no other thread.
            unsafe { env::set_var(name, value) };
        }
        let context = Context::new().unwrap();
        assert_eq!(
            context.platform().name(),
            "Oclgrind",
            "point OCL_ICD_VENDORS at Oclgrind"
        );
        context.set_pool_limit(0);
        let queue = Queue::new(&context).unwrap();
        let spare = queue.zeros(LONGEST * WIDEST).unwrap();
        let log = File::open(log).unwrap();
        Self {
            queue,
            folder,
            log,
            spare,
        }
    }

    /// Analyses `source`, and builds its kernel. Without `optimize`, no
    /// access is left out; with it, the compiler takes what undefined behaviour allows.
    pub fn build(&self, source: &str, optimize: bool) -> Result<Subject, Untested> {
        let Analysed {
            name,
            signature,
            text,
            table,
        } = analyse(source)?;
        let options = BuildOptions::new().no_warnings();
        let options = if optimize {
            options
        } else {
            options.no_optimization()
        };
        let invalid = |error: cl_runtime::Error| Untested::Invalid(error.to_string());
        let program =
            Program::from_source(self.queue.context(), &text, &options).map_err(invalid)?;
        // SAFETY: the table is the analysis of this kernel in this text.
        let kernel = unsafe { Standalone::new(&program, &name, table.leak()) }.map_err(invalid)?;
        Ok(Subject { signature, kernel })
    }

    /// Asks the check of safe launch, and runs nothing.
    pub fn check(&self, subject: &Subject, launch: &Launch) -> cl_runtime::Result<()> {
        let lengths = subject.signature.parameters.iter().zip(&launch.lengths);
        let views = lengths.map(|(parameter, length)| self.spare.view(..length * parameter.size));
        let views = views.collect::<Result<Vec<_>, _>>().unwrap();
        let values = launch.values(&subject.signature);
        let args = arguments(subject, &values, views.iter().map(|view| &**view));
        subject.kernel.check(&self.queue, launch.range(), &args)
    }

    /// Runs `launch` through safe launch if `is_admitted`, and else unchecked.
    pub fn run(&mut self, subject: &Subject, launch: &Launch, is_admitted: bool) -> Verdict {
        let Subject { signature, kernel } = subject;
        // Each is an allocation of its own and of just this size, so that no overrun is hidden.
        let buffer = |index: usize| match signature.parameters[index].kind {
            Kind::Value => self.queue.upload::<u8>(&[]),
            _ => self.queue.upload(&launch.contents(signature, index)),
        };
        let buffers: Vec<_> = (0..signature.parameters.len())
            .map(|index| buffer(index).unwrap())
            .collect();
        let values = launch.values(signature);
        let args = arguments(subject, &values, buffers.iter().map(|buffer| &**buffer));
        // SAFETY: the arguments follow the signature, and nothing else uses the buffers. The
        // simulator reports an invalid access instead of making it.
        unsafe {
            match is_admitted {
                true => kernel.launch(&self.queue, launch.range(), &args),
                false => kernel.launch_unchecked(&self.queue, launch.range(), &args),
            }
        }
        .unwrap();
        self.queue.finish().unwrap();

        let mut report = String::new();
        self.log.read_to_string(&mut report).unwrap();
        match report.trim().split("\n\t\n").next().unwrap_or_default() {
            "" => Verdict::Clean,
            first if first.contains("OCLGRIND FATAL ERROR") => Verdict::Unsupported,
            first => Verdict::Reported(first.lines().take(12).collect::<Vec<_>>().join("\n")),
        }
    }
}

impl Drop for Oclgrind {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Takes each parameter's value from `values`, or its memory or length from `memory`.
fn arguments<'a>(
    subject: &Subject,
    values: &'a [Vec<u8>],
    memory: impl Iterator<Item = &'a Slice<u8>>,
) -> Vec<Arg<'a>> {
    let parameters = subject.signature.parameters.iter().zip(values).zip(memory);
    let argument = parameters.map(|((parameter, value), memory)| match parameter.kind {
        Kind::Value => Arg::bytes(value),
        Kind::Buffer => Arg::write(memory),
        Kind::Local => Arg::local(Local::<u8>::new(memory.len())),
    });
    argument.collect()
}
