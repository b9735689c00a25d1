use std::{mem, ptr};

use cl_runtime::{ErrorKind, Grid, KernelAccess, Queue, Result, Svm, SvmKind};
use cl_tests::{assert_refused, has, queue};

use crate::support::{counting, double, hold, kernel, kernel_address};

/// Runs `test` for each kind that the device has, and checks that the others are refused.
fn each_kind(test: impl Fn(&Queue, SvmKind) -> Result<()>) {
    for (kind, capability) in [
        (SvmKind::Coarse, "coarse SVM"),
        (SvmKind::Fine, "fine SVM"),
        (SvmKind::FineAtomics, "SVM atomics"),
    ] {
        let queue = queue();
        if has(
            queue
                .context()
                .svm_capabilities()
                .contains(kind.capabilities()),
            capability,
        ) {
            test(&queue, kind).unwrap();
        } else {
            assert_refused(
                Svm::<u8>::zeros(&queue, kind, 1),
                ErrorKind::Unsupported,
                &[&format!("{kind:?}")],
            );
        }
    }
}

#[test]
fn kernels_maps_and_every_transfer_take_it() {
    each_kind(|queue, kind| {
        let mut shared = Svm::upload(queue, kind, &counting(4))?;
        assert_eq!(
            (shared.kind(), format!("{shared:?}")),
            (kind, "Svm<u32>[4]".into())
        );
        double(queue, &mut shared)?;
        queue.map_mut(&mut shared)?[0] = 10;
        double(queue, &mut shared)?;
        assert_eq!(*queue.map(&shared)?, [20, 4, 8, 12]);

        let mut other = Svm::zeros(queue, kind, 6)?;
        queue.copy(&mut other.view_mut(1..5)?, &shared)?;
        queue.fill(&mut other.view_mut(..1)?, 1)?;
        queue.write_rect(
            &mut other,
            Grid::new(3).at(2),
            &[7, 9],
            Grid::new(1),
            [1, 2],
        )?;
        drop(queue.write_async(&mut other.view_mut(3..4)?, [5])?);
        assert_eq!(queue.download(&other)?, [1, 20, 7, 5, 12, 9]);
        Ok(())
    });
}

#[test]
fn the_host_and_kernels_see_one_aligned_address() {
    each_kind(|queue, kind| {
        let step = queue.device().view_alignment();
        for len in [1, 3, step] {
            let shared = Svm::<u32>::zeros(queue, kind, len)?;
            let address = shared.address().addr();
            assert_eq!(address % step, 0);
            assert_eq!(queue.map(&shared)?.as_ptr().addr(), address);
            assert_eq!(kernel_address(queue, &shared), address);
            if len == step {
                assert_eq!(
                    kernel_address(queue, &shared.view(step / 4..)?),
                    address + step
                );
            }
        }
        Ok(())
    });
}

#[test]
fn a_kernel_follows_pointers_that_the_host_stored() {
    each_kind(|queue, kind| {
        let mut list = Svm::<[u64; 2]>::zeros(queue, kind, 4)?;
        let start = list.address();
        let node = |index| start.wrapping_add(index).addr() as u64;
        queue.map_mut(&mut list)?.copy_from_slice(&[
            [node(3), 1],
            [0, 20],
            [0, 9000],
            [node(1), 300],
        ]);
        let source = "kernel void sum(global ulong *head) {
            for (global ulong *node = (global ulong *)head[0]; node; node = (global ulong *)node[0])
                head[1] += node[1];
        }";
        let mut sum = kernel(queue.context(), source);
        sum.set_arg(0, &mut list)?;
        // SAFETY: every link is null or a node of the list.
        unsafe { sum.launch_unchecked(queue, 1) }?;
        assert_eq!(queue.map(&list)?[0][1], 321);
        Ok(())
    });
}

