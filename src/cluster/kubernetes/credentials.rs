//! Whose credentials belong to an API server: those in Spark's settings, or a context of the kubeconfig.

use serde::Deserialize;
use url::Url;

use crate::base::error::{Error, Result};
use crate::cluster::error::one_line;
use crate::cluster::web;
use crate::spark::conf::Conf;

const CONTEXT: &str = "spark.kubernetes.context";

/// `spark.kubernetes.authenticate.*`, which Spark prefers to the kubeconfig.
pub struct Credentials<'a> {
    pub token: Option<&'a str>,
    pub token_file: Option<&'a str>,
    pub certificate: Option<&'a str>,
    pub key: Option<&'a str>,
    pub authority: Option<&'a str>,
}

impl<'a> Credentials<'a> {
    pub fn of_spark(conf: &'a Conf) -> Self {
        let mode = if conf.is_cluster_mode() { "submission." } else { "" };
        let get = |name: &str| conf.get(&format!("spark.kubernetes.authenticate.{mode}{name}"));
        Self {
            token: get("oauthToken"),
            token_file: get("oauthTokenFile"),
            certificate: get("clientCertFile"),
            key: get("clientKeyFile"),
            authority: get("caCertFile"),
        }
    }

    pub fn names_a_user(&self) -> bool {
        self.token.or(self.token_file).or(self.certificate).is_some()
    }
}

/// As `kubectl config view` prints it, without its secrets.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Kubeconfig {
    current_context: Option<String>,
    contexts: Option<Vec<NamedContext>>,
    clusters: Option<Vec<NamedCluster>>,
}

#[derive(Deserialize)]
struct NamedContext {
    name: String,
    context: ClusterName,
}

#[derive(Deserialize)]
struct ClusterName {
    cluster: String,
}

#[derive(Deserialize)]
struct NamedCluster {
    name: String,
    cluster: Cluster,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Cluster {
    server: String,
    #[serde(default)]
    insecure_skip_tls_verify: bool,
}

impl Kubeconfig {
    /// Each context's name, with its cluster.
    fn contexts(&self) -> impl Iterator<Item = (&str, &Cluster)> {
        self.contexts.iter().flatten().filter_map(|context| {
            let cluster = self.clusters.iter().flatten().find(|cluster| cluster.name == context.context.cluster)?;
            Some((context.name.as_str(), &cluster.cluster))
        })
    }

    /// The context that Spark will use, if it is one for `server`.
    pub fn context_for(&self, server: &Url, conf: &Conf) -> Result<String> {
        let chosen = conf.get(CONTEXT).filter(|name| !name.is_empty());
        let name = chosen.or(self.current_context.as_deref()).unwrap_or_default();
        let cause = match self.contexts().find(|&(context, _)| context == name) {
            None if name.is_empty() => "kubectl has no current context".into(),
            None => format!("kubectl has no context {}", one_line(name)),
            Some((_, cluster)) if !cluster.is_at(server) => {
                format!("kubectl's context {} is for another server", one_line(name))
            }
            Some((_, cluster)) if cluster.insecure_skip_tls_verify => {
                return Err(Error::new(format!("kubectl's context {} does not verify TLS", one_line(name))));
            }
            Some(_) => return Ok(name.to_owned()),
        };
        Err(match self.contexts().find(|(_, cluster)| cluster.is_at(server)) {
            Some((context, _)) => Error::new(format!("{cause}; {CONTEXT}={} is for this one", one_line(context))),
            None => Error::new(cause),
        })
    }
}

impl Cluster {
    fn is_at(&self, server: &Url) -> bool {
        let path = |url: &Url| url.path().trim_end_matches('/').to_owned();
        Url::parse(&self.server).is_ok_and(|own| web::name(&own) == web::name(server) && path(&own) == path(server))
    }
}
