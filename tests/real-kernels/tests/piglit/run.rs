//! Runs one of piglit's tests, printed and as it is written.

use cl_runtime::__private::{Arg, Standalone};
use cl_runtime::{
    Addressing, Buffer, ChannelOrder, ChannelType, Filter, Image2d, ImageFormat, Local, Queue,
    Result, Sampler,
};

use crate::argument::{Argument, Kind};
use crate::script::Section;

/// What an output holds before the launch, so that a store that is left out shows.
const UNWRITTEN: u8 = 0x5a;

/// How a printed kernel's outputs compare.
pub enum Outcome {
    /// They equal the plain kernel's, and this says whether they are exactly piglit's too.
    Same(bool),
    /// They are piglit's, and the plain kernel's are not.
    Better,
    Different(String),
}

enum Held {
    Bytes(Vec<u8>),
    Buffer(Buffer<u8>),
    Local(usize),
    Image(Image2d),
    Sampler(Sampler),
}

pub fn compare(queue: &Queue, kernel: &Standalone, test: &Section) -> Result<Outcome> {
    let [inputs, outputs] =
        ["arg_in", "arg_out"].map(|key| Vec::from_iter(test.all(key).map(Argument::read)));
    let run = |is_printed: bool| -> Result<Vec<Vec<u64>>> {
        let mut held = Vec::new();
        for position in 0.. {
            let is_here = |argument: &&Argument| argument.position == position;
            held.push(
                match (inputs.iter().find(is_here), outputs.iter().find(is_here)) {
                    (Some(input), _) => hold(queue, input, &input.bytes)?,
                    (_, Some(output)) => hold(queue, output, &vec![UNWRITTEN; output.bytes.len()])?,
                    _ => break,
                },
            );
        }
        let is_output = |position| outputs.iter().any(|output| output.position == position);
        let args = Vec::from_iter(held.iter().enumerate().map(|(position, held)| match held {
            Held::Bytes(bytes) => Arg::bytes(bytes),
            Held::Buffer(buffer) => Arg::write(buffer),
            Held::Local(bytes) => Arg::local(Local::<u8>::new(*bytes)),
            Held::Image(image) if is_output(position) => Arg::image_write(image),
            Held::Image(image) => Arg::image_read(image),
            Held::Sampler(sampler) => Arg::sampler(sampler),
        }));
        // SAFETY: piglit gives each argument its parameter's type, and nothing else has them. The
        // plain kernel runs only after the printed one has stayed within the same arguments.
        unsafe {
            match is_printed {
                true => kernel.launch(queue, test.range(), &args),
                false => kernel.launch_unchecked(queue, test.range(), &args),
            }
        }?;
        queue.finish()?;
        let download = |output: &Argument| {
            let bytes = match &held[output.position] {
                Held::Buffer(buffer) => queue.download(buffer)?,
                Held::Image(image) => queue.download_image(image)?,
                _ => Vec::new(),
            };
            Ok(output.numbers(&bytes))
        };
        outputs.iter().map(download).collect()
    };
    let (printed, plain) = (run(true)?, run(false)?);
    let expected = Vec::from_iter(outputs.iter().map(|output| output.numbers(&output.bytes)));
    Ok(match (printed == plain, printed == expected) {
        (true, is_exact) => Outcome::Same(is_exact),
        (false, true) => Outcome::Better,
        (false, false) => Outcome::Different(format!(
            " printed {printed:x?}\n   plain {plain:x?}\nexpected {expected:x?}"
        )),
    })
}

fn hold(queue: &Queue, argument: &Argument, bytes: &[u8]) -> Result<Held> {
    Ok(match argument.kind {
        Kind::Value => Held::Bytes(bytes.into()),
        Kind::Buffer => Held::Buffer(queue.upload(bytes)?),
        Kind::Null => Held::Local(bytes.len()),
        Kind::Image => {
            let channels = match argument.setting("image_channel_data_type") {
                "FLOAT" => ChannelType::Float,
                "SIGNED_INT8" => ChannelType::Int8,
                "UNSIGNED_INT8" => ChannelType::Uint8,
                other => panic!("`{other}` is not a channel type that is known here"),
            };
            let format = ImageFormat::new(ChannelOrder::Rgba, channels);
            let size =
                ["image_width", "image_height"].map(|key| argument.setting(key).parse().unwrap());
            Held::Image(Image2d::upload(queue.context(), format, size, bytes)?)
        }
        Kind::Sampler => {
            // A `Sampler` always clamps, which changes no read that is defined without that.
            let addressing = match argument.setting("addressing_mode") {
                "NONE" | "CLAMP_TO_EDGE" => Addressing::ClampToEdge,
                other => panic!("`{other}` is not an addressing mode that is known here"),
            };
            let filter = match argument.setting("filter_mode") {
                "LINEAR" => Filter::Linear,
                _ => Filter::Nearest,
            };
            let builder = Sampler::builder(queue.context()).addressing(addressing);
            let builder = builder.normalized(argument.setting("normalized_coords") == "1");
            Held::Sampler(builder.filter(filter).build()?)
        }
    })
}
