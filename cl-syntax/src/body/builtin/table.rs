//! The built-in functions that are typed by their signature alone (OpenCL C 6.15 and extensions).
//!
//! A signature is its result, then its parameters. Each is the name of a type, or a letter for one
//! that follows from the overload's element type and lane count:
//!
//! | Letter | Type |
//! |---|---|
//! | `T`, `S` | The overload's own type, and its element |
//! | `I` | `int` in each lane |
//! | `U`, `G` | The unsigned and the signed integer as wide as the element |
//! | `W`, `F` | The integer twice as wide, and the float as wide |
//! | `R` | The result of a comparison |
//! | `L` | A `uint` that picks a work-item of the sub-group, and is kept within it |
//! | `*T`, `*I` | A pointer to a second result |
//!
//! A scalar argument fills a vector, so the overloads that mix the two need no row.

use crate::body::tree::Party;
use crate::model::types::Scalar;

/// Functions that are typed alike.
pub(in super::super) struct Row {
    names: &'static str,
    /// The element types that it has an overload for, in order of preference.
    pub elements: &'static [Scalar],
    pub signature: &'static str,
    /// Who calls it together, unless it is a function of its operands alone.
    pub party: Option<Party>,
}

const FLOATS: &[Scalar] = &[Scalar::Float, Scalar::Double, Scalar::Half];
const FLOAT: &[Scalar] = &[Scalar::Float];
const INT: &[Scalar] = &[Scalar::Int];
const UINT: &[Scalar] = &[Scalar::Uint];
const WORDS: &[Scalar] = &[Scalar::Int, Scalar::Uint];
const NUMBERS: &[Scalar] = {
    use Scalar::*;
    &[
        Float, Double, Half, Int, Uint, Long, Ulong, Char, Uchar, Short, Ushort,
    ]
};
const INTEGERS: &[Scalar] = NUMBERS.split_at(3).1;
const SIGNED: &[Scalar] = &[Scalar::Int, Scalar::Long, Scalar::Char, Scalar::Short];
const SHARED: &[Scalar] = NUMBERS.split_at(7).0;
const HALVES: &[Scalar] = {
    use Scalar::*;
    &[Int, Uint, Char, Uchar, Short, Ushort]
};
const CODES: &[Scalar] = &[Scalar::Uint, Scalar::Ulong, Scalar::Ushort];

const fn pure(names: &'static str, elements: &'static [Scalar], signature: &'static str) -> Row {
    Row {
        names,
        elements,
        signature,
        party: None,
    }
}

const fn by(
    party: Party,
    names: &'static str,
    elements: &'static [Scalar],
    signature: &'static str,
) -> Row {
    Row {
        party: Some(party),
        ..pure(names, elements, signature)
    }
}

