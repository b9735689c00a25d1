//! Loads the OpenCL library, once, and refuses to use it in a forked child.

use std::env;
use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

use libloading::Library;

use super::table::Table;

use crate::error::refuse;
use crate::error::{Error, ErrorKind, Result};

/// How to get a driver on this system.
pub(crate) const INSTALL_HINT: &str = if cfg!(target_os = "linux") {
    "install your GPU vendor's OpenCL driver, or PoCL to run on the CPU: \
     `sudo apt-get install pocl-opencl-icd` (Debian, Ubuntu), `sudo dnf install pocl` (Fedora) \
     or `sudo pacman -S pocl` (Arch). Mesa's driver, rusticl, lists most devices only if \
     `RUSTICL_ENABLE` names their driver, such as `radeonsi`, `iris` or `llvmpipe`"
} else {
    "install your GPU vendor's current driver, or a CPU runtime such as PoCL or Intel's"
};

const SYSTEM_LIBRARY: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_os = "macos") {
    "/System/Library/Frameworks/OpenCL.framework/OpenCL"
} else {
    "libOpenCL.so.1"
};

/// The library to load in place of the system's, or several with semicolons between them.
const PATH_VARIABLE: &str = "OPENCL_DYLIB_PATH";

static FORKED: AtomicBool = AtomicBool::new(false);

/// The OpenCL library's functions.
#[inline]
pub(super) fn table() -> Result<&'static Table> {
    static LIBRARY: OnceLock<Result<Table>> = OnceLock::new();
    check_not_forked()?;
    LIBRARY.get_or_init(load).as_ref().map_err(Error::clone)
}

/// Refuses a process that has a copy of the driver's state, but none of its threads or ours.
#[inline]
pub(crate) fn check_not_forked() -> Result<()> {
    if FORKED.load(Ordering::Relaxed) {
        refuse!(
            Unsupported,
            "OpenCL cannot be used after a `fork` of a process that had loaded it; \
             fork before the first call, or start a new program"
        );
    }
    Ok(())
}

/// Takes a lock of the whole process, which in a forked child may be held by a thread that is not there.
pub(super) fn lock_unless_forked(mutex: &Mutex<()>) -> Result<MutexGuard<'_, ()>> {
    check_not_forked().map(|()| crate::sync::lock(mutex))
}

#[cold]
fn load() -> Result<Table> {
    notice_forks();
    let Some(paths) = env::var_os(PATH_VARIABLE).filter(|paths| !paths.is_empty()) else {
        return open(SYSTEM_LIBRARY.as_ref()).map_err(|cause| {
            let message =
                format!("the OpenCL library could not be loaded ({cause}); {INSTALL_HINT}");
            Error::new(ErrorKind::NoLibrary, message)
        });
    };
    let paths = match paths.to_str() {
        Some(list) => (list.split(';').filter(|path| !path.is_empty()))
            .map(Into::into)
            .collect(),
        None => vec![paths],
    };
    let mut causes = Vec::new();
    for path in &paths {
        match open(path) {
            Ok(library) => return Ok(library),
            Err(cause) => causes.push(format!("`{}`: {cause}", path.display())),
        }
    }
    refuse!(
        NoLibrary,
        "no library that `{PATH_VARIABLE}` names could be loaded ({}); correct it, or unset it to use the system's",
        causes.join("; ")
    )
}

fn open(path: &OsStr) -> Result<Table, String> {
    // SAFETY: whoever installs the library, or names it, vouches for it, as for any that the process loads.
    unsafe {
        let library = Library::new(path).map_err(|cause| cause.to_string())?;
        Ok(Table::read(Box::leak(Box::new(library))))
    }
}

fn notice_forks() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which a forked child may do.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
