//! Borrowed parts of a slice.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::region::Region;
use super::slice::Slice;

/// A part of a [`Slice`] for reading, from [`Slice::view`] or [`Slice::cast`].
pub struct View<'a, T> {
    region: Option<Region>,
    borrow: PhantomData<&'a [T]>,
}

/// A part of a [`Slice`] for writing, from [`Slice::view_mut`] and its kin.
pub struct ViewMut<'a, T> {
    region: Option<Region>,
    borrow: PhantomData<&'a mut [T]>,
}

macro_rules! view {
    ($name:ident) => {
        impl<T> $name<'_, T> {
            pub(super) fn new(region: Option<Region>) -> Self {
                Self {
                    region,
                    borrow: PhantomData,
                }
            }
        }

        impl<T> Deref for $name<'_, T> {
            type Target = Slice<T>;

            #[inline]
            fn deref(&self) -> &Slice<T> {
                Slice::new(&self.region)
            }
        }

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.describe(stringify!($name), f)
            }
        }
    };
}

view!(View);
view!(ViewMut);

impl<T> DerefMut for ViewMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.region)
    }
}
