//! Sets the sanitizer's verdicts beside Oclgrind's, and holds them to the targets.

use std::collections::BTreeMap;
use std::path::Path;

use crate::case::{Case, Origin, Truth};
use crate::judge::{Finding, Tool, Verdict, Verdicts};

/// The share of Oclgrind's races, and of the model's unset values, that the sanitizer must find, in percent.
const TARGET: usize = 95;

/// The unchanged kernels whose source shows that a finding in them is true, each with the reason.
const CONFIRMED: &str = include_str!("../confirmed.txt");

/// The cases that share a row of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Random(Truth),
    Unchanged,
    Without,
    /// Without a barrier, but Oclgrind finds a race even with it, so these prove little.
    WithoutButRacy,
}

/// A case with each tool's verdict.
struct Judged {
    name: String,
    class: Class,
    races: Verdict,
    unset: Verdict,
    ours: Verdict,
}

/// Prints the comparison for the cases of `folder`, and tells whether it meets the targets.
pub fn print(folder: &Path, [races, unset]: &[Verdicts; 2], ours: &Verdicts) -> bool {
    let judged = |case: Case| Judged {
        class: match &case.origin {
            Origin::Random { truth, .. } => Class::Random(*truth),
            Origin::Unchanged => Class::Unchanged,
            Origin::Without(whole) => match races.0.get(whole).map(|verdict| verdict.finding) {
                Some(Finding::Race) => Class::WithoutButRacy,
                _ => Class::Without,
            },
        },
        races: races.0[&case.name].clone(),
        unset: unset.0[&case.name].clone(),
        ours: ours.0[&case.name].clone(),
        name: case.name,
    };
    let all = Vec::from_iter(
        Case::paths(folder)
            .iter()
            .map(|path| judged(Case::load(path))),
    );
    list("Only Oclgrind finds", &all, Judged::is_only_oclgrinds);
    list("Only the sanitizer finds", &all, Judged::is_only_ours);
    list("Neither finds the model's race", &all, |case| {
        matches!(case.class, Class::Random(truth) if truth.is_race())
            && !case.is_oclgrinds()
            && !case.ours.finding.is_found()
    });
    list("Findings in unchanged kernels", &all, |case| {
        case.class == Class::Unchanged && case.ours.finding != Finding::Nothing
    });
    println!("A tool failed, or reported something else:");
    for case in &all {
        for (tool, Verdict { finding, message }) in case.verdicts() {
            if matches!(finding, Finding::Other | Finding::Failed) {
                println!("  {}: {}: {message:.400}", case.name, tool.name());
            }
        }
    }
    println!();
    table(&all);
    targets(&all)
}

fn list(title: &str, all: &[Judged], is_listed: impl Fn(&Judged) -> bool) {
    println!("{title}:");
    for case in all.iter().filter(|case| is_listed(case)) {
        println!("  {} ({})", case.name, case.class.describe());
        for (tool, Verdict { finding, message }) in case.verdicts() {
            if *finding != Finding::Nothing {
                println!("    {}: {message:.400}", tool.name());
            }
        }
    }
    println!();
}

fn table(all: &[Judged]) {
    let mut rows = BTreeMap::new();
    for case in all {
        let (is_race, ours) = (case.races.finding == Finding::Race, case.ours.finding);
        let columns = [
            true,
            is_race,
            is_race && ours == Finding::Race,
            is_race && ours == Finding::Unset,
            !is_race && case.unset.finding == Finding::Unset,
            !is_race && case.unset.finding == Finding::Unset && ours.is_found(),
            case.is_only_ours(),
        ];
        for (count, is_counted) in rows
            .entry(case.class)
            .or_insert([0; 7])
            .iter_mut()
            .zip(columns)
        {
            *count += usize::from(is_counted);
        }
    }
    println!(
        "| Kernels | Cases | Oclgrind: race | Found as a race | Found as an unset read | Oclgrind: only unset | Found | Only the sanitizer |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (class, counts) in rows {
        let counts = counts.map(|count| count.to_string()).join(" | ");
        println!("| {} | {counts} |", class.describe());
    }
    println!();
}

fn targets(all: &[Judged]) -> bool {
    let share = |what: &str, is_counted: fn(Class, bool) -> bool| {
        let is_counted =
            |case: &&Judged| is_counted(case.class, case.races.finding == Finding::Race);
        let counted = all.iter().filter(is_counted);
        let found = counted.clone().filter(|case| case.ours.finding.is_found());
        let (found, total) = (found.count(), counted.count());
        println!("{found} of {total} {what}");
        100 * found >= TARGET * total
    };
    let none = |what: &str, is_wrong: fn(&Judged) -> bool| {
        let wrong = all.iter().filter(|case| is_wrong(case));
        let names = Vec::from_iter(wrong.map(|case| &*case.name));
        println!("{} {what} {}", names.len(), names.join(" "));
        names.is_empty()
    };
    // This share is no target: it depends on how many seeds hold what the sanitizer allows on purpose.
    share("races found: all that Oclgrind reports", |_, is_race| {
        is_race
    });
    let met = [
        share(
            "races found: random kernels, where the model has one too",
            |class, is_race| is_race && matches!(class, Class::Random(truth) if truth.is_race()),
        ),
        share(
            "races found: real kernels that race only without the barrier",
            |class, is_race| is_race && class == Class::Without,
        ),
        share("unset values found: random kernels", |class, _| {
            matches!(
                class,
                Class::Random(Truth::UnsetLocal | Truth::UnsetDecides)
            )
        }),
        none("false or unconfirmed findings", Judged::is_doubtful),
        none("launches that failed under the sanitizer", |case| {
            case.ours.finding == Finding::Failed
        }),
    ];
    !met.contains(&false)
}

impl Judged {
    fn verdicts(&self) -> [(Tool, &Verdict); 3] {
        [
            (Tool::DataRaces, &self.races),
            (Tool::Uninitialized, &self.unset),
            (Tool::Sanitizer, &self.ours),
        ]
    }

    fn is_oclgrinds(&self) -> bool {
        self.races.finding.is_found() || self.unset.finding.is_found()
    }

    fn is_only_oclgrinds(&self) -> bool {
        self.is_oclgrinds() && !self.ours.finding.is_found()
    }

    fn is_only_ours(&self) -> bool {
        self.ours.finding.is_found() && !self.is_oclgrinds()
    }

    /// Whether the sanitizer reports what neither the model nor a reading of the source bears out.
    fn is_doubtful(&self) -> bool {
        match (self.class, self.ours.finding) {
            (_, Finding::Nothing | Finding::Failed) => false,
            (Class::Random(truth), finding) if truth.is_race() => !finding.is_found(),
            (Class::Random(Truth::UnsetLocal | Truth::UnsetDecides), finding) => {
                finding != Finding::Unset
            }
            (Class::Random(Truth::VolatileLoad), finding) => finding != Finding::Race,
            (Class::Random(_), _) => true,
            (Class::Unchanged, _) => {
                let mut names = CONFIRMED.lines().filter_map(|line| line.split_once(": "));
                !names.any(|(name, _)| name == self.name)
            }
            (Class::Without | Class::WithoutButRacy, _) => false,
        }
    }
}

impl Class {
    fn describe(self) -> String {
        match self {
            Self::Random(truth) => format!("Random: {}", truth.describe()),
            Self::Unchanged => "Real: unchanged".into(),
            Self::Without => "Real: without one barrier".into(),
            Self::WithoutButRacy => "Real: without one barrier, and racy with it".into(),
        }
    }
}
