//! Passes suspicion on, from what a command reads to what it writes and to whoever waits for it.

use std::cell::Cell;
use std::sync::Arc;

use super::report::Explain;
use super::sheet::Slot;
use super::suspects::Suspects;
use crate::driver::command::Command;
use crate::error::Result;
use crate::exec::event::Event;
use crate::exec::order::Touch;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::profile::Activity;

/// What a command does with the contents of some memory, whichever way it is ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    /// Its results depend on them.
    In,
    /// It replaces all of them with its results.
    Out,
    /// Its results depend on them, and may replace any of them.
    InOut,
    /// They stay as they are, unseen.
    Untouched,
}

thread_local! {
    /// An empty set, kept for its memory so that a launch need not allocate.
    static SPARE: Cell<Suspects> = Cell::default();
}

impl Queue {
    /// [`submit`](Self::submit) for a launch with `guards`, over a range of `dimensions`.
    #[inline(never)]
    pub(crate) fn submit_guarded<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        (guards, dimensions): (&Arc<dyn Explain>, usize),
        enqueue: impl FnOnce(Command, Slot) -> Result<()>,
    ) -> Result<Option<Event>> {
        self.context().domain().note_guards();
        let mut filled_page = false;
        let submitted = self.submit_flowing(activity, touches, completion, |command, suspects| {
            let enqueue = |slot| enqueue(command, slot);
            filled_page = self.enter_launch((guards, dimensions), command, suspects, enqueue)?;
            Ok(())
        });
        // A launch that fails uses up its slot too.
        if filled_page || submitted.is_err() {
            self.lane().keep_pace();
        }
        submitted
    }

    /// [`submit`](Self::submit) for memory that may depend on a guarded launch.
    #[inline(never)]
    pub(crate) fn submit_suspect<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Option<Event>> {
        self.submit_flowing(activity, touches, completion, |command, suspects| {
            // Ahead of the command, so that one wait serves for both.
            if command.awaited && suspects.is_pending() {
                self.lane().request_records();
            }
            enqueue(command)
        })
    }

    /// `enqueue` gets the suspects of what the command reads, and may add to them.
    fn submit_flowing<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        enqueue: impl FnOnce(Command, &mut Suspects) -> Result<()>,
    ) -> Result<Option<Event>> {
        let mut suspects = SPARE.try_with(Cell::take).unwrap_or_default();
        // In here, no other command can write the memory.
        let event = self.submit_ordered(activity, touches.clone(), completion, |command| {
            for touch in touches.clone() {
                if matches!(touch.flow, Flow::In | Flow::InOut) {
                    touch.usage.poison().gather(touch.extent, &mut suspects);
                }
            }
            enqueue(command, &mut suspects)?;
            for touch in touches.clone() {
                if matches!(touch.flow, Flow::Out | Flow::InOut) {
                    touch.usage.poison().set(touch.extent, &suspects);
                }
            }
            Ok(())
        })?;
        if completion == Completion::Blocking {
            suspects.verdict()?;
        }
        if let Some(event) = &event {
            event.depend_on(suspects.clone());
        }
        suspects.clear();
        // A thread that is ending has no use for it.
        let _ = SPARE.try_with(|spare| spare.set(suspects));
        Ok(event)
    }
}

impl Touch<'_> {
    /// Whether any part of its allocation may depend on a guarded launch.
    #[inline]
    pub(crate) fn is_suspect(&self) -> bool {
        !self.usage.poison().is_clean()
    }
}
