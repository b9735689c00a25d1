//! Faults on a real driver, with kernels whose guards are written by hand.

mod memory;
mod pace;
mod waits;

use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker};
use std::thread;

use cl_syntax::FaultRecord;

use super::report::Explain;
use crate::error::fault::Fault;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::Arg;
use crate::launch::entry::{Entry, Parameter};
use crate::memory::buffer::Buffer;
use crate::memory::buffer::slice::Slice;
use crate::program::Program;
use crate::program::options::BuildOptions;
use crate::range::NdRange;

/// `bump` and `paint` fault in work-item `bad`, with `line` for their guard's number.
const SOURCE: &str = r"
    void fault(global uint *ring, uint slot, uint guard) {
        global uint *record = ring + 16 * slot;
        if (atomic_cmpxchg(record, 0, guard + 1) != 0) return;
        record[1] = 3;
        global ulong *wide = (global ulong *)record;
        wide[1] = (ulong)-5L;
        wide[2] = 1UL << 40;
        for (int axis = 0; axis < 3; axis++) wide[3 + axis] = get_global_id(axis);
    }
    kernel void bump(global uint *x, uint bad, uint line, global uint *ring, uint slot) {
        if (get_global_id(0) == bad) fault(ring, slot, line);
        else x[get_global_id(0)] += 1;
    }
    kernel void paint(write_only image2d_t to, uint bad, uint line, global uint *ring, uint slot) {
        if (get_global_id(0) == bad) fault(ring, slot, line);
        else write_imagef(to, (int2)(get_global_id(0), 0), (float4)1);
    }
    kernel void add(global uint *to, global const uint *from) {
        to[get_global_id(0)] += from[get_global_id(0)];
    }
";

/// For `line`: no work-item faults.
const SOUND: u32 = 0;

struct Guards;

impl Explain for Guards {
    fn explain(&self, record: &FaultRecord, dimensions: usize) -> Fault {
        let FaultRecord {
            tag: object,
            index,
            limit,
            ..
        } = record;
        let message = format!("object {object}, index {index} of {limit}, {dimensions}-D");
        let (kind, place) = (ErrorKind::OutOfBounds, ("test.cl", record.what - 1));
        Fault::new(kind, "bump", place, record.work_item, message)
    }
}

struct Rig {
    context: Context,
    queue: Queue,
    program: Program,
    bump: Entry,
    add: Entry,
    guards: Arc<dyn Explain>,
}

fn entry(program: &Program, name: &'static str, parameters: usize) -> Entry {
    let parameter = Parameter {
        name: "p".into(),
        ..Parameter::default()
    };
    let entry = Entry::new(program, name.into(), vec![parameter; parameters]);
    entry.unwrap().remembering_arguments(1)
}

impl Rig {
    fn new() -> Self {
        Self::of(Context::new().unwrap())
    }

    fn of(context: Context) -> Self {
        let program = Program::from_source(&context, SOURCE, &BuildOptions::new()).unwrap();
        Self {
            queue: Queue::new(&context).unwrap(),
            bump: entry(&program, "bump", 3),
            add: entry(&program, "add", 2),
            guards: Arc::new(Guards),
            program,
            context,
        }
    }

    /// A new queue of each kind that the device has.
    fn queues(&self) -> Vec<Queue> {
        let has_both = self.context.device().has_out_of_order_queues();
        let kinds = [false, true].into_iter().filter(|&kind| has_both || !kind);
        let build = |kind| Queue::builder(&self.context).out_of_order(kind).build();
        kinds.map(|kind| build(kind).unwrap()).collect()
    }

    fn is_oclgrind(&self) -> bool {
        self.context.platform().name() == "Oclgrind"
    }

    fn zeros(&self, len: usize) -> Buffer<u32> {
        self.queue.upload(&vec![0; len]).unwrap()
    }

