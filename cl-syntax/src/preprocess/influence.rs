//! Finds the `param`s that may change more than the bodies of functions.

use std::collections::BTreeSet;

use crate::lex::token::{Origin, TokenRange};
use crate::model::unit::{DependencyKind, Unit};

impl Unit {
    /// The `param`s, by index, that may change a declaration. Those in one set may do so only together.
    pub fn declaring_params(&self) -> BTreeSet<BTreeSet<usize>> {
        let bodies: Vec<TokenRange> = self.functions.iter().filter_map(|it| it.body).collect();
        // A position is before its token, so that of a body's `{` is outside.
        let is_in_body = |position: usize| {
            let body = bodies.get(bodies.partition_point(|body| body.end <= position));
            body.is_some_and(|body| body.start < position)
        };
        let mut sets = BTreeSet::new();
        for (position, token) in self.tokens.iter().enumerate() {
            if let (Origin::Param(index), false) = (token.origin, is_in_body(position)) {
                sets.insert(BTreeSet::from([index.into()]));
            }
        }
        let mut tested: Vec<BTreeSet<usize>> = Vec::new();
        for conditional in &self.conditionals {
            let own = conditional
                .depends
                .iter()
                .filter_map(|name| match name.kind {
                    DependencyKind::Param(index) => Some(usize::from(index)),
                    _ => None,
                });
            let inherited = conditional
                .inherits
                .iter()
                .filter_map(|&other| tested.get(other));
            let params: BTreeSet<_> = own.chain(inherited.flatten().copied()).collect();
            let stays_in_body = is_in_body(conditional.tokens.start)
                && conditional.macros.is_empty()
                && !conditional.is_opaque;
            if !stays_in_body && !params.is_empty() {
                sets.insert(params.clone());
            }
            tested.push(params);
        }
        sets
    }
}
