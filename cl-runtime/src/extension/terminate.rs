//! `cl_khr_terminate_context`.

use crate::driver::extension;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::context::builder::ContextProperty;

impl Context {
    /// Stops all its commands for good: from now on, whatever uses the context gets an error.
    ///
    /// It needs `cl_khr_terminate_context`, and a [terminable](crate::ContextBuilder::terminable)
    /// context.
    ///
    /// # Safety
    ///
    /// The host must hold no reference into memory that the driver lent it for this context, such as
    /// a map or pinned memory, and no thread may be transferring: the driver may take that memory back.
    pub unsafe fn terminate(&self) -> Result<()> {
        let provider = extension::TERMINATE_CONTEXT.provider(self.devices())?;
        if !self
            .properties()?
            .contains(&ContextProperty::Terminable(true))
        {
            refuse!(
                InvalidInput,
                "this context cannot be terminated; make it with `Context::builder().terminable(true)`"
            );
        }
        // SAFETY: the context is live, and the caller vouches for its memory.
        unsafe { provider.terminate(self.raw()) }
    }
}
