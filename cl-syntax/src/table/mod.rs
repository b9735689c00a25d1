//! The tables that the macro emits and the runtime evaluates before a launch.
//!
//! A table is a byte string of [`Case`]s, one for each way in which the driver may have
//! preprocessed the kernel. A case is a straight-line program over intervals, whose step `n`
//! defines register `n`, and a list of checks on those registers. Both sides use this module, so
//! there is one format and one arithmetic. It depends on nothing else in the crate.

mod input;
mod interval;
mod quick;

pub use input::{Channels, Input, Property, WorkItem, sampler};
pub use interval::{INFINITY, Interval, Operator};
pub use quick::Quick;

/// The most steps in one case. Its registers are on the launching thread's stack.
pub const MAX_STEPS: usize = 4096;

/// One step of a program. Operands are the registers of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An interval that is the same for every launch.
    Constant(Interval),
    /// What the launch says.
    Input(Input),
    /// An operator on two registers.
    Apply(Operator, u16, u16),
}

/// Passes if register `value` lies within `allowed`, or if `reached` is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    /// What the kernel may compute.
    pub value: u16,
    /// What it must stay within.
    pub allowed: u16,
    /// Empty if no work-item gets there.
    pub reached: u16,
}

/// What a case says besides its program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    /// Whether the checks cover the kernel. If not, no launch is known to be safe.
    pub described: bool,
    /// Whether running the range in several parts is the same as running it whole.
    pub splittable: bool,
    /// Whether the checks need the size of a work-group.
    pub needs_group: bool,
}

/// The parts of a case, for writing one.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The kernel that the program has if the driver does not read the source as this case does.
    /// Empty if it surely does.
    pub marker: String,
    /// What the marker stands for, to show to users.
    pub assumption: String,
    /// What holds for every launch.
    pub traits: Traits,
    /// The program, of at most [`MAX_STEPS`].
    pub steps: Vec<Step>,
    /// How many steps define every `value` and `allowed`. The rest run only if a check fails.
    pub eager_steps: usize,
    /// The register with the bytes in each work-item's arrays and structs.
    pub private_bytes: u16,
    /// The checks, at most [`MAX_STEPS`], each with its [`Complaint`].
    pub checks: Vec<(Check, Complaint<String>)>,
    /// The name of each [`Input::Value`] and [`Input::Param`], in the order of the steps.
    pub names: Vec<String>,
}

/// What to say when a check fails: `before`, the offending number, `between`, the limit, `after`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Complaint<Text> {
    /// How to find the numbers.
    pub numbers: Numbers,
    /// The three texts.
    pub texts: [Text; 3],
}

/// The numbers in a [`Complaint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// There are none.
    None,
    /// The offending value alone.
    Value,
    /// The offending value, and how many are allowed.
    Count,
    /// The last element touched, and how many there are. The check's `allowed` is a
    /// [`Operator::Room`], and an element has this many bytes.
    Elements(u32),
}

const STEP: usize = 5;
const CHECK: usize = 6;
const WIDE: usize = 32;
/// The codes of steps that are not operators.
const SMALL_CONSTANT: u8 = 64;
const WIDE_CONSTANT: u8 = 65;
const FIRST_INPUT: u8 = 128;

impl Draft {
    /// Appends this case to `table`.
    pub fn write(&self, table: &mut Vec<u8>) {
        let (mut steps, mut wide, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for step in &self.steps {
            let (code, a, b) = match *step {
                Step::Apply(operator, a, b) => (operator as u8, a, b),
                Step::Input(input) => {
                    let (kind, a, b) = input.encode();
                    (FIRST_INPUT + kind, a, b)
                }
                Step::Constant(Interval { low, high }) => {
                    if let (Ok(low), Ok(high)) = (i16::try_from(low), i16::try_from(high)) {
                        (SMALL_CONSTANT, low as u16, high as u16)
                    } else {
                        wide.extend_from_slice(&low.to_le_bytes());
                        wide.extend_from_slice(&high.to_le_bytes());
                        (WIDE_CONSTANT, (wide.len() / WIDE - 1) as u16, 0)
                    }
                }
            };
            let ([a0, a1], [b0, b1]) = (a.to_le_bytes(), b.to_le_bytes());
            steps.extend_from_slice(&[code, a0, a1, b0, b1]);
        }
        let mut texts = String::new();
        let mut add_text = |text: &str| {
            texts.push_str(&text.replace('\0', ""));
            texts.push('\0');
        };
        add_text(&self.marker);
        add_text(&self.assumption);
        for (check, complaint) in &self.checks {
            for register in [check.value, check.allowed, check.reached] {
                checks.extend_from_slice(&register.to_le_bytes());
            }
            add_text(&match complaint.numbers {
                Numbers::None => String::new(),
                Numbers::Value => "v".into(),
                Numbers::Count => "c".into(),
                Numbers::Elements(size) => size.to_string(),
            });
            complaint.texts.iter().for_each(|text| add_text(text));
        }
        self.names.iter().for_each(|name| add_text(name));

        let traits = self.traits;
        table.extend([traits.described, traits.splittable, traits.needs_group].map(u8::from));
        table.extend_from_slice(&self.private_bytes.to_le_bytes());
        let (eager, lazy) = steps.split_at(self.eager_steps * STEP);
        for section in [eager, lazy, &wide, &checks, texts.as_bytes()] {
            table.extend_from_slice(&(section.len() as u32).to_le_bytes());
            table.extend_from_slice(section);
        }
    }
}

/// One case of a table, read in place.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// What holds for every launch.
    pub traits: Traits,
    private_bytes: u16,
    eager: &'a [[u8; STEP]],
    lazy: &'a [[u8; STEP]],
    wide: &'a [[u8; WIDE]],
    checks: &'a [[u8; CHECK]],
    texts: &'a str,
}

