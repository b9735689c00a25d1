//! Tries one kernel: many launches at the edge of what is admitted, and a sample of refused ones.

use fastrand::Rng;

use crate::analysis::Untested;
use crate::launch::Launch;
use crate::oclgrind::{Oclgrind, Subject, Verdict};

/// How to try a kernel.
#[derive(Clone, Copy)]
pub struct Trial {
    pub seed: u64,
    /// How many launches to draw.
    pub draws: usize,
    pub optimize: bool,
}

/// Something that is counted.
pub enum Event<'a> {
    Untested(&'a Untested),
    /// The check admits some launch of the kernel.
    Launchable,
    /// A launch is about to run, and may take the simulator down.
    Starting(Class),
    Ran(Class, &'a Verdict),
    /// Why a launch is refused even with the longest buffers.
    Refusal(&'a cl_runtime::Error),
}

/// Where a launch stands with the check.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Admitted,
    /// An admitted launch with one buffer shorter by an element.
    OneShort,
    /// Refused even with the longest buffers.
    Refused,
}

impl Trial {
    /// Returns the first admitted launch that draws a report, with the report.
    pub fn run(
        self,
        oclgrind: &mut Oclgrind,
        source: &str,
        observe: &mut dyn FnMut(Event),
    ) -> Option<String> {
        let subject = match oclgrind.build(source, self.optimize) {
            Ok(subject) => subject,
            Err(reason) => {
                observe(Event::Untested(&reason));
                return None;
            }
        };
        let (signature, mut is_launchable) = (&subject.signature, false);
        for draw in 0..self.draws {
            let mut rng = Rng::with_seed(self.seed ^ (draw as u64 + 1) << 40);
            let mut launch = Launch::draw(signature, &mut rng);
            let is_sampled = draw % 4 == 0;
            if let Err(error) = oclgrind.check(&subject, &launch) {
                observe(Event::Refusal(&error));
                if is_sampled {
                    run(oclgrind, &subject, &launch, Class::Refused, observe);
                }
                continue;
            }
            if !std::mem::replace(&mut is_launchable, true) {
                observe(Event::Launchable);
            }
            launch.tighten(signature, &mut rng, &|launch| {
                oclgrind.check(&subject, launch).is_ok()
            });
            if let Verdict::Reported(report) =
                run(oclgrind, &subject, &launch, Class::Admitted, observe)
            {
                return Some(format!("{}\n{report}", launch.describe(signature)));
            }
            let mut used = signature.pointers();
            used.retain(|&index| launch.lengths[index] > 0);
            if let Some(index) = rng.choice(used).filter(|_| is_sampled) {
                launch.lengths[index] -= 1;
                if oclgrind.check(&subject, &launch).is_err() {
                    run(oclgrind, &subject, &launch, Class::OneShort, observe);
                }
            }
        }
        None
    }
}

fn run(
    oclgrind: &mut Oclgrind,
    subject: &Subject,
    launch: &Launch,
    class: Class,
    observe: &mut dyn FnMut(Event),
) -> Verdict {
    observe(Event::Starting(class));
    let verdict = oclgrind.run(subject, launch, class == Class::Admitted);
    observe(Event::Ran(class, &verdict));
    verdict
}
