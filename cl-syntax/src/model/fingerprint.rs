//! Tells whether two readings of a source give a kernel the same signature and layouts.

use std::collections::HashMap;

use crate::model::types::{RecordId, Type, TypeKind};
use crate::model::unit::{Kernel, Unit};

impl Unit {
    /// A number that differs if the host would have to pass `kernel` anything else.
    pub fn fingerprint(&self, kernel: &Kernel) -> u64 {
        let mut hash = Fingerprint(0xcbf2_9ce4_8422_2325);
        let mut records = HashMap::new();
        for param in &kernel.params {
            hash.add(self.fingerprint_of(param.ty, &mut records));
            hash.add(param.ty.qualifiers.is_restrict.into());
        }
        hash.0
    }

    fn fingerprint_of(&self, ty: Type, records: &mut HashMap<RecordId, u64>) -> u64 {
        let mut hash = Fingerprint(self.types.layout(ty).map_or(0, |layout| layout.size));
        match ty.kind {
            TypeKind::Pointer(inner) | TypeKind::Pipe(inner) | TypeKind::Array(inner, _) => {
                let inner = self.types[inner];
                hash.add(inner.qualifiers.space.map_or(0, |space| space as u64));
                hash.add(inner.qualifiers.is_const.into());
                hash.add(self.fingerprint_of(inner, records));
            }
            TypeKind::Record(id) if records.contains_key(&id) => return records[&id],
            TypeKind::Record(id) => {
                records.insert(id, 0);
                for field in &self.types[id].fields {
                    hash.add(field.offset);
                    hash.add(self.fingerprint_of(field.ty, records));
                }
                records.insert(id, hash.0);
            }
            TypeKind::Scalar(scalar) | TypeKind::Vector(scalar, _) | TypeKind::Atomic(scalar) => {
                hash.add(1 + scalar as u64);
            }
            TypeKind::Image(kind) => {
                hash.add(100 + kind as u64);
                hash.add(ty.qualifiers.access.map_or(0, |access| access as u64));
            }
            TypeKind::Sampler => hash.add(200),
            _ => {}
        }
        hash.0
    }
}

/// A hash that is the same on the machine that compiles and on the one that runs.
struct Fingerprint(u64);

impl Fingerprint {
    fn add(&mut self, value: u64) {
        self.0 = (self.0.rotate_left(23) ^ value)
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}
