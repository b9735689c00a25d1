//! Samplers: how a kernel reads an image.

use std::ffi::c_void;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use opencl_sys as sys;

use super::object::{Object, Shape};
use crate::device::version::Version;
use crate::driver::handle::{Handle, Kind};
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::order::Usage;
use crate::exec::span::Span;

const MIPMAPS: &str = "cl_khr_mipmap_image";

/// What a read outside an image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// The nearest pixel on the edge.
    #[default]
    ClampToEdge,
    /// The border's colour: black, and transparent if the format has alpha.
    Clamp,
    /// The image repeats. It needs normalized coordinates.
    Repeat,
    /// The image repeats, flipped each time. It needs normalized coordinates.
    MirroredRepeat,
    /// The kernel promises not to read outside.
    None,
}

impl Addressing {
    const ALL: [Self; 5] = [
        Self::ClampToEdge,
        Self::Clamp,
        Self::Repeat,
        Self::MirroredRepeat,
        Self::None,
    ];

    fn code(self) -> u32 {
        match self {
            Self::ClampToEdge => sys::CL_ADDRESS_CLAMP_TO_EDGE,
            Self::Clamp => sys::CL_ADDRESS_CLAMP,
            Self::Repeat => sys::CL_ADDRESS_REPEAT,
            Self::MirroredRepeat => sys::CL_ADDRESS_MIRRORED_REPEAT,
            Self::None => sys::CL_ADDRESS_NONE,
        }
    }
}

/// What a read between pixels, or between mip levels, gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest one.
    #[default]
    Nearest,
    /// A blend of the neighbours.
    Linear,
}

impl Filter {
    fn code(self) -> u32 {
        match self {
            Self::Nearest => sys::CL_FILTER_NEAREST,
            Self::Linear => sys::CL_FILTER_LINEAR,
        }
    }

    fn from_code(code: u32) -> Self {
        if code == sys::CL_FILTER_NEAREST {
            Self::Nearest
        } else {
            Self::Linear
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Settings {
    normalized: bool,
    addressing: Addressing,
    filter: Filter,
    mip_filter: Option<Filter>,
    lod: Option<RangeInclusive<f32>>,
}

/// The argument for a `sampler_t` parameter. Clones are the same sampler.
#[derive(Clone)]
pub struct Sampler {
    pub(crate) object: Arc<Object>,
    settings: Settings,
    context: Context,
}

impl Sampler {
    /// A sampler that takes coordinates in pixels, clamps them to the edge and does not blend.
    pub fn new(context: &Context) -> Result<Self> {
        Self::builder(context).build()
    }

    /// Starts a sampler that differs from [`Sampler::new`]'s.
    pub fn builder(context: &Context) -> SamplerBuilder {
        SamplerBuilder {
            context: context.clone(),
            settings: Settings::default(),
        }
    }

    /// Wraps a `cl_sampler`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live sampler of the loaded OpenCL library.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let (context, handle) = unsafe { Context::adopt("sampler", Kind::Sampler, raw) }?;
        let addressing: u32 = handle.info(sys::CL_SAMPLER_ADDRESSING_MODE).value()?;
        let addressing = Addressing::ALL
            .into_iter()
            .find(|mode| mode.code() == addressing);
        let settings = Settings {
            normalized: handle.info(sys::CL_SAMPLER_NORMALIZED_COORDS).flag()?,
            addressing: addressing.unwrap_or(Addressing::None),
            filter: Filter::from_code(handle.info(sys::CL_SAMPLER_FILTER_MODE).value()?),
            ..Settings::default()
        };
        Ok(Self::assemble(context, handle, settings))
    }

    fn assemble(context: Context, handle: Handle, settings: Settings) -> Self {
        let object = Object {
            handle,
            usage: Arc::new(Usage::new(context.domain())),
            extent: Span::run(0, 1),
            shared: false,
            shape: Shape::Sampler {
                normalized: settings.normalized,
                addressing: settings.addressing.code(),
                filter: settings.filter.code(),
            },
        };
        Self {
            object: Arc::new(object),
            settings,
            context,
        }
    }

    /// The `cl_sampler`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.object.handle.raw()
    }

    /// The `cl_sampler` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.object.handle.retain_raw()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Whether coordinates run from 0 to 1, not in pixels.
    pub fn is_normalized(&self) -> bool {
        self.settings.normalized
    }

    /// What a read outside the image gives.
    pub fn addressing(&self) -> Addressing {
        self.settings.addressing
    }

    /// What a read between pixels gives.
    pub fn filter(&self) -> Filter {
        self.settings.filter
    }

    /// What a read between mip levels gives, if its builder was told.
    pub fn mip_filter(&self) -> Option<Filter> {
        self.settings.mip_filter
    }

    /// The levels of detail that it reads, if its builder was told.
    pub fn lod(&self) -> Option<RangeInclusive<f32>> {
        self.settings.lod.clone()
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("normalized", &self.is_normalized())
            .field("addressing", &self.addressing())
            .field("filter", &self.filter())
            .finish_non_exhaustive()
    }
}

/// Makes a [`Sampler`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SamplerBuilder {
    context: Context,
    settings: Settings,
}

