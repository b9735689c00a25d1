//! What values depend on, as a graph. It tells which assumptions a proof rests on.
//!
//! A signed sum is taken to be exact, on the *assumption* that it does not wrap. That must be shown
//! only if the sum can reach a branch or a check. Any other is printed wrapping, and costs nothing.

/// The index of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dependence(u32);

impl Dependence {
    /// That of a value which rests on no assumption.
    pub const NONE: Dependence = Dependence(0);
}

#[derive(Clone, Copy)]
enum Source {
    Nothing,
    Both(Dependence, Dependence),
    /// The index of an obligation.
    Assumption(usize),
}

pub(super) struct Dependences {
    sources: Vec<Source>,
    demanded: Vec<Dependence>,
}

impl Dependences {
    pub fn new() -> Dependences {
        Dependences {
            sources: vec![Source::Nothing],
            demanded: Vec::new(),
        }
    }

    fn push(&mut self, source: Source) -> Dependence {
        self.sources.push(source);
        Dependence(self.sources.len() as u32 - 1)
    }

    pub fn join(&mut self, a: Dependence, b: Dependence) -> Dependence {
        if b.0 == 0 || a.0 == b.0 {
            a
        } else if a.0 == 0 {
            b
        } else {
            self.push(Source::Both(a, b))
        }
    }

    /// The same dependence under a new name, which tells that a variable has been assigned.
    pub fn renew(&mut self, dependence: Dependence) -> Dependence {
        self.push(Source::Both(dependence, dependence))
    }

    /// Adds to a [renewed](Self::renew) dependence what comes round a loop.
    pub fn feed(&mut self, renewed: Dependence, from: Dependence) {
        if let Source::Both(_, second) = &mut self.sources[renewed.0 as usize] {
            *second = from;
        }
    }

    pub fn assumption(&mut self, obligation: usize) -> Dependence {
        self.push(Source::Assumption(obligation))
    }

    /// Notes that a value decides a branch or a check.
    pub fn demand(&mut self, dependence: Dependence) {
        self.demanded.push(dependence);
    }

    /// The assumptions that reach a branch or a check.
    pub fn demanded_assumptions(mut self) -> Vec<usize> {
        let (mut seen, mut assumptions) = (vec![false; self.sources.len()], Vec::new());
        while let Some(dependence) = self.demanded.pop() {
            if std::mem::replace(&mut seen[dependence.0 as usize], true) {
                continue;
            }
            match self.sources[dependence.0 as usize] {
                Source::Nothing => {}
                Source::Both(a, b) => self.demanded.extend([a, b]),
                Source::Assumption(obligation) => assumptions.push(obligation),
            }
        }
        assumptions
    }
}
