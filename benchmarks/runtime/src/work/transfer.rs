//! Transfers and allocations.

use std::cell::RefCell;
use std::time::Instant;

use cl_runtime::{Device, PinnedBuffer};

use super::MIB;
use crate::Result;
use crate::libraries::{Libraries, Library, Opencl3, Ours, each};
use crate::measure::{Contender, check, compare, pattern, time};

const LARGE: usize = 256 * MIB;

pub fn large(all: &Libraries) -> Result {
    let (data, bytes) = (pattern(LARGE), 4 * LARGE);
    let mut out = vec![0.0; LARGE];
    let out = RefCell::new(&mut out[..]);
    first_upload(all, &data)?;
    compare(
        "upload 256 MiB from a Vec into a new buffer",
        15,
        bytes,
        each!(all, upload(&data)),
    )?;
    compare(
        "write 256 MiB from a Vec",
        15,
        bytes,
        each!(all, write(&data)),
    )?;
    compare(
        "read 256 MiB into a slice",
        15,
        bytes,
        each!(all, read(&data, &out)),
    )?;
    compare(
        "download 256 MiB into a new Vec",
        5,
        bytes,
        each!(all, download(&data)),
    )
}

/// Includes starting threads and pinning memory.
fn first_upload(all: &Libraries, data: &[f32]) -> Result {
    fn in_new_context<'a, L: Library>(device: &'a Device, data: &'a [f32]) -> Contender<'a> {
        Contender::new(L::NAME, move |_| {
            let library = L::open(device)?;
            let start = Instant::now();
            let buffer = library.upload(data)?;
            let time = start.elapsed();
            check_buffer(&library, &buffer, data).map(|()| time)
        })
    }
    let device = all.ours.queue.device();
    let contenders = vec![
        in_new_context::<Ours>(device, data),
        in_new_context::<Opencl3>(device, data),
    ];
    compare(
        "upload 256 MiB as a context's first transfer",
        3,
        size_of_val(data),
        contenders,
    )
}

pub fn pinned(all: &Libraries) -> Result {
    let (data, bytes, queue) = (pattern(LARGE), 4 * LARGE, &all.ours.queue);
    let mut ours = PinnedBuffer::from_slice(queue, &data)?;
    all.bare.with_pinned(LARGE, |theirs| {
        theirs.copy_from_slice(&data);
        let contenders = vec![write(&all.ours, &ours)?, write(&all.bare, theirs)?];
        compare("write 256 MiB from pinned memory", 15, bytes, contenders)?;
        let (ours, theirs) = (RefCell::new(&mut ours[..]), RefCell::new(theirs));
        let contenders = vec![
            read(&all.ours, &data, &ours)?,
            read(&all.bare, &data, &theirs)?,
        ];
        compare("read 256 MiB into pinned memory", 15, bytes, contenders)
    })?;

    let (address, mut held) = (ours.as_ptr(), Some(ours));
    let hand_over = Contender::new(Ours::NAME, |checked| {
        let pinned = held.take().ok_or("an earlier round failed")?;
        let start = Instant::now();
        let pinned = held.insert(PinnedBuffer::from_buffer(queue, pinned.into_buffer()?)?);
        let time = start.elapsed();
        if queue.device().shares_host_memory() && pinned.as_ptr() != address {
            return Err("the memory has moved".into());
        }
        if checked {
            check(pinned, |index| data[index])?;
        }
        Ok(time)
    });
    compare(
        "give 256 MiB of pinned memory to the device and take it back",
        15,
        0,
        vec![hand_over],
    )
}

