//! Conditions on terms, and the paths that gather them along a path.
//!
//! A condition is only ever used as something that is *implied*: by taking a branch, or by
//! reaching a point. [`Cond::TRUE`] is therefore always right, and is what a test of floats gives
//! for both of its outcomes.

use super::term::{Node, Term, Terms};
use crate::analysis::domain::interval::Interval;

/// The index of a [`Claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cond(u32);

impl Cond {
    pub const TRUE: Cond = Cond(0);
    pub const FALSE: Cond = Cond(1);
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Claim {
    True,
    False,
    Natural(Term),
    NonZero(Term),
    And(Cond, Cond),
    Or(Cond, Cond),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CondInfo {
    pub claim: Claim,
    /// As in [`Info`](super::term::Info), over all of its terms.
    pub symbols: u128,
    pub newest: Term,
    depth: u16,
}

/// A condition that nests deeper than this says nothing.
const DEPTH: u16 = 400;

/// What each outcome of a test implies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fork {
    pub yes: Cond,
    pub no: Cond,
}

impl Fork {
    pub const UNKNOWN: Fork = Fork {
        yes: Cond::TRUE,
        no: Cond::TRUE,
    };

    pub fn negated(self) -> Fork {
        Fork {
            yes: self.no,
            no: self.yes,
        }
    }
}

/// The conditions that hold at a point, as a path in a tree. A path is later than its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PathCondition(u32);

impl PathCondition {
    /// The start of the kernel.
    pub const ROOT: PathCondition = PathCondition(0);
    /// A point that nothing reaches.
    pub const DEAD: PathCondition = PathCondition(1);
}

pub(crate) struct Logic {
    conds: Vec<CondInfo>,
    paths: Vec<(PathCondition, Cond)>,
}

impl std::ops::Index<Cond> for Logic {
    type Output = CondInfo;

    fn index(&self, cond: Cond) -> &CondInfo {
        &self.conds.as_slice()[cond.0 as usize]
    }
}

impl Logic {
    pub fn new() -> Logic {
        let mut logic = Logic {
            conds: Vec::new(),
            paths: vec![
                (PathCondition::ROOT, Cond::TRUE),
                (PathCondition::ROOT, Cond::FALSE),
            ],
        };
        logic.push(Claim::True, 0, Term::ZERO, 0);
        logic.push(Claim::False, 0, Term::ZERO, 0);
        logic
    }

    fn push(&mut self, claim: Claim, symbols: u128, newest: Term, depth: u16) -> Cond {
        self.conds.push(CondInfo {
            claim,
            symbols,
            newest,
            depth,
        });
        Cond(self.conds.len() as u32 - 1)
    }

    fn connect(&mut self, claim: Claim, a: Cond, b: Cond) -> Cond {
        let (a, b) = (self[a], self[b]);
        match a.depth.max(b.depth) {
            DEPTH.. => Cond::TRUE,
            depth => self.push(
                claim,
                a.symbols | b.symbols,
                a.newest.max(b.newest),
                depth + 1,
            ),
        }
    }

    pub fn and(&mut self, a: Cond, b: Cond) -> Cond {
        match (a, b) {
            (Cond::FALSE, _) | (_, Cond::TRUE) => a,
            (_, Cond::FALSE) | (Cond::TRUE, _) => b,
            _ if a == b => a,
            _ => self.connect(Claim::And(a, b), a, b),
        }
    }

    pub fn or(&mut self, a: Cond, b: Cond) -> Cond {
        match (a, b) {
            (Cond::TRUE, _) | (_, Cond::FALSE) => a,
            (_, Cond::TRUE) | (Cond::FALSE, _) => b,
            _ if a == b => a,
            _ => self.connect(Claim::Or(a, b), a, b),
        }
    }

    /// The test that both of two tests pass.
    pub fn both(&mut self, a: Fork, b: Fork) -> Fork {
        Fork {
            yes: self.and(a.yes, b.yes),
            no: self.or(a.no, b.no),
        }
    }

    pub fn either(&mut self, a: Fork, b: Fork) -> Fork {
        self.both(a.negated(), b.negated()).negated()
    }

    /// Some of the conditions whose conjunction is `cond`, in order: all, unless they are many.
    pub fn conjuncts(&self, cond: Cond) -> Vec<Cond> {
        let (mut pending, mut found) = (vec![cond], Vec::new());
        while let Some(cond) = pending.pop().filter(|_| found.len() < 64) {
            match self[cond].claim {
                Claim::And(a, b) => pending.extend([b, a]),
                Claim::True => {}
                _ => found.push(cond),
            }
        }
        found
    }

