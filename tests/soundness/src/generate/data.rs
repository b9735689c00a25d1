//! Vectors, records, arrays and pointers: the ways to hold an integer other than by its name.

use super::{Feature, Generator, Kind};

impl Generator {
    /// Declares the arrays that only the kernel's outermost block can have.
    pub(super) fn kernel_scope_data(&mut self) {
        if self.maybe(Feature::Arrays, 50) {
            let (ty, length) = (self.element_type(), self.rng.usize(2..9));
            self.line(format!("local {ty} tile[{length}];"));
            self.line(format!(
                "for (int i = MEMBER; i < {length}; i += MEMBERS) tile[i] = i; \
                 barrier(CLK_LOCAL_MEM_FENCE);"
            ));
            self.declare("tile", Kind::Array(length));
        }
        if self.maybe(Feature::Arrays, 50) {
            let (ty, count) = (self.element_type(), self.rng.usize(1..=4));
            let values: Vec<_> = (0..count).map(|_| self.constant()).collect();
            self.preamble += &format!("constant {ty} table[4] = {{{}}};\n", values.join(", "));
            let index = self.fitted(4);
            self.declare(&format!("table[{index}]"), Kind::Fixed);
        }
    }

    pub(super) fn element(&mut self) -> Option<String> {
        let (array, Kind::Array(length)) = self.find(|kind| matches!(kind, Kind::Array(_)))? else {
            return None;
        };
        Some(format!("{array}[{}]", self.fitted(length)))
    }

    pub(super) fn array_statement(&mut self) {
        if let Some(element) = self.element().filter(|_| self.chance(65)) {
            let value = self.expression(1);
            return self.line(format!("{element} = {value};"));
        }
        let (name, ty, length) = (self.name("t"), self.element_type(), self.rng.usize(2..7));
        let [a, b] = self.operands(1);
        let array = match self.rng.u8(..6) {
            0 => {
                self.line(format!("{ty} {name}[2][{length}] = {{{{{a}}}, {{{b}}}}};"));
                format!("{name}[{}]", self.fitted(2))
            }
            form => {
                let qualifier = if form == 1 { "volatile " } else { "" };
                let designator = if form == 2 {
                    format!("[{}] = ", length - 1)
                } else {
                    String::new()
                };
                self.line(format!(
                    "{qualifier}{ty} {name}[{length}] = {{{a}, {designator}{b}}};"
                ));
                name
            }
        };
        self.declare(&array, Kind::Array(length));
        let index = self.rng.usize(..length);
        self.declare(&format!("{array}[{index}]"), Kind::Part);
    }

    pub(super) fn vector_type(&mut self) -> (&'static str, usize) {
        (self.element_type(), self.pick(&[2, 2, 3, 4, 4]))
    }

    pub(super) fn declare_vector(&mut self, name: &str, ty: &'static str, lanes: usize) {
        self.declare(name, Kind::Vector(ty, lanes));
        for lane in &self.lanes(lanes)[..2] {
            self.declare(&format!("{name}.{lane}"), Kind::Part);
        }
    }

