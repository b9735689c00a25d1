//! The values of `param` macros, and how they are written for the driver.

use std::borrow::Cow;
use std::fmt;

use crate::error::Result;
use crate::program::define::check_define;
use crate::program::listing::Listing;

macro_rules! values {
    ($($variant:ident($ty:ty))*) => {
        /// The value of a `param`.
        #[derive(Clone, Debug, PartialEq)]
        pub enum ParamValue {
            $(#[doc = concat!("A `", stringify!($ty), "`.")] $variant($ty),)*
            /// OpenCL C.
            Text(Cow<'static, str>),
            /// Whether a `flag` is defined.
            Flag(bool),
        }

        $(
            impl From<$ty> for ParamValue {
                fn from(value: $ty) -> Self {
                    Self::$variant(value)
                }
            }
        )*
    };
}

values!(Bool(bool) I8(i8) U8(u8) I16(i16) U16(u16) I32(i32) U32(u32) I64(i64) U64(u64) F32(f32) F64(f64));

impl From<String> for ParamValue {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl ParamValue {
    /// Adds the macro `name` with this value to `listing`. The macro has read the source with `as_read`.
    pub(super) fn define(&self, name: &str, as_read: &Self, listing: &mut Listing) -> Result<()> {
        match self {
            Self::Flag(false) => {}
            Self::Flag(true) => listing.define(name, "1"),
            Self::Text(text) => {
                check_define(name, text)?;
                listing.define(name, text);
                if self == as_read {
                    listing.add_ours(&format!(
                        "#define {} 1\n",
                        cl_syntax::unchanged_marker(name)
                    ));
                }
            }
            number => listing.define(name, &number.to_string()),
        }
        Ok(())
    }

    /// The value, if it is an integer.
    fn integer(&self) -> Option<i128> {
        Some(match *self {
            Self::Bool(value) => value.into(),
            Self::I8(value) => value.into(),
            Self::U8(value) => value.into(),
            Self::I16(value) => value.into(),
            Self::U16(value) => value.into(),
            Self::I32(value) => value.into(),
            Self::U32(value) => value.into(),
            Self::I64(value) => value.into(),
            Self::U64(value) => value.into(),
            _ => return None,
        })
    }
}

/// Writes a number as OpenCL C, as the macro does for the values that it reads the source with.
impl fmt::Display for ParamValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let float = |digits: String, suffix: &str, cast: &str| match digits.as_str() {
            "NaN" => format!("({cast}NAN)"),
            "inf" => format!("({cast}INFINITY)"),
            "-inf" => format!("-{cast}INFINITY"),
            _ => digits + suffix,
        };
        let text = match (self, self.integer().unwrap_or_default()) {
            (Self::Text(text), _) => format!("{text:?}"),
            (Self::Flag(is_set), _) => is_set.to_string(),
            (Self::F32(value), _) => float(format!("{value:?}"), "f", ""),
            (Self::F64(value), _) => float(format!("{value:?}"), "", "(double)"),
            (_, value) if value > i64::MAX.into() => format!("{value}ul"),
            (_, value) if value == i64::MIN.into() => format!("{} - 1", value + 1),
            (_, value) => value.to_string(),
        };
        if text.starts_with('-') {
            write!(f, "({text})")
        } else {
            f.write_str(&text)
        }
    }
}
