//! Asks a cluster manager for its shape.
