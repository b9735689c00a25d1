//! The built-in functions on images (OpenCL C 6.15.15), without mipmaps or multiple samples.

use std::sync::Arc;

use super::mismatch;
use crate::body::builder::int;
use crate::body::convert::literal;
use crate::body::query::{Channels, Property, sampler};
use crate::body::tree::{Argument, Comparison, Expr, Kind, Party, Rule, Stmt, Subject};
use crate::body::ty::Ty;
use crate::body::{Typed, Typer};
use crate::model::expr::Number;
use crate::model::types::{ImageKind, Scalar};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// Float coordinates are kept this near zero, since a driver turns them into integers.
const FARTHEST: f64 = (1 << 30) as f64;

/// Whether `name` is an image function that is understood.
pub(super) fn exists(name: &str) -> bool {
    let queries = [
        "width",
        "height",
        "depth",
        "array_size",
        "dim",
        "channel_order",
        "channel_data_type",
    ];
    access(name).is_some()
        || name
            .strip_prefix("get_image_")
            .is_some_and(|what| queries.contains(&what))
}

/// Whether the function writes, and the type of its colour.
pub(super) fn access(name: &str) -> Option<(bool, Scalar, Channels)> {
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

/// What limits each coordinate.
pub(super) fn axes(kind: ImageKind) -> Option<&'static [Property]> {
    use Property::{Depth, Height, Width};
    Some(match kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => &[Width],
        ImageKind::Image1dArray | ImageKind::Image2d | ImageKind::Image2dDepth => &[Width, Height],
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth | ImageKind::Image3d => {
            &[Width, Height, Depth]
        }
        _ => return None,
    })
}

fn property(of: &Expr, property: Property) -> Expr {
    match of.as_int() {
        Some(modes) => int(modes, of.span),
        None => Expr::new(
            Kind::Property(Box::new(of.clone()), property),
            Ty::INT,
            of.span,
        ),
    }
}

