//! Reads what an application's own code sets.
