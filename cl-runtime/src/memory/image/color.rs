//! The value that fills an image.

use super::format::{ChannelType, ImageFormat};
use crate::error::{Result, refuse};

/// Red, green, blue and alpha as a kernel would write them, for
/// [`Queue::fill_image`](crate::Queue::fill_image). A depth is the first of the four.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// For the formats that kernels see as floats.
    Float([f32; 4]),
    /// For integer formats.
    Int([i32; 4]),
    /// For integer formats.
    Uint([u32; 4]),
}

impl From<[f32; 4]> for Color {
    fn from(channels: [f32; 4]) -> Self {
        Self::Float(channels)
    }
}

impl From<[i32; 4]> for Color {
    fn from(channels: [i32; 4]) -> Self {
        Self::Int(channels)
    }
}

impl From<[u32; 4]> for Color {
    fn from(channels: [u32; 4]) -> Self {
        Self::Uint(channels)
    }
}

impl Color {
    /// The four words that OpenCL takes for an image of `format`.
    pub(crate) fn bits(self, format: ImageFormat) -> Result<[u32; 4]> {
        let range = match format.channel_type() {
            ChannelType::Int8 => Some(i8::MIN.into()..=i8::MAX.into()),
            ChannelType::Int16 => Some(i16::MIN.into()..=i16::MAX.into()),
            ChannelType::Int32 => Some(i32::MIN.into()..=i32::MAX.into()),
            ChannelType::Uint8 => Some(0..=u8::MAX.into()),
            ChannelType::Uint16 => Some(0..=u16::MAX.into()),
            ChannelType::Uint32 => Some(0..=i64::from(u32::MAX)),
            _ => None,
        };
        let (channels, range) = match (self, range) {
            (Self::Float(channels), None) => return Ok(channels.map(f32::to_bits)),
            (Self::Int(channels), Some(range)) => (channels.map(i64::from), range),
            (Self::Uint(channels), Some(range)) => (channels.map(i64::from), range),
            (_, None) => refuse!(
                InvalidInput,
                "an image of the format {format} is filled with floats, not integers"
            ),
            (_, Some(_)) => refuse!(
                InvalidInput,
                "an image of the format {format} is filled with integers, not floats"
            ),
        };
        if !channels.iter().all(|channel| range.contains(channel)) {
            refuse!(
                InvalidInput,
                "the format {format} holds {range:?}, so it cannot be filled with {channels:?}"
            );
        }
        Ok(channels.map(|channel| channel as u32))
    }
}