impl Typer<'_> {
    pub(super) fn image(&mut self, name: &str, mut values: Vec<Typed>, span: Span) -> Result<Expr> {
        let Some(&Ty::Image(kind, _)) = values.first().map(|image| &image.expr.ty) else {
            return mismatch(span);
        };
        let (image, Some(axes)) = (values.remove(0).expr, axes(kind)) else {
            return mismatch(span);
        };
        let Some((writes, scalar, mut channels)) = access(name) else {
            return match values.is_empty() {
                true => self.image_query(name, image, kind, axes, span),
                false => mismatch(span),
            };
        };
        let mut colour = Ty::Number(scalar, 4);
        if matches!(kind, ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth) {
            (colour, channels) = (Ty::scalar(scalar), Channels::Depth);
        }
        let (sampler, written) = match (values.len(), writes) {
            (1, false) => (None, None),
            (2, false) => {
                let sampler = self.convert(values.remove(0), crate::TypeKind::Sampler.into())?;
                (Some(sampler.expr), None)
            }
            (2, true) => (
                None,
                Some(self.cast(values.remove(1).expr, colour.clone())?),
            ),
            _ => return mismatch(span),
        };
        let (coordinates, lanes) = (values.remove(0).expr, axes.len().next_power_of_two() as u8);
        let is_float = coordinates.ty.is_float() && sampler.is_some();
        let element = if is_float { Scalar::Float } else { Scalar::Int };
        let coordinates = self.cast(coordinates, Ty::Number(element, lanes))?;
        let mut coordinates = self.out.simple(coordinates);

        let image_name = image
            .as_variable()
            .map(|id| self.out.variables[id.0 as usize].name.clone());
        let image_name = image_name.unwrap_or_default();
        let found = property(&image, Property::Channels);
        let suits = self.compare(Comparison::Eq, found, int(channels as i128, span), span)?;
        self.require(
            suits,
            ["call", "called"],
            format!("`{name}` on `{image_name}`, whose format does not suit it"),
            "the suffix `f` or `h` is for float and normalised channels, `i` for signed integers and \
             `ui` for unsigned ones",
        );
        let mut is_unclamped = int(1, span);
        if let Some(sampler) = &sampler {
            self.check_sampler(sampler, is_float, !scalar.is_float(), span)?;
            let modes = property(sampler, Property::Modes);
            is_unclamped =
                self.compare(Comparison::Eq, modes, int(sampler::UNCLAMPED, span), span)?;
        }
        if is_float {
            coordinates = self.near_zero(coordinates)?;
        } else if is_unclamped.as_int() != Some(0) {
            let checks = self.aside(|typer| {
                typer.check_coordinates(&image, &image_name, axes, &coordinates, writes, span);
                Ok(())
            })?;
            match is_unclamped.as_int() {
                Some(_) => self.out.statements.extend(checks.0),
                None => self.out.push(Stmt::If(is_unclamped, checks.0, Vec::new())),
            }
        }
        let operands = [Some(image), sampler, Some(coordinates), written]
            .into_iter()
            .flatten();
        let result = if writes { Ty::Void } else { colour };
        Ok(self.effect(
            name,
            operands.map(Argument::Value).collect(),
            result,
            Party::Item,
            span,
        ))
    }

    fn image_query(
        &mut self,
        name: &str,
        image: Expr,
        kind: ImageKind,
        axes: &[Property],
        span: Span,
    ) -> Result<Expr> {
        let is_array = kind.name().contains("array");
        let sides = &axes[..axes.len() - usize::from(is_array)];
        let side = |axis: usize| sides.get(axis).map(|&side| property(&image, side));
        let answer = match &name["get_image_".len()..] {
            "width" => side(0),
            "height" => side(1),
            "depth" => side(2),
            "array_size" if is_array => {
                let size_t = Ty::scalar(self.address_sized(false));
                Some(self.cast(property(&image, axes[sides.len()]), size_t)?)
            }
            "dim" if sides.len() > 1 => {
                let lanes = sides.len().next_power_of_two();
                let parts = (0..lanes)
                    .map(|axis| side(axis).unwrap_or(int(0, span)))
                    .collect();
                Some(self.vector(Ty::Number(Scalar::Int, lanes as u8), parts, span)?)
            }
            "channel_order" | "channel_data_type" => {
                Some(self.node(Kind::Builtin(name.into(), vec![image], None), Ty::INT, span))
            }
            _ => None,
        };
        answer.map_or_else(|| mismatch(span), Ok)
    }

    fn check_coordinates(
        &mut self,
        image: &Expr,
        name: &Arc<str>,
        axes: &[Property],
        at: &Expr,
        writes: bool,
        span: Span,
    ) {
        for (lane, &axis) in (0..).zip(axes) {
            let name = name.clone();
            let rule = Rule::Index {
                index: self.lane(at, lane),
                length: property(image, axis),
                subject: Subject::Image { name, axis, writes },
            };
            self.check(rule, span);
        }
    }

    /// Makes it a fault to read through a sampler for which the read is undefined. A constant one
    /// that does not clamp is printed as one that does, so floats need no guard with it.
    fn check_sampler(
        &mut self,
        sampler: &Expr,
        is_float: bool,
        has_integer_colour: bool,
        span: Span,
    ) -> Result<()> {
        use sampler::{CLAMP, CLAMP_TO_EDGE, LINEAR, MIRRORED_REPEAT, NORMALIZED, UNCLAMPED};
        let modes = property(sampler, Property::Modes);
        let any_of = |typer: &mut Self, ranges: &[(i128, i128)]| -> Result<Expr> {
            let mut any = int(0, span);
            for &(low, high) in ranges {
                let above = typer.compare(Comparison::Ge, modes.clone(), int(low, span), span)?;
                let below = typer.compare(Comparison::Le, modes.clone(), int(high, span), span)?;
                let within = typer.connect(true, [above, below], span);
                any = typer.connect(false, [any, within], span);
            }
            Ok(any)
        };
        let verb = ["read", "read"];
        if !is_float {
            let test = any_of(self, &[(UNCLAMPED, CLAMP)])?;
            let object =
                "at integer coordinates through a sampler that filters, normalises or repeats";
            self.require(test, verb, object, "use another sampler");
            return Ok(());
        }
        if has_integer_colour {
            let test = any_of(
                self,
                &[(0, LINEAR - 1), (NORMALIZED, NORMALIZED + LINEAR - 1)],
            )?;
            self.require(
                test,
                verb,
                "integers through a sampler that filters",
                "use `CLK_FILTER_NEAREST`",
            );
        }
        let least = if modes.as_int().is_some() {
            UNCLAMPED
        } else {
            CLAMP_TO_EDGE
        };
        let kinds = [
            (0, CLAMP),
            (LINEAR, CLAMP),
            (NORMALIZED, MIRRORED_REPEAT),
            (NORMALIZED + LINEAR, MIRRORED_REPEAT),
        ];
        let test = any_of(
            self,
            &kinds.map(|(flags, last)| (flags + least, flags + last)),
        )?;
        let object = "at float coordinates through a sampler that does not keep them in the image";
        self.require(test, verb, object, "use a sampler that clamps");
        Ok(())
    }

    /// Float coordinates within [`FARTHEST`] of zero, where NaN is not.
    fn near_zero(&mut self, mut coordinates: Expr) -> Result<Expr> {
        let (ty, span) = (coordinates.ty.clone(), coordinates.span);
        for (name, end) in [("fmax", -FARTHEST), ("fmin", FARTHEST)] {
            let end = self.cast(literal(Number::Float(end), Scalar::Float, span), ty.clone())?;
            coordinates = self.node(
                Kind::Builtin(name.into(), vec![coordinates, end], None),
                ty.clone(),
                span,
            );
        }
        Ok(coordinates)
    }
}
