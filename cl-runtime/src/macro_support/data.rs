//! What generated structs, unions and enums have in common.

use std::fmt::{self, Debug, Formatter};

use bytemuck::Pod;

/// What is known of any type of a generic module.
pub trait Data: Pod + Debug + PartialEq + Send + Sync {}

impl<T: Pod + Debug + PartialEq + Send + Sync> Data for T {}

/// What is known of a type that is listed for a generic.
pub trait Element: Data + Default {}

impl<T: Data + Default> Element for T {}

/// A type that the macro made from a C type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shared: `#[kernels]` did not generate it"
)]
pub trait Generated: Pod {
    /// A hash of its members' names, types and offsets.
    const FINGERPRINT: u64;
}

/// Whether `T` is the C type with this layout and fingerprint.
pub const fn is_same<T: Generated>(size: usize, align: usize, fingerprint: u64) -> bool {
    has_layout::<T>(size, align) && T::FINGERPRINT == fingerprint
}

/// Fails the compilation unless `T` has the device's size and alignment.
pub const fn assert_layout<T>(size: usize, align: usize) {
    assert!(
        has_layout::<T>(size, align),
        "the Rust type's layout is not the device's"
    );
}

/// Fails the compilation unless a field is where the device has it.
pub const fn assert_offset(rust: usize, device: usize) {
    assert!(
        rust == device,
        "the Rust field's offset is not the device's"
    );
}

const fn has_layout<T>(size: usize, align: usize) -> bool {
    // 32-bit x86 aligns 8-byte numbers to 4. The padding is explicit, so nothing moves.
    let aligned = align_of::<T>() == align || (align == 8 && align_of::<T>() == align_of::<u64>());
    aligned && size_of::<T>() == size
}

/// The member at `offset` in `whole`.
#[inline]
pub fn read_member<W: Pod, T: Pod>(whole: &W, offset: usize) -> T {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(whole)[offset..][..size_of::<T>()])
}

/// Replaces the member at `offset` in `whole`.
#[inline]
pub fn write_member<W: Pod, T: Pod>(whole: &mut W, offset: usize, value: T) {
    bytemuck::bytes_of_mut(whole)[offset..][..size_of::<T>()]
        .copy_from_slice(bytemuck::bytes_of(&value));
}

/// Formats a struct.
pub fn debug(f: &mut Formatter<'_>, name: &str, members: &[(&str, &dyn Debug)]) -> fmt::Result {
    let mut fields = f.debug_struct(name);
    for (name, value) in members {
        fields.field(name, value);
    }
    fields.finish()
}

/// Formats an enum as its enumerator, or as its number if it has none.
pub fn debug_enum<T: Debug + PartialEq>(
    f: &mut Formatter<'_>,
    name: &str,
    value: T,
    known: &[(&str, T)],
) -> fmt::Result {
    match known.iter().find(|(_, known)| *known == value) {
        Some((enumerator, _)) => f.write_str(enumerator),
        None => f.debug_tuple(name).field(&value).finish(),
    }
}
