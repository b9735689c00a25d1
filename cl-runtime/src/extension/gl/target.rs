//! OpenGL's texture targets, and the image type of each.

use crate::driver::handle::Raw;
use crate::error::Result;
use crate::memory::image::kind::ImageKind;
use crate::memory::image::{
    Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
};

macro_rules! targets {
    ($($target:ident = $name:literal, $code:literal, $kind:ident;)*) => {
        /// What a texture is bound as, or one face of a cube map.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum TextureTarget {
            $(#[doc = concat!("`", $name, "`, shared as an [`", stringify!($kind), "`].")] $target,)*
        }

        impl TextureTarget {
            /// Its `GLenum`, and the kind of image that it gives.
            pub(super) fn describe(self) -> (u32, ImageKind) {
                match self {
                    $(Self::$target => ($code, ImageKind::$kind),)*
                }
            }
        }
    };
}

targets! {
    Texture1d = "GL_TEXTURE_1D", 0x0DE0, Image1d;
    Texture1dArray = "GL_TEXTURE_1D_ARRAY", 0x8C18, Image1dArray;
    Buffer = "GL_TEXTURE_BUFFER", 0x8C2A, Image1dBuffer;
    Texture2d = "GL_TEXTURE_2D", 0x0DE1, Image2d;
    Texture2dArray = "GL_TEXTURE_2D_ARRAY", 0x8C1A, Image2dArray;
    Rectangle = "GL_TEXTURE_RECTANGLE", 0x84F5, Image2d;
    Texture3d = "GL_TEXTURE_3D", 0x806F, Image3d;
    CubeMapPositiveX = "GL_TEXTURE_CUBE_MAP_POSITIVE_X", 0x8515, Image2d;
    CubeMapNegativeX = "GL_TEXTURE_CUBE_MAP_NEGATIVE_X", 0x8516, Image2d;
    CubeMapPositiveY = "GL_TEXTURE_CUBE_MAP_POSITIVE_Y", 0x8517, Image2d;
    CubeMapNegativeY = "GL_TEXTURE_CUBE_MAP_NEGATIVE_Y", 0x8518, Image2d;
    CubeMapPositiveZ = "GL_TEXTURE_CUBE_MAP_POSITIVE_Z", 0x8519, Image2d;
    CubeMapNegativeZ = "GL_TEXTURE_CUBE_MAP_NEGATIVE_Z", 0x851A, Image2d;
}

/// An image type that a texture can be shared as. All are.
pub trait Texture: Image + Adopt {}

pub trait Adopt: Sized {
    /// # Safety
    ///
    /// As for [`Image2d::from_raw`].
    #[doc(hidden)]
    unsafe fn adopt(raw: Raw) -> Result<Self>;
}

macro_rules! textures {
    ($($image:ty),*) => {$(
        impl Texture for $image {}

        impl Adopt for $image {
            unsafe fn adopt(raw: Raw) -> Result<Self> {
                // SAFETY: the caller's promise is the same.
                unsafe { Self::from_raw(raw) }
            }
        }
    )*};
}

textures!(
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d
);
