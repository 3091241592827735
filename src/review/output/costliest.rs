//! The queries, and the stages outside any query, that took the most time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::layout::{labelled, section};
use super::operators::{self, Ranked};
use super::time;
use crate::base::prose::cut;
use crate::base::secret::Redactor;
use crate::base::text::{shorten, width};
use crate::runs::amount::{Bytes, Count, Millis};
use crate::runs::query::{Query, Read, Write};
use crate::runs::time::Gap;
use crate::runs::{Run, Stage, Workload, redact};

const SHOWN: usize = 3;
const READS_SHOWN: usize = 2;
const STAGES_SHOWN: usize = 2;
const OPERATORS_SHOWN: usize = 2;

/// After the first, what took less of the whole is left out.
const MIN_SHARE: f64 = 0.1;

#[derive(Clone, Copy)]
enum Item<'a> {
    Query(&'a Query),
    Stage(&'a Stage),
}

/// What ran from one place, as in a loop.
struct Group<'a> {
    longest: Item<'a>,
    count: u64,
    time: Millis,
}

pub fn costliest(run: &Run, redactor: &Redactor, columns: usize) -> String {
    let least = run.duration().unwrap_or_default().scaled(MIN_SHARE);
    let mut text = String::new();
    for group in groups(run).into_iter().take(SHOWN) {
        if !text.is_empty() && group.time < least {
            break;
        }
        text += &match group.longest {
            Item::Query(query) => {
                let head = head(&group, &query.place.to_string(), query.description.as_deref(), redactor);
                labelled(&format!("Query {}", query.id), &head, columns) + &of_query(run, query, redactor, columns)
            }
            Item::Stage(stage) => {
                let head = head(&group, &stage.label, stage.description.as_deref(), redactor);
                labelled(&format!("Stage {}", stage.number()), &head, columns) + &section("", &tasks(stage), columns)
            }
        };
    }
    text
}

fn groups(run: &Run) -> Vec<Group<'_>> {
    let queries = BTreeSet::from_iter(run.queries.iter().map(|query| query.id));
    let mut stages = Vec::from_iter(run.stages.iter().filter(|it| it.query.is_none_or(|id| !queries.contains(&id))));
    stages.sort_by_key(|stage| Reverse(stage.wall));
    let of_queries = run.queries.iter().map(|it| (Item::Query(it), it.site(), &it.description, it.duration));
    let of_stages = stages.into_iter().map(|it| (Item::Stage(it), it.label.to_string(), &it.description, it.wall));
    let mut groups = BTreeMap::new();
    for (item, site, description, time) in of_queries.chain(of_stages) {
        // One line can run many named queries, while a stream names each of its batches.
        let description = description.as_deref().filter(|text| !text.contains("runId = "));
        let key = (matches!(item, Item::Query(_)), site, description);
        let group = groups.entry(key).or_insert(Group { longest: item, count: 0, time: Millis(0) });
        group.count += 1;
        group.time += time;
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| Reverse(group.time));
    groups
}

fn head(group: &Group, place: &str, description: Option<&str>, redactor: &Redactor) -> String {
    const MAX_NAME_WIDTH: usize = 100;
    const MAX_DESCRIPTION_LENGTH: usize = 32;
    let place = redact::label(redactor, place);
    // A call site is never cut, but the operators that stand in for one can be many.
    let mut head = if place.contains(": ") { shorten(&place, MAX_NAME_WIDTH).into_owned() } else { place };
    if let Some(description) = description {
        let description = redact::label(redactor, description);
        head += &format!(" ({})", cut(&description, MAX_DESCRIPTION_LENGTH));
    }
    let longest = match group.longest {
        Item::Query(query) => query.duration,
        Item::Stage(stage) => stage.duration,
    };
    match group.count {
        1 => format!("{longest} in {head}"),
        count => format!("{} in {head}, {} times; the longest took {longest}", group.time, Count(count)),
    }
}

fn tasks(stage: &Stage) -> Vec<String> {
    let mut items = vec![Count(stage.work.tasks).of("task")];
    if stage.work.tasks > 1 && stage.slowest_task.0 > 0 {
        items.extend([format!("median {}", stage.median_task), format!("slowest {}", stage.slowest_task)]);
    }
    if stage.work.disk_spill.0 > 0 {
        items.push(format!("{} spill", stage.work.disk_spill));
    }
    items
}

