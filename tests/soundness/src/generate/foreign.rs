//! Integers that come by way of something else: floats, images, macros and shared memory.

use super::{Feature, Generator, Kind};

const SAMPLERS: &str = "\
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
";

impl Generator {
    /// Defines macros as `param`s are defined: before the source, for `#if` and for expressions.
    pub(super) fn definitions(&mut self) {
        if self.has(Feature::Images) {
            self.preamble += SAMPLERS;
        }
        if !self.has(Feature::Macros) {
            return;
        }
        let (size, limit) = (self.rng.u8(1..9), self.rng.u8(1..9));
        let (relation, [one, other]) = (self.comparison(), [self.constant(), self.constant()]);
        let operator = self.pick(&["+", "-", "*", "&", "<<"]);
        self.preamble += &format!(
            "#define SIZE {size}\n#if SIZE {relation} {limit}\n#define STEP {one}\n#else\n\
             #define STEP {other}\n#endif\n#define MIX(a, b) ((a) {operator} (b) * SIZE)\n"
        );
    }

    pub(super) fn macro_use(&mut self, depth: usize) -> String {
        match self.rng.u8(..3) {
            0 => format!("MIX({})", self.operands::<2>(depth).join(", ")),
            _ => self.pick(&["SIZE", "STEP"]).into(),
        }
    }

    /// A float that every driver computes alike: products are exact, so fusing changes nothing.
    pub(super) fn float(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 3 } else { 8 }) {
            0 => {
                self.parameter("global float *", "in_float");
                format!("in_float[{}]", self.fitted(4))
            }
            1 | 2 => format!("((float){})", self.expression(inner)),
            3 | 4 => format!(
                "({} * {})",
                self.float(inner),
                self.pick(&["0.5f", "-1.0f", "0.25f"])
            ),
            5 => format!("({} + {})", self.float(inner), self.float(inner)),
            6 => format!(
                "{}({})",
                self.pick(&["floor", "fabs", "rint"]),
                self.float(inner)
            ),
            _ => format!("fmin(fmax({}, 0.0f), 7.0f)", self.float(inner)),
        }
    }

    pub(super) fn rounded(&mut self, depth: usize) -> String {
        let (ty, value) = (self.element_type(), self.float(depth + 1));
        match self.rng.u8(..4) {
            0 => format!("convert_{ty}_sat({value})"),
            _ => format!("(({ty}){value})"),
        }
    }

    fn coordinates(&mut self) -> String {
        let x = match self.rng.u8(..3) {
            0 => self.known(),
            _ => self.fitted(5),
        };
        format!("(int2)((int){x}, (int){})", self.fitted(3))
    }

    pub(super) fn pixel(&mut self) -> String {
        self.parameter("read_only image2d_t", "picture");
        let sampler = self.pick(&["edge", "border"]);
        let place = match self.rng.u8(..6) {
            0 => return "get_image_width(picture)".into(),
            1 => format!("{sampler}, (float2)({}, 1.5f)", self.float(1)),
            2 => format!("{sampler}, {}", self.coordinates()),
            _ => self.coordinates(),
        };
        format!("(read_imageui(picture, {place}).x & 7)")
    }

    pub(super) fn paint(&mut self) {
        self.parameter("write_only image2d_t", "canvas");
        let (test, at) = (self.condition(1), self.coordinates());
        self.line(format!(
            "if ({test}) write_imageui(canvas, {at}, (uint4)(1, 2, 3, 4));"
        ));
    }

    /// Passes a value to another work-item of the group, between barriers.
    pub(super) fn exchange(&mut self) {
        self.parameter("local int *", "in_group");
        let (value, step, name) = (self.expression(1), self.rng.u8(1..4), self.name("v"));
        self.line(format!(
            "in_group[MEMBER] = {value}; barrier(CLK_LOCAL_MEM_FENCE); \
             int {name} = in_group[(MEMBER + {step}) % MEMBERS]; barrier(CLK_LOCAL_MEM_FENCE);"
        ));
        self.declare(&name, Kind::Variable("int"));
    }
}
