//! One call to the driver, and the ways to answer it.

use std::{ptr, slice};

use crate::{INVALID_VALUE, real_address};

/// An exported function.
pub(crate) struct Function {
    pub(crate) name: &'static str,
    pub(crate) returns: Returns,
    /// Calls the real function at an address.
    pub(crate) invoke: unsafe fn(usize, &[usize]) -> usize,
}

/// How a function says that it failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Returns {
    /// By a status.
    Status,
    /// By a null pointer, with a status through its last argument.
    Object,
    /// By a null pointer alone.
    Address,
    /// It cannot.
    Nothing,
}

/// A call in progress. Handles, pointers and statuses are all `usize` here.
pub struct Call<'a> {
    pub(crate) function: &'static Function,
    /// Its arguments, in C's order.
    pub args: &'a [usize],
}

impl Call<'_> {
    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.function.name
    }

    /// Passes it to the real library.
    pub fn forward(&self) -> usize {
        // SAFETY: the caller made this call for the real library.
        unsafe { self.forward_with(&[]) }
    }

    /// Passes it to the real library, with the arguments at some indices changed.
    ///
    /// # Safety
    ///
    /// The changed call must be valid.
    pub unsafe fn forward_with(&self, changes: &[(usize, usize)]) -> usize {
        let mut args = self.args.to_vec();
        for &(index, value) in changes {
            args[index] = value;
        }
        // SAFETY: the address is this function's, and the caller vouches for the changes.
        unsafe { (self.function.invoke)(real_address(self.name()), &args) }
    }

    /// Fails it with `status`.
    pub fn fail(&self, status: i32) -> usize {
        match self.function.returns {
            Returns::Status => status as usize,
            Returns::Object => self.create(0, status),
            Returns::Address | Returns::Nothing => 0,
        }
    }

    /// Returns `object` from a function that creates one, with `status`.
    pub fn create(&self, object: usize, status: i32) -> usize {
        assert!(self.function.returns == Returns::Object);
        // SAFETY: the last argument of such a function is null or the place for its status.
        unsafe { self.store(self.args.len() - 1, &[status]) };
        object
    }

    /// What a `clGet*Info` call asks for.
    pub fn key(&self) -> u32 {
        self.args[self.args.len() - 4] as u32
    }

    /// Answers a `clGet*Info` call with `value`.
    pub fn answer<T: Copy>(&self, value: &[T]) -> usize {
        assert!(self.name().starts_with("clGet") && self.name().contains("Info"));
        let [room, place, size] = [3, 2, 1].map(|from_end| self.args.len() - from_end);
        if self.args[place] != 0 && self.args[room] < size_of_val(value) {
            return self.fail(INVALID_VALUE);
        }
        // SAFETY: such a call ends with its room, a place of that size, and a place for a size.
        unsafe {
            self.store(place, value);
            self.store(size, &[size_of_val(value)]);
        }
        0
    }

    /// The real library's answer to a `clGet*Info` call.
    pub fn real_answer(&self) -> Vec<u8> {
        assert!(self.name().starts_with("clGet") && self.name().contains("Info"));
        let [room, place, size] = [3, 2, 1].map(|from_end| self.args.len() - from_end);
        let mut bytes = 0_usize;
        // SAFETY: each call passes a place with as much room as it says.
        unsafe {
            self.forward_with(&[
                (room, 0),
                (place, 0),
                (size, (&raw mut bytes).expose_provenance()),
            ]);
            let mut answer = vec![0_u8; bytes];
            self.forward_with(&[
                (room, bytes),
                (place, answer.as_mut_ptr().expose_provenance()),
                (size, 0),
            ]);
            answer
        }
    }

    /// Copies `values` to where the argument at `index` points, unless that is null.
    ///
    /// # Safety
    ///
    /// There must be room for them.
    pub unsafe fn store<T: Copy>(&self, index: usize, values: &[T]) {
        let place = ptr::with_exposed_provenance_mut::<u8>(self.args[index]);
        if !place.is_null() {
            // SAFETY: the caller vouches for the room.
            unsafe { place.copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }

    /// The `len` values that the argument at `index` points to, or none if it is null.
    ///
    /// # Safety
    ///
    /// They must be there.
    pub unsafe fn list<T: Copy>(&self, index: usize, len: usize) -> Vec<T> {
        match self.args[index] {
            0 => Vec::new(),
            // SAFETY: the caller vouches for the values.
            address => unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), len) }
                .to_vec(),
        }
    }

    /// The keys and values that the argument at `index` points to, up to a key of 0.
    ///
    /// # Safety
    ///
    /// It must be such a list.
    pub unsafe fn properties(&self, index: usize) -> Vec<[usize; 2]> {
        let list = ptr::with_exposed_provenance::<usize>(self.args[index]);
        // SAFETY: a key that is not 0 is followed by a value and another key.
        unsafe {
            let pairs = (0..).take_while(|pair| *list.add(2 * pair) != 0).count();
            self.list(index, pairs)
        }
    }

    /// The C string that the argument at `index` points to.
    ///
    /// # Safety
    ///
    /// It must be one.
    pub unsafe fn text(&self, index: usize) -> String {
        // SAFETY: the caller vouches for the string.
        let text =
            unsafe { std::ffi::CStr::from_ptr(ptr::with_exposed_provenance(self.args[index])) };
        text.to_string_lossy().into_owned()
    }
}
