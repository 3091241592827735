//! What a launch prints before Spark starts: one line a key.

use std::fmt::Write;

use anstyle::Style;

use super::diagnostic;
use super::text::{ACCENT, BOLD, DIM, GOOD, WARNING, escape, padding, shorten, width};
use crate::inputs::Purpose;
use crate::plan::Plan;
use crate::secret::REDACTED;
use crate::setting::{Form, Origin, Setting, Source};
use crate::settings::Property;
use crate::spark::key;

/// A log has no edge, but a class path of 900 characters helps no one there either.
const WIDEST_LOGGED_VALUE: usize = 100;
/// A longer key or value pushes its own row along, and leaves the others aligned.
const WIDEST_KEY_COLUMN: usize = 44;
const WIDEST_VALUE_COLUMN: usize = 32;
const NARROWEST_VALUE: usize = 12;
/// The indent, and the spaces between three columns.
const GAPS: usize = 6;
/// The dry run lists them all.
const MOST_LOSERS: usize = 3;

pub fn trace(plan: &Plan, columns: Option<usize>) -> String {
    let mut text = format!("{BOLD}sparkrig:{BOLD:#} {}", headline(plan, "sparkrig: ".len(), columns));
    let set = plan.settings.properties().filter(|property| property.winner.source != Source::Default);
    let mut rows: Vec<Row> = set.map(|property| Row::new(plan, property)).collect();
    let is_unset =
        |setting: &&Setting| plan.settings.winner(&setting.key).is_none_or(|winner| winner.source == Source::Default);
    rows.extend(plan.may_override.iter().filter(is_unset).map(Row::doubtful));
    let wide = table(&rows, None);
    match columns.filter(|&columns| wide.iter().any(|(length, _)| *length > columns)) {
        None => text.extend(wide.into_iter().map(|(_, line)| line)),
        // The site's many keys go first and apart, so that this launch's own stand together, next to the findings.
        Some(columns) => {
            let (site, own): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.site.is_some());
            if let Some(path) = site.first().and_then(|row| row.site.as_deref()) {
                _ = writeln!(text, " {DIM}from {}{DIM:#}", shorten(path, columns.saturating_sub(6)));
                text.extend(table(&site, Some(columns)).into_iter().map(|(_, line)| line));
                text.extend((!own.is_empty()).then(|| format!(" {DIM}for this launch{DIM:#}\n")));
            }
            text.extend(table(&own, Some(columns)).into_iter().map(|(_, line)| line));
        }
    }
    text.extend(plan.notes.iter().map(|note| diagnostic::note(note, columns)));
    text
}

pub fn findings(plan: &Plan, columns: Option<usize>) -> String {
    plan.findings.iter().map(|finding| diagnostic::finding(finding, columns)).collect()
}

/// `Spark 4.3.0 on yarn (client), profile etl, cluster prod (10 nodes, 16 cores, 64g)`.
pub fn headline(plan: &Plan, indent: usize, columns: Option<usize>) -> String {
    let value = |key| plan.settings.winner(key).map(|setting| setting.value.as_str());
    let spark = format!("Spark {}", plan.install.release.clone().unwrap_or_else(|| plan.install.version().to_string()));
    let place = match (plan.purpose, value(&key::REMOTE)) {
        (Purpose::Calculation(manager), _) => format!("Sizing for {manager} in client mode"),
        (_, Some(remote)) => format!("{spark} with remote {remote}"),
        _ => format!(
            "{spark} on {} ({})",
            value(&key::MASTER).unwrap_or_default(),
            value(&key::DEPLOY_MODE).unwrap_or_default()
        ),
    };
    let plural = if plan.profiles.len() > 1 { "s" } else { "" };
    let profiles = (!plan.profiles.is_empty()).then(|| format!("profile{plural} {}", plan.profiles.join(" + ")));
    let mut lines = vec![escape(&place).into_owned()];
    for part in [profiles, plan.cluster.clone()].iter().flatten().map(|part| escape(part)) {
        match lines
            .last_mut()
            .filter(|line| columns.is_none_or(|columns| indent + width(line) + width(&part) + 3 <= columns))
        {
            Some(line) => *line += &format!(", {part}"),
            None => lines.push(part.into_owned()),
        }
    }
    lines.join(&format!(",\n{:indent$}", "")) + "\n"
}

pub fn style(source: Source) -> Style {
    match source {
        Source::Default | Source::Environment | Source::Site => DIM,
        Source::Sizing => GOOD,
        Source::Profile => ACCENT,
        Source::PropertiesFile | Source::Conf | Source::Flag => Style::new(),
        Source::Code => WARNING,
    }
}

struct Row {
    key: String,
    value: String,
    source: Source,
    /// The origin and what it beat, from the fullest wording to the shortest.
    tails: Vec<String>,
    /// The site file's path, for a value that is the site's alone.
    site: Option<String>,
}

