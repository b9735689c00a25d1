//! The work-items of a launch, as a user states them.

/// The work-items of a launch: how many, and optionally their group size and first index.
///
/// A plain `n`, `[w, h]` or `[w, h, d]` can stand wherever one is expected.
///
/// A kernel that can see its group, through local or group ids and sizes, barriers, local memory or
/// sub-groups, usually depends on the group's size. Unless it has `reqd_work_group_size`, it needs
/// [`local`](Self::local), [`any_group`](Self::any_group) or [`round_up`](Self::round_up).
///
/// ```
/// # use cl_runtime::NdRange;
/// let range = NdRange::new([1920, 1080]).local([16, 16]).round_up();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct NdRange {
    pub(crate) global: Sizes,
    pub(crate) local: Option<Sizes>,
    pub(crate) offset: Option<Sizes>,
    pub(crate) round_up: bool,
    pub(crate) any_group: bool,
}

impl NdRange {
    /// This many work-items.
    #[inline]
    pub fn new(size: impl Dimensions) -> Self {
        Self {
            global: size.sizes(),
            local: None,
            offset: None,
            round_up: false,
            any_group: false,
        }
    }

    /// Sets the group size, which must divide the range unless it is [rounded up](Self::round_up).
    #[inline]
    pub fn local(self, size: impl Dimensions) -> Self {
        Self {
            local: Some(size.sizes()),
            ..self
        }
    }

    /// Says that the kernel is right with any group size that is a power of two in each dimension.
    ///
    /// The size is chosen to divide the range, so an odd range gets groups of one, which are slow.
    #[inline]
    pub fn any_group(self) -> Self {
        Self {
            any_group: true,
            ..self
        }
    }

    /// Sets the first work-item's `get_global_id`.
    #[inline]
    pub fn offset(self, offset: impl Dimensions) -> Self {
        Self {
            offset: Some(offset.sizes()),
            ..self
        }
    }

    /// Grows the range to a whole number of groups. The kernel must guard against the extra items.
    ///
    /// The group size is the one given, or else the kernel's `reqd_work_group_size`, or else a
    /// power of two in each dimension that suits the device.
    #[inline]
    pub fn round_up(self) -> Self {
        Self {
            round_up: true,
            ..self
        }
    }
}

/// A size in one to three dimensions: `n`, `[n]`, `[w, h]` or `[w, h, d]`, all `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size in one to three dimensions",
    label = "expected `n`, `[w, h]` or `[w, h, d]`, all `usize`"
)]
pub trait Dimensions: IntoNdRange + sealed::Dimensions {}

/// What a launch takes as its range: [`Dimensions`] or an [`NdRange`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range of work-items",
    label = "expected `n`, `[w, h]` or `[w, h, d]`, all `usize`, or an `NdRange`"
)]
pub trait IntoNdRange: Copy + std::fmt::Debug + sealed::Sealed {
    /// Converts it.
    fn into_nd_range(self) -> NdRange;
}

impl sealed::Sealed for NdRange {}

impl IntoNdRange for NdRange {
    #[inline]
    fn into_nd_range(self) -> NdRange {
        self
    }
}

macro_rules! dimensions {
    ($($type:ty, $count:literal: $pattern:pat => $values:expr;)*) => {$(
        impl sealed::Sealed for $type {}
        impl Dimensions for $type {}

        impl sealed::Dimensions for $type {
            #[inline]
            fn sizes(self) -> Sizes {
                let $pattern = self;
                Sizes { count: $count, values: $values }
            }
        }

        impl IntoNdRange for $type {
            #[inline]
            fn into_nd_range(self) -> NdRange {
                NdRange::new(self)
            }
        }
    )*};
}

dimensions! {
    usize, 1: n => [n, 1, 1];
    [usize; 1], 1: [n] => [n, 1, 1];
    [usize; 2], 2: [w, h] => [w, h, 1];
    [usize; 3], 3: all => all;
}

pub(crate) use sealed::Sizes;

mod sealed {
    use std::fmt;

    pub trait Sealed {}

    pub trait Dimensions {
        #[doc(hidden)]
        fn sizes(self) -> Sizes;
    }

    /// One to three numbers, padded with ones.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub struct Sizes {
        pub(crate) count: usize,
        pub(crate) values: [usize; 3],
    }

    /// As a user writes it: `1000` or `[16, 16]`.
    impl fmt::Debug for Sizes {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            match &self.values[..self.count] {
                [only] => write!(f, "{only}"),
                several => write!(f, "{several:?}"),
            }
        }
    }
}
