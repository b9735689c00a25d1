//! Statements other than loops.

use std::mem;
use std::ops::Range;

use super::{Feature, Generator, Kind};

impl Generator {
    pub(super) fn statements(&mut self, count: Range<usize>) {
        for _ in 0..self.rng.usize(count) {
            if self.is_convergent && self.chance(30) {
                self.barrier();
            }
            while !self.try_statement() {}
        }
    }

    /// Writes a statement, unless the kind that it draws is not possible here.
    fn try_statement(&mut self) -> bool {
        match self.rng.u8(..50) {
            0..3 => self.declaration(),
            3..7 => {
                let assignment = self.assignment(2);
                self.line(format!("{assignment};"));
            }
            7..12 => self.access(),
            12..15 => self.early_exit(),
            15..20 if self.spend() => self.branch(),
            20..26 if self.has(Feature::Loops) && self.may_loop() && self.spend() => {
                self.repetition()
            }
            26 | 27 if self.has(Feature::Switch) && self.spend() => self.switch(),
            28..31 if self.has(Feature::Barriers) => self.barrier(),
            31 | 32 if self.has(Feature::Vectors) => self.vector_statement(),
            33 if self.has(Feature::Records) => self.record_statement(),
            34 if self.has(Feature::Arrays) => self.array_statement(),
            35 | 36 if self.has(Feature::Pointers) => self.pointer_statement(),
            37 | 38 if self.has(Feature::Helpers) => {
                let (ty, call) = (self.integer_type(), self.call());
                self.variable(ty, &call);
            }
            39..42 if self.has(Feature::Jumps) && self.spend() => self.jump(),
            42 if self.has(Feature::Unset) => self.unset(),
            43 | 44 => self.observe(),
            45 if self.has(Feature::Images) => self.paint(),
            46 if self.has(Feature::Barriers) => self.exchange(),
            47 => {
                let (test, operator) = (self.condition(1), self.pick(&["&&", "||", ","]));
                let assignment = self.assignment(1);
                self.line(format!("{test} {operator} ({assignment});"));
            }
            48 if self.has(Feature::StatementExpressions) && self.spend() => {
                let (name, value) = (self.name("v"), self.known());
                self.block(&format!("long {name} = ("), ");", |this| {
                    this.statements(1..3);
                    this.line(format!("{value};"));
                });
                self.declare(&name, Kind::Variable("long"));
            }
            _ => return false,
        }
        true
    }

    fn spend(&mut self) -> bool {
        let left = self.budget.checked_sub(1);
        self.budget = left.unwrap_or(0);
        left.is_some()
    }

    /// Declares a new variable, and returns its name.
    pub(super) fn variable(&mut self, ty: &'static str, value: &str) -> String {
        let (name, qualifier) = (
            self.name("v"),
            if self.chance(4) && ty != "bool" {
                "volatile "
            } else {
                ""
            },
        );
        self.line(format!("{qualifier}{ty} {name} = {value};"));
        self.declare(
            &name,
            if qualifier.is_empty() {
                Kind::Variable(ty)
            } else {
                Kind::Part
            },
        );
        name
    }

    fn declaration(&mut self) {
        let ty = self.integer_type();
        let value = if self.chance(20) {
            self.condition(1)
        } else {
            self.expression(2)
        };
        let outer = self.find(|kind| matches!(kind, Kind::Variable(_)));
        let own = &self.function.scope[self.function.block_start..];
        let is_free = |name: &String| {
            name.chars().all(char::is_alphanumeric) && !own.iter().any(|(text, _)| text == name)
        };
        match outer.map(|(name, _)| name).filter(is_free) {
            Some(name) if !value.contains(&name) || self.has(Feature::Unset) => {
                self.line(format!("{ty} {name} = {value};"));
                // Addresses of the hidden variable would now have another type.
                self.function.scope.iter_mut().for_each(|(text, kind)| {
                    if *kind == Kind::Phrase && text.contains(&format!("&{name}")) {
                        *text = "1".into();
                    }
                });
                self.declare(&name, Kind::Variable(ty));
            }
            _ if self.chance(15) => {
                let (name, test, other) = (self.name("v"), self.condition(1), self.leaf());
                self.line(format!("{ty} {name};"));
                self.line(format!(
                    "if ({test}) {name} = {value}; else {name} = {other};"
                ));
                self.declare(&name, Kind::Variable(ty));
            }
            _ => drop(self.variable(ty, &value)),
        }
    }

