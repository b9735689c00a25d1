//! Contexts: the devices that share buffers and programs.

pub(crate) mod builder;
mod callback;
mod settings;

use builder::ContextProperty;
use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys as sys;

use builder::ContextBuilder;
use callback::ErrorCallback;

use super::order::Domain;
use crate::device::kinds::{DeviceTypes, SvmCapabilities};
use crate::device::platform::Platform;
use crate::device::version::Version;
use crate::device::{Device, ids};
use crate::disk_cache;
use crate::driver::context::RawContext;
use crate::driver::handle::{Handle, Kind, non_null};
use crate::error::{Result, refuse};
use crate::profile::track::Recorder;
use crate::sync::{Attachments, lock};

/// Every live context, so that adopting one of ours by its handle gives the same one back.
static LIVE: Mutex<Vec<Weak<Inner>>> = Mutex::new(Vec::new());

/// One or more devices of a platform, with the buffers and programs that they share.
///
/// Clones are the same context. Whatever is made from it keeps it alive.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    /// First, so that what they hold is released while the context is whole.
    attachments: Attachments,
    cache_root: Mutex<Option<PathBuf>>,
    recorder: Option<Recorder>,
    is_sanitizing: bool,
    domain: Arc<Domain>,
    _on_error: Option<ErrorCallback>,
}

impl Context {
    /// A context on the best device, or the one that `CL_DEVICE` names: see [`Device::preferred`].
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// A context on `device`.
    pub fn from_device(device: &Device) -> Result<Self> {
        Self::from_devices(std::slice::from_ref(device))
    }

    /// A context on several devices or sub-devices of one platform.
    pub fn from_devices(devices: &[Device]) -> Result<Self> {
        Self::builder().devices(devices).build()
    }

    /// A context on all devices of a type, or of any of several, on the platform that has the best
    /// such device.
    pub fn from_type(types: impl Into<DeviceTypes>) -> Result<Self> {
        Self::builder().device_type(types).build()
    }

