//! Picks the `#define`s and enumerators that become Rust constants.
//!
//! A value that depends on a generic, a `param`, the device or the compiler is left out: no one
//! constant is right. The driver confirms the others.

use std::collections::HashMap;

use cl_syntax::{Number, Scalar, Unit};

use super::kernels::Reading;
use crate::model::Constant;
use crate::names::Namespace;
use crate::variants::Variant;

struct Candidate<'a> {
    name: &'a str,
    comment: &'a str,
    value: Number,
    ty: Scalar,
    owner: Option<usize>,
}

impl Candidate<'_> {
    /// What must be equal in every variant. A NaN is equal to itself here.
    fn identity(&self) -> (i128, Scalar, Option<usize>) {
        let bits = match self.value {
            Number::Int(value) => value,
            Number::Float(value) => value.to_bits().into(),
        };
        (bits, self.ty, self.owner)
    }
}

pub fn collect(variants: &[Variant], readings: &[Reading], scope: &mut Namespace) -> Vec<Constant> {
    let mut all = variants
        .iter()
        .zip(readings)
        .map(|(variant, reading)| candidates(&variant.unit, reading));
    let mut kept = all.next().unwrap_or_default();
    for others in all {
        let others: HashMap<_, _> = others
            .iter()
            .map(|other| (other.name, other.identity()))
            .collect();
        kept.retain(|candidate| others.get(candidate.name) == Some(&candidate.identity()));
    }
    let names = scope.claim_all(
        &kept
            .iter()
            .map(|candidate| candidate.name)
            .collect::<Vec<_>>(),
    );
    let constant = |(
        Candidate {
            comment,
            value,
            ty,
            owner,
            ..
        },
        name,
    )| Constant {
        name,
        comment: String::from(comment),
        value,
        ty,
        owner,
    };
    kept.into_iter().zip(names).map(constant).collect()
}

fn candidates<'a>(unit: &'a Unit, reading: &Reading) -> Vec<Candidate<'a>> {
    let enumerators = unit.enumerators.iter().map(|&id| &unit.types[id]);
    let mut candidates: Vec<_> = (enumerators.filter(|enumerator| enumerator.is_portable()))
        .map(|enumerator| Candidate {
            name: &unit[enumerator.name],
            comment: &enumerator.doc,
            value: Number::Int(enumerator.value),
            ty: enumerator.ty,
            owner: reading.enums.get(&enumerator.owner).copied(),
        })
        .collect();

    // `#define RED RED` beside `enum { RED }` is one constant.
    let values: HashMap<_, _> = candidates
        .iter()
        .map(|candidate| (candidate.name, candidate.value))
        .collect();
    for constant in unit
        .constants
        .iter()
        .filter(|constant| !constant.value.varies)
    {
        let (
            name,
            cl_syntax::Value {
                number: value, ty, ..
            },
        ) = (&unit[constant.name], constant.value);
        if values.get(name) != Some(&value) {
            candidates.push(Candidate {
                name,
                comment: &constant.doc,
                value,
                ty,
                owner: None,
            });
        }
    }
    candidates
}
