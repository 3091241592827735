//! Tests of code.
