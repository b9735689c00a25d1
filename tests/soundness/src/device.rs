//! Builds a kernel on any driver, and runs one launch of it in fresh memory.

use std::hash::{DefaultHasher, Hash, Hasher};

use cl_runtime::__private::{Arg, Standalone};
use cl_runtime::{
    Buffer, BuildOptions, Context, Error, ErrorKind, Image2d, ImageFormat, Local, Queue, Result,
    Slice,
};

use crate::Failure;
use crate::launch::{LONGEST, Launch};
use crate::signature::{Kind, Signature};

/// The size of the largest element that a buffer may have.
const WIDEST: usize = 32;
/// What lies on both sides of a buffer's view.
const CANARY: u8 = 0xa5;
/// An image's length is its width.
const HEIGHT: usize = 3;
/// The summary of any launch that faults or is refused.
const FAULT: &str = "fault";

pub struct Device {
    queue: Queue,
    /// How many canaries are on each side. With none, a buffer is an allocation of its own.
    margin: usize,
    /// Its views stand in for buffers in launches that are only proved.
    spare: Buffer<u8>,
}

/// Which text of a kernel runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The source, unchecked. Only Oclgrind survives that.
    Original,
    /// What `launch` picks.
    Printed,
    /// Printed with every guard.
    Guarded,
}

/// What became of a launch.
#[derive(Debug)]
pub enum Outcome {
    /// With a digest of each argument's memory.
    Finished(Vec<u64>),
    Faulted(Error),
    /// The sanitizer has found something, which may hide a fault. If not, the digests stand.
    Flagged(Vec<u64>),
    Refused(Error),
    /// A canary has changed.
    Overran,
}

impl Outcome {
    pub fn error(&self) -> Option<&Error> {
        match self {
            Outcome::Faulted(error) | Outcome::Refused(error) => Some(error),
            _ => None,
        }
    }

    /// What must be the same in every form and on every driver, as one word.
    pub fn summary(&self) -> String {
        match self {
            Outcome::Finished(digests) | Outcome::Flagged(digests) => {
                digests.iter().map(|one| format!("/{one:x}")).collect()
            }
            Outcome::Overran => "overrun".into(),
            _ => FAULT.into(),
        }
    }

    /// Whether it may be the outcome that has this summary.
    pub fn fits(&self, summary: &str) -> bool {
        self.summary() == summary || (matches!(self, Outcome::Flagged(_)) && summary == FAULT)
    }
}

enum Memory {
    None,
    Buffer(Buffer<u8>),
    Image(Image2d),
}

impl Device {
    pub fn open(margin: usize) -> Self {
        let context = Context::new().unwrap();
        context.set_pool_limit(0);
        let queue = Queue::new(&context).unwrap();
        let spare = queue.zeros(LONGEST * WIDEST).unwrap();
        Self {
            queue,
            margin,
            spare,
        }
    }

    pub fn is_oclgrind(&self) -> bool {
        self.queue.context().platform().name() == "Oclgrind"
    }

    /// The first kernel of `source`.
    pub fn build(&self, source: &str, options: &BuildOptions) -> Result<Standalone, Failure> {
        const WHAT: &str = "the source does not build";
        let kernels = Standalone::all(self.queue.context(), source, "CL1.2", options);
        let first = kernels
            .map_err(|error| Failure::new(WHAT, error))?
            .into_iter()
            .next();
        Ok(first
            .ok_or_else(|| Failure::new(WHAT, "it has no kernel"))?
            .1)
    }

    /// Asks the proof, and runs nothing.
    pub fn is_proved(&self, kernel: &Standalone, signature: &Signature, launch: &Launch) -> bool {
        let memory = self.allocate(signature, launch, false);
        let sizes = (0..memory.len()).map(|index| launch.bytes(signature, index));
        let views: Vec<_> = sizes.map(|size| self.spare.view(..size).unwrap()).collect();
        let values = launch.values(signature);
        let args = arguments(
            signature,
            &values,
            &memory,
            views.iter().map(|view| &**view),
        );
        matches!(
            kernel.is_proved(&self.queue, launch.range(), &args),
            Ok(true)
        )
    }

