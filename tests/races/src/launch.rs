//! Builds a case and launches it once, in fresh memory, through the public API.
//!
//! A launch is one line of words: the kernel, the range, the group, and then each argument.
//!
//! | Word | Meaning |
//! |---|---|
//! | `32x16` | A range or a group |
//! | `3`, `0.5`, `uint=3`, `int2=1,2` | An `int`, a `float`, or a value of another type |
//! | `float[64]` | A buffer of 64 scalars, all zero. It serves for vectors too, and `uchar` for structs. |
//! | `float[64]=noise` | Seeded numbers from 0 to 1 |
//! | `int[64]=3+5i%64` | Element `i` is `(3 + 5 * i) % 64` |
//! | `@2` | The buffer that argument 2 is |
//! | `local:float[64]` | Local memory |
//! | `image:30x14` | An image of four `float`s a pixel, with seeded numbers from 0 to 1 |

use std::fmt::Debug;
use std::str::FromStr;

use cl_runtime::{
    Buffer, BuildOptions, Float4, Image2d, ImageFormat, Int2, Kernel, Local, NdRange, Pod, Program,
    Queue, Result, Version,
};
use fastrand::Rng;

use crate::case::Case;

/// A kernel with its arguments set, and its range.
pub fn prepare(queue: &Queue, case: &Case, options: &BuildOptions) -> Result<(Kernel, NdRange)> {
    let mut builder = Program::builder(queue.context());
    for (name, text) in &case.files {
        builder = builder.named_source(name, text);
    }
    let builder = builder.language(Version::new(1, 2)).options(options);
    let mut kernel = builder.build()?.kernel(case.kernel())?;
    let words: Vec<_> = case.launch.split(' ').collect();
    for index in 0..words.len() - 3 {
        let argument = Argument {
            kernel: &mut kernel,
            queue,
            words: &words[3..],
            index,
        };
        argument.set()?;
    }
    let range = match (&numbers(words[1], 'x')[..], &numbers(words[2], 'x')[..]) {
        (&[x], &[a]) => NdRange::new([x]).local([a]),
        (&[x, y], &[a, b]) => NdRange::new([x, y]).local([a, b]),
        (&[x, y, z], &[a, b, c]) => NdRange::new([x, y, z]).local([a, b, c]),
        _ => panic!("`{}` has no range and group", case.launch),
    };
    Ok((kernel, range))
}

/// The one of `words` that is being set.
struct Argument<'a> {
    kernel: &'a mut Kernel,
    queue: &'a Queue,
    words: &'a [&'a str],
    index: usize,
}

impl Argument<'_> {
    fn set(self) -> Result<()> {
        let (word, index) = (self.words[self.index], self.index);
        if let Some((scalar, _)) = word.trim_start_matches("local:").split_once('[') {
            return match scalar {
                "uchar" => self.set_memory(|number| number as u8),
                "ushort" => self.set_memory(|number| number as u16),
                "int" => self.set_memory(|number| number as i32),
                "uint" => self.set_memory(|number| number as u32),
                "ulong" => self.set_memory(|number| number as u64),
                "float" => self.set_memory(|number| number as f32),
                "double" => self.set_memory(|number| number),
                _ => panic!("`{word}` has no known type"),
            };
        } else if let Some(size) = word.strip_prefix("image:") {
            let [width, height] = array(size, 'x');
            let mut rng = Rng::with_seed(index as u64);
            let pixels = Vec::from_iter((0..4 * width * height).map(|_| rng.f32()));
            let (context, format) = (self.queue.context(), ImageFormat::RGBA_FLOAT);
            let mut image = Image2d::upload(context, format, [width, height], &pixels)?;
            if self.kernel.set_arg(index, &image).is_err() {
                self.kernel.set_arg(index, &mut image)?;
            }
            return Ok(());
        }
        let kernel = self.kernel;
        match word.split_once('=') {
            // It was set along with the buffer that it names.
            None if word.starts_with('@') => return Ok(()),
            None if word.contains('.') => kernel.set_arg(index, number::<f32>(word)),
            None => kernel.set_arg(index, number::<i32>(word)),
            Some(("char", value)) => kernel.set_arg(index, number::<i8>(value)),
            Some(("uint", value)) => kernel.set_arg(index, number::<u32>(value)),
            Some(("ulong", value)) => kernel.set_arg(index, number::<u64>(value)),
            Some(("int2", lanes)) => kernel.set_arg(index, Int2::from_array(array(lanes, ','))),
            Some(("float4", lanes)) => kernel.set_arg(index, Float4::from_array(array(lanes, ','))),
            Some(_) => panic!("`{word}` has no known type"),
        }
        .map(drop)
    }

    fn set_memory<T: Pod>(self, convert: fn(f64) -> T) -> Result<()> {
        let word = self.words[self.index];
        let [_, len, contents] = word.split(['[', ']']).collect::<Vec<_>>()[..] else {
            panic!("`{word}` is not memory");
        };
        let len: usize = number(len);
        if word.starts_with("local:") {
            return (self.kernel.set_arg(self.index, Local::<T>::new(len))).map(drop);
        }
        let mut rng = Rng::with_seed(self.index as u64);
        let terms: Vec<_> = contents.split(['=', '+', 'i', '%']).collect();
        let element = |i: usize| match (contents, &terms[..]) {
            ("", _) => 0.0,
            ("=noise", _) => rng.f64(),
            (_, ["", first, step, "", modulus]) => {
                (number::<f64>(first) + number::<f64>(step) * i as f64) % number::<f64>(modulus)
            }
            _ => panic!("`{word}` has no known contents"),
        };
        let elements = Vec::from_iter((0..len).map(element).map(convert));
        let mut buffer: Buffer<T> = self.queue.upload(&elements)?;
        let alias = format!("@{}", self.index);
        for (index, word) in self.words.iter().enumerate() {
            // As a user would, pass by `&mut` only what the kernel writes.
            if (index == self.index || *word == alias)
                && self.kernel.set_arg(index, &buffer).is_err()
            {
                self.kernel.set_arg(index, &mut buffer)?;
            }
        }
        Ok(())
    }
}

fn number<T: FromStr>(text: &str) -> T {
    (text.parse().ok()).unwrap_or_else(|| panic!("`{text}` is not the number expected"))
}

fn numbers<T: FromStr>(text: &str, separator: char) -> Vec<T> {
    text.split(separator).map(number).collect()
}

fn array<T: FromStr + Debug, const N: usize>(text: &str, separator: char) -> [T; N] {
    numbers(text, separator).try_into().unwrap()
}
