//! What sizing for a shared cluster comes to.

/// How the result falls short of what `--cluster auto` would fill.
pub enum Outcome {
    /// With what was held back, each as a clause.
    Sized(Vec<String>),
    /// With the reason.
    NotSized(String),
}