    /// Starts a context with properties or an error callback.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// Wraps a `cl_context`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live context of the loaded OpenCL library.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        let raw = non_null("context", raw)?;
        if let Some(ours) = Self::find(&lock(&LIVE), raw) {
            return Ok(ours);
        }
        // SAFETY: the caller vouches for `raw`, which keeps the devices that it lists alive.
        unsafe {
            let devices = RawContext::devices_of(raw)?
                .into_iter()
                .map(|device| Device::from_raw(device));
            let devices = devices.collect::<Result<Vec<_>>>()?;
            check_devices(&devices)?;
            let recorder = Recorder::new(None, &devices)?;
            let is_sanitizing = settings::sanitizes_by_default()?;
            let raw = RawContext::retain(raw, ids(&devices))?;
            Ok(Self::register(raw, devices, recorder, None, is_sanitizing))
        }
    }

    /// Retains `raw`, and finds its context. `what` names it if it is null.
    ///
    /// # Safety
    ///
    /// `raw` must be null or a live object of `kind`.
    pub(crate) unsafe fn adopt(what: &str, kind: Kind, raw: *mut c_void) -> Result<(Self, Handle)> {
        let raw = non_null(what, raw)?;
        // SAFETY: the caller vouches for `raw`, which keeps its context alive.
        unsafe {
            let context = Self::from_raw(kind.context_of(raw)?)?;
            let handle = Handle::retain(context.raw(), kind, raw)?;
            Ok((context, handle))
        }
    }

    fn find(live: &[Weak<Inner>], raw: *mut c_void) -> Option<Self> {
        live.iter()
            .filter_map(Weak::upgrade)
            .map(Self)
            .find(|context| context.as_raw() == raw)
    }

    pub(crate) fn all_live() -> Vec<Self> {
        let live = lock(&LIVE);
        live.iter().filter_map(Weak::upgrade).map(Self).collect()
    }

    fn register(
        raw: Arc<RawContext>,
        devices: Vec<Device>,
        recorder: Option<Recorder>,
        on_error: Option<ErrorCallback>,
        is_sanitizing: bool,
    ) -> Self {
        let mut live = lock(&LIVE);
        if let Some(adopted_meanwhile) = Self::find(&live, raw.raw()) {
            return adopted_meanwhile;
        }
        let context = Self(Arc::new(Inner {
            attachments: Attachments::default(),
            cache_root: Mutex::new(disk_cache::default_root()),
            recorder,
            is_sanitizing,
            domain: Domain::new(raw, devices),
            _on_error: on_error,
        }));
        live.retain(|context| context.strong_count() > 0);
        live.push(Arc::downgrade(&context.0));
        context
    }

    /// The `cl_context`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw().raw()
    }

    /// The `cl_context` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.raw().retain_raw()
    }

    /// Its devices: at least one.
    pub fn devices(&self) -> &[Device] {
        self.0.domain.devices()
    }

    /// Its default device, the first.
    pub fn device(&self) -> &Device {
        &self.devices()[0]
    }

    /// The platform of its devices.
    pub fn platform(&self) -> &Platform {
        self.device().platform()
    }

    /// The kinds of shared virtual memory that all its devices have.
    pub fn svm_capabilities(&self) -> SvmCapabilities {
        self.devices()
            .iter()
            .fold(SvmCapabilities::all(), |all, device| {
                all & device.svm_capabilities()
            })
    }

    /// The properties that it was created with.
    pub fn properties(&self) -> Result<Vec<ContextProperty>> {
        let list: Vec<isize> = self.raw().info(sys::CL_CONTEXT_PROPERTIES).list()?;
        let pairs = list.chunks_exact(2).take_while(|pair| pair[0] != 0);
        Ok(pairs
            .map(|pair| ContextProperty::decode(self.platform(), pair[0], pair[1]))
            .collect())
    }

    /// The driver's reference count, for finding leaks. Clones of a `Context` count as one.
    pub fn reference_count(&self) -> Result<u32> {
        self.raw().info(sys::CL_CONTEXT_REFERENCE_COUNT).value()
    }

    /// The bytes that `clGetContextInfo` gives for `key`.
    pub fn raw_info(&self, key: u32) -> Result<Vec<u8>> {
        self.raw().info(key).list()
    }

    #[inline]
    pub(crate) fn raw(&self) -> &Arc<RawContext> {
        self.0.domain.context()
    }

    #[inline]
    pub(crate) fn domain(&self) -> &Arc<Domain> {
        &self.0.domain
    }

    pub(crate) fn recorder(&self) -> Option<&Recorder> {
        self.0.recorder.as_ref()
    }

    /// The context's one `T`, which is state of a later layer. `make` gives it on first use.
    ///
    /// There is room for two types, which are dropped in either order.
    #[inline]
    pub(crate) fn attached<T: Any + Send + Sync>(&self, make: impl Fn() -> T) -> &T {
        self.0.attachments.get_or_make(make)
    }

    /// Memory that starts at a multiple of this many bytes can be bound to a kernel on any device.
    pub(crate) fn view_alignment(&self) -> usize {
        self.devices()
            .iter()
            .map(Device::view_alignment)
            .fold(1, usize::max)
    }

    pub(crate) fn cache_root(&self) -> &Mutex<Option<PathBuf>> {
        &self.0.cache_root
    }

    /// The place of `device` among the context's devices.
    pub(crate) fn index_of(&self, device: &Device) -> Result<usize> {
        match self.devices().iter().position(|ours| ours == device) {
            Some(index) => Ok(index),
            None => refuse!(
                WrongContext,
                "device `{}` is not one of this context's devices",
                device.name()
            ),
        }
    }
}

/// Refuses sets of devices that no context of ours can work with.
fn check_devices(devices: &[Device]) -> Result<()> {
    let Some(first) = devices.first() else {
        refuse!(NoDevice, "a context needs at least one device");
    };
    for device in devices {
        device.require_version("a context", Version::new(1, 2))?;
        if device.platform() != first.platform() {
            refuse!(
                InvalidInput,
                "a context cannot span platforms, as {first} and {device} would"
            );
        }
        if device.is_little_endian() != cfg!(target_endian = "little") {
            refuse!(
                Unsupported,
                "device `{}` orders bytes differently from the host",
                device.name()
            );
        }
    }
    Ok(())
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl std::hash::Hash for Context {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("handle", &self.as_raw())
            .field("devices", &self.devices())
            .finish()
    }
}
