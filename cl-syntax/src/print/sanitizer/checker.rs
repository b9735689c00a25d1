//! Writes the functions that check a run of cells in one shadow, one for each way to use it.

use super::Sanitizing;
use crate::analysis::sanitizer::shadow::{Shadow, Use};

impl Sanitizing {
    /// The address space that a shadow lies in.
    pub(super) fn space_of(&self, shadow: &Shadow) -> &'static str {
        match shadow.is_local && self.fits_local {
            true => "local",
            false => "global",
        }
    }

    /// The function for `own`, after its name. It takes the context, the number of the access, its
    /// offset in bytes, and its count of cells. Then a write takes its bytes, and any other use how
    /// many of the cells may be unset.
    pub(super) fn checker(&self, shadow: &Shadow, own: Use) -> String {
        let (space, number, size) = (self.space_of(shadow), shadow.object, shadow.cell);
        let (now, stamps) = (
            if shadow.is_local { "local" } else { "global" },
            shadow.stamps(),
        );
        let (last, mut each) = match own {
            Use::Write => ("private const char *k_bytes", self.claim(shadow)),
            _ => ("uint k_allowed", self.share(shadow, own)),
        };
        let conflicting =
            (shadow.pairs.iter()).filter(|&&other| other != own && own.conflicts(other));
        each.extend(
            conflicting
                .filter_map(|&other| shadow.pair(other))
                .map(|pair| {
                    format!(
                        "if (k_other == 0) k_other = k_clash_{space}(k_c, k_cell + {pair}, k_me);"
                    )
                }),
        );
        let (start, end) = match (shadow.is_local, own) {
            (false, _) => (format!("if (!k_c->shadow{number}) return;"), String::new()),
            (_, Use::Write) => Default::default(),
            _ => (
                "uint k_unsets = 0; ulong k_first = 0;".into(),
                format!(
                    "if (k_rarely(k_unsets > k_allowed)) k_unset(k_c, k_me, {number}, k_first);"
                ),
            ),
        };
        let each = each.join("\n        ");
        format!(
            "(private k_context *k_c, uint k_access, ulong k_at, uint k_count, {last}) {{
    {start}
    ulong k_me = k_c->now_{now} | k_access;
    for (uint k_i = 0; k_i < k_count; k_i++, k_at += {size}) {{
        volatile {space} ulong *k_cell = k_c->shadow{number} + k_at / {size} * {stamps};
        ulong k_other = 0;
        {each}
        if (k_rarely(k_other)) k_race(k_c, k_me, k_other, {number}, k_at);
    }}
    {end}
}}
"
        )
    }

    /// The lines that leave the stamp of a write in a cell.
    fn claim(&self, shadow: &Shadow) -> Vec<String> {
        let (space, size) = (self.space_of(shadow), shadow.cell);
        let hash = format!("k_hash(k_bytes + k_i * {size}, {size})");
        let claim =
            |pair| format!("k_other = k_claim_{space}(k_c, k_cell + {pair}, k_me | {hash});");
        Vec::from_iter(shadow.pair(Use::Write).map(claim))
    }

    /// The lines that leave the stamp of any other use in a cell, and count it if it is unset.
    fn share(&self, shadow: &Shadow, own: Use) -> Vec<String> {
        let share = shadow.pair(own).map(|pair| {
            let call = format!(
                "k_share_{}(k_c, k_cell + {pair}, k_me)",
                self.space_of(shadow)
            );
            // What was in order for the work-items that the pair names may not be for this one.
            match self.plan.has_other_order {
                true => format!("{call};"),
                false => format!("if (!{call}) continue;"),
            }
        });
        let count = shadow.is_local.then(|| {
            let writers = [Use::Write, Use::Update].map(|writer| shadow.pair(writer));
            let stamps = writers
                .iter()
                .flatten()
                .map(|pair| format!(" | k_cell[{pair}]"));
            let stamps = String::from_iter(stamps);
            format!("if ((0UL{stamps}) == 0 && k_unsets++ == 0) k_first = k_at;")
        });
        // An update sets the cell, so it must look first.
        let lines = if own == Use::Update {
            [count, share]
        } else {
            [share, count]
        };
        lines.into_iter().flatten().collect()
    }
}