#[test]
fn a_kernel_follows_a_pointer_into_indirect_memory() {
    each_kind(|queue, kind| {
        let mut target = Svm::upload(queue, kind, &[1u32, 2])?;
        let link = queue.upload(&[target.address().wrapping_add(1).addr() as u64])?;
        let source = "kernel void bump(global const ulong *link) { *(global uint *)*link += 40; }";
        let mut bump = kernel(queue.context(), source);
        bump.set_arg(0, &link)?.add_indirect(&mut target)?;
        assert_eq!(bump.arg_count(), 1);
        assert_refused(
            bump.add_indirect(&link),
            ErrorKind::InvalidArgument,
            &["`Svm`"],
        );
        let foreign = Svm::<u32>::zeros(&cl_tests::queue(), kind, 1)?;
        assert_refused(
            bump.add_indirect(&foreign),
            ErrorKind::WrongContext,
            &["`bump`"],
        );
        // SAFETY: the link leads to an element of `target`.
        unsafe { bump.launch_unchecked(queue, 1) }?;
        assert_eq!(Queue::new(queue.context())?.download(&target)?, [1, 42]);

        let mapped = queue.map(&target)?;
        // SAFETY: the first launch is refused, and the second touches nothing.
        unsafe {
            assert_refused(bump.launch_unchecked(queue, 1), ErrorKind::Mapped, &[]);
            let mut idle = kernel(queue.context(), "kernel void idle(int n) {}");
            drop(mapped);
            idle.set_arg(0, 0)?
                .add_indirect(&mut target)?
                .clear_indirect();
            let _mapped = queue.map(&target)?;
            idle.launch_unchecked(queue, 1)
        }
    });
}

#[test]
fn it_is_not_freed_under_a_command() {
    each_kind(|queue, kind| {
        let source = "kernel void slow(global uint *out, global volatile uint *shared, uint n) {
            for (uint i = 0; i < n; i++) *out += shared[i]++;
        }";
        let mut slow = kernel(queue.context(), source);
        // Large enough that freeing it would unmap its pages.
        let len = 10 << 20;
        let mut shared = Svm::zeros(queue, kind, len)?;
        queue.fill(&mut shared, 3u32)?;
        let (mut out, steps) = (queue.zeros::<u32>(1)?, 1u32 << 20);
        slow.set_arg(0, &mut out)?
            .set_arg(1, &mut shared)?
            .set_arg(2, steps)?;
        // SAFETY: `shared` has more than `steps` elements.
        unsafe { slow.launch_unchecked(queue, 1) }?;
        drop((slow, shared));
        assert_eq!(queue.download(&out)?, [3 * steps]);
        Ok(())
    });
}

#[test]
fn it_is_made_and_kept_while_a_user_event_is_unset() {
    each_kind(|queue, kind| {
        let mut copy = queue.zeros(1000)?;
        let gate = hold(queue);
        let shared = Svm::upload(queue, kind, &counting(1000))?;
        queue.copy(&mut copy, &shared)?;
        drop(shared);
        // This would take its place, had it been freed.
        let _next = Svm::<u32>::zeros(queue, kind, 1000)?;
        gate.complete()?;
        assert_eq!(queue.download(&copy)?, counting(1000));
        Ok(())
    });
}

#[test]
fn it_starts_as_zeros_and_honours_its_guards() {
    each_kind(|queue, kind| {
        drop(Svm::upload(queue, kind, &[0xff_u8; 4099])?);
        let mut shared = Svm::<u8>::zeros(queue, kind, 4099)?;
        assert!(*queue.map(&shared)? == [0; 4099]);
        mem::forget(queue.map_mut(&mut shared)?);
        assert_refused(queue.fill(&mut shared, 1), ErrorKind::Mapped, &[]);

        let empty = Svm::<f32>::zeros(queue, kind, 0)?;
        assert!(empty.is_empty() && empty.address().is_null() && empty.as_raw().is_null());
        assert_refused(
            Svm::<u8>::zeros(queue, kind, 1 << 50),
            ErrorKind::TooLarge,
            &["allows"],
        );
        Ok(())
    });
}

