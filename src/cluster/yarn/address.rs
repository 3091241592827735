//! Where a Hadoop configuration says that the ResourceManagers' web interfaces are.

use url::Url;

use crate::base::error::{Error, Result};
use crate::cluster::web;
use crate::install::hadoop_site::Site;

/// Hadoop's default host, which names no machine.
const ANY_HOST: &str = "0.0.0.0";

pub fn resource_managers(site: &Site) -> Result<Vec<Url>> {
    let suffixes = if site.is_on("yarn.resourcemanager.ha.enabled") {
        site.list("yarn.resourcemanager.ha.rm-ids").iter().map(|id| format!(".{id}")).collect()
    } else {
        vec![String::new()]
    };
    let servers = suffixes.iter().filter_map(|suffix| web_interface(site, suffix)).collect::<Result<Vec<_>>>()?;
    if servers.is_empty() {
        return Err(Error::new("Hadoop's configuration names no ResourceManager")
            .fix("point HADOOP_CONF_DIR at the cluster's yarn-site.xml"));
    }
    Ok(servers)
}

fn web_interface(site: &Site, suffix: &str) -> Option<Result<Url>> {
    let (scheme, setting, default_port) = match site.get("yarn.http.policy") {
        Some(policy) if policy.eq_ignore_ascii_case("HTTPS_ONLY") => ("https", "webapp.https.address", "8090"),
        _ => ("http", "webapp.address", "8088"),
    };
    let get = |name: &str| site.get(&format!("yarn.resourcemanager.{name}{suffix}"));
    let addresses = [setting, "hostname", "address"].map(get);
    let mut hosts = addresses.iter().flatten().map(|address| split(address).0);
    let host = hosts.find(|host| ![ANY_HOST, "[::]", "${yarn.resourcemanager.hostname}"].contains(host))?;
    let port = addresses[0].as_deref().and_then(|address| split(address).1);
    Some(web::server(scheme, &format!("{host}:{}", port.unwrap_or(default_port))))
}

fn split(address: &str) -> (&str, Option<&str>) {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest.trim_end_matches('/'));
    match address.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port)),
        _ => (address, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn servers(settings: &str) -> String {
        let mut site = Site::default();
        for (name, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
            site.set(&name.replace("rm.", "yarn.resourcemanager."), value);
        }
        match resource_managers(&site) {
            Ok(servers) => servers.iter().map(web::name).collect::<Vec<_>>().join(" "),
            Err(error) => error.message,
        }
    }

    #[test]
    fn the_web_address_falls_back_on_the_host_of_the_others() {
        assert_eq!(servers("rm.hostname=a"), "http://a:8088");
        assert_eq!(servers("rm.address=a:8032"), "http://a:8088");
        assert_eq!(servers("rm.hostname=a rm.webapp.address=0.0.0.0:9000"), "http://a:9000");
        assert_eq!(servers("rm.hostname=a rm.webapp.address=[::1]:9000"), "http://[::1]:9000");
        assert_eq!(servers("rm.hostname=a rm.webapp.address=a:9000 yarn.http.policy=HTTPS_ONLY"), "https://a:8090");
    }

    #[test]
    fn each_id_has_its_own_address() {
        let settings = "rm.ha.enabled=true rm.ha.rm-ids=x,y rm.hostname=c rm.hostname.x=a rm.webapp.address.y=b:9000";
        assert_eq!(servers(settings), "http://a:8088 http://b:9000");
    }

    #[test]
    fn what_names_no_host_is_not_contacted() {
        assert_eq!(servers("rm.hostname=0.0.0.0"), "Hadoop's configuration names no ResourceManager");
        assert_eq!(servers("rm.hostname=a/b"), "\"a/b:8088\" is not a host and port");
    }
}