/// Why a launch is not known to be safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// A check failed.
    Check {
        /// Its index.
        index: usize,
        /// What the kernel may compute.
        value: Interval,
        /// The operands of the step that says what is allowed, or else that interval twice.
        limit: [Interval; 2],
    },
    /// The launch has no such input, or one outside its [`range`](Input::range).
    Input(Input),
    /// The case does not describe the kernel.
    Undescribed,
}

impl<'a> Case<'a> {
    /// The cases of `table`, up to the first that cannot be read.
    pub fn all(mut table: &'a [u8]) -> impl Iterator<Item = Case<'a>> {
        std::iter::from_fn(move || Case::read(&mut table))
    }

    fn read(table: &mut &'a [u8]) -> Option<Case<'a>> {
        let (&[described, splittable, needs_group], rest) = table.split_first_chunk()?;
        let (&private_bytes, rest) = rest.split_first_chunk()?;
        *table = rest;
        let mut section = || {
            let (&length, rest) = table.split_first_chunk()?;
            let (section, rest) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
            *table = rest;
            Some(section)
        };
        Some(Case {
            traits: Traits {
                described: described != 0,
                splittable: splittable != 0,
                needs_group: needs_group != 0,
            },
            private_bytes: u16::from_le_bytes(private_bytes),
            eager: section()?.as_chunks().0,
            lazy: section()?.as_chunks().0,
            wide: section()?.as_chunks().0,
            checks: section()?.as_chunks().0,
            texts: std::str::from_utf8(section()?).ok()?,
        })
    }

    /// See [`Draft::marker`].
    pub fn marker(&self) -> &'a str {
        self.text(0)
    }

    /// See [`Draft::assumption`].
    pub fn assumption(&self) -> &'a str {
        self.text(1)
    }

