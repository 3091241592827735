//! The dry run as text: every value in full, what it beat, the arithmetic, the findings and the command.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{shell, trace};
use crate::base::document::Location;
use crate::base::prose::counted;
use crate::base::text::{BOLD, DIM, escape, fold, padding, paragraph, width};
use crate::launch::record::{AddedVariable, Property, Record, ShownSetting};
use crate::merge::Destination;
use crate::settings::{Origin, Source};
use crate::spark::catalog::{self, Read};
use crate::spark::version::Version;

/// Where a row's line number and timing end, when there is no terminal to say.
const USUAL_WIDTH: usize = 80;

pub fn explain(record: &Record, columns: Option<usize>) -> String {
    let mut sections = vec![trace::headline(record, 0, columns)];
    sections.extend(properties(record, columns));
    sections.push(section(
        "May be set in code",
        record.may_override.iter().map(|setting| row(setting, &setting.origin.brief(), columns)).collect(),
    ));
    let variable = |added: &AddedVariable| labelled(&added.name, &added.value, &added.origin.brief(), DIM, columns);
    sections.push(section("Variables that were replaced", record.variables.iter().map(variable).collect()));
    let exported = |property: &Property| {
        row(&property.winner, &property.winner.origin.brief(), columns) + &details(property, None, columns)
    };
    sections.push(section(
        "Environment variables that profiles set",
        record.offered_env.properties().map(exported).collect(),
    ));
    sections.push(sizing(record, columns));
    sections.push(trace::notes(record, columns));
    if record.destination.is_here() {
        let lines = shell::lines(record).iter().map(|line| format!("  {line}")).collect::<Vec<_>>();
        sections.push(section("Command", lines.join(" \\\n  ") + "\n"));
    }
    sections.push(trace::findings(record, columns));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("{BOLD}{}{BOLD:#}\n{body}", escape(title)) }
}

/// A section for each place that won keys, weakest first.
pub fn properties(record: &Record, columns: Option<usize>) -> impl Iterator<Item = String> {
    let mut places: BTreeMap<_, String> = BTreeMap::new();
    for property in record.settings.properties() {
        let ShownSetting { origin, source, .. } = &property.winner;
        let rank = record.applied.iter().position(|owner| origin.is_of(owner));
        let title = title(&property.winner);
        *places.entry((if source.is_typed() { Source::Flag } else { *source }, rank, title)).or_default() +=
            &explained(property, record.spark.version, columns);
    }
    places.into_iter().map(|((.., title), rows)| section(&title, rows))
}

fn title(ShownSetting { origin, source, .. }: &ShownSetting) -> String {
    let path = origin.place().map(|place| place.path.display().to_string()).unwrap_or_default();
    match (origin, source) {
        (Origin::Profile(owner, place), _) if place.path.is_relative() => format!("From the built-in {owner}"),
        (Origin::Profile(owner, _), _) => format!("From {}, {path}", owner.whole()),
        (Origin::Cluster(name, _), _) => format!("From cluster {name}, {path}"),
        (Origin::Run(id), _) => format!("From sizing, after run {id}"),
        (_, Source::Default) => "From Spark's defaults".to_owned(),
        (_, Source::Sparkrig) => format!("From {origin}"),
        (_, Source::Sizing) => "From sizing".to_owned(),
        (_, Source::Environment) => "From the environment".to_owned(),
        (_, Source::Conf | Source::Flag) => "From the command line".to_owned(),
        (_, Source::Code) => format!("From the application, {path}"),
        (_, Source::Site | Source::Profile | Source::PropertiesFile) => format!("From {path}"),
    }
}

fn explained(property: &Property, version: Version, columns: Option<usize>) -> String {
    let winner = &property.winner;
    let read = if catalog::read(&winner.key, version) == Read::Query { "per query" } else { "at startup" };
    let meta = match &winner.origin {
        Origin::Default | Origin::EventLog | Origin::ClassArchive | Origin::Sizing | Origin::Run(_) => read.to_owned(),
        Origin::Profile(_, place) if place.path.is_relative() => read.to_owned(),
        Origin::File(place) | Origin::Profile(_, place) | Origin::Cluster(_, place) => {
            format!("line {}, {read}", place.line)
        }
        origin => format!("{}, {read}", origin.brief()),
    };
    row(winner, &meta, columns) + &details(property, replaced_default(winner, version), columns)
}