fn of_query(run: &Run, query: &Query, redactor: &Redactor, columns: usize) -> String {
    let mut text = String::new();
    let mut sources: BTreeMap<&str, Vec<&Read>> = BTreeMap::new();
    for read in &query.reads {
        sources.entry(read.source.name()).or_default().push(read);
    }
    let size = |read: &&Read| (read.bytes, read.rows);
    let mut reads =
        Vec::from_iter(sources.values().filter_map(|all| Some((all.iter().copied().max_by_key(size)?, all.len()))));
    reads.sort_by_key(|(read, _)| Reverse(size(read)));
    for (index, &(read, scans)) in reads.iter().enumerate().take(READS_SHOWN) {
        let mut items = of_read(read, redactor);
        if scans > 1 {
            items.push(format!("the largest of {scans} scans"));
        }
        if index + 1 == READS_SHOWN && reads.len() > READS_SHOWN {
            items.push(format!("and {}", Count((reads.len() - READS_SHOWN) as u64).of("more source")));
        }
        text += &section("  read", &items, columns);
    }
    if let Some(write) = &query.write {
        text += &section("  wrote", &of_write(write, redactor), columns);
    }
    let operators = operators::ranked(run, query);
    let mut stages = Vec::from_iter(run.stages.iter().filter(|stage| stage.query == Some(query.id)));
    stages.sort_by_key(|stage| Reverse(stage.wall));
    let least = query.duration.scaled(MIN_SHARE);
    let mut steps = Vec::new();
    for (index, stage) in stages.into_iter().enumerate().take(STAGES_SHOWN) {
        if index == 0 || stage.wall >= least {
            steps.push((stage.duration, of_stage(stage, &operators, redactor)));
        }
    }
    steps.sort_by_key(|&(time, _)| Reverse(time));
    let is_inside = |gap: &&Gap| gap.is_in_query && gap.after.as_ref().is_some_and(|step| step.query == Some(query.id));
    if let Some(gap) = run.gaps.iter().filter(is_inside).max_by_key(|gap| gap.longest)
        && steps.iter().all(|&(time, _)| gap.longest > time)
    {
        steps.insert(0, (gap.longest, vec![time::words(gap.part, Workload::Batch).to_owned()]));
    }
    text.extend(steps.iter().map(|(time, items)| section(&format!("  {time}"), items, columns)));
    text
}

fn of_read(read: &Read, redactor: &Redactor) -> Vec<String> {
    let format = Some(&read.source.format).filter(|format| !format.is_empty() && *format != read.source.name());
    let name = redact::label(redactor, read.source.name());
    let format = format.map(|format| redact::label(redactor, format));
    [name].into_iter().chain(format).chain(amounts(read.rows, read.bytes, read.files)).collect()
}

fn of_write(write: &Write, redactor: &Redactor) -> Vec<String> {
    let target = write.target.as_ref().map(|target| redact::label(redactor, target));
    let partitions = write.partitions.map(|count| Count(count).of("partition"));
    target.into_iter().chain(amounts(write.rows, write.bytes, write.files)).chain(partitions).collect()
}

fn amounts(rows: Option<u64>, bytes: Option<Bytes>, files: Option<u64>) -> impl Iterator<Item = String> {
    let files = files.map(|count| Count(count).of("file"));
    let size = match (bytes, files) {
        (Some(bytes), Some(files)) => Some(format!("{bytes} in {files}")),
        (bytes, files) => files.or(bytes.map(|bytes| bytes.to_string())),
    };
    rows.map(|rows| Count(rows).of("row")).into_iter().chain(size)
}

fn of_stage(stage: &Stage, operators: &[Ranked], redactor: &Redactor) -> Vec<String> {
    const MAX_NAME_WIDTH: usize = 30;
    let mut names = BTreeSet::new();
    let own = operators.iter().filter(|ranked| ranked.stage.id == stage.id).map(|ranked| ranked.operator);
    let shown = own.filter(|operator| names.insert(&operator.name)).take(OPERATORS_SHOWN).map(|operator| {
        let name = redact::label(redactor, &operator.name);
        // What a long name adds is a table, which the lines above have.
        let name = if width(&name) > MAX_NAME_WIDTH { operators::kind(&name) } else { &name };
        match operator.rows() {
            Some(rows) => format!("{name} ({})", Count(rows).of("row")),
            None => name.to_owned(),
        }
    });
    let mut items = Vec::from_iter(shown);
    let name = format!("{stage} ({})", Count(stage.work.tasks).of("task"));
    match items.first_mut() {
        Some(first) => *first = format!("{name}: {first}"),
        None => items.push(name),
    }
    items
}
