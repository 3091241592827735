//! An environment variable that profiles set, and how it meets the one that sparkrig inherits.

use std::ffi::{OsStr, OsString};

use super::origin::Origin;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// The value where none is inherited.
    pub value: String,
    /// Of the strongest profile that has a part in it.
    pub origin: Origin,
    pub inheritance: Inheritance,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Inheritance {
    /// The inherited value wins, since no one asked for the profile.
    Fills,
    Replaces,
    /// This text goes in front of the inherited value. It is `value` without any part that only fills.
    Prepends(String),
}

impl Variable {
    /// The value that a launch gets. `None` where the inherited one wins.
    pub fn over(&self, inherited: Option<&OsStr>) -> Option<OsString> {
        match (&self.inheritance, inherited) {
            (_, None) | (Inheritance::Replaces, _) => Some(self.value.clone().into()),
            (Inheritance::Fills, Some(_)) => None,
            (Inheritance::Prepends(front), Some(inherited)) => Some(prepend(front, inherited)),
        }
    }
}

/// An empty item would mean the working folder. Under `sparkrig exec`, the inherited value has the front already.
fn prepend(front: &str, inherited: &OsStr) -> OsString {
    let rest = inherited.as_encoded_bytes().strip_prefix(front.as_bytes());
    if front.is_empty() || matches!(rest, Some([] | [b':', ..])) {
        inherited.to_owned()
    } else if inherited.is_empty() {
        front.into()
    } else {
        [front.as_ref(), inherited].join(":".as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_goes_in_front_once_and_adds_no_empty_item() {
        for (inherited, whole) in
            [("x", "a:b:x"), ("", "a:b"), ("a:b:x", "a:b:x"), ("a:b", "a:b"), ("a:bc", "a:b:a:bc")]
        {
            assert_eq!(prepend("a:b", inherited.as_ref()), whole);
        }
        assert_eq!(prepend("", "x".as_ref()), "x");
    }
}