/// What the winner is made of, and what it beat.
fn details(property: &Property, default: Option<&str>, columns: Option<usize>) -> String {
    let winner = &property.winner;
    let mut text = String::new();
    let mut detail = |verb: &str, value: &str, origin: &dyn std::fmt::Display| {
        let value = trace::visible(value);
        let origin = escape(&origin.to_string()).into_owned();
        let lines = if columns.is_none_or(|columns| width(&value) + width(&origin) + 17 <= columns) {
            vec![format!("{verb} {value} from {origin}")]
        } else {
            [
                vec![format!("{verb} this from {origin}:")],
                folded(&value, columns, 8).iter().map(|line| format!("  {line}")).collect(),
            ]
            .concat()
        };
        lines.iter().for_each(|line| _ = writeln!(text, "      {DIM}{line}{DIM:#}"));
    };
    if winner.joins.len() > 1 {
        winner.joins.iter().for_each(|part| detail("joins", &part.value, &part.origin));
    }
    property.overridden.iter().for_each(|loser| detail("over", &loser.value, &loser.origin));
    if let Some(default) = default {
        detail("over", default, &Origin::<Location>::Default);
    }
    if let Some(secret) = &winner.read_from {
        _ = writeln!(text, "      {DIM}read from {}{DIM:#}", escape(secret));
    }
    text
}

fn replaced_default(winner: &ShownSetting, version: Version) -> Option<&'static str> {
    let is_a_part = winner.parts().iter().any(|part| part.source == Source::Default);
    catalog::entry(&winner.key, version)?.default.filter(|&default| {
        !default.is_empty() && !catalog::is_same_value(&winner.key, default, &winner.value, version) && !is_a_part
    })
}

fn row(setting: &ShownSetting, meta: &str, columns: Option<usize>) -> String {
    labelled(&setting.key, &setting.value, meta, trace::style(setting.source), columns)
}

/// `key = value`, with `meta` at the right edge. A value with no room there goes below.
fn labelled(key: &str, value: &str, meta: &str, style: anstyle::Style, columns: Option<usize>) -> String {
    let key = escape(key);
    let value = trace::visible(value);
    let meta = escape(meta);
    let room = columns.unwrap_or(USUAL_WIDTH).min(100).saturating_sub(width(&meta) + 2);
    let whole = format!("  {key} = {value}");
    // A short value stays beside its key, even where that sends `meta` to the next line.
    let is_short = width(&value) < columns.map_or(USUAL_WIDTH, |_| 8);
    let (first, below) = if width(&whole) <= room || is_short {
        (whole, Vec::new())
    } else {
        (format!("  {key} ="), folded(&value, columns, 6))
    };
    let meta_line = if width(&first) <= room || columns.is_none() {
        padding(&first, room)
    } else {
        format!("\n{}", padding("", room))
    };
    let below: String = below.iter().map(|line| format!("      {line}\n")).collect();
    format!("{first}{meta_line}  {style}{meta}{style:#}\n{below}")
}

/// In a file or pipe a value stays one line, for `grep`.
fn folded(value: &str, columns: Option<usize>, indent: usize) -> Vec<String> {
    let room = columns.map_or(usize::MAX, |columns| columns.saturating_sub(indent));
    fold(value, room).into_iter().map(str::to_owned).collect()
}

fn sizing(record: &Record, columns: Option<usize>) -> String {
    let result = record.summary.iter().flat_map(|summary| {
        let [least, most] = summary.task_memory;
        let executors = format!(
            "{} x {} x {} heap, plus {} overhead each",
            counted(summary.executors, "executor"),
            counted(summary.cores, "core"),
            summary.heap,
            summary.overhead
        );
        let tasks = format!(
            "{} to {} MiB; {} take {}",
            least.0,
            most.0,
            counted(summary.partitions, "partition"),
            counted(summary.waves, "wave")
        );
        [("result", executors), ("a task", tasks)]
    });
    let steps = record.steps.iter().cloned().chain(result);
    let title = if matches!(record.destination, Destination::Manager(_)) { "Arithmetic" } else { "Sizing" };
    section(
        title,
        steps
            .map(|(label, text)| paragraph(&format!("  {DIM}{label:<7}{DIM:#} "), "          ", &text, columns))
            .collect(),
    )
}
