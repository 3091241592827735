//! Replaces the variables in a setting.

use super::layer::Use;
use super::warnings::{self, Warning};
use crate::base::env::is_variable_name;
use crate::profile::format::field::Text;
use crate::profile::format::properties::{WrittenSetting, not_a_variable};
use crate::profile::paths;
use crate::profile::variables::{Expanded, Expander, Unresolved};
use crate::settings::{Form, Secret, Setting, join};
use crate::spark::key::Key;

pub fn expand(
    WrittenSetting { setting, written }: &WrittenSetting,
    expander: &mut Expander,
    warnings: &mut Vec<Warning>,
) -> (Setting, Option<Use>) {
    let mut setting = setting.clone();
    warnings.extend(warnings::in_key(&setting));
    if written.is_empty() {
        return (setting, None);
    }
    for Text { value, place } in written {
        warnings.extend(warnings::single_braces(value, place, Some(&setting.key), expander));
    }
    let value = if let Form::Secret(secret) = &mut setting.form {
        Expanded { unresolved: expand_secret(&setting.key, secret, &written[0], expander).err(), ..Expanded::default() }
    } else {
        let mut value = expand_items(&setting.key, written, expander);
        for root in expander.roots() {
            if value.text.contains(root) {
                warnings.extend(warnings::unusable_root(&setting, root));
                value.text = paths::protect(&setting.key, &value.text, root);
            }
        }
        setting.value.clone_from(&value.text);
        value
    };
    let used = Use { name: setting.key.to_string(), origin: setting.origin.clone(), value };
    (setting, Some(used))
}

/// An item that becomes empty is left out of its list.
fn expand_items(key: &Key, items: &[Text], expander: &mut Expander) -> Expanded {
    let mut whole = Expanded::default();
    let mut texts = Vec::new();
    for item in items {
        let mut part = expander.expand(item);
        texts.push(std::mem::take(&mut part.text));
        whole.add(part);
    }
    Expanded { text: join(key, texts.iter().map(String::as_str)), ..whole }
}

/// `written` is the name of the secret's variable or file.
fn expand_secret(key: &Key, secret: &mut Secret, written: &Text, expander: &mut Expander) -> Result<(), Unresolved> {
    let text = expander.plain(written)?;
    match secret {
        Secret::Variable(_) if !is_variable_name(&text) => {
            return Err(Unresolved::invalid(not_a_variable(key, &written.place)));
        }
        Secret::Variable(name) | Secret::File { name, .. } => *name = text,
    }
    Ok(())
}
