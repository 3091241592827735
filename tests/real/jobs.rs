//! Jobs, and the variables and conditions of profiles.
