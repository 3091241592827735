//! Detection, on replies recorded from real managers, and on servers that go wrong.

mod faults;
mod kubernetes;
mod properties;
mod server;
mod standalone;
mod yarn;
