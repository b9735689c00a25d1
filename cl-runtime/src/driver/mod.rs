//! The only way into OpenCL: loads the library, makes calls and turns their status into errors.
//!
//! [`call!`], [`create!`] and [`invoke!`] take a call as C spells it. The table beneath them does not
//! mark its functions `unsafe`, so each goes through [`table`], which is.

pub(crate) mod extension;
mod handle;
pub(crate) mod info;
mod library;
mod quirks;
mod status;

use std::ffi::CString;

pub(crate) use handle::{Handle, Kind, Raw, RawContext, non_null};
pub(crate) use library::{INSTALL_HINT, check_not_forked, table};
pub(crate) use quirks::Quirks;
pub use status::Status;

use crate::error::refuse;
use crate::{Error, ErrorKind, Result};

// The table's function pointers use the Rust ABI, which differs from OpenCL's `stdcall` there.
#[cfg(all(windows, target_pointer_width = "32"))]
compile_error!("cl-runtime does not support 32-bit Windows");

#[cold]
pub(crate) fn missing(function: &str) -> Error {
    let message = format!("the OpenCL library has no `{function}`; install a newer OpenCL loader");
    Error::new(ErrorKind::Unsupported, message)
}

/// Turns the status that `function` returned into a result.
#[inline]
pub(crate) fn check(function: &str, status: i32) -> Result<()> {
    match status {
        opencl_sys::CL_SUCCESS => Ok(()),
        code => Err(Error::driver(function, Status::from_code(code))),
    }
}

/// Checks the status and the pointer that `function` returned.
pub(crate) fn created(function: &str, status: i32, raw: Raw) -> Result<Raw> {
    check(function, status)?;
    if raw.is_null() {
        refuse!(Driver, "`{function}` reported success but returned nothing");
    }
    Ok(raw)
}

/// `text` as a C string; `what` names it in the error.
pub(crate) fn c_string(what: &str, text: &str) -> Result<CString> {
    match CString::new(text) {
        Ok(text) => Ok(text),
        Err(nul) => refuse!(
            InvalidInput,
            "{what} contains a NUL at byte {}",
            nul.nul_position()
        ),
    }
}

/// Calls a function and gives whatever it returns.
macro_rules! invoke {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::table() {
            Ok(table) => table
                .$function($($argument),*)
                .ok_or_else(|| $crate::driver::missing(stringify!($function))),
            Err(error) => Err(error),
        }
    };
}

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::invoke!($function($($argument),*))
            .and_then(|status| $crate::driver::check(stringify!($function), status))
    };
}

/// Calls a function that returns a pointer, supplying its last argument, `errcode_ret`.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        $crate::driver::invoke!($function($($argument,)* &raw mut status))
            .and_then(|raw| $crate::driver::created(stringify!($function), status, raw))
    }};
}

pub(crate) use {call, create, invoke};
