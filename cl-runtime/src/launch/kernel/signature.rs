//! What all clones of a [`Kernel`](crate::Kernel) share: its parameters, and how it is launched.

use cl_syntax::Unit;

use super::argument::Offer;
use super::declared::Declared;
use crate::error::{Error, Result, refuse};
use crate::exec::order::Access;
use crate::launch::arg::Value;
use crate::launch::checked::source::Source;
use crate::launch::checked::{CheckedKernel, no_launch};
use crate::launch::entry::{Entry, Parameter};
use crate::program::Program;
use crate::program::arguments::ArgInfo;

pub(super) struct Signature {
    pub(super) runner: Runner,
    /// One for each parameter, if the driver tells.
    pub(super) info: Option<Vec<ArgInfo>>,
    /// One for each parameter, or none if nobody tells. A [`Runner::Checked`] has the front end's.
    declared: Vec<Declared>,
}

pub(super) enum Runner {
    Checked(CheckedKernel),
    /// With the error of a safe launch.
    Unchecked(Entry, Error),
}

impl Signature {
    /// `entry` has no parameters yet.
    pub(super) fn new(mut entry: Entry) -> Result<Self> {
        let program = entry.program.clone();
        let (count, info) = match program.remembered_arguments(&entry.symbol) {
            Some(all) => (all.len(), Some(all.to_vec())),
            None => ArgInfo::read_all(entry.handle()?)?,
        };
        let info = info.map(|all| Vec::from_iter(all.iter().map(|one| one.as_written(&program))));
        let described: Vec<_> = info.iter().flatten().map(Declared::described).collect();

        let read = match Source::of(&program) {
            Ok(source) => {
                let look = |unit: &Unit, position: usize| {
                    let kernel = &unit.kernels[position];
                    let params = kernel
                        .params
                        .iter()
                        .map(|param| Declared::read(unit, param));
                    (source, unit.fingerprint(kernel), Vec::from_iter(params))
                };
                source.signature(&program, first_device(&program)?, &entry.name, look)?
            }
            Err(cause) => Err(cause.into()),
        };
        let read = read.and_then(|read| match agree(&read.2, count, &described) {
            true => Ok(read),
            false => Err("the driver reads its parameters differently from the front end".into()),
        });

        let (checked, declared) = match read {
            Ok((source, fingerprint, mut declared)) => {
                for (own, drivers) in declared.iter_mut().zip(described) {
                    own.text = drivers.text;
                }
                (Ok((source, fingerprint)), declared)
            }
            Err(cause) => (Err(no_launch(&entry.name, &cause)), described),
        };
        let parameter = |index: usize| match declared.get(index) {
            Some(declared) => declared.parameter.clone(),
            None => Parameter {
                name: index.to_string().into(),
                is_unknown: true,
                ..Parameter::default()
            },
        };
        entry.parameters = (0..count).map(parameter).collect();
        entry.takes_indirect = true;
        let runner = match checked {
            Ok((source, fingerprint)) => {
                Runner::Checked(CheckedKernel::shared(entry, source, fingerprint))
            }
            Err(error) => Runner::Unchecked(entry, error),
        };
        Ok(Self {
            runner,
            info,
            declared,
        })
    }

    #[inline]
    pub(super) fn entry(&self) -> &Entry {
        match &self.runner {
            Runner::Checked(kernel) => kernel.entry(),
            Runner::Unchecked(entry, _) => entry,
        }
    }

    /// The index of the parameter `name`.
    pub(super) fn index_of(&self, name: &str) -> Result<usize> {
        let names = self
            .declared
            .iter()
            .map(|declared| &*declared.parameter.name);
        if let Some(index) = names.clone().position(|own| own == name) {
            return Ok(index);
        }
        let Entry {
            name: kernel,
            parameters,
            ..
        } = self.entry();
        let known = match (self.declared.len(), parameters.len()) {
            (_, 0) => "it has none".into(),
            (0, _) => "the driver does not know their names, so use `set_arg`".into(),
            _ => format!("it has `{}`", Vec::from_iter(names).join("`, `")),
        };
        refuse!(
            InvalidArgument,
            "kernel `{kernel}` has no parameter `{name}`; {known}"
        )
    }

    /// Refuses an argument that does not suit the parameter at `index`, as far as that is known.
    pub(super) fn check(&self, index: usize, offer: &Offer<'_>) -> Result<()> {
        let (name, count) = (&self.entry().name, self.entry().parameters.len());
        if index >= count {
            refuse!(
                InvalidArgument,
                "kernel `{name}` takes {count} arguments, so there is none at index {index}"
            );
        }
        let Some(declared) = self.declared.get(index) else {
            return Ok(());
        };
        let reason = match (declared.check(offer), &self.runner, offer.arg.0) {
            (Err(reason), ..) => reason,
            (_, Runner::Checked(kernel), Value::Memory(_, Access::Read))
                if !declared.parameter.is_input =>
            {
                match kernel.writes(first_device(&kernel.entry().program)?, index)? {
                    Some(write) => format!("which takes `&mut`, since {write}"),
                    None => return Ok(()),
                }
            }
            _ => return Ok(()),
        };
        refuse!(
            InvalidArgument,
            "argument {index} of kernel `{name}` is `{}`, {reason}",
            declared.text
        )
    }
}

/// The place in its context of the device whose reading of the source gives the signatures.
fn first_device(program: &Program) -> Result<usize> {
    program.context().index_of(&program.devices()[0])
}

/// Whether the front end's parameters are passed as the driver's `count` are, if it has `described` them.
fn agree(read: &[Declared], count: usize, described: &[Declared]) -> bool {
    read.len() == count
        && (read.iter().zip(described)).all(|(own, drivers)| own.agrees_with(drivers))
}