#[test]
fn it_converts_to_and_from_raw_handles() {
    use opencl3::memory::{CL_MEM_READ_WRITE, release_mem_object, svm_alloc};

    each_kind(|queue, kind| {
        let context = queue.context();
        // SAFETY: the new allocation is given away once, and zeroed before it is read.
        let mut adopted = unsafe {
            let null = Svm::<u32>::from_address(context, kind, ptr::null_mut(), 1);
            assert_refused(null, ErrorKind::InvalidInput, &["null"]);
            // A driver need not accept an alignment beyond that of its largest type.
            let allocate = |align| svm_alloc(context.as_raw(), CL_MEM_READ_WRITE, 1 << 20, align);
            let aligned = allocate(queue.device().view_alignment() as u32);
            let pointer = aligned.or_else(|_| allocate(0)).unwrap();
            Svm::<u32>::from_address(context, SvmKind::Coarse, pointer, 4)?
        };
        queue.map_zeroed(&mut adopted)?[2] = 6;
        queue.finish()?;
        let raw = adopted.retain_raw()?;
        drop(adopted);
        // SAFETY: `raw` is our own reference, which is given up once.
        let buffer = unsafe {
            let buffer = cl_runtime::Buffer::<u32>::from_raw(raw)?;
            release_mem_object(raw).unwrap();
            buffer
        };
        assert_eq!(queue.download(&buffer)?, [0, 0, 6, 0]);
        Ok(())
    });
}

#[test]
fn a_process_can_exit_as_its_memory_is_being_freed() {
    if !cl_tests::is_rerun() {
        return (0..3).for_each(|_| drop(cl_tests::rerun(&[])));
    }
    each_kind(|queue, kind| {
        let (mut shared, mut copy) = (Svm::zeros(queue, kind, 1 << 20)?, queue.zeros(1 << 20)?);
        queue.fill(&mut shared, 1u32)?;
        queue.copy(&mut copy, &shared)?;
        double(queue, &mut shared)?;
        drop(shared);
        Ok(())
    });
}

#[test]
fn dropping_it_frees_it() {
    /// The resident memory of this process, in bytes, where the system tells it.
    fn resident() -> Option<usize> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:"))?;
        Some(line.trim_end_matches("kB").trim().parse::<usize>().ok()? << 10)
    }

    if !cl_tests::is_rerun() {
        return drop(cl_tests::rerun(&[]));
    }
    each_kind(|queue, kind| {
        const BYTES: usize = 4 << 20;
        let before = resident();
        for _ in 0..100 {
            drop(Svm::<u32>::zeros(queue, kind, BYTES / 4)?);
            queue.finish()?;
        }
        if has(before.is_some(), "/proc") {
            assert!(resident() < before.map(|before| before + 50 * BYTES));
        }
        Ok(())
    });
}

#[test]
fn it_takes_access_flags_and_an_alignment() {
    each_kind(|queue, kind| {
        let builder = Svm::builder(queue, kind);
        let read_only = builder.clone().kernel_access(KernelAccess::ReadOnly);
        let mut input = read_only.upload(&counting(4))?;
        assert_eq!(queue.download(&input)?, counting(4));
        assert_eq!(kernel_address(queue, &input), input.address().addr());
        assert_refused(
            double(queue, &mut input),
            ErrorKind::InvalidArgument,
            &["ReadOnly"],
        );

        let most = queue.device().view_alignment();
        for bytes in [1, most] {
            let aligned = builder.clone().alignment(bytes).zeros(3)?;
            assert_eq!(aligned.address().addr() % bytes.max(4), 0);
        }
        let refused = builder.clone().alignment(2 * most).zeros(3);
        assert_refused(
            refused,
            ErrorKind::Unsupported,
            &[&format!("at most {most}")],
        );
        assert_refused(
            builder.alignment(48).zeros(3),
            ErrorKind::InvalidInput,
            &["not 48"],
        );
        Ok(())
    });
}
