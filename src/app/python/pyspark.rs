//! The calls by which PySpark takes settings, and the objects that have them.

use ruff_python_ast::Expr;

use super::origins::{Origin, Origins};
use super::program::{Call, Node};
use super::syntax::{chain_start, is_unpacked, last_name, string};
use crate::spark::key::{APP_NAME, MASTER, PACKAGES, REMOTE};

/// The key that `enableHiveSupport` sets.
pub const HIVE: &str = "spark.sql.catalogImplementation";
pub const WITH_DELTA: &str = "configure_spark_with_delta_pip";

/// The methods of a builder or a `SparkConf` that return the object itself.
pub const CHAINED_METHODS: [&str; 12] = [
    "appName",
    "config",
    "enableHiveSupport",
    "master",
    "remote",
    "set",
    "setAll",
    "setAppName",
    "setExecutorEnv",
    "setIfMissing",
    "setMaster",
    "setSparkHome",
];

/// What a call gives to Spark.
pub enum Given {
    /// A key that the method stands for, and its value.
    Named(String, Node),
    Pair {
        key: Node,
        value: Option<Node>,
    },
    /// A dict or a list of pairs that is not written in the call.
    Pairs(Node),
    /// Keys that start so.
    Start(&'static str),
    Conf(Node),
    /// Through `*` or `**`.
    Unpacked,
}

/// By the name of the function or method alone.
pub fn given(name: &str, call: Call) -> Vec<Given> {
    let named = |key: &str, parameter, position| {
        call.argument(parameter, position).map(|value| Given::Named(key.to_owned(), value))
    };
    let pair = || call.argument("key", 0).map(|key| Given::Pair { key, value: call.argument("value", 1) });
    let variables = || Given::Start("spark.executorEnv.");
    let mut all = match name {
        "master" => Vec::from_iter(named(&MASTER, "master", 0)),
        "setMaster" => Vec::from_iter(named(&MASTER, "value", 0)),
        "appName" => Vec::from_iter(named(&APP_NAME, "name", 0)),
        "setAppName" => Vec::from_iter(named(&APP_NAME, "value", 0)),
        "remote" => Vec::from_iter(named(&REMOTE, "url", 0)),
        "setSparkHome" => Vec::from_iter(named("spark.home", "value", 0)),
        "enableHiveSupport" => vec![Given::Named(HIVE.to_owned(), call.node)],
        WITH_DELTA => vec![Given::Named(PACKAGES.to_string(), call.node)],
        "set" | "setConf" | "setConfString" | "setIfMissing" | "setSystemProperty" | "unset" => Vec::from_iter(pair()),
        "setAll" => call.argument("pairs", 0).map(pairs).unwrap_or_default(),
        "setExecutorEnv" => match call.argument("key", 0).and_then(|name| string(name.expr)) {
            Some(name) => Vec::from_iter(named(&format!("spark.executorEnv.{name}"), "value", 1)),
            None => vec![variables()],
        },
        "config" => match (call.argument("conf", 2), call.keyword("map")) {
            (Some(conf), _) => vec![Given::Conf(conf)],
            (None, Some(map)) => pairs(map),
            (None, None) => Vec::from_iter(pair()),
        },
        "getOrCreate" => Vec::from_iter(call.argument("conf", 0).map(Given::Conf)),
        "SparkContext" => {
            let conf = call.argument("conf", 7).map(Given::Conf);
            let environment = call.argument("environment", 4).map(|_| variables());
            let home = named("spark.home", "sparkHome", 2);
            let all = [conf, named(&MASTER, "master", 0), named(&APP_NAME, "appName", 1), home, environment];
            all.into_iter().flatten().collect()
        }
        _ => return Vec::new(),
    };
    if is_unpacked(call.syntax) {
        all.push(Given::Unpacked);
    }
    all
}

fn pairs(node: Node) -> Vec<Given> {
    let pair = |key, value| Given::Pair { key: node.with(key), value: Some(node.with(value)) };
    let written: Option<Vec<Given>> = match node.expr {
        Expr::Dict(dict) => dict.iter().map(|item| Some(pair(item.key.as_ref()?, &item.value))).collect(),
        Expr::List(list) => {
            let tuples = list.iter().map(|item| item.as_tuple_expr().filter(|tuple| tuple.len() == 2));
            tuples.map(|tuple| Some(pair(&tuple?.elts[0], &tuple?.elts[1]))).collect()
        }
        _ => None,
    };
    written.unwrap_or(vec![Given::Pairs(node)])
}

#[derive(Clone, Copy, PartialEq)]
pub enum Object {
    /// A builder or a `SparkConf`, which can still set sizes.
    Builder,
    /// A session or a context.
    Session,
    /// `spark.conf`.
    SessionConf,
}

/// Which of PySpark's objects a value may be. Its name counts, so this is a reason for doubt and never for certainty.
pub fn may_be(origins: &Origins, node: Node) -> Option<Object> {
    let start = node.with(chain_start(node.expr, &CHAINED_METHODS));
    let by_origin = || origins.of(start).iter().filter_map(Origin::node).find_map(|it| by_name(origins, it));
    by_name(origins, start).or_else(by_origin)
}

fn by_name(origins: &Origins, node: Node) -> Option<Object> {
    let expr = chain_start(node.expr, &CHAINED_METHODS);
    let name = origins.program.name(expr.as_call_expr().map_or(expr, |call| &call.func));
    let word = name.to_ascii_lowercase().replace('_', "");
    match &*word {
        "pyspark" | "findspark" => None,
        "builder" | "sparkconf" | "getconf" => Some(Object::Builder),
        "conf" if name == "_conf" => Some(Object::Builder),
        // The JVM's own, as in `spark._jsparkSession.conf()`.
        "conf" if expr.is_call_expr() => Some(Object::SessionConf),
        "conf" => {
            let owner = &*expr.as_attribute_expr()?.value;
            (!["args", "self"].contains(&last_name(owner))).then_some(Object::SessionConf)
        }
        "sc" | "getorcreate" | "getactivesession" | "newsession" | "sqlcontext" | "hivecontext" => {
            Some(Object::Session)
        }
        _ => ["spark", "sparksession", "sparkcontext"].iter().any(|end| word.ends_with(end)).then_some(Object::Session),
    }
}