/// A name that ends in `_*` goes on with one of these.
const COMBINERS: &str = "add min max mul and or xor logical_and logical_or logical_xor";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    pure("acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf \
          erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb normalize radians rint \
          round rsqrt sign sin sinh sinpi sqrt tan tanh tanpi tgamma trunc", FLOATS, "T T"),
    pure("atan2 atan2pi copysign cross fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr \
          remainder step", FLOATS, "T T T"),
    pure("fma mad mix smoothstep", FLOATS, "T T T T"),
    pure("ldexp pown rootn", FLOATS, "T T I"),
    pure("ilogb", FLOATS, "I T"),
    pure("nan", CODES, "F T"),
    pure("fract modf sincos", FLOATS, "T T *T"),
    pure("frexp lgamma_r", FLOATS, "T T *I"),
    pure("remquo", FLOATS, "T T T *I"),
    pure("half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt \
          half_sin half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 native_log \
          native_log2 native_log10 native_recip native_rsqrt native_sin native_sqrt native_tan \
          fast_normalize", FLOAT, "T T"),
    pure("half_divide half_powr native_divide native_powr", FLOAT, "T T T"),
    pure("length", FLOATS, "S T"),
    pure("dot distance", FLOATS, "S T T"),
    pure("fast_length", FLOAT, "S T"),
    pure("fast_distance", FLOAT, "S T T"),
    pure("isfinite isinf isnan isnormal signbit", FLOATS, "R T"),
    pure("isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered \
          isunordered", FLOATS, "R T T"),

    pure("min max", NUMBERS, "T T T"),
    pure("clamp bitselect", NUMBERS, "T T T T"),
    pure("select", NUMBERS, "T T T G"),
    pure("select", NUMBERS, "T T T U"),
    pure("any all", SIGNED, "int T"),
    pure("abs", INTEGERS, "U T"),
    pure("abs_diff", INTEGERS, "U T T"),
    pure("clz ctz popcount bit_reverse", INTEGERS, "T T"),
    pure("add_sat sub_sat hadd rhadd mul_hi rotate", INTEGERS, "T T T"),
    pure("mad_hi mad_sat", INTEGERS, "T T T T"),
    pure("mul24", WORDS, "T T T"),
    pure("mad24", WORDS, "T T T T"),
    pure("upsample", HALVES, "W T U"),
    pure("bitfield_insert", INTEGERS, "T T T uint uint"),
    pure("bitfield_extract_signed", INTEGERS, "G T uint uint"),
    pure("bitfield_extract_unsigned", INTEGERS, "U T uint uint"),
    pure("dot", INT, "uint uchar4 uchar4"),
    pure("dot", INT, "int char4 char4"),
    pure("dot", INT, "int uchar4 char4"),
    pure("dot", INT, "int char4 uchar4"),
    pure("dot_acc_sat", INT, "uint uchar4 uchar4 uint"),
    pure("dot_acc_sat", INT, "int char4 char4 int"),
    pure("dot_acc_sat", INT, "int uchar4 char4 int"),
    pure("dot_acc_sat", INT, "int char4 uchar4 int"),
    pure("dot_4x8packed_uu_uint", INT, "uint uint uint"),
    pure("dot_4x8packed_ss_int dot_4x8packed_us_int dot_4x8packed_su_int", INT, "int uint uint"),
    pure("dot_acc_sat_4x8packed_uu_uint", INT, "uint uint uint uint"),
    pure("dot_acc_sat_4x8packed_ss_int dot_acc_sat_4x8packed_us_int dot_acc_sat_4x8packed_su_int",
         INT, "int uint uint int"),

    pure("amd_bitalign amd_bytealign amd_lerp amd_sad amd_sadhi amd_msad amd_sadd amd_sadw", UINT, "T T T T"),
    pure("amd_bfm", UINT, "T T T"),
    pure("amd_bfe", WORDS, "T T U U"),
    pure("amd_min3 amd_median3 amd_max3", &[Scalar::Float, Scalar::Int, Scalar::Uint], "T T T T"),
    pure("amd_qsad amd_mqsad", UINT, "W W T W"),
    pure("amd_unpack0 amd_unpack1 amd_unpack2 amd_unpack3", UINT, "F T"),
    pure("amd_pack", INT, "uint float4"),
    pure("amd_sad4", INT, "uint uint4 uint4 uint"),
    pure("arm_dot", INT, "uint uchar4 uchar4"),
    pure("arm_dot", INT, "int char4 char4"),
    pure("arm_dot_acc arm_dot_acc_sat", INT, "uint uchar4 uchar4 uint"),
    pure("arm_dot_acc arm_dot_acc_sat", INT, "int char4 char4 int"),
    pure("arm_dot_acc", INT, "uint ushort2 ushort2 uint"),
    pure("arm_dot_acc", INT, "int short2 short2 int"),

    by(Party::Group, "work_group_all work_group_any", INT, "int int"),
    by(Party::Group, "work_group_reduce_* work_group_scan_inclusive_* work_group_scan_exclusive_*",
       SHARED, "T T"),
    by(Party::Item, "get_sub_group_size get_max_sub_group_size get_num_sub_groups \
        get_enqueued_num_sub_groups get_sub_group_id get_sub_group_local_id", INT, "uint"),
    by(Party::Item, "get_sub_group_eq_mask get_sub_group_ge_mask get_sub_group_gt_mask \
        get_sub_group_le_mask get_sub_group_lt_mask", INT, "uint4"),
    by(Party::SubGroup, "sub_group_elect", INT, "int"),
    by(Party::SubGroup, "sub_group_all sub_group_any sub_group_non_uniform_all sub_group_non_uniform_any",
       INT, "int int"),
    by(Party::SubGroup, "sub_group_non_uniform_all_equal", NUMBERS, "int T"),
    by(Party::SubGroup, "sub_group_reduce_* sub_group_scan_inclusive_* sub_group_scan_exclusive_* \
        sub_group_non_uniform_reduce_* sub_group_non_uniform_scan_inclusive_* \
        sub_group_non_uniform_scan_exclusive_* sub_group_broadcast_first intel_sub_group_reduce_* \
        intel_sub_group_scan_inclusive_* intel_sub_group_scan_exclusive_*", NUMBERS, "T T"),
    by(Party::SubGroup, "sub_group_clustered_reduce_*", NUMBERS, "T T uint"),
    by(Party::SubGroup, "sub_group_broadcast sub_group_non_uniform_broadcast sub_group_shuffle \
        sub_group_shuffle_xor sub_group_shuffle_up sub_group_shuffle_down intel_sub_group_shuffle \
        intel_sub_group_shuffle_xor intel_sub_group_broadcast", NUMBERS, "T T L"),
    by(Party::SubGroup, "intel_sub_group_shuffle_up intel_sub_group_shuffle_down", NUMBERS, "T T T L"),
    by(Party::SubGroup, "sub_group_rotate", NUMBERS, "T T int"),
    by(Party::SubGroup, "sub_group_clustered_rotate", NUMBERS, "T T int uint"),
    by(Party::SubGroup, "sub_group_ballot", INT, "uint4 int"),
    by(Party::SubGroup, "sub_group_inverse_ballot", INT, "int uint4"),
    by(Party::SubGroup, "sub_group_ballot_bit_extract", INT, "int uint4 L"),
    by(Party::SubGroup, "sub_group_ballot_bit_count sub_group_ballot_inclusive_scan \
        sub_group_ballot_exclusive_scan sub_group_ballot_find_lsb sub_group_ballot_find_msb",
       INT, "uint uint4"),
];

/// The rows that have a function called `name`.
pub(in super::super) fn rows(name: &str) -> &'static [&'static Row] {
    static BY_NAME: std::sync::LazyLock<std::collections::HashMap<String, Vec<&'static Row>>> =
        std::sync::LazyLock::new(|| {
            let mut by_name = std::collections::HashMap::<_, Vec<_>>::new();
            for (row, name) in ROWS
                .iter()
                .flat_map(|row| row.names.split(' ').map(move |name| (row, name)))
            {
                let names = match name.strip_suffix('*') {
                    Some(stem) => COMBINERS
                        .split(' ')
                        .map(|end| format!("{stem}{end}"))
                        .collect(),
                    None => vec![name.to_owned()],
                };
                names
                    .into_iter()
                    .for_each(|name| by_name.entry(name).or_default().push(row));
            }
            by_name
        });
    BY_NAME.get(name).map_or(&[], |rows| rows)
}
