//! Writes the functions that check a run of cells in one shadow, one for each way to use it.

use super::{Sanitizing, bare};
use crate::analysis::sanitizer::shadow::{Shadow, Use};
use crate::print::function::Writer;

impl Writer<'_, '_> {
    /// Defines the function for a use, which may be [calm](Shadow::calm), and returns its name.
    ///
    /// It takes the context, the number of the access, its offset in bytes, and its count of cells.
    /// Then a write takes its bytes, and any other access how many of the cells may be unset.
    pub(super) fn define_checker(
        &mut self,
        sanitizing: &Sanitizing,
        shadow: &Shadow,
        own: Use,
        is_calm: bool,
    ) -> String {
        let (definitions, space) = (&mut self.printer.definitions, sanitizing.space_of(shadow));
        definitions.add(format!("k_share_{space}"), |_| match space {
            "local" => bare(include_str!("local.cl")),
            _ => bare(include_str!("global.cl")),
        });
        let calm = if is_calm { "calm_" } else { "" };
        let name = format!("k_{calm}{own:?}{}", shadow.object).to_lowercase();
        definitions.add(name.clone(), |_| {
            format!(
                "static void {name}{}",
                sanitizing.checker(shadow, own, is_calm)
            )
        })
    }
}

impl Sanitizing {
    /// The address space that a shadow lies in.
    pub(super) fn space_of(&self, shadow: &Shadow) -> &'static str {
        match shadow.is_local && self.fits_local {
            true => "local",
            false => "global",
        }
    }

    /// The text of a function, after its name.
    fn checker(&self, shadow: &Shadow, own: Use, is_calm: bool) -> String {
        let (space, number, size) = (self.space_of(shadow), shadow.object, shadow.cell);
        let (now, offset) = match shadow.is_local {
            true => ("local", "uint"),
            false => ("global", "ulong"),
        };
        let (volatile, each) = match is_calm {
            true => ("", calm_lines(shadow, own)),
            false => ("volatile ", self.stamp(shadow, own)),
        };
        let last = match own {
            Use::Write => "private const char *k_bytes",
            _ => "uint k_allowed",
        };
        let (start, end) = match (shadow.is_local, own) {
            (false, _) => (format!("if (!k_c->shadow{number}) return;"), String::new()),
            (_, Use::Write) => Default::default(),
            _ => (
                "uint k_unsets = 0, k_first = 0;".into(),
                format!(
                    "if (k_rarely(k_unsets > k_allowed)) k_unset(k_c, k_me, {number}, k_first);"
                ),
            ),
        };
        let (each, stamps) = (each.join("\n        "), shadow.stamps());
        format!(
            "(private k_context *k_c, uint k_access, {offset} k_at, uint k_count, {last}) {{
    {start}
    ulong k_me = k_c->now_{now} | k_access;
    for (uint k_i = 0; k_i < k_count; k_i++, k_at += {size}) {{
        {offset} k_number = k_at / {size}, k_lane = k_number % k_BLOCK;
        {volatile}{space} ulong *k_cell = k_c->shadow{number} + (k_number - k_lane) * {stamps} + k_lane;
        {each}
    }}
    {end}
}}
"
        )
    }

    /// The lines that leave a stamp in a cell, and compare it with those of others.
    fn stamp(&self, shadow: &Shadow, own: Use) -> Vec<String> {
        let (space, number) = (self.space_of(shadow), shadow.object);
        let mut lines = vec!["ulong k_other = 0;".to_owned()];
        lines.extend(match own {
            Use::Write => self.claim(shadow),
            _ => self.share(shadow, own),
        });
        let others = (shadow.pairs.iter()).filter(|&&other| other != own && own.conflicts(other));
        lines.extend(others.filter_map(|&other| shadow.pair(other)).map(|pair| {
            format!("if (k_other == 0) k_other = k_clash_{space}(k_c, k_cell + {pair}, k_me);")
        }));
        lines.push(format!(
            "if (k_rarely(k_other)) k_race(k_c, k_me, k_other, {number}, k_at);"
        ));
        lines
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
        let count = shadow.is_local.then(|| count_unset(shadow));
        // An update sets the cell, so it must look first.
        let lines = if own == Use::Update {
            [count, share]
        } else {
            [share, count]
        };
        lines.into_iter().flatten().collect()
    }
}

/// The lines for a calm access. An update that finds memory unset stamps it as set.
fn calm_lines(shadow: &Shadow, own: Use) -> Vec<String> {
    let pair = shadow.pair(own).filter(|_| own == Use::Update);
    let set = pair.map(|pair| format!("if (k_rarely(k_unsets)) k_cell[{pair}] = k_me;"));
    [count_unset(shadow)].into_iter().chain(set).collect()
}

/// The line that counts a cell of local memory if nothing has set it.
fn count_unset(shadow: &Shadow) -> String {
    let writers = [Use::Write, Use::Update].map(|writer| shadow.pair(writer));
    let stamps = (writers.iter().flatten()).map(|pair| format!(" | (uint)k_cell[{pair}]"));
    let stamps = String::from_iter(stamps);
    format!("if ((0u{stamps}) == 0 && k_unsets++ == 0) k_first = k_at;")
}
