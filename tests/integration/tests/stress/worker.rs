//! One thread's random commands, and its model of the memory that it owns.

use std::ops::Range;

use cl_runtime::{Buffer, Queue, Result, Slice, Transfer, UserEvent, ViewMut};
use fastrand::Rng;

use crate::{LEN, kernels};

/// What all threads use at once.
pub struct Shared<'a> {
    pub program: &'a kernels::Program,
    pub queues: &'a [Queue],
    /// Memory that is only read, and what it holds.
    pub table: (&'a Buffer<u32>, &'a [u32]),
}

/// The place among [`Worker::models`] of the thread's part of the split buffer.
const PART: usize = 3;

pub struct Worker<'a> {
    shared: &'a Shared<'a>,
    random: Rng,
    buffers: [Buffer<u32>; PART],
    part: ViewMut<'a, u32>,
    models: [Vec<u32>; PART + 1],
    /// Reads under way, each with what it must give.
    reads: Vec<(Transfer<Vec<u32>>, Vec<u32>)>,
    /// While it has any, the thread must not block.
    gates: Vec<UserEvent>,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>, part: ViewMut<'a, u32>, seed: u64) -> Self {
        Self {
            shared,
            random: Rng::with_seed(seed),
            buffers: [0, 1, 2].map(|at| shared.queues[at].zeros(LEN).unwrap()),
            part,
            models: [(); PART + 1].map(|()| vec![0; LEN]),
            reads: Vec::new(),
            gates: Vec::new(),
        }
    }

    pub fn run(mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            match self.random.u8(..20) {
                0 if self.gates.len() < 3 => self.hold()?,
                0..3 if !self.gates.is_empty() => {
                    let gate = self.random.usize(..self.gates.len());
                    self.gates.swap_remove(gate).complete()?;
                }
                3..9 if self.gates.is_empty() => self.block()?,
                9 => self.replace()?,
                10 | 11 => self.copy()?,
                _ => self.enqueue()?,
            }
        }
        self.gates.drain(..).try_for_each(UserEvent::complete)?;
        self.check_reads()?;
        for which in 0..=PART {
            let (queue, (memory, model)) = (self.queue(), self.memory(which));
            assert_eq!(queue.download(memory)?, *model);
        }
        Ok(())
    }

    fn queue(&mut self) -> &'a Queue {
        self.random.choice(self.shared.queues).unwrap()
    }

    fn memory(&mut self, which: usize) -> (&mut Slice<u32>, &mut Vec<u32>) {
        let memory: &mut Slice<u32> = match which {
            PART => &mut self.part,
            _ => &mut self.buffers[which],
        };
        (memory, &mut self.models[which])
    }

    /// Few lengths, since PoCL compiles a kernel for each size of group.
    fn range(&mut self) -> Range<usize> {
        match self.random.choice([1, 64, LEN]).unwrap() {
            LEN => 0..LEN,
            len => {
                let start = self.random.usize(..LEN - len);
                start..start + len
            }
        }
    }

    fn values(&mut self, len: usize) -> Vec<u32> {
        (0..len).map(|_| self.random.u32(..)).collect()
    }

    fn hold(&mut self) -> Result<()> {
        let queue = self.queue();
        let gate = UserEvent::new(queue.context())?;
        queue.wait_for(&[gate.event()])?;
        self.gates.push(gate);
        Ok(())
    }

    /// Drops a buffer, which commands may still use, for a new one.
    fn replace(&mut self) -> Result<()> {
        let (queue, which) = (self.queue(), self.random.usize(..PART));
        let values = self.random.bool().then(|| self.values(LEN));
        self.buffers[which] = match &values {
            Some(values) => queue.upload(values)?,
            None => queue.zeros(LEN)?,
        };
        self.models[which] = values.unwrap_or(vec![0; LEN]);
        Ok(())
    }

    fn copy(&mut self) -> Result<()> {
        let (queue, range) = (self.queue(), self.range());
        let (to, start) = (
            self.random.usize(..PART),
            self.random.usize(..=LEN - range.len()),
        );
        let (from, source) = (
            (to + self.random.usize(1..=PART)) % (PART + 1),
            start..start + range.len(),
        );
        let (low, rest) = self.buffers.split_at_mut(to);
        let (target, high) = rest.split_first_mut().unwrap();
        let memory: &Slice<u32> = match from {
            PART => &self.part,
            _ if from < to => &low[from],
            _ => &high[from - to - 1],
        };
        queue.copy(
            &mut *target.view_mut(range.clone())?,
            &*memory.view(source.clone())?,
        )?;
        let values = self.models[from][source].to_vec();
        self.models[to][range].copy_from_slice(&values);
        Ok(())
    }

    /// A command that does not block.
    fn enqueue(&mut self) -> Result<()> {
        let Shared { program, table, .. } = self.shared;
        let (queue, kind, value) = (self.queue(), self.random.u8(..6), self.random.u32(..));
        // A sub-buffer must be aligned.
        let range = if kind == 0 {
            LEN / 2..LEN
        } else {
            self.range()
        };
        let (len, values, which) = (
            range.len(),
            self.values(range.len()),
            self.random.usize(..=PART),
        );
        let (memory, model) = self.memory(which);
        let (mut view, model) = (memory.view_mut(range.clone())?, &mut model[range]);
        match kind {
            // SAFETY: each work-item has an element.
            0 => unsafe { program.add(&mut view, value).launch_unchecked(queue, len) }?,
            1 => program.add(&mut view, value).launch(queue, len)?,
            2 => program
                .look_up(&mut view, table.0, 255)
                .launch(queue, len)?,
            3 => queue.fill(&mut view, value)?,
            4 => drop(queue.write_async(&mut view, values.clone())?),
            _ => {
                let read = (queue.download_async(&view)?, model.to_vec());
                drop(view);
                self.reads.push(read);
                return Ok(());
            }
        }
        for (element, written) in model.iter_mut().zip(values) {
            *element = match kind {
                0 | 1 => element.wrapping_add(value),
                2 => element.wrapping_add(table.1[*element as usize & 255]),
                3 => value,
                _ => written,
            };
        }
        Ok(())
    }

    /// A command that blocks.
    fn block(&mut self) -> Result<()> {
        let (queue, range, kind) = (self.queue(), self.range(), self.random.u8(..8));
        // A map of one part of the split buffer would have the other threads' commands refused.
        let which = self.random.usize(..PART + usize::from(kind >= 2));
        let (values, table) = (self.values(range.len()), self.shared.table);
        let (memory, model) = self.memory(which);
        let (mut view, model) = (memory.view_mut(range.clone())?, &mut model[range]);
        match kind {
            0 => assert_eq!(*queue.map(&view)?, *model),
            1 => {
                let mut mapped = queue.map_mut(&mut view)?;
                assert_eq!(*mapped, *model);
                mapped.copy_from_slice(&values);
                model.copy_from_slice(&values);
            }
            2 => assert_eq!(queue.download(&view)?, model),
            3 => {
                queue.write(&mut view, &values)?;
                model.copy_from_slice(&values);
            }
            4 => assert_eq!(*queue.map(table.0)?, *table.1),
            5 => queue.finish()?,
            6 => queue.marker()?.wait()?,
            _ => {
                drop(view);
                self.check_reads()?;
            }
        }
        Ok(())
    }

    fn check_reads(&mut self) -> Result<()> {
        for (read, expected) in self.reads.drain(..) {
            assert_eq!(read.wait()?, expected);
        }
        Ok(())
    }
}
