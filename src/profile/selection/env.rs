//! Makes one environment variable of what several profiles say under `env`.

use super::layer::Use;
use super::warnings::{self, Warning};
use crate::profile::error::FileError;
use crate::profile::format::properties::EnvValue;
use crate::profile::variables::{Expanded, Expander, Unresolved};
use crate::settings::{Inheritance, Variable};

pub struct Offer<'a> {
    pub value: &'a EnvValue,
    /// False for `default`, and for what only that extends.
    pub is_asked: bool,
}

/// `offers` are weakest first. The lists go in front of the strongest value that is no list.
pub fn variable(
    name: &str,
    offers: &[Offer],
    expander: &mut Expander,
    warnings: &mut Vec<Warning>,
) -> Option<(Variable, Option<Use>)> {
    let origin = offers.last()?.value.origin.clone();
    let base = offers.iter().rposition(|offer| !offer.value.is_list);
    let mut whole = Expanded::default();
    let mut items = Vec::new();
    let mut in_lists = 0;
    let mut has_variables = false;
    for offer in offers[base.unwrap_or(0)..].iter().rev() {
        for item in &offer.value.items {
            has_variables |= item.value.contains("${");
            warnings.extend(warnings::single_braces(&item.value, &item.place, None, expander));
            let mut part = expander.expand(item);
            if part.text.contains('\0') {
                let error =
                    FileError::new(&item.place, "an environment variable cannot hold a NUL character", "remove it");
                part.unresolved = Some(Unresolved::invalid(error));
            }
            if !part.text.is_empty() {
                items.push(std::mem::take(&mut part.text));
            }
            whole.add(part);
        }
        if offer.value.is_list {
            in_lists = items.len();
        }
    }
    let inheritance = match base {
        Some(at) if offers[at].is_asked => Inheritance::Replaces,
        Some(at) if at + 1 == offers.len() => Inheritance::Fills,
        _ => Inheritance::Prepends(items[..in_lists].join(":")),
    };
    whole.text = items.join(":");
    let variable = Variable { name: name.to_owned(), value: whole.text.clone(), origin: origin.clone(), inheritance };
    Some((variable, has_variables.then(|| Use { name: name.to_owned(), origin, value: whole })))
}