    /// Launches `bump` or `paint` over the `len` elements of `target`. Unless `line` is [`SOUND`],
    /// the last work-item faults.
    fn guarded(
        &self,
        (queue, entry): (&Queue, &Entry),
        (target, len): (Arg<'_>, usize),
        line: u32,
        completion: Completion,
    ) -> Option<Event> {
        let bad = if line == SOUND {
            u32::MAX
        } else {
            len as u32 - 1
        };
        let args = [target, Arg::value(&bad), Arg::value(&line)];
        let mut launch = entry.prepare(queue, NdRange::new(len), &args).unwrap();
        launch.guards = Some(&self.guards);
        // SAFETY: the types are the kernel's, and each work-item writes its own element or the record.
        unsafe { launch.enqueue(completion) }.unwrap()
    }

    fn bump(&self, queue: &Queue, x: &mut Slice<u32>, line: u32) {
        let target = (Arg::write(x), x.len());
        self.guarded((queue, &self.bump), target, line, Completion::Detached);
    }

    fn bump_with_event(&self, queue: &Queue, x: &mut Slice<u32>, line: u32) -> Event {
        let target = (Arg::write(x), x.len());
        (self.guarded((queue, &self.bump), target, line, Completion::Event)).unwrap()
    }

    /// A buffer whose launch will fault on `line`, which the host does not know yet.
    fn poisoned(&self, len: usize, line: u32) -> Buffer<u32> {
        let mut x = self.zeros(len);
        self.bump(&self.queue, &mut x, line);
        x
    }

    /// A launch with no guards.
    fn add(&self, queue: &Queue, to: &mut Slice<u32>, from: &Slice<u32>) {
        assert_eq!(to.len(), from.len());
        let (range, args) = (NdRange::new(to.len()), [Arg::write(to), Arg::read(from)]);
        // SAFETY: the types are the kernel's, and both arguments are as long as the range.
        unsafe { self.add.launch(queue, range, &args, Completion::Detached) }.unwrap();
    }
}

/// The line of the fault that `result` holds, or [`SOUND`].
#[track_caller]
fn line<T>(result: Result<T>) -> u32 {
    match result {
        Ok(_) => SOUND,
        Err(error) => error.fault().unwrap_or_else(|| panic!("{error}")).line(),
    }
}

fn block_on<T: Debug>(future: impl Future<Output = T>) -> T {
    struct Unpark(thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (
        pin!(future),
        Waker::from(Arc::new(Unpark(thread::current()))),
    );
    loop {
        match future
            .as_mut()
            .poll(&mut std::task::Context::from_waker(&waker))
        {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn the_error_holds_all_of_the_record() {
    let rig = Rig::new();
    let error: Error = rig.queue.download(&rig.poisoned(8, 7)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    assert_eq!(
        error.to_string(),
        "object 3, index -5 of 1099511627776, 1-D"
    );
    let renamed = error.clone().about("reading");
    let fault = renamed.fault().unwrap();
    assert_eq!(
        (fault.kernel(), fault.file(), fault.line()),
        ("bump", "test.cl", 7)
    );
    assert_eq!(fault.work_item(), [7, 0, 0]);
    assert_eq!(fault.to_string(), error.to_string());
}

#[test]
fn the_pieces_of_a_split_range_share_a_slot() {
    let mut rig = Rig::new();
    rig.bump.may_split = true;
    // A prime, so that the last work-item is in a remainder.
    let len = if rig.is_oclgrind() { 10_007 } else { 300_007 };
    for queue in rig.queues() {
        let (mut x, mut y) = (rig.zeros(len), rig.zeros(len));
        rig.bump(&queue, &mut x, 7);
        rig.bump(&queue, &mut y, SOUND);
        let error = queue.download(&x).unwrap_err();
        assert_eq!(error.fault().unwrap().work_item(), [len - 1, 0, 0]);
        assert_eq!(queue.download(&y).unwrap(), vec![1; len]);
    }
}
