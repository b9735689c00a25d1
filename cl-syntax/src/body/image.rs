//! The built-in functions on images (OpenCL C 6.15.15), without mipmaps or multiple samples.

use super::builtin::mismatch;
use super::ir::{ImageAccess, Kind, Shape};
use super::types::vector;
use super::{Result, Typed, Typer};
use crate::table::{Channels, Property};
use crate::{ImageKind, Scalar, Span, Symbol, TypeKind};

/// Whether `name` is an image function that is understood.
pub(super) fn exists(name: &str) -> bool {
    name == "get_image_dim" || size(name).is_some() || access(name).is_some()
}

fn size(name: &str) -> Option<(Property, Scalar)> {
    Some(match name {
        "get_image_width" => (Property::Width, Scalar::Int),
        "get_image_height" => (Property::Height, Scalar::Int),
        "get_image_depth" => (Property::Depth, Scalar::Int),
        "get_image_array_size" => (Property::Depth, Scalar::Ulong),
        _ => return None,
    })
}

/// Whether the function writes, and the type of its colour.
fn access(name: &str) -> Option<(bool, Scalar, Channels)> {
    let written = name.strip_prefix("write_image");
    let (scalar, channels) = match written.or(name.strip_prefix("read_image"))? {
        "f" => (Scalar::Float, Channels::Float),
        "h" => (Scalar::Half, Channels::Float),
        "i" => (Scalar::Int, Channels::Signed),
        "ui" => (Scalar::Uint, Channels::Unsigned),
        _ => return None,
    };
    Some((written.is_some(), scalar, channels))
}

fn axes(kind: ImageKind) -> Option<&'static [Property]> {
    use Property::{Depth, Height, Width};
    Some(match kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => &[Width],
        ImageKind::Image1dArray => &[Width, Height],
        ImageKind::Image2d | ImageKind::Image2dDepth => &[Width, Height],
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => &[Width, Height, Depth],
        ImageKind::Image3d => &[Width, Height, Depth],
        _ => return None,
    })
}

impl Typer<'_> {
    pub(super) fn image(
        &mut self,
        function: Symbol,
        name: &str,
        mut values: Vec<Typed>,
        span: Span,
    ) -> Result<Typed> {
        let Some(TypeKind::Image(kind)) = values.first().map(|image| image.ty.kind) else {
            return mismatch(span);
        };
        let Some(axes) = axes(kind) else {
            return mismatch(span);
        };
        let Some((writes, scalar, mut channels)) = access(name) else {
            let Some(image) = values.pop().filter(|_| values.is_empty()) else {
                return mismatch(span);
            };
            let (sizes, ty) = match (size(name), kind) {
                (Some((_, Scalar::Ulong)), ImageKind::Image1dArray) => {
                    (vec![Property::Height], Scalar::Ulong.into())
                }
                (Some((axis, ty)), _) if axes.contains(&axis) => (vec![axis], ty.into()),
                (None, ImageKind::Image3d) => (axes.to_vec(), vector(Scalar::Int, 4)),
                (None, _) if axes.contains(&Property::Height) => {
                    (axes[..2].to_vec(), vector(Scalar::Int, 2))
                }
                _ => return mismatch(span),
            };
            return self.typed(Kind::ImageSize(Box::new(image.expr), sizes), ty, span);
        };
        match values.len() {
            2 if !writes => {}
            3 if writes => {}
            3 if values[1].ty.kind == TypeKind::Sampler => values.swap(1, 2),
            _ => return mismatch(span),
        }
        let lanes = axes.len().next_power_of_two() as u8;
        let is_sampled = !writes && values.len() == 3;
        let coordinates = values.remove(1);
        let coordinates = match coordinates.expr.shape {
            Shape::Float(count) if count == lanes && is_sampled => coordinates,
            Shape::Int(_, count) if count == lanes => {
                self.convert(coordinates, vector(Scalar::Int, lanes))?
            }
            _ => return mismatch(span),
        };
        values.insert(1, coordinates);
        let mut ty = vector(scalar, 4);
        if matches!(kind, ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth) {
            (ty, channels) = (scalar.into(), Channels::Depth);
        }
        if writes {
            ty = TypeKind::Void.into();
        }
        let access = ImageAccess {
            operands: values.into_iter().map(|value| value.expr).collect(),
            writes,
            channels,
            axes,
            function,
        };
        self.typed(Kind::Image(Box::new(access)), ty, span)
    }
}
