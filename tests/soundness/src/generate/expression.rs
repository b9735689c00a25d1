//! Integer expressions and conditions. Every compound one is in parentheses.

use super::{Feature, Generator, Kind};

const COMPARISONS: [&str; 10] = ["<", "<", "<", "<=", "<=", ">", ">=", ">=", "==", "!="];

#[rustfmt::skip]
const EXTREMES: [&str; 24] = [
    "127", "128", "255", "256", "(-128)", "32767", "65535", "65536", "0x7fffff", "0x1000000",
    "INT_MAX", "(INT_MAX - 2)", "INT_MIN", "0x80000000", "2147483648", "UINT_MAX", "0xfffffffe",
    "0x100000000", "LONG_MAX", "LONG_MIN", "ULONG_MAX", "'\\xff'", "(-1L)", "sizeof(short3)",
];

impl Generator {
    pub(super) fn expression(&mut self, depth: usize) -> String {
        if depth == 0 || self.chance(22) {
            return self.leaf();
        }
        let depth = depth - 1;
        loop {
            return match self.rng.u8(..24) {
                0..5 => self.binary(&["+", "+", "-", "-", "*"], depth),
                5 => {
                    let (sign, operand) =
                        (self.pick(&["-", "-", "!", "+"]), self.expression(depth));
                    format!("({sign}{operand})")
                }
                6 => {
                    let (test, [yes, no]) = (self.condition(depth), self.operands(depth));
                    format!("({test} ? {yes} : {no})")
                }
                7 if self.chance(40) => self.condition(depth),
                8 | 9 if self.has(Feature::MixedTypes) => {
                    let ty = self.integer_type();
                    self.cast(ty, depth)
                }
                10 => match self.has(Feature::Bits) {
                    true => self.binary(&["<<", ">>", ">>"], depth),
                    false => continue,
                },
                11 if self.maybe(Feature::Bits, 20) => format!("(~{})", self.expression(depth)),
                11 | 12 if self.has(Feature::Bits) => self.binary(&["&", "&", "|", "^"], depth),
                13 | 14 if self.has(Feature::Division) => self.binary(&["/", "%"], depth),
                15..18 if self.has(Feature::Builtins) => self.builtin(depth),
                18 if self.has(Feature::SideEffects) => self.side_effect(depth),
                19 if self.has(Feature::SideEffects) && self.has(Feature::Helpers) => self.call(),
                20 | 21 if self.has(Feature::Floats) => self.rounded(depth),
                22 if self.has(Feature::Macros) => self.macro_use(depth),
                23 if self.has(Feature::StatementExpressions) => {
                    let (ty, name) = (self.element_type(), self.name("e"));
                    let (test, [first, second]) = (self.condition(0), self.operands(depth));
                    format!(
                        "({{ {ty} {name} = {first}; if ({test}) {name} += {second}; {name}; }})"
                    )
                }
                _ => continue,
            };
        }
    }

    pub(super) fn operands<const N: usize>(&mut self, depth: usize) -> [String; N] {
        [(); N].map(|()| self.expression(depth))
    }

    /// An expression that later ones are likely to repeat.
    pub(super) fn phrase(&mut self, depth: usize) -> String {
        let phrase = self.expression(depth);
        if phrase.len() < 70 && phrase.contains(|c: char| c.is_ascii_lowercase()) {
            self.declare(&phrase, Kind::Phrase);
        }
        phrase
    }

    pub(super) fn leaf(&mut self) -> String {
        match self.rng.u8(..20) {
            0..3 => self.constant(),
            3 => self.work_item(),
            4 | 5 if self.has(Feature::Loads) => self.load(),
            6 | 7 if self.has(Feature::Arrays) => self.element().unwrap_or_else(|| self.known()),
            8 if self.has(Feature::Images) => self.pixel(),
            9 if self.has(Feature::Vectors) => self.subscript().unwrap_or_else(|| self.known()),
            _ => self.known(),
        }
    }

    /// An integer that is in scope.
    pub(super) fn known(&mut self) -> String {
        let repeats = self.chance(55);
        let is_integer = |kind| match kind {
            Kind::Phrase => repeats,
            _ => matches!(kind, Kind::Fixed | Kind::Part | Kind::Variable(_)),
        };
        self.find(is_integer)
            .expect("every function has arguments")
            .0
    }

    pub(super) fn assignable(&mut self) -> String {
        let found = self.find(|kind| matches!(kind, Kind::Part | Kind::Variable(_)));
        found.expect("every function has arguments").0
    }

