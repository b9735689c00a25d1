//! Loops. Each terminates soon, whatever the launch: by its own bounds, or else by a count of turns.

use super::{Feature, Generator, Kind};

impl Generator {
    /// Limits nesting, and so the running time.
    pub(super) fn may_loop(&self) -> bool {
        self.function.loops + usize::from(self.function.is_helper) < 2
    }

    pub(super) fn repetition(&mut self) {
        self.block("", "", |this| {
            // A second variable that moves with the counter.
            let companion = this.chance(30).then(|| {
                let (ty, start) = (this.integer_type(), this.leaf());
                this.variable(ty, &start)
            });
            let (head, tail) = if this.chance(45) {
                this.bounded()
            } else {
                this.counted_out()
            };
            let (head, first) = head.split_once('{').unwrap_or((&head, ""));
            this.function.loops += 1;
            this.block(head.trim_end(), &tail, |this| {
                if !first.is_empty() {
                    this.line(first.trim());
                }
                if this.chance(50) {
                    this.access();
                }
                this.statements(1..4);
                if let Some(companion) = companion {
                    let (operator, step) = (this.pick(&["+", "+", "-"]), this.constant());
                    this.line(format!("{companion} {operator}= {step};"));
                }
            });
            this.function.loops -= 1;
            if this.chance(50) {
                this.access();
            }
        });
    }

    /// A number from 0 to about 32 that stays the same.
    fn small(&mut self) -> String {
        match self.rng.u8(..8) {
            0..3 if !self.function.is_helper => "((int)n1)".into(),
            3 => "((int)get_local_size(0))".into(),
            4 if !self.has(Feature::Barriers) => "((int)get_local_id(0))".into(),
            _ => self.rng.u8(..10).to_string(),
        }
    }

    /// The head and tail of a loop as people write it, whose body leaves the counter alone.
    fn bounded(&mut self) -> (String, String) {
        let (i, ty) = (self.name("i"), self.element_type());
        let (limit, step) = (self.small(), self.pick(&[1, 1, 2, 3, 4]));
        let start = if self.chance(50) {
            "0".into()
        } else {
            self.small()
        };
        let (below, above) = (self.pick(&["<", "<", "<="]), self.pick(&[">", ">="]));
        let head = match self.rng.u8(..12) {
            0 | 1 => format!("for ({ty} {i} = {start}; {i} {below} {limit}; {i}++)"),
            2 => format!("for ({ty} {i} = {start}; {limit} {above} {i}; {i} += {step})"),
            3 => format!("for (int {i} = {limit}; {i} {above} {start}; {i} -= {step})"),
            4 => format!("for ({ty} {i} = {limit}; {i}-- > 0;)"),
            5 => format!("for (int {i} = -{limit}; {i} {below} {limit}; ++{i})"),
            6 => {
                let halve = self.pick(&[">>= 1", "/= 2", "/= 3"]);
                format!("for ({ty} {i} = {limit}; {i} > 0; {i} {halve})")
            }
            7 => {
                let double = self.pick(&["<<= 1", "*= 2", "*= 3"]);
                format!("for ({ty} {i} = {step}; {i} {below} {limit}; {i} {double})")
            }
            8 => {
                format!("for ({ty} {i} = get_local_id(0); {i} < {limit}; {i} += get_local_size(0))")
            }
            9 => format!("for ({ty} {i} = 0; {i} != {limit}; {i}++)"),
            10 => format!("{ty} {i} = {start}; while ({i}++ < {limit})"),
            _ => {
                self.declare(&i, Kind::Fixed);
                return (
                    format!("{ty} {i} = {start}; do"),
                    format!("while (++{i} {below} {limit});"),
                );
            }
        };
        let head = match head
            .strip_prefix("for (")
            .and_then(|rest| rest.split_once(';'))
        {
            // Declared outside, the counter can be used after the loop.
            Some((declaration, rest)) => format!("{declaration}; for (;{rest}"),
            None => head,
        };
        self.declare(&i, Kind::Fixed);
        (head, String::new())
    }

    /// The head and tail of any loop. What follows `{` in the head ends it after a few turns.
    fn counted_out(&mut self) -> (String, String) {
        let (ty, start, limit) = (self.integer_type(), self.expression(1), self.expression(1));
        let (i, turns) = (self.name("i"), self.name("turns"));
        let amount = if self.chance(60) {
            self.pick(&["1", "2", "3"]).into()
        } else {
            self.leaf()
        };
        let kind = if self.chance(40) {
            Kind::Variable(ty)
        } else {
            Kind::Fixed
        };
        self.declare(&i, kind);
        let (relation, step) = match self.rng.u8(..10) {
            0..3 => (
                self.pick(&["<", "<", "<=", "!="]),
                format!("{i} += {amount}"),
            ),
            3 | 4 => (self.pick(&[">", ">=", "!="]), format!("{i} -= {amount}")),
            5 => (
                self.pick(&["<", "<=", "!="]),
                format!("{i} {}= {amount}", self.pick(&["*", "<<"])),
            ),
            6 => (
                self.pick(&[">", ">=", "!="]),
                format!("{i} {}= {amount}", self.pick(&["/", ">>"])),
            ),
            7 => (
                self.comparison(),
                format!(
                    "{i}{}",
                    self.pick(&["++", if ty == "bool" { "++" } else { "--" }])
                ),
            ),
            8 => (self.comparison(), format!("{i} = {}", self.expression(2))),
            _ => (self.comparison(), self.assignment(1)),
        };
        let test = match self.rng.u8(..8) {
            0 => self.condition(1),
            1 => format!("({i} {relation} {limit}) && {}", self.condition(1)),
            2 => format!("({i} + {amount}) {relation} {limit}"),
            _ => format!("{i} {relation} {limit}"),
        };
        let before = format!("uint {turns} = 0; {ty} {i} = {start};");
        let stop = format!("if (++{turns} > {}) break;", self.rng.u8(3..14));
        match self.rng.u8(..8) {
            0 => (
                format!("{before} while ({test}) {{ {stop} {step};"),
                String::new(),
            ),
            1 => (
                format!("{before} do {{ {stop}"),
                format!("while ({step}, {test});"),
            ),
            2 => (
                format!("{before} for (;; {step}) {{ {stop} if (!({test})) break;"),
                String::new(),
            ),
            _ => (
                format!("{before} for (; {test}; {step}) {{ {stop}"),
                String::new(),
            ),
        }
    }
}