impl SamplerBuilder {
    /// Whether coordinates run from 0 to 1, not in pixels.
    pub fn normalized(mut self, on: bool) -> Self {
        self.settings.normalized = on;
        self
    }

    /// What a read outside the image gives.
    pub fn addressing(mut self, addressing: Addressing) -> Self {
        self.settings.addressing = addressing;
        self
    }

    /// What a read between pixels gives.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.settings.filter = filter;
        self
    }

    /// What a read between mip levels gives. It needs `cl_khr_mipmap_image`.
    pub fn mip_filter(mut self, filter: Filter) -> Self {
        self.settings.mip_filter = Some(filter);
        self
    }

    /// The levels of detail to read. It needs `cl_khr_mipmap_image`.
    pub fn lod(mut self, levels: RangeInclusive<f32>) -> Self {
        self.settings.lod = Some(levels);
        self
    }

    /// Creates the sampler.
    pub fn build(&self) -> Result<Sampler> {
        let Settings {
            normalized,
            addressing,
            filter,
            mip_filter,
            ref lod,
        } = self.settings;
        for device in self.context.devices() {
            device.require_images()?;
        }
        if !normalized && matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) {
            refuse!(
                InvalidInput,
                "`Addressing::{addressing:?}` needs normalized coordinates; add `.normalized(true)`"
            );
        }
        if let Some(levels) = lod
            .as_ref()
            .filter(|levels| levels.is_empty() || *levels.start() < 0.0)
        {
            refuse!(
                InvalidInput,
                "the levels of detail {levels:?} are empty or negative"
            );
        }
        let handle = if mip_filter.is_some() || lod.is_some() {
            self.create_with_mipmaps()?
        } else {
            (self.context.raw()).create_sampler(normalized, addressing.code(), filter.code())?
        };
        Ok(Sampler::assemble(
            self.context.clone(),
            handle,
            self.settings.clone(),
        ))
    }

    fn create_with_mipmaps(&self) -> Result<Handle> {
        for device in self.context.devices() {
            device.require_extension(MIPMAPS)?;
            device.require_version("a sampler for mipmaps", Version::new(2, 0))?;
        }
        let Settings {
            normalized,
            addressing,
            filter,
            mip_filter,
            lod,
        } = &self.settings;
        // A level is passed as the bits of its float.
        let level =
            |end: fn(&RangeInclusive<f32>) -> &f32| lod.as_ref().map(|lod| end(lod).to_bits());
        let properties: Vec<_> = [
            (
                sys::CL_SAMPLER_NORMALIZED_COORDS,
                Some((*normalized).into()),
            ),
            (sys::CL_SAMPLER_ADDRESSING_MODE, Some(addressing.code())),
            (sys::CL_SAMPLER_FILTER_MODE, Some(filter.code())),
            (
                sys::CL_SAMPLER_MIP_FILTER_MODE,
                mip_filter.map(Filter::code),
            ),
            (sys::CL_SAMPLER_LOD_MIN, level(RangeInclusive::start)),
            (sys::CL_SAMPLER_LOD_MAX, level(RangeInclusive::end)),
        ]
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?.into())))
        .collect();
        self.context.raw().create_sampler_with(&properties)
    }
}
