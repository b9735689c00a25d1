//! Lists the OpenCL devices, what each can do, and which one `Context::new` would pick.
#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use cl_runtime::{Context, Device, Queue, kernels};
use clap::Parser;

#[kernels]
mod check {
    const SOURCE: &str = r#"
        kernel void squares(global uint *out) {
            uint i = get_global_id(0);
            out[i] = i * i;
        }
    "#;
}

/// Lists the OpenCL devices, and runs a kernel on each.
#[derive(Parser)]
struct Args {
    /// List each device's extensions too
    #[arg(long)]
    extensions: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    // With no OpenCL library, driver or device, this error says what to install.
    let preferred = Device::preferred()?;

    for (index, device) in Device::all()?.iter().enumerate() {
        println!("{index}: {device}");
        describe(device);
        if args.extensions {
            for extension in device.extensions() {
                println!("   extension    {}", extension.name());
            }
        }
        // One broken driver should not hide the others.
        match try_kernel(device) {
            Ok(()) => println!("   test kernel  passed\n"),
            Err(error) if *device == preferred => return Err(error),
            Err(error) => println!("   test kernel  FAILED: {error}\n"),
        }
    }
    println!("Programs will use {}.", preferred.name());
    println!("To pick another, set CL_DEVICE to its index, its type or part of its name.");
    Ok(())
}

fn describe(device: &Device) {
    let features = [
        ("double", device.has_f64()),
        ("half", device.has_f16()),
        ("images", device.has_images()),
        ("pipes", device.has_pipes()),
        (
            "shared virtual memory",
            !device.svm_capabilities().is_empty(),
        ),
        ("SPIR-V", !device.intermediate_languages().is_empty()),
        ("out-of-order queues", device.has_out_of_order_queues()),
    ];
    let list = |wanted: bool| {
        let names: Vec<_> = features
            .iter()
            .filter(|(_, has)| *has == wanted)
            .map(|(name, _)| *name)
            .collect();
        if names.is_empty() {
            "nothing".into()
        } else {
            names.join(", ")
        }
    };
    let (units, clock) = (device.compute_units(), device.clock_mhz());
    let (total, buffer) = (device.global_memory() >> 20, device.max_allocation() >> 20);
    let (items, local) = (device.max_group_size(), device.local_memory() >> 10);

    println!(
        "   version      OpenCL {}, driver {}",
        device.version(),
        device.driver_version()
    );
    println!("   compute      {units} units at {clock} MHz");
    println!("   memory       {total} MiB, up to {buffer} MiB in one buffer");
    println!("   groups       up to {items} work-items and {local} KiB of local memory");
    println!("   has          {}", list(true));
    println!("   lacks        {}", list(false));
}

fn try_kernel(device: &Device) -> Result<()> {
    let context = Context::from_device(device)?;
    let queue = Queue::new(&context)?;
    let mut out = queue.zeros(4)?;
    check::build(&context)?
        .squares(&mut out)
        .launch(&queue, 4)?;

    let out = queue.download(&out)?;
    ensure!(
        out == [0, 1, 4, 9],
        "the squares of 0 to 3 came out as {out:?}"
    );
    Ok(())
}