    pub(super) fn constant(&mut self) -> String {
        if self.maybe(Feature::Extremes, 35) {
            return self.pick(&EXTREMES).into();
        }
        let value = self.pick(&[
            0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 12, 15, 16, 31, 32, 33,
        ]);
        let suffix = match self.maybe(Feature::MixedTypes, 25) {
            true => self.pick(&["u", "u", "L", "UL"]),
            false => "",
        };
        match self.chance(12) {
            true => format!("(-{value}{suffix})"),
            false => format!("{value}{suffix}"),
        }
    }

    pub(super) fn work_item(&mut self) -> String {
        // A barrier needs conditions that are the same for all work-items, or nearly so.
        let share = if self.is_convergent { 90 } else { 60 };
        let query = match self.maybe(Feature::Barriers, share) || self.chance(15) {
            true => self.pick(&[
                "group_id",
                "local_size",
                "global_size",
                "num_groups",
                "global_offset",
            ]),
            false => self.pick(&["global_id", "global_id", "global_id", "local_id"]),
        };
        let dimension = self.pick(&[0, 0, 0, 0, 0, 1, 1, 2]);
        match self.rng.u8(..50) {
            0 => "get_work_dim()".into(),
            1..20 => format!("get_{query}({dimension})"),
            _ => format!("((int)get_{query}({dimension}))"),
        }
    }

    fn binary(&mut self, operators: &[&str], depth: usize) -> String {
        let (operator, left) = (self.pick(operators), self.expression(depth));
        let right = match self.chance(if matches!(operator, "+" | "-") {
            25
        } else {
            50
        }) {
            true => self.constant(),
            false => self.expression(depth),
        };
        // A constant zero divisor would only waste the kernel.
        let right = if right.starts_with('0') && "/%".contains(operator) {
            "3"
        } else {
            &right
        };
        match self.chance(15) {
            true => format!("({right} {operator} {left})"),
            false => format!("({left} {operator} {right})"),
        }
    }

    pub(super) fn cast(&mut self, ty: &str, depth: usize) -> String {
        format!("(({ty}){})", self.expression(depth))
    }

    fn builtin(&mut self, depth: usize) -> String {
        let ty = self.element_type();
        let narrow = self.pick(&["int", "uint"]);
        let (name, ty, count) = match self.rng.u8(..16) {
            0..4 => (self.pick(&["min", "max"]).into(), ty, 2),
            4 | 5 => ("clamp".into(), ty, 3),
            6 => ("mul24".into(), narrow, 2),
            7 => ("mad24".into(), narrow, 3),
            8 => ("select".into(), ty, 3),
            9 => (self.pick(&["abs", "abs", "clz", "popcount"]).into(), ty, 1),
            10 | 11 => (self.pick(&["abs_diff", "add_sat", "sub_sat"]).into(), ty, 2),
            12 => (
                self.pick(&["hadd", "rhadd", "mul_hi", "rotate"]).into(),
                ty,
                2,
            ),
            13 => {
                let unsigned = ty.strip_prefix('u').map_or(format!("u{ty}"), String::from);
                (format!("as_{unsigned}"), ty, 1)
            }
            _ => {
                let (to, mode) = (self.element_type(), self.pick(&["", "_sat", "_sat"]));
                (format!("convert_{to}{mode}"), ty, 1)
            }
        };
        let arguments: Vec<_> = (0..count).map(|_| self.cast(ty, depth)).collect();
        format!("{name}({})", arguments.join(", "))
    }

    pub(super) fn side_effect(&mut self, depth: usize) -> String {
        match self.chance(20) {
            true => format!("({}, {})", self.assignment(depth), self.expression(depth)),
            false => format!("({})", self.assignment(depth)),
        }
    }

