//! Holds a user's host storage still while the driver has a pointer into it.
//!
//! The storage is boxed, asked for its elements once, and then neither moved nor touched. That is a
//! borrow in all but name, so any `AsRef` or `AsMut` will do, even an array or a fickle one.

use std::ptr::{self, NonNull};

use bytemuck::Pod;

pub(crate) struct Loan<H> {
    storage: NonNull<H>,
    /// The bytes of its elements. They may be written if the loan was made by [`Loan::exclusive`].
    bytes: *mut [u8],
}

// SAFETY: a loan owns its storage, as a `Box` would, and `bytes` is plain data within it.
unsafe impl<H: Send> Send for Loan<H> {}
// SAFETY: `&Loan` gives no access to the storage.
unsafe impl<H> Sync for Loan<H> {}

impl<H> Loan<H> {
    /// Lends the elements of `storage` for reading.
    pub(crate) fn shared<T: Pod>(storage: H) -> Self
    where
        H: AsRef<[T]>,
    {
        Self::new(storage, |storage| {
            ptr::from_ref(bytemuck::cast_slice((*storage).as_ref())).cast_mut()
        })
    }

    /// Lends the elements of `storage` for writing. `T: Pod` makes whatever is written valid.
    pub(crate) fn exclusive<T: Pod>(storage: H) -> Self
    where
        H: AsMut<[T]>,
    {
        Self::new(storage, |storage| {
            ptr::from_mut(bytemuck::cast_slice_mut(storage.as_mut()))
        })
    }

    fn new(storage: H, bytes: impl FnOnce(&mut H) -> *mut [u8]) -> Self {
        let mut loan = Self {
            storage: NonNull::from(Box::leak(Box::new(storage))),
            bytes: ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0),
        };
        // SAFETY: the box was just made, and nothing else refers to it.
        loan.bytes = bytes(unsafe { loan.storage.as_mut() });
        loan
    }

    /// Valid until the loan is dropped or [ended](Self::end).
    pub(crate) fn bytes(&self) -> *mut [u8] {
        self.bytes
    }

    pub(crate) fn end(self) -> H {
        let storage = std::mem::ManuallyDrop::new(self).storage;
        // SAFETY: this is the box that `new` made, and `drop` will not run.
        *unsafe { Box::from_raw(storage.as_ptr()) }
    }
}

impl<H> Drop for Loan<H> {
    fn drop(&mut self) {
        // SAFETY: this is the box that `new` made.
        drop(unsafe { Box::from_raw(self.storage.as_ptr()) });
    }
}
