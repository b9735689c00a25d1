//! Devices, contexts, queues, events and buffers.

mod api;
mod buffers;
mod contexts;
mod devices;
mod events;
mod ordering;
mod profiler;
mod queues;
mod readme;
mod user_events;
