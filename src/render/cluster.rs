//! A detected cluster, as text and JSON.
