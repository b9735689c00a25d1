//! Chooses a device: the best one, or the one that `CL_DEVICE` names.

use std::cmp::Reverse;

use super::Device;
use super::kinds::{DeviceType, DeviceTypes};
use crate::driver::library::INSTALL_HINT;
use crate::error::{Result, refuse};

const VARIABLE: &str = "CL_DEVICE";

impl Device {
    /// The device that [`Context::new`](crate::Context::new) uses.
    ///
    /// If the environment variable `CL_DEVICE` is set, that is what [`select`](Self::select) finds
    /// for it. Otherwise it is the best one: a GPU before an accelerator before a CPU, then one
    /// with memory of its own, then the one with the most compute units times clock rate.
    pub fn preferred() -> Result<Self> {
        let selector = std::env::var_os(VARIABLE).unwrap_or_default();
        let selector = selector.to_string_lossy();
        let device = choose(Self::all()?, &format!("{VARIABLE}={selector:?}"), &selector)?;
        tracing::info!(%device, %selector, "device chosen");
        Ok(device)
    }

    /// The best device that `selector` matches. A miss lists the choices.
    ///
    /// A selector is an index into [`all`](Self::all) of one or two digits; `gpu`, `cpu`,
    /// `accelerator` or `custom`; or part of the name of a device or its platform. Case is ignored.
    pub fn select(selector: &str) -> Result<Self> {
        choose(Self::all()?, &format!("{selector:?}"), selector)
    }

    /// The best device of one of `types`.
    pub(crate) fn best_of_type(types: DeviceTypes) -> Result<Self> {
        let (all, mut suitable) = (Self::all()?, Vec::new());
        for device in &all {
            suitable.push(device.is_of(types)?);
        }
        best(&all, &format!("the type {types}; there are"), |at, _| {
            suitable[at]
        })
    }

    /// Whether it is of one of `types`.
    pub(crate) fn is_of(&self, types: DeviceTypes) -> Result<bool> {
        Ok(types.contains(self.device_type().into())
            || (types.contains(DeviceTypes::DEFAULT)
                && self.platform().default_device()?.as_ref() == Some(self)))
    }

    fn merit(&self) -> impl Ord + use<> {
        (
            self.is_available() && self.has_compiler(),
            Reverse(
                DeviceType::ALL
                    .iter()
                    .position(|&kind| kind == self.device_type()),
            ),
            // Oclgrind, a simulator, has memory of its own too.
            self.device_type() != DeviceType::Cpu && !self.shares_host_memory(),
            u64::from(self.compute_units()) * u64::from(self.clock_mhz()),
        )
    }
}

fn choose(devices: Vec<Device>, request: &str, selector: &str) -> Result<Device> {
    let selector = selector.trim().to_lowercase();
    // Longer numbers are parts of names, as in "4090".
    let index = selector
        .parse::<usize>()
        .ok()
        .filter(|_| selector.len() <= 2);
    let device_type = DeviceType::ALL
        .into_iter()
        .find(|kind| kind.to_string().to_lowercase() == selector);
    let request = format!("{request}; give an index, a type or part of a name from");
    best(&devices, &request, |at, device| {
        match (index, device_type) {
            (Some(index), _) => at == index,
            (_, Some(device_type)) => device.device_type() == device_type,
            _ => [device.name(), device.platform().name()]
                .iter()
                .any(|name| name.to_lowercase().contains(&selector)),
        }
    })
}

/// The best of the `devices` that `matches` accepts by their index. In an error, `request` names
/// those, and leads up to a list of all.
fn best(
    devices: &[Device],
    request: &str,
    matches: impl Fn(usize, &Device) -> bool,
) -> Result<Device> {
    if devices.is_empty() {
        refuse!(
            NoDevice,
            "an OpenCL driver is installed, but it has found no device; {INSTALL_HINT}"
        );
    }
    match devices
        .iter()
        .enumerate()
        .filter(|&(at, device)| matches(at, device))
        .max_by_key(|&(at, device)| (device.merit(), Reverse(at)))
    {
        Some((_, device)) => Ok(device.clone()),
        None => {
            let choices: String = devices
                .iter()
                .enumerate()
                .map(|(at, device)| format!("\n  {at}: {device}"))
                .collect();
            refuse!(NoDevice, "no device matches {request}:{choices}")
        }
    }
}