    /// The names of a vector's lanes, in any order.
    fn lanes(&mut self, count: usize) -> Vec<&'static str> {
        let mut lanes = ["x", "y", "z", "w"][..count].to_vec();
        self.rng.shuffle(&mut lanes);
        lanes
    }

    fn find_vector(&mut self) -> Option<(String, &'static str, usize)> {
        match self.find(|kind| matches!(kind, Kind::Vector(..)))? {
            (name, Kind::Vector(ty, lanes)) => Some((name, ty, lanes)),
            _ => None,
        }
    }

    pub(super) fn subscript(&mut self) -> Option<String> {
        let (name, _, lanes) = self.find_vector()?;
        let place = format!("{name}[{}]", self.fitted(lanes));
        if self.chance(30) {
            self.declare(&place, Kind::Part);
        }
        Some(place)
    }

    fn vector(&mut self, ty: &'static str, lanes: usize, depth: usize) -> String {
        if depth == 0 {
            return self.plain_vector(ty, lanes);
        }
        let [a, b, c] = [(); 3].map(|()| self.vector(ty, lanes, depth - 1));
        let signed = format!("{}{lanes}", ty.trim_start_matches('u'));
        let mask = format!("({c} {} {a})", self.comparison());
        match self.rng.u8(..14) {
            0..3 => format!(
                "({a} {} {b})",
                self.pick(&["+", "-", "*", "&", "|", "^", "<<", ">>"])
            ),
            3 => format!(
                "({a} {} {})",
                self.pick(&["+", "*", "<<", ">>"]),
                self.cast(ty, 0)
            ),
            // The reference sees no zero among a vector's divisors.
            12 => format!(
                "({a} {} (({b} & ({ty})15) | ({ty})1))",
                self.pick(&["/", "%"])
            ),
            4 => format!("({}{a})", self.pick(&["-", "~"])),
            5 => format!(
                "{}({a}, {b})",
                self.pick(&["min", "max", "add_sat", "sub_sat"])
            ),
            6 => format!("clamp({a}, {b}, {c})"),
            7 => format!("select({a}, {b}, {})", self.pick(&[&mask, &c])),
            8 => format!(
                "({} ? {a} : {b})",
                self.pick(&[mask, format!("as_{signed}({c})")])
            ),
            9 => {
                let truth = self.pick(&[
                    mask,
                    format!("!{a}"),
                    format!("{a} && {b}"),
                    format!("{a} || {b}"),
                ]);
                format!("as_{ty}{lanes}({truth})")
            }
            10 => format!("({} ? {a} : {b})", self.condition(0)),
            11 => format!("{a}.{}", self.lanes(lanes).concat()),
            _ => a,
        }
    }

    /// A literal, or lanes of a vector in scope.
    fn plain_vector(&mut self, ty: &'static str, lanes: usize) -> String {
        if let Some((name, own_ty, own_lanes)) = self.find_vector().filter(|_| self.chance(60)) {
            let swizzle: String = (0..lanes).map(|_| self.lanes(own_lanes)[0]).collect();
            let source = match (own_lanes, lanes) {
                (4, 2) if self.chance(50) => {
                    format!("{name}.{}", self.pick(&["lo", "hi", "even", "odd", "s31"]))
                }
                _ if own_lanes == lanes && self.chance(70) => name,
                _ => format!("{name}.{swizzle}"),
            };
            return match own_ty == ty {
                true => source,
                false => format!("convert_{ty}{lanes}{}({source})", self.pick(&["", "_sat"])),
            };
        }
        let parts: Vec<_> = match self.rng.u8(..5) {
            0 => vec![self.cast(ty, 0)],
            1 if lanes > 2 => {
                let pair = self.plain_vector(ty, 2);
                let mut parts: Vec<_> = (2..lanes).map(|_| self.cast(ty, 0)).collect();
                parts.insert(self.rng.usize(..=parts.len()), pair);
                parts
            }
            _ => (0..lanes).map(|_| self.cast(ty, 0)).collect(),
        };
        format!("(({ty}{lanes})({}))", parts.join(", "))
    }

    pub(super) fn vector_condition(&mut self) -> String {
        let (ty, lanes) = match self.find_vector() {
            Some((_, ty, lanes)) => (ty, lanes),
            None => self.vector_type(),
        };
        let comparison = |this: &mut Self| {
            let [a, b] = [(); 2].map(|()| this.plain_vector(ty, lanes));
            format!("({a} {} {b})", this.comparison())
        };
        let mask = match self.rng.u8(..6) {
            0 => format!(
                "{} {} {}",
                comparison(self),
                self.pick(&["&", "|", "&&", "||"]),
                comparison(self)
            ),
            1 => format!("{}{}", self.pick(&["!", "~", "-"]), comparison(self)),
            _ => comparison(self),
        };
        format!("{}({mask})", self.pick(&["any", "all"]))
    }

    pub(super) fn vector_statement(&mut self) {
        if let Some((name, ty, lanes)) = self.find_vector().filter(|_| self.chance(55)) {
            let count = self.rng.usize(2..=lanes);
            let (swizzle, value) = (
                self.lanes(lanes)[..count].concat(),
                self.vector(ty, count, 1),
            );
            let target = if count == lanes && self.chance(50) {
                name
            } else {
                format!("{name}.{swizzle}")
            };
            let operator = self.pick(&["", "", "+", "-", ">>"]);
            return self.line(format!("{target} {operator}= {value};"));
        }
        let (name, (ty, lanes), depth) = (self.name("w"), self.vector_type(), self.rng.usize(..3));
        let value = self.vector(ty, lanes, depth);
        self.line(format!("{ty}{lanes} {name} = {value};"));
        self.declare_vector(&name, ty, lanes);
    }

    pub(super) fn declare_record(&mut self, name: &str) {
        self.declare(name, Kind::Record);
        self.declare(&format!("{name}.c"), Kind::Array(2));
        let mut fields = [
            ("a", Kind::Variable("int")),
            ("b", Kind::Variable("uchar")),
            ("c[1]", Kind::Variable("short")),
            ("d", Kind::Variable("uint")),
        ];
        self.rng.shuffle(&mut fields);
        for (field, kind) in &fields[..3] {
            self.declare(&format!("{name}.{field}"), *kind);
        }
    }

    pub(super) fn record_statement(&mut self) {
        let (name, [a, b, c]) = (self.name("r"), self.operands(1));
        let [one, other] = [(); 2].map(|()| self.find(|kind| kind == Kind::Record));
        let value = match (self.rng.u8(..8), one.zip(other)) {
            (0 | 1, Some(((one, _), (other, _)))) => return self.line(format!("{one} = {other};")),
            (2, Some(((one, _), (other, _)))) => format!("{} ? {one} : {other}", self.condition(1)),
            (3, _) => format!("{{.d = {a}, .a = {b}}}"),
            (4, _) => format!("{{{a}, {b}, {c}, 9, 3}}"),
            (5 | 6, _) => {
                self.line(format!("Pun {name} = {{{a}}};"));
                for _ in 0..3 {
                    let member = self.pick(&["whole", "sign", "parts[0]", "parts[1]", "bytes[1]"]);
                    self.declare(&format!("{name}.{member}"), Kind::Part);
                }
                return;
            }
            _ => format!("{{{a}, {b}, {{1, {c}}}}}"),
        };
        self.line(format!("Record {name} = {value};"));
        self.declare_record(&name);
    }

    pub(super) fn declare_pointer(&mut self, name: &str, ty: &'static str) {
        self.declare(name, Kind::Pointer(ty));
        self.declare(&format!("(*{name})"), Kind::Variable(ty));
    }

    pub(super) fn pointer_statement(&mut self) {
        let Some((target, Kind::Variable(ty))) =
            self.find(|kind| matches!(kind, Kind::Variable(_)))
        else {
            unreachable!("every function has arguments");
        };
        let other = self.find(|kind| kind == Kind::Variable(ty));
        let address = match other.filter(|_| self.chance(25)) {
            Some((other, _)) => format!("({} ? &{target} : &{other})", self.condition(1)),
            None => format!("&{target}"),
        };
        let (name, pointer) = (self.name("q"), self.find(|kind| kind == Kind::Pointer(ty)));
        match (self.rng.u8(..8), pointer) {
            (0 | 1, Some((pointer, _))) => self.line(format!("{pointer} = {address};")),
            (2, Some((pointer, _))) => {
                self.line(format!("{ty} **{name} = &{pointer};"));
                self.line(format!("*{name} = {address};"));
            }
            (3, _) if ty != "bool" => {
                let (byte, value) = (self.pick(&[0, 0, 0, 1]), self.leaf());
                self.line(format!("((uchar *){address})[{byte}] = {value};"));
                self.declare(&target, Kind::Phrase);
            }
            (4, _) if ty == "int" => {
                let value = self.leaf();
                self.line(format!("frexp((float){value}, {address});"));
                self.declare(&target, Kind::Phrase);
            }
            _ => {
                self.line(format!("{ty} *{name} = {address};"));
                self.declare(&target, Kind::Phrase);
                self.declare_pointer(&name, ty);
            }
        }
    }
}
