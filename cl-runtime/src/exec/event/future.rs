//! An event as a `Future`.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::{Event, watcher};
use crate::error::{ErrorKind, Result};
use crate::sync::{contain, lock};

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<()>> {
        if self.poll_for_end()? {
            while let Some(mut read) = self.unread_records()? {
                // If the read has failed, the verdict says so.
                if let Err(error) = ready!(Pin::new(&mut read).poll(task))
                    && error.kind() != ErrorKind::CommandFailed
                {
                    return Poll::Ready(Err(error));
                }
            }
            // Seeing the status does not synchronise memory; waiting does, and returns at once.
            return Poll::Ready(self.wait());
        }
        let waker = task.waker().clone();
        let mut wakers = lock(&self.0.wakers);
        if wakers.is_empty() {
            watcher::watch(&self, |event| {
                let wakers = mem::take(&mut *lock(&event.0.wakers));
                wakers
                    .into_iter()
                    .for_each(|waker| contain(|| waker.wake()));
            })?;
        }
        if !wakers.iter().any(|known| known.will_wake(&waker)) {
            wakers.push(waker);
        }
        Poll::Pending
    }
}
