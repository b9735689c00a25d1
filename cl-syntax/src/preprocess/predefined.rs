//! The macros that exist before the source is read: the standard's, the device's and the options'.

use std::rc::Rc;

use super::Preprocessor;
use super::define::{Macro, MacroKind, Part};
use crate::embed::unchanged_marker;
use crate::lex;
use crate::lex::literal;
use crate::lex::token::{Origin, Token, TokenKind};
use crate::model::unit::DependencyKind;
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::options::{Setting, Std};

/// Macros whose values the standard fixes, as `name value` lines.
const STANDARD: &str = "\
CL_VERSION_1_0 100\nCL_VERSION_1_1 110\nCL_VERSION_1_2 120\nCL_VERSION_2_0 200\nCL_VERSION_3_0 300
NULL ((void*)0)
CHAR_BIT 8\nSCHAR_MAX 127\nSCHAR_MIN (-127-1)\nCHAR_MAX 127\nCHAR_MIN (-127-1)\nUCHAR_MAX 255
SHRT_MAX 32767\nSHRT_MIN (-32767-1)\nUSHRT_MAX 65535
INT_MAX 2147483647\nINT_MIN (-2147483647-1)\nUINT_MAX 0xffffffff
LONG_MAX 0x7fffffffffffffffL\nLONG_MIN (-0x7fffffffffffffffL-1)\nULONG_MAX 0xffffffffffffffffUL
FLT_DIG 6\nFLT_MANT_DIG 24\nFLT_MAX_10_EXP 38\nFLT_MAX_EXP 128\nFLT_MIN_10_EXP (-37)\nFLT_MIN_EXP (-125)
FLT_RADIX 2\nFLT_MAX 0x1.fffffep127f\nFLT_MIN 0x1p-126f\nFLT_EPSILON 0x1p-23f\nMAXFLOAT 0x1.fffffep127f
INFINITY (1.0f/0.0f)\nHUGE_VALF (1.0f/0.0f)\nNAN (0.0f/0.0f)";

/// Macros that come with `cl_khr_fp64`.
const DOUBLE: &str = "\
DBL_DIG 15\nDBL_MANT_DIG 53\nDBL_MAX_10_EXP 308\nDBL_MAX_EXP 1024\nDBL_MIN_10_EXP (-307)\nDBL_MIN_EXP (-1021)
DBL_MAX 0x1.fffffffffffffp1023\nDBL_MIN 0x1p-1022\nDBL_EPSILON 0x1p-52\nHUGE_VAL (1.0/0.0)";

/// Each is a `double`, and with `_F` after its name a `float`.
pub(crate) const MATH: &[(&str, f64)] = {
    use std::f64::consts::*;
    &[
        ("M_E", E),
        ("M_LOG2E", LOG2_E),
        ("M_LOG10E", LOG10_E),
        ("M_LN2", LN_2),
        ("M_LN10", LN_10),
        ("M_PI", PI),
        ("M_PI_2", FRAC_PI_2),
        ("M_PI_4", FRAC_PI_4),
        ("M_1_PI", FRAC_1_PI),
        ("M_2_PI", FRAC_2_PI),
        ("M_2_SQRTPI", FRAC_2_SQRT_PI),
        ("M_SQRT2", SQRT_2),
        ("M_SQRT1_2", FRAC_1_SQRT_2),
    ]
};

/// What we take a device to have. A kernel that needs one of these is then not left out.
const CAPABILITIES: &str = "__ENDIAN_LITTLE__ __IMAGE_SUPPORT__ cl_khr_fp64 cl_khr_fp16 \
    cl_khr_byte_addressable_store cl_khr_3d_image_writes cl_khr_depth_images \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

/// The same, from OpenCL C 2.0 on.
const FEATURES: &str = "cl_khr_subgroups __opencl_c_fp64 __opencl_c_int64 __opencl_c_images \
    __opencl_c_3d_image_writes __opencl_c_read_write_images __opencl_c_pipes __opencl_c_device_enqueue \
    __opencl_c_generic_address_space __opencl_c_program_scope_global_variables __opencl_c_subgroups \
    __opencl_c_work_group_collective_functions __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
    __opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices";

/// The compiler's tests that look like calls. We take each to exist, and to answer no.
pub(crate) fn is_query(name: &str) -> bool {
    (name.starts_with("__has_") && name != "__has_include") || name == "__is_identifier"
}

/// Whether every driver defines `name`, although we have no value for it.
pub(super) fn is_defined_by_driver(name: &str) -> bool {
    is_query(name)
        || name.starts_with("CLK_")
        || matches!(name, "__has_include" | "FP_ILOGB0" | "FP_ILOGBNAN")
}

