//! Real managers on loopback judge what sparkrig plans. Each test shares one cluster among its cases.
//!
//! With `SPARKRIG_RECORD=1` they also write the managers' replies to `tests/fixtures/cluster/`, for the quick tests.

mod busy;
mod comet;
mod harness;
mod kubernetes;
mod memory;
mod shipping;
mod standalone;
mod watch;
mod yarn;
