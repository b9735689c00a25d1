//! The one path by which commands reach a queue.

use std::sync::OnceLock;

use super::host_loan::HostLoan;
use super::{Queue, exit};
use crate::driver::command::{Command, Waited};
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::exec::event::Event;
use crate::exec::event::hold::Hold;
use crate::exec::fault::suspects::Suspects;
use crate::exec::order::Touch;
use crate::profile::Activity;
use crate::sync::lock;

/// How the caller learns that a command is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Completion {
    /// It does not need to.
    Detached,
    /// By an event.
    Event,
    /// The call returns then. Only for commands that take [`Command::blocking`].
    Blocking,
}

impl Queue {
    /// Runs `enqueue`, which must enqueue one command on this queue with the [`Command`] it is
    /// given, in program order with all other commands on the allocations in `touches`.
    ///
    /// Returns an event if `completion` asks for one. If the command reads poisoned memory, the
    /// event, or the call if it blocks, returns the fault.
    #[inline]
    pub(crate) fn submit<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Option<Event>> {
        // Shared memory can become suspect until its lock is held.
        let has_guards = self.lane.domain.has_guards();
        let may_be_suspect = |touch: Touch<'_>| touch.shared || has_guards && touch.is_suspect();
        if touches.clone().into_iter().any(may_be_suspect) {
            return self.submit_suspect(activity, touches, completion, enqueue);
        }
        self.submit_ordered(activity, touches, completion, enqueue)
    }

    /// [`submit`](Self::submit), less what it does about faults.
    #[inline]
    pub(crate) fn submit_ordered<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Option<Event>> {
        let lane = &self.lane;
        if lane.delays_exit {
            exit::note_thread();
        }
        if completion != Completion::Blocking {
            lane.count_command();
            return self.submit_counted(activity, touches, completion, enqueue);
        }
        lane.hold.reporting(|| {
            self.submit_counted(activity, touches, completion, enqueue)?;
            if !lane.out_of_order {
                lane.backlog.restart();
            }
            Ok(None)
        })
    }

    #[inline]
    fn submit_counted<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Option<Event>> {
        let lane = &self.lane;
        let needs_event = self.owner.track.is_some()
            || lane.takes_turns
            || match completion {
                Completion::Detached => false,
                Completion::Event => true,
                // PoCL reports success for a blocking command that a failed user event cancelled.
                Completion::Blocking => lane.handle.context().may_cancel(),
            };
        let blocking = completion == Completion::Blocking;
        let shared = touches.clone().into_iter().any(|touch| touch.shared);
        let guard = shared.then(|| lock(&lane.domain.shared));
        if !(needs_event || shared && blocking)
            && (touches.clone().into_iter()).all(|touch| touch.is_ready(lane))
        {
            enqueue(Command {
                blocking,
                awaited: blocking,
                ..lane.command()
            })?;
            if lane.untracked.is_held() {
                // Another thread has put down the queue's marker meanwhile, perhaps before this.
                self.record(touches, None, false)?;
            }
            return Ok(None);
        }
        drop(guard);
        self.submit_tracked(activity, touches, completion, needs_event, enqueue)
    }

    #[inline(never)]
    fn submit_tracked<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        completion: Completion,
        needs_event: bool,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Option<Event>> {
        let lane = &self.lane;
        let blocking = completion == Completion::Blocking;
        let shared = touches.clone().into_iter().any(|touch| touch.shared);
        // The thread that this command waits for may need the lock, so the wait comes after it.
        let waits_later = (shared || lane.takes_turns) && blocking;
        lane.prepare_to_wait()?;
        lane.untracked.begin();
        // It waits when it is dropped, which must be after the lock is.
        let mut loan;
        let guard = shared.then(|| lock(&lane.domain.shared));

        let mut waits = Vec::new();
        let mut by_event = lane.records_events();
        for touch in touches
            .clone()
            .into_iter()
            .filter(|touch| !touch.is_ready(lane))
        {
            by_event |= touch.usage.gather(touch, lane, &mut waits)?;
        }
        let holds = Vec::from_iter(waits.iter().filter_map(Event::hold).map(Hold::unreported));
        lane.hold.follow(holds.iter().cloned());
        let needs_event = needs_event || waits_later || by_event;
        let waits = self.shortened(waits)?;
        let wait_list = Vec::from_iter(waits.iter().map(Event::waited));
        let started = self.owner.track.as_ref().map(|track| track.start(activity));
        let (handle, first) = (OnceLock::new(), OnceLock::new());
        enqueue(Command {
            waits: &wait_list,
            blocking: blocking && !waits_later,
            event: needs_event.then_some(&handle),
            first_event: Some(&first),
            awaited: by_event || completion != Completion::Detached,
            ..lane.command()
        })?;
        loan = waits_later.then(|| HostLoan::new(lane));
        let hold = match lane.out_of_order {
            true => lane.hold.out_of_order(holds.into_iter()),
            false => lane.hold.current(),
        };
        let event = handle
            .into_inner()
            .map(|handle| Event::of_command(lane, handle, hold));
        if let (Some(event), Some(first)) = (&event, first.into_inner()) {
            event.begin_with(Event::of_command(lane, first, None));
        }
        if let Some((loan, event)) = loan.as_mut().zip(event.as_ref()) {
            loan.ends_with(event);
        }
        if event.is_none() && needs_event {
            self.drain()?;
            return Err(no_event());
        }
        if let Some(event) = event
            .as_ref()
            .filter(|_| lane.records_events() && !blocking)
        {
            lane.backlog.add_command(event, lane.out_of_order);
        }
        let recorded = self.record(touches, event.as_ref(), by_event);
        drop(guard);

        let ended = match &event {
            Some(event) if blocking => event.wait_for_end(),
            _ => Ok(()),
        };
        if let Some(loan) = loan.filter(|_| ended.is_ok()) {
            loan.end();
        }
        if let (Some(started), Some(event)) = (started, &event) {
            started.enqueued(
                std::sync::Arc::new(event.clone()),
                !lane.handle.context().may_hold(),
            );
            if blocking {
                self.owner.collect_times();
            }
        }
        recorded.and(ended)?;
        Ok(event.filter(|_| completion == Completion::Event))
    }

