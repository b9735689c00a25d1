//! The traits that public types promise. A private field can take an auto trait away unnoticed.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;

use cl_runtime::*;

/// Stops the build unless each type has the bounds.
macro_rules! promise {
    ([$($bounds:tt)+]: $($ty:ty),+ $(,)?) => {
        const _: () = {
            const fn has<T: ?Sized + $($bounds)+>() {}
            $(has::<$ty>();)+
        };
    };
}

promise!([Send + Sync + Debug]:
    Buffer<f32>, Slice<f32>, View<f32>, ViewMut<f32>, Mapped<f32>, MappedMut<f32>, Svm<f32>,
    PinnedBuffer<f32>, Pipe<f32>, Transfer<Vec<f32>>, UserEvent, Semaphore,
    Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d, Pixels, ImageView,
    ImageViewMut, MappedImage<f32>, MappedImageMut<f32>, arm::HostMemory<f32>,
    gl::Shared<Image2d>, gl::Acquired<Image2d>,
);
promise!([Send + Sync + Debug + Clone]:
    Queue, DeviceQueue, Event, Program, CompiledProgram, Kernel, Sampler, AlignedBox<f32>, Error,
    Local<f32>, Color, ArgInfo, KernelLimits, Timestamps, Profiler, Report, ReportRow, Tuner,
    Tuned<Program>, Measurement, ContextBuilder, QueueBuilder, ProgramBuilder, SamplerBuilder,
    BufferBuilder<f32>, ImageBuilder<Image2d>,
);
promise!([Send + Sync + Debug + Clone + Eq + Hash]:
    Platform, Device, Context, BuildOptions, SpecConstant, NdRange, Grid, ImageFormat, Version,
    Extension, Partition, ErrorKind, Status, EventStatus, Bool, Uchar3, Long16,
);
promise!([Debug]: Trial, ContextProperty);
promise!([std::error::Error]: Error);

#[test]
fn equal_values_hash_alike_whatever_their_spare_bits() {
    let padded: Int3 = bytemuck::cast(Int4::new(1, 2, 3, 99));
    assert!(HashSet::from([Int3::new(1, 2, 3)]).contains(&padded));
    assert!(HashSet::from([Bool::TRUE]).contains(&Bool(7)));
}

#[test]
fn generic_code_can_use_a_size_twice_and_as_a_range() {
    fn both(size: impl Dimensions) -> [NdRange; 2] {
        [NdRange::new(size), size.into_nd_range()]
    }
    assert_eq!(both([4, 2]), [NdRange::new([4, 2]); 2]);
}

#[test]
fn a_builder_can_be_used_again() -> Result<()> {
    let contexts = Context::builder();
    let (context, other) = (contexts.build()?, contexts.build()?);
    assert_ne!(context, other);
    let queues = Queue::builder(&context).profiling(true);
    let (first, second) = (queues.build()?, queues.build()?);
    assert!(first != second && second.is_profiling());
    Ok(())
}
