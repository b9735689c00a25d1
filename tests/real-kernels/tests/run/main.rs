//! Runs other projects' kernels against references on the CPU.

#[cfg(darktable)]
mod darktable;
#[cfg(silx)]
mod silx;
