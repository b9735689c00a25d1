//! What comes before the functions: the context, and the small helpers that a kernel uses.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::Printer;
use super::memory::qualifier;
use crate::analysis::pointers::Object;
use crate::body::ty::Ty;

/// Those that a kernel may use, where the device has them.
const EXTENSIONS: [&str; 12] = [
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_byte_addressable_store",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_subgroups",
];

/// Keeps what follows a failed test out of the way of the rest.
const RARELY: &str = "\
#ifdef __clang__
#define k_rarely(test) __builtin_expect((test) != 0, 0)
#else
#define k_rarely(test) (test)
#endif
";

/// `k_starts` counts the offsets at which `size` bytes lie within `room`. `k_is_far` tells whether
/// a count of steps, taken as signed, is too large to multiply.
const BOUNDS: &str = "\
static ulong k_starts(ulong room, ulong size) { return room < size ? 0 : room - size + 1; }
static int k_is_far(ulong count, ulong stride) { return count + (1UL << 60) / stride >= (1UL << 61) / stride; }
";

/// Set in the record's tag as soon as a work-item faults, for those who may be waiting for it.
pub(super) const ALARM: u32 = 1 << 31;

/// The first work-item to end after a fault claims the launch's record, and fills it in.
const RECORD: &str = "\
static void k_record(private k_context *k_c) {
    if (k_c->guard != 0 && atomic_cmpxchg(k_c->record, 0u, k_c->guard) == 0) {
        volatile global ulong *numbers = (volatile global ulong *)k_c->record;
        atomic_or(k_c->record + 1, k_c->tag);
        numbers[1] = k_c->index;
        numbers[2] = k_c->limit;
        numbers[3] = get_global_id(0);
        numbers[4] = get_global_id(1);
        numbers[5] = get_global_id(2);
    }
}
";

/// Each work-item sets the byte of its choice, or the third if it has faulted. Three ballots take
/// turns, so that one barrier does for a vote: the next is cleared while nobody reads it.
const VOTE: &str = "\
static uint k_vote(private k_context *k_c, uint choice, uint guard) {
    volatile local uint *ballot = k_c->ballots + k_c->turn;
    k_c->turn = k_c->turn == 2 ? 0 : k_c->turn + 1;
    ((volatile local uchar *)ballot)[k_c->dead ? 2 : choice] = 1;
    if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) k_c->ballots[k_c->turn] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uchar4 cast = as_uchar4((uint)*ballot);
    k_c->left = cast.z | (cast.x & cast.y & (guard != 0));
    if (k_c->left && !cast.z) k_fail(k_c, guard, 0, 0, 0);
    return cast.y && !k_c->left;
}
";

/// The definitions that the functions use, each before its first use.
#[derive(Default)]
pub(super) struct Definitions {
    text: String,
    known: HashSet<String>,
    /// The number of each array and record type.
    pub aggregates: HashMap<Ty, usize>,
}

impl Definitions {
    /// Defines `name` by the text that `define` makes, unless it is defined. Returns the name.
    pub fn add(&mut self, name: String, define: impl FnOnce(&mut Self) -> String) -> String {
        if self.known.insert(name.clone()) {
            let text = define(self);
            self.text += &text;
        }
        name
    }

    pub fn finish(&self) -> String {
        let enable =
            |name| format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n#endif\n");
        EXTENSIONS.map(enable).concat() + RARELY + &self.text
    }
}

impl Printer<'_> {
    /// Defines what a work-item carries through all its calls.
    pub(super) fn define_context(&mut self) {
        let [members, functions] = self.sanitizer_support();
        let mut text = format!("typedef struct {{\n    uint dead, skips;\n{members}");
        if self.has_record() {
            text += "    uint guard, tag, rounds;\n    ulong index, limit;\n    volatile global uint *record;\n";
        }
        if self.has_ballots {
            text += "    uint turn, left;\n    volatile local uint *ballots;\n";
        }
        for &number in &self.lifted {
            let object = self.kernel.pointers.object(number);
            let _ = writeln!(
                text,
                "    {}char *base{number};",
                qualifier(object.space(self.body))
            );
            if let Object::Argument(_) = object {
                let _ = writeln!(text, "    ulong size{number};");
            }
        }
        text += "} k_context;\n";
        text += BOUNDS;
        if self.has_record() {
            let alarm = if self.is_watched() {
                format!("    atomic_or(k_c->record + 1, {ALARM}u);\n")
            } else {
                String::new()
            };
            text += RECORD;
            let _ = write!(
                text,
                "static void k_fail(private k_context *k_c, uint guard, uint tag, ulong index, ulong limit) {{\n    \
                 if (k_c->dead) return;\n    \
                 k_c->dead = 1, k_c->guard = guard, k_c->tag = tag, k_c->index = index, k_c->limit = limit;\n\
                 {alarm}}}\n"
            );
        }
        if self.has_ballots {
            // Intel's runtime reads values that were never set if a vote in a loop is inlined.
            if !self.target.is_gpu && !self.target.guesses_uniformity {
                text += "__attribute__((noinline)) ";
            }
            text += VOTE;
        }
        self.definitions
            .add("k_context".into(), |_| text + &functions);
    }
}
