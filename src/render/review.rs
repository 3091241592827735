//! A review, as text and JSON.
