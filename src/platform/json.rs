//! What the writers of JSON documents share.

use serde_json::Value;

/// Platforms count characters, not bytes.
pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// Drops the fields that are null, or an empty list or object.
pub fn without_empty(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| {
            let is_empty =
                value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|map| map.is_empty());
            !value.is_null() && !is_empty
        });
    }
    object
}
