//! Every place in the program that may set a key, whether or not it runs.
//!
//! Each key that is given to one of PySpark's methods is traced to its strings. One that cannot be traced is reported
//! as not read, so that no setting goes unsaid.

use std::collections::{BTreeMap, HashSet};

use ruff_python_ast::Expr;

use super::origins::{Origin, Origins, Text, fixed_start};
use super::program::{Call, Node, NodeId};
use super::pyspark::{self, Given, Object};
use super::syntax::{is_unpacked, last_name, literal};
use crate::app::sql::{self, Change};
use crate::app::unread::Reason;
use crate::base::document::Place;
use crate::spark::catalog;
use crate::spark::key::Key;
use crate::spark::version::Version;

/// These only look at a key, or show it.
const READERS: &str = "get getConf contains isModifiable startswith print debug info warning error";

/// How the keys start, after `spark.`, that sizing fills or that decide what it fills.
const SIZING_AREAS: &str = "cores. default. driver. dynamicAllocation. executor. kubernetes.driver. \
    kubernetes.executor. kubernetes.memory kubernetes.namespace kubernetes.node. master memory. remote shuffle. \
    sql.adaptive. sql.shuffle. submit. task. yarn.am. yarn.driver. yarn.executor. yarn.queue";

pub struct Mention {
    pub key: Key,
    pub value: Option<String>,
    pub node: Node,
}

#[derive(Default)]
pub struct Mentions {
    pub keys: Vec<Mention>,
    /// Computed keys, by their fixed start.
    pub key_starts: BTreeMap<String, Place>,
    pub unread: Vec<(Node, Reason)>,
    /// The strings whose use is known.
    traced: HashSet<NodeId>,
}

pub fn find(origins: &Origins) -> Mentions {
    let program = origins.program;
    let mut mentions = Mentions::default();
    for &call in &program.calls {
        match program.name(&call.syntax.func) {
            "sql" => mentions.sql(origins, call),
            name => mentions.call(origins, name, call),
        }
    }
    for &key in &program.stored_keys {
        mentions.keys(origins, key, origins.texts(key), None, Reason::BuilderKeys);
    }
    // Only a string that looks like a key is worth the search for a call that reads it.
    let strings = program.strings.iter().filter(|node| !mentions.traced.contains(&node.id()));
    let changes: Vec<_> = strings.flat_map(|&node| changes_in(node).into_iter().map(move |it| (node, it))).collect();
    if !changes.is_empty() {
        let readers = READERS.split(' ').filter_map(|name| program.calls_by_name.get(name)).flatten();
        let texts = readers.flat_map(|call| call.arguments()).flat_map(|argument| origins.texts(argument));
        let read: HashSet<NodeId> = texts.filter_map(|text| text.literal).collect();
        for (node, change) in changes.into_iter().filter(|(node, _)| !read.contains(&node.id())) {
            mentions.add(origins, node, change, None);
        }
    }
    mentions
}

/// What a string would change, wherever it is used: it is or starts a key, or it is SQL that names one.
fn changes_in(node: Node) -> Vec<Change> {
    let (text, is_whole) = match node.expr {
        Expr::StringLiteral(text) => (text.value.to_string(), true),
        Expr::FString(text) => {
            let (start, rest) = fixed_start(text.value.as_slice());
            (start, rest.is_none())
        }
        _ => return Vec::new(),
    };
    let (key, rest) = sql::split_key(&text);
    // `spark.log` and `spark.yaml` are files.
    if key.starts_with("spark.") && (key.matches('.').count() > 1 || catalog::entry(key, Version::NEWEST).is_some()) {
        return match rest.chars().next() {
            None if is_whole && !key.ends_with('.') => vec![Change::Key(key.to_owned())],
            None | Some('%' | '{') => vec![Change::Start(key.to_owned())],
            Some(_) => Vec::new(),
        };
    }
    let mut changes = sql::changes(&text, is_whole);
    changes.retain(|change| matches!(change, Change::Key(_)));
    changes
}