pub fn all_sizes(all: &Libraries) -> Result {
    let largest = (1024 * MIB).min(all.ours.queue.device().max_allocation() as usize / 4);
    let (data, mut out) = (pattern(largest), vec![0.0; largest]);
    for len in (4..=28)
        .filter(|bits| bits % 2 == 0 || *bits == 21)
        .map(|bits| 1 << bits)
        .filter(|&len| len <= largest)
    {
        let (data, out, bytes) = (&data[..len], RefCell::new(&mut out[..len]), 4 * len);
        let rounds = if len < 64 * MIB { 41 } else { 9 };
        let contenders = vec![write(&all.ours, data)?, write(&all.opencl3, data)?];
        compare(&format!("write {bytes} B"), rounds, bytes, contenders)?;
        let contenders = vec![
            read(&all.ours, data, &out)?,
            read(&all.opencl3, data, &out)?,
        ];
        compare(&format!("read {bytes} B"), rounds, bytes, contenders)?;
        let contenders = vec![upload(&all.ours, data)?, upload(&all.opencl3, data)?];
        compare(&format!("upload {bytes} B"), rounds, bytes, contenders)?;
    }
    Ok(())
}

pub fn allocate(all: &Libraries) -> Result {
    let title = "allocate, fill and drop 16 MiB, of 20 in a row";
    compare(title, 21, 0, each!(all, zeros(16 * MIB)))
}

/// Enough transfers of `len` floats to take a millisecond or more.
fn count(len: usize) -> usize {
    (16 * MIB / len).clamp(1, 100)
}

/// The device may have been serving another context, which would count in a short transfer.
fn wake<L: Library>(library: &L, buffer: &mut L::Buffer, data: &[f32]) -> Result {
    if data.len() < 64 * MIB {
        library.write(buffer, data)?;
    }
    library.finish()
}

fn check_buffer<L: Library>(library: &L, buffer: &L::Buffer, data: &[f32]) -> Result {
    check(&library.download(buffer, data.len())?, |index| data[index])
}

fn upload<'a, L: Library>(library: &'a L, data: &'a [f32]) -> Result<Contender<'a>> {
    let (kernel, mut y) = (library.build(0)?, library.zeros(1)?);
    Ok(Contender::new(L::NAME, move |checked| {
        if checked {
            check_buffer(library, &library.upload(data)?, data)?;
        }
        // A driver may put off the copy until a kernel uses the buffer.
        let upload = || {
            library.saxpy(&kernel, &mut y, &library.upload(data)?, 1)?;
            library.finish()
        };
        time(count(data.len()), upload, || Ok(()))
    }))
}

fn write<'a, L: Library>(library: &'a L, data: &'a [f32]) -> Result<Contender<'a>> {
    let mut buffer = library.zeros(data.len())?;
    Ok(Contender::new(L::NAME, move |checked| {
        wake(library, &mut buffer, data)?;
        let time = time(
            count(data.len()),
            || library.write(&mut buffer, data),
            || library.finish(),
        )?;
        if checked {
            check_buffer(library, &buffer, data)?;
        }
        Ok(time)
    }))
}

fn read<'a, L: Library>(
    library: &'a L,
    data: &'a [f32],
    out: &'a RefCell<&mut [f32]>,
) -> Result<Contender<'a>> {
    let mut buffer = library.upload(data)?;
    Ok(Contender::new(L::NAME, move |checked| {
        wake(library, &mut buffer, data)?;
        let mut out = out.borrow_mut();
        if checked {
            out.fill(f32::NAN);
        }
        let time = time(
            count(data.len()),
            || library.read(&buffer, &mut out),
            || Ok(()),
        )?;
        if checked {
            check(&out, |index| data[index])?;
        }
        Ok(time)
    }))
}

fn download<'a, L: Library>(library: &'a L, data: &'a [f32]) -> Result<Contender<'a>> {
    let buffer = library.upload(data)?;
    Ok(Contender::new(L::NAME, move |_| {
        let mut found = Vec::new();
        let time = time(
            1,
            || {
                library
                    .download(&buffer, data.len())
                    .map(|data| found = data)
            },
            || Ok(()),
        )?;
        check(&found, |index| data[index])?;
        Ok(time)
    }))
}

fn zeros<L: Library>(library: &L, len: usize) -> Result<Contender<'_>> {
    Ok(Contender::new(L::NAME, move |checked| {
        if checked {
            drop(library.upload(&pattern(len))?);
            check(&library.download(&library.zeros(len)?, len)?, |_| 0.0)?;
        }
        time(20, || library.zeros(len).map(drop), || library.finish())
    }))
}