    pub fn assume(&mut self, path: PathCondition, cond: Cond) -> PathCondition {
        match self[cond].claim {
            Claim::True => path,
            Claim::False => PathCondition::DEAD,
            _ if path == PathCondition::DEAD => path,
            Claim::And(..) => {
                let conjuncts = self.conjuncts(cond).into_iter();
                conjuncts.fold(path, |path, cond| self.assume(path, cond))
            }
            _ => {
                self.paths.push((path, cond));
                PathCondition(self.paths.len() as u32 - 1)
            }
        }
    }

    /// The last condition of a path other than the root, and the path before it.
    pub fn last(&self, path: PathCondition) -> (PathCondition, Cond) {
        self.paths[path.0 as usize]
    }

    /// The latest path that both extend.
    pub fn common(&self, mut a: PathCondition, mut b: PathCondition) -> PathCondition {
        while a != b {
            (a, b) = (a.min(b), self.last(a.max(b)).0);
        }
        a
    }

    /// What `path` adds to `earlier`, or to the latest path that both extend.
    pub fn since(&mut self, earlier: PathCondition, mut path: PathCondition) -> Cond {
        if path == PathCondition::DEAD {
            return Cond::FALSE;
        }
        let (common, mut all) = (self.common(earlier, path), Cond::TRUE);
        while path != common {
            let (parent, cond) = self.last(path);
            (path, all) = (parent, self.and(cond, all));
        }
        all
    }
}

impl Terms {
    /// `term >= 0`
    pub fn natural(&mut self, term: Term) -> Cond {
        let range = self[term].range;
        if range.low >= 0 || range.high < 0 {
            return if range.low >= 0 {
                Cond::TRUE
            } else {
                Cond::FALSE
            };
        }
        self.claim(term, 0, &|value| value >= 0)
    }

    /// `term != 0`
    pub fn non_zero(&mut self, term: Term) -> Cond {
        match self[term].range {
            Interval::ZERO => Cond::FALSE,
            range if !Interval::ZERO.within(range) => Cond::TRUE,
            _ => self.claim(term, 1, &|value| value != 0),
        }
    }

    /// The claim numbered `kind` about `term`, with its coefficients in lowest terms.
    fn claim(&mut self, term: Term, kind: usize, test: &dyn Fn(i128) -> bool) -> Cond {
        if let Some(cond) = self[term].conds[kind] {
            return cond;
        }
        let mut form = self.form(term);
        let divisor = form.divisor();
        let cond = if divisor > 1 && kind == 1 && form.constant % divisor != 0 {
            Cond::TRUE
        } else if divisor > 1 {
            form.constant = form.constant.div_euclid(divisor);
            form.parts.iter_mut().for_each(|part| part.1 /= divisor);
            let term = self.sum(form);
            [Terms::natural, Terms::non_zero][kind](self, term)
        } else {
            let claim = [Claim::Natural, Claim::NonZero][kind](term);
            let (symbols, newest) = (self[term].symbols, self[term].newest);
            let own = self.logic.push(claim, symbols, newest, 0);
            // A stored truth value stands for the test that it came from.
            let source = match form.parts[..] {
                [(part, sign)] => {
                    self.outcomes(part, &|value| test(sign * value + form.constant), 4)
                }
                _ => None,
            };
            source.map_or(own, |source| self.logic.and(source, own))
        };
        *self[term].conds[kind].insert(cond)
    }

    /// What it implies that `term` passes `test`, if it selects among constants.
    fn outcomes(&mut self, term: Term, test: &dyn Fn(i128) -> bool, depth: u8) -> Option<Cond> {
        match self[term].node {
            Node::Constant(value) => Some(if test(value) { Cond::TRUE } else { Cond::FALSE }),
            Node::Select(arms) if depth > 0 => {
                let mut any = Cond::FALSE;
                for (cond, arm) in arms {
                    let passes = self.outcomes(arm, test, depth - 1)?;
                    let both = self.logic.and(cond, passes);
                    any = self.logic.or(any, both);
                }
                Some(any)
            }
            _ => None,
        }
    }

    /// `a >= b`
    pub fn at_least(&mut self, a: Term, b: Term) -> Fork {
        let difference = self.sub(a, b);
        let minus_one = self.constant(-1);
        let opposite = self.sub(minus_one, difference);
        Fork {
            yes: self.natural(difference),
            no: self.natural(opposite),
        }
    }

    /// `a == b`
    pub fn equal(&mut self, a: Term, b: Term) -> Fork {
        let (difference, opposite) = (self.sub(a, b), self.sub(b, a));
        let (above, below) = (self.natural(difference), self.natural(opposite));
        Fork {
            yes: self.logic.and(above, below),
            no: self.non_zero(difference),
        }
    }
}