impl Mentions {
    fn call(&mut self, origins: &Origins, name: &str, call: Call) {
        let all = pyspark::given(name, call);
        if all.is_empty() {
            return;
        }
        let object = call.receiver().and_then(|receiver| pyspark::may_be(origins, receiver));
        // Many other objects have methods of these names.
        let is_sparks = match name {
            "set" | "unset" | "remote" => object.is_some() || is_unknown_conf(origins, call),
            "config" => {
                object.is_some() || call.receiver().is_some() && !matches!(all[..], [Given::Pair { value: None, .. }])
            }
            _ => true,
        };
        if !is_sparks {
            return;
        }
        let is_running = object == Some(Object::SessionConf) || name.starts_with("setConf");
        let reason = if is_running { Reason::SessionKeys } else { Reason::BuilderKeys };
        for given in all {
            match given {
                Given::Named(key, value) => self.add(origins, value, Change::Key(key), literal(value.expr)),
                Given::Pair { key, value } => {
                    let value = value.and_then(|value| literal(value.expr));
                    self.keys(origins, key, origins.texts(key), value, reason);
                }
                Given::Pairs(pairs) => {
                    let keys = origins.as_texts(origins.items(pairs, "items", Some(0)));
                    self.keys(origins, pairs, keys, None, reason);
                }
                Given::Start(start) => self.add(origins, call.node, Change::Start(start.to_owned()), None),
                Given::Conf(conf) if origins.of(conf).iter().any(|it| matches!(it, Origin::Module(_))) => {
                    self.unread.push((conf, reason));
                }
                Given::Conf(_) => {}
                Given::Unpacked => self.unread.push((call.node, reason)),
            }
        }
    }

    fn keys(&mut self, origins: &Origins, node: Node, keys: Vec<Text>, value: Option<String>, reason: Reason) {
        for Text { start, is_whole, literal } in keys {
            self.traced.extend(literal);
            if is_whole {
                self.add(origins, node, Change::Key(start), value.clone());
                continue;
            }
            if may_bear_on_sizing(&start) {
                self.unread.push((node, reason));
            }
            self.add(origins, node, Change::Start(start), None);
        }
    }

    fn sql(&mut self, origins: &Origins, call: Call) {
        let Some(statement) = call.argument("sqlQuery", 0) else {
            return self.unread.extend(is_unpacked(call.syntax).then_some((call.node, Reason::Sql)));
        };
        // The project's own `sql` is read where it calls Spark's.
        let is_own = origins.of(call.callee()).iter().all(|callee| matches!(callee, Origin::Function(_)));
        if is_own || call.receiver().is_some_and(|receiver| last_name(receiver.expr) == "duckdb") {
            return;
        }
        for text in origins.texts(statement) {
            self.traced.extend(text.literal);
            for change in sql::changes(&text.start, text.is_whole) {
                if change == Change::Unknown {
                    self.unread.push((call.node, Reason::Sql));
                }
                self.add(origins, statement, change, None);
            }
        }
    }

    /// The command line cannot set a key that is not Spark's, so there is nothing for such a key to beat.
    fn add(&mut self, origins: &Origins, node: Node, change: Change, value: Option<String>) {
        match change {
            Change::Key(key) if key.starts_with("spark.") => self.keys.push(Mention { key: key.into(), value, node }),
            Change::Start(start) if start.starts_with("spark.") && start != "spark." => {
                self.key_starts.entry(start).or_insert_with(|| origins.program.place(node));
            }
            _ => {}
        }
    }
}

/// Whether the call's object is named `conf`, and nothing shows what it is.
fn is_unknown_conf(origins: &Origins, call: Call) -> bool {
    call.receiver().is_some_and(|receiver| {
        last_name(receiver.expr) == "conf" && origins.of(receiver).iter().any(|origin| origin.node().is_none())
    })
}

fn may_bear_on_sizing(key_start: &str) -> bool {
    SIZING_AREAS.split(' ').any(|area| {
        let area = format!("spark.{area}");
        area.starts_with(key_start) || key_start.starts_with(&area)
    })
}
