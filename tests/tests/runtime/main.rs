//! Devices, contexts, queues, events and buffers.

mod buffers;