    /// Notes a command that has just been enqueued, with its `event` if it has one. It is noted as
    /// the queue itself unless it must be `by_event`, or the queue is held back by now.
    #[inline(never)]
    fn record<'a>(
        &self,
        touches: impl IntoIterator<Item = Touch<'a>>,
        event: Option<&Event>,
        by_event: bool,
    ) -> Result<()> {
        let lane = &self.lane;
        let after = match event {
            _ if !by_event && !lane.records_events() => None,
            Some(event) => Some(event.clone()),
            // With no event to wait for, nothing may be left running.
            None => Some(self.bare_marker().inspect_err(|_| drop(lane.finish()))?),
        };
        for touch in touches.into_iter().filter(|touch| !touch.is_ready(lane)) {
            touch.usage.record(touch, lane, after.as_ref());
        }
        Ok(())
    }

    /// [`submit`](Self::submit) for a command whose event is wanted.
    pub(crate) fn submit_with_event<'a>(
        &self,
        activity: Activity<'_>,
        touches: impl IntoIterator<Item = Touch<'a>> + Clone,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Event> {
        self.submit(activity, touches, Completion::Event, enqueue)?
            .ok_or_else(no_event)
    }

    /// An event that completes when everything enqueued so far has.
    ///
    /// It returns the first [fault](crate::Fault) among those launches that
    /// [`finish`](Self::finish) has not answered for yet.
    pub fn marker(&self) -> Result<Event> {
        self.covering_marker(&[], Suspects::default())
    }

    /// A [`marker`](Self::marker) that returns no fault.
    pub(crate) fn bare_marker(&self) -> Result<Event> {
        self.lane.marker(&[])
    }

    /// An event that completes when all of `events` have, and on an in-order queue everything
    /// enqueued so far too. It returns their faults.
    pub fn marker_after(&self, events: &[Event]) -> Result<Event> {
        self.covering_marker(&self.wait_list(events)?, suspects_of(events))
    }

    /// A marker after the events in `list`, which depend on `suspects`.
    fn covering_marker(&self, list: &[Waited<'_>], mut suspects: Suspects) -> Result<Event> {
        if list.is_empty() || !self.is_out_of_order() {
            suspects.extend(&self.lane.ledger.covered());
        }
        let marker = self.lane.marker(list)?;
        marker.depend_on(suspects);
        Ok(marker)
    }

    /// Holds back everything enqueued later until all of `events` are complete. It does not block.
    ///
    /// Commands on the same memory are ordered without this. It is for user events, other
    /// libraries' events, and order that no buffer implies.
    pub fn wait_for(&self, events: &[Event]) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let list = self.wait_list(events)?;
        (self.lane.hold).add_barrier(events.iter().filter_map(Event::hold).cloned());
        Command {
            waits: &list,
            ..self.lane.command()
        }
        .barrier()?;
        self.lane.ledger.follow(&suspects_of(events));
        Ok(())
    }

    /// Holds back everything enqueued later until everything enqueued so far is complete. An
    /// in-order queue does that anyway.
    pub fn barrier(&self) -> Result<()> {
        (self.lane.hold).add_barrier(self.lane.hold.current().into_iter());
        self.lane.command().barrier()
    }

    /// The handles of `events`, whose queues are flushed so that waiting for them ends.
    pub(crate) fn wait_list<'a>(&self, events: &'a [Event]) -> Result<Vec<Waited<'a>>> {
        for event in events {
            if event.context().raw() != self.context.as_raw() {
                refuse!(
                    WrongContext,
                    "the event belongs to another context than the queue"
                );
            }
            event.check_not_failed()?;
            event.flush()?;
        }
        events.iter().for_each(Event::note_awaited);
        self.lane.prepare_to_wait()?;
        (self.lane.hold).follow(events.iter().filter_map(Event::hold).cloned());
        Ok(events.iter().map(Event::waited).collect())
    }
}

fn suspects_of(events: &[Event]) -> Suspects {
    let mut all = Suspects::default();
    (events.iter().filter_map(Event::suspects)).for_each(|suspects| all.extend(suspects));
    all
}

pub(super) fn no_event() -> Error {
    Error::new(
        ErrorKind::Driver,
        "the driver accepted a command but returned no event for it",
    )
}
