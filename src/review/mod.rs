//! Turns a run's measurements into findings and suggestions.