    /// The error is one that is no fault of a work-item.
    pub fn run(
        &self,
        kernel: &Standalone,
        signature: &Signature,
        launch: &Launch,
        form: Form,
    ) -> Result<Outcome> {
        assert!(form != Form::Original || self.is_oclgrind());
        let mut memory = self.allocate(signature, launch, true);
        let view = |index: usize| match &memory[index] {
            Memory::Buffer(buffer) => buffer.view(self.margin..buffer.len() - self.margin),
            _ => self.spare.view(..launch.bytes(signature, index)),
        };
        let views = (0..memory.len()).map(view).collect::<Result<Vec<_>>>()?;
        let (values, range) = (launch.values(signature), launch.range());
        let args = arguments(
            signature,
            &values,
            &memory,
            views.iter().map(|view| &**view),
        );
        // SAFETY: the arguments follow the signature, nothing else uses them, and groups are small.
        // The original runs only on the simulator, which reports an invalid access and skips it.
        let launched = unsafe {
            match form {
                Form::Original => kernel.launch_unchecked(&self.queue, range, &args),
                Form::Printed => kernel.launch(&self.queue, range, &args),
                Form::Guarded => kernel.launch_guarded(&self.queue, range, &args),
            }
        };
        drop(views);
        let fault = match (launched, self.queue.finish()) {
            (Err(error), _) | (_, Err(error)) if error.fault().is_none() => return Err(error),
            (Err(error), _) => return Ok(Outcome::Refused(error)),
            (_, finished) => finished.err(),
        };
        let mut digests = Vec::new();
        for memory in &mut memory {
            let bytes = match memory {
                Memory::None => continue,
                Memory::Image(image) => {
                    image.clear_fault();
                    self.queue.download_image::<u8>(image)?
                }
                Memory::Buffer(buffer) => {
                    buffer.clear_fault();
                    let mut bytes = self.queue.download(buffer)?;
                    let after = bytes.split_off(bytes.len() - self.margin);
                    let own = bytes.split_off(self.margin);
                    if bytes.iter().chain(&after).any(|&byte| byte != CANARY) {
                        return Ok(Outcome::Overran);
                    }
                    own
                }
            };
            let mut hasher = DefaultHasher::new();
            bytes.hash(&mut hasher);
            digests.push(hasher.finish() >> 40);
        }
        Ok(match fault {
            None => Outcome::Finished(digests),
            Some(error) if error.kind() == ErrorKind::Sanitizer => Outcome::Flagged(digests),
            Some(error) => Outcome::Faulted(error),
        })
    }

    fn allocate(&self, signature: &Signature, launch: &Launch, has_buffers: bool) -> Vec<Memory> {
        let allocate = |index: usize| match signature.parameters[index].kind {
            Kind::Buffer if has_buffers => {
                let canaries = vec![CANARY; self.margin];
                let bytes = [&canaries[..], &launch.contents(signature, index), &canaries];
                Memory::Buffer(self.queue.upload(&bytes.concat()).unwrap())
            }
            Kind::Image { .. } => {
                let size = [launch.lengths[index], HEIGHT];
                let pixels = launch.contents(signature, index).repeat(HEIGHT);
                let context = self.queue.context();
                let image = Image2d::upload(context, ImageFormat::RGBA_UINT8, size, &pixels);
                Memory::Image(image.unwrap())
            }
            _ => Memory::None,
        };
        (0..signature.parameters.len()).map(allocate).collect()
    }
}

/// Takes each parameter's value from `values`, its image from `memory`, or else its view.
fn arguments<'a>(
    signature: &Signature,
    values: &'a [Vec<u8>],
    memory: &'a [Memory],
    views: impl Iterator<Item = &'a Slice<u8>>,
) -> Vec<Arg<'a>> {
    let argument = |(index, view): (usize, &'a Slice<u8>)| match (
        signature.parameters[index].kind,
        &memory[index],
    ) {
        (Kind::Image { is_written: true }, Memory::Image(image)) => Arg::image_write(image),
        (_, Memory::Image(image)) => Arg::image_read(image),
        (Kind::Value, _) => Arg::bytes(&values[index]),
        (Kind::Local, _) => Arg::local(Local::<u8>::new(view.len())),
        _ => Arg::write(view),
    };
    views.enumerate().map(argument).collect()
}
