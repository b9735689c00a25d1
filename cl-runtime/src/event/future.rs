//! An event as a `Future`.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::{Event, watcher};
use crate::Result;
use crate::sync::{contain, lock};

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<()>> {
        if self.is_complete()? {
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
