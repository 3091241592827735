//! Spark's configuration keys.