    pub(super) fn assignment(&mut self, depth: usize) -> String {
        let (target, step) = (self.assignable(), self.pick(&["++", "--"]));
        // Oclgrind gets `--` on a `bool` wrong.
        let is_bool =
            |(name, kind): &(String, Kind)| *name == target && *kind == Kind::Variable("bool");
        let step = if self.function.scope.iter().any(is_bool) {
            "++"
        } else {
            step
        };
        let operator = match self.rng.u8(..12) {
            0 | 1 => return format!("{target}{step}"),
            2 => return format!("{step}{target}"),
            3..6 => self.pick(&["+", "+", "-", "*"]),
            6 | 7 if self.has(Feature::Bits) => self.pick(&["<<", ">>", "&", "|", "^"]),
            8 if self.has(Feature::Division) => self.pick(&["/", "%"]),
            _ => "",
        };
        format!("{target} {operator}= {}", self.expression(depth))
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..24) {
            0..5 if depth > 0 => {
                let (left, operator) = (self.condition(inner), self.pick(&["&&", "&&", "||"]));
                format!("({left} {operator} {})", self.condition(inner))
            }
            5 if depth > 0 => {
                let (left, operator) = (
                    self.condition(inner),
                    self.pick(&["&", "|", "^", "==", "!="]),
                );
                format!("({left} {operator} {})", self.condition(inner))
            }
            6 | 7 if depth > 0 => format!("(!{})", self.condition(inner)),
            8 if depth > 0 => {
                let [test, yes, no] = [(); 3].map(|()| self.condition(inner));
                format!("({test} ? {yes} : {no})")
            }
            9 => self.phrase(depth),
            10..13 if self.has(Feature::Vectors) && depth > 0 => self.vector_condition(),
            13..16 if self.has(Feature::SideEffects) && depth > 0 => {
                let (test, effect) = (self.condition(inner), self.side_effect(inner));
                match self.pick(&["&&", "||", ",", "<"]) {
                    "," => format!("({effect}, {test})"),
                    "<" => format!("({effect} {} {})", self.comparison(), self.leaf()),
                    operator => format!("({test} {operator} {effect})"),
                }
            }
            16..19 if self.has(Feature::Floats) => {
                let (left, right) = (self.float(inner), self.expression(inner));
                format!("({left} {} {right})", self.comparison())
            }
            _ => {
                // The parts come first, so that an access is as likely to use one as the whole.
                let (left, right) = (self.phrase(inner), self.expression(inner));
                let whole = match self.chance(45) {
                    true => self.around(&left),
                    false => left,
                };
                let (left, right) = if self.chance(25) {
                    (right, whole)
                } else {
                    (whole, right)
                };
                format!("({left} {} {right})", self.comparison())
            }
        }
    }

    /// One operation on `part`, which a guard on the result says something about.
    fn around(&mut self, part: &str) -> String {
        let other = if self.chance(50) {
            self.constant()
        } else {
            self.leaf()
        };
        let operator = match self.rng.u8(..10) {
            0 | 1 if self.has(Feature::Bits) => self.pick(&["<<", ">>", "&", "|"]),
            2 | 3 if self.has(Feature::Division) => self.pick(&["/", "%"]),
            4 | 5 if self.has(Feature::MixedTypes) => {
                return format!("(({}){part})", self.integer_type());
            }
            6 if self.has(Feature::Builtins) => {
                let (name, ty) = (self.pick(&["min", "max", "abs_diff"]), self.element_type());
                return format!("{name}(({ty}){part}, ({ty}){other})");
            }
            _ => self.pick(&["+", "+", "-", "*"]),
        };
        let whole = match self.chance(25) {
            true => format!("({other} {operator} {part})"),
            false => format!("({part} {operator} {other})"),
        };
        if self.chance(50) && whole.len() < 70 {
            self.declare(&whole, Kind::Phrase);
        }
        whole
    }

    pub(super) fn comparison(&mut self) -> &'static str {
        self.pick(&COMPARISONS)
    }

    /// An index for an array of `length` that is mostly within it, and else just outside.
    pub(super) fn fitted(&mut self, length: usize) -> String {
        let (value, last) = (self.known(), length - usize::from(self.chance(96)));
        match self.rng.u8(..12) {
            0..4 => self.rng.usize(..=last).to_string(),
            4 if self.chance(25) => value,
            4 | 5 => format!("((uint){value} % {})", last + 1),
            6 | 7 => format!("({value} & {last})"),
            8 => format!("min((uint){value}, {last}u)"),
            9 => format!("clamp((int){value}, 0, {last})"),
            _ => format!("({value} >= 0 && {value} <= {last} ? {value} : 0)"),
        }
    }

    /// A call of a helper, which may be a new one.
    pub(super) fn call(&mut self) -> String {
        let is_new = self.helpers.is_empty() || (self.helpers.len() < 3 && self.chance(40));
        let helper = match self.rng.choice(&self.helpers) {
            _ if is_new && !self.function.is_helper => self.helper(),
            Some(helper) => helper.clone(),
            None => return self.leaf(),
        };
        let Some((out, _)) = self.find(|kind| kind == Kind::Variable(helper.out)) else {
            return self.leaf();
        };
        let mut arguments = self.operands::<2>(1).to_vec();
        arguments.push(format!("&{out}"));
        arguments.extend(
            helper
                .passed
                .iter()
                .map(|&index| self.parameters[index].1.clone()),
        );
        self.function.used.extend(helper.passed);
        format!("{}({})", helper.name, arguments.join(", "))
    }
}
