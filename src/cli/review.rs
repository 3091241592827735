//! `sparkrig review`.
