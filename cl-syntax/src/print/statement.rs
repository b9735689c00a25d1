//! Writes the statements that a work-item runs on its own.

use super::function::{EXIT, Targets, Writer};
use super::group::jump_code;
use super::sanitizer::ALL_FENCES;
use crate::analysis::convergence::Exit;
use crate::body::tree::{Argument, Arm, Effect, Expr, Jump, Kind, Place, Root, Stmt, VarId};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;
use crate::model::unit::FunctionId;

/// Levels of braces past which a choice is written with jumps. Drivers limit how deep braces nest.
pub(super) const DEPTH: usize = 32;

impl Writer<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        statements
            .iter()
            .for_each(|statement| self.statement(statement));
    }

    pub(super) fn statement(&mut self, statement: &Stmt) {
        self.sanitize(statement);
        match statement {
            Stmt::Block(inner) => self.statements(inner),
            Stmt::Declare(id, clearing) => {
                let variable = &self.function[*id];
                // The sanitizer compares padding too, when it looks at what is written.
                let is_needed = self.printer.sanitizing().is_some()
                    || clearing.is_none_or(|site| self.printer.guards.is_open(site));
                if variable.space == AddressSpace::Private && is_needed {
                    let zero = Expr::new(Kind::Zero, variable.ty.clone(), crate::Span::default());
                    self.store(&self.function.place(*id, zero.span), &zero);
                }
            }
            Stmt::Let(id, value) => self.store(&self.function.place(*id, value.span), value),
            Stmt::Store(place, value) => self.store(place, value),
            Stmt::Load(id, place) => self.load(*id, place),
            Stmt::Check(check) => self.check(check),
            Stmt::Effect(effect) => {
                let call = self.effect(effect);
                self.keep(effect.result, call, self.is_unsure(effect));
            }
            Stmt::Call(result, callee, arguments) => {
                let call = self.call(*callee, arguments);
                self.keep(*result, call, false);
                self.mark_result(statement);
                if self.printer.faults(statement) && !self.is_wary || self.calls_watcher(statement)
                {
                    let leave = self.leave();
                    self.line(format!("if (k_c->dead) {leave}"));
                }
            }
            Stmt::If(test, then, otherwise) => self.choice(test, then, otherwise),
            Stmt::Loop(each) => self.repetition(each),
            Stmt::Switch(subject, arms) => self.switch(subject, arms),
            Stmt::Jump(jump, _) => self.jump(*jump),
            Stmt::Return(value, _) => {
                if let Some(value) = value {
                    let value = self.expr(value);
                    self.line(format!("k_result = {value};"));
                }
                self.exit(Exit::Return);
            }
            Stmt::Label(label) => {
                self.line(format!("k_g{}:;", label.0));
                if self.printer.is_watched() {
                    self.watch();
                }
            }
        }
    }

    /// Whether a call may give up because another work-item has faulted.
    fn calls_watcher(&self, statement: &Stmt) -> bool {
        let is_steady = matches!(statement, Stmt::Call(_, callee, ..) if self.printer.plan.is_steady[self.printer.body.position(*callee)]);
        self.printer.is_watched() && !is_steady
    }

    fn store(&mut self, place: &Place, value: &Expr) {
        let is_volatile = place.is_volatile && self.is_shared(place);
        if !(value.ty.is_aggregate() && matches!(value.kind, Kind::Zero | Kind::Aggregate(_))) {
            let value = self.expr(value);
            let statement = match self.is_shared(place) && !place.lanes.is_empty() {
                true => self.write_lanes(place, &value, is_volatile),
                false => self.write(place, value, is_volatile),
            };
            return self.line(statement);
        }
        // A compiler copies a constant where it would store a compound literal part by part.
        let (ty, literal) = (
            self.value_type(&value.ty),
            self.printer.definitions.initializer(value),
        );
        let statement = self.write(place, "k_literal".into(), is_volatile);
        self.line(format!(
            "{{ const {ty} k_literal = {literal}; {statement} }}"
        ));
    }

    /// Whether other work-items may be able to write a place.
    fn is_shared(&self, place: &Place) -> bool {
        let space = match (&place.root, place.pointer().map(|pointer| &pointer.ty)) {
            (_, Some(&Ty::Pointer(space))) => self.printer.body.space(space),
            (Root::Variable(id), _) => self.function[*id].space,
            (Root::Global(global), _) => global.variable.space,
            _ => AddressSpace::Generic,
        };
        !matches!(space, AddressSpace::Private | AddressSpace::Constant)
    }

    fn decides(&self, id: VarId) -> bool {
        self.printer
            .deciding
            .has(self.printer.body, self.position, id)
    }

    /// Whether this launch can write a place that work-items share.
    fn can_change(&self, place: &Place) -> bool {
        let (printer, pointers) = (&*self.printer, &self.printer.kernel.pointers);
        let objects = pointers.of_place(printer.body, self.position, place);
        let is_written = |number| pointers.writes.contains_key(number);
        printer.target.has_aliases || objects.iter().any(is_written)
    }

    /// Whether the driver may load a place again after a barrier, when it holds something else.
    pub(super) fn is_loaded_late(&self, place: &Place) -> bool {
        let can_change = || match place.root {
            _ if self.is_shared(place) => self.can_change(place),
            Root::Variable(id) => self.is_in_memory(id) || self.function[id].ty.is_aggregate(),
            Root::Pointer(_) => true,
            Root::Global(_) => false,
        };
        self.printer.target.loads_late && self.printer.plan.has_barriers() && can_change()
    }

    /// A load that decides, from memory that this launch can write, is made so that the compiler
    /// cannot repeat it.
    pub(super) fn load(&mut self, id: VarId, place: &Place) {
        let may_race = || place.is_volatile || (self.decides(id) && self.can_change(place));
        let is_pinned = (self.is_shared(place) && may_race()) || self.is_loaded_late(place);
        let is_call = matches!(&place.root, Root::Pointer(pointee) if pointee.packing.is_some());
        let value = self.read(place, is_pinned);
        self.assign_once(id, value, is_pinned && is_call);
    }

    /// Gives a variable a value, which is kept in memory on the way if it `is_pinned`.
    pub(super) fn assign_once(&mut self, id: VarId, value: String, is_pinned: bool) {
        if !is_pinned {
            return self.assign(id, value);
        }
        let ty = self.value_type(&self.function[id].ty);
        let copy = self.nested(|writer| {
            writer.line(format!("volatile {ty} k_pinned = {value};"));
            writer.assign(id, "k_pinned".into());
        });
        self.braced("", &copy);
    }

    fn keep(&mut self, result: Option<VarId>, call: String, is_pinned: bool) {
        match result {
            Some(id) => self.assign_once(id, call, is_pinned),
            None => self.line(call + ";"),
        }
    }

    /// The call of a built-in that has an effect.
    pub(super) fn effect(&mut self, effect: &Effect) -> String {
        let mut arguments: Vec<String> = (effect.arguments.iter())
            .map(|argument| match argument {
                Argument::Value(value) => self.expr(value),
                Argument::LocalId(id, axis) => {
                    format!(
                        "(size_t)min((ulong){}, (ulong)get_local_size({axis}) - 1)",
                        self.expr(id)
                    )
                }
                Argument::Text(text) => text.clone(),
                Argument::Output(id) => format!("&k_v{}", id.0),
                Argument::Atomic { place, pointee, .. } => {
                    self.cast_address(place, &format!("volatile {pointee}"))
                }
            })
            .collect();
        if self.printer.sanitizing().is_some() && effect.orders().is_some() {
            arguments[0] += ALL_FENCES;
        }
        format!("{}({})", effect.name, arguments.join(", "))
    }

    /// Whether a result that decides may be undefined, or come from an image that the launch writes.
    pub(super) fn is_unsure(&self, effect: &Effect) -> bool {
        let is_unsure = match effect.arguments.first() {
            Some(Argument::Value(Expr {
                ty: Ty::Image(_, access),
                ..
            })) => *access != crate::Access::ReadOnly,
            _ => effect.party == crate::body::tree::Party::SubGroup,
        };
        is_unsure && effect.result.is_some_and(|id| self.decides(id))
    }

    /// The call of a function of the source.
    pub(super) fn call(&mut self, callee: FunctionId, arguments: &[Expr]) -> String {
        let mut call = format!("k_f{}(k_c", self.printer.body.position(callee));
        for argument in arguments {
            call = format!("{call}, {}", self.expr(argument));
            if matches!(argument.ty, Ty::Image(..) | Ty::Sampler) {
                call = format!("{call}, {}", self.format_of(argument));
            }
        }
        call + ")"
    }

    fn choice(&mut self, test: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        if self.depth > DEPTH {
            let (second, end, test) = (self.new_label(), self.new_label(), self.expr(test));
            let skip = self.goto(second);
            self.line(format!("if (!{test}) {skip}"));
            self.statements(then);
            let done = self.goto(end);
            self.line(done);
            self.place_label(second);
            self.statements(otherwise);
            return self.place_label(end);
        }
        let arms = [then, otherwise].map(|arm| self.nested(|writer| writer.statements(arm)));
        self.if_else(test, &arms);
    }

    pub(super) fn if_else(&mut self, test: &Expr, [then, otherwise]: &[String; 2]) {
        if !then.is_empty() || !otherwise.is_empty() {
            let test = self.condition(test);
            self.braced(&format!("if ({test})"), then);
        }
        if !otherwise.is_empty() {
            self.braced("else", otherwise);
        }
    }

    /// Runs `write` with other targets for jumps.
    pub(super) fn with_targets(
        &mut self,
        targets: Targets,
        write: impl FnOnce(&mut Self),
    ) -> String {
        let outer = std::mem::replace(&mut self.targets, targets);
        let text = self.nested(write);
        self.targets = outer;
        text
    }

    /// The label of an arm of a `switch` on a value of type `ty`.
    pub(super) fn case(&mut self, value: Option<i128>, ty: &Ty) {
        let value = value
            .zip(ty.integer())
            .map(|(value, scalar)| super::types::integer(value, scalar));
        self.line(value.map_or("default:;".into(), |value| format!("case {value}:;")));
    }

    fn switch(&mut self, subject: &Expr, arms: &[Arm]) {
        let targets = Targets {
            breaks_within: true,
            ..self.targets
        };
        let inner = self.with_targets(targets, |writer| {
            for arm in arms {
                writer.case(arm.value, &subject.ty);
                writer.statements(&arm.body);
            }
            if arms.iter().all(|arm| arm.value.is_some()) {
                writer.case(None, &subject.ty);
            }
        });
        self.switch_on(subject, &inner);
    }

    pub(super) fn switch_on(&mut self, subject: &Expr, cases: &str) {
        let head = format!(
            "switch (({}){})",
            self.value_type(&subject.ty),
            self.expr(subject)
        );
        self.braced(&head, cases);
    }

    fn jump(&mut self, jump: Jump) {
        match (jump, self.targets.step) {
            (Jump::Break, _) if self.targets.breaks_within => self.line("break;"),
            (Jump::Break, _) => self.exit(Exit::Break),
            (Jump::Continue, Some(step)) => {
                let statement = self.goto(step);
                self.line(statement);
            }
            (Jump::Continue, _) => self.exit(Exit::Continue),
            (Jump::Goto(label), _) if self.far_labels.contains(&label) => {
                self.exit(Exit::Goto(label))
            }
            (Jump::Goto(label), _) => self.line(format!("goto k_g{};", label.0)),
        }
    }

    /// Leaves the function, or else the leaf, noting where to.
    fn exit(&mut self, exit: Exit) {
        if self.targets.leaf.is_some() {
            self.line(format!("k_jump = {};", jump_code(exit)));
        }
        let statement = self.goto(self.targets.leaf.unwrap_or(EXIT));
        self.line(statement);
    }
}
