//! Devices, contexts, queues, events and buffers.

mod api;
mod backlog;
mod buffers;
mod contexts;
mod devices;
mod dropped_user_events;
mod events;
mod ordering;
mod process;
mod profiler;
mod queues;
mod readme;
mod user_events;