impl Row {
    fn new(plan: &Plan, property: &Property) -> Self {
        let winner = &property.winner;
        let origins = |name: fn(&Setting) -> String| winner.parts().iter().map(name).collect::<Vec<_>>().join(" + ");
        let (full, terse) = (origins(|part| part.origin.brief()), origins(terse_origin));
        let is_beaten = |loser: &&Setting| {
            loser.source != Source::Default && (loser.value != winner.value || loser.value == REDACTED)
        };
        let losers: Vec<&Setting> = property.overridden().filter(is_beaten).take(MOST_LOSERS).collect();
        let doubt = plan
            .may_override
            .iter()
            .find(|setting| setting.key == winner.key)
            .map(|setting| format!(", unless {} sets it", setting.origin.brief()));
        let doubt = doubt.unwrap_or_default();
        let over = |losers: &[&Setting], origin: fn(&Setting) -> String| -> String {
            losers
                .iter()
                .map(|loser| format!(", over {} {}", shorten(&escape(&loser.value), 24), origin(loser)))
                .collect()
        };
        let in_brackets = |loser: &Setting| format!("({})", terse_origin(loser));
        let strongest = &losers[..losers.len().min(1)];
        let mut tails = vec![
            format!("{full}{}{doubt}", over(&losers, |loser| format!("from {}", loser.origin.brief()))),
            format!("{terse}{}{doubt}", over(&losers, in_brackets)),
            format!("{terse}{}{doubt}", over(strongest, in_brackets)),
            format!(
                "{terse}{}{doubt}",
                strongest.iter().map(|loser| format!(", over {}", terse_origin(loser))).collect::<String>()
            ),
        ];
        tails.push(terse);
        let site = match (&winner.origin, &winner.form) {
            (Origin::File(place), Form::Plain) if winner.source == Source::Site && doubt.is_empty() => Some(place),
            _ => None,
        };
        Self {
            key: escape(&winner.key).into_owned(),
            value: if winner.value.is_empty() { "(empty)".to_owned() } else { escape(&winner.value).into_owned() },
            source: winner.source,
            tails: tails.iter().map(|tail| escape(tail).into_owned()).collect(),
            site: site.map(|place| escape(&place.path().to_string_lossy()).into_owned()),
        }
        .with_line(site.map(|place| place.line()))
    }

    /// A key that only the application's code may set.
    fn doubtful(setting: &Setting) -> Self {
        let tail = escape(&format!("{} may set it", setting.origin.brief())).into_owned();
        let (key, value) = (escape(&setting.key).into_owned(), escape(&setting.value).into_owned());
        Self { key, value, source: Source::Code, tails: vec![tail; 2], site: None }
    }

    /// Under a heading that names the file, the line is all that a site value needs.
    fn with_line(mut self, line: Option<usize>) -> Self {
        if let Some(line) = line {
            self.tails.splice(1.., [format!("line {line}")]);
        }
        self
    }

    /// The shortest that still shows the strongest loser's value.
    fn usual_tail(&self) -> &str {
        &self.tails[self.tails.len().saturating_sub(3)]
    }

    /// The shortest that still says what was beaten.
    fn modest_tail(&self) -> &str {
        &self.tails[self.tails.len() - 2]
    }

    fn shortest_tail(&self) -> &str {
        self.tails.last().map_or("", String::as_str)
    }
}

fn terse_origin(setting: &Setting) -> String {
    match (&setting.origin, setting.source) {
        (Origin::File(_), Source::Site) => "site".to_owned(),
        (Origin::Profile(name, _), _) => format!("profile {name}"),
        (Origin::Cluster(name, _), _) => format!("cluster {name}"),
        (Origin::Default, _) => "default".to_owned(),
        (origin, _) => origin.brief(),
    }
}

/// Each row's width and text.
fn table(rows: &[Row], columns: Option<usize>) -> Vec<(usize, String)> {
    let widest = |cell: fn(&Row) -> &str, most: usize| {
        rows.iter().map(|row| width(cell(row))).filter(|&length| length <= most).max().unwrap_or(0)
    };
    let edge = columns.unwrap_or(usize::MAX);
    let key_column = widest(|row| &row.key, WIDEST_KEY_COLUMN.min(edge / 2));
    // The site's values are long and their origins short; a launch's own are the other way round.
    let is_site = columns.is_some() && rows.iter().all(|row| row.site.is_some());
    let site_tail = widest(Row::shortest_tail, usize::MAX);
    let value_column = match columns {
        Some(_) if is_site => {
            widest(|row| &row.value, usize::MAX).min(edge.saturating_sub(key_column + site_tail + GAPS))
        }
        Some(_) => {
            widest(|row| &row.value, edge.saturating_sub(key_column + widest(Row::usual_tail, edge / 3) + GAPS).max(5))
        }
        None => widest(|row| &row.value, WIDEST_VALUE_COLUMN),
    };
    let line = |row: &Row| {
        // What the key and the value have between them.
        let room = edge.saturating_sub(GAPS + if is_site { site_tail } else { width(row.modest_tail()) });
        let least_value = width(&row.value).min(NARROWEST_VALUE);
        let key = shorten(&row.key, room.saturating_sub(least_value).max(2 * NARROWEST_VALUE));
        let key = format!("{key}{}", padding(&key, key_column.min(room.saturating_sub(least_value))));
        let value = shorten(&row.value, room.saturating_sub(width(&key)).clamp(NARROWEST_VALUE, WIDEST_LOGGED_VALUE));
        let left = format!("  {key}  {value}");
        let left = format!("{left}{}  ", padding(&left, (key_column + value_column).min(room) + 4));
        let fits = |tail: &&String| !is_site && width(&left) + width(tail) <= edge;
        let (tail, style) =
            (row.tails.iter().find(fits).map_or(row.shortest_tail(), String::as_str), style(row.source));
        (width(&left) + width(tail), format!("{left}{style}{tail}{style:#}\n"))
    };
    rows.iter().map(line).collect()
}
