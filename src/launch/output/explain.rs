//! The dry run as text: every value in full, what it beat, the arithmetic, the findings and the command.

use std::collections::BTreeMap;

use anstyle::Style;

use super::{shell, trace};
use crate::base::document::Location;
use crate::base::prose::counted;
use crate::base::text::{BOLD, DIM, escape, fold, padding, paragraph, width};
use crate::launch::shown::{AddedVariable, Property, ShownPlan, ShownSetting};
use crate::merge::Destination;
use crate::settings::{Origin, Source};
use crate::sizing::Summary;
use crate::spark::catalog::{self, Read};
use crate::spark::version::Version;

/// Where a row's line number and timing end, when there is no terminal to say.
const USUAL_WIDTH: usize = 80;

pub fn explain(plan: &ShownPlan, columns: Option<usize>) -> String {
    let mut sections = vec![trace::headline(plan, 0, columns)];
    sections.extend(properties(plan, columns));
    sections.push(section(
        "May be set in code",
        plan.may_override.iter().map(|setting| row(setting, &setting.origin.brief(), columns)).collect(),
    ));
    let variable = |added: &AddedVariable| labelled(&added.name, &added.value, &added.origin.brief(), DIM, columns);
    sections.push(section("Variables that were replaced", plan.variables.iter().map(variable).collect()));
    let exported = |property: &Property| {
        row(&property.winner, &property.winner.origin.brief(), columns) + &details(property, None, columns)
    };
    sections.push(section(
        if plan.shipped.dependencies.is_some() {
            "Environment variables"
        } else {
            "Environment variables that profiles set"
        },
        plan.offered_env.properties().map(exported).collect(),
    ));
    sections.push(section("Shipped", trace::shipped(plan, "  ", columns)));
    sections.push(sizing(plan, columns));
    sections.push(trace::notes(plan, columns));
    if plan.destination.is_here() {
        let lines = shell::lines(plan).iter().map(|line| format!("  {line}")).collect::<Vec<_>>();
        sections.push(section("Command", lines.join(" \\\n  ") + "\n"));
    }
    sections.push(trace::findings(plan, columns));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("{BOLD}{}{BOLD:#}\n{body}", escape(title)) }
}

/// A section for each place that won keys, weakest first.
pub fn properties(plan: &ShownPlan, columns: Option<usize>) -> impl Iterator<Item = String> {
    let mut places: BTreeMap<_, String> = BTreeMap::new();
    for property in plan.settings.properties() {
        let ShownSetting { origin, source, .. } = &property.winner;
        let rank = plan.applied.iter().position(|owner| origin.is_of(owner));
        let title = title(&property.winner);
        *places.entry((if source.is_typed() { Source::Flag } else { *source }, rank, title)).or_default() +=
            &explained(property, plan.spark.version, columns);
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
        Origin::Default
        | Origin::EventLog
        | Origin::ClassArchive
        | Origin::Ship
        | Origin::Dependencies
        | Origin::Sizing
        | Origin::Run(_) => read.to_owned(),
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
    let detail =
        |verb: &str, value: &str, origin: &Origin<Location>| format!("{verb} {} from {origin}", trace::visible(value));
    let mut details = Vec::new();
    if winner.joins.len() > 1 {
        details.extend(winner.joins.iter().map(|part| detail("joins", &part.value, &part.origin)));
    }
    details.extend(property.overridden.iter().map(|loser| detail("over", &loser.value, &loser.origin)));
    details.extend(default.map(|default| detail("over", default, &Origin::Default)));
    details.extend(winner.read_from.iter().map(|secret| format!("read from {secret}")));
    details.iter().map(|detail| indented(&escape(detail), DIM, columns)).collect()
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
fn labelled(key: &str, value: &str, meta: &str, style: Style, columns: Option<usize>) -> String {
    let key = escape(key);
    let value = trace::visible(value);
    let meta = escape(meta);
    let room = columns.unwrap_or(USUAL_WIDTH).min(100).saturating_sub(width(&meta) + 2);
    let whole = format!("  {key} = {value}");
    // A short value stays beside its key, even where that sends `meta` to the next line.
    let is_short = width(&value) < columns.map_or(USUAL_WIDTH, |_| 8);
    let (first, below) = if width(&whole) <= room || is_short {
        (whole, String::new())
    } else {
        (format!("  {key} ="), indented(&value, Style::new(), columns))
    };
    let meta_line = if width(&first) <= room || columns.is_none() {
        padding(&first, room)
    } else {
        format!("\n{}", padding("", room))
    };
    format!("{first}{meta_line}  {style}{meta}{style:#}\n{below}")
}

/// In a file or pipe a value stays one line, for `grep`.
fn indented(text: &str, style: Style, columns: Option<usize>) -> String {
    let room = columns.map_or(usize::MAX, |columns| columns.saturating_sub(6));
    fold(text, room).iter().map(|line| format!("      {style}{line}{style:#}\n")).collect()
}

fn sizing(plan: &ShownPlan, columns: Option<usize>) -> String {
    let mut steps = plan.steps.clone();
    if let Some(summary) = &plan.summary {
        let executors = counted(summary.executors, "executor");
        let cores = counted(summary.cores, "core");
        let Summary { heap, overhead, off_heap, task_memory: [min, max], .. } = summary;
        let off_heap = off_heap.map(|size| format!("{size} off-heap and ")).unwrap_or_default();
        steps.push(("result", format!("{executors} x {cores} x {heap} heap, plus {off_heap}{overhead} overhead each")));
        let partitions = counted(summary.partitions, "partition");
        let waves = counted(summary.waves, "wave");
        steps.push(("a task", format!("{} to {} MiB; {partitions} take {waves}", min.0, max.0)));
    }
    let title = if matches!(plan.destination, Destination::Manager(_)) { "Arithmetic" } else { "Sizing" };
    let lines =
        steps.iter().map(|(label, text)| paragraph(&format!("  {DIM}{label:<7}{DIM:#} "), "          ", text, columns));
    section(title, lines.collect())
}
