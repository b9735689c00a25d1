//! Judges the launches of one kernel on Oclgrind, where the original says what must happen.

use cl_runtime::__private::Standalone;
use fastrand::Rng;

use crate::device::{Device, Form, Outcome};
use crate::launch::Launch;
use crate::oclgrind::{self, Finding, Findings, Log};
use crate::signature::Signature;
use crate::{Failure, count, stage};

/// A source with this comment has no one meaning in C, as when it reads what it never set. So its
/// printed forms are compared with each other, and not with it.
pub const UNSPECIFIED: &str = "// Unspecified";
/// With this one, its results depend on the order of its work-items or on the driver.
pub const UNPORTABLE: &str = "// Unportable";
/// In place of a [summary](Outcome::summary): any will do that keeps the canaries.
pub const ANY: &str = "any";

/// The simulator has 48 bits for an offset, so a larger one may lead back into some buffer.
const FAR: u128 = 1 << 42;

/// A kernel that has been built for the simulator.
pub struct Trial<'a> {
    device: &'a Device,
    source: &'a str,
    pub signature: Signature,
    /// It is not optimised, so that the original leaves no access out.
    subject: Standalone,
    /// The same through the optimiser. The simulator gets some of its output wrong, so only the
    /// reports count.
    optimized: Option<Standalone>,
}

impl<'a> Trial<'a> {
    pub fn new(device: &'a Device, source: &'a str, optimize: bool) -> Result<Self, Failure> {
        let build = |optimize| device.build(source, &oclgrind::options(optimize, false));
        Ok(Self {
            subject: build(false)?,
            optimized: optimize.then(|| build(true)).transpose()?,
            signature: Signature::of(source),
            device,
            source,
        })
    }

    /// The launch with this `number`. Most are at the edge of what is proved, or one step past it.
    pub fn draw(&self, seed: u64, number: u64) -> Launch {
        let mut rng = Rng::with_seed(seed ^ (number + 1) << 40);
        // An optimising driver compiles a kernel anew for each group size, so launches share them.
        let mut shape = Rng::with_seed(seed ^ (number / 8) << 50);
        let signature = &self.signature;
        let mut launch = Launch::draw(signature, &mut shape, &mut rng);
        let is_proved = |launch: &Launch| self.device.is_proved(&self.subject, signature, launch);
        if rng.u8(..4) == 0 || !is_proved(&launch) {
            launch.loosen(signature, &mut rng);
            return launch;
        }
        launch.tighten(signature, &mut rng, &is_proved);
        if rng.u8(..4) == 0 {
            launch.overstep(signature, &mut rng);
        }
        launch
    }

    /// Runs `launch` in each form, and returns the summary that any driver must give for it.
    pub fn judge(&self, log: &mut Log, launch: &Launch) -> Result<String, Failure> {
        let mut run = |kernel: &Standalone, form| {
            stage(format_args!("{form:?}"));
            let outcome = self.device.run(kernel, &self.signature, launch, form);
            match outcome {
                Ok(outcome) => Ok((outcome, log.take())),
                // So the simulator rejects a kernel with an instruction that it lacks.
                Err(error) if error.to_string().contains("CL_INVALID_KERNEL_NAME") => {
                    let findings = Findings::from([(Finding::Unsupported, error.to_string())]);
                    Ok((Outcome::Finished(Vec::new()), findings))
                }
                Err(error) => Err(Failure::new("a launch gives an error", error)),
            }
        };
        let (printed, mut findings) = run(&self.subject, Form::Printed)?;
        let (guarded, more) = run(&self.subject, Form::Guarded)?;
        findings.extend(more);
        if let Some(optimized) = &self.optimized {
            let (_, more) = run(optimized, Form::Printed)?;
            match more.contains_key(&Finding::Unsupported) {
                true => count("launches that Oclgrind cannot simulate once they are optimised"),
                false => findings.extend(more),
            }
        }
        if findings.contains_key(&Finding::Unsupported) {
            count("launches that Oclgrind cannot simulate");
            return Ok(ANY.into());
        }
        crate::count_outcome(&printed);
        let is_harmless = |finding| matches!(finding, Finding::Race | Finding::Unspecified);
        if let Some((_, report)) = findings.iter().find(|found| !is_harmless(*found.0)) {
            return Err(Failure::new("a printed kernel draws a report", report));
        }
        let is_settled = findings.is_empty();
        if is_settled && !printed.fits(&guarded.summary()) {
            let both = format!("{printed:?}\nwith every guard: {guarded:?}");
            return Err(Failure::new("the outcome depends on the proof", both));
        }
        if !is_settled || matches!(printed, Outcome::Flagged(_)) {
            count("launches with a race or an unspecified result");
            return Ok(ANY.into());
        }
        let expected = match self.source.contains(UNPORTABLE) {
            true => ANY.into(),
            false => printed.summary(),
        };
        if self.source.contains(UNSPECIFIED) {
            count("launches of a source that has no one meaning");
            return Ok(expected);
        }
        let (original, findings) = run(&self.subject, Form::Original)?;
        // A driver may give its own answer where the simulator's is spoilt.
        let expected = if findings.contains_key(&Finding::Unspecified) {
            ANY.into()
        } else {
            expected
        };
        let Err(failure) = compare(launch, &original, &findings, &printed) else {
            return Ok(expected);
        };
        // The simulator gives 0 for the least integer over -1, which only the strict build reports.
        let strict = self
            .device
            .build(self.source, &oclgrind::options(false, true))?;
        let (_, strict) = run(&strict, Form::Original)?;
        if strict.contains_key(&Finding::Division) && !findings.contains_key(&Finding::Division) {
            count("launches whose original divides the least integer by -1");
            return Ok(expected);
        }
        Err(failure)
    }
}

/// Holds the printed kernel's outcome against what the simulator saw of the original.
fn compare(
    launch: &Launch,
    original: &Outcome,
    findings: &Findings,
    printed: &Outcome,
) -> Result<(), Failure> {
    use Finding::{Divergence, Division, FloatCast, Invalid, Race, Unspecified, Unsupported};
    if [FloatCast, Race, Unspecified, Unsupported]
        .iter()
        .any(|kind| findings.contains_key(kind))
    {
        count("launches whose original has no defined result");
        return Ok(());
    }
    let report = [Invalid, Divergence, Division]
        .iter()
        .find_map(|kind| findings.get(kind));
    match (report, printed.error()) {
        (Some(_), Some(_)) => count("launches that fail as the original does"),
        (Some(report), None) => return Err(Failure::new("a fault is missed", report)),
        (None, Some(error)) => match excuse(launch, &error.to_string()) {
            Some(excuse) => count(format_args!("launches that fail by design: {excuse}")),
            None => return Err(Failure::new("a fault is made up", error)),
        },
        (None, None) if original.summary() == printed.summary() => {
            count("launches with the original's results");
        }
        (None, None) => {
            let both = format!("{}\noriginal: {}", printed.summary(), original.summary());
            return Err(Failure::new("the results differ", both));
        }
    }
    Ok(())
}

/// Why a fault with this message is right even though the simulator saw nothing.
fn excuse(launch: &Launch, message: &str) -> Option<&'static str> {
    let index = message.split(['[', ']']).nth(1);
    let index = index.and_then(|index| index.parse::<i128>().ok());
    if message.contains("far outside") || index.is_some_and(|index| index.unsigned_abs() > FAR) {
        Some("an offset wraps")
    } else if message.contains("reach a barrier") && launch.group_size() > 1 {
        Some("a group splits on the way to a barrier")
    } else {
        None
    }
}
