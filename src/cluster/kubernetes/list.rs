//! The API's lists. A list is read one item at a time, since a large cluster's pods fill hundreds of MB.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserializer, SeqAccess, Visitor};

/// An object, or its metadata, of which only the name matters.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: String,
}

/// What a list's items add up to.
pub trait Tally: Default {
    type Item: de::DeserializeOwned;

    fn count(&mut self, item: Self::Item);
}

impl<T: de::DeserializeOwned> Tally for Vec<T> {
    type Item = T;

    fn count(&mut self, item: T) {
        self.push(item);
    }
}

#[derive(serde::Deserialize)]
#[serde(bound = "")]
pub struct List<T: Tally> {
    #[serde(deserialize_with = "tally")]
    pub items: T,
}

fn tally<'de, D: Deserializer<'de>, T: Tally>(deserializer: D) -> Result<T, D::Error> {
    struct Items<T>(PhantomData<T>);

    impl<'de, T: Tally> Visitor<'de> for Items<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list")
        }

        /// Go writes an empty list as null.
        fn visit_unit<E>(self) -> Result<T, E> {
            Ok(T::default())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<T, A::Error> {
            let mut tally = T::default();
            while let Some(item) = items.next_element()? {
                tally.count(item);
            }
            Ok(tally)
        }
    }

    deserializer.deserialize_any(Items(PhantomData))
}
