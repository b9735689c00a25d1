//! Transfers that do not block.
//!
//! They own their host memory, since a borrow could be ended early by `mem::forget`. Invariant: that
//! memory is given back or freed only after the command is seen to have ended; otherwise it leaks.

use std::fmt;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytemuck::Pod;

use super::buffer::same_length;
use super::route::Route;
use crate::driver::event::EventStatus;
use crate::error::{Result, refuse};
use crate::exec::event::Event;
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::{element_size, zeroed_vec};
use crate::memory::loan::Loan;

/// A transfer under way, which owns its host memory `H` until it is done.
///
/// [`wait`](Self::wait) for it, or `.await` it on any executor, to get the memory back. If it is
/// dropped, the transfer goes on and the memory is freed afterwards.
#[must_use = "dropping a transfer loses its host memory, and any error"]
pub struct Transfer<H: Send + 'static> {
    event: Event,
    /// `None` once it has been given back.
    loan: Option<ManuallyDrop<Loan<H>>>,
}

impl Queue {
    /// Starts to copy `data` into `target`, which must be as long, and does not wait.
    ///
    /// `data` is anything that owns elements: a `Vec`, an `Arc<[T]>`, an array or pinned memory.
    /// Later commands on `target` come after the transfer, whether or not it is awaited.
    pub fn write_async<T: Pod, H>(&self, target: &mut Slice<T>, data: H) -> Result<Transfer<H>>
    where
        H: AsRef<[T]> + Send + 'static,
    {
        self.start_write(data, |bytes| {
            same_length("write", bytes / element_size::<T>(), target.len())?;
            (target
                .region()
                .map(|region| Route::run(region, Access::Write)))
            .transpose()
        })
    }

    /// Starts to copy `source` into `out`, which must be as long, and does not wait.
    ///
    /// It gets what `source` holds now: later commands that write it come after the transfer.
    pub fn read_async<T: Pod, H>(&self, source: &Slice<T>, out: H) -> Result<Transfer<H>>
    where
        H: AsMut<[T]> + Send + 'static,
    {
        self.start_read(out, |bytes| {
            same_length("read", source.len(), bytes / element_size::<T>())?;
            (source
                .region()
                .map(|region| Route::run(region, Access::Read)))
            .transpose()
        })
    }

    /// Starts to copy `source` into a new `Vec`: `queue.download_async(&buffer)?.await?`.
    pub fn download_async<T: Pod + Send>(&self, source: &Slice<T>) -> Result<Transfer<Vec<T>>> {
        self.read_async(source, zeroed_vec(source.len())?)
    }

    /// Starts to move `data` along the route that `route` gives for its bytes, unless there are none.
    pub(super) fn start_write<'a, T: Pod, H: AsRef<[T]> + Send + 'static>(
        &self,
        data: H,
        route: impl FnOnce(usize) -> Result<Option<Route<'a>>>,
    ) -> Result<Transfer<H>> {
        let loan = Loan::shared(data);
        let route = route(loan.bytes().len())?;
        assert!(
            route
                .iter()
                .all(|route| route.touch.access == Access::Write)
        );
        // SAFETY: the route only reads the loan.
        unsafe { self.lend(loan, route) }
    }

    /// Like [`start_write`](Self::start_write), into `out`.
    pub(super) fn start_read<'a, T: Pod, H: AsMut<[T]> + Send + 'static>(
        &self,
        out: H,
        route: impl FnOnce(usize) -> Result<Option<Route<'a>>>,
    ) -> Result<Transfer<H>> {
        let loan = Loan::exclusive(out);
        let route = route(loan.bytes().len())?;
        // SAFETY: the loan is exclusive.
        unsafe { self.lend(loan, route) }
    }

    /// Submits a transfer with the memory of `loan`, and keeps that until the command has ended.
    ///
    /// # Safety
    ///
    /// If `route` writes the host's memory, the loan must be exclusive.
    unsafe fn lend<H: Send + 'static>(
        &self,
        loan: Loan<H>,
        route: Option<Route<'_>>,
    ) -> Result<Transfer<H>> {
        let Some(route) = route else {
            return Ok(Transfer {
                event: self.bare_marker()?,
                loan: Some(ManuallyDrop::new(loan)),
            });
        };
        let (loan, mut enqueued) = (ManuallyDrop::new(loan), false);
        match self.submit_with_event(route.activity, [route.touch], |command| {
            // SAFETY: the loan's bytes are the driver's until the command has ended.
            unsafe { route.enqueue(command, loan.bytes()) }.inspect(|()| enqueued = true)
        }) {
            Ok(event) => {
                let transfer = Transfer {
                    event,
                    loan: Some(loan),
                };
                // Without this it might not start until somebody waits, and overlap nothing.
                self.flush()?;
                Ok(transfer)
            }
            // With no event, nothing tells when the driver is done.
            Err(error) if enqueued => Err(error),
            Err(error) => {
                drop(ManuallyDrop::into_inner(loan));
                Err(error)
            }
        }
    }
}

impl<H: Send + 'static> Transfer<H> {
    /// Blocks until it is done, and gives the host memory back.
    pub fn wait(mut self) -> Result<H> {
        self.event.wait()?;
        self.take()
    }

    /// Whether it is done, so that [`wait`](Self::wait) would not block.
    pub fn is_complete(&self) -> Result<bool> {
        self.event.is_complete()
    }

    /// Its command's event.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Only after a wait for the event has succeeded.
    fn take(&mut self) -> Result<H> {
        match self.loan.take() {
            Some(loan) => Ok(ManuallyDrop::into_inner(loan).end()),
            None => refuse!(
                InvalidInput,
                "this transfer has already given its memory back"
            ),
        }
    }
}

impl<H: Send + 'static> Future for Transfer<H> {
    type Output = Result<H>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<H>> {
        ready!(Pin::new(&mut self.event).poll(task))?;
        Poll::Ready(self.take())
    }
}

impl<H: Send + 'static> Drop for Transfer<H> {
    fn drop(&mut self) {
        let Some(loan) = self.loan.take() else { return };
        if has_ended(&self.event) {
            return drop(ManuallyDrop::into_inner(loan));
        }
        if let Some(lane) = self.event.lane() {
            lane.backlog.add(loan.bytes().len());
        }
        let event = self.event.clone();
        // A callback that is never called leaks the loan.
        let watched = self.event.on_end(move |outcome| {
            if outcome.is_ok() || has_ended(&event) {
                drop(ManuallyDrop::into_inner(loan));
            }
        });
        if let Err(error) = watched {
            tracing::warn!(%error, "the host memory of a dropped transfer is kept");
        }
    }
}

/// Whether the driver is certainly done with the memory of this event's command.
fn has_ended(event: &Event) -> bool {
    match event.status() {
        // Seeing the status does not synchronise memory; waiting does.
        Ok(EventStatus::Complete) => event.wait_for_end().is_ok(),
        Ok(EventStatus::Failed(_)) => true,
        _ => false,
    }
}

impl<H: Send + 'static> fmt::Debug for Transfer<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer")
            .field("event", &self.event)
            .finish_non_exhaustive()
    }
}
