//! `sparkrig profiles`: lists the profiles and jobs, and judges them by their settings alone.

pub mod json;
pub mod judge;
pub mod resolved;
pub mod screen;
