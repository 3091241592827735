//! Reads event logs into measurements.
