//! The profiles and jobs, as a list and one by one.

use std::collections::BTreeMap;

use super::resolved::Resolved;
use crate::base::secret::Redactor;
use crate::base::text::{BOLD, DIM, escape, padding, paragraph, width};
use crate::launch::output::explain;
use crate::profile::{Fact, Library, Name};

pub fn list(library: &Library, columns: Option<usize>) -> String {
    let names = library.names().map(Name::text).chain(library.cluster_names());
    let column = names.map(width).filter(|&length| length <= 24).max().unwrap_or(0);
    let row = |name: &str, text: &str| {
        let lead = format!("  {}{}  ", escape(name), padding(name, column));
        format!("{}\n", paragraph(&lead, &" ".repeat(column + 4), text, columns).trim_end())
    };
    let mut sections = BTreeMap::<_, String>::new();
    for name in library.names() {
        let path = library.place(name).path();
        let section = match name {
            Name::Profile(_) if path.is_relative() => (3, "Built-in profiles".to_owned()),
            Name::Profile(_) => (0, format!("Profiles in {}", path.display())),
            Name::Job(_) => (1, format!("Jobs in {}", path.display())),
        };
        *sections.entry(section).or_default() += &row(name.text(), &library.description(name).unwrap_or_default());
    }
    for (name, cluster) in &library.clusters {
        let shape = match library.cluster(name) {
            Ok(shape) => shape.to_string(),
            Err(_) if cluster.errors.is_empty() => "a shape from variables".to_owned(),
            Err(_) => String::new(),
        };
        let master = library.master_of(name).map(|master| format!(" on {}", Redactor::default().text(&master.value)));
        let master = master.unwrap_or_default();
        *sections.entry((2, format!("Clusters in {}", cluster.place.path().display()))).or_default() +=
            &row(name, &format!("{shape}{master}"));
    }
    sections
        .into_iter()
        .map(|((_, title), rows)| format!("{BOLD}{}{BOLD:#}\n{rows}", escape(&title)))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Profiles, or a job, with all that they build on.
pub fn resolved(library: &Library, Resolved { plan, facts, .. }: &Resolved, columns: Option<usize>) -> String {
    let about = plan.applied.last().and_then(|owner| library.description(Name::of(owner)));
    let applied: Vec<_> = plan.applied.iter().map(|owner| owner.name.as_str()).collect();
    let mut rows = vec![("about", about.unwrap_or_default()), ("applies", applied.join(", "))];
    for of_field in facts.chunk_by(|one, other| one.field == other.field) {
        let text = |Fact { member, shown, .. }: &Fact| {
            if member.is_empty() { shown.clone() } else { format!("{member} = {shown}") }
        };
        rows.push((of_field[0].field, of_field.iter().map(text).collect::<Vec<_>>().join(", ")));
    }
    rows.retain(|(_, text)| !text.is_empty());
    let column = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let row = |(label, text): &(&str, String)| {
        paragraph(&format!("{DIM}{label:<column$}{DIM:#}  "), &" ".repeat(column + 2), text, columns)
    };
    let head = rows.iter().map(row).collect();
    std::iter::once(head).chain(explain::properties(plan, columns)).collect::<Vec<String>>().join("\n")
}