/// What is known of a name that the source did not define.
pub(super) fn kind(name: &str) -> DependencyKind {
    let listed = |table: &str| {
        table
            .lines()
            .any(|line| line.split(' ').next() == Some(name))
    };
    let is_math = |name: &str| MATH.iter().any(|(own, _)| *own == name);
    let prefixes = [
        "cl_",
        "cles_",
        "__opencl_c_",
        "__OPENCL_",
        "FP_FAST_FMA",
        "CL_VERSION_",
        "HALF_M",
    ];
    let others = [
        "__ENDIAN_LITTLE__",
        "__IMAGE_SUPPORT__",
        "__FAST_RELAXED_MATH__",
        "__EMBEDDED_PROFILE__",
    ];
    if prefixes.iter().any(|prefix| name.starts_with(prefix))
        || others.contains(&name)
        || is_query(name)
        || is_math(name)
        || listed(DOUBLE)
    {
        DependencyKind::Device
    } else if listed(STANDARD)
        || name.strip_suffix("_F").is_some_and(is_math)
        || is_defined_by_driver(name)
    {
        DependencyKind::Standard
    } else {
        DependencyKind::Unknown
    }
}

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self) -> Result<()> {
        let options = self.options;
        let has_double = !options.lacks_double();
        let fixed = MacroKind::Predefined(Origin::Source);
        let doubles = DOUBLE.lines().filter(|_| has_double);
        for (name, value) in STANDARD
            .lines()
            .chain(doubles)
            .filter_map(|line| line.split_once(' '))
        {
            self.add_predefined(name, fixed, value)?;
        }
        for (name, value) in MATH {
            self.add_predefined(&format!("{name}_F"), fixed, &format!("{value}f"))?;
            if has_double {
                self.add_predefined(name, fixed, &value.to_string())?;
            }
        }

        let device = MacroKind::Predefined(Origin::Device);
        let features = FEATURES.split(' ').filter(|_| options.std >= Std::Cl20);
        for name in CAPABILITIES.split(' ').chain(features) {
            self.add_predefined(name, device, "1")?;
        }
        let version = (options.std as u32).to_string();
        for (name, kind, value) in [
            ("__OPENCL_VERSION__", device, version.as_str()),
            ("__OPENCL_C_VERSION__", device, &version),
            ("__LINE__", MacroKind::Line, ""),
            ("__FILE__", MacroKind::File, ""),
            ("__COUNTER__", MacroKind::Counter, ""),
            ("_Pragma", MacroKind::Pragma, ""),
        ] {
            // Whatever their values, no driver is without these.
            self.add_predefined(name, kind, value)?.decided = true;
        }
        // Each is `kernel` with two hints, which change nothing for us.
        for name in ["kernel_exec", "__kernel_exec"] {
            self.add_predefined(
                name,
                MacroKind::Function {
                    params: 2,
                    variadic: false,
                },
                "__kernel",
            )?;
        }
        for (name, value) in &options.device_macros {
            let symbol = self.unit.symbols.intern(name);
            let text = match value.as_deref() {
                Some("") if self.slot(symbol).definition.is_some() => continue,
                // A driver's own spelling of a name means nothing in a printed kernel.
                Some("") | None => name,
                Some(text) => text,
            };
            let slot = self.add_predefined(name, device, text)?;
            slot.definition.take_if(|_| value.is_none());
        }

        for (index, (name, setting)) in options.params.iter().enumerate() {
            let (name, value) = match setting {
                Setting::Number(value) => (name.clone(), value.trim_matches(['(', ')', ' '])),
                Setting::Text(_) => (unchanged_marker(name), "1"),
                Setting::Flag(true) => (name.clone(), "1"),
                Setting::Flag(false) => continue,
            };
            let (Ok(index), Some(_)) = (u16::try_from(index), literal::number(value)) else {
                return Err(Diagnostic::new(format!(
                    "the value of `param` `{name}` is not a number: `{value}`"
                ))
                .into());
            };
            let name = Token::new(
                TokenKind::Ident,
                self.unit.symbols.intern(&name),
                Span::default(),
            );
            let body = vec![Part::plain(Token::new(
                TokenKind::Number,
                self.unit.symbols.intern(value),
                name.span,
            ))];
            let kind = MacroKind::Predefined(Origin::Param(index));
            self.set_macro(&name, Some(Rc::new(Macro { name, kind, body })))?;
            self.slot(name.text).decided = !matches!(setting, Setting::Flag(_));
        }
        Ok(())
    }

    fn add_predefined(
        &mut self,
        name: &str,
        kind: MacroKind,
        value: &str,
    ) -> Result<&mut super::Slot> {
        let name = Token::new(
            TokenKind::Ident,
            self.unit.symbols.intern(name),
            Span::default(),
        );
        let lexed = lex::lex(value, 0, &mut self.unit.symbols)
            .map_err(|error| Diagnostic::new(error.message))?;
        let tokens = lexed
            .tokens
            .into_iter()
            .filter(|token| token.kind != TokenKind::End);
        let body = tokens
            .map(|token| {
                Part::plain(Token {
                    span: name.span,
                    ..token
                })
            })
            .collect();
        let slot = self.slot(name.text);
        slot.definition = Some(Rc::new(Macro { name, kind, body }));
        Ok(slot)
    }

    /// Appends the tokens of a macro that is spelled in no file.
    pub(super) fn replace_predefined(
        &mut self,
        name: &Token,
        definition: &Macro,
        out: &mut Vec<Token>,
    ) {
        let stand_in = |kind, text, origin| Token {
            kind,
            text,
            origin,
            stands_for: name.text,
            flags: 0,
            ..*name
        };
        let (kind, text) = match definition.kind {
            MacroKind::Predefined(origin) => {
                return out.extend(
                    definition
                        .body
                        .iter()
                        .map(|part| stand_in(part.token.kind, part.token.text, origin)),
                );
            }
            MacroKind::Line => (
                TokenKind::Number,
                self.unit.sources.line(name.site).to_string(),
            ),
            MacroKind::File => (
                TokenKind::String,
                format!("{:?}", self.unit.sources.file(name.site).name),
            ),
            _ => {
                self.state.counter += 1;
                (TokenKind::Number, (self.state.counter - 1).to_string())
            }
        };
        // The embedded text has other lines, so no assumption about these can be confirmed.
        let token = stand_in(kind, self.unit.symbols.intern(&text), Origin::Device);
        out.push(Token {
            stands_for: crate::kw::EMPTY,
            ..token
        });
    }
}
