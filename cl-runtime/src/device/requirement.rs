//! Checks that devices have an extension, before its functions are looked up.

use super::Device;
use super::version::Version;
use crate::driver::extension::{Provider, Requirement};
use crate::error::{Result, refuse};

impl Requirement {
    /// Refuses unless each of `devices` has the extension.
    pub(crate) fn require(&self, devices: &[Device]) -> Result<()> {
        let (name, oldest) = (self.name, Version::new(self.oldest.0, self.oldest.1));
        for device in devices {
            device.require_extension(name)?;
            let listed = device
                .extensions()
                .iter()
                .find(|listed| listed.name() == name);
            // Drivers give no version, or 0.0, for an extension that has only ever had one.
            if let Some(version) = listed.and_then(|listed| listed.version())
                && version != Version::new(0, 0)
                && !(oldest..Version::new(2, 0)).contains(&version)
            {
                refuse!(
                    Unsupported,
                    "device `{}` has version {version} of the extension `{name}`, but one from {oldest} and below 2.0 is needed",
                    device.name()
                );
            }
        }
        Ok(())
    }

    /// What gives the extension's functions for `devices`, if they all have it.
    pub(crate) fn provider(&self, devices: &[Device]) -> Result<Provider> {
        let Some(platform) = devices.first().map(Device::platform) else {
            refuse!(NoDevice, "no device has the extension `{}`", self.name);
        };
        self.require(devices)?;
        // SAFETY: that has just been checked, and devices that are used together share a platform.
        Ok(unsafe { Provider::new(platform.id(), platform.name(), self) })
    }
}
