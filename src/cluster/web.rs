//! Pages of a manager's web interface.

use ureq::http::StatusCode;
use url::Url;

use super::errand::{self, Errand, Reply, TOO_SLOW};
use crate::error::{Error, Result};
use crate::host::http;

/// The root of a server, from the `host:port` that a configuration gives.
pub fn server(scheme: &str, address: &str) -> Result<Url> {
    Url::parse(&format!("{scheme}://{address}/"))
        .ok()
        .filter(|url| url.path() == "/" && url.query().is_none() && url.username().is_empty())
        .ok_or_else(|| Error::new(format!("\"{}\" is not a host and port", errand::one_line(address))))
}

/// `https://host:8090`: a server's name in messages, which never holds a password.
pub fn name(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// One line for servers that each failed.
pub fn all_failed(what: &str, servers: &[Url], faults: &[Error]) -> Error {
    let outcomes: Vec<_> = servers.iter().map(name).zip(faults).collect();
    let cause = |alike: &[(String, &Error)]| {
        let names: Vec<_> = alike.iter().map(|(name, _)| name.as_str()).collect();
        format!("{}: {}", names.join(" or "), alike[0].1)
    };
    let causes: Vec<_> = outcomes.chunk_by(|one, other| one.1 == other.1).map(cause).collect();
    Error::new(format!("cannot ask {what} at {}", causes.join("; ")))
}

pub fn get<T>(errand: &Errand, url: &Url, accept: &str, read: impl FnOnce(Reply) -> Result<T>) -> Result<T> {
    let request = http::agent(errand.time_left()).get(url.as_str()).header("Accept", accept);
    let mut response = request.call().map_err(|cause| match cause {
        ureq::Error::Timeout(_) => Error::new(TOO_SLOW),
        ureq::Error::Io(cause) => errand::read_fault(&cause),
        ureq::Error::Protocol(_) => Error::new("the reply is not HTTP"),
        cause => Error::new(errand::one_line(&cause.to_string())),
    })?;
    let header = |name| response.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
    let wants_kerberos = header("WWW-Authenticate").any(|scheme| scheme.to_lowercase().starts_with("negotiate"));
    let location = header("Location").find_map(|location| url.join(location).ok());
    match (response.status(), location) {
        (StatusCode::OK, _) => {
            errand::check_length(response.body().content_length().unwrap_or(0))?;
            read(errand.reply(&mut response.body_mut().as_reader()))
        }
        (StatusCode::UNAUTHORIZED, _) if wants_kerberos => negotiate(errand, url, accept, read),
        (status, Some(to)) if status.is_redirection() && is_move_to_tls(url, &to) => get(errand, &to, accept, read),
        (StatusCode::TEMPORARY_REDIRECT, Some(to)) => Err(Error::new(format!("it stands by for {}", name(&to)))),
        (status, Some(to)) if status.is_redirection() => Err(Error::new(format!("it redirects to {}", name(&to)))),
        (status, _) => Err(Error::new(format!("HTTP {status}"))),
    }
}

/// The only redirect that we follow: it leads to no host that the configuration does not name, and cannot loop.
fn is_move_to_tls(from: &Url, to: &Url) -> bool {
    from.scheme() == "http" && to.scheme() == "https" && from.host() == to.host() && from.path() == to.path()
}

/// curl brings the system's GSSAPI, and with it the user's ticket.
fn negotiate<T>(errand: &Errand, url: &Url, accept: &str, read: impl FnOnce(Reply) -> Result<T>) -> Result<T> {
    let mut curl = errand.command("curl");
    // `--disable` skips ~/.curlrc, which could follow redirects or turn verification off.
    curl.args(["--disable", "--silent", "--show-error", "--fail", "--globoff", "--noproxy", "*", "--max-time", "2"]);
    curl.args(["--negotiate", "--user", ":", "--header", &format!("Accept: {accept}"), "--url", url.as_str()]);
    // Together these make a redirect a failure, with nothing followed.
    curl.args(["--location", "--max-redirs", "0"]);
    errand.read_output(&mut curl, read).map_err(|fault| match fault.message {
        said if said.starts_with("curl: (47)") => Error::new("it redirects, as a standby does"),
        said if said.starts_with("curl: (28)") => Error::new(TOO_SLOW),
        said if said.contains("error: 401") => Error::new("it needs a Kerberos ticket (see klist)"),
        said => Error::new(format!("it needs Kerberos, and {said}")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_move_to_tls_on_the_same_host_is_followed() {
        let follows = |from: &str, to: &str| is_move_to_tls(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(follows("http://master:8080/json/", "https://master:8480/json/"));
        assert!(!follows("http://master:8080/json/", "https://other:8480/json/"));
        assert!(!follows("http://master:8080/json/", "https://master:8480/login"));
        assert!(!follows("https://master:8480/json/", "http://master:8080/json/"));
    }
}