    /// The program.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let steps = self.eager.iter().chain(self.lazy);
        steps.filter_map(|bytes| self.step(bytes))
    }

    /// The arguments and `param`s that the program reads, by name.
    pub fn named_inputs(&self) -> impl Iterator<Item = (&'a str, Input)> {
        let inputs = self.steps().filter_map(|step| match step {
            Step::Input(input @ (Input::Value { .. } | Input::Param(_))) => Some(input),
            _ => None,
        });
        let names = self.texts.split('\0').skip(2 + 4 * self.checks.len());
        names.zip(inputs)
    }

    /// Runs the checks on a launch, which `launch` answers questions about. Allocates nothing.
    /// Returns the bytes in each work-item's arrays and structs.
    #[inline]
    pub fn check(&self, launch: impl Fn(Input) -> Option<Interval>) -> Result<u64, Failure> {
        if !self.traits.described {
            return Err(Failure::Undescribed);
        }
        match self.eager.len() + self.lazy.len() {
            0..=64 => self.check_with::<64>(&launch),
            65..=512 => self.check_with::<512>(&launch),
            _ => self.check_with::<MAX_STEPS>(&launch),
        }
    }

    fn checks(&self) -> impl Iterator<Item = Check> {
        self.checks.iter().map(|&[v0, v1, a0, a1, r0, r1]| Check {
            value: u16::from_le_bytes([v0, v1]),
            allowed: u16::from_le_bytes([a0, a1]),
            reached: u16::from_le_bytes([r0, r1]),
        })
    }

    #[inline(never)]
    fn check_with<const N: usize>(
        &self,
        launch: &impl Fn(Input) -> Option<Interval>,
    ) -> Result<u64, Failure> {
        self.check_in(&mut [Interval::ZERO; N], launch)
    }

    fn check_in(
        &self,
        registers: &mut [Interval],
        launch: &impl Fn(Input) -> Option<Interval>,
    ) -> Result<u64, Failure> {
        self.run(self.eager, 0, registers, launch)?;
        let mut lazy = self.lazy;
        for (index, check) in self.checks().enumerate() {
            let (value, allowed) = (get(registers, check.value)?, check.allowed);
            if value.within(get(registers, allowed)?) {
                continue;
            }
            self.run(
                std::mem::take(&mut lazy),
                self.eager.len(),
                registers,
                launch,
            )?;
            if !get(registers, check.reached)?.is_empty() {
                let limit = match self.steps().nth(allowed.into()) {
                    Some(Step::Apply(Operator::Room, a, b)) => [a, b],
                    _ => [allowed; 2],
                };
                return Err(Failure::Check {
                    index,
                    value,
                    limit: [get(registers, limit[0])?, get(registers, limit[1])?],
                });
            }
        }
        let private = get(registers, self.private_bytes)?;
        Ok(private.high.try_into().unwrap_or(u64::MAX))
    }

    fn run(
        &self,
        steps: &[[u8; STEP]],
        first: usize,
        registers: &mut [Interval],
        launch: &impl Fn(Input) -> Option<Interval>,
    ) -> Result<(), Failure> {
        for (index, bytes) in (first..).zip(steps) {
            let value = match self.step(bytes).ok_or(Failure::Undescribed)? {
                Step::Constant(value) => value,
                Step::Apply(operator, a, b) => {
                    operator.apply(get(registers, a)?, get(registers, b)?)
                }
                Step::Input(input) => launch(input)
                    .filter(|value| !value.is_empty() && value.within(input.range()))
                    .ok_or(Failure::Input(input))?,
            };
            *registers.get_mut(index).ok_or(Failure::Undescribed)? = value;
        }
        Ok(())
    }

    #[inline]
    fn step(&self, &[code, a0, a1, b0, b1]: &[u8; STEP]) -> Option<Step> {
        let (a, b) = (u16::from_le_bytes([a0, a1]), u16::from_le_bytes([b0, b1]));
        Some(match code {
            ..SMALL_CONSTANT => Step::Apply(*Operator::ALL.get(usize::from(code))?, a, b),
            SMALL_CONSTANT => Step::Constant(Interval {
                low: (a as i16).into(),
                high: (b as i16).into(),
            }),
            WIDE_CONSTANT => {
                let bytes = self.wide.get(usize::from(a))?;
                Step::Constant(Interval {
                    low: i128::from_le_bytes(*bytes.first_chunk()?),
                    high: i128::from_le_bytes(*bytes.last_chunk()?),
                })
            }
            _ => Step::Input(Input::decode(code.checked_sub(FIRST_INPUT)?, a, b)?),
        })
    }

    /// Says what the kernel can do, given the parts of a [`Failure::Check`].
    pub fn complaint(&self, index: usize, value: Interval, limit: [Interval; 2]) -> String {
        let [numbers, before, between, after] = [0, 1, 2, 3].map(|n| self.text(2 + 4 * index + n));
        let (value, limit) = match (numbers, numbers.parse::<i128>()) {
            (_, Ok(size @ 1..)) => {
                let byte = match value.low {
                    ..0 => value.low,
                    _ => value.high + limit[1].high - 1,
                };
                (byte.div_euclid(size), limit[0].low / size)
            }
            ("c", _) if value.low < 0 => (value.low, limit[0].low),
            ("c", _) => (value.high, limit[0].low),
            ("v", _) if value.low < limit[0].low => {
                return format!("{before}{}{between}", value.low);
            }
            ("v", _) => return format!("{before}{}{between}", value.high),
            _ => return before.into(),
        };
        let after = if limit == 1 {
            after.strip_suffix('s').unwrap_or(after)
        } else {
            after
        };
        format!("{before}{value}{between}{limit}{after}")
    }

    fn text(&self, index: usize) -> &'a str {
        self.texts.split('\0').nth(index).unwrap_or_default()
    }
}

#[inline]
fn get(registers: &[Interval], register: u16) -> Result<Interval, Failure> {
    match registers.get(usize::from(register)) {
        Some(value) => Ok(*value),
        None => Err(Failure::Undescribed),
    }
}
