//! Which pods a ResourceQuota covers. Spark's have requests, the default priority class, and no deadline or affinity.

use serde::Deserialize;

use super::list::Named;

const PRIORITY_CLASS: &str = "PriorityClass";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scopes {
    scopes: Vec<String>,
    scope_selector: Selector,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_expressions: Vec<Expression>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Expression {
    scope_name: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PriorityClass {
    metadata: Named,
    #[serde(default)]
    value: i64,
    #[serde(default)]
    global_default: bool,
}

/// The priority class that Kubernetes gives to a pod that names none.
#[derive(PartialEq)]
pub enum DefaultClass {
    None,
    Named(String),
    Unknown,
}

impl DefaultClass {
    /// Where several claim to be the default, the lowest is.
    pub fn among(classes: Vec<PriorityClass>) -> Self {
        let default = classes.into_iter().filter(|class| class.global_default).min_by_key(|class| class.value);
        default.map_or(Self::None, |class| Self::Named(class.metadata.name))
    }
}

impl Scopes {
    pub fn depend_on_priority_class(&self) -> bool {
        self.may_cover_spark(&DefaultClass::Unknown) && self.conditions().any(|(scope, ..)| scope == PRIORITY_CLASS)
    }

    pub fn may_cover_spark(&self, class: &DefaultClass) -> bool {
        self.conditions().all(|(scope, operator, values)| {
            if scope != PRIORITY_CLASS {
                return matches!(scope, "NotBestEffort" | "NotTerminating");
            }
            match (class, operator) {
                // The system's own classes cannot be made the default.
                (DefaultClass::Unknown, Operator::In) => values.iter().any(|name| !name.starts_with("system-")),
                (DefaultClass::Unknown, _) => true,
                (DefaultClass::None, _) => matches!(operator, Operator::NotIn | Operator::DoesNotExist),
                (DefaultClass::Named(name), Operator::In) => values.contains(name),
                (DefaultClass::Named(name), Operator::NotIn) => !values.contains(name),
                (DefaultClass::Named(_), _) => matches!(operator, Operator::Exists),
            }
        })
    }

    fn conditions(&self) -> impl Iterator<Item = (&str, Operator, &[String])> {
        let plain = self.scopes.iter().map(|scope| (scope.as_str(), Operator::Exists, &[][..]));
        let expressions = self.scope_selector.match_expressions.iter();
        plain.chain(expressions.map(|it| (it.scope_name.as_str(), it.operator, it.values.as_slice())))
    }
}