    fn branch(&mut self) {
        let test = self.condition(2);
        self.block(&format!("if ({test})"), "", Self::branch_body);
        if self.chance(40) {
            self.block("else", "", Self::branch_body);
        }
    }

    fn branch_body(&mut self) {
        if self.chance(40) {
            self.access();
        }
        self.statements(1..3);
        if self.chance(20) {
            let exit = self.exit();
            self.line(exit);
        }
    }

    fn early_exit(&mut self) {
        let (test, exit) = (self.condition(2), self.exit());
        self.line(format!("if ({test}) {exit}"));
    }

    fn exit(&mut self) -> String {
        if let Some(label) = self.function.label.clone().filter(|_| self.chance(60)) {
            return format!("goto {label};");
        }
        match self.rng.u8(..8) {
            0..3 if self.function.loops > 0 => "continue;".into(),
            0..7 if self.function.loops > 0 || self.function.in_switch => "break;".into(),
            _ if self.function.is_helper => format!("return {};", self.expression(1)),
            _ => "return;".into(),
        }
    }

    fn switch(&mut self) {
        let mut labels = [
            "case -1", "case 0", "case 1", "case 2", "case 3", "case 7", "case 255", "default",
        ];
        self.rng.shuffle(&mut labels);
        let (subject, count) = (self.phrase(1), self.rng.usize(1..5));
        let outer = mem::replace(&mut self.function.in_switch, true);
        self.block(&format!("switch ({subject})"), "", |this| {
            for label in &labels[..count] {
                let tail = if this.chance(60) { "break;" } else { "" };
                this.block(&format!("{label}:"), tail, |this| this.statements(0..3));
            }
        });
        self.function.in_switch = outer;
    }

    fn barrier(&mut self) {
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE)";
        match self.rng.u8(..6) {
            0 | 1 => {
                let test = self.condition(1);
                self.line(format!("if ({test}) {barrier};"));
            }
            2 if self.chance(30) => {
                let (test, operator) = (self.condition(1), self.pick(&["&&", "||"]));
                self.line(format!("{test} {operator} ({barrier}, 1);"));
            }
            _ => self.line(format!("{barrier};")),
        }
    }

    fn jump(&mut self) {
        let (name, test) = (self.name("v"), self.condition(1));
        match self.rng.u8(..6) {
            0 | 1 => {
                self.line(format!("if ({test}) goto after_{name};"));
                self.block("", &format!("after_{name}:;"), |this| this.statements(1..3));
            }
            2 | 3 if self.may_loop() => {
                let head = format!("uint {name} = 0; again_{name}:");
                let tail = format!("if ({test} && ++{name} < 4) goto again_{name};");
                self.block(&head, &tail, |this| this.statements(1..3));
            }
            4 => {
                let value = self.expression(1);
                let head = format!("switch ({value}) {{ case 0: if ({test}) case 1:");
                self.block(&head, "}", Self::access);
            }
            // Out of whatever the statements nest.
            _ => self.block("", &format!("after_{name}:;"), |this| {
                let outer = this.function.label.replace(format!("after_{name}"));
                this.statements(2..4);
                this.function.label = outer;
            }),
        }
    }

    fn unset(&mut self) {
        let (name, ty) = (self.name("v"), self.integer_type());
        let (test, value) = (self.condition(1), self.expression(1));
        if self.chance(60) {
            self.line(format!("{ty} {name};"));
            self.line(format!("if ({test}) {name} = {value};"));
            return self.declare(&name, Kind::Variable(ty));
        }
        let head = format!("switch ({value}) {{ case 0:; {ty} {name} = 5; case 1:");
        self.block(&head, "}", |this| {
            this.declare(&name, Kind::Variable(ty));
            this.access();
        });
    }
}
