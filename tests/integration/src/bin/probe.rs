//! Tells the scripts whether OpenCL works here: succeeds if there is any device.

use std::process::ExitCode;

fn main() -> ExitCode {
    match cl_runtime::Device::all() {
        Ok(devices) if !devices.is_empty() => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
