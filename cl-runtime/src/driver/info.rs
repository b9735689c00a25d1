//! Reads the answers of the `clGet*Info` family, trusting none of their sizes.

use std::ffi::c_void;
use std::ptr;

use bytemuck::Pod;

use super::handle::Raw;
use crate::error::Result;
use crate::error::refuse;

/// No answer, not even a program binary, comes near this.
const LARGEST_ANSWER: usize = 1 << 30;

/// One info call with its object and key already supplied; made by [`query!`].
pub(crate) struct Query<F> {
    function: &'static str,
    call: F,
}

/// `query!(clGetDeviceInfo(device, key))`: the call without its last three arguments.
macro_rules! query {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::info::Query::new(stringify!($function), move |size, value, size_ret| {
            $crate::driver::table::call!($function($($argument,)* size, value, size_ret))
        })
    };
}
pub(super) use query;

/// What [`Query`] wraps: takes the room, the place for the answer and the place for its size.
pub(crate) trait Ask: Fn(usize, *mut c_void, *mut usize) -> Result<()> {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> Result<()>> Ask for F {}

impl<F: Fn(usize, *mut c_void, *mut usize) -> Result<()>> Query<F> {
    /// # Safety
    ///
    /// The objects that `call` names must outlive the query, and its key must not make the driver
    /// read the answer's place, as `CL_PROGRAM_BINARIES` does.
    pub(super) unsafe fn new(function: &'static str, call: F) -> Self {
        Self { function, call }
    }

    pub(crate) fn value<T: Pod>(&self) -> Result<T> {
        let mut value = T::zeroed();
        (self.call)(size_of::<T>(), (&raw mut value).cast(), ptr::null_mut())?;
        Ok(value)
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        Ok(self.value::<u32>()? != 0)
    }

    /// A handle, which the driver does not retain for us.
    pub(crate) fn handle(&self) -> Result<Raw> {
        self.value().map(ptr::with_exposed_provenance_mut)
    }

    pub(crate) fn handles(&self) -> Result<Vec<Raw>> {
        Ok(self
            .list()?
            .into_iter()
            .map(ptr::with_exposed_provenance_mut)
            .collect())
    }

    pub(crate) fn list<T: Pod>(&self) -> Result<Vec<T>> {
        let mut size = 0;
        (self.call)(0, ptr::null_mut(), &raw mut size)?;
        if size > LARGEST_ANSWER {
            refuse!(
                Driver,
                "`{}` claims an answer of {size} bytes",
                self.function
            );
        }
        let mut list = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
        if size > 0 {
            (self.call)(size, list.as_mut_ptr().cast(), ptr::null_mut())?;
        }
        list.truncate(size / size_of::<T>());
        Ok(list)
    }

    pub(crate) fn text(&self) -> Result<String> {
        Ok(text(&self.list()?))
    }

    /// The items of a list in text, which drivers separate by spaces or semicolons.
    pub(crate) fn words(&self) -> Result<Vec<String>> {
        let text = self.text()?;
        Ok(text
            .split([' ', ';'])
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect())
    }
}

/// A driver's string: up to the first NUL, trimmed, with bytes that are not UTF-8 replaced.
pub(crate) fn text(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}

/// Asks `fetch` for a count and then for that many items. It takes the room, the place for the items
/// and the place for their count. `who` names it in an error.
pub(super) fn counted<T: Pod>(
    who: &str,
    fetch: impl Fn(u32, *mut T, *mut u32) -> Result<()>,
) -> Result<Vec<T>> {
    const MOST: u32 = 1 << 16;
    let mut count = 0;
    fetch(0, ptr::null_mut(), &raw mut count)?;
    if count > MOST {
        refuse!(Driver, "{who} claims {count} formats");
    }
    let mut items = vec![T::zeroed(); count as usize];
    if count > 0 {
        fetch(count, items.as_mut_ptr(), &raw mut count)?;
    }
    items.truncate(count as usize);
    Ok(items)
}
