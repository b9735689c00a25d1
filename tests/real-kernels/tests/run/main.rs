//! Runs other projects' kernels against references on the CPU.

#[cfg(darktable)]
mod darktable;
mod safe;
#[cfg(silx)]
mod silx;
